//! Places machine code in memory, and calls it.

#![allow(unsafe_code)]

use std::fmt::Display;
use std::sync::Mutex;
use std::{io, mem};

use itertools::Itertools;
use la_arena::ArenaMap;
use memmap2::{Mmap, MmapMut};
use petgraph::algo::toposort;
use petgraph::graph::DiGraph;
use smol_str::SmolStr;

use super::Code;
use super::machine_code::{FUNCTION_ALIGNMENT, Symbol};
use crate::lir::abi::Export;
use crate::lir::{Callee, FuncId, Function, Module};
use crate::primitive::library_function;
use crate::runtime::{self, Call, ExportedFunction, Runtime, Settings, Statistics};
use crate::value::{Argument, RunError, Value};

#[cfg(test)]
mod tests;

/// A program that is ready to run. Any number of threads may call it at once.
pub(crate) struct Executable {
    text: Mmap,
    offsets: ArenaMap<FuncId, usize>,
    names: Vec<SmolStr>,
    constants: Vec<Export>,
    entries: Vec<Export>,
    runtime: Runtime,
    /// Held while constants are computed, so that each is computed once.
    initialising: Mutex<()>,
}

impl Executable {
    /// Loads the code that was compiled from a module, for a target that this processor has. It
    /// fails only if the system refuses executable memory.
    pub(crate) fn load(module: Module, code: &Code, settings: Settings) -> io::Result<Self> {
        assert!(code.target.is_supported(), "code for {} cannot run here", code.target);
        let mut offsets = ArenaMap::default();
        let mut end = 0;
        for (id, function) in code.functions.iter() {
            offsets.insert(id, end);
            end = (end + function.bytes.len()).next_multiple_of(FUNCTION_ALIGNMENT);
        }
        let mut text = MmapMut::map_anon(end)?;
        let start = text.as_ptr() as usize;
        let address = |symbol| match symbol {
            Symbol::Callee(Callee::Function(function)) => start + offsets[function],
            Symbol::Callee(Callee::Runtime(call)) => runtime::address(call) as usize,
            Symbol::Callee(Callee::Library(op, ty)) => library_function(op, ty) as usize,
            Symbol::Data(data) => module.data[data].bytes().as_ptr() as usize,
            Symbol::Helper(address) => address,
        };
        for (id, function) in code.functions.iter() {
            let placed = &mut text[offsets[id]..][..function.bytes.len()];
            placed.copy_from_slice(&function.bytes);
            for relocation in &function.relocations {
                let address = address(relocation.symbol).to_ne_bytes();
                placed[relocation.offset..][..address.len()].copy_from_slice(&address);
            }
        }
        let program = runtime::Program {
            frame_bytes: module.functions.values().map(frame_bound).sum(),
            is_recursive: is_recursive(code),
            constants: module.globals.len(),
            data: module.data.values().cloned().collect(),
            reports: module.reports,
        };
        Ok(Self {
            text: text.make_exec()?,
            offsets,
            names: module.functions.values().map(|function| function.name.clone()).collect(),
            constants: module.globals,
            entries: module.entries,
            runtime: Runtime::new(program, settings),
            initialising: Mutex::new(()),
        })
    }

    /// Calls the entry point at a position, after computing the constants that it is the first
    /// to reach.
    ///
    /// Arguments whose sizes the entry point's type says are equal must be so.
    pub(crate) fn call(
        &self,
        entry: usize,
        call: Call<'_>,
    ) -> Result<(Vec<Value>, Statistics), RunError> {
        let entry = &self.entries[entry];
        let is_missing = |&&constant: &&usize| !self.runtime.is_defined(constant);
        if entry.globals.iter().any(|constant| is_missing(&constant)) {
            let _guard = self.initialising.lock();
            for &constant in entry.globals.iter().filter(is_missing) {
                let call = Call { arguments: Vec::new(), interrupt: call.interrupt };
                let (values, _) = self.call_export(&self.constants[constant], call)?;
                self.runtime.define(constant, values);
            }
        }
        self.call_export(entry, call)
    }

    /// Where each function lies, as the lines of a map for `perf`.
    pub(crate) fn symbols(&self) -> impl Display {
        let start = self.text.as_ptr() as usize;
        let ends = self.offsets.values().copied().skip(1).chain([self.text.len()]);
        let functions = self.offsets.values().zip(ends).zip(&self.names);
        functions.format_with("\n", move |((offset, end), name), write| {
            write(&format_args!("{:x} {:x} {name}", start + offset, end - offset))
        })
    }

    pub(crate) fn release_memory(&self) {
        self.runtime.release_memory();
    }

    fn call_export(
        &self,
        export: &Export,
        call: Call<'_>,
    ) -> Result<(Vec<Value>, Statistics), RunError> {
        let types = call.arguments.iter().map(Argument::kind).map(|kind| (kind.elem, kind.rank));
        let expected = export.params.iter().map(|param| (param.elem(), param.rank()));
        assert!(types.eq(expected), "arguments must have the types {:?}", export.params);
        let start = self.text[self.offsets[export.function]..].as_ptr();
        // SAFETY: The code there was compiled for this export, whose arguments were just checked.
        // Constants are defined in ascending order, which puts each after those that it reads.
        unsafe {
            self.runtime.call(mem::transmute::<*const u8, ExportedFunction>(start), export, call)
        }
    }
}

/// A bound on the size of a function's frame: its slots, aligned, and every value spilled.
fn frame_bound(function: &Function) -> usize {
    const PADDING: usize = 64;
    let slots: usize = function.slots.values().map(|slot| slot.bytes as usize + PADDING).sum();
    slots + (function.values.len() + 8) * PADDING
}

/// Whether a function can reach itself through the functions that it calls or hands out.
fn is_recursive(code: &Code) -> bool {
    let number = |function: FuncId| function.into_raw().into_u32();
    let calls = code.functions.iter().flat_map(|(caller, function)| {
        function.relocations.iter().filter_map(move |relocation| match relocation.symbol {
            Symbol::Callee(Callee::Function(callee)) => Some((number(caller), number(callee))),
            _ => None,
        })
    });
    toposort(&DiGraph::<(), ()>::from_edges(calls), None).is_err()
}
