//! `othala build`.

use crate::support::Project;

#[test]
fn the_executable_needs_no_source() {
    let project = Project::new("")
        .file(
            "src/app.fut",
            "import \"lib/make\"\nimport \"../src/t\"
             def main (x: i64) = m.get (make x) * (#[param(scale)] 1)
             entry at (xs: []i32) (i: i64) = xs[i]",
        )
        .file("src/app.fut.tuning", "scale=10")
        .file("src/lib/make.fut", "import \"../t\"\ndef make = m.put")
        .file(
            "src/t.fut",
            "module m : { type t  val put : i64 -> t  val get : t -> i64 } =
               { type t = i64  def put (x: i64) = x  def get (x: i64) = x + 1 }",
        );
    project.shell("cd src && othala build app.fut && mv app .. && cd .. && rm -r src").success();
    assert_eq!(project.shell("echo 1 | PATH= ./app").success(), "20i64\n");
    assert_eq!(project.shell("./app -e at --target base -r 2 '[5, 6]' 1").success(), "6i32\n");
    assert_eq!(project.shell("./app --param scale=3 1").success(), "6i64\n");
    project.shell("./app --param scales=3 1").failure(2, "input/bad-option");
    let failed = project.shell("./app -e at '[5]' 1");
    assert!(failed.failure(3, "run/index-out-of-bounds").contains("app.fut:4"));
}

#[test]
#[cfg(target_os = "linux")]
fn the_executable_can_be_stripped() {
    let script = "othala build main.fut && strip main && ./main 1";
    assert_eq!(Project::new("def main (x: i32) = x + 1").shell(script).success(), "2i32\n");
}

#[test]
fn a_syntax_tree_can_be_built() {
    let script = "othala check main.fut --emit-ast > tree.json && othala build tree.json -o exe";
    let outcome = Project::new("def main (x: i32) = x + 1").shell(&format!("{script} && ./exe 1"));
    assert_eq!(outcome.success(), "2i32\n");
}

#[test]
fn nothing_is_written_for_a_bad_program_or_over_a_source() {
    let project = Project::new("def main = 1i32").file("bad.fut", "def main = (");
    project.othala("build bad.fut -o exe", "").failure(1, "syntax/unexpected-token");
    assert!(!project.path("exe").exists());
    project.othala("build main.fut -o ./main.fut", "").failure(2, "input/bad-option");
    assert_eq!(project.run("", "").success(), "1i32\n");
}
