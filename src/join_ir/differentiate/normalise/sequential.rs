//! Turns a sweep into a loop over its indices, which serves for any operator.
//!
//! The loop carries the *state*: the sweep's results so far, then the total of each scan. An
//! emission becomes an update in place, so the last write to a position wins. A histogram
//! starts from neutral elements and is combined with its destination at the end, as on threads.

use std::ops::Range;

use itertools::Itertools;

use super::Normalise;
use crate::join_ir::ValueId;
use crate::join_ir::differentiate::forms::{Round, sinks_of};
use crate::join_ir::differentiate::linear::{parallel, steady};
use crate::join_ir::passes::build::{Build, row_view, yielding};
use crate::join_ir::passes::rewrite::Rewriter;
use crate::join_ir::{Atom, Exit, Loop, Monoid, Operation, Output, Stmt, StmtKind, Sweep, Target};
use crate::mir::SiteId;

/// A sink of the sweep, and where its arrays are in the state.
struct Sink<'a> {
    name: ValueId,
    combine: Option<&'a Monoid>,
    arrays: Range<usize>,
}

impl<'a> Rewriter<'a, Normalise> {
    pub(super) fn sequential(&mut self, sweep: &'a Sweep, results: &[ValueId]) -> Vec<Atom> {
        let (body, width) = (&self.old.blocks[sweep.body.block], self.atom(sweep.width));
        let (mut state, mut sinks) = (Vec::new(), Vec::new());
        for (output, results) in sweep.outputs_with(results) {
            match output {
                Output::Collect { row_shape } => {
                    let shape = [vec![width], self.atoms(row_shape)].concat();
                    state.push(self.out.blank(self.old.values[results[0]].ty.elem(), &shape));
                }
                Output::Reduce(monoid) => state.extend(self.atoms(&monoid.neutral)),
                Output::Sink { arrays, rank, combine } => {
                    let (name, first) = (sweep.body.params[1 + sinks.len()], state.len());
                    let arrays = self.atoms(arrays);
                    state.extend(match combine {
                        Some(monoid) => {
                            self.each_bin(&arrays, *rank, monoid, sweep.site, |this, monoid, _| {
                                this.atoms(&monoid.neutral)
                            })
                        }
                        None => arrays,
                    });
                    sinks.push(Sink {
                        name,
                        combine: combine.as_ref(),
                        arrays: first..state.len(),
                    });
                }
                Output::Filter { .. } => panic!("filters come alone"),
            }
        }
        for stmt in &body.stmts {
            if let StmtKind::Scan(scan) = &stmt.kind {
                state.extend(self.atoms(&scan.monoid.neutral));
            }
        }

        let finals = self.repeat(Some(width), &steady(&state), |this, params| {
            this.bind(&sweep.body.params[..1], params);
            let (mut state, mut scanned) = (params[1..].to_vec(), results.len());
            for stmt in &body.stmts {
                let StmtKind::Scan(scan) = &stmt.kind else {
                    this.thread(stmt, &sinks, &mut state);
                    continue;
                };
                let totals = &mut state[scanned..scanned + scan.values.len()];
                this.combine(&scan.monoid, totals, &this.atoms(&scan.values));
                this.bind(&stmt.results, totals);
                scanned += totals.len();
            }
            let (made, mut rest) = (this.atoms(&body.exit.args), &mut state[..]);
            for (output, made) in sweep.outputs_taking(&made) {
                let own = rest.split_off_mut(..output.gives()).expect("it has its state");
                match output {
                    Output::Collect { .. } => this.write(own, &params[..1], made),
                    Output::Reduce(monoid) => this.combine(monoid, own, made),
                    _ => {}
                }
            }
            Exit { target: Target::Continue, args: state }
        });
        let finals = sweep.outputs_with(&finals);
        finals.flat_map(|(output, own)| self.finish(output, own, sweep.site)).collect()
    }

    /// The results of an output, from its final state.
    fn finish(&mut self, output: &Output, state: &[Atom], site: SiteId) -> Vec<Atom> {
        match output {
            // It may end with one of its operands, but a sweep's results are fresh.
            Output::Reduce(_) => state.iter().map(|&total| self.out.detach(total)).collect(),
            Output::Sink { arrays, rank, combine: Some(monoid) } => {
                let both = [&self.atoms(arrays), state].concat();
                self.each_bin(&both, *rank, monoid, site, |this, monoid, bins| {
                    this.apply(&monoid.op, bins)
                })
            }
            _ => state.to_vec(),
        }
    }

