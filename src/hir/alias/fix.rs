//! Where a `copy` goes, and the edit of the source that puts it there.

use super::layout::Layouts;
use crate::diagnostics::{SourceMap, Span};
use crate::hir::{ExprId, ExprKind, Liftedness, Program, Type, TypeId, VarId, is_tuple, show};

/// A value that can be replaced by a copy.
#[derive(Clone, Copy, Debug)]
pub(super) enum Site {
    Expr(ExprId),
    /// The field of a record, which may be written as just its name.
    Field(ExprId),
    /// The source of this update, which may be written `let a[i] = v` or `a[i] := v`.
    UpdateSource(ExprId),
    /// A variable in the pattern of this `loop`, which has no initial value written.
    ImplicitStart {
        code: ExprId,
        var: ExprId,
    },
    /// A `var`, before the loop statement with this span.
    BeforeLoop(VarId, Span),
}

impl Site {
    /// The smallest part of `expr` that gives one of its leaves.
    pub(super) fn leaf_of(program: &Program, layouts: &Layouts, expr: ExprId, leaf: usize) -> Self {
        match &program[expr].kind {
            &(ExprKind::Let(_, inner)
            | ExprKind::Ascribe(inner, _)
            | ExprKind::Attributed(_, inner)) => Self::leaf_of(program, layouts, inner, leaf),
            ExprKind::Record(fields) => {
                let (position, leaf) = layouts.part_with(program[expr].ty, leaf);
                let Type::Record(sorted) = &program[layouts.strip(program[expr].ty)] else {
                    unreachable!("a record has a record type")
                };
                let &(_, field) = fields
                    .iter()
                    .find(|field| field.0 == sorted[position].0)
                    .expect("every field is written");
                match Self::leaf_of(program, layouts, field, leaf) {
                    Self::Expr(part) if part == field && !is_tuple(sorted) => Self::Field(field),
                    site => site,
                }
            }
            _ => Self::Expr(expr),
        }
    }

    /// The span and the type of what is copied.
    pub(super) fn value(self, program: &Program) -> (Span, TypeId) {
        let expr = match self {
            Self::Expr(expr) | Self::Field(expr) | Self::ImplicitStart { var: expr, .. } => expr,
            Self::UpdateSource(update) => update_parts(program, update).0,
            Self::BeforeLoop(var, _) => return (program[var].span, program[var].ty),
        };
        (program[expr].span, program[expr].ty)
    }

    pub(super) fn is_copyable(self, program: &Program, sources: &SourceMap) -> bool {
        match self {
            // A `var` that may change its size has one size at any moment.
            Self::BeforeLoop(..) => true,
            Self::Expr(expr) if is_assignment(program, sources, expr) => false,
            _ => program.liftedness(self.value(program).1) == Liftedness::Unlifted,
        }
    }

