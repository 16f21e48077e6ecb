//! Reads expressions as sizes.

use std::ops::Range;

use super::section::Section;
use super::{Meaning, Sizer};
use crate::diagnostics::Span;
use crate::hir::check::error::Source;
use crate::hir::fold::Fold;
use crate::hir::intern::Has;
use crate::hir::{
    ExprId, ExprKind, Function, Instance, Link, Mark, NewSize, PatId, PatKind, Path, PathStep,
    Program, Size, SizeId, SizeOp, Step, Subscript, Subscripts, Target, Type, TypeId, ValueId,
    ValueKind, VarId, field_order,
};
use crate::primitive::Member;

/// The most nodes that a size may have. A larger one is an unknown size.
pub(super) const MAX_SIZE_WEIGHT: u32 = 200;

impl Sizer<'_, '_> {
    /// What sizes call the value of `expr`, whose own sizes have been found.
    pub(super) fn name_value(&mut self, expr: ExprId) -> SizeId {
        let size = self.term(expr).unwrap_or_else(|| {
            let var = self.invent(self.type_of(expr), Source::Argument, self.span_of(expr));
            let size = self.types().var(var);
            self.learns(expr, NewSize::Value(size));
            size
        });
        if let Size::Node(..) = self.types()[size] {
            self.learns(expr, NewSize::Value(size));
        }
        size
    }

    /// `expr` as a size, unless it binds names, may consume, reads a `var` or is too large.
    pub(super) fn term(&mut self, expr: ExprId) -> Option<SizeId> {
        let size = self.term_within(expr, &mut { MAX_SIZE_WEIGHT }, false)?;
        Some(self.resolve_size(size))
    }

    /// Like [`Self::term`] for what stands in a type, where the alias checker lets a call consume
    /// only what the size itself has made.
    pub(super) fn written_term(&mut self, expr: ExprId) -> Option<SizeId> {
        self.term_within(expr, &mut { MAX_SIZE_WEIGHT }, true)
    }

