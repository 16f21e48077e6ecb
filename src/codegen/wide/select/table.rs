//! The instructions for each operation.
//!
//! A row has an entry for each integer width from 8 bits, for each register size from 32
//! bits, or for each of `f32` and `f64`.

use iced_x86::Code::{self, *};

use crate::codegen::wide::machine::{Condition, Size};
use crate::lir::VectorOp;
use crate::primitive::Op;
use crate::primitive::PrimType::{self, F32, F64, I8, I16, I32, U8, U16, U32};

pub(super) fn by_width(ty: PrimType, row: [Code; 4]) -> Code {
    row[ty.bytes().ilog2() as usize]
}

pub(super) fn by_size(size: Size, row: [Code; 2]) -> Code {
    row[usize::from(size == Size::Qword)]
}

pub(super) fn by_precision<T: Copy>(ty: PrimType, row: [T; 2]) -> T {
    row[usize::from(ty == F64)]
}

pub(super) struct Arithmetic {
    pub(super) plain: [Code; 2],
    pub(super) with_byte: [Code; 2],
    pub(super) with_immediate: [Code; 2],
}

pub(super) struct Shift {
    pub(super) constant: [Code; 2],
    pub(super) variable: [Code; 2],
}

pub(super) const ADD: Arithmetic = Arithmetic {
    plain: [Add_r32_rm32, Add_r64_rm64],
    with_byte: [Add_rm32_imm8, Add_rm64_imm8],
    with_immediate: [Add_rm32_imm32, Add_rm64_imm32],
};
pub(super) const SUBTRACT: Arithmetic = Arithmetic {
    plain: [Sub_r32_rm32, Sub_r64_rm64],
    with_byte: [Sub_rm32_imm8, Sub_rm64_imm8],
    with_immediate: [Sub_rm32_imm32, Sub_rm64_imm32],
};
pub(super) const AND: Arithmetic = Arithmetic {
    plain: [And_r32_rm32, And_r64_rm64],
    with_byte: [And_rm32_imm8, And_rm64_imm8],
    with_immediate: [And_rm32_imm32, And_rm64_imm32],
};
pub(super) const OR: Arithmetic = Arithmetic {
    plain: [Or_r32_rm32, Or_r64_rm64],
    with_byte: [Or_rm32_imm8, Or_rm64_imm8],
    with_immediate: [Or_rm32_imm32, Or_rm64_imm32],
};
pub(super) const XOR: Arithmetic = Arithmetic {
    plain: [Xor_r32_rm32, Xor_r64_rm64],
    with_byte: [Xor_rm32_imm8, Xor_rm64_imm8],
    with_immediate: [Xor_rm32_imm32, Xor_rm64_imm32],
};
/// Its forms with an immediate have a separate destination.
pub(super) const MULTIPLY: Arithmetic = Arithmetic {
    plain: [Imul_r32_rm32, Imul_r64_rm64],
    with_byte: [Imul_r32_rm32_imm8, Imul_r64_rm64_imm8],
    with_immediate: [Imul_r32_rm32_imm32, Imul_r64_rm64_imm32],
};

pub(super) const SHIFT_LEFT: Shift = Shift {
    constant: [Shl_rm32_imm8, Shl_rm64_imm8],
    variable: [VEX_Shlx_r32_rm32_r32, VEX_Shlx_r64_rm64_r64],
};
pub(super) const SHIFT_RIGHT: Shift = Shift {
    constant: [Shr_rm32_imm8, Shr_rm64_imm8],
    variable: [VEX_Shrx_r32_rm32_r32, VEX_Shrx_r64_rm64_r64],
};
pub(super) const SHIFT_IN_SIGN: Shift = Shift {
    constant: [Sar_rm32_imm8, Sar_rm64_imm8],
    variable: [VEX_Sarx_r32_rm32_r32, VEX_Sarx_r64_rm64_r64],
};

