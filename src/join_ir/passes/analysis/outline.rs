//! Numbers the statements of a function, and finds where each value is defined and used.

use std::iter::successors;
use std::ops::Range;

use la_arena::ArenaMap;

use crate::join_ir::{Atom, BlockId, Function, Operation, Stmt, StmtKind, Sweep, ValueId, slot};
use crate::mir::FuncId;
use crate::primitive::Op;

/// A statement or the exit of a block, numbered in the order of the text. So the points
/// inside a statement are a range that follows it.
pub(crate) type Point = usize;

pub(crate) struct Outline<'a> {
    pub(crate) function: &'a Function,
    entries: Vec<Entry<'a>>,
    /// The statement that each block belongs to, and the block's points.
    blocks: ArenaMap<BlockId, (Option<Point>, Range<Point>)>,
    values: Vec<Origin>,
    /// Each use, with the position of the previous use of the same value.
    uses: Vec<(Point, Option<usize>)>,
}

struct Entry<'a> {
    /// Absent for an exit.
    stmt: Option<&'a Stmt>,
    block: BlockId,
    position: usize,
    end: Point,
}

#[derive(Clone, Copy)]
struct Origin {
    home: BlockId,
    /// Absent for a parameter.
    definition: Option<Point>,
    last_use: Option<usize>,
}

/// An `Index`, or a `View` that fixes some outer indices.
#[derive(Clone, Copy)]
pub(crate) struct Read<'a> {
    pub(crate) operation: &'a Operation,
    pub(crate) array: ValueId,
    /// The fixed indices, of which there is at least one.
    pub(crate) indices: &'a [Atom],
}

impl<'a> Read<'a> {
    pub(crate) fn of(stmt: &'a Stmt) -> Option<Self> {
        let StmtKind::Operation(operation) = &stmt.kind else { return None };
        let (array, indices) = match operation {
            Operation::Index { array, indices } => (array, &indices[..]),
            Operation::View { array, view } => {
                (array, &view.start[..view.axes.iter().map(|axis| axis.along).min()?])
            }
            _ => return None,
        };
        Some(Self { operation, array: array.value()?, indices }).filter(|_| !indices.is_empty())
    }
}

impl<'a> Outline<'a> {
    pub(crate) fn of(function: &'a Function) -> Self {
        let (body, count) = (function.body.block, function.values.len());
        let mut outline = Self {
            function,
            entries: Vec::with_capacity(count),
            blocks: ArenaMap::with_capacity(function.blocks.len()),
            values: vec![Origin { home: body, definition: None, last_use: None }; count],
            uses: Vec::with_capacity(2 * count),
        };
        outline.visit(body, None);
        outline
    }

    fn visit(&mut self, block: BlockId, owner: Option<Point>) {
        let (first, code) = (self.entries.len(), &self.function.blocks[block]);
        for (position, stmt) in code.stmts.iter().enumerate() {
            let point = self.entries.len();
            self.entries.push(Entry { stmt: Some(stmt), block, position, end: point + 1 });
            stmt.kind.for_each_operand(|atom| self.mention(atom, point));
            match &stmt.kind {
                StmtKind::Operation(_) | StmtKind::Call { .. } | StmtKind::If { .. } => {}
                StmtKind::Loop(looped) => self.define(looped.params(), looped.body, None),
                StmtKind::Sweep(sweep) => sweep.lambdas().for_each(|lambda| {
                    self.define(lambda.params.iter().copied(), lambda.block, None);
                }),
                StmtKind::Derivative(derivative) => {
                    let lambda = &derivative.function;
                    self.define(lambda.params.iter().copied(), lambda.block, None);
                }
                StmtKind::Scan(scan) => {
                    self.define(scan.monoid.op.params.iter().copied(), scan.monoid.op.block, None);
                }
            }
            stmt.kind.blocks().into_iter().for_each(|inner| self.visit(inner, Some(point)));
            self.entries[point].end = self.entries.len();
            self.define(stmt.results.iter().copied(), block, Some(point));
        }
        let exit = self.entries.len();
        self.entries.push(Entry { stmt: None, block, position: code.stmts.len(), end: exit + 1 });
        code.exit.args.iter().for_each(|&atom| self.mention(atom, exit));
        self.blocks.insert(block, (owner, first..exit + 1));
    }

    fn define(&mut self, values: impl Iterator<Item = ValueId>, home: BlockId, at: Option<Point>) {
        for value in values {
            self.values[slot(value)] = Origin { home, definition: at, last_use: None };
        }
    }

    fn mention(&mut self, atom: Atom, point: Point) {
        if let Some(value) = atom.value() {
            let previous = self.values[slot(value)].last_use.replace(self.uses.len());
            self.uses.push((point, previous));
        }
    }

    /// Every statement, each before those inside it.
    pub(crate) fn stmts(&self) -> impl DoubleEndedIterator<Item = (Point, &'a Stmt)> {
        self.stmts_in(0..self.entries.len())
    }

    pub(crate) fn stmts_in(
        &self,
        points: Range<Point>,
    ) -> impl DoubleEndedIterator<Item = (Point, &'a Stmt)> {
        points.filter_map(|point| Some((point, self.stmt(point)?)))
    }

    pub(crate) fn sweeps(&self) -> impl Iterator<Item = (Point, &'a Stmt, &'a Sweep)> {
        self.stmts().filter_map(|(point, stmt)| Some((point, stmt, stmt.kind.as_sweep()?)))
    }

    pub(crate) fn calls(&self) -> impl Iterator<Item = (Point, FuncId)> {
        self.stmts().filter_map(|(point, stmt)| match stmt.kind {
            StmtKind::Call { callee, .. } => Some((point, callee)),
            _ => None,
        })
    }

