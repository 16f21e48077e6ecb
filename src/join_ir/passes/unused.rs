//! Drops the functions and the constants that no entry point reaches, and renumbers the rest.

use la_arena::{Arena, ArenaMap};

use crate::join_ir::{Function, Operation, Program, StmtKind};
use crate::mir::{FuncId, Global};

pub(crate) fn remove_unused(program: &mut Program) {
    let mut is_used = vec![false; program.functions.len()];
    let mut pending: Vec<FuncId> = program.entries.iter().map(|entry| entry.function).collect();
    while let Some(id) = pending.pop() {
        if !std::mem::replace(&mut is_used[id.0], true) {
            edit_stmts(&mut program.functions[id.0], |kind| match *kind {
                StmtKind::Call { callee, .. } => pending.push(callee),
                StmtKind::Operation(Operation::Global(global)) => {
                    pending.push(program.globals[global].definition);
                }
                _ => {}
            });
        }
    }

    let mut function_ids = Vec::with_capacity(is_used.len());
    for (function, &is_used) in std::mem::take(&mut program.functions).into_iter().zip(&is_used) {
        function_ids.push(FuncId(program.functions.len()));
        program.functions.extend(is_used.then_some(function));
    }
    let (mut globals, mut global_ids) = (Arena::new(), ArenaMap::new());
    for (id, global) in program.globals.iter().filter(|(_, global)| is_used[global.definition.0]) {
        let definition = function_ids[global.definition.0];
        global_ids.insert(id, globals.alloc(Global { definition, ..global.clone() }));
    }
    program.globals = globals;
    program.entries.iter_mut().for_each(|entry| entry.function = function_ids[entry.function.0]);
    for function in &mut program.functions {
        edit_stmts(function, |kind| match kind {
            StmtKind::Call { callee, .. } => *callee = function_ids[callee.0],
            StmtKind::Operation(Operation::Global(global)) => *global = global_ids[*global],
            _ => {}
        });
    }
}

pub(crate) fn edit_stmts(function: &mut Function, mut visit: impl FnMut(&mut StmtKind)) {
    let mut pending = vec![function.body.block];
    while let Some(block) = pending.pop() {
        for stmt in &mut function.blocks[block].stmts {
            visit(&mut stmt.kind);
            pending.extend(stmt.kind.blocks());
        }
    }
}
