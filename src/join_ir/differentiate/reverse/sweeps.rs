//! Linear sweeps, forth and back.
//!
//! The adjoint of a sweep is a sweep of the same width, which repeats the body at each index
//! and reverses it there. It has an output for each active capture: see [`Route`]. None of those
//! needs an atomic operation, and their order of addition does not depend on the threads.

use itertools::Itertools;

use super::adjoints::{Adjoint, Sum};
use super::{Kept, Reverse};
use crate::join_ir::differentiate::linear::parallel;
use crate::join_ir::passes::build::Build;
use crate::join_ir::passes::rewrite::Rewriter;
use crate::join_ir::{Atom, BlockId, Operation, Output, Stmt, StmtKind, Sweep, ValueId};

/// How the contributions of all indices reach the adjoint of a capture.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Route {
    /// It is a scalar, and they are summed.
    Reduce,
    /// Each index reads only its own row, so it gives that row of the adjoint.
    Collect,
    /// They are emitted to the adjoint, from wherever the array is read.
    Sink,
}

/// An active capture of the body, or its index.
#[derive(Clone, Copy)]
struct Input {
    value: ValueId,
    route: Route,
    outside: Adjoint,
}

/// The adjoint of a value that the body makes.
#[derive(Clone, Copy)]
enum Seed {
    Same(Atom),
    Row(Atom),
    /// The row at the same distance from the other end.
    Mirrored(Atom),
}

