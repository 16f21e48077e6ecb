//! Adds scalar operations: folds constants, applies identities, and numbers what is left.
//!
//! Every identity gives the same bits as the operation that it replaces, so floating-point
//! arithmetic is never reassociated. A constant operand goes on the right, `>` and `>=` become
//! `<` and `<=`, and an integer's negation becomes a subtraction from zero.

use smallvec::SmallVec;

use super::{Atoms, Builder, Def, Expr, FALSE, TRUE, int, integer};
use crate::join_ir::{Atom, Operation};
use crate::mir::Type;
use crate::primitive::{Op, PrimType, Scalar, evaluate};

impl Builder {
    pub(crate) fn scalar(&mut self, op: Op, ty: PrimType, args: &[Atom]) -> Atom {
        let mut expr = Expr { op, ty, args: [FALSE; 3] };
        expr.args.iter_mut().zip(args).for_each(|(padded, &arg)| *padded = self.canonical(arg));
        if let [Atom::Const(a), Atom::Const(b), Atom::Const(c)] = expr.args {
            return Atom::Const(evaluate(op, ty, &[a, b, c][..args.len()]));
        }
        let expr = ordered(expr);
        if let Some(simpler) = self.identity(expr).or_else(|| self.prover()?.decide(expr)) {
            return self.canonical(simpler);
        }
        match self.scalars.get(&expr) {
            Some(&value) if self.is_visible(value.into()) => self.canonical(value.into()),
            _ => {
                let result = Type::Scalar(op.result(ty));
                let value = self.value(result, Def::Scalar(expr), Atoms::new());
                let args = SmallVec::from_buf_and_len(expr.args, args.len());
                self.push_hoisted(value, Operation::Scalar { op: expr.op, ty, args });
                self.scalars.insert(expr, value);
                value.into()
            }
        }
    }

    /// An operation at the type of its first operand.
    pub(crate) fn binary(&mut self, op: Op, a: Atom, b: Atom) -> Atom {
        self.scalar(op, self.type_of(a).elem(), &[a, b])
    }

    pub(crate) fn select(&mut self, condition: Atom, a: Atom, b: Atom) -> Atom {
        self.scalar(Op::Select, self.type_of(a).elem(), &[condition, a, b])
    }

    pub(crate) fn convert(&mut self, atom: Atom, to: PrimType) -> Atom {
        self.scalar(Op::Convert(to), self.type_of(atom).elem(), &[atom])
    }

    fn not(&mut self, condition: Atom) -> Atom {
        self.scalar(Op::Not, PrimType::Bool, &[condition])
    }

    /// The first two operands of `atom`, if `op` defines it.
    pub(super) fn operands(&self, op: Op, atom: Atom) -> Option<(Atom, Atom)> {
        let Expr { args: [a, b, _], .. } = self.expr(atom).filter(|expr| expr.op == op)?;
        Some((self.canonical(a), self.canonical(b)))
    }

    fn identity(&mut self, expr: Expr) -> Option<Atom> {
        let Expr { op, ty, args: [a, b, c] } = expr;
        match op {
            Op::Select => self.selection(ty, a, b, c),
            Op::Convert(to) | Op::Bitcast(to) if to == ty => Some(a),
            Op::Convert(to) => self.conversion(a, ty, to).or_else(|| self.widening(a, ty, to)),
            Op::Bitcast(to) => self
                .expr(a)
                .filter(|of| of.op == Op::Bitcast(ty) && of.ty == to)
                .map(|of| of.args[0]),
            _ if ty.is_float() => self.float_identity(op, a, b),
            Op::Not => self.negation(a),
            Op::Eq | Op::Ne | Op::Lt | Op::Le => self.comparison(op, ty, a, b),
            Op::And | Op::Or | Op::Xor => self.bitwise(op, ty, a, b),
            Op::Add | Op::Sub => self.sum(op, ty, a, b),
            _ => self.integer_identity(op, ty, a, b),
        }
    }

