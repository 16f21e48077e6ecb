//! Puts each [`Problem`] into words.

use super::copy::MAX_COPIED_NAMES;
use super::error::{
    Clash, EntryFault, Kind, MatchFault, Namespace, Origin, Problem, RecursionFault, Restriction,
    Role, Source,
};
use crate::diagnostics::{Diagnostic, Span};
use crate::hir::intern::MAX_TYPE_WEIGHT;
use crate::hir::{Liftedness, MAX_CONSTRUCTORS, Name};
use crate::primitive::Scalar;

const COERCE: &str = "if the sizes are equal at run time, say so with `:>`";

pub(super) fn word(span: Span, problem: Problem) -> Diagnostic {
    let error =
        |code, message: String, label: &str| Diagnostic::error(code, message).label(span, label);
    match problem {
        Problem::UnknownName { space, name, module, similar } => {
            let place =
                module.map_or("in scope".into(), |module| format!("in the module `{module}`"));
            let unknown = error(
                "type/unknown-name",
                format!("there is no {} `{name}` {place}", noun(space)),
                "not found",
            );
            match similar {
                Some(similar) => {
                    unknown.fix(format!("did you mean `{similar}`?"), vec![(span, similar.into())])
                }
                None => unknown,
            }
        }
        Problem::UnderscoreUsed { name } => error(
            "type/underscore-used",
            format!("`{name}` cannot be used, because it starts with an underscore"),
            "used here",
        )
        .help("the underscore marks a name as unused; remove it"),
        Problem::Duplicate { name, first } => {
            error("type/duplicate-name", format!("`{name}` is defined twice"), "defined again here")
                .label(first, "first defined here")
        }
        Problem::WrongKind { found, expected } => {
            let wrong = error(
                "type/wrong-kind",
                format!("expected {}, found {}", kind(expected), kind(found)),
                &format!("this is {}", kind(found)),
            );
            match found {
                Kind::Functor => wrong.help("apply it to a module first"),
                Kind::Intrinsics => wrong.help("name its parts one by one, as `intrinsics.name`"),
                Kind::Value | Kind::Module => wrong,
            }
        }
        Problem::ReservedOperator { name } => {
            error("type/reserved-operator", format!("`{name}` cannot be defined"), "defined here")
                .note(if name == "!" {
                    "it is always the prefix operator"
                } else {
                    "it skips its right operand, which no function can do"
                })
        }
        Problem::Mismatch { role, expected, found, clash } => {
            mismatch(span, role, &expected, &found, clash)
        }
        Problem::NotAFunction { ty, takes: 0, function } => Diagnostic::error(
            "type/not-a-function",
            format!("a value of type `{ty}` is not a function"),
        )
        .label(function, "this is not a function")
        .label(span, "but it is given this argument"),
        Problem::NotAFunction { ty, takes, function } => error(
            "type/not-a-function",
            format!("too many arguments: the function takes {takes}"),
            "one too many",
        )
        .label(function, format!("this has type `{ty}`")),
        Problem::AmbiguousType { known } => error(
            "type/ambiguous-type",
            "the type here is ambiguous".into(),
            &format!("all that is known is `{known}`"),
        )
        .help("write the full type on a parameter, a result or the expression"),
        Problem::LiteralOutOfRange { literal, ty } => {
            let range = error(
                "type/literal-out-of-range",
                format!("`{literal}` does not fit in `{ty}`"),
                &format!("this has type `{ty}`"),
            );
            let [lowest, highest] = [Scalar::lowest(ty), Scalar::highest(ty)].map(Scalar::as_int);
            if ty.is_int() {
                range.note(format!("`{ty}` holds {lowest} to {highest}"))
            } else {
                range
            }
        }
        Problem::Unmatched { example } => error(
            "type/unmatched-cases",
            "this `match` does not cover every value".into(),
            &format!("no case matches `{example}`"),
        )
        .help("add a case for it, or a last `case _`"),
        Problem::Refutable { example } => error(
            "type/refutable-pattern",
            "this pattern can fail".into(),
            &format!("it does not match `{example}`"),
        )
        .help("use `match`, which can have a case for the other values"),
        Problem::NoInitialValue => error(
            "type/no-initial-value",
            "this part of the loop has no initial value".into(),
            "not the name of a variable",
        )
        .help("give the loop its initial values with `= ...`"),
        Problem::TypeArguments { name, params } => {
            let takes = if params.is_empty() {
                "no arguments".into()
            } else {
                format!("the arguments `{params}`")
            };
            error(
                "type/type-arguments",
                format!("the type `{name}` takes {takes}"),
                "the arguments here do not match",
            )
        }
        Problem::NeedsLifting { name, needed } => error(
            "type/lifted-type",
            format!("the definition of `{name}` {}", hides(needed)),
            "declared here",
        )
        .help(format!("declare it with `type{}`", needed.mark())),
        Problem::UnusedSize { name } => error(
            "type/unused-size",
            format!("the size `{name}` is not the size of anything"),
            "nothing can give it a value",
        )
        .help("use it in a type, or make it an ordinary parameter"),
        Problem::UnreadableSize { name: Some(name) } => error(
            "type/unreadable-size",
            format!("the size `{name}` cannot be read from a value"),
            "no array has exactly this size",
        )
        .help(format!("add an array that shows it, such as a `[{name}]()`")),
        Problem::UnreadableSize { name: None } => error(
            "type/unreadable-size",
            "the size of a function's parameter needs a name here".into(),
            "anonymous size",
        )
        .help("declare a size parameter such as `[n]` and use it here"),
        Problem::InvalidSize => {
            error("type/invalid-size", "this expression cannot be a size".into(), "in this type")
                .note("a size cannot hold a `let`, a lambda, a `match` or a loop")
                .help("bind it with `let` first")
        }
        Problem::SizeMentionsVar { name, declared } => error(
            "type/invalid-size",
            format!("a size cannot mention `{name}`, which may change"),
            "in this size",
        )
        .label(declared, "declared with `var` here")
        .help("bind its present value with `let` first"),
        Problem::SizeMismatch { role, expected, found, sizes: [own, wanted], origins } => {
            let message = format!("expected the size `{wanted}`, found `{own}`");
            let sizes = with_role(
                error("type/size-mismatch", message, &expected_found(&expected, &found)),
                span,
                role,
            );
            origins.into_iter().fold(sizes, with_origin).help(COERCE)
        }
        Problem::VaryingSize { role, expected, found } => {
            let message = "a size may differ from one call of this function to the next".into();
            with_role(
                error("type/varying-size", message, &expected_found(&expected, &found)),
                span,
                role,
            )
            .help("compute the size outside the function, and coerce to it with `:>`")
        }
        Problem::AmbiguousSize => error(
            "type/ambiguous-size",
            "a size here is ambiguous".into(),
            "nothing decides one of its sizes",
        )
        .help("write the type with its sizes"),
        Problem::Causality { origin } => {
            let message =
                format!("{} is needed where it is not known", size_named(origin.as_ref()));
            let needed = error("type/causality", message, "needed here");
            origin
                .into_iter()
                .fold(needed, with_origin)
                .help("compute the size earlier with `let`, or coerce to it with `:>`")
        }
        Problem::InaccessibleSize { origin } => {
            let message = format!(
                "{} is part of a function's type, but callers cannot name it",
                size_named(origin.as_ref())
            );
            let inaccessible = error("type/inaccessible-size", message, "this type depends on it");
            origin
                .into_iter()
                .fold(inaccessible, with_origin)
                .help("make it a parameter of its own, or write `[]` and coerce with `:>`")
        }
        Problem::PolymorphicConstant { name } => error(
            "type/polymorphic-constant",
            format!("the constant `{name}` has both size parameters and unknown sizes"),
            "defined here",
        )
        .help("make it a function, with the parameter `()` if need be"),
        Problem::Recursion { name, fault } => recursion(span, &name, fault),
        Problem::NotAssignable { name, declared, is_var } => {
            let (why, help) = match is_var {
                true => (
                    "declared outside this `do` block",
                    "return the new value from the inner block, and assign it outside",
                ),
                false => ("not declared with `var`", "declare it with `var`"),
            };
            let assigned = error(
                "type/not-assignable",
                format!("`{name}` cannot be assigned here"),
                "assigned here",
            );
            also(assigned, declared, why).help(help)
        }
        Problem::ModuleMismatch { path, spec, definition, fault } => {
            let mismatch = also(module_mismatch(span, &path, fault), spec, "specified here");
            definition
                .into_iter()
                .fold(mismatch, |mismatch, definition| also(mismatch, definition, "defined here"))
        }
        Problem::Refinement { name, params: None } => error(
            "type/refinement",
            format!("the module type has no abstract type `{name}`"),
            "`with` can only define an abstract type",
        ),
        Problem::Refinement { name, params: Some(params) } => {
            let takes = if params.is_empty() {
                "no parameters".into()
            } else {
                format!("the parameters `{params}`")
            };
            error(
                "type/refinement",
                format!("the abstract type `{name}` has {takes}"),
                "its definition must have the same",
            )
        }
        Problem::EntryPoint { name, fault } => entry_point(span, &name, fault),
        Problem::TypeTooLarge => {
            error("type/too-large", "a type here is too large".into(), "in this declaration").note(
                format!("a type may have {MAX_TYPE_WEIGHT} parts when it is written out in full"),
            )
        }
        Problem::ModulesTooLarge => error(
            "type/too-large",
            "the modules of this program are too large".into(),
            "in this declaration",
        )
        .note(format!("module types and applications may give {MAX_COPIED_NAMES} names in all")),
        Problem::TooManyConstructors => {
            error("type/too-large", "this sum has too many constructors".into(), "in this type")
                .note(format!("a sum may have {MAX_CONSTRUCTORS}"))
        }
        Problem::UnusedName { name } => {
            Diagnostic::warning("type/unused-name", format!("`{name}` is never used"))
                .label(span, "")
                .help("if that is intended, start its name with an underscore")
        }
        Problem::DefaultedType { ty } => Diagnostic::warning(
            "type/defaulted-type",
            format!("nothing decides a number's type, so it is `{ty}`"),
        )
        .label(span, "in the type of this definition"),
        Problem::Hole { ty } => {
            Diagnostic::warning("type/hole", format!("this hole has type `{ty}`"))
                .label(span, "fails if it runs")
        }
    }
}

