//! Encodes the instructions of each block, up to its exit.

use iced_x86::{Code, Encoder, IcedError, Instruction, MemoryOperand, OpKind, Register};

use super::allocate::{Allocation, Place};
use super::evex;
use super::frame::Frame;
use super::machine::{Action, Arg, Base, Instr, Memory, Program, Size};
use super::register::{Class, Physical};
use crate::lir::Target;

/// A frame touches the stack at least this often, so that it cannot skip a guard page.
const PROBE_BYTES: i32 = 4096;

/// The code of one block, without its jumps.
#[derive(Default)]
pub(super) struct Encoded {
    pub(super) bytes: Vec<u8>,
    pub(super) references: Vec<Reference>,
}

/// Four bytes that are to hold the distance from the end of an instruction to a literal.
pub(super) struct Reference {
    pub(super) at: usize,
    pub(super) end: usize,
    pub(super) literal: usize,
}

pub(super) fn encode(program: &Program, allocation: &Allocation, frame: &Frame) -> Vec<Encoded> {
    let mut writer = Writer {
        program,
        frame,
        offsets: &allocation.offsets,
        encoder: Encoder::new(64),
        length: 0,
        references: Vec::new(),
    };
    let (mut moves, mut places) = (allocation.moves.iter().peekable(), &allocation.places[..]);
    writer.prologue();
    let blocks = program.blocks.iter().map(|block| {
        for number in block.instrs.clone() {
            while let Some(it) = moves.next_if(|it| it.before == number) {
                writer.copy(it.from, it.to);
            }
            let (instr, mut count) = (&program.instrs[number], 0);
            instr.for_each_operand(|_| count += 1);
            writer.instr(instr, places.split_off(..count).expect("every operand has a place"));
        }
        writer.length = 0;
        Encoded {
            bytes: writer.encoder.take_buffer(),
            references: std::mem::take(&mut writer.references),
        }
    });
    blocks.collect()
}

struct Writer<'a> {
    program: &'a Program,
    frame: &'a Frame,
    /// Those of the spill slots.
    offsets: &'a [i32],
    encoder: Encoder,
    /// The size of the current block so far.
    length: usize,
    references: Vec<Reference>,
}

