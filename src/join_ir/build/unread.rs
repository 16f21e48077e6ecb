//! Passes `undef` to each join that receives an array which nothing reads.
//!
//! A `var` travels along edges where the source does not mention it, so it may be consumed by
//! then. The alias checker has made sure that such a value is never read, and so it is found here
//! without knowing what is consumed. That matters, because inlining can leave no trace of it.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::join_ir::{Atom, BlockId, Function, Loop, StmtKind, Target, ValueId};

pub(super) fn undefine_unread_arrays(function: &mut Function) {
    let mut flows = Flows { function, passes: Vec::new(), reads: Vec::new() };
    flows.block(function.body.block, Receivers::default());
    let Flows { passes, mut reads, .. } = flows;

    let mut sources: FxHashMap<ValueId, SmallVec<[ValueId; 2]>> = FxHashMap::default();
    passes.iter().for_each(|pass| sources.entry(pass.to).or_default().push(pass.from));
    let mut read = FxHashSet::default();
    while let Some(value) = reads.pop() {
        if read.insert(value) {
            reads.extend(sources.get(&value).into_iter().flatten());
        }
    }

    for Pass { from, place, .. } in passes.into_iter().filter(|pass| !read.contains(&pass.to)) {
        let undef = Atom::Undef(function.values[from].ty);
        match place {
            Place::Exit { block, arg } => function.blocks[block].exit.args[arg] = undef,
            Place::Init { block, stmt, carrier } => {
                if let StmtKind::Loop(looped) = &mut function.blocks[block].stmts[stmt].kind {
                    looped.carriers[carrier].init = undef;
                }
            }
            Place::Exhaustion => {}
        }
    }
}

/// An array that an edge hands to the parameter of a join.
struct Pass {
    from: ValueId,
    to: ValueId,
    place: Place,
}

enum Place {
    Exit {
        block: BlockId,
        arg: usize,
    },
    Init {
        block: BlockId,
        stmt: usize,
        carrier: usize,
    },
    /// The edge by which a loop ends when its counter reaches the bound.
    Exhaustion,
}

/// Where the exit of a block can lead. The body of a lambda has neither.
#[derive(Clone, Copy, Default)]
struct Receivers<'a> {
    joined: Option<&'a [ValueId]>,
    /// The innermost loop, and its results.
    looped: Option<(&'a Loop, &'a [ValueId])>,
}

struct Flows<'a> {
    function: &'a Function,
    passes: Vec<Pass>,
    reads: Vec<ValueId>,
}

impl<'a> Flows<'a> {
    fn block(&mut self, id: BlockId, receivers: Receivers<'a>) {
        let block = &self.function.blocks[id];
        for (position, stmt) in block.stmts.iter().enumerate() {
            let inner = match &stmt.kind {
                StmtKind::If { .. } => Receivers { joined: Some(&stmt.results), ..receivers },
                StmtKind::Loop(looped) => {
                    self.enter(looped, &stmt.results, id, position);
                    Receivers { joined: None, looped: Some((looped, &stmt.results)) }
                }
                kind => {
                    kind.for_each_operand(|atom| self.reads.extend(atom.value()));
                    Receivers::default()
                }
            };
            stmt.kind.blocks().into_iter().for_each(|block| self.block(block, inner));
        }

        let args = &block.exit.args;
        let pairs: Vec<(usize, ValueId)> = match (block.exit.target, receivers) {
            (Target::Yield, Receivers { joined: Some(results), .. }) => {
                results.iter().copied().enumerate().collect()
            }
            (Target::Continue, Receivers { looped: Some((looped, _)), .. }) => {
                looped.carriers.iter().map(|carrier| carrier.param).enumerate().collect()
            }
            (Target::Break, Receivers { looped: Some((looped, results)), .. }) => {
                let exiting = (0..args.len()).filter(|&arg| looped.carriers[arg].exits);
                exiting.zip(results.iter().copied()).collect()
            }
            _ => return self.reads.extend(args.iter().filter_map(|atom| atom.value())),
        };
        for (arg, to) in pairs {
            self.pass(args[arg], to, Place::Exit { block: id, arg });
        }
    }

    fn enter(&mut self, looped: &Loop, results: &[ValueId], block: BlockId, stmt: usize) {
        for (position, carrier) in looped.carriers.iter().enumerate() {
            self.pass(carrier.init, carrier.param, Place::Init { block, stmt, carrier: position });
        }
        if looped.counter.is_some() {
            for (carrier, &result) in looped.exiting(&looped.carriers).zip(results) {
                self.pass(carrier.param.into(), result, Place::Exhaustion);
            }
        }
    }

    fn pass(&mut self, from: Atom, to: ValueId, place: Place) {
        if let Some(from) = from.value().filter(|&from| self.function.values[from].ty.is_array()) {
            self.passes.push(Pass { from, to, place });
        }
    }
}
