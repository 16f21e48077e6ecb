//! Assigns registers, by presenting a program to `regalloc2`.

use regalloc2::{Block, Inst, InstRange, MachineEnv, Operand, Output, PReg, PRegSet};
use regalloc2::{RegClass, RegallocOptions, VReg};
use smallvec::SmallVec;

use super::machine::{
    ARGUMENTS, Action, CALLEE_SAVED, GENERAL, Program, RAX, Size, VECTOR, general,
};

/// The unit in which spill slots are counted.
pub(super) const SLOT_BYTES: usize = 8;

pub(super) fn allocate(program: &Program) -> Output {
    let none = PRegSet::empty();
    let scratch: PRegSet = ARGUMENTS.into_iter().chain([RAX, general(10), general(11)]).collect();
    let vectors: PRegSet = (0..16).map(|number| PReg::new(number, VECTOR)).collect();
    let environment = MachineEnv {
        preferred_regs_by_class: [scratch, vectors, none],
        non_preferred_regs_by_class: [CALLEE_SAVED.into_iter().collect(), none, none],
        scratch_by_class: [None; 3],
        fixed_stack_slots: Vec::new(),
    };
    let mut clobbered = scratch | vectors;
    // It holds the result of the call.
    clobbered.remove(RAX);
    let options = RegallocOptions { validate_ssa: cfg!(debug_assertions), ..Default::default() };
    regalloc2::run(&View::new(program, clobbered), &environment, &options)
        .unwrap_or_else(|error| panic!("registers cannot be allocated: {error}"))
}

/// How much of a register a move or a spill keeps.
pub(super) fn kept_size(program: &Program, class: RegClass) -> Size {
    match class {
        GENERAL => Size::Qword,
        _ if program.is_wide => Size::Ymm,
        _ => Size::Xmm,
    }
}

struct View<'a> {
    program: &'a Program,
    predecessors: Vec<SmallVec<[Block; 2]>>,
    operands: Vec<Operand>,
    /// Where the operands of each instruction start, and those of the last end.
    bounds: Vec<usize>,
    clobbered_by_calls: PRegSet,
}

impl<'a> View<'a> {
    fn new(program: &'a Program, clobbered_by_calls: PRegSet) -> Self {
        let mut predecessors = vec![SmallVec::new(); program.blocks.len()];
        for (number, block) in program.blocks.iter().enumerate() {
            block
                .successors
                .iter()
                .for_each(|to| predecessors[to.index()].push(Block::new(number)));
        }
        let (mut operands, mut bounds) = (Vec::new(), vec![0]);
        for instr in &program.instrs {
            instr.for_each_operand(|operand| operands.push(operand));
            bounds.push(operands.len());
        }
        Self { program, predecessors, operands, bounds, clobbered_by_calls }
    }

    fn action(&self, inst: Inst) -> Action {
        self.program.instrs[inst.index()].action
    }
}

impl regalloc2::Function for View<'_> {
    fn num_insts(&self) -> usize {
        self.program.instrs.len()
    }

    fn num_blocks(&self) -> usize {
        self.program.blocks.len()
    }

    fn num_vregs(&self) -> usize {
        self.program.register_count
    }

    fn entry_block(&self) -> Block {
        Block::new(0)
    }

    fn block_insns(&self, block: Block) -> InstRange {
        let instrs = &self.program.blocks[block.index()].instrs;
        InstRange::new(Inst::new(instrs.start), Inst::new(instrs.end))
    }

    fn block_succs(&self, block: Block) -> &[Block] {
        &self.program.blocks[block.index()].successors
    }

    fn block_preds(&self, block: Block) -> &[Block] {
        &self.predecessors[block.index()]
    }

    fn block_params(&self, block: Block) -> &[VReg] {
        &self.program.blocks[block.index()].params
    }

    fn branch_blockparams(&self, block: Block, _: Inst, _: usize) -> &[VReg] {
        &self.program.blocks[block.index()].args
    }

    fn is_block_cold(&self, block: Block) -> bool {
        self.program.blocks[block.index()].is_cold
    }

    fn is_ret(&self, inst: Inst) -> bool {
        self.action(inst) == Action::Return
    }

    fn is_branch(&self, inst: Inst) -> bool {
        matches!(self.action(inst), Action::Jump | Action::Branch(_))
    }

    fn inst_operands(&self, inst: Inst) -> &[Operand] {
        &self.operands[self.bounds[inst.index()]..self.bounds[inst.index() + 1]]
    }

    fn inst_clobbers(&self, inst: Inst) -> PRegSet {
        if self.action(inst) == Action::Call { self.clobbered_by_calls } else { PRegSet::empty() }
    }

    fn spillslot_size(&self, class: RegClass) -> usize {
        kept_size(self.program, class).bytes() / SLOT_BYTES
    }
}
