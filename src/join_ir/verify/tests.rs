//! A function that breaks each rule, and the near misses that must pass.

use expect_test::{Expect, expect};

use super::verify;
use crate::join_ir::Target::{Break, Continue};
use crate::join_ir::sketch::{ARRAY, FALSE, ONE, Sketch, TRUE, ZERO, exit, yields};
use crate::join_ir::{Atom, Exit, Function, Loop, Operation, Output, Stmt, StmtKind};
use crate::mir::{FuncId, Type};
use crate::primitive::{PrimType, Scalar};
use crate::value::Array;

fn verdict(sketch: &Sketch) -> String {
    verify(&sketch.program).map_or_else(|error| error.complaint, |()| "ok".into())
}

fn check(expected: Expect, body: impl FnOnce(&mut Sketch, [Atom; 3]) -> Exit) {
    let mut sketch = Sketch::new();
    sketch.function(body);
    expected.assert_eq(&verdict(&sketch));
}

/// Damages a valid function whose statements are a read of `xs`, a loop and a branch.
fn check_damaged(expected: Expect, damage: impl FnOnce(&mut Function)) {
    let mut sketch = Sketch::new();
    let id = sketch.function(|s, [c, _, xs]| {
        let x = s.first(xs);
        let [sum] = s.repeat([ZERO], |s, [sum]| exit(Continue, &[s.add(sum, x)]));
        yields(&s.branch(c, [Type::I64], |_| yields(&[sum]), |_| yields(&[x])))
    });
    assert_eq!(verdict(&sketch), "ok");
    damage(&mut sketch.program[id]);
    expected.assert_eq(&verdict(&sketch));
}

fn stmts(function: &mut Function) -> &mut Vec<Stmt> {
    &mut function.blocks[function.body.block].stmts
}

fn the_loop(function: &mut Function) -> &mut Loop {
    let StmtKind::Loop(looped) = &mut stmts(function)[1].kind else { panic!("not a loop") };
    looped
}

fn sink(array: Atom) -> Output {
    Output::Sink { arrays: vec![array], rank: 1, combine: None }
}

#[test]
fn scoping() {
    check_damaged(expect!["`%3` is not in scope"], |f| stmts(f).swap(0, 1));
    check_damaged(expect!["`%0` is defined twice"], |f| {
        let again = stmts(f)[0].clone();
        stmts(f).push(again);
    });
    check_damaged(expect!["a block has two owners"], |f| {
        if let StmtKind::If { then, otherwise, .. } = &mut stmts(f)[2].kind {
            *otherwise = *then;
        }
    });
    check(expect!["`%0` is not in scope"], |s, [c, _, xs]| {
        let mut inner = ZERO;
        let leak = |s: &mut Sketch| {
            inner = s.first(xs);
            yields(&[])
        };
        s.branch(c, [], leak, |_| yields(&[]));
        yields(&[inner])
    });
    check(
        expect!["the arguments of a call: expected (bool, []i64, []i64), found (bool, i64, []i64)"],
        |s, args| yields(&s.call::<1>(FuncId(0), [args[0], ZERO, args[2]])),
    );
}

#[test]
fn a_call_goes_to_no_later_function() {
    let mut sketch = Sketch::new();
    sketch.function(|s, args| yields(&s.call::<1>(FuncId(1), args)));
    sketch.function(|_, [_, a, _]| yields(&[a]));
    expect!["a call goes to a later function"].assert_eq(&verdict(&sketch));
}

#[test]
fn captures() {
    check_damaged(expect!["`%0` is mentioned but not captured"], |f| the_loop(f).captures.clear());
}

#[test]
fn types() {
    check(expect!["the operands: expected (i64, i64), found (bool, i64)"], |s, [c, ..]| {
        yields(&[s.add(c, ONE)])
    });
    check(expect!["the condition: expected (bool), found (i64)"], |s, _| {
        yields(&s.branch(ONE, [], |_| yields(&[]), |_| yields(&[])))
    });
    check(expect!["what an arm yields: expected ([]i64), found (bool)"], |s, [c, a, _]| {
        yields(&s.branch(c, [ARRAY], |_| yields(&[a]), |_| yields(&[c])))
    });
    check(expect!["the results of a statement: expected ([]i64), found (bool)"], |s, [_, a, _]| {
        yields(&[s.operation(Type::BOOL, Operation::Copy { array: a })])
    });
    check(expect!["the arguments of a jump: expected (i64), found (bool)"], |s, _| {
        yields(&s.repeat([ZERO], |_, _| exit(Break, &[TRUE])))
    });
    check_damaged(expect!["the initial values: expected (i64), found (bool)"], |f| {
        the_loop(f).carriers[0].init = TRUE
    });
    check_damaged(expect!["the results of a statement: expected (), found (i64)"], |f| {
        the_loop(f).carriers[0].exits = false
    });
    check_damaged(expect!["a loop counts to a bound of type bool"], |f| {
        the_loop(f).counter.as_mut().unwrap().bound = TRUE
    });
    check_damaged(expect!["the results of the function: expected (), found (i64)"], |f| {
        f.signature.results.clear()
    });
    check_damaged(
        expect!["the signature and the body disagree on the number of parameters"],
        |f| f.signature.consumes.clear(),
    );
}

