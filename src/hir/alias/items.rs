//! The signatures of a module's values, and what mentioning one gives: the rules Recur and Pin.

use std::rc::Rc;

use smallvec::SmallVec;

use super::apply::Outcome;
use super::error::Problem;
use super::graph::{Root, Set};
use super::layout::Kind;
use super::signature::{Arrow, Mode, Modes, Pin, Release};
use super::{Aliases, Body, Callee, Checker, Leaf};
use crate::diagnostics::Span;
use crate::hir::{ExprKind, Function, Instance, Link, Target, TypeId, ValueId, ValueKind};

impl Checker<'_> {
    /// Checks a definition or a forward, and records its signature. One that fails gets a second
    /// chance under the rule Scalar.
    pub(super) fn value(&mut self, id: ValueId) {
        let (errors, requirements) = (self.errors.len(), self.requirements.len());
        let mut modes = self.check_value(id);
        if let Some(error) = self.errors.get(errors) {
            self.presumes_numbers = Some(error.subject.span);
            self.errors.truncate(errors);
            self.requirements.truncate(requirements);
            modes = self.check_value(id);
            self.presumes_numbers = None;
        }
        self.record(id, modes);
    }

    fn check_value(&mut self, id: ValueId) -> Modes {
        self.body = Body::new();
        let value = &self.program[id];
        match &value.kind {
            ValueKind::Definition(definition)
                if definition.function.params.is_empty() && !self.is_computed(id) =>
            {
                self.constant(id, &definition.function)
            }
            ValueKind::Definition(definition) if definition.is_recursive => {
                self.recursive(id, &definition.function)
            }
            ValueKind::Definition(definition) => {
                self.function(&definition.function, value.scheme.ty)
            }
            ValueKind::Forward { instance, site } => {
                let Target::Value(given) = instance.target else {
                    unreachable!("a module gives one of its values")
                };
                self.forward(id, given, *site)
            }
            _ => unreachable!("only definitions and forwards are items"),
        }
    }

    /// A constant with a size parameter counts as a function, called at each use.
    pub(super) fn is_computed(&self, id: ValueId) -> bool {
        let scheme = &self.program[id].scheme;
        !scheme.sizes.is_empty() && self.layouts.arrow(scheme.ty).is_none()
    }

    pub(super) fn signature(&mut self, id: ValueId) -> Rc<Modes> {
        if let Some(modes) = self.signatures.get(&id) {
            return modes.clone();
        }
        let modes = match self.program[id].kind {
            ValueKind::Linked(Link::Applied { application, inner }) => {
                self.applied(id, application, inner)
            }
            ValueKind::Linked(Link::Param) => self.specified(id, Release::Unpinned),
            ValueKind::Linked(Link::Spec) => self.specified(id, Release::Never),
            _ => self.declared_modes(id),
        };
        self.record(id, modes)
    }

    /// The modes that a `val` declares. A `*` on a constant means nothing.
    pub(super) fn declared_modes(&self, id: ValueId) -> Modes {
        let value = &self.program[id];
        let modes = self.written(value.written.unwrap_or(value.scheme.ty));
        if self.is_computed(id) { modes } else { modes.without_freshness() }
    }

    /// The abstract leaves of a constant are pinned to it.
    fn record(&mut self, id: ValueId, mut modes: Modes) -> Rc<Modes> {
        if !self.is_computed(id) {
            for (leaf, slot) in modes.leaves.iter_mut().zip(&*self.layouts.slots(modes.ty)) {
                if slot.is_abstract() {
                    let pin = self.pin_on(Pin { value: id, release: Release::Never }, slot);
                    *leaf = Mode { pins: vec![pin], ..Mode::new(None) };
                }
            }
        }
        let modes = Rc::new(modes);
        self.signatures.insert(id, modes.clone());
        modes
    }

    /// The value of a name from a module, at the type `ty`.
    pub(super) fn mention_value(&mut self, id: ValueId, ty: TypeId, span: Span) -> Aliases {
        if self.layouts.count(ty) == 0 {
            return Aliases::new();
        }
        let (modes, name) = (self.signature(id), Some(&self.program[id].name));
        if self.is_computed(id) {
            let pool = self.pool(name, SmallVec::new(), true, span);
            return self.results(&modes, ty, None, &Outcome { name, span, pool });
        }
        let (declared, slots) = (self.layouts.slots(modes.ty), self.layouts.slots(ty));
        let mut aliases = Aliases::new();
        for pairing in self.layouts.align(modes.ty, ty) {
            let (mode, kind) =
                (&modes.leaves[pairing.left.start], declared[pairing.left.start].kind);
            let set = match kind {
                Kind::Function => self.with_pins(Set::EMPTY, &mode.pins, name, span),
                Kind::Abstract(_) if !self.is_strict => {
                    self.body.graph.root(Root::Pin(mode.pins[0]), span)
                }
                _ => self.body.graph.root(Root::Global(id), span),
            };
            aliases.extend(slots[pairing.right].iter().map(|slot| {
                let arrow = mode.arrow.clone().or_else(|| Arrow::plain(&self.layouts, slot.ty));
                Leaf {
                    set,
                    callee: arrow
                        .map(|arrow| Rc::new(Callee { name: name.cloned(), arrow, flow: None })),
                }
            }));
        }
        aliases
    }

    /// What a constant has allocated outlives every call, so its functions are pinned wherever
    /// they would give that.
    fn constant(&mut self, id: ValueId, function: &Function) -> Modes {
        let body = &self.program[function.body];
        function.result.iter().for_each(|annotation| self.sizes(annotation));
        let aliases = self.expr(function.body);
        if aliases.iter().any(|leaf| leaf.callee.is_some()) {
            self.body.graph.pin_allocations(Pin { value: id, release: Release::Never });
        }
        let slots = self.layouts.slots(body.ty);
        let leaves = aliases.iter().zip(&*slots).map(|(leaf, slot)| {
            let arrow = leaf.callee.as_ref().map(|_| self.probe(leaf, slot.ty, body.span));
            let mode = Mode { allocates: false, ..Mode::new(arrow) };
            self.forbid_pins_if_strict(&mode, body.span);
            mode
        });
        let mut modes = Modes { leaves: leaves.collect(), ty: self.program[id].scheme.ty };
        // Another name for a function is as clean as it is, which applying it does not show.
        if let ExprKind::Instance(Instance { target: Target::Value(original), .. }) = body.kind
            && self.layouts.arrow(self.program[original].scheme.ty).is_some()
        {
            let original = self.signature(original);
            modes.inherit_cleanness(&self.layouts, &original);
        }
        let Some(annotation) = &function.result else { return modes };
        let modes = self.declare(annotation, &modes);
        // Futhark lets a `*` in a payload pass, and it promises nothing here.
        if modes.leaves.iter().zip(&*slots).any(|(leaf, slot)| leaf.is_fresh && !slot.is_in_sum) {
            self.report(annotation.span, Problem::FreshConstant(id));
        }
        modes.without_freshness()
    }

    /// The rule Recur: assumes the best of the recursive calls, and weakens that until the body
    /// bears it out.
    fn recursive(&mut self, id: ValueId, function: &Function) -> Modes {
        let ty = self.program[id].scheme.ty;
        let mut result = match &function.result {
            Some(annotation) => self.written(annotation.written),
            None => Modes::plain(&self.layouts, self.program[function.body].ty),
        };
        result.change_leaves(false, &mut |leaf, _| {
            leaf.is_clean = true;
            leaf.is_fresh |= function.result.is_none();
        });
        let (mut assumed, errors) = (self.curry(function, ty, result), self.errors.len());
        loop {
            self.record(id, assumed.clone());
            let mut weakened = assumed.clone();
            weakened.weaken_to(&self.function(function, ty));
            if weakened == assumed {
                return assumed;
            }
            (assumed, self.body) = (weakened, Body::new());
            self.errors.truncate(errors);
        }
    }

    /// A `val`, for which a module written at `site` gives the value `given`.
    fn forward(&mut self, id: ValueId, given: ValueId, site: Span) -> Modes {
        let (declared, mut modes) = (self.declared_modes(id), (*self.signature(given)).clone());
        if self.is_computed(id) && !self.is_computed(given) {
            for leaf in modes.leaves.iter_mut().filter(|leaf| leaf.arrow.is_none()) {
                leaf.add_pins([Pin { value: given, release: Release::Never }]);
            }
        }
        if let Err(mismatch) = self.conform(&modes, &declared, site) {
            self.report(site, Problem::Mismatch { mismatch, spec: Some((id, given)) });
        }
        declared.with_marks_of(&self.layouts, &modes)
    }

    /// The rule Strict: a signature has no syntax for pins, so there may be none.
    pub(super) fn forbid_pins_if_strict(&mut self, mode: &Mode, span: Span) {
        if self.is_strict
            && let Some(pin) = mode.all_pins().first()
        {
            self.report(span, Problem::ConstantResult { constant: pin.value, is_strict: true });
        }
    }
}
