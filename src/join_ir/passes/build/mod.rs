//! Builds JoinIR, and simplifies each statement as it is added.
//!
//! Every pass writes its output through a [`Builder`], so whatever one pass exposes is folded
//! at once. The builder numbers values, puts arithmetic outside the loops that it does not
//! depend on, knows the shape of every array, and remembers what the checks and branches
//! before a statement have established.
//!
//! It does not know what will be consumed. So it never merges two allocations, and never
//! turns a read of one array into a read of other storage.

mod algebra;
mod arrays;
mod branches;
mod loops;
mod ranges;
mod structure;
mod sweeps;

use std::rc::Rc;

use la_arena::Arena;
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};
use smol_str::SmolStr;

pub(crate) use arrays::row_view;
pub(crate) use loops::Carried;
use loops::Edge;
use ranges::Ranges;
pub(crate) use structure::Build;
pub(crate) use sweeps::SweepHead;

use crate::join_ir::{Atom, Block, BlockId, Exit, Function, Lambda, Operation, Stmt, StmtKind};
use crate::join_ir::{Target, Value, ValueId, slot};
use crate::mir::{Check, FuncId, GlobalId, Signature, SiteId, Type};
use crate::primitive::{Op, PrimType, Scalar};

/// A short list of atoms, such as a shape or the indices of an element.
pub(crate) type Atoms = SmallVec<[Atom; 3]>;

/// The most elements of an array that is treated as so many scalars.
pub(crate) const MAX_TINY: usize = 16;

pub(crate) const TRUE: Atom = Atom::Const(Scalar::bool(true));
pub(crate) const FALSE: Atom = Atom::Const(Scalar::bool(false));
pub(crate) const ZERO: Atom = Atom::i64(0);
pub(crate) const ONE: Atom = Atom::i64(1);

/// A function under construction. Its nested statements are made through [`Build`].
pub(crate) struct Builder {
    values: Arena<Value>,
    blocks: Arena<Block>,
    params: Vec<ValueId>,
    known: Vec<Known>,
    /// The blocks that are open, outermost first.
    levels: Vec<Level>,
    /// The depths of those among them that run repeatedly.
    repeating: Vec<usize>,
    /// The jumps so far of each loop that is open.
    jumps: Vec<Vec<Edge>>,
    opened: u32,
    scalars: FxHashMap<Expr, ValueId>,
    loads: FxHashMap<(Atom, Atoms), ValueId>,
    flattened: FxHashMap<Atom, Atom>,
    globals: FxHashMap<GlobalId, Vec<Atom>>,
    /// Present if comparisons are decided by range analysis.
    ranges: Option<Ranges>,
    keeps_branches: bool,
}

/// Names a block, and tells later whether what it defines is still in scope.
#[derive(Clone, Copy)]
pub(crate) struct Scope {
    depth: usize,
    serial: u32,
}

struct Level {
    /// Zero while the block's values are hidden.
    serial: u32,
    stmts: Vec<Stmt>,
    /// The values that are known to equal another atom until the block ends.
    equated: Vec<ValueId>,
    /// How many facts range analysis had when the block began.
    facts: usize,
}

struct Known {
    scope: Scope,
    def: Def,
    equals: Option<Atom>,
    shape: Atoms,
    /// Whether an edge may have brought `undef`, so that the shape promises no storage.
    may_be_undef: bool,
}

/// How a value came about.
#[derive(Clone)]
enum Def {
    Unknown,
    Size,
    /// The index of a sweep or of a loop.
    Counter {
        bound: Atom,
        of_sweep: bool,
    },
    /// How many indices of a sweep passed a filter.
    Count {
        width: Atom,
    },
    Scalar(Expr),
    Array(Rc<Operation>),
}

/// A scalar operation. Its arguments are padded with `false`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Expr {
    op: Op,
    ty: PrimType,
    args: [Atom; 3],
}

impl Builder {
    /// Starts a function, with room for about `capacity` values.
    pub(crate) fn new(capacity: usize) -> Self {
        let mut builder = Self {
            values: Arena::with_capacity(capacity),
            blocks: Arena::new(),
            params: Vec::new(),
            known: Vec::with_capacity(capacity),
            levels: Vec::new(),
            repeating: Vec::new(),
            jumps: Vec::new(),
            opened: 0,
            scalars: FxHashMap::with_capacity_and_hasher(capacity / 2, Default::default()),
            loads: FxHashMap::default(),
            flattened: FxHashMap::default(),
            globals: FxHashMap::default(),
            ranges: None,
            keeps_branches: false,
        };
        builder.open();
        builder
    }

