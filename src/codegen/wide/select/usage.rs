//! Where the values of a function are defined and used.

use la_arena::ArenaMap;

use crate::lir::{BlockId, Function, Inst, ValueId};
use crate::primitive::Op;

/// A point in the function as it is laid out.
#[derive(Clone, Copy, Default)]
pub(super) struct Moment {
    /// The number of statements and exits before it.
    step: u32,
    /// The step at which its block starts.
    block: u32,
    /// The same for two moments only if they lie in one block with no store or call between.
    epoch: u32,
    /// The number of loops around it.
    depth: u32,
}

impl Moment {
    /// Moves on past a statement.
    pub(super) fn pass(&mut self, inst: &Inst) {
        self.step += 1;
        if inst.has_effect() {
            self.epoch = self.step;
        }
    }
}

#[derive(Clone, Copy, Default)]
struct Life<'a> {
    inst: Option<&'a Inst>,
    born: Moment,
    uses: u32,
    last_use: u32,
}

pub(super) struct Usage<'a> {
    lives: ArenaMap<ValueId, Life<'a>>,
    starts: ArenaMap<BlockId, Moment>,
    /// The number of edges to each block.
    entrances: ArenaMap<BlockId, u32>,
}

impl<'a> Usage<'a> {
    pub(super) fn of(function: &'a Function) -> Self {
        let lives = ArenaMap::with_capacity(function.values.len());
        let mut usage = Self { lives, starts: ArenaMap::new(), entrances: ArenaMap::new() };
        let (depths, mut step) = (function.loop_depths(), 0);
        for &id in &function.layout {
            let block = &function.blocks[id];
            let mut now = Moment { step, block: step, epoch: step, depth: depths[id] };
            usage.starts.insert(id, now);
            block.params.iter().for_each(|&param| usage.define(param, None, now));
            for stmt in &block.stmts {
                // An extreme compares its operands and then picks one, so it uses each twice.
                let is_extreme = matches!(stmt.inst, Inst::Op { op: Op::Min | Op::Max, .. });
                for _ in 0..=u8::from(is_extreme) {
                    stmt.inst.for_each_operand(|operand| usage.count(operand, now));
                }
                stmt.result
                    .into_iter()
                    .for_each(|result| usage.define(result, Some(&stmt.inst), now));
                now.pass(&stmt.inst);
            }
            block.exit.operand().into_iter().for_each(|operand| usage.count(operand, now));
            for edge in block.exit.edges() {
                *usage.entrances.entry(edge.to).or_default() += 1;
                edge.args.iter().for_each(|&arg| usage.count(arg, now));
            }
            step = now.step + 1;
        }
        usage
    }

    fn define(&mut self, value: ValueId, inst: Option<&'a Inst>, born: Moment) {
        self.lives.insert(value, Life { inst, born, uses: 0, last_use: 0 });
    }

    fn count(&mut self, value: ValueId, now: Moment) {
        let life = &mut self.lives[value];
        (life.uses, life.last_use) = (life.uses + 1, now.step);
    }

    pub(super) fn start(&self, block: BlockId) -> Moment {
        self.starts[block]
    }

    pub(super) fn is_join(&self, block: BlockId) -> bool {
        self.entrances[block] > 1
    }

    pub(super) fn definition(&self, value: ValueId) -> Option<&'a Inst> {
        self.lives[value].inst
    }

    pub(super) fn is_used_once(&self, value: ValueId) -> bool {
        self.lives[value].uses == 1
    }

    pub(super) fn is_in_block(&self, value: ValueId, now: Moment) -> bool {
        self.lives[value].born.block == now.block
    }

    /// Whether memory is as it was when the value was defined.
    pub(super) fn is_in_epoch(&self, value: ValueId, now: Moment) -> bool {
        self.lives[value].born.epoch == now.epoch
    }

    /// Whether the current statement is likely the last to need the value.
    pub(super) fn dies(&self, value: ValueId, now: Moment) -> bool {
        let life = self.lives[value];
        life.last_use <= now.step && life.born.depth >= now.depth
    }
}
