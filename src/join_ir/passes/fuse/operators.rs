//! Takes apart the operators that are a `map`, such as `map2 (+)`.
//!
//! Combining two rows that way allocates a third. Instead, the output becomes a sink with one
//! more index and the `map`'s own operator, and an inner sweep emits a row element by element.
//! That sweep can then be fused with whatever makes the row.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::join_ir::passes::analysis::Point;
use crate::join_ir::passes::build::{Build, MAX_TINY, SweepHead, natural};
use crate::join_ir::passes::rewrite::{Rewriter, Rule};
use crate::join_ir::passes::subject::{Subject, transform};
use crate::join_ir::{
    Atom, BlockId, Lambda, Monoid, Operation, Output, Program, Stmt, Sweep, ValueId,
};
use crate::mir::SiteId;

pub(crate) fn split_operators(program: &mut Program) {
    transform(program, 3, |subject| {
        let outputs = subject.outline().sweeps().flat_map(|(.., sweep)| &sweep.outputs);
        let maps = outputs.filter_map(|output| {
            let operator = Elementwise::of(subject, output.monoid()?)?;
            // A tiny total is better kept in registers.
            let is_tiny = natural(operator.map.width).is_some_and(|width| width <= MAX_TINY);
            (!is_tiny || output.takes() == 0).then_some((operator.op.block, operator))
        });
        let maps: FxHashMap<_, _> = maps.collect();
        (!maps.is_empty()).then(|| subject.rewrite(Split { maps, sinks: FxHashMap::default() }))
    });
}

/// A monoid whose operator is a `map` over its operands.
#[derive(Clone)]
pub(super) struct Elementwise<'a> {
    op: &'a Lambda,
    map: &'a Sweep,
    /// What each array of the neutral element replicates.
    neutral: Vec<Atom>,
}

impl<'a> Elementwise<'a> {
    pub(super) fn of(subject: &'a Subject<'a>, monoid: &'a Monoid) -> Option<Self> {
        let (outline, op) = (subject.outline(), &monoid.op);
        let block = &subject.function.blocks[op.block];
        let [stmt] = &block.stmts[..] else { return None };
        let map = stmt.kind.as_sweep()?;
        let is_elementwise = map.only_collects()
            && stmt.results.iter().map(|&of| Atom::from(of)).eq(block.exit.args.iter().copied())
            && subject.profiles().block(map.body.block).is_pure()
            && op.params.iter().all(|&param| outline.is_only_read_in_step(param, map))
            && outline.only_steps_through(map, |array| op.params.contains(&array));
        let neutral = monoid.neutral.iter().map(|&array| replicated(subject, array));
        Some(Self { op, map, neutral: is_elementwise.then(|| neutral.collect::<Option<_>>())?? })
    }

    /// The monoid of the `map`'s own function.
    pub(super) fn on_elements<R: Rule<'a>>(
        &self,
        r: &mut Rewriter<'a, R>,
        commutative: bool,
    ) -> Monoid {
        r.monoid(r.atoms(&self.neutral), commutative, |r, params| {
            let rows = self.op.params.iter().copied().zip(params.iter().copied()).collect_vec();
            r.with_rows(&rows, |r| r.block(self.map.body.block).args)
        })
    }
}

/// The one row that an array repeats.
fn replicated(subject: &Subject<'_>, array: Atom) -> Option<Atom> {
    let (point, stmt) = subject.outline().definition(array)?;
    let sweep = stmt.kind.as_sweep()?;
    let made = &subject.function.blocks[sweep.body.block].exit.args;
    let (_, row) =
        sweep.collected(&stmt.results, made).find(|&(result, _)| array == result.into())?;
    let is_lasting = subject.storage().deadline(row, point) == Point::MAX;
    (is_lasting && !subject.outline().is_inside(row, sweep.body.block)).then_some(row)
}

struct Split<'a> {
    /// By the body of the operator.
    maps: FxHashMap<BlockId, Elementwise<'a>>,
    /// The old sinks that have gained an index.
    sinks: FxHashMap<ValueId, SiteId>,
}

impl<'a> Rule<'a> for Split<'a> {
    fn replace(r: &mut Rewriter<'a, Self>, stmt: &'a Stmt) -> Option<Vec<Atom>> {
        if let Some(Operation::Emit { sink, indices, values }) = stmt.kind.as_operation() {
            let site = *r.rule.sinks.get(&sink.value()?)?;
            r.emit_rows(r.atom(*sink), &r.atoms(indices), &r.atoms(values), site);
            return Some(Vec::new());
        }
        let sweep = stmt.kind.as_sweep()?;
        let split = sweep.outputs.iter().map(|output| r.split(output)).collect_vec();
        split.iter().flatten().next()?;
        let is_split = split.iter().map(Option::is_some).collect_vec();
        let outputs = split.into_iter().zip(&sweep.outputs);
        let outputs = outputs.map(|(split, old)| split.unwrap_or_else(|| r.output(old))).collect();
        let head = r.head_with(sweep, outputs);

        Some(r.sweep(head, |r, params| {
            let (mut old_sinks, mut sinks) = (sweep.body.params[1..].iter(), params[1..].iter());
            let (mut args, mut added) = (vec![params[0]], Vec::new());
            for (output, &is_split) in sweep.outputs.iter().zip(&is_split) {
                if let Output::Sink { .. } = output {
                    let old = old_sinks.next().filter(|_| is_split);
                    r.rule.sinks.extend(old.map(|&old| (old, sweep.site)));
                    args.extend(sinks.next());
                    added.push(None);
                } else {
                    added.push(if is_split { sinks.next() } else { None });
                }
            }
            let (made, mut kept) = (r.apply(&sweep.body, &args), Vec::new());
            for ((_, rows), sink) in sweep.outputs_taking(&made).zip(added) {
                match sink {
                    Some(&sink) => r.emit_rows(sink, &[], rows, sweep.site),
                    None => kept.extend(rows),
                }
            }
            kept
        }))
    }
}

impl<'a> Rewriter<'a, Split<'a>> {
    /// The sink that replaces an output.
    fn split(&mut self, output: &Output) -> Option<Output> {
        let monoid = output.monoid()?;
        let operator = self.rule.maps.get(&monoid.op.block)?.clone();
        let is_sink = matches!(output, Output::Sink { .. });
        let combine = operator.on_elements(self, monoid.commutative || is_sink);
        let (arrays, rank) = match output {
            Output::Sink { arrays, rank, .. } => (self.atoms(arrays), rank + 1),
            _ if combine.commutative => {
                (monoid.neutral.iter().map(|&array| self.out.copy(self.atom(array))).collect(), 1)
            }
            _ => return None,
        };
        Some(Output::Sink { arrays, rank, combine: Some(combine) })
    }

    fn emit_rows(&mut self, sink: Atom, indices: &[Atom], rows: &[Atom], site: SiteId) {
        let width = self.out.size(rows[0], 0);
        self.out.sweep(
            SweepHead { width, outputs: Vec::new(), sequential: false, site, merged: Vec::new() },
            |out, index| {
                let values = rows.iter().map(|&row| out.index(row, index)).collect();
                out.operation(Operation::Emit {
                    sink,
                    indices: [indices, index].concat().into(),
                    values,
                });
                Vec::new()
            },
        );
    }
}