pub(super) const EFFECTIVE_ADDRESS: [Code; 2] = [Lea_r32_m, Lea_r64_m];
pub(super) const AND_NOT: [Code; 2] = [VEX_Andn_r32_r32_rm32, VEX_Andn_r64_r64_rm64];
pub(super) const DIVIDE: [Code; 2] = [Div_rm32, Div_rm64];
pub(super) const SIGNED_DIVIDE: [Code; 2] = [Idiv_rm32, Idiv_rm64];
pub(super) const ROTATE_RIGHT_BY: [Code; 2] = [VEX_Rorx_r32_rm32_imm8, VEX_Rorx_r64_rm64_imm8];
pub(super) const ROTATE_LEFT: [Code; 4] = [Rol_rm8_CL, Rol_rm16_CL, Rol_rm32_CL, Rol_rm64_CL];
pub(super) const STORE: [Code; 4] = [Mov_rm8_r8, Mov_rm16_r16, Mov_rm32_r32, Mov_rm64_r64];
pub(super) const COMPARE: [Code; 4] = [Cmp_r8_rm8, Cmp_r16_rm16, Cmp_r32_rm32, Cmp_r64_rm64];
pub(super) const COMPARE_WITH_BYTE: [Code; 4] =
    [Cmp_rm8_imm8, Cmp_rm16_imm8, Cmp_rm32_imm8, Cmp_rm64_imm8];
pub(super) const COMPARE_WITH: [Code; 4] =
    [Cmp_rm8_imm8, Cmp_rm16_imm16, Cmp_rm32_imm32, Cmp_rm64_imm32];
pub(super) const TEST: [Code; 4] = [Test_rm8_r8, Test_rm16_r16, Test_rm32_r32, Test_rm64_r64];
pub(super) const TEST_WITH: [Code; 4] =
    [Test_rm8_imm8, Test_rm16_imm16, Test_rm32_imm32, Test_rm64_imm32];

pub(super) fn bit_count(op: Op) -> [Code; 2] {
    match op {
        Op::Popc => [Popcnt_r32_rm32, Popcnt_r64_rm64],
        Op::Clz => [Lzcnt_r32_rm32, Lzcnt_r64_rm64],
        Op::Ctz => [Tzcnt_r32_rm32, Tzcnt_r64_rm64],
        _ => panic!("{op} counts no bits"),
    }
}

/// The move that extends an integer to a register of the size. Unsigned, that is its working size.
pub(super) fn extension(from: PrimType, to: Size) -> Code {
    match from {
        I8 => by_size(to, [Movsx_r32_rm8, Movsx_r64_rm8]),
        I16 => by_size(to, [Movsx_r32_rm16, Movsx_r64_rm16]),
        I32 => Movsxd_r64_rm32,
        _ => by_width(from, [Movzx_r32_rm8, Movzx_r32_rm16, Mov_r32_rm32, Mov_r64_rm64]),
    }
}

/// The instruction that sets a byte on the condition, and those that move on it.
pub(super) fn conditional(condition: Condition) -> (Code, [Code; 2]) {
    match condition {
        Condition::Below => (Setb_rm8, [Cmovb_r32_rm32, Cmovb_r64_rm64]),
        Condition::AboveOrEqual => (Setae_rm8, [Cmovae_r32_rm32, Cmovae_r64_rm64]),
        Condition::Equal => (Sete_rm8, [Cmove_r32_rm32, Cmove_r64_rm64]),
        Condition::NotEqual => (Setne_rm8, [Cmovne_r32_rm32, Cmovne_r64_rm64]),
        Condition::BelowOrEqual => (Setbe_rm8, [Cmovbe_r32_rm32, Cmovbe_r64_rm64]),
        Condition::Above => (Seta_rm8, [Cmova_r32_rm32, Cmova_r64_rm64]),
        Condition::Less => (Setl_rm8, [Cmovl_r32_rm32, Cmovl_r64_rm64]),
        Condition::GreaterOrEqual => (Setge_rm8, [Cmovge_r32_rm32, Cmovge_r64_rm64]),
        Condition::LessOrEqual => (Setle_rm8, [Cmovle_r32_rm32, Cmovle_r64_rm64]),
        Condition::Greater => (Setg_rm8, [Cmovg_r32_rm32, Cmovg_r64_rm64]),
    }
}