impl Writer<'_> {
    fn instr(&mut self, instr: &Instr, places: &[Place]) {
        match instr.action {
            Action::Compute(code)
            | Action::Compare(code)
            | Action::Conditional(code)
            | Action::Store(code) => {
                self.plain(code, &instr.args, places);
            }
            Action::Gather(code) | Action::Scatter(code) => self.indexed(code, instr, places),
            Action::Call => {
                self.leave_wide_mode();
                self.plain(Code::Call_rm64, &instr.args, places);
            }
            Action::Return => self.epilogue(),
            Action::Enter | Action::Jump | Action::Branch(_) => {}
        }
    }

    fn plain(&mut self, code: Code, args: &[Arg], places: &[Place]) {
        let mut places = places.iter().copied();
        let mut next = || places.next().expect("every operand has a place");
        let mut instruction = Instruction::default();
        instruction.set_code(code);
        let mut literal = None;
        for (position, arg) in (0..).zip(args) {
            match *arg {
                Arg::Value(_, size) => self.set_place(&mut instruction, position, next(), size),
                Arg::Tied { size, .. } => {
                    self.set_place(&mut instruction, position, [next(), next()][0], size)
                }
                Arg::Again => instruction.set_op_register(position, instruction.op0_register()),
                Arg::Immediate(kind, value) => {
                    instruction.set_op_kind(position, kind);
                    instruction.set_immediate_i64(position, value);
                }
                Arg::Memory(memory) | Arg::Broadcast(memory) => {
                    set_memory(&mut instruction, position, self.memory(memory, &mut next));
                    instruction.set_is_broadcast(matches!(arg, Arg::Broadcast(_)));
                    literal =
                        if let Base::Literal(literal) = memory.base { Some(literal) } else { None };
                }
                // These two come last.
                Arg::Mask { clears, .. } => {
                    instruction.set_op_mask(register(next(), Size::Mask));
                    instruction.set_zeroing_masking(clears);
                }
                Arg::Implicit(_) => break,
            }
        }
        let start = self.length;
        self.write(Ok(instruction));
        if let Some(literal) = literal {
            let at = start + self.encoder.get_constant_offsets().displacement_offset();
            self.references.push(Reference { at, end: self.length, literal });
        }
    }

    fn memory(&self, memory: Memory, mut next: impl FnMut() -> Place) -> MemoryOperand {
        let (base, start) = match memory.base {
            Base::Register(_) => (register(next(), Size::Qword), 0),
            Base::None => (Register::None, 0),
            Base::Slot(slot) => (Register::RSP, self.frame.slots[slot]),
            Base::Literal(_) => (Register::RIP, 0),
        };
        let mut operand = relative(base, start + memory.offset);
        if let Some(index) = memory.index {
            (operand.index, operand.scale) = (register(next(), index.size), index.scale.into());
        }
        operand
    }

    /// A gather or a scatter destroys its mask, and so gets a copy. A gather also reads its
    /// result, which is cleared so that it waits for nothing.
    fn indexed(&mut self, code: Code, instr: &Instr, places: &[Place]) {
        let (operands, mask) = places.split_at(places.len() - (instr.args.len() - 3));
        let (result, temporary) = (operands[0], operands[operands.len() - 1]);
        if let Action::Gather(_) = instr.action {
            let it = register(result, Size::Xmm);
            self.write(Instruction::with3(Code::VEX_Vxorps_xmm_xmm_xmmm128, it, it, it));
        }
        let mut args = [instr.args[0], instr.args[1], instr.args[2]];
        let (fill, size, unchanging) = match args[2] {
            Arg::Value(operand, Size::Mask) => {
                args[2] = Arg::merging(operand.value);
                (Code::VEX_Kxnorw_kr_kr_kr, Size::Mask, Register::K0)
            }
            _ => (Code::VEX_Vpcmpeqd_ymm_ymm_ymmm256, Size::Ymm, register(result, Size::Ymm)),
        };
        match *mask {
            [mask] => self.copy(mask, temporary),
            _ => self.write(Instruction::with3(
                fill,
                register(temporary, size),
                unchanging,
                unchanging,
            )),
        }
        self.plain(code, &args, operands);
    }

    fn copy(&mut self, from: Place, to: Place) {
        let class = from.register().or(to.register()).expect("a move involves a register").class();
        let size = self.program.kept_size(class);
        let mut instruction = Instruction::default();
        instruction.set_code(match (size, to.register().is_some()) {
            (Size::Mask, true) => Code::VEX_Kmovq_kr_km64,
            (Size::Mask, false) => Code::VEX_Kmovq_m64_kr,
            (Size::Zmm, true) => Code::EVEX_Vmovaps_zmm_k1z_zmmm512,
            (Size::Zmm, false) => Code::EVEX_Vmovaps_zmmm512_k1z_zmm,
            (Size::Ymm, true) => Code::VEX_Vmovaps_ymm_ymmm256,
            (Size::Ymm, false) => Code::VEX_Vmovaps_ymmm256_ymm,
            (Size::Xmm, true) => Code::VEX_Vmovaps_xmm_xmmm128,
            (Size::Xmm, false) => Code::VEX_Vmovaps_xmmm128_xmm,
            (_, true) => Code::Mov_r64_rm64,
            (_, false) => Code::Mov_rm64_r64,
        });
        self.set_place(&mut instruction, 0, to, size);
        self.set_place(&mut instruction, 1, from, size);
        self.write(Ok(instruction));
    }

    fn prologue(&mut self) {
        let frame = self.frame;
        for &saved in &frame.saved {
            self.write(Instruction::with1(Code::Push_r64, named(saved, Size::Qword)));
        }
        if let Some(alignment) = frame.alignment {
            self.write(Instruction::with2(Code::Mov_r64_rm64, Register::RAX, Register::RSP));
            self.write(Instruction::with2(Code::And_rm64_imm8, Register::RSP, -alignment));
        }
        for _ in 0..frame.bytes / PROBE_BYTES {
            self.move_stack_pointer(-PROBE_BYTES);
            self.write(Instruction::with2(
                Code::Mov_rm32_r32,
                relative(Register::RSP, 0),
                Register::EAX,
            ));
        }
        self.move_stack_pointer(-(frame.bytes % PROBE_BYTES));
        if frame.alignment.is_some() {
            let link = relative(Register::RSP, frame.link());
            self.write(Instruction::with2(Code::Mov_rm64_r64, link, Register::RAX));
        }
    }

    fn epilogue(&mut self) {
        let frame = self.frame;
        self.leave_wide_mode();
        if frame.alignment.is_some() {
            let link = relative(Register::RSP, frame.link());
            self.write(Instruction::with2(Code::Mov_r64_rm64, Register::RSP, link));
        } else {
            self.move_stack_pointer(frame.bytes);
        }
        for &saved in frame.saved.iter().rev() {
            self.write(Instruction::with1(Code::Pop_r64, named(saved, Size::Qword)));
        }
        self.write(Ok(Instruction::with(Code::Retnq)));
    }

    fn move_stack_pointer(&mut self, bytes: i32) {
        if bytes != 0 {
            self.write(Instruction::with2(
                Code::Lea_r64_m,
                Register::RSP,
                relative(Register::RSP, bytes),
            ));
        }
    }

    /// Code that knows only 128 bits runs slowly while the upper halves are in use.
    fn leave_wide_mode(&mut self) {
        if self.program.kept_size(Class::Vector) > Size::Xmm {
            self.write(Ok(Instruction::with(Code::VEX_Vzeroupper)));
        }
    }

    fn write(&mut self, instruction: Result<Instruction, IcedError>) {
        let mut instruction = instruction.expect("the operands fit the instruction");
        if self.program.target == Target::Avx512 {
            evex::reach_registers(&mut instruction);
        }
        let length = self.encoder.encode(&instruction, 0);
        self.length +=
            length.unwrap_or_else(|error| panic!("`{instruction}` has no encoding: {error}"));
    }

    fn set_place(&self, instruction: &mut Instruction, position: u32, place: Place, size: Size) {
        match place {
            Place::Register(register) => {
                instruction.set_op_register(position, named(register, size))
            }
            Place::Slot(value) => set_memory(
                instruction,
                position,
                relative(Register::RSP, self.offsets[value.index()]),
            ),
        }
    }
}

