//! Recursive definitions.
//!
//! A function is specialised to the functions that it is given, so a recursive call must give
//! the same ones again, or there would be no end to the specialisations.

use super::{Infer, Typed};
use crate::diagnostics::Span;
use crate::hir::check::error::{Problem, RecursionFault};
use crate::hir::{
    Arguments, ExprId, ExprKind, Function, Instance, Liftedness, Name, PatId, PatKind, Program,
    Scheme, Target, TypeId, ValueId, field_position,
};

/// The definition that is being checked, as its own body sees it.
pub(super) struct Recursion {
    value: ValueId,
    ty: TypeId,
    /// Each mention, with the application whose function it is.
    uses: Vec<(ExprId, Option<ExprId>)>,
}

impl Recursion {
    pub(super) fn new(value: ValueId, ty: TypeId) -> Self {
        Self { value, ty, uses: Vec::new() }
    }

    pub(super) fn is_used(&self) -> bool {
        !self.uses.is_empty()
    }
}

impl Typed {
    /// Whether the definition mentions itself outside every branch and `do` block.
    pub(in crate::hir::check) fn always_recurs(&self, program: &Program) -> bool {
        let mut branches = Vec::new();
        for expr in self.start.exprs(program) {
            match &program[expr].kind {
                &ExprKind::If { then, otherwise, .. } => branches.extend([then, otherwise]),
                ExprKind::Match(_, cases) => branches.extend(cases.iter().map(|case| case.1)),
                ExprKind::Do(..) => branches.push(expr),
                _ => {}
            }
        }
        let is_inside = |inner: Span, outer: Span| {
            inner.file == outer.file && outer.range().contains(&inner.range().start)
        };
        let is_guarded = |&mention: &ExprId| {
            branches.iter().any(|&branch| is_inside(program[mention].span, program[branch].span))
        };
        !self.recursive_uses.iter().all(is_guarded)
    }
}

impl Infer<'_, '_> {
    pub(super) fn names_itself(&self, name: &Name) -> bool {
        let is_named = |recursion: &Recursion| self.checker.program[recursion.value].name == *name;
        self.recursion.as_ref().is_some_and(is_named) && !self.locals.is_opened(0, name)
    }

    pub(super) fn recursive_use(&mut self, span: Span) -> ExprId {
        let mut recursion = self.recursion.take().expect("only a function names itself");
        let instance =
            Instance { target: Target::Value(recursion.value), args: Arguments::default() };
        let expr = self.alloc(ExprKind::Instance(instance), recursion.ty, span);
        recursion.uses.push((expr, None));
        self.recursion = Some(recursion);
        expr
    }

    pub(super) fn note_call(&mut self, function: ExprId, call: ExprId) {
        if let Some(Recursion { uses, .. }) = &mut self.recursion
            && let Ok(position) = uses.binary_search_by_key(&function, |pair| pair.0)
        {
            uses[position].1 = Some(call);
        }
    }

    /// Checks the recursive uses, gives them their type arguments and returns them.
    pub(super) fn finish_recursion(&mut self, function: &Function, scheme: &Scheme) -> Vec<ExprId> {
        let Some(Recursion { value, uses, .. }) = self.recursion.take().filter(Recursion::is_used)
        else {
            return Vec::new();
        };
        let (params, _) = self.types().arrows(scheme.ty);
        let result = self.resolve(self.type_of(function.body));
        let program = &self.checker.program;
        let holds_function = |ty| program.liftedness(ty) == Liftedness::Lifted;
        let fixed: Vec<_> =
            (0..function.params.len()).filter(|&index| holds_function(params[index].1)).collect();
        let fault = |&(mention, call): &(ExprId, Option<ExprId>)| {
            let args = match call.map(|call| &program[call].kind) {
                _ if holds_function(result) => {
                    return Some((mention, RecursionFault::ReturnsFunction));
                }
                _ if fixed.is_empty() => return None,
                Some(ExprKind::Apply { args, .. }) if args.len() >= function.params.len() => args,
                _ => return Some((mention, RecursionFault::NotFullyApplied)),
            };
            let &index = fixed
                .iter()
                .find(|&&index| !passes_on(program, function.params[index], args[index]))?;
            Some((
                args[index],
                RecursionFault::FunctionChanged { param: program[function.params[index]].span },
            ))
        };
        if let Some((expr, fault)) = uses.iter().find_map(fault).filter(|_| self.is_sound) {
            let name = program[value].name.clone();
            self.report(self.span_of(expr), Problem::Recursion { name, fault });
        }
        let args = self.types().own_arguments(&scheme.types, &[]);
        for &(mention, _) in &uses {
            let instance = Instance { target: Target::Value(value), args: args.clone() };
            self.checker.program.exprs[mention].kind = ExprKind::Instance(instance);
        }
        uses.into_iter().map(|(mention, _)| mention).collect()
    }
}

/// Whether `arg` spells out the value that `param` has matched.
fn passes_on(program: &Program, param: PatId, arg: ExprId) -> bool {
    match (&program[param].kind, &program[arg].kind) {
        (&PatKind::Annotated(inner, _), _) => passes_on(program, inner, arg),
        (PatKind::Var(var), ExprKind::Var(other)) => var == other,
        (PatKind::Record(pats), ExprKind::Record(fields)) => fields.iter().all(|(name, field)| {
            field_position(pats, name)
                .is_some_and(|position| passes_on(program, pats[position].1, *field))
        }),
        _ => false,
    }
}
