//! Splits a sweep that only selects among its values, as `filter` and `maximum` do, into one
//! that finds their positions and a read from there. Positions are inactive, so the derivative
//! passes through the read alone, and all of it stays parallel.

use super::Normalise;
use crate::join_ir::differentiate::forms::componentwise;
use crate::join_ir::passes::build::{Build, SweepHead, yielding};
use crate::join_ir::passes::rewrite::Rewriter;
use crate::join_ir::{Atom, Output, Sweep};
use crate::primitive::Op;

impl Rewriter<'_, Normalise> {
    pub(super) fn select_then_read(&mut self, sweep: &Sweep) -> Option<Vec<Atom>> {
        match &sweep.outputs[..] {
            [Output::Filter { .. }, ..] => Some(self.filter_positions(sweep)),
            [Output::Reduce(monoid)] => {
                let is_extreme =
                    matches!(componentwise(self.old, monoid)?[..], [Op::Min | Op::Max]);
                is_extreme.then(|| vec![self.first_extreme(sweep, self.atom(monoid.neutral[0]))])
            }
            _ => None,
        }
    }

    fn first_extreme(&mut self, sweep: &Sweep, neutral: Atom) -> Atom {
        let (extreme, width) = (self.copy_sweep(sweep)[0], self.atom(sweep.width));
        let least = Output::Reduce(self.out.operator(Op::Min, width));
        let head = self.head_with(sweep, vec![least]);
        let first = self.sweep(head, |this, index| {
            let value = this.apply(&sweep.body, index)[0];
            let is_extreme = this.out.binary(Op::Eq, value, extreme);
            vec![this.out.select(is_extreme, index[0], width)]
        });
        let is_found = self.out.binary(Op::Lt, first[0], width);
        let read = self.branch(is_found, &[self.out.type_of(neutral)], |this, is_found| {
            yielding(if is_found { this.apply(&sweep.body, &first) } else { vec![neutral] })
        });
        read.args[0]
    }

    fn filter_positions(&mut self, sweep: &Sweep) -> Vec<Atom> {
        let filters = vec![Output::Filter { row_shapes: vec![Vec::new()] }; sweep.outputs.len()];
        let head = self.head_with(sweep, filters);
        let found = self.sweep(head, |this, index| {
            let made = this.apply(&sweep.body, index);
            sweep.outputs_taking(&made).flat_map(|(_, taken)| [taken[0], index[0]]).collect()
        });
        let mut results = Vec::new();
        for (at, (output, found)) in sweep.outputs.iter().zip(found.chunks(2)).enumerate() {
            let Output::Filter { row_shapes } = output else { panic!("filters come alone") };
            let collects =
                row_shapes.iter().map(|row| Output::Collect { row_shape: self.atoms(row) });
            let collects = collects.collect();
            let head = SweepHead { width: found[0], ..self.head_with(sweep, collects) };
            results.push(found[0]);
            results.extend(self.sweep(head, |this, index| {
                let position = this.out.index(found[1], index);
                let made = this.apply(&sweep.body, &[position]);
                sweep.outputs_taking(&made).nth(at).expect("the output is there").1[1..].to_vec()
            }));
        }
        results
    }
}
