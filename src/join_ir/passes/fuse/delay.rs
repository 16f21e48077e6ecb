//! Computes the elements of an array where they are read, instead of storing them.
//!
//! The indices may be anything, so this fuses through slices, transpositions and `unflatten`,
//! and into sequential loops. It never adds work: either an element costs about as much as
//! loading it, or the one place that reads the array reaches each element at most once, or only a
//! few light elements are read at all.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::LIGHT;
use super::nests::is_better_unflattened;
use super::repeats::Repeats;
use crate::join_ir::passes::analysis::{LOAD, Point, Read};
use crate::join_ir::passes::build::{Build, Scope, natural, yielding};
use crate::join_ir::passes::rewrite::{Rewriter, Rule};
use crate::join_ir::passes::subject::{Subject, transform};
use crate::join_ir::{Atom, Function, Operation, Program, Stmt, StmtKind, Sweep, ValueId};
use crate::mir::Type;
use crate::primitive::Op;

/// What a cheap producer may cost besides a load for each output.
const CHEAP: u32 = 2;
/// The most work that is moved from a sweep into a sequential loop, or from the outer level of
/// a nest into the inner.
const SLIGHT: u32 = 12;
/// The most parts of a concatenation that a read chooses between.
const MAX_PARTS: usize = 4;
/// The most reads at different places that each compute an element of their own.
const MAX_SAMPLES: usize = 6;

/// Delays producers such as `replicate`, `zip` and conversions, into all of their readers.
pub(crate) fn delay_cheap(program: &mut Program) {
    transform(program, 2, |subject| delay(subject, false));
}

/// Also delays any producer whose elements are read once.
pub(crate) fn delay_once(program: &mut Program) {
    transform(program, 3, |subject| delay(subject, true));
}

fn delay(subject: &Subject<'_>, takes_costly: bool) -> Option<Function> {
    let outline = subject.outline();
    let mut plan = Delay { subject, producers: FxHashMap::default(), reads: FxHashMap::default() };
    // What a producer costs depends on what is delayed before it and inside it.
    let stmts = outline.stmts().filter(|(_, stmt)| is_producer(stmt));
    for (point, stmt) in stmts.sorted_by_key(|&(point, _)| outline.extent(point).end) {
        plan.consider(point, stmt, takes_costly);
    }
    (!plan.reads.is_empty()).then(|| subject.rewrite(plan))
}

fn is_producer(stmt: &Stmt) -> bool {
    match &stmt.kind {
        StmtKind::Sweep(sweep) => sweep.only_collects() && !stmt.results.is_empty(),
        StmtKind::Operation(Operation::Concat { arrays }) => arrays.len() <= MAX_PARTS,
        kind => {
            matches!(
                kind.as_operation(),
                Some(Operation::Copy { .. } | Operation::Stack { .. } | Operation::Flatten { .. })
            )
        }
    }
}

struct Delay<'a> {
    subject: &'a Subject<'a>,
    /// Each by its first result.
    producers: FxHashMap<ValueId, Producer<'a>>,
    /// For the result of each read that is replaced, its producer.
    reads: FxHashMap<ValueId, ValueId>,
}

struct Producer<'a> {
    /// The statement, then the sweeps nested in it whose indices the reads give too.
    levels: Vec<&'a Stmt>,
    element: Element,
    is_stored: bool,
    /// The rows that were last computed, with where and at which indices.
    latest: Option<(Scope, Vec<Atom>, Vec<Atom>)>,
}

/// What it takes to compute an element somewhere else.
#[derive(Clone, Copy)]
struct Element {
    cost: u32,
    /// Whether it checks nothing, and loads in the order in which it is read.
    is_regular: bool,
    /// Where the first of its inputs is consumed.
    deadline: Point,
    has_exclusive_input: bool,
    has_input: bool,
}

impl<'a> Delay<'a> {
    fn consider(&mut self, point: Point, stmt: &'a Stmt, takes_costly: bool) {
        let outline = self.subject.outline();
        let uses =
            stmt.results.iter().flat_map(|&result| outline.uses(result)).sorted().collect_vec();
        let mut reads = uses.iter().filter_map(|&at| Some((at, outline.read(at)?))).collect_vec();
        let Some(depth) = reads.iter().map(|(_, read)| read.indices.len()).min() else { return };
        if !self.subject.profiles().stmt(stmt).is_pure() {
            return;
        }
        let Some((levels, element)) = self.levels(point, stmt, depth) else { return };
        reads.retain(|&(at, read)| at < element.deadline && self.can_replace(stmt, read, element));

        let is_stored = reads.len() < uses.len();
        let is_cheap = (element.is_regular
            && element.cost <= CHEAP + LOAD * stmt.results.len() as u32)
            || (element.cost <= SLIGHT && self.selects_rows(stmt));
        let is_worthwhile = if let Some(&Operation::Flatten { array }) = stmt.kind.as_operation() {
            // Each read takes a division.
            !is_stored
                && is_better_unflattened(outline, array, point)
                && self.is_sampled(point, &reads, element)
        } else if is_stored {
            is_cheap && !element.has_input
        } else {
            is_cheap
                || self.is_sampled(point, &reads, element)
                || (takes_costly && self.is_read_once(point, &reads, levels.len(), element))
        };
        if is_worthwhile {
            let results =
                reads.iter().filter_map(|&(at, _)| outline.stmt(at)).map(|of| of.results[0]);
            self.reads.extend(results.map(|result| (result, stmt.results[0])));
            self.producers
                .insert(stmt.results[0], Producer { levels, element, is_stored, latest: None });
        }
    }

