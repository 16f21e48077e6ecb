//! Chooses instructions for legal LIR.
//!
//! Each statement is translated where it stands, and looks through the definitions of its
//! operands for loads, constants, comparisons and address arithmetic that it can absorb.
//! A sweep then drops the instructions that this has made needless.
//!
//! An integer narrower than its register has anything in the bits above it, but a boolean is
//! zero or one in all 64. An `f16` lives in a general register. A constant has no register of
//! its own: it is made again wherever it is needed in one.

mod condition;
mod float;
mod integer;
mod logic;
mod mask;
mod memory;
mod operand;
mod shuffle;
mod sweep;
mod table;
mod usage;
mod vector;
mod vector_table;

use iced_x86::Code;
use la_arena::ArenaMap;
use smallvec::SmallVec;

use super::machine::{Action, Arg, BasicBlock, Condition, Instr, Literal};
use super::machine::{Program, Size};
use super::register::{ARGUMENTS, Class, RAX, Role, Virtual};
use crate::codegen::machine_code::Symbol;
use crate::lir::{BlockId, Callee, Edge, Exit, Function, Inst, Stmt, Target, Type, ValueId};
use crate::primitive::{Op, PrimType};
use usage::{Moment, Usage};
use vector_table::Row;

pub(super) fn select(function: &Function, target: Target) -> Program {
    let mut selector = Selector {
        function,
        usage: Usage::of(function),
        now: Moment::default(),
        program: Program::new(target),
        full: Size::of(target.vector_bytes()),
        size: Size::of(target.vector_bytes()),
        registers: ArenaMap::with_capacity(function.values.len()),
        recent: SmallVec::new(),
        flags: None,
        labels: ArenaMap::new(),
    };
    let mut count = 0;
    for &id in &function.layout {
        selector.labels.insert(id, count);
        count += 1 + selector.detours(id).count();
    }
    function.layout.iter().for_each(|&id| selector.block(id));
    sweep::sweep(&mut selector.program);
    selector.program
}

struct Selector<'a> {
    function: &'a Function,
    usage: Usage<'a>,
    now: Moment,
    program: Program,
    /// The size of a whole vector register.
    full: Size,
    /// How much of its registers the current operation on lanes computes.
    size: Size,
    /// The register of each value that is not a constant. Values may share one.
    registers: ArenaMap<ValueId, Virtual>,
    /// The constants made lately, each with the number of instructions at its last use.
    recent: SmallVec<[(ValueId, Virtual, usize); 8]>,
    /// The boolean that the flags still hold, and the condition that stands for it.
    flags: Option<(ValueId, Condition)>,
    labels: ArenaMap<BlockId, usize>,
}

impl<'a> Selector<'a> {
    /// Whether an edge of a branch needs a block of its own, for the allocator's moves.
    fn needs_detour(&self, edge: &Edge) -> bool {
        !edge.args.is_empty() || self.usage.is_join(edge.to)
    }

