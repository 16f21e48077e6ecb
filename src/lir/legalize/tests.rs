//! The shape of legal code. The tests of the back ends check what it computes.

use expect_test::{Expect, expect};

use super::legalize;
use crate::lir::sketch::{Sketch, at};
use crate::lir::{Inst, Target, Type, verify, verify_legal};
use crate::primitive::PrimType::{Bool, F32, F64, I32, U8, U64};
use crate::primitive::{Op, Scalar};

fn check(target: Target, build: impl FnOnce(&mut Sketch), expected: Expect) {
    let mut sketch = Sketch::new("test");
    build(&mut sketch);
    let mut module = sketch.into_module();
    verify(&module).unwrap();
    legalize(&mut module, target);
    verify_legal(&module, target).unwrap();
    expected.assert_eq(&module.to_string());
}

#[test]
fn a_mask_is_converted_where_its_user_is_narrower() {
    let build = |f: &mut Sketch| {
        let (x, count) = (f.load(at(f.input, 0), F64, 8), f.load(at(f.output, 0), I32, 8));
        let zero = f.constant(Scalar::zero(F64), 8);
        let is_negative = f.op(Op::Lt, &[x, zero]);
        let ones = f.op(Op::Convert(I32), &[is_negative]);
        let sum = f.op(Op::Add, &[count, ones]);
        f.store(at(f.output, 0), sum);
    };
    check(
        Target::Avx2,
        build,
        expect![[r#"
        f0 = fn test
        b0(v0: i64, v1: i64, v2: i64)
          v10: f64x4 = load [v1]
          v11: f64x4 = load [v1 + 32]
          v12: i32x8 = load [v2]
          v13: f64x4 = 0.0f64
          v14: f64x4 = vector lt.f64 v10, v13
          v15: f64x4 = vector lt.f64 v11, v13
          v16: i32x8 = vector pack.i32 v14, v15
          v19: i32x8 = vector sub.i32 v12, v16
          store v19, [v2]
          v9: i64 = 0i64
          return v9
    "#]],
    );
}

#[test]
fn a_mask_goes_round_a_loop_at_the_width_that_the_loop_uses() {
    let build = |f: &mut Sketch| {
        let state = [f.load(at(f.input, 0), Bool, 4), f.load(at(f.output, 0), F32, 4)];
        let state = f.repeat([1, 10], &state, |f, _, state| {
            let square = f.op(Op::Mul, &[state[1], state[1]]);
            let shrinks = f.op(Op::Lt, &[square, state[1]]);
            let is_active = f.op(Op::And, &[state[0], shrinks]);
            vec![is_active, f.op(Op::Select, &[is_active, square, state[1]])]
        });
        f.store(at(f.output, 0), state[1]);
    };
    check(
        Target::Base,
        build,
        expect![[r#"
            f0 = fn test
            b0(v0: i64, v1: i64, v2: i64)
              v18: u32 = load [v1]
              v19: u32x4 = vector from_scalar.u32 v18
              v20: i32x4 = vector convert[i32].u8 v19
              v21: i32x4 = 0i32
              v22: i32x4 = vector lt.i32 v21, v20
              v23: f32x4 = load [v2]
              v5: i64 = 0i64
              v6: i64 = 1i64
              v7: i64 = 10i64
              jump b1(v5, v22, v23)
            b1(v8: i64, v24: i32x4, v25: f32x4)
              v26: f32x4 = vector mul.f32 v25, v25
              v27: f32x4 = vector lt.f32 v26, v25
              v28: i32x4 = vector and.i32 v24, v27
              v29: f32x4 = vector select.f32 v28, v26, v25
              v15: i64 = add.i64 v8, v6
              v16: bool = lt.i64 v15, v7
              if v16 then b1(v15, v28, v29) else b2()
            b2()
              store v29, [v2]
              v17: i64 = 0i64
              return v17
        "#]],
    );
}

#[test]
fn the_invariant_part_of_an_expansion_leaves_the_loop_and_a_test_joins_registers() {
    let build = |f: &mut Sketch| {
        let limit = f.load(at(f.input, 0), U64, 1);
        let limit = f.emit(Type { elem: U64, lanes: 8 }, Inst::Splat(limit));
        f.repeat([1, 10], &[], |f, _, _| {
            let indices = f.load(at(f.output, 0), U64, 8);
            let is_outside = f.op(Op::Le, &[limit, indices]);
            let any = f.emit(Type::BOOL, Inst::Any(is_outside));
            f.store(at(f.output, 0), any);
            Vec::new()
        });
    };
    check(
        Target::Avx2,
        build,
        expect![[r#"
        f0 = fn test
        b0(v0: i64, v1: i64, v2: i64)
          v3: u64 = load [v1]
          v15: u64x4 = splat v3
          v5: i64 = 0i64
          v6: i64 = 1i64
          v7: i64 = 10i64
          v18: u64x4 = 9223372036854775808u64
          v20: u64x4 = vector xor.u64 v15, v18
          v28: i64x4 = -1i64
          jump b1(v5)
        b1(v8: i64)
          v16: u64x4 = load [v2]
          v17: u64x4 = load [v2 + 32]
          v19: u64x4 = vector xor.u64 v16, v18
          v21: i64x4 = vector lt.i64 v19, v20
          v24: u64x4 = vector xor.u64 v17, v18
          v25: i64x4 = vector lt.i64 v24, v20
          v27: i64x4 = vector and.i64 v21, v25
          v29: i64x4 = vector xor.i64 v27, v28
          v30: bool = any v29
          store v30, [v2]
          v12: i64 = add.i64 v8, v6
          v13: bool = lt.i64 v12, v7
          if v13 then b1(v12) else b2()
        b2()
          v14: i64 = 0i64
          return v14
    "#]],
    );
}

#[test]
fn a_load_that_is_widened_is_made_in_parts() {
    let build = |f: &mut Sketch| {
        let bytes = f.load(at(f.input, 0), U8, 16);
        let wide = f.op(Op::Convert(I32), &[bytes]);
        f.store(at(f.output, 0), wide);
    };
    check(
        Target::Avx2,
        build,
        expect![[r#"
        f0 = fn test
        b0(v0: i64, v1: i64, v2: i64)
          v7: u64 = load [v1]
          v8: u64x4 = vector from_scalar.u64 v7
          v9: i32x8 = vector convert[i32].u8 v8
          v10: u64 = load [v1 + 8]
          v11: u64x4 = vector from_scalar.u64 v10
          v12: i32x8 = vector convert[i32].u8 v11
          store v9, [v2]
          store v12, [v2 + 32]
          v5: i64 = 0i64
          return v5
    "#]],
    );
}

#[test]
fn the_library_is_called_in_a_cold_loop_over_the_lanes_that_need_it() {
    let build = |f: &mut Sketch| {
        let x = f.load(at(f.input, 0), F32, 8);
        let when = f.op(Op::Ne, &[x, x]);
        let call = Inst::Library { op: Op::Sin, ty: F32, args: [x][..].into(), when, otherwise: x };
        let sine = f.emit(f.ty(x), call);
        f.store(at(f.output, 0), sine);
    };
    check(
        Target::Avx2,
        build,
        expect![[r#"
        f0 = fn test
          slot0: 128 bytes
        b0(v0: i64, v1: i64, v2: i64)
          v7: f32x8 = load [v1]
          v8: f32x8 = vector ne.f32 v7, v7
          v9: bool = any v8
          v11: i64 = &slot0
          v12: u64 = 0u64
          v24: u64 = 1u64
          if v9 then b1() else b2()
        b2()
          jump b3(v7)
        b1() cold
          v10: u64 = vector sign_bits.i32 v8
          store v7, [v11]
          store v7, [v11 + 64]
          v13: bool = ne.u64 v10, v12
          if v13 then b4(v10) else b5()
        b4(v14: u64) cold
          v15: i32 = ctz.u64 v14
          v16: u32 = to_u32.i32 v15
          v17: i64 = to_i64.u32 v16
          v18: f32 = load [v11 + v17*4 + 64]
          v19: u32 = as_u32.f32 v18
          v20: i64 = to_i64.u32 v19
          v21: i64 = call sin.f32(v20)
          v22: u32 = to_u32.i64 v21
          v23: f32 = as_f32.u32 v22
          store v23, [v11 + v17*4]
          v25: u64 = sub.u64 v14, v24
          v26: u64 = and.u64 v14, v25
          v27: bool = ne.u64 v26, v12
          if v27 then b4(v26) else b5()
        b5() cold
          v28: f32x8 = load [v11]
          jump b3(v28)
        b3(v29: f32x8)
          store v29, [v2]
          v6: i64 = 0i64
          return v6
    "#]],
    );
}

#[test]
fn what_only_a_cold_block_needs_is_computed_there() {
    let build = |f: &mut Sketch| {
        let (x, has_failed) = (f.load(at(f.input, 0), I32, 8), f.load(at(f.context, 0), Bool, 1));
        let square = f.op(Op::Mul, &[x, x]);
        f.return_if(has_failed, |f| {
            f.function.blocks[f.block].is_cold = true;
            f.store(at(f.output, 0), square);
            f.word(1)
        });
    };
    check(
        Target::Avx2,
        build,
        expect![[r#"
        f0 = fn test
        b0(v0: i64, v1: i64, v2: i64)
          v8: i32x8 = load [v1]
          v4: bool = load [v0]
          if v4 then b1() else b2()
        b1() cold
          v9: i32x8 = vector mul.i32 v8, v8
          store v9, [v2]
          v6: i64 = 1i64
          return v6
        b2()
          v7: i64 = 0i64
          return v7
    "#]],
    );
}
