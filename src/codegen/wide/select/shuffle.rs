//! Finds instructions for any shuffle of the bytes of two registers.
//!
//! Single bytes move only within each 16-byte *segment*. Between the segments, AVX2 moves units of
//! four bytes or more from one register, and AVX-512 units of two or more from both. So a shuffle
//! is tried as one instruction, then as a step within the segments and one across them, and
//! failing that is taken apart.

use iced_x86::Code;

use super::{Selector, vector_table};
use crate::codegen::wide::machine::{Action, Arg, Base, Index, Literal, Memory, Size};
use crate::codegen::wide::register::Virtual;
use crate::lir::vector::{ANY_BYTE, MAX_VECTOR_BYTES, RegisterBytes, SEGMENT_BYTES as SEGMENT};
use crate::lir::{ValueId, VectorOp};
use crate::primitive::PrimType::{self, U8};

const WORD: usize = 2;
const DWORD: usize = 4;
/// For `vpshufb`: a byte that becomes zero.
const ZERO_BYTE: u8 = 0x80;
/// For `vpermq`: swaps the segments.
const SWAP_SEGMENTS: u8 = 0b01_00_11_10;

/// For each unit of the result, its position among those of both operands, if it matters.
#[derive(Clone, Copy)]
struct Pattern {
    /// The number of units in a register.
    len: usize,
    sources: RegisterBytes,
}

