//! The instructions on whole vector registers, and those on mask registers.
//!
//! An array of four has an entry for each width of lane from 8 bits.

use iced_x86::Code::{self, *};

use crate::lir::VectorOp::{self, *};
use crate::primitive::PrimType::{self, F32, F64, I32, I64, U32};

/// An instruction for `avx2` and one for `avx512`. Either may be `INVALID`.
pub(super) type Row = [Code; 2];

/// For each precision, the forms 132, 213 and 231.
pub(super) const FMA: [[Row; 3]; 2] = [
    [
        [VEX_Vfmadd132ps_ymm_ymm_ymmm256, EVEX_Vfmadd132ps_zmm_k1z_zmm_zmmm512b32_er],
        [VEX_Vfmadd213ps_ymm_ymm_ymmm256, EVEX_Vfmadd213ps_zmm_k1z_zmm_zmmm512b32_er],
        [VEX_Vfmadd231ps_ymm_ymm_ymmm256, EVEX_Vfmadd231ps_zmm_k1z_zmm_zmmm512b32_er],
    ],
    [
        [VEX_Vfmadd132pd_ymm_ymm_ymmm256, EVEX_Vfmadd132pd_zmm_k1z_zmm_zmmm512b64_er],
        [VEX_Vfmadd213pd_ymm_ymm_ymmm256, EVEX_Vfmadd213pd_zmm_k1z_zmm_zmmm512b64_er],
        [VEX_Vfmadd231pd_ymm_ymm_ymmm256, EVEX_Vfmadd231pd_zmm_k1z_zmm_zmmm512b64_er],
    ],
];
pub(super) const BROADCAST: [Row; 4] = [
    [VEX_Vpbroadcastb_ymm_xmmm8, EVEX_Vpbroadcastb_zmm_k1z_xmmm8],
    [VEX_Vpbroadcastw_ymm_xmmm16, EVEX_Vpbroadcastw_zmm_k1z_xmmm16],
    [VEX_Vpbroadcastd_ymm_xmmm32, EVEX_Vpbroadcastd_zmm_k1z_xmmm32],
    [VEX_Vpbroadcastq_ymm_xmmm64, EVEX_Vpbroadcastq_zmm_k1z_xmmm64],
];
pub(super) const MASKED_LOAD: [Row; 4] = [
    [INVALID, EVEX_Vmovdqu8_zmm_k1z_zmmm512],
    [INVALID, EVEX_Vmovdqu16_zmm_k1z_zmmm512],
    [VEX_Vpmaskmovd_ymm_ymm_m256, EVEX_Vmovdqu32_zmm_k1z_zmmm512],
    [VEX_Vpmaskmovq_ymm_ymm_m256, EVEX_Vmovdqu64_zmm_k1z_zmmm512],
];
pub(super) const MASKED_STORE: [Row; 4] = [
    [INVALID, EVEX_Vmovdqu8_zmmm512_k1z_zmm],
    [INVALID, EVEX_Vmovdqu16_zmmm512_k1z_zmm],
    [VEX_Vpmaskmovd_m256_ymm_ymm, EVEX_Vmovdqu32_zmmm512_k1z_zmm],
    [VEX_Vpmaskmovq_m256_ymm_ymm, EVEX_Vmovdqu64_zmmm512_k1z_zmm],
];
pub(super) const SIGN_BITS: [Row; 4] = [
    [VEX_Vpmovmskb_r32_ymm, VEX_Kmovq_r64_kr],
    [INVALID, VEX_Kmovd_r32_kr],
    [VEX_Vmovmskps_r32_ymm, VEX_Kmovw_r32_kr],
    [VEX_Vmovmskpd_r32_ymm, VEX_Kmovb_r32_kr],
];

pub(super) const SHUFFLE_BYTES: Row =
    [VEX_Vpshufb_ymm_ymm_ymmm256, EVEX_Vpshufb_zmm_k1z_zmm_zmmm512];
pub(super) const SHUFFLE_DWORDS: Row =
    [VEX_Vpshufd_ymm_ymmm256_imm8, EVEX_Vpshufd_zmm_k1z_zmmm512b32_imm8];
pub(super) const SHUFFLE_DWORDS_OF_TWO: Row =
    [VEX_Vshufps_ymm_ymm_ymmm256_imm8, EVEX_Vshufps_zmm_k1z_zmm_zmmm512b32_imm8];
pub(super) const INTERLEAVE: [Row; 3] = [
    [VEX_Vpunpcklbw_ymm_ymm_ymmm256, EVEX_Vpunpcklbw_zmm_k1z_zmm_zmmm512],
    [VEX_Vpunpcklwd_ymm_ymm_ymmm256, EVEX_Vpunpcklwd_zmm_k1z_zmm_zmmm512],
    [VEX_Vpunpckldq_ymm_ymm_ymmm256, EVEX_Vpunpckldq_zmm_k1z_zmm_zmmm512b32],
];
pub(super) const PERMUTE_DWORDS: Row =
    [VEX_Vpermd_ymm_ymm_ymmm256, EVEX_Vpermd_zmm_k1z_zmm_zmmm512b32];
