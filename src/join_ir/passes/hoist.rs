//! Moves reads, checks and whole sweeps out of the loops in which they never change.
//!
//! The builder does this for arithmetic, which is safe anywhere. These statements are not, so
//! they run before the loop only if its first round would have reached them. To find out, the
//! tests and checks that come before them are rehearsed on the first round's values.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::analysis::{HEAVY, LOAD, Point, Read};
use super::build::{Build, TRUE, ZERO, int, yielding};
use super::rewrite::{Rewriter, Rule};
use super::subject::{Subject, transform};
use crate::join_ir::{Atom, BlockId, Operation, Program, Stmt, StmtKind, Target, ValueId};
use crate::primitive::Op;

/// Hoists out of the innermost loop, which is where a read or a check is felt.
pub(crate) fn hoist(program: &mut Program) {
    hoist_from(program, LOAD, 1);
}

/// Hoists only where that takes a sweep, a loop or an allocation with it, but through a nest.
pub(crate) fn hoist_work(program: &mut Program) {
    hoist_from(program, HEAVY, MAX_LEVELS);
}

/// How many loops a statement leaves.
const MAX_LEVELS: usize = 5;
/// How many statements of a loop may be rehearsed.
const MAX_REHEARSED: usize = 64;

fn hoist_from(program: &mut Program, least_cost: u32, levels: usize) {
    transform(program, levels, |subject| {
        let plans =
            subject.outline().stmts().filter_map(|(_, stmt)| plan(subject, stmt, least_cost));
        let plans: FxHashMap<_, _> = plans.collect();
        (!plans.is_empty()).then(|| subject.rewrite(Hoist { plans }))
    });
}

#[derive(Clone)]
struct Plan<'a> {
    /// What is done before the loop.
    steps: Vec<Step<'a>>,
    kept: Vec<&'a Stmt>,
}

#[derive(Clone, Copy)]
enum Step<'a> {
    Moved(&'a Stmt),
    /// It is run with the values of the first round, and stays in the loop too.
    Rehearsed(&'a Stmt),
    /// The first round leaves the loop unless the condition has this value.
    Test(Atom, bool),
}

fn plan<'a>(
    subject: &'a Subject<'a>,
    stmt: &'a Stmt,
    least_cost: u32,
) -> Option<(BlockId, Plan<'a>)> {
    let (body, params) = match &stmt.kind {
        StmtKind::Sweep(sweep) => (sweep.body.block, vec![sweep.body.params[0]]),
        StmtKind::Loop(looped) => {
            let unset = looped.carriers.iter().filter(|it| matches!(it.init, Atom::Undef(_)));
            let unset: FxHashSet<_> = unset.map(|carrier| carrier.param).collect();
            (looped.body, looped.params().filter(|param| !unset.contains(param)).collect())
        }
        _ => return None,
    };
    let (mut steps, mut kept) = (Vec::new(), Vec::new());
    // The values that every round has, and those that are known of the first.
    let (mut invariant, mut known) = (FxHashSet::default(), FxHashSet::from_iter(params));
    let (mut is_reached, mut follows_check, mut rehearsed) = (true, false, 0);
    for (position, (point, stmt)) in subject.outline().children(body).enumerate() {
        let profile = subject.profiles().stmt(stmt);
        let can_precede = |values| {
            is_reached
                && profile.is_pure()
                && uses_only(subject, point, body, values)
                && (!follows_check || needs_no_check(subject, point))
                && !consumes(subject, stmt, body, position)
        };
        if can_precede(&invariant) && !stmt.results.iter().any(|&it| is_exclusive(subject, it)) {
            invariant.extend(&stmt.results);
            known.extend(&stmt.results);
            steps.push(Step::Moved(stmt));
            continue;
        }
        kept.push(stmt);
        // A second check costs more than a read that it lets move would save.
        let is_affordable = profile.cost < HEAVY
            && (!profile.checks || least_cost >= HEAVY)
            && rehearsed + profile.size <= MAX_REHEARSED;
        let is_known = |atom: Atom| {
            atom.value().is_none_or(|it| known.contains(&it) || subject.outline().home(it) != body)
        };
        if is_affordable && can_precede(&known) {
            rehearsed += profile.size;
            known.extend(&stmt.results);
            steps.push(Step::Rehearsed(stmt));
        } else if let Some((condition, stays)) = exit_test(subject, stmt)
            && is_known(condition)
        {
            steps.push(Step::Test(condition, stays));
        } else {
            is_reached &= !(profile.jumps || profile.is_observable);
            follows_check |= profile.checks;
        }
    }
    steps.truncate(steps.iter().rposition(|step| matches!(step, Step::Moved(_)))? + 1);
    let is_work = |stmt: &Stmt| {
        !matches!(stmt.kind.as_operation(), Some(Operation::Scalar { .. }))
            && subject.profiles().stmt(stmt).cost >= least_cost
    };
    let moves_work = moved(&steps).any(is_work);
    moves_work.then_some((body, Plan { steps, kept }))
}

fn moved<'a>(steps: &[Step<'a>]) -> impl Iterator<Item = &'a Stmt> {
    steps.iter().filter_map(|&step| if let Step::Moved(stmt) = step { Some(stmt) } else { None })
}

