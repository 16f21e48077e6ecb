//! What the VM does that results alone do not show: copies, traps and budgets.

use std::sync::Arc;

use super::{Mode, Options, Stop, Trap, Vm};
use crate::join_ir::Target::Continue;
use crate::join_ir::sketch::{ARRAY, Sketch, ZERO, exit, yields};
use crate::join_ir::{Atom, Exit, Operation};
use crate::mir::{FuncId, Type};
use crate::primitive::{PrimType, Scalar};
use crate::value::{Array, Fault, Value};

fn array(elements: [i64; 2]) -> Value {
    Value::Array(Array::from_scalars(PrimType::I64, vec![2], elements.map(Scalar::i64)))
}

/// Calls the last function with `true`, `[5, 6]` and `[7, 8]`. Also gives the bytes copied.
fn call(sketch: Sketch, options: Options) -> (Result<Vec<Value>, Stop>, u64) {
    let last = FuncId(sketch.program.functions.len() - 1);
    let mut vm = Vm::new(Arc::new(sketch.program), options);
    let results = vm.call(last, &[Value::Scalar(Scalar::bool(true)), array([5, 6]), array([7, 8])]);
    (results, vm.stats.bytes_copied)
}

fn run(mode: Mode, body: impl FnOnce(&mut Sketch, [Atom; 3]) -> Exit) -> Result<Vec<Value>, Stop> {
    let mut sketch = Sketch::new();
    sketch.function(body);
    call(sketch, Options { mode, ..Options::default() }).0
}

#[test]
fn an_update_that_is_observed_copies_or_traps() {
    let body = |s: &mut Sketch, _| {
        let old = s.fresh();
        let reversed = s.reverse(old);
        yields(&[s.update(old), reversed])
    };
    assert_eq!(run(Mode::Values, body), Ok(vec![array([1, 0]), array([0, 0])]));
    assert_eq!(run(Mode::Sharing, body), Err(Stop::Trap(Trap::StaleRead)));
}

#[test]
fn an_update_writes_through_strides() {
    for mode in [Mode::Values, Mode::Sharing] {
        let results = run(mode, |s, [_, a, _]| {
            let reversed = s.reverse(a);
            yields(&[s.update(reversed)])
        });
        assert_eq!(results, Ok(vec![array([1, 5])]));
    }
}

#[test]
fn sharing_traps_on_consuming_what_a_caller_keeps() {
    let observed = run(Mode::Sharing, |s, [_, _, xs]| yields(&[s.update(xs)]));
    assert_eq!(observed, Err(Stop::Trap(Trap::ConsumedObserved)));

    let mut sketch = Sketch::new();
    let callee = sketch.function(|_, [_, a, _]| yields(&[a]));
    sketch.function(|s, [c, a, _]| yields(&s.call::<1>(callee, [c, a, a])));
    let (twice, _) = call(sketch, Options { mode: Mode::Sharing, ..Options::default() });
    assert_eq!(twice, Err(Stop::Trap(Trap::ConsumedObserved)));
}

#[test]
fn dead_names_do_not_make_an_update_copy() {
    let mut sketch = Sketch::new();
    let callee = sketch.function(|s, [_, a, _]| yields(&[s.update(a)]));
    sketch.function(|s, [c, _, xs]| {
        let init = s.fresh();
        yields(&s.repeat([init], |s, [p]| {
            let view = s.reverse(p);
            let consume = |s: &mut Sketch| {
                let next = s.call::<1>(callee, [c, p, xs]);
                s.operation(Type::I64, Operation::Size { array: p, dim: 0 });
                exit(Continue, &next)
            };
            s.branch(c, [], consume, |_| yields(&[]));
            exit(Continue, &[view])
        }))
    });
    assert_eq!(call(sketch, Options::default()), (Ok(vec![array([1, 0])]), 0));
}

#[test]
fn an_unchecked_index_traps() {
    let results = run(Mode::Values, |s, _| {
        let empty = s.operation(ARRAY, Operation::Blank { elem: PrimType::I64, shape: vec![ZERO] });
        yields(&[s.first(empty)])
    });
    assert_eq!(results, Err(Stop::Trap(Trap::OutOfBounds)));
}

#[test]
fn running_out_of_memory_or_stack_is_an_error() {
    let failure = |results| match results {
        Err(Stop::Error(error)) => (error.fault, error.facts),
        other => panic!("expected an error, got {other:?}"),
    };
    for (len, bytes) in [(1 << 50, 1 << 53), (i64::MAX, -1)] {
        let blank = Operation::Blank { elem: PrimType::I64, shape: vec![Atom::i64(len)] };
        let results = run(Mode::Values, |s, _| yields(&[s.operation(ARRAY, blank)]));
        assert_eq!(failure(results), (Fault::OutOfMemory, vec![bytes]));
    }
    let endless = run(Mode::Values, |s, args| yields(&s.call::<1>(FuncId(0), args)));
    assert_eq!(failure(endless), (Fault::StackOverflow, vec![]));
}

#[test]
fn a_budget_stops_a_long_call() {
    let mut sketch = Sketch::new();
    sketch.function(|s, args| yields(&s.call::<1>(FuncId(0), args)));
    let (results, _) = call(sketch, Options { step_budget: Some(100), ..Options::default() });
    assert_eq!(results, Err(Stop::OutOfSteps));
}