/// For a segment, and for two.
pub(super) const EXTRACT_SEGMENTS: [Row; 2] = [
    [VEX_Vextracti128_xmmm128_ymm_imm8, EVEX_Vextracti32x4_xmmm128_k1z_zmm_imm8],
    [INVALID, EVEX_Vextracti64x4_ymmm256_k1z_zmm_imm8],
];
pub(super) const INSERT_SEGMENTS: [Row; 2] = [
    [VEX_Vinserti128_ymm_ymm_xmmm128_imm8, EVEX_Vinserti32x4_zmm_k1z_zmm_xmmm128_imm8],
    [INVALID, EVEX_Vinserti64x4_zmm_k1z_zmm_ymmm256_imm8],
];

// Only `avx512` has the rest of these.
pub(super) const BROADCAST_GENERAL: [Code; 4] = [
    EVEX_Vpbroadcastb_zmm_k1z_r32,
    EVEX_Vpbroadcastw_zmm_k1z_r32,
    EVEX_Vpbroadcastd_zmm_k1z_r32,
    EVEX_Vpbroadcastq_zmm_k1z_r64,
];
pub(super) const FROM_MASK: [Code; 4] =
    [EVEX_Vpmovm2b_zmm_kr, EVEX_Vpmovm2w_zmm_kr, EVEX_Vpmovm2d_zmm_kr, EVEX_Vpmovm2q_zmm_kr];
pub(super) const SHARES_BITS: [Code; 4] = [
    EVEX_Vptestmb_kr_k1_zmm_zmmm512,
    EVEX_Vptestmw_kr_k1_zmm_zmmm512,
    EVEX_Vptestmd_kr_k1_zmm_zmmm512b32,
    EVEX_Vptestmq_kr_k1_zmm_zmmm512b64,
];
pub(super) const SHARES_NO_BITS: [Code; 4] = [
    EVEX_Vptestnmb_kr_k1_zmm_zmmm512,
    EVEX_Vptestnmw_kr_k1_zmm_zmmm512,
    EVEX_Vptestnmd_kr_k1_zmm_zmmm512b32,
    EVEX_Vptestnmq_kr_k1_zmm_zmmm512b64,
];
pub(super) const TERNARY_LOGIC: [Code; 4] = [
    EVEX_Vpternlogd_zmm_k1z_zmm_zmmm512b32_imm8,
    EVEX_Vpternlogd_zmm_k1z_zmm_zmmm512b32_imm8,
    EVEX_Vpternlogd_zmm_k1z_zmm_zmmm512b32_imm8,
    EVEX_Vpternlogq_zmm_k1z_zmm_zmmm512b64_imm8,
];
pub(super) const MASK_NOT: [Code; 4] =
    [VEX_Knotq_kr_kr, VEX_Knotd_kr_kr, VEX_Knotw_kr_kr, VEX_Knotb_kr_kr];
pub(super) const MASK_TEST_OR: [Code; 4] =
    [VEX_Kortestq_kr_kr, VEX_Kortestd_kr_kr, VEX_Kortestw_kr_kr, VEX_Kortestb_kr_kr];
pub(super) const MASK_TEST_AND: [Code; 4] =
    [VEX_Ktestq_kr_kr, VEX_Ktestd_kr_kr, VEX_Ktestw_kr_kr, VEX_Ktestb_kr_kr];

/// The 256-bit form of an instruction of AVX-512 that works lane by lane. The encoder numbers the
/// forms of each instruction by their size.
pub(super) fn halved(code: Code) -> Code {
    let half = Code::try_from(code as usize - 1).ok().filter(|it| it.mnemonic() == code.mnemonic());
    half.unwrap_or_else(|| panic!("{code:?} has no narrower form"))
}

