//! Moves reads, checks and whole sweeps out of the loops in which they never change.
//!
//! The builder does this for arithmetic, which is safe anywhere. These statements are not, so
//! they run before the loop only if its first round would have reached them.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::analysis::{HEAVY, LOAD, Point, Read};
use super::build::{Build, int, yielding};
use super::rewrite::{Rewriter, Rule};
use super::subject::{Subject, transform};
use crate::join_ir::{Atom, BlockId, Loop, Operation, Program, Stmt, StmtKind, Target, ValueId};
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
    entry: Entry<'a>,
    moved: Vec<&'a Stmt>,
    kept: Vec<&'a Stmt>,
}

/// How to tell whether the body runs at all.
#[derive(Clone, Copy)]
enum Entry<'a> {
    Counted {
        bound: Atom,
    },
    /// The arithmetic at the top of a `while` loop, and the condition that it computes.
    Tested {
        looped: &'a Loop,
        test: &'a [Stmt],
        condition: Atom,
    },
}

fn plan<'a>(
    subject: &'a Subject<'a>,
    stmt: &'a Stmt,
    least_cost: u32,
) -> Option<(BlockId, Plan<'a>)> {
    let (body, entry) = match &stmt.kind {
        StmtKind::Sweep(sweep) => (sweep.body.block, Entry::Counted { bound: sweep.width }),
        StmtKind::Loop(looped) => (looped.body, entry(subject, looped)?),
        _ => return None,
    };
    let skipped = if let Entry::Tested { test, .. } = entry { test.len() + 1 } else { 0 };
    let (mut moved, mut kept) = (Vec::new(), Vec::new());
    let mut invariant = FxHashSet::default();
    let (mut is_reached, mut follows_check) = (true, false);
    for (position, (point, stmt)) in subject.outline().children(body).enumerate() {
        let profile = subject.profiles().stmt(stmt);
        let can_move = is_reached
            && position >= skipped
            && profile.is_pure()
            && is_invariant(subject, point, body, &invariant)
            && (!follows_check || needs_no_check(subject, point))
            && !stmt.results.iter().any(|&result| is_exclusive(subject, result))
            && !consumes(subject, stmt, body, position);
        if can_move {
            invariant.extend(&stmt.results);
            moved.push(stmt);
        } else {
            is_reached &= position < skipped || !(profile.jumps || profile.is_observable);
            follows_check |= profile.checks;
            kept.push(stmt);
        }
    }
    let is_work = |stmt: &&Stmt| {
        !matches!(stmt.kind.as_operation(), Some(Operation::Scalar { .. }))
            && subject.profiles().stmt(stmt).cost >= least_cost
    };
    moved.iter().any(is_work).then_some((body, Plan { entry, moved, kept }))
}

fn entry<'a>(subject: &'a Subject<'a>, looped: &'a Loop) -> Option<Entry<'a>> {
    if let Some(counter) = looped.counter {
        return Some(Entry::Counted { bound: counter.bound });
    }
    let blocks = &subject.function.blocks;
    let stmts = &blocks[looped.body].stmts;
    let is_arithmetic = |stmt: &Stmt| {
        matches!(stmt.kind.as_operation(), Some(Operation::Scalar { .. } | Operation::Size { .. }))
    };
    let (position, first) = stmts.iter().find_position(|stmt| !is_arithmetic(stmt))?;
    let StmtKind::If { condition, then, .. } = first.kind else { return None };
    let goes_on = blocks[then].stmts.is_empty() && blocks[then].exit.target == Target::Yield;
    let is_test = goes_on && subject.profiles().stmt(first).jumps;
    is_test.then(|| Entry::Tested { looped, test: &stmts[..position], condition })
}

fn is_exclusive(subject: &Subject<'_>, value: ValueId) -> bool {
    subject.function.values[value].ty.is_array() && subject.storage().is_exclusive(value.into())
}

/// What consumes storage from outside a loop is on a way out of it, and so runs only once.
fn consumes(subject: &Subject<'_>, stmt: &Stmt, body: BlockId, position: usize) -> bool {
    !matches!(stmt.kind.as_operation(), Some(Operation::Scalar { .. }))
        && !subject.storage().aliases.consumed_at(body, position).is_empty()
}

fn is_invariant(
    subject: &Subject<'_>,
    point: Point,
    body: BlockId,
    moved: &FxHashSet<ValueId>,
) -> bool {
    let outline = subject.outline();
    outline.extent(point).all(|inner| {
        let mut is_invariant = true;
        outline.for_each_operand(inner, |value| {
            is_invariant &= outline.home(value) != body || moved.contains(&value);
        });
        is_invariant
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
        let Plan { entry, moved, .. } = r.rule.plans.get(stmt.kind.blocks().first()?)?.clone();
        let is_entered = match entry {
            Entry::Counted { bound } => {
                r.out.binary(Op::Gt, r.atom(bound), int(r.old.type_of(bound).elem(), 0))
            }
            Entry::Tested { looped, test, condition } => {
                let inits =
                    looped.carriers.iter().map(|carrier| r.atom(carrier.init)).collect_vec();
                r.bind(looped.params(), &inits);
                r.stmts(test);
                r.atom(condition)
            }
        };
        let results = moved.iter().flat_map(|stmt| &stmt.results).copied().collect_vec();
        let types = r.types(&results);
        let exit = r.branch(is_entered, &types, |r, is_entered| {
            if !is_entered {
                return yielding(types.iter().map(|&ty| Atom::Undef(ty)).collect());
            }
            r.stmts(moved.iter().copied());
            yielding(results.iter().map(|&result| r.atom(result.into())).collect())
        });
        r.bind(&results, &exit.args);
        None
    }
}
