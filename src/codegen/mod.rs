//! Turns LIR into machine code, and loads and calls it.
//!
//! Each function is compiled on its own. Cranelift takes the `base` target, and the wide back
//! end takes the others, scalar functions included.

mod cranelift;
mod disassemble;
mod executable;
mod host;
mod machine_code;
#[cfg(test)]
mod tests;
mod wide;

use std::cmp::Reverse;
use std::num::NonZeroUsize;
use std::thread;

use la_arena::ArenaMap;
use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

pub(crate) use executable::Executable;

use crate::lir::{FuncId, Function, Module, Target};
use cranelift::Cranelift;
use machine_code::MachineCode;

/// The number of values that pay for starting a thread to compile them.
const VALUES_PER_THREAD: usize = 1000;

/// The machine code of a module's functions.
pub(crate) struct Code {
    target: Target,
    functions: ArenaMap<FuncId, MachineCode>,
}

/// Compiles a module that is legal for the target, which this processor need not have.
pub(crate) fn compile(module: &Module, target: Target) -> Code {
    let cranelift = (target == Target::Base).then(Cranelift::for_host);
    let compile_function = |scratch: &mut _, &(id, function): &(FuncId, &Function)| match &cranelift
    {
        Some(cranelift) => (id, cranelift.compile(scratch, module, function)),
        None => (id, wide::compile(function, target)),
    };
    // The largest go first, so that no thread is left with one of them at the end.
    let mut functions: Vec<_> = module.functions.iter().collect();
    functions.sort_by_key(|(_, function)| Reverse(function.values.len()));
    let compiled: Vec<_> = match threads_for(&functions) {
        Some(pool) => pool.install(|| {
            functions.iter().par_bridge().map_init(Cranelift::scratch, compile_function).collect()
        }),
        None => {
            let mut scratch = Cranelift::scratch();
            functions.iter().map(|function| compile_function(&mut scratch, function)).collect()
        }
    };
    Code { target, functions: compiled.into_iter().collect() }
}

/// As many threads as the functions after the largest keep busy, if that is more than one.
fn threads_for(functions: &[(FuncId, &Function)]) -> Option<ThreadPool> {
    let values: usize = functions.iter().skip(1).map(|(_, function)| function.values.len()).sum();
    let helpers = NonZeroUsize::new(values / VALUES_PER_THREAD)?;
    let threads = helpers.saturating_add(1).min(thread::available_parallelism().ok()?).get();
    (threads > 1).then(|| ThreadPoolBuilder::new().num_threads(threads).build().ok())?
}

/// The text of what Cranelift is given for a legal module.
pub(crate) fn clif(module: &Module) -> String {
    let cranelift = Cranelift::for_host();
    let text =
        |function: &Function| format!("; {}\n{}", function.name, cranelift.text(module, function));
    module.functions.values().map(text).collect::<Vec<_>>().join("\n")
}
