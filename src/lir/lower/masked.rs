//! Control flow on which lanes disagree.
//!
//! The arms of such a branch run one after the other, each under a mask, and are skipped
//! when no lane takes them. A jump takes its lanes out of the mask: a `break` retires them
//! and keeps their results, and a `continue` lets them sit out the round. The loop ends
//! when no lane stays. Carriers are not blended for lanes that have left.

use super::joins::Arrival;
use super::loops::exhausted;
use super::scalars::Lanes;
use super::{Binding, Flow, Lowering};
use crate::join_ir::{self as ir, Target};
use crate::lir::analyse::{is_cheap, jumps};
use crate::lir::{Edge, Inst, Type, ValueId};
use crate::primitive::{Arithmetic, Op, PrimType};

/// How far the lanes have got in the current round of a divergent loop.
#[derive(Clone, Default)]
pub(super) struct Divergent {
    /// The lanes that have reached a `continue`.
    staying: Option<Binding>,
    /// For each carrier, its next value in those lanes.
    next: Vec<Option<Binding>>,
    /// For each carrier that exits, its value in the lanes that have left.
    results: Vec<Option<Binding>>,
}

impl Divergent {
    fn parts(&mut self) -> impl Iterator<Item = &mut Option<Binding>> {
        std::iter::once(&mut self.staying).chain(&mut self.next).chain(&mut self.results)
    }
}

/// Keeps track of whether enough lanes take part in the rounds of divergent loops.
#[derive(Clone, Copy)]
pub(super) struct Account {
    /// The address of an `i64`, to which each round adds its active lanes less `least`.
    pub(super) balance: ValueId,
    pub(super) least: i64,
}

/// Code whose rest is skipped once no lane is active.
pub(super) enum Region {
    /// The number of frames outside the arm, and the paths that skip to its end.
    Arm(usize, Vec<Arrival>),
    Round,
}

/// What comes out of a masked arm.
struct Outcome {
    /// The lanes that reach the join, if any can.
    arrived: Option<ValueId>,
    values: Vec<Option<Binding>>,
}