impl Selector<'_> {
    pub(super) fn shuffle_values(
        &mut self,
        bytes: RegisterBytes,
        a: ValueId,
        b: ValueId,
    ) -> Virtual {
        let sources = [self.register(a), self.register(b)];
        self.shuffle(Pattern { len: self.full.bytes(), sources: bytes }, sources)
    }

    fn shuffle(&mut self, pattern: Pattern, [a, b]: [Virtual; 2]) -> Virtual {
        let width = pattern.len;
        let uses = |operand| pattern.entries().any(|(_, from)| from / width == operand);
        let (pattern, sources) = match (uses(0), uses(1)) {
            (true, true) if a != b => (pattern, [a, b]),
            (is_first, _) => {
                (pattern.map(|_, from| Some(from % width)), [if is_first { a } else { b }; 2])
            }
        };
        let [a, b] = sources;
        let permutes = a == b || self.has_avx512();
        if pattern.entries().all(|(to, from)| to == from) {
            a
        } else if pattern.entries().all(|(to, from)| to / SEGMENT == from % width / SEGMENT) {
            self.within_segments(pattern, sources)
        } else if let Some(moved) = self.move_segments(pattern, sources) {
            moved
        } else if let Some(dwords) = pattern.in_units(DWORD).filter(|_| permutes) {
            self.permute(dwords, sources)
        } else if let Some(words) = pattern.in_units(WORD).filter(|_| self.has_avx512()) {
            self.permute(words, sources)
        } else if let Some((within, across)) = pattern.in_two_steps() {
            let arranged = self.shuffle(within, sources);
            self.permute(across, [arranged; 2])
        } else if self.has_avx512() {
            // Each word of the result is made from the words that hold its two bytes.
            let holders = [0, 1].map(|byte| {
                let holder = |word| Some(pattern.source(WORD * word + byte)? / WORD);
                self.permute(Pattern::new(width / WORD, holder), sources)
            });
            let nearby =
                pattern.map(|to, from| Some(to % WORD * width + to / WORD * WORD + from % WORD));
            self.shuffle(nearby, holders)
        } else if a == b {
            let swapped = self.with_byte(Code::VEX_Vpermq_ymm_ymmm256_imm8, &[a], SWAP_SEGMENTS);
            let crosses = |to, from| to / SEGMENT != from / SEGMENT;
            let nearby = pattern.map(|to, from| {
                Some(if crosses(to, from) { width + (from ^ SEGMENT) } else { from })
            });
            self.shuffle(nearby, [a, swapped])
        } else {
            self.shuffle_apart(pattern, sources)
        }
    }

    /// Moves the lanes that a mask has to the start of the register.
    pub(super) fn compress(&mut self, ty: PrimType, mask: ValueId, a: ValueId) -> Virtual {
        let (mask, a, full) = (self.register(mask), self.register(a), self.full);
        if self.has_avx512() {
            // Some processors wait for the old result even when it is to be cleared.
            let action = Action::Compute(self.code(vector_table::vector(VectorOp::Compress, ty)));
            return self.update(action, full, a, &[Arg::read(a, full), Arg::merging(mask)]);
        }
        // A lane of 64 bits counts as two dwords.
        let bits = self.compute(Code::VEX_Vmovmskps_r32_ymm, Size::Dword, &[Arg::read(mask, full)]);
        let table = self.literal(Literal::SetBits);
        let base = Base::Register(self.compute(Code::Lea_r64_m, Size::Qword, &[table]));
        let index = Some(Index { register: bits, size: Size::Qword, scale: 8 });
        let row = Arg::Memory(Memory { base, index, offset: 0 });
        let order = Arg::read(self.compute(Code::VEX_Vpmovzxbd_ymm_xmmm64, full, &[row]), full);
        self.compute(
            self.code(vector_table::PERMUTE_DWORDS),
            full,
            &[order, Arg::anywhere(a, full)],
        )
    }

    /// Moves whole segments or pairs of them, if that takes no vector of indices.
    fn move_segments(&mut self, pattern: Pattern, sources: [Virtual; 2]) -> Option<Virtual> {
        let (segments, full) = (pattern.in_units(SEGMENT)?, self.full);
        let pairs = segments.in_units(2).filter(|_| self.has_avx512());
        for (at, parts) in [Some(segments), pairs].into_iter().enumerate() {
            let Some(parts @ Pattern { len, .. }) = parts else { continue };
            let (size, holder) = (Size::of(SEGMENT << at), |part: usize| sources[part / len]);
            match *parts.entries().collect::<Vec<_>>() {
                [(0, part)] => {
                    let args = [Arg::read(holder(part), full), Arg::byte((part % len) as u8)];
                    return Some(self.compute(
                        self.code(vector_table::EXTRACT_SEGMENTS[at]),
                        size,
                        &args,
                    ));
                }
                [(0, low), (1, high)] if low % len == 0 && high % len == 0 => {
                    let args = [
                        Arg::read(holder(low), full),
                        Arg::anywhere(holder(high), size),
                        Arg::byte(1),
                    ];
                    return Some(self.compute(
                        self.code(vector_table::INSERT_SEGMENTS[at]),
                        full,
                        &args,
                    ));
                }
                _ => {}
            }
        }
        (!self.has_avx512()).then(|| {
            self.with_byte(
                Code::VEX_Vperm2i128_ymm_ymm_ymmm256_imm8,
                &sources,
                segments.selectors(4),
            )
        })
    }

    /// Moves dwords or words anywhere.
    fn permute(&mut self, units: Pattern, [a, b]: [Virtual; 2]) -> Virtual {
        let (full, size) = (self.full, self.full.bytes() / units.len);
        if let Some(qwords) = units.in_units(2).filter(|_| !self.has_avx512()) {
            return self.with_byte(Code::VEX_Vpermq_ymm_ymmm256_imm8, &[a], qwords.selectors(2));
        }
        let index = |at: usize| units.source(at / size).filter(|_| at.is_multiple_of(size));
        let order =
            self.vector_constant(std::array::from_fn(|at| index(at).unwrap_or(0) as u8), full);
        let code = match (size, a == b) {
            (DWORD, true) => self.code(vector_table::PERMUTE_DWORDS),
            (DWORD, false) => Code::EVEX_Vpermi2d_zmm_k1z_zmm_zmmm512b32,
            (_, true) => Code::EVEX_Vpermw_zmm_k1z_zmm_zmmm512,
            (_, false) => Code::EVEX_Vpermi2w_zmm_k1z_zmm_zmmm512,
        };
        if a == b {
            return self.compute(code, full, &[Arg::read(order, full), Arg::anywhere(a, full)]);
        }
        self.update(
            Action::Compute(code),
            full,
            order,
            &[Arg::read(a, full), Arg::anywhere(b, full)],
        )
    }

    fn within_segments(&mut self, pattern: Pattern, sources: [Virtual; 2]) -> Virtual {
        let ([a, b], width, full) = (sources, pattern.len, self.full);
        let dwords = pattern.in_units(DWORD);
        let alike = dwords.and_then(Pattern::in_every_segment);
        if a == b {
            return match alike {
                Some(alike) => self.with_byte(
                    self.code(vector_table::SHUFFLE_DWORDS),
                    &[a],
                    alike.selectors(2),
                ),
                None => self.move_bytes(pattern, a),
            };
        }
        let is_blend = pattern.entries().all(|(to, from)| to == from % width);
        // It takes two dwords from one operand and then two from the other.
        let is_halved = |alike: &Pattern| alike.entries().all(|(to, from)| from / 4 == to / 2);
        if let Some(alike) = alike.filter(|alike| !is_blend && is_halved(alike)) {
            let order = alike.map(|_, from| Some(from % 4)).selectors(2);
            return self.with_byte(self.code(vector_table::SHUFFLE_DWORDS_OF_TWO), &sources, order);
        }
        for (size, row) in [1, WORD, DWORD].into_iter().zip(vector_table::INTERLEAVE) {
            let source = |to: usize| {
                let unit = to % SEGMENT / size;
                unit % 2 * width + to / SEGMENT * SEGMENT + unit / 2 * size + to % size
            };
            if pattern.entries().all(|(to, from)| from == source(to)) {
                return self.compute(
                    self.code(row),
                    full,
                    &[Arg::read(a, full), Arg::anywhere(b, full)],
                );
            }
        }
        match dwords.filter(|_| self.has_avx512() && !is_blend) {
            Some(dwords) => self.permute(dwords, sources),
            None => self.shuffle_apart(pattern, sources),
        }
    }

    /// Shuffles each operand on its own, and blends the results.
    fn shuffle_apart(&mut self, pattern: Pattern, sources: [Virtual; 2]) -> Virtual {
        let (width, full) = (pattern.len, self.full);
        let [a, b] = [0, 1].map(|operand| {
            let own = pattern.map(|_, from| (from / width == operand).then_some(from % width));
            self.shuffle(own, [sources[operand]; 2])
        });
        let blend = pattern.map(|to, from| Some(from / width * width + to));
        let is_second = |at| blend.source(at).is_some_and(|from| from >= width);
        let mask = if self.has_avx512() {
            let byte = |at| (0..8).filter(|bit| is_second(8 * at + bit)).map(|bit| 1 << bit).sum();
            self.load_mask(std::array::from_fn(byte))
        } else if let Some(dwords) = blend.in_units(DWORD) {
            let operands = dwords.map(|_, from| Some(from / dwords.len)).selectors(1);
            return self.with_byte(Code::VEX_Vpblendd_ymm_ymm_ymmm256_imm8, &[a, b], operands);
        } else {
            self.vector_constant(
                std::array::from_fn(|at| if is_second(at) { u8::MAX } else { 0 }),
                full,
            )
        };
        let arms = [Arg::read(a, full), Arg::anywhere(b, full)];
        self.blend(self.code(vector_table::vector(VectorOp::Select, U8)), full, arms, mask)
    }

    fn move_bytes(&mut self, pattern: Pattern, a: Virtual) -> Virtual {
        let source = |at| pattern.source(at).map_or(ZERO_BYTE, |from| (from % SEGMENT) as u8);
        let order = self.literal(Literal::Bytes(std::array::from_fn(source), pattern.len));
        self.compute(
            self.code(vector_table::SHUFFLE_BYTES),
            self.full,
            &[Arg::read(a, self.full), order],
        )
    }

    /// An instruction on one or two registers and an immediate byte.
    fn with_byte(&mut self, code: Code, sources: &[Virtual], byte: u8) -> Virtual {
        let full = self.full;
        let (last, byte) = (Arg::anywhere(sources[sources.len() - 1], full), Arg::byte(byte));
        match *sources {
            [first, _] => self.compute(code, full, &[Arg::read(first, full), last, byte]),
            _ => self.compute(code, full, &[last, byte]),
        }
    }
}