/// An operation on masks for lanes of each width.
pub(super) fn mask(op: VectorOp) -> [Code; 4] {
    match op {
        And => [VEX_Kandq_kr_kr_kr, VEX_Kandd_kr_kr_kr, VEX_Kandw_kr_kr_kr, VEX_Kandb_kr_kr_kr],
        Or => [VEX_Korq_kr_kr_kr, VEX_Kord_kr_kr_kr, VEX_Korw_kr_kr_kr, VEX_Korb_kr_kr_kr],
        Xor => [VEX_Kxorq_kr_kr_kr, VEX_Kxord_kr_kr_kr, VEX_Kxorw_kr_kr_kr, VEX_Kxorb_kr_kr_kr],
        AndNot => {
            [VEX_Kandnq_kr_kr_kr, VEX_Kandnd_kr_kr_kr, VEX_Kandnw_kr_kr_kr, VEX_Kandnb_kr_kr_kr]
        }
        MaskFrom(_) => [
            VEX_Kshiftrq_kr_kr_imm8,
            VEX_Kshiftrd_kr_kr_imm8,
            VEX_Kshiftrw_kr_kr_imm8,
            VEX_Kshiftrb_kr_kr_imm8,
        ],
        JoinMasks => [VEX_Kunpckdq_kr_kr_kr, VEX_Kunpckwd_kr_kr_kr, VEX_Kunpckbw_kr_kr_kr, INVALID],
        _ => panic!("{op} does not apply to masks"),
    }
}

pub(super) fn vector(op: VectorOp, ty: PrimType) -> Row {
    match op {
        Convert(to) if ty.is_int() && to.is_int() => resizing(ty.bits(), to.bits(), ty.is_signed()),
        Convert(to) => conversion(ty, to),
        _ if ty.is_float() && op != Compress => float(op, ty.bits()),
        _ => integer(op, ty.bits(), ty.is_signed()),
    }
}

fn float(op: VectorOp, bits: u32) -> Row {
    match (op, bits) {
        (Add, 32) => [VEX_Vaddps_ymm_ymm_ymmm256, EVEX_Vaddps_zmm_k1z_zmm_zmmm512b32_er],
        (Add, 64) => [VEX_Vaddpd_ymm_ymm_ymmm256, EVEX_Vaddpd_zmm_k1z_zmm_zmmm512b64_er],
        (Sub, 32) => [VEX_Vsubps_ymm_ymm_ymmm256, EVEX_Vsubps_zmm_k1z_zmm_zmmm512b32_er],
        (Sub, 64) => [VEX_Vsubpd_ymm_ymm_ymmm256, EVEX_Vsubpd_zmm_k1z_zmm_zmmm512b64_er],
        (Mul, 32) => [VEX_Vmulps_ymm_ymm_ymmm256, EVEX_Vmulps_zmm_k1z_zmm_zmmm512b32_er],
        (Mul, 64) => [VEX_Vmulpd_ymm_ymm_ymmm256, EVEX_Vmulpd_zmm_k1z_zmm_zmmm512b64_er],
        (Div, 32) => [VEX_Vdivps_ymm_ymm_ymmm256, EVEX_Vdivps_zmm_k1z_zmm_zmmm512b32_er],
        (Div, 64) => [VEX_Vdivpd_ymm_ymm_ymmm256, EVEX_Vdivpd_zmm_k1z_zmm_zmmm512b64_er],
        (Min, 32) => [VEX_Vminps_ymm_ymm_ymmm256, EVEX_Vminps_zmm_k1z_zmm_zmmm512b32_sae],
        (Min, 64) => [VEX_Vminpd_ymm_ymm_ymmm256, EVEX_Vminpd_zmm_k1z_zmm_zmmm512b64_sae],
        (Max, 32) => [VEX_Vmaxps_ymm_ymm_ymmm256, EVEX_Vmaxps_zmm_k1z_zmm_zmmm512b32_sae],
        (Max, 64) => [VEX_Vmaxpd_ymm_ymm_ymmm256, EVEX_Vmaxpd_zmm_k1z_zmm_zmmm512b64_sae],
        (And, 32) => [VEX_Vandps_ymm_ymm_ymmm256, EVEX_Vandps_zmm_k1z_zmm_zmmm512b32],
        (And, 64) => [VEX_Vandpd_ymm_ymm_ymmm256, EVEX_Vandpd_zmm_k1z_zmm_zmmm512b64],
        (Or, 32) => [VEX_Vorps_ymm_ymm_ymmm256, EVEX_Vorps_zmm_k1z_zmm_zmmm512b32],
        (Or, 64) => [VEX_Vorpd_ymm_ymm_ymmm256, EVEX_Vorpd_zmm_k1z_zmm_zmmm512b64],
        (Xor, 32) => [VEX_Vxorps_ymm_ymm_ymmm256, EVEX_Vxorps_zmm_k1z_zmm_zmmm512b32],
        (Xor, 64) => [VEX_Vxorpd_ymm_ymm_ymmm256, EVEX_Vxorpd_zmm_k1z_zmm_zmmm512b64],
        (AndNot, 32) => [VEX_Vandnps_ymm_ymm_ymmm256, EVEX_Vandnps_zmm_k1z_zmm_zmmm512b32],
        (AndNot, 64) => [VEX_Vandnpd_ymm_ymm_ymmm256, EVEX_Vandnpd_zmm_k1z_zmm_zmmm512b64],
        (Sqrt, 32) => [VEX_Vsqrtps_ymm_ymmm256, EVEX_Vsqrtps_zmm_k1z_zmmm512b32_er],
        (Sqrt, 64) => [VEX_Vsqrtpd_ymm_ymmm256, EVEX_Vsqrtpd_zmm_k1z_zmmm512b64_er],
        (Floor | Ceil | Trunc | Round, 32) => {
            [VEX_Vroundps_ymm_ymmm256_imm8, EVEX_Vrndscaleps_zmm_k1z_zmmm512b32_imm8_sae]
        }
        (Floor | Ceil | Trunc | Round, 64) => {
            [VEX_Vroundpd_ymm_ymmm256_imm8, EVEX_Vrndscalepd_zmm_k1z_zmmm512b64_imm8_sae]
        }
        (Eq | Ne | Lt | Le, 32) => {
            [VEX_Vcmpps_ymm_ymm_ymmm256_imm8, EVEX_Vcmpps_kr_k1_zmm_zmmm512b32_imm8_sae]
        }
        (Eq | Ne | Lt | Le, 64) => {
            [VEX_Vcmppd_ymm_ymm_ymmm256_imm8, EVEX_Vcmppd_kr_k1_zmm_zmmm512b64_imm8_sae]
        }
        (Select, 32) => [VEX_Vblendvps_ymm_ymm_ymmm256_ymm, EVEX_Vblendmps_zmm_k1z_zmm_zmmm512b32],
        (Select, 64) => [VEX_Vblendvpd_ymm_ymm_ymmm256_ymm, EVEX_Vblendmpd_zmm_k1z_zmm_zmmm512b64],
        _ => [INVALID; 2],
    }
}

