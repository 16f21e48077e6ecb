//! Turns LIR into machine code, and loads and calls it.
//!
//! Each function is compiled on its own. Cranelift takes the `base` target, and the wide back
//! end takes `avx2`, scalar functions included.

mod cranelift;
mod disassemble;
mod executable;
mod host;
mod machine_code;
#[cfg(test)]
mod tests;
mod wide;

use std::cmp::Reverse;

use la_arena::ArenaMap;
use rayon::prelude::*;

pub(crate) use executable::Executable;
pub use host::UnsupportedTarget;

use crate::lir::{FuncId, Function, Module, Target};
use cranelift::Cranelift;
use machine_code::MachineCode;

/// The number of values, outside the largest function, from which threads save more time than
/// it takes to start them.
const VALUES_WORTH_SHARING: usize = 600;

/// The machine code of a module's functions.
pub(crate) struct Code {
    functions: ArenaMap<FuncId, MachineCode>,
}

/// Compiles a module that is legal for the target.
pub(crate) fn compile(module: &Module, target: Target) -> Result<Code, UnsupportedTarget> {
    host::require(target)?;
    let cranelift = (target == Target::Base).then(Cranelift::for_host);
    let compile_function = |scratch: &mut _, &(id, function): &(FuncId, &Function)| match &cranelift
    {
        Some(cranelift) => (id, cranelift.compile(scratch, module, function)),
        None => (id, wide::compile(function)),
    };
    // The largest go first, so that no thread is left with one of them at the end.
    let mut functions: Vec<_> = module.functions.iter().collect();
    functions.sort_by_key(|(_, function)| Reverse(function.values.len()));
    let shareable: usize =
        functions.iter().skip(1).map(|(_, function)| function.values.len()).sum();
    let compiled: Vec<_> = if shareable < VALUES_WORTH_SHARING {
        let mut scratch = Cranelift::scratch();
        functions.iter().map(|function| compile_function(&mut scratch, function)).collect()
    } else {
        functions.iter().par_bridge().map_init(Cranelift::scratch, compile_function).collect()
    };
    Ok(Code { functions: compiled.into_iter().collect() })
}

/// The text of what Cranelift is given for a legal module.
pub(crate) fn clif(module: &Module) -> String {
    let cranelift = Cranelift::for_host();
    let text =
        |function: &Function| format!("; {}\n{}", function.name, cranelift.text(module, function));
    module.functions.values().map(text).collect::<Vec<_>>().join("\n")
}
