//! Vectors of any length as lists of registers, and the ways to take them apart and
//! put them together.

use smallvec::{SmallVec, smallvec};

use super::builder::Builder;
use crate::lir::vector::SEGMENT_BYTES;
use crate::lir::{Address, Inst, Type, ValueId, VectorOp};
use crate::primitive::{Op, PrimType};

pub(super) type Registers = SmallVec<[ValueId; 4]>;

/// A vector in registers. One that is too short to fill a register lies at the low end of
/// it, and the lanes above hold anything.
#[derive(Clone)]
pub(super) struct Split {
    pub(super) elem: PrimType,
    pub(super) lanes: usize,
    pub(super) registers: Registers,
}

/// The type of the lanes that hold an element as memory does.
pub(super) fn stored_as(elem: PrimType) -> PrimType {
    match elem {
        PrimType::Bool | PrimType::F16 => elem.unsigned(),
        _ => elem,
    }
}

impl Split {
    pub(super) fn bytes(&self) -> usize {
        self.lanes * self.elem.bytes()
    }

    /// The number of lanes in each register.
    pub(super) fn stride(&self) -> usize {
        self.lanes / self.registers.len()
    }

    /// The same bits at another type of the same size.
    pub(super) fn read_as(&self, elem: PrimType) -> Self {
        Self { elem, ..self.clone() }
    }

    /// A vector of the same type in other registers.
    pub(super) fn with(&self, registers: Registers) -> Self {
        Self { elem: self.elem, lanes: self.lanes, registers }
    }
}