    fn selection(&mut self, ty: PrimType, condition: Atom, a: Atom, b: Atom) -> Option<Atom> {
        if let Some(holds) = condition.constant() {
            return Some(if holds.as_bool() { a } else { b });
        }
        if a == b {
            return Some(a);
        }
        if ty == PrimType::Bool && (a.constant().is_some() || b.constant().is_some()) {
            let (op, other) = match (a, b) {
                (TRUE, other) | (other, TRUE) => (Op::Or, other),
                (FALSE, other) | (other, _) => (Op::And, other),
            };
            let condition = if a == TRUE || b == FALSE { condition } else { self.not(condition) };
            return Some(self.binary(op, condition, other));
        }
        if ty.is_int() && (integer(a), integer(b)) == (Some(1), Some(0)) {
            return Some(self.convert(condition, ty));
        }
        let Expr { op, args: [x, y, _], .. } = self.expr(condition)?;
        match op {
            Op::Not => Some(self.select(x, b, a)),
            Op::Lt | Op::Le if ty.is_int() && (x, y) == (a, b) => Some(self.binary(Op::Min, a, b)),
            Op::Lt | Op::Le if ty.is_int() && (y, x) == (a, b) => Some(self.binary(Op::Max, a, b)),
            _ => None,
        }
    }

    /// Skips a step between integer types that the result does not depend on.
    fn conversion(&mut self, atom: Atom, middle: PrimType, to: PrimType) -> Option<Atom> {
        let Expr { op: Op::Convert(_), ty: from, args } = self.expr(atom)? else { return None };
        if from.is_float() || !middle.is_int() {
            return None;
        }
        let keeps_value = from == PrimType::Bool
            || (middle.bits() > from.bits() && (middle.is_signed() || from.is_unsigned()));
        let keeps_bits = to.is_int() && to.bits() <= middle.bits();
        (keeps_value || keeps_bits).then(|| self.convert(args[0], to))
    }

    /// Adds a constant after widening an index instead of before, so that neighbouring indices
    /// share the conversion.
    fn widening(&mut self, atom: Atom, from: PrimType, to: PrimType) -> Option<Atom> {
        let (base, offset) =
            self.operands(Op::Add, atom).filter(|_| from.is_int() && to == PrimType::I64)?;
        let (offset, expr) = (integer(offset)?, self.expr(atom)?);
        self.prover()?.is_exact(atom.value()?, expr).then(|| {
            let base = self.convert(base, to);
            self.binary(Op::Add, base, int(to, offset))
        })
    }

    fn float_identity(&mut self, op: Op, a: Atom, b: Atom) -> Option<Atom> {
        if op == Op::Neg {
            return self.operands(Op::Neg, a).map(|(negated, _)| negated);
        }
        let constant = b.constant()?;
        let (ty, number) = (constant.ty(), constant.as_f64());
        match op {
            Op::Mul | Op::Div if number == 1.0 => Some(a),
            Op::Sub if constant.bits() == 0 => Some(a),
            Op::Add if number == 0.0 && number.is_sign_negative() => Some(a),
            Op::Div => {
                let is_power_of_two = number.is_normal() && number.to_bits() << 12 == 0;
                let inverse = Scalar::float(ty, number.recip());
                (is_power_of_two && inverse.as_f64() == number.recip())
                    .then(|| self.binary(Op::Mul, a, Atom::Const(inverse)))
            }
            _ => None,
        }
    }

    fn negation(&mut self, atom: Atom) -> Option<Atom> {
        let Expr { op, ty, args: [a, b, _] } = self.expr(atom)?;
        match op {
            Op::Not => Some(a),
            Op::Eq => Some(self.binary(Op::Ne, a, b)),
            Op::Ne => Some(self.binary(Op::Eq, a, b)),
            Op::Lt if !ty.is_float() => Some(self.binary(Op::Le, b, a)),
            Op::Le if !ty.is_float() => Some(self.binary(Op::Lt, b, a)),
            _ => None,
        }
    }

