//! The instructions for each scalar operation, and for single lanes.
//!
//! A row has an entry for each integer width from 8 bits, for each register size from 32
//! bits, or for each of `f32` and `f64`.

use iced_x86::Code::{self, *};

use super::vector_table::Row;
use crate::codegen::wide::machine::{Condition, Size};
use crate::lir::VectorOp;
use crate::primitive::Op;
use crate::primitive::PrimType::{self, F64, I8, I16, I32};

pub(super) fn by_width<T: Copy>(ty: PrimType, row: [T; 4]) -> T {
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
pub(super) const SCALAR_MASK: [Row; 2] = [
    [VEX_Vcmpss_xmm_xmm_xmmm32_imm8, EVEX_Vcmpss_kr_k1_xmm_xmmm32_imm8_sae],
    [VEX_Vcmpsd_xmm_xmm_xmmm64_imm8, EVEX_Vcmpsd_kr_k1_xmm_xmmm64_imm8_sae],
];
pub(super) const SCALAR_BLEND: [Row; 2] = [
    [VEX_Vblendvps_xmm_xmm_xmmm128_xmm, EVEX_Vblendmps_xmm_k1z_xmm_xmmm128b32],
    [VEX_Vblendvpd_xmm_xmm_xmmm128_xmm, EVEX_Vblendmpd_xmm_k1z_xmm_xmmm128b64],
];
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
pub(super) const TO_VECTOR: [Code; 2] = [VEX_Vmovd_xmm_rm32, VEX_Vmovq_xmm_rm64];
pub(super) const FROM_VECTOR: [Code; 2] = [VEX_Vmovd_rm32_xmm, VEX_Vmovq_rm64_xmm];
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

/// The bit of a predicate that makes it hold just where it otherwise does not.
pub(super) const NEGATED: u8 = 4;

/// The immediate of a comparison.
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
pub(super) fn mirrored_predicate(op: VectorOp, ty: PrimType) -> u8 {
    match op {
        VectorOp::Le if ty.is_float() => 13,
        VectorOp::Lt if ty.is_float() => 14,
        VectorOp::Le => predicate(VectorOp::Lt) ^ NEGATED,
        VectorOp::Lt => predicate(VectorOp::Le) ^ NEGATED,
        _ => predicate(op),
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
        32 => VEX_Vmovups_ymmm256_ymm,
        _ => EVEX_Vmovups_zmmm512_k1z_zmm,
    }
}

/// The instruction that loads the first bytes of a vector register.
pub(super) fn vector_load(bytes: usize) -> Code {
    match bytes {
        4 => VEX_Vmovss_xmm_m32,
        8 => VEX_Vmovsd_xmm_m64,
        16 => VEX_Vmovups_xmm_xmmm128,
        32 => VEX_Vmovups_ymm_ymmm256,
        _ => EVEX_Vmovups_zmm_k1z_zmmm512,
    }
}
