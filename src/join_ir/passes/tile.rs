//! Tiles a map-map-reduce for registers, by computing several rows at once.
//!
//! In a matrix product every row reads the whole of the second operand. With the bodies of
//! four rows side by side, each of those reads serves four reductions. The inner map is still
//! a sweep, so its indices become the vector lanes and make the tile wide.

use rustc_hash::FxHashSet;

use super::analysis::Outline;
use super::build::{Build, SweepHead, natural};
use super::rewrite::{Rewriter, Rule};
use super::subject::transform;
use crate::join_ir::{Atom, BlockId, Operation, Output, Program, Stmt, StmtKind, Sweep, ValueId};
use crate::primitive::Op;

const ROWS: usize = 4;
/// The most statements in a nest, and in its reduction, that are worth repeating for each row.
const MAX_NEST: usize = 60;
const MAX_REDUCTION: usize = 14;

pub(crate) fn tile(program: &mut Program) {
    transform(program, 1, |subject| {
        let outline = subject.outline();
        let nests = outline.sweeps().filter(|&(_, _, sweep)| is_product(outline, sweep));
        let bodies: FxHashSet<_> = nests.map(|(_, _, sweep)| sweep.body.block).collect();
        (!bodies.is_empty()).then(|| subject.rewrite(Tile { bodies }))
    });
}

/// The statements of a body after its one sweep, and that sweep, if all the others are simple.
fn split<'a>(outline: &Outline<'a>, body: BlockId) -> Option<(&'a [Stmt], &'a Stmt, &'a Sweep)> {
    let stmts = &outline.function.blocks[body].stmts;
    let mut nested = stmts.iter().enumerate().filter(|(_, stmt)| !is_simple(stmt));
    let (position, stmt) = nested.next().filter(|_| nested.next().is_none())?;
    Some((&stmts[position + 1..], stmt, stmt.kind.as_sweep()?))
}

fn is_simple(stmt: &Stmt) -> bool {
    use crate::mir::Operation::{Check, Index, Scalar, View};
    matches!(stmt.kind.as_operation(), Some(Scalar { .. } | Index { .. } | View { .. } | Check(_)))
}

fn is_product(outline: &Outline<'_>, rows: &Sweep) -> bool {
    let (function, body) = (outline.function, rows.body.block);
    let Some(([], made, columns)) = split(outline, body) else { return false };
    let Some((_, _, reduction)) = split(outline, columns.body.block) else { return false };
    let terms = &function.blocks[reduction.body.block].stmts;
    let collects = |sweep: &Sweep, rank| {
        sweep
            .outputs
            .iter()
            .all(|of| matches!(of, Output::Collect { row_shape } if row_shape.len() == rank))
    };
    let is_long = |sweep: &Sweep| {
        !outline.is_inside(sweep.width, body)
            && natural(sweep.width).is_none_or(|width| width > 2 * ROWS)
    };
    let is_nest = collects(rows, 1)
        && collects(columns, 0)
        && function.blocks[body].exit.args.iter().map(|arg| arg.value()).eq(made
            .results
            .iter()
            .copied()
            .map(Some))
        && matches!(&*reduction.outputs, [Output::Reduce(monoid)] if monoid.neutral.len() == 1 && !function.type_of(monoid.neutral[0]).is_array())
        && [rows, columns, reduction].into_iter().all(is_long)
        && outline.points_of(body).len() <= MAX_NEST
        && terms.len() <= MAX_REDUCTION
        && terms.iter().all(is_simple);
    is_nest && shares_a_read(outline, rows, columns, terms)
}

/// Whether rows have a read in common, and would not make better vector lanes than columns.
fn shares_a_read(outline: &Outline<'_>, rows: &Sweep, columns: &Sweep, terms: &[Stmt]) -> bool {
    let mut by_row = FxHashSet::from_iter([rows.body.params[0]]);
    for (_, stmt) in outline.stmts_in(outline.points_of(rows.body.block)) {
        let mut depends = false;
        stmt.kind.for_each_operand(|operand| {
            depends |= operand.value().is_some_and(|value| by_row.contains(&value))
        });
        by_row.extend(stmt.results.iter().filter(|_| depends));
    }
    let reads = terms.iter().filter_map(|stmt| match stmt.kind.as_operation()? {
        Operation::Index { indices, .. } => Some((stmt.results[0], indices.last()?.value())),
        _ => None,
    });
    let runs_along =
        |sweep: &Sweep| reads.clone().any(|(_, last)| last == Some(sweep.body.params[0]));
    reads.clone().any(|(result, _)| !by_row.contains(&result))
        && (runs_along(columns) || !runs_along(rows))
}

