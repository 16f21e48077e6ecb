//! Removes the copies that nothing can tell from their sources.
//!
//! A copy goes if it is only read, and its source outlives those reads; or if its source is
//! fresh and has no further use, so that the copy can take over the storage. A `map` that
//! returns its input's elements counts as a copy.

use rustc_hash::{FxHashMap, FxHashSet};

use super::analysis::{Outline, Point, Read, Storage};
use super::build::{ONE, ZERO};
use super::rewrite::{Rewriter, Rule};
use super::subject::{Subject, transform};
use crate::join_ir::aliases::Root;
use crate::join_ir::{Atom, Function, Operation, Program, Stmt, StmtKind, Sweep, ValueId, View};
use crate::mir::{self, Axis};

pub(crate) fn remove_copies(program: &mut Program) {
    transform(program, 3, |subject| remove(subject, |_| true));
}

/// Removes only copies of literals.
pub(super) fn share_literals(program: &mut Program) {
    transform(program, 1, |subject| {
        remove(subject, |source| {
            matches!(subject.outline().operation(source), Some(Operation::Data(_)))
        })
    });
}

fn remove(subject: &Subject<'_>, is_wanted: impl Fn(Atom) -> bool) -> Option<Function> {
    let outline = subject.outline();
    let mut candidates = copies(subject);
    // A copy of a transposition is there to put the elements in the order of their use.
    candidates.retain(|copy| is_wanted(copy.source) && !outline.is_transposed(copy.source));
    if candidates.is_empty() {
        return None;
    }
    let storage = subject.storage();
    let lives = Lives::of(outline, storage);
    // The reasoning about one copy holds as long as no other changes the lives of its roots.
    let (mut shared, mut changed) = (FxHashSet::<Root>::default(), FxHashSet::<Root>::default());
    let mut sources = FxHashMap::default();
    for Copy { point, result, source, view } in candidates {
        let roots = [result.into(), source].map(|array| storage.aliases.roots(array)).concat();
        let is_only_read = !storage.is_exclusive(result.into());
        if roots.iter().any(|root| changed.contains(root)) {
            continue;
        } else if is_only_read && !storage.is_exclusive(source) {
            shared.extend(roots);
        } else if !roots.iter().any(|root| shared.contains(root))
            && ((is_only_read && lives.end(result.into()) < storage.deadline(source, point))
                || lives.is_spare(source, point))
        {
            changed.extend(roots);
        } else {
            continue;
        }
        sources.insert(result, (source, view));
    }
    (!sources.is_empty()).then(|| subject.rewrite(Forward { sources }))
}

struct Copy {
    point: Point,
    result: ValueId,
    source: Atom,
    /// For a `map`, the part of the source that it goes through.
    view: Option<View>,
}

fn copies(subject: &Subject<'_>) -> Vec<Copy> {
    let (outline, mut copies) = (subject.outline(), Vec::new());
    for (point, stmt) in outline.stmts() {
        match &stmt.kind {
            &StmtKind::Operation(Operation::Copy { array }) => {
                copies.push(Copy { point, result: stmt.results[0], source: array, view: None });
            }
            StmtKind::Sweep(sweep) if sweep.only_collects() => {
                let made = &subject.function.blocks[sweep.body.block].exit.args;
                for (&result, &row) in stmt.results.iter().zip(made) {
                    if let Some((source, view)) = traversed(subject, sweep, row) {
                        copies.push(Copy { point, result, source, view: Some(view) });
                    }
                }
            }
            _ => {}
        }
    }
    copies
}

/// The array and the view of it that hold `row` at each index of a sweep.
fn traversed(subject: &Subject<'_>, sweep: &Sweep, row: Atom) -> Option<(Atom, View)> {
    let (outline, body) = (subject.outline(), sweep.body.block);
    let read = Read::of(outline.definition(row)?.1)?;
    let along = read.indices.len() - 1;
    let mut view = match read.operation {
        Operation::View { view, .. } => view.clone(),
        _ => View { start: read.indices.into(), axes: Vec::new() },
    };
    if std::mem::replace(&mut view.start[along], ZERO) != sweep.body.params[0].into() {
        return None;
    }
    view.axes.insert(0, Axis { along, len: sweep.width, step: ONE });
    let mut is_invariant = !outline.is_inside(read.array.into(), body);
    view.map(&mut |atom| is_invariant &= !outline.is_inside(atom, body));
    (is_invariant && !subject.profiles().block(body).fails).then_some((read.array.into(), view))
}