    /// The edges from a block that get blocks of their own, which follow it.
    fn detours(&self, id: BlockId) -> impl Iterator<Item = &'a Edge> {
        let exit = &self.function.blocks[id].exit;
        exit.edges()
            .filter(move |edge| matches!(exit, Exit::Branch { .. }) && self.needs_detour(edge))
    }

    fn block(&mut self, id: BlockId) {
        let block = &self.function.blocks[id];
        self.now = self.usage.start(id);
        self.open(block.is_cold);
        let params: Vec<_> = block.params.iter().map(|&param| self.param(param)).collect();
        if id == self.function.layout[0] {
            let fixed = params.into_iter().zip(ARGUMENTS);
            self.emit(
                Action::Enter,
                fixed.map(|(it, to)| Arg::Implicit(it.with(Role::WriteTo(to)))),
            );
        } else {
            self.current().params = params;
        }
        for stmt in &block.stmts {
            self.stmt(stmt);
            self.now.pass(&stmt.inst);
        }
        match &block.exit {
            Exit::Jump(edge) => self.jump(edge),
            Exit::Branch { condition, .. } => self.branch(id, *condition),
            Exit::Return(status) => {
                let status = self.register(*status);
                self.close(Action::Return, &[Arg::Implicit(status.with(Role::ReadFrom(RAX)))]);
            }
            Exit::Open => panic!("a block has no exit"),
        }
    }

    fn param(&mut self, param: ValueId) -> Virtual {
        let register = self.fresh(class_of(self.ty(param)));
        self.registers.insert(param, register);
        register
    }

    fn branch(&mut self, id: BlockId, condition: ValueId) {
        let block = &self.function.blocks[id];
        let condition = self.condition(condition);
        let mut detour = self.labels[id];
        let successors = block.exit.edges().map(|edge| {
            if !self.needs_detour(edge) {
                return self.labels[edge.to];
            }
            detour += 1;
            detour
        });
        self.current().successors = successors.collect();
        self.close(Action::Branch(condition), &[]);
        for edge in self.detours(id).collect::<SmallVec<[_; 2]>>() {
            self.open(block.is_cold || self.function.blocks[edge.to].is_cold);
            self.jump(edge);
        }
    }

    fn jump(&mut self, edge: &Edge) {
        let args = edge.args.iter().map(|&arg| self.own_register(arg)).collect();
        let to = self.labels[edge.to];
        self.current().args = args;
        self.current().successors.push(to);
        self.close(Action::Jump, &[]);
    }

    fn open(&mut self, is_cold: bool) {
        let start = self.program.instrs.len();
        self.program.blocks.push(BasicBlock {
            instrs: start..start,
            is_cold,
            ..Default::default()
        });
    }

    fn close(&mut self, exit: Action, args: &[Arg]) {
        self.emit(exit, args.iter().copied());
        self.current().instrs.end = self.program.instrs.len();
        self.recent.clear();
    }

    fn current(&mut self) -> &mut BasicBlock {
        self.program.blocks.last_mut().expect("a block is open")
    }

    fn stmt(&mut self, Stmt { result, inst }: &Stmt) {
        let Some(result) = *result else {
            let Inst::Store { access, value } = inst else { panic!("only a store has no result") };
            return self.store(access, *value);
        };
        if operand::is_constant(inst) {
            return;
        }
        let ty = self.ty(result);
        let register = match *inst {
            Inst::Op { op, ty, ref args } => self.scalar(op, ty, args, result),
            Inst::Vector { .. } | Inst::Splat(_) if ty.is_mask() => self.mask(inst),
            Inst::Vector { op, ty, ref args } => {
                self.fit_size(args.iter().copied().chain([result]));
                self.vector(op, ty, args)
            }
            Inst::Splat(scalar) => self.splat(scalar),
            Inst::Extract { vector, lane } => self.extract(vector, lane, ty.elem),
            Inst::Any(_) => self.boolean(result),
            Inst::Load { ref access } => self.load(access, ty),
            Inst::Call { callee, ref args } => self.call(callee, args),
            _ => panic!("`{inst}` is not legal"),
        };
        self.registers.insert(result, register);
    }

    fn scalar(&mut self, op: Op, ty: PrimType, args: &[ValueId], result: ValueId) -> Virtual {
        match op {
            _ if op.is_comparison() => self.boolean(result),
            Op::Bitcast(to) => self.bitcast(args[0], to),
            Op::Convert(to) if to.is_float() => self.convert_to_float(args[0], to),
            _ if class_of(Type::scalar(ty)) == Class::Vector => self.float(op, ty, args),
            _ => self.integer(op, ty, args),
        }
    }

    fn call(&mut self, callee: Callee, args: &[ValueId]) -> Virtual {
        let mut operands = vec![self.literal(Literal::Address(Symbol::Callee(callee)))];
        for (&arg, to) in args.iter().zip(ARGUMENTS) {
            operands.push(Arg::Implicit(self.own_register(arg).with(Role::ReadFrom(to))));
        }
        let result = self.fresh(Class::General);
        operands.push(Arg::Implicit(result.with(Role::WriteTo(RAX))));
        self.emit(Action::Call, operands);
        self.recent.clear();
        result
    }

    fn ty(&self, value: ValueId) -> Type {
        self.function.values[value]
    }

    fn has_avx512(&self) -> bool {
        self.program.target == Target::Avx512
    }

    /// The target's entry in a row of instructions.
    fn code(&self, row: Row) -> Code {
        let code = row[usize::from(self.has_avx512())];
        assert!(code != Code::INVALID, "{} has nothing like {row:?}", self.program.target);
        code
    }

    /// Computes only half of the widest registers if some of these values fill no more, since many
    /// processors do that faster.
    fn fit_size(&mut self, values: impl IntoIterator<Item = ValueId>) {
        let mut types = values.into_iter().map(|value| self.ty(value));
        let is_short =
            types.any(|ty| ty.is_vector() && !ty.is_mask() && ty.bytes() <= Size::Ymm.bytes());
        self.size = if is_short { Size::Ymm } else { self.full };
    }

    /// The form at the current size of an instruction on whole registers.
    fn sized(&self, code: Code) -> Code {
        if self.size == self.full { code } else { vector_table::halved(code) }
    }

    fn fresh(&mut self, class: Class) -> Virtual {
        self.program.register_count += 1;
        Virtual::new(self.program.register_count - 1, class)
    }

    fn emit(&mut self, action: Action, args: impl IntoIterator<Item = Arg>) {
        if !matches!(action, Action::Conditional(_) | Action::Store(_)) {
            self.flags = None;
        }
        self.program.instrs.push(Instr { action, args: args.into_iter().collect() });
    }

    /// An instruction that writes its first operand, and reads the others.
    fn compute(&mut self, code: Code, size: Size, sources: &[Arg]) -> Virtual {
        let result = self.fresh(size.class());
        let output = Arg::Value(result.with(Role::Write), size);
        self.emit(Action::Compute(code), [output].into_iter().chain(sources.iter().copied()));
        result
    }

    /// An instruction that reads its first operand too.
    fn update(&mut self, action: Action, size: Size, input: Virtual, sources: &[Arg]) -> Virtual {
        let output = self.fresh(size.class());
        self.emit(
            action,
            [Arg::Tied { output, input, size }].into_iter().chain(sources.iter().copied()),
        );
        output
    }
}

fn class_of(ty: Type) -> Class {
    if ty.is_mask() {
        Class::Mask
    } else if ty.is_vector() || matches!(ty.elem, PrimType::F32 | PrimType::F64) {
        Class::Vector
    } else {
        Class::General
    }
}
