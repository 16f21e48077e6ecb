//! Breaks each rule.

use expect_test::expect;

use super::{Rule, verify, verify_module};
use crate::lir::sketch::{Sketch, at};
use crate::lir::{Access, Edge, Exit, FuncId, Inst, Target, Type, ValueId, VectorOp};
use crate::primitive::PrimType::{Bool, F32, I8, I32, I64};
use crate::primitive::{Op, Scalar};

#[track_caller]
fn breaks(rule: Rule, legal_for: Option<Target>, build: impl FnOnce(&mut Sketch)) {
    let mut sketch = Sketch::new("broken");
    build(&mut sketch);
    let error = verify_module(&sketch.into_module(), legal_for).unwrap_err();
    assert!(error.contains(&rule.to_string()), "{error}");
}

fn jump_to_new_block(f: &mut Sketch, args: Vec<ValueId>) {
    let to = f.new_block();
    f.end(Exit::Jump(Edge { to, args }));
    f.block = to;
}

#[test]
fn an_error_names_the_place_and_prints_the_function() {
    let mut f = Sketch::new("mixed");
    let [a, b] = [4, 8].map(|lanes| f.load(at(f.input, 16), F32, lanes));
    f.op(Op::Add, &[a, b]);
    expect![[r#"
        broken at `b0: add.f32 v3, v4`: operands and results have the types that the instruction needs
        fn mixed
        b0(v0: i64, v1: i64, v2: i64)
          v3: f32x4 = load [v1 + 16]
          v4: f32x8 = load [v1 + 16]
          v5: f32x8 = add.f32 v3, v4
          v6: i64 = 0i64
          return v6
    "#]].assert_eq(&verify(&f.into_module()).unwrap_err());
}

#[test]
fn the_entry_takes_words_and_is_no_target() {
    breaks(Rule::Entry, None, |f| f.function.values[f.input] = Type::BOOL);
    breaks(Rule::Entry, None, |f| {
        f.end(Exit::Jump(Edge { to: f.block, args: vec![f.context, f.input, f.output] }));
        f.block = f.new_block();
    });
}

#[test]
fn blocks_are_reachable_and_follow_their_dominators() {
    breaks(Rule::Layout, None, |f| f.block = f.new_block());
    breaks(Rule::Layout, None, |f| {
        (0..2).for_each(|_| jump_to_new_block(f, Vec::new()));
        f.function.layout.swap(1, 2);
    });
}

#[test]
fn blocks_are_closed() {
    breaks(Rule::Closed, None, |f| {
        let (condition, first) = (f.load(at(f.input, 0), Bool, 1), f.function.layout.len());
        f.return_if(condition, |f| f.input);
        f.function.blocks[f.function.layout[first]].exit = Exit::Open;
    });
}

#[test]
fn values_are_defined_once_and_before_their_uses() {
    breaks(Rule::SingleDefinition, None, |f| {
        f.word(1);
        f.function.blocks[f.block].stmts[0].result = Some(f.input);
    });
    breaks(Rule::Dominance, None, |f| {
        let (condition, mut inner) = (f.load(at(f.input, 0), Bool, 1), None);
        f.return_if(condition, |f| *inner.insert(f.word(1)));
        f.store(at(f.output, 0), inner.unwrap());
    });
}

#[test]
fn lanes_are_a_power_of_two() {
    breaks(Rule::Lanes, None, |f| _ = f.load(at(f.input, 0), I32, 3));
}

#[test]
fn a_mask_has_the_lanes_of_its_access() {
    breaks(Rule::Types, None, |f| {
        let mask = Some(f.load(at(f.input, 0), Bool, 4));
        f.load(Access { mask, ..at(f.input, 0) }, I32, 8);
    });
}

#[test]
fn edges_pass_what_blocks_take() {
    breaks(Rule::EdgeArguments, None, |f| jump_to_new_block(f, vec![f.input]));
}

#[test]
fn operations_are_basic() {
    breaks(Rule::Basic, None, |f| _ = f.op(Op::Div, &[f.input, f.output]));
}

#[test]
fn scales_are_sizes_of_elements() {
    breaks(Rule::Scale, None, |f| {
        let mut access = at(f.input, 0);
        access.address.index = Some((f.output, 3));
        f.load(access, I64, 1);
    });
}

#[test]
fn references_exist() {
    breaks(Rule::Reference, None, |f| {
        _ = f.emit(Type::I64, Inst::FuncAddress(FuncId::from_raw(1.into())))
    });
}

#[test]
fn register_operations_are_legal_where_the_target_has_them() {
    let multiply_bytes = |f: &mut Sketch| {
        let bytes = f.load(at(f.input, 0), I8, 16);
        f.emit(
            f.ty(bytes),
            Inst::Vector { op: VectorOp::Mul, ty: I8, args: [bytes; 2][..].into() },
        );
    };
    breaks(Rule::OnlyLegal, None, multiply_bytes);
    breaks(Rule::Target, Some(Target::Base), multiply_bytes);
}

#[test]
fn the_base_target_masks_no_access() {
    breaks(Rule::Target, Some(Target::Base), |f| {
        let mask = Some(f.load(at(f.input, 0), I32, 4));
        f.load(Access { mask, ..at(f.input, 0) }, I32, 4);
    });
}

#[test]
fn legal_vectors_are_registers_of_numbers() {
    breaks(Rule::Register, Some(Target::Base), |f| _ = f.load(at(f.input, 0), I32, 8));
    breaks(Rule::Register, Some(Target::Avx2), |f| _ = f.load(at(f.input, 0), Bool, 32));
}

#[test]
fn a_mask_register_is_no_vector() {
    breaks(Rule::MaskRegister, Some(Target::Avx512), |f| {
        let mask = f.constant(Scalar::bool(true), 16);
        let add = Inst::Vector { op: VectorOp::Add, ty: I32, args: [mask, mask][..].into() };
        f.emit(Type { elem: I32, lanes: 16 }, add);
    });
}
