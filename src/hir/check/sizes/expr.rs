//! The sizes of expressions.

use itertools::Itertools;
use smallvec::SmallVec;

use super::Sizer;
use super::term::MAX_SIZE_WEIGHT;
use super::variables::{Hiding, Sort};
use crate::hir::check::error::{Role, Source};
use crate::hir::fold::{Fold, Hidden};
use crate::hir::{
    ExprId, ExprKind, Instance, RangeKind, Scheme, SizeId, Step, Subscript, Target, Type, TypeId,
    VarId, field_position,
};
use crate::primitive::Op;

/// A size with no more nodes than this always stays as it is written.
const SHORT_SIZE_WEIGHT: u32 = 24;

impl Sizer<'_, '_> {
    pub(super) fn expr(&mut self, expr: ExprId) -> TypeId {
        self.expr_at(expr, None)
    }

    pub(super) fn check(&mut self, expr: ExprId, expected: TypeId, role: Role) {
        self.expr_at(expr, Some(expected));
        self.expect(expr, expected, role);
    }

    /// Replaces the skeleton of `expr` with its type. `place` may tell a lambda its parameters.
    fn expr_at(&mut self, expr: ExprId, place: Option<TypeId>) -> TypeId {
        let (skeleton, span) = (self.type_of(expr), self.span_of(expr));
        let mut kind =
            std::mem::replace(&mut self.checker.program.exprs[expr].kind, ExprKind::Hole);
        let ty = match &mut kind {
            ExprKind::Literal(_) => skeleton,
            ExprKind::Scalars(values) => {
                let (_, element) = self.array_parts(skeleton);
                self.array_of(values.len(), element)
            }
            ExprKind::Hole => self.fresh(skeleton, Sort::Free, span),
            &mut ExprKind::Var(var) => {
                self.read_resizable(var, expr).unwrap_or(self.checker.program[var].ty)
            }
            ExprKind::Instance(instance) => self.instance(expr, instance),
            ExprKind::Record(fields) => {
                let types =
                    fields.iter().map(|(name, part)| (name.clone(), self.expr(*part))).collect();
                self.types().record(types)
            }
            ExprKind::Construct(name, payload) => {
                let ty = self.fresh(skeleton, Sort::Free, span);
                let types = self.payload(ty, name);
                payload
                    .iter()
                    .zip(&*types)
                    .for_each(|(&part, &ty)| self.check(part, ty, Role::Operand));
                ty
            }
            ExprKind::Array(elements) => {
                let (_, element) = self.array_parts(skeleton);
                let element = self.fresh(element, Sort::Free, span);
                let role =
                    Role::Element(elements.first().map_or(span, |&first| self.span_of(first)));
                elements.iter().for_each(|&part| self.check(part, element, role));
                self.array_of(elements.len(), element)
            }
            &mut ExprKind::Range { start, second, end, kind } => {
                let element = self.expr(start);
                second.into_iter().chain([end]).for_each(|bound| _ = self.expr(bound));
                let size = self
                    .range_size(start, second, end, kind)
                    .unwrap_or_else(|| self.unknown_size(expr, Source::Range));
                self.types().array(size, element)
            }
            ExprKind::Access(base, step) => {
                let base = self.expr(*base);
                let ty = self.step(base, step, &mut |sizer, size| {
                    size.unwrap_or_else(|| sizer.unknown_size(expr, Source::Slice))
                });
                if let Step::Index(_) = step {
                    let ty = self.resolve(ty);
                    self.bounded(expr, ty)
                } else {
                    ty
                }
            }
            ExprKind::Update { source, path, value } => self.update(*source, path, *value),
            ExprKind::Op(_, operands) => {
                let (first, role) =
                    (self.expr(operands[0]), Role::RightOperand(self.span_of(operands[0])));
                let first = self.resolve(first);
                self.limit_hiding(first, Hiding::Never);
                operands[1..].iter().for_each(|&operand| self.check(operand, first, role));
                skeleton
            }
            ExprKind::Apply { function, args, .. } => self.apply(expr, *function, args),
            ExprKind::Lambda(function) => self.lambda(function, place),
            ExprKind::Let(bindings, body) => {
                let since = self.clock;
                bindings.iter_mut().for_each(|binding| self.binding(binding));
                let ty = self.expr_at(*body, place);
                self.unfold_definitions(ty, since)
            }
            &mut ExprKind::If { condition, then, otherwise } => {
                self.expr(condition);
                let since = self.clock;
                let types = [self.expr(then), self.expr(otherwise)];
                self.join(expr, &types, since)
            }
            ExprKind::Match(scrutinee, cases) => {
                let (scrutinee, since) = (self.expr(*scrutinee), self.clock);
                let types = cases.iter().map(|&(pat, body)| {
                    self.pattern(pat, scrutinee, &Sort::Free);
                    self.expr(body)
                });
                let types: Vec<_> = types.collect();
                self.join(expr, &types, since)
            }
            ExprKind::Loop(repeat) => self.loop_expr(expr, repeat),
            ExprKind::Do(stmts, result) => self.do_block(expr, stmts, *result),
            ExprKind::Ascribe(value, annotation) => {
                let declared = self.annotation(annotation);
                let ty = self.open_as(declared, &Sort::Free);
                self.check(*value, ty, Role::Annotated(annotation.span));
                ty
            }
            ExprKind::Coerce(value, annotation) => self.coercion(*value, annotation),
            &mut ExprKind::Assert { condition, body } => {
                self.expr(condition);
                self.expr_at(body, place)
            }
            &mut ExprKind::Attributed(_, inner) => self.expr_at(inner, place),
        };
        let node = &mut self.checker.program.exprs[expr];
        (node.kind, node.ty) = (kind, ty);
        ty
    }

