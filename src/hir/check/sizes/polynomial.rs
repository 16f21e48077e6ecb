//! Sizes as polynomials, so that `n+1` equals `1+n` and `(n-1)-1` equals `n-2`.
//!
//! The atoms are the sizes that are not sums, differences or products, with their own parts in
//! normal form. Coefficients wrap as `i64` does, so sizes with one normal form always have the
//! same value.

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Sizer;
use super::variables::Sort;
use crate::hir::check::Checker;
use crate::hir::intern::Has;
use crate::hir::{Arguments, Instance, Size, SizeId, SizeOp, Target, Types};
use crate::primitive::{Op, PrimType, Scalar, evaluate};

/// A product with more terms than this is an atom.
const MAX_TERMS: usize = 256;

/// A sorted product of atoms.
type Monomial = SmallVec<[SizeId; 2]>;

/// The coefficients that are not zero.
#[derive(Default)]
struct Polynomial(BTreeMap<Monomial, i64>);

struct Normaliser<'c, 'a> {
    checker: &'c mut Checker<'a>,
    /// For each atom, a size that it came from. An atom itself cannot be evaluated, because the
    /// functions in it have lost their type and size arguments.
    originals: FxHashMap<SizeId, SizeId>,
}

impl Sizer<'_, '_> {
    /// Whether two resolved sizes are the same whatever their variables stand for.
    pub(super) fn are_equal(&mut self, a: SizeId, b: SizeId) -> bool {
        a == b || Normaliser::new(self.checker).difference(a, b).0.is_empty()
    }

    /// A resolved size with its terms collected.
    pub(super) fn simplify(&mut self, size: SizeId) -> SizeId {
        let mut normaliser = Normaliser::new(self.checker);
        let polynomial = normaliser.polynomial(size);
        normaliser.evaluable(&polynomial)
    }

    /// Solves `a = b` for a variable that occurs in just one term, if that term divides the others.
    pub(super) fn solve_equation(
        &mut self,
        a: SizeId,
        b: SizeId,
        may_decide_parameters: bool,
    ) -> bool {
        let mut normaliser = Normaliser::new(self.checker);
        let difference = normaliser.difference(a, b);
        let originals = normaliser.originals;
        let mut candidates = Vec::new();
        for (monomial, &coefficient) in &difference.0 {
            let mut open =
                monomial.iter().filter(|&&atom| self.checker.program.types.has(atom, Has::INFER));
            if let (Some(&atom), None) = (open.next(), open.next())
                && let Some(var) = self.flexible(atom)
                && (may_decide_parameters || self.is_free(atom))
 // `n = n + n` is a mistake, not a way to say that `n` is zero.
 && !(self.occurs(atom, a) && self.occurs(atom, b))
            {
                candidates.push((var, atom, monomial, coefficient));
            }
        }
        candidates.sort_by_key(|&(var, ..)| std::cmp::Reverse(self.size_vars[var as usize].born));
        candidates.into_iter().any(|(var, atom, monomial, coefficient)| {
            let Some(solution) = difference.solved_for(atom, monomial, coefficient) else {
                return false;
            };
            // `[n+1]` promises that `n` is a size, which `k-1` need not be.
            let may_lower =
                self.size_vars[var as usize].sort == Sort::Parameter && !solution.is_constant();
            if solution.0.iter().any(|(monomial, &coefficient)| {
                coefficient < 0 && !(may_lower && monomial.is_empty())
            }) {
                return false;
            }
            let size = Normaliser { checker: self.checker, originals: originals.clone() }
                .evaluable(&solution);
            self.solve_size(var, size).is_ok()
        })
    }
}

impl<'c, 'a> Normaliser<'c, 'a> {
    fn new(checker: &'c mut Checker<'a>) -> Self {
        Self { checker, originals: FxHashMap::default() }
    }

    fn difference(&mut self, a: SizeId, b: SizeId) -> Polynomial {
        self.polynomial(a).plus(self.polynomial(b), -1)
    }

