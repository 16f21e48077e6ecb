//! The alias sets of expressions, in the order in which they run: the rules Fresh, View and Update.

use std::ops::Range;

use super::error::{Conflict, Problem};
use super::fix::Site;
use super::graph::{self, Set};
use super::ownership::Use;
use super::{Aliases, Checker, Leaf};
use crate::diagnostics::Span;
use crate::hir::{Binding, Expr, ExprId, ExprKind, Step, Target, TypeId, VarId, field_order};

/// Says of each leaf of a value whether it is read.
type Wanted<'w> = &'w dyn Fn(usize) -> bool;

impl Checker<'_> {
    /// Checks an expression, and gives the alias sets of its value. All of them are alive.
    pub(super) fn expr(&mut self, id: ExprId) -> Aliases {
        let mut aliases = self.evaluate(id);
        if let Some(needed_at) = self.presumes_numbers {
            self.renew_numbers(id, &mut aliases, needed_at);
        }
        aliases
    }

    fn evaluate(&mut self, id: ExprId) -> Aliases {
        let &Expr { ref kind, ty, span } = &self.program[id];
        match kind {
            ExprKind::Literal(_) => Aliases::new(),
            ExprKind::Scalars(_) | ExprKind::Hole => self.fresh(ty, span),
            ExprKind::Array(operands) | ExprKind::Op(_, operands) => {
                self.operands(operands.iter().copied());
                self.fresh(ty, span)
            }
            &ExprKind::Range { start, second, end, .. } => {
                self.operands([Some(start), second, Some(end)].into_iter().flatten());
                self.fresh(ty, span)
            }
            ExprKind::Record(fields) => {
                let values = self.operands(fields.iter().map(|field| field.1));
                let mut values: Vec<_> = fields.iter().zip(values).collect();
                values.sort_by(|(a, _), (b, _)| field_order(&a.0, &b.0));
                values.into_iter().flat_map(|(_, (_, aliases))| aliases).collect()
            }
            ExprKind::Construct(name, payload) => {
                let payload = self.operands(payload.iter().copied());
                let mut sum = self.fresh(ty, span);
                let chosen = sum.iter_mut().skip(self.layouts.payload(ty, name));
                chosen
                    .zip(payload.into_iter().flat_map(|part| part.1))
                    .for_each(|(leaf, part)| *leaf = part);
                sum
            }
            ExprKind::Var(_) | ExprKind::Access(_, Step::Field(_)) => {
                self.mention(id, &|_| true, span)
            }
            ExprKind::Instance(instance) => match instance.target {
                Target::Local(var) => {
                    let function = self.read(var, &|_| true, span);
                    self.instantiate(function, &self.body.type_params[&var], &instance.args)
                }
                Target::Value(value) => {
                    let aliases = self.mention_value(value, ty, span);
                    let scheme = &self.program[value].scheme;
                    match self.layouts.arrow(scheme.ty) {
                        Some(_) => self.instantiate(aliases, &scheme.types, &instance.args),
                        None => aliases,
                    }
                }
            },
            ExprKind::Access(array, index) => {
                let operands = self.operands(std::iter::once(*array).chain(index.operands()));
                self.view(operands[0].1[0].set, ty, span)
            }
            ExprKind::Update { path, .. } if is_projection(path) => {
                self.mention(id, &|_| true, span)
            }
            ExprKind::Update { source, path, value } => self.update(id, *source, path, *value),
            ExprKind::Apply { .. } => {
                let call = self.gather(id);
                self.call(&call, id)
            }
            ExprKind::Lambda(function) => [self.closure(function, None, ty, span)].into(),
            ExprKind::Let(bindings, body) => {
                let Some((last, earlier)) = bindings.split_last() else { return self.expr(*body) };
                earlier.iter().for_each(|binding| self.binding(binding));
                if let Some(call) = self.call_in_two_steps(last, *body) {
                    return self.call(&call, *body);
                }
                self.binding(last);
                self.expr(*body)
            }
            &ExprKind::If { condition, then, otherwise } => {
                self.expr(condition);
                let arms = [then, otherwise].map(|arm| self.arm(|checker| Some(checker.expr(arm))));
                self.join(arms.into_iter().flatten().collect(), span)
            }
            ExprKind::Match(scrutinee, cases) => {
                let aliases = self.expr(*scrutinee);
                let arms = cases.iter().filter_map(|&(pat, body)| {
                    self.arm(|checker| {
                        checker.bind(pat, &aliases, Some(*scrutinee));
                        Some(checker.expr(body))
                    })
                });
                let arms = arms.collect();
                self.join(arms, span)
            }
            ExprKind::Loop(code) => self.loop_expr(id, code),
            ExprKind::Do(statements, result) => self.block(statements, *result, span),
            ExprKind::Ascribe(inner, annotation) | ExprKind::Coerce(inner, annotation) => {
                let aliases = self.expr(*inner);
                self.annotated(&aliases, annotation);
                aliases
            }
            &ExprKind::Assert { condition, body } => {
                self.expr(condition);
                self.expr(body)
            }
            &ExprKind::Attributed(_, inner) => self.expr(inner),
        }
    }

    pub(super) fn binding(&mut self, binding: &Binding) {
        match binding {
            &Binding::Value { pat, value, .. } => {
                let aliases = self.expr(value);
                self.bind(pat, &aliases, Some(value));
            }
            Binding::Function { name, scheme, function } => {
                let var = &self.program[*name];
                let closure = self.closure(function, Some(&var.name), scheme.ty, var.span);
                self.body.type_params.insert(*name, scheme.types.clone());
                self.name(*name, &[closure], var.span, None);
            }
        }
    }

    /// The rule View: every leaf of a part of an array has the array's set.
    pub(super) fn view(&mut self, array: Set, ty: TypeId, span: Span) -> Aliases {
        match self.layouts.count(ty) {
            0 => Aliases::new(),
            count => Aliases::from_elem(
                self.body.graph.derive(graph::Step::View, span, [array]).into(),
                count,
            ),
        }
    }

    /// Like [`Self::expr`], when only some leaves are read. The others may be dead, so that a
    /// record with a consumed field can still be projected, or given a new field in its place.
    fn mention(&mut self, id: ExprId, wanted: Wanted, span: Span) -> Aliases {
        match self.program[id].kind {
            ExprKind::Var(var) => self.read(var, wanted, span),
            ExprKind::Access(record, Step::Field(ref name)) => {
                let (field, _) = self.layouts.field(self.program[record].ty, name);
                let wanted = |leaf| field.contains(&leaf) && wanted(leaf - field.start);
                self.mention(record, &wanted, span)[field].into()
            }
            ExprKind::Update { source, ref path, value } if is_projection(path) => {
                let field = self.projection(self.program[source].ty, path);
                let new = self.expr(value);
                let wanted = |leaf| !field.contains(&leaf) && wanted(leaf);
                let mut record = self.mention(source, &wanted, self.program[source].span);
                self.hold(value, &new, Conflict::Held);
                record[field].clone_from_slice(&new);
                record
            }
            _ => self.expr(id),
        }
    }

    fn read(&mut self, var: VarId, wanted: Wanted, span: Span) -> Aliases {
        let Some(mut aliases) = self.body.vars.get(&var).cloned() else {
            if let Some(call) = self.body.unsaturated.remove(&var) {
                self.report(call, Problem::Unsaturated);
            }
            return self.fresh(self.program[var].ty, span);
        };
        for (_, leaf) in aliases.iter_mut().enumerate().filter(|&(position, _)| wanted(position)) {
            if !self.require_alive(Use { set: leaf.set, span, site: None }, Conflict::Later) {
                // One mistake gives one error.
                leaf.set = self.body.graph.root(graph::Root::Owned, span);
            }
        }
        aliases
    }

    /// The rule Update.
    fn update(&mut self, id: ExprId, source: ExprId, path: &[Step], value: ExprId) -> Aliases {
        let operands = self.operands(path.iter().flat_map(Step::operands).chain([value, source]));
        let [.., (_, written), (_, old)] = &operands[..] else {
            unreachable!("an update has two operands")
        };
        let Expr { ty, span, .. } = self.program[source];
        let (target, slots) = (self.projection(ty, path).start, self.layouts.slots(ty));
        let place = |leaf: &Leaf| Use { set: leaf.set, span, site: Some(Site::UpdateSource(id)) };

        let time = self.body.uses.len();
        self.consume(&[Some(place(&old[target]))], &slots[target..], time, Conflict::Later);
        self.hold(value, written, Conflict::WrittenValue);
        for (_, leaf) in old.iter().enumerate().filter(|&(position, _)| position != target) {
            self.require_alive(place(leaf), Conflict::Sibling);
        }
        let mut new = old.clone();
        new[target] = self.fresh_leaf(&slots[target], self.program[id].span);
        new
    }

    /// The leaves of `ty` that the fields at the start of `path` lead to.
    fn projection(&self, mut ty: TypeId, path: &[Step]) -> Range<usize> {
        let mut leaves = 0..self.layouts.count(ty);
        for step in path {
            let Step::Field(name) = step else { break };
            let field;
            (field, ty) = self.layouts.field(ty, name);
            leaves = leaves.start + field.start..leaves.start + field.end;
        }
        leaves
    }
}

fn is_projection(path: &[Step]) -> bool {
    path.iter().all(|step| matches!(step, Step::Field(_)))
}