    pub(super) fn array_parts(&mut self, array: TypeId) -> (SizeId, TypeId) {
        let Type::Array(size, element) = self.expose(array) else {
            unreachable!("the skeleton is an array")
        };
        (size, element)
    }

    fn array_of(&mut self, length: usize, element: TypeId) -> TypeId {
        let size = self.types().constant(length as i64);
        self.types().array(size, element)
    }

    fn unknown_size(&mut self, expr: ExprId, source: Source) -> SizeId {
        let var = self.unknown(expr, source);
        self.types().var(var)
    }

    fn instance(&mut self, expr: ExprId, instance: &mut Instance) -> TypeId {
        let written = instance.args.types.iter().copied();
        let (scheme, skeletons): (_, SmallVec<[_; 4]>) =
            match (self.functions.get(&instance.target), instance.target) {
                (Some(local), Target::Local(_)) => {
                    (local.scheme.clone(), written.chain(local.added.iter().copied()).collect())
                }
                // A recursive call keeps the type arguments.
                (Some(itself), Target::Value(_)) => {
                    (Scheme { types: [].into(), ..itself.scheme.clone() }, SmallVec::new())
                }
                (None, Target::Value(value)) => {
                    (self.checker.program[value].scheme.clone(), written.collect())
                }
                (None, Target::Local(_)) => {
                    unreachable!("a local function is bound before it is used")
                }
            };
        let ty = self.resolve(scheme.ty);
        let (args, ty) = self.instantiate(&Scheme { ty, ..scheme }, &skeletons, self.span_of(expr));
        for (position, &size) in args.sizes.iter().enumerate() {
            let var = self.flexible(size).expect("a size argument starts as a variable");
            self.size_vars[var as usize].instantiates = Some((instance.target, position));
        }
        if !args.types.is_empty() {
            instance.args.types = args.types;
        }
        instance.args.sizes = args.sizes;
        self.result(expr, ty)
    }