    fn polynomial(&mut self, size: SizeId) -> Polynomial {
        let size = self.reduce(size);
        let atom = match self.checker.program[size].clone() {
            Size::Literal(value) if value.ty() == PrimType::I64 => {
                return Polynomial::term(Monomial::new(), value.as_i64());
            }
            Size::Node(SizeOp::Prim(Op::Add, PrimType::I64), parts) => {
                return self.polynomial(parts[0]).plus(self.polynomial(parts[1]), 1);
            }
            Size::Node(SizeOp::Prim(Op::Sub, PrimType::I64), parts) => {
                return self.difference(parts[0], parts[1]);
            }
            Size::Node(SizeOp::Prim(Op::Neg, PrimType::I64), parts) => {
                return Polynomial::default().plus(self.polynomial(parts[0]), -1);
            }
            Size::Node(op, parts) => {
                let parts: Vec<_> = parts.iter().map(|&part| self.polynomial(part)).collect();
                if op == SizeOp::Prim(Op::Mul, PrimType::I64)
                    && parts[0].0.len() * parts[1].0.len() <= MAX_TERMS
                {
                    return parts[0].times(&parts[1]);
                }
                let parts: Arc<_> =
                    parts.iter().map(|part| part.size(self.checker.types(), |atom| atom)).collect();
                if let Some(value) = self.constant(&op, &parts) {
                    let literal = self.checker.types().size(Size::Literal(value));
                    return self.polynomial(literal);
                }
                Size::Node(op, parts)
            }
            Size::Instance(Instance { mut target, .. }) => {
                if let Target::Value(value) = &mut target {
                    *value = self.checker.original(*value);
                }
                Size::Instance(Instance { target, args: Arguments::default() })
            }
            other => other,
        };
        let atom = self.checker.types().size(atom);
        self.originals.entry(atom).or_insert(size);
        Polynomial::term([atom].into_iter().collect(), 1)
    }

    /// The value of a scalar operation on literals.
    fn constant(&self, op: &SizeOp, parts: &[SizeId]) -> Option<Scalar> {
        let &SizeOp::Prim(op, ty) = op else { return None };
        let literal = |part: &SizeId| {
            if let Size::Literal(value) = self.checker.program[*part] { Some(value) } else { None }
        };
        Some(evaluate(op, ty, &parts.iter().map(literal).collect::<Option<Vec<_>>>()?))
    }

    /// Takes a field out of a record that is written in place.
    fn reduce(&self, size: SizeId) -> SizeId {
        let program = &self.checker.program;
        if let Size::Node(SizeOp::Project(field), record) = &program[size]
            && let Size::Node(SizeOp::Record(names), parts) = &program[self.reduce(record[0])]
            && let Some(position) = names.iter().position(|name| name == field)
        {
            return self.reduce(parts[position]);
        }
        size
    }

    fn evaluable(&mut self, polynomial: &Polynomial) -> SizeId {
        polynomial.size(self.checker.types(), |atom| self.originals[&atom])
    }
}

impl Polynomial {
    fn term(monomial: Monomial, coefficient: i64) -> Self {
        let mut polynomial = Self::default();
        polynomial.add(monomial, coefficient);
        polynomial
    }

    fn add(&mut self, monomial: Monomial, coefficient: i64) {
        let sum = self.0.remove(&monomial).unwrap_or(0).wrapping_add(coefficient);
        if sum != 0 {
            self.0.insert(monomial, sum);
        }
    }

    fn plus(mut self, other: Self, sign: i64) -> Self {
        other
            .0
            .into_iter()
            .for_each(|(monomial, coefficient)| self.add(monomial, coefficient.wrapping_mul(sign)));
        self
    }

    fn times(&self, other: &Self) -> Self {
        let mut product = Self::default();
        for ((left, a), (right, b)) in itertools::iproduct!(&self.0, &other.0) {
            product.add(itertools::merge(left, right).copied().collect(), a.wrapping_mul(*b));
        }
        product
    }

    fn is_constant(&self) -> bool {
        self.0.keys().all(|monomial| monomial.is_empty())
    }

    /// The value of `atom` that makes this zero, where `atom` is a factor of the given term.
    fn solved_for(&self, atom: SizeId, term: &Monomial, coefficient: i64) -> Option<Self> {
        let mut solution = Self::default();
        for (monomial, &other) in self.0.iter().filter(|pair| pair.0 != term) {
            let mut quotient = monomial.clone();
            for factor in term.iter().filter(|&&factor| factor != atom) {
                quotient.remove(quotient.iter().position(|own| own == factor)?);
            }
            if other.checked_rem(coefficient)? != 0 {
                return None;
            }
            solution.add(quotient, (other / coefficient).wrapping_neg());
        }
        Some(solution)
    }

    /// Writes it out, with what is added before what is subtracted and constants last.
    fn size(&self, types: &mut Types, atom: impl Fn(SizeId) -> SizeId) -> SizeId {
        let mut terms: Vec<_> = self.0.iter().collect();
        terms.sort_by_key(|&(monomial, &coefficient)| (coefficient < 0, monomial.is_empty()));
        let mut sum = None;
        for (monomial, &coefficient) in terms {
            let subtracts = sum.is_some() && coefficient < 0;
            let factor = if subtracts { coefficient.wrapping_neg() } else { coefficient };
            let factor = (factor != 1 || monomial.is_empty()).then(|| types.constant(factor));
            let factors = factor.into_iter().chain(monomial.iter().map(|&part| atom(part)));
            let term = factors
                .reduce(|a, b| types.arithmetic(Op::Mul, a, b))
                .expect("a term has a factor");
            sum = Some(sum.map_or(term, |sum| {
                types.arithmetic(if subtracts { Op::Sub } else { Op::Add }, sum, term)
            }));
        }
        sum.unwrap_or_else(|| types.constant(0))
    }
}
