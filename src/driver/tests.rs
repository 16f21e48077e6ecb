use std::path::Path;

use expect_test::expect;
use itertools::Itertools;

use super::passes::{self, Need, Pass};
use super::test_block::{Tests, mismatch};
use super::{Options, Root, with_compiler};

/// The names of the passes that run.
fn run(list: &[Pass], options: &Options) -> Vec<&'static str> {
    let outcome = with_compiler(&Options::default(), |compiler| {
        let root = Root::Source { path: Path::new("a.fut"), text: "def main (x: i32) = x" };
        let checked = compiler.check(root)?;
        let (mir, _) = compiler.specialise(&checked)?;
        let (mut program, mut names) = (compiler.build(&mir, options.lowering)?, Vec::new());
        passes::run(list, &mut program, options, |name, _| {
            names.push(name);
            Ok(())
        })?;
        Ok(names)
    });
    outcome.unwrap()
}

#[test]
fn options_select_passes() {
    let list = [("a", Need::Required), ("b", Need::Optional), ("c", Need::Experimental)];
    let list = list.map(|(name, need)| Pass { name, need, run: |_| {} });
    let enabled = Options { enabled_passes: vec!["c".into()], ..Options::default() };
    assert_eq!(run(&list, &Options::default()), ["a", "b"]);
    assert_eq!(run(&list, &enabled), ["a", "b", "c"]);
    assert_eq!(
        run(&list, &Options { disabled_passes: vec!["b".into()], ..enabled.clone() }),
        ["a", "c"]
    );
    assert_eq!(run(&list, &Options { optimise: false, ..enabled }), ["a"]);
}

#[test]
#[cfg(debug_assertions)]
#[should_panic(expected = "malformed after `forget_results`")]
fn a_pass_that_breaks_the_program_is_named() {
    let forget_results =
        |program: &mut crate::join_ir::Program| program.functions[0].signature.results.clear();
    run(
        &[Pass { name: "forget_results", need: Need::Required, run: forget_results }],
        &Options::default(),
    );
}

#[test]
fn test_blocks_are_read() {
    let tests = Tests::parse(
        r#"-- A description, with input { 0 }.
-- ==
-- tags { slow no_gpu }
-- input { "}" [1,
--   2] } output @ data/out
-- -- input { 9 }
-- entry: f g
-- "big" compiled random input { [9]i32 } auto output
-- structure gpu { SegMap 1 }
-- warning: unused

-- ==
-- script input { f {a = 1} } error: bounds
-- input @in
"#,
    )
    .unwrap();
    assert_eq!(
        (tests.tags.join(" "), tests.warnings.join(" ")),
        ("slow no_gpu".into(), "unused".into())
    );
    expect![[r#"
        Case { entry: "main", name: None, tags: [], input: Values(Inline(" \"}\" [1,\n   2] ")), expected: Values(File("data/out")) }
        Case { entry: "f", name: Some("big"), tags: ["compiled"], input: Random(Inline(" [9]i32 ")), expected: Auto }
        Case { entry: "g", name: Some("big"), tags: ["compiled"], input: Random(Inline(" [9]i32 ")), expected: Auto }
        Case { entry: "main", name: None, tags: [], input: Script(Inline(" f {a = 1} ")), expected: Error("bounds") }
        Case { entry: "main", name: None, tags: [], input: Values(File("in")), expected: Success }
    "#]].assert_eq(&tests.cases.iter().map(|case| format!("{case:?}\n")).join(""));
    assert_eq!(Tests::parse("-- ==\n-- error: type/").unwrap().rejection.unwrap(), "type/");
    assert!(Tests::parse("-- ==\n-- input { 1").is_err());
}

#[test]
fn only_floats_have_a_tolerance() {
    assert_eq!(mismatch(&[vec![1.001, f64::NAN].into()], &[vec![1.0, -f64::NAN].into()]), None);
    assert!(mismatch(&[1.01.into()], &[1.0.into()]).is_some());
    assert!(mismatch(&[10_001.into()], &[10_000.into()]).is_some());
    assert!(mismatch(&[1.into()], &[vec![1].into()]).is_some());
}
