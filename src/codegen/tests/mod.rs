//! Runs LIR through the legalizer and the back end of every target that this processor has,
//! and compares what it computes with `primitive::evaluate`.

mod accesses;
mod operations;
mod programs;
mod shuffles;

use strum::VariantArray;

use super::{Code, Executable, compile};
use crate::lir::abi::Export;
use crate::lir::sketch::Sketch;
use crate::lir::{self, Module, Target, ValueId};
use crate::mir;
use crate::primitive::{PrimType, Scalar};
use crate::runtime::Settings;
use crate::value::Value;

fn targets() -> impl Iterator<Item = Target> {
    Target::VARIANTS.iter().copied().filter(|target| target.is_supported())
}

/// A compiled function whose arguments are words, such as the addresses of [`Buffer`]s.
struct Kernel(Executable);

impl Kernel {
    fn new(sketch: Sketch, arguments: usize, target: Target) -> Self {
        Self::from_legal(legal(sketch, target), arguments, target)
    }

    fn from_legal(mut module: Module, arguments: usize, target: Target) -> Self {
        module.entries.push(Export {
            function: module.functions.iter().next().unwrap().0,
            params: vec![mir::Type::I64; arguments],
            consumes: vec![false; arguments],
            results: Vec::new(),
            globals: Vec::new(),
        });
        let code = verify_and_compile(&module, target);
        Self(Executable::load(module, &code, Settings::default()).unwrap())
    }

    fn run(&self, arguments: &[i64]) {
        let arguments: Vec<_> =
            arguments.iter().map(|&it| Value::Scalar(Scalar::i64(it))).collect();
        self.0.call(0, crate::runtime::Call::of(&arguments)).unwrap();
    }
}

fn legal(sketch: Sketch, target: Target) -> Module {
    let mut module = sketch.into_module();
    lir::verify(&module).unwrap_or_else(|error| panic!("{error}"));
    lir::legalize(&mut module, target);
    module
}

fn verify_and_compile(module: &Module, target: Target) -> Code {
    lir::verify_legal(module, target).unwrap_or_else(|error| panic!("{error}"));
    compile(module, target)
}

/// Checks that what cannot be run here is at least legal, and has an encoding.
fn compile_for_other_targets(sketch: impl Fn() -> Sketch) {
    for &target in Target::VARIANTS.iter().filter(|target| !target.is_supported()) {
        verify_and_compile(&legal(sketch(), target), target);
    }
}

fn argument(sketch: &mut Sketch, position: usize) -> ValueId {
    sketch.load_word(sketch.input, 8 * position as i32)
}

/// Scalars as memory holds them.
struct Buffer {
    ty: PrimType,
    words: Vec<u64>,
}

impl Buffer {
    fn new(ty: PrimType, scalars: impl IntoIterator<Item = Scalar>) -> Self {
        let bytes =
            scalars.into_iter().flat_map(|it| it.bits().to_le_bytes().into_iter().take(ty.bytes()));
        let mut bytes: Vec<u8> = bytes.collect();
        bytes.resize(bytes.len().next_multiple_of(8), 0);
        Self { ty, words: bytes.as_chunks().0.iter().copied().map(u64::from_le_bytes).collect() }
    }

    fn zeros(ty: PrimType, length: usize) -> Self {
        Self { ty, words: vec![0; (length * ty.bytes()).div_ceil(8)] }
    }

    fn address(&mut self) -> i64 {
        self.words.as_mut_ptr().expose_provenance() as i64
    }

    fn get(&self, position: usize) -> Scalar {
        let offset = position * self.ty.bytes();
        let bits = self.words[offset / 8] >> (offset % 8 * 8);
        assert!(self.ty != PrimType::Bool || bits as u8 <= 1, "a boolean is {bits:#x}");
        Scalar::from_bits(self.ty, bits)
    }
}
