//! Builds a LIR function, optimising scalar code as it goes.
//!
//! A pure instruction is folded if it can be, shared with an equal one that dominates it,
//! and placed outside every loop that its operands do not depend on. That is safe because
//! pure instructions are total. The caller marks where loops and branches begin and end.

mod clean;
mod fold;
mod linear;

use itertools::Itertools;
use la_arena::ArenaMap;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use smol_str::SmolStr;

use super::{
    Access, Block, BlockId, Callee, Edge, Exit, Function, Inst, Slot, SlotId, Spread, Stmt, Type,
    ValueId,
};
use crate::primitive::Scalar;

pub(super) struct Builder {
    function: Function,
    current: BlockId,
    origins: ArenaMap<ValueId, Origin>,
    /// Pure instructions, each with the scope in which it is available.
    numbered: FxHashMap<(Inst, Type), (ValueId, Scope)>,
    /// Conditions that hold throughout a scope.
    proved: FxHashMap<ValueId, Scope>,
    is_open: Vec<bool>,
    scopes: Vec<Scope>,
    loops: Vec<OpenLoop>,
    /// The block that returns a failing status, once something needs it.
    failure: Option<BlockId>,
    scratch: Option<SlotId>,
    /// The lanes whose results matter, while an operation is being expanded.
    active: Option<ValueId>,
}

/// A stretch of code whose earlier instructions dominate the later ones.
#[derive(Clone, Copy)]
struct Scope(usize);

struct OpenLoop {
    /// The block before it, and that block's scope.
    outside: (BlockId, Scope),
    /// How many values there were when it began.
    older_values: usize,
}

#[derive(Clone, Copy)]
struct Origin {
    /// The number of loops around the definition.
    level: usize,
    place: Option<(BlockId, usize)>,
}

impl Builder {
    /// Starts a function with `N` parameters.
    pub(super) fn new<const N: usize>(name: SmolStr) -> (Self, [ValueId; N]) {
        let mut function = Function { name, ..Function::default() };
        let entry = function.blocks.alloc(Block::default());
        function.layout.push(entry);
        let mut builder = Self {
            function,
            current: entry,
            origins: ArenaMap::default(),
            numbered: FxHashMap::default(),
            proved: FxHashMap::default(),
            is_open: vec![true],
            scopes: vec![Scope(0)],
            loops: Vec::new(),
            failure: None,
            scratch: None,
            active: None,
        };
        let params = std::array::from_fn(|_| builder.param(entry, Type::I64));
        (builder, params)
    }

    /// Ends the current block by returning success.
    pub(super) fn finish(mut self) -> Function {
        let success = self.int(0);
        self.exit(Exit::Return(success));
        if let Some(failure) = self.failure {
            self.switch_to(failure);
            let status = self.int(1);
            self.exit(Exit::Return(status));
        }
        let latest_first: Vec<_> = self.function.layout.iter().rev().copied().unique().collect();
        self.function.layout = latest_first.into_iter().rev().collect();
        clean::clean(&mut self.function);
        self.function
    }

    pub(super) fn ty(&self, value: ValueId) -> Type {
        self.function.values[value]
    }

    /// The instruction that defines a value, unless it is a block's parameter.
    pub(super) fn definition(&self, value: ValueId) -> Option<&Inst> {
        let (block, position) = self.origins[value].place?;
        Some(&self.function.blocks[block].stmts[position].inst)
    }

    /// The number of enclosing loops that a value may change with.
    pub(super) fn level(&self, value: ValueId) -> usize {
        // A value may come out of a loop that has ended, and others may have begun since.
        let age = value.into_raw().into_u32() as usize;
        self.origins[value].level.min(self.loops.partition_point(|open| open.older_values <= age))
    }

    pub(super) fn depth(&self) -> usize {
        self.loops.len()
    }

    pub(super) fn constant_at(&mut self, value: Scalar, lanes: u8) -> ValueId {
        self.pure(Inst::Const(value), Type { elem: value.ty(), lanes })
    }

