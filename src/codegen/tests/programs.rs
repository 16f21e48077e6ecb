//! Random loops over many variables of all types. They mix masks of all widths, call the
//! maths library, offer the back ends every kind of operand, and need more registers than
//! there are.

use itertools::Itertools;

use super::{Buffer, Kernel, argument, targets};
use crate::lir::sketch::{Sketch, at};
use crate::lir::{Inst, Slot, Target, Type, ValueId};
use crate::primitive::tests::{edge_values, operations, same};
use crate::primitive::{Arithmetic, Op, PrimType, Scalar, evaluate, expand};

const ROUNDS: i64 = 2;
const VARIABLES_OF_A_TYPE: usize = 3;

#[test]
fn scalar_loops() {
    (0..60).for_each(|seed| check(seed, 1));
}

#[test]
fn vector_loops() {
    (0..40).for_each(|seed| check(seed, 2 << (seed % 5)));
}

#[test]
fn masks_are_tested_at_every_width() {
    let mut random = fastrand::Rng::with_seed(5);
    let elems = [PrimType::I8, PrimType::U16, PrimType::F32, PrimType::I64];
    for (target, elem, lanes) in itertools::iproduct!(targets(), elems, [2, 4, 8, 16, 32, 64]) {
        let mut sketch = Sketch::new("tests");
        let [array, answers] = [0, 1].map(|position| argument(&mut sketch, position));
        let (numbers, zero) =
            (sketch.load(at(array, 0), elem, lanes), sketch.constant(Scalar::zero(elem), lanes));
        for (offset, op) in [(0, Op::Ne), (24, Op::Eq)] {
            let mask = sketch.op(op, &[numbers, zero]);
            let tests = [
                sketch.emit(Type::scalar(PrimType::U64), Inst::MaskBits(mask)),
                sketch.emit(Type::BOOL, Inst::Any(mask)),
                sketch.emit(Type::BOOL, Inst::Extract { vector: mask, lane: lanes - 1 }),
            ];
            (offset..)
                .step_by(8)
                .zip(tests)
                .for_each(|(offset, test)| sketch.store(at(answers, offset), test));
        }
        let (kernel, all) = (Kernel::new(sketch, 2, target), u64::MAX >> (64 - lanes));
        for bits in [0, all, 1, all >> 1, 1 << (lanes - 1), random.u64(..=all)] {
            let mut numbers =
                Buffer::new(elem, (0..lanes).map(|it| Scalar::int(elem, (bits >> it & 1).into())));
            let mut answers = Buffer::zeros(PrimType::U64, 6);
            kernel.run(&[numbers.address(), answers.address()]);
            let expected =
                [bits, !bits & all].map(|bits| [bits, (bits != 0).into(), bits >> (lanes - 1)]);
            assert_eq!(answers.words, expected.concat(), "{elem}x{lanes} on {target}");
        }
    }
}

#[test]
fn a_frame_may_span_many_pages() {
    for target in targets() {
        let mut sketch = Sketch::new("frame");
        let (array, slot) =
            (argument(&mut sketch, 0), sketch.function.slots.alloc(Slot { bytes: 100_000 }));
        let slot = sketch.emit(Type::I64, Inst::SlotAddress(slot));
        let numbers = sketch.emit(Type { elem: PrimType::I64, lanes: 8 }, Inst::LaneNumbers);
        [0, 99_936].into_iter().for_each(|offset| sketch.store(at(slot, offset), numbers));
        let words = [8, 99_992].map(|offset| sketch.load_word(slot, offset));
        sketch.store_words(array, &words);
        let mut buffer = Buffer::zeros(PrimType::I64, 2);
        Kernel::new(sketch, 1, target).run(&[buffer.address()]);
        assert_eq!(buffer.words, [1, 7]);
    }
}

/// Assigns an operation's result to a variable.
struct Step {
    op: Op,
    ty: PrimType,
    args: Vec<Operand>,
    target: usize,
}

#[derive(Clone, Copy)]
enum Operand {
    Variable(usize),
    /// The first value of a variable, loaded again.
    Initial(usize),
    Constant(Scalar),
}

fn check(seed: u64, lanes: u8) {
    let mut random = fastrand::Rng::with_seed(seed);
    let count = random.usize(1..=PrimType::ALL.len());
    let elems = random
        .choose_multiple(PrimType::ALL.iter().copied(), count)
        .into_iter()
        .chain([PrimType::Bool]);
    let variables = elems.flat_map(|elem| [elem; VARIABLES_OF_A_TYPE]).collect_vec();
    let steps = random_steps(&variables, &mut random);
    let mut draw = |&elem| (0..lanes).map(|_| random_scalar(elem, &mut random)).collect_vec();
    let initial = variables.iter().map(&mut draw).collect_vec();

    let results =
        targets().map(|target| (target, run(&variables, &steps, &initial, target))).collect_vec();
    for lane in 0..usize::from(lanes) {
        let mut state = initial.iter().map(|values| values[lane]).collect_vec();
        for step in (0..ROUNDS).flat_map(|_| &steps) {
            let args = step.args.iter().map(|&arg| match arg {
                Operand::Variable(variable) => state[variable],
                Operand::Initial(variable) => initial[variable][lane],
                Operand::Constant(constant) => constant,
            });
            state[step.target] = evaluate(step.op, step.ty, &args.collect_vec());
        }
        for (target, buffers) in &results {
            let actual = buffers.iter().map(|buffer| buffer.get(lane)).collect_vec();
            let agrees = actual.iter().zip(&state).all(|(&a, &b)| same(a, b));
            assert!(
                agrees,
                "seed {seed}, lane {lane} of {lanes}, {target}:\n{actual:?}\n{state:?}"
            );
        }
    }
}