    /// The statements directly in a block.
    pub(crate) fn children(&self, block: BlockId) -> impl Iterator<Item = (Point, &'a Stmt)> {
        let points = successors(Some(self.points_of(block).start), |&at| {
            self.stmt(at).map(|_| self.entries[at].end)
        });
        points.zip(&self.function.blocks[block].stmts)
    }

    /// Absent for an exit.
    pub(crate) fn stmt(&self, point: Point) -> Option<&'a Stmt> {
        self.entries[point].stmt
    }

    pub(crate) fn block(&self, point: Point) -> BlockId {
        self.entries[point].block
    }

    pub(crate) fn position(&self, point: Point) -> usize {
        self.entries[point].position
    }

    /// A statement and all that is inside it.
    pub(crate) fn extent(&self, point: Point) -> Range<Point> {
        point..self.entries[point].end
    }

    pub(crate) fn points_of(&self, block: BlockId) -> Range<Point> {
        self.blocks[block].1.clone()
    }

    /// The statement that a block belongs to.
    pub(crate) fn owner(&self, block: BlockId) -> Option<(Point, &'a Stmt)> {
        let point = self.blocks[block].0?;
        Some((point, self.stmt(point)?))
    }

    /// The blocks around a point, innermost first, each with the statement that it belongs to.
    pub(crate) fn around(&self, point: Point) -> impl Iterator<Item = (BlockId, Point, &'a Stmt)> {
        let step = |point| {
            let block = self.block(point);
            self.owner(block).map(|(owner, stmt)| (block, owner, stmt))
        };
        successors(step(point), move |&(_, owner, _)| step(owner))
    }

    /// Visits the operands of a statement outside its blocks, or the arguments of an exit.
    pub(crate) fn for_each_operand(&self, point: Point, mut visit: impl FnMut(ValueId)) {
        let visit = |atom: Atom| atom.value().into_iter().for_each(&mut visit);
        match self.stmt(point) {
            Some(stmt) => stmt.kind.for_each_operand(visit),
            None => {
                self.function.blocks[self.block(point)].exit.args.iter().copied().for_each(visit)
            }
        }
    }

    /// The arrays from outside that a statement mentions, at any depth.
    pub(crate) fn input_arrays(&self, point: Point) -> Vec<ValueId> {
        let (extent, mut arrays) = (self.extent(point), Vec::new());
        for inner in extent.clone() {
            self.for_each_operand(inner, |value| {
                let is_array = self.function.values[value].ty.is_array();
                if is_array && !extent.contains(&(self.points_of(self.home(value)).end - 1)) {
                    arrays.push(value);
                }
            });
        }
        arrays
    }

    /// Whether an array is a view whose dimensions are in another order than its source's.
    pub(crate) fn is_transposed(&self, array: Atom) -> bool {
        matches!(self.operation(array), Some(Operation::View { view, .. })
            if !view.axes.is_sorted_by_key(|axis| axis.along))
    }

    /// The block whose statement or parameter defines a value.
    pub(crate) fn home(&self, value: ValueId) -> BlockId {
        self.values[slot(value)].home
    }

    /// Whether an atom is defined in a block, at any depth.
    pub(crate) fn is_inside(&self, atom: Atom, block: BlockId) -> bool {
        atom.value().is_some_and(|value| {
            self.points_of(block).contains(&(self.points_of(self.home(value)).end - 1))
        })
    }

    /// The statement that has this atom among its results.
    pub(crate) fn definition(&self, atom: Atom) -> Option<(Point, &'a Stmt)> {
        let point = self.values[slot(atom.value()?)].definition?;
        Some((point, self.stmt(point)?))
    }

    pub(crate) fn operation(&self, atom: Atom) -> Option<&'a Operation> {
        self.definition(atom)?.1.kind.as_operation()
    }

    pub(crate) fn scalar(&self, atom: Atom) -> Option<(Op, &'a [Atom])> {
        match self.operation(atom)? {
            Operation::Scalar { op, args, .. } => Some((*op, args)),
            _ => None,
        }
    }

    /// The points that mention a value, from the last to the first.
    pub(crate) fn uses(&self, value: ValueId) -> impl Iterator<Item = Point> {
        let positions = successors(self.values[slot(value)].last_use, |&at| self.uses[at].1);
        positions.map(|at| self.uses[at].0)
    }

    pub(crate) fn read(&self, point: Point) -> Option<Read<'a>> {
        Read::of(self.stmt(point)?)
    }

    /// The array that a point reads at the index of `sweep`.
    pub(crate) fn read_in_step(&self, point: Point, sweep: &Sweep) -> Option<ValueId> {
        let read = self.read(point)?;
        (read.indices[0] == sweep.body.params[0].into()).then_some(read.array)
    }

    pub(crate) fn is_only_read_in_step(&self, array: ValueId, sweep: &Sweep) -> bool {
        self.uses(array).all(|point| self.read_in_step(point, sweep) == Some(array))
    }

    /// Whether the index of a sweep serves only to read arrays that satisfy `is_input`.
    pub(crate) fn only_steps_through(
        &self,
        sweep: &Sweep,
        is_input: impl Fn(ValueId) -> bool,
    ) -> bool {
        let index = sweep.body.params[0];
        self.uses(index).all(|point| {
            let mut mentions = 0;
            self.for_each_operand(point, |value| mentions += usize::from(value == index));
            mentions == 1 && self.read_in_step(point, sweep).is_some_and(&is_input)
        })
    }
}
