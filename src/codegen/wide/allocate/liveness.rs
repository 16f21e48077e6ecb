//! Where each value is needed, and where it would best be kept.

use std::ops::Range;

use smallvec::SmallVec;

use super::loops::Loops;
use crate::codegen::wide::machine::{Action, Program};
use crate::codegen::wide::register::{Class, Operand, Physical, RegisterSet, Role, Virtual};

pub(super) struct Liveness {
    pub(super) values: Vec<Life>,
    pub(super) blocks: Vec<BlockFacts>,
    /// Those of all instructions, in order.
    pub(super) operands: Vec<Operand>,
    /// For each operand, whether nothing after its instruction needs the value.
    pub(super) is_last: Vec<bool>,
    /// Where the operands of each instruction start, and those of the last end.
    bounds: Vec<usize>,
}

#[derive(Clone, Default)]
pub(super) struct Life {
    /// The block that defines it.
    pub(super) block: usize,
    /// Covers all the instructions at which its slot may matter.
    pub(super) extent: Range<usize>,
    pub(super) is_read: bool,
    /// In order, and without those in cold blocks.
    pub(super) uses: SmallVec<[Use; 2]>,
    /// The registers that hot instructions overwrite while it is live.
    pub(super) crossed: RegisterSet,
    /// The register that an instruction wants it in.
    pub(super) demanded: Option<Physical>,
    /// The block parameter that it becomes, as it is or overwritten.
    pub(super) heir: Option<Virtual>,
}

#[derive(Clone, Copy)]
pub(super) struct Use {
    pub(super) at: u32,
    /// The number of loops around it.
    pub(super) depth: u16,
    pub(super) needs_register: bool,
}

#[derive(Clone, Default)]
pub(super) struct BlockFacts {
    pub(super) predecessors: SmallVec<[usize; 2]>,
    /// In order, and without the block's parameters.
    pub(super) live_in: Vec<Virtual>,
    /// For each class, the most registers that it could use at once.
    pub(super) pressure: [usize; Class::ALL.len()],
    /// The registers that its instructions insist on.
    pub(super) claimed: RegisterSet,
}

impl Liveness {
    pub(super) fn of(program: &Program, loops: &Loops) -> Self {
        let mut liveness = Self {
            values: vec![Life::default(); program.register_count],
            blocks: vec![BlockFacts::default(); program.blocks.len()],
            operands: Vec::new(),
            is_last: Vec::new(),
            bounds: vec![0],
        };
        let foreign_uses = liveness.collect(program, loops);
        liveness.propagate(program, foreign_uses);
        liveness.is_last = vec![false; liveness.operands.len()];
        let mut live = LiveSet { until: vec![None; program.register_count], counts: [0; _] };
        (0..program.blocks.len()).rev().for_each(|block| liveness.scan(program, block, &mut live));
        liveness
    }

    /// The positions of an instruction's operands.
    pub(super) fn span(&self, instr: usize) -> Range<usize> {
        self.bounds[instr]..self.bounds[instr + 1]
    }

    pub(super) fn is_live_in(&self, value: Virtual, block: usize) -> bool {
        self.blocks[block].live_in.binary_search(&value).is_ok()
    }

    /// The registers that an instruction takes for itself.
    pub(super) fn claimed(&self, program: &Program, instr: usize) -> RegisterSet {
        if program.instrs[instr].action == Action::Call {
            return RegisterSet::caller_saved(program.target);
        }
        let fixed =
            self.operands[self.span(instr)].iter().filter_map(|operand| match operand.role {
                Role::ReadFrom(register) | Role::WriteTo(register) => Some(register),
                _ => None,
            });
        fixed.collect()
    }

    /// Records definitions and uses. Gives the uses outside the defining block, with their blocks.
    fn collect(&mut self, program: &Program, loops: &Loops) -> Vec<(Virtual, usize)> {
        let mut foreign_uses = Vec::new();
        for (number, block) in program.blocks.iter().enumerate() {
            block.successors.iter().for_each(|&to| self.blocks[to].predecessors.push(number));
            let depth = loops.around(number).depth as u16;
            let mut record = |Operand { value, role }, at: usize| {
                let life = &mut self.values[value.index()];
                if role.is_write() {
                    (life.block, life.extent) = (number, at..at + 1);
                    return;
                }
                (life.is_read, life.extent.end) = (true, at + 1);
                if !block.is_cold {
                    life.uses.push(Use {
                        at: at as u32,
                        depth,
                        needs_register: role != Role::ReadAnywhere,
                    });
                }
                if life.block != number {
                    foreign_uses.push((value, number));
                }
            };
            block
                .params
                .iter()
                .for_each(|param| record(param.with(Role::Write), block.instrs.start));
            for at in block.instrs.clone() {
                program.instrs[at].for_each_operand(|operand| {
                    record(operand, at);
                    self.operands.push(operand);
                });
                self.bounds.push(self.operands.len());
            }
            block
                .args
                .iter()
                .for_each(|arg| record(arg.with(Role::ReadAnywhere), block.instrs.end - 1));
        }
        foreign_uses
    }

