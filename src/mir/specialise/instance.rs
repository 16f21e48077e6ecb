//! Makes the functions of MIR: one for each piece of code and each choice of what is static.
//!
//! An instance takes the leaves of its arguments, of the variables that it and its function
//! arguments capture, and of its size arguments, less those that it turns out not to use.

use super::builder::Builder;
use super::call::Code;
use super::env::EnvId;
use super::error::{Reason, Result};
use super::relocate::Relocator;
use super::tidy::{ITSELF, keep_needed, tidy};
use super::value::{Leaf, Value};
use super::{Context, Specialiser};
use crate::diagnostics::Span;
use crate::mir::{FuncId, Function, Inline, Lambda, LocalId, Operand, Rvalue, Signature};

#[derive(Clone)]
pub(super) struct Instance {
    state: State,
    /// Only its structure counts.
    result: Value,
}

#[derive(Clone)]
enum State {
    /// A recursive function is being emitted to the builder with this serial number.
    Started(u32),
    /// With whether it has a parameter for each leaf of a call.
    Finished(FuncId, Vec<bool>),
}

/// A function that is complete but has no place in the program yet.
pub(super) struct Draft {
    pub(super) builder: Builder,
    pub(super) body: Lambda,
}

impl Specialiser<'_> {
    /// Gives `None` if the call involves an accumulator, which cannot be passed.
    pub(super) fn call_instance(
        &mut self,
        code: &Code,
        env: EnvId,
        args: &[Value],
        inline: Inline,
    ) -> Result<Option<Value>> {
        let mut operands = Vec::new();
        let mut gather = |_: &mut Builder, leaf: &Leaf| {
            operands.push(leaf.operand);
            leaf.clone()
        };
        let mut relocator = Relocator::new(self, &mut gather);
        let (env, args) = relocator.call(code, env, args)?;
        let Some(key) = relocator.key(inline) else { return Ok(None) };
        if !self.instances.contains_key(&key) {
            if code.is_recursive() {
                let result = self.shape(self.hir[code.function.body].ty, env)?.skeleton();
                let state = State::Started(self.builders + 1);
                self.instances.insert(key.clone(), Instance { state, result });
            }
            let instance = self.make_instance(code, env, &args, inline)?;
            self.instances.insert(key.clone(), instance);
        }

        let Instance { state, result } = self.instances[&key].clone();
        let callee = match state {
            State::Started(_) if self.context.in_derivative => {
                return Err(self.refuse(Reason::OwnDerivative));
            }
            State::Started(serial) if serial == self.builder.serial() => ITSELF,
            State::Started(_) => return Err(self.refuse(Reason::MutualRecursion)),
            State::Finished(id, needed) => {
                keep_needed(&mut operands, &needed);
                id
            }
        };
        let call =
            Rvalue::Call { callee, args: self.builder.all_current(&operands), site: self.site() };
        self.builder.has_checks = true;
        let result = self.builder.emit(&result, call);
        Ok(Some(self.builder.measure_all(&result)))
    }

    fn make_instance(
        &mut self,
        code: &Code,
        env: EnvId,
        args: &[Value],
        inline: Inline,
    ) -> Result<Instance> {
        let span = self.hir[code.function.body].span;
        let span = if self.is_builtin(span) { self.context.span } else { span };
        let (draft, result) = self.draft(span, |this, params| {
            this.context.in_recursion = code.is_recursive();
            let mut receive = |builder: &mut Builder, leaf: &Leaf| {
                params.push(builder.param(leaf.ty()));
                builder.measure(Operand::Local(params[params.len() - 1]), leaf.ty())
            };
            let (env, args) = Relocator::new(this, &mut receive).call(code, env, args)?;
            for &var in code.scheme.iter().flat_map(|scheme| scheme.sizes.iter()) {
                if let Ok(size) = this.variable(var, env) {
                    this.name(&size, var);
                }
            }
            this.note_consumed(code.function, &args);
            let result = this.unfold(code.function, env, &args)?;
            Ok((result.operands(), result))
        })?;
        let (id, needed) = self.finish(code.name, draft, inline);
        Ok(Instance { state: State::Finished(id, needed), result })
    }

    /// Emits a new function for the definition at `span`. `body` adds its parameters to the list,
    /// and gives its results and anything else.
    pub(super) fn draft<T>(
        &mut self,
        span: Span,
        body: impl FnOnce(&mut Self, &mut Vec<LocalId>) -> Result<(Vec<Operand>, T)>,
    ) -> Result<(Draft, T)> {
        self.builders += 1;
        let outside = std::mem::replace(&mut self.builder, Builder::new(self.builders));
        let mut params = Vec::new();
        let context = Context { span, at_definition: true, ..Context::default() };
        let (results, extra) = self.within(context, |this| body(this, &mut params))?;
        let mut builder = std::mem::replace(&mut self.builder, outside);
        let body = builder.close_lambda(params, &results);
        Ok((Draft { builder, body }, extra))
    }

    /// Adds a function to the program, and tells which of its parameters it has kept.
    pub(super) fn finish(
        &mut self,
        name: &str,
        Draft { builder, mut body }: Draft,
        inline: Inline,
    ) -> (FuncId, Vec<bool>) {
        let Builder { locals, mut scopes, pinned, consumed, size_reads, .. } = builder;
        let id = FuncId(self.program.functions.len());
        let needed = tidy(id, &mut scopes, &body, &pinned);
        keep_needed(&mut body.params, &needed);
        let signature = Signature {
            name: name.into(),
            consumes: body
                .params
                .iter()
                .map(|&it| consumed.contains(&Operand::Local(it)))
                .collect(),
            results: body.results.iter().map(|result| result.ty(&locals)).collect(),
            inline,
        };
        self.program.functions.push(Function { signature, locals, scopes, body, size_reads });
        (id, needed)
    }
}
