//! Every kind of load and store, in memory that ends where a fault begins.

#![allow(unsafe_code)]

use itertools::{Itertools, iproduct};
use memmap2::{MmapMut, MmapOptions};

use super::{Buffer, Kernel, argument, compile_for_other_targets, targets};
use crate::lir::sketch::{Sketch, at};
use crate::lir::{Access, Spread, Target};
use crate::primitive::PrimType::{self, Bool, F16, F32, F64, I16, I32, I64, U8};
use crate::primitive::Scalar;

/// A multiple of the size of a page on any system.
const MEMORY_BYTES: usize = 1 << 16;

/// How far back from the end of the memory an access may write.
const WINDOW_BYTES: usize = 4096;

/// Strides are in elements.
#[derive(Clone, Copy, Debug)]
enum Spacing {
    Contiguous,
    Constant(i64),
    Variable,
    Indexed(PrimType),
}

#[test]
fn contiguous() {
    check_all(&[Spacing::Contiguous], &[1, 2, 4, 8, 16, 32, 64]);
}

#[test]
fn constant_strides() {
    check_all(&[-2, -1, 0, 2, 3, 4, 5].map(Spacing::Constant), &[2, 8, 32]);
}

#[test]
fn variable_strides() {
    check_all(&[Spacing::Variable], &[2, 4, 16]);
}

#[test]
fn indexed() {
    check_all(&[I32, I64].map(Spacing::Indexed), &[2, 4, 8, 32]);
}

#[test]
fn packed() {
    let mut random = fastrand::Rng::with_seed(6);
    for (target, elem, lanes) in iproduct!(targets(), [Bool, U8, F16, F32, I64], [2, 8, 16, 64]) {
        let mut sketch = Sketch::new("pack");
        let [values, flags, kept] = [0, 1, 2].map(|it| at(argument(&mut sketch, it), 0));
        let (values, mask) = (sketch.load(values, elem, lanes), sketch.load(flags, Bool, lanes));
        sketch.store(Access { spread: Spread::Packed, mask: Some(mask), ..kept }, values);
        let (kernel, lanes) = (Kernel::new(sketch, 3, target), usize::from(lanes));
        for odds in [0.0, 0.2, 0.5, 0.8, 1.0] {
            let values = (0..lanes).map(|_| Scalar::int(elem, random.i128(-9..9))).collect_vec();
            let flags = (0..lanes).map(|_| Scalar::bool(random.f64() < odds)).collect_vec();
            let mut buffers = [
                Buffer::new(elem, values.clone()),
                Buffer::new(Bool, flags.clone()),
                Buffer::new(elem, vec![Scalar::int(elem, 1); 2 * lanes]),
            ];
            kernel.run(&buffers.each_mut().map(Buffer::address));
            let kept = values.into_iter().zip(flags).filter(|it| it.1.as_bool()).map(|it| it.0);
            let untouched = (lanes..2 * lanes).map(|position| (position, Scalar::int(elem, 1)));
            for (position, expected) in kept.enumerate().chain(untouched) {
                assert_eq!(buffers[2].get(position), expected, "{position} of {elem}x{lanes}");
            }
        }
    }
}

fn check_all(spacings: &[Spacing], lane_counts: &[u8]) {
    let file = tempfile::tempfile().unwrap();
    file.set_len(MEMORY_BYTES as u64).unwrap();
    // SAFETY: Nothing else has the file. Touching the half of the map past its end faults.
    let mut memory = unsafe { MmapOptions::new().len(2 * MEMORY_BYTES).map_mut(&file) }.unwrap();
    let mut random = fastrand::Rng::with_seed(3);
    let elems = [Bool, U8, I16, F16, I32, F32, I64, F64];
    for (&spacing, &lanes, elem, is_masked) in
        iproduct!(spacings, lane_counts, elems, [false, true])
    {
        let case = |target| Case { spacing, lanes, elem, is_masked, target };
        compile_for_other_targets(|| case(Target::Base).sketch());
        for case in targets().map(case) {
            let kernel = Kernel::new(case.sketch(), 5, case.target);
            (0..12).for_each(|round| case.check(&kernel, &mut memory, round, &mut random));
        }
    }
}

