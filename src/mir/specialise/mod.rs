//! Turns HIR into MIR by running the program as far as it can be run without its input.
//!
//! Modules, types and functions are values that exist only here. Evaluating an expression
//! emits statements for its run-time part and gives a [`Value`](value::Value) that says where
//! each leaf of the result will be. Only what the requested entry points reach is evaluated.
//!
//! Assumes a program that the type and alias checkers accept. Guarantees verified MIR in which
//! every check that the language promises is explicit, and in which arrays whose types name one
//! size have one operand for it.

mod array;
mod attempt;
mod builder;
mod call;
mod constant;
mod control;
mod derivative;
mod entry;
mod env;
mod error;
mod expr;
mod instance;
mod intrinsic;
mod mentions;
mod pattern;
mod relocate;
mod scalar;
mod select;
mod shape;
mod size;
mod soac;
mod statements;
#[cfg(test)]
pub(crate) mod tests;
mod tidy;
mod value;

use la_arena::Arena;
use rustc_hash::FxHashMap;

use self::builder::Builder;
use self::call::Code;
use self::constant::Constant;
use self::env::Envs;
use self::error::{Reason, Refusal, Result};
use self::instance::Instance;
use self::relocate::Key;
use super::{Function, Inline, Program, Site, SiteId};
use crate::diagnostics::{Diagnostic, SourceMap, Span};
use crate::hir::{self, ExprId, Frame, Linker, ValueId};
use crate::value::Interface;

/// Specialising takes a step for each expression, type and leaf that it handles. A program may
/// take this many, and [`STEPS_PER_EXPRESSION`] more for each of its expressions.
const STEPS: usize = 3_000_000;
const STEPS_PER_EXPRESSION: usize = 100;
/// The stack has room for this many expressions inside each other. A call, a constant or a captured
/// function that is evaluated for another takes as much as [`CALL_DEPTH`] of them.
const MAX_DEPTH: usize = 200_000;
const CALL_DEPTH: usize = 4;
/// The most dimensions that the binary format of values can describe.
const MAX_RANK: usize = 255;

/// The values that replace expressions marked `#[param(name)]`, by name.
pub(crate) type Tuning = FxHashMap<String, i64>;

/// When a size that is written in a type is computed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum SizeTiming {
    /// Where it is first needed. Most are never computed, because some array has them by then.
    Late,
    /// Before the outermost expression whose type has it, which may consume what it reads.
    Early,
}

/// Gives the program of `entries`, and an interface for each of them.
pub(crate) fn specialise(
    hir: &hir::Program,
    sources: &SourceMap,
    entries: &[&hir::Entry],
    tuning: &Tuning,
    size_timing: SizeTiming,
) -> Result<(Program<Function>, Vec<Interface>), Vec<Diagnostic>> {
    let mut specialiser = Specialiser {
        hir,
        sources,
        tuning,
        size_timing,
        linker: Linker::new(hir),
        envs: Envs::default(),
        codes: FxHashMap::default(),
        instances: FxHashMap::default(),
        constants: FxHashMap::default(),
        program: Program {
            functions: Vec::new(),
            globals: Arena::new(),
            entries: Vec::new(),
            sites: Arena::new(),
        },
        builder: Builder::new(0),
        builders: 0,
        depth: 0,
        context: Context::default(),
        steps_left: STEPS + STEPS_PER_EXPRESSION * hir.exprs.len(),
    };
    let interface = |entry: &&hir::Entry| {
        let before = specialiser.program.functions.len();
        let interface = specialiser.entry(entry)?;
        let mut locals = specialiser.program.functions[before..]
            .iter()
            .flat_map(|function| function.locals.values());
        if locals.any(|local| local.ty.rank() > MAX_RANK) {
            return Err(Refusal { reason: Reason::TooManyDimensions, span: hir[entry.value].span });
        }
        Ok(interface)
    };
    let interfaces = entries.iter().map(interface).collect::<Result<_>>();
    Ok((specialiser.program, interfaces.map_err(|refusal| vec![refusal.into()])?))
}

struct Specialiser<'a> {
    hir: &'a hir::Program,
    sources: &'a SourceMap,
    tuning: &'a Tuning,
    size_timing: SizeTiming,
    linker: Linker<'a>,
    envs: Envs,
    /// Every function met so far, by its body.
    codes: FxHashMap<ExprId, Code<'a>>,
    instances: FxHashMap<Key, Instance>,
    /// A constant is `None` while its definition is evaluated.
    constants: FxHashMap<(Frame, ValueId), Option<Constant>>,
    program: Program<Function>,
    /// The function that statements are emitted to, and how many have been started.
    builder: Builder,
    builders: u32,
    context: Context,
    steps_left: usize,
    depth: usize,
}

/// What the code being evaluated inherits from the code around it, and from its callers.
#[derive(Clone, Copy, Default)]
struct Context {
    /// The innermost expression that is the user's. The prelude fails at the call to it.
    span: Span,
    /// Whether `span` is only the definition that the function under construction is for.
    at_definition: bool,
    /// The calls that have been unfolded around `span`.
    calls: Option<SiteId>,
    in_recursion: bool,
    in_derivative: bool,
    /// Whether the size of a payload is being computed, which survives only the checks that it sees.
    in_payload_size: bool,
    is_unsafe: bool,
    /// Whether the next sweep stays on one thread, and whether those inside it do.
    sequential: bool,
    sequential_inside: bool,
    /// What an attribute asks of the application that is evaluated next.
    inline: Option<Inline>,
}

impl Specialiser<'_> {
    /// Runs `body` in a changed context.
    fn within<T>(&mut self, context: Context, body: impl FnOnce(&mut Self) -> T) -> T {
        let outside = std::mem::replace(&mut self.context, context);
        let result = body(self);
        self.context = outside;
        result
    }

    /// Runs `body` with errors reported at `span`, unless that is in the prelude.
    fn at<T>(&mut self, span: Span, body: impl FnOnce(&mut Self) -> T) -> T {
        let context = if self.is_builtin(span) {
            self.context
        } else {
            Context { span, at_definition: false, ..self.context }
        };
        self.within(context, body)
    }

    fn is_builtin(&self, span: Span) -> bool {
        self.sources[span.file].is_builtin
    }

    fn site(&mut self) -> SiteId {
        let inner = self.program.sites.alloc(Site::At(self.context.span));
        let inlined = |call| self.program.sites.alloc(Site::Inlined { inner, call });
        self.context.calls.map_or(inner, inlined)
    }

    fn spend(&mut self, steps: usize) -> Result<()> {
        self.builder.work += steps;
        self.steps_left =
            self.steps_left.checked_sub(steps).ok_or(self.refuse(Reason::TooLarge))?;
        Ok(())
    }

    /// Runs `body`, which takes `levels` more of the stack.
    fn nested<T>(&mut self, levels: usize, body: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.descend(levels)?;
        let result = body(self);
        self.depth -= levels;
        result
    }

    fn descend(&mut self, levels: usize) -> Result<()> {
        self.depth += levels;
        if self.depth > MAX_DEPTH { Err(self.refuse(Reason::TooDeep)) } else { Ok(()) }
    }

    fn refuse(&self, reason: Reason) -> Refusal {
        Refusal { reason, span: self.context.span }
    }
}
