//! Builds LIR by hand for tests, exactly as it is written.

use super::{Access, Address, Block, BlockId, Callee, Edge, Exit, FuncId, Function, Inst, Module};
use super::{Spread, Stmt, Type, ValueId};
use crate::primitive::{Op, PrimType, Scalar};

/// A function of a context, arguments and results.
pub(crate) struct Sketch {
    pub(crate) function: Function,
    pub(crate) block: BlockId,
    pub(crate) context: ValueId,
    pub(crate) input: ValueId,
    pub(crate) output: ValueId,
}

impl Sketch {
    pub(crate) fn new(name: &str) -> Self {
        let mut function = Function { name: name.into(), ..Function::default() };
        let params @ [context, input, output] = [(); 3].map(|()| function.values.alloc(Type::I64));
        let block = function.blocks.alloc(Block { params: params.into(), ..Block::default() });
        function.layout.push(block);
        Self { function, block, context, input, output }
    }

    pub(crate) fn ty(&self, value: ValueId) -> Type {
        self.function.values[value]
    }

    pub(crate) fn emit(&mut self, ty: Type, inst: Inst) -> ValueId {
        let result = self.function.values.alloc(ty);
        self.function.blocks[self.block].stmts.push(Stmt { result: Some(result), inst });
        result
    }

    pub(crate) fn constant(&mut self, constant: Scalar, lanes: u8) -> ValueId {
        self.emit(Type { elem: constant.ty(), lanes }, Inst::Const(constant))
    }

    pub(crate) fn word(&mut self, word: i64) -> ValueId {
        self.constant(Scalar::i64(word), 1)
    }

    /// An operation at the type of its last argument.
    pub(crate) fn op(&mut self, op: Op, args: &[ValueId]) -> ValueId {
        let Type { elem: ty, lanes } = self.ty(args[args.len() - 1]);
        self.emit(Type { elem: op.result(ty), lanes }, Inst::Op { op, ty, args: args.into() })
    }

    pub(crate) fn load(&mut self, access: Access, elem: PrimType, lanes: u8) -> ValueId {
        self.emit(Type { elem, lanes }, Inst::Load { access })
    }

    pub(crate) fn load_word(&mut self, base: ValueId, offset: i32) -> ValueId {
        self.load(at(base, offset), PrimType::I64, 1)
    }

    pub(crate) fn store(&mut self, access: Access, value: ValueId) {
        let inst = Inst::Store { access, value };
        self.function.blocks[self.block].stmts.push(Stmt { result: None, inst });
    }

    pub(crate) fn store_words(&mut self, base: ValueId, words: &[ValueId]) {
        (0..).step_by(8).zip(words).for_each(|(offset, &word)| self.store(at(base, offset), word));
    }

    pub(crate) fn call(&mut self, callee: Callee, args: &[ValueId]) -> ValueId {
        let args = [self.context].iter().chain(args).copied().collect();
        self.emit(Type::I64, Inst::Call { callee, args })
    }

    /// Lays out a block after the others.
    pub(crate) fn new_block(&mut self) -> BlockId {
        let block = self.function.blocks.alloc(Block::default());
        self.function.layout.push(block);
        block
    }

    pub(crate) fn end(&mut self, exit: Exit) {
        self.function.blocks[self.block].exit = exit;
    }

    /// Returns what `body` gives if the condition holds, and otherwise goes on.
    pub(crate) fn return_if(
        &mut self,
        condition: ValueId,
        body: impl FnOnce(&mut Self) -> ValueId,
    ) {
        let blocks = [(); 2].map(|()| self.new_block());
        let [then, otherwise] = blocks.map(|to| Edge { to, args: Vec::new() });
        self.end(Exit::Branch { condition, then, otherwise });
        self.block = blocks[0];
        self.function.blocks[blocks[0]].exit = Exit::Return(body(self));
        self.block = blocks[1];
    }

    /// The state that `body` gives if the condition holds, and otherwise `state`.
    pub(crate) fn when(
        &mut self,
        condition: ValueId,
        state: &[ValueId],
        body: impl FnOnce(&mut Self) -> Vec<ValueId>,
    ) -> Vec<ValueId> {
        let (before, arm) = (self.block, self.new_block());
        self.block = arm;
        let (changed, join) = (body(self), self.new_block());
        let differing = || state.iter().zip(&changed).filter(|(old, new)| old != new);
        self.end(Exit::Jump(Edge { to: join, args: differing().map(|(_, &new)| new).collect() }));
        let otherwise = Edge { to: join, args: differing().map(|(&old, _)| old).collect() };
        self.function.blocks[before].exit =
            Exit::Branch { condition, then: Edge { to: arm, args: Vec::new() }, otherwise };
        self.block = join;
        state
            .iter()
            .zip(changed)
            .map(|(&old, new)| if old == new { old } else { self.param(self.ty(old)) })
            .collect()
    }

    fn param(&mut self, ty: Type) -> ValueId {
        let param = self.function.values.alloc(ty);
        self.function.blocks[self.block].params.push(param);
        param
    }

    /// Runs `body` on a state for each index from zero by `step` while below `end`, and at
    /// least once. Gives the last state.
    pub(crate) fn repeat(
        &mut self,
        [step, end]: [i64; 2],
        state: &[ValueId],
        body: impl FnOnce(&mut Self, ValueId, &[ValueId]) -> Vec<ValueId>,
    ) -> Vec<ValueId> {
        let [start, step, end] = [0, step, end].map(|word| self.word(word));
        let (head, args) = (self.new_block(), [&[start], state].concat());
        self.end(Exit::Jump(Edge { to: head, args: args.clone() }));
        self.block = head;
        let params: Vec<_> = args.iter().map(|&arg| self.param(self.ty(arg))).collect();
        let state = body(self, params[0], &params[1..]);
        let next = self.op(Op::Add, &[params[0], step]);
        let (condition, done) = (self.op(Op::Lt, &[next, end]), self.new_block());
        let then = Edge { to: head, args: [&[next], &state[..]].concat() };
        self.end(Exit::Branch { condition, then, otherwise: Edge { to: done, args: Vec::new() } });
        self.block = done;
        state
    }

    pub(crate) fn finish(mut self, status: ValueId, module: &mut Module) -> FuncId {
        self.end(Exit::Return(status));
        module.functions.alloc(self.function)
    }

    /// A module of this function alone, which returns zero.
    pub(crate) fn into_module(mut self) -> Module {
        let (mut module, status) = (Module::default(), self.word(0));
        self.finish(status, &mut module);
        module
    }
}

/// Contiguous memory, without a mask.
pub(crate) fn at(base: ValueId, offset: i32) -> Access {
    Access {
        address: Address { base, index: None, offset },
        spread: Spread::Contiguous,
        mask: None,
    }
}

/// The elements of an array from an index on.
pub(crate) fn element(array: ValueId, index: ValueId, ty: PrimType) -> Access {
    let mut access = at(array, 0);
    access.address.index = Some((index, ty.bytes() as u8));
    access
}
