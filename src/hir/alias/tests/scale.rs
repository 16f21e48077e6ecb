//! Long definitions, of the shapes that make alias sets grow. The work is counted, not timed.

use itertools::Itertools;

use super::super::Checker;
use super::source;
use crate::Options;
use crate::driver::with_compiler;

#[test]
fn work_is_linear_in_the_length_of_a_chain() {
    for step in [
        "let a[0] = 1",
        "let a = reverse a",
        "let a = if c then a with [0] = 1 else a",
        "let a = if c then map (+ 1) a else a",
        "let a = a |> reverse",
        "let a = loop a for i < 2 do a with [i] = 1",
        "let a = (\\(_: i32) -> a) 0",
        "let a = do { var b = a; for i < 2 do if c then b[i] := 1; else break; b }",
    ] {
        let [short, long] = [100, 400].map(|length| {
            let steps = std::iter::repeat_n(step, length).join("\n");
            work(&format!("def main (c: bool) (a: *[2]i32) : *[2]i32 = {steps} in a with [1] = 2"))
        });
        assert!(
            long <= 5 * short,
            "`{step}` takes {short} steps, and four times as many take {long}"
        );
    }
}

/// The sets that checking `main` makes or visits.
fn work(text: &str) -> usize {
    let work = with_compiler(&Options::default(), |compiler| {
        let (checked, mut work) = (compiler.check_types(source(text))?, 0);
        let checker = Checker::new(&checked.hir, &checked.warnings.sources, false);
        checker.run(|checker, _| work = checker.body.graph.work).unwrap();
        Ok(work)
    });
    work.unwrap()
}
