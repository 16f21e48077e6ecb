//! What the result of an application aliases: the rules Call and Self.
//!
//! Nothing here consumes or reports, so it also serves to find what a function would give.

use std::rc::Rc;

use smallvec::SmallVec;

use super::flow::Sources;
use super::graph::{Root, Set, Step, Tangle};
use super::layout::{Kind, Slot};
use super::signature::{Arrow, Mode, Modes, Pin};
use super::{Aliases, Callee, Checker, Leaf};
use crate::diagnostics::Span;
use crate::hir::{Name, TypeId};

/// A function that has run on some arguments.
pub(super) struct Outcome<'o> {
    pub name: Option<&'o Name>,
    pub span: Span,
    /// All that a nonfresh leaf may alias.
    pub pool: Set,
}

impl Checker<'_> {
    /// The value of `function`, whose type is `ty`, applied to `args`.
    pub(super) fn apply(
        &mut self,
        function: &Leaf,
        mut ty: TypeId,
        args: &[Aliases],
        span: Span,
    ) -> Aliases {
        let callee = function.callee();
        let (mut arrow, mut flow) = (&callee.arrow, callee.flow.clone());
        let mut reachable: SmallVec<[Set; 8]> = [function.set].into_iter().collect();
        let (mut rest, mut consumes) = (args, false);
        // No body runs until all its written parameters are there.
        while let Some(arg) = rest.split_off_first() {
            let param;
            (param, ty) = self.layouts.arrow(ty).expect("only a function is applied");
            let arg = self.received(arg, param, arrow.consumes, span);
            consumes |= arrow.consumes;
            reachable.extend(arg.iter().map(|leaf| self.exposed(leaf, span)));
            if let Some(flow) = &mut flow {
                flow.receive(arrow.clone(), param, arg);
            }
            match (arrow.result.function(&self.layouts), &arrow.result.leaves[..]) {
                (Some(next), [Mode { allocates: false, pins, .. }])
                    if pins.is_empty() && !rest.is_empty() =>
                {
                    arrow = next
                }
                _ => break,
            }
        }
        if self.layouts.count(ty) == 0 {
            return Aliases::new();
        }

        let result = &arrow.result;
        let next = result.function(&self.layouts);
        let is_pooled =
            result.leaves.iter().any(|leaf| !leaf.is_fresh) || (next.is_some() && flow.is_some());
        let has_run = result.leaves.iter().any(|leaf| leaf.allocates);
        // A function that updates its argument and gives it back often lacks the `*` on its result.
        if consumes && result.leaves.iter().all(|leaf| leaf.is_clean && leaf.arrow.is_none()) {
            reachable[0] = Set::EMPTY;
        }
        let name = callee.name.as_ref();
        let pool = if is_pooled { self.pool(name, reachable, has_run, span) } else { Set::EMPTY };
        let outcome = Outcome { name, span, pool };
        let sources =
            flow.as_ref().filter(|_| is_pooled && has_run).map(|flow| self.flow(flow, &outcome));
        let aliases = match (next, flow) {
            // The rule Stage: the arguments so far, and what has been computed from them, stay.
            (Some(next), Some(flow)) => {
                let callee = Callee {
                    name: name.cloned(),
                    arrow: next.clone(),
                    flow: Some(flow.keeping(sources)),
                };
                let set = self.with_pins(pool, &result.leaves[0].pins, name, span);
                [Leaf { set, callee: Some(Rc::new(callee)) }].into()
            }
            _ => self.results(result, ty, sources.as_ref(), &outcome),
        };
        if rest.is_empty() { aliases } else { self.apply(&aliases[0], ty, rest, span) }
    }

    /// An argument as the function has it. What it consumes has no other name any more.
    fn received(&mut self, arg: &Aliases, ty: TypeId, consumes: bool, span: Span) -> Aliases {
        if !consumes {
            return arg.clone();
        }
        let slots = self.layouts.slots(ty);
        let renew = |(leaf, slot): (&Leaf, &Slot)| match slot.kind {
            Kind::Function => leaf.clone(),
            _ => self.fresh_leaf(slot, span),
        };
        arg.iter().zip(&*slots).map(renew).collect()
    }

    /// The set of a leaf that is handed over. The pins of a function join its closure, since
    /// the receiver knows only the declared type.
    pub(super) fn exposed(&mut self, leaf: &Leaf, span: Span) -> Set {
        let Some(callee) = &leaf.callee else { return leaf.set };
        self.with_pins(leaf.set, &callee.arrow.result.all_pins(), callee.name.as_ref(), span)
    }

    /// All that a call can reach, and a root for whatever it allocates if it `has_run`.
    pub(super) fn pool(
        &mut self,
        name: Option<&Name>,
        reachable: SmallVec<[Set; 8]>,
        has_run: bool,
        span: Span,
    ) -> Set {
        let graph = &mut self.body.graph;
        if !has_run {
            return graph.derive(Step::Closure, span, reachable);
        }
        let (allocated, pool) = (
            graph.root(Root::Owned, span),
            graph.open(Step::Call(name.cloned()), Tangle::No, span),
        );
        reachable.into_iter().chain([allocated]).for_each(|set| graph.include(pool, set));
        pool
    }

    /// A value of type `ty`, which instantiates the type of `declared`.
    pub(super) fn results(
        &mut self,
        declared: &Modes,
        ty: TypeId,
        sources: Option<&Sources>,
        outcome: &Outcome,
    ) -> Aliases {
        let (declared_slots, slots) = (self.layouts.slots(declared.ty), self.layouts.slots(ty));
        let mut aliases = Aliases::new();
        for pairing in self.layouts.align(declared.ty, ty) {
            let mode = &declared.leaves[pairing.left.start];
            let leaves =
                match sources.and_then(|sources| sources.of(&declared_slots[pairing.left.start])) {
                    Some(leaves) if !mode.is_fresh => leaves.clone(),
                    _ => slots[pairing.right]
                        .iter()
                        .map(|slot| self.result_leaf(mode, slot, outcome))
                        .collect(),
                };
            for leaf in leaves {
                aliases.push(Leaf {
                    set: self.with_pins(leaf.set, &mode.pins, outcome.name, outcome.span),
                    ..leaf
                });
            }
        }
        aliases
    }

    pub(super) fn result_leaf(&mut self, mode: &Mode, slot: &Slot, outcome: &Outcome) -> Leaf {
        let graph = &mut self.body.graph;
        let set = match mode {
            Mode { is_fresh: true, allocates: true, .. } => graph.root(Root::Owned, outcome.span),
            Mode { is_fresh: true, .. } => Set::EMPTY,
            // The rule Self: behind an abstract type, one array may be held twice.
            Mode { is_clean: false, clean_if, .. } if slot.is_abstract() => {
                let unless = clean_if.iter().map(|&function| Tangle::Unless(function));
                let tangles = unless.chain(clean_if.is_empty().then_some(Tangle::Yes));
                let sets: Vec<_> =
                    tangles.map(|it| graph.with_tangle(outcome.pool, it, outcome.span)).collect();
                graph.derive(Step::Union, outcome.span, sets)
            }
            _ => outcome.pool,
        };
        let arrow = mode.arrow.clone().or_else(|| Arrow::plain(&self.layouts, slot.ty));
        Leaf {
            set,
            callee: arrow
                .map(|arrow| Rc::new(Callee { name: outcome.name.cloned(), arrow, flow: None })),
        }
    }

    pub(super) fn with_pins(
        &mut self,
        set: Set,
        pins: &[Pin],
        name: Option<&Name>,
        span: Span,
    ) -> Set {
        if pins.is_empty() {
            return set;
        }
        let graph = &mut self.body.graph;
        let pins: Vec<_> = pins.iter().map(|&pin| graph.root(Root::Pin(pin), span)).collect();
        let pinned = graph.derive(Step::Call(name.cloned()), span, pins);
        graph.derive(Step::Union, span, [set, pinned])
    }
}