    fn term_within(&mut self, expr: ExprId, fuel: &mut u32, may_consume: bool) -> Option<SizeId> {
        *fuel = fuel.checked_sub(1)?;
        let program = &self.checker.program;
        let (mut operator, mut is_typed) = (None, false);
        let (op, parts): (_, Vec<ExprId>) = match &program[expr].kind {
            &ExprKind::Literal(value) => return Some(self.types().size(Size::Literal(value))),
            &ExprKind::Var(var) => {
                return match self.vars.get(&var).map(|bound| bound.meaning) {
                    Some(Meaning::Mutable) => None,
                    Some(Meaning::Size(size)) => Some(size),
                    _ => Some(self.types().var(var)),
                };
            }
            ExprKind::Instance(instance) => {
                let is_pure = match (self.functions.get(&instance.target), instance.target) {
                    (Some(callable), _) => callable.is_pure,
                    (None, Target::Value(value)) => may_consume || !value_has_marks(program, value),
                    (None, Target::Local(_)) => false,
                };
                let size = Size::Instance(instance.clone());
                return is_pure.then(|| self.types().size(size));
            }
            ExprKind::Scalars(values) if !values.is_empty() => {
                *fuel = fuel.checked_sub(values.len().try_into().ok()?)?;
                let parts = values
                    .clone()
                    .iter()
                    .map(|&value| self.types().size(Size::Literal(value)))
                    .collect();
                return Some(self.types().size(Size::Node(SizeOp::Array, parts)));
            }
            &ExprKind::Ascribe(inner, _)
            | &ExprKind::Attributed(_, inner)
            | &ExprKind::Assert { body: inner, .. } => {
                return self.term_within(inner, fuel, may_consume);
            }
            ExprKind::Record(fields) => {
                let mut fields = fields.to_vec();
                fields.sort_by(|a, b| field_order(&a.0, &b.0));
                let (names, parts): (Vec<_>, _) = fields.into_iter().unzip();
                (SizeOp::Record(names.into()), parts)
            }
            ExprKind::Array(elements) if !elements.is_empty() => (SizeOp::Array, elements.to_vec()),
            ExprKind::Scalars(_) | ExprKind::Array(_) => {
                is_typed = true;
                (SizeOp::Array, Vec::new())
            }
            ExprKind::Construct(name, payload) => {
                is_typed = true;
                (SizeOp::Construct(name.clone()), payload.to_vec())
            }
            &ExprKind::Coerce(value, _) => {
                is_typed = true;
                (SizeOp::Coerce, vec![value])
            }
            &ExprKind::Update { source, ref path, value } => {
                let consumes = path.iter().any(|step| matches!(step, Step::Index(_)));
                if consumes && !may_consume && !is_temporary(program, source) {
                    return None;
                }
                let parts = [source, value].into_iter().chain(path.iter().flat_map(Step::operands));
                (SizeOp::Update(path_of(path)), parts.collect())
            }
            ExprKind::Access(record, Step::Field(name)) => {
                (SizeOp::Project(name.clone()), vec![*record])
            }
            ExprKind::Access(array, step @ Step::Index(subscripts)) => {
                let parts = [*array].into_iter().chain(step.operands()).collect();
                (SizeOp::Index(subscripts_of(subscripts)), parts)
            }
            &ExprKind::Range { start, second, end, kind } => (
                SizeOp::Range(kind),
                [Some(start), second, Some(end)].into_iter().flatten().collect(),
            ),
            ExprKind::Op(op, operands) => match program[program[operands[0]].ty] {
                Type::Prim(ty) => (SizeOp::Prim(*op, ty), operands.to_vec()),
                _ => {
                    operator = Some(*op);
                    (SizeOp::Apply, operands.to_vec())
                }
            },
            ExprKind::Lambda(_) | ExprKind::Let(..) => match Section::of(program, expr)? {
                Section::Selector(path) => (
                    SizeOp::Selector(path_of(&path)),
                    path.iter().flat_map(Step::operands).collect(),
                ),
                Section::Named { function, right } => (SizeOp::Section, vec![function, right]),
                Section::BuiltIn { op, right } => {
                    operator = Some(op);
                    (SizeOp::Section, vec![right])
                }
            },
            ExprKind::Apply { function, args, .. } => match member(program, *function) {
                Some(Member::Op(op, ty)) if op.params(ty).len() == args.len() => {
                    (SizeOp::Prim(op, ty), args.to_vec())
                }
                _ => (SizeOp::Apply, [*function].into_iter().chain(args.iter().copied()).collect()),
            },
            &ExprKind::If { condition, then, otherwise } => {
                (SizeOp::If, vec![condition, then, otherwise])
            }
            _ => return None,
        };
        let operator =
            operator.map(|op| self.types().size(Size::Node(SizeOp::Operator(op), [].into())));
        let parts = parts.into_iter().map(|part| self.term_within(part, fuel, may_consume));
        let mut parts = operator.map(Some).into_iter().chain(parts).collect::<Option<Vec<_>>>()?;
        if op == SizeOp::Apply {
            parts[0] = self.reading_unknown_sizes(parts[0], self.span_of(expr));
        }
        if is_typed {
            // With no type variable left, two such parts match by their sizes alone.
            let ty = self.type_of(expr);
            let ty = self.expander(0).ty(ty);
            parts.push(self.types().size(Size::Type(ty)));
        }
        Some(self.types().size(Size::Node(op, parts.into())))
    }

    /// A function that reads from its arguments the sizes which only arise within the `call`, as
    /// `length` does in `length (filter p xs)`.
    fn reading_unknown_sizes(&mut self, function: SizeId, call: Span) -> SizeId {
        let function = self.resolve_size(function);
        let Size::Instance(mut instance) = self.types()[function].clone() else { return function };
        let (any, program) = (self.types().size(Size::Any), &self.checker.program);
        let general = |&size: &SizeId| {
            let mut arises = false;
            program.types.visit(size, Has::VAR, &mut |node| {
                arises |= program.types.as_var(node).is_some_and(|var| {
                    program[var].name.is_empty() && call.contains(program[var].span)
                });
            });
            if arises { any } else { size }
        };
        instance.args.sizes = instance.args.sizes.iter().map(general).collect();
        self.types().size(Size::Instance(instance))
    }

