//! Sets of storage roots, and how the values that leave a piece of code share them.
//!
//! A root made inside the code means nothing outside, except that the values that hold it
//! may share storage. Keeping only that fact keeps sets small along any chain of joins.

use std::collections::{BTreeMap, BTreeSet};

use smallvec::SmallVec;

/// Stands for some storage. Roots are numbered in the order in which they are met, so those
/// made inside a statement are greater than all that exist before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Root(pub(super) u32);

impl Root {
    /// Constants and read-only data.
    pub(crate) const STATIC: Self = Self(0);

    pub(super) fn of_param(position: usize) -> Self {
        Self(position as u32 + 1)
    }

    /// The position of the parameter that this root stands for, if there are that many.
    pub(super) fn position(self) -> Option<usize> {
        (self.0 as usize).checked_sub(1)
    }

    /// Gives this root, and advances to the next.
    pub(super) fn mint(&mut self) -> Self {
        std::mem::replace(self, Self(self.0 + 1))
    }
}

/// In ascending order, without repeats.
pub(crate) type Roots = SmallVec<[Root; 4]>;

pub(super) fn union<'a>(sets: impl IntoIterator<Item = &'a [Root]>) -> Roots {
    let mut roots: Roots = sets.into_iter().flatten().copied().collect();
    roots.sort_unstable();
    roots.dedup();
    roots
}

/// Whether two sets of roots have one in common.
pub(crate) fn intersect(a: &[Root], b: &[Root]) -> bool {
    let (few, many) = if a.len() <= b.len() { (a, b) } else { (b, a) };
    few.iter().any(|root| many.binary_search(root).is_ok())
}

/// What a list of values may share, over all the edges that deliver it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Sharing {
    /// For each position, the roots from outside.
    pub(super) outer: Vec<Roots>,
    /// The sets of positions that may hold one root from inside.
    groups: BTreeSet<SmallVec<[usize; 2]>>,
}

impl Sharing {
    pub(super) fn new(positions: usize) -> Self {
        Self { outer: vec![Roots::new(); positions], groups: BTreeSet::new() }
    }

    pub(super) fn add_edge(
        &mut self,
        values: impl IntoIterator<Item = impl AsRef<[Root]>>,
        is_outer: impl Fn(Root) -> bool,
    ) {
        let mut holders: BTreeMap<Root, SmallVec<[usize; 2]>> = BTreeMap::new();
        for (position, (roots, outer)) in values.into_iter().zip(&mut self.outer).enumerate() {
            let (outside, inside): (Roots, Roots) =
                roots.as_ref().iter().copied().partition(|&root| is_outer(root));
            inside.into_iter().for_each(|root| holders.entry(root).or_default().push(position));
            if !outside.is_empty() {
                *outer = union([&outer[..], &outside]);
            }
        }
        self.groups.extend(holders.into_values());
    }

    /// The roots of each position. A group gets a new root unless its members share one.
    pub(super) fn settle(self, next: &mut Root) -> Vec<Roots> {
        let Self { outer: mut sets, groups } = self;
        let (shared, alone): (Vec<_>, Vec<_>) = groups.iter().partition(|group| group.len() > 1);
        for group in shared.into_iter().chain(alone) {
            let is_common = |root| group.iter().all(|&at| sets[at].binary_search(root).is_ok());
            if !sets[group[0]].iter().any(is_common) {
                let root = next.mint();
                group.iter().for_each(|&at| sets[at].push(root));
            }
        }
        sets
    }
}
