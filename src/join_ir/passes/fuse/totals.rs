//! Computes the last element of a scan by a reduction of its own.
//!
//! A sweep that needs both a scan's elements and its total cannot be fused with the scan, since
//! it must wait for the end. Going over the input once more costs less than storing the scan.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::LIGHT;
use crate::join_ir::passes::analysis::{Outline, Point};
use crate::join_ir::passes::build::{Build, integer};
use crate::join_ir::passes::rewrite::{Rewriter, Rule};
use crate::join_ir::passes::subject::{Subject, transform};
use crate::join_ir::{Atom, BlockId, Output, Program, Scan, Stmt, StmtKind, Sweep, ValueId};
use crate::primitive::Op;

pub(crate) fn reduce_totals(program: &mut Program) {
    transform(program, 1, |subject| {
        let sweeps = subject.outline().sweeps();
        let found =
            sweeps.filter_map(|(_, stmt, of)| Some((of.body.block, total(subject, stmt, of)?)));
        let totals: FxHashMap<_, _> = found.collect();
        (!totals.is_empty())
            .then(|| subject.rewrite(Totals { totals, reads: FxHashMap::default() }))
    });
}

#[derive(Clone)]
struct Total<'a> {
    /// The statements of the body before the scan.
    before: &'a [Stmt],
    scan: &'a Scan,
    /// The result of each read of the last element, and the component that it reads.
    reads: Vec<(ValueId, usize)>,
}

fn total<'a>(subject: &'a Subject<'a>, stmt: &Stmt, sweep: &Sweep) -> Option<Total<'a>> {
    let (outline, body) = (subject.outline(), &subject.function.blocks[sweep.body.block]);
    let (position, scanned, scan) =
        body.stmts.iter().enumerate().find_map(|(at, stmt)| match &stmt.kind {
            StmtKind::Scan(scan) => Some((at, &stmt.results, &**scan)),
            _ => None,
        })?;
    let before = &body.stmts[..position];
    let profiles = before.iter().map(|stmt| subject.profiles().stmt(stmt)).collect_vec();

    let (mut reads, mut has_other_use) = (Vec::new(), false);
    for (array, row) in sweep.collected(&stmt.results, &body.exit.args) {
        let Some(component) = scanned.iter().position(|&result| row == result.into()) else {
            continue;
        };
        for point in outline.uses(array) {
            let (read, result) = (outline.read(point)?, outline.stmt(point)?.results[0]);
            if is_last(outline, read.indices[0], sweep.width)
                && !subject.function.type_of(row).is_array()
            {
                reads.push((result, component));
            } else if is_in_step(outline, point, sweep.width) {
                has_other_use = true;
            } else {
                return None;
            }
        }
    }
    let is_needed = has_other_use || sweep.outputs.len() > scanned.len();
    let is_light =
        profiles.iter().map(|profile| u64::from(profile.cost)).sum::<u64>() <= LIGHT.into();
    let is_worthwhile = !reads.is_empty() && (is_light || !is_needed);
    (is_worthwhile && profiles.iter().all(|profile| profile.is_pure())).then_some(Total {
        before,
        scan,
        reads,
    })
}

fn is_last(outline: &Outline<'_>, index: Atom, width: Atom) -> bool {
    // An atom as a value, if any, plus a constant.
    let split = |atom: Atom| match (outline.scalar(atom), integer(atom)) {
        (_, Some(constant)) => (None, constant),
        (Some((Op::Add, &[base, Atom::Const(offset)])), _) => (Some(base), offset.as_int()),
        _ => (Some(atom), 0),
    };
    let (base, offset) = split(index);
    (base, offset + 1) == split(width)
}

/// Whether a read is at the index of a sweep of the given width.
fn is_in_step(outline: &Outline<'_>, point: Point, width: Atom) -> bool {
    let mut sweeps = outline.around(point).filter_map(|(.., stmt)| stmt.kind.as_sweep());
    sweeps.any(|sweep| sweep.width == width && outline.read_in_step(point, sweep).is_some())
}

struct Totals<'a> {
    /// By the body of the sweep.
    totals: FxHashMap<BlockId, Total<'a>>,
    reads: FxHashMap<ValueId, Atom>,
}

impl<'a> Rule<'a> for Totals<'a> {
    fn replace(r: &mut Rewriter<'a, Self>, stmt: &'a Stmt) -> Option<Vec<Atom>> {
        let Some(sweep) = stmt.kind.as_sweep() else {
            return r.rule.reads.get(stmt.results.first()?).map(|&total| vec![total]);
        };
        let Total { before, scan, reads } = r.rule.totals.get(&sweep.body.block)?.clone();
        let output = Output::Reduce(r.copy_monoid(&scan.monoid));
        let head = r.head_with(sweep, vec![output]);
        let totals = r.sweep(head, |r, index| {
            r.bind(&sweep.body.params, index);
            r.stmts(before);
            r.atoms(&scan.values)
        });
        r.rule.reads.extend(reads.into_iter().map(|(read, component)| (read, totals[component])));
        Some(r.copy_sweep(sweep))
    }
}