    /// The type of `expr`, given that a function or a name promises `ty` for it.
    pub(super) fn result(&mut self, expr: ExprId, ty: TypeId) -> TypeId {
        let ty = self.open_with(ty, |sizer, _| sizer.unknown_size(expr, Source::Result));
        self.limit_hiding(ty, Hiding::AsTypeParameter);
        self.bounded(expr, ty)
    }

    /// The type `ty` of `expr`, with its long sizes simplified or made unknown. Without this, a
    /// chain of calls or slices could add to a size, or double it, at every step.
    fn bounded(&mut self, expr: ExprId, ty: TypeId) -> TypeId {
        if self.types().weight(ty) <= SHORT_SIZE_WEIGHT {
            return ty;
        }
        let mut shorter = Vec::new();
        for size in self.types().shape(ty, Hidden::Count).into_iter().unique() {
            let weight = self.types().weight(size);
            if weight <= SHORT_SIZE_WEIGHT {
                continue;
            }
            let simple = self.simplify(size);
            match self.types().weight(simple) {
                new if new > MAX_SIZE_WEIGHT => {
                    shorter.push((size, self.unknown_size(expr, Source::Result)))
                }
                new if new <= weight / 2 || weight > MAX_SIZE_WEIGHT => {
                    shorter.push((size, simple))
                }
                _ => {}
            }
        }
        if shorter.is_empty() { ty } else { self.types().replacing(&shorter).ty(ty) }
    }

    fn apply(&mut self, expr: ExprId, function: ExprId, args: &[ExprId]) -> TypeId {
        let (mut ty, role) = (self.expr(function), Role::Argument(self.span_of(function)));
        let mut named = SmallVec::<[(VarId, SizeId); 2]>::new();
        // Lambdas go last, so that the other arguments have told the sizes of their parameters.
        let mut lambdas = SmallVec::<[(ExprId, TypeId); 2]>::new();
        for &arg in args {
            if !matches!(self.checker.program[self.shallow(ty)], Type::Function { .. }) {
                lambdas.drain(..).for_each(|(lambda, param)| self.check(lambda, param, role));
            }
            let Type::Function { name, param, result } = self.expose(ty) else {
                unreachable!("the skeleton is a function")
            };
            let param = self.types().substitute(param, &named);
            if name.is_none() && matches!(self.checker.program[arg].kind, ExprKind::Lambda(_)) {
                lambdas.push((arg, param));
            } else {
                self.check(arg, param, role);
            }
            named.extend(name.map(|name| (name, self.name_value(arg))));
            ty = result;
        }
        lambdas.into_iter().for_each(|(lambda, param)| self.check(lambda, param, role));
        let ty = self.types().substitute(ty, &named);
        self.result(expr, ty)
    }

    fn integer(&self, expr: ExprId) -> Option<i128> {
        let ExprKind::Literal(value) = self.checker.program[expr].kind else { return None };
        Some(value.as_int())
    }

    /// `end - start`, or just `end` if `start` is zero.
    fn distance(&mut self, start: Option<ExprId>, end: SizeId) -> SizeId {
        let Some(start) = start.filter(|&start| self.integer(start) != Some(0)) else { return end };
        let start = self.name_value(start);
        self.types().arithmetic(Op::Sub, end, start)
    }

    fn successor(&mut self, size: SizeId) -> SizeId {
        let one = self.types().constant(1);
        self.types().arithmetic(Op::Add, size, one)
    }

