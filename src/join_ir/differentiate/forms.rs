//! Questions about the form of a statement. Captures must be up to date.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::linear::addition;
use crate::join_ir::ValueId;
use crate::join_ir::passes::build::{FALSE, TRUE};
use crate::join_ir::{Atom, BlockId, Function, Loop, Monoid, Operation, Stmt, StmtKind, Target};
use crate::mir::Type;
use crate::primitive::Op;

/// The operands that an operation's result varies with, as opposed to indices and sizes.
pub(super) fn data_operands(operation: &Operation) -> Vec<Atom> {
    match *operation {
        Operation::Scalar { op, ty, ref args } => {
            (0..args.len()).filter(|&at| op.varies_with(ty, at)).map(|at| args[at]).collect()
        }
        Operation::Index { array, .. }
        | Operation::View { array, .. }
        | Operation::Flatten { array }
        | Operation::Copy { array }
        | Operation::Opaque { value: array } => vec![array],
        Operation::Stack { rows: ref parts } | Operation::Concat { arrays: ref parts } => {
            parts.clone()
        }
        Operation::Update { array, value, .. } => vec![array, value],
        _ => Vec::new(),
    }
}

/// The values from before a statement that it mentions at any depth, each once.
pub(super) fn inputs_of(function: &Function, stmt: &Stmt) -> Vec<ValueId> {
    let (mut seen, mut inputs) = (FxHashSet::default(), Vec::new());
    gather_inputs(function, stmt, &mut seen, &mut inputs);
    inputs
}

fn gather_inputs(
    function: &Function,
    stmt: &Stmt,
    seen: &mut FxHashSet<ValueId>,
    inputs: &mut Vec<ValueId>,
) {
    let mut mentioned = Vec::new();
    stmt.kind.for_each_operand(|operand| mentioned.extend(operand.value()));
    match &stmt.kind {
        StmtKind::Operation(_) | StmtKind::Call { .. } => {}
        StmtKind::If { then, otherwise, .. } => {
            for arm in [&function.blocks[*then], &function.blocks[*otherwise]] {
                for inner in &arm.stmts {
                    gather_inputs(function, inner, seen, inputs);
                    seen.extend(&inner.results);
                }
                mentioned.extend(arm.exit.args.iter().filter_map(|arg| arg.value()));
            }
        }
        StmtKind::Loop(looped) => mentioned.extend(&looped.captures),
        StmtKind::Sweep(sweep) => mentioned.extend(sweep.lambdas().flat_map(|it| &it.captures)),
        StmtKind::Scan(scan) => mentioned.extend(&scan.monoid.op.captures),
        StmtKind::Derivative(derivative) => mentioned.extend(&derivative.function.captures),
    }
    inputs.extend(mentioned.into_iter().filter(|&value| seen.insert(value)));
}

/// The sinks from outside a statement that it emits to.
pub(super) fn sinks_of(function: &Function, stmt: &Stmt) -> impl Iterator<Item = ValueId> {
    inputs_of(function, stmt).into_iter().filter(|&input| function.values[input].ty == Type::Sink)
}

/// Whether a statement may jump to the loop around it.
pub(super) fn jumps(function: &Function, stmt: &Stmt) -> bool {
    matches!(stmt.kind, StmtKind::If { .. })
        && stmt.kind.blocks().into_iter().any(|arm| block_jumps(function, arm))
}

pub(super) fn block_jumps(function: &Function, block: BlockId) -> bool {
    let block = &function.blocks[block];
    block.exit.target != Target::Yield || block.stmts.iter().any(|stmt| jumps(function, stmt))
}

/// The body of a *straight* loop, which jumps only at the very end, and passes the same values
/// whether it goes on or not.
#[derive(Clone, Copy)]
pub(super) struct Round<'a> {
    pub(super) stmts: &'a [Stmt],
    /// Whether this round is the last, whatever the counter says.
    pub(super) stop: Atom,
    pub(super) nexts: &'a [Atom],
}

impl<'a> Round<'a> {
    pub(super) fn of(function: &'a Function, looped: &Loop) -> Option<Self> {
        let body = &function.blocks[looped.body];
        let (nexts, goes_on) = (&body.exit.args[..], body.exit.target == Target::Continue);
        let leaving = body.stmts.split_last().filter(|_| goes_on).and_then(|(last, stmts)| {
            let StmtKind::If { condition, then, otherwise } = last.kind else { return None };
            let [then, otherwise] = [then, otherwise].map(|arm| &function.blocks[arm]);
            let mut passed = then.exit.args.iter().zip(nexts);
            let only_leaves = then.exit.target == Target::Break
                && otherwise.exit.target == Target::Yield
                && last.results.is_empty()
                && then.stmts.len() + otherwise.stmts.len() == 0
                && passed.all(|(arg, next)| arg == next || matches!(arg, Atom::Undef(_)));
            only_leaves.then_some((stmts, condition))
        });
        let (stmts, stop) = leaving.unwrap_or((&body.stmts, if goes_on { FALSE } else { TRUE }));
        stmts.iter().all(|stmt| !jumps(function, stmt)).then_some(Self { stmts, stop, nexts })
    }
}

/// The one scalar operation that a monoid applies to each component, if that is all it does.
pub(super) fn componentwise(function: &Function, monoid: &Monoid) -> Option<Vec<Op>> {
    let (block, params) = (&function.blocks[monoid.op.block], &monoid.op.params);
    let (left, right) = params.split_at(params.len() / 2);
    let operands = left.iter().zip(right).map(|(&a, &b)| (Atom::from(a), Atom::from(b)));
    let components = block.exit.args.iter().zip(operands).map(|(&result, (a, b))| {
        let stmt =
            block.stmts.iter().find(|stmt| stmt.results[..] == *result.value().as_slice())?;
        let Operation::Scalar { op, args, .. } = stmt.kind.as_operation()? else { return None };
        (args[..] == [a, b] || args[..] == [b, a]).then_some(*op)
    });
    components.collect()
}

/// Whether a monoid adds scalars.
pub(super) fn is_sum(function: &Function, monoid: &Monoid) -> bool {
    let additions = monoid.neutral.iter().map(|&zero| addition(function.type_of(zero).elem()));
    componentwise(function, monoid) == Some(additions.collect_vec())
}
