//! Drops the instructions whose results nothing reads.

use crate::codegen::wide::machine::{Action, Arg, Program, Size};
use crate::codegen::wide::register::Class;

/// Also finds out how much of the vector registers the rest use.
pub(super) fn sweep(program: &mut Program) {
    let mut is_read = vec![false; program.register_count];
    let mut is_kept = vec![false; program.instrs.len()];
    let mut are_flags_read = false;
    // A definition is laid out before its uses, so one walk backwards sees them all.
    for block in program.blocks.iter().rev() {
        block.args.iter().for_each(|arg| is_read[arg.index()] = true);
        for number in block.instrs.clone().rev() {
            let instr = &program.instrs[number];
            let mut is_needed = false;
            instr.for_each_operand(|it| {
                is_needed |= it.role.is_write() && is_read[it.value.index()]
            });
            is_kept[number] = match instr.action {
                Action::Compute(_) | Action::Gather(_) | Action::Conditional(_) => is_needed,
                Action::Compare(_) => std::mem::take(&mut are_flags_read),
                _ => true,
            };
            if is_kept[number] {
                are_flags_read |=
                    matches!(instr.action, Action::Conditional(_) | Action::Branch(_));
                instr.for_each_operand(|operand| is_read[operand.value.index()] = true);
            }
        }
    }

    let mut end = 0;
    for block in &mut program.blocks {
        let count = is_kept[block.instrs.clone()].iter().filter(|&&is_kept| is_kept).count();
        block.instrs = end..end + count;
        end += count;
    }
    let mut verdicts = is_kept.into_iter();
    program.instrs.retain(|_| verdicts.next() == Some(true));
    let sizes = program.instrs.iter().flat_map(|instr| &instr.args).filter_map(|arg| match *arg {
        Arg::Value(_, size) | Arg::Tied { size, .. } => Some(size),
        Arg::Memory(memory) => memory.index.map(|index| index.size),
        _ => None,
    });
    program.vector_size =
        sizes.filter(|size| size.class() == Class::Vector).fold(Size::Xmm, Size::max);
}
