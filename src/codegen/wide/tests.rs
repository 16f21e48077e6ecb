//! The shape of machine code. The tests of both back ends check what it computes.

use expect_test::{Expect, expect};

use crate::codegen::compile;
use crate::lir::sketch::{Sketch, at, element};
use crate::lir::{self, Access, Inst, Spread, Target, Type};
use crate::primitive::PrimType::{self, F32, F64, I32, I64};
use crate::primitive::{Op, Scalar};

fn check(build: impl FnOnce(&mut Sketch), expected: Expect) {
    check_for(Target::Avx2, build, expected);
}

fn check_for(target: Target, build: impl FnOnce(&mut Sketch), expected: Expect) {
    let mut sketch = Sketch::new("test");
    build(&mut sketch);
    let mut module = sketch.into_module();
    lir::legalize(&mut module, target);
    lir::verify_legal(&module, target).unwrap();
    expected.assert_eq(&compile(&module, target).disassemble(&module));
}

#[test]
fn a_vector_loop_absorbs_its_loads_and_is_aligned() {
    let build = |f: &mut Sketch| {
        let factor = f.load(at(f.context, 0), F32, 1);
        let factor = f.emit(Type { elem: F32, lanes: 16 }, Inst::Splat(factor));
        f.repeat([16, 1024], &[], |f, index, _| {
            let [x, y] =
                [f.input, f.output].map(|array| f.load(element(array, index, F32), F32, 16));
            let product = f.op(Op::Mul, &[x, factor]);
            let sum = f.op(Op::Add, &[product, y]);
            f.store(element(f.output, index, F32), sum);
            Vec::new()
        });
    };
    check(
        build,
        expect![[r#"
            test:
              0000  vpbroadcastd ymm0, [rdi]
              0005  xor eax, eax
              0007  nop [rax+rax]
              000f  nop [rax+rax]
              0017  nop [rax+rax]
              001f  nop
              0020  vmulps ymm1, ymm0, [rsi+rax*4]
              0025  vmulps ymm2, ymm0, [rsi+rax*4+0x20]
              002b  vaddps ymm1, ymm1, [rdx+rax*4]
              0030  vaddps ymm2, ymm2, [rdx+rax*4+0x20]
              0036  vmovups [rdx+rax*4], ymm1
              003b  vmovups [rdx+rax*4+0x20], ymm2
              0041  add rax, 0x10
              0045  cmp rax, 0x400
              004c  jl 0x20
              004e  xor eax, eax
              0050  vzeroupper
              0053  ret
        "#]],
    );
}

#[test]
fn comparisons_fuse_with_selects_and_branches_and_cold_code_goes_last() {
    let build = |f: &mut Sketch| {
        let [a, b] = [0, 4].map(|offset| f.load(at(f.input, offset), I32, 1));
        let (least, limit) = (f.op(Op::Min, &[a, b]), f.constant(Scalar::int(I32, 100), 1));
        let is_large = f.op(Op::Lt, &[limit, least]);
        f.return_if(is_large, |f| {
            f.function.blocks[f.block].is_cold = true;
            f.word(1)
        });
        f.store(at(f.output, 0), least);
    };
    check(
        build,
        expect![[r#"
            test:
              0000  mov eax, [rsi]
              0002  mov ecx, [rsi+4]
              0005  cmp eax, ecx
              0007  cmovl ecx, eax
              000a  cmp ecx, 0x64
              000d  jg 0x14
              000f  mov [rdx], ecx
              0011  xor eax, eax
              0013  ret
              0014  mov eax, 1
              0019  ret
        "#]],
    );
}

#[test]
fn logic_on_the_bits_of_a_float_stays_in_its_register() {
    let build = |f: &mut Sketch| {
        let (x, sign) = (f.load(at(f.input, 0), F64, 1), f.word(i64::MIN));
        let bits = f.op(Op::Bitcast(PrimType::I64), &[x]);
        let flipped = f.op(Op::Xor, &[bits, sign]);
        let negated = f.op(Op::Bitcast(F64), &[flipped]);
        f.store(at(f.output, 0), negated);
    };
    check(
        build,
        expect![[r#"
            test:
              0000  vmovsd xmm0, [rsi]
              0004  vxorps xmm0, xmm0, [0x20]
              000c  vmovsd [rdx], xmm0
              0010  xor eax, eax
              0012  ret
              0013  .byte [cc, cc, cc, cc, cc, cc, cc, cc, cc, cc, cc, cc, cc, 00, 00, 00]
              0023  .byte [00, 00, 00, 00, 80, 00, 00, 00, 00, 00, 00, 00, 80]
        "#]],
    );
}

#[test]
fn avx512_masks_comparisons_and_arithmetic_and_broadcasts_constants() {
    let build = |f: &mut Sketch| {
        let x = f.load(at(f.input, 0), F32, 16);
        let [low, high] = [1.0, 8.0].map(|it| f.constant(Scalar::float(F32, it), 16));
        let (is_above, is_below) = (f.op(Op::Lt, &[low, x]), f.op(Op::Lt, &[x, high]));
        let (is_inside, scaled) = (f.op(Op::And, &[is_above, is_below]), f.op(Op::Mul, &[x, high]));
        let picked = f.op(Op::Select, &[is_inside, scaled, x]);
        f.store(at(f.output, 0), picked);
    };
    check_for(
        Target::Avx512,
        build,
        expect![[r#"
        test:
          0000  vmovups zmm0, [rsi]
          0006  vcmpgtps k1, zmm0, [0x34]{1to16}
          0011  vcmpltps k1{k1}, zmm0, [0x38]{1to16}
          001c  vmulps zmm0{k1}, zmm0, [0x38]{1to16}
          0026  vmovups [rdx], zmm0
          002c  xor eax, eax
          002e  vzeroupper
          0031  ret
          0032  .byte [cc, cc, 00, 00, 80, 3f, 00, 00, 00, 41]
    "#]],
    );
}

#[test]
fn avx512_splits_a_mask_for_wider_lanes_and_copies_it_for_a_gather() {
    let build = |f: &mut Sketch| {
        let (indices, zero) = (f.load(at(f.input, 0), I32, 16), f.constant(Scalar::zero(I32), 16));
        let mask = Some(f.op(Op::Le, &[zero, indices]));
        let spread = Spread::Indexed(indices, 8);
        let found = f.load(Access { spread, mask, ..at(f.context, 0) }, I64, 16);
        f.store(Access { mask, ..at(f.output, 0) }, found);
    };
    check_for(
        Target::Avx512,
        build,
        expect![[r#"
        test:
          0000  vxorps xmm0, xmm0, xmm0
          0004  vpcmpled k1, zmm0, [rsi]
          000b  kshiftrw k2, k1, 8
          0011  vmovups ymm0, [rsi]
          0015  vxorps xmm1, xmm1, xmm1
          0019  kmovq k3, k1
          001e  vpgatherdq zmm1, k3, [rdi+ymm0*8]
          0025  vmovups ymm0, [rsi+0x20]
          002a  vxorps xmm2, xmm2, xmm2
          002e  kmovq k3, k2
          0033  vpgatherdq zmm2, k3, [rdi+ymm0*8]
          003a  vmovdqu64 [rdx]{k1}, zmm1
          0040  vmovdqu64 [rdx+0x40]{k2}, zmm2
          0047  xor eax, eax
          0049  vzeroupper
          004c  ret
    "#]],
    );
}

#[test]
fn avx512_joins_logic_and_compresses_in_a_register() {
    let build = |f: &mut Sketch| {
        let [a, b, c] = [0, 64, 128].map(|offset| f.load(at(f.input, offset), I32, 16));
        let both = f.op(Op::And, &[a, b]);
        let (mixed, mask) = (f.op(Op::Xor, &[both, c]), Some(f.op(Op::Lt, &[a, b])));
        f.store(Access { spread: Spread::Packed, mask, ..at(f.output, 0) }, mixed);
    };
    check_for(
        Target::Avx512,
        build,
        expect![[r#"
        test:
          0000  vmovups zmm0, [rsi]
          0006  vmovups zmm1, [rsi+0x40]
          000d  vmovaps zmm2, zmm0
          0013  vpternlogd zmm2, zmm1, [rsi+0x80], 0x6a
          001b  vpcmpltd k1, zmm0, zmm1
          0022  vpcompressd zmm2{k1}, zmm2
          0028  vmovups [rdx], zmm2
          002e  xor eax, eax
          0030  vzeroupper
          0033  ret
    "#]],
    );
}