pub(super) const COMPARE_FLOATS: [Code; 2] = [VEX_Vucomiss_xmm_xmmm32, VEX_Vucomisd_xmm_xmmm64];
pub(super) const SCALAR_MASK: [Code; 2] =
    [VEX_Vcmpss_xmm_xmm_xmmm32_imm8, VEX_Vcmpsd_xmm_xmm_xmmm64_imm8];
pub(super) const SCALAR_BLEND: [Code; 2] =
    [VEX_Vblendvps_xmm_xmm_xmmm128_xmm, VEX_Vblendvpd_xmm_xmm_xmmm128_xmm];
pub(super) const OTHER_PRECISION: [Code; 2] =
    [VEX_Vcvtss2sd_xmm_xmm_xmmm32, VEX_Vcvtsd2ss_xmm_xmm_xmmm64];
pub(super) const FROM_INTEGER: [[Code; 2]; 2] = [
    [VEX_Vcvtsi2ss_xmm_xmm_rm32, VEX_Vcvtsi2ss_xmm_xmm_rm64],
    [VEX_Vcvtsi2sd_xmm_xmm_rm32, VEX_Vcvtsi2sd_xmm_xmm_rm64],
];
pub(super) const TRUNCATE: [[Code; 2]; 2] = [
    [VEX_Vcvttss2si_r32_xmmm32, VEX_Vcvttss2si_r64_xmmm32],
    [VEX_Vcvttsd2si_r32_xmmm64, VEX_Vcvttsd2si_r64_xmmm64],
];
pub(super) const SCALAR_FMA: [[Code; 3]; 2] = [
    [
        VEX_Vfmadd132ss_xmm_xmm_xmmm32,
        VEX_Vfmadd213ss_xmm_xmm_xmmm32,
        VEX_Vfmadd231ss_xmm_xmm_xmmm32,
    ],
    [
        VEX_Vfmadd132sd_xmm_xmm_xmmm64,
        VEX_Vfmadd213sd_xmm_xmm_xmmm64,
        VEX_Vfmadd231sd_xmm_xmm_xmmm64,
    ],
];
pub(super) const VECTOR_FMA: [[Code; 3]; 2] = [
    [
        VEX_Vfmadd132ps_ymm_ymm_ymmm256,
        VEX_Vfmadd213ps_ymm_ymm_ymmm256,
        VEX_Vfmadd231ps_ymm_ymm_ymmm256,
    ],
    [
        VEX_Vfmadd132pd_ymm_ymm_ymmm256,
        VEX_Vfmadd213pd_ymm_ymm_ymmm256,
        VEX_Vfmadd231pd_ymm_ymm_ymmm256,
    ],
];
pub(super) const TO_VECTOR: [Code; 2] = [VEX_Vmovd_xmm_rm32, VEX_Vmovq_xmm_rm64];
pub(super) const FROM_VECTOR: [Code; 2] = [VEX_Vmovd_rm32_xmm, VEX_Vmovq_rm64_xmm];
pub(super) const BROADCAST: [Code; 4] = [
    VEX_Vpbroadcastb_ymm_xmmm8,
    VEX_Vpbroadcastw_ymm_xmmm16,
    VEX_Vpbroadcastd_ymm_xmmm32,
    VEX_Vpbroadcastq_ymm_xmmm64,
];
pub(super) const INSERT: [Code; 4] = [
    VEX_Vpinsrb_xmm_xmm_r32m8_imm8,
    VEX_Vpinsrw_xmm_xmm_r32m16_imm8,
    VEX_Vpinsrd_xmm_xmm_rm32_imm8,
    VEX_Vpinsrq_xmm_xmm_rm64_imm8,
];

