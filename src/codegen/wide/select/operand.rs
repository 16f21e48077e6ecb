//! Turns values into operands: registers, immediates, literals and absorbed loads.

use iced_x86::{Code, OpKind};

use super::{Selector, class_of, table, vector_table};
use crate::codegen::machine_code::Symbol;
use crate::codegen::wide::machine::{Arg, Base, Literal, Memory, Size};
use crate::codegen::wide::register::{Class, Virtual};
use crate::lir::vector::RegisterBytes;
use crate::lir::{Access, Address, Callee, Inst, Spread, ValueId, VectorOp};
use crate::primitive::{Op, PrimType};

/// A constant stays in its register while its uses are at most this many instructions apart,
/// as they are when one operation is applied to each register of a vector.
const CONSTANT_PATIENCE: usize = 8;

/// Whether an instruction is made where its result is used, not where it stands.
pub(super) fn is_constant(inst: &Inst) -> bool {
    matches!(
        inst,
        Inst::Const(_)
            | Inst::Vector { op: VectorOp::Bytes(_), .. }
            | Inst::SlotAddress(_)
            | Inst::DataAddress(_)
            | Inst::FuncAddress(_)
    )
}

impl<'a> Selector<'a> {
    /// The value that an integer is a mere change of signedness of, or else itself.
    pub(super) fn original(&self, value: ValueId) -> ValueId {
        match self.usage.definition(value) {
            Some(&Inst::Op { op: Op::Convert(to) | Op::Bitcast(to), ty, ref args })
                if ty.is_int() && to.is_int() && ty.bits() == to.bits() =>
            {
                args[0]
            }
            _ => value,
        }
    }

