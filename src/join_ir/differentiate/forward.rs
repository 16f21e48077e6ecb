//! Forward mode: computes a tangent beside each active value.
//!
//! Every construct keeps its form. Joins, carriers, outputs and monoids gain a component for
//! each active one, after their own. Tangent arrays share storage and are consumed just as their
//! values do and are, so an update stays in place and the results obey the alias rules.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::Targets;
use super::activity::masked;
use super::calls::Calls;
use super::forms::data_operands;
use super::linear::zero;
use crate::join_ir::passes::build::{Build, Carried};
use crate::join_ir::passes::rewrite::{Rewriter, Rule, rewrite};
use crate::join_ir::{Atom, BlockId, Exit, Function, Lambda, Loop, Monoid, Operation, Output};
use crate::join_ir::{Stmt, StmtKind, Sweep, Target, ValueId};
use crate::mir::{Mode, SiteId};
use crate::primitive::Applied;

pub(super) fn expand(targets: &Targets<'_>, calls: &mut Calls) -> Function {
    let (tangents, neutrals, site) =
        (FxHashMap::default(), FxHashMap::default(), targets.derivatives[0].site);
    rewrite(targets.function, Forward { targets, calls, tangents, neutrals, site })
}

struct Forward<'a> {
    targets: &'a Targets<'a>,
    calls: &'a mut Calls,
    tangents: FxHashMap<ValueId, Atom>,
    /// The neutral element of each scan with its tangents, by the operator's body.
    neutrals: FxHashMap<BlockId, Vec<Atom>>,
    site: SiteId,
}

impl<'a> Rule<'a> for Forward<'a> {
    fn replace(r: &mut Rewriter<'a, Self>, stmt: &'a Stmt) -> Option<Vec<Atom>> {
        let derivative = r.rule.targets.find(stmt)?;
        r.rule.site = derivative.site;
        let function = &derivative.function;
        let duals = [r.atoms(&derivative.point), r.atoms(&derivative.seed)].concat();
        r.bind_duals(&function.params, &vec![true; function.params.len()], &duals);
        Some(r.dual_block(function.block, &vec![true; stmt.results.len() / 2], &[]).args)
    }

    fn keeps_branches(&self) -> bool {
        true
    }
}

