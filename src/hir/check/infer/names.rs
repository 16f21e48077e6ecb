//! Local variables, and what a name in an expression means.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::Infer;
use super::statement::Block;
use crate::ast;
use crate::diagnostics::Span;
use crate::hir::check::builtin::{Overload, operator};
use crate::hir::check::env::{Env, Module, Term};
use crate::hir::check::error::{Kind, Problem};
use crate::hir::{
    Arguments, ExprId, ExprKind, Instance, Name, Scheme, Step, Target, TypeId, TypeParamId, Value,
    ValueId, ValueKind, Var, VarId,
};

/// The names that a definition binds inside itself.
#[derive(Default)]
pub(super) struct Locals {
    stack: Vec<Local>,
    innermost: FxHashMap<Name, usize>,
    /// Each module that `m.(...)` has opened, with the number of locals outside it.
    opened: Vec<(usize, Rc<Env>)>,
    pub types: Vec<(Name, TypeParamId)>,
}

struct Local {
    name: Name,
    var: VarId,
    sort: Sort,
    is_used: bool,
    /// The position of the local of the same name that it hides.
    hides: Option<usize>,
}

#[derive(Clone)]
pub(super) enum Sort {
    Plain,
    /// A size, a name in a function type or the counter of a loop, which need not be used.
    Optional,
    Function(Scheme),
    Var,
}

/// What a name, or the first parts of a qualified name, stand for.
pub(super) enum Meaning {
    Local(usize),
    Itself,
    Value(ValueId),
    /// It has been reported.
    Unknown,
}

impl Locals {
    pub(super) fn len(&self) -> usize {
        self.stack.len()
    }

    pub(super) fn is_used(&self, position: usize) -> bool {
        self.stack[position].is_used
    }

    pub(super) fn is_opened(&self, since: usize, name: &Name) -> bool {
        self.opened.iter().any(|(outside, env)| *outside >= since && env.terms.contains_key(name))
    }

    fn pop_to(&mut self, first: usize) -> Option<Local> {
        if self.stack.len() > first { self.stack.pop() } else { None }
    }

    fn find(&self, name: &Name) -> Option<usize> {
        self.innermost.get(name).copied().filter(|&position| !self.is_opened(position + 1, name))
    }
}

impl Infer<'_, '_> {
    /// Brings `var` into scope. It may not have the name of a local from `first` on.
    pub(super) fn declare(&mut self, var: VarId, sort: Sort, first: usize) {
        let Var { name, span, .. } = self.checker.program[var].clone();
        let hides = self.locals.innermost.insert(name.clone(), self.locals.len());
        if let Some(other) = hides.filter(|&other| other >= first && !name.starts_with('_')) {
            let other = &mut self.locals.stack[other];
            other.is_used = true;
            let first = self.checker.program[other.var].span;
            self.report(span, Problem::Duplicate { name: name.clone(), first });
        }
        self.locals.stack.push(Local { name, var, sort, is_used: false, hides });
    }

    pub(super) fn new_var(&mut self, name: &ast::Name, ty: TypeId) -> VarId {
        self.checker.check_not_reserved(name);
        self.checker.new_var(name.text.clone(), ty, name.span)
    }

    pub(super) fn declare_size(&mut self, name: &ast::Name, first: usize) -> VarId {
        let var = self.new_var(name, TypeId::I64);
        self.declare(var, Sort::Optional, first);
        var
    }

    /// Reports those of `sizes`, the locals from `first` on, that nothing has mentioned yet.
    pub(super) fn check_sizes_are_used(&mut self, sizes: &[VarId], first: usize) {
        for (position, &var) in (first..).zip(sizes) {
            if !self.locals.stack[position].is_used && self.is_sound {
                let Var { name, span, .. } = self.checker.program[var].clone();
                self.report(span, Problem::UnusedSize { name });
            }
        }
    }

    /// Takes the locals from `first` on out of scope.
    pub(super) fn leave(&mut self, first: usize) {
        while let Some(Local { name, var, sort, is_used, hides }) = self.locals.pop_to(first) {
            if !is_used && !matches!(sort, Sort::Optional) && !name.starts_with('_') {
                self.report(
                    self.checker.program[var].span,
                    Problem::UnusedName { name: name.clone() },
                );
            }
            match hides {
                Some(position) => self.locals.innermost.insert(name, position),
                None => self.locals.innermost.remove(&name),
            };
        }
    }

    /// `module.(body)`
    pub(super) fn open(&mut self, module: &ast::QualName, body: ast::ExprId) -> ExprId {
        let found = self.checker.module(module);
        let env =
            found.and_then(|found| self.checker.structure(Term::Module(found), module.span()));
        let env = env.unwrap_or_else(Env::broken);
        self.is_sound &= !env.is_broken;
        self.locals.opened.push((self.locals.len(), env.clone()));
        self.checker.place.scope.push(env);
        let body = self.expr(body);
        self.checker.place.scope.pop();
        self.locals.opened.pop();
        body
    }

