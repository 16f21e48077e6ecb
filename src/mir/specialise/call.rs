//! Makes functions from names and lambdas, and applies them.
//!
//! A call is either unfolded, which is evaluating the body in place, or becomes a call of an
//! [instance](super::instance). The prelude, small functions and higher-order functions are
//! unfolded, so their arguments stay compile-time values. Once unfolding a function has been much
//! work, later calls share an instance, which keeps the result in proportion to the source.

use std::cell::Cell;
use std::rc::Rc;

use itertools::Itertools;

use super::env::EnvId;
use super::error::{Reason, Result};
use super::mentions::{Mentions, is_small};
use super::pattern::consumes;
use super::value::{Callee, Closure, Generics, Value};
use super::{CALL_DEPTH, Context, Specialiser};
use crate::hir::{
    self, Definition, ExprId, Frame, PathStep, Scheme, Target, Type, ValueId, ValueKind, VarId,
};
use crate::mir::Inline;
use crate::primitive::Member;

/// The most steps for which a small first-order function is unfolded again.
const SMALL_WORK: usize = 200;
/// The same for other functions, whose instances lose more of what is known about them.
const HIGHER_ORDER_WORK: usize = 4000;

/// The code of a definition, a local function or a lambda.
#[derive(Clone)]
pub(super) struct Code<'a> {
    pub(super) name: &'a str,
    pub(super) function: &'a hir::Function,
    pub(super) scheme: Option<&'a Scheme>,
    pub(super) definition: Option<&'a Definition>,
    /// For a definition of the user's, the [`Closure::work`] that all its uses share.
    work: Rc<Cell<usize>>,
    /// For local code, once it has been asked for.
    pub(super) mentions: Option<Rc<Mentions>>,
}

impl Code<'_> {
    pub(super) fn is_recursive(&self) -> bool {
        self.definition.is_some_and(|definition| definition.is_recursive)
    }

    fn inline(&self) -> Option<Inline> {
        self.definition?.attrs.iter().find_map(|attr| match attr.name.text.as_str() {
            "inline" => Some(Inline::Always),
            "noinline" => Some(Inline::Never),
            _ => None,
        })
    }
}

impl<'a> Specialiser<'a> {
    pub(super) fn instance(&mut self, instance: &hir::Instance, env: EnvId) -> Result<Value> {
        let generics = Rc::new(self.generics(&instance.args, env)?);
        match instance.target {
            Target::Value(value) => self.module_value(self.envs[env].frame, value, generics),
            Target::Local(var) => {
                Ok(Closure { generics, ..self.variable(var, env)?.closure().reopened() }.into())
            }
        }
    }

    pub(super) fn module_value(
        &mut self,
        frame: Frame,
        id: ValueId,
        generics: Rc<Generics>,
    ) -> Result<Value> {
        let linked = self.linker.value(frame, id, &mut self.steps_left);
        let (frame, id) = linked.ok_or(self.refuse(Reason::TooLarge))?;
        let hir = self.hir;
        let hir::Value { name, span, scheme, kind, .. } = &hir[id];
        let root = self.envs.root(frame);
        let callee = match kind {
            ValueKind::Definition(definition) => {
                let function = &definition.function;
                if function.params.is_empty() && scheme.types.is_empty() && scheme.sizes.is_empty()
                {
                    return self.constant(frame, id, function.body);
                }
                let work = self.register(name, function, Some(scheme), Some(definition));
                let work = if self.is_builtin(*span) { Rc::default() } else { work };
                let closure =
                    Closure { work, ..Closure::new(Callee::Code(function.body, root), generics) };
                return self.apply(&closure.into(), &[]);
            }
            ValueKind::Forward { instance, .. } => {
                let env = self.envs.instantiate(root, scheme, &generics);
                return self.nested(CALL_DEPTH, |this| this.instance(instance, env));
            }
            ValueKind::SizeOf(constant) => return self.size_of_constant(frame, *constant, id),
            ValueKind::Member(Member::Constant(constant)) => return Ok((*constant).into()),
            ValueKind::Member(Member::Op(op, ty)) => Callee::Op(*op, Some(*ty)),
            ValueKind::Member(Member::Fold(op, neutral)) => Callee::Fold(*op, *neutral),
            ValueKind::Operator(op) => Callee::Op(*op, None),
            ValueKind::Intrinsic(intrinsic) => {
                Callee::Intrinsic(*intrinsic, arrows(hir, scheme.ty))
            }
            ValueKind::Linked(_) => unreachable!("the linker has followed every link"),
        };
        self.apply(&Closure::new(callee, generics).into(), &[])
    }

