//! Loading and calling, on modules that are built by hand.

use super::Executable;
use crate::codegen::{clif, compile};
use crate::lir::abi::{self, Export, RuntimeCall};
use crate::lir::{
    self, Access, Address, Block, BlockId, Callee, Edge, Exit, FuncId, Function, Inst, Module,
    Report, Slot, Spread, Stmt, Target, Type, ValueId,
};
use crate::mir;
use crate::primitive::{Op, PrimType, Scalar};
use crate::runtime::Settings;
use crate::value::{Array, Fault, Value};

/// Builds a function of a context, arguments and results, in which every value is a word.
struct Builder {
    function: Function,
    block: BlockId,
    context: ValueId,
    input: ValueId,
    output: ValueId,
}

impl Builder {
    fn new(name: &str) -> Self {
        let mut function = Function { name: name.into(), ..Function::default() };
        let params @ [context, input, output] = [(); 3].map(|()| function.values.alloc(Type::I64));
        let block = function.blocks.alloc(Block { params: params.into(), ..Block::default() });
        function.layout.push(block);
        Self { function, block, context, input, output }
    }

    fn emit(&mut self, ty: Type, inst: Inst) -> ValueId {
        let result = self.function.values.alloc(ty);
        self.function.blocks[self.block].stmts.push(Stmt { result: Some(result), inst });
        result
    }

    fn word(&mut self, word: i64) -> ValueId {
        self.emit(Type::I64, Inst::Const(Scalar::i64(word)))
    }

    fn op(&mut self, op: Op, a: ValueId, b: ValueId) -> ValueId {
        let ty = PrimType::I64;
        self.emit(Type::scalar(op.result(ty)), Inst::Op { op, ty, args: [a, b][..].into() })
    }

    fn load(&mut self, base: ValueId, offset: i32) -> ValueId {
        self.emit(Type::I64, Inst::Load { access: access(base, offset) })
    }

    fn store(&mut self, base: ValueId, words: &[ValueId]) {
        for (offset, &value) in (0..).step_by(8).zip(words) {
            let inst = Inst::Store { access: access(base, offset), value };
            self.function.blocks[self.block].stmts.push(Stmt { result: None, inst });
        }
    }

    fn call(&mut self, callee: Callee, args: &[ValueId]) -> ValueId {
        let args = [self.context].iter().chain(args).copied().collect();
        self.emit(Type::I64, Inst::Call { callee, args })
    }

    /// Returns what `body` gives if the condition holds, and otherwise goes on.
    fn return_if(&mut self, condition: ValueId, body: impl FnOnce(&mut Self) -> ValueId) {
        let blocks = [(); 2].map(|()| self.function.blocks.alloc(Block::default()));
        self.function.layout.extend(blocks);
        let [then, otherwise] = blocks.map(|to| Edge { to, args: Vec::new() });
        self.function.blocks[self.block].exit = Exit::Branch { condition, then, otherwise };
        self.block = blocks[0];
        self.function.blocks[blocks[0]].exit = Exit::Return(body(self));
        self.block = blocks[1];
    }

    fn finish(mut self, status: ValueId, module: &mut Module) -> FuncId {
        self.function.blocks[self.block].exit = Exit::Return(status);
        module.functions.alloc(self.function)
    }
}

fn access(base: ValueId, offset: i32) -> Access {
    Access {
        address: Address { base, index: None, offset },
        spread: Spread::Contiguous,
        mask: None,
    }
}

fn export(function: FuncId, params: &[mir::Type], result: mir::Type, globals: &[usize]) -> Export {
    let consumes = vec![false; params.len()];
    Export {
        function,
        params: params.into(),
        consumes,
        results: vec![result],
        globals: globals.into(),
    }
}

fn load(module: Module) -> Executable {
    lir::verify_legal(&module, Target::Base).unwrap();
    let code = compile(&module, Target::Base).unwrap();
    Executable::load(module, &code, Settings::default()).unwrap()
}