    /// A name, with any fields that follow it.
    pub(super) fn name(&mut self, name: &ast::QualName) -> ExprId {
        let (meaning, parts) = self.meaning(name);
        self.named(meaning, name, parts)
    }

    /// The expression for `name`, whose first `parts` parts mean `meaning`.
    pub(super) fn named(&mut self, meaning: Meaning, name: &ast::QualName, parts: usize) -> ExprId {
        let mut path = name.qualifiers.iter().chain([&name.name]).skip(parts - 1);
        let span = name.span().to(path.next().expect("a meaning has a part").span);
        let head = self.mention(meaning, span);
        path.fold(head, |record, field| {
            let ty = self.field(self.type_of(record), field, self.span_of(record));
            let step = Step::Field(field.text.clone());
            self.alloc(ExprKind::Access(record, step), ty, span.to(field.span))
        })
    }

    /// What `name` starts with, and how many of its parts that takes. The others are fields.
    pub(super) fn meaning(&mut self, name: &ast::QualName) -> (Meaning, usize) {
        let first = name.qualifiers.first().unwrap_or(&name.name);
        if let Some(position) = self.locals.find(&first.text) {
            if first.text.starts_with('_') {
                self.report(first.span, Problem::UnderscoreUsed { name: first.text.clone() });
            }
            return (Meaning::Local(position), 1);
        }
        if name.qualifiers.is_empty() && self.names_itself(&first.text) {
            return (Meaning::Itself, 1);
        }
        let count = name.qualifiers.len() + 1;
        let mut module = None;
        for (index, part) in name.qualifiers.iter().chain([&name.name]).enumerate() {
            let mut locals =
                self.locals.stack.iter().rev().map(|local| &local.name).filter(|_| index == 0);
            let outer = module.as_ref().map(|(name, env)| (*name, env));
            let env = match self.checker.term(outer, part, &mut locals) {
                Some(Term::Value(value)) => return (Meaning::Value(value), index + 1),
                None | Some(Term::Module(Module::Broken)) => None,
                Some(term) if index + 1 < count => self.checker.structure(term, part.span),
                Some(term) => self.checker.wrong_kind(name.span(), term.kind(), Kind::Value),
            };
            let Some(env) = env else { break };
            module = Some((part, env));
        }
        (Meaning::Unknown, count)
    }

    fn mention(&mut self, meaning: Meaning, span: Span) -> ExprId {
        let (target, scheme) = match meaning {
            Meaning::Unknown => {
                let ty = self.broken();
                return self.alloc(ExprKind::Hole, ty, span);
            }
            Meaning::Itself => return self.recursive_use(span),
            Meaning::Value(value) => {
                let Value { name, scheme, kind, .. } = &self.checker.program[value];
                if let ValueKind::Operator(_) = kind {
                    return self.operator_value(value, operator(name).1, span);
                }
                self.is_sound &= !self.checker.is_broken(scheme.ty);
                (Target::Value(value), scheme.clone())
            }
            Meaning::Local(position) => {
                let local = &mut self.locals.stack[position];
                local.is_used = true;
                let (var, sort) = (local.var, local.sort.clone());
                let Var { ref name, ty, span: declared } = self.checker.program[var];
                if matches!(sort, Sort::Var)
                    && self.in_size.is_some_and(|outside| position < outside)
                {
                    self.report(span, Problem::SizeMentionsVar { name: name.clone(), declared });
                }
                let Sort::Function(scheme) = sort else {
                    return self.alloc(ExprKind::Var(var), ty, span);
                };
                (Target::Local(var), scheme)
            }
        };
        let (args, ty) = self.instantiate(&scheme, span);
        self.alloc(ExprKind::Instance(Instance { target, args }), ty, span)
    }

    fn operator_value(&mut self, value: ValueId, overload: Overload, span: Span) -> ExprId {
        let args =
            Arguments { types: [self.fresh_with(overload, span)].into(), ..Arguments::default() };
        let scheme = self.checker.program[value].scheme.clone();
        let ty = self.types().instantiate(&scheme, &args);
        self.alloc(ExprKind::Instance(Instance { target: Target::Value(value), args }), ty, span)
    }

    /// The `var` that a statement of `block` assigns.
    pub(super) fn assignable(&mut self, name: &ast::Name, block: &Block) -> Option<VarId> {
        let (declared, is_var) = match self.meaning(&name.clone().into()).0 {
            Meaning::Local(position) => match self.locals.stack[position] {
                Local { var, sort: Sort::Var, .. } if position >= block.outside => {
                    return Some(var);
                }
                Local { var, ref sort, .. } => {
                    (self.checker.program[var].span, matches!(sort, Sort::Var))
                }
            },
            Meaning::Value(value) => (self.checker.program[value].span, false),
            Meaning::Itself => (name.span, false),
            Meaning::Unknown => {
                self.broken();
                return None;
            }
        };
        self.report(
            name.span,
            Problem::NotAssignable { name: name.text.clone(), declared, is_var },
        );
        None
    }
}
