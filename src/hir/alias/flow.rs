//! Aliases that follow from a polymorphic signature: the rules Flow and Stage.
//!
//! A function cannot make a value of a type variable. It can only pass one on, copy it, take it
//! out of an array or an abstract value, or get it from a function argument. So a result of that
//! type aliases only these *sources*, and `xs |> map f` is as fresh as `map f xs`.
//!
//! The sets of a variable stay open while the sources are gathered. A function argument is
//! therefore applied once, and including its results in them gives the least fixed point.

use std::rc::Rc;
use std::sync::Arc;

use super::apply::Outcome;
use super::graph::{Step, Tangle};
use super::layout::{Kind, Layouts, Slot};
use super::signature::{Arrow, Mode, Modes};
use super::{Aliases, Callee, Checker, Leaf};
use crate::hir::{Arguments, Liftedness, TypeId, TypeParamId};

/// A polymorphic function's progress through its arguments.
#[derive(Clone, Debug)]
pub(super) struct Flow {
    signature: Rc<Arrow>,
    variables: Arc<[TypeParamId]>,
    instantiation: Arc<[TypeId]>,
    arguments: Vec<Argument>,
    /// What an earlier partial application may have computed and kept.
    kept: Option<Rc<Sources>>,
}

#[derive(Clone, Debug)]
struct Argument {
    /// Its parameter is the declared one.
    arrow: Rc<Arrow>,
    ty: TypeId,
    aliases: Aliases,
}

/// The sources of each type variable in one application.
#[derive(Debug)]
pub(super) struct Sources(Vec<Variable>);

#[derive(Debug)]
struct Variable {
    id: TypeParamId,
    is_present: bool,
    /// Shaped like its instantiation.
    leaves: Aliases,
    /// A function keeps its own modes only if no other function can take its place.
    keeps_modes: bool,
}

impl Flow {
    /// Flow applies if every function type in the signature is a whole parameter that takes no
    /// functions. An abstract type that may hide a function counts as one.
    fn new(
        checker: &Checker,
        signature: &Rc<Arrow>,
        variables: &Arc<[TypeParamId]>,
        instantiation: &Arc<[TypeId]>,
    ) -> Option<Self> {
        let layouts = &checker.layouts;
        let is_data = |modes: &Modes| {
            layouts.slots(modes.ty).iter().all(|slot| match slot.kind {
                Kind::Abstract(id) => checker.program[id].liftedness != Liftedness::Lifted,
                kind => kind != Kind::Function,
            })
        };
        let takes_only = |arrow: &Rc<Arrow>, is_allowed: &dyn Fn(&Modes) -> bool| {
            arrow.spine(layouts).all(|arrow| is_allowed(&arrow.param))
                && is_data(final_result(layouts, arrow))
        };
        let is_parameter = |param: &Modes| match param.function(layouts) {
            Some(function) => takes_only(function, &is_data),
            None => is_data(param),
        };
        let applies = !variables.is_empty() && takes_only(signature, &is_parameter);
        applies.then(|| Self {
            signature: signature.clone(),
            variables: variables.clone(),
            instantiation: instantiation.clone(),
            arguments: Vec::new(),
            kept: None,
        })
    }

    pub(super) fn receive(&mut self, arrow: Rc<Arrow>, ty: TypeId, aliases: Aliases) {
        self.arguments.push(Argument { arrow, ty, aliases });
    }

    pub(super) fn keeping(self, sources: Option<Sources>) -> Self {
        Self { kept: sources.map(Rc::new).or(self.kept), ..self }
    }

    /// How many leaves of the signature can give a value of `variable`.
    fn count_sources(&self, layouts: &Layouts, variable: TypeParamId) -> usize {
        let given =
            self.signature.spine(layouts).map(|arrow| match arrow.param.function(layouts) {
                Some(function) => final_result(layouts, function).ty,
                None => arrow.param.ty,
            });
        layouts.concatenate(given).iter().filter(|slot| layouts.mentions(slot.ty, variable)).count()
    }
}