    /// Turns on range analysis for all that is added from now on.
    pub(crate) fn analyse_ranges(&mut self) {
        self.ranges = Some(Ranges::default());
    }

    /// Leaves floating-point work under the conditions that guard it, for code that is yet to be
    /// differentiated. An unwanted NaN is harmless in a selection, but not in its derivative.
    pub(crate) fn keep_branches(&mut self) {
        self.keeps_branches = true;
    }

    /// Adds a parameter to the function.
    pub(crate) fn param(&mut self, ty: Type) -> Atom {
        let param = self.unknown(ty);
        self.params.push(param);
        param.into()
    }

    /// The function, with dead code still in it and no captures.
    pub(crate) fn finish(mut self, signature: Signature, results: Vec<Atom>) -> Function {
        let block = self.close(yielding(results));
        let body = Lambda { params: self.params, captures: Vec::new(), block };
        Function { signature, values: self.values, blocks: self.blocks, body }
    }

    /// Adds any operation but a [`Global`](Operation::Global), and gives its result if any.
    pub(crate) fn operation(&mut self, operation: Operation) -> Option<Atom> {
        match operation {
            Operation::Scalar { op, ty, args } => return Some(self.scalar(op, ty, &args)),
            Operation::Check(check) => self.check(check),
            Operation::Emit { .. } | Operation::Trace { .. } => {
                self.push(&[], StmtKind::Operation(operation));
            }
            _ => return Some(self.array_operation(operation)),
        }
        None
    }

    pub(crate) fn call(
        &mut self,
        callee: FuncId,
        args: Vec<Atom>,
        site: SiteId,
        results: &[Type],
    ) -> Vec<Atom> {
        self.push_unknown(results, StmtKind::Call { callee, args, site })
    }

    /// The leaves of a constant, which are read once, in the function's outermost block.
    pub(crate) fn global(&mut self, global: GlobalId, leaves: &[Type]) -> Vec<Atom> {
        if !self.globals.contains_key(&global) {
            let inner = self.levels.split_off(1);
            let leaves = self.push_unknown(leaves, StmtKind::Operation(Operation::Global(global)));
            self.levels.extend(inner);
            self.globals.insert(global, leaves);
        }
        self.globals[&global].clone()
    }

    /// The atom itself, or some value of its type in place of `undef`.
    pub(crate) fn defined(&mut self, atom: Atom) -> Atom {
        match atom {
            Atom::Undef(Type::Scalar(ty)) => Atom::Const(Scalar::zero(ty)),
            Atom::Undef(ty) => self.array_operation(Operation::Blank {
                elem: ty.elem(),
                shape: vec![ZERO; ty.rank()],
            }),
            _ => atom,
        }
    }

    /// Names a value that has no name yet.
    pub(crate) fn suggest_name(&mut self, atom: Atom, name: &SmolStr) {
        if let Some(value) = atom.value() {
            self.values[value].name.get_or_insert_with(|| name.clone());
        }
    }

    pub(crate) fn type_of(&self, atom: Atom) -> Type {
        match atom {
            Atom::Value(value) => self.values[value].ty,
            Atom::Const(scalar) => Type::Scalar(scalar.ty()),
            Atom::Undef(ty) => ty,
        }
    }

    /// The simplest atom that is known to equal this one here.
    pub(crate) fn canonical(&self, atom: Atom) -> Atom {
        canonical(&self.known, atom)
    }

    /// Records that two integers or booleans are equal for the rest of the block.
    pub(crate) fn equate(&mut self, a: Atom, b: Atom) {
        let (a, b) = (self.canonical(a), self.canonical(b));
        let age = |atom: Atom| atom.value().map(|value| (self.depth(atom), value));
        let (older, newer) = if age(a) <= age(b) { (a, b) } else { (b, a) };
        if let Some(value) = newer.value().filter(|_| a != b) {
            self.known[slot(value)].equals = Some(older);
            self.level().equated.push(value);
        }
    }

