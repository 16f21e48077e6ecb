//! The alias sets of one definition, as a graph.
//!
//! A [`Set`] is a node. A root stands for storage, and any other node is the union of its
//! parents. A union therefore takes constant time however large the sets are, and the path
//! from a set to one of its roots is the explanation of why it aliases that root.
//!
//! Killing a root marks every set that contains it, so asking whether a set is dead takes
//! constant time too. Listing a set's roots walks its ancestors, which is paid for by killing
//! them next. The graph has cycles wherever the rules ask for a least fixed point.

use std::collections::VecDeque;
use std::ops::Index;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::fix::Site;
use super::signature::Pin;
use crate::diagnostics::Span;
use crate::hir::{Name, ValueId, VarId};

/// Sets are ordered by age, so those made inside a function or a loop come after the others.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Set(u32);

/// A consumption, by its position among those of the definition.
pub(super) type Cause = usize;

#[derive(Clone, Debug)]
pub(super) enum Origin {
    Root(Root),
    Step(Step),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Root {
    /// An allocation, a leaf of a consuming parameter, or a loop's placeholder.
    Owned,
    /// A leaf of any other parameter.
    Observed,
    /// An array in this constant.
    Global(ValueId),
    Pin(Pin),
}

/// How a set comes from its parents.
#[derive(Clone, Debug)]
pub(super) enum Step {
    /// A leaf of a variable, and where a `copy` would give it storage of its own.
    Name {
        var: VarId,
        leaf: usize,
        site: Option<Site>,
    },
    View,
    /// A nonfresh result, with the name of the function if it has one.
    Call(Option<Name>),
    Branch,
    Closure,
    Loop,
    /// Nothing that the user wrote.
    Union,
}

/// Whether a set has the element `self`: whether the hidden parts of its value may overlap.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Tangle {
    Yes,
    /// Only if this function of a functor's parameter is not clean.
    Unless(ValueId),
    No,
    AsParents,
}

#[derive(Debug)]
pub(super) struct Node {
    pub origin: Origin,
    pub span: Span,
    pub killed_by: Option<Cause>,
    tangle: Tangle,
    parents: SmallVec<[Set; 2]>,
    children: SmallVec<[Set; 2]>,
    last_walk: u32,
}

/// A moment to which the deaths can be undone.
#[derive(Clone, Copy)]
pub(super) struct Mark {
    deaths: usize,
    /// The first set made since.
    pub first_set: Set,
}

/// Where a walk over ancestors ended.
#[derive(Default)]
pub(super) struct Ancestors {
    pub roots: SmallVec<[Set; 4]>,
    /// The sets that the walk was told not to enter.
    pub frontier: SmallVec<[Set; 4]>,
}

pub(super) struct Graph {
    nodes: Vec<Node>,
    deaths: Vec<Set>,
    walks: u32,
    has_lasting_roots: bool,
    /// How many times a set has been made, killed or walked through.
    pub work: usize,
}

impl Set {
    /// The closure of a function that has captured nothing. Every other set of a value has a root.
    pub(super) const EMPTY: Self = Self(0);

    /// How many sets were made between `first` and this one.
    pub(super) fn since(self, first: Self) -> Option<usize> {
        self.0.checked_sub(first.0).map(|distance| distance as usize)
    }
}

impl Graph {
    pub(super) fn new() -> Self {
        let mut graph = Self {
            nodes: Vec::new(),
            deaths: Vec::new(),
            walks: 0,
            has_lasting_roots: false,
            work: 0,
        };
        graph.open(Step::Union, Tangle::No, Span::default());
        graph
    }

    pub(super) fn next_set(&self) -> Set {
        Set(self.nodes.len() as u32)
    }

    pub(super) fn sets(&self) -> impl Iterator<Item = Set> + use<> {
        (0..self.next_set().0).map(Set)
    }

    /// Whether any root is a constant or a pin.
    pub(super) fn has_lasting_roots(&self) -> bool {
        self.has_lasting_roots
    }

    pub(super) fn root(&mut self, root: Root, span: Span) -> Set {
        self.has_lasting_roots |= matches!(root, Root::Global(_) | Root::Pin(_));
        self.add(Origin::Root(root), Tangle::AsParents, span)
    }

    /// The union of `parents`.
    pub(super) fn derive(
        &mut self,
        step: Step,
        span: Span,
        parents: impl IntoIterator<Item = Set>,
    ) -> Set {
        let mut parents = parents.into_iter().filter(|&parent| parent != Set::EMPTY).peekable();
        if parents.peek().is_none() {
            return Set::EMPTY;
        }
        let set = self.open(step, Tangle::AsParents, span);
        parents.for_each(|parent| self.include(set, parent));
        set
    }

    /// `set` with the element `self` added or dropped.
    pub(super) fn with_tangle(&mut self, set: Set, tangle: Tangle, span: Span) -> Set {
        let changed = self.open(Step::Union, tangle, span);
        self.include(changed, set);
        changed
    }

    /// A set whose parents are still to be included.
    pub(super) fn open(&mut self, step: Step, tangle: Tangle, span: Span) -> Set {
        self.add(Origin::Step(step), tangle, span)
    }

