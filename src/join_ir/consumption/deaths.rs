//! What has been consumed on the path being walked, and under which conditions.
//!
//! A `return` from inside a loop may consume an array that the code after the loop still
//! reads, because that code runs only if the return's flag is false. So a death keeps
//! *guards*: booleans that hold whenever it has happened. It does not count on a path that
//! is known to contradict one.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::join_ir::aliases::Root;
use crate::join_ir::{Atom, ValueId};

/// A boolean value, and what it is.
pub(super) type Fact = (ValueId, bool);

#[derive(Clone)]
pub(super) struct Death {
    pub(super) root: Root,
    /// The array that was consumed.
    pub(super) array: ValueId,
    /// It ends the arrays defined before this time.
    pub(super) time: u32,
    /// The conditions of the branches that it has left.
    conditions: SmallVec<[Fact; 2]>,
    /// What the joins that it has passed received along with it.
    flags: SmallVec<[Fact; 2]>,
}

#[derive(Default)]
pub(super) struct Deaths {
    /// In order of time, for each root.
    all: Vec<Death>,
    by_root: FxHashMap<Root, SmallVec<[usize; 2]>>,
    known: FxHashMap<ValueId, bool>,
    learned: Vec<ValueId>,
    /// The operand of each `not`.
    negations: FxHashMap<ValueId, ValueId>,
}

/// A point of the walk to return to.
#[derive(Clone, Copy)]
pub(super) struct Mark {
    deaths: usize,
    facts: usize,
}

impl Deaths {
    pub(super) fn kill(&mut self, root: Root, array: ValueId, time: u32) {
        let (conditions, flags) = Default::default();
        self.add(Death { root, array, time, conditions, flags });
    }

    pub(super) fn add(&mut self, death: Death) {
        self.by_root.entry(death.root).or_default().push(self.all.len());
        self.all.push(death);
    }

    /// The deaths of a root since `time` that this path allows.
    pub(super) fn of(&self, root: Root, time: u32) -> impl Iterator<Item = &Death> {
        let deaths = self.by_root.get(&root).into_iter().flatten().rev().map(|&at| &self.all[at]);
        deaths.take_while(move |death| death.time >= time).filter(|death| self.allows(death))
    }

    /// The deaths after `mark` that this path allows.
    pub(super) fn since(&self, mark: Mark) -> impl Iterator<Item = &Death> {
        self.all[mark.deaths..].iter().filter(|death| self.allows(death))
    }

    /// Whether a later test of a flag may yet rule the death out. A condition of the death
    /// becomes a flag on an edge that has it among its `args`.
    pub(super) fn is_undecided(&self, death: &Death, args: &[Atom]) -> bool {
        let is_open = |fact: &Fact| !self.known.contains_key(&fact.0);
        (!death.flags.is_empty() && death.flags.iter().all(is_open))
            || death.conditions.iter().any(|fact| is_open(fact) && args.contains(&fact.0.into()))
    }

    /// The death as it is after an edge that passes each atom to the value paired with it.
    pub(super) fn across(
        &self,
        death: &Death,
        condition: Option<Fact>,
        booleans: &[(Atom, ValueId)],
    ) -> Death {
        let value_of = |atom| match atom {
            Atom::Const(scalar) => Some(scalar.as_bool()),
            Atom::Value(value) => {
                let (value, polarity) = self.plain((value, true));
                let guard = death.guards().find(|guard| guard.0 == value).map(|guard| guard.1);
                guard.or(self.known.get(&value).copied()).map(|holds| holds == polarity)
            }
            Atom::Undef(_) => None,
        };
        let mut passed = death.clone();
        passed.conditions.extend(condition.map(|fact| self.plain(fact)));
        passed.flags.extend(booleans.iter().filter_map(|&(from, to)| Some((to, value_of(from)?))));
        passed
    }

    pub(super) fn note_negation(&mut self, result: ValueId, operand: ValueId) {
        self.negations.insert(result, operand);
    }

    pub(super) fn learn(&mut self, fact: Fact) {
        let (value, holds) = self.plain(fact);
        if let std::collections::hash_map::Entry::Vacant(unknown) = self.known.entry(value) {
            unknown.insert(holds);
            self.learned.push(value);
        }
    }

    pub(super) fn mark(&self) -> Mark {
        Mark { deaths: self.all.len(), facts: self.learned.len() }
    }

    pub(super) fn restore(&mut self, mark: Mark) {
        for death in self.all.drain(mark.deaths..) {
            self.by_root.entry(death.root).or_default().pop();
        }
        for value in self.learned.drain(mark.facts..) {
            self.known.remove(&value);
        }
    }

    fn allows(&self, death: &Death) -> bool {
        death.guards().all(|(value, holds)| self.known.get(value) != Some(&!holds))
    }

    /// The same fact about a value that is not a negation.
    fn plain(&self, mut fact: Fact) -> Fact {
        while let Some(&operand) = self.negations.get(&fact.0) {
            fact = (operand, !fact.1);
        }
        fact
    }
}

impl Death {
    fn guards(&self) -> impl Iterator<Item = &Fact> {
        self.conditions.iter().chain(&self.flags)
    }
}