    fn range_size(
        &mut self,
        start: ExprId,
        second: Option<ExprId>,
        end: ExprId,
        kind: RangeKind,
    ) -> Option<SizeId> {
        let first = self.integer(start);
        let unit = if kind == RangeKind::DownTo { -1 } else { 1 };
        match second.map(|second| Some(self.integer(second)? - first?)) {
            None => {}
            // `1..2..<n` is left unknown, as in Futhark.
            Some(Some(1))
                if matches!(
                    (first, kind),
                    (Some(0), RangeKind::UpTo) | (Some(0 | 1), RangeKind::Inclusive)
                ) => {}
            Some(_) => return None,
        }
        if self.type_of(start) != TypeId::I64 {
            let length =
                (self.integer(end)? - first?) * unit + i128::from(kind == RangeKind::Inclusive);
            return Some(
                self.types().constant(length.try_into().ok().filter(|&length| length >= 0)?),
            );
        }
        let (low, high) = if kind == RangeKind::DownTo { (end, start) } else { (start, end) };
        let high = self.name_value(high);
        Some(match kind {
            RangeKind::Inclusive if first == Some(1) => high,
            RangeKind::Inclusive => {
                let distance = self.distance(Some(low), high);
                self.successor(distance)
            }
            RangeKind::UpTo | RangeKind::DownTo => self.distance(Some(low), high),
        })
    }

    /// The type that `step` leads to from `base`. `sliced` turns what is known of the size of each
    /// slice into its size.
    fn step(
        &mut self,
        mut base: TypeId,
        step: &Step,
        sliced: &mut impl FnMut(&mut Self, Option<SizeId>) -> SizeId,
    ) -> TypeId {
        let subscripts = match step {
            Step::Field(name) => return self.field(base, name).1,
            Step::Index(subscripts) => subscripts,
        };
        step.operands().for_each(|operand| _ = self.expr(operand));
        let mut sizes = SmallVec::<[SizeId; 4]>::new();
        for &subscript in subscripts {
            let length;
            (length, base) = self.array_parts(base);
            if let Subscript::Slice { start, end, stride } = subscript {
                let size = match stride.map_or(Some(1), |stride| self.integer(stride)) {
                    Some(1) => {
                        let end = end.map_or(length, |end| self.name_value(end));
                        Some(self.distance(start, end))
                    }
                    Some(-1) if start.is_none() && end.is_none() => Some(length),
                    Some(-1) if end.is_some() => start.map(|start| {
                        let start = self.name_value(start);
                        self.distance(end, start)
                    }),
                    _ => None,
                };
                sizes.push(sliced(self, size));
            }
        }
        sizes.into_iter().rfold(base, |element, size| self.types().array(size, element))
    }

    /// The position and the type of a field.
    fn field(&mut self, record: TypeId, name: &str) -> (usize, TypeId) {
        let Type::Record(fields) = self.expose(record) else {
            unreachable!("the skeleton is a record")
        };
        let position = field_position(&fields, name).expect("the skeleton has the field");
        (position, fields[position].1)
    }

    fn update(&mut self, source: ExprId, path: &[Step], value: ExprId) -> TypeId {
        let (ty, span) = (self.expr(source), self.span_of(source));
        if path.iter().all(|step| matches!(step, Step::Field(_))) {
            let value = self.expr(value);
            return self.with_field(ty, path, value);
        }
        // A slice takes a value of any size, which is checked at run time. It does tell its size
        // to a value that has none of its own.
        let mut slices = Vec::new();
        let mut sliced = |sizer: &mut Self, size| {
            slices.push((sizer.fresh_size(Sort::Free, span), size));
            slices[slices.len() - 1].0
        };
        let target = path.iter().fold(ty, |base, step| self.step(base, step, &mut sliced));
        self.check(value, target, Role::Updated(span));
        for (own, size) in slices {
            let own = self.resolve_size(own);
            if let Some(size) = size.filter(|_| self.is_free(own)) {
                _ = self.equate(own, size);
            }
        }
        ty
    }

    fn with_field(&mut self, record: TypeId, path: &[Step], value: TypeId) -> TypeId {
        let [Step::Field(name), rest @ ..] = path else { return value };
        let (position, old) = self.field(record, name);
        let (new, mut index) = (self.with_field(old, rest, value), 0..);
        let updated = self
            .expose(record)
            .map_components(|ty| if index.next() == Some(position) { new } else { ty });
        self.types().intern(updated)
    }
}