    /// A lambda, or a local function with its name and scheme.
    pub(super) fn local_function(
        &mut self,
        function: &'a hir::Function,
        named: Option<(VarId, &'a Scheme)>,
        env: EnvId,
    ) -> Result<Value> {
        let hir = self.hir;
        let name = named.map_or("lambda", |(var, _)| &hir[var].name);
        self.register(name, function, named.map(|(_, scheme)| scheme), None);
        // The function sees each `var` as it is now, whenever it is called.
        let mut mutables = self.envs[env].mutables.clone();
        mutables.retain(|var| self.mentions(function.body).vars.contains(var));
        let captured = if mutables.is_empty() { env } else { self.envs.child(env) };
        for var in mutables {
            let value = self.variable(var, env)?;
            let value = self.settle(value, hir[var].ty, env)?;
            self.define(var, value, captured);
        }
        Ok(Closure::new(Callee::Code(function.body, captured), Rc::default()).into())
    }

    fn register(
        &mut self,
        name: &'a str,
        function: &'a hir::Function,
        scheme: Option<&'a Scheme>,
        definition: Option<&'a Definition>,
    ) -> Rc<Cell<usize>> {
        let new =
            || Code { name, function, scheme, definition, work: Rc::default(), mentions: None };
        self.codes.entry(function.body).or_insert_with(new).work.clone()
    }

    /// Applies `function` to any number of arguments.
    pub(super) fn apply(&mut self, function: &Value, args: &[Value]) -> Result<Value> {
        self.apply_as(function, args, None)
    }

    /// `inline` is what an attribute on the application asks for.
    pub(super) fn apply_as(
        &mut self,
        function: &Value,
        args: &[Value],
        inline: Option<Inline>,
    ) -> Result<Value> {
        let closure = function.closure();
        let arity = match &closure.callee {
            Callee::Code(body, _) => self.codes[body].function.params.len(),
            Callee::Intrinsic(_, arity) => *arity,
            Callee::Op(op, ty) => ty.map_or(2, |ty| op.params(ty).len()),
            Callee::Section => 3,
            Callee::Selector(path) => 1 + path.iter().map(PathStep::operand_count).sum::<usize>(),
            Callee::Fold(..) | Callee::Hole(_) => 1,
        };
        let Some((last, rest)) = args.split_at_checked(arity - closure.args.len()) else {
            let mut partial = closure.reopened();
            partial.args.extend_from_slice(args);
            return Ok(partial.into());
        };
        let args = [&closure.args, last].concat();
        let result = match &closure.callee {
            Callee::Code(body, env) => {
                self.nested(CALL_DEPTH, |this| this.call(closure, *body, *env, &args, inline))?
            }
            Callee::Intrinsic(intrinsic, _) => {
                self.intrinsic(*intrinsic, &closure.generics, &args)?
            }
            Callee::Op(op, ty) => self.operator(*op, *ty, &args)?,
            Callee::Fold(op, neutral) => {
                self.fold(args[0].dims()[0], *op, *neutral, |this, index| {
                    Ok(this.row(&args[0], index))
                })?
            }
            Callee::Section => self.apply(&args[0], &[args[2].clone(), args[1].clone()])?,
            Callee::Selector(path) => {
                let (base, operands) = args.split_last().expect("a selector takes a value");
                self.follow(base, path, operands)
            }
            Callee::Hole(result) => self.placeholder(result, false)?,
        };
        if rest.is_empty() { Ok(result) } else { self.apply_as(&result, rest, inline) }
    }

    fn call(
        &mut self,
        closure: &Closure,
        body: ExprId,
        defined_in: EnvId,
        args: &[Value],
        asked: Option<Inline>,
    ) -> Result<Value> {
        let code = self.codes[&body].clone();
        let env = self.activate(&code, &closure.generics, defined_in, args)?;
        self.note_consumed(code.function, args);
        if let Some(inline) = self.instance_to_call(&code, closure.work.get(), args, asked)
            && self.shape(self.hir[body].ty, env)?.is_data()
            && let Some(result) = self.call_instance(&code, env, args, inline)?
        {
            return Ok(result);
        }
        if code.is_recursive() {
            return Err(self.refuse(Reason::RecursiveAccumulator));
        }
        let is_frame = !self.context.at_definition && !self.is_builtin(self.hir[body].span);
        let calls = if is_frame { Some(self.site()) } else { self.context.calls };
        let before = self.builder.work;
        let result = self.within(Context { calls, ..self.context }, |this| {
            this.unfold(code.function, env, args)
        });
        closure.work.set(closure.work.get().max(self.builder.work - before));
        result
    }

    /// The environment of one call, with its type and size parameters bound.
    fn activate(
        &mut self,
        code: &Code,
        generics: &Generics,
        parent: EnvId,
        args: &[Value],
    ) -> Result<EnvId> {
        let env = self.envs.child(parent);
        let mut open = Vec::new();
        if let Some(scheme) = code.scheme {
            let types = scheme.types.iter().copied().zip(generics.types.iter().cloned());
            self.envs[env].types = types.collect();
            for (&var, &dim) in scheme.sizes.iter().zip(&generics.sizes) {
                match self.size_at_hand(dim)? {
                    Some(size) => self.define(var, Value::size(size), env),
                    None => open.push((var, dim)),
                }
            }
        }
        let vars = open.iter().map(|(var, _)| var).chain(&self.envs[env].awaited);
        let vars = vars.copied().collect_vec();
        for (&param, arg) in code.function.params.iter().zip(args) {
            self.witness(&vars, arg, self.hir[param].ty, env)?;
        }
        for (var, dim) in open {
            if self.lookup(var, env).is_some() {
                continue;
            }
            match self.size_of(dim)? {
                Some(size) => self.define(var, Value::size(size), env),
                None => self.envs[env].await_size(var),
            }
        }
        Ok(env)
    }

    /// If the call should be to an instance, what the optimiser is told about inlining that.
    fn instance_to_call(
        &self,
        code: &Code,
        work: usize,
        args: &[Value],
        asked: Option<Inline>,
    ) -> Option<Inline> {
        let declared = code.inline();
        if code.is_recursive() {
            return Some(Inline::Never);
        }
        let is_higher_order = code.definition.is_none() || !args.iter().all(Value::is_data);
        // A closure may lead back to the recursive function, which only that itself can call.
        if is_higher_order && self.context.in_recursion {
            return None;
        }
        let budget = match (asked, declared) {
            (Some(Inline::Never), _) | (_, Some(Inline::Never)) => return Some(Inline::Never),
            (Some(_), _) => return None,
            _ if is_higher_order || declared.is_some() || self.context.in_payload_size => {
                HIGHER_ORDER_WORK
            }
            _ if self.is_builtin(self.hir[code.function.body].span) => HIGHER_ORDER_WORK,
            _ if is_small(self.hir, code.function.body) => SMALL_WORK,
            _ => return Some(Inline::Maybe),
        };
        (work > budget).then_some(declared.unwrap_or(Inline::Maybe))
    }

    pub(super) fn note_consumed(&mut self, function: &hir::Function, args: &[Value]) {
        for (&param, arg) in function.params.iter().zip(args) {
            if arg.has_arrays() && consumes(self.hir, param) {
                let arrays = arg.leaves().into_iter().filter(|leaf| leaf.is_array());
                self.builder.consumed.extend(arrays.map(|leaf| leaf.operand));
            }
        }
    }

    pub(super) fn unfold(
        &mut self,
        function: &hir::Function,
        env: EnvId,
        args: &[Value],
    ) -> Result<Value> {
        for (&param, arg) in function.params.iter().zip(args) {
            self.bind(param, arg, env)?;
        }
        self.expr(function.body, env)
    }
}

/// How many arguments a value of type `ty` takes.
fn arrows(hir: &hir::Program, ty: hir::TypeId) -> usize {
    match hir[ty] {
        Type::Function { result, .. } => 1 + arrows(hir, result),
        _ => 0,
    }
}
