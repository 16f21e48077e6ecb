//! Operations on scalar floats, which live in the lowest lane of a vector register.

use iced_x86::Code;

use super::operand::working_size;
use super::table::{self, by_precision};
use super::{Selector, class_of};
use crate::codegen::wide::machine::Size::Xmm;
use crate::codegen::wide::machine::{Action, Arg, Size};
use crate::codegen::wide::register::{Class, Virtual};
use crate::lir::{Inst, Type, ValueId, VectorOp};
use crate::primitive::{Op, PrimType};

/// How many levels of logic on the bits of floats are done without leaving vector registers.
const LOGIC_DEPTH: u32 = 3;

impl Selector<'_> {
    pub(super) fn float(&mut self, op: Op, ty: PrimType, args: &[ValueId]) -> Virtual {
        match (op, args) {
            (Op::Select, &[boolean, then, otherwise]) => {
                self.select_float(ty, boolean, then, otherwise)
            }
            (Op::Min | Op::Max, &[a, b]) => self.float_extreme(op, ty, a, b),
            (Op::Fma, &[a, b, c]) => self.fused(by_precision(ty, table::SCALAR_FMA), ty, [a, b, c]),
            (Op::MachineTruncate(to), &[a]) => {
                let (size, a) = (Size::of(to.bytes()), self.partial_source(a, Xmm, ty.bytes()));
                self.compute(table::by_size(size, by_precision(ty, table::TRUNCATE)), size, &[a])
            }
            (Op::Sqrt, &[a]) => self.in_place(table::scalar_float(op, ty), a, None),
            (_, &[a]) => self.in_place(
                table::scalar_float(op, ty),
                a,
                Some(table::rounding(rounding_op(op))),
            ),
            (_, &[a, b]) if op.is_commutative() => {
                let [a, b] = self.memory_last(a, b, ty.bytes());
                self.float_binary(op, ty, a, b)
            }
            (_, &[a, b]) => self.float_binary(op, ty, a, b),
            _ => panic!("{op} is not basic at {ty}"),
        }
    }

    fn float_binary(&mut self, op: Op, ty: PrimType, a: ValueId, b: ValueId) -> Virtual {
        let args = [self.read(a, Xmm), self.partial_source(b, Xmm, ty.bytes())];
        self.compute(table::scalar_float(op, ty), Xmm, &args)
    }

    /// A unary instruction, which takes its upper lanes from its operand so as to wait for
    /// nothing else.
    fn in_place(&mut self, code: Code, a: ValueId, mode: Option<u8>) -> Virtual {
        let a = self.read(a, Xmm);
        match mode {
            Some(mode) => self.compute(code, Xmm, &[a, a, Arg::byte(mode)]),
            None => self.compute(code, Xmm, &[a, a]),
        }
    }

    /// `a * b + c`, in the form that overwrites an operand that is no longer needed. The codes
    /// are those of the forms 132, 213 and 231.
    pub(super) fn fused(
        &mut self,
        codes: [Code; 3],
        ty: PrimType,
        [a, b, c]: [ValueId; 3],
    ) -> Virtual {
        let is_vector = self.ty(a).is_vector();
        let (size, bytes) =
            if is_vector { (self.size, self.size.bytes()) } else { (Xmm, ty.bytes()) };
        let [a, b] = self.memory_last(a, b, bytes);
        let is_free = |it| self.usage.dies(it, self.now) && !self.is_in_memory(it, bytes);
        let (code, [target, register, source]) = if is_free(c) {
            (codes[2], [c, a, b])
        } else if is_free(a) && self.is_in_memory(b, bytes) && !self.is_in_memory(c, bytes) {
            (codes[0], [a, c, b])
        } else if is_free(a) {
            (codes[1], [a, b, c])
        } else if is_free(b) {
            (codes[1], [b, a, c])
        } else {
            (codes[2], [c, a, b])
        };
        let register = self.read(register, size);
        let source = match is_vector {
            true => self.lanes_source(source, ty),
            false => self.partial_source(source, size, bytes),
        };
        let target = self.own_register(target);
        self.update(Action::Compute(code), size, target, &[register, source])
    }

    /// The instruction gives its second operand if either is NaN, where the first is wanted.
    fn float_extreme(&mut self, op: Op, ty: PrimType, a: ValueId, b: ValueId) -> Virtual {
        let usual = self.float_binary(op, ty, a, b);
        if matches!(self.definition(b), Some(Inst::Const(b)) if !b.as_f64().is_nan()) {
            return usual;
        }
        let is_nan = self.float_mask(Op::Ne, ty, b, b);
        let arms = [Arg::read(usual, Xmm), self.read(a, Xmm)];
        self.blend(self.code(by_precision(ty, table::SCALAR_BLEND)), Xmm, arms, is_nan)
    }

    /// A mask whose first lane tells how two floats compare.
    pub(super) fn float_mask(&mut self, op: Op, ty: PrimType, a: ValueId, b: ValueId) -> Virtual {
        let predicate = Arg::byte(table::predicate(comparison_op(op)));
        let args = [self.read(a, Xmm), self.partial_source(b, Xmm, ty.bytes()), predicate];
        let size = if self.has_avx512() { Size::Mask } else { Xmm };
        self.compute(self.code(by_precision(ty, table::SCALAR_MASK)), size, &args)
    }

    fn select_float(
        &mut self,
        ty: PrimType,
        boolean: ValueId,
        then: ValueId,
        otherwise: ValueId,
    ) -> Virtual {
        let mask =
            match self.definition(boolean).filter(|_| self.usage.is_in_block(boolean, self.now)) {
                Some(Inst::Op { op: Op::Not, args, .. }) => {
                    return self.select_float(ty, args[0], otherwise, then);
                }
                Some(&Inst::Op { op, ty: compared, ref args })
                    if compared == ty && op.is_comparison() =>
                {
                    match (op, [then, otherwise]) {
                        (Op::Lt, arms) if arms == args[..] => {
                            return self.float_binary(Op::Min, ty, then, otherwise);
                        }
                        (Op::Lt, [b, a]) if [a, b] == args[..] => {
                            return self.float_binary(Op::Max, ty, b, a);
                        }
                        _ => self.float_mask(op, ty, args[0], args[1]),
                    }
                }
                _ if self.has_avx512() => {
                    let bit = self.read(boolean, Size::Dword);
                    self.compute(Code::VEX_Kmovw_kr_r32, Size::Mask, &[bit])
                }
                _ => {
                    let boolean = self.register(boolean);
                    let bits = Arg::anywhere(self.negate(Size::Qword, boolean), Size::Qword);
                    self.compute(Code::VEX_Vmovq_xmm_rm64, Xmm, &[bits])
                }
            };
        let arms = [self.read(otherwise, Xmm), self.source(then, Xmm)];
        self.blend(self.code(by_precision(ty, table::SCALAR_BLEND)), Xmm, arms, mask)
    }

    pub(super) fn convert_to_float(&mut self, a: ValueId, to: PrimType) -> Virtual {
        let from = self.ty(a).elem;
        if from.is_float() {
            return self.in_place(by_precision(from, table::OTHER_PRECISION), a, None);
        }
        let size = Size::of(from.bytes());
        let args = [Arg::read(self.vector_zero(), Xmm), self.source(a, size)];
        self.compute(table::by_size(size, by_precision(to, table::FROM_INTEGER)), Xmm, &args)
    }

    pub(super) fn bitcast(&mut self, a: ValueId, to: PrimType) -> Virtual {
        let (from, size) = (self.ty(a), Size::of(to.bytes()));
        if class_of(from) == class_of(Type::scalar(to)) {
            self.register(a)
        } else if class_of(from) != Class::General {
            let a = self.read(a, Xmm);
            self.compute(table::by_size(size, table::FROM_VECTOR), size, &[a])
        } else if self.is_float_logic(a, LOGIC_DEPTH) {
            self.float_logic(a)
        } else {
            self.in_lowest_lane(a)
        }
    }

    /// Whether an integer is only logic on floats and constants, as in a negation.
    fn is_float_logic(&self, value: ValueId, depth: u32) -> bool {
        match self.as_op(value) {
            Some((Op::Bitcast(_), &[a])) => self.ty(a).elem.is_float(),
            Some((Op::And | Op::Or | Op::Xor, args)) if depth > 0 => {
                args.iter().all(|&arg| self.is_float_logic(arg, depth - 1))
            }
            _ => self.constant(value).is_some(),
        }
    }

    fn float_logic(&mut self, value: ValueId) -> Virtual {
        let (code, [a, b]) = match self.as_op(value) {
            Some((Op::Bitcast(_), &[a])) => return self.register(a),
            Some((Op::And, &[a, b])) => (Code::VEX_Vandps_xmm_xmm_xmmm128, [a, b]),
            Some((Op::Or, &[a, b])) => (Code::VEX_Vorps_xmm_xmm_xmmm128, [a, b]),
            Some((Op::Xor, &[a, b])) => (Code::VEX_Vxorps_xmm_xmm_xmmm128, [a, b]),
            _ => {
                return self
                    .vector_constant(self.constant_bytes(value).expect("a leaf is constant"), Xmm);
            }
        };
        let a = Arg::read(self.float_logic(a), Xmm);
        let b = match self.constant(b) {
            Some(_) => self.source(b, Xmm),
            None => Arg::anywhere(self.float_logic(b), Xmm),
        };
        self.compute(code, Xmm, &[a, b])
    }

    /// A vector register that starts with a scalar.
    pub(super) fn in_lowest_lane(&mut self, scalar: ValueId) -> Virtual {
        let ty = self.ty(scalar);
        if class_of(ty) != Class::General {
            return self.register(scalar);
        }
        let size = working_size(ty.elem);
        let source = self.source(scalar, size);
        self.compute(table::by_size(size, table::TO_VECTOR), Xmm, &[source])
    }
}

fn rounding_op(op: Op) -> VectorOp {
    match op {
        Op::Floor => VectorOp::Floor,
        Op::Ceil => VectorOp::Ceil,
        Op::Trunc => VectorOp::Trunc,
        Op::Round => VectorOp::Round,
        _ => panic!("{op} does not round"),
    }
}

fn comparison_op(op: Op) -> VectorOp {
    match op {
        Op::Eq => VectorOp::Eq,
        Op::Ne => VectorOp::Ne,
        Op::Lt => VectorOp::Lt,
        Op::Le => VectorOp::Le,
        _ => panic!("{op} is not a basic comparison"),
    }
}