/// How long each root is in use.
struct Lives<'a> {
    outline: &'a Outline<'a>,
    storage: &'a Storage,
    /// The last use, or [`Point::MAX`] for a root that is passed to a join.
    ends: FxHashMap<Root, Point>,
}

impl<'a> Lives<'a> {
    fn of(outline: &'a Outline<'a>, storage: &'a Storage) -> Self {
        let mut ends = FxHashMap::default();
        let end_at = |point: Point| {
            let owner = outline.owner(outline.block(point));
            let is_collected = owner.is_some_and(|(_, stmt)| stmt.kind.as_sweep().is_some());
            if outline.stmt(point).is_some() || is_collected { point } else { Point::MAX }
        };
        for (value, _) in outline.function.values.iter().filter(|(_, value)| value.ty.is_array()) {
            let Some(last) = outline.uses(value).map(end_at).max() else { continue };
            for &root in storage.aliases.roots(value.into()) {
                ends.entry(root)
                    .and_modify(|end: &mut Point| *end = last.max(*end))
                    .or_insert(last);
            }
        }
        Self { outline, storage, ends }
    }

    fn end(&self, array: Atom) -> Point {
        let roots = self.storage.aliases.roots(array).iter();
        roots.filter_map(|root| self.ends.get(root).copied()).max().unwrap_or(0)
    }

    /// Whether an array has storage of its own, for which `point` is the last use.
    fn is_spare(&self, array: Atom, point: Point) -> bool {
        let body = self.outline.around(point).find(|(.., stmt)| stmt.kind.repeats());
        let is_outside = |&root: &Root| {
            body.is_some_and(|(body, ..)| self.storage.aliases.is_outside(root, body))
        };
        self.end(array) == point
            && self.is_fresh(array)
            && !self.storage.aliases.roots(array).iter().any(is_outside)
    }

    fn is_fresh(&self, array: Atom) -> bool {
        let (function, aliases) = (self.outline.function, &self.storage.aliases);
        let Some((_, stmt)) = self.outline.definition(array) else {
            let mut params = function.body.params.iter().zip(&function.signature.consumes);
            return params.any(|(&param, &consumed)| consumed && array == param.into())
                || array.value().is_some_and(|param| aliases.consumes_carrier(param));
        };
        match &stmt.kind {
            StmtKind::Operation(operation) => {
                matches!(operation.storage(), mir::Storage::Allocates | mir::Storage::Consumes(_))
            }
            StmtKind::Sweep(_) => true,
            StmtKind::Loop(looped) => {
                let exiting = looped.carriers.iter().filter(|carrier| carrier.exits);
                exiting.zip(&stmt.results).any(|(carrier, &result)| {
                    array == result.into() && aliases.consumes_carrier(carrier.param)
                })
            }
            _ => false,
        }
    }
}

struct Forward {
    sources: FxHashMap<ValueId, (Atom, Option<View>)>,
}

impl<'a> Rule<'a> for Forward {
    fn replace(r: &mut Rewriter<'a, Self>, stmt: &'a Stmt) -> Option<Vec<Atom>> {
        stmt.results.iter().find(|result| r.rule.sources.contains_key(result))?;
        let StmtKind::Sweep(sweep) = &stmt.kind else {
            return Some(vec![r.atom(r.rule.sources[&stmt.results[0]].0)]);
        };
        let mut results = r.copy_sweep(sweep);
        for (old, new) in stmt.results.iter().zip(&mut results) {
            if let Some((source, Some(view))) = r.rule.sources.get(old) {
                *new = r.out.view(r.atom(*source), view.map(&mut |atom| r.atom(atom)));
            }
        }
        Some(results)
    }
}