/// `triangle n = if n == 0 then 0 else n + triangle (n - 1)`.
fn triangle() -> Module {
    let mut module = Module::default();
    module.reports.push(Report::Failure { fault: Fault::StackOverflow, facts: 0, trace: vec![] });
    let mut f = Builder::new("triangle");
    let (zero, one, n) = (f.word(0), f.word(1), f.load(f.input, 0));
    let is_zero = f.op(Op::Eq, n, zero);
    f.return_if(is_zero, |f| {
        f.store(f.output, &[zero]);
        zero
    });
    let slot = f.function.slots.alloc(Slot { bytes: 8 });
    let slot = f.emit(Type::I64, Inst::SlotAddress(slot));
    let limit = f.load(f.context, abi::CONTEXT_STACK_LIMIT);
    let is_too_deep = f.op(Op::Lt, slot, limit);
    f.return_if(is_too_deep, |f| {
        f.call(Callee::Runtime(RuntimeCall::Fail), &[zero, zero]);
        one
    });
    let less = f.op(Op::Sub, n, one);
    f.store(slot, &[less]);
    let status = f.call(Callee::Function(FuncId::from_raw(0.into())), &[slot, slot]);
    let rest = f.load(slot, 0);
    let sum = f.op(Op::Add, n, rest);
    f.store(f.output, &[sum]);
    let function = f.finish(status, &mut module);
    module.entries.push(export(function, &[mir::Type::I64], mir::Type::I64, &[]));
    module
}

#[test]
fn deep_recursion_works_and_endless_recursion_is_an_error() {
    let executable = load(triangle());
    let call = |n| executable.call(0, &[Value::Scalar(Scalar::i64(n))]).map(|(values, _)| values);
    assert_eq!(call(-1).unwrap_err().fault, Fault::StackOverflow);
    assert_eq!(call(500_000).unwrap(), [Value::Scalar(Scalar::i64(125_000_250_000))]);
}

#[test]
fn dumps_name_functions_and_what_they_call() {
    let module = triangle();
    let assembly = compile(&module, Target::Base).unwrap().disassemble(&module);
    assert!(assembly.starts_with("triangle:\n"), "{assembly}");
    assert!(assembly.contains("; fail") && assembly.contains("; triangle"), "{assembly}");
    assert!(clif(&module).starts_with("; triangle\nfunction"));
}

#[test]
fn a_constant_is_computed_once_and_lent_to_every_caller() {
    let vector = mir::Type::Array(PrimType::I64, 1);
    let mut module = Module::default();
    let table = Array::from_scalars(PrimType::I64, vec![2], [5, 6].map(Scalar::i64));
    let data = module.data.alloc(table.clone());

    let mut f = Builder::new("copy_of_table");
    let [zero, size, bytes, header] = [0, 2, 16, abi::BUFFER_HEADER].map(|word| f.word(word));
    let owner = f.call(Callee::Runtime(RuntimeCall::Allocate), &[bytes]);
    let (to, from) = (f.op(Op::Add, owner, header), f.emit(Type::I64, Inst::DataAddress(data)));
    f.call(Callee::Runtime(RuntimeCall::Move), &[to, from, bytes]);
    f.store(f.output, &[owner, to, size]);
    let constant = f.finish(zero, &mut module);
    module.globals.push(export(constant, &[], vector, &[]));

    let mut f = Builder::new("main");
    let globals = f.load(f.context, abi::CONTEXT_GLOBALS);
    let (zero, words) = (f.word(0), f.load(globals, 0));
    let words = [0, 8, 16].map(|offset| f.load(words, offset));
    f.store(f.output, &words);
    let main = f.finish(zero, &mut module);
    module.entries.push(export(main, &[], vector, &[0]));

    let executable = load(module);
    let call = || match &executable.call(0, &[]).unwrap().0[..] {
        [Value::Array(array)] => array.clone(),
        other => panic!("{other:?} is not one array"),
    };
    let [first, second] = std::thread::scope(|scope| {
        [scope.spawn(call), scope.spawn(call)].map(|thread| thread.join().unwrap())
    });
    drop(executable);
    assert_eq!(first, table);
    assert_eq!(first.bytes().as_ptr(), second.bytes().as_ptr());
}
