//! Checks the body of a function and infers its signature: the rules Result, Infer, Clean,
//! Closure and Global.

use std::rc::Rc;

use itertools::{Itertools, izip};

use super::error::{Conflict, Demand, Problem};
use super::graph::{Root, Step};
use super::layout::{Kind, Slot};
use super::ownership::{Boundary, Claim, Overlap, Scope, overlaps};
use super::signature::{Arrow, Mode, Modes, Pin, Release};
use super::{Aliases, Callee, Checker, Leaf};
use crate::diagnostics::Span;
use crate::hir::{Annotation, Function, Name, TypeId};

/// What the value of a body allows its signature to promise, and why no more.
pub(super) struct Summary {
    pub modes: Modes,
    claims: Vec<Claim>,
    overlaps: Vec<Overlap>,
}

impl Checker<'_> {
    /// The rule Closure: the set of a lambda or a local function unites what it mentions.
    pub(super) fn closure(
        &mut self,
        function: &Function,
        name: Option<&Name>,
        ty: TypeId,
        span: Span,
    ) -> Leaf {
        let (first_set, first_use) = (self.body.graph.next_set(), self.body.uses.len());
        if self.is_consuming_section(function) {
            self.body.consuming_sections.insert(function.params[0]);
        }
        let modes = self.function(function, ty);
        let inside = self.body.uses.split_off(first_use);
        let captures =
            inside.into_iter().filter(|used| used.set < first_set).unique_by(|used| used.set);
        self.body.uses.extend(captures);
        let captures = self.body.uses[first_use..].iter().map(|used| used.set);
        let set = self.body.graph.derive(Step::Closure, span, captures);

        let arrow =
            modes.function(&self.layouts).expect("a local function has a parameter").clone();
        Leaf { set, callee: Some(Rc::new(Callee { name: name.cloned(), arrow, flow: None })) }
    }

    /// Checks a function of type `ty`, and gives its modes.
    pub(super) fn function(&mut self, function: &Function, ty: TypeId) -> Modes {
        self.within(Boundary::Function, self.body.graph.next_set(), |checker| {
            for &pat in &function.params {
                let modes = checker.parameter_modes(pat);
                let consumes = modes.leaves.iter().any(|leaf| leaf.is_fresh);
                let aliases = checker.parameter(&modes, consumes, checker.program[pat].span);
                checker.bind(pat, &aliases, None);
            }
            function.result.iter().for_each(|annotation| checker.sizes(annotation));
            let aliases = checker.expr(function.body);
            let result = checker.result(function, &aliases);
            checker.curry(function, ty, result)
        })
    }

    /// The value of a parameter. A function in it is observed even if the rest is consumed.
    fn parameter(&mut self, modes: &Modes, consumes: bool, span: Span) -> Aliases {
        let leaf = |mode: &Mode| {
            let root = if consumes && mode.arrow.is_none() { Root::Owned } else { Root::Observed };
            Leaf::new(self.body.graph.root(root, span), mode.arrow.clone())
        };
        modes.leaves.iter().map(leaf).collect()
    }

    /// The modes of `function`, whose type is `ty`, given those of its result.
    pub(super) fn curry(&self, function: &Function, ty: TypeId, result: Modes) -> Modes {
        let types = std::iter::successors(Some(ty), |&ty| Some(self.layouts.arrow(ty)?.1));
        let params: Vec<_> = function.params.iter().zip(types).collect();
        params.into_iter().rfold(result, |result, (&pat, ty)| {
            let arrow = Arrow::new(self.parameter_modes(pat), result);
            Modes { ty, leaves: vec![Mode { allocates: false, ..Mode::new(Some(arrow)) }] }
        })
    }

    /// The rules Result and Global, for the value of the body of `function`.
    fn result(&mut self, function: &Function, aliases: &[Leaf]) -> Modes {
        let body = &self.program[function.body];
        let Summary { modes, claims, overlaps } =
            self.summarise(aliases, body.ty, self.body.scope, body.span);
        let declared = function.result.as_ref().map(|annotation| self.written(annotation.written));
        let is_starred =
            |leaf: usize| declared.as_ref().is_some_and(|declared| declared.leaves[leaf].is_fresh);
        let uses = self.uses_of(function.body, aliases);

        for (leaf, (claim, mode, &used)) in izip!(&claims, &modes.leaves, &uses).enumerate() {
            let global = claim.global.filter(|_| mode.arrow.is_none() || self.is_strict);
            if let Some((constant, root)) = global {
                self.report_constant_result(used, constant, root);
            } else if is_starred(leaf) {
                self.require_owned(claim, used, Demand::FreshResult);
            } else {
                self.forbid_pins_if_strict(mode, used.span);
            }
        }
        if let Some(&(first, second, root)) =
            overlaps.iter().find(|&&(a, b, _)| is_starred(a) || is_starred(b))
        {
            self.report_overlap(uses[first], uses[second], root, Conflict::FreshResult);
        }
        match &function.result {
            Some(annotation) => self.declare(annotation, &modes),
            None => modes,
        }
    }

    /// The modes that `annotation` declares for a value with the `inferred` ones.
    pub(super) fn declare(&mut self, annotation: &Annotation, inferred: &Modes) -> Modes {
        let declared = self.written(annotation.written);
        if let Err(mismatch) =
            self.conform(inferred, &declared.clone().without_freshness(), annotation.span)
        {
            self.report(annotation.span, Problem::Mismatch { mismatch, spec: None });
        }
        declared.with_marks_of(&self.layouts, inferred)
    }

    /// The rules Infer and Clean: a leaf is both fresh and clean if it is owned but for its
    /// pins, and overlaps no other leaf.
    pub(super) fn summarise(
        &mut self,
        aliases: &[Leaf],
        ty: TypeId,
        scope: Scope,
        span: Span,
    ) -> Summary {
        let slots = self.layouts.slots(ty);
        let claims: Vec<_> = aliases
            .iter()
            .zip(&*slots)
            .map(|(leaf, slot)| self.claim(leaf.set, slot, scope))
            .collect();
        let overlaps =
            overlaps(&claims.iter().map(|claim| claim.roots.clone()).collect_vec(), &slots);
        let mut leaves: Vec<_> = izip!(aliases, &*slots, &claims)
            .map(|(leaf, slot, claim)| self.infer(leaf, slot, claim, span))
            .collect();
        for leaf in overlaps.iter().flat_map(|&(first, second, _)| [first, second]) {
            let mode = &mut leaves[leaf];
            (mode.is_fresh, mode.is_clean, mode.clean_if) = (false, false, Vec::new());
        }
        Summary { modes: Modes { ty, leaves }, claims, overlaps }
    }

    fn infer(&mut self, leaf: &Leaf, slot: &Slot, claim: &Claim, span: Span) -> Mode {
        let is_owned = claim.fault.is_none() && claim.if_clean.is_empty();
        let mut mode =
            Mode { is_fresh: is_owned, is_clean: is_owned && !self.is_strict, ..Mode::new(None) };
        if claim.fault.is_none() {
            mode.clean_if = claim.if_clean.iter().copied().sorted().dedup().collect();
        }
        if slot.kind == Kind::Function {
            // The pins of a closure are recorded on the results that they reach.
            mode.arrow = Some(self.probe(leaf, slot.ty, span));
            mode.allocates = !claim.roots.is_empty();
        } else {
            let global = claim.global.map(|(value, _)| Pin { value, release: Release::Never });
            let pins = claim.pins.iter().map(|&(pin, _)| pin).chain(global);
            mode.add_pins(pins.map(|pin| self.pin_on(pin, slot)));
        }
        mode
    }

    /// Infers the modes of a function value of type `ty`, by applying it to an observed argument.
    pub(super) fn probe(&mut self, function: &Leaf, ty: TypeId, span: Span) -> Rc<Arrow> {
        let (param, result) = self.layouts.arrow(ty).expect("only a function is probed");
        let arrow = &function.callee().arrow;
        let (consumes, param) = (arrow.consumes, arrow.param.transfer(&self.layouts, param));
        let scope = Scope { first_set: self.body.graph.next_set(), boundary: Boundary::Function };
        let argument = self.parameter(&param, false, span);
        let aliases = self.apply(function, ty, &[argument], span);
        Rc::new(Arrow {
            consumes,
            param,
            result: self.summarise(&aliases, result, scope, span).modes,
        })
    }
}
