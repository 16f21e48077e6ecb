//! Booleans in the flags. A comparison is made again just before each branch or select of
//! its block that needs it, since that is cheaper than keeping its result in a register.

use iced_x86::{Code, OpKind};

use super::operand::working_size;
use super::{Selector, table, vector_table};
use crate::codegen::wide::machine::{Action, Arg, Condition, Size};
use crate::codegen::wide::register::Virtual;
use crate::lir::{Inst, ValueId, VectorOp};
use crate::primitive::{Op, PrimType};

impl Selector<'_> {
    /// Sets the flags, and gives the condition that holds when the boolean is true.
    pub(super) fn condition(&mut self, boolean: ValueId) -> Condition {
        if let Some((_, condition)) = self.flags.filter(|&(held, _)| held == boolean) {
            return condition;
        }
        let is_near = self.usage.is_in_block(boolean, self.now);
        let condition = match self.definition(boolean).filter(|_| is_near) {
            Some(Inst::Op { op: Op::Not, args, .. }) => !self.condition(args[0]),
            Some(&Inst::Op { op, ty, ref args }) if op.is_comparison() => {
                self.compare(op, ty, args[0], args[1])
            }
            Some(&Inst::Any(mask)) if self.has_avx512() => self.test_mask(mask),
            Some(&Inst::Any(vector)) => self.test_vector(vector),
            _ => self.compare_with(boolean, PrimType::Bool, 0, Condition::NotEqual),
        };
        self.flags = Some((boolean, condition));
        condition
    }

    /// The result of a comparison or a test, in a register.
    pub(super) fn boolean(&mut self, boolean: ValueId) -> Virtual {
        let zero = self.number(0);
        let condition = self.condition(boolean);
        // Whether this comparison survives is not known yet, so nothing else may rely on it.
        self.flags = None;
        self.update(Action::Conditional(table::conditional(condition).0), Size::Byte, zero, &[])
    }

    /// Picks between integers by the flags that `test` sets.
    pub(super) fn pick(
        &mut self,
        ty: PrimType,
        [then, otherwise]: [ValueId; 2],
        test: impl FnOnce(&mut Self) -> Condition,
    ) -> Virtual {
        let size = working_size(ty);
        let is_swapped = self.is_better_target(then, otherwise, size);
        let (kept, moved) = if is_swapped { (then, otherwise) } else { (otherwise, then) };
        let (moved, kept) = (self.source(moved, size), self.own_register(kept));
        let condition = test(self);
        self.move_if(if is_swapped { !condition } else { condition }, size, kept, moved)
    }

    pub(super) fn move_if(
        &mut self,
        condition: Condition,
        size: Size,
        kept: Virtual,
        moved: Arg,
    ) -> Virtual {
        let code = table::conditional(condition).1[usize::from(size == Size::Qword)];
        self.update(Action::Conditional(code), size, kept, &[moved])
    }

    pub(super) fn compare(&mut self, op: Op, ty: PrimType, a: ValueId, b: ValueId) -> Condition {
        if ty.is_float() {
            return self.compare_floats(op, ty, a, b);
        }
        let condition = match (op, ty.is_signed()) {
            (Op::Eq, _) => Condition::Equal,
            (Op::Ne, _) => Condition::NotEqual,
            (Op::Lt, true) => Condition::Less,
            (Op::Lt, false) => Condition::Below,
            (Op::Le, true) => Condition::LessOrEqual,
            (Op::Le, false) => Condition::BelowOrEqual,
            _ => panic!("{op} is not a basic comparison"),
        };
        match (self.immediate(a), self.immediate(b)) {
            (_, Some(b)) => self.compare_with(a, ty, b, condition),
            (Some(a), _) => self.compare_with(b, ty, a, condition.mirrored()),
            _ => {
                let size = Size::of(ty.bytes());
                let [first, second] = self.memory_last(a, b, ty.bytes());
                let args = [self.read(first, size), self.source(second, size)];
                self.emit(Action::Compare(table::by_width(ty, table::COMPARE)), args);
                if first == a { condition } else { condition.mirrored() }
            }
        }
    }

    fn compare_with(
        &mut self,
        a: ValueId,
        ty: PrimType,
        immediate: i32,
        condition: Condition,
    ) -> Condition {
        let size = Size::of(ty.bytes());
        let (codes, args) = if immediate == 0 && self.absorbable_load(a, ty.bytes()).is_none() {
            match self.as_op(a).filter(|_| self.is_absorbable(a)) {
                Some((Op::And, &[a, b])) if let Some(bits) = self.immediate(b) => {
                    (table::TEST_WITH, [self.source(a, size), full_immediate(size, bits)])
                }
                Some((Op::And, &[a, b])) => {
                    (table::TEST, [self.source(b, size), self.read(a, size)])
                }
                _ => (table::TEST, [self.read(a, size); 2]),
            }
        } else if i8::try_from(immediate).is_ok() {
            (table::COMPARE_WITH_BYTE, [self.source(a, size), short_immediate(size, immediate)])
        } else {
            (table::COMPARE_WITH, [self.source(a, size), full_immediate(size, immediate)])
        };
        self.emit(Action::Compare(table::by_width(ty, codes)), args);
        condition
    }

    fn compare_floats(&mut self, op: Op, ty: PrimType, a: ValueId, b: ValueId) -> Condition {
        if matches!(op, Op::Eq | Op::Ne) {
            // Equality takes two flags, because of NaN, but only one bit of a mask.
            let mask = self.float_mask(op, ty, a, b);
            let (code, bits) = if self.has_avx512() {
                (Code::VEX_Kortestw_kr_kr, Arg::read(mask, Size::Mask))
            } else {
                let mask = Arg::read(mask, Size::Xmm);
                let bits = self.compute(Code::VEX_Vmovd_rm32_xmm, Size::Dword, &[mask]);
                (Code::Test_rm32_r32, Arg::read(bits, Size::Dword))
            };
            self.emit(Action::Compare(code), [bits; 2]);
            return Condition::NotEqual;
        }
        // A NaN sets the flags as "below" does, so the test is for the reverse.
        let args = [self.read(b, Size::Xmm), self.partial_source(a, Size::Xmm, ty.bytes())];
        self.emit(Action::Compare(table::by_precision(ty, table::COMPARE_FLOATS)), args);
        if op == Op::Lt { Condition::Above } else { Condition::AboveOrEqual }
    }

    /// `vptest a, b` clears the zero flag if `a & b` has a bit, and the carry if `!a & b` has.
    fn test_vector(&mut self, vector: ValueId) -> Condition {
        let ([a, b], condition) = match self.absorbable_operation(vector) {
            Some((VectorOp::And, _, &[a, b])) => ([a, b], Condition::NotEqual),
            Some((VectorOp::AndNot, _, &[a, b])) => ([a, b], Condition::AboveOrEqual),
            Some((VectorOp::Xor, _, &[a, b])) if self.is_filled(b, true) => {
                ([a, b], Condition::AboveOrEqual)
            }
            _ => ([vector; 2], Condition::NotEqual),
        };
        let first = self.read(a, Size::Ymm);
        let second = if a == b { first } else { self.source(b, Size::Ymm) };
        self.emit(Action::Compare(Code::VEX_Vptest_ymm_ymmm256), [first, second]);
        condition
    }

    /// `ktest` is like `vptest`. `kortest a, b` clears the zero flag if `a | b` has a bit, and the
    /// carry if it lacks one.
    fn test_mask(&mut self, mask: ValueId) -> Condition {
        use vector_table::{MASK_TEST_AND, MASK_TEST_OR};
        let (codes, masks, condition) = match self.absorbable_operation(mask) {
            Some((VectorOp::And, _, &[a, b])) => (MASK_TEST_AND, [a, b], Condition::NotEqual),
            Some((VectorOp::AndNot, _, &[a, b])) => {
                (MASK_TEST_AND, [a, b], Condition::AboveOrEqual)
            }
            Some((VectorOp::Or, _, &[a, b])) => (MASK_TEST_OR, [a, b], Condition::NotEqual),
            Some((VectorOp::Xor, _, &[a, b])) if self.is_filled(b, true) => {
                (MASK_TEST_OR, [a; 2], Condition::AboveOrEqual)
            }
            _ => (MASK_TEST_OR, [mask; 2], Condition::NotEqual),
        };
        let masks = masks.map(|it| self.read(it, Size::Mask));
        self.emit(Action::Compare(self.for_mask(mask, codes)), masks);
        condition
    }
}

/// An immediate byte, which the processor sign-extends to the size.
pub(super) fn short_immediate(size: Size, value: i32) -> Arg {
    use OpKind::{Immediate8, Immediate8to16, Immediate8to32, Immediate8to64};
    Arg::Immediate(
        [Immediate8, Immediate8to16, Immediate8to32, Immediate8to64][size as usize],
        value.into(),
    )
}

/// The longest immediate of an instruction of the size.
pub(super) fn full_immediate(size: Size, value: i32) -> Arg {
    use OpKind::{Immediate8, Immediate16, Immediate32, Immediate32to64};
    Arg::Immediate(
        [Immediate8, Immediate16, Immediate32, Immediate32to64][size as usize],
        value.into(),
    )
}
