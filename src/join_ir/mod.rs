//! JoinIR: pure SSA with structured joins and no phi nodes.
//!
//! The results of an `if` are the parameters of the join that its arms yield to, and the
//! carriers of a loop are the parameters of the join at its head. Array operations are
//! those of MIR.
//!
//! Invariants:
//! - A value is defined once, and is in scope for the rest of the block that defines it.
//! - The body of a function or a lambda ends in `yield`, and no jump leaves it. The body
//!   of a loop ends in a jump. An arm of an `if` ends in either.
//! - The captures of a loop or a lambda include every value from outside that it mentions.
//! - `undef` is only passed along an edge, and nothing reads what receives it there.
//! - A derivative appears only before differentiation, which comes ahead of every pass.
//! - Nothing reads an array, or a view of it, after it is consumed. `size` is not a read.

pub(crate) mod aliases;
pub(crate) mod build;
pub(crate) mod captures;
mod consumption;
pub(crate) mod differentiate;
pub(crate) mod inputs;
pub(crate) mod legacy;
pub(crate) mod passes;
mod print;
mod reach;
#[cfg(test)]
mod sketch;
pub(crate) mod stale_sizes;
pub(crate) mod verify;
pub(crate) mod vm;

use la_arena::{Arena, Idx};
use smallvec::SmallVec;
use smol_str::SmolStr;

use crate::mir::{self, FuncId, Signature, SiteId, Type};
use crate::primitive::Scalar;

pub(crate) type Program = mir::Program<Function>;
pub(crate) type Operation = mir::Operation<Atom>;
pub(crate) type View = mir::View<Atom>;
pub(crate) type Sweep = mir::Sweep<Atom, Lambda>;
pub(crate) type Output = mir::Output<Atom, Lambda>;
pub(crate) type Monoid = mir::Monoid<Atom, Lambda>;
pub(crate) type Scan = mir::Scan<Atom, Lambda>;
pub(crate) type Derivative = mir::Derivative<Atom, Lambda>;

pub(crate) type ValueId = Idx<Value>;
pub(crate) type BlockId = Idx<Block>;

#[derive(Clone, Debug)]
pub(crate) struct Function {
    pub(crate) signature: Signature,
    pub(crate) values: Arena<Value>,
    pub(crate) blocks: Arena<Block>,
    pub(crate) body: Lambda,
}

#[derive(Clone, Debug)]
pub(crate) struct Value {
    pub(crate) name: Option<SmolStr>,
    pub(crate) ty: Type,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Atom {
    Value(ValueId),
    Const(Scalar),
    Undef(Type),
}

#[derive(Clone, Debug)]
pub(crate) struct Block {
    pub(crate) stmts: Vec<Stmt>,
    pub(crate) exit: Exit,
}

#[derive(Clone, Debug)]
pub(crate) struct Exit {
    pub(crate) target: Target,
    /// For a jump, one atom for each carrier of the innermost loop.
    pub(crate) args: Vec<Atom>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Target {
    /// To the join after the `if`, or out of the lambda, that the block belongs to.
    Yield,
    Continue,
    Break,
}

#[derive(Clone, Debug)]
pub(crate) struct Stmt {
    pub(crate) results: SmallVec<[ValueId; 2]>,
    pub(crate) kind: StmtKind,
}

#[derive(Clone, Debug)]
pub(crate) enum StmtKind {
    Operation(Operation),
    Call { callee: FuncId, args: Vec<Atom>, site: SiteId },
    If { condition: Atom, then: BlockId, otherwise: BlockId },
    Loop(Box<Loop>),
    Sweep(Box<Sweep>),
    Scan(Box<Scan>),
    Derivative(Box<Derivative>),
}

#[derive(Clone, Debug)]
pub(crate) struct Lambda {
    pub(crate) params: Vec<ValueId>,
    pub(crate) captures: Vec<ValueId>,
    pub(crate) block: BlockId,
}

/// Its results are the final values of the carriers that exit, in their order: what a
/// `break` passes, or what they hold when the counter reaches its bound.
#[derive(Clone, Debug)]
pub(crate) struct Loop {
    pub(crate) counter: Option<Counter>,
    pub(crate) carriers: Vec<Carrier>,
    pub(crate) captures: Vec<ValueId>,
    pub(crate) body: BlockId,
}

/// Runs from zero up to `bound`, at the integer type of both.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Counter {
    pub(crate) index: ValueId,
    pub(crate) bound: Atom,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Carrier {
    pub(crate) param: ValueId,
    pub(crate) init: Atom,
    /// Whether its final value is a result of the loop.
    pub(crate) exits: bool,
    /// Whether it is known to have the shape of `init` in every round.
    pub(crate) keeps_shape: bool,
}

impl Function {
    pub(crate) fn type_of(&self, atom: Atom) -> Type {
        match atom {
            Atom::Value(value) => self.values[value].ty,
            Atom::Const(scalar) => Type::Scalar(scalar.ty()),
            Atom::Undef(ty) => ty,
        }
    }

