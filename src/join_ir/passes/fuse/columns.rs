//! Turns a scan of rows whose operator is a `map` into a `map` of scans down the columns.
//!
//! Each step then combines scalars, where before it allocated a row.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::operators::Elementwise;
use crate::join_ir::passes::build::Build;
use crate::join_ir::passes::rewrite::{Rewriter, Rule};
use crate::join_ir::passes::subject::{Subject, transform};
use crate::join_ir::{Atom, BlockId, Operation, Output, Program, Scan, Stmt, StmtKind, Sweep};

pub(crate) fn scan_columns(program: &mut Program) {
    transform(program, 3, |subject| {
        let sweeps = subject.outline().sweeps();
        let scans = sweeps.filter_map(|(.., of)| Some((of.body.block, scan_of_rows(subject, of)?)));
        let scans: FxHashMap<_, _> = scans.collect();
        (!scans.is_empty()).then(|| subject.rewrite(Interchange { scans }))
    });
}

/// The scan of a sweep that does nothing but find rows, scan them and collect the results.
fn scan_of_rows<'a>(
    subject: &'a Subject<'a>,
    sweep: &Sweep,
) -> Option<(&'a Scan, Elementwise<'a>)> {
    let body = &subject.function.blocks[sweep.body.block];
    let (last, views) = body.stmts.split_last()?;
    let StmtKind::Scan(scan) = &last.kind else { return None };
    let finds_row = |stmt: &Stmt| {
        matches!(
            stmt.kind.as_operation(),
            Some(Operation::Scalar { .. } | Operation::Index { .. } | Operation::View { .. })
        )
    };
    let is_plain = sweep.only_collects()
        && views.iter().all(finds_row)
        && last.results.iter().map(|&of| Atom::from(of)).eq(body.exit.args.iter().copied());
    Some((scan, is_plain.then(|| Elementwise::of(subject, &scan.monoid))??))
}

struct Interchange<'a> {
    /// By the body of the sweep.
    scans: FxHashMap<BlockId, (&'a Scan, Elementwise<'a>)>,
}

impl<'a> Rule<'a> for Interchange<'a> {
    fn replace(r: &mut Rewriter<'a, Self>, stmt: &'a Stmt) -> Option<Vec<Atom>> {
        let sweep = stmt.kind.as_sweep()?;
        let (scan, operator) = r.rule.scans.get(&sweep.body.block)?.clone();
        let (_, views) = r.old.blocks[sweep.body.block].stmts.split_last()?;
        let elements =
            scan.monoid.neutral.iter().map(|&row| r.out.shape(r.atom(row))).collect_vec();
        let collects = |outer: &[Atom]| {
            let shapes = elements.iter().map(|shape| [outer, &shape[1..]].concat());
            shapes.map(|row_shape| Output::Collect { row_shape }).collect()
        };

        let mut across = r.head_with(sweep, collects(&[r.atom(sweep.width)]));
        across.width = elements[0][0];
        let columns = r.sweep(across, |r, column| {
            let down = r.head_with(sweep, collects(&[]));
            r.sweep(down, |r, row| {
                r.bind(&sweep.body.params, row);
                r.stmts(views);
                let values =
                    scan.values.iter().map(|&of| r.out.index(r.atom(of), column)).collect();
                r.scan(values, |r| operator.on_elements(r, scan.monoid.commutative))
            })
        });
        Some(columns.into_iter().map(|columns| r.out.transpose(columns)).collect())
    }
}
