//! Shuffles of every shape, though the legalizer asks for only some.

use itertools::iproduct;

use super::{Buffer, Kernel, argument, targets};
use crate::lir::sketch::{Sketch, at};
use crate::lir::vector::{ANY_BYTE, MAX_VECTOR_BYTES, SEGMENT_BYTES};
use crate::lir::{Inst, Type, VectorOp};
use crate::primitive::PrimType::{Bool, F32, I16, I64, U8};
use crate::primitive::Scalar;

#[test]
fn random_patterns_move_the_right_bytes() {
    let mut random = fastrand::Rng::with_seed(4);
    for (target, unit, operands, _) in iproduct!(targets(), [1, 2, 4, 8, 16, 32], [1, 2], 0..30) {
        let (width, is_sparse) = (target.vector_bytes(), random.bool());
        let (unit, is_local) = (unit.min(width), unit < SEGMENT_BYTES && random.bool());
        let mut pattern = [ANY_BYTE; MAX_VECTOR_BYTES];
        for (bytes, to) in pattern[..width].chunks_mut(unit).zip((0..).step_by(unit)) {
            let mut first = random.usize(..operands * width / unit) * unit;
            if is_local {
                first = first / width * width
                    + to / SEGMENT_BYTES * SEGMENT_BYTES
                    + first % SEGMENT_BYTES;
            }
            if !is_sparse || random.bool() {
                bytes.iter_mut().zip(first as u8..).for_each(|(byte, from)| *byte = from);
            }
        }

        let mut sketch = Sketch::new("shuffle");
        let (array, lanes) = (argument(&mut sketch, 0), width as u8);
        let args = [0, width as i32].map(|offset| sketch.load(at(array, offset), U8, lanes));
        let shuffle =
            Inst::Vector { op: VectorOp::Shuffle(pattern), ty: U8, args: args[..].into() };
        let shuffled = sketch.emit(Type { elem: U8, lanes }, shuffle);
        sketch.store(at(array, 0), shuffled);

        let mut buffer = Buffer::new(U8, (0..2 * width as u64).map(|it| Scalar::from_bits(U8, it)));
        Kernel::from_legal(sketch.into_module(), 1, target).run(&[buffer.address()]);
        for (position, &from) in pattern.iter().enumerate().filter(|&(_, &from)| from != ANY_BYTE) {
            assert_eq!(buffer.get(position).bits(), u64::from(from), "{pattern:?} on {target}");
        }
    }
}

#[test]
fn lanes_of_any_type_are_picked_from_any_number_of_registers() {
    let mut random = fastrand::Rng::with_seed(7);
    let shapes = [(2, 2), (8, 4), (8, 8), (16, 16), (32, 16), (64, 64)];
    for (target, elem, (lanes, count)) in iproduct!(targets(), [Bool, U8, I16, F32, I64], shapes) {
        let picks: Vec<u8> = (0..count).map(|_| random.u8(..2 * lanes)).collect();
        let mut sketch = Sketch::new("pick");
        let (array, size) = (argument(&mut sketch, 0), i32::from(lanes) * elem.bytes() as i32);
        let args = [0, size].map(|offset| sketch.load(at(array, offset), elem, lanes));
        let picked = sketch
            .emit(Type { elem, lanes: count }, Inst::Shuffle { args, picks: picks[..].into() });
        sketch.store(at(array, 0), picked);

        let scalars: Vec<_> =
            (0..2 * lanes).map(|it| Scalar::int(elem, (it * random.u8(..2)).into())).collect();
        let mut buffer = Buffer::new(elem, scalars.clone());
        Kernel::new(sketch, 1, target).run(&[buffer.address()]);
        for (position, &pick) in picks.iter().enumerate() {
            assert_eq!(buffer.get(position), scalars[usize::from(pick)], "{picks:?} on {target}");
        }
    }
}
