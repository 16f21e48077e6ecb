//! Proves that nothing reads storage that an in-place update has overwritten.
//!
//! The pass takes typed HIR one definition at a time, and knows other definitions only by their
//! [signatures](signature). It changes nothing: an update that cannot be proved safe is an
//! error, never a copy. `docs/aliasing.md` states the rules, and comments here call them by name.
//!
//! A value is a list of [leaves](layout), each with an alias set in a [graph]. The invariant
//! is that two leaves which share storage have a root in common, or can neither be consumed.
//!
//! | File | Rules |
//! |---|---|
//! | [`ownership`] | Owned, Dead, Held |
//! | [`expr`] | Fresh, View, Update |
//! | [`join`], [`loops`], [`block`] | Join, Loop, Do |
//! | [`function`] | Result, Infer, Closure, Global, Clean |
//! | [`call`], [`apply`] | Disjoint, Saturate, Match; Call, Self |
//! | [`flow`] | Flow, Stage |
//! | [`items`], [`functor`] | Recur, Pin |
//! | [`scalar`], [`storage`] | Scalar |
//!
//! [`explain`] turns a broken rule into an [`error`], with a [`fix`].

mod apply;
mod block;
mod call;
mod error;
mod explain;
mod expr;
mod fix;
mod flow;
mod function;
mod functor;
mod graph;
mod items;
mod join;
mod layout;
mod loops;
mod ownership;
mod pattern;
mod report;
mod scalar;
mod signature;
mod storage;
#[cfg(test)]
mod tests;

use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use self::block::Target;
use self::error::Error;
use self::flow::Flow;
use self::functor::Requirements;
use self::graph::{Graph, Set};
use self::layout::Layouts;
use self::ownership::{Boundary, Consumption, Scope, Use};
use self::signature::{Arrow, Modes};
use self::storage::Storage;
use super::{AbstractId, Item, Name, PatId, Program, TypeParamId, ValueId, VarId};
use crate::diagnostics::{Diagnostic, SourceMap, Span};

/// Checks every definition. With `is_strict`, only written signatures count.
pub(crate) fn check(
    program: &Program,
    sources: &SourceMap,
    is_strict: bool,
) -> Result<(), Vec<Diagnostic>> {
    Checker::new(program, sources, is_strict).run(|_, _| {})
}

/// Like [`check`], and lists the signature and the alias sets of each of the user's definitions.
pub(crate) fn describe(
    program: &Program,
    sources: &SourceMap,
    is_strict: bool,
) -> Result<String, Vec<Diagnostic>> {
    let mut text = String::new();
    Checker::new(program, sources, is_strict)
        .run(|checker, value| checker.write_value(value, &mut text))?;
    Ok(text)
}

/// What the checker knows of a value: one entry for each leaf of its type.
type Aliases = SmallVec<[Leaf; 1]>;

#[derive(Clone, Debug)]
struct Leaf {
    /// For a function, its closure.
    set: Set,
    /// Present exactly if the leaf is a function.
    callee: Option<Rc<Callee>>,
}

#[derive(Debug)]
struct Callee {
    name: Option<Name>,
    /// The modes of the next argument, and of what follows.
    arrow: Rc<Arrow>,
    flow: Option<Flow>,
}

struct Checker<'a> {
    program: &'a Program,
    sources: &'a SourceMap,
    is_strict: bool,
    layouts: Layouts<'a>,
    signatures: FxHashMap<ValueId, Rc<Modes>>,
    requirements: Requirements,
    storages: FxHashMap<AbstractId, Storage>,
    /// While a definition is checked under the rule Scalar, where it failed without.
    presumes_numbers: Option<Span>,
    errors: Vec<Error>,
    body: Body,
}

/// The state of checking one definition.
struct Body {
    graph: Graph,
    /// The variables that have leaves.
    vars: FxHashMap<VarId, Aliases>,
    /// Those of each local function.
    type_params: FxHashMap<VarId, Arc<[TypeParamId]>>,
    /// Functions that may be named only in the one call that completes them.
    unsaturated: FxHashMap<VarId, Span>,
    /// The parameters of the sections whose operator consumes them. They count as starred.
    consuming_sections: FxHashSet<PatId>,
    /// Each place so far at which a set had to be alive.
    uses: Vec<Use>,
    consumptions: Vec<Consumption>,
    scope: Scope,
    /// The `do` blocks and their loops around the current statement.
    targets: Vec<Target>,
}

impl<'a> Checker<'a> {
    fn new(program: &'a Program, sources: &'a SourceMap, is_strict: bool) -> Self {
        Self {
            program,
            sources,
            is_strict,
            layouts: Layouts::new(program),
            signatures: FxHashMap::default(),
            requirements: Requirements::default(),
            storages: FxHashMap::default(),
            presumes_numbers: None,
            errors: Vec::new(),
            body: Body::new(),
        }
    }

    /// Calls `checked` on each value while its alias sets are still there.
    fn run(mut self, mut checked: impl FnMut(&mut Self, ValueId)) -> Result<(), Vec<Diagnostic>> {
        for &item in &self.program.order {
            if let Item::Value(value) = item {
                self.value(value);
                checked(&mut self, value);
            }
        }
        self.check_requirements();
        if self.errors.is_empty() {
            return Ok(());
        }
        self.errors.sort_by_key(|error| error.subject.span);
        Err(self.errors.iter().map(|error| error.word(self.program, self.sources)).collect())
    }
}

impl Body {
    fn new() -> Self {
        let (vars, type_params, unsaturated, uses, consumptions, targets) = Default::default();
        let scope = Scope { first_set: Set::EMPTY, boundary: Boundary::Function };
        Self {
            graph: Graph::new(),
            vars,
            type_params,
            unsaturated,
            consuming_sections: FxHashSet::default(),
            uses,
            consumptions,
            scope,
            targets,
        }
    }
}

impl From<Set> for Leaf {
    fn from(set: Set) -> Self {
        Self { set, callee: None }
    }
}

impl Leaf {
    /// A leaf of which nothing is known but its set and, if it is a function, its modes.
    fn new(set: Set, arrow: Option<Rc<Arrow>>) -> Self {
        Self { set, callee: arrow.map(|arrow| Rc::new(Callee { name: None, arrow, flow: None })) }
    }

    fn callee(&self) -> &Rc<Callee> {
        self.callee.as_ref().expect("a leaf of function type has modes")
    }
}
