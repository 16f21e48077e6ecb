//! Forward mode, reverse mode and finite differences must agree on generated programs.

mod generate;

use std::ops::Range;
use std::path::Path;

use othala::{Engine, Options, Root, Value};

use crate::support::seeds;

/// The programs of the usual run. `DERIVATIVE_SEEDS=100..5000` picks others.
const SEEDS: Range<u64> = 0..12;

/// Each entry point computes one directional derivative of `f` in three ways.
const HARNESS: &str = "
def dot [n] (a: f64, xs: [n]f64) (b: f64, ys: [n]f64) = a * b + f64.sum (map2 (*) xs ys)
def wave n (k: f64) = (f64.cos k, tabulate n (\\i -> f64.sin (k * f64.i64 (i + 1) + 0.3)))
def shift [n] h (a: f64, xs: [n]f64) (b, ys) = (a + h * b, map2 (\\x y -> x + h * y) xs ys)

entry first (n: i64) =
  let (x, v, w) = (wave n 1.7, wave n 2.9, wave n 0.6)
  let (y, adjoint) = vjp2 f x w
  let (z, tangent) = jvp2 f x v
  let at h = dot w (f (shift h x v))
  in (dot v adjoint + dot w y, dot w tangent + dot w z, (at 1e-6 - at (-1e-6)) / 2e-6 + at 0)

entry second (n: i64) =
  let (x, u, v, w) = (wave n 1.7, wave n 4.1, wave n 2.9, wave n 0.6)
  let gradient x = vjp f x w
  in (dot u (jvp gradient x v), dot v (vjp gradient x u), dot u (vjp (\\x -> jvp f x v) x w))
";

#[test]
fn first_derivatives_agree() {
    agree("first", 1e-5);
}

#[test]
fn second_derivatives_agree() {
    agree("second", 1e-9);
}

fn agree(entry: &str, tolerance: f64) {
    let failures = seeds("DERIVATIVE_SEEDS", SEEDS).filter_map(|seed| {
        let source = generate::function(seed);
        let outcome = std::panic::catch_unwind(|| disagreement(&source, entry, seed, tolerance));
        let problem = outcome.unwrap_or_else(|_| Some("the compiler panicked".into()))?;
        Some(format!("seed {seed}: {problem}\n{source}"))
    });
    let failures: Vec<_> = failures.collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

fn disagreement(function: &str, entry: &str, seed: u64, tolerance: f64) -> Option<String> {
    let options = Options {
        entry: Some(entry.into()),
        engine: if seed.is_multiple_of(2) { Engine::Vm } else { Engine::Native },
        optimise: seed % 4 < 2,
        ..Options::default()
    };
    let text = &format!("{function}{HARNESS}");
    let program = othala::compile(Root::Source { path: Path::new("f.fut"), text }, &options);
    let program = program.unwrap_or_else(|error| panic!("{error}"));
    [1i64, 3, 9].into_iter().find_map(|size| {
        let results = program.call(entry, &[Value::from(size)]).unwrap();
        let answers: Vec<f64> = results.iter().map(|it| it.as_scalar().unwrap()).collect();
        let is_close = |it: &f64| (it - answers[0]).abs() <= tolerance * (1.0 + answers[0].abs());
        (!answers.iter().all(is_close)).then(|| format!("at size {size}, {answers:?}"))
    })
}

#[test]
fn nested_loops_that_update_in_place_need_memory_for_their_rounds_only() {
    let source = "
        def table (n: i64) (x: f64) =
          let t = loop t = replicate n (replicate n x) for i in 1..<n do
                    loop t for j in 1..<n do
                      if (i + j) % 7 == 0 then t else t with [i, j] = f64.sin (t[i - 1, j] * t[i, j - 1])
          in t[n - 1, n - 1]
        def main (n: i64) = vjp (table n) 0.9 1";
    let program = othala::Program::from_source(source).unwrap();
    let bytes = |n: i64| program.measure("main", &[n.into()]).unwrap().stats.bytes_allocated;
    let (small, large) = (bytes(80), bytes(320));
    assert!(large < 20 * small, "16 times the rounds take {large} bytes instead of {small}");
}