#[test]
fn exits() {
    check(expect!["a lambda ends in a jump"], |_, _| exit(Break, &[]));
    check(expect!["the body of a loop yields"], |s, _| yields(&s.repeat([], |_, _| yields(&[]))));
    check(expect!["a jump is outside any loop"], |s, [c, ..]| {
        yields(&s.repeat([], |s, _| {
            s.tabulate(|s, _| {
                s.branch(c, [Type::I64], |_| exit(Break, &[]), |_| yields(&[ONE]))[0]
            });
            exit(Continue, &[])
        }))
    });
}

#[test]
fn undef_only_travels_along_edges() {
    let undef = Atom::Undef(Type::I64);
    check(expect!["ok"], |s, _| yields(&s.repeat([undef], |_, _| exit(Break, &[ONE]))));
    check(expect!["`undef` is read"], |s, _| yields(&[s.add(undef, ONE)]));
    check(expect!["`undef` is read"], |_, _| yields(&[undef]));
}

#[test]
fn sweeps_and_sinks() {
    let emit = |s: &mut Sketch, sink, value| {
        let (indices, values) = ([ZERO].into_iter().collect(), vec![value]);
        yields(&s.stmt([], StmtKind::Operation(Operation::Emit { sink, indices, values })))
    };
    let params = [Type::I64, Type::Sink];
    check(expect!["ok"], |s, [_, a, _]| {
        yields(&[s.sweep(sink(a), params, |s, [i, to]| emit(s, to, i))])
    });
    check(expect!["the emitted values: expected (i64), found (bool)"], |s, [c, a, _]| {
        yields(&[s.sweep(sink(a), params, |s, [_, to]| emit(s, to, c))])
    });
    check(
        expect!["the parameters of the body: expected (i64, sink), found (i64)"],
        |s, [_, a, _]| yields(&[s.sweep(sink(a), [Type::I64], |_, _| yields(&[]))]),
    );
    check(expect!["a sink is passed along an edge"], |s, [_, a, _]| {
        yields(&[s.sweep(sink(a), params, |s, [_, to]| {
            s.repeat([to], |_, carried| exit(Continue, &carried));
            yields(&[])
        })])
    });
    check(expect!["`a` is used after `a` is consumed"], |s, [_, a, _]| {
        yields(&[s.sweep(sink(a), params, |s, [_, to]| {
            let old = s.first(a);
            emit(s, to, old)
        })])
    });
    check(expect!["`a` is consumed, but its storage is not owned here"], |s, [_, a, _]| {
        yields(&[s.tabulate(|s, index| {
            s.update(a);
            index
        })])
    });
}

#[test]
fn scans() {
    check(expect!["ok"], |s, _| yields(&[s.tabulate(|s, index| s.prefix_sum(ZERO, index))]));
    check(expect!["a scan is not directly in the body of a sweep"], |s, _| {
        yields(&[s.prefix_sum(ZERO, ONE)])
    });
    check(expect!["the monoid of a scan mentions a value of the sweep's body"], |s, _| {
        yields(&[s.tabulate(|s, index| s.prefix_sum(index, ONE))])
    });
    check(expect!["a scan depends on another in the same sweep"], |s, [c, ..]| {
        yields(&[s.tabulate(|s, index| {
            let sum = s.prefix_sum(ZERO, index);
            let [either] = s.branch(c, [Type::I64], |_| yields(&[sum]), |_| yields(&[ONE]));
            s.prefix_sum(ZERO, either)
        })])
    });
}

#[test]
fn nothing_but_size_follows_a_consumption() {
    check(expect!["`a` is used after `a` is consumed"], |s, [_, a, _]| {
        yields(&[s.update(a), s.first(a)])
    });
    check(expect!["`a` is used after `%0` is consumed"], |s, [_, a, _]| {
        let reversed = s.reverse(a);
        yields(&[s.update(reversed), a])
    });
    check(expect!["ok"], |s, [_, a, _]| {
        yields(&[s.update(a), s.operation(Type::I64, Operation::Size { array: a, dim: 0 })])
    });
    check(expect!["`a` is passed along an edge after `a` is consumed"], |s, [c, a, _]| {
        s.update(a);
        yields(&s.branch(c, [ARRAY], |_| yields(&[a]), |s| yields(&[s.fresh()])))
    });
}

#[test]
fn only_owned_storage_is_consumed() {
    check(expect!["`%0` is consumed, but its storage is not owned here"], |s, [c, a, xs]| {
        let [either] = s.branch(c, [ARRAY], |_| yields(&[a]), |_| yields(&[xs]));
        yields(&[s.update(either)])
    });
    check(expect!["`%0` is consumed, but its storage is not owned here"], |s, _| {
        let data = Array::from_scalars(PrimType::I64, vec![1], [Scalar::i64(1)]);
        let data = s.operation(ARRAY, Operation::Data(data));
        yields(&[s.update(data)])
    });
}