/// For an `if` that either leaves its loop or does nothing: the condition, and the value of it
/// that does nothing.
fn exit_test(subject: &Subject<'_>, stmt: &Stmt) -> Option<(Atom, bool)> {
    let StmtKind::If { condition, then, otherwise } = stmt.kind else { return None };
    let blocks = &subject.function.blocks;
    let stays = blocks[then].exit.target == Target::Yield;
    let [staying, leaving] = if stays { [then, otherwise] } else { [otherwise, then] };
    let is_empty = blocks[staying].stmts.is_empty() && blocks[staying].exit.target == Target::Yield;
    let leaves = blocks[leaving].exit.target == Target::Break
        && !blocks[leaving].stmts.iter().any(|stmt| subject.profiles().stmt(stmt).jumps);
    (is_empty && leaves).then_some((condition, stays))
}

fn is_exclusive(subject: &Subject<'_>, value: ValueId) -> bool {
    subject.function.values[value].ty.is_array() && subject.storage().is_exclusive(value.into())
}

/// What consumes storage from outside a loop is on a way out of it, and so runs only once.
fn consumes(subject: &Subject<'_>, stmt: &Stmt, body: BlockId, position: usize) -> bool {
    !matches!(stmt.kind.as_operation(), Some(Operation::Scalar { .. }))
        && !subject.storage().aliases.consumed_at(body, position).is_empty()
}

/// Whether a statement mentions none of the values that `body` defines but these.
fn uses_only(
    subject: &Subject<'_>,
    point: Point,
    body: BlockId,
    values: &FxHashSet<ValueId>,
) -> bool {
    let outline = subject.outline();
    outline.extent(point).all(|inner| {
        let mut is_among = true;
        outline.for_each_operand(inner, |value| {
            is_among &= outline.home(value) != body || values.contains(&value);
        });
        is_among
    })
}

/// A check that stays in the loop may be what proved a later read safe. Reads at the indices of
/// a statement's own sweeps depend on no such proof.
fn needs_no_check(subject: &Subject<'_>, point: Point) -> bool {
    let outline = subject.outline();
    let stmts = || outline.stmts_in(outline.extent(point)).map(|(_, stmt)| stmt);
    let own =
        stmts().filter_map(|stmt| Some(stmt.kind.as_sweep()?.body.params[0].into())).collect_vec();
    stmts().all(|stmt| match stmt.kind.as_operation() {
        Some(Operation::Scalar { .. } | Operation::Check(_)) => true,
        Some(Operation::Index { .. }) => {
            Read::of(stmt).is_some_and(|read| read.indices.iter().all(|index| own.contains(index)))
        }
        Some(_) => false,
        None => !matches!(stmt.kind, StmtKind::Call { .. }),
    })
}

struct Hoist<'a> {
    /// By the body of the loop.
    plans: FxHashMap<BlockId, Plan<'a>>,
}

impl<'a> Rule<'a> for Hoist<'a> {
    const ANALYSES_RANGES: bool = true;

    fn stmts(&self, block: BlockId) -> Option<Vec<&'a Stmt>> {
        self.plans.get(&block).map(|plan| plan.kept.clone())
    }

    /// Puts the moved statements first, and leaves the loop to be copied.
    fn replace(r: &mut Rewriter<'a, Self>, stmt: &'a Stmt) -> Option<Vec<Atom>> {
        let steps = r.rule.plans.get(stmt.kind.blocks().first()?)?.steps.clone();
        let bound = match &stmt.kind {
            StmtKind::Sweep(sweep) => {
                r.bind([sweep.body.params[0]], &[ZERO]);
                Some(sweep.width)
            }
            StmtKind::Loop(looped) => {
                let first = looped.counter.map(|it| int(r.old.type_of(it.bound).elem(), 0));
                let inits = looped.carriers.iter().map(|carrier| r.atom(carrier.init));
                r.bind(looped.params(), &first.into_iter().chain(inits).collect_vec());
                looped.counter.map(|counter| counter.bound)
            }
            _ => return None,
        };
        let results = moved(&steps).flat_map(|stmt| &stmt.results).copied().collect_vec();
        let is_entered = bound.map_or(TRUE, |bound| {
            r.out.binary(Op::Gt, r.atom(bound), int(r.old.type_of(bound).elem(), 0))
        });
        let values = r.steps_if((is_entered, true), &steps, &results);
        r.bind(&results, &values);
        None
    }
}

impl<'a> Rewriter<'a, Hoist<'a>> {
    /// Takes the steps if a new condition has the given value, and gives what `results` become.
    fn steps_if(
        &mut self,
        (condition, wanted): (Atom, bool),
        steps: &[Step<'a>],
        results: &[ValueId],
    ) -> Vec<Atom> {
        let types = self.types(results);
        let exit = self.branch(condition, &types, |r, holds| {
            if holds != wanted {
                return yielding(types.iter().map(|&ty| Atom::Undef(ty)).collect());
            }
            for (position, &step) in steps.iter().enumerate() {
                match step {
                    Step::Moved(stmt) | Step::Rehearsed(stmt) => drop(r.stmts([stmt])),
                    Step::Test(condition, stays) => {
                        let rest = &steps[position + 1..];
                        let later =
                            moved(rest).flat_map(|stmt| &stmt.results).copied().collect_vec();
                        let values = r.steps_if((r.atom(condition), stays), rest, &later);
                        r.bind(&later, &values);
                        break;
                    }
                }
            }
            yielding(results.iter().map(|&result| r.atom(result.into())).collect())
        });
        exit.args
    }
}
