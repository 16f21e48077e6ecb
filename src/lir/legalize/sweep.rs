//! Drops the statements that nothing uses, and moves into a cold block those that only it uses.

use la_arena::ArenaMap;

use crate::lir::{BlockId, Function, Inst, Stmt, ValueId};

/// Where a value is used.
#[derive(Clone, Copy, PartialEq)]
enum Users {
    Cold(BlockId),
    Anywhere,
}

pub(super) fn sweep(function: &mut Function) {
    let mut users = ArenaMap::<ValueId, Users>::with_capacity(function.values.len());
    let record = |users: &mut ArenaMap<_, _>, value, user| {
        users
            .entry(value)
            .and_modify(|it| *it = if *it == user { user } else { Users::Anywhere })
            .or_insert(user);
    };
    // A definition is laid out before its uses, so one walk backwards sees them all. It
    // gathers the statements of each block in reverse.
    for &id in function.layout.iter().rev() {
        let block = &mut function.blocks[id];
        let here = if block.is_cold { Users::Cold(id) } else { Users::Anywhere };
        let args = block.exit.edges().flat_map(|edge| edge.args.iter().copied());
        args.chain(block.exit.operand()).for_each(|value| record(&mut users, value, here));
        for Stmt { result, mut inst } in std::mem::take(&mut block.stmts).into_iter().rev() {
            let can_move = matches!(inst, Inst::Op { .. } | Inst::Vector { .. } | Inst::Splat(_));
            let (home, user) = match result.and_then(|result| users.get(result).copied()) {
                None if !inst.has_effect() => continue,
                Some(user @ Users::Cold(cold)) if can_move && here == Users::Anywhere => {
                    (cold, user)
                }
                _ => (id, here),
            };
            inst.for_each_operand_mut(|operand| record(&mut users, *operand, user));
            function.blocks[home].stmts.push(Stmt { result, inst });
        }
    }
    function.blocks.values_mut().for_each(|block| block.stmts.reverse());
}
