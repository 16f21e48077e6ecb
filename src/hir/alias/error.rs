//! The checker's errors as facts, and their wording.

use itertools::Itertools;

use super::fix::Site;
use super::ownership::{Boundary, Obstacle};
use super::signature::Mismatch;
use crate::diagnostics::{Diagnostic, SourceMap, Span};
use crate::hir::{AbstractId, Name, Program, ValueId};

/// A longer chain of names is shown by its two ends.
const MAX_NAMES: usize = 8;

pub(super) struct Error {
    pub subject: Subject,
    pub problem: Problem,
    pub chains: Vec<Chain>,
    /// Where a `copy` mends it.
    pub site: Option<Site>,
}

/// A value, by the user's name for it if it has one.
pub(super) struct Subject {
    pub name: Option<String>,
    pub span: Span,
}

/// How a value came to alias `source`.
pub(super) struct Chain {
    pub source: Subject,
    pub links: Vec<Link>,
}

pub(super) struct Link {
    pub via: Via,
    pub span: Span,
}

#[derive(PartialEq)]
pub(super) enum Via {
    Name(String),
    View,
    Call(Option<Name>),
    Branch,
    Closure,
    Loop,
}

pub(super) enum Problem {
    /// The subject shares storage with `other`, which is consumed or must be fresh.
    Conflict {
        conflict: Conflict,
        other: Subject,
    },
    /// The subject aliases `source`, which is not this code's to give away.
    Unowned {
        demand: Demand,
        obstacle: Obstacle,
        source: Subject,
    },
    /// `is_strict` says that it would be a pin without `--strict`.
    ConstantResult {
        constant: ValueId,
        is_strict: bool,
    },
    FreshConstant(ValueId),
    Unsaturated,
    /// `spec` is a `val` and the value that a module gives for it.
    Mismatch {
        mismatch: Mismatch,
        spec: Option<(ValueId, ValueId)>,
    },
    /// A functor needs `part` of its parameter to be unpinned, but it may alias `constant`.
    Requirement {
        part: ValueId,
        constant: ValueId,
        needed_at: Span,
    },
    /// A functor needs the results of a `function` of its parameter to be clean, but they are not.
    NotClean {
        function: ValueId,
        needed_at: Span,
    },
    /// A functor needs the type `ty` of its parameter to hold no array, but it may.
    NotScalar {
        ty: AbstractId,
        needed_at: Span,
    },
}

/// Why a value must be alive, or apart from another.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Conflict {
    /// It is mentioned after the consumption.
    Later,
    /// It is an operand that has run, and is waiting for the others.
    Held,
    /// It is mentioned in a loop that consumes its initial value.
    LoopBody,
    /// It is a `var` that is dead when a round starts.
    NextRound,
    Argument,
    Callee,
    WrittenValue,
    /// It is another field of the record that is updated.
    Sibling,
    InitialValues,
    NextValues,
    FreshResult,
}

/// Why a value must be owned.
#[derive(Clone, Copy)]
pub(super) enum Demand {
    Consume,
    FreshResult,
    /// The next round of a loop consumes it.
    NextRound,
}

impl Error {
    pub(super) fn word(&self, program: &Program, sources: &SourceMap) -> Diagnostic {
        let (mut diagnostic, alternative) = self.state(program);
        let labels = self.chains.iter().flat_map(Chain::labels).unique();
        diagnostic =
            labels.fold(diagnostic, |diagnostic, (span, text)| diagnostic.label(span, text));
        let Some(site) = self.site.filter(|site| site.is_copyable(program, sources)) else {
            return match alternative {
                Some(alternative) => diagnostic.help(alternative),
                None => diagnostic,
            };
        };
        let (span, ty) = site.value(program);
        let written = sources[span.file]
            .text
            .get(span.range())
            .filter(|text| text.len() <= 40 && !text.contains('\n'));
        let copied = written.map_or("this value".into(), |text| format!("`{text}`"));
        let when = match site {
            Site::UpdateSource(_) => "at every update",
            Site::ImplicitStart { .. } | Site::BeforeLoop(..) => "once before the loop",
            Site::Expr(_) | Site::Field(_) => "each time it runs",
        };
        let alternative =
            alternative.map_or(String::new(), |alternative| format!("\nor {alternative}"));
        let message = format!(
            "copy {copied}, at the cost of a whole `{}` {when}{alternative}",
            program.show(ty)
        );
        diagnostic.fix(message, site.edits(program, sources).unwrap_or_default())
    }

