//! Finds what code reaches: the constants, the statements and the jumps in it.

use super::{BlockId, Operation, Program, Stmt, StmtKind, Target};
use crate::mir::{FuncId, GlobalId};

impl Program {
    /// The constants that `function` may read, or their definitions may. They are in
    /// ascending order, which is one that they can be computed in.
    pub(crate) fn reachable_globals(&self, function: FuncId) -> Vec<GlobalId> {
        let (mut globals, mut pending) = (Vec::new(), vec![function]);
        let mut is_reached = vec![false; self.functions.len()];
        while let Some(id) = pending.pop() {
            if std::mem::replace(&mut is_reached[id.0], true) {
                continue;
            }
            self[id].for_each_stmt(|stmt| match stmt.kind {
                StmtKind::Call { callee, .. } => pending.push(callee),
                StmtKind::Operation(Operation::Global(global)) => {
                    globals.push(global);
                    pending.push(self.globals[global].definition);
                }
                _ => {}
            });
        }
        globals.sort_unstable();
        globals.dedup();
        globals
    }
}

impl super::Function {
    /// The blocks in `block`, itself included, that end in a jump to the loop around it.
    pub(crate) fn jumping_blocks(&self, block: BlockId) -> Vec<BlockId> {
        let (mut found, mut pending) = (Vec::new(), vec![block]);
        while let Some(block) = pending.pop() {
            found.extend((self.blocks[block].exit.target != Target::Yield).then_some(block));
            for stmt in &self.blocks[block].stmts {
                if let StmtKind::If { then, otherwise, .. } = stmt.kind {
                    pending.extend([then, otherwise]);
                }
            }
        }
        found
    }

    /// Visits the statements at every depth, leaving out blocks that nothing refers to.
    pub(crate) fn for_each_stmt<'a>(&'a self, mut visit: impl FnMut(&'a Stmt)) {
        let mut pending = vec![self.body.block];
        while let Some(block) = pending.pop() {
            for stmt in &self.blocks[block].stmts {
                visit(stmt);
                pending.extend(stmt.kind.blocks());
            }
        }
    }
}
