//! Lets scalar code and narrow moves use all 32 vector registers of AVX-512.
//!
//! Selection picks their VEX forms, which are shorter but can name only the first sixteen.

use iced_x86::Code::{self, *};
use iced_x86::{EncodingKind, Instruction, Register};

/// Changes an instruction to its EVEX form if its registers need that.
pub(super) fn reach_registers(instruction: &mut Instruction) {
    let registers = (0..instruction.op_count()).map(|operand| instruction.op_register(operand));
    let vectors = registers.filter(|it| (Register::XMM0..=Register::ZMM31).contains(it));
    let Some(highest) = vectors.map(|it| (it as u32 - Register::XMM0 as u32) % 32).max() else {
        return;
    };
    let code = instruction.code();
    match evex_form(code) {
        Some(code) if highest >= 16 => instruction.set_code(code),
        Some(_) => {}
        // A missing row must show even where registers are plenty.
        None => {
            debug_assert!(code.op_code().encoding() == EncodingKind::EVEX, "{code:?} has no row")
        }
    }
}

fn evex_form(code: Code) -> Option<Code> {
    Some(match code {
        VEX_Vaddsd_xmm_xmm_xmmm64 => EVEX_Vaddsd_xmm_k1z_xmm_xmmm64_er,
        VEX_Vaddss_xmm_xmm_xmmm32 => EVEX_Vaddss_xmm_k1z_xmm_xmmm32_er,
        VEX_Vandps_xmm_xmm_xmmm128 => EVEX_Vandps_xmm_k1z_xmm_xmmm128b32,
        VEX_Vcvtsd2ss_xmm_xmm_xmmm64 => EVEX_Vcvtsd2ss_xmm_k1z_xmm_xmmm64_er,
        VEX_Vcvtsi2sd_xmm_xmm_rm32 => EVEX_Vcvtsi2sd_xmm_xmm_rm32_er,
        VEX_Vcvtsi2sd_xmm_xmm_rm64 => EVEX_Vcvtsi2sd_xmm_xmm_rm64_er,
        VEX_Vcvtsi2ss_xmm_xmm_rm32 => EVEX_Vcvtsi2ss_xmm_xmm_rm32_er,
        VEX_Vcvtsi2ss_xmm_xmm_rm64 => EVEX_Vcvtsi2ss_xmm_xmm_rm64_er,
        VEX_Vcvtss2sd_xmm_xmm_xmmm32 => EVEX_Vcvtss2sd_xmm_k1z_xmm_xmmm32_sae,
        VEX_Vcvttsd2si_r32_xmmm64 => EVEX_Vcvttsd2si_r32_xmmm64_sae,
        VEX_Vcvttsd2si_r64_xmmm64 => EVEX_Vcvttsd2si_r64_xmmm64_sae,
        VEX_Vcvttss2si_r32_xmmm32 => EVEX_Vcvttss2si_r32_xmmm32_sae,
        VEX_Vcvttss2si_r64_xmmm32 => EVEX_Vcvttss2si_r64_xmmm32_sae,
        VEX_Vdivsd_xmm_xmm_xmmm64 => EVEX_Vdivsd_xmm_k1z_xmm_xmmm64_er,
        VEX_Vdivss_xmm_xmm_xmmm32 => EVEX_Vdivss_xmm_k1z_xmm_xmmm32_er,
        VEX_Vfmadd132sd_xmm_xmm_xmmm64 => EVEX_Vfmadd132sd_xmm_k1z_xmm_xmmm64_er,
        VEX_Vfmadd132ss_xmm_xmm_xmmm32 => EVEX_Vfmadd132ss_xmm_k1z_xmm_xmmm32_er,
        VEX_Vfmadd213sd_xmm_xmm_xmmm64 => EVEX_Vfmadd213sd_xmm_k1z_xmm_xmmm64_er,
        VEX_Vfmadd213ss_xmm_xmm_xmmm32 => EVEX_Vfmadd213ss_xmm_k1z_xmm_xmmm32_er,
        VEX_Vfmadd231sd_xmm_xmm_xmmm64 => EVEX_Vfmadd231sd_xmm_k1z_xmm_xmmm64_er,
        VEX_Vfmadd231ss_xmm_xmm_xmmm32 => EVEX_Vfmadd231ss_xmm_k1z_xmm_xmmm32_er,
        VEX_Vinsertps_xmm_xmm_xmmm32_imm8 => EVEX_Vinsertps_xmm_xmm_xmmm32_imm8,
        VEX_Vmaxsd_xmm_xmm_xmmm64 => EVEX_Vmaxsd_xmm_k1z_xmm_xmmm64_sae,
        VEX_Vmaxss_xmm_xmm_xmmm32 => EVEX_Vmaxss_xmm_k1z_xmm_xmmm32_sae,
        VEX_Vminsd_xmm_xmm_xmmm64 => EVEX_Vminsd_xmm_k1z_xmm_xmmm64_sae,
        VEX_Vminss_xmm_xmm_xmmm32 => EVEX_Vminss_xmm_k1z_xmm_xmmm32_sae,
        VEX_Vmovaps_xmm_xmmm128 => EVEX_Vmovaps_xmm_k1z_xmmm128,
        VEX_Vmovaps_xmmm128_xmm => EVEX_Vmovaps_xmmm128_k1z_xmm,
        VEX_Vmovaps_ymm_ymmm256 => EVEX_Vmovaps_ymm_k1z_ymmm256,
        VEX_Vmovaps_ymmm256_ymm => EVEX_Vmovaps_ymmm256_k1z_ymm,
        VEX_Vmovd_rm32_xmm => EVEX_Vmovd_rm32_xmm,
        VEX_Vmovd_xmm_rm32 => EVEX_Vmovd_xmm_rm32,
        VEX_Vmovlhps_xmm_xmm_xmm => EVEX_Vmovlhps_xmm_xmm_xmm,
        VEX_Vmovq_rm64_xmm => EVEX_Vmovq_rm64_xmm,
        VEX_Vmovq_xmm_rm64 => EVEX_Vmovq_xmm_rm64,
        VEX_Vmovsd_m64_xmm => EVEX_Vmovsd_m64_k1_xmm,
        VEX_Vmovsd_xmm_m64 => EVEX_Vmovsd_xmm_k1z_m64,
        VEX_Vmovsd_xmm_xmm_xmm => EVEX_Vmovsd_xmm_k1z_xmm_xmm,
        VEX_Vmovss_m32_xmm => EVEX_Vmovss_m32_k1_xmm,
        VEX_Vmovss_xmm_m32 => EVEX_Vmovss_xmm_k1z_m32,
        VEX_Vmovups_xmm_xmmm128 => EVEX_Vmovups_xmm_k1z_xmmm128,
        VEX_Vmovups_xmmm128_xmm => EVEX_Vmovups_xmmm128_k1z_xmm,
        VEX_Vmovups_ymm_ymmm256 => EVEX_Vmovups_ymm_k1z_ymmm256,
        VEX_Vmovups_ymmm256_ymm => EVEX_Vmovups_ymmm256_k1z_ymm,
        VEX_Vmulsd_xmm_xmm_xmmm64 => EVEX_Vmulsd_xmm_k1z_xmm_xmmm64_er,
        VEX_Vmulss_xmm_xmm_xmmm32 => EVEX_Vmulss_xmm_k1z_xmm_xmmm32_er,
        VEX_Vorps_xmm_xmm_xmmm128 => EVEX_Vorps_xmm_k1z_xmm_xmmm128b32,
        VEX_Vpextrb_r32m8_xmm_imm8 => EVEX_Vpextrb_r32m8_xmm_imm8,
        VEX_Vpextrd_rm32_xmm_imm8 => EVEX_Vpextrd_rm32_xmm_imm8,
        VEX_Vpextrq_rm64_xmm_imm8 => EVEX_Vpextrq_rm64_xmm_imm8,
        VEX_Vpextrw_r32m16_xmm_imm8 => EVEX_Vpextrw_r32m16_xmm_imm8,
        VEX_Vpinsrb_xmm_xmm_r32m8_imm8 => EVEX_Vpinsrb_xmm_xmm_r32m8_imm8,
        VEX_Vpinsrd_xmm_xmm_rm32_imm8 => EVEX_Vpinsrd_xmm_xmm_rm32_imm8,
        VEX_Vpinsrq_xmm_xmm_rm64_imm8 => EVEX_Vpinsrq_xmm_xmm_rm64_imm8,
        VEX_Vpinsrw_xmm_xmm_r32m16_imm8 => EVEX_Vpinsrw_xmm_xmm_r32m16_imm8,
        VEX_Vpshufd_xmm_xmmm128_imm8 => EVEX_Vpshufd_xmm_k1z_xmmm128b32_imm8,
        VEX_Vroundsd_xmm_xmm_xmmm64_imm8 => EVEX_Vrndscalesd_xmm_k1z_xmm_xmmm64_imm8_sae,
        VEX_Vroundss_xmm_xmm_xmmm32_imm8 => EVEX_Vrndscaless_xmm_k1z_xmm_xmmm32_imm8_sae,
        VEX_Vsqrtsd_xmm_xmm_xmmm64 => EVEX_Vsqrtsd_xmm_k1z_xmm_xmmm64_er,
        VEX_Vsqrtss_xmm_xmm_xmmm32 => EVEX_Vsqrtss_xmm_k1z_xmm_xmmm32_er,
        VEX_Vsubsd_xmm_xmm_xmmm64 => EVEX_Vsubsd_xmm_k1z_xmm_xmmm64_er,
        VEX_Vsubss_xmm_xmm_xmmm32 => EVEX_Vsubss_xmm_k1z_xmm_xmmm32_er,
        VEX_Vucomisd_xmm_xmmm64 => EVEX_Vucomisd_xmm_xmmm64_sae,
        VEX_Vucomiss_xmm_xmmm32 => EVEX_Vucomiss_xmm_xmmm32_sae,
        VEX_Vxorps_xmm_xmm_xmmm128 => EVEX_Vxorps_xmm_k1z_xmm_xmmm128b32,
        _ => return None,
    })
}
