//! Moves a sweep down to the update that takes its result, past the checks of that update.
//!
//! The slice is then known to exist before the sweep starts, so the sweep can write into it.

use rustc_hash::FxHashMap;

use super::analysis::Point;
use super::rewrite::Rule;
use super::subject::{Subject, transform};
use crate::join_ir::{BlockId, Operation, Program, Stmt};

pub(crate) fn approach_updates(program: &mut Program) {
    transform(program, 1, |subject| {
        let outline = subject.outline();
        let moves = outline
            .sweeps()
            .filter_map(|(point, stmt, _)| Some((point, destination(subject, point, stmt)?)));
        let moves: FxHashMap<Point, Point> = moves.collect();
        let mut orders = FxHashMap::default();
        for block in moves.keys().map(|&point| outline.block(point)) {
            orders.entry(block).or_insert_with(|| {
                let mut stmts: Vec<_> = outline.children(block).collect();
                stmts.sort_by_key(|(point, _)| *moves.get(point).unwrap_or(point));
                stmts.into_iter().map(|(_, stmt)| stmt).collect()
            });
        }
        (!orders.is_empty()).then(|| subject.rewrite(Reorder { orders }))
    });
}

/// The first use of a sweep's results, if that is an update of a slice further on.
fn destination(subject: &Subject<'_>, point: Point, stmt: &Stmt) -> Option<Point> {
    let outline = subject.outline();
    let first = stmt.results.iter().flat_map(|&result| outline.uses(result)).min()?;
    let Operation::Update { view, value, .. } = outline.stmt(first)?.kind.as_operation()? else {
        return None;
    };
    let between = outline.extent(point).end..first;
    let is_light = |point| {
        let operation = outline.stmt(point).and_then(|stmt| stmt.kind.as_operation());
        matches!(
            operation,
            Some(Operation::Scalar { .. } | Operation::Check(_) | Operation::Index { .. })
        )
    };
    let can_move = !view.axes.is_empty()
        && value.value().is_some_and(|value| stmt.results.contains(&value))
        && !between.is_empty()
        && between.into_iter().all(is_light)
        && subject.profiles().stmt(stmt).is_pure();
    can_move.then_some(first)
}

struct Reorder<'a> {
    orders: FxHashMap<BlockId, Vec<&'a Stmt>>,
}

impl<'a> Rule<'a> for Reorder<'a> {
    fn stmts(&self, block: BlockId) -> Option<Vec<&'a Stmt>> {
        self.orders.get(&block).cloned()
    }
}
