//! Emits the statements of one function.
//!
//! Statements are only appended, so whatever was emitted in a scope that is still open has run
//! by now. That is all it takes to compute a scalar once and to make a check once.
//!
//! # Snapshots
//!
//! A [`Value`] never holds the local of a `var`, which may change, but a snapshot of it. While the
//! two are known to be equal, statements name the `var` instead, so most snapshots end up unused
//! and are tidied away.

use itertools::Itertools;
use la_arena::{Arena, ArenaMap};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::value::{Leaf, Value};
use crate::diagnostics::Span;
use crate::mir::{
    Axis, GlobalId, Lambda, Local, LocalId, LocalKind, Operand, Operation, Rvalue, Scope, ScopeId,
    Stmt, Type, View,
};
use crate::primitive::{Op, PrimType, Scalar, evaluate};
use crate::value::Array;

#[derive(Default)]
pub(super) struct Builder {
    /// Tells it from the builders of other functions.
    serial: u32,
    pub(super) locals: Arena<Local>,
    pub(super) scopes: Arena<Scope>,
    /// The open scopes, outermost first.
    stack: Vec<ScopeId>,
    is_open: ArenaMap<ScopeId, bool>,
    facts: FxHashMap<Fact, (Operand, ScopeId)>,
    /// For a `var`'s local, the snapshot that it still equals.
    snapshots: FxHashMap<LocalId, (LocalId, ScopeId)>,
    snapshot_of: FxHashMap<LocalId, LocalId>,
    /// The locals that stay even if no later statement reads them, as an earlier one of a loop may.
    pub(super) pinned: Vec<LocalId>,
    /// The arrays whose elements are known.
    pub(super) contents: FxHashMap<Operand, Contents>,
    /// The arrays that have been passed for a consuming parameter.
    pub(super) consumed: FxHashSet<Operand>,
    /// The constants that have been read, and where.
    pub(super) globals: FxHashMap<GlobalId, (Value, Point)>,
    /// The steps spent on this function.
    pub(super) work: usize,
    /// Whether it has a check, or a call that may have one.
    pub(super) has_checks: bool,
    /// Whether the statements now emitted compute a size that is written in a type.
    pub(super) in_size: bool,
    pub(super) size_reads: Vec<Span>,
}

/// A place in a function, from which the rest of its scope is reached.
#[derive(Clone, Copy)]
pub(super) struct Point {
    builder: u32,
    scope: ScopeId,
}

#[derive(PartialEq, Eq, Hash)]
pub(super) enum Fact {
    /// Some local holds the result of an operation.
    Scalar(Op, PrimType, SmallVec<[Operand; 3]>),
    Size(Operand, usize),
    Holds(Operand),
    NotNegative(Operand),
}

pub(super) enum Contents {
    Range { start: Operand, step: Operand },
    Data(Array),
}

impl Builder {
    /// A builder whose outermost scope is open.
    pub(super) fn new(serial: u32) -> Self {
        let mut builder = Self { serial, ..Self::default() };
        builder.open();
        builder
    }

    pub(super) fn serial(&self) -> u32 {
        self.serial
    }

    pub(super) fn open(&mut self) {
        let scope = self.scopes.alloc(Scope::default());
        self.reopen(scope);
    }

    /// Goes on with a scope, whose statement must still be the last of the current scope.
    pub(super) fn reopen(&mut self, scope: ScopeId) {
        self.is_open.insert(scope, true);
        self.stack.push(scope);
    }

    pub(super) fn close(&mut self) -> ScopeId {
        let scope = self.stack.pop().expect("a scope is open");
        self.is_open[scope] = false;
        scope
    }

    /// Closes the scope of a lambda.
    pub(super) fn close_lambda(&mut self, params: Vec<LocalId>, results: &[Operand]) -> Lambda {
        Lambda { params, results: self.all_current(results), scope: self.close() }
    }

    pub(super) fn scope(&self) -> ScopeId {
        *self.stack.last().expect("a scope is open")
    }

    pub(super) fn point(&self) -> Point {
        Point { builder: self.serial, scope: self.scope() }
    }

    pub(super) fn is_open(&self, point: Point) -> bool {
        point.builder == self.serial && self.is_open[point.scope]
    }

    /// A local that a lambda or a loop will own.
    pub(super) fn param(&mut self, ty: Type) -> LocalId {
        self.locals.alloc(Local { name: None, ty, kind: LocalKind::Plain })
    }

    pub(super) fn declare(&mut self, scope: ScopeId, ty: Type, kind: LocalKind) -> LocalId {
        let local = self.locals.alloc(Local { name: None, ty, kind });
        self.scopes[scope].locals.push(local);
        local
    }