impl<'p> Lowering<'_, 'p> {
    pub(super) fn leaves_masked_round(&self, arms: [ir::BlockId; 2]) -> bool {
        self.rounds.last().is_some_and(|round| round.divergent.is_some())
            && self.mode.lanes > 1
            && arms.iter().any(|&arm| !jumps(self.source, arm).is_empty())
    }

    pub(super) fn masked_branch(
        &mut self,
        condition: ValueId,
        arms: [ir::BlockId; 2],
        results: &[ir::ValueId],
    ) -> Flow {
        let outer = self.mode.mask;
        let masks =
            [condition, self.b.not(condition)].map(|side| self.b.binary(Op::And, outer, side));
        let targets = arms.map(|arm| self.source.blocks[arm].exit.target);
        let side_with = |target| targets.iter().position(|&other| other == target);
        if let Some(leaving) = side_with(Target::Break).or(side_with(Target::Continue)) {
            self.masked_arm(masks[leaving], arms[leaving], &[]);
            self.narrow(masks[1 - leaving]);
            return self.only_arm(arms[1 - leaving], results);
        }
        let [then, otherwise] =
            [0, 1].map(|side| self.masked_arm(masks[side], arms[side], results));
        let blend = |(then, otherwise)| self.blend(condition, then, otherwise);
        let joined = then.values.into_iter().zip(otherwise.values).map(blend).collect();
        self.bind_joined(results, joined);
        self.mode.mask = outer;
        if self.leaves_masked_round(arms) {
            let arrived = [then.arrived, otherwise.arrived].into_iter().flatten();
            match arrived.reduce(|left, right| self.b.binary(Op::Or, left, right)) {
                Some(arrived) => self.narrow(arrived),
                None => return Flow::Jumped,
            }
        }
        Flow::Onward
    }

    fn masked_arm(&mut self, mask: ValueId, arm: ir::BlockId, results: &[ir::ValueId]) -> Outcome {
        self.mode.mask = mask;
        if is_cheap(&self.source.blocks[arm]) {
            let values = self.arm(arm, results).map(|arrival| arrival.values);
            return Outcome {
                arrived: values.is_some().then_some(mask),
                values: values.unwrap_or_default(),
            };
        }
        self.regions.push(Region::Arm(self.frames.len(), Vec::new()));
        self.b.open_scope();
        self.narrow(mask);
        let values = self.framed(|this| this.block(arm, results));
        let mut end = self.progress(values.is_some().then_some(self.mode.mask));
        let count = end.values.len() + results.len();
        end.values.extend(values.into_iter().flatten());
        self.b.close_scope();
        let Some(Region::Arm(_, mut arrivals)) = self.regions.pop() else {
            unreachable!("regions nest")
        };
        arrivals.push(end);
        let mut joined = self.merge(&arrivals, count).into_iter();
        let arrived = joined.next().flatten().map(|mask| mask.plain());
        if let Some(divergent) = self.divergent() {
            divergent.parts().zip(joined.by_ref()).for_each(|(part, joined)| *part = joined);
        }
        Outcome { arrived, values: joined.collect() }
    }

    fn divergent(&mut self) -> Option<&mut Divergent> {
        self.rounds.last_mut()?.divergent.as_mut()
    }

    /// The current block as a path to the end of an arm, which the lanes `arrived` reach.
    fn progress(&mut self, arrived: Option<ValueId>) -> Arrival {
        let mut values = vec![arrived.map(Binding::from)];
        values.extend(
            self.divergent().into_iter().flat_map(Divergent::parts).map(|part| part.clone()),
        );
        Arrival { values, ..self.arrival([]) }
    }

    /// Goes on with the lanes of `mask` alone, and skips the rest of the region if it has none.
    fn narrow(&mut self, mask: ValueId) {
        self.mode.mask = mask;
        let is_needed = self.b.any(mask);
        if self.b.is_proved(is_needed) {
            return;
        }
        let (here, skip) = (self.b.current(), self.b.block());
        self.b.switch_to(skip);
        self.b.open_scope();
        if let Some(&Region::Arm(frames, _)) = self.regions.last() {
            let arrival = Arrival { held: self.held_from(frames), ..self.progress(None) };
            let Some(Region::Arm(_, skips)) = self.regions.last_mut() else {
                unreachable!("it was just seen")
            };
            skips.push(arrival);
        } else {
            self.end_round();
        }
        self.b.close_scope();
        self.b.resume(here);
        self.b.require(is_needed, skip);
    }

    fn blend(
        &mut self,
        mask: ValueId,
        inside: Option<Binding>,
        outside: Option<Binding>,
    ) -> Option<Binding> {
        let (Some(inside), Some(outside)) = (&inside, &outside) else { return inside.or(outside) };
        let (inside, outside) = (self.plain(inside.lanes()), self.plain(outside.lanes()));
        Some(self.b.select(mask, inside, outside).into())
    }

    pub(super) fn divergent_loop(
        &mut self,
        looped: &'p ir::Loop,
        inits: Vec<Option<Binding>>,
    ) -> Vec<Arrival> {
        let (before, outer, lanes) = (self.b.current(), self.mode.mask, self.mode.lanes);
        let bound = looped.counter.map(|counter| self.scalar(counter.bound));
        self.open_round(looped, &inits, bound);
        self.poll_in_loop(looped);
        let header = self.round().header;
        self.mode.mask = self.b.param(header, Type { elem: PrimType::Bool, lanes });
        let result = |(carrier, init): (&ir::Carrier, &Option<Binding>)| {
            let elem = self.source.values[carrier.param].ty.elem();
            (carrier.exits && init.is_some())
                .then(|| self.b.param(header, Type { elem, lanes }).into())
        };
        let results: Vec<_> = looped.carriers.iter().zip(&inits).map(result).collect();
        let next = vec![None; inits.len()];
        self.round().divergent = Some(Divergent { staying: None, next, results: results.clone() });
        self.regions.push(Region::Round);
        self.count_active_lanes();
        self.retire_finished_lanes();
        self.block(looped.body, &[]);
        self.end_round();
        self.regions.pop();
        let round = self.close_round();

        self.b.resume(before);
        let first = round.counter.map(|(index, _)| self.b.zero(self.b.ty(index)));
        let mut args = self.header_args(&round.carried, &inits, first);
        args.push(self.b.splat(outer, lanes));
        args.extend(results.iter().flatten().map(|result| self.b.zero(self.b.ty(result.plain()))));
        self.b.jump(header, args);
        self.mode.mask = outer;
        round.exits
    }

    fn count_active_lanes(&mut self) {
        let Some(Account { balance, least }) = self.mode.account else { return };
        let bits = self.b.pure(Inst::MaskBits(self.mode.mask), Type::scalar(PrimType::U64));
        let active = self.b.apply(Op::Popc, PrimType::U64, &[bits]);
        let (active, before) =
            (self.b.convert(active, PrimType::I64), self.b.load(Type::I64, balance, 0));
        let surplus = self.b.add_int(active, -least);
        let after = self.b.binary(Op::Add, before, surplus);
        self.b.store(after, balance, 0);
    }

    /// Starts a round by letting the lanes leave whose counter has reached its bound.
    fn retire_finished_lanes(&mut self) {
        let Some((index, bound)) = self.round().counter else { return };
        let (runs, carried, mask) =
            (self.b.binary(Op::Lt, index, bound), self.round().carried.clone(), self.mode.mask);
        if self.b.ty(runs).is_vector() {
            let finished = self.b.not(runs);
            self.mode.mask = self.b.binary(Op::And, mask, finished);
            self.masked_jump(Target::Break, &carried);
            let running = self.b.binary(Op::And, mask, runs);
            return self.narrow(running);
        }
        let (here, done, before) = (self.b.current(), self.b.block(), self.divergent().cloned());
        self.b.switch_to(done);
        self.b.open_scope();
        self.masked_jump(Target::Break, &carried);
        self.end_round();
        self.b.close_scope();
        self.round().divergent = before;
        self.b.resume(here);
        self.b.require(runs, done);
    }

    /// Takes the active lanes out of the rest of the round.
    pub(super) fn masked_jump(&mut self, target: Target, values: &[Option<Binding>]) {
        let mask = self.mode.mask;
        let mut state = self.round().divergent.take().expect("the loop is divergent");
        let is_break = target == Target::Break;
        for (kept, value) in
            if is_break { &mut state.results } else { &mut state.next }.iter_mut().zip(values)
        {
            if kept.is_some() || !is_break {
                *kept = self.blend(mask, value.clone(), kept.take());
            }
        }
        if !is_break {
            let staying =
                state.staying.map_or(mask, |earlier| self.b.binary(Op::Or, earlier.plain(), mask));
            state.staying = Some(staying.into());
        }
        self.round().divergent = Some(state);
    }

    /// Ends the current block by going round again with the lanes that stay, if there are any.
    fn end_round(&mut self) {
        let mut round = self.rounds.pop().expect("a loop is open");
        let Divergent { staying, next, results } =
            round.divergent.as_ref().expect("the loop is divergent");
        self.hand_over(self.held_from(round.frames), []);
        let done = self.b.block();
        if let Some(staying) = staying.as_ref().map(Binding::plain) {
            let index = round.counter.map(|(index, _)| self.b.add_int(index, 1));
            let mut args = self.header_args(&round.carried, next, index);
            let rest = results.iter().flatten().map(Binding::lanes);
            args.extend(
                std::iter::once(Lanes::Plain(staying))
                    .chain(rest)
                    .map(|value| self.spread(value, self.mode.lanes)),
            );
            let again = self.b.any(staying);
            let again = if self.b.is_proved(again) { self.b.bool(true) } else { again };
            self.b.branch(again, Edge { to: round.header, args }, done.into());
        } else {
            self.b.jump(done, Vec::new());
        }
        round.exits.push(exhausted(done, &round.carriers, results.clone()));
        self.rounds.push(round);
    }
}
