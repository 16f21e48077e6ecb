//! Finds instructions for any shuffle of the bytes of two registers.
//!
//! AVX2 moves single bytes only within each 16-byte *segment*, and between the segments only
//! units of four bytes or more. So a shuffle is tried as one instruction, then as a step
//! within the segments and one across them, and failing that is taken apart.

use iced_x86::Code;

use super::Selector;
use crate::codegen::wide::machine::Size::{Xmm, Ymm};
use crate::codegen::wide::machine::{Arg, Literal};
use crate::codegen::wide::register::Virtual;
use crate::lir::ValueId;
use crate::lir::vector::{ANY_BYTE, RegisterBytes};

const REGISTER: usize = 32;
const SEGMENT: usize = 16;
/// For `vpshufb`: a byte that becomes zero.
const ZERO_BYTE: u8 = 0x80;
/// For `vpermq`: swaps the segments.
const SWAP_SEGMENTS: u8 = 0b01_00_11_10;

/// For each unit of the result, its position among those of both operands, if it matters.
#[derive(Clone, Copy)]
struct Pattern<const N: usize>([Option<usize>; N]);

type Bytes = Pattern<REGISTER>;

impl Selector<'_> {
    pub(super) fn shuffle_values(
        &mut self,
        pattern: RegisterBytes,
        a: ValueId,
        b: ValueId,
    ) -> Virtual {
        let sources = [self.register(a), self.register(b)];
        self.shuffle(
            Pattern(pattern.map(|from| (from != ANY_BYTE).then_some(from.into()))),
            sources,
        )
    }

    fn shuffle(&mut self, pattern: Bytes, [a, b]: [Virtual; 2]) -> Virtual {
        let uses = |operand| pattern.entries().any(|(_, from)| from / REGISTER == operand);
        let (pattern, sources) = match (uses(0), uses(1)) {
            (true, true) if a != b => (pattern, [a, b]),
            (is_first, _) => {
                (pattern.map(|_, from| Some(from % REGISTER)), [if is_first { a } else { b }; 2])
            }
        };
        let [a, b] = sources;
        if pattern.entries().all(|(to, from)| to == from) {
            a
        } else if pattern.entries().all(|(to, from)| to / SEGMENT == from / SEGMENT % 2) {
            self.within_segments(pattern, sources)
        } else if let Some(segments) = pattern.in_units() {
            self.move_segments(segments, sources)
        } else if let Some(dwords) = pattern.in_units().filter(|_| a == b) {
            self.permute(dwords, a)
        } else if let Some((within, across)) = pattern.in_two_steps() {
            let arranged = self.shuffle(within, sources);
            self.permute(across, arranged)
        } else if a == b {
            let swapped = self.with_byte(Code::VEX_Vpermq_ymm_ymmm256_imm8, &[a], SWAP_SEGMENTS);
            let crosses = |to, from| to / SEGMENT != from / SEGMENT;
            let nearby = pattern.map(|to, from| {
                Some(if crosses(to, from) { REGISTER + (from ^ SEGMENT) } else { from })
            });
            self.shuffle(nearby, [a, swapped])
        } else {
            self.shuffle_apart(pattern, sources)
        }
    }

    fn move_segments(&mut self, Pattern(segments): Pattern<2>, sources: [Virtual; 2]) -> Virtual {
        let holder = |segment: usize| sources[segment / 2];
        match segments {
            [Some(low), None] => {
                let args = [Arg::read(holder(low), Ymm), Arg::byte(low as u8 % 2)];
                self.compute(Code::VEX_Vextracti128_xmmm128_ymm_imm8, Xmm, &args)
            }
            [Some(low @ (0 | 2)), Some(high @ (0 | 2))] => {
                let args =
                    [Arg::read(holder(low), Ymm), Arg::anywhere(holder(high), Xmm), Arg::byte(1)];
                self.compute(Code::VEX_Vinserti128_ymm_ymm_xmmm128_imm8, Ymm, &args)
            }
            _ => self.with_byte(
                Code::VEX_Vperm2i128_ymm_ymm_ymmm256_imm8,
                &sources,
                selectors(&segments, 4),
            ),
        }
    }

    fn permute(&mut self, dwords: Pattern<8>, a: Virtual) -> Virtual {
        if let Some(Pattern::<4>(qwords)) = dwords.in_units() {
            return self.with_byte(Code::VEX_Vpermq_ymm_ymmm256_imm8, &[a], selectors(&qwords, 2));
        }
        let order =
            std::array::from_fn(
                |at| if at % 4 == 0 { dwords.0[at / 4].unwrap_or(0) as u8 } else { 0 },
            );
        let order = Arg::read(self.vector_constant(order, Ymm), Ymm);
        self.compute(Code::VEX_Vpermd_ymm_ymm_ymmm256, Ymm, &[order, Arg::anywhere(a, Ymm)])
    }

    fn within_segments(&mut self, pattern: Bytes, sources: [Virtual; 2]) -> Virtual {
        let [a, b] = sources;
        let dwords = pattern.in_units::<8>().and_then(Pattern::in_both_segments);
        if a == b {
            return match dwords {
                Some(dwords) => {
                    self.with_byte(Code::VEX_Vpshufd_ymm_ymmm256_imm8, &[a], selectors(&dwords, 2))
                }
                None => self.move_bytes(pattern, a),
            };
        }
        let is_blend = pattern.entries().all(|(to, from)| to == from % REGISTER);
        // It takes two dwords from one operand and then two from the other.
        let is_halved = |dwords: &[Option<usize>; 4]| {
            dwords.iter().enumerate().all(|(to, from)| from.is_none_or(|from| from / 8 == to / 2))
        };
        if let Some(dwords) = dwords.filter(|dwords| !is_blend && is_halved(dwords)) {
            let order = selectors(&dwords.map(|from| from.map(|from| from % 4)), 2);
            return self.with_byte(Code::VEX_Vshufps_ymm_ymm_ymmm256_imm8, &sources, order);
        }
        let interleavings = [
            (1, Code::VEX_Vpunpcklbw_ymm_ymm_ymmm256),
            (2, Code::VEX_Vpunpcklwd_ymm_ymm_ymmm256),
            (4, Code::VEX_Vpunpckldq_ymm_ymm_ymmm256),
        ];
        for (size, code) in interleavings {
            let source = |to: usize| {
                let unit = to % SEGMENT / size;
                unit % 2 * REGISTER + to / SEGMENT * SEGMENT + unit / 2 * size + to % size
            };
            if pattern.entries().all(|(to, from)| from == source(to)) {
                return self.compute(code, Ymm, &[Arg::read(a, Ymm), Arg::anywhere(b, Ymm)]);
            }
        }
        self.shuffle_apart(pattern, sources)
    }

    /// Shuffles each operand on its own, and blends the results.
    fn shuffle_apart(&mut self, pattern: Bytes, sources: [Virtual; 2]) -> Virtual {
        let [a, b] = [0, 1].map(|operand| {
            let own =
                pattern.map(|_, from| (from / REGISTER == operand).then_some(from % REGISTER));
            self.shuffle(own, [sources[operand]; 2])
        });
        let blend = pattern.map(|to, from| Some(from / REGISTER * REGISTER + to));
        if let Some(Pattern::<8>(dwords)) = blend.in_units() {
            let operands = selectors(&dwords.map(|from| from.map(|from| from / 8)), 1);
            return self.with_byte(Code::VEX_Vpblendd_ymm_ymm_ymmm256_imm8, &[a, b], operands);
        }
        let mask =
            blend.0.map(|from| if from.is_some_and(|from| from >= REGISTER) { u8::MAX } else { 0 });
        let mask = Arg::read(self.vector_constant(mask, Ymm), Ymm);
        self.compute(
            Code::VEX_Vpblendvb_ymm_ymm_ymmm256_ymm,
            Ymm,
            &[Arg::read(a, Ymm), Arg::anywhere(b, Ymm), mask],
        )
    }

    fn move_bytes(&mut self, pattern: Bytes, a: Virtual) -> Virtual {
        let order = pattern.0.map(|from| from.map_or(ZERO_BYTE, |from| (from % SEGMENT) as u8));
        let order = self.literal(Literal::Bytes(order, REGISTER));
        self.compute(Code::VEX_Vpshufb_ymm_ymm_ymmm256, Ymm, &[Arg::read(a, Ymm), order])
    }

    /// An instruction on one or two registers and an immediate byte.
    fn with_byte(&mut self, code: Code, sources: &[Virtual], byte: u8) -> Virtual {
        let (last, byte) = (Arg::anywhere(sources[sources.len() - 1], Ymm), Arg::byte(byte));
        match *sources {
            [first, _] => self.compute(code, Ymm, &[Arg::read(first, Ymm), last, byte]),
            _ => self.compute(code, Ymm, &[last, byte]),
        }
    }
}

