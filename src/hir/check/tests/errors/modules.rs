//! What is reported about modules.

use expect_test::expect;

use super::super::check_report;

#[test]
fn missing_part() {
    check_report(
        "module m : {val length : i64 type t} = {def lenght = 1i64}",
        expect![[r#"
        error[type/module-mismatch]: the module has no type `t`
         --> test.fut:1:8
          |
        1 | module m : {val length : i64 type t} = {def lenght = 1i64}
          |        ^                          - specified here
          |        |
          |        this module does not match its module type
        error[type/module-mismatch]: the module has no name `length`
         --> test.fut:1:8
          |
        1 | module m : {val length : i64 type t} = {def lenght = 1i64}
          |        ^        ------ specified here
          |        |
          |        this module does not match its module type
          |
          = help: it has `lenght`; is that misspelt?
    "#]],
    );
}

#[test]
fn part_of_the_wrong_kind() {
    check_report(
        "module m : {val x : i8} = {module x = {}}",
        expect![[r#"
        error[type/module-mismatch]: `x` must be a value, but is a module
         --> test.fut:1:8
          |
        1 | module m : {val x : i8} = {module x = {}}
          |        ^        - specified here
          |        |
          |        this module does not match its module type
    "#]],
    );
}

#[test]
fn wrong_type() {
    check_report(
        "module m : {val f [n] : [n]bool -> [n]bool} = {def f = filter id}",
        expect![[r#"
            error[type/module-mismatch]: `f` has the wrong type
             --> test.fut:1:8
              |
            1 | module m : {val f [n] : [n]bool -> [n]bool} = {def f = filter id}
              |        ^        -                                  - defined here
              |        |        |
              |        |        specified here
              |        this module does not match its module type
              |
              = note: expected `[n] : [n]bool -> [n]bool`
                         found `[d₁] : [d₁]bool -> ?[d₂].[d₂]bool`
        "#]],
    );
}

#[test]
fn wrong_definition() {
    check_report(
        "module m : {type t = i8} = {type t = u8}",
        expect![[r#"
        error[type/module-mismatch]: `t` has the wrong definition
         --> test.fut:1:8
          |
        1 | module m : {type t = i8} = {type t = u8}
          |        ^         -               - defined here
          |        |         |
          |        |         specified here
          |        this module does not match its module type
          |
          = note: expected `i8`
                     found `u8`
    "#]],
    );
}

#[test]
fn wrong_abstract_types() {
    check_report(
        "\
module m : {type a 't type b type c [n]} =
  {type a = i8 type~ b = []i8 type c [n] = [n + 1]i8}",
        expect![[r#"
            error[type/module-mismatch]: `a` has the wrong parameters
             --> test.fut:1:8
              |
            1 | module m : {type a 't type b type c [n]} =
              |        ^         - specified here
              |        |
              |        this module does not match its module type
            2 |   {type a = i8 type~ b = []i8 type c [n] = [n + 1]i8}
              |         - defined here
              |
              = note: expected `'t`
                         found ``
            error[type/module-mismatch]: `b` may hide sizes, which its specification does not allow
             --> test.fut:1:8
              |
            1 | module m : {type a 't type b type c [n]} =
              |        ^                   - specified here
              |        |
              |        this module does not match its module type
            2 |   {type a = i8 type~ b = []i8 type c [n] = [n + 1]i8}
              |                      - defined here
              |
              = help: specify it with `type~`
            error[type/module-mismatch]: the size `n` cannot be read from a value of type `c`
             --> test.fut:1:8
              |
            1 | module m : {type a 't type b type c [n]} =
              |        ^                          - specified here
              |        |
              |        this module does not match its module type
            2 |   {type a = i8 type~ b = []i8 type c [n] = [n + 1]i8}
              |                                    - defined here
              |
              = help: add an array that shows it, such as a `[n]()`
        "#]],
    );
}

#[test]
fn size_lifted_constant() {
    check_report(
        "module m : {type~ t val x : t} = {type~ t = []i8 def x = [1i8]}",
        expect![[r#"
        error[type/module-mismatch]: the constant `x` has a type that hides its sizes
         --> test.fut:1:8
          |
        1 | module m : {type~ t val x : t} = {type~ t = []i8 def x = [1i8]}
          |        ^                - specified here             - defined here
          |        |
          |        this module does not match its module type
          |
          = help: make it a function, with the parameter `()` if need be
    "#]],
    );
}

#[test]
fn refinement() {
    check_report(
        "\
module type a = {type t 'a} with t = i8
module type b = {} with t = i8",
        expect![[r#"
            error[type/refinement]: the abstract type `t` has the parameters `'a`
             --> test.fut:1:34
              |
            1 | module type a = {type t 'a} with t = i8
              |                                  ^ its definition must have the same
            error[type/refinement]: the module type has no abstract type `t`
             --> test.fut:2:25
              |
            2 | module type b = {} with t = i8
              |                         ^ `with` can only define an abstract type
        "#]],
    );
}

#[test]
fn too_many_constructors_or_names() {
    let constructors = (0..=crate::hir::MAX_CONSTRUCTORS).map(|index| format!("#c{index}"));
    let doublings =
        (0..40).map(|i| format!("module type m{} = {{module a: m{i} module b: m{i}}}\n", i + 1));
    let programs = [
        format!("type t = {}", constructors.collect::<Vec<_>>().join(" | ")),
        format!("module type m0 = {{}}\n{}", doublings.collect::<String>()),
    ];
    let errors = programs.iter().flat_map(|text| super::super::diagnostics(text).0);
    let words =
        errors.map(|error| format!("{}: {}; {}\n", error.code, error.message, error.notes[0]));
    expect![[r#"
        type/too-large: this sum has too many constructors; a sum may have 256
        type/too-large: the modules of this program are too large; module types and applications may give 500000 names in all
    "#]].assert_eq(&words.collect::<String>());
}