    pub(super) fn local(&mut self, ty: Type) -> LocalId {
        self.declare(self.scope(), ty, LocalKind::Plain)
    }

    pub(super) fn push(&mut self, stmt: Stmt) {
        let scope = self.scope();
        self.scopes[scope].stmts.push(stmt);
    }

    /// Emits `value`, whose results have the types and sizes of the leaves of `like`.
    pub(super) fn emit(&mut self, like: &Value, value: Rvalue) -> Value {
        let mut targets = Vec::new();
        let result = like.map_leaves(&mut |leaf| {
            targets.push(self.local(leaf.ty()));
            leaf.at(Operand::Local(targets[targets.len() - 1]))
        });
        self.push(Stmt::Assign { targets, value });
        result
    }

    /// Emits an operation whose one result has the type and sizes of `like`.
    pub(super) fn operation(&mut self, like: &Leaf, operation: Operation<Operand>) -> Leaf {
        let target = self.local(like.ty());
        self.perform(vec![target], operation);
        like.at(Operand::Local(target))
    }

    pub(super) fn perform(&mut self, targets: Vec<LocalId>, mut operation: Operation<Operand>) {
        if !self.snapshots.is_empty() {
            operation = operation.map(|operand| self.current(operand));
        }
        self.push(Stmt::Assign { targets, value: Rvalue::Operation(operation) });
    }

    pub(super) fn assign(&mut self, targets: Vec<LocalId>, values: &[Operand]) {
        self.require_alive(values);
        let value = Rvalue::Use(self.all_current(values));
        for target in &targets {
            self.snapshots.remove(target);
        }
        self.push(Stmt::Assign { targets, value });
    }

    /// In a size, copies an empty part of each array that is about to be passed on. Passing on a
    /// consumed array is allowed, since a `var` may hold one, but reading it is always found.
    pub(super) fn require_alive(&mut self, values: &[Operand]) {
        if !self.in_size {
            return;
        }
        for &array in values {
            let (ty, zero) = (array.ty(&self.locals), Operand::i64(0));
            if ty.is_array() {
                let axes =
                    (0..ty.rank()).map(|along| Axis { along, len: zero, step: Operand::i64(1) });
                let view = View { start: vec![zero; ty.rank()].into(), axes: axes.collect() };
                let (part, copy) = (self.local(ty), self.local(ty));
                self.perform(vec![part], Operation::View { array, view });
                self.perform(vec![copy], Operation::Copy { array: Operand::Local(part) });
                self.pinned.push(copy);
            }
        }
    }

    /// The value that a `var`'s local has now. See "Snapshots".
    pub(super) fn snapshot(&mut self, var: LocalId) -> Operand {
        if let Some(&(snapshot, scope)) = self.snapshots.get(&var)
            && self.is_open[scope]
        {
            return Operand::Local(snapshot);
        }
        let snapshot = self.local(self.locals[var].ty);
        self.assign(vec![snapshot], &[Operand::Local(var)]);
        self.snapshots.insert(var, (snapshot, self.scope()));
        self.snapshot_of.insert(snapshot, var);
        Operand::Local(snapshot)
    }

    /// For the start of a loop, where any `var` may have been assigned by an earlier round.
    pub(super) fn forget_snapshots(&mut self) {
        self.snapshots = FxHashMap::default();
    }

    /// The `var` that `operand` is a snapshot of, if it has not changed since.
    pub(super) fn current(&self, operand: Operand) -> Operand {
        let var = operand.local().and_then(|snapshot| {
            let var = *self.snapshot_of.get(&snapshot)?;
            (self.snapshots.get(&var)?.0 == snapshot).then_some(var)
        });
        var.map_or(operand, Operand::Local)
    }

    pub(super) fn all_current(&self, operands: &[Operand]) -> Vec<Operand> {
        operands.iter().map(|&operand| self.current(operand)).collect()
    }

    pub(super) fn knows(&self, fact: &Fact) -> bool {
        self.recall(fact).is_some()
    }

    pub(super) fn learn(&mut self, fact: Fact) {
        if !self.knows(&fact) {
            self.facts.insert(fact, (Operand::bool(true), self.scope()));
        }
    }

    fn recall(&self, fact: &Fact) -> Option<Operand> {
        self.facts.get(fact).filter(|(_, scope)| self.is_open[*scope]).map(|(result, _)| *result)
    }

    fn compute_once(&mut self, fact: Fact, ty: PrimType, operation: Operation<Operand>) -> Operand {
        self.recall(&fact).unwrap_or_else(|| {
            let target = self.local(Type::Scalar(ty));
            self.perform(vec![target], operation);
            self.facts.insert(fact, (Operand::Local(target), self.scope()));
            Operand::Local(target)
        })
    }

