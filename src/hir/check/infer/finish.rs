//! What is left to do when all of a definition has been read: the type variables that remain
//! become parameters or get a default, and the checks that need the final types run.

use super::Infer;
use super::coverage::unmatched;
use super::recursion::Recursion;
use super::unify::{Demands, Form, Resolver};
use crate::diagnostics::Span;
use crate::hir::check::error::{Problem, Restriction};
use crate::hir::fold::Fold;
use crate::hir::intern::{Has, Node};
use crate::hir::{ExprKind, Liftedness, Scheme, Type, TypeId, TypeParam};

impl Infer<'_, '_> {
    /// Makes a type parameter of each variable in the type of `scheme` that may be any type.
    pub(super) fn generalise(&mut self, scheme: Scheme, span: Span) -> Scheme {
        let ty = self.resolve(scheme.ty);
        let mut vars = Vec::new();
        let types = &self.checker.program.types;
        types.visit(ty, Has::INFER, &mut |node| {
            if let Node::Type(ty) = node
                && let Type::Infer(var) = types[ty]
            {
                vars.push(var as usize);
            }
        });
        let is_recursive = self.recursion.as_ref().is_some_and(Recursion::is_used);
        let mut params = scheme.types.to_vec();
        for var in vars {
            let solution = match self.vars[var].demands.clone() {
                _ if self.vars[var].solution.is_some() => continue,
                Demands { form: Form::Scalar(scalars), .. } => {
                    let ty = scalars.default_type();
                    self.report(span, Problem::DefaultedType { ty });
                    TypeId::prim(ty)
                }
                Demands { form: Form::Any, equality: false, restriction } => {
                    // Functions must be passed on unchanged, which nobody has asked of this one.
                    let most =
                        if is_recursive { Liftedness::SizeLifted } else { Liftedness::Lifted };
                    let liftedness =
                        restriction.as_ref().map_or(most, Restriction::limit).min(most);
                    let name = format!("t{}", params.len() + 1).into();
                    params.push(self.checker.program.type_params.alloc(TypeParam {
                        name,
                        liftedness,
                        span,
                    }));
                    self.types().intern(Type::Param(params[params.len() - 1]))
                }
                _ => continue,
            };
            self.vars[var].solution = Some(solution);
        }
        self.default_variables();
        Scheme { types: params.into(), ty: self.resolve(ty), ..scheme }
    }

    /// Solves every variable that is left.
    pub(super) fn default_variables(&mut self) {
        for index in 0..self.vars.len() {
            let var = &self.vars[index];
            let solution = match var.demands {
                _ if var.solution.is_some() => continue,
                Demands { form: Form::Scalar(scalars), .. } => TypeId::prim(scalars.default_type()),
                Demands { form: Form::Any, equality: false, .. } => TypeId::UNIT,
                _ => {
                    // After an error, the missing facts may be those that the error has lost.
                    if self.is_sound {
                        let (span, ty) = (var.span, self.types().intern(Type::Infer(index as u32)));
                        let [known] = self.describe([ty]);
                        self.report(span, Problem::AmbiguousType { known });
                    }
                    TypeId::ERROR
                }
            };
            self.vars[index].solution = Some(solution);
        }
    }

    /// Writes the final types into the HIR. Says whether all is well with what stands at `span`.
    pub(super) fn finish(mut self, span: Span) -> bool {
        self.default_variables();
        self.resolve_nodes();
        if self.types().overflowed {
            self.checker.report_overflow(span);
            return false;
        }
        if self.is_sound {
            self.finish_literals();
        }
        if !self.is_sound {
            return false;
        }
        for (span, pats) in std::mem::take(&mut self.covers) {
            let Some(example) = unmatched(&self.checker.program, &pats) else { continue };
            match span {
                Some(span) => self.report(span, Problem::Unmatched { example }),
                None => {
                    self.report(self.checker.program[pats[0]].span, Problem::Refutable { example })
                }
            }
        }
        for hole in std::mem::take(&mut self.holes) {
            let ty = self.checker.program.show(self.type_of(hole));
            self.report(self.span_of(hole), Problem::Hole { ty });
        }
        self.is_sound
    }

    fn resolve_nodes(&mut self) {
        let program = &mut self.checker.program;
        let (exprs, pats, vars) =
            (self.start.exprs(program), self.start.pats(program), self.start.vars(program));
        let mut resolver = Resolver { types: &mut program.types, vars: &mut self.vars };
        for id in exprs {
            let expr = &mut program.exprs[id];
            expr.ty = resolver.ty(expr.ty);
            if let ExprKind::Instance(instance) = &mut expr.kind {
                instance.args = resolver.args(&instance.args);
            }
        }
        pats.for_each(|id| program.pats[id].ty = resolver.ty(program.pats[id].ty));
        vars.for_each(|id| program.vars[id].ty = resolver.ty(program.vars[id].ty));
    }
}