    /// The problem without its chains, and a way out that needs no copy.
    fn state(&self, program: &Program) -> (Diagnostic, Option<String>) {
        let (subject, span) = (&self.subject, self.subject.span);
        let name = |value: ValueId| &program[value].name;
        match &self.problem {
            Problem::Conflict { conflict, other } => conflict.state(subject, other),
            &Problem::Unowned { demand, obstacle, ref source } => {
                unowned(program, subject, demand, obstacle, source)
            }
            &Problem::ConstantResult { constant, is_strict } => {
                let message =
                    format!("a function's result aliases the constant `{}`", name(constant));
                let diagnostic = Diagnostic::error("alias/returns-constant", message)
                    .label(span, "this is returned")
                    .label(program[constant].span, "the constant")
                    .note("a caller could take the result for its own, and update the constant");
                let alternative = "declare a fresh result, with `*`, in the interface of the function that gives it";
                (diagnostic, is_strict.then(|| alternative.into()))
            }
            &Problem::FreshConstant(constant) => {
                let message = format!("the constant `{}` is declared fresh", name(constant));
                let diagnostic = Diagnostic::error("alias/fresh-constant", message)
                    .label(span, "all its users share one value, so none can own it");
                (diagnostic, Some("remove the `*`, or give it a parameter such as `()`".into()))
            }
            Problem::Unsaturated => {
                let diagnostic = Diagnostic::error(
                    "alias/partial-application",
                    "a call that consumes an argument gives a function",
                )
                .label(span, "this consumes, and its result may hold a function")
                .note("calling that function twice could update the same array twice");
                (diagnostic, Some("pass all the arguments in one call".into()))
            }
            &Problem::Mismatch { mismatch, spec } => mismatched(program, span, mismatch, spec),
            &Problem::Requirement { part, constant, needed_at } => {
                let message = format!(
                    "this module lets the functor consume the constant `{}`",
                    name(constant)
                );
                let diagnostic = Diagnostic::error("alias/pinned-argument", message)
                    .label(
                        span,
                        format!(
                            "with this argument, what comes from `{}` may alias a constant",
                            name(part)
                        ),
                    )
                    .label(needed_at, "the functor needs to own it here")
                    .label(program[constant].span, "the constant");
                (diagnostic, Some("put a `copy` where the functor needs to own the value".into()))
            }
            &Problem::NotClean { function, needed_at } => {
                let name = name(function);
                let message =
                    format!("the functor is safe only if `{name}` could be declared fresh");
                let diagnostic = Diagnostic::error("alias/unfit-argument", message)
                    .label(
                        span,
                        format!(
                            "with this argument, a result of `{name}` may hold one array twice"
                        ),
                    )
                    .label(needed_at, "the functor needs to own it here");
                (diagnostic, Some("put a `copy` where the functor needs to own the value".into()))
            }
            &Problem::NotScalar { ty, needed_at } => {
                let name = &program[ty].name;
                let message = format!("the functor is safe only if `{name}` holds no array");
                let diagnostic = Diagnostic::error("alias/unfit-argument", message)
                    .label(span, format!("with this argument, `{name}` may hold one"))
                    .label(needed_at, "the functor takes a value of that type for fresh here");
                (diagnostic, Some("put a `copy` where the functor needs a fresh value".into()))
            }
        }
    }
}