    /// The edits that insert the copy, if the source is at hand.
    pub(super) fn edits(
        self,
        program: &Program,
        sources: &SourceMap,
    ) -> Option<Vec<(Span, String)>> {
        let (span, _) = self.value(program);
        let text = &sources[span.file].text;
        let (before, written, after) =
            (text.get(..span.range().start)?, text.get(span.range())?, &text[span.range().end..]);
        let insert = |at: u32, text: String| (Span { start: at, end: at, ..span }, text);
        let wrap = |is_operand: bool| {
            let (open, close) = (usize::from(!is_atom(written)), usize::from(is_operand));
            let start =
                insert(span.start, format!("{}copy {}", "(".repeat(close), "(".repeat(open)));
            let end =
                Some(insert(span.end, ")".repeat(open + close))).filter(|edit| !edit.1.is_empty());
            [start].into_iter().chain(end).collect()
        };
        Some(match self {
            Self::Field(_) if before.trim_end().ends_with(['{', ',']) => {
                vec![insert(span.end, format!(" = copy {written}"))]
            }
            Self::Expr(_) | Self::Field(_) => wrap(needs_parentheses(before, after)),
            Self::UpdateSource(update) if is_assignment(program, sources, update) => {
                let link = text.get(
                    span.range().end..program[update_parts(program, update).1].span.range().start,
                )?;
                let (dot, assignment) = (u32::from(after.starts_with('.')), link.rfind(":="));
                let sign = if assignment.is_some() { ":=" } else { "=" };
                let start = (
                    Span { start: span.end, end: span.end + dot, ..span },
                    format!(" {sign} copy {written} with "),
                );
                let colon = assignment.map(|at| span.end + at as u32);
                [start]
                    .into_iter()
                    .chain(colon.map(|at| (Span { start: at, end: at + 1, ..span }, String::new())))
                    .collect()
            }
            Self::UpdateSource(_) => wrap(false),
            Self::ImplicitStart { code, var } => {
                let ExprKind::Loop(code) = &program[code].kind else {
                    unreachable!("only a loop has a start")
                };
                // The span of a pattern leaves out the parentheses around it.
                let rest = text.get(program[code.pat].span.range().end..)?;
                let parentheses =
                    rest.strip_suffix(rest.trim_start_matches([')', ' ']))?.trim_end();
                let end = program[code.pat].span.end + parentheses.len() as u32;
                vec![insert(end, format!(" = {}", with_copy(program, code.init, var)))]
            }
            Self::BeforeLoop(var, statement) => {
                let assignment = format!("{0} := copy {0}; ", program[var].name);
                match text.get(..statement.range().start)?.trim_end().ends_with([';', '{', '}']) {
                    true => vec![insert(statement.start, assignment)],
                    false => vec![
                        insert(statement.start, format!("{{ {assignment}")),
                        insert(statement.end, " }".into()),
                    ],
                }
            }
        })
    }
}

/// The source and the value of an update.
fn update_parts(program: &Program, update: ExprId) -> (ExprId, ExprId) {
    let ExprKind::Update { source, value, .. } = program[update].kind else {
        unreachable!("it is an update")
    };
    (source, value)
}

/// Whether `expr` is an update that is written `let a[i] = v` or `a[i] := v`.
fn is_assignment(program: &Program, sources: &SourceMap, expr: ExprId) -> bool {
    let ExprKind::Update { source, .. } = program[expr].kind else { return false };
    let span = program[source].span;
    sources[span.file]
        .text
        .get(span.range().end..)
        .is_some_and(|after| after.starts_with(['[', '.']))
}

/// Whether `text` can be an argument as it stands: it has no space or operator outside brackets.
fn is_atom(text: &str) -> bool {
    let mut depth = 0;
    text.chars().all(|c| {
        depth += i32::from("([{".contains(c)) - i32::from(")]}".contains(c));
        depth > 0 || c.is_alphanumeric() || "_'.)]}".contains(c)
    }) && !text.contains("..")
}

/// Whether an application between these two texts would be torn apart by its neighbours.
fn needs_parentheses(before: &str, after: &str) -> bool {
    let is_word = |c: char| c.is_alphanumeric() || "_'".contains(c);
    let before = before.trim_end();
    let word = &before[before.trim_end_matches(is_word).len()..];
    let follows_operand = before.ends_with([')', ']', '}', '"'])
        || !matches!(word, "" | "in" | "then" | "else" | "do" | "match" | "return");
    follows_operand || after.starts_with(['[', '.'])
}

/// Writes the variables and records that a loop's pattern stands for, with a copy of `copied`.
fn with_copy(program: &Program, expr: ExprId, copied: ExprId) -> String {
    let copy = if expr == copied { "copy " } else { "" };
    match &program[expr].kind {
        &ExprKind::Var(var) => format!("{copy}{}", program[var].name),
        ExprKind::Record(fields) => {
            show::record(fields, " = ", |&field| with_copy(program, field, copied))
        }
        &ExprKind::Ascribe(inner, _) => with_copy(program, inner, copied),
        _ => unreachable!("a pattern that gives its own initial value has only names and records"),
    }
}