fn integer(op: VectorOp, bits: u32, is_signed: bool) -> Row {
    match (op, bits) {
        (Add, 8) => [VEX_Vpaddb_ymm_ymm_ymmm256, EVEX_Vpaddb_zmm_k1z_zmm_zmmm512],
        (Add, 16) => [VEX_Vpaddw_ymm_ymm_ymmm256, EVEX_Vpaddw_zmm_k1z_zmm_zmmm512],
        (Add, 32) => [VEX_Vpaddd_ymm_ymm_ymmm256, EVEX_Vpaddd_zmm_k1z_zmm_zmmm512b32],
        (Add, 64) => [VEX_Vpaddq_ymm_ymm_ymmm256, EVEX_Vpaddq_zmm_k1z_zmm_zmmm512b64],
        (Sub, 8) => [VEX_Vpsubb_ymm_ymm_ymmm256, EVEX_Vpsubb_zmm_k1z_zmm_zmmm512],
        (Sub, 16) => [VEX_Vpsubw_ymm_ymm_ymmm256, EVEX_Vpsubw_zmm_k1z_zmm_zmmm512],
        (Sub, 32) => [VEX_Vpsubd_ymm_ymm_ymmm256, EVEX_Vpsubd_zmm_k1z_zmm_zmmm512b32],
        (Sub, 64) => [VEX_Vpsubq_ymm_ymm_ymmm256, EVEX_Vpsubq_zmm_k1z_zmm_zmmm512b64],
        (Mul, 16) => [VEX_Vpmullw_ymm_ymm_ymmm256, EVEX_Vpmullw_zmm_k1z_zmm_zmmm512],
        (Mul, 32) => [VEX_Vpmulld_ymm_ymm_ymmm256, EVEX_Vpmulld_zmm_k1z_zmm_zmmm512b32],
        (Mul, 64) => [INVALID, EVEX_Vpmullq_zmm_k1z_zmm_zmmm512b64],
        (MulHi, 16) if is_signed => [VEX_Vpmulhw_ymm_ymm_ymmm256, EVEX_Vpmulhw_zmm_k1z_zmm_zmmm512],
        (MulHi, 16) => [VEX_Vpmulhuw_ymm_ymm_ymmm256, EVEX_Vpmulhuw_zmm_k1z_zmm_zmmm512],
        (MulHalves, 64) if is_signed => {
            [VEX_Vpmuldq_ymm_ymm_ymmm256, EVEX_Vpmuldq_zmm_k1z_zmm_zmmm512b64]
        }
        (MulHalves, 64) => [VEX_Vpmuludq_ymm_ymm_ymmm256, EVEX_Vpmuludq_zmm_k1z_zmm_zmmm512b64],
        (Min, 8) if is_signed => [VEX_Vpminsb_ymm_ymm_ymmm256, EVEX_Vpminsb_zmm_k1z_zmm_zmmm512],
        (Min, 16) if is_signed => [VEX_Vpminsw_ymm_ymm_ymmm256, EVEX_Vpminsw_zmm_k1z_zmm_zmmm512],
        (Min, 32) if is_signed => {
            [VEX_Vpminsd_ymm_ymm_ymmm256, EVEX_Vpminsd_zmm_k1z_zmm_zmmm512b32]
        }
        (Min, 64) if is_signed => [INVALID, EVEX_Vpminsq_zmm_k1z_zmm_zmmm512b64],
        (Min, 8) => [VEX_Vpminub_ymm_ymm_ymmm256, EVEX_Vpminub_zmm_k1z_zmm_zmmm512],
        (Min, 16) => [VEX_Vpminuw_ymm_ymm_ymmm256, EVEX_Vpminuw_zmm_k1z_zmm_zmmm512],
        (Min, 32) => [VEX_Vpminud_ymm_ymm_ymmm256, EVEX_Vpminud_zmm_k1z_zmm_zmmm512b32],
        (Min, 64) => [INVALID, EVEX_Vpminuq_zmm_k1z_zmm_zmmm512b64],
        (Max, 8) if is_signed => [VEX_Vpmaxsb_ymm_ymm_ymmm256, EVEX_Vpmaxsb_zmm_k1z_zmm_zmmm512],
        (Max, 16) if is_signed => [VEX_Vpmaxsw_ymm_ymm_ymmm256, EVEX_Vpmaxsw_zmm_k1z_zmm_zmmm512],
        (Max, 32) if is_signed => {
            [VEX_Vpmaxsd_ymm_ymm_ymmm256, EVEX_Vpmaxsd_zmm_k1z_zmm_zmmm512b32]
        }
        (Max, 64) if is_signed => [INVALID, EVEX_Vpmaxsq_zmm_k1z_zmm_zmmm512b64],
        (Max, 8) => [VEX_Vpmaxub_ymm_ymm_ymmm256, EVEX_Vpmaxub_zmm_k1z_zmm_zmmm512],
        (Max, 16) => [VEX_Vpmaxuw_ymm_ymm_ymmm256, EVEX_Vpmaxuw_zmm_k1z_zmm_zmmm512],
        (Max, 32) => [VEX_Vpmaxud_ymm_ymm_ymmm256, EVEX_Vpmaxud_zmm_k1z_zmm_zmmm512b32],
        (Max, 64) => [INVALID, EVEX_Vpmaxuq_zmm_k1z_zmm_zmmm512b64],
        (Abs, 8) => [VEX_Vpabsb_ymm_ymmm256, EVEX_Vpabsb_zmm_k1z_zmmm512],
        (Abs, 16) => [VEX_Vpabsw_ymm_ymmm256, EVEX_Vpabsw_zmm_k1z_zmmm512],
        (Abs, 32) => [VEX_Vpabsd_ymm_ymmm256, EVEX_Vpabsd_zmm_k1z_zmmm512b32],
        (Abs, 64) => [INVALID, EVEX_Vpabsq_zmm_k1z_zmmm512b64],
        (Clz, 32) => [INVALID, EVEX_Vplzcntd_zmm_k1z_zmmm512b32],
        (Clz, 64) => [INVALID, EVEX_Vplzcntq_zmm_k1z_zmmm512b64],
        (And, 64) => [VEX_Vpand_ymm_ymm_ymmm256, EVEX_Vpandq_zmm_k1z_zmm_zmmm512b64],
        (And, _) => [VEX_Vpand_ymm_ymm_ymmm256, EVEX_Vpandd_zmm_k1z_zmm_zmmm512b32],
        (Or, 64) => [VEX_Vpor_ymm_ymm_ymmm256, EVEX_Vporq_zmm_k1z_zmm_zmmm512b64],
        (Or, _) => [VEX_Vpor_ymm_ymm_ymmm256, EVEX_Vpord_zmm_k1z_zmm_zmmm512b32],
        (Xor, 64) => [VEX_Vpxor_ymm_ymm_ymmm256, EVEX_Vpxorq_zmm_k1z_zmm_zmmm512b64],
        (Xor, _) => [VEX_Vpxor_ymm_ymm_ymmm256, EVEX_Vpxord_zmm_k1z_zmm_zmmm512b32],
        (AndNot, 64) => [VEX_Vpandn_ymm_ymm_ymmm256, EVEX_Vpandnq_zmm_k1z_zmm_zmmm512b64],
        (AndNot, _) => [VEX_Vpandn_ymm_ymm_ymmm256, EVEX_Vpandnd_zmm_k1z_zmm_zmmm512b32],
        (Lookup, 8) => [VEX_Vpshufb_ymm_ymm_ymmm256, EVEX_Vpshufb_zmm_k1z_zmm_zmmm512],
        // AVX2 tests only for "equal" and "greater". AVX-512 takes a predicate.
        (Eq, 8) => [VEX_Vpcmpeqb_ymm_ymm_ymmm256, EVEX_Vpcmpb_kr_k1_zmm_zmmm512_imm8],
        (Eq, 16) => [VEX_Vpcmpeqw_ymm_ymm_ymmm256, EVEX_Vpcmpw_kr_k1_zmm_zmmm512_imm8],
        (Eq, 32) => [VEX_Vpcmpeqd_ymm_ymm_ymmm256, EVEX_Vpcmpd_kr_k1_zmm_zmmm512b32_imm8],
        (Eq, 64) => [VEX_Vpcmpeqq_ymm_ymm_ymmm256, EVEX_Vpcmpq_kr_k1_zmm_zmmm512b64_imm8],
        (Ne | Lt | Le, 8) if is_signed => {
            [VEX_Vpcmpgtb_ymm_ymm_ymmm256, EVEX_Vpcmpb_kr_k1_zmm_zmmm512_imm8]
        }
        (Ne | Lt | Le, 16) if is_signed => {
            [VEX_Vpcmpgtw_ymm_ymm_ymmm256, EVEX_Vpcmpw_kr_k1_zmm_zmmm512_imm8]
        }
        (Ne | Lt | Le, 32) if is_signed => {
            [VEX_Vpcmpgtd_ymm_ymm_ymmm256, EVEX_Vpcmpd_kr_k1_zmm_zmmm512b32_imm8]
        }
        (Ne | Lt | Le, 64) if is_signed => {
            [VEX_Vpcmpgtq_ymm_ymm_ymmm256, EVEX_Vpcmpq_kr_k1_zmm_zmmm512b64_imm8]
        }
        (Ne | Lt | Le, 8) => [INVALID, EVEX_Vpcmpub_kr_k1_zmm_zmmm512_imm8],
        (Ne | Lt | Le, 16) => [INVALID, EVEX_Vpcmpuw_kr_k1_zmm_zmmm512_imm8],
        (Ne | Lt | Le, 32) => [INVALID, EVEX_Vpcmpud_kr_k1_zmm_zmmm512b32_imm8],
        (Ne | Lt | Le, 64) => [INVALID, EVEX_Vpcmpuq_kr_k1_zmm_zmmm512b64_imm8],
        (Select, 8) => [VEX_Vpblendvb_ymm_ymm_ymmm256_ymm, EVEX_Vpblendmb_zmm_k1z_zmm_zmmm512],
        (Select, 16) => [VEX_Vpblendvb_ymm_ymm_ymmm256_ymm, EVEX_Vpblendmw_zmm_k1z_zmm_zmmm512],
        (Select, 32) => [VEX_Vblendvps_ymm_ymm_ymmm256_ymm, EVEX_Vpblendmd_zmm_k1z_zmm_zmmm512b32],
        (Select, 64) => [VEX_Vblendvpd_ymm_ymm_ymmm256_ymm, EVEX_Vpblendmq_zmm_k1z_zmm_zmmm512b64],
        (ShlBy(_), 16) => [VEX_Vpsllw_ymm_ymm_imm8, EVEX_Vpsllw_zmm_k1z_zmmm512_imm8],
        (ShlBy(_), 32) => [VEX_Vpslld_ymm_ymm_imm8, EVEX_Vpslld_zmm_k1z_zmmm512b32_imm8],
        (ShlBy(_), 64) => [VEX_Vpsllq_ymm_ymm_imm8, EVEX_Vpsllq_zmm_k1z_zmmm512b64_imm8],
        (ShrBy(_), 16) if is_signed => [VEX_Vpsraw_ymm_ymm_imm8, EVEX_Vpsraw_zmm_k1z_zmmm512_imm8],
        (ShrBy(_), 32) if is_signed => {
            [VEX_Vpsrad_ymm_ymm_imm8, EVEX_Vpsrad_zmm_k1z_zmmm512b32_imm8]
        }
        (ShrBy(_), 64) if is_signed => [INVALID, EVEX_Vpsraq_zmm_k1z_zmmm512b64_imm8],
        (ShrBy(_), 16) => [VEX_Vpsrlw_ymm_ymm_imm8, EVEX_Vpsrlw_zmm_k1z_zmmm512_imm8],
        (ShrBy(_), 32) => [VEX_Vpsrld_ymm_ymm_imm8, EVEX_Vpsrld_zmm_k1z_zmmm512b32_imm8],
        (ShrBy(_), 64) => [VEX_Vpsrlq_ymm_ymm_imm8, EVEX_Vpsrlq_zmm_k1z_zmmm512b64_imm8],
        (ShlAll, 16) => [VEX_Vpsllw_ymm_ymm_xmmm128, EVEX_Vpsllw_zmm_k1z_zmm_xmmm128],
        (ShlAll, 32) => [VEX_Vpslld_ymm_ymm_xmmm128, EVEX_Vpslld_zmm_k1z_zmm_xmmm128],
        (ShlAll, 64) => [VEX_Vpsllq_ymm_ymm_xmmm128, EVEX_Vpsllq_zmm_k1z_zmm_xmmm128],
        (ShrAll, 16) if is_signed => [VEX_Vpsraw_ymm_ymm_xmmm128, EVEX_Vpsraw_zmm_k1z_zmm_xmmm128],
        (ShrAll, 32) if is_signed => [VEX_Vpsrad_ymm_ymm_xmmm128, EVEX_Vpsrad_zmm_k1z_zmm_xmmm128],
        (ShrAll, 64) if is_signed => [INVALID, EVEX_Vpsraq_zmm_k1z_zmm_xmmm128],
        (ShrAll, 16) => [VEX_Vpsrlw_ymm_ymm_xmmm128, EVEX_Vpsrlw_zmm_k1z_zmm_xmmm128],
        (ShrAll, 32) => [VEX_Vpsrld_ymm_ymm_xmmm128, EVEX_Vpsrld_zmm_k1z_zmm_xmmm128],
        (ShrAll, 64) => [VEX_Vpsrlq_ymm_ymm_xmmm128, EVEX_Vpsrlq_zmm_k1z_zmm_xmmm128],
        (ShlEach, 16) => [INVALID, EVEX_Vpsllvw_zmm_k1z_zmm_zmmm512],
        (ShlEach, 32) => [VEX_Vpsllvd_ymm_ymm_ymmm256, EVEX_Vpsllvd_zmm_k1z_zmm_zmmm512b32],
        (ShlEach, 64) => [VEX_Vpsllvq_ymm_ymm_ymmm256, EVEX_Vpsllvq_zmm_k1z_zmm_zmmm512b64],
        (ShrEach, 16) if is_signed => [INVALID, EVEX_Vpsravw_zmm_k1z_zmm_zmmm512],
        (ShrEach, 32) if is_signed => {
            [VEX_Vpsravd_ymm_ymm_ymmm256, EVEX_Vpsravd_zmm_k1z_zmm_zmmm512b32]
        }
        (ShrEach, 64) if is_signed => [INVALID, EVEX_Vpsravq_zmm_k1z_zmm_zmmm512b64],
        (ShrEach, 16) => [INVALID, EVEX_Vpsrlvw_zmm_k1z_zmm_zmmm512],
        (ShrEach, 32) => [VEX_Vpsrlvd_ymm_ymm_ymmm256, EVEX_Vpsrlvd_zmm_k1z_zmm_zmmm512b32],
        (ShrEach, 64) => [VEX_Vpsrlvq_ymm_ymm_ymmm256, EVEX_Vpsrlvq_zmm_k1z_zmm_zmmm512b64],
        (RotateBy(_), 32) => [INVALID, EVEX_Vprold_zmm_k1z_zmmm512b32_imm8],
        (RotateBy(_), 64) => [INVALID, EVEX_Vprolq_zmm_k1z_zmmm512b64_imm8],
        (RotateEach, 32) => [INVALID, EVEX_Vprolvd_zmm_k1z_zmm_zmmm512b32],
        (RotateEach, 64) => [INVALID, EVEX_Vprolvq_zmm_k1z_zmm_zmmm512b64],
        (Compress, 32) => [INVALID, EVEX_Vpcompressd_zmmm512_k1z_zmm],
        (Compress, 64) => [INVALID, EVEX_Vpcompressq_zmmm512_k1z_zmm],
        (Pack, 16) => [VEX_Vpacksswb_ymm_ymm_ymmm256, INVALID],
        (Pack, 32) => [VEX_Vpackssdw_ymm_ymm_ymmm256, INVALID],
        _ => [INVALID; 2],
    }
}