impl Conflict {
    fn state(self, subject: &Subject, other: &Subject) -> (Diagnostic, Option<String>) {
        let (it, consumed) = (subject.or("a value"), other.or("an alias of it"));
        let is_same = subject.name.is_some() && subject.name == other.name;
        let cause = if is_same { "it" } else { &consumed };
        let use_after = |message| Diagnostic::error("alias/use-after-consume", message);
        let overlap = |message: &str| Diagnostic::error("alias/overlap", message);
        let (diagnostic, here, there) = match self {
            Self::Later => (
                use_after(format!("{it} is used after {cause} is consumed")),
                "is used here",
                "is consumed here",
            ),
            Self::Held => (
                use_after(format!("{it} is still needed when {cause} is consumed")),
                "runs first, and waits for the other operands",
                "is consumed here",
            ),
            Self::LoopBody => (
                use_after(format!("{it} is used in a loop that consumes {cause}")),
                "is used here",
                "is consumed, because the loop updates its state in place",
            ),
            Self::NextRound => (
                use_after(format!("{it} may have been consumed when a round of the loop starts")),
                "is used here",
                "is consumed here, before that round",
            ),
            Self::Argument => (
                overlap("a consumed argument overlaps another argument"),
                "is passed too",
                "is consumed here",
            ),
            Self::Callee => (
                overlap("a consumed argument overlaps what the function has captured"),
                "is the function",
                "is consumed here",
            ),
            Self::WrittenValue => (
                overlap("an update writes a value that overlaps the array itself"),
                "is written",
                "is updated here",
            ),
            Self::Sibling => (
                overlap("the array that is updated overlaps another field"),
                "is the other field",
                "is updated here",
            ),
            Self::InitialValues => (
                overlap("a loop consumes an initial value that overlaps another"),
                "starts the loop too",
                "is consumed by the loop",
            ),
            Self::NextValues => (
                overlap("the next values of a loop overlap, and the loop consumes one of them"),
                "goes to the next round too",
                "is consumed in the next round",
            ),
            Self::FreshResult => (
                Diagnostic::error(
                    "alias/not-fresh",
                    "the parts of a result that is declared fresh overlap",
                ),
                "is returned here",
                "is returned too",
            ),
        };
        let labels = [(subject, here), (other, there)]
            .map(|(value, text)| (value.span, format!("{} {text}", value.or("this"))));
        let alternative = match self {
            Self::Later => Some("move the use before the consumption, which costs nothing"),
            Self::FreshResult => Some("remove the `*` from the result"),
            _ => None,
        };
        let diagnostic = labels
            .into_iter()
            .fold(diagnostic, |diagnostic, (span, text)| diagnostic.label(span, text));
        (diagnostic, alternative.map(String::from))
    }
}

fn unowned(
    program: &Program,
    subject: &Subject,
    demand: Demand,
    obstacle: Obstacle,
    source: &Subject,
) -> (Diagnostic, Option<String>) {
    let (it, from) = (subject.or("this value"), source.or("this"));
    let (code, message, here) = match demand {
        Demand::Consume => {
            ("alias/not-consumable", format!("{it} cannot be consumed"), "consumed here")
        }
        Demand::NextRound => (
            "alias/not-consumable",
            format!("the next round of the loop cannot consume {it}"),
            "passed to the next round here",
        ),
        Demand::FreshResult => (
            "alias/not-fresh",
            "this result is declared fresh, but may have other names".into(),
            "returned here",
        ),
    };
    let diagnostic = Diagnostic::error(code, message);
    let ((span, reason), alternative) = match obstacle {
        Obstacle::Observed => (
            (source.span, format!("{from} is a parameter that is only observed")),
            Some(format!(
                "declare {} with `*`, which costs nothing if callers can give it up",
                source.or("the parameter")
            )),
        ),
        Obstacle::Constant(constant) | Obstacle::Pinned(constant) => {
            let constant = &program[constant];
            (
                (
                    constant.span,
                    format!("`{}` is a constant, which all its users share", constant.name),
                ),
                None,
            )
        }
        Obstacle::Outside(boundary) => {
            let (place, alternative) = match boundary {
                Boundary::Function => (
                    "the function, which may be called many times",
                    Some("pass it as a consuming parameter"),
                ),
                Boundary::LoopBody => {
                    ("the loop, which may run many rounds", Some("carry it in the loop's state"))
                }
                Boundary::LoopCondition => ("the condition, which runs every round", None),
                Boundary::Size => ("the size, which must not change anything", None),
            };
            (
                (source.span, format!("{from} comes from outside {place}")),
                alternative.map(String::from),
            )
        }
        Obstacle::Tangled => (
            (
                source.span,
                "this abstract value is not declared fresh, so it may hold one array twice".into(),
            ),
            Some("declare that result with `*` in the module type".into()),
        ),
        Obstacle::Unstarred => {
            let label = "the loop consumes it, but its annotation has no `*`";
            return (
                diagnostic.label(subject.span, label),
                Some("add a `*`, or remove the annotation".into()),
            );
        }
    };
    let alternative = match demand {
        Demand::FreshResult => Some(
            "declare the result nonfresh: without `*`, or with `@` under `#![results(fresh)]`"
                .into(),
        ),
        _ => alternative,
    };
    (diagnostic.label(subject.span, here).label(span, reason), alternative)
}