pub(super) fn scalar_float(op: Op, ty: PrimType) -> Code {
    let row = match op {
        Op::Add => [VEX_Vaddss_xmm_xmm_xmmm32, VEX_Vaddsd_xmm_xmm_xmmm64],
        Op::Sub => [VEX_Vsubss_xmm_xmm_xmmm32, VEX_Vsubsd_xmm_xmm_xmmm64],
        Op::Mul => [VEX_Vmulss_xmm_xmm_xmmm32, VEX_Vmulsd_xmm_xmm_xmmm64],
        Op::Div => [VEX_Vdivss_xmm_xmm_xmmm32, VEX_Vdivsd_xmm_xmm_xmmm64],
        Op::Min => [VEX_Vminss_xmm_xmm_xmmm32, VEX_Vminsd_xmm_xmm_xmmm64],
        Op::Max => [VEX_Vmaxss_xmm_xmm_xmmm32, VEX_Vmaxsd_xmm_xmm_xmmm64],
        Op::Sqrt => [VEX_Vsqrtss_xmm_xmm_xmmm32, VEX_Vsqrtsd_xmm_xmm_xmmm64],
        Op::Floor | Op::Ceil | Op::Trunc | Op::Round => {
            [VEX_Vroundss_xmm_xmm_xmmm32_imm8, VEX_Vroundsd_xmm_xmm_xmmm64_imm8]
        }
        _ => panic!("{op} is no instruction at {ty}"),
    };
    by_precision(ty, row)
}

/// The immediate of a rounding instruction, which also silences the exception for inexact results.
pub(super) fn rounding(op: VectorOp) -> u8 {
    match op {
        VectorOp::Round => 8,
        VectorOp::Floor => 9,
        VectorOp::Ceil => 10,
        VectorOp::Trunc => 11,
        _ => panic!("{op} does not round"),
    }
}

/// The immediate of a comparison of floats.
pub(super) fn predicate(op: VectorOp) -> u8 {
    match op {
        VectorOp::Eq => 0,
        VectorOp::Lt => 1,
        VectorOp::Le => 2,
        VectorOp::Ne => 4,
        _ => panic!("{op} does not compare"),
    }
}

/// The same when the operands change places.
pub(super) fn mirrored_predicate(op: VectorOp) -> u8 {
    match op {
        VectorOp::Le => 13,
        VectorOp::Lt => 14,
        _ => predicate(op),
    }
}

pub(super) fn vector(op: VectorOp, ty: PrimType) -> Code {
    let code = if ty.is_float() {
        by_precision(ty, float_row(op))
    } else {
        by_width(ty, integer_row(op, ty.is_signed()))
    };
    assert!(code != INVALID, "{op} is not legal at {ty}");
    code
}