struct Tile {
    bodies: FxHashSet<BlockId>,
}

/// What the old values have become in one row of a tile.
type Row = Vec<(ValueId, Atom)>;

impl<'a> Rule<'a> for Tile {
    fn replace(r: &mut Rewriter<'a, Self>, stmt: &'a Stmt) -> Option<Vec<Atom>> {
        let rows =
            stmt.kind.as_sweep().filter(|sweep| r.rule.bodies.contains(&sweep.body.block))?;
        let (made, before) = r.old.blocks[rows.body.block].stmts.split_last()?;
        let columns = made.kind.as_sweep()?;
        let shape = r.atoms(&[rows.width, columns.width]);
        let blank = |&result: &ValueId| {
            r.out.operation(Operation::Blank {
                elem: r.old.values[result].ty.elem(),
                shape: shape.clone(),
            })
        };
        let arrays = stmt.results.iter().filter_map(blank).collect();
        let last = r.out.binary(Op::Add, shape[0], Atom::i64(-1));
        let full = r.out.binary(Op::Div, last, Atom::i64(ROWS as i64));
        let width = r.out.binary(Op::Add, full, Atom::i64(1));
        let head = SweepHead {
            width,
            ..r.head_with(rows, vec![Output::Sink { arrays, rank: 2, combine: None }])
        };
        Some(r.sweep(head, |r, params| {
            let first = r.out.binary(Op::Mul, params[0], Atom::i64(ROWS as i64));
            // The last tile repeats the last row as often as it takes to be full.
            let row = |offset| {
                let index = r.out.binary(Op::Add, first, Atom::i64(offset as i64));
                vec![(rows.body.params[0], r.out.binary(Op::Min, index, last))]
            };
            let mut tile: Vec<Row> = (0..ROWS).map(row).collect();
            r.in_step(before, &mut tile);
            let head = r.head_with(columns, Vec::new());
            r.sweep(head, |r, column| {
                let elements = r.bodies_in_step(columns, column, &tile);
                for (row, values) in tile.iter().zip(elements) {
                    r.out.operation(Operation::Emit {
                        sink: params[1],
                        indices: [row[0].1, column[0]][..].into(),
                        values,
                    });
                }
                Vec::new()
            })
        }))
    }
}

impl<'a> Rewriter<'a, Tile> {
    /// Copies the body of a sweep for each row, and gives each row's results.
    fn bodies_in_step(&mut self, sweep: &Sweep, params: &[Atom], tile: &[Row]) -> Vec<Vec<Atom>> {
        let (body, mut tile) = (&self.old.blocks[sweep.body.block], tile.to_vec());
        self.bind(&sweep.body.params, params);
        self.in_step(&body.stmts, &mut tile);
        tile.iter().map(|row| self.enter(row).atoms(&body.exit.args)).collect()
    }

    /// Copies each statement for every row. What the rows have in common is numbered alike.
    fn in_step(&mut self, stmts: &'a [Stmt], tile: &mut [Row]) {
        for stmt in stmts {
            if let StmtKind::Sweep(sweep) = &stmt.kind {
                let outputs =
                    tile.iter().map(|row| self.enter(row).output(&sweep.outputs[0])).collect();
                let head = self.head_with(sweep, outputs);
                let totals =
                    self.sweep(head, |r, params| r.bodies_in_step(sweep, params, tile).concat());
                tile.iter_mut()
                    .zip(totals)
                    .for_each(|(row, total)| row.push((stmt.results[0], total)));
                continue;
            }
            for row in &mut *tile {
                self.enter(row).stmts([stmt]);
                row.extend(stmt.results.iter().map(|&result| (result, self.atom(result.into()))));
            }
        }
    }

    fn enter(&mut self, row: &Row) -> &mut Self {
        row.iter().for_each(|&(old, new)| self.bind([old], &[new]));
        self
    }
}