fn mismatched(
    program: &Program,
    span: Span,
    mismatch: Mismatch,
    spec: Option<(ValueId, ValueId)>,
) -> (Diagnostic, Option<String>) {
    let function =
        spec.map_or("this function".into(), |(spec, _)| format!("`{}`", program[spec].name));
    let (fault, expected, help) = match mismatch {
        Mismatch::Consumes => (
            "consumes an argument".into(),
            "a function that only observes is expected",
            "call it directly, or wrap it in a function that passes it a `copy`",
        ),
        Mismatch::NotFresh => (
            "has a result that is not fresh".into(),
            "a fresh result is expected",
            "return a `copy`, and declare it with `*`",
        ),
        Mismatch::Pinned(constant) => (
            format!("may return the constant `{}`", program[constant].name),
            "a fresh result is expected",
            "return a `copy`",
        ),
    };
    let mut diagnostic = Diagnostic::error("alias/mode-mismatch", format!("{function} {fault}"))
        .label(span, expected);
    if let Some((spec, given)) = spec {
        diagnostic = diagnostic
            .label(program[spec].span, "as it is specified")
            .label(program[given].span, "as it is defined");
    }
    (diagnostic, Some(help.into()))
}

impl Subject {
    /// Its name in quotes, or else `unnamed`.
    fn or(&self, unnamed: &str) -> String {
        self.name.as_ref().map_or(unnamed.into(), |name| format!("`{name}`"))
    }
}

impl Chain {
    /// One label for each new name, with the steps that lead to it from the last.
    fn labels(&self) -> Vec<(Span, String)> {
        let (mut labels, mut from) = (Vec::new(), self.source.name.as_deref());
        if from.is_none() && !self.links.is_empty() {
            labels.push((self.source.span, "the storage comes from here".into()));
        }
        for stretch in self.links.split_inclusive(|link| matches!(link.via, Via::Name(_))) {
            let Some(last) = stretch.last() else { continue };
            let name = if let Via::Name(name) = &last.via { Some(name.as_str()) } else { None };
            let steps = stretch
                .iter()
                .map(|link| &link.via)
                .dedup()
                .filter_map(Via::describe)
                .join(", then ");
            let value = name.map_or("this".into(), |name| format!("`{name}`"));
            let source = from.map_or("it".into(), |from| format!("`{from}`"));
            match steps.is_empty() {
                true if name == from => {}
                true => labels.push((last.span, format!("{value} is another name for {source}"))),
                false => {
                    labels.push((last.span, format!("{value} aliases {source} through {steps}")))
                }
            }
            from = name;
        }
        if labels.len() > MAX_NAMES {
            let skipped = labels.drain(MAX_NAMES / 2..labels.len() - MAX_NAMES / 2).count();
            labels[MAX_NAMES / 2 - 1].1 += &format!(", and {skipped} more names follow");
        }
        labels
    }
}

impl Via {
    fn describe(&self) -> Option<String> {
        Some(match self {
            Self::Name(_) => return None,
            // The function that a pipe applies has a step of its own.
            Self::Call(Some(name)) if ["|>", "<|"].contains(&name.as_str()) => return None,
            Self::View => "an index or slice".into(),
            Self::Call(Some(name)) => format!("the nonfresh result of `{name}`"),
            Self::Call(None) => "the nonfresh result of a call".into(),
            Self::Branch => "a branch".into(),
            Self::Closure => "a closure".into(),
            Self::Loop => "a loop".into(),
        })
    }
}