#[test]
fn an_arm_ends_the_old_name_but_not_the_joined_one() {
    let maybe_update = |s: &mut Sketch, c, a| {
        s.branch(c, [ARRAY], |s| yields(&[s.update(a)]), |_| yields(&[a]))[0]
    };
    check(expect!["ok"], |s, [c, a, _]| {
        let once = maybe_update(s, c, a);
        yields(&[maybe_update(s, c, once)])
    });
    check(expect!["`a` is used after `a` is consumed"], |s, [c, a, _]| {
        yields(&[maybe_update(s, c, a), s.first(a)])
    });
}

#[test]
fn loops_consume_their_carriers_and_nothing_else() {
    let swap = |s: &mut Sketch, [p, q]: [Atom; 2]| exit(Continue, &[q, s.update(p)]);
    check(expect!["ok"], |s, [_, a, _]| {
        let inits = [a, s.fresh()];
        let [p, q] = s.repeat(inits, swap);
        yields(&[s.update(p), q])
    });
    check(expect!["`xs` is consumed, but its storage is not owned here"], |s, [_, a, xs]| {
        yields(&s.repeat([a, xs], swap))
    });
    check(expect!["`a` is used after `a` is consumed"], |s, [_, a, _]| {
        yields(&s.repeat([a, a], swap))
    });
    check(expect!["`a` would be consumed in each round of a loop"], |s, [_, a, _]| {
        yields(&s.repeat([ZERO], |s, carried| {
            s.update(a);
            exit(Continue, &carried)
        }))
    });
    check(expect!["`a` would be consumed in each round of a loop"], |s, [_, a, _]| {
        let init = s.fresh();
        yields(&s.repeat([init], |s, [p]| {
            s.update(p);
            exit(Continue, &[a])
        }))
    });
    check(
        expect!["`%5` goes to a consumed carrier, but may share storage with `%5`"],
        |s, [_, a, xs]| yields(&s.repeat([a, xs], |s, [p, _]| exit(Continue, &[s.update(p); 2]))),
    );
}

#[test]
fn a_flag_decides_whether_a_way_out_has_consumed() {
    let may_return = |s: &mut Sketch, c, a| {
        s.repeat([FALSE, Atom::Undef(ARRAY)], |s, carried| {
            s.branch(c, [], |s| exit(Break, &[TRUE, s.update(a)]), |_| yields(&[]));
            exit(Continue, &carried)
        })
    };
    check(expect!["ok"], |s, [c, a, _]| {
        let [flag, slot] = may_return(s, c, a);
        yields(&s.branch(flag, [ARRAY], |_| yields(&[slot]), |s| yields(&[s.update(a)])))
    });
    check(expect!["`a` is used after `a` is consumed"], |s, [c, a, _]| {
        let [flag, slot] = may_return(s, c, a);
        yields(&s.branch(flag, [ARRAY], |s| yields(&[s.update(a)]), |_| yields(&[slot])))
    });
}

#[test]
fn arrays_that_take_turns_at_a_root_are_apart() {
    check(expect!["ok"], |s, [_, a, _]| {
        let inits = [a, s.fresh()];
        let [p, q] = s.repeat(inits, |_, [p, q]| exit(Continue, &[q, p]));
        yields(&[s.update(p), q])
    });
    check(expect!["`%2` is used after `%1` is consumed"], |s, [_, a, _]| {
        let inits = [a, s.fresh()];
        let [p, q] = s.repeat(inits, |_, [p, _]| exit(Continue, &[p, p]));
        yields(&[s.update(p), q])
    });
}

#[test]
fn calls_follow_inferred_summaries() {
    type Callee = fn(&mut Sketch, [Atom; 3]) -> Exit;
    let consume_first_result = |callee: Callee| {
        let mut sketch = Sketch::new();
        let callee = sketch.function(callee);
        sketch.function(|s, args| {
            let [p, q] = s.call(callee, args);
            yields(&[s.update(p), q])
        });
        verdict(&sketch)
    };
    expect!["ok"].assert_eq(&consume_first_result(|_, [_, a, xs]| yields(&[a, xs])));
    expect!["`%0` is consumed, but its storage is not owned here"]
        .assert_eq(&consume_first_result(|_, [_, a, xs]| yields(&[xs, a])));
    expect!["`%1` is used after `%0` is consumed"]
        .assert_eq(&consume_first_result(|s, _| yields(&[s.fresh(); 2])));
    // The observed argument reaches the first result only through the recursive call.
    expect!["`%0` is consumed, but its storage is not owned here"].assert_eq(
        &consume_first_result(|s, args @ [c, a, xs]| {
            let recur = |s: &mut Sketch| {
                let [p, q] = s.call(FuncId(0), args);
                yields(&[q, p])
            };
            yields(&s.branch(c, [ARRAY; 2], |_| yields(&[a, xs]), recur))
        }),
    );
    check(expect!["`a` is used after `a` is consumed"], |s, [c, a, _]| {
        yields(&s.call::<1>(FuncId(0), [c, a, a]))
    });
}