impl Pattern {
    fn new(len: usize, source: impl Fn(usize) -> Option<usize>) -> Self {
        let mut pattern = Self::blank(len);
        (0..len).for_each(|to| pattern.sources[to] = source(to).map_or(ANY_BYTE, |it| it as u8));
        pattern
    }

    fn blank(len: usize) -> Self {
        Self { len, sources: [ANY_BYTE; MAX_VECTOR_BYTES] }
    }

    fn source(&self, to: usize) -> Option<usize> {
        self.sources[..self.len].get(to).filter(|&&from| from != ANY_BYTE).map(|&from| from.into())
    }

    /// Gives a unit its source, and tells whether that agrees with any that it had.
    fn settle(&mut self, to: usize, from: usize) -> bool {
        let agrees = self.source(to).is_none_or(|earlier| earlier == from);
        self.sources[to] = from as u8;
        agrees
    }

    /// The pairs of a position in the result and the position that it comes from.
    fn entries(self) -> impl Iterator<Item = (usize, usize)> {
        (0..self.len).filter_map(move |to| Some((to, self.source(to)?)))
    }

    fn map(self, source: impl Fn(usize, usize) -> Option<usize>) -> Self {
        Self::new(self.len, |to| source(to, self.source(to)?))
    }

    /// Packs the sources, at so many bits each, into an immediate.
    fn selectors(self, bits: usize) -> u8 {
        self.entries().map(|(to, from)| (from << (to * bits)) as u8).sum()
    }

    /// The same shuffle as one of units so many times larger, if it keeps each of those together.
    fn in_units(self, size: usize) -> Option<Self> {
        let mut units = Self::blank(self.len / size);
        let fits = |(to, from)| to % size == from % size && units.settle(to / size, from / size);
        self.entries().all(fits).then_some(units)
    }

    /// For a shuffle of dwords within segments, that of one segment if all are shuffled alike.
    fn in_every_segment(self) -> Option<Self> {
        let mut alike = Self::blank(4);
        let agrees = |(to, from)| alike.settle(to % 4, from / self.len * 4 + from % 4);
        self.entries().all(agrees).then_some(alike)
    }

    /// For a shuffle of bytes, one within segments that assembles the dwords of the result, and a
    /// permutation that puts them in their places.
    fn in_two_steps(self) -> Option<(Self, Self)> {
        let (mut within, mut across) = (Self::blank(self.len), Self::blank(self.len / DWORD));
        let mut filled = [0; MAX_VECTOR_BYTES / SEGMENT];
        for (to, from) in self.entries() {
            let segment = from % self.len / SEGMENT;
            let place = across.source(to / DWORD).unwrap_or_else(|| {
                filled[segment] += 1;
                segment * 4 + filled[segment] - 1
            });
            if place / 4 != segment {
                return None;
            }
            across.settle(to / DWORD, place);
            within.settle(place * DWORD + to % DWORD, from);
        }
        Some((within, across))
    }
}
