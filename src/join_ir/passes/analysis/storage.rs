//! Finds when the storage of each array is overwritten, which limits how far a read can move.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Outline, Point};
use crate::join_ir::aliases::{Aliases, Root};
use crate::join_ir::{Atom, BlockId, Loop, StmtKind, Target, ValueId};

pub(crate) struct Storage {
    pub(crate) aliases: Aliases,
    /// The points that consume each root, in order.
    consumptions: FxHashMap<Root, Vec<Point>>,
    /// The roots that are consumed or returned, perhaps after passing through joins.
    exclusive: FxHashSet<Root>,
}

impl Storage {
    pub(crate) fn of(outline: &Outline<'_>, aliases: Aliases) -> Self {
        let mut consumptions: FxHashMap<Root, Vec<Point>> = FxHashMap::default();
        for (point, stmt) in outline.stmts() {
            // What an arm consumes has a point of its own.
            if !matches!(stmt.kind, StmtKind::If { .. }) {
                let roots = aliases.consumed_at(outline.block(point), outline.position(point));
                roots.iter().for_each(|&root| consumptions.entry(root).or_default().push(point));
            }
        }
        let exclusive = consumptions.keys().copied().collect();
        let mut storage = Self { aliases, consumptions, exclusive };
        let function = outline.function;
        function.blocks[function.body.block].exit.args.iter().for_each(|&atom| storage.claim(atom));
        storage.propagate(outline, function.body.block, &[], None);
        storage
    }

    /// Whether something may come to own this array, so that it cannot stand in for another.
    pub(crate) fn is_exclusive(&self, array: Atom) -> bool {
        self.aliases.roots(array).iter().any(|root| self.exclusive.contains(root))
    }

    /// The first point after `point` at which `array` may be gone, or else [`Point::MAX`].
    ///
    /// A loop consumes what comes from outside when it starts, so a read at an earlier point
    /// is safe however often it is repeated.
    pub(crate) fn deadline(&self, array: Atom, point: Point) -> Point {
        let next = |root| {
            let points = self.consumptions.get(root)?;
            points.get(points.partition_point(|&consumed| consumed <= point)).copied()
        };
        self.aliases.roots(array).iter().filter_map(next).min().unwrap_or(Point::MAX)
    }

    /// The earliest [deadline](Self::deadline) of several arrays.
    pub(crate) fn deadline_of_all(&self, arrays: &[ValueId], point: Point) -> Point {
        arrays.iter().map(|&array| self.deadline(array.into(), point)).min().unwrap_or(Point::MAX)
    }

    fn claim(&mut self, array: Atom) {
        self.exclusive.extend(self.aliases.roots(array));
    }

    /// Works backwards from the results of joins to what is passed to them.
    fn propagate(
        &mut self,
        outline: &Outline<'_>,
        id: BlockId,
        results: &[ValueId],
        looped: Option<&Loop>,
    ) {
        let block = &outline.function.blocks[id];
        for (at, &arg) in block.exit.args.iter().enumerate() {
            let receiver = match (block.exit.target, looped) {
                (Target::Yield, _) | (_, None) => results.get(at).copied(),
                (_, Some(looped)) => Some(looped.carriers[at].param),
            };
            if receiver.is_some_and(|receiver| self.is_exclusive(receiver.into())) {
                self.claim(arg);
            }
        }
        for stmt in block.stmts.iter().rev() {
            match &stmt.kind {
                &StmtKind::If { then, otherwise, .. } => {
                    self.propagate(outline, then, &stmt.results, looped);
                    self.propagate(outline, otherwise, &stmt.results, looped);
                }
                StmtKind::Loop(inner) => self.propagate_through(outline, inner, &stmt.results),
                kind => {
                    kind.blocks().into_iter().for_each(|of| self.propagate(outline, of, &[], None))
                }
            }
        }
    }

    fn propagate_through(&mut self, outline: &Outline<'_>, looped: &Loop, results: &[ValueId]) {
        let exiting = looped.carriers.iter().filter(|carrier| carrier.exits);
        for (carrier, &result) in exiting.zip(results) {
            if self.is_exclusive(result.into()) {
                self.claim(carrier.param.into());
            }
        }
        for carrier in &looped.carriers {
            if self.aliases.consumes_carrier(carrier.param) {
                self.claim(carrier.param.into());
            }
        }
        let count =
            |this: &Self| looped.params().filter(|&of| this.is_exclusive(of.into())).count();
        loop {
            let before = count(self);
            self.propagate(outline, looped.body, &[], Some(looped));
            if count(self) == before {
                return;
            }
        }
    }
}