fn float_row(op: VectorOp) -> [Code; 2] {
    match op {
        VectorOp::Add => [VEX_Vaddps_ymm_ymm_ymmm256, VEX_Vaddpd_ymm_ymm_ymmm256],
        VectorOp::Sub => [VEX_Vsubps_ymm_ymm_ymmm256, VEX_Vsubpd_ymm_ymm_ymmm256],
        VectorOp::Mul => [VEX_Vmulps_ymm_ymm_ymmm256, VEX_Vmulpd_ymm_ymm_ymmm256],
        VectorOp::Div => [VEX_Vdivps_ymm_ymm_ymmm256, VEX_Vdivpd_ymm_ymm_ymmm256],
        VectorOp::Min => [VEX_Vminps_ymm_ymm_ymmm256, VEX_Vminpd_ymm_ymm_ymmm256],
        VectorOp::Max => [VEX_Vmaxps_ymm_ymm_ymmm256, VEX_Vmaxpd_ymm_ymm_ymmm256],
        VectorOp::And => [VEX_Vandps_ymm_ymm_ymmm256, VEX_Vandpd_ymm_ymm_ymmm256],
        VectorOp::Or => [VEX_Vorps_ymm_ymm_ymmm256, VEX_Vorpd_ymm_ymm_ymmm256],
        VectorOp::Xor => [VEX_Vxorps_ymm_ymm_ymmm256, VEX_Vxorpd_ymm_ymm_ymmm256],
        VectorOp::AndNot => [VEX_Vandnps_ymm_ymm_ymmm256, VEX_Vandnpd_ymm_ymm_ymmm256],
        VectorOp::Sqrt => [VEX_Vsqrtps_ymm_ymmm256, VEX_Vsqrtpd_ymm_ymmm256],
        VectorOp::Floor | VectorOp::Ceil | VectorOp::Trunc | VectorOp::Round => {
            [VEX_Vroundps_ymm_ymmm256_imm8, VEX_Vroundpd_ymm_ymmm256_imm8]
        }
        VectorOp::Eq | VectorOp::Ne | VectorOp::Lt | VectorOp::Le => {
            [VEX_Vcmpps_ymm_ymm_ymmm256_imm8, VEX_Vcmppd_ymm_ymm_ymmm256_imm8]
        }
        VectorOp::Select => [VEX_Vblendvps_ymm_ymm_ymmm256_ymm, VEX_Vblendvpd_ymm_ymm_ymmm256_ymm],
        VectorOp::SignBits => [VEX_Vmovmskps_r32_ymm, VEX_Vmovmskpd_r32_ymm],
        _ => [INVALID; 2],
    }
}

