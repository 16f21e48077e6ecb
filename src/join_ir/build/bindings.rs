//! The atom that each MIR local holds at the builder's current position.
//!
//! Inside a loop or a lambda, a local from outside is visible only if it was bound anew on
//! the way in, as a carrier or a capture. So inputs that omit a local cannot go unnoticed.

use la_arena::ArenaMap;

use crate::join_ir::Atom;
use crate::mir::{self, LocalId};

pub(super) struct Bindings<'a> {
    function: &'a mir::Function,
    current: ArenaMap<LocalId, Binding>,
    /// The bindings that have been replaced, oldest first.
    replaced: Vec<(LocalId, Binding)>,
    /// How many loops and lambdas are open.
    depth: u32,
}

#[derive(Clone, Copy)]
struct Binding {
    atom: Atom,
    depth: u32,
}

/// A state to return to.
#[derive(Clone, Copy)]
pub(super) struct Mark {
    replaced: usize,
    depth: u32,
}

impl<'a> Bindings<'a> {
    pub(super) fn new(function: &'a mir::Function) -> Self {
        let unbound = |local: &mir::Local| Binding { atom: Atom::Undef(local.ty), depth: 0 };
        let current = function.locals.iter().map(|(id, local)| (id, unbound(local))).collect();
        Self { function, current, replaced: Vec::new(), depth: 0 }
    }

    pub(super) fn bind(&mut self, local: LocalId, atom: Atom) {
        let binding = Binding { atom, depth: self.depth };
        self.replaced.push((local, std::mem::replace(&mut self.current[local], binding)));
    }

    /// What a statement that mentions the local gets; `undef` if it has not been assigned.
    pub(super) fn get(&self, local: LocalId) -> Atom {
        let Binding { atom, depth } = self.current[local];
        assert!(
            depth == self.depth || matches!(atom, Atom::Undef(_)),
            "the lowering inputs of `{}` neither carry nor capture {:?}",
            self.function.signature.name,
            self.function.locals[local],
        );
        atom
    }

    /// What an edge passes for the local. One that is not visible is dead there.
    pub(super) fn on_edge(&self, local: LocalId) -> Atom {
        let Binding { atom, depth } = self.current[local];
        if depth == self.depth { atom } else { Atom::Undef(self.function.locals[local].ty) }
    }

    /// Enters a loop or a lambda, in which only `visible` is bound.
    pub(super) fn enter(&mut self, visible: &[(LocalId, Atom)]) -> Mark {
        let mark = self.mark();
        self.depth += 1;
        visible.iter().for_each(|&(local, atom)| self.bind(local, atom));
        mark
    }

    pub(super) fn mark(&self) -> Mark {
        Mark { replaced: self.replaced.len(), depth: self.depth }
    }

    pub(super) fn restore(&mut self, mark: Mark) {
        for (local, binding) in self.replaced.drain(mark.replaced..).rev() {
            self.current[local] = binding;
        }
        self.depth = mark.depth;
    }
}