fn random_scalar(ty: PrimType, random: &mut fastrand::Rng) -> Scalar {
    match random.u8(..4) {
        0 => random.choice(edge_values(ty)).unwrap(),
        1 => Scalar::int(ty, random.i128(0..10)),
        _ if ty.is_float() => Scalar::float(ty, random.f64() * 20.0 - 10.0),
        _ => Scalar::from_bits(ty, random.u64(..) >> random.choice([0, 33, 63]).unwrap()),
    }
}

fn random_steps(variables: &[PrimType], random: &mut fastrand::Rng) -> Vec<Step> {
    let is_usable = |&(op, ty): &(Op, PrimType)| {
        let is_partial = matches!(op, Op::MachineQuot | Op::MachineRem | Op::MachineTruncate(_));
        // The sign and payload of a NaN are not specified.
        let reads_bits =
            ty.is_float() && matches!(op, Op::Bitcast(_) | Op::Copysign | Op::GetBit | Op::SetBit);
        let has_variables =
            op.params(ty).iter().chain([&op.result(ty)]).all(|it| variables.contains(it));
        !is_partial && !reads_bits && has_variables
    };
    let usable = operations().filter(is_usable).collect_vec();
    let basic = usable.iter().copied().filter(|&(op, ty)| op.is_basic(ty)).collect_vec();
    let step = |number| {
        let (op, ty) = *random.choice(if number % 5 == 0 { &usable } else { &basic }).unwrap();
        let variable = |random: &mut fastrand::Rng, ty| {
            random.choice(variables.iter().positions(|&it| it == ty).collect_vec()).unwrap()
        };
        let args = op.params(ty).into_iter().map(|ty| match random.u8(..6) {
            0 => Operand::Constant(random_scalar(ty, random)),
            1 => Operand::Initial(variable(random, ty)),
            _ => Operand::Variable(variable(random, ty)),
        });
        Step { op, ty, args: args.collect(), target: variable(random, op.result(ty)) }
    };
    (0..2 * variables.len()).map(step).collect()
}

fn run(
    variables: &[PrimType],
    steps: &[Step],
    initial: &[Vec<Scalar>],
    target: Target,
) -> Vec<Buffer> {
    let (mut sketch, lanes) = (Sketch::new("random"), initial[0].len() as u8);
    let arrays = (0..variables.len()).map(|it| at(argument(&mut sketch, it), 0)).collect_vec();
    let load = |sketch: &mut Sketch, it: usize| sketch.load(arrays[it], variables[it], lanes);
    let state = (0..variables.len()).map(|it| load(&mut sketch, it)).collect_vec();
    let state = sketch.repeat([1, ROUNDS], &state, |sketch, _, state| {
        let mut state = state.to_vec();
        for step in steps {
            let args = step.args.iter().map(|&arg| match arg {
                Operand::Variable(variable) => state[variable],
                Operand::Initial(variable) => load(sketch, variable),
                Operand::Constant(constant) => sketch.constant(constant, lanes),
            });
            let args = args.collect_vec();
            state[step.target] = Expander { sketch, lanes }.apply(step.op, step.ty, &args);
        }
        state
    });
    arrays.iter().zip(state).for_each(|(&array, value)| sketch.store(array, value));

    let buffer = |values: &Vec<Scalar>| Buffer::new(values[0].ty(), values.iter().copied());
    let mut buffers = initial.iter().map(buffer).collect_vec();
    Kernel::new(sketch, buffers.len(), target)
        .run(&buffers.iter_mut().map(Buffer::address).collect_vec());
    buffers
}

struct Expander<'a> {
    sketch: &'a mut Sketch,
    lanes: u8,
}

impl Arithmetic for Expander<'_> {
    type Value = ValueId;

    fn constant(&mut self, value: Scalar) -> ValueId {
        self.sketch.constant(value, self.lanes)
    }

    fn as_constant(&self, value: ValueId) -> Option<Scalar> {
        let stmts = &self.sketch.function.blocks[self.sketch.block].stmts;
        match stmts.iter().rfind(|stmt| stmt.result == Some(value))?.inst {
            Inst::Const(constant) => Some(constant),
            _ => None,
        }
    }

    fn apply(&mut self, op: Op, ty: PrimType, args: &[ValueId]) -> ValueId {
        expand(self, op, ty, args).unwrap_or_else(|| self.sketch.op(op, args))
    }

    fn library(
        &mut self,
        op: Op,
        ty: PrimType,
        args: &[ValueId],
        when: ValueId,
        otherwise: ValueId,
    ) -> ValueId {
        self.sketch.emit(
            self.sketch.ty(otherwise),
            Inst::Library { op, ty, args: args.into(), when, otherwise },
        )
    }
}
