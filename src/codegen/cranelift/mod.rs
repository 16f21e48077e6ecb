//! The Cranelift back end, for scalars and 128-bit vectors.

mod scalar;
mod translate;
mod vector;

use cranelift_codegen::binemit::Reloc;
use cranelift_codegen::control::ControlPlane;
use cranelift_codegen::ir::{self, ExternalName, LibCall};
use cranelift_codegen::isa::OwnedTargetIsa;
use cranelift_codegen::settings::{self, Configurable};
use cranelift_codegen::{Context, FinalizedRelocTarget};

use super::machine_code::{MachineCode, Relocation, Symbol};
use crate::lir::{Function, Module};
use translate::translate;

/// The better register allocator takes time and memory for each value in each block that it lives
/// through, so a function with more blocks than this gets the quick one.
const MAX_BACKTRACKING_BLOCKS: usize = 4000;

pub(super) struct Cranelift {
    isa: OwnedTargetIsa,
}

impl Cranelift {
    pub(super) fn for_host() -> Self {
        Self::with_allocator("backtracking")
    }

    /// Uses every instruction of this processor that Cranelift knows.
    fn with_allocator(algorithm: &str) -> Self {
        let mut flags = settings::builder();
        let verifies = if cfg!(debug_assertions) { "true" } else { "false" };
        // LIR arrives numbered, folded and hoisted, which leaves the optimiser little to find.
        let choices = [
            ("opt_level", "none"),
            ("enable_verifier", verifies),
            ("unwind_info", "false"),
            ("regalloc_algorithm", algorithm),
        ];
        for (name, value) in choices {
            flags.set(name, value).expect("Cranelift has this setting");
        }
        let host =
            cranelift_native::builder().expect("a supported processor is one of Cranelift's");
        Self {
            isa: host.finish(settings::Flags::new(flags)).expect("the settings suit any processor"),
        }
    }

    /// Memory that one thread reuses from one function to the next.
    pub(super) fn scratch() -> Context {
        Context::new()
    }

    pub(super) fn compile(
        &self,
        scratch: &mut Context,
        module: &Module,
        function: &Function,
    ) -> MachineCode {
        scratch.clear();
        let symbols = translate(&*self.isa, module, function, &mut scratch.func);
        let quick = (function.blocks.len() > MAX_BACKTRACKING_BLOCKS)
            .then(|| Self::with_allocator("single_pass"));
        let isa = &*quick.as_ref().unwrap_or(self).isa;
        if let Err(error) = scratch.compile(isa, &mut ControlPlane::default()) {
            panic!("Cranelift rejects `{}`: {:?}\n{}", function.name, error.inner, error.func);
        }
        let buffer = &scratch.compiled_code().expect("it was just compiled").buffer;
        let names = scratch.func.params.user_named_funcs();
        let relocations = buffer.relocs().iter().map(|relocation| {
            assert_eq!((relocation.kind, relocation.addend), (Reloc::Abs8, 0));
            let symbol = match &relocation.target {
                FinalizedRelocTarget::ExternalName(ExternalName::User(name)) => {
                    symbols[names[*name].index as usize]
                }
                FinalizedRelocTarget::ExternalName(ExternalName::LibCall(call)) => helper(*call),
                other => panic!("Cranelift refers to {other:?}"),
            };
            Relocation { offset: relocation.offset as usize, symbol }
        });
        let bytes = buffer.data().to_vec();
        MachineCode { code_len: bytes.len(), bytes, relocations: relocations.collect() }
    }

    pub(super) fn text(&self, module: &Module, function: &Function) -> String {
        let mut translated = ir::Function::new();
        translate(&*self.isa, module, function, &mut translated);
        translated.to_string()
    }
}

fn helper(call: LibCall) -> Symbol {
    extern "C" fn fma_f32(a: f32, b: f32, c: f32) -> f32 {
        a.mul_add(b, c)
    }
    extern "C" fn fma_f64(a: f64, b: f64, c: f64) -> f64 {
        a.mul_add(b, c)
    }
    Symbol::Helper(match call {
        LibCall::FmaF32 => fma_f32 as *const (),
        LibCall::FmaF64 => fma_f64 as *const (),
        _ => panic!("every supported processor has an instruction for {call}"),
    } as usize)
}
