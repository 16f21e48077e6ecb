//! Merges the ways in which control reaches one point: the rule Join.

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use super::graph::{Cause, Mark, Root, Set, Step, Tangle};
use super::{Aliases, Checker, Leaf};
use crate::diagnostics::Span;

/// One way to reach a point: what it consumed, and the values that it brings.
pub(super) struct Path {
    pub kills: Vec<(Set, Cause)>,
    pub aliases: Aliases,
    /// For each leaf, what has consumed it. Only a `var` can arrive dead.
    pub killers: SmallVec<[Option<Cause>; 1]>,
    /// The number of uses before its end.
    pub time: usize,
}

impl Checker<'_> {
    /// Checks one arm of a branch, and goes back to the state before it.
    /// `check` gives the arm's values, unless it ends in a jump.
    pub(super) fn arm(&mut self, check: impl FnOnce(&mut Self) -> Option<Aliases>) -> Option<Path> {
        let mark = self.body.graph.mark();
        let path = check(self).map(|aliases| self.path(mark, aliases));
        self.body.graph.revive_since(mark);
        path
    }

    /// The way from `mark` to here.
    pub(super) fn path(&self, mark: Mark, aliases: Aliases) -> Path {
        let graph = &self.body.graph;
        let killers: SmallVec<_> = aliases.iter().map(|leaf| graph[leaf.set].killed_by).collect();
        // Storage allocated on the way has no other name than the values that are brought.
        let brings_dead = killers.iter().any(Option::is_some);
        let kills =
            graph.kills_since(mark).filter(|&(root, _)| brings_dead || root < mark.first_set);
        Path { kills: kills.collect(), aliases, killers, time: self.body.uses.len() }
    }

    pub(super) fn replay(&mut self, path: &Path) {
        for &(root, cause) in &path.kills {
            self.body.graph.kill(root, cause);
        }
    }

    /// Kills what any of `paths` kills, and unites their values leaf by leaf. A value is alive
    /// if it is on every path, so a root that another path kills is replaced by a new one.
    pub(super) fn join(&mut self, paths: Vec<Path>, span: Span) -> Aliases {
        paths.iter().for_each(|path| self.replay(path));
        let graph = &mut self.body.graph;
        let mut holders: IndexMap<Set, Vec<Set>, FxBuildHasher> = IndexMap::default();
        let join_leaf = |leaf: usize| {
            if let Some(path) = paths.iter().find(|path| path.killers[leaf].is_some()) {
                return path.aliases[leaf].clone();
            }
            let sets = paths.iter().map(|path| path.aliases[leaf].set);
            let first = &paths[0].aliases[leaf];
            if sets.clone().all_equal() && !graph.is_dead(first.set) {
                return first.clone();
            }
            let tangles = graph.tangles(sets.clone(), |_, node| node.killed_by.is_some());
            let joined = graph.open(Step::Branch, Tangle::AsParents, span);
            for tangle in tangles.into_iter().map(|(_, tangle)| tangle).unique() {
                let kept = graph.with_tangle(Set::EMPTY, tangle, span);
                graph.include(joined, kept);
            }
            let ancestors = graph.ancestors(sets, |_, node| node.killed_by.is_some());
            ancestors.frontier.into_iter().for_each(|alive| graph.include(joined, alive));
            ancestors
                .roots
                .into_iter()
                .for_each(|dead| holders.entry(dead).or_default().push(joined));
            Leaf { set: joined, callee: first.callee.clone() }
        };
        let joined = (0..paths[0].aliases.len()).map(join_leaf).collect();

        // Roots held by the same leaves can no longer be told apart. Giving them one successor
        // keeps the sets of a long chain of conditional updates small.
        for leaves in holders.values().unique() {
            let successor = graph.root(Root::Owned, span);
            leaves.iter().for_each(|&leaf| graph.include(leaf, successor));
        }
        joined
    }
}
