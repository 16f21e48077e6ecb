//! Recognises the lambdas that stand for sections, which are the only ones that a size may hold.

use crate::hir::{Binding, ExprId, ExprKind, PatKind, Program, Step, VarId};
use crate::primitive::{Op, Scalar};

pub(super) enum Section {
    /// `(.a[i])`
    Selector(Vec<Step>),
    /// `(op right)`, where `op` is a name.
    Named {
        function: ExprId,
        right: ExprId,
    },
    BuiltIn {
        op: Op,
        right: ExprId,
    },
}

impl Section {
    pub(super) fn of(program: &Program, expr: ExprId) -> Option<Self> {
        let (lambda, operand) = match &program[expr].kind {
            ExprKind::Let(bindings, lambda) => match &bindings[..] {
                &[Binding::Value { value, .. }] => (*lambda, Some(value)),
                _ => return None,
            },
            _ => (expr, None),
        };
        let ExprKind::Lambda(function) = &program[lambda].kind else { return None };
        let &[param] = &function.params[..] else { return None };
        let PatKind::Var(param) = program[param].kind else { return None };
        // The parameter of a lambda that the user wrote has a name, and its body may be anything.
        if !program[param].name.is_empty() {
            return None;
        }
        // A `let` of the section's own binds a variable without a name.
        let right = |right: ExprId| match (operand, &program[right].kind) {
            (None, _) => Some(right),
            (Some(value), &ExprKind::Var(var)) if program[var].name.is_empty() => Some(value),
            _ => None,
        };
        match program[function.body].kind {
            ExprKind::Op(op, ref operands) => {
                Some(Self::BuiltIn { op, right: right(*operands.get(1)?)? })
            }
            ExprKind::Apply { function, ref args, .. } => {
                Some(Self::Named { function, right: right(*args.get(1)?)? })
            }
            ExprKind::If { then, otherwise, .. } => Some(match program[otherwise].kind {
                ExprKind::Literal(value) if value == Scalar::bool(false) => {
                    Self::BuiltIn { op: Op::And, right: right(then)? }
                }
                _ => Self::BuiltIn { op: Op::Or, right: right(otherwise)? },
            }),
            _ if operand.is_none() => steps(program, function.body, param).map(Self::Selector),
            _ => None,
        }
    }
}

fn steps(program: &Program, expr: ExprId, base: VarId) -> Option<Vec<Step>> {
    match &program[expr].kind {
        &ExprKind::Var(var) => (var == base).then(Vec::new),
        ExprKind::Access(inner, step) => {
            let mut steps = steps(program, *inner, base)?;
            steps.push(step.clone());
            Some(steps)
        }
        _ => None,
    }
}
