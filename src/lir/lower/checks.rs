//! Checks, and the cold code that reports a failed one.

use super::Lowering;
use super::scalars::{Affine, Lanes};
use crate::diagnostics::Span;
use crate::join_ir::{self as ir, Atom};
use crate::lir::abi::RuntimeCall;
use crate::lir::analyse::{Kernel, ends_soon};
use crate::lir::{Inst, Report, Type, ValueId};
use crate::mir::Check;
use crate::primitive::{Arithmetic, Op, PrimType};
use crate::value::Fault;

/// How many `and`s of one condition become branches of their own.
const MAX_CONJUNCTS: usize = 8;

impl Lowering<'_, '_> {
    pub(super) fn check(&mut self, check: &Check<Atom>) {
        let condition = self.scalar(check.condition);
        let mut conjuncts = self.conjuncts(condition);
        conjuncts.retain(|&conjunct| !self.b.is_proved(conjunct));
        let needs_vectors = conjuncts.iter().any(|&it| self.scalar_tests(it).is_none());
        if needs_vectors && let Some(proof) = self.likely_proof(check.condition) {
            return self.check_unless(proof, check);
        }
        let mut tests: Vec<_> =
            conjuncts.iter().flat_map(|&conjunct| self.in_all_lanes(conjunct)).collect();
        tests.retain(|&test| !self.b.is_proved(test));
        if !tests.is_empty() {
            self.unless(&tests, |this| this.report_failure(check, &conjuncts));
        }
    }

    /// Looks at the lanes only where `proof` fails to show that all of them pass.
    fn check_unless(&mut self, proof: ValueId, check: &Check<Atom>) {
        self.usually(proof, |this, is_proved| {
            if !is_proved {
                let condition = this.exact(check.condition);
                let condition = this.plain(condition);
                let tests = this.in_all_lanes(condition);
                this.unless(&tests, |this| this.report_failure(check, &[condition]));
            }
            Vec::new()
        });
    }

    fn report_failure(&mut self, check: &Check<Atom>, conjuncts: &[ValueId]) {
        let lane = self.failing_lane(conjuncts);
        let fact = |&fact: &Atom| {
            let fact = self.exact(fact);
            self.lane_of(fact, lane)
        };
        let facts: Vec<_> = check.facts.iter().map(fact).collect();
        self.fail(check.fault.clone(), &facts, self.unit.program.trace(check.site));
    }

    /// Runs `report` and returns a failing status, unless all `tests` hold.
    pub(super) fn unless(&mut self, tests: &[ValueId], report: impl FnOnce(&mut Self)) {
        let cold = self.b.cold_block();
        tests.iter().for_each(|&test| self.b.require(test, cold));
        let onward = self.b.current();
        self.b.switch_to(cold);
        report(self);
        let failure = self.b.failure();
        self.b.jump(failure, Vec::new());
        self.b.resume(onward);
    }

    /// Polls in a round of a kernel, unless all of them together are soon over.
    pub(super) fn poll_in(&mut self, kernel: &Kernel<'_>) {
        if self.unit.polls && !ends_soon(self.source, self.lifetimes, kernel) {
            self.poll_interrupt();
        }
    }

    /// The same for a loop, which may have no counter.
    pub(super) fn poll_in_loop(&mut self, looped: &ir::Loop) {
        match self.unit.polls.then(|| Kernel::of_loop(self.source, looped)).flatten() {
            Some(kernel) => self.poll_in(&kernel),
            None => self.poll_interrupt(),
        }
    }

    /// Fails if the host wants the call to stop.
    pub(super) fn poll_interrupt(&mut self) {
        let Some(slot) = self.interrupt else { return };
        let flag = self.b.load(Type::I64, slot, 0);
        let is_set = self.b.load(Type::scalar(PrimType::Bool), flag, 0);
        let goes_on = self.b.not(is_set);
        self.unless(&[goes_on], |this| this.fail(Fault::Interrupted, &[], Vec::new()));
    }

    /// Records an error.
    pub(super) fn fail(&mut self, fault: Fault, facts: &[ValueId], trace: Vec<Span>) {
        let words = self.b.scratch(8 * facts.len());
        facts
            .iter()
            .enumerate()
            .for_each(|(position, &fact)| self.b.store(fact, words, 8 * position));
        let report = self.report(Report::Failure { fault, facts: facts.len(), trace });
        self.runtime(RuntimeCall::Fail, &[report, words]);
    }

    fn conjuncts(&mut self, condition: ValueId) -> Vec<ValueId> {
        let (mut found, mut pending) = (Vec::new(), vec![condition]);
        while let Some(condition) = pending.pop() {
            let condition = self.b.unsplat(condition);
            match self.b.definition(condition) {
                Some(Inst::Op { op: Op::And, args, .. })
                    if found.len() + pending.len() < MAX_CONJUNCTS =>
                {
                    pending.extend(args.iter().rev());
                }
                _ => found.push(condition),
            }
        }
        found
    }

    /// Scalar conditions that all hold just if `condition` holds in every active lane.
    fn in_all_lanes(&mut self, condition: ValueId) -> Vec<ValueId> {
        self.scalar_tests(condition).unwrap_or_else(|| {
            let failing = self.failing(condition);
            let any = self.b.any(failing);
            vec![self.b.not(any)]
        })
    }

    /// The same, if it takes no vector.
    fn scalar_tests(&mut self, condition: ValueId) -> Option<Vec<ValueId>> {
        if !self.b.ty(condition).is_vector() {
            return Some(vec![condition]);
        }
        let tested = self.bounds_tests.get(&condition).filter(|_| self.partial_mask().is_none());
        let &(Lanes::Affine(Affine { base, step, .. }), size) = tested? else { return None };
        let step = i32::try_from(self.b.known_int(step)?).ok()?;
        let last = self.b.add_int(base, i64::from(step) * i64::from(self.mode.lanes - 1));
        Some([base, last].map(|end| self.b.binary(Op::InBounds, end, size)).into())
    }

    fn failing(&mut self, condition: ValueId) -> ValueId {
        let violated = self.b.not(condition);
        self.b.binary(Op::And, self.mode.mask, violated)
    }

    /// The first active lane in which one of `conjuncts` is false.
    fn failing_lane(&mut self, conjuncts: &[ValueId]) -> ValueId {
        if self.mode.lanes == 1 {
            return self.b.int(0);
        }
        let all = conjuncts.iter().fold(self.b.bool(true), |all, &conjunct| {
            // The vector form of a bounds test is computed here, off the hot path.
            let conjunct = match self.bounds_tests.get(&conjunct) {
                Some(&(index, size)) => {
                    let index = self.plain(index);
                    self.b.binary(Op::InBounds, index, size)
                }
                None => conjunct,
            };
            self.b.binary(Op::And, all, conjunct)
        });
        let failing = self.failing(all);
        let failing = self.b.splat(failing, self.mode.lanes);
        let bits = self.b.pure(Inst::MaskBits(failing), Type::scalar(PrimType::U64));
        let lane = self.b.apply(Op::Ctz, PrimType::U64, &[bits]);
        self.b.convert(lane, PrimType::I64)
    }
}