    /// Adds `parent` to `set` and to all that has been derived from it.
    pub(super) fn include(&mut self, set: Set, parent: Set) {
        if parent != Set::EMPTY && parent != set {
            self.node(set).parents.push(parent);
            self.node(parent).children.push(set);
        }
    }

    /// Replaces a loop's placeholder, wherever it has gone, by the union of `values`.
    pub(super) fn substitute(&mut self, placeholder: Set, values: impl Iterator<Item = Set>) {
        self.node(placeholder).origin = Origin::Step(Step::Loop);
        values.for_each(|value| self.include(placeholder, value));
    }

    /// Turns all storage allocated so far into `pin`.
    pub(super) fn pin_allocations(&mut self, pin: Pin) {
        self.has_lasting_roots = true;
        for node in &mut self.nodes {
            if let Origin::Root(root @ Root::Owned) = &mut node.origin {
                *root = Root::Pin(pin);
            }
        }
    }

    fn add(&mut self, origin: Origin, tangle: Tangle, span: Span) -> Set {
        let (set, (parents, children)) = (self.next_set(), Default::default());
        self.work += 1;
        self.nodes.push(Node {
            origin,
            span,
            killed_by: None,
            tangle,
            parents,
            children,
            last_walk: 0,
        });
        set
    }

    fn node(&mut self, set: Set) -> &mut Node {
        &mut self.nodes[set.0 as usize]
    }

    pub(super) fn is_dead(&self, set: Set) -> bool {
        self[set].killed_by.is_some()
    }

    /// Kills `set` and all that has been derived from it.
    pub(super) fn kill(&mut self, set: Set, cause: Cause) {
        let mut pending: SmallVec<[Set; 8]> = [set].into_iter().collect();
        while let Some(set) = pending.pop() {
            self.work += 1;
            let node = &mut self.nodes[set.0 as usize];
            if node.killed_by.is_none() {
                node.killed_by = Some(cause);
                pending.extend_from_slice(&node.children);
                self.deaths.push(set);
            }
        }
    }

    pub(super) fn mark(&self) -> Mark {
        Mark { deaths: self.deaths.len(), first_set: self.next_set() }
    }

    /// The roots that have died since `mark`.
    pub(super) fn kills_since(&self, mark: Mark) -> impl Iterator<Item = (Set, Cause)> {
        let roots = self.deaths[mark.deaths..]
            .iter()
            .filter(|&&set| matches!(self[set].origin, Origin::Root(_)));
        roots.filter_map(|&root| Some((root, self[root].killed_by?)))
    }

    pub(super) fn revive_since(&mut self, mark: Mark) {
        for set in self.deaths.drain(mark.deaths..) {
            self.nodes[set.0 as usize].killed_by = None;
        }
    }

    /// Walks up from `sets`, through the sets for which `enter` holds.
    pub(super) fn ancestors(
        &mut self,
        sets: impl IntoIterator<Item = Set>,
        enter: impl Fn(Set, &Node) -> bool,
    ) -> Ancestors {
        let mut found = Ancestors::default();
        self.walks += 1;
        let mut pending: SmallVec<[Set; 8]> = sets.into_iter().collect();
        while let Some(set) = pending.pop() {
            self.work += 1;
            let node = &mut self.nodes[set.0 as usize];
            if set == Set::EMPTY || std::mem::replace(&mut node.last_walk, self.walks) == self.walks
            {
                continue;
            }
            match node.origin {
                _ if !enter(set, node) => found.frontier.push(set),
                Origin::Root(_) => found.roots.push(set),
                Origin::Step(_) => pending.extend_from_slice(&node.parents),
            }
        }
        found
    }

    /// The ancestors that may give one of `sets` the element `self`, among those where `enter` holds.
    pub(super) fn tangles(
        &mut self,
        sets: impl IntoIterator<Item = Set>,
        enter: impl Fn(Set, &Node) -> bool,
    ) -> Vec<(Set, Tangle)> {
        let found =
            self.ancestors(sets, |set, node| enter(set, node) && node.tangle == Tangle::AsParents);
        let entered = found.frontier.into_iter().filter(|&set| enter(set, &self[set]));
        entered.map(|set| (set, self[set].tangle)).filter(|found| found.1 != Tangle::No).collect()
    }

    /// A shortest way down to `set` from an ancestor for which `is_goal` holds.
    pub(super) fn descent(
        &self,
        set: Set,
        mut is_goal: impl FnMut(Set) -> bool,
    ) -> Option<Vec<Set>> {
        let mut child_of = FxHashMap::from_iter([(set, None)]);
        let mut pending = VecDeque::from([set]);
        while let Some(set) = pending.pop_front() {
            if is_goal(set) {
                return Some(std::iter::successors(Some(set), |set| child_of[set]).collect());
            }
            for &parent in &self[set].parents {
                child_of.entry(parent).or_insert_with(|| {
                    pending.push_back(parent);
                    Some(set)
                });
            }
        }
        None
    }
}

impl Index<Set> for Graph {
    type Output = Node;

    fn index(&self, set: Set) -> &Node {
        &self.nodes[set.0 as usize]
    }
}