    fn comparison(&mut self, op: Op, ty: PrimType, a: Atom, b: Atom) -> Option<Atom> {
        if a == b {
            return Some(if matches!(op, Op::Eq | Op::Le) { TRUE } else { FALSE });
        }
        let constant = b.constant().filter(|_| matches!(op, Op::Eq | Op::Ne))?;
        if ty == PrimType::Bool {
            return Some(if constant.as_bool() == (op == Op::Eq) { a } else { self.not(a) });
        }
        // The tag of a sum is often a choice between constants.
        let (condition, x, y) = match self.expr(a)? {
            Expr { op: Op::Select, args: [condition, x, y], .. } => (condition, x, y),
            Expr { op: Op::Convert(_), ty: PrimType::Bool, args } => {
                (args[0], int(ty, 1), int(ty, 0))
            }
            _ => return None,
        };
        x.constant().and(y.constant())?;
        let (x, y) = (self.binary(op, x, b), self.binary(op, y, b));
        Some(self.select(condition, x, y))
    }

    fn bitwise(&mut self, op: Op, ty: PrimType, a: Atom, b: Atom) -> Option<Atom> {
        let (none, all) = (int(ty, 0), int(ty, -1));
        match op {
            Op::And if b == all || a == b => Some(a),
            Op::And if b == none => Some(none),
            Op::Or if b == none || a == b => Some(a),
            Op::Or if b == all => Some(all),
            Op::Xor if b == none => Some(a),
            Op::Xor if b == all => Some(self.scalar(Op::Not, ty, &[a])),
            Op::Xor if a == b => Some(none),
            Op::And => self.join_constants(op, a, b),
            _ => self.rotation(op, ty, a, b).or_else(|| self.rotation(op, ty, b, a)),
        }
    }

    /// Recognises `x << n` combined with `x >>> (width - n)`.
    fn rotation(&mut self, op: Op, ty: PrimType, left: Atom, right: Atom) -> Option<Atom> {
        let (x, up) = self.operands(Op::Shl, left)?;
        let (y, down) = self
            .operands(Op::LogicalShr, right)
            .or_else(|| self.operands(Op::Shr, right).filter(|_| ty.is_unsigned()))?;
        let width = i128::from(ty.bits());
        // When the amount is zero the halves overlap, which only `|` forgives.
        let forgives = op == Op::Or || integer(up).is_some_and(|up| up % width != 0);
        (x == y && forgives && self.binary(Op::Add, up, down) == int(ty, width))
            .then(|| self.binary(Op::RotateLeft, x, up))
    }

    /// Turns `(x op c) op d` into `x op (c op d)`, for an associative operation.
    fn join_constants(&mut self, op: Op, a: Atom, d: Atom) -> Option<Atom> {
        let (x, c) = self.operands(op, a)?;
        c.constant().and(d.constant())?;
        let joined = self.binary(op, c, d);
        Some(self.binary(op, x, joined))
    }

    fn sum(&mut self, op: Op, ty: PrimType, a: Atom, b: Atom) -> Option<Atom> {
        match (op, integer(b)) {
            (_, Some(0)) => return Some(a),
            (Op::Sub, Some(constant)) => return Some(self.binary(Op::Add, a, int(ty, -constant))),
            _ => {}
        }
        for (kept, other) in [(a, b), (b, a)] {
            if let Some((zero, negated)) = self.operands(Op::Sub, other)
                && (op, integer(zero), kept.constant()) == (Op::Add, Some(0), None)
            {
                return Some(self.binary(Op::Sub, kept, negated));
            }
        }
        let mut sum = Sum::default();
        self.gather(&mut sum, a, false, 2);
        self.gather(&mut sum, b, op == Op::Sub, 2);
        let constant = int(ty, sum.constant);
        let (op, x, y) = match sum.terms[..] {
            [] => return Some(constant),
            [(x, false)] => (Op::Add, x, constant),
            [(x, true)] => (Op::Sub, constant, x),
            [(x, false), (y, true)] | [(y, true), (x, false)] if integer(constant) == Some(0) => {
                (Op::Sub, x, y)
            }
            _ => return None,
        };
        ((x, y) != (a, b)).then(|| self.binary(op, x, y))
    }

