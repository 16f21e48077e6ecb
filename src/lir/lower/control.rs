//! Branches that all lanes take together, and the control flow that lowering makes itself.

use super::joins::Arrival;
use super::{Binding, Flow, Lowering};
use crate::join_ir::{self as ir, Atom, Target};
use crate::lir::build::Builder;
use crate::lir::{BlockId, Edge, ValueId};
use crate::primitive::Op;

impl Lowering<'_, '_> {
    pub(super) fn branch(
        &mut self,
        condition: Atom,
        arms: [ir::BlockId; 2],
        results: &[ir::ValueId],
    ) -> Flow {
        let condition = self.scalar(condition);
        if let Some(holds) = self.b.known_bool(condition) {
            return self.only_arm(arms[usize::from(!holds)], results);
        }
        if self.b.ty(condition).is_vector() || self.leaves_masked_round(arms) {
            return self.masked_branch(condition, arms, results);
        }
        let blocks = [self.b.block(), self.b.block()];
        let arrivals = self
            .fork(condition, blocks, |this, holds| this.arm(arms[usize::from(!holds)], results));
        if arrivals.is_empty() {
            return Flow::Jumped;
        }
        let joined = self.merge(&arrivals, results.len());
        self.bind_joined(results, joined);
        Flow::Onward
    }

    /// Lowers the one arm of a branch that active lanes take.
    pub(super) fn only_arm(&mut self, arm: ir::BlockId, results: &[ir::ValueId]) -> Flow {
        let Some(arrival) = self.arm(arm, results) else { return Flow::Jumped };
        arrival.held.into_iter().for_each(|owner| self.hold(owner));
        self.bind_joined(results, arrival.values);
        Flow::Onward
    }

    /// Lowers an arm in a frame of its own. It arrives at the join unless it jumps.
    pub(super) fn arm(&mut self, arm: ir::BlockId, results: &[ir::ValueId]) -> Option<Arrival> {
        self.open_frame();
        let values = self.block(arm, results);
        let held = self.close_frame();
        Some(Arrival { block: self.b.current(), values: values?, held })
    }

    /// Lowers a block and its exit, and gives what it yields to `results`.
    pub(super) fn block(
        &mut self,
        block: ir::BlockId,
        results: &[ir::ValueId],
    ) -> Option<Vec<Option<Binding>>> {
        let block = &self.source.blocks[block];
        if self.stmts(block) == Flow::Jumped {
            return None;
        }
        if block.exit.target != Target::Yield {
            self.jump(&block.exit);
            return None;
        }
        Some(self.passed(&block.exit.args, results))
    }

    /// What an edge has to pass to the parameters of a join.
    pub(super) fn passed(&mut self, args: &[Atom], params: &[ir::ValueId]) -> Vec<Option<Binding>> {
        let pass = |(&arg, &param)| {
            let matters = !matches!(arg, Atom::Undef(_)) && !self.storage.is_renamed(param);
            matters.then(|| self.binding(arg))
        };
        args.iter().zip(params).map(pass).collect()
    }

    /// Lowers `side(true)` and `side(false)` as the two outcomes of a scalar condition.
    fn fork(
        &mut self,
        condition: ValueId,
        blocks: [BlockId; 2],
        mut side: impl FnMut(&mut Self, bool) -> Option<Arrival>,
    ) -> Vec<Arrival> {
        self.b.branch(condition, blocks[0].into(), blocks[1].into());
        let lower = |(block, holds)| {
            self.b.switch_to(block);
            self.b.open_scope();
            let arrival = side(self, holds);
            self.b.close_scope();
            arrival
        };
        blocks.into_iter().zip([true, false]).filter_map(lower).collect()
    }

    /// The values of `side(true)` or of `side(false)`, by a scalar condition.
    pub(super) fn choose(
        &mut self,
        condition: ValueId,
        side: impl FnMut(&mut Self, bool) -> Vec<Binding>,
    ) -> Vec<Binding> {
        self.choose_with(condition, Builder::block, side)
    }

    /// The same, where `side(false)` is cold code that does not branch.
    pub(super) fn usually(
        &mut self,
        condition: ValueId,
        side: impl FnMut(&mut Self, bool) -> Vec<Binding>,
    ) -> Vec<Binding> {
        self.choose_with(condition, Builder::cold_block, side)
    }

    fn choose_with(
        &mut self,
        condition: ValueId,
        otherwise: fn(&mut Builder) -> BlockId,
        mut side: impl FnMut(&mut Self, bool) -> Vec<Binding>,
    ) -> Vec<Binding> {
        if let Some(holds) = self.b.known_bool(condition) {
            return side(self, holds);
        }
        let blocks = [self.b.block(), otherwise(&mut self.b)];
        let arrivals = self.fork(condition, blocks, |this, holds| {
            this.open_frame();
            let values = side(this, holds);
            Some(Arrival { held: this.close_frame(), ..this.arrival(values) })
        });
        self.merge_all(&arrivals)
    }

