//! Source files as people save them, imports, and programs at and past the limits.

use expect_test::expect;

use crate::support::Project;

fn project(source: impl AsRef<[u8]>) -> Project {
    Project::new(source).capped()
}

#[test]
fn editors_may_save_a_file_as_they_like() {
    let source =
        "\u{FEFF}-- größe\r\ndef main (größe: i32)\t(λ: i32) =\r\n\t[größe, λ,] -- the end";
    for source in [source, &source.replace('\n', "")] {
        assert_eq!(project(source).run("", "1 -- one\r2").success(), "[1i32, 2i32]\n");
    }
}

#[test]
fn text_that_is_not_utf8_is_refused_by_name() {
    let program = project("import \"old\"").file("old.fut", b"def x = 1\n-- caf\xE9\n");
    expect![[r#"
        error[syntax/not-utf8]: old.fut is not UTF-8 text
         |
         = note: line 2 has the byte 0xE9
         = help: save the file with the UTF-8 encoding"#]]
    .assert_eq(program.check().failure(1, "syntax/not-utf8"));
}

#[test]
fn two_paths_to_one_file_give_one_module() {
    let program =
        project("import \"lib/make\"\nimport \"./lib/../t\"\ndef main (x: i32) = m.get (make x)")
            .file("lib/make.fut", "import \"../t\"\ndef make = m.put")
            .file(
                "t.fut",
                "module m : { type t  val put : i32 -> t  val get : t -> i32 } =
               { type t = i32  def put (x: i32) = x  def get (x: i32) = x + 1 }",
            );
    assert_eq!(program.run("", "1").success(), "2i32\n");
}

#[test]
fn the_prelude_can_be_imported_by_path() {
    let program = project("module a = import \"/prelude/array\"\ndef main (n: i64) = a.iota n");
    assert_eq!(program.run("", "2").success(), "[0i64, 1i64]\n");
}

#[test]
fn a_missing_import_is_a_type_error() {
    expect![[r#"
        error[type/missing-import]: cannot import lib/gone.fut
         --> main.fut:1:8
          |
        1 | import "lib/gone"
          |        ^^^^^^^^^^ No such file or directory (os error 2)
          |
          = note: a path is relative to the importing file, and leaves out `.fut`"#]]
    .assert_eq(project("import \"lib/gone\"").check().failure(1, "type/missing-import"));
}

#[test]
fn an_import_cycle_is_named() {
    let program =
        project("import \"a\"").file("a.fut", "import \"b\"").file("b.fut", "import \"a\"");
    expect![[r#"
        error[type/import-cycle]: files import each other: a.fut -> b.fut -> a.fut
         --> a.fut:1:8
          |
        1 | import "b"
          |        ^^^ imports b.fut
          |
         ::: b.fut:1:8
          |
        1 | import "a"
          |        --- imports a.fut"#]]
    .assert_eq(program.check().failure(1, "type/import-cycle"));
    project("import \"main\"").check().failure(1, "type/import-cycle");
}

#[test]
fn long_chains_are_within_the_limits() {
    let lets = format!("def main (x: i32) = {} in x", "let x = x + 1 ".repeat(20_000));
    assert_eq!(project(lets).run("", "1").success(), "20001i32\n");
    let sum = format!("def main (x: i32) = x{}", " + x".repeat(4_999));
    assert_eq!(project(sum).run("", "2").success(), "10000i32\n");
}

#[test]
fn the_longest_chain_that_parses_also_compiles() {
    let program = project(format!("def main (x: i32) = x{}", " + x".repeat(99_990)));
    assert_eq!(program.run("--engine vm -O0", "1").success(), "99991i32\n");
}

#[test]
fn a_diagnostic_about_a_huge_line_is_short() {
    let program = project(format!("def x = ({} def", "1, ".repeat(10_000) + "1"));
    assert!(program.check().failure(1, "syntax/unexpected-token").len() < 1000);
}

#[test]
fn nesting_past_the_limit_is_refused() {
    for (start, repeated) in [
        ("def x = ", "("),
        ("def x = ", "- "),
        ("def x = ", "a + "),
        ("def x = a", "[0]"),
        ("def x = do { ", "if a then "),
        ("def f ", "("),
        ("type t = ", "[]"),
        ("type t = ", "a -> "),
        ("#[", "a("),
        ("", "module m = { "),
        ("module type t = ", "{ include "),
        ("open m", " m"),
    ] {
        let program = project(format!("{start}{}", repeated.repeat(110_000)));
        assert!(program.check().failure(1, "syntax/too-deep").len() < 2000, "{repeated}");
    }
}

#[test]
fn modules_that_double_at_every_level_are_refused() {
    let levels: String =
        (0..40).map(|i| format!("module f{} (M: T) = f{i} (f{i} M)\n", i + 1)).collect();
    for first in ["M", "{ def x = M.x + 1 }"] {
        let program = project(format!(
            "module type T = {{ val x : i32 }}
             module f0 (M: T) = {first}
             {levels}
             module m = f40 {{ def x = 0i32 }}
             def main = m.x"
        ));
        program.run("", "").failure(1, "type/cannot-specialise");
    }
}

#[test]
fn an_array_has_at_most_255_dimensions() {
    let nested = |rank| format!("{}x{}", "[".repeat(rank), "]".repeat(rank));
    let run = |rank| project(format!("def main (x: bool) = {}", nested(rank))).run("", "true");
    assert_eq!(run(255).success().trim(), nested(255).replace('x', "true"));
    assert!(run(256).failure(1, "type/cannot-specialise").contains("255 dimensions"));
}

#[test]
fn thousands_of_checked_values_may_be_live_at_once() {
    let loads: String = (0..2_500).map(|i| format!("let x{i} = xs[(n + {i}) % 3]\n")).collect();
    let terms: String = (0..2_500).map(|i| format!(" + x{i} * x{}", 2_499 - i)).collect();
    let program = project(format!("def main (xs: []i32) (n: i64) = {loads} in 0{terms}"));
    assert_eq!(program.run("--target base -O0", "[2, 2, 2] 0").success(), "10000i32\n");
}