fn conversion(from: PrimType, to: PrimType) -> Row {
    match (from, to) {
        (I32, F32) => [VEX_Vcvtdq2ps_ymm_ymmm256, EVEX_Vcvtdq2ps_zmm_k1z_zmmm512b32_er],
        (I32, F64) => [VEX_Vcvtdq2pd_ymm_xmmm128, EVEX_Vcvtdq2pd_zmm_k1z_ymmm256b32_er],
        (U32, F32) => [INVALID, EVEX_Vcvtudq2ps_zmm_k1z_zmmm512b32_er],
        (U32, F64) => [INVALID, EVEX_Vcvtudq2pd_zmm_k1z_ymmm256b32_er],
        (I64, F32) => [INVALID, EVEX_Vcvtqq2ps_ymm_k1z_zmmm512b64_er],
        (I64, F64) => [INVALID, EVEX_Vcvtqq2pd_zmm_k1z_zmmm512b64_er],
        (F32, I32) => [VEX_Vcvttps2dq_ymm_ymmm256, EVEX_Vcvttps2dq_zmm_k1z_zmmm512b32_sae],
        (F32, I64) => [INVALID, EVEX_Vcvttps2qq_zmm_k1z_ymmm256b32_sae],
        (F32, F64) => [VEX_Vcvtps2pd_ymm_xmmm128, EVEX_Vcvtps2pd_zmm_k1z_ymmm256b32_sae],
        (F64, I32) => [VEX_Vcvttpd2dq_xmm_ymmm256, EVEX_Vcvttpd2dq_ymm_k1z_zmmm512b64_sae],
        (F64, I64) => [INVALID, EVEX_Vcvttpd2qq_zmm_k1z_zmmm512b64_sae],
        (F64, F32) => [VEX_Vcvtpd2ps_xmm_ymmm256, EVEX_Vcvtpd2ps_ymm_k1z_zmmm512b64_er],
        _ => [INVALID; 2],
    }
}