impl Builder<'_> {
    pub(super) fn register_count(&self, elem: PrimType, lanes: usize) -> usize {
        (lanes * elem.bytes()).div_ceil(self.register_bytes())
    }

    pub(super) fn repeat(&self, register: ValueId, elem: PrimType, lanes: usize) -> Split {
        Split { elem, lanes, registers: smallvec![register; self.register_count(elem, lanes)] }
    }

    pub(super) fn split_param(&mut self, ty: Type, elem: PrimType, lanes: usize) -> Split {
        let count = self.register_count(elem, lanes);
        Split { elem, lanes, registers: (0..count).map(|_| self.param(ty)).collect() }
    }

    /// A register with a scalar in every lane.
    pub(super) fn splat(&mut self, scalar: ValueId, elem: PrimType) -> ValueId {
        let lane = self.scalar_as(scalar, elem);
        match self.as_constant(lane) {
            Some(constant) => self.constant(constant),
            None => self.pure(Inst::Splat(lane), self.register_type(elem)),
        }
    }

    /// The lane numbers times a step.
    pub(super) fn sequence(&mut self, elem: PrimType, lanes: usize, step: i64) -> Split {
        let (size, register_bytes) = (elem.bytes(), self.register_bytes());
        let byte = |at: usize| ((at / size) as i64).wrapping_mul(step).to_le_bytes()[at % size];
        let registers = (0..self.register_count(elem, lanes))
            .map(|number| self.table(elem, |at| byte(number * register_bytes + at)));
        Split { elem, lanes, registers: registers.collect() }
    }

    /// Computes each register of a vector from the same register of others.
    pub(super) fn map<const N: usize>(
        &mut self,
        args: [&Split; N],
        mut compute: impl FnMut(&mut Self, [ValueId; N]) -> ValueId,
    ) -> Split {
        let numbers = 0..args[0].registers.len();
        self.needed_bytes = self.holding_type(args[0].elem, args[0].lanes).bytes();
        let registers =
            numbers.map(|at| compute(self, args.map(|arg| arg.registers[at]))).collect();
        self.needed_bytes = self.register_bytes();
        args[0].with(registers)
    }

    /// One operation on every register, at the type of the first operand.
    pub(super) fn each<const N: usize>(&mut self, op: VectorOp, args: [&Split; N]) -> Split {
        self.map(args, |builder, registers| builder.vector(op, args[0].elem, &registers))
    }

    /// A register that starts with `count` lanes from `first` on, which lie in one register.
    pub(super) fn part(&mut self, vector: &Split, first: usize, count: usize) -> ValueId {
        let (register, skipped) =
            (vector.registers[first / vector.stride()], first % vector.stride());
        if let Some(&address) = self.loaded.get(&register).filter(|_| count < vector.stride()) {
            // A second, shorter load is cheaper than a shuffle, and often part of its user.
            let address = self.advance(address, (skipped * vector.elem.bytes()) as i64);
            return self.load_low(address, vector.elem, count);
        }
        if skipped == 0
            || matches!(self.definition(register), Some(Inst::Const(_) | Inst::Splat(_)))
        {
            return register;
        }
        let segment_lanes = SEGMENT_BYTES / vector.elem.bytes();
        if skipped > segment_lanes && count < segment_lanes {
            // The parts of an upper segment share one move across segments, which is slow.
            let segment = self.part(vector, first - skipped % segment_lanes, segment_lanes);
            return self.part(
                &self.repeat(segment, vector.elem, segment_lanes),
                skipped % segment_lanes,
                count,
            );
        }
        self.shuffle(vector.elem, [register; 2], |lane| (lane < count).then_some(skipped + lane))
    }

    /// Puts registers that each start with `count` lanes end to end.
    pub(super) fn join(&mut self, elem: PrimType, mut count: usize, mut parts: Registers) -> Split {
        let (lanes, full) = (count * parts.len(), self.register_type(elem).lanes.into());
        while parts.len() > 1 && count < full {
            let source = |lane| (lane < 2 * count).then(|| lane / count * full + lane % count);
            let pairs = parts.as_chunks().0.iter();
            parts = pairs.map(|&pair| self.shuffle(elem, pair, source)).collect();
            count *= 2;
        }
        Split { elem, lanes, registers: parts }
    }

    pub(super) fn reverse(&mut self, vector: &Split) -> Split {
        let source = |lane| vector.stride().checked_sub(lane + 1);
        let registers = vector.registers.iter().rev();
        vector.with(registers.map(|&it| self.shuffle(vector.elem, [it; 2], source)).collect())
    }

    pub(super) fn extract(&mut self, vector: &Split, lane: usize) -> ValueId {
        let (register, size) = (vector.registers[lane / vector.stride()], vector.elem.bytes());
        let result = Type::scalar(vector.elem);
        if let Some(&address) = self.loaded.get(&register) {
            let address = self.advance(address, (lane % vector.stride() * size) as i64);
            return self.load(address, result);
        }
        let count = SEGMENT_BYTES / size;
        let segment = self.part(vector, lane - lane % count, count);
        self.pure(Inst::Extract { vector: segment, lane: (lane % count) as u8 }, result)
    }

    /// A lane at the type that the input gives it.
    pub(super) fn extract_as(&mut self, vector: &Split, lane: usize, ty: PrimType) -> ValueId {
        let vector = self.as_vector(vector);
        let scalar = self.extract(&vector, lane);
        match ty {
            PrimType::Bool => self.scalar_with(Op::Ne, scalar, 0),
            _ => self.scalar_as(scalar, ty),
        }
    }

    /// A vector of scalars, which are computed in order.
    pub(super) fn build(
        &mut self,
        elem: PrimType,
        lanes: usize,
        mut compute: impl FnMut(&mut Self, usize) -> ValueId,
    ) -> Split {
        let count = lanes.min(SEGMENT_BYTES / elem.bytes());
        let segments = (0..lanes).step_by(count).map(|first| {
            let scalar = compute(self, first);
            let start = self.vector(VectorOp::FromScalar, elem, &[scalar]);
            (1..count).fold(start, |segment, lane| {
                let scalar = compute(self, first + lane);
                self.vector(VectorOp::Insert(lane as u8), elem, &[segment, scalar])
            })
        });
        let segments = segments.collect();
        self.join(elem, count, segments)
    }

    /// A basic operation on each lane in turn, for when the target has nothing better.
    pub(super) fn lane_by_lane(&mut self, op: Op, args: &[&Split]) -> Split {
        let ty = args[0].elem;
        self.build(op.result(ty), args[0].lanes, |builder, lane| {
            let scalars: Registers = args.iter().map(|arg| builder.extract(arg, lane)).collect();
            builder.scalar(op, ty, &scalars)
        })
    }

    /// Loads the first `count` lanes of a register.
    pub(super) fn load_low(&mut self, address: Address, elem: PrimType, count: usize) -> ValueId {
        match integer_of(count * elem.bytes()) {
            Some(whole) => {
                let scalar = self.load(address, Type::scalar(whole));
                self.vector(VectorOp::FromScalar, whole, &[scalar])
            }
            None => self.load(address, Type { elem, lanes: count as u8 }),
        }
    }

    pub(super) fn load_split(&mut self, address: Address, elem: PrimType, lanes: usize) -> Split {
        let count = lanes.min(self.register_type(elem).lanes.into());
        let registers = (0..lanes).step_by(count).map(|first| {
            let address = self.advance(address, (first * elem.bytes()) as i64);
            let register = self.load_low(address, elem, count);
            self.loaded.insert(register, address);
            register
        });
        Split { elem, lanes, registers: registers.collect() }
    }

    pub(super) fn store_split(&mut self, address: Address, vector: &Split) {
        let bytes = vector.bytes().min(self.register_bytes());
        for (number, &register) in vector.registers.iter().enumerate() {
            let value = match integer_of(bytes) {
                Some(whole) => {
                    self.pure(Inst::Extract { vector: register, lane: 0 }, Type::scalar(whole))
                }
                None if bytes == self.ty(register).bytes() => register,
                None => self.vector(VectorOp::Low(bytes as u8), vector.elem, &[register]),
            };
            let address = self.advance(address, (number * bytes) as i64);
            self.store(address, value);
        }
    }

    /// The register as a value of exactly this element type, for an instruction that takes
    /// the width of its lanes from there.
    pub(super) fn retype(&mut self, register: ValueId, elem: PrimType) -> ValueId {
        let (actual, wanted) = (self.ty(register), self.register_type(elem));
        if actual.lanes == wanted.lanes && actual.bytes() == wanted.bytes() {
            return register;
        }
        self.shuffle(elem, [register; 2], Some)
    }
}

/// The unsigned type of a size.
fn integer_of(bytes: usize) -> Option<PrimType> {
    use PrimType::{U8, U16, U32, U64};
    [U8, U16, U32, U64].into_iter().find(|ty| ty.bytes() == bytes)
}