fn mismatch(span: Span, role: Role, expected: &str, found: &str, clash: Clash) -> Diagnostic {
    let error = |code, message: String| {
        with_role(
            Diagnostic::error(code, message).label(span, expected_found(expected, found)),
            span,
            role,
        )
    };
    let alone = |code, message: String| {
        Diagnostic::error(code, message).label(span, format!("this has type `{found}`"))
    };
    let suggest = |diagnostic: Diagnostic, similar: Option<Name>, prefix| match similar {
        Some(similar) => diagnostic.help(format!("did you mean `{prefix}{similar}`?")),
        None => diagnostic,
    };
    match clash {
        Clash::Different => error("type/mismatch", format!("{} has the wrong type", subject(role))),
        Clash::Infinite => {
            error("type/infinite-type", "a type would have to contain itself".into())
        }
        Clash::NoField { name, similar } if matches!(role, Role::Projected) => suggest(
            alone("type/unknown-field", format!("the record has no field `{name}`")),
            similar,
            "",
        ),
        Clash::NoField { name, similar } => suggest(
            error("type/unknown-field", format!("only one of two records has the field `{name}`")),
            similar,
            "",
        ),
        Clash::NoConstructor { name, similar } => suggest(
            error(
                "type/unknown-constructor",
                format!("only one of two sums has the constructor `#{name}`"),
            ),
            similar,
            "#",
        ),
        Clash::Payload { name, counts: [a, b] } => error(
            "type/mismatch",
            format!("the payload of `#{name}` has the length {a} in one place and {b} in another"),
        ),
        Clash::Lifted { part, is, by } => {
            let place = match by {
                Restriction::Element => "be the element of an array".into(),
                Restriction::Branch => "be the result of a branch".into(),
                Restriction::Loop => "be the state of a loop".into(),
                Restriction::Var => "be held by a `var`".into(),
                Restriction::Param(name, liftedness) => {
                    format!("stand for the type parameter `'{}{name}`", liftedness.mark())
                }
            };
            alone("type/lifted-type", format!("`{part}` {}, so it cannot {place}", hides(is)))
        }
        Clash::NoEquality { part } => {
            alone("type/no-equality", format!("values of type `{part}` cannot be compared"))
        }
        Clash::Escapes { param, declared } => alone(
            "type/scope-violation",
            format!("the type parameter `{param}` would be needed outside its function"),
        )
        .label(declared, "declared here"),
    }
}

