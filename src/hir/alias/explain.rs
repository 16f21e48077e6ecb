//! Gathers the facts of an error from the graph: who aliases whom, by which steps, and which
//! `copy` would part them.

use rustc_hash::FxHashSet;

use super::Checker;
use super::error::{Chain, Conflict, Demand, Error, Link, Problem, Subject, Via};

use super::fix::Site;
use super::graph::{Cause, Origin, Root, Set, Step};
use super::ownership::{Boundary, Fault, Obstacle, Use};
use super::signature::Pin;
use crate::diagnostics::Span;
use crate::hir::ValueId;

impl Checker<'_> {
    /// Reports a problem that needs no chain of aliases.
    pub(super) fn report(&mut self, span: Span, problem: Problem) {
        self.errors.push(Error {
            subject: Subject { name: None, span },
            problem,
            chains: Vec::new(),
            site: None,
        });
    }

    /// Reports the use of a dead leaf. Each consumption gives one error, however many uses follow.
    pub(super) fn report_dead(&mut self, used: Use, conflict: Conflict) {
        let cause = self.body.graph[used.set].killed_by.expect("the leaf is dead");
        let consumed = self.body.consumptions[cause].consumed;
        if let Some((error, first)) = self.body.consumptions[cause].reported {
            if first != used.set {
                // Only a copy of what is consumed saves every other name.
                self.errors[error].site = consumed.site;
            }
            return;
        }
        self.body.consumptions[cause].reported = Some((self.errors.len(), used.set));

        let graph = &self.body.graph;
        let mut ancestors = FxHashSet::default();
        graph.descent(consumed.set, |set| {
            ancestors.insert(set);
            false
        });
        let way = graph
            .descent(used.set, |set| graph.is_dead(set) && ancestors.contains(&set))
            // On an exit from a loop, only the alias that came by the back edge is marked dead.
            .or_else(|| graph.descent(used.set, |set| ancestors.contains(&set)))
            .unwrap_or_default();
        let chains = way
            .first()
            .into_iter()
            .flat_map(|&shared| [consumed.set, used.set].map(|set| self.chain(shared, set)));
        let chains = chains.collect();
        // Copying on the way to the use leaves the update in place, and is often of a small part.
        let own_site = self.parting_site(used.set, way.get(1..).unwrap_or_default());
        let sites = match conflict {
            Conflict::Later | Conflict::Callee => [own_site, consumed.site],
            Conflict::LoopBody | Conflict::NextRound | Conflict::Sibling => [consumed.site, None],
            _ => [used.site, consumed.site],
        };
        let site = self.first_copyable(sites);
        let problem = Problem::Conflict { conflict, other: self.subject(consumed) };
        self.errors.push(Error { subject: self.subject(used), problem, chains, site });
    }

    fn first_copyable(&self, sites: [Option<Site>; 2]) -> Option<Site> {
        sites.into_iter().flatten().find(|site| site.is_copyable(self.program, self.sources))
    }

    /// The last binding on `way` that can be copied, if `used` is dead only through it.
    fn parting_site(&mut self, used: Set, way: &[Set]) -> Option<Site> {
        let (name, site) = way.iter().rev().find_map(|&set| match self.body.graph[set].origin {
            Origin::Step(Step::Name { site: Some(site), .. })
                if site.is_copyable(self.program, self.sources) =>
            {
                Some((set, site))
            }
            _ => None,
        })?;
        let others =
            self.body.graph.ancestors([used], |set, node| set != name && node.killed_by.is_some());
        others.roots.is_empty().then_some(site)
    }

    /// Reports that two leaves which must be disjoint share `root`.
    pub(super) fn report_overlap(
        &mut self,
        first: Use,
        second: Use,
        root: Set,
        conflict: Conflict,
    ) {
        let way =
            |leaf: Use| self.body.graph.descent(leaf.set, |set| set == root).unwrap_or_default();
        let common = way(first).into_iter().zip(way(second)).take_while(|(a, b)| a == b).last();
        let chains = [first, second]
            .map(|leaf| self.chain(common.map_or(root, |common| common.0), leaf.set));
        let problem = Problem::Conflict { conflict, other: self.subject(first) };
        let site = self.first_copyable([second.site, first.site]);
        self.errors.push(Error {
            subject: self.subject(second),
            problem,
            chains: chains.into(),
            site,
        });
    }

    pub(super) fn report_unowned(
        &mut self,
        leaf: Use,
        (obstacle, ancestor): Fault,
        demand: Demand,
    ) {
        let source = self.source(ancestor, leaf.set);
        let problem = Problem::Unowned { demand, obstacle, source: self.subject_of(source) };
        self.report_with_chain(leaf, source, problem);
    }

    /// Reports that a round of a loop, which starts with `first_set`, consumes older storage.
    pub(super) fn report_repeated(&mut self, cause: Cause, first_set: Set) {
        let consumption = &mut self.body.consumptions[cause];
        let consumed = consumption.consumed;
        if consumption.reported.is_none() {
            consumption.reported = Some((self.errors.len(), consumed.set));
            let outside = self
                .body
                .graph
                .descent(consumed.set, |set| set < first_set)
                .map_or(consumed.set, |way| way[0]);
            self.report_unowned(
                consumed,
                (Obstacle::Outside(Boundary::LoopBody), outside),
                Demand::Consume,
            );
        }
    }

    pub(super) fn report_constant_result(&mut self, leaf: Use, constant: ValueId, root: Set) {
        let slots = self.layouts.slots(self.program[constant].scheme.ty);
        let is_strict = self.is_strict && slots.iter().any(|slot| slot.is_abstract());
        self.report_with_chain(leaf, root, Problem::ConstantResult { constant, is_strict });
    }

    fn report_with_chain(&mut self, leaf: Use, source: Set, problem: Problem) {
        let chains = vec![self.chain(source, leaf.set)];
        self.errors.push(Error { subject: self.subject(leaf), problem, chains, site: leaf.site });
    }

    /// `ancestor`, or the name that it was first given on the way to `set`.
    fn source(&self, ancestor: Set, set: Set) -> Set {
        let graph = &self.body.graph;
        let way = graph.descent(set, |set| set == ancestor).unwrap_or_default();
        let is_name = |&&set: &&Set| matches!(graph[set].origin, Origin::Step(Step::Name { .. }));
        match graph[ancestor].origin {
            Origin::Root(Root::Owned | Root::Observed) => {
                way.get(1).filter(is_name).copied().unwrap_or(ancestor)
            }
            _ => ancestor,
        }
    }

    /// The steps from `source` down to `set`.
    fn chain(&self, source: Set, set: Set) -> Chain {
        let graph = &self.body.graph;
        let way = graph.descent(set, |set| set == source).unwrap_or_default();
        let link = |&set: &Set| {
            let via = match &graph[set].origin {
                Origin::Step(Step::Name { .. }) => Via::Name(self.name_of(set)?),
                Origin::Step(Step::View) => Via::View,
                Origin::Step(Step::Call(name)) => Via::Call(name.clone()),
                Origin::Step(Step::Branch) => Via::Branch,
                Origin::Step(Step::Closure) => Via::Closure,
                Origin::Step(Step::Loop) => Via::Loop,
                Origin::Step(Step::Union) | Origin::Root(_) => return None,
            };
            Some(Link { via, span: graph[set].span })
        };
        Chain {
            source: self.subject_of(source),
            links: way.iter().skip(1).filter_map(link).collect(),
        }
    }

    fn subject(&self, used: Use) -> Subject {
        let written = self.sources[used.span.file].text.get(used.span.range());
        let is_path = |text: &&str| {
            text.chars().all(|c| c.is_alphanumeric() || "_'.".contains(c)) && !text.is_empty()
        };
        let name = self.name_of(used.set).or_else(|| written.filter(is_path).map(String::from));
        Subject { name, span: used.span }
    }

    fn subject_of(&self, set: Set) -> Subject {
        Subject { name: self.name_of(set), span: self.body.graph[set].span }
    }

    /// A variable with the path to one of its leaves, or a constant.
    pub(super) fn name_of(&self, set: Set) -> Option<String> {
        match self.body.graph[set].origin {
            Origin::Step(Step::Name { var, leaf, .. }) => {
                let var = &self.program[var];
                (!var.name.is_empty())
                    .then(|| format!("{}{}", var.name, self.layouts.path(var.ty, leaf)))
            }
            Origin::Root(Root::Global(value) | Root::Pin(Pin { value, .. })) => {
                Some(self.program[value].name.to_string())
            }
            _ => None,
        }
    }
}
