//! Tests of the checker: the types that it infers, the HIR that it builds and what it reports.

mod dumps;
mod errors;
mod modules;
mod robustness;
mod sizes;
mod types;

use std::path::Path;

use expect_test::Expect;
use itertools::Itertools;

use super::Checker;
use crate::ast::{self, Root};
use crate::diagnostics::{Diagnostic, SourceMap};
use crate::hir::show::Show;
use crate::hir::{Item, Program, ValueKind};

fn load(text: &str) -> (Result<ast::Program, Vec<Diagnostic>>, SourceMap) {
    let mut sources = SourceMap::default();
    (ast::load(Root::Source { path: Path::new("test.fut"), text }, &mut sources), sources)
}

fn render(diagnostics: &[Diagnostic], sources: &SourceMap) -> String {
    diagnostics
        .iter()
        .map(|diagnostic| diagnostic.render(sources).trim_end().to_owned() + "\n")
        .join("")
}

fn parsed(text: &str) -> (ast::Program, SourceMap) {
    let (ast, sources) = load(text);
    (ast.unwrap_or_else(|errors| panic!("{}", render(&errors, &sources))), sources)
}

/// The program, and those of its items that are not the prelude's.
fn accepted(text: &str) -> (Program, Vec<Item>) {
    let (ast, sources) = parsed(text);
    let (program, _) =
        super::check(&ast).unwrap_or_else(|errors| panic!("{}", render(&errors, &sources)));
    let is_own = |item: &Item| match *item {
        Item::Value(value) => !sources[program[value].span.file].is_builtin,
        Item::Application(_) => true,
    };
    let items = program.order.iter().copied().filter(is_own).collect();
    (program, items)
}

/// Compares the type of each definition.
fn check_types(text: &str, expected: Expect) {
    let (program, items) = accepted(text);
    let types = items.into_iter().filter_map(|item| {
        let Item::Value(value) = item else { return None };
        let (value, mut show) = (&program[value], Show::new(&program));
        let params = show.scheme_params(&value.scheme);
        let is_definition = matches!(value.kind, ValueKind::Definition(_));
        is_definition.then(|| format!("{}{params} : {}\n", value.name, show.ty(value.scheme.ty)))
    });
    expected.assert_eq(&types.collect::<String>());
}

fn check_dump(text: &str, expected: Expect) {
    let (program, items) = accepted(text);
    expected.assert_eq(&items.into_iter().map(|item| program.show_item(item) + "\n").join(""));
}

/// The errors of a program, or its warnings if it has none.
fn diagnostics(text: &str) -> (Vec<Diagnostic>, SourceMap) {
    let (ast, sources) = parsed(text);
    (super::check(&ast).map_or_else(|errors| errors, |(_, warnings)| warnings), sources)
}

fn check_report(text: &str, expected: Expect) {
    let (diagnostics, sources) = diagnostics(text);
    assert!(!diagnostics.is_empty(), "nothing is reported");
    expected.assert_eq(&render(&diagnostics, &sources));
}

/// Checks that `text` earns just the errors with these codes, less their phase.
#[track_caller]
fn rejects(text: &str, codes: &[&str]) {
    let (diagnostics, sources) = diagnostics(text);
    let found =
        diagnostics.iter().filter_map(|error| Some(error.code.split_once('/')?.1)).collect_vec();
    assert_eq!(found, codes, "{text}\n{}", render(&diagnostics, &sources));
}

#[test]
fn all_of_the_prelude_is_well_typed() {
    let (ast, sources) = parsed("");
    let mut checker = Checker::new(&ast);
    checker.files();
    (0..checker.deferred.len()).for_each(|index| _ = checker.force(index));
    let (program, _) =
        checker.finish().unwrap_or_else(|errors| panic!("{}", render(&errors, &sources)));
    assert!(program.order.len() > 50);
}

#[test]
fn only_what_is_mentioned_of_the_prelude_is_read() {
    assert!(accepted("").0.values.is_empty());
    let (program, _) = accepted("def f (xs: []i32) = length xs");
    assert_eq!(program.values.values().map(|value| &value.name).collect_vec(), ["f", "length"]);
}