    /// Adds the terms of `atom` to a sum, cancelling those that are there with the other sign.
    fn gather(&self, sum: &mut Sum, atom: Atom, is_negated: bool, depth: u32) {
        let atom = self.canonical(atom);
        if let Some(constant) = integer(atom) {
            sum.constant += if is_negated { -constant } else { constant };
        } else if let Some(at) = sum.terms.iter().position(|&term| term == (atom, !is_negated)) {
            sum.terms.remove(at);
        } else if let Some(Expr { op: op @ (Op::Add | Op::Sub), args, .. }) = self.expr(atom)
            && depth > 0
        {
            self.gather(sum, args[0], is_negated, depth - 1);
            self.gather(sum, args[1], is_negated != (op == Op::Sub), depth - 1);
        } else {
            sum.terms.push((atom, is_negated));
        }
    }

    fn integer_identity(&mut self, op: Op, ty: PrimType, a: Atom, b: Atom) -> Option<Atom> {
        let zero = int(ty, 0);
        match (op, integer(b)) {
            (Op::Neg, _) | (Op::Mul | Op::Div | Op::Quot, Some(-1)) => {
                Some(self.binary(Op::Sub, zero, a))
            }
            (Op::Mul | Op::Div | Op::Quot | Op::Pow, Some(1)) => Some(a),
            (Op::Mul, Some(0)) | (Op::Mod | Op::Rem, Some(1)) => Some(zero),
            (Op::Pow, Some(2)) => Some(self.binary(Op::Mul, a, a)),
            (Op::Shl | Op::Shr | Op::LogicalShr | Op::RotateLeft, Some(0)) => Some(a),
            (Op::Min | Op::Max, _) if a == b => Some(a),
            (Op::Mul | Op::Min | Op::Max, Some(_)) => self.join_constants(op, a, b),
            (Op::Div | Op::Quot, _) => self.split_index(a, b).map(|(row, _)| row),
            (Op::Mod | Op::Rem, _) => self.split_index(a, b).map(|(_, column)| column),
            _ => None,
        }
    }

    /// Recognises `row * width + column` for the indices of two sweeps, the second of that
    /// width. It does not overflow in any nest that can finish.
    pub(super) fn split_index(&self, index: Atom, width: Atom) -> Option<(Atom, Atom)> {
        let width_of = |index: Atom| match *self.def(index) {
            Def::Counter { bound, of_sweep: true } => Some(self.canonical(bound)),
            _ => None,
        };
        let (a, b) = self.operands(Op::Add, index)?;
        let (start, column) = if width_of(b) == Some(width) { (a, b) } else { (b, a) };
        let (a, b) = self.operands(Op::Mul, start)?;
        let (row, stride) = if b == width { (a, b) } else { (b, a) };
        (stride == width && width_of(column) == Some(width) && width_of(row).is_some())
            .then_some((row, column))
    }
}

/// A wrapping sum of a constant and of values, each with whether it is negated.
#[derive(Default)]
struct Sum {
    terms: SmallVec<[(Atom, bool); 8]>,
    constant: i128,
}

/// Puts the operands in the one order that numbering and the identities expect.
fn ordered(expr: Expr) -> Expr {
    let Expr { op, ty, args: [a, b, c] } = expr;
    let place = |atom: Atom| (atom.value().is_none(), atom.value());
    // Of two zeros, `min` and `max` give the second.
    let commutes = op.is_commutative() && !(ty.is_float() && matches!(op, Op::Min | Op::Max));
    match op {
        Op::Gt => Expr { op: Op::Lt, ty, args: [b, a, c] },
        Op::Ge => Expr { op: Op::Le, ty, args: [b, a, c] },
        _ if commutes && place(a) > place(b) => Expr { op, ty, args: [b, a, c] },
        _ => expr,
    }
}
