//! Writes JoinIR by hand, for tests that need what no accepted program compiles to.

use la_arena::Arena;

use super::captures::recompute_captures;
use super::{Atom, Block, BlockId, Carrier, Counter, Exit, Function, Lambda, Loop, Monoid};
use super::{
    Operation, Output, Program, Scan, Stmt, StmtKind, Sweep, Target, Value, ValueId, View,
};
use crate::diagnostics::Span;
use crate::mir::{Axis, FuncId, Inline, Signature, Site, SiteId, Type};
use crate::primitive::{Op, PrimType, Scalar};

pub(super) const ARRAY: Type = Type::Array(PrimType::I64, 1);
pub(super) const ZERO: Atom = Atom::i64(0);
pub(super) const ONE: Atom = Atom::i64(1);
pub(super) const TRUE: Atom = Atom::Const(Scalar::bool(true));
pub(super) const FALSE: Atom = Atom::Const(Scalar::bool(false));

/// A program of functions on `i64`s and arrays of two of them.
pub(super) struct Sketch {
    pub(super) program: Program,
    site: SiteId,
    values: Arena<Value>,
    blocks: Arena<Block>,
    stmts: Vec<Stmt>,
}

pub(super) fn exit(target: Target, args: &[Atom]) -> Exit {
    Exit { target, args: args.to_vec() }
}

pub(super) fn yields(args: &[Atom]) -> Exit {
    exit(Target::Yield, args)
}

impl Sketch {
    pub(super) fn new() -> Self {
        let (functions, globals, entries) = Default::default();
        let mut program = Program { functions, globals, entries, sites: Arena::new() };
        let site = program.sites.alloc(Site::At(Span::default()));
        Self { program, site, values: Arena::new(), blocks: Arena::new(), stmts: Vec::new() }
    }

    /// Adds a function of a boolean `c`, a consumed array `a` and an observed array `xs`.
    pub(super) fn function(&mut self, body: impl FnOnce(&mut Self, [Atom; 3]) -> Exit) -> FuncId {
        let body = self.lambda([Type::BOOL, ARRAY, ARRAY], body);
        for (&param, name) in body.params.iter().zip(["c", "a", "xs"]) {
            self.values[param].name = Some(name.into());
        }
        let results = self.types(&self.blocks[body.block].exit.args);
        let consumes = vec![false, true, false];
        let signature = Signature { name: "f".into(), consumes, results, inline: Inline::Maybe };
        let (values, blocks) = (std::mem::take(&mut self.values), std::mem::take(&mut self.blocks));
        let mut function = Function { signature, values, blocks, body };
        recompute_captures(&mut function);
        self.program.functions.push(function);
        FuncId(self.program.functions.len() - 1)
    }

    pub(super) fn stmt<const N: usize>(&mut self, types: [Type; N], kind: StmtKind) -> [Atom; N] {
        let results = types.map(|ty| self.value(ty));
        self.stmts.push(Stmt { results: results.into_iter().collect(), kind });
        results.map(Atom::Value)
    }

    pub(super) fn operation(&mut self, ty: Type, operation: Operation) -> Atom {
        self.stmt([ty], StmtKind::Operation(operation))[0]
    }

    pub(super) fn add(&mut self, a: Atom, b: Atom) -> Atom {
        let args = [a, b].into_iter().collect();
        self.operation(Type::I64, Operation::Scalar { op: Op::Add, ty: PrimType::I64, args })
    }

    pub(super) fn fresh(&mut self) -> Atom {
        self.operation(ARRAY, Operation::Stack { rows: vec![ZERO, ZERO] })
    }

    pub(super) fn first(&mut self, array: Atom) -> Atom {
        self.operation(Type::I64, Operation::Index { array, indices: [ZERO].into_iter().collect() })
    }

    pub(super) fn reverse(&mut self, array: Atom) -> Atom {
        let axes = vec![Axis { along: 0, len: Atom::i64(2), step: Atom::i64(-1) }];
        let view = View { start: [ONE].into_iter().collect(), axes };
        self.operation(ARRAY, Operation::View { array, view })
    }