    /// The leaf of type `ty` in `operand`, with sizes that are read from it.
    pub(super) fn measure(&mut self, operand: Operand, ty: Type) -> Leaf {
        let dims = (0..ty.rank()).map(|dim| self.size(operand, dim)).collect();
        Leaf { operand, elem: ty.elem(), dims }
    }

    pub(super) fn measure_all(&mut self, value: &Value) -> Value {
        value.map_leaves(&mut |leaf| self.measure(leaf.operand, leaf.ty()))
    }

    pub(super) fn size(&mut self, array: Operand, dim: usize) -> Operand {
        let operation = Operation::Size { array, dim };
        let size = self.compute_once(Fact::Size(array, dim), PrimType::I64, operation);
        self.learn(Fact::NotNegative(size));
        size
    }

    pub(super) fn is_not_negative(&self, size: Operand) -> bool {
        match size {
            Operand::Const(size) => size.as_int() >= 0,
            Operand::Local(_) => self.knows(&Fact::NotNegative(size)),
        }
    }

    /// A scalar operation, without the checks that the language asks for.
    pub(super) fn op(&mut self, op: Op, ty: PrimType, args: &[Operand]) -> Operand {
        let constants: Option<SmallVec<[_; 3]>> = args.iter().map(|arg| arg.constant()).collect();
        if let Some(constants) = constants {
            return Operand::Const(evaluate(op, ty, &constants));
        }
        self.shortcut(op, ty, args).unwrap_or_else(|| {
            let operation = Operation::Scalar { op, ty, args: args.into() };
            self.compute_once(Fact::Scalar(op, ty, args.into()), op.result(ty), operation)
        })
    }

    /// The identities that make the general formulas for slices, ranges and checks come out
    /// short in their common cases. Algebra is otherwise left to the optimiser.
    fn shortcut(&self, op: Op, ty: PrimType, args: &[Operand]) -> Option<Operand> {
        let [zero, one] = [0, 1].map(|number| Operand::Const(Scalar::int(ty, number)));
        let is_bool = ty == PrimType::Bool;
        match (op, args) {
            (Op::Convert(to), &[x]) if to == ty => Some(x),
            (Op::Select, &[Operand::Const(test), x, y]) => Some(if test.as_bool() { x } else { y }),
            _ if ty.is_float() => None,
            (Op::Add | Op::Or, &[x, y] | &[y, x]) if y == zero => Some(x),
            (Op::Sub, &[x, y]) if y == zero => Some(x),
            (Op::Mul, &[x, y] | &[y, x]) if y == one => Some(x),
            (Op::Div | Op::Quot, &[x, y]) if y == one => Some(x),
            (Op::Mul | Op::And, &[x, y]) if x == zero || y == zero => Some(zero),
            (Op::And, &[x, y] | &[y, x]) if is_bool && (y == one || x == y) => Some(x),
            (Op::Or, &[x, y]) if is_bool && (x == one || y == one) => Some(one),
            (Op::Eq | Op::Le, &[x, y]) if x == y => Some(Operand::bool(true)),
            (Op::Le, &[x, y]) if x == zero && self.is_not_negative(y) => Some(Operand::bool(true)),
            _ => None,
        }
    }

    /// A binary operation on sizes or indices.
    pub(super) fn index_op(&mut self, op: Op, left: Operand, right: Operand) -> Operand {
        self.op(op, PrimType::I64, &[left, right])
    }

    pub(super) fn all(&mut self, conditions: &[Operand]) -> Operand {
        let both = |all, &next| self.op(Op::And, PrimType::Bool, &[all, next]);
        conditions.iter().fold(Operand::bool(true), both)
    }

    pub(super) fn either(&mut self, left: Operand, right: Operand) -> Operand {
        self.op(Op::Or, PrimType::Bool, &[left, right])
    }

    pub(super) fn widen(&mut self, integer: &Leaf) -> Operand {
        self.op(Op::Convert(PrimType::I64), integer.elem, &[integer.operand])
    }

    /// Calls the leaves of `value` after `name`, unless they have a name.
    pub(super) fn name(&mut self, value: &Value, name: &str) {
        if let Value::Record(fields) = value {
            return fields
                .iter()
                .for_each(|(field, part)| self.name(part, &format!("{name}.{field}")));
        }
        for local in value.operands().into_iter().filter_map(Operand::local).collect_vec() {
            self.locals[local].name.get_or_insert_with(|| name.into());
        }
    }
}