#[derive(Clone, Copy, Debug)]
struct Case {
    spacing: Spacing,
    lanes: u8,
    elem: PrimType,
    is_masked: bool,
    target: Target,
}

impl Case {
    /// Exchanges the active lanes of memory with those of a buffer.
    fn sketch(self) -> Sketch {
        let Self { lanes, elem, .. } = self;
        let mut sketch = Sketch::new("exchange");
        let [base, stride, indices, mask, buffer] =
            [0, 1, 2, 3, 4].map(|it| argument(&mut sketch, it));
        let spread = match self.spacing {
            Spacing::Contiguous => Spread::Contiguous,
            Spacing::Constant(stride) => Spread::Strided(sketch.word(stride * elem.bytes() as i64)),
            Spacing::Variable => Spread::Strided(stride),
            Spacing::Indexed(ty) => {
                Spread::Indexed(sketch.load(at(indices, 0), ty, lanes), elem.bytes() as u8)
            }
        };
        let mask = self.is_masked.then(|| sketch.load(at(mask, 0), Bool, lanes));
        let access = Access { spread, mask, ..at(base, 0) };
        let [old, new] = [access, at(buffer, 0)].map(|access| sketch.load(access, elem, lanes));
        sketch.store(access, new);
        sketch.store(at(buffer, 0), old);
        sketch
    }

    fn check(
        self,
        kernel: &Kernel,
        memory: &mut MmapMut,
        round: usize,
        random: &mut fastrand::Rng,
    ) {
        let (lanes, size) = (usize::from(self.lanes), self.elem.bytes());
        let prefix = random.usize(..lanes);
        let is_active =
            |lane| [true, false, lane < prefix, random.bool()][round % 4] || !self.is_masked;
        let mask = (0..lanes).map(is_active).collect_vec();
        let stride = match self.spacing {
            Spacing::Constant(stride) => stride,
            Spacing::Variable => [1, 3, -1][round / 4],
            _ => 1,
        };
        let place = |lane: usize| match self.spacing {
            Spacing::Indexed(_) if mask[lane] => random.i64(-20..20),
            Spacing::Indexed(_) => random.i32(..).into(),
            _ => lane as i64 * stride,
        };
        let places = (0..lanes).map(place).collect_vec();

        // The highest active lane is the last element before the fault.
        let highest = (0..lanes).filter(|&lane| mask[lane]).map(|lane| places[lane]).max();
        let base = WINDOW_BYTES as i64 - (highest.unwrap_or(-200) + 1) * size as i64;
        let window = &mut memory[MEMORY_BYTES - WINDOW_BYTES..MEMORY_BYTES];
        random.fill(window);
        if self.elem == Bool {
            window.iter_mut().for_each(|byte| *byte &= 1);
        }
        let (before, mut expected) = (window.to_vec(), window.to_vec());
        let largest = if self.elem == Bool { 1 } else { u64::MAX };
        let stored =
            (0..lanes).map(|_| Scalar::from_bits(self.elem, random.u64(..=largest))).collect_vec();

        let index_ty = if let Spacing::Indexed(ty) = self.spacing { ty } else { I64 };
        let mut indices =
            Buffer::new(index_ty, places.iter().map(|&it| Scalar::int(index_ty, it.into())));
        let mut flags = Buffer::new(Bool, mask.iter().map(|&it| Scalar::bool(it)));
        let mut buffer = Buffer::new(self.elem, stored.iter().copied());
        let start = window.as_mut_ptr().expose_provenance() as i64 + base;
        kernel.run(&[
            start,
            stride * size as i64,
            indices.address(),
            flags.address(),
            buffer.address(),
        ]);

        for lane in (0..lanes).filter(|&lane| mask[lane]) {
            let offset = (base + places[lane] * size as i64) as usize;
            let loaded = buffer.get(lane).bits().to_le_bytes();
            assert_eq!(
                loaded[..size],
                before[offset..][..size],
                "lane {lane} of {self:?}, {mask:?}"
            );
            expected[offset..][..size].copy_from_slice(&stored[lane].bits().to_le_bytes()[..size]);
        }
        assert!(*window == expected, "wrong bytes are stored by {self:?}, {mask:?}");
    }
}