    /// Sets the first element to one.
    pub(super) fn update(&mut self, array: Atom) -> Atom {
        let view = View { start: [ZERO].into_iter().collect(), axes: Vec::new() };
        self.operation(ARRAY, Operation::Update { array, view, value: ONE })
    }

    pub(super) fn call<const N: usize>(&mut self, callee: FuncId, args: [Atom; 3]) -> [Atom; N] {
        self.stmt([ARRAY; N], StmtKind::Call { callee, args: args.to_vec(), site: self.site })
    }

    pub(super) fn branch<const N: usize>(
        &mut self,
        condition: Atom,
        types: [Type; N],
        then: impl FnOnce(&mut Self) -> Exit,
        otherwise: impl FnOnce(&mut Self) -> Exit,
    ) -> [Atom; N] {
        let (then, otherwise) = (self.block(then), self.block(otherwise));
        self.stmt(types, StmtKind::If { condition, then, otherwise })
    }

    /// A loop of three rounds, all of whose carriers exit.
    pub(super) fn repeat<const N: usize>(
        &mut self,
        inits: [Atom; N],
        body: impl FnOnce(&mut Self, [Atom; N]) -> Exit,
    ) -> [Atom; N] {
        let types = inits.map(|init| self.types(&[init])[0]);
        let counter = Some(Counter { index: self.value(Type::I64), bound: Atom::i64(3) });
        let Lambda { params, captures, block: body } = self.lambda(types, body);
        let carrier = |(param, init)| Carrier { param, init, exits: true, keeps_shape: false };
        let carriers = params.into_iter().zip(inits).map(carrier).collect();
        self.stmt(types, StmtKind::Loop(Box::new(Loop { counter, carriers, captures, body })))
    }

    /// A sweep over two indices that gives one array.
    pub(super) fn sweep<const N: usize>(
        &mut self,
        output: Output,
        params: [Type; N],
        body: impl FnOnce(&mut Self, [Atom; N]) -> Exit,
    ) -> Atom {
        let (body, outputs) = (self.lambda(params, body), vec![output]);
        let sweep = Sweep {
            width: Atom::i64(2),
            body,
            outputs,
            sequential: false,
            site: self.site,
            merged: Vec::new(),
        };
        self.stmt([ARRAY], StmtKind::Sweep(Box::new(sweep)))[0]
    }

    pub(super) fn tabulate(&mut self, body: impl FnOnce(&mut Self, Atom) -> Atom) -> Atom {
        let output = Output::Collect { row_shape: Vec::new() };
        self.sweep(output, [Type::I64], |s, [index]| yields(&[body(s, index)]))
    }

    pub(super) fn prefix_sum(&mut self, neutral: Atom, value: Atom) -> Atom {
        let op = self.lambda([Type::I64; 2], |s, [a, b]| yields(&[s.add(a, b)]));
        let monoid = Monoid { op, neutral: vec![neutral], commutative: true };
        self.stmt([Type::I64], StmtKind::Scan(Box::new(Scan { monoid, values: vec![value] })))[0]
    }

    fn lambda<const N: usize>(
        &mut self,
        params: [Type; N],
        body: impl FnOnce(&mut Self, [Atom; N]) -> Exit,
    ) -> Lambda {
        let params = params.map(|ty| self.value(ty));
        let block = self.block(|sketch| body(sketch, params.map(Atom::Value)));
        Lambda { params: params.to_vec(), captures: Vec::new(), block }
    }

    fn block(&mut self, body: impl FnOnce(&mut Self) -> Exit) -> BlockId {
        let outer = std::mem::take(&mut self.stmts);
        let exit = body(self);
        self.blocks.alloc(Block { stmts: std::mem::replace(&mut self.stmts, outer), exit })
    }

    fn value(&mut self, ty: Type) -> ValueId {
        self.values.alloc(Value { name: None, ty })
    }

    fn types(&self, atoms: &[Atom]) -> Vec<Type> {
        let ty = |atom: &Atom| match *atom {
            Atom::Value(value) => self.values[value].ty,
            Atom::Const(scalar) => Type::Scalar(scalar.ty()),
            Atom::Undef(ty) => ty,
        };
        atoms.iter().map(ty).collect()
    }
}