    /// The block that statements are being added to.
    pub(crate) fn scope(&self) -> Scope {
        self.scope_at(self.levels.len() - 1)
    }

    pub(crate) fn is_open(&self, scope: Scope) -> bool {
        self.levels.get(scope.depth).is_some_and(|level| level.serial == scope.serial)
    }

    fn check(&mut self, mut check: Box<Check<Atom>>) {
        let condition = self.reconsider(check.condition, MAX_CONDITION_DEPTH);
        if condition != TRUE {
            check.condition = condition;
            self.push(&[], StmtKind::Operation(Operation::Check(check)));
            self.assume(condition, true);
            self.equate_operands(condition, MAX_CONDITION_DEPTH);
        }
    }

    /// A condition, simplified by what has become known since it was computed.
    fn reconsider(&mut self, condition: Atom, depth: u32) -> Atom {
        let condition = self.canonical(condition);
        match self.expr(condition).filter(|_| self.ranges.is_some()) {
            Some(Expr { op: op @ (Op::And | Op::Or), args: [a, b, _], .. }) if depth > 0 => {
                let (a, b) = (self.reconsider(a, depth - 1), self.reconsider(b, depth - 1));
                self.binary(op, a, b)
            }
            Some(Expr { op, ty, args }) if op.is_comparison() || op == Op::InBounds => {
                self.scalar(op, ty, &args[..2])
            }
            _ => condition,
        }
    }

    /// Records the value of a condition for the rest of the block.
    fn assume(&mut self, condition: Atom, holds: bool) {
        if let Some(mut prover) = self.prover() {
            prover.assume(condition, holds);
        }
        self.settle(condition, holds, MAX_CONDITION_DEPTH);
    }

    fn settle(&mut self, condition: Atom, holds: bool, depth: u32) {
        match (self.expr(condition), holds) {
            _ if depth == 0 => {}
            (Some(Expr { op: Op::And, args, .. }), true)
            | (Some(Expr { op: Op::Or, args, .. }), false) => {
                args[..2].iter().for_each(|&part| self.settle(part, holds, depth - 1));
            }
            (Some(Expr { op: Op::Not, args, .. }), _) => self.settle(args[0], !holds, depth - 1),
            _ => {}
        }
        self.equate(condition, Atom::Const(Scalar::bool(holds)));
    }

    /// Makes one value of the sizes that a check compares. A branch does not do this, because
    /// fusion must still recognise `xs[i]` under `if i == 0`.
    fn equate_operands(&mut self, condition: Atom, depth: u32) {
        match self.expr(condition) {
            Some(Expr { op: Op::Eq, ty: PrimType::I64, args }) => self.equate(args[0], args[1]),
            Some(Expr { op: Op::And, args, .. }) if depth > 0 => {
                args[..2].iter().for_each(|&part| self.equate_operands(part, depth - 1));
            }
            _ => {}
        }
    }

    fn open(&mut self) {
        self.opened += 1;
        let facts = self.ranges.as_ref().map_or(0, Ranges::mark);
        self.levels.push(Level { serial: self.opened, stmts: vec![], equated: vec![], facts });
    }

    /// Opens the body of a loop or a lambda.
    fn open_repeating(&mut self) {
        self.repeating.push(self.levels.len());
        self.open();
    }

    fn close(&mut self, exit: Exit) -> BlockId {
        let level = self.levels.pop().expect("a block is open");
        self.repeating.pop_if(|depth| *depth == self.levels.len());
        level.equated.iter().for_each(|&value| self.known[slot(value)].equals = None);
        if let Some(ranges) = &mut self.ranges {
            ranges.forget_since(level.facts);
        }
        self.blocks.alloc(Block { stmts: level.stmts, exit })
    }

    fn level(&mut self) -> &mut Level {
        self.levels.last_mut().expect("a block is open")
    }

    fn scope_at(&self, depth: usize) -> Scope {
        Scope { depth, serial: self.levels[depth].serial }
    }

    fn depth(&self, atom: Atom) -> usize {
        atom.value().map_or(0, |value| self.known[slot(value)].scope.depth)
    }

    fn is_visible(&self, atom: Atom) -> bool {
        atom.value().is_none_or(|value| self.is_open(self.known[slot(value)].scope))
    }

