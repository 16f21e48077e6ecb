//! Tidies a function that has just been built.
//!
//! Lowering is simplest when it may compute what nobody needs, pass every part of an array
//! around a loop, and give each edge a block. This removes what that leaves behind.

use la_arena::ArenaMap;
use rustc_hash::FxHashMap;

use crate::lir::{BlockId, Edge, Exit, Function, Inst, ValueId};

pub(super) fn clean(function: &mut Function) {
    remove_unreachable_blocks(function);
    forward_constant_params(function);
    remove_dead_values(function);
    skip_empty_blocks(function);
    thread_jumps(function);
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

/// Moves a branch on a block's only parameter up into the edges that pass it, so that `&&` and
/// `||` become jumps and no boolean is made.
fn thread_jumps(function: &mut Function) {
    let mut uses = vec![0_u32; function.values.len()];
    for block in function.layout.iter().map(|&block| &function.blocks[block]) {
        let mut count = |value: ValueId| uses[index(value)] += 1;
        block.stmts.iter().for_each(|stmt| stmt.inst.for_each_operand(&mut count));
        let passed = block.exit.edges().flat_map(|edge| &edge.args).copied();
        passed.chain(block.exit.operand()).for_each(count);
    }
    let constants: FxHashMap<_, _> = (function.blocks[function.layout[0]].stmts.iter())
        .filter_map(|stmt| match stmt.inst {
            Inst::Const(scalar) => Some((stmt.result?, scalar)),
            _ => None,
        })
        .collect();
    let is_header = targets_of_back_edges(function);
    // Going backwards, a block that only passes its parameter on has become a branch already.
    for &block in function.layout.iter().rev() {
        let onward = |edge: &Edge| {
            let target = &function.blocks[edge.to];
            let Exit::Branch { condition, then, otherwise } = &target.exit else { return None };
            let only_tests = target.params == [*condition]
                && target.stmts.is_empty()
                && uses[index(*condition)] == 1;
            // A loop keeps its ways in and round.
            let is_plain = [edge, then, otherwise].iter().all(|edge| !is_header[index(edge.to)]);
            (only_tests && is_plain).then(|| (edge.args[0], then.clone(), otherwise.clone()))
        };
        let mut exit = function.blocks[block].exit.clone();
        for edge in exit.edges_mut() {
            while let Some((condition, then, otherwise)) = onward(edge)
                && let Some(known) = constants.get(&condition)
            {
                *edge = if known.as_bool() { then } else { otherwise };
            }
        }
        if let Exit::Jump(edge) = &exit
            && let Some((condition, then, otherwise)) = onward(edge)
        {
            exit = Exit::Branch { condition, then, otherwise };
        }
        function.blocks[block].exit = exit;
    }
}

fn targets_of_back_edges(function: &Function) -> Vec<bool> {
    let mut is_behind = vec![false; function.blocks.len()];
    let mut is_target = is_behind.clone();
    for &block in &function.layout {
        is_behind[index(block)] = true;
        for edge in function.blocks[block].exit.edges() {
            is_target[index(edge.to)] |= is_behind[index(edge.to)];
        }
    }
    is_target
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