    /// Puts the definitions of the scalars that a `let` has bound since `since` into `ty`.
    pub(super) fn unfold_definitions(&mut self, mut ty: TypeId, since: u32) -> TypeId {
        ty = self.resolve(ty);
        let mut before = self.clock;
        // A definition mentions only older variables, so the youngest goes first.
        while let Some((born, var, definition)) = self.youngest_definition(ty, since..before) {
            before = born;
            let Some(size) = self.term(definition) else { continue };
            let unfolded = self.types().substitute(ty, &[(var, size)]);
            if self.types().weight(unfolded) > self.types().weight(ty).max(MAX_SIZE_WEIGHT) {
                break;
            }
            self.name_value(definition);
            ty = unfolded;
        }
        ty
    }

    fn youngest_definition(&self, ty: TypeId, born: Range<u32>) -> Option<(u32, VarId, ExprId)> {
        let types = &self.checker.program.types;
        let mut youngest = None;
        types.visit(ty, Has::VAR, &mut |node| {
            if let Some(var) = types.as_var(node)
                && let Some(bound) = self.vars.get(&var).filter(|bound| born.contains(&bound.born))
                && let Meaning::Defined(definition) = bound.meaning
            {
                youngest = youngest.max(Some((bound.born, var, definition)));
            }
        });
        youngest
    }
}

fn path_of(steps: &[Step]) -> Path {
    let step = |step: &Step| match step {
        Step::Field(name) => PathStep::Field(name.clone()),
        Step::Index(subscripts) => PathStep::Index(subscripts_of(subscripts)),
    };
    steps.iter().map(step).collect()
}

fn subscripts_of(subscripts: &[Subscript]) -> Subscripts {
    let bounds = |subscript: &Subscript| match *subscript {
        Subscript::At(_) => None,
        Subscript::Slice { start, end, stride } => {
            Some([start, end, stride].map(|bound| bound.is_some()))
        }
    };
    subscripts.iter().map(bounds).collect()
}

/// Whether `expr` plainly makes storage of its own, so that updating it consumes no variable.
fn is_temporary(program: &Program, expr: ExprId) -> bool {
    match program[expr].kind {
        ExprKind::Scalars(_) | ExprKind::Array(_) | ExprKind::Range { .. } => true,
        ExprKind::Update { source, .. } => is_temporary(program, source),
        ExprKind::Apply { function, .. } => matches!(program[function].kind,
            ExprKind::Instance(Instance { target: Target::Value(value), .. })
                if has_fresh_result(program, value)),
        _ => false,
    }
}

fn has_fresh_result(program: &Program, value: ValueId) -> bool {
    let written = match &program[value].kind {
        ValueKind::Definition(definition) => {
            definition.function.result.as_ref().map(|it| it.written)
        }
        _ => program[value].written,
    };
    written.is_some_and(|ty| {
        matches!(program[program.types.arrows(ty).1], Type::Marked(Mark::Unique, _))
    })
}

fn member(program: &Program, expr: ExprId) -> Option<Member> {
    let ExprKind::Instance(Instance { target: Target::Value(value), .. }) = program[expr].kind
    else {
        return None;
    };
    let ValueKind::Member(member) = program[value].kind else { return None };
    Some(member)
}

/// Whether a parameter of `value` is marked, and so may be consumed.
fn value_has_marks(program: &Program, value: ValueId) -> bool {
    match (&program[value].kind, program[value].written) {
        (_, Some(written)) => program
            .types
            .arrows(written)
            .0
            .iter()
            .any(|&(_, param)| program.types.has(param, Has::MARK)),
        (ValueKind::Definition(definition), _) => has_marks(program, &definition.function),
        (&ValueKind::Linked(Link::Applied { inner, .. }), _) => value_has_marks(program, inner),
        _ => false,
    }
}

pub(super) fn has_marks(program: &Program, function: &Function) -> bool {
    function.params.iter().any(|&param| is_marked(program, param))
}

pub(super) fn is_marked(program: &Program, pat: PatId) -> bool {
    let mut is_marked = false;
    program.walk_pattern(pat, &mut |pat| {
        if let PatKind::Annotated(_, annotation) = &pat.kind {
            is_marked |= program.types.has(annotation.written, Has::MARK);
        }
    });
    is_marked
}
