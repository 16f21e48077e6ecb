//! Prints machine code.

use std::fmt::{self, Write};

use iced_x86::{Decoder, DecoderOptions, Formatter, IntelFormatter};

use super::Code;
use super::machine_code::{MachineCode, Symbol};
use crate::lir::{Callee, Module};

impl Code {
    /// The functions of the module that this was compiled from: in Intel's syntax on x86-64,
    /// and as words elsewhere. Addresses count from the start of each function.
    pub(crate) fn disassemble(&self, module: &Module) -> String {
        let mut text = String::new();
        for (id, code) in self.functions.iter() {
            write_function(&mut text, module, &module.functions[id].name, code)
                .expect("a string takes any text");
        }
        text
    }
}

fn write_function(
    text: &mut String,
    module: &Module,
    name: &str,
    code: &MachineCode,
) -> fmt::Result {
    writeln!(text, "{name}:")?;
    let mut relocations = code.relocations.clone();
    relocations.sort_by_key(|relocation| relocation.offset);
    let mut relocations = relocations.into_iter().peekable();
    let instructions = decode(&code.bytes[..code.code_len]);
    let constants = &code.bytes[instructions.iter().map(|(length, _)| length).sum()..];
    let mut offset = 0;
    for (length, line) in instructions.into_iter().chain(words(constants)) {
        write!(text, "  {offset:04x}  {line}")?;
        offset += length;
        while let Some(relocation) = relocations.next_if(|relocation| relocation.offset < offset) {
            write!(text, "  ; {}", symbol_name(module, relocation.symbol))?;
        }
        writeln!(text)?;
    }
    Ok(())
}

/// The length and the text of each instruction. Cranelift does not say where its constants start,
/// so this stops at the padding before the first one that an instruction reads.
fn decode(bytes: &[u8]) -> Vec<(usize, String)> {
    if !cfg!(target_arch = "x86_64") {
        return words(bytes).collect();
    }
    let mut formatter = IntelFormatter::new();
    let options = formatter.options_mut();
    options.set_space_after_operand_separator(true);
    options.set_uppercase_hex(false);
    options.set_hex_prefix("0x");
    options.set_hex_suffix("");
    options.set_branch_leading_zeros(false);
    options.set_show_branch_size(false);
    let mut decoder = Decoder::new(64, bytes, DecoderOptions::NONE);
    let (mut lines, mut end) = (Vec::new(), bytes.len());
    while bytes.get(decoder.position()..end).is_some_and(|rest| rest.iter().any(|&byte| byte != 0))
    {
        let instruction = decoder.decode();
        if instruction.is_ip_rel_memory_operand() {
            end = end.min(instruction.ip_rel_memory_address() as usize);
        }
        let mut line = String::new();
        formatter.format(&instruction, &mut line);
        lines.push((instruction.len(), line));
    }
    lines
}

fn words(bytes: &[u8]) -> impl Iterator<Item = (usize, String)> {
    bytes.chunks(16).map(|row| (row.len(), format!(".byte {row:02x?}")))
}

fn symbol_name(module: &Module, symbol: Symbol) -> String {
    match symbol {
        Symbol::Callee(Callee::Function(function)) => module.functions[function].name.to_string(),
        Symbol::Callee(Callee::Runtime(call)) => <&str>::from(call).into(),
        Symbol::Callee(Callee::Library(op, ty)) => format!("{op}.{ty}"),
        Symbol::Data(data) => format!("data{}", data.into_raw()),
        Symbol::Helper(_) => "helper".into(),
    }
}