fn set_memory(instruction: &mut Instruction, position: u32, memory: MemoryOperand) {
    instruction.set_op_kind(position, OpKind::Memory);
    instruction.set_memory_base(memory.base);
    instruction.set_memory_index(memory.index);
    instruction.set_memory_index_scale(memory.scale);
    instruction.set_memory_displ_size(memory.displ_size);
    instruction.set_memory_displacement64(memory.displacement as u64);
}

fn relative(base: Register, offset: i32) -> MemoryOperand {
    // A size of one lets the encoder pick the shortest displacement that fits.
    let size = if base == Register::None { 8 } else { (offset != 0).into() };
    MemoryOperand::with_base_displ_size(base, offset.into(), size)
}

fn register(place: Place, size: Size) -> Register {
    named(place.register().expect("the operand needs a register"), size)
}

fn named(register: Physical, size: Size) -> Register {
    let number = register.encoding();
    match size {
        // `ah` to `bh` come between `bl` and `spl`.
        Size::Byte if number >= 4 => Register::SPL + (number - 4),
        Size::Byte => Register::AL + number,
        Size::Word => Register::AX + number,
        Size::Dword => Register::EAX + number,
        Size::Qword => Register::RAX + number,
        Size::Xmm => Register::XMM0 + number,
        Size::Ymm => Register::YMM0 + number,
        Size::Zmm => Register::ZMM0 + number,
        Size::Mask => Register::K0 + number,
    }
}