impl Checker<'_> {
    /// Starts Flow for the value of a name that has the type parameters `variables`.
    pub(super) fn instantiate(
        &self,
        mut aliases: Aliases,
        variables: &Arc<[TypeParamId]>,
        args: &Arguments,
    ) -> Aliases {
        if let [Leaf { callee: Some(callee), .. }] = &mut aliases[..]
            && let Some(flow) = Flow::new(self, &callee.arrow, variables, &args.types)
        {
            *callee = Rc::new(Callee {
                name: callee.name.clone(),
                arrow: callee.arrow.clone(),
                flow: Some(flow),
            });
        }
        aliases
    }

    /// Gathers the sources in the arguments so far, and adds to the pool what is computed from them.
    pub(super) fn flow(&mut self, flow: &Flow, outcome: &Outcome) -> Sources {
        let mut sources = self.open_sources(flow, outcome);
        let mut functions = Vec::new();
        for argument in &flow.arguments {
            match argument.arrow.param.function(&self.layouts) {
                Some(declared) => functions.push((declared, argument)),
                None => {
                    self.give(&mut sources, argument.arrow.param.ty, argument.ty, &argument.aliases)
                }
            }
        }
        while let Some(ready) =
            functions.iter().position(|(declared, _)| sources.has_inputs(&self.layouts, declared))
        {
            let (declared, function) = functions.swap_remove(ready);
            self.apply_argument(declared, function, &mut sources, outcome);
        }
        sources
    }

    fn open_sources(&mut self, flow: &Flow, outcome: &Outcome) -> Sources {
        let variable = |(position, (&id, &ty)): (usize, (&TypeParamId, &TypeId))| {
            let slots = self.layouts.slots(ty);
            let kept = flow.kept.as_ref().map(|kept| &kept.0[position]);
            let open = |(leaf, slot): (usize, &Slot)| {
                let tangle = if slot.is_abstract() { Tangle::AsParents } else { Tangle::No };
                let set =
                    self.body.graph.open(Step::Call(outcome.name.cloned()), tangle, outcome.span);
                let Some(kept) = kept else {
                    return Leaf::new(set, Arrow::plain(&self.layouts, slot.ty));
                };
                self.body.graph.include(set, kept.leaves[leaf].set);
                Leaf { set, ..kept.leaves[leaf].clone() }
            };
            let leaves = slots.iter().enumerate().map(open).collect();
            let has_functions = slots.iter().any(|slot| slot.kind == Kind::Function);
            let keeps_modes = has_functions && flow.count_sources(&self.layouts, id) == 1;
            Variable {
                id,
                is_present: kept.is_some_and(|kept| kept.is_present),
                leaves,
                keeps_modes,
            }
        };
        Sources(flow.variables.iter().zip(&*flow.instantiation).enumerate().map(variable).collect())
    }

    /// Adds a value of type `ty`, whose declared type is `declared`, to the sources.
    fn give(&mut self, sources: &mut Sources, declared: TypeId, ty: TypeId, aliases: &[Leaf]) {
        let slots = self.layouts.slots(declared);
        for pairing in self.layouts.align(declared, ty) {
            let (slot, given) = (&slots[pairing.left.start], &aliases[pairing.right]);
            for variable in &mut sources.0 {
                if slot.kind == Kind::Variable(variable.id) {
                    for (leaf, given) in variable.leaves.iter_mut().zip(given) {
                        if variable.keeps_modes && !variable.is_present {
                            leaf.callee.clone_from(&given.callee);
                        }
                        let span = self.body.graph[leaf.set].span;
                        let set = if variable.keeps_modes {
                            given.set
                        } else {
                            self.exposed(given, span)
                        };
                        self.body.graph.include(leaf.set, set);
                    }
                } else if self.layouts.mentions(slot.ty, variable.id) {
                    let (graph, container) = (&mut self.body.graph, given[0].set);
                    let tangle = if slot.is_abstract() { Tangle::Yes } else { Tangle::No };
                    let element = graph.with_tangle(container, tangle, graph[container].span);
                    variable.leaves.iter().for_each(|leaf| graph.include(leaf.set, element));
                } else {
                    continue;
                }
                variable.is_present = true;
            }
        }
    }

    /// Applies a function argument as the callee might. Inputs that are just a variable get
    /// its sources, and the others get the pool.
    fn apply_argument(
        &mut self,
        declared: &Rc<Arrow>,
        function: &Argument,
        sources: &mut Sources,
        outcome: &Outcome,
    ) {
        let output = final_result(&self.layouts, declared).ty;
        if !sources.0.iter().any(|variable| self.layouts.mentions(output, variable.id)) {
            return;
        }
        let (mut ty, mut args) = (function.ty, Vec::new());
        for arrow in declared.spine(&self.layouts).cloned().collect::<Vec<_>>() {
            let param;
            (param, ty) = self.layouts.arrow(ty).expect("the argument is a function");
            let (declared_slots, slots) =
                (self.layouts.slots(arrow.param.ty), self.layouts.slots(param));
            let mut arg = Aliases::new();
            for pairing in self.layouts.align(arrow.param.ty, param) {
                match sources.variable(&declared_slots[pairing.left.start]) {
                    Some(variable) => arg.extend(variable.leaves.iter().cloned()),
                    None => arg.push(self.result_leaf(
                        &Mode::new(None),
                        &slots[pairing.right.start],
                        outcome,
                    )),
                }
            }
            args.push(arg);
        }
        let result = self.apply(&function.aliases[0], function.ty, &args, outcome.span);
        for leaf in &result {
            self.body.graph.include(outcome.pool, leaf.set);
        }
        self.give(sources, output, ty, &result);
    }
}

impl Sources {
    /// The value of a result that is declared as just a variable, unless nothing gives one.
    pub(super) fn of(&self, declared: &Slot) -> Option<&Aliases> {
        self.variable(declared)
            .filter(|variable| variable.is_present)
            .map(|variable| &variable.leaves)
    }

    fn variable(&self, declared: &Slot) -> Option<&Variable> {
        self.0.iter().find(|variable| declared.kind == Kind::Variable(variable.id))
    }

    /// Whether the callee has all that it needs to apply `function`.
    fn has_inputs(&self, layouts: &Layouts, function: &Rc<Arrow>) -> bool {
        let is_available = |slot: &Slot| {
            slot.is_in_sum || self.variable(slot).is_none_or(|variable| variable.is_present)
        };
        function.spine(layouts).all(|arrow| layouts.slots(arrow.param.ty).iter().all(is_available))
    }
}

/// What a curried function gives once it has all its arguments.
fn final_result<'a>(layouts: &Layouts, function: &'a Arrow) -> &'a Modes {
    function.result.function(layouts).map_or(&function.result, |next| final_result(layouts, next))
}