impl<'a> Rewriter<'a, Reverse<'a>> {
    /// Runs a sweep with an output more for each scalar that its body saves.
    pub(super) fn record_sweep(&mut self, stmt: &Stmt, sweep: &Sweep) -> (Vec<Atom>, Kept) {
        let (body, mut head) = (&self.old.blocks[sweep.body.block], self.head(sweep));
        let saved = self.saved_types(&body.stmts);
        head.outputs.extend(saved.iter().map(|_| Output::Collect { row_shape: Vec::new() }));
        let mut results = self.sweep(head, |this, params| {
            this.bind(&sweep.body.params, params);
            let saved = this.save(&body.stmts);
            [this.atoms(&body.exit.args), saved].concat()
        });
        let kept = results.split_off(stmt.results.len());
        (results, kept)
    }

    pub(super) fn reverse_sweep(&mut self, stmt: &Stmt, sweep: &Sweep, kept: &[Atom]) {
        let seeds = self.seeds(sweep, &stmt.results);
        match self.saved_by_index(stmt) {
            Some(_) => self.adjoint_sweep(stmt, sweep, &seeds, Some(kept)),
            None => self
                .with_snapshots(stmt, kept, |this| this.adjoint_sweep(stmt, sweep, &seeds, None)),
        }
        let sinks = sweep.outputs.iter().filter_map(|output| match output {
            Output::Sink { arrays, .. } => Some(arrays),
            _ => None,
        });
        for (arrays, sink) in sinks.zip(&sweep.body.params[1..]) {
            let sums = self.rule.sinks.remove(sink).expect("each sink has been seeded");
            arrays.iter().zip(sums).for_each(|(&array, sum)| self.accumulate(array, sum));
        }
    }

    /// Takes the adjoints of the results, and hands them to the sinks and to what the body makes.
    fn seeds(&mut self, sweep: &Sweep, results: &[ValueId]) -> Vec<(Atom, Seed)> {
        let body = &self.old.blocks[sweep.body.block];
        let scans = body.stmts.iter().filter(|stmt| matches!(stmt.kind, StmtKind::Scan(_)));
        let scanned = scans.flat_map(|stmt| &stmt.results).map(|&it| Atom::from(it)).collect_vec();
        let (mut seeds, mut sinks) = (Vec::new(), sweep.body.params[1..].iter());
        for ((output, results), (_, made)) in
            sweep.outputs_with(results).zip(sweep.outputs_taking(&body.exit.args))
        {
            let sums = results.iter().map(|&result| self.take(result)).collect_vec();
            if let Output::Sink { .. } = output {
                self.rule.sinks.insert(*sinks.next().expect("each sink is named"), sums);
                continue;
            }
            for (at, sum) in sums.into_iter().enumerate() {
                let Some(atom) = sum.atom() else { continue };
                seeds.push((
                    made[at],
                    match output {
                        Output::Reduce(monoid) => {
                            self.accumulate(monoid.neutral[at], sum);
                            Seed::Same(atom)
                        }
                        _ if scanned.contains(&made[at]) => {
                            Seed::Mirrored(self.sums_from_the_end(atom))
                        }
                        _ => Seed::Row(atom),
                    },
                ));
            }
        }
        seeds
    }

    fn sums_from_the_end(&mut self, array: Atom) -> Atom {
        let (width, elem) = (self.out.size(array, 0), self.out.type_of(array).elem());
        let head = parallel(width, vec![Output::Collect { row_shape: Vec::new() }], self.rule.site);
        self.out.sweep(head, |out, index| {
            let position = out.mirrored(index[0], width);
            let value = out.index(array, &[position]);
            out.scan(vec![value], |out| out.sum_monoid(elem))
        })[0]
    }

    /// `columns` hold what each index has saved, unless the body can simply be run again.
    fn adjoint_sweep(
        &mut self,
        stmt: &Stmt,
        sweep: &Sweep,
        seeds: &[(Atom, Seed)],
        columns: Option<&[Atom]>,
    ) {
        let (body, width) = (&self.old.blocks[sweep.body.block], self.atom(sweep.width));
        let inputs = self.inputs(sweep);
        let mut outputs = inputs.iter().map(|input| self.routed_output(input)).collect_vec();
        let is_late = self.is_late(stmt);
        outputs.extend(sweep.outputs.iter().filter(|_| is_late).map(|output| self.output(output)));

        let head = self.head_with(sweep, outputs);
        let results = self.sweep(head, |this, params| {
            let index = &params[..1];
            this.bind(&sweep.body.params[..1], index);
            let kept = match columns {
                Some(columns) => {
                    let saved = columns.iter().map(|&it| this.out.index(it, index)).collect_vec();
                    this.replay(&body.stmts, &saved)
                }
                None => this.run(&body.stmts),
            };
            let late = if is_late { this.atoms(&body.exit.args) } else { Vec::new() };
            this.reread_costly_results(stmt, sweep, index);
            this.enter(&inputs, params);
            for &(made, seed) in seeds {
                let seed = match seed {
                    Seed::Same(atom) => atom,
                    Seed::Row(array) => this.out.index(array, index),
                    Seed::Mirrored(array) => {
                        let position = this.out.mirrored(index[0], width);
                        this.out.index(array, &[position])
                    }
                };
                this.accumulate(made, Sum::Borrowed(seed));
            }
            this.reverse(&body.stmts, kept);
            let made = inputs.iter().filter(|input| input.route != Route::Sink);
            made.map(|input| this.read(input.value)).chain(late).collect()
        });

        let (sums, late) = results.split_at(inputs.len());
        self.bind(&stmt.results, late);
        for (&Input { value, route, outside }, &sum) in inputs.iter().zip(sums) {
            let before = if route == Route::Reduce { outside.sum } else { Sum::Zero };
            self.rule.adjoints.insert(value, Adjoint { sum: before, ..outside });
            let target = if value == sweep.body.params[0] { sweep.width } else { value.into() };
            self.accumulate(target, Sum::Owned(sum));
        }
    }

    fn inputs(&self, sweep: &Sweep) -> Vec<Input> {
        let index = self.active(sweep.body.params[0].into()).map(|index| (index, Route::Reduce));
        let captures = self.passed(&sweep.body.captures).into_iter();
        let routed = captures.map(|capture| (capture, self.route(sweep, capture))).chain(index);
        routed.map(|(value, route)| Input { value, route, outside: self.adjoint(value) }).collect()
    }

    /// Gives the inputs their adjoints for one index.
    fn enter(&mut self, inputs: &[Input], params: &[Atom]) {
        let (index, mut sinks) = (&params[..1], params[1..].iter());
        for &Input { value, route, outside } in inputs {
            let sum = match route {
                Route::Reduce => Sum::Zero,
                Route::Collect => outside
                    .sum
                    .atom()
                    .map_or(Sum::Zero, |rows| Sum::Borrowed(self.out.index(rows, index))),
                Route::Sink => Sum::Sink(*sinks.next().expect("each sink is named")),
            };
            let depth = outside.depth + usize::from(route == Route::Collect);
            self.rule.adjoints.insert(value, Adjoint { depth, sum });
        }
    }

    /// The derivative of `exp`, `tanh` and the like needs only the result. Where that has been
    /// collected, reading it back spares both the function and the work on its argument.
    fn reread_costly_results(&mut self, stmt: &Stmt, sweep: &Sweep, index: &[Atom]) {
        let body = &self.old.blocks[sweep.body.block];
        for (array, made) in sweep.collected(&stmt.results, &body.exit.args) {
            let definition =
                body.stmts.iter().rfind(|it| it.results[..] == *made.value().as_slice());
            if let Some(Operation::Scalar { op, .. }) =
                definition.and_then(|it| it.kind.as_operation())
                && op.is_derived_from_result()
                && !self.rule.volatility.has(array)
                && !self.rule.late.contains(&array)
            {
                let element = self.out.index(self.atom(array.into()), index);
                self.bind(made.value(), &[element]);
            }
        }
    }

    fn route(&self, sweep: &Sweep, capture: ValueId) -> Route {
        let (shape, adjoint) = (self.adjoint_shape(capture), self.adjoint(capture));
        let Some(&rows) = shape.first() else { return Route::Reduce };
        // Collecting would copy whole rows that can be added to in place, where they are read.
        let has_rows_to_spare = shape.len() > 1 && matches!(adjoint.sum, Sum::Owned(_));
        let index = sweep.body.params[0].into();
        let is_collected = !has_rows_to_spare
            && rows == self.atom(sweep.width)
            && self.reads_only_at(sweep.body.block, capture.into(), adjoint.depth, index);
        if is_collected { Route::Collect } else { Route::Sink }
    }

    fn routed_output(&mut self, &Input { value: capture, route, .. }: &Input) -> Output {
        match route {
            Route::Reduce => {
                Output::Reduce(self.out.sum_monoid(self.old.values[capture].ty.elem()))
            }
            Route::Collect => {
                Output::Collect { row_shape: self.adjoint_shape(capture)[1..].to_vec() }
            }
            Route::Sink => {
                let array = self.own(capture);
                self.out.additive_sink(array)
            }
        }
    }

    /// Whether every active use of an array in a block is a read at `index` in dimension `dim`.
    fn reads_only_at(&self, block: BlockId, array: Atom, dim: usize, index: Atom) -> bool {
        let block = &self.old.blocks[block];
        let is_in_step = |stmt: &Stmt| match stmt.kind.as_operation() {
            Some(Operation::Emit { values, .. }) => !values.contains(&array),
            Some(_) if !self.rule.targets.is_active(stmt) => true,
            Some(Operation::Index { array: read, indices }) if *read == array => {
                indices[dim] == index
            }
            Some(Operation::View { array: read, view }) if *read == array => {
                view.start[dim] == index && view.axes.iter().all(|axis| axis.along != dim)
            }
            _ => {
                let (mut is_operand, mut inner) = (false, stmt.kind.blocks().into_iter());
                stmt.kind.for_each_operand(|operand| is_operand |= operand == array);
                !is_operand && inner.all(|block| self.reads_only_at(block, array, dim, index))
            }
        };
        !block.exit.args.contains(&array) && block.stmts.iter().all(is_in_step)
    }
}
