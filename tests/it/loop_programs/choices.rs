//! The tree of choices that a program is made from, and the shrinking of it.
//!
//! Any tree gives a valid program, and zero always picks the simplest option. So a failure
//! shrinks by cutting and lowering choices, with no knowledge of the language. Each statement
//! and expression has a node of its own, so that a change to one leaves the others alone.

use std::collections::HashSet;

/// How many nodes a random tree may have before all further choices are zero.
const SIZES: [usize; 3] = [60, 120, 240];

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Kind {
    #[default]
    List,
    Statement,
    Expression,
}

#[derive(Clone, Default)]
struct Node {
    kind: Kind,
    choices: Vec<usize>,
    children: Vec<Node>,
}

/// A node being made, and what is left of the one that it replays.
struct Open {
    made: Node,
    choices: std::vec::IntoIter<usize>,
    children: std::vec::IntoIter<Node>,
}

pub struct Choices {
    open: Vec<Open>,
    /// Without it, every choice that is not replayed is zero.
    random: Option<fastrand::Rng>,
    nodes_left: usize,
}

impl Choices {
    pub fn from_seed(seed: u64) -> Self {
        let mut random = fastrand::Rng::with_seed(seed);
        let nodes_left = SIZES[random.usize(..SIZES.len())];
        Self { random: Some(random), nodes_left, ..Self::replaying(Node::default()) }
    }

    fn replaying(tree: Node) -> Self {
        Self { open: vec![Open::new(Kind::List, tree)], random: None, nodes_left: 0 }
    }

    pub fn below(&mut self, bound: usize) -> usize {
        self.favouring(bound, bound)
    }

    /// A number below `bound`, and below `likely` if it is random.
    pub fn favouring(&mut self, likely: usize, bound: usize) -> usize {
        let (random, node) = (self.draw(likely), self.node());
        let choice = node.choices.next().unwrap_or(random) % bound;
        node.made.choices.push(choice);
        choice
    }

    pub fn pick<T: Clone>(&mut self, options: &[T]) -> T {
        options[self.below(options.len())].clone()
    }

    pub fn one_in(&mut self, odds: usize) -> bool {
        self.below(odds) == odds - 1
    }

    /// Whether the open list has another item.
    pub fn has_more(&mut self, odds_of_ending: usize) -> bool {
        self.draw(odds_of_ending) > 0 || self.node().children.len() > 0
    }

    pub fn open(&mut self, kind: Kind) {
        self.nodes_left = self.nodes_left.saturating_sub(1);
        let replayed = self.node().children.next().unwrap_or_default();
        self.open.push(Open::new(kind, replayed));
    }

    pub fn close(&mut self) {
        let made = self.open.pop().unwrap().made;
        self.node().made.children.push(made);
    }

    /// How many expressions are open since the innermost statement.
    pub fn depth(&self) -> usize {
        self.open.iter().rev().take_while(|node| node.made.kind == Kind::Expression).count()
    }

    fn draw(&mut self, bound: usize) -> usize {
        let random = self.random.as_mut().filter(|_| self.nodes_left > 0);
        random.map_or(0, |random| random.usize(..bound))
    }

    fn node(&mut self) -> &mut Open {
        self.open.last_mut().unwrap()
    }
}

impl Open {
    fn new(kind: Kind, replayed: Node) -> Self {
        let (choices, children) = (replayed.choices.into_iter(), replayed.children.into_iter());
        Self { made: Node { kind, ..Node::default() }, choices, children }
    }
}

impl Node {
    /// The trees that are one step simpler, the boldest steps first.
    fn simplifications(&self) -> Vec<Self> {
        let changed = |change: &dyn Fn(&mut Self)| {
            let mut node = self.clone();
            change(&mut node);
            node
        };
        let mut simpler = vec![Self::default()];
        simpler.extend(self.nearest(self.kind).into_iter().cloned());
        let positions = 0..self.children.len();
        simpler.extend(positions.rev().map(|at| changed(&|node| _ = node.children.remove(at))));
        for (at, child) in self.children.iter().enumerate() {
            let smaller = child.simplifications().into_iter();
            simpler.extend(smaller.map(|new| changed(&|node| node.children[at] = new.clone())));
        }
        simpler.extend((0..self.choices.len()).map(|at| changed(&|node| node.choices[at] = 0)));
        simpler
    }

    /// The outermost nodes of a kind below this one.
    fn nearest(&self, kind: Kind) -> Vec<&Self> {
        let children = self.children.iter();
        children.flat_map(|it| if it.kind == kind { vec![it] } else { it.nearest(kind) }).collect()
    }
}

/// The shortest program that `fails` which is found from the failing one of `seed`.
pub fn shrink(
    seed: u64,
    generate: fn(&mut Choices) -> String,
    fails: impl Fn(&str) -> bool,
) -> String {
    let run = |mut choices: Choices| (generate(&mut choices), choices.open.remove(0).made);
    let (mut program, mut tree) = run(Choices::from_seed(seed));
    let mut tried = HashSet::new();
    // A round goes on from where it last succeeded, since the steps before have just failed.
    let mut next = 0;
    loop {
        let steps = tree.simplifications().into_iter().enumerate().skip(next);
        let mut candidates = steps.map(|(step, tree)| (step, run(Choices::replaying(tree))));
        match candidates.find(|(_, (text, _))| {
            text.len() < program.len() && tried.insert(text.clone()) && fails(text)
        }) {
            Some(found) => (next, (program, tree)) = found,
            None if next > 0 => next = 0,
            None => return program,
        }
    }
}
