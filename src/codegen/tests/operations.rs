//! Every basic operation at every type, on edge values.

use itertools::Itertools;

use super::{Buffer, Kernel, argument, compile_for_other_targets, targets};
use crate::lir::sketch::{Sketch, element};
use crate::lir::{Inst, Target, Type};
use crate::primitive::tests::{edge_arguments, operations, same};
use crate::primitive::{Op, PrimType, Scalar, evaluate};

/// What the code knows of one operand.
#[derive(Clone, Copy, Debug)]
enum Known {
    Nothing,
    /// The operand at this position is the same in all rows, and is splatted.
    Uniform(usize),
    Constant(usize),
}

#[test]
fn scalars() {
    check_all(1);
}

#[test]
fn parts_of_a_register() {
    check_all(2);
    check_all(4);
}

#[test]
fn several_registers() {
    check_all(16);
    check_all(64);
}

#[test]
fn constant_and_uniform_operands() {
    let mut random = fastrand::Rng::with_seed(1);
    for (op, ty) in basic_operations().filter(|&(op, ty)| op.params(ty).len() > 1) {
        let rows = edge_arguments(op, ty);
        for (target, position) in targets().cartesian_product(0..rows[0].len()) {
            let choices = [
                (1, Known::Constant(position)),
                (8, Known::Constant(position)),
                (8, Known::Uniform(position)),
            ];
            for (lanes, known) in choices {
                let fixed = random.choice(&rows).unwrap()[position];
                let rows = rows.iter().filter(|row| row[position] == fixed).cloned().collect_vec();
                check(op, ty, &rows, lanes, known, target);
            }
        }
    }
}

/// Edge values alone would send every vector down the slow path of these.
#[test]
fn fast_paths_for_moderate_numbers() {
    use PrimType::{F32, F64, I64, U64};
    let mut random = fastrand::Rng::with_seed(2);
    let divisions = [Op::MachineQuot, Op::MachineRem].into_iter().cartesian_product([I64, U64]);
    let conversions =
        [(Op::Convert(F32), I64), (Op::MachineTruncate(I64), F32), (Op::MachineTruncate(I64), F64)];
    for ((op, ty), bits) in divisions.chain(conversions).cartesian_product([12, 31, 32, 51, 52, 54])
    {
        let mut number = || {
            let magnitude =
                random.i128(2..1 << bits) >> random.choice([0, 0, bits / 2]).unwrap() | 2;
            let number = if ty != U64 && random.bool() { -magnitude } else { magnitude };
            if ty.is_float() {
                Scalar::float(ty, number as f64 * 0.99)
            } else {
                Scalar::int(ty, number)
            }
        };
        let rows = (0..256).map(|_| op.params(ty).iter().map(|_| number()).collect()).collect_vec();
        for (target, lanes) in targets().cartesian_product([2, 16]) {
            check(op, ty, &rows, lanes, Known::Nothing, target);
        }
    }
}

fn basic_operations() -> impl Iterator<Item = (Op, PrimType)> {
    operations().filter(|&(op, ty)| op.is_basic(ty))
}

fn check_all(lanes: u8) {
    for (op, ty) in basic_operations() {
        let rows = edge_arguments(op, ty);
        targets().for_each(|target| check(op, ty, &rows, lanes, Known::Nothing, target));
        compile_for_other_targets(|| sketch(op, ty, &rows, lanes, Known::Nothing));
    }
}

fn sketch(op: Op, ty: PrimType, rows: &[Vec<Scalar>], lanes: u8, known: Known) -> Sketch {
    let (params, length) = (op.params(ty), rows.len().next_multiple_of(lanes.into()));
    let mut sketch = Sketch::new("operation");
    let arrays = (0..=params.len()).map(|position| argument(&mut sketch, position)).collect_vec();
    sketch.repeat([lanes.into(), length as i64], &[], |sketch, index, _| {
        let args = params.iter().enumerate().map(|(position, &elem)| {
            let access = element(arrays[position], index, elem);
            match known {
                Known::Constant(at) if at == position => sketch.constant(rows[0][at], lanes),
                Known::Uniform(at) if at == position => {
                    let scalar = sketch.load(access, elem, 1);
                    sketch.emit(Type { elem, lanes }, Inst::Splat(scalar))
                }
                _ => sketch.load(access, elem, lanes),
            }
        });
        let args = args.collect_vec();
        let result = sketch.op(op, &args);
        sketch.store(element(arrays[params.len()], index, op.result(ty)), result);
        Vec::new()
    });
    sketch
}

fn check(op: Op, ty: PrimType, rows: &[Vec<Scalar>], lanes: u8, known: Known, target: Target) {
    let (params, length) = (op.params(ty), rows.len().next_multiple_of(lanes.into()));
    let column = |(at, &elem)| {
        Buffer::new(elem, rows.iter().cycle().take(length).map(|row: &Vec<_>| row[at]))
    };
    let mut buffers = params.iter().enumerate().map(column).collect_vec();
    buffers.push(Buffer::zeros(op.result(ty), length));
    Kernel::new(sketch(op, ty, rows, lanes, known), buffers.len(), target)
        .run(&buffers.iter_mut().map(Buffer::address).collect_vec());
    for (position, row) in rows.iter().enumerate() {
        let (actual, expected) = (buffers[params.len()].get(position), evaluate(op, ty, row));
        assert!(
            same(actual, expected),
            "{op} {row:?} is {actual}, not {expected}: {lanes} lanes, {known:?}, {target}"
        );
    }
}
