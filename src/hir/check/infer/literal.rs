//! Literals, whose values wait for their types.

use super::Infer;
use super::unify::Scalars;
use crate::ast::{self, Literal};
use crate::diagnostics::Span;
use crate::hir::check::error::{Problem, Role};
use crate::hir::{ExprId, ExprKind, PatId, PatKind, SizeId, Type, TypeId};
use crate::primitive::{PrimType, Scalar};

/// A node whose scalars are still to be written, and its source.
pub(super) enum PendingLiteral<'a> {
    Expr(ExprId, &'a Literal),
    Pattern(PatId, &'a Literal),
    /// The elements are all literals, of this type.
    Array(ExprId, TypeId, &'a [ast::ExprId]),
}

impl<'a> Infer<'_, 'a> {
    pub(super) fn literal(&mut self, literal: &'a Literal, span: Span) -> ExprId {
        let ty = self.literal_type(literal, span);
        let expr = self.alloc(ExprKind::Hole, ty, span);
        self.literals.push(PendingLiteral::Expr(expr, literal));
        expr
    }

    pub(super) fn literal_type(&mut self, literal: &Literal, span: Span) -> TypeId {
        types_of(literal).map_or_else(|scalars| self.fresh_with(scalars, span), TypeId::prim)
    }

    /// An array of literals, without a node or a type variable for each.
    pub(super) fn literal_array(
        &mut self,
        elements: &'a [ast::ExprId],
        span: Span,
    ) -> Option<ExprId> {
        let (first, rest) = elements.split_first()?;
        if !elements.iter().all(|&element| self.as_literal(element).is_some()) {
            return None;
        }
        let first_span = self.ast[*first].span;
        let first = self.as_literal(*first)?;
        let element_type = self.literal_type(first, first_span);
        let mut previous = types_of(first);
        for &element in rest {
            let (literal, span) = (self.as_literal(element)?, self.ast[element].span);
            if std::mem::replace(&mut previous, types_of(literal)) != previous {
                let ty = self.literal_type(literal, span);
                self.expect_type(ty, element_type, Role::Element(first_span), span);
            }
        }
        let ty = self.types().array(SizeId::ANY, element_type);
        let expr = self.alloc(ExprKind::Hole, ty, span);
        self.literals.push(PendingLiteral::Array(expr, element_type, elements));
        Some(expr)
    }

    fn as_literal(&self, expr: ast::ExprId) -> Option<&'a Literal> {
        let ast::ExprKind::Literal(literal) = &self.ast[expr].kind else { return None };
        Some(literal)
    }

    /// Writes each literal at the type that it has been given.
    pub(super) fn finish_literals(&mut self) {
        for pending in std::mem::take(&mut self.literals) {
            match pending {
                PendingLiteral::Expr(expr, literal) => {
                    let value = self.value(literal, self.type_of(expr), self.span_of(expr));
                    self.checker.program.exprs[expr].kind = ExprKind::Literal(value);
                }
                PendingLiteral::Pattern(pat, literal) => {
                    let value = self.value(
                        literal,
                        self.checker.program[pat].ty,
                        self.checker.program[pat].span,
                    );
                    self.checker.program.pats[pat].kind = PatKind::Literal(value);
                }
                PendingLiteral::Array(expr, ty, elements) => {
                    let values = elements.iter().filter_map(|&element| {
                        Some(self.value(self.as_literal(element)?, ty, self.ast[element].span))
                    });
                    self.checker.program.exprs[expr].kind = ExprKind::Scalars(values.collect());
                }
            }
        }
    }

    fn value(&mut self, literal: &Literal, ty: TypeId, span: Span) -> Scalar {
        let ty = self.shallow(ty);
        match (literal, &self.checker.program[ty]) {
            (&Literal::Bool(value), _) => Scalar::bool(value),
            (Literal::Number(number), &Type::Prim(ty)) => number.value(ty).unwrap_or_else(|| {
                self.report(span, Problem::LiteralOutOfRange { literal: number.to_string(), ty });
                Scalar::zero(ty)
            }),
            (Literal::Number(_), _) => Scalar::i64(0),
        }
    }
}

/// The one type that a literal can have, or the set of them.
fn types_of(literal: &Literal) -> Result<PrimType, Scalars> {
    match literal {
        Literal::Bool(_) => Ok(PrimType::Bool),
        Literal::Number(number) => number
            .suffix()
            .ok_or_else(|| if number.is_fractional() { Scalars::FLOATS } else { Scalars::NUMBERS }),
    }
}
