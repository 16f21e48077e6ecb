//! Unrolls sweeps and loops with a few rounds and a small body.
//!
//! Their indices become constants, so the tiny arrays that they make and read turn into scalars.

use rustc_hash::FxHashSet;

use super::build::{MAX_TINY, int, natural};
use super::rewrite::{Rewriter, Rule};
use super::subject::{Subject, transform};
use crate::join_ir::{Atom, BlockId, Loop, Output, Program, Stmt, StmtKind, Sweep, Target};

/// The most statements that a loop may become.
const MAX_SIZE: usize = 200;

pub(crate) fn unroll(program: &mut Program) {
    transform(program, 2, |subject| {
        let mut bodies = FxHashSet::default();
        measure(subject, subject.function.body.block, &mut bodies);
        (!bodies.is_empty()).then(|| subject.rewrite(Unroll { bodies }))
    });
}

/// Chooses what to unroll in a block, and gives its size afterwards unless a loop remains.
fn measure(
    subject: &Subject<'_>,
    block: BlockId,
    chosen: &mut FxHashSet<BlockId>,
) -> Option<usize> {
    let mut total = Some(0);
    for stmt in &subject.function.blocks[block].stmts {
        let blocks = stmt.kind.blocks();
        let mut inner = Some(1);
        blocks.iter().for_each(|&block| inner = add(inner, measure(subject, block, chosen)));
        let size = match (rounds(subject, stmt), inner) {
            (Some(0), _) => Some(0),
            (Some(1), _) => inner,
            (Some(rounds), Some(size)) if rounds * size <= MAX_SIZE => Some(rounds * size),
            _ => {
                let is_straight = !matches!(stmt.kind, StmtKind::Loop(_) | StmtKind::Sweep(_));
                total = add(total, inner.filter(|_| is_straight));
                continue;
            }
        };
        chosen.insert(blocks[0]);
        total = add(total, size);
    }
    total
}

fn add(a: Option<usize>, b: Option<usize>) -> Option<usize> {
    Some(a? + b?)
}

/// How often the body of a statement runs, if it is few times and could be written out.
fn rounds(subject: &Subject<'_>, stmt: &Stmt) -> Option<usize> {
    let function = subject.function;
    let rounds = match &stmt.kind {
        StmtKind::Loop(looped) => {
            let (rounds, body) = (natural(looped.counter?.bound)?, &function.blocks[looped.body]);
            let jumps = body.stmts.iter().any(|stmt| subject.profiles().stmt(stmt).jumps);
            (!jumps && body.exit.target == Target::Continue).then_some(rounds)?
        }
        StmtKind::Sweep(sweep) => {
            let (rounds, body) = (natural(sweep.width)?, &function.blocks[sweep.body.block]);
            // Stacking rows copies them, where a sweep would make them in place.
            let is_simple = |(output, taken): (&Output, &[Atom])| match output {
                Output::Collect { row_shape } => {
                    row_shape.iter().all(|&size| natural(size).is_some_and(|size| size <= MAX_TINY))
                }
                Output::Reduce(_) => taken.iter().all(|&of| !function.type_of(of).is_array()),
                Output::Filter { .. } | Output::Sink { .. } => false,
            };
            sweep.outputs_taking(&body.exit.args).all(is_simple).then_some(rounds)?
        }
        _ => return None,
    };
    (rounds <= MAX_TINY).then_some(rounds)
}

struct Unroll {
    bodies: FxHashSet<BlockId>,
}

impl<'a> Rule<'a> for Unroll {
    fn replace(r: &mut Rewriter<'a, Self>, stmt: &'a Stmt) -> Option<Vec<Atom>> {
        match &stmt.kind {
            StmtKind::Loop(looped) if r.rule.bodies.contains(&looped.body) => r.unroll_loop(looped),
            StmtKind::Sweep(sweep) if r.rule.bodies.contains(&sweep.body.block) => {
                r.unroll_sweep(sweep)
            }
            _ => None,
        }
    }
}

impl<'a> Rewriter<'a, Unroll> {
    fn unroll_loop(&mut self, looped: &Loop) -> Option<Vec<Atom>> {
        let bound = looped.counter?.bound;
        let mut state: Vec<_> =
            looped.carriers.iter().map(|carrier| self.atom(carrier.init)).collect();
        for round in 0..natural(bound)? {
            state.insert(0, int(self.old.type_of(bound).elem(), round as i128));
            self.bind(looped.params(), &state);
            state = self.block(looped.body).args;
        }
        Some(looped.exiting(&state).copied().collect())
    }

    fn unroll_sweep(&mut self, sweep: &Sweep) -> Option<Vec<Atom>> {
        let body = &self.old.blocks[sweep.body.block];
        // For each output, the rows so far or the total so far.
        let start =
            |output: &Output| output.monoid().map_or(Vec::new(), |of| self.atoms(&of.neutral));
        let mut gathered: Vec<_> = sweep.outputs.iter().map(start).collect();
        let mut scanned: Vec<Option<Vec<Atom>>> = vec![None; body.stmts.len()];
        for round in 0..natural(sweep.width)? {
            self.bind(&sweep.body.params, &[Atom::i64(round as i64)]);
            for (stmt, so_far) in body.stmts.iter().zip(&mut scanned) {
                let StmtKind::Scan(scan) = &stmt.kind else {
                    self.stmts([stmt]);
                    continue;
                };
                let left = so_far.take().unwrap_or_else(|| self.atoms(&scan.monoid.neutral));
                let total = self.apply(&scan.monoid.op, &[left, self.atoms(&scan.values)].concat());
                self.bind(&stmt.results, so_far.insert(total));
            }
            let made = self.atoms(&body.exit.args);
            for ((output, taken), so_far) in sweep.outputs_taking(&made).zip(&mut gathered) {
                so_far.extend(taken);
                if let Some(monoid) = output.monoid() {
                    *so_far = self.apply(&monoid.op, so_far);
                }
            }
        }
        let mut results = Vec::new();
        for ((output, taken), so_far) in sweep.outputs_taking(&body.exit.args).zip(gathered) {
            if let Output::Collect { row_shape } = output {
                let (elem, shape) = (self.old.type_of(taken[0]).elem(), self.atoms(row_shape));
                results.push(self.out.stack(elem, so_far, &shape));
            } else {
                results.extend(so_far);
            }
        }
        Some(results)
    }
}
