//! Fuses a filter into the one sweep that goes through what it keeps.
//!
//! The consumer's body runs under the filter's condition, at the filter's width. Where the
//! condition fails, a reduction takes its neutral element, and nothing is emitted or collected.
//! Vector lanes idle there, so only a light consumer is worth it.
//!
//! The reduction must be commutative: people write operators, such as "the last one", whose
//! neutral element is neutral on the left only.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::join_ir::passes::analysis::{HEAVY, Point};
use crate::join_ir::passes::build::{Build, yielding};
use crate::join_ir::passes::rewrite::{Rewriter, Rule};
use crate::join_ir::passes::subject::{Subject, transform};
use crate::join_ir::{Atom, BlockId, Output, Program, Stmt, Sweep};
use crate::primitive::Scalar;

pub(crate) fn fuse_filters(program: &mut Program) {
    transform(program, 4, |subject| {
        let mut rule = FuseFilters::default();
        for (point, stmt, filter) in subject.outline().sweeps() {
            if !rule.filters.contains_key(&filter.body.block)
                && let Some(consumer) = consumer(subject, point, stmt, filter)
            {
                rule.fused.insert(filter.body.block);
                rule.filters.insert(consumer.body.block, (stmt, filter));
            }
        }
        (!rule.fused.is_empty()).then(|| subject.rewrite(rule))
    });
}

/// The sweep that has the first use of the filter's count, as its width, and all the uses of
/// the filter's arrays.
fn consumer<'a>(
    subject: &'a Subject<'a>,
    point: Point,
    stmt: &Stmt,
    filter: &Sweep,
) -> Option<&'a Sweep> {
    let (outline, profiles) = (subject.outline(), subject.profiles());
    let [Output::Filter { .. }] = filter.outputs[..] else { return None };
    let (&count, arrays) = stmt.results.split_first()?;
    let at = outline.uses(count).last()?;
    let (stmt, extent) = (outline.stmt(at)?, outline.extent(at));
    let sweep = stmt.kind.as_sweep()?;
    let body = profiles.block(sweep.body.block);
    let made = &subject.function.blocks[sweep.body.block].exit.args;
    let is_fusable = outline.block(at) == outline.block(point)
        && sweep.width == count.into()
        && outline.uses(count).filter(|point| extent.contains(point)).count() == 1
        && sweep.outputs.iter().filter_map(Output::monoid).all(|monoid| monoid.commutative)
        && arrays.iter().all(|&array| outline.is_only_read_in_step(array, sweep))
        && outline.only_steps_through(sweep, |array| arrays.contains(&array))
        && (body.cost < HEAVY && !body.scans && !body.is_observable)
        && made.iter().all(|&value| !subject.function.type_of(value).is_array())
        && profiles.block(filter.body.block).sinks.is_empty()
        && !profiles.block(filter.body.block).is_observable
        && at < subject.storage().deadline_of_all(&outline.input_arrays(point), point);
    is_fusable.then_some(sweep)
}

#[derive(Default)]
struct FuseFilters<'a> {
    /// The bodies of the filters that move.
    fused: FxHashSet<BlockId>,
    /// The filter for the body of each consumer.
    filters: FxHashMap<BlockId, (&'a Stmt, &'a Sweep)>,
}

impl<'a> Rule<'a> for FuseFilters<'a> {
    fn replace(r: &mut Rewriter<'a, Self>, stmt: &'a Stmt) -> Option<Vec<Atom>> {
        let consumer = stmt.kind.as_sweep()?;
        if r.rule.fused.contains(&consumer.body.block) {
            return Some(Vec::new());
        }
        let &(filtered, filter) = r.rule.filters.get(&consumer.body.block)?;

        // The first output keeps the count, and takes all that the consumer collects.
        let (collected, others): (Vec<_>, Vec<_>) = consumer
            .outputs_with(&stmt.results)
            .partition(|(output, _)| matches!(output, Output::Collect { .. }));
        let mut outputs = vec![Output::Filter { row_shapes: vec![Vec::new(); collected.len()] }];
        outputs.extend(others.iter().map(|(output, _)| r.output(output)));
        let mut head = r.head_with(filter, outputs);
        head.absorb(consumer);

        let results = r.sweep(head, |r, params| {
            let kept = r.apply(&filter.body, &params[..1]);
            let rows =
                filtered.results[1..].iter().copied().zip(kept[1..].iter().copied()).collect_vec();
            let idle = idle_values(r, consumer);
            let types = idle.iter().map(|&value| r.out.type_of(value)).collect_vec();
            let exit = r.branch(kept[0], &types, |r, is_kept| {
                let run = |r: &mut Rewriter<'a, Self>| r.apply(&consumer.body, params);
                yielding(if is_kept { r.with_rows(&rows, run) } else { idle.clone() })
            });
            let (mut first, mut rest) = (vec![kept[0]], Vec::new());
            for (output, taken) in consumer.outputs_taking(&exit.args) {
                if let Output::Collect { .. } = output { &mut first } else { &mut rest }
                    .extend(taken);
            }
            [first, rest].concat()
        });
        let old = collected.iter().chain(&others).flat_map(|&(_, results)| results);
        r.bind(filtered.results[..1].iter().chain(old), &results);
        Some(Vec::new())
    }
}

/// What the consumer's body gives for an element that the filter drops. A zero is `false` to a
/// filter of its own.
fn idle_values<'a>(r: &Rewriter<'a, FuseFilters<'a>>, consumer: &Sweep) -> Vec<Atom> {
    let made = &r.old.blocks[consumer.body.block].exit.args;
    let zero = |&value: &Atom| Atom::Const(Scalar::zero(r.old.type_of(value).elem()));
    let idle = consumer.outputs_taking(made).flat_map(|(output, taken)| match output {
        Output::Reduce(monoid) => r.atoms(&monoid.neutral),
        _ => taken.iter().map(zero).collect(),
    });
    idle.collect()
}
