//! Combines the lanes of a vector with each other, in a logarithmic number of steps.

use super::{Binding, Lowering};
use crate::join_ir as ir;
use crate::lir::{Inst, Type, ValueId};

impl Lowering<'_, '_> {
    /// The combination of all lanes, as scalars.
    pub(super) fn fold_lanes(&mut self, monoid: &ir::Monoid, values: &[Binding]) -> Vec<Binding> {
        let mut lanes = self.mode.lanes;
        let mut values = values.to_vec();
        while lanes > 1 {
            let vectors: Vec<_> = values.iter().map(|it| self.spread(it.lanes(), lanes)).collect();
            lanes /= 2;
            // Halves are cheaper to take than every other lane, but change the order.
            let (step, second) = if monoid.commutative { (1, lanes) } else { (2, 1) };
            let [left, right] = [0, second].map(|first| {
                let picks = || (0..lanes).map(move |lane| first + lane * step);
                self.shuffle_each(&vectors, &vectors, picks)
            });
            let plan = self.mode.plan.clone().filter(|_| lanes > 1);
            values = self.in_mode(lanes, plan, |this| this.combine(monoid, &left, right));
        }
        values
    }

    /// Each lane combined with `total` and the lanes before it, and the total after the last.
    pub(super) fn scan_lanes(
        &mut self,
        monoid: &ir::Monoid,
        total: &[Binding],
        values: &[Binding],
    ) -> (Vec<Binding>, Vec<Binding>) {
        let lanes = self.mode.lanes;
        let spread = |this: &mut Self, values: &[Binding]| -> Vec<_> {
            values.iter().map(|value| this.spread(value.lanes(), lanes)).collect()
        };
        let mut values = values.to_vec();
        // In groups of twice `half` lanes, the upper half takes in the last lane of the lower.
        for half in (0..lanes.ilog2()).map(|step| 1_u8 << step) {
            let own = spread(self, &values);
            let last_below = || (0..lanes).map(move |lane| (lane | (half - 1)) & !half);
            let earlier = self.shuffle_each(&own, &own, last_below);
            let combined = self.combine(monoid, &earlier, values);
            let combined = spread(self, &combined);
            let upper =
                || (0..lanes).map(move |lane| lane + if lane & half == 0 { 0 } else { lanes });
            values = self.shuffle_each(&own, &combined, upper);
        }
        // The total is kept apart, so that the next vector need not wait for these results.
        let own = spread(self, &values);
        let last = self.shuffle_each(&own, &own, || [lanes - 1].into_iter());
        let after = self.in_mode(1, None, |this| this.combine(monoid, total, last));
        (self.combine(monoid, total, values), after)
    }

    /// For each pair of vectors, the lanes that `picks` numbers among those of both.
    fn shuffle_each<I: Iterator<Item = u8>>(
        &mut self,
        firsts: &[ValueId],
        seconds: &[ValueId],
        picks: impl Fn() -> I,
    ) -> Vec<Binding> {
        let shuffle = |(&first, &second): (&ValueId, &ValueId)| {
            let picks: Box<[u8]> = picks().collect();
            let ty = Type { lanes: picks.len() as u8, ..self.b.ty(first) };
            let inst = match *picks {
                [lane] => Inst::Extract { vector: first, lane },
                _ => Inst::Shuffle { args: [first, second], picks },
            };
            self.b.pure(inst, ty).into()
        };
        firsts.iter().zip(seconds).map(shuffle).collect()
    }
}