fn recursion(span: Span, name: &str, fault: RecursionFault) -> Diagnostic {
    let error =
        |message: String, label| Diagnostic::error("type/recursion", message).label(span, label);
    match fault {
        RecursionFault::ReturnsFunction => error(
            format!("`{name}` is recursive, so its result cannot hold a function"),
            "recursive use",
        )
        .help("give it more parameters instead"),
        RecursionFault::NotFullyApplied => error(
            format!("`{name}` takes a function, so a recursive call needs all its arguments"),
            "not fully applied",
        ),
        RecursionFault::FunctionChanged { param } => error(
            format!("a recursive call of `{name}` must pass its functions on unchanged"),
            "this is something else",
        )
        .label(param, "the parameter"),
    }
}

fn module_mismatch(span: Span, path: &str, fault: MatchFault) -> Diagnostic {
    let error = |message: String| {
        Diagnostic::error("type/module-mismatch", message)
            .label(span, "this module does not match its module type")
    };
    let compare = |what: &str, expected: String, found: String| {
        error(format!("`{path}` has the wrong {what}"))
            .note(format!("expected `{expected}`\n   found `{found}`"))
    };
    match fault {
        MatchFault::Missing { space, similar } => {
            let missing = error(format!("the module has no {} `{path}`", noun(space)));
            similar.into_iter().fold(missing, |missing, similar| {
                missing.help(format!("it has `{similar}`; is that misspelt?"))
            })
        }
        MatchFault::Kind { found, expected } => {
            error(format!("`{path}` must be {}, but is {}", kind(expected), kind(found)))
        }
        MatchFault::Parameters { expected, found } => compare("parameters", expected, found),
        MatchFault::Definition { expected, found } => compare("definition", expected, found),
        MatchFault::Type { expected, found } => compare("type", expected, found),
        MatchFault::Lifted(is) => {
            error(format!("`{path}` {}, which its specification does not allow", hides(is)))
                .help(format!("specify it with `type{}`", is.mark()))
        }
        MatchFault::UnreadableSize(size) => {
            error(format!("the size `{size}` cannot be read from a value of type `{path}`"))
                .help(format!("add an array that shows it, such as a `[{size}]()`"))
        }
        MatchFault::SizeLiftedConstant => {
            error(format!("the constant `{path}` has a type that hides its sizes"))
                .help("make it a function, with the parameter `()` if need be")
        }
    }
}