    pub(super) fn int(&mut self, value: i64) -> ValueId {
        self.constant_at(Scalar::i64(value), 1)
    }

    pub(super) fn bool(&mut self, value: bool) -> ValueId {
        self.constant_at(Scalar::bool(value), 1)
    }

    pub(super) fn zero(&mut self, ty: Type) -> ValueId {
        self.constant_at(Scalar::zero(ty.elem), ty.lanes)
    }

    pub(super) fn known(&self, value: ValueId) -> Option<Scalar> {
        if let Inst::Const(scalar) = self.definition(value)? { Some(*scalar) } else { None }
    }

    pub(super) fn known_int(&self, value: ValueId) -> Option<i64> {
        self.known(value).map(Scalar::as_i64)
    }

    pub(super) fn known_bool(&self, value: ValueId) -> Option<bool> {
        self.known(value).map(Scalar::as_bool)
    }

    /// The result of an instruction that touches no memory.
    pub(super) fn pure(&mut self, inst: Inst, ty: Type) -> ValueId {
        let is_constant = matches!(inst, Inst::Const(_));
        // Cold code computes for itself, so that it keeps nothing alive on the hot path.
        if !is_constant && self.function.blocks[self.current].is_cold {
            return self.effect(inst, ty);
        }
        let key = (inst, ty);
        if let Some(&(value, _)) = self.numbered.get(&key).filter(|(_, at)| self.is_open[at.0]) {
            return value;
        }
        let mut level = 0;
        key.0.for_each_operand(|operand| level = level.max(self.level(operand)));
        let (block, scope) = match self.loops.get(level) {
            _ if is_constant => (self.function.layout[0], Scope(0)),
            Some(open) => open.outside,
            None => (self.current, self.scope()),
        };
        let value = self.append(block, level, key.0.clone(), ty);
        self.numbered.insert(key, (value, scope));
        value
    }

    fn effect(&mut self, inst: Inst, ty: Type) -> ValueId {
        self.append(self.current, self.depth(), inst, ty)
    }

    fn append(&mut self, block: BlockId, level: usize, inst: Inst, ty: Type) -> ValueId {
        let value = self.function.values.alloc(ty);
        let stmts = &mut self.function.blocks[block].stmts;
        self.origins.insert(value, Origin { level, place: Some((block, stmts.len())) });
        stmts.push(Stmt { result: Some(value), inst });
        value
    }

    pub(super) fn load_from(&mut self, access: Access, ty: Type) -> ValueId {
        self.effect(Inst::Load { access }, ty)
    }

    pub(super) fn store_to(&mut self, access: Access, value: ValueId) {
        let stmt = Stmt { result: None, inst: Inst::Store { access, value } };
        self.function.blocks[self.current].stmts.push(stmt);
    }

    /// Reads a scalar, or a vector whose lanes lie side by side.
    pub(super) fn load(&mut self, ty: Type, pointer: ValueId, offset: usize) -> ValueId {
        let access = self.plain_access(pointer, offset);
        self.load_from(access, ty)
    }

    pub(super) fn store(&mut self, value: ValueId, pointer: ValueId, offset: usize) {
        let access = self.plain_access(pointer, offset);
        self.store_to(access, value);
    }

    fn plain_access(&mut self, pointer: ValueId, offset: usize) -> Access {
        let pointer = self.add_int(pointer, offset as i64);
        Access { address: self.address(pointer), spread: Spread::Contiguous, mask: None }
    }

    pub(super) fn call(&mut self, callee: Callee, args: SmallVec<[ValueId; 6]>) -> ValueId {
        self.effect(Inst::Call { callee, args }, Type::I64)
    }

    /// The address of new memory in the stack frame.
    pub(super) fn slot(&mut self, bytes: usize) -> ValueId {
        let slot = self.function.slots.alloc(Slot { bytes: bytes.max(1) as u32 });
        self.pure(Inst::SlotAddress(slot), Type::I64)
    }

