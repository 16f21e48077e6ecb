//! Operations on scalar integers and booleans.

use iced_x86::Code;

use super::Selector;
use super::condition::{full_immediate, short_immediate};
use super::operand::working_size;
use super::table::{self, Arithmetic};
use crate::codegen::wide::machine::{Action, Arg, Base, Condition, Index, Memory, Size};
use crate::codegen::wide::register::{Class, Operand, RAX, RCX, RDX, Role, Virtual};
use crate::lir::{Address, ValueId};
use crate::primitive::{Op, PrimType};

impl Selector<'_> {
    pub(super) fn integer(&mut self, op: Op, ty: PrimType, args: &[ValueId]) -> Virtual {
        let size = working_size(ty);
        match (op, args) {
            (Op::Select, &[boolean, a, b]) => self.pick(ty, [a, b], |it| it.condition(boolean)),
            (Op::Min, &[a, b]) => self.extreme(ty, [a, b], [a, b]),
            (Op::Max, &[a, b]) => self.extreme(ty, [a, b], [b, a]),
            (Op::Convert(to), &[a]) if to.bits() <= ty.bits() => self.register(a),
            (Op::Convert(to), &[a]) => self.extended(a, ty, working_size(to)),
            (Op::Add, &[a, b]) => self.add(size, a, b),
            (Op::Sub, &[a, b]) => self.subtract(size, a, b),
            (Op::Mul, &[a, b]) => self.multiply(size, a, b),
            (Op::And, &[a, b]) => self.and(ty, a, b),
            (Op::Or, &[a, b]) => self.commutative(&table::OR, size, a, b),
            (Op::Xor, &[a, b]) => self.commutative(&table::XOR, size, a, b),
            (Op::Not, &[a]) => {
                let a = self.own_register(a);
                self.with_immediate(&table::XOR, size, a, if ty == PrimType::Bool { 1 } else { -1 })
            }
            (Op::Abs, &[a]) => {
                let a = self.extended(a, ty, size);
                let negated = self.negate(size, a);
                self.emit(Action::Compare(table::TEST[size as usize]), [Arg::read(a, size); 2]);
                self.move_if(Condition::Greater, size, negated, Arg::anywhere(a, size))
            }
            (Op::Shl | Op::Shr, &[a, amount]) => self.shift(op, ty, a, amount),
            (Op::RotateLeft, &[a, amount]) => self.rotate(ty, a, amount),
            (Op::MulHi, &[a, b]) => self.multiply_high(ty, a, b),
            (Op::MachineQuot, &[a, b]) => self.divide(ty, a, b).0,
            (Op::MachineRem, &[a, b]) => self.divide(ty, a, b).1,
            (Op::Popc | Op::Clz | Op::Ctz, &[a]) => self.count_bits(op, ty, a),
            _ => panic!("{op} is not basic at {ty}"),
        }
    }

    /// A register that holds the value of type `ty` in all of `size`.
    fn extended(&mut self, value: ValueId, ty: PrimType, size: Size) -> Virtual {
        if ty.bytes() == size.bytes() || ty == PrimType::Bool {
            return self.register(value);
        }
        let source = self.source(value, Size::of(ty.bytes()));
        // Writing 32 bits of a register clears the rest.
        let size = if ty.is_signed() { size } else { Size::Dword };
        self.compute(table::extension(ty, size), size, &[source])
    }

    fn extreme(&mut self, ty: PrimType, [a, b]: [ValueId; 2], when_less: [ValueId; 2]) -> Virtual {
        self.pick(ty, when_less, |selector| selector.compare(Op::Lt, ty, a, b))
    }

    /// Whether `a` is the better of two operands for an instruction to overwrite.
    pub(super) fn is_better_target(&self, a: ValueId, b: ValueId, size: Size) -> bool {
        let rank = |it| {
            let is_free = self.usage.dies(it, self.now) || self.constant(it).is_some();
            (
                self.absorbable_load(it, size.bytes()).is_none(),
                is_free,
                self.usage.definition(it).is_none(),
            )
        };
        rank(a) > rank(b)
    }

    fn commutative(&mut self, codes: &Arithmetic, size: Size, a: ValueId, b: ValueId) -> Virtual {
        let is_swapped = self.constant(a).is_some()
            || (self.constant(b).is_none() && self.is_better_target(b, a, size));
        if is_swapped { self.binary(codes, size, b, a) } else { self.binary(codes, size, a, b) }
    }

    fn binary(&mut self, codes: &Arithmetic, size: Size, a: ValueId, b: ValueId) -> Virtual {
        let a = self.own_register(a);
        if let Some(immediate) = self.immediate(b) {
            return self.with_immediate(codes, size, a, immediate);
        }
        let b = self.source(b, size);
        self.update(Action::Compute(table::by_size(size, codes.plain)), size, a, &[b])
    }

    fn with_immediate(
        &mut self,
        codes: &Arithmetic,
        size: Size,
        a: Virtual,
        immediate: i32,
    ) -> Virtual {
        let (code, immediate) = codes.immediate_form(size, immediate);
        self.update(Action::Compute(code), size, a, &[immediate])
    }

    fn effective_address(&mut self, size: Size, address: Address) -> Virtual {
        let memory = Arg::Memory(self.addressing_mode(address));
        self.compute(table::by_size(size, table::EFFECTIVE_ADDRESS), size, &[memory])
    }

    /// A product with 2, 4 or 8 that leaves its operand as it is.
    fn scaled(&mut self, size: Size, a: ValueId, scale: u8) -> Virtual {
        let index = Some(Index { register: self.register(a), size: Size::Qword, scale });
        let memory = Arg::Memory(Memory { base: Base::None, index, offset: 0 });
        self.compute(table::by_size(size, table::EFFECTIVE_ADDRESS), size, &[memory])
    }

    fn add(&mut self, size: Size, a: ValueId, b: ValueId) -> Virtual {
        let (a, b) = if self.constant(a).is_some() { (b, a) } else { (a, b) };
        if let Some(offset) = self.immediate(b) {
            return self.add_immediate(size, a, offset);
        }
        let sum = self.sum(a, b, 0);
        let is_scaled = sum.index.is_some_and(|(_, scale)| scale > 1);
        let can_overwrite =
            |it| self.usage.dies(it, self.now) || self.is_in_memory(it, size.bytes());
        if !is_scaled && (can_overwrite(a) || can_overwrite(b)) {
            return self.commutative(&table::ADD, size, a, b);
        }
        self.effective_address(size, sum)
    }

    fn add_immediate(&mut self, size: Size, a: ValueId, offset: i32) -> Virtual {
        if self.usage.dies(a, self.now) {
            let a = self.own_register(a);
            return self.with_immediate(&table::ADD, size, a, offset);
        }
        self.effective_address(size, Address { base: a, index: None, offset })
    }

    fn subtract(&mut self, size: Size, a: ValueId, b: ValueId) -> Virtual {
        if let Some(offset) = self.immediate(b).and_then(i32::checked_neg) {
            return self.add_immediate(size, a, offset);
        }
        if self.constant(a) == Some(0) {
            let b = self.own_register(b);
            return self.negate(size, b);
        }
        self.binary(&table::SUBTRACT, size, a, b)
    }

    pub(super) fn negate(&mut self, size: Size, a: Virtual) -> Virtual {
        self.update(
            Action::Compute(table::by_size(size, [Code::Neg_rm32, Code::Neg_rm64])),
            size,
            a,
            &[],
        )
    }

    fn and(&mut self, ty: PrimType, a: ValueId, b: ValueId) -> Virtual {
        let size = working_size(ty);
        for (a, b) in [(a, b), (b, a)] {
            let kept = match (self.constant(b), self.as_op(b)) {
                (Some(0xff), _) => PrimType::U8,
                (Some(0xffff), _) => PrimType::U16,
                (Some(0xffff_ffff), _) => PrimType::U32,
                (_, Some((Op::Not, &[cleared]))) if self.is_absorbable(b) => {
                    let args = [self.read(cleared, size), self.source(a, size)];
                    return self.compute(table::by_size(size, table::AND_NOT), size, &args);
                }
                _ => continue,
            };
            return self.extended(a, kept, size);
        }
        self.commutative(&table::AND, size, a, b)
    }

    fn multiply(&mut self, size: Size, a: ValueId, b: ValueId) -> Virtual {
        let (a, b) = if self.constant(a).is_some() { (b, a) } else { (a, b) };
        match self.immediate(b) {
            Some(factor @ (2 | 3 | 5 | 9)) => self.effective_address(
                size,
                Address { base: a, index: Some((a, factor as u8 - 1)), offset: 0 },
            ),
            Some(factor @ 1..) if factor.count_ones() == 1 => {
                let a = self.own_register(a);
                self.shift_by(&table::SHIFT_LEFT, size, a, factor.ilog2())
            }
            Some(factor) => {
                let ((code, factor), a) =
                    (table::MULTIPLY.immediate_form(size, factor), self.source(a, size));
                self.compute(code, size, &[a, factor])
            }
            None => self.commutative(&table::MULTIPLY, size, a, b),
        }
    }

    fn multiply_high(&mut self, ty: PrimType, a: ValueId, b: ValueId) -> Virtual {
        let size = Size::Qword;
        if ty.bits() < 64 {
            let [a, b] = [a, b].map(|it| self.extended(it, ty, size));
            let product = self.update(
                Action::Compute(Code::Imul_r64_rm64),
                size,
                a,
                &[Arg::anywhere(b, size)],
            );
            return self.shift_by(&table::SHIFT_RIGHT, size, product, ty.bits());
        }
        let [a, b] = self.memory_last(a, b, ty.bytes());
        let (a, b) = (self.own_register(a), self.source(b, size));
        let code = if ty.is_signed() { Code::Imul_rm64 } else { Code::Mul_rm64 };
        self.on_register_pair(code, b, &[a.with(Role::ReadFrom(RAX))]).1
    }

    /// The quotient and the remainder.
    fn divide(&mut self, ty: PrimType, a: ValueId, b: ValueId) -> (Virtual, Virtual) {
        let size = working_size(ty);
        let [low, divisor] = [a, b].map(|it| self.extended(it, ty, size));
        let (high, codes) = if ty.is_signed() {
            (
                self.shift_by(&table::SHIFT_IN_SIGN, size, low, size.bytes() as u32 * 8 - 1),
                table::SIGNED_DIVIDE,
            )
        } else {
            (self.number(0), table::DIVIDE)
        };
        let dividend = [low.with(Role::ReadFrom(RAX)), high.with(Role::ReadFrom(RDX))];
        self.on_register_pair(table::by_size(size, codes), Arg::anywhere(divisor, size), &dividend)
    }

    /// An instruction that writes `rax` and `rdx`.
    fn on_register_pair(
        &mut self,
        code: Code,
        source: Arg,
        inputs: &[Operand],
    ) -> (Virtual, Virtual) {
        let (low, high) = (self.fresh(Class::General), self.fresh(Class::General));
        let outputs = [low.with(Role::WriteTo(RAX)), high.with(Role::WriteTo(RDX))];
        let implicit = inputs.iter().copied().chain(outputs).map(Arg::Implicit);
        self.emit(Action::Compute(code), [source].into_iter().chain(implicit));
        (low, high)
    }

    fn shift(&mut self, op: Op, ty: PrimType, a: ValueId, amount: ValueId) -> Virtual {
        let (size, limit) = (working_size(ty), ty.bits() - 1);
        if let (Op::Shl, Some(amount @ 1..=3)) = (op, self.constant(amount))
            && !self.usage.dies(a, self.now)
        {
            return self.scaled(size, a, 1 << amount);
        }
        let (codes, a) = match op {
            Op::Shl => (&table::SHIFT_LEFT, self.register(a)),
            _ if ty.is_signed() => (&table::SHIFT_IN_SIGN, self.extended(a, ty, size)),
            _ => (&table::SHIFT_RIGHT, self.extended(a, ty, size)),
        };
        if let Some(amount) = self.constant(amount) {
            return self.shift_by(codes, size, a, amount as u32 & limit);
        }
        let mut amount = self.register(amount);
        if ty.bytes() < size.bytes() {
            amount = self.with_immediate(&table::AND, size, amount, limit as i32);
        }
        self.compute(
            table::by_size(size, codes.variable),
            size,
            &[Arg::anywhere(a, size), Arg::read(amount, size)],
        )
    }

    fn shift_by(&mut self, codes: &table::Shift, size: Size, a: Virtual, amount: u32) -> Virtual {
        self.update(
            Action::Compute(table::by_size(size, codes.constant)),
            size,
            a,
            &[Arg::byte(amount as u8)],
        )
    }

    fn rotate(&mut self, ty: PrimType, a: ValueId, amount: ValueId) -> Virtual {
        let size = Size::of(ty.bytes());
        if let Some(amount) = self.constant(amount).filter(|_| ty.bits() >= 32) {
            let args =
                [self.source(a, size), Arg::byte((amount.wrapping_neg() as u32 % ty.bits()) as u8)];
            return self.compute(table::by_size(size, table::ROTATE_RIGHT_BY), size, &args);
        }
        let (a, amount) = (self.own_register(a), self.own_register(amount));
        let amount = Arg::Value(amount.with(Role::ReadFrom(RCX)), Size::Byte);
        self.update(Action::Compute(table::by_width(ty, table::ROTATE_LEFT)), size, a, &[amount])
    }

    fn count_bits(&mut self, op: Op, ty: PrimType, a: ValueId) -> Virtual {
        let size = working_size(ty);
        let padding = size.bytes() as i32 * 8 - ty.bits() as i32;
        let mut a = self.extended(a, ty.unsigned(), size);
        if op == Op::Ctz && padding > 0 {
            a = self.with_immediate(&table::OR, size, a, 1 << ty.bits());
        }
        let count = self.compute(
            table::by_size(size, table::bit_count(op)),
            size,
            &[Arg::anywhere(a, size)],
        );
        if op == Op::Clz && padding > 0 {
            self.with_immediate(&table::ADD, size, count, -padding)
        } else {
            count
        }
    }
}

impl Arithmetic {
    fn immediate_form(&self, size: Size, immediate: i32) -> (Code, Arg) {
        match i8::try_from(immediate) {
            Ok(_) => (table::by_size(size, self.with_byte), short_immediate(size, immediate)),
            Err(_) => (table::by_size(size, self.with_immediate), full_immediate(size, immediate)),
        }
    }
}
