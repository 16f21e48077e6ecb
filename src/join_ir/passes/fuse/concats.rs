//! Splits a sweep over concatenations into a sweep over each part, so that none is stored.
//!
//! The sweep must only reduce and emit. If it only emits, and the parts are equally long, one
//! sweep takes an element of every part at each index, and can be fused with their producer.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::join_ir::passes::analysis::Point;
use crate::join_ir::passes::build::{Build, ZERO};
use crate::join_ir::passes::rewrite::{Rewriter, Rule};
use crate::join_ir::passes::subject::{Subject, transform};
use crate::join_ir::{Atom, BlockId, Operation, Output, Program, Stmt, Sweep, ValueId};
use crate::primitive::Op;

/// The most statements that the copies of a body may have together.
const MAX_SIZE: usize = 400;

/// A concatenation, and its parts.
type Joined<'a> = (ValueId, &'a [Atom]);

pub(crate) fn split_concats(program: &mut Program) {
    transform(program, 2, |subject| {
        let sweeps = subject.outline().sweeps();
        let found =
            sweeps.map(|(point, _, of)| (of.body.block, concatenations(subject, point, of)));
        let inputs: FxHashMap<_, _> = found.filter(|(_, joined)| !joined.is_empty()).collect();
        (!inputs.is_empty()).then(|| subject.rewrite(Split { inputs }))
    });
}

/// The concatenations that nothing uses but this sweep, which reads them in step.
fn concatenations<'a>(subject: &'a Subject<'a>, point: Point, sweep: &Sweep) -> Vec<Joined<'a>> {
    let outline = subject.outline();
    let is_scalar = |&atom: &Atom| !subject.function.type_of(atom).is_array();
    let can_split = |output: &Output| match output {
        Output::Reduce(monoid) => monoid.neutral.iter().all(is_scalar),
        _ => matches!(output, Output::Sink { .. }),
    };
    if !sweep.outputs.iter().all(can_split) {
        return Vec::new();
    }
    let inputs =
        outline.uses(sweep.body.params[0]).filter_map(|at| outline.read_in_step(at, sweep));
    let joined = inputs.unique().filter_map(|array| {
        let (made, stmt) = outline.definition(array.into())?;
        let Operation::Concat { arrays: parts } = stmt.kind.as_operation()? else { return None };
        let body = subject.profiles().block(sweep.body.block);
        let is_splittable = made < point
            && (!body.scans && !body.is_observable && body.size * parts.len() <= MAX_SIZE)
            && outline.is_only_read_in_step(array, sweep)
            && parts.iter().all(|&part| point < subject.storage().deadline(part, made));
        is_splittable.then_some((array, &parts[..]))
    });
    joined.collect()
}

struct Split<'a> {
    /// By the body of the sweep.
    inputs: FxHashMap<BlockId, Vec<Joined<'a>>>,
}

impl<'a> Rule<'a> for Split<'a> {
    fn replace(r: &mut Rewriter<'a, Self>, stmt: &'a Stmt) -> Option<Vec<Atom>> {
        let sweep = stmt.kind.as_sweep()?;
        let mut inputs = r.rule.inputs.get(&sweep.body.block)?.clone();
        let lengths =
            |parts: &[Atom]| parts.iter().map(|&part| r.out.size(r.atom(part), 0)).collect_vec();
        let widths = lengths(inputs[0].1);
        inputs.retain(|&(_, parts)| lengths(parts) == widths);
        let mut starts = vec![ZERO];
        for (part, &width) in widths.iter().enumerate() {
            starts.push(r.out.binary(Op::Add, starts[part], width));
        }
        if starts.pop() != Some(r.atom(sweep.width)) {
            return None;
        }

        let run_part = |r: &mut Rewriter<'a, Self>, part: usize, params: &[Atom]| {
            let row = |&(array, parts): &Joined<'_>| {
                (array, r.out.index(r.atom(parts[part]), &params[..1]))
            };
            let rows = inputs.iter().map(row).collect_vec();
            let index = r.out.binary(Op::Add, starts[part], params[0]);
            r.with_rows(&rows, |r| r.apply(&sweep.body, &[&[index], &params[1..]].concat()))
        };
        let only_emits = sweep.outputs.iter().all(|output| output.takes() == 0);
        let together = if only_emits && widths.iter().all_equal() { widths.len() } else { 1 };
        let mut so_far: Option<Vec<Atom>> = None;
        for first in (0..widths.len()).step_by(together) {
            let mut head = r.head(sweep);
            head.width = widths[first];
            let earlier = so_far.iter().flat_map(|results| sweep.outputs_with(results));
            for (output, (_, filled)) in head.outputs.iter_mut().zip(earlier) {
                if let Output::Sink { arrays, .. } = output {
                    *arrays = filled.to_vec();
                }
            }
            let results = r.sweep(head, |r, params| {
                (first..first + together).flat_map(|part| run_part(r, part, params)).collect()
            });
            so_far = Some(match so_far {
                Some(earlier) => combine(r, sweep, &earlier, &results),
                None => results,
            });
        }
        so_far
    }
}

/// The results of a sweep, from those for two stretches of its indices.
fn combine<'a>(
    r: &mut Rewriter<'a, Split<'a>>,
    sweep: &Sweep,
    left: &[Atom],
    right: &[Atom],
) -> Vec<Atom> {
    let pairs = sweep.outputs_with(left).zip(sweep.outputs_with(right));
    let combined = pairs.flat_map(|((output, left), (_, right))| match output {
        Output::Reduce(monoid) => r.apply(&monoid.op, &[left, right].concat()),
        _ => right.to_vec(),
    });
    combined.collect()
}