    /// Whether all that `sweep` does is to make rows that are arrays. It need not run if those
    /// have no elements, however many rows there are.
    pub(crate) fn only_makes_rows(&self, sweep: &Sweep) -> bool {
        let is_rows = |output: &Output| matches!(output, Output::Collect { row_shape } if !row_shape.is_empty());
        !sweep.outputs.is_empty()
            && sweep.outputs.iter().all(is_rows)
            && self.is_silent(sweep.body.block)
    }

    /// Whether nothing but its results can tell that `block` has run.
    fn is_silent(&self, block: BlockId) -> bool {
        self.blocks[block].stmts.iter().all(|stmt| match &stmt.kind {
            StmtKind::Call { .. }
            | StmtKind::Scan(_)
            | StmtKind::Operation(
                Operation::Check(_) | Operation::Emit { .. } | Operation::Trace { .. },
            ) => false,
            kind => kind.blocks().into_iter().all(|inner| self.is_silent(inner)),
        })
    }
}

impl Loop {
    /// The values that it defines for its body: the counter's index, then the carriers'.
    pub(crate) fn params(&self) -> impl Iterator<Item = ValueId> {
        let index = self.counter.map(|counter| counter.index);
        index.into_iter().chain(self.carriers.iter().map(|carrier| carrier.param))
    }

    /// From a list with an item for each carrier, the items of those that exit.
    pub(crate) fn exiting<'a, T>(&'a self, items: &'a [T]) -> impl Iterator<Item = &'a T> {
        self.carriers.iter().zip(items).filter(|(carrier, _)| carrier.exits).map(|(_, item)| item)
    }
}

/// The position of a value in a table that has an entry for each value of its function.
pub(crate) fn slot(value: ValueId) -> usize {
    value.into_raw().into_u32() as usize
}

impl Atom {
    pub(crate) const fn i64(value: i64) -> Self {
        Self::Const(Scalar::i64(value))
    }

    pub(crate) fn value(self) -> Option<ValueId> {
        if let Self::Value(value) = self { Some(value) } else { None }
    }

    pub(crate) fn constant(self) -> Option<Scalar> {
        if let Self::Const(scalar) = self { Some(scalar) } else { None }
    }
}

impl From<ValueId> for Atom {
    fn from(value: ValueId) -> Self {
        Self::Value(value)
    }
}

impl StmtKind {
    pub(crate) fn as_operation(&self) -> Option<&Operation> {
        if let Self::Operation(operation) = self { Some(operation) } else { None }
    }

    pub(crate) fn as_sweep(&self) -> Option<&Sweep> {
        if let Self::Sweep(sweep) = self { Some(sweep) } else { None }
    }

    /// Whether its blocks may run more than once.
    pub(crate) fn repeats(&self) -> bool {
        matches!(self, Self::Loop(_) | Self::Sweep(_) | Self::Scan(_) | Self::Derivative(_))
    }

    /// Visits the operands outside its blocks.
    pub(crate) fn for_each_operand(&self, mut visit: impl FnMut(Atom)) {
        match self {
            Self::Operation(operation) => operation.for_each_operand(visit),
            Self::Call { args, .. } => args.iter().copied().for_each(visit),
            Self::If { condition, .. } => visit(*condition),
            Self::Loop(looped) => {
                let bound = looped.counter.map(|counter| counter.bound);
                bound
                    .into_iter()
                    .chain(looped.carriers.iter().map(|carrier| carrier.init))
                    .for_each(visit);
            }
            Self::Sweep(sweep) => sweep.for_each_operand(visit),
            Self::Scan(scan) => scan.for_each_operand(visit),
            Self::Derivative(derivative) => derivative.for_each_operand(visit),
        }
    }

    /// The blocks directly inside it.
    pub(crate) fn blocks(&self) -> SmallVec<[BlockId; 2]> {
        match self {
            Self::Operation(_) | Self::Call { .. } => SmallVec::new(),
            Self::If { then, otherwise, .. } => [*then, *otherwise].into(),
            Self::Loop(looped) => [looped.body].into_iter().collect(),
            Self::Sweep(sweep) => sweep.lambdas().map(|lambda| lambda.block).collect(),
            Self::Scan(scan) => [scan.monoid.op.block].into_iter().collect(),
            Self::Derivative(derivative) => [derivative.function.block].into_iter().collect(),
        }
    }
}
