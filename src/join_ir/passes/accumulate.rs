//! Turns a counted loop that only accumulates into a reduction.
//!
//! Integer sums, products, extremes and bitwise operations give the same bits in any order. If
//! each carrier goes through one of them and steers nothing, then a round that starts from the
//! neutral element computes just what that round contributes.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::analysis::{Outline, Point};
use super::build::{Build, SweepHead, ZERO};
use super::rewrite::{Rewriter, Rule};
use super::subject::{Subject, transform};
use crate::join_ir::{Atom, BlockId, Carrier, Loop, Operation, Output, Program, Stmt, StmtKind};
use crate::join_ir::{Target, ValueId};
use crate::mir::{Site, SiteId, Type};
use crate::primitive::{Op, PrimType, Scalar};

/// How deep a nest of loops may be. The innermost goes first.
const MAX_LEVELS: usize = 4;

pub(crate) fn reduce_loops(program: &mut Program) {
    let site = program.sites.alloc(Site::Nowhere);
    transform(program, MAX_LEVELS, |subject| {
        let plans = subject.outline().stmts().filter_map(|(point, stmt)| {
            let StmtKind::Loop(looped) = &stmt.kind else { return None };
            Some((looped.body, plan(subject, point, looped)?))
        });
        let plans: FxHashMap<_, _> = plans.collect();
        (!plans.is_empty()).then(|| subject.rewrite(Reduce { plans, site }))
    });
}

#[derive(Clone)]
struct Plan {
    /// One for each carrier.
    operators: Vec<Op>,
    sequential: bool,
}

fn plan(subject: &Subject<'_>, point: Point, looped: &Loop) -> Option<Plan> {
    let (function, outline) = (subject.function, subject.outline());
    let is_exact =
        |param: ValueId| matches!(function.values[param].ty, Type::Scalar(ty) if !ty.is_float());
    let is_candidate = function.type_of(looped.counter?.bound).elem() != PrimType::U64
        && !looped.carriers.is_empty()
        && looped.carriers.iter().all(|carrier| is_exact(carrier.param))
        && function.blocks[looped.body].exit.target == Target::Continue
        && function.jumping_blocks(looped.body).len() == 1;
    if !is_candidate {
        return None;
    }
    let profile = subject.profiles().block(looped.body);
    let inside = || outline.stmts_in(outline.points_of(looped.body)).map(|(_, stmt)| &stmt.kind);
    // After an error the later rounds never ran, so one of them must not be able to hang.
    let may_hang = inside().any(|kind| match kind {
        StmtKind::Loop(inner) => inner.counter.is_none(),
        kind => matches!(kind, StmtKind::Call { .. }),
    });
    if profile.is_observable || !profile.sinks.is_empty() || (profile.fails && may_hang) {
        return None;
    }
    let operators = (0..looped.carriers.len()).map(|at| operator_of(outline, looped, at));
    // A light loop that runs again and again is usually too short to repay the call of a task.
    let sequential = outline.around(point).any(|(.., stmt)| stmt.kind.repeats())
        && !inside().any(StmtKind::repeats);
    Some(Plan { operators: operators.collect::<Option<_>>()?, sequential })
}

fn operator_of(outline: &Outline<'_>, looped: &Loop, position: usize) -> Option<Op> {
    let totals = FxHashSet::from_iter([looped.carriers[position].param]);
    let mut flow = Flow { outline, totals, operator: None };
    flow.block(looped.body)?;
    let mut next = outline.function.blocks[looped.body].exit.args.iter().enumerate();
    flow.operator.filter(|_| next.all(|(at, &arg)| flow.is_total(arg) == (at == position)))
}

/// Follows one carrier through a round.
struct Flow<'a> {
    outline: &'a Outline<'a>,
    /// The values that are the carrier combined with something that does not depend on it.
    totals: FxHashSet<ValueId>,
    operator: Option<Op>,
}

