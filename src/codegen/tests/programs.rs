//! Random nests of loops and branches over many variables of all types. They mix masks of all widths, call the
//! maths library, offer the back ends every kind of operand, and need more registers than
//! there are.

use itertools::Itertools;

use super::{Buffer, Kernel, argument, targets};
use crate::lir::sketch::{Sketch, at};
use crate::lir::{Access, Inst, Slot, Target, Type, ValueId};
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
    (0..40).for_each(|seed| check(seed, 2 << (seed % 6)));
}

/// These are the operations that AVX-512 fuses into ternary logic and masked instructions.
#[test]
fn logic_and_selects() {
    use Op::{Add, And, Eq, Le, Lt, Max, Ne, Not, Or, Select, Shr, Sub, Xor};
    let is_allowed =
        |op| [Add, And, Eq, Le, Lt, Max, Ne, Not, Or, Select, Shr, Sub, Xor].contains(&op);
    let elems = [PrimType::U8, PrimType::I16, PrimType::U32, PrimType::F32, PrimType::I64];
    for seed in 0..60 {
        let mut random = fastrand::Rng::with_seed(seed);
        let variables = [elems[seed as usize % 5], PrimType::Bool].repeat(VARIABLES_OF_A_TYPE);
        let steps =
            (0..3).flat_map(|_| random_steps(&variables, is_allowed, &mut random)).collect();
        check_steps(&variables, &[Step::Repeat(steps)], 8 << (seed % 4), seed, &mut random);
    }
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
fn short_indices_compare_with_a_size_as_long_ones_do() {
    use PrimType::{Bool, I16, I32, U32, U64};
    let sizes =
        [0, 7, 1 << 31, (1 << 31) + 1, 1 << 40, u64::MAX << 31, (u64::MAX << 31) + 1, u64::MAX];
    for (target, elem) in targets().cartesian_product([I16, I32, U32]) {
        let mut sketch = Sketch::new("bounds");
        let [array, size, answers] = [0, 1, 2].map(|position| argument(&mut sketch, position));
        let (indices, size) =
            (sketch.load(at(array, 0), elem, 16), sketch.op(Op::Convert(U64), &[size]));
        let indices = sketch.op(Op::Convert(U64), &[indices]);
        let size = sketch.emit(sketch.ty(indices), Inst::Splat(size));
        for (offset, op, args) in [(0, Op::Lt, [indices, size]), (16, Op::Le, [size, indices])] {
            let mask = sketch.op(op, &args);
            sketch.store(at(answers, offset), mask);
        }
        let kernel = Kernel::new(sketch, 3, target);
        let mut indices = Buffer::new(elem, edge_values(elem).into_iter().cycle().take(16));
        for size in sizes {
            let mut answers = Buffer::zeros(Bool, 32);
            kernel.run(&[indices.address(), size as i64, answers.address()]);
            for lane in 0..16 {
                let is_inside = (indices.get(lane).as_i64() as u64) < size;
                let actual = [lane, 16 + lane].map(|it| answers.get(it).as_bool());
                assert_eq!(actual, [is_inside, !is_inside], "{} and {size}", indices.get(lane));
            }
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

enum Step {
    /// Gives a variable the result of an operation.
    Assign {
        op: Op,
        ty: PrimType,
        args: Vec<Operand>,
        target: usize,
    },
    Swap(usize, usize),
    Repeat(Vec<Step>),
    /// Runs in one round of the innermost loop.
    InRound {
        round: i64,
        is_cold: bool,
        steps: Vec<Step>,
    },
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
    let steps = [Step::Repeat(nest(random_steps(&variables, |_| true, &mut random), &mut random))];
    check_steps(&variables, &steps, lanes, seed, &mut random);
}

fn check_steps(
    variables: &[PrimType],
    steps: &[Step],
    lanes: u8,
    seed: u64,
    random: &mut fastrand::Rng,
) {
    let mut draw = |&elem| (0..lanes).map(|_| random_scalar(elem, random)).collect_vec();
    let initial = variables.iter().map(&mut draw).collect_vec();

    let results =
        targets().map(|target| (target, run(variables, steps, &initial, target))).collect_vec();
    for lane in 0..usize::from(lanes) {
        let mut state = initial.iter().map(|values| values[lane]).collect_vec();
        interpret(steps, 0, &state.clone(), &mut state);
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

fn interpret(steps: &[Step], now: i64, initial: &[Scalar], state: &mut [Scalar]) {
    for step in steps {
        match *step {
            Step::Assign { op, ty, ref args, target } => {
                let args = args.iter().map(|&arg| match arg {
                    Operand::Variable(variable) => state[variable],
                    Operand::Initial(variable) => initial[variable],
                    Operand::Constant(constant) => constant,
                });
                state[target] = evaluate(op, ty, &args.collect_vec());
            }
            Step::Swap(a, b) => state.swap(a, b),
            Step::Repeat(ref steps) => {
                (0..ROUNDS).for_each(|now| interpret(steps, now, initial, state))
            }
            Step::InRound { round, ref steps, .. } if round == now => {
                interpret(steps, now, initial, state)
            }
            Step::InRound { .. } => {}
        }
    }
}

/// Puts some runs of steps in loops and branches.
fn nest(mut steps: Vec<Step>, random: &mut fastrand::Rng) -> Vec<Step> {
    for _ in 0..random.usize(..6) {
        let start = random.usize(..steps.len());
        let run = steps.drain(start..random.usize(start..=steps.len().min(start + 12))).collect();
        let step = match random.bool() {
            true => Step::Repeat(run),
            false => {
                Step::InRound { round: random.i64(0..ROUNDS), is_cold: random.bool(), steps: run }
            }
        };
        steps.insert(start, step);
    }
    steps
}

fn random_scalar(ty: PrimType, random: &mut fastrand::Rng) -> Scalar {
    match random.u8(..4) {
        0 => random.choice(edge_values(ty)).unwrap(),
        1 => Scalar::int(ty, random.i128(0..10)),
        _ if ty.is_float() => Scalar::float(ty, random.f64() * 20.0 - 10.0),
        _ => Scalar::from_bits(ty, random.u64(..) >> random.choice([0, 33, 63]).unwrap()),
    }
}

fn random_steps(
    variables: &[PrimType],
    is_allowed: impl Fn(Op) -> bool,
    random: &mut fastrand::Rng,
) -> Vec<Step> {
    let is_usable = |&(op, ty): &(Op, PrimType)| {
        let is_partial = matches!(op, Op::MachineQuot | Op::MachineRem | Op::MachineTruncate(_));
        // The sign and payload of a NaN are not specified.
        let reads_bits =
            ty.is_float() && matches!(op, Op::Bitcast(_) | Op::Copysign | Op::GetBit | Op::SetBit);
        let has_variables =
            op.params(ty).iter().chain([&op.result(ty)]).all(|it| variables.contains(it));
        is_allowed(op) && !is_partial && !reads_bits && has_variables
    };
    let usable = operations().filter(is_usable).collect_vec();
    let basic = usable.iter().copied().filter(|&(op, ty)| op.is_basic(ty)).collect_vec();
    let step = |number| {
        let (op, ty) = *random.choice(if number % 5 == 0 { &usable } else { &basic }).unwrap();
        let variable = |random: &mut fastrand::Rng, ty| {
            random.choice(variables.iter().positions(|&it| it == ty).collect_vec()).unwrap()
        };
        if number % 7 == 6 {
            return Step::Swap(variable(random, op.result(ty)), variable(random, op.result(ty)));
        }
        let args = op.params(ty).into_iter().map(|ty| match random.u8(..6) {
            0 => Operand::Constant(random_scalar(ty, random)),
            1 => Operand::Initial(variable(random, ty)),
            _ => Operand::Variable(variable(random, ty)),
        });
        Step::Assign { op, ty, args: args.collect(), target: variable(random, op.result(ty)) }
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
    let loads = arrays.iter().copied().zip(variables.iter().copied()).collect_vec();
    let mut state =
        loads.iter().map(|&(array, elem)| sketch.load(array, elem, lanes)).collect_vec();
    let now = sketch.word(0);
    Writer { sketch: &mut sketch, lanes, loads: &loads }.steps(steps, now, &mut state);
    arrays.iter().zip(state).for_each(|(&array, value)| sketch.store(array, value));

    let buffer = |values: &Vec<Scalar>| Buffer::new(values[0].ty(), values.iter().copied());
    let mut buffers = initial.iter().map(buffer).collect_vec();
    Kernel::new(sketch, buffers.len(), target)
        .run(&buffers.iter_mut().map(Buffer::address).collect_vec());
    buffers
}

struct Writer<'a> {
    sketch: &'a mut Sketch,
    lanes: u8,
    /// Where the first value of each variable is.
    loads: &'a [(Access, PrimType)],
}

impl Writer<'_> {
    fn steps(&mut self, steps: &[Step], now: ValueId, state: &mut Vec<ValueId>) {
        let Self { lanes, loads, .. } = *self;
        for step in steps {
            let inner = |sketch: &mut Sketch, steps, now, state: &[ValueId]| {
                let mut state = state.to_vec();
                Writer { sketch, lanes, loads }.steps(steps, now, &mut state);
                state
            };
            match *step {
                Step::Assign { op, ty, ref args, target } => {
                    let args = args.iter().map(|&arg| match arg {
                        Operand::Variable(variable) => state[variable],
                        Operand::Initial(it) => self.sketch.load(loads[it].0, loads[it].1, lanes),
                        Operand::Constant(constant) => self.constant(constant),
                    });
                    let args = args.collect_vec();
                    state[target] = self.apply(op, ty, &args);
                }
                Step::Swap(a, b) => state.swap(a, b),
                Step::Repeat(ref steps) => {
                    // Variables that the loop leaves alone stay live through it.
                    let changed = assigned(steps).into_iter().unique().collect_vec();
                    let carried = changed.iter().map(|&it| state[it]).collect_vec();
                    self.sketch.repeat([1, ROUNDS], &carried, |sketch, now, params| {
                        changed.iter().zip(params).for_each(|(&it, &param)| state[it] = param);
                        *state = inner(sketch, steps, now, state);
                        changed.iter().map(|&it| state[it]).collect()
                    });
                }
                Step::InRound { round, is_cold, ref steps } => {
                    let round = self.sketch.word(round);
                    let is_due = self.sketch.op(Op::Eq, &[now, round]);
                    *state = self.sketch.when(is_due, state, |sketch| {
                        sketch.function.blocks[sketch.block].is_cold = is_cold;
                        inner(sketch, steps, now, state)
                    });
                }
            }
        }
    }
}

fn assigned(steps: &[Step]) -> Vec<usize> {
    let of_step = |step: &Step| match *step {
        Step::Assign { target, .. } => vec![target],
        Step::Swap(a, b) => vec![a, b],
        Step::Repeat(ref steps) | Step::InRound { ref steps, .. } => assigned(steps),
    };
    steps.iter().flat_map(of_step).collect()
}

impl Arithmetic for Writer<'_> {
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
