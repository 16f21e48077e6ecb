//! Loading and calling, on modules that are built by hand.

use super::Executable;
use crate::codegen::{clif, compile};
use crate::lir::abi::{self, Export, RuntimeCall};
use crate::lir::sketch::Sketch;
use crate::lir::{self, Callee, FuncId, Inst, Module, Report, Slot, Target, Type};
use crate::mir;
use crate::primitive::{Op, PrimType, Scalar};
use crate::runtime::Call;
use crate::runtime::Settings;
use crate::value::{Array, Fault, Value};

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
    let code = compile(&module, Target::Base);
    Executable::load(module, &code, Settings::default()).unwrap()
}

/// `triangle n = if n == 0 then 0 else n + triangle (n - 1)`.
fn triangle() -> Module {
    let mut module = Module::default();
    module.reports.push(Report::Failure { fault: Fault::StackOverflow, facts: 0, trace: vec![] });
    let mut f = Sketch::new("triangle");
    let (zero, one, n) = (f.word(0), f.word(1), f.load_word(f.input, 0));
    let is_zero = f.op(Op::Eq, &[n, zero]);
    f.return_if(is_zero, |f| {
        f.store_words(f.output, &[zero]);
        zero
    });
    let slot = f.function.slots.alloc(Slot { bytes: 8 });
    let slot = f.emit(Type::I64, Inst::SlotAddress(slot));
    let limit = f.load_word(f.context, abi::CONTEXT_STACK_LIMIT);
    let is_too_deep = f.op(Op::Lt, &[slot, limit]);
    f.return_if(is_too_deep, |f| {
        f.call(Callee::Runtime(RuntimeCall::Fail), &[zero, zero]);
        one
    });
    let less = f.op(Op::Sub, &[n, one]);
    f.store_words(slot, &[less]);
    let status = f.call(Callee::Function(FuncId::from_raw(0.into())), &[slot, slot]);
    let rest = f.load_word(slot, 0);
    let sum = f.op(Op::Add, &[n, rest]);
    f.store_words(f.output, &[sum]);
    let function = f.finish(status, &mut module);
    module.entries.push(export(function, &[mir::Type::I64], mir::Type::I64, &[]));
    module
}

#[test]
fn deep_recursion_works_and_endless_recursion_is_an_error() {
    let executable = load(triangle());
    let call = |n| {
        executable.call(0, Call::of(&[Value::Scalar(Scalar::i64(n))])).map(|(values, _)| values)
    };
    assert_eq!(call(-1).unwrap_err().fault, Fault::StackOverflow);
    assert_eq!(call(500_000).unwrap(), [Value::Scalar(Scalar::i64(125_000_250_000))]);
}

#[test]
fn dumps_name_functions_and_what_they_call() {
    let module = triangle();
    let assembly = compile(&module, Target::Base).disassemble(&module);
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

    let mut f = Sketch::new("copy_of_table");
    let [zero, size, bytes, header] = [0, 2, 16, abi::BUFFER_HEADER].map(|word| f.word(word));
    let owner = f.call(Callee::Runtime(RuntimeCall::Allocate), &[bytes]);
    let (to, from) = (f.op(Op::Add, &[owner, header]), f.emit(Type::I64, Inst::DataAddress(data)));
    f.call(Callee::Runtime(RuntimeCall::Move), &[to, from, bytes]);
    f.store_words(f.output, &[owner, to, size]);
    let constant = f.finish(zero, &mut module);
    module.globals.push(export(constant, &[], vector, &[]));

    let mut f = Sketch::new("main");
    let globals = f.load_word(f.context, abi::CONTEXT_GLOBALS);
    let (zero, words) = (f.word(0), f.load_word(globals, 0));
    let words = [0, 8, 16].map(|offset| f.load_word(words, offset));
    f.store_words(f.output, &words);
    let main = f.finish(zero, &mut module);
    module.entries.push(export(main, &[], vector, &[0]));

    let executable = load(module);
    let call = || match &executable.call(0, Call::of(&[])).unwrap().0[..] {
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
