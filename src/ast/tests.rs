use expect_test::{Expect, expect};
use serde_json::{Value, json};

use super::parser::parse_file;
use super::{File, json};
use crate::diagnostics::{Diagnostic, FileId, SourceFile, SourceMap};

/// Uses every kind of node.
const EVERYTHING: &str = r#"#![results(fresh)]
import "a"
local open import "b\n"
type^ t 'a '~b '^c [n] = (x: *[n]a) -> ?[k].{0: @[k]b, y: #p c ([]a) | #q} -> m.u [n + 1] [] (a, b)
module type s = { #[a] val + 'a : a  type~ t [n]  type u = ()  module m : s  include s } with t = u
module f (p: (x: s) -> s -> s) : s = \(a: s) (b: s) : s -> (g a {} : s)
#[inline] entry (x, _) +^ {a, b: t, c = #[p] #some -1 'x' true} = m.(x.0.y m.+ (.a[0].1) (1 +) (`f` 2))
def g [n] x : t =
  let [m] (a: t) = ([1, 2], {x, y = "s"}, #c ??? (-x) (!x), 0..2..<n, 1...2, 2..>1) :> t
  let h 'a y = \z : t -> assert y (z : t) with [0, 1:, ::2].f = #[trace(a, 1)] (+)
  let a[0].b = loop x for y in a do match y case 0 -> x case _ -> loop x = 0 while x do x
  in if x then a[:] else do {
    var v: t = 0;
    let w = 1;
    for i < n do if v then break; else { v[i].f := w; continue; };
    while v do return v;
    v
  }
"#;

fn parse(source: &str) -> File {
    parse_file(source, FileId::default()).unwrap_or_else(|errors| panic!("{source}\n{errors:?}"))
}

/// Shows how each line groups as an expression.
fn check_grouping(lines: &str, expected: Expect) {
    let print = |line| parse(&format!("def x = {line}")).to_string().replace("def x = ", "");
    expected.assert_eq(&lines.lines().map(print).collect::<String>());
}

fn errors(source: &str) -> String {
    let mut sources = SourceMap::default();
    let file =
        sources.add(SourceFile { path: "a.fut".into(), text: source.into(), is_builtin: false });
    let errors = parse_file(source, file).unwrap_err().into_iter();
    errors.map(|error| Diagnostic::from(error).render(&sources) + "\n").collect()
}

#[test]
fn operators_group_by_their_first_characters() {
    check_grouping(
        "a || b && c == d & e << f + g * h ** i
         a - b - c ** d ** e
         a |> b |> c <| d <| e || f
         a >>= b +. c >-> d
         -a b ** !c d
         a `f` b + c `m.g` d
         a m.+ b m.n.* f c
         a + 1..b..<c * 2 : t
         a with [0] = b + 1 with 0.1 = c |> d
         a + if b then c else d + e : t",
        expect![[r#"
            a || (b && (c == (d & (e << (f + (g * (h ** i)))))))
            (a - b) - ((c ** d) ** e)
            (a |> b) |> (c <| (d <| (e || f)))
            (a >>= (b +. c)) >-> d
            (-(a b)) ** (!(c d))
            (a `f` (b + c)) `m.g` d
            a m.+ (b m.n.* (f c))
            ((a + 1)..b..<(c * 2)) : t
            (a with [0] = (b + 1)) with 0.1 = (c |> d)
            a + (if b then c else (d + e) : t)
        "#]],
    );
}

#[test]
fn brackets_and_dots_depend_on_their_neighbours() {
    check_grouping(
        r"f a[0] [1] (b)[2].c
          a.0.1 + 0.1 * .5
          f (-1) (- x) (-) (x -) (m.- x) (.0)
          f #a #b -1 - -1u8
          #a #b c
          map f \x -> x",
        expect![[r#"
            f a[0] [1] b[2].c
            a.0.1 + (0.1 * .5)
            f (-1) (-x) (-) (x -) (m.- x) (.0)
            ((f (#a) (#b)) - 1) - (-(1u8))
            #a (#b) c
            map f (\x -> x)
        "#]],
    );
}

#[test]
fn statement_keywords_are_names_elsewhere() {
    check_grouping(
        "var break (continue, return)
         do { var var = 1; if a then if b then return var; else x := 2; (var) }",
        expect![[r#"
            var break (continue, return)
            do {
              var var = 1;
              if a then {
                if b then {
                  return var;
                } else {
                  x := 2;
                }
              }
              (var)
            }
        "#]],
    );
}

#[test]
fn a_dump_parses_to_the_same_dump() {
    let dump = parse(EVERYTHING).to_string();
    expect![[r##"
        #![results(fresh)]
        import "a"
        local open (import "b\n")
        type^ t 'a '~b '^c [n] = (x: *[n]a) -> ?[k].{0: @[k]b, y: #p c ([]a) | #q} -> m.u [n + 1] [] (a, b)
        module type s = ({
          #[a] val (+) 'a : a
          type~ t [n]
          type u = ()
          module m : s
          include s
        } with t = u)
        module f (p: ((x: s) -> (s -> s))) : s = (\(a: s) -> (\(b: s) : s -> (((g a) {
        }) : s)))
        #[inline] entry (+^) (x, _) {a = a, b = (b: t), c = (#[p] (#some (-1) 120 true))} = m.(x.0.y m.+ ((.a[0].1) (1 +) (`f` 2)))
        def g [n] x : t =
          let [m] (a: t) = ([1, 2], {x = x, y = "s"}, #c ??? (-x) (!x), 0..2..<n, 1...2, 2..>1) :> t
          let h 'a y = \z : t -> assert y ((z : t) with [0, 1:, ::2].f = (#[trace(a, 1)] (+)))
          let a[0].b =
            loop x for y in a do
              match y
              case 0 -> x
              case _ -> (loop x = 0 while x do x)
          in if x then a[:] else do {
            var v: t = 0;
            let w = 1;
            for i < n do {
              if v then {
                break;
              } else {
                v[i].f := w;
                continue;
              }
            }
            while v do {
              return v;
            }
            (v)
          }
    "##]].assert_eq(&dump);
    assert_eq!(parse(&dump).to_string(), dump);
}

#[test]
fn each_broken_declaration_gets_one_error() {
    let source = "def a = (1, 2\ndef fine = 1\nmodule m = {\n  def b = {x = 1\n  def c = 1..2\n}\n\
                  def d = 1.5i32\ndef e = a \u{A0}+ b\ndef f = \"open\ntype t =";
    expect![[r#"
        error[syntax/unexpected-token]: expected `)`, found `def`
         --> a.fut:2:1
          |
        1 | def a = (1, 2
          |         - to close this
        2 | def fine = 1
          | ^^^ expected `)`
        error[syntax/unexpected-token]: expected `}`, found `def`
         --> a.fut:5:3
          |
        4 |   def b = {x = 1
          |           - to close this
        5 |   def c = 1..2
          |   ^^^ expected `}`
        error[syntax/unexpected-token]: expected `...`, `..<` or `..>`, found `}`
         --> a.fut:6:1
          |
        6 | }
          | ^ expected `...`, `..<` or `..>`
          |
          = help: write `a..<b` to leave `b` out of a range, and `a...b` to include it
        error[syntax/bad-literal]: `1.5i32` has a fraction, which `i32` cannot hold
         --> a.fut:7:9
          |
        7 | def d = 1.5i32
          |         ^^^^^^
        error[syntax/unknown-character]: the character `\u{a0}` (U+00A0) has no meaning here
         --> a.fut:8:11
          |
        8 | def e = a  + b
          |           ^
        error[syntax/bad-literal]: this string has no closing quote
         --> a.fut:9:9
          |
        9 | def f = "open
          |         ^^^^^
        error[syntax/unexpected-token]: expected a type, found the end of the file
          --> a.fut:10:9
           |
        10 | type t =
           |         ^ expected a type
    "#]]
    .assert_eq(&errors(source));
}

#[test]
fn mistakes_in_do_blocks_get_advice() {
    let source = "def a = do { var x = 1; x = 2; x }\ndef b = do { if c then 1 else 2 }\n\
                  def c = do { var x = 1; }\ndef d = do { while c do x := do { break; 1 }; 2 }";
    expect![[r#"
        error[syntax/unexpected-token]: expected `:=` or `}`, found `=`
         --> a.fut:1:27
          |
        1 | def a = do { var x = 1; x = 2; x }
          |                           ^ expected `:=` or `}`
          |
          = help: assign to a `var` with `:=`
        error[syntax/unexpected-token]: expected a statement, found `1`
         --> a.fut:2:24
          |
        2 | def b = do { if c then 1 else 2 }
          |                        ^ expected a statement
          |
          = help: a `do` block ends in its value; put one that starts with `if`, `let` or `{` in parentheses
        error[syntax/unexpected-token]: expected the block's value, found `}`
         --> a.fut:3:25
          |
        3 | def c = do { var x = 1; }
          |                         ^ expected the block's value
          |
          = help: a `do` block ends in its value; put one that starts with `if`, `let` or `{` in parentheses
        error[syntax/jump-outside-loop]: `break` is not in a loop
         --> a.fut:4:35
          |
        4 | def d = do { while c do x := do { break; 1 }; 2 }
          |                                   ^^^^^ no `for` or `while` of this `do` block encloses it
    "#]].assert_eq(&errors(source));
}

#[test]
fn chains_do_not_count_as_nesting() {
    parse(&format!("def x = {} x", "let x = 1 in ".repeat(200_000)));
    parse(&format!("def x = 1{}", " + f a.0".repeat(50_000)));
}

#[test]
fn damaged_source_gives_errors_or_a_tree_that_prints_and_serialises() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..1500 {
        let mut source = EVERYTHING.to_owned();
        let [at, from] = [(); 2].map(|()| random.usize(..source.len() - 8));
        source
            .replace_range(at..at + random.usize(..4), &EVERYTHING[from..from + random.usize(..4)]);
        if let Ok(file) = parse_file(&source, FileId::default()) {
            assert_eq!(parse(&file.to_string()).to_string(), file.to_string());
            assert_eq!(json::read(&json::write(&source, &file)), Ok((source, file)));
        } else {
            assert!(errors(&source).starts_with("error[syntax/"));
        }
    }
}

#[test]
fn json_that_the_parser_could_not_have_made_is_refused() {
    let source = "def é = do { while c do break; f (1, 2) }";
    let tree: Value = serde_json::from_str(&json::write(source, &parse(source))).unwrap();
    let damage = [
        ("/version", json!(2)),
        ("/ast/decls/0/kind/def/body", json!(99)),
        ("/ast/exprs/4/kind/tuple/0", json!(6)),
        ("/ast/exprs/4/kind/tuple/0", json!(3)),
        ("/ast/exprs/4/kind/tuple", json!([2])),
        ("/ast/exprs/5/kind/apply/args", json!([])),
        ("/ast/exprs/6/kind/do/stmts", json!([0])),
        ("/ast/exprs/0/span", json!([3, 900])),
        ("/ast/exprs/0/span", json!([3, 2])),
        ("/ast/exprs/0/span", json!([4, 5])),
        ("/ast/exprs/0/kind/name/text", json!("a b")),
        ("/ast/exprs/2/kind/literal/number", json!("1x")),
    ];
    let problems = damage.map(|(path, value)| {
        let mut tree = tree.clone();
        *tree.pointer_mut(path).expect(path) = value;
        json::read(&tree.to_string()).unwrap_err() + "\n"
    });
    expect![[r#"
        it has version 2, and this compiler reads version 1
        `exprs` has no element 99
        element 6 of `exprs` contains itself, or is used twice
        element 3 of `exprs` contains itself, or is used twice
        a tuple has exactly one component
        the list `args` is empty
        a jump is not in a loop
        the span [3, 900] is not a part of the source
        the span [3, 2] is not a part of the source
        the span [4, 5] is not a part of the source
        "a b" is not a name
        `1x` is not a number at line 1 column 330
    "#]]
    .assert_eq(&problems.concat());
}