impl Flow<'_> {
    /// Gives nothing if the block does anything else with the carrier.
    fn block(&mut self, block: BlockId) -> Option<()> {
        self.outline.children(block).try_for_each(|(point, stmt)| self.stmt(point, stmt))
    }

    fn stmt(&mut self, point: Point, stmt: &Stmt) -> Option<()> {
        match stmt.kind {
            StmtKind::Operation(Operation::Scalar { op, ref args, .. }) => {
                use Op::{Add, And, Max, Min, Mul, Or, Select, Sub, Xor};
                let totals = args.iter().map(|&arg| self.is_total(arg)).collect_vec();
                match (op, &totals[..]) {
                    _ if !totals.contains(&true) => return Some(()),
                    (Select, [false, true, true]) => {}
                    (Sub, [true, false]) => self.applies(Add)?,
                    (Add | Mul | Min | Max | And | Or | Xor, [true, false] | [false, true]) => {
                        self.applies(op)?;
                    }
                    _ => return None,
                }
                self.totals.insert(stmt.results[0]);
            }
            StmtKind::If { condition, then, otherwise } if !self.is_total(condition) => {
                self.block(then)?;
                self.block(otherwise)?;
                let blocks = &self.outline.function.blocks;
                for (at, &result) in stmt.results.iter().enumerate() {
                    match [then, otherwise].map(|arm| self.is_total(blocks[arm].exit.args[at])) {
                        [true, true] => _ = self.totals.insert(result),
                        [false, false] => {}
                        _ => return None,
                    }
                }
            }
            _ => {
                let mut mentions = false;
                for point in self.outline.extent(point) {
                    self.outline
                        .for_each_operand(point, |it| mentions |= self.totals.contains(&it));
                }
                return (!mentions).then_some(());
            }
        }
        Some(())
    }

    fn applies(&mut self, op: Op) -> Option<()> {
        (*self.operator.get_or_insert(op) == op).then_some(())
    }

    fn is_total(&self, atom: Atom) -> bool {
        atom.value().is_some_and(|value| self.totals.contains(&value))
    }
}

struct Reduce {
    /// By the body of the loop.
    plans: FxHashMap<BlockId, Plan>,
    site: SiteId,
}

impl<'a> Rule<'a> for Reduce {
    const ANALYSES_RANGES: bool = true;

    fn replace(r: &mut Rewriter<'a, Self>, stmt: &'a Stmt) -> Option<Vec<Atom>> {
        let StmtKind::Loop(looped) = &stmt.kind else { return None };
        let Plan { operators, sequential } = r.rule.plans.get(&looped.body)?.clone();
        let bound = r.atom(looped.counter?.bound);
        let (ty, rounds) = (r.out.type_of(bound).elem(), r.out.convert(bound, PrimType::I64));
        let width = r.out.binary(Op::Max, rounds, ZERO);

        let (mut neutrals, mut outputs) = (Vec::new(), Vec::new());
        for (carrier, &op) in looped.carriers.iter().zip(&operators) {
            let neutral = Atom::Const(neutral(op, r.old.values[carrier.param].ty.elem()));
            let combine = |r: &mut Rewriter<'a, Self>, operands: &[Atom]| {
                vec![r.out.binary(op, operands[0], operands[1])]
            };
            outputs.push(Output::Reduce(r.monoid(vec![neutral], true, combine)));
            neutrals.push(neutral);
        }
        let head = SweepHead { width, outputs, sequential, site: r.rule.site, merged: Vec::new() };
        let totals = r.sweep(head, |r, params| {
            let index = r.out.convert(params[0], ty);
            r.bind(looped.params(), &[&[index], &neutrals[..]].concat());
            r.block(looped.body).args
        });
        let finals = looped.carriers.iter().zip(operators).zip(totals);
        let finish = |((carrier, op), total): ((&Carrier, Op), Atom)| {
            let init = r.out.defined(r.atom(carrier.init));
            carrier.exits.then(|| r.out.binary(op, init, total))
        };
        Some(finals.filter_map(finish).collect())
    }
}

fn neutral(op: Op, ty: PrimType) -> Scalar {
    match op {
        Op::Mul => Scalar::int(ty, 1),
        Op::And => Scalar::int(ty, -1),
        Op::Min => Scalar::highest(ty),
        Op::Max => Scalar::lowest(ty),
        _ => Scalar::zero(ty),
    }
}