fn integer_row(op: VectorOp, is_signed: bool) -> [Code; 4] {
    match op {
        VectorOp::Add => [
            VEX_Vpaddb_ymm_ymm_ymmm256,
            VEX_Vpaddw_ymm_ymm_ymmm256,
            VEX_Vpaddd_ymm_ymm_ymmm256,
            VEX_Vpaddq_ymm_ymm_ymmm256,
        ],
        VectorOp::Sub => [
            VEX_Vpsubb_ymm_ymm_ymmm256,
            VEX_Vpsubw_ymm_ymm_ymmm256,
            VEX_Vpsubd_ymm_ymm_ymmm256,
            VEX_Vpsubq_ymm_ymm_ymmm256,
        ],
        VectorOp::Mul => {
            [INVALID, VEX_Vpmullw_ymm_ymm_ymmm256, VEX_Vpmulld_ymm_ymm_ymmm256, INVALID]
        }
        VectorOp::MulHi if is_signed => [INVALID, VEX_Vpmulhw_ymm_ymm_ymmm256, INVALID, INVALID],
        VectorOp::MulHi => [INVALID, VEX_Vpmulhuw_ymm_ymm_ymmm256, INVALID, INVALID],
        VectorOp::MulHalves if is_signed => {
            [INVALID, INVALID, INVALID, VEX_Vpmuldq_ymm_ymm_ymmm256]
        }
        VectorOp::MulHalves => [INVALID, INVALID, INVALID, VEX_Vpmuludq_ymm_ymm_ymmm256],
        VectorOp::Min if is_signed => [
            VEX_Vpminsb_ymm_ymm_ymmm256,
            VEX_Vpminsw_ymm_ymm_ymmm256,
            VEX_Vpminsd_ymm_ymm_ymmm256,
            INVALID,
        ],
        VectorOp::Min => [
            VEX_Vpminub_ymm_ymm_ymmm256,
            VEX_Vpminuw_ymm_ymm_ymmm256,
            VEX_Vpminud_ymm_ymm_ymmm256,
            INVALID,
        ],
        VectorOp::Max if is_signed => [
            VEX_Vpmaxsb_ymm_ymm_ymmm256,
            VEX_Vpmaxsw_ymm_ymm_ymmm256,
            VEX_Vpmaxsd_ymm_ymm_ymmm256,
            INVALID,
        ],
        VectorOp::Max => [
            VEX_Vpmaxub_ymm_ymm_ymmm256,
            VEX_Vpmaxuw_ymm_ymm_ymmm256,
            VEX_Vpmaxud_ymm_ymm_ymmm256,
            INVALID,
        ],
        VectorOp::Abs => {
            [VEX_Vpabsb_ymm_ymmm256, VEX_Vpabsw_ymm_ymmm256, VEX_Vpabsd_ymm_ymmm256, INVALID]
        }
        VectorOp::And => [VEX_Vpand_ymm_ymm_ymmm256; 4],
        VectorOp::Or => [VEX_Vpor_ymm_ymm_ymmm256; 4],
        VectorOp::Xor => [VEX_Vpxor_ymm_ymm_ymmm256; 4],
        VectorOp::AndNot => [VEX_Vpandn_ymm_ymm_ymmm256; 4],
        VectorOp::Lookup => [VEX_Vpshufb_ymm_ymm_ymmm256; 4],
        VectorOp::Eq => [
            VEX_Vpcmpeqb_ymm_ymm_ymmm256,
            VEX_Vpcmpeqw_ymm_ymm_ymmm256,
            VEX_Vpcmpeqd_ymm_ymm_ymmm256,
            VEX_Vpcmpeqq_ymm_ymm_ymmm256,
        ],
        VectorOp::Lt => [
            VEX_Vpcmpgtb_ymm_ymm_ymmm256,
            VEX_Vpcmpgtw_ymm_ymm_ymmm256,
            VEX_Vpcmpgtd_ymm_ymm_ymmm256,
            VEX_Vpcmpgtq_ymm_ymm_ymmm256,
        ],
        VectorOp::Select => [
            VEX_Vpblendvb_ymm_ymm_ymmm256_ymm,
            VEX_Vpblendvb_ymm_ymm_ymmm256_ymm,
            VEX_Vblendvps_ymm_ymm_ymmm256_ymm,
            VEX_Vblendvpd_ymm_ymm_ymmm256_ymm,
        ],
        VectorOp::ShlBy(_) => {
            [INVALID, VEX_Vpsllw_ymm_ymm_imm8, VEX_Vpslld_ymm_ymm_imm8, VEX_Vpsllq_ymm_ymm_imm8]
        }
        VectorOp::ShrBy(_) if is_signed => {
            [INVALID, VEX_Vpsraw_ymm_ymm_imm8, VEX_Vpsrad_ymm_ymm_imm8, INVALID]
        }
        VectorOp::ShrBy(_) => {
            [INVALID, VEX_Vpsrlw_ymm_ymm_imm8, VEX_Vpsrld_ymm_ymm_imm8, VEX_Vpsrlq_ymm_ymm_imm8]
        }
        VectorOp::ShlAll => [
            INVALID,
            VEX_Vpsllw_ymm_ymm_xmmm128,
            VEX_Vpslld_ymm_ymm_xmmm128,
            VEX_Vpsllq_ymm_ymm_xmmm128,
        ],
        VectorOp::ShrAll if is_signed => {
            [INVALID, VEX_Vpsraw_ymm_ymm_xmmm128, VEX_Vpsrad_ymm_ymm_xmmm128, INVALID]
        }
        VectorOp::ShrAll => [
            INVALID,
            VEX_Vpsrlw_ymm_ymm_xmmm128,
            VEX_Vpsrld_ymm_ymm_xmmm128,
            VEX_Vpsrlq_ymm_ymm_xmmm128,
        ],
        VectorOp::ShlEach => {
            [INVALID, INVALID, VEX_Vpsllvd_ymm_ymm_ymmm256, VEX_Vpsllvq_ymm_ymm_ymmm256]
        }
        VectorOp::ShrEach if is_signed => [INVALID, INVALID, VEX_Vpsravd_ymm_ymm_ymmm256, INVALID],
        VectorOp::ShrEach => {
            [INVALID, INVALID, VEX_Vpsrlvd_ymm_ymm_ymmm256, VEX_Vpsrlvq_ymm_ymm_ymmm256]
        }
        VectorOp::Pack => {
            [INVALID, VEX_Vpacksswb_ymm_ymm_ymmm256, VEX_Vpackssdw_ymm_ymm_ymmm256, INVALID]
        }
        VectorOp::SignBits => {
            [VEX_Vpmovmskb_r32_ymm, INVALID, VEX_Vmovmskps_r32_ymm, VEX_Vmovmskpd_r32_ymm]
        }
        _ => [INVALID; 4],
    }
}