    /// Whether a producer only picks whole rows of other arrays, as `rotate` does to a matrix.
    /// Its arithmetic is then shared by all the elements of a row.
    fn selects_rows(&self, producer: &Stmt) -> bool {
        let is_view = |&row: &Atom| {
            matches!(self.subject.outline().operation(row), Some(Operation::View { .. }))
        };
        producer.kind.as_sweep().map(|sweep| sweep.body.block).is_some_and(|body| {
            self.subject.function.blocks[body].exit.args.iter().all(is_view)
                && !self.subject.profiles().block(body).fails
        })
    }

    fn can_replace(&self, producer: &Stmt, read: Read<'_>, element: Element) -> bool {
        let is_element = matches!(read.operation, Operation::Index { .. });
        match producer.kind.as_operation() {
            Some(Operation::Concat { .. } | Operation::Flatten { .. }) => return is_element,
            Some(Operation::Stack { rows })
                if natural(read.indices[0]).is_none_or(|at| at >= rows.len()) =>
            {
                return false;
            }
            _ => {}
        }
        // A row may now be a view of an input, for as long as it lives.
        is_element
            || !(element.has_exclusive_input
                || self.subject.storage().is_exclusive(read.array.into()))
    }

    /// The sweeps that a read with `depth` indices enters, and what it then computes.
    fn levels(
        &self,
        point: Point,
        stmt: &'a Stmt,
        depth: usize,
    ) -> Option<(Vec<&'a Stmt>, Element)> {
        let (outline, storage) = (self.subject.outline(), self.subject.storage());
        let inputs = outline.input_arrays(point);
        let mut element = Element {
            cost: 0,
            is_regular: true,
            deadline: storage.deadline_of_all(&inputs, point),
            has_exclusive_input: inputs.iter().any(|&input| storage.is_exclusive(input.into())),
            has_input: !inputs.is_empty(),
        };
        let (mut levels, Some(mut sweep)) = (vec![stmt], stmt.kind.as_sweep()) else {
            let is_regular = match stmt.kind.as_operation()? {
                Operation::Copy { array } => !outline.is_transposed(*array),
                operation => matches!(operation, Operation::Stack { .. }),
            };
            return Some((vec![stmt], Element { cost: LOAD, is_regular, ..element }));
        };
        loop {
            if !self.subject.profiles().block(sweep.body.block).is_pure() {
                return None;
            }
            let mut children = outline.children(sweep.body.block).collect_vec();
            let inner =
                children.pop_if(|(_, last)| levels.len() < depth && self.is_inner(sweep, last));
            children.iter().for_each(|&(point, _)| self.add_work(&mut element, point, sweep));
            match inner {
                Some((_, stmt)) if element.cost <= SLIGHT => {
                    levels.push(stmt);
                    sweep = stmt.kind.as_sweep()?;
                }
                _ => {
                    inner
                        .into_iter()
                        .for_each(|(point, _)| self.add_work(&mut element, point, sweep));
                    return Some((levels, element));
                }
            }
        }
    }

    /// Whether the last statement of a sweep's body is a `map` that makes all of its rows.
    fn is_inner(&self, outer: &Sweep, last: &Stmt) -> bool {
        let rows = &self.subject.function.blocks[outer.body.block].exit.args;
        let is_map = |sweep: &Sweep| {
            sweep.only_collects() && self.subject.profiles().block(sweep.body.block).is_pure()
        };
        last.kind.as_sweep().is_some_and(is_map)
            && rows.iter().all(|row| row.value().is_some_and(|row| last.results.contains(&row)))
    }

    /// Adds a statement of the body of `sweep`, with all that is delayed into it.
    fn add_work(&self, element: &mut Element, point: Point, sweep: &Sweep) {
        let outline = self.subject.outline();
        for (inner, stmt) in outline.stmts_in(outline.extent(point)) {
            if inner == point {
                let profile = self.subject.profiles().stmt(stmt);
                // Only the ends of a sweep pay for wrapping around.
                let wraps = |result| matches!(outline.scalar(Atom::Value(result)), Some((Op::Mod, &[_, by])) if by == sweep.width);
                let cost = if stmt.results.iter().copied().any(wraps) { 1 } else { profile.cost };
                element.cost = element.cost.saturating_add(cost);
                element.is_regular &= !profile.fails;
            }
            let Some(read) = Read::of(stmt) else { continue };
            let last = read.indices[read.indices.len() - 1];
            element.is_regular &= last == sweep.body.params[0].into();
            if let Some(producer) = self.reads.get(&stmt.results[0]) {
                let input = self.producers[producer].element;
                element.cost = element.cost.saturating_add(input.cost).saturating_sub(LOAD);
                element.is_regular &= input.is_regular;
                element.deadline = element.deadline.min(input.deadline);
                element.has_exclusive_input |= input.has_exclusive_input;
            }
        }
    }