    /// Runs `body` for the lanes in which `condition` holds.
    pub(super) fn when(&mut self, condition: ValueId, mut body: impl FnMut(&mut Self)) {
        let outer = self.mode.mask;
        let inner = if self.b.ty(condition).is_vector() {
            self.b.binary(Op::And, outer, condition)
        } else {
            outer
        };
        let is_needed =
            if self.b.ty(condition).is_vector() { self.b.any(inner) } else { condition };
        self.mode.mask = inner;
        self.choose(is_needed, |this, holds| {
            if holds {
                body(this);
            }
            Vec::new()
        });
        self.mode.mask = outer;
    }

    /// Runs `body` for each `i64` from `start` up to `end`, threading values through it.
    pub(super) fn counted(
        &mut self,
        (start, end): (ValueId, ValueId),
        carried: Vec<ValueId>,
        mut body: impl FnMut(&mut Self, ValueId, Vec<ValueId>) -> Vec<ValueId>,
    ) -> Vec<ValueId> {
        if self.b.ty(end).is_vector() {
            return self.counted_by_lane((start, end), &carried, body);
        } else if self.b.constant_difference(end, start) == Some(1) {
            return self.framed(|this| body(this, start, carried));
        }
        let runs = self.b.binary(Op::Lt, start, end);
        let finished = self.choose(runs, |this, runs| {
            let mut values = carried.clone();
            if runs {
                let (header, exit) = (this.b.block(), this.b.block());
                this.b.jump(header, std::iter::once(start).chain(values).collect());
                this.b.open_loop();
                this.b.switch_to(header);
                let index = this.b.param(header, this.b.ty(start));
                let params = this.params_like(header, &carried);
                let next = this.framed(|this| body(this, index, params));
                values = this.shaped_like(next, &carried);
                let index = this.b.add_int(index, 1);
                let again = this.b.binary(Op::Lt, index, end);
                let args = std::iter::once(index).chain(values.clone()).collect();
                this.b.branch(again, Edge { to: header, args }, exit.into());
                this.b.close_loop();
                this.b.switch_to(exit);
            }
            values.into_iter().map(Binding::from).collect()
        });
        finished.iter().map(Binding::plain).collect()
    }

    /// The same where each lane has its own `end`, past which it keeps its values.
    fn counted_by_lane(
        &mut self,
        (start, end): (ValueId, ValueId),
        carried: &[ValueId],
        mut body: impl FnMut(&mut Self, ValueId, Vec<ValueId>) -> Vec<ValueId>,
    ) -> Vec<ValueId> {
        let (header, exit, outer) = (self.b.block(), self.b.block(), self.mode.mask);
        self.b.jump(header, [&[start], carried].concat());
        self.b.open_loop();
        self.b.switch_to(header);
        let index = self.b.param(header, self.b.ty(start));
        let params = self.params_like(header, carried);
        let runs = self.b.binary(Op::Lt, index, end);
        let mask = self.b.binary(Op::And, outer, runs);
        let is_needed = self.b.any(mask);
        self.b.require(is_needed, exit);
        self.mode.mask = mask;
        let next = self.framed(|this| body(this, index, params.clone()));
        self.mode.mask = outer;
        let next = next
            .into_iter()
            .zip(&params)
            .map(|(new, &old)| self.b.select(mask, new, old))
            .collect();
        let (next, following) = (self.shaped_like(next, carried), self.b.add_int(index, 1));
        self.b.jump(header, std::iter::once(following).chain(next).collect());
        self.b.close_loop();
        self.b.switch_to(exit);
        params
    }

    /// Runs `body` for each `i64` from zero up to `count`.
    pub(super) fn repeat(&mut self, count: ValueId, mut body: impl FnMut(&mut Self, ValueId)) {
        let zero = self.b.int(0);
        self.counted((zero, count), Vec::new(), |this, index, nothing| {
            body(this, index);
            nothing
        });
    }

    pub(super) fn params_like(&mut self, block: BlockId, models: &[ValueId]) -> Vec<ValueId> {
        models.iter().map(|&model| self.b.param(block, self.b.ty(model))).collect()
    }

    /// Gives each value as many lanes as its model has.
    pub(super) fn shaped_like(&mut self, values: Vec<ValueId>, models: &[ValueId]) -> Vec<ValueId> {
        values
            .into_iter()
            .zip(models)
            .map(|(value, &model)| self.b.splat(value, self.b.ty(model).lanes))
            .collect()
    }
}