pub(super) fn conversion(from: PrimType, to: PrimType) -> Code {
    match (from, to) {
        (I32, F32) => VEX_Vcvtdq2ps_ymm_ymmm256,
        (I32, F64) => VEX_Vcvtdq2pd_ymm_xmmm128,
        (F32, I32) => VEX_Vcvttps2dq_ymm_ymmm256,
        (F32, F64) => VEX_Vcvtps2pd_ymm_xmmm128,
        (F64, I32) => VEX_Vcvttpd2dq_xmm_ymmm256,
        (F64, F32) => VEX_Vcvtpd2ps_xmm_ymmm256,
        (I8, _) => by_width(
            to,
            [
                INVALID,
                VEX_Vpmovsxbw_ymm_xmmm128,
                VEX_Vpmovsxbd_ymm_xmmm64,
                VEX_Vpmovsxbq_ymm_xmmm32,
            ],
        ),
        (I16, _) => {
            by_width(to, [INVALID, INVALID, VEX_Vpmovsxwd_ymm_xmmm128, VEX_Vpmovsxwq_ymm_xmmm64])
        }
        (I32, _) => VEX_Vpmovsxdq_ymm_xmmm128,
        (U8, _) => by_width(
            to,
            [
                INVALID,
                VEX_Vpmovzxbw_ymm_xmmm128,
                VEX_Vpmovzxbd_ymm_xmmm64,
                VEX_Vpmovzxbq_ymm_xmmm32,
            ],
        ),
        (U16, _) => {
            by_width(to, [INVALID, INVALID, VEX_Vpmovzxwd_ymm_xmmm128, VEX_Vpmovzxwq_ymm_xmmm64])
        }
        (U32, _) => VEX_Vpmovzxdq_ymm_xmmm128,
        _ => panic!("no instruction converts {from} to {to}"),
    }
}

/// The instruction that moves a lane to a general register or to memory.
pub(super) fn extraction(ty: PrimType) -> Code {
    by_width(
        ty,
        [
            VEX_Vpextrb_r32m8_xmm_imm8,
            VEX_Vpextrw_r32m16_xmm_imm8,
            VEX_Vpextrd_rm32_xmm_imm8,
            VEX_Vpextrq_rm64_xmm_imm8,
        ],
    )
}

/// The instruction that stores the first bytes of a vector register.
pub(super) fn vector_store(bytes: usize) -> Code {
    match bytes {
        4 => VEX_Vmovss_m32_xmm,
        8 => VEX_Vmovsd_m64_xmm,
        16 => VEX_Vmovups_xmmm128_xmm,
        _ => VEX_Vmovups_ymmm256_ymm,
    }
}

/// The masked load and the masked store.
pub(super) fn masked_moves(ty: PrimType) -> (Code, Code) {
    match ty.bytes() {
        4 => (VEX_Vpmaskmovd_ymm_ymm_m256, VEX_Vpmaskmovd_m256_ymm_ymm),
        _ => (VEX_Vpmaskmovq_ymm_ymm_m256, VEX_Vpmaskmovq_m256_ymm_ymm),
    }
}

pub(super) fn gather(ty: PrimType, index: PrimType) -> Code {
    match (ty.bytes(), index.bytes()) {
        (4, 4) => VEX_Vpgatherdd_ymm_vm32y_ymm,
        (4, _) => VEX_Vpgatherqd_xmm_vm64y_xmm,
        (_, 4) => VEX_Vpgatherdq_ymm_vm32x_ymm,
        _ => VEX_Vpgatherqq_ymm_vm64y_ymm,
    }
}