/// Packs numbers of so many bits into an immediate, the first lowest.
fn selectors(numbers: &[Option<usize>], bits: usize) -> u8 {
    numbers.iter().enumerate().map(|(at, number)| (number.unwrap_or(0) << (at * bits)) as u8).sum()
}

impl<const N: usize> Pattern<N> {
    /// The pairs of a position in the result and the position that it comes from.
    fn entries(self) -> impl Iterator<Item = (usize, usize)> {
        self.0.into_iter().enumerate().filter_map(|(to, from)| Some((to, from?)))
    }

    fn map(self, source: impl Fn(usize, usize) -> Option<usize>) -> Self {
        Self(std::array::from_fn(|to| source(to, self.0[to]?)))
    }

    /// The same shuffle as one of `M` larger units, if it keeps each of those together.
    fn in_units<const M: usize>(self) -> Option<Pattern<M>> {
        let (size, mut units) = (N / M, [None; M]);
        let fits = |(to, from): (usize, usize)| {
            to % size == from % size && *units[to / size].get_or_insert(from / size) == from / size
        };
        self.entries().all(fits).then_some(Pattern(units))
    }
}

impl Pattern<8> {
    /// For a shuffle within segments, that of the first if the second is shuffled alike.
    fn in_both_segments(self) -> Option<[Option<usize>; 4]> {
        let mut dwords = [None; 4];
        let agrees =
            |(to, from): (usize, usize)| *dwords[to % 4].get_or_insert(from & !4) == from & !4;
        self.entries().all(agrees).then_some(dwords)
    }
}

impl Bytes {
    /// A shuffle within segments that assembles the dwords of the result, and a permutation
    /// that puts them in their places.
    fn in_two_steps(self) -> Option<(Self, Pattern<8>)> {
        let (mut within, mut across, mut filled) = ([None; REGISTER], [None; 8], [0; 2]);
        for (to, from) in self.entries() {
            let segment = from / SEGMENT % 2;
            let place = *across[to / 4].get_or_insert_with(|| {
                filled[segment] += 1;
                segment * 4 + filled[segment] - 1
            });
            if place / 4 != segment || filled[segment] > 4 {
                return None;
            }
            within[place * 4 + to % 4] = Some(from);
        }
        Some((Self(within), Pattern(across)))
    }
}