    /// Whether an array is made only to pick a few elements from it.
    fn is_sampled(&self, point: Point, reads: &[(Point, Read<'_>)], element: Element) -> bool {
        let outline = self.subject.outline();
        let is_single = |&(at, _): &(Point, _)| {
            Repeats::between(outline, outline.block(point), at).stmts.is_empty()
        };
        element.cost <= LIGHT && reads.len() <= MAX_SAMPLES && reads.iter().all(is_single)
    }

    fn is_read_once(
        &self,
        point: Point,
        reads: &[(Point, Read<'_>)],
        depth: usize,
        element: Element,
    ) -> bool {
        let outline = self.subject.outline();
        let (first, indices) = (reads[0].0, &reads[0].1.indices[..depth]);
        let scope = outline.points_of(outline.block(first));
        let repeats = Repeats::between(outline, outline.block(point), first);
        let is_affordable = |&(body, stmt): &(_, &Stmt)| match stmt.kind {
            StmtKind::Loop(_) => element.cost <= SLIGHT,
            _ => element.cost <= LIGHT || !self.subject.profiles().block(body).scans,
        };
        reads.iter().all(|(at, read)| scope.contains(at) && read.indices[..depth] == *indices)
            && repeats.are_told_apart_by(indices)
            && repeats.stmts.iter().all(is_affordable)
    }
}

impl<'a> Rule<'a> for Delay<'a> {
    fn replace(r: &mut Rewriter<'a, Self>, stmt: &'a Stmt) -> Option<Vec<Atom>> {
        let result = stmt.results.first()?;
        if let Some(producer) = r.rule.producers.get_mut(result) {
            producer.latest = None;
            return (!producer.is_stored).then(Vec::new);
        }
        let (key, read) = (*r.rule.reads.get(result)?, Read::of(stmt)?);
        let Producer { levels, latest, .. } = &r.rule.producers[&key];
        let (levels, latest) = (levels.clone(), latest.clone());
        if let Some(Operation::Concat { arrays }) = levels[0].kind.as_operation() {
            return Some(vec![r.read_parts(&r.atoms(arrays), r.atoms(read.indices))]);
        }
        let indices = r.atoms(&read.indices[..levels.len()]);
        let rows = match latest {
            Some((scope, at, rows)) if r.out.is_open(scope) && at == indices => rows,
            _ => {
                let rows = r.rows(&levels, &indices);
                r.rule.producers.get_mut(&key)?.latest =
                    Some((r.out.scope(), indices, rows.clone()));
                rows
            }
        };
        let output = levels[0].results.iter().position(|&result| result == read.array)?;
        Some(vec![r.read_below(read.operation, levels.len(), rows[output])])
    }
}

impl<'a> Rewriter<'a, Delay<'a>> {
    /// What each result of the first level holds at the given indices, one for each level.
    fn rows(&mut self, levels: &[&'a Stmt], indices: &[Atom]) -> Vec<Atom> {
        let sweep = match &levels[0].kind {
            StmtKind::Sweep(sweep) => sweep,
            StmtKind::Operation(Operation::Stack { rows }) => {
                return vec![self.atom(rows[natural(indices[0]).expect("the index is constant")])];
            }
            &StmtKind::Operation(Operation::Copy { array }) => {
                return vec![self.out.index(self.atom(array), indices)];
            }
            &StmtKind::Operation(Operation::Flatten { array }) => {
                let array = self.atom(array);
                let columns = self.out.size(array, 1);
                let place = [Op::Quot, Op::Rem].map(|op| self.out.binary(op, indices[0], columns));
                return vec![self.out.index(array, &place)];
            }
            kind => panic!("{kind:?} is not delayed row by row"),
        };
        let Some(inner) = levels.get(1) else { return self.apply(&sweep.body, indices) };
        let body = &self.old.blocks[sweep.body.block];
        self.bind(&sweep.body.params, indices);
        self.stmts(&body.stmts[..body.stmts.len() - 1]);
        let rows = self.rows(&levels[1..], &indices[1..]);
        self.bind(&inner.results, &rows);
        self.atoms(&body.exit.args)
    }

    /// Reads an element of the concatenation of `parts`.
    fn read_parts(&mut self, parts: &[Atom], indices: Vec<Atom>) -> Atom {
        let (&first, others) = parts.split_first().expect("there is a part");
        if others.is_empty() {
            return self.out.index(first, &indices);
        }
        let (size, elem) = (self.out.size(first, 0), self.out.type_of(first).elem());
        let is_first = self.out.binary(Op::Lt, indices[0], size);
        let exit = self.branch(is_first, &[Type::Scalar(elem)], |r, is_first| {
            let mut indices = indices.clone();
            if !is_first {
                indices[0] = r.out.binary(Op::Sub, indices[0], size);
            }
            yielding(vec![r.read_parts(if is_first { &parts[..1] } else { others }, indices)])
        });
        exit.args[0]
    }
}