    /// Maps over the bins of some arrays, which are `rank` dimensions deep, to make a histogram.
    fn each_bin(
        &mut self,
        arrays: &[Atom],
        rank: usize,
        monoid: &Monoid,
        site: SiteId,
        bin: fn(&mut Self, &Monoid, &[Atom]) -> Vec<Atom>,
    ) -> Vec<Atom> {
        let Some(inner) = rank.checked_sub(1) else { return bin(self, monoid, arrays) };
        let rows =
            arrays[..monoid.neutral.len()].iter().map(|&it| self.out.shape(it)[1..].to_vec());
        let outputs = rows.map(|row_shape| Output::Collect { row_shape }).collect();
        self.sweep(parallel(self.out.size(arrays[0], 0), outputs, site), |this, index| {
            let rows = arrays.iter().map(|&array| this.out.index(array, index)).collect_vec();
            this.each_bin(&rows, inner, monoid, site, bin)
        })
    }

    /// Copies a statement, with its emissions to `sinks` as changes of the state.
    fn thread(&mut self, stmt: &'a Stmt, sinks: &[Sink<'_>], state: &mut Vec<Atom>) {
        let emitted = sinks_of(self.old, stmt).collect_vec();
        let Some(sink) = sinks.iter().find(|sink| emitted.contains(&sink.name)) else {
            self.stmts([stmt]);
            return;
        };
        let results = match &stmt.kind {
            StmtKind::Operation(Operation::Emit { indices, values, .. }) => {
                let (indices, values) = (self.atoms(indices), self.atoms(values));
                return self.store(
                    sink.combine,
                    &mut state[sink.arrays.clone()],
                    &indices,
                    &values,
                );
            }
            &StmtKind::If { condition, then, otherwise } => {
                let mut types = self.types(&stmt.results);
                types.extend(state.iter().map(|&atom| self.out.type_of(atom)));
                let joined = self.branch(self.atom(condition), &types, |this, holds| {
                    let arm = &this.old.blocks[if holds { then } else { otherwise }];
                    yielding(this.thread_block(&arm.stmts, &arm.exit.args, sinks, state))
                });
                joined.args
            }
            StmtKind::Loop(looped) => self.thread_loop(looped, sinks, state),
            _ => panic!("only linear sweeps have sweeps inside that emit to them"),
        };
        self.bind(&stmt.results, &results);
        *state = results[stmt.results.len()..].to_vec();
    }

    /// Gives the arguments, then the state.
    fn thread_block(
        &mut self,
        stmts: &'a [Stmt],
        args: &[Atom],
        sinks: &[Sink<'_>],
        state: &[Atom],
    ) -> Vec<Atom> {
        let mut state = state.to_vec();
        stmts.iter().for_each(|stmt| self.thread(stmt, sinks, &mut state));
        [self.defined_atoms(args), state].concat()
    }

    fn thread_loop(&mut self, looped: &Loop, sinks: &[Sink<'_>], state: &[Atom]) -> Vec<Atom> {
        let round = Round::of(self.old, looped).expect("an active loop is straight");
        let carried = looped.carriers.iter().map(|carrier| self.carried(carrier));
        let carried = carried.chain(steady(state)).collect_vec();
        let bound = looped.counter.map(|counter| self.atom(counter.bound));
        self.repeat(bound, &carried, |this, params| {
            this.bind(looped.params(), params);
            let state = &params[params.len() - state.len()..];
            let nexts = this.thread_block(round.stmts, round.nexts, sinks, state);
            this.out.end_round(this.atom(round.stop), nexts)
        })
    }

    fn store(
        &mut self,
        combine: Option<&Monoid>,
        arrays: &mut [Atom],
        indices: &[Atom],
        values: &[Atom],
    ) {
        let is_inside = self.out.is_inside(arrays[0], indices);
        let types = arrays.iter().map(|&array| self.out.type_of(array)).collect_vec();
        let stored = self.branch(is_inside, &types, |this, is_inside| {
            let mut arrays = arrays.to_vec();
            match combine {
                _ if !is_inside => {}
                None => this.write(&mut arrays, indices, values),
                Some(monoid) => {
                    let mut old =
                        arrays.iter().map(|&it| this.out.index(it, indices)).collect_vec();
                    this.combine(monoid, &mut old, values);
                    // The operator may give back the very row that is to be overwritten.
                    let new = old.into_iter().map(|atom| this.out.detach(atom)).collect_vec();
                    this.write(&mut arrays, indices, &new);
                }
            }
            yielding(arrays)
        });
        arrays.copy_from_slice(&stored.args);
    }

    fn write(&mut self, arrays: &mut [Atom], indices: &[Atom], values: &[Atom]) {
        for (array, &value) in arrays.iter_mut().zip(values) {
            *array = self.out.update(*array, row_view(indices, &self.out.shape(*array)), value);
        }
    }

    fn combine(&mut self, monoid: &Monoid, totals: &mut [Atom], values: &[Atom]) {
        let combined = self.apply(&monoid.op, &[totals, values].concat());
        totals.copy_from_slice(&combined);
    }
}
