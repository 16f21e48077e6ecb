//! Takes apart the operators that are a `map`, such as `map2 (+)`.
//!
//! Combining two rows that way allocates a third. Instead, the output becomes a sink with one
//! more index and the `map`'s own operator, and an inner sweep emits a row element by element.
//! That sweep can then be fused with whatever makes the row.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::join_ir::passes::build::{Build, SweepHead, natural};
use crate::join_ir::passes::rewrite::{Rewriter, Rule};
use crate::join_ir::passes::subject::{Subject, transform};
use crate::join_ir::passes::tiny::MAX_TINY;
use crate::join_ir::{Atom, BlockId, Monoid, Operation, Output, Program, Stmt, Sweep, ValueId};
use crate::mir::SiteId;

pub(crate) fn split_operators(program: &mut Program) {
    transform(program, 3, |subject| {
        let outputs = subject.outline().sweeps().flat_map(|(.., sweep)| &sweep.outputs);
        let maps =
            outputs.filter_map(|of| Some((of.monoid()?.op.block, elementwise(subject, of)?)));
        let maps: FxHashMap<_, _> = maps.collect();
        (!maps.is_empty()).then(|| subject.rewrite(Split { maps, sinks: FxHashMap::default() }))
    });
}

/// An operator that is a `map` over its operands.
#[derive(Clone)]
struct Elementwise<'a> {
    map: &'a Sweep,
    /// What each array of the neutral element replicates.
    neutral: Vec<Atom>,
}

fn elementwise<'a>(subject: &'a Subject<'a>, output: &Output) -> Option<Elementwise<'a>> {
    let (outline, function, monoid) = (subject.outline(), subject.function, output.monoid()?);
    let (block, params) = (&function.blocks[monoid.op.block], &monoid.op.params);
    let [stmt] = &block.stmts[..] else { return None };
    let map = stmt.kind.as_sweep()?;
    let is_read_in_step =
        |&of| outline.uses(of).all(|at| outline.read_in_step(at, map) == Some(of));
    // A tiny row is better kept in registers.
    let is_tiny =
        matches!(output, Output::Reduce(_)) && natural(map.width).is_some_and(|of| of <= MAX_TINY);
    let is_elementwise = map.only_collects()
        && !is_tiny
        && stmt.results.iter().map(|&result| Atom::from(result)).eq(block
            .exit
            .args
            .iter()
            .copied())
        && subject.profiles().block(map.body.block).is_pure()
        && params.iter().all(is_read_in_step)
        && outline.only_steps_through(map, |array| params.contains(&array));
    let replicated = |&array: &Atom| {
        let (point, stmt) = outline.definition(array)?;
        let sweep = stmt.kind.as_sweep()?;
        let mut rows = sweep.collected(&stmt.results, &function.blocks[sweep.body.block].exit.args);
        let (_, row) = rows.find(|&(result, _)| array == result.into())?;
        let is_lasting = subject.storage().deadline(row, point) == usize::MAX;
        (!outline.is_inside(row, sweep.body.block) && is_lasting).then_some(row)
    };
    let neutral =
        is_elementwise.then(|| monoid.neutral.iter().map(replicated).collect::<Option<_>>())??;
    Some(Elementwise { map, neutral })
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
        let Elementwise { map, neutral } = self.rule.maps.get(&monoid.op.block)?.clone();
        let is_sink = matches!(output, Output::Sink { .. });
        let commutative = monoid.commutative || is_sink;
        let combine: Monoid = self.monoid(self.atoms(&neutral), commutative, |r, params| {
            let rows = monoid.op.params.iter().copied().zip(params.iter().copied()).collect_vec();
            r.with_rows(&rows, |r| r.block(map.body.block).args)
        });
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
            SweepHead { width, outputs: Vec::new(), sequential: false, site },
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
