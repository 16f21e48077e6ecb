//! Turns a sweep over the `n * m` positions of a grid into a nest of two.
//!
//! That pays if the sweep divides its index by `m`, or reads a flattened array that it could
//! then be fused with or would otherwise copy. The index becomes `i * m + j`, which the builder
//! takes apart again in both cases.

use rustc_hash::FxHashMap;

use crate::join_ir::passes::analysis::{Outline, Point};
use crate::join_ir::passes::build::{Build, ZERO, natural};
use crate::join_ir::passes::rewrite::{Rewriter, Rule};
use crate::join_ir::passes::subject::transform;
use crate::join_ir::{Atom, BlockId, Operation, Output, Program, Stmt, StmtKind, Sweep};
use crate::primitive::Op;

pub(crate) fn nest_flat_sweeps(program: &mut Program) {
    transform(program, 2, |subject| {
        let outline = subject.outline();
        let grids = outline.sweeps().filter_map(|(point, _, sweep)| {
            let grid = grid(outline, point, sweep)?;
            let filters =
                sweep.outputs.iter().any(|output| matches!(output, Output::Filter { .. }));
            let scans = subject.profiles().block(sweep.body.block).scans;
            (!filters && !scans).then_some((sweep.body.block, grid))
        });
        let grids: FxHashMap<_, _> = grids.collect();
        (!grids.is_empty()).then(|| subject.rewrite(Nest { grids }))
    });
}

#[derive(Clone, Copy)]
enum Grid {
    /// The outer two dimensions of this array.
    Of(Atom),
    Sized {
        rows: Atom,
        columns: Atom,
    },
}

fn grid(outline: &Outline<'_>, point: Point, sweep: &Sweep) -> Option<Grid> {
    let index = sweep.body.params[0];
    let factors = outline.scalar(sweep.width).filter(|&(op, _)| op == Op::Mul);
    outline.uses(index).find_map(|at| match outline.stmt(at)?.kind.as_operation()? {
        Operation::Scalar { op: Op::Div | Op::Mod | Op::Quot | Op::Rem, args, .. } => {
            let &[dividend, columns] = &args[..] else { return None };
            let rows = match (factors, natural(sweep.width), natural(columns)) {
                (Some((_, &[rows, other] | &[other, rows])), ..) if other == columns => rows,
                (_, Some(width), Some(m @ 2..)) if width % m == 0 => Atom::i64((width / m) as i64),
                _ => return None,
            };
            (dividend == index.into()).then_some(Grid::Sized { rows, columns })
        }
        _ => {
            let flat = outline.read_in_step(at, sweep)?.into();
            let &Operation::Flatten { array } = outline.operation(flat)? else { return None };
            let is_outside = !outline.is_inside(array, sweep.body.block);
            (is_outside && is_better_unflattened(outline, array, point)).then_some(Grid::Of(array))
        }
    })
}

/// Whether flattening an array would copy it, or keep it from being fused into `reader`.
pub(super) fn is_better_unflattened(outline: &Outline<'_>, array: Atom, reader: Point) -> bool {
    outline.definition(array).is_some_and(|(made, stmt)| match &stmt.kind {
        StmtKind::Sweep(sweep) => {
            sweep.only_collects() && outline.block(made) == outline.block(reader)
        }
        StmtKind::Operation(Operation::View { view, .. }) => {
            let [rows, columns] = [view.axes[0], view.axes[1]];
            // The builder has merged two axes along one dimension if it could.
            let has_gaps = rows.along == columns.along || view.start[columns.along] != ZERO;
            has_gaps || outline.is_transposed(array)
        }
        _ => false,
    })
}

struct Nest {
    /// By the body of the sweep.
    grids: FxHashMap<BlockId, Grid>,
}

impl<'a> Rule<'a> for Nest {
    const ANALYSES_RANGES: bool = true;

    fn replace(r: &mut Rewriter<'a, Self>, stmt: &'a Stmt) -> Option<Vec<Atom>> {
        let sweep = stmt.kind.as_sweep()?;
        let (rows, columns) = match *r.rule.grids.get(&sweep.body.block)? {
            Grid::Of(array) => (r.out.size(r.atom(array), 0), r.out.size(r.atom(array), 1)),
            Grid::Sized { rows, columns } => {
                let sizes = [rows, columns].map(|size| r.atom(size));
                sizes
                    .iter()
                    .all(|&size| r.out.proves_at_most(ZERO, 0, size))
                    .then(|| sizes.into())?
            }
        };
        if r.out.binary(Op::Mul, rows, columns) != r.atom(sweep.width) {
            return None;
        }

        let mut outer = r.head(sweep);
        outer.width = rows;
        for output in &mut outer.outputs {
            if let Output::Collect { row_shape } = output {
                row_shape.insert(0, columns);
            }
        }
        let results = r.sweep(outer, |r, params| {
            let outputs =
                sweep.outputs.iter().filter(|output| !matches!(output, Output::Sink { .. }));
            let outputs = outputs.map(|output| r.output(output)).collect();
            let mut inner = r.head_with(sweep, outputs);
            inner.width = columns;
            r.sweep(inner, |r, column| {
                let start = r.out.binary(Op::Mul, params[0], columns);
                let index = r.out.binary(Op::Add, start, column[0]);
                r.apply(&sweep.body, &[&[index], &params[1..]].concat())
            })
        });
        let flat = sweep.outputs_with(&results).flat_map(|(output, results)| match output {
            Output::Collect { .. } => vec![r.out.flatten(results[0])],
            _ => results.to_vec(),
        });
        Some(flat.collect())
    }
}
