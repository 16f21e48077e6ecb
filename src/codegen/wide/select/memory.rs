//! Addressing modes, loads and stores.

use iced_x86::{Code, OpKind};

use super::operand::working_size;
use super::{Selector, class_of, table, vector_table};
use crate::codegen::wide::machine::{Action, Arg, Base, Index, Memory, Size};
use crate::codegen::wide::register::{Class, Role, Virtual};
use crate::lir::{Access, Address, Inst, Spread, Type, ValueId};
use crate::primitive::Op;

impl Selector<'_> {
    /// Absorbs the constants, sums and scalings that an address is made of.
    pub(super) fn address(&mut self, mut address: Address) -> Memory {
        self.absorb_offsets(&mut address);
        if let (None, Some((Op::Add, &[a, b]))) = (address.index, self.as_op(address.base))
            && self.is_absorbable(address.base)
        {
            address = self.sum(a, b, address.offset);
            self.absorb_offsets(&mut address);
        }
        self.addressing_mode(address)
    }

    /// The address that is the sum of two integers and an offset.
    pub(super) fn sum(&self, a: ValueId, b: ValueId, offset: i32) -> Address {
        let (base, index) = match (self.as_scaled(a), self.as_scaled(b)) {
            (Some(scaled), None) => (b, scaled),
            (_, scaled) => (a, scaled.unwrap_or((b, 1))),
        };
        Address { base, index: Some(index), offset }
    }

    fn as_scaled(&self, value: ValueId) -> Option<(ValueId, u8)> {
        let (op, &[scaled, by]) = self.as_op(value)? else { return None };
        let scale = match (op, self.constant(by)?) {
            (Op::Shl, amount @ 1..=3) => 1 << amount,
            (Op::Mul, scale @ (2 | 4 | 8)) => scale as u8,
            _ => return None,
        };
        self.usage.is_in_block(value, self.now).then_some((scaled, scale))
    }

    /// The operands of the addition of an immediate.
    pub(super) fn as_offset(&self, value: ValueId) -> Option<(ValueId, i32)> {
        match self.as_op(value)? {
            (Op::Add, &[a, b]) => Some(a).zip(self.immediate(b)).or(Some(b).zip(self.immediate(a))),
            (Op::Sub, &[a, b]) => Some((a, self.immediate(b)?.checked_neg()?)),
            _ => None,
        }
    }

    fn absorb_offsets(&self, address: &mut Address) {
        // The limit leaves room for the position of a slot in the frame.
        let moved = |offset: i32, by: i32, scale: u8| {
            let sum = i64::from(offset) + i64::from(by) * i64::from(scale);
            (sum.abs() < 1 << 30).then_some(sum as i32)
        };
        if let Some((base, by)) = self.as_offset(address.base)
            && let Some(offset) = moved(address.offset, by, 1)
        {
            *address = Address { base, offset, ..*address };
        }
        let Some((index, scale)) = address.index else { return };
        let (index, by) = match (self.immediate(index), self.as_offset(index)) {
            (Some(by), _) => (None, by),
            (_, Some((index, by))) => (Some((index, scale)), by),
            _ => return,
        };
        if let Some(offset) = moved(address.offset, by, scale) {
            *address = Address { index, offset, ..*address };
        }
    }

    pub(super) fn addressing_mode(&mut self, Address { base, index, offset }: Address) -> Memory {
        let base = match self.definition(base) {
            Some(&Inst::SlotAddress(slot)) => Base::Slot(slot),
            _ => Base::Register(self.register(base)),
        };
        let index = index.map(|(index, scale)| Index {
            register: self.register(index),
            size: Size::Qword,
            scale,
        });
        Memory { base, index, offset }
    }

    pub(super) fn load(&mut self, access: &Access, ty: Type) -> Virtual {
        if let Spread::Indexed(indices, scale) = access.spread {
            return self.gather(access, indices, scale, ty);
        }
        let memory = Arg::Memory(self.address(access.address));
        if let Some(mask) = access.mask.map(|mask| self.register(mask)) {
            let args = match mask.class() {
                Class::Mask => [memory, Arg::clearing(mask)],
                _ => [Arg::read(mask, self.full), memory],
            };
            let code = self.code(table::by_width(ty.elem, vector_table::MASKED_LOAD));
            return self.compute(code, self.full, &args);
        }
        let (code, size) = match class_of(ty) {
            Class::General => {
                (table::extension(ty.elem.unsigned(), working_size(ty.elem)), working_size(ty.elem))
            }
            _ => (table::vector_load(ty.bytes()), Size::holding(ty.bytes())),
        };
        self.compute(code, size, &[memory])
    }

    fn gather(&mut self, access: &Access, indices: ValueId, scale: u8, ty: Type) -> Virtual {
        let (memory, masks) = self.indexed(access, indices, scale, ty);
        let result = self.fresh(Class::Vector);
        let output = Arg::Value(result.with(Role::WriteEarly), Size::of(ty.bytes()));
        let code = self.code(vector_table::gather(ty.elem, self.ty(indices).elem));
        self.emit(Action::Gather(code), [output, memory].into_iter().chain(masks));
        result
    }

    fn scatter(&mut self, access: &Access, indices: ValueId, scale: u8, value: ValueId) {
        let ty = self.ty(value);
        let (memory, masks) = self.indexed(access, indices, scale, ty);
        let value = self.read(value, Size::of(ty.bytes()));
        let code = vector_table::scatter(ty.elem, self.ty(indices).elem);
        self.emit(Action::Scatter(code), [memory, value].into_iter().chain(masks));
    }

    /// The memory of a gather or a scatter, and the arguments that concern its mask.
    fn indexed(
        &mut self,
        access: &Access,
        indices: ValueId,
        scale: u8,
        ty: Type,
    ) -> (Arg, Vec<Arg>) {
        let size = Size::of(usize::from(ty.lanes) * self.ty(indices).elem.bytes());
        let index = Index { register: self.register(indices), size, scale };
        let memory = Memory { index: Some(index), ..self.addressing_mode(access.address) };
        let mask_size = if self.has_avx512() { Size::Mask } else { Size::of(ty.bytes()) };
        let mask = access.mask.map(|mask| self.read(mask, mask_size));
        let temporary = Arg::Value(self.fresh(mask_size.class()).with(Role::WriteEarly), mask_size);
        (Arg::Memory(memory), [temporary].into_iter().chain(mask).collect())
    }

    pub(super) fn store(&mut self, access: &Access, value: ValueId) {
        if let Spread::Indexed(indices, scale) = access.spread {
            return self.scatter(access, indices, scale, value);
        }
        let ty = self.ty(value);
        let (code, sources) = match (self.definition(value), access.mask) {
            (_, Some(mask)) => {
                let (mask, value) = (self.register(mask), self.read(value, self.full));
                let sources = match mask.class() {
                    Class::Mask => vec![value, Arg::merging(mask)],
                    _ => vec![Arg::read(mask, self.full), value],
                };
                (self.code(table::by_width(ty.elem, vector_table::MASKED_STORE)), sources)
            }
            (Some(&Inst::Extract { vector, lane }), _) if self.is_absorbable(value) => {
                let vector = self.read(vector, Size::Xmm);
                match lane {
                    0 if ty.bytes() >= 4 => (table::vector_store(ty.bytes()), vec![vector]),
                    _ => (table::extraction(ty.elem), vec![vector, Arg::byte(lane)]),
                }
            }
            _ if let Some(immediate) = self.immediate(value).filter(|_| !ty.is_vector()) => {
                let (code, kind) = match ty.bytes() {
                    1 => (Code::Mov_rm8_imm8, OpKind::Immediate8),
                    2 => (Code::Mov_rm16_imm16, OpKind::Immediate16),
                    4 => (Code::Mov_rm32_imm32, OpKind::Immediate32),
                    _ => (Code::Mov_rm64_imm32, OpKind::Immediate32to64),
                };
                (code, vec![Arg::Immediate(kind, immediate.into())])
            }
            _ if class_of(ty) == Class::General => (
                table::by_width(ty.elem, table::STORE),
                vec![self.read(value, Size::of(ty.bytes()))],
            ),
            _ => {
                (table::vector_store(ty.bytes()), vec![self.read(value, Size::holding(ty.bytes()))])
            }
        };
        let memory = Arg::Memory(self.address(access.address));
        self.emit(Action::Store(code), [memory].into_iter().chain(sources));
    }
}
