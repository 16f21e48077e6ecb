//! Drops the instructions whose results nothing reads.

use crate::codegen::wide::machine::{Action, Arg, Program, Size};

/// Also finds out whether what remains is wide.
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
    program.is_wide = program
        .instrs
        .iter()
        .flat_map(|instr| &instr.args)
        .any(|arg| matches!(arg, Arg::Value(_, Size::Ymm) | Arg::Tied { size: Size::Ymm, .. }))
        || program.instrs.iter().any(|instr| matches!(instr.action, Action::Gather(_)));
}
