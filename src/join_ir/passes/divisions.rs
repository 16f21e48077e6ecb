//! Replaces signed divisions by cheaper code where range analysis allows it.
//!
//! Rounding towards negative infinity takes several instructions more than an unsigned
//! division, and a remainder that wraps an index around an edge needs no division at all.

use super::build::int;
use super::rewrite::{Rewriter, Rule};
use super::subject::transform;
use crate::join_ir::{Atom, Operation, Program, Stmt};
use crate::primitive::{Op, PrimType};

pub(crate) fn cheapen_divisions(program: &mut Program) {
    transform(program, 1, |subject| {
        let divides = subject.outline().stmts().any(|(_, stmt)| signed_division(stmt).is_some());
        divides.then(|| subject.rewrite(Cheapen))
    });
}

fn signed_division(stmt: &Stmt) -> Option<(Op, PrimType, &[Atom])> {
    match stmt.kind.as_operation()? {
        Operation::Scalar { op: op @ (Op::Div | Op::Mod | Op::Quot | Op::Rem), ty, args } => {
            ty.is_signed().then_some((*op, *ty, args))
        }
        _ => None,
    }
}

struct Cheapen;

impl<'a> Rule<'a> for Cheapen {
    const ANALYSES_RANGES: bool = true;

    fn replace(r: &mut Rewriter<'a, Self>, stmt: &'a Stmt) -> Option<Vec<Atom>> {
        let (op, ty, args) = signed_division(stmt)?;
        let (a, b, zero) = (r.atom(args[0]), r.atom(args[1]), int(ty, 0));
        let out = &mut r.out;
        if !out.proves_at_most(zero, 1, b) {
            return None;
        }
        let is_natural = out.proves_at_most(zero, 0, a);
        let result = if is_natural && matches!(op, Op::Mod | Op::Rem) && out.proves_at_most(a, 0, b)
        {
            let is_inside = out.binary(Op::Lt, a, b);
            out.select(is_inside, a, zero)
        } else if is_natural {
            let (a, b) = (out.convert(a, ty.unsigned()), out.convert(b, ty.unsigned()));
            let unsigned = out.binary(op, a, b);
            out.convert(unsigned, ty)
        } else if op == Op::Mod && out.proves_at_most(zero, -1, a) && out.proves_at_most(a, 1, b) {
            let (is_before, last) =
                (out.binary(Op::Lt, a, zero), out.binary(Op::Add, b, int(ty, -1)));
            out.select(is_before, last, a)
        } else {
            return None;
        };
        Some(vec![result])
    }
}