    pub(super) fn definition(&self, value: ValueId) -> Option<&'a Inst> {
        self.usage.definition(self.original(value))
    }

    pub(super) fn as_op(&self, value: ValueId) -> Option<(Op, &'a [ValueId])> {
        match self.definition(value)? {
            Inst::Op { op, args, .. } => Some((*op, args)),
            _ => None,
        }
    }

    /// The vector operation that defines a value, if the current statement may absorb it.
    pub(super) fn absorbable_operation(
        &self,
        value: ValueId,
    ) -> Option<(VectorOp, PrimType, &'a [ValueId])> {
        match self.definition(value).filter(|_| self.is_absorbable(value))? {
            Inst::Vector { op, ty, args } => Some((*op, *ty, args)),
            _ => None,
        }
    }

    /// Whether the current statement is the only user of a value of its own block, so that
    /// absorbing the definition saves an instruction and keeps no operand alive for long.
    pub(super) fn is_absorbable(&self, value: ValueId) -> bool {
        let is_private = |it| self.usage.is_used_once(it) && self.usage.is_in_block(it, self.now);
        is_private(value) && is_private(self.original(value))
    }

    /// The bits of a scalar constant, sign-extended.
    pub(super) fn constant(&self, value: ValueId) -> Option<i64> {
        let &Inst::Const(constant) = self.definition(value)? else { return None };
        let unused = 64 - constant.ty().bits();
        Some(((constant.bits() << unused) as i64) >> unused)
    }

    pub(super) fn immediate(&self, value: ValueId) -> Option<i32> {
        self.constant(value)?.try_into().ok()
    }

    /// A register's worth of a constant, which is repeated if it is a scalar.
    pub(super) fn constant_bytes(&self, value: ValueId) -> Option<RegisterBytes> {
        match *self.definition(value)? {
            Inst::Const(it) => {
                Some(std::array::from_fn(|at| it.bits().to_le_bytes()[at % it.ty().bytes()]))
            }
            Inst::Vector { op: VectorOp::Bytes(bytes), .. } => Some(bytes),
            _ => None,
        }
    }

    /// Whether every bit of a vector or a mask is known to be `bit`.
    pub(super) fn is_filled(&self, value: ValueId, bit: bool) -> bool {
        let filler = if bit { u8::MAX } else { 0 };
        match self.definition(value) {
            Some(Inst::Const(it)) if it.ty() == PrimType::Bool => it.as_bool() == bit,
            _ if self.ty(value).is_mask() => false,
            _ => self
                .constant_bytes(value)
                .is_some_and(|it| is_all(&it[..self.full.bytes()], filler)),
        }
    }

    pub(super) fn literal(&mut self, literal: Literal) -> Arg {
        Arg::Memory(self.place_literal(literal))
    }

    fn place_literal(&mut self, literal: Literal) -> Memory {
        let (position, _) = self.program.literals.insert_full(literal);
        Memory { base: Base::Literal(position), index: None, offset: 0 }
    }

    /// The address of a load that an instruction may do itself, if it reads only `bytes`.
    pub(super) fn absorbable_load(&self, value: ValueId, bytes: usize) -> Option<Address> {
        match *self.definition(value).filter(|_| self.is_absorbable(value))? {
            Inst::Load { access: Access { address, spread: Spread::Contiguous, mask: None } } => {
                let is_current = self.usage.is_in_epoch(self.original(value), self.now);
                (is_current && bytes <= self.ty(value).bytes()).then_some(address)
            }
            Inst::Vector { op: VectorOp::FromScalar, ref args, .. } => {
                self.absorbable_load(args[0], bytes)
            }
            _ => None,
        }
    }

    /// The address of a scalar that an instruction may load and spread over the lanes itself.
    fn absorbable_broadcast(&self, value: ValueId) -> Option<Address> {
        match *self.definition(value).filter(|_| self.has_avx512() && self.is_absorbable(value))? {
            Inst::Splat(scalar) => self.absorbable_load(scalar, self.ty(scalar).bytes()),
            _ => None,
        }
    }

    /// Whether the value is best made the operand that can be memory.
    pub(super) fn is_in_memory(&self, value: ValueId, bytes: usize) -> bool {
        self.absorbable_load(value, bytes).is_some()
            || self.constant_bytes(value).is_some()
            || self.absorbable_broadcast(value).is_some()
    }

    /// The last vector operand of an instruction on lanes of type `ty`. AVX-512 can spread one
    /// element of 32 or 64 bits in memory over them all.
    pub(super) fn lanes_source(&mut self, value: ValueId, ty: PrimType) -> Arg {
        let size = ty.bytes();
        if self.has_avx512() && size >= 4 {
            if let Some(bytes) = self.constant_bytes(value).filter(|it| repeats(it, size)) {
                return Arg::Broadcast(self.place_literal(Literal::Bytes(bytes, size)));
            }
            let is_alike = self.ty(value).elem.bytes() == size;
            if let Some(address) = self.absorbable_broadcast(value).filter(|_| is_alike) {
                return Arg::Broadcast(self.address(address));
            }
        }
        self.source(value, self.size)
    }

    /// An operand that may be a register of this size, or as much memory.
    pub(super) fn source(&mut self, value: ValueId, size: Size) -> Arg {
        self.partial_source(value, size, size.bytes())
    }

    /// An operand that may be a register of this size, or `bytes` of memory.
    pub(super) fn partial_source(&mut self, value: ValueId, size: Size, bytes: usize) -> Arg {
        if let Some(address) = self.absorbable_load(value, bytes) {
            return Arg::Memory(self.address(address));
        }
        match self.constant_bytes(value) {
            Some(constant) if size.class() != Class::General || self.immediate(value).is_none() => {
                self.literal(Literal::Bytes(constant, bytes))
            }
            _ => Arg::anywhere(self.register(value), size),
        }
    }

    pub(super) fn read(&mut self, value: ValueId, size: Size) -> Arg {
        Arg::read(self.register(value), size)
    }

    pub(super) fn register(&mut self, value: ValueId) -> Virtual {
        if let Some(&register) = self.registers.get(value) {
            return register;
        }
        let now = self.program.instrs.len();
        self.recent.retain(|&mut (.., last_use)| now - last_use <= CONSTANT_PATIENCE);
        if let Some((_, register, last_use)) = self.recent.iter_mut().find(|it| it.0 == value) {
            *last_use = now;
            return *register;
        }
        let register = self.own_register(value);
        self.recent.push((value, register, now));
        register
    }

    /// Like [`Self::register`], but a constant gets one that nothing else reads.
    pub(super) fn own_register(&mut self, value: ValueId) -> Virtual {
        if let Some(&register) = self.registers.get(value) {
            return register;
        }
        let ty = self.ty(value);
        let symbol = match *self.usage.definition(value).expect("a parameter has a register") {
            Inst::SlotAddress(slot) => {
                let memory = Memory { base: Base::Slot(slot), index: None, offset: 0 };
                return self.compute(Code::Lea_r64_m, Size::Qword, &[Arg::Memory(memory)]);
            }
            Inst::DataAddress(data) => Symbol::Data(data),
            Inst::FuncAddress(function) => Symbol::Callee(Callee::Function(function)),
            Inst::Const(constant) if class_of(ty) == Class::General => {
                return self.number(constant.bits());
            }
            _ if ty.is_mask() => return self.constant_mask(value),
            _ => {
                let bytes =
                    self.constant_bytes(value).expect("a value without a register is constant");
                return self
                    .vector_constant(bytes, if ty.is_vector() { self.full } else { Size::Xmm });
            }
        };
        let address = self.literal(Literal::Address(symbol));
        self.compute(Code::Mov_r64_rm64, Size::Qword, &[address])
    }

    pub(super) fn number(&mut self, bits: u64) -> Virtual {
        let (code, size, kind) = match bits {
            0 => return self.compute(Code::Xor_r32_rm32, Size::Dword, &[Arg::Again]),
            _ if u32::try_from(bits).is_ok() => {
                (Code::Mov_r32_imm32, Size::Dword, OpKind::Immediate32)
            }
            _ if i32::try_from(bits as i64).is_ok() => {
                (Code::Mov_rm64_imm32, Size::Qword, OpKind::Immediate32to64)
            }
            _ => (Code::Mov_r64_imm64, Size::Qword, OpKind::Immediate64),
        };
        self.compute(code, size, &[Arg::Immediate(kind, bits as i64)])
    }

    pub(super) fn vector_constant(&mut self, bytes: RegisterBytes, size: Size) -> Virtual {
        if is_all(&bytes[..size.bytes()], 0) {
            return self.vector_zero();
        }
        if size == Size::Ymm && is_all(&bytes[..size.bytes()], u8::MAX) {
            return self.compute(Code::VEX_Vpcmpeqd_ymm_ymm_ymmm256, size, &[Arg::Again; 2]);
        }
        // A whole register of AVX-512 would take a line of the cache.
        let mut units = [PrimType::U32, PrimType::U64].into_iter().filter(|_| size == Size::Zmm);
        let (code, length) = match units.find(|unit| repeats(&bytes, unit.bytes())) {
            Some(unit) => (self.code(table::by_width(unit, vector_table::BROADCAST)), unit.bytes()),
            None => (table::vector_load(size.bytes()), size.bytes()),
        };
        let literal = self.literal(Literal::Bytes(bytes, length));
        self.compute(code, size, &[literal])
    }

    pub(super) fn vector_zero(&mut self) -> Virtual {
        self.compute(Code::VEX_Vxorps_xmm_xmm_xmmm128, Size::Xmm, &[Arg::Again; 2])
    }

    /// Orders the operands of a commutative instruction so that the second can be memory.
    pub(super) fn memory_last(&self, a: ValueId, b: ValueId, bytes: usize) -> [ValueId; 2] {
        // Of two registers, one that was defined long ago is the likelier to have been spilled.
        let rank = |it| (self.is_in_memory(it, bytes), !self.usage.is_in_block(it, self.now));
        if rank(a) > rank(b) { [b, a] } else { [a, b] }
    }
}

fn is_all(bytes: &[u8], wanted: u8) -> bool {
    bytes.iter().all(|&byte| byte == wanted)
}

/// Whether a constant is the same every so many bytes.
fn repeats(bytes: &RegisterBytes, period: usize) -> bool {
    bytes[period..] == bytes[..bytes.len() - period]
}

/// The size of register at which to compute with integers of a type.
pub(super) fn working_size(ty: PrimType) -> Size {
    Size::of(ty.bytes().max(4))
}
