//! Shuffles of every shape, though the legalizer asks for only some.

use itertools::iproduct;

use super::{Buffer, Kernel, argument, targets};
use crate::lir::sketch::{Sketch, at};
use crate::lir::vector::{ANY_BYTE, MAX_VECTOR_BYTES};
use crate::lir::{Inst, Type, VectorOp};
use crate::primitive::PrimType::U8;
use crate::primitive::Scalar;

#[test]
fn random_patterns_move_the_right_bytes() {
    let mut random = fastrand::Rng::with_seed(4);
    for (target, unit, operands, _) in iproduct!(targets(), [1, 2, 4, 8, 16], [1, 2], 0..30) {
        let (width, is_sparse) = (target.vector_bytes(), random.bool());
        let mut pattern = [ANY_BYTE; MAX_VECTOR_BYTES];
        for bytes in pattern[..width].chunks_mut(unit) {
            let first = random.usize(..operands * width / unit) * unit;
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