fn resizing(from_bits: u32, to_bits: u32, is_signed: bool) -> Row {
    match (from_bits, to_bits) {
        (8, 16) if is_signed => [VEX_Vpmovsxbw_ymm_xmmm128, EVEX_Vpmovsxbw_zmm_k1z_ymmm256],
        (8, 32) if is_signed => [VEX_Vpmovsxbd_ymm_xmmm64, EVEX_Vpmovsxbd_zmm_k1z_xmmm128],
        (8, 64) if is_signed => [VEX_Vpmovsxbq_ymm_xmmm32, EVEX_Vpmovsxbq_zmm_k1z_xmmm64],
        (16, 32) if is_signed => [VEX_Vpmovsxwd_ymm_xmmm128, EVEX_Vpmovsxwd_zmm_k1z_ymmm256],
        (16, 64) if is_signed => [VEX_Vpmovsxwq_ymm_xmmm64, EVEX_Vpmovsxwq_zmm_k1z_xmmm128],
        (32, 64) if is_signed => [VEX_Vpmovsxdq_ymm_xmmm128, EVEX_Vpmovsxdq_zmm_k1z_ymmm256],
        (8, 16) => [VEX_Vpmovzxbw_ymm_xmmm128, EVEX_Vpmovzxbw_zmm_k1z_ymmm256],
        (8, 32) => [VEX_Vpmovzxbd_ymm_xmmm64, EVEX_Vpmovzxbd_zmm_k1z_xmmm128],
        (8, 64) => [VEX_Vpmovzxbq_ymm_xmmm32, EVEX_Vpmovzxbq_zmm_k1z_xmmm64],
        (16, 32) => [VEX_Vpmovzxwd_ymm_xmmm128, EVEX_Vpmovzxwd_zmm_k1z_ymmm256],
        (16, 64) => [VEX_Vpmovzxwq_ymm_xmmm64, EVEX_Vpmovzxwq_zmm_k1z_xmmm128],
        (32, 64) => [VEX_Vpmovzxdq_ymm_xmmm128, EVEX_Vpmovzxdq_zmm_k1z_ymmm256],
        (16, 8) => [INVALID, EVEX_Vpmovwb_ymmm256_k1z_zmm],
        (32, 8) => [INVALID, EVEX_Vpmovdb_xmmm128_k1z_zmm],
        (32, 16) => [INVALID, EVEX_Vpmovdw_ymmm256_k1z_zmm],
        (64, 8) => [INVALID, EVEX_Vpmovqb_xmmm64_k1z_zmm],
        (64, 16) => [INVALID, EVEX_Vpmovqw_xmmm128_k1z_zmm],
        (64, 32) => [INVALID, EVEX_Vpmovqd_ymmm256_k1z_zmm],
        _ => [INVALID; 2],
    }
}

pub(super) fn gather(ty: PrimType, index: PrimType) -> Row {
    match (ty.bits(), index.bits()) {
        (32, 32) => [VEX_Vpgatherdd_ymm_vm32y_ymm, EVEX_Vpgatherdd_zmm_k1_vm32z],
        (32, _) => [VEX_Vpgatherqd_xmm_vm64y_xmm, EVEX_Vpgatherqd_ymm_k1_vm64z],
        (_, 32) => [VEX_Vpgatherdq_ymm_vm32x_ymm, EVEX_Vpgatherdq_zmm_k1_vm32y],
        _ => [VEX_Vpgatherqq_ymm_vm64y_ymm, EVEX_Vpgatherqq_zmm_k1_vm64z],
    }
}

pub(super) fn scatter(ty: PrimType, index: PrimType) -> Code {
    match (ty.bits(), index.bits()) {
        (32, 32) => EVEX_Vpscatterdd_vm32z_k1_zmm,
        (32, _) => EVEX_Vpscatterqd_vm64z_k1_ymm,
        (_, 32) => EVEX_Vpscatterdq_vm32y_k1_zmm,
        _ => EVEX_Vpscatterqq_vm64z_k1_zmm,
    }
}