    /// Follows each value backwards from its uses to its definition.
    fn propagate(&mut self, program: &Program, mut foreign_uses: Vec<(Virtual, usize)>) {
        foreign_uses.sort_unstable();
        let mut pending = Vec::new();
        for (value, block) in foreign_uses {
            let life = &mut self.values[value.index()];
            pending.push(block);
            while let Some(block) = pending.pop() {
                let facts = &mut self.blocks[block];
                if block != life.block && facts.live_in.last() != Some(&value) {
                    facts.live_in.push(value);
                    for &predecessor in &facts.predecessors {
                        life.extent.end =
                            life.extent.end.max(program.blocks[predecessor].instrs.end);
                        pending.push(predecessor);
                    }
                }
            }
        }
    }

    /// Walks a block backwards.
    fn scan(&mut self, program: &Program, number: usize, live: &mut LiveSet) {
        let block = &program.blocks[number];
        let live_out = block.successors.iter().flat_map(|&to| &self.blocks[to].live_in);
        live_out.chain(&block.args).for_each(|&value| live.insert(value, block.instrs.end));
        self.bequeath(program, number);

        let (mut pressure, mut claims) = (live.counts, Claims::NONE);
        for at in block.instrs.clone().rev() {
            let (span, claimed) = (self.span(at), self.claimed(program, at));
            let mut demand = live.counts;
            for position in span.clone() {
                let Operand { value, role } = self.operands[position];
                self.is_last[position] = live.until[value.index()].is_none();
                if role.is_write() {
                    self.values[value.index()].crossed |= claims.before(live.remove(value));
                }
            }
            for class in Class::ALL {
                let taken = (claimed & program.registers(class)).len();
                demand[class as usize] =
                    demand[class as usize].max(live.counts[class as usize] + taken);
            }
            if !block.is_cold {
                claims.add(claimed, at);
            }
            for position in span {
                let Operand { value, role } = self.operands[position];
                match role {
                    Role::Overwrite if self.is_last[position + 1] => {
                        self.inherit(position + 1, value)
                    }
                    Role::ReadFrom(register) if !block.is_cold => {
                        self.values[value.index()].demanded = Some(register)
                    }
                    _ => {}
                }
                if role == Role::WriteEarly {
                    demand[value.class() as usize] += 1;
                } else if !role.is_write() {
                    live.insert(value, at);
                }
            }
            pressure = std::array::from_fn(|class| {
                pressure[class].max(demand[class]).max(live.counts[class])
            });
        }

        let facts = &mut self.blocks[number];
        (facts.pressure, facts.claimed) = (pressure, claims.all);
        for &value in facts.live_in.iter().chain(&block.params) {
            self.values[value.index()].crossed |= claims.before(live.remove(value));
        }
    }

    /// Links the arguments of a jump to its parameters, whose slots it may write.
    fn bequeath(&mut self, program: &Program, number: usize) {
        let block = &program.blocks[number];
        let Some(&to) = block.successors.first() else { return };
        for (arg, &param) in block.args.iter().zip(&program.blocks[to].params) {
            let extent = &mut self.values[param.index()].extent;
            *extent = extent.start.min(block.instrs.end - 1)..extent.end.max(block.instrs.end);
            // An edge that closes a loop is taken more often than one that leaves it.
            let heir = &mut self.values[arg.index()].heir;
            if !block.is_cold && (heir.is_none() || to <= number) {
                *heir = Some(param);
            }
        }
    }

    /// Gives the operand at a position the wishes of the value that overwrites it.
    fn inherit(&mut self, position: usize, result: Virtual) {
        let Life { heir, demanded, .. } = self.values[result.index()];
        let life = &mut self.values[self.operands[position].value.index()];
        (life.heir, life.demanded) = (heir, demanded);
    }
}

struct LiveSet {
    /// For each live value, its last use in the block being scanned.
    until: Vec<Option<usize>>,
    counts: [usize; Class::ALL.len()],
}

impl LiveSet {
    fn insert(&mut self, value: Virtual, at: usize) {
        if self.until[value.index()].is_none() {
            self.until[value.index()] = Some(at);
            self.counts[value.class() as usize] += 1;
        }
    }

    fn remove(&mut self, value: Virtual) -> Option<usize> {
        self.until[value.index()].take().inspect(|_| self.counts[value.class() as usize] -= 1)
    }
}

/// The registers claimed by the instructions of a block from some point on.
struct Claims {
    all: RegisterSet,
    /// For each of those, the first instruction to claim it.
    first: [u32; Physical::COUNT],
}

impl Claims {
    const NONE: Self = Self { all: RegisterSet::EMPTY, first: [0; _] };

    fn add(&mut self, claimed: RegisterSet, at: usize) {
        self.all |= claimed;
        claimed.iter().for_each(|register| self.first[register.index()] = at as u32);
    }

    fn before(&self, end: Option<usize>) -> RegisterSet {
        self.all
            .iter()
            .filter(|register| Some(self.first[register.index()] as usize) < end)
            .collect()
    }
}
