//! Tidies a function that has just been built.
//!
//! Lowering is simplest when it may compute what nobody needs, pass every part of an array
//! around a loop, and give each edge a block. This removes what that leaves behind.

use la_arena::ArenaMap;

use crate::lir::{BlockId, Exit, Function, ValueId};

pub(super) fn clean(function: &mut Function) {
    remove_unreachable_blocks(function);
    forward_constant_params(function);
    remove_dead_values(function);
    skip_empty_blocks(function);
    remove_unreachable_blocks(function);
    merge_chains(function);
}

fn index<T>(id: la_arena::Idx<T>) -> usize {
    id.into_raw().into_u32() as usize
}

fn remove_unreachable_blocks(function: &mut Function) {
    let mut reached = vec![false; function.blocks.len()];
    let mut pending = vec![function.layout[0]];
    while let Some(block) = pending.pop() {
        if !std::mem::replace(&mut reached[index(block)], true) {
            pending.extend(function.blocks[block].exit.edges().map(|edge| edge.to));
        }
    }
    function.layout.retain(|&block| reached[index(block)]);
}

/// What the edges into a block pass to each of its parameters.
fn incoming(function: &Function) -> ArenaMap<ValueId, Vec<ValueId>> {
    let mut incoming = ArenaMap::<ValueId, Vec<ValueId>>::default();
    for edge in function.layout.iter().flat_map(|&block| function.blocks[block].exit.edges()) {
        for (&param, &arg) in function.blocks[edge.to].params.iter().zip(&edge.args) {
            incoming.entry(param).or_default().push(arg);
        }
    }
    incoming
}

/// Replaces each parameter that only ever receives one other value by that value.
fn forward_constant_params(function: &mut Function) {
    let incoming = incoming(function);
    let mut replacement = ArenaMap::<ValueId, ValueId>::default();
    let resolve = |replacement: &ArenaMap<_, _>, mut value| {
        while let Some(&next) = replacement.get(value) {
            value = next;
        }
        value
    };
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for (param, args) in incoming.iter() {
            if replacement.contains_idx(param) {
                continue;
            }
            let mut others =
                args.iter().map(|&arg| resolve(&replacement, arg)).filter(|&arg| arg != param);
            if let Some(only) = others.next().filter(|&first| others.all(|arg| arg == first)) {
                replacement.insert(param, only);
                changed = true;
            }
        }
    }
    let replace = |value: &mut ValueId| *value = resolve(&replacement, *value);
    for &block in &function.layout {
        let block = &mut function.blocks[block];
        block.stmts.iter_mut().for_each(|stmt| stmt.inst.for_each_operand_mut(replace));
        block.exit.edges_mut().flat_map(|edge| &mut edge.args).for_each(replace);
        if let Exit::Branch { condition: value, .. } | Exit::Return(value) = &mut block.exit {
            replace(value);
        }
    }
}

fn remove_dead_values(function: &mut Function) {
    let live = live_values(function);
    let is_live = |value: ValueId| live[index(value)];
    for &block in &function.layout {
        let mut exit = std::mem::take(&mut function.blocks[block].exit);
        for edge in exit.edges_mut() {
            let mut params = function.blocks[edge.to].params.iter();
            edge.args.retain(|_| params.next().is_some_and(|&param| is_live(param)));
        }
        function.blocks[block].exit = exit;
    }
    for &block in &function.layout {
        let block = &mut function.blocks[block];
        block.params.retain(|&param| is_live(param));
        block.stmts.retain(|stmt| stmt.inst.has_effect() || stmt.result.is_some_and(is_live));
    }
}

fn live_values(function: &Function) -> Vec<bool> {
    let incoming = incoming(function);
    let mut definitions = vec![None; function.values.len()];
    let mut pending = function.blocks[function.layout[0]].params.clone();
    for block in function.layout.iter().map(|&block| &function.blocks[block]) {
        pending.extend(block.exit.operand());
        for stmt in &block.stmts {
            match stmt.result {
                Some(result) if !stmt.inst.has_effect() => {
                    definitions[index(result)] = Some(&stmt.inst)
                }
                _ => stmt.inst.for_each_operand(|operand| pending.push(operand)),
            }
        }
    }
    let mut live = vec![false; function.values.len()];
    while let Some(value) = pending.pop() {
        if std::mem::replace(&mut live[index(value)], true) {
            continue;
        }
        match definitions[index(value)] {
            Some(inst) => inst.for_each_operand(|operand| pending.push(operand)),
            None => pending.extend(incoming.get(value).into_iter().flatten()),
        }
    }
    live
}

/// Sends each edge into a block that only jumps straight on to where that leads.
fn skip_empty_blocks(function: &mut Function) {
    // Going backwards, the exit of a block further on has been shortened already.
    for &block in function.layout.iter().rev() {
        let mut exit = std::mem::take(&mut function.blocks[block].exit);
        for edge in exit.edges_mut() {
            let target = &function.blocks[edge.to];
            if let (Exit::Jump(onward), [], []) = (&target.exit, &*target.params, &*target.stmts) {
                *edge = onward.clone();
            }
        }
        function.blocks[block].exit = exit;
    }
}

/// Appends each block to its only predecessor, if that has no other successor.
fn merge_chains(function: &mut Function) {
    let mut entries = vec![0_u32; function.blocks.len()];
    for edge in function.layout.iter().flat_map(|&block| function.blocks[block].exit.edges()) {
        entries[index(edge.to)] += 1;
    }
    let mut merged = vec![false; function.blocks.len()];
    let sole_successor = |function: &Function, block: BlockId| match &function.blocks[block].exit {
        Exit::Jump(edge) if entries[index(edge.to)] == 1 && edge.args.is_empty() => Some(edge.to),
        _ => None,
    };
    for block in function.layout.clone() {
        while let Some(next) = sole_successor(function, block) {
            merged[index(next)] = true;
            let next = std::mem::take(&mut function.blocks[next]);
            let block = &mut function.blocks[block];
            block.stmts.extend(next.stmts);
            block.exit = next.exit;
        }
    }
    function.layout.retain(|&block| !merged[index(block)]);
}
