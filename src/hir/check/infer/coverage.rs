//! Finds a value that none of some patterns matches.
//!
//! The patterns are rows of a matrix, which is split on its first column: once for each
//! constructor if the column names them all, and otherwise for one that it does not name.

use std::iter::repeat_n;

use itertools::Itertools;

use crate::hir::show::record;
use crate::hir::{Name, PatId, PatKind, Program, Type, TypeId};
use crate::primitive::Scalar;

/// The patterns still to match, last one first. `None` matches anything.
type Row = Vec<Option<PatId>>;

/// One way to build a value.
#[derive(PartialEq)]
enum Head {
    Literal(Scalar),
    Record(Vec<Name>),
    Constructor(Name, usize),
}

/// A pattern for values that escape all of `pats`, if there are any.
pub(super) fn unmatched(program: &Program, pats: &[PatId]) -> Option<String> {
    let rows = pats.iter().map(|&pat| vec![refutable(program, pat)]).collect();
    let example = escape(program, rows, 1)?.pop()?;
    let bare =
        example.strip_prefix("(#").filter(|_| matches!(program[program[pats[0]].ty], Type::Sum(_)));
    Some(bare.map_or(example.clone(), |rest| format!("#{}", &rest[..rest.len() - 1])))
}

/// `pat` without its annotations, or `None` if it has no literal or constructor inside.
fn refutable(program: &Program, pat: PatId) -> Option<PatId> {
    match &program[pat].kind {
        PatKind::Wildcard | PatKind::Var(_) => None,
        &PatKind::Annotated(inner, _) => refutable(program, inner),
        PatKind::Record(fields) => {
            fields.iter().find_map(|field| refutable(program, field.1)).and(Some(pat))
        }
        PatKind::Literal(_) | PatKind::Construct(..) => Some(pat),
    }
}

/// A row of `width` patterns, as text, whose values no row of `rows` matches.
fn escape(program: &Program, rows: Vec<Row>, width: usize) -> Option<Vec<String>> {
    if rows.is_empty() {
        return Some(vec!["_".into(); width]);
    }
    if rows.iter().any(|row| row.iter().all(Option::is_none)) {
        return None;
    }
    let column: Vec<_> = rows.iter().filter_map(|row| row[width - 1]).collect();
    let heads = column.first().and_then(|&pat| heads(program, pat)).unwrap_or_default();
    let unnamed =
        heads.iter().find(|&head| !column.iter().any(|&pat| parts(program, pat, head).is_some()));
    if heads.is_empty() || unnamed.is_some() {
        let rest = rows.into_iter().filter_map(|mut row| row.pop()?.is_none().then_some(row));
        let mut example = escape(program, rest.collect(), width - 1)?;
        example.push(unnamed.map_or("_".into(), |head| head.show(vec!["_".into(); head.arity()])));
        return Some(example);
    }
    heads.iter().find_map(|head| {
        let specialised = rows.iter().filter_map(|row| {
            let mut rest = row[..width - 1].to_vec();
            match row[width - 1] {
                Some(pat) => rest.extend(
                    parts(program, pat, head)?.iter().rev().map(|&part| refutable(program, part)),
                ),
                None => rest.extend(repeat_n(None, head.arity())),
            }
            Some(rest)
        });
        let mut example = escape(program, specialised.collect(), width - 1 + head.arity())?;
        let parts = example.drain(width - 1..).rev().collect();
        example.push(head.show(parts));
        Some(example)
    })
}

/// All the ways to build a value of the type of `pat`, unless there are too many to list.
fn heads(program: &Program, pat: PatId) -> Option<Vec<Head>> {
    match &program[program[pat].ty] {
        Type::Record(fields) => {
            Some(vec![Head::Record(fields.iter().map(|field| field.0.clone()).collect())])
        }
        Type::Sum(variants) => Some(
            variants
                .iter()
                .map(|(name, payload)| Head::Constructor(name.clone(), payload.len()))
                .collect(),
        ),
        _ if program[pat].ty == TypeId::BOOL => {
            Some([true, false].map(|value| Head::Literal(Scalar::bool(value))).into())
        }
        _ => None,
    }
}

/// The patterns inside `pat`, if it matches values built by `head`.
fn parts(program: &Program, pat: PatId, head: &Head) -> Option<Vec<PatId>> {
    match (&program[pat].kind, head) {
        (PatKind::Literal(value), Head::Literal(other)) if value == other => Some(Vec::new()),
        (PatKind::Record(fields), _) => Some(fields.iter().map(|field| field.1).collect()),
        (PatKind::Construct(name, payload), Head::Constructor(other, _)) if name == other => {
            Some(payload.to_vec())
        }
        _ => None,
    }
}

impl Head {
    fn arity(&self) -> usize {
        match self {
            Self::Literal(_) => 0,
            Self::Record(names) => names.len(),
            Self::Constructor(_, arity) => *arity,
        }
    }

    fn show(&self, parts: Vec<String>) -> String {
        match self {
            Self::Literal(value) => value.to_string(),
            Self::Record(names) => {
                record(&names.iter().cloned().zip(parts).collect_vec(), " = ", String::clone)
            }
            Self::Constructor(name, 0) => format!("#{name}"),
            Self::Constructor(name, _) => format!("(#{name} {})", parts.join(" ")),
        }
    }
}