fn entry_point(span: Span, name: &str, fault: EntryFault) -> Diagnostic {
    let (message, label) = match fault {
        EntryFault::Nested => {
            ("is inside a module".into(), "only the top level of a file has entry points".into())
        }
        EntryFault::Polymorphic(ty) => ("is polymorphic".into(), format!("its type is `{ty}`")),
        EntryFault::HigherOrder(ty) => {
            ("takes or returns a function".into(), format!("`{ty}` may hold one"))
        }
        EntryFault::UnreadableSize { size, ty } => (
            format!("cannot read the size `{size}` from its arguments"),
            format!("its type is `{ty}`"),
        ),
    };
    Diagnostic::error("type/entry-point", format!("the entry point `{name}` {message}"))
        .label(span, label)
}

/// Adds a label, unless it would point at something built in.
fn also(diagnostic: Diagnostic, span: Span, label: impl Into<String>) -> Diagnostic {
    if span == Span::default() { diagnostic } else { diagnostic.label(span, label) }
}

fn expected_found(expected: &str, found: &str) -> String {
    format!("expected `{expected}`, found `{found}`")
}

fn subject(role: Role) -> &'static str {
    match role {
        Role::Argument(_) => "an argument",
        Role::Operand | Role::RightOperand(_) => "an operand",
        Role::Annotated(_) | Role::Assigned(_) | Role::Updated(_) => "a value",
        Role::Result(_) | Role::RecursiveResult => "the result of a function",
        Role::Branch(_) => "a branch",
        Role::Element(_) => "an element",
        Role::Condition => "a condition",
        Role::Indexed => "a value that is indexed",
        Role::Projected => "a value that a field is taken from",
        Role::Subscript => "an index",
        Role::Bound => "a bound",
        Role::Size => "a size",
        Role::Pattern => "a pattern",
        Role::LoopInit(_) => "the initial value of a loop",
        Role::LoopBody(_) => "the body of a loop",
    }
}