/// *Duals* are some values, followed by the tangents of those that a mask selects.
impl<'a> Rewriter<'a, Forward<'a>> {
    /// The masks are for what the block yields, and for what a jump passes.
    fn dual_block(&mut self, block: BlockId, joined: &[bool], carried: &[bool]) -> Exit {
        let block = &self.old.blocks[block];
        for stmt in &block.stmts {
            if let Some(jump) = self.dual_stmt(stmt, carried) {
                return jump;
            }
        }
        let Exit { target, ref args } = block.exit;
        Exit {
            target,
            args: self.duals(args, if target == Target::Yield { joined } else { carried }),
        }
    }

    /// Gives the statement's jump, if it is certain to make one.
    fn dual_stmt(&mut self, stmt: &'a Stmt, carried: &[bool]) -> Option<Exit> {
        let (results, mask) = (&stmt.results[..], self.mask(&stmt.results));
        let types = self.types(results);
        let duals = match &stmt.kind {
            // Even an inactive branch may jump, and a jump passes tangents.
            &StmtKind::If { condition, then, otherwise } => {
                let types = [&types[..], &masked(&types, &mask)].concat();
                let exit = self.branch(self.atom(condition), &types, |this, holds| {
                    this.dual_block(if holds { then } else { otherwise }, &mask, carried)
                });
                if exit.target != Target::Yield {
                    return Some(exit);
                }
                exit.args
            }
            _ if !self.rule.targets.is_active(stmt) => return self.stmts([stmt]),
            StmtKind::Operation(Operation::Emit { sink, indices, values }) => {
                let (sink, indices) = (self.atom(*sink), self.atoms(indices).into());
                let values = self.duals(values, &vec![true; values.len()]);
                self.out.operation(Operation::Emit { sink, indices, values });
                return None;
            }
            StmtKind::Operation(operation) => {
                self.stmts([stmt]);
                let result = self.atom(results[0].into());
                vec![result, self.tangent_of(operation, result)]
            }
            &StmtKind::Call { callee, ref args, site } => {
                let varies = self.mask(args);
                let (derived, varies) =
                    self.rule.calls.derived(callee, Mode::Forward, varies, site);
                let args = self.duals(args, &varies);
                let duals = self.out.call(derived, args, site, &types.repeat(2));
                let (values, tangents) = duals.split_at(results.len());
                [values, &masked(tangents, &mask)].concat()
            }
            StmtKind::Loop(looped) => return self.dual_loop(looped, results),
            StmtKind::Sweep(sweep) => return self.dual_sweep(sweep, results),
            StmtKind::Scan(scan) => {
                let values = self.duals(&scan.values, &mask);
                let neutral = self.rule.neutrals[&scan.monoid.op.block].clone();
                self.scan(values, |this| this.dual_monoid(&scan.monoid.op, neutral, &mask, false))
            }
            StmtKind::Derivative(custom) => {
                self.stmts([stmt]);
                let values = results.iter().map(|&result| self.atom(result.into())).collect_vec();
                [values, self.tangents(&masked(&custom.seed, &mask))].concat()
            }
        };
        self.bind_duals(results, &mask, &duals);
        None
    }

    fn tangent_of(&mut self, operation: &Operation, result: Atom) -> Atom {
        let mut linear = operation.map(|operand| self.atom(operand));
        let tangents = self.tangents(&data_operands(operation));
        match &mut linear {
            &mut Operation::Scalar { op, ty, ref args } => {
                let (to, site) = (op.result(ty), self.rule.site);
                let positions = (0..args.len()).filter(|&at| op.varies_with(ty, at));
                return positions.zip(tangents).fold(zero(to), |sum, (at, tangent)| {
                    let term = self.out.chain(Applied { op, ty, args, result }, at, tangent, to);
                    self.out.plus(sum, term, site)
                });
            }
            Operation::Index { array, .. }
            | Operation::View { array, .. }
            | Operation::Flatten { array }
            | Operation::Copy { array } => *array = tangents[0],
            Operation::Stack { rows: parts } | Operation::Concat { arrays: parts } => {
                *parts = tangents
            }
            Operation::Update { array, value, .. } => (*array, *value) = (tangents[0], tangents[1]),
            _ => return tangents[0],
        }
        self.out.operation(linear).expect("an active operation has a result")
    }

    fn dual_loop(&mut self, looped: &Loop, results: &[ValueId]) -> Option<Exit> {
        let (params, inits): (Vec<_>, Vec<_>) =
            looped.carriers.iter().map(|carrier| (carrier.param, carrier.init)).unzip();
        let (mask, bound) = (self.mask(&params), looped.counter.map(|it| self.atom(it.bound)));
        let carriers = [&looped.carriers[..], &masked(&looped.carriers, &mask)].concat();
        let inits = self.duals(&inits, &mask).into_iter().zip(&carriers);
        let carried =
            inits.map(|(init, like)| Carried { init, ..self.carried(like) }).collect_vec();
        let finals = self.repeat(bound, &carried, |this, new| {
            let (index, duals) = new.split_at(new.len() - carried.len());
            this.bind(looped.counter.map(|counter| counter.index), index);
            this.bind_duals(&params, &mask, duals);
            this.dual_block(looped.body, &[], &mask)
        });
        self.bind_duals(results, &looped.exiting(&mask).copied().collect_vec(), &finals);
        None
    }

    fn dual_sweep(&mut self, sweep: &Sweep, results: &[ValueId]) -> Option<Exit> {
        let body = &self.old.blocks[sweep.body.block];
        // A scan's neutral element has to come from outside the sweep.
        for stmt in &body.stmts {
            if let StmtKind::Scan(scan) = &stmt.kind {
                let neutral = self.duals(&scan.monoid.neutral, &self.mask(&stmt.results));
                self.rule.neutrals.insert(scan.monoid.op.block, neutral);
            }
        }
        let mask = self.mask(results);
        let outputs =
            sweep.outputs_with(&mask).flat_map(|(output, mask)| self.dual_outputs(output, mask));
        let outputs = outputs.collect();
        let head = self.head_with(sweep, outputs);
        let duals = self.sweep(head, |this, params| {
            this.bind(&sweep.body.params, params);
            body.stmts.iter().for_each(|stmt| _ = this.dual_stmt(stmt, &[]));
            let made = sweep.outputs_taking(&body.exit.args).zip(sweep.outputs_with(&mask));
            made.flat_map(|((_, made), (_, mask))| this.duals(made, mask)).collect()
        });
        let mut duals = &duals[..];
        for (_, results) in sweep.outputs_with(results) {
            let mask = self.mask(results);
            let count = results.len() + masked(results, &mask).len();
            self.bind_duals(results, &mask, duals.split_off(..count).expect("it has its duals"));
        }
        None
    }

    fn dual_outputs(&mut self, output: &Output, mask: &[bool]) -> Vec<Output> {
        if !mask.contains(&true) {
            return vec![self.output(output)];
        }
        let mut dual = |monoid: &Monoid, commutative| {
            let neutral = self.duals(&monoid.neutral, mask);
            self.dual_monoid(&monoid.op, neutral, mask, commutative)
        };
        match output {
            Output::Collect { .. } => vec![self.output(output); 2],
            // Which operand wins a tie matters to the tangent, so the order stays.
            Output::Reduce(monoid) => vec![Output::Reduce(dual(monoid, false))],
            Output::Filter { row_shapes } => {
                let shapes = row_shapes.iter().map(|shape| self.atoms(shape)).collect_vec();
                vec![Output::Filter {
                    row_shapes: [&shapes[..], &masked(&shapes, &mask[1..])].concat(),
                }]
            }
            Output::Sink { arrays, rank, combine } => {
                let combine = combine.as_ref().map(|monoid| dual(monoid, true));
                vec![Output::Sink { arrays: self.duals(arrays, mask), rank: *rank, combine }]
            }
        }
    }

    fn dual_monoid(
        &mut self,
        op: &Lambda,
        neutral: Vec<Atom>,
        mask: &[bool],
        commutative: bool,
    ) -> Monoid {
        self.monoid(neutral, commutative, |this, params| {
            for (old, new) in op.params.chunks(mask.len()).zip(params.chunks(params.len() / 2)) {
                this.bind_duals(old, mask, new);
            }
            this.dual_block(op.block, mask, &[]).args
        })
    }

    fn mask(&self, atoms: &[impl Copy + Into<Atom>]) -> Vec<bool> {
        self.rule.targets.activity.mask(atoms)
    }

    fn duals(&mut self, old: &[Atom], mask: &[bool]) -> Vec<Atom> {
        [self.atoms(old), self.tangents(&masked(old, mask))].concat()
    }

    /// An inactive array gets new zeros each time, since its tangent may be consumed.
    fn tangents(&mut self, old: &[Atom]) -> Vec<Atom> {
        let tangent = |&old: &Atom| match old {
            Atom::Undef(_) => old,
            Atom::Value(value) if self.rule.targets.activity.has(value) => {
                self.rule.tangents[&value]
            }
            _ => {
                let shape = self.out.shape(self.atom(old));
                self.out.zeros(self.old.type_of(old).elem(), &shape, self.rule.site)
            }
        };
        old.iter().map(tangent).collect()
    }

    fn bind_duals(&mut self, old: &[ValueId], mask: &[bool], duals: &[Atom]) {
        self.bind(old, duals);
        for (value, &tangent) in masked(old, mask).into_iter().zip(&duals[old.len()..]) {
            let tangent = self.out.defined(tangent);
            self.out.equate_shape(tangent, &self.out.shape(self.atom(value.into())));
            self.rule.tangents.insert(value, tangent);
        }
    }
}