    fn may_be_undef(&self, atom: Atom) -> bool {
        matches!(atom, Atom::Undef(_))
            || atom.value().is_some_and(|value| self.known[slot(value)].may_be_undef)
    }

    /// Notes what a join may pass to one of its parameters.
    fn receive(&mut self, param: ValueId, mut args: impl Iterator<Item = Atom>) {
        self.known[slot(param)].may_be_undef = args.any(|arg| self.may_be_undef(arg));
    }

    fn def(&self, atom: Atom) -> &Def {
        atom.value().map_or(&Def::Unknown, |value| &self.known[slot(value)].def)
    }

    fn expr(&self, atom: Atom) -> Option<Expr> {
        if let Def::Scalar(expr) = self.def(atom) { Some(*expr) } else { None }
    }

    /// A value of the current block, which the caller goes on to define.
    fn value(&mut self, ty: Type, def: Def, shape: Atoms) -> ValueId {
        self.known.push(Known {
            scope: self.scope(),
            def,
            equals: None,
            shape,
            may_be_undef: false,
        });
        self.values.alloc(Value { name: None, ty })
    }

    /// A parameter of the current block, about which nothing is known.
    fn unknown(&mut self, ty: Type) -> ValueId {
        let value = self.value(ty, Def::Unknown, Atoms::new());
        self.measure(value, |_| None);
        value
    }

    /// Gives an array that is in scope its shape, asking for the sizes that are not known.
    fn measure(&mut self, array: ValueId, known: impl Fn(usize) -> Option<Atom>) {
        for dim in self.known[slot(array)].shape.len()..self.values[array].ty.rank() {
            let size = known(dim).unwrap_or_else(|| {
                let size = self.value(Type::I64, Def::Size, Atoms::new());
                let operation = Operation::Size { array: array.into(), dim };
                self.push(&[size], StmtKind::Operation(operation));
                size.into()
            });
            self.known[slot(array)].shape.push(size);
        }
    }

    fn push(&mut self, results: &[ValueId], kind: StmtKind) {
        self.level().stmts.push(Stmt { results: SmallVec::from_slice(results), kind });
    }

    fn push_unknown(&mut self, types: &[Type], kind: StmtKind) -> Vec<Atom> {
        let results: Vec<_> =
            types.iter().map(|&ty| self.value(ty, Def::Unknown, Atoms::new())).collect();
        self.push(&results, kind);
        results.iter().for_each(|&result| self.measure(result, |_| None));
        results.into_iter().map(Atom::from).collect()
    }

    /// Defines `result` by an operation that is safe anywhere, outside every loop that its
    /// operands are outside of.
    fn push_hoisted(&mut self, result: ValueId, operation: Operation) {
        let mut needed = 0;
        operation.for_each_operand(|operand| needed = needed.max(self.depth(operand)));
        if self.keeps_branches && self.values[result].ty.elem().is_float() {
            needed = self.levels.len();
        }
        let outermost = self.repeating.partition_point(|&depth| depth <= needed);
        let depth = self.repeating.get(outermost).unwrap_or(&self.levels.len()) - 1;
        self.known[slot(result)].scope = self.scope_at(depth);
        let stmt = Stmt { results: smallvec![result], kind: StmtKind::Operation(operation) };
        self.levels[depth].stmts.push(stmt);
    }
}

/// How many `&&`, `||` and `!` deep a condition is taken apart.
const MAX_CONDITION_DEPTH: u32 = 6;

/// The exit that passes `args` to whatever follows the block.
pub(crate) fn yielding(args: Vec<Atom>) -> Exit {
    Exit { target: Target::Yield, args }
}

fn canonical(known: &[Known], mut atom: Atom) -> Atom {
    while let Some(equal) = atom.value().and_then(|value| known[slot(value)].equals) {
        atom = equal;
    }
    atom
}

/// The value of an integer or boolean constant.
pub(crate) fn integer(atom: Atom) -> Option<i128> {
    atom.constant().filter(|scalar| !scalar.ty().is_float()).map(Scalar::as_int)
}

/// The value of a constant that can be a size or a position.
pub(crate) fn natural(atom: Atom) -> Option<usize> {
    integer(atom)?.try_into().ok()
}

pub(crate) fn int(ty: PrimType, value: i128) -> Atom {
    Atom::Const(Scalar::int(ty, value))
}