    /// The address of stack memory that is in use only until the next call of this method.
    pub(super) fn scratch(&mut self, bytes: usize) -> ValueId {
        let slots = &mut self.function.slots;
        let slot = *self.scratch.get_or_insert_with(|| slots.alloc(Slot { bytes: 1 }));
        slots[slot].bytes = slots[slot].bytes.max(bytes as u32);
        self.pure(Inst::SlotAddress(slot), Type::I64)
    }

    pub(super) fn block(&mut self) -> BlockId {
        self.function.blocks.alloc(Block::default())
    }

    pub(super) fn cold_block(&mut self) -> BlockId {
        self.function.blocks.alloc(Block { is_cold: true, ..Block::default() })
    }

    /// Where to go once an error has been recorded.
    pub(super) fn failure(&mut self) -> BlockId {
        let block = self.failure.unwrap_or_else(|| self.cold_block());
        *self.failure.insert(block)
    }

    /// A new parameter of `block`, which lies in the current loop.
    pub(super) fn param(&mut self, block: BlockId, ty: Type) -> ValueId {
        let value = self.function.values.alloc(ty);
        self.origins.insert(value, Origin { level: self.depth(), place: None });
        self.function.blocks[block].params.push(value);
        value
    }

    pub(super) fn current(&self) -> BlockId {
        self.current
    }

    /// Starts a block, after all that dominate it have been started. Starting an open block
    /// again moves it to the end of the layout.
    pub(super) fn switch_to(&mut self, block: BlockId) {
        self.function.layout.push(block);
        self.current = block;
    }

    /// Goes back to a block that was started and left open.
    pub(super) fn resume(&mut self, block: BlockId) {
        self.current = block;
    }

    fn exit(&mut self, exit: Exit) {
        self.function.blocks[self.current].exit = exit;
    }

    pub(super) fn jump(&mut self, to: BlockId, args: Vec<ValueId>) {
        self.exit(Exit::Jump(Edge { to, args }));
    }

    pub(super) fn branch(&mut self, condition: ValueId, then: Edge, otherwise: Edge) {
        self.exit(match (self.known_bool(condition), self.negated(condition)) {
            (Some(holds), _) => Exit::Jump(if holds { then } else { otherwise }),
            (_, Some(condition)) => Exit::Branch { condition, then: otherwise, otherwise: then },
            _ => Exit::Branch { condition, then, otherwise },
        });
    }

    /// Goes on in a new block if `condition` holds, and otherwise leaves for `escape`.
    pub(super) fn require(&mut self, condition: ValueId, escape: BlockId) {
        if !self.is_proved(condition) {
            let is_cold = self.function.blocks[self.current].is_cold;
            let next = if is_cold { self.cold_block() } else { self.block() };
            self.branch(condition, next.into(), escape.into());
            self.switch_to(next);
            self.proved.insert(condition, self.scope());
        }
    }

    pub(super) fn is_proved(&self, condition: ValueId) -> bool {
        self.known_bool(condition) == Some(true)
            || self.proved.get(&condition).is_some_and(|scope| self.is_open[scope.0])
    }

    fn scope(&self) -> Scope {
        *self.scopes.last().expect("the function's scope is never closed")
    }

    /// Marks the start of code that what follows it may bypass.
    pub(super) fn open_scope(&mut self) {
        self.scopes.push(Scope(self.is_open.len()));
        self.is_open.push(true);
    }

    pub(super) fn close_scope(&mut self) {
        let scope = self.scopes.pop().expect("a scope is open");
        self.is_open[scope.0] = false;
    }

    /// Marks the start of a loop. What does not change in it goes to the current block.
    pub(super) fn open_loop(&mut self) {
        let older_values = self.function.values.len();
        self.loops.push(OpenLoop { outside: (self.current, self.scope()), older_values });
        self.open_scope();
    }

    pub(super) fn close_loop(&mut self) {
        self.close_scope();
        self.loops.pop();
    }
}

impl From<BlockId> for Edge {
    fn from(to: BlockId) -> Self {
        Self { to, args: Vec::new() }
    }
}
