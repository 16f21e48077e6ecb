//! The one parallel construct, over operands of type `A` and lambdas of type `L`.
//!
//! A sweep takes no input arrays: its body indexes whatever it captures. `map`, `reduce`,
//! `scan`, `filter`, `scatter` and `hist` differ only in what becomes of the values that
//! the body makes, so fusing a producer is substituting its body for an index operation,
//! and fusing siblings is joining their lists of outputs.

use super::SiteId;
use super::operation::each;

/// Runs `body` for every index below `width`, in any order or at once.
#[derive(Clone, Debug)]
pub(crate) struct Sweep<A, L> {
    /// Not negative.
    pub(crate) width: A,
    /// Takes the index, then a sink for each [`Output::Sink`]. Its results are what the
    /// outputs take, in their order. It consumes nothing that it captures.
    pub(crate) body: L,
    /// The sweep's results are what these give, in their order, and are all fresh.
    pub(crate) outputs: Vec<Output<A, L>>,
    /// Whether it must stay on one thread.
    pub(crate) sequential: bool,
    pub(crate) site: SiteId,
    /// The sites of the sweeps that have been merged into it.
    pub(crate) merged: Vec<SiteId>,
}

#[derive(Clone, Debug)]
pub(crate) enum Output<A, L> {
    /// Takes a value of the given shape, and gives the array of them all.
    Collect { row_shape: Vec<A> },
    /// Takes a value for each neutral element, and gives their combination in index order.
    Reduce(Monoid<A, L>),
    /// Takes a boolean and a value for each shape. Gives the number of indices at which the
    /// boolean is true, then an array for each shape of the values at those indices.
    Filter { row_shapes: Vec<Vec<A>> },
    /// Takes nothing. Consumes `arrays`, which the body does not read, and gives them back
    /// with all that was sent to the sink by [`Emit`](super::Operation::Emit), from any
    /// depth of the body. Each emission has `rank` indices, and its values overwrite what
    /// is at that position, or are combined with it by a commutative monoid.
    Sink { arrays: Vec<A>, rank: usize, combine: Option<Monoid<A, L>> },
}

/// An associative operator on tuples, with its neutral element.
#[derive(Clone, Debug)]
pub(crate) struct Monoid<A, L> {
    /// Takes the components of the left operand, then of the right, and consumes none.
    /// Arrays among them and its results have the shapes of `neutral`.
    pub(crate) op: L,
    pub(crate) neutral: Vec<A>,
    pub(crate) commutative: bool,
}

/// Gives the combination of `values` at every index of the enclosing sweep up to this one.
///
/// It stands directly in the body of a sweep, so it runs once for each index. Its monoid
/// mentions nothing that the body defines, and `values` depend on no other scan there.
#[derive(Clone, Debug)]
pub(crate) struct Scan<A, L> {
    pub(crate) monoid: Monoid<A, L>,
    pub(crate) values: Vec<A>,
}

/// Translates the operands and the lambdas of a sweep or a scan.
pub(crate) trait Translate<A, L> {
    type Operand;
    type Lambda;

    fn operand(&mut self, operand: A) -> Self::Operand;
    fn lambda(&mut self, lambda: &L) -> Self::Lambda;
}

impl<A: Copy, L> Sweep<A, L> {
    /// Visits the operands outside its lambdas.
    pub(crate) fn for_each_operand(&self, mut visit: impl FnMut(A)) {
        visit(self.width);
        for output in &self.outputs {
            let own: &[Vec<A>] = match output {
                Output::Collect { row_shape: operands } | Output::Sink { arrays: operands, .. } => {
                    std::slice::from_ref(operands)
                }
                Output::Filter { row_shapes } => row_shapes,
                Output::Reduce(_) => &[],
            };
            let neutral = output.monoid().map(|monoid| &monoid.neutral);
            own.iter().chain(neutral).flatten().copied().for_each(&mut visit);
        }
    }

    /// The body, then the operators.
    pub(crate) fn lambdas(&self) -> impl Iterator<Item = &L> {
        let operators = self.outputs.iter().filter_map(|output| Some(&output.monoid()?.op));
        std::iter::once(&self.body).chain(operators)
    }

    /// Whether it is a plain `map`, apart from any scans and emissions in its body.
    pub(crate) fn only_collects(&self) -> bool {
        self.outputs.iter().all(|output| matches!(output, Output::Collect { .. }))
    }

