//! Rough costs of statements, in units of one simple scalar instruction.

use crate::join_ir::{Atom, Block, Operation, StmtKind};
use crate::lir::Target;
use crate::primitive::{Op, PrimType};

/// The number of rounds assumed of a loop, or of elements in an array, that is not constant.
pub(in crate::lir) const UNKNOWN_TRIPS: f64 = 48.0;

/// A branch that is sometimes mispredicted.
pub(super) const BRANCH: f64 = 5.0;
/// Reading or writing one lane of a vector by itself.
pub(super) const LANE_ACCESS: f64 = 2.0;

const CALL: f64 = 400.0;
const ALLOCATION: f64 = 40.0;
/// Up to this cost, running a block is cheaper than testing whether any lane needs it.
const CHEAP: f64 = 24.0;

/// The cost of a statement, leaving out the blocks inside it.
pub(in crate::lir) fn scalar_cost(kind: &StmtKind) -> f64 {
    let operation = match kind {
        StmtKind::Operation(operation) => operation,
        StmtKind::Call { .. } => return CALL,
        StmtKind::If { .. } => return BRANCH,
        StmtKind::Derivative(_) => unreachable!("derivatives have been expanded"),
        StmtKind::Loop(_) | StmtKind::Sweep(_) | StmtKind::Scan(_) => return 2.0,
    };
    match operation {
        &Operation::Scalar { op, ty, ref args } => op_cost(op, ty, args),
        Operation::Size { .. } | Operation::Opaque { .. } | Operation::Data(_) => 0.0,
        Operation::Stack { rows } => rows.len() as f64,
        Operation::Blank { .. } => ALLOCATION,
        Operation::Iota { .. } | Operation::Concat { .. } | Operation::Copy { .. } => {
            ALLOCATION + UNKNOWN_TRIPS
        }
        Operation::Update { view, .. } if !view.axes.is_empty() => UNKNOWN_TRIPS,
        // An emission goes to a place that is hard to predict, and often far away.
        Operation::Emit { .. } => 6.0,
        _ => 1.0,
    }
}

fn op_cost(op: Op, ty: PrimType, args: &[Atom]) -> f64 {
    match op {
        Op::Div | Op::Mod | Op::Quot | Op::Rem if ty.is_int() => match args[1].constant() {
            Some(divisor) if divisor.bits().is_power_of_two() => 1.0,
            Some(_) => 6.0,
            None => 24.0,
        },
        Op::Div | Op::Sqrt | Op::Recip | Op::Rsqrt => 10.0,
        Op::Convert(_) | Op::Bitcast(_) | Op::Gt | Op::Ge | Op::InBounds | Op::Neg | Op::Abs => 1.0,
        _ if op.is_basic(ty) => 1.0,
        Op::Sgn | Op::Copysign | Op::Isnan | Op::Isinf | Op::Mad | Op::Lerp => 2.0,
        Op::LogicalShr | Op::GetBit | Op::SetBit | Op::MadHi => 2.0,
        _ if ty == PrimType::F16 => 60.0,
        _ => 30.0,
    }
}

/// The cost for each lane of a scalar operation whose operands vary.
pub(super) fn lane_cost(op: Op, ty: PrimType, args: &[Atom], target: Target) -> f64 {
    let cost = op_cost(op, ty, args);
    let bytes = ty.bytes().max(op.result(ty).bytes());
    let is_wide_int = |ty: PrimType| ty.is_int() && ty.bytes() == 8;
    let vector_cost = match op {
        Op::Div | Op::Mod | Op::Quot | Op::Rem if is_wide_int(ty) && cost > 1.0 => {
            return cost + LANE_ACCESS;
        }
        Op::MulHi | Op::MadHi if is_wide_int(ty) => return cost + LANE_ACCESS,
        Op::Mul if is_wide_int(ty) => 6.0,
        Op::Popc | Op::Clz | Op::Ctz => 8.0,
        Op::Convert(to)
            if (is_wide_int(ty) && to.is_float()) || (ty.is_float() && is_wide_int(to)) =>
        {
            5.0
        }
        _ => cost,
    };
    vector_cost * share(bytes, target)
}

/// The part of a vector instruction that one element takes.
pub(super) fn share(bytes: usize, target: Target) -> f64 {
    bytes as f64 / target.short_vector_bytes() as f64
}

/// Whether a block is short and can run with no lane active.
pub(in crate::lir) fn is_cheap(block: &Block) -> bool {
    let kinds = block.stmts.iter().map(|stmt| &stmt.kind);
    kinds.clone().all(|kind| matches!(kind, StmtKind::Operation(Operation::Scalar { .. })))
        && kinds.map(scalar_cost).sum::<f64>() <= CHEAP
}