/// Points at what sets the expectation for what stands at `own`.
fn with_role(diagnostic: Diagnostic, own: Span, role: Role) -> Diagnostic {
    let (span, label) = match role {
        Role::Argument(span) => (span, "for this function"),
        Role::RightOperand(span) => (span, "to match this operand"),
        Role::Annotated(span) | Role::Result(span) => (span, "because of this type"),
        Role::Branch(span) => (span, "to match this branch"),
        Role::Element(span) => (span, "to match this element"),
        Role::LoopInit(span) | Role::LoopBody(span) => (span, "for this state"),
        Role::Assigned(span) => (span, "for this variable"),
        Role::Updated(span) => (span, "for a part of this"),
        _ => return diagnostic,
    };
    if span == own { diagnostic } else { diagnostic.label(span, label) }
}

fn size_named(origin: Option<&Origin>) -> String {
    origin.map_or("a size".into(), |origin| format!("the size `{}`", origin.size))
}

fn with_origin(diagnostic: Diagnostic, Origin { size, source, span }: Origin) -> Diagnostic {
    let is = match source {
        Source::Variable => "is bound here",
        Source::Constant => "is defined here",
        Source::Anonymous => "is inferred for this",
        Source::Result => "is an unknown size of this result",
        Source::Argument => "is the value of this expression",
        Source::Slice => "is the unknown size of this slice",
        Source::Range => "is the unknown size of this range",
        Source::Branches => "is unknown, because these branches differ",
        Source::Loop => "changes as this loop runs",
        Source::Resizable => "is the unknown size of a `var` after this",
        Source::EachCall => "differs from call to call",
    };
    diagnostic.label(span, format!("`{size}` {is}"))
}

fn noun(space: Namespace) -> &'static str {
    match space {
        Namespace::Term => "name",
        Namespace::Type => "type",
        Namespace::Signature => "module type",
    }
}

fn kind(kind: Kind) -> &'static str {
    match kind {
        Kind::Value => "a value",
        Kind::Module => "a module",
        Kind::Functor => "a parametric module",
        Kind::Intrinsics => "the built-in `intrinsics`",
    }
}

fn hides(liftedness: Liftedness) -> &'static str {
    if liftedness == Liftedness::Lifted { "may hold a function" } else { "may hide sizes" }
}