    /// Each output, with its part of a list that has an item for each result of the sweep.
    pub(crate) fn outputs_with<'a, T>(
        &'a self,
        results: &'a [T],
    ) -> impl Iterator<Item = (&'a Output<A, L>, &'a [T])> {
        self.share(results, Output::gives)
    }

    /// Each output, with its part of a list that has an item for each result of the body.
    pub(crate) fn outputs_taking<'a, T>(
        &'a self,
        made: &'a [T],
    ) -> impl Iterator<Item = (&'a Output<A, L>, &'a [T])> {
        self.share(made, Output::takes)
    }

    /// Each result that an [`Output::Collect`] gives, with the body's result that it takes.
    pub(crate) fn collected<'a, R: Copy>(
        &'a self,
        results: &'a [R],
        made: &'a [A],
    ) -> impl Iterator<Item = (R, A)> {
        let outputs = self.outputs_with(results).zip(self.outputs_taking(made));
        let collects = outputs.filter(|((output, _), _)| matches!(output, Output::Collect { .. }));
        collects.map(|((_, given), (_, taken))| (given[0], taken[0]))
    }

    fn share<'a, T>(
        &'a self,
        mut items: &'a [T],
        count: fn(&Output<A, L>) -> usize,
    ) -> impl Iterator<Item = (&'a Output<A, L>, &'a [T])> {
        self.outputs.iter().map(move |output| {
            (output, items.split_off(..count(output)).expect("each output has its items"))
        })
    }

    pub(crate) fn translate<T: Translate<A, L>>(&self, t: &mut T) -> Sweep<T::Operand, T::Lambda> {
        Sweep {
            width: t.operand(self.width),
            outputs: self.outputs.iter().map(|output| output.translate(t)).collect(),
            body: t.lambda(&self.body),
            sequential: self.sequential,
            site: self.site,
            merged: self.merged.clone(),
        }
    }
}

impl<A: Copy, L> Output<A, L> {
    /// How many of the body's results it takes.
    pub(crate) fn takes(&self) -> usize {
        if let Self::Sink { .. } = self { 0 } else { self.gives() }
    }

    /// How many of the sweep's results it gives.
    pub(crate) fn gives(&self) -> usize {
        match self {
            Self::Collect { .. } => 1,
            Self::Reduce(monoid) => monoid.neutral.len(),
            Self::Filter { row_shapes } => 1 + row_shapes.len(),
            Self::Sink { arrays, .. } => arrays.len(),
        }
    }

    pub(crate) fn monoid(&self) -> Option<&Monoid<A, L>> {
        match self {
            Self::Reduce(monoid) => Some(monoid),
            Self::Sink { combine, .. } => combine.as_ref(),
            Self::Collect { .. } | Self::Filter { .. } => None,
        }
    }

    pub(crate) fn translate<T: Translate<A, L>>(&self, t: &mut T) -> Output<T::Operand, T::Lambda> {
        let mut all = |operands: &Vec<A>| each(operands, &mut |operand| t.operand(operand));
        match self {
            Self::Collect { row_shape } => Output::Collect { row_shape: all(row_shape) },
            Self::Reduce(monoid) => Output::Reduce(monoid.translate(t)),
            Self::Filter { row_shapes } => {
                Output::Filter { row_shapes: row_shapes.iter().map(all).collect() }
            }
            Self::Sink { arrays, rank, combine } => Output::Sink {
                arrays: all(arrays),
                rank: *rank,
                combine: combine.as_ref().map(|monoid| monoid.translate(t)),
            },
        }
    }
}

impl<A: Copy, L> Monoid<A, L> {
    pub(crate) fn translate<T: Translate<A, L>>(&self, t: &mut T) -> Monoid<T::Operand, T::Lambda> {
        let neutral = each(&self.neutral, &mut |operand| t.operand(operand));
        Monoid { op: t.lambda(&self.op), neutral, commutative: self.commutative }
    }
}

impl<A: Copy, L> Scan<A, L> {
    /// Visits the operands outside its operator.
    pub(crate) fn for_each_operand(&self, visit: impl FnMut(A)) {
        self.monoid.neutral.iter().chain(&self.values).copied().for_each(visit);
    }

    pub(crate) fn translate<T: Translate<A, L>>(&self, t: &mut T) -> Scan<T::Operand, T::Lambda> {
        let values = each(&self.values, &mut |operand| t.operand(operand));
        Scan { monoid: self.monoid.translate(t), values }
    }
}
