//! What an application asks of its operands: the rules Disjoint, Saturate and Match.

use std::rc::Rc;

use smallvec::SmallVec;

use super::error::{Conflict, Problem};
use super::layout::Kind;
use super::ownership::Boundary;
use super::signature::{Arrow, Mismatch, Mode, Modes};
use super::{Aliases, Checker, Leaf};
use crate::diagnostics::Span;
use crate::hir::{
    Binding, Expr, ExprId, ExprKind, Function, Instance, Liftedness, Notation, Target, TypeId,
};

/// A function with all the arguments that it is given at once, however they are written.
pub(super) struct Call {
    function: ExprId,
    args: SmallVec<[ExprId; 4]>,
    /// The function and the arguments in the order in which they run.
    order: SmallVec<[ExprId; 4]>,
}

impl Checker<'_> {
    /// Checks `call`, whose result is that of the expression `id`.
    pub(super) fn call(&mut self, call: &Call, id: ExprId) -> Aliases {
        if self.is_length_in_size(call) {
            return Aliases::new();
        }
        let Expr { ty, span, .. } = self.program[id];
        let mut operands = self.operands(call.order.iter().copied());
        let mut take = |expr| {
            let position = operands.iter().rposition(|operand| operand.0 == expr);
            operands.remove(position.expect("every operand has run")).1
        };
        let function = take(call.function);
        let args: Vec<_> = call.args.iter().map(|&arg| take(arg)).collect();
        let arrows: SmallVec<[_; 4]> =
            function[0].callee().arrow.spine(&self.layouts).take(args.len()).cloned().collect();

        for (position, (&arg, aliases)) in call.args.iter().zip(&args).enumerate() {
            self.match_argument(arg, aliases, arrows.get(position));
        }
        if arrows.iter().any(|arrow| arrow.consumes) {
            self.consume_arguments(call, &args, &arrows);
            self.hold(call.function, &function, Conflict::Callee);
            if self.program.liftedness(ty) == Liftedness::Lifted {
                self.report(span, Problem::Unsaturated);
            }
        }
        self.apply(&function[0], self.program[call.function].ty, &args, span)
    }

    /// The rule Disjoint: what is not consumed must survive the consumption of the rest.
    fn consume_arguments(&mut self, call: &Call, args: &[Aliases], arrows: &[Rc<Arrow>]) {
        let mut observed = Vec::new();
        for (position, (&arg, aliases)) in call.args.iter().zip(args).enumerate() {
            let consumes = arrows.get(position).is_some_and(|arrow| arrow.consumes);
            let slots = self.layouts.slots(self.program[arg].ty);
            let mut consumed = Vec::new();
            for (used, slot) in self.uses_of(arg, aliases).into_iter().zip(&*slots) {
                let is_consumed = consumes && slot.kind != Kind::Function;
                consumed.push(is_consumed.then_some(used));
                observed.extend((!is_consumed).then_some(used));
            }
            self.consume(&consumed, &slots, self.body.uses.len(), Conflict::Argument);
        }
        for used in observed {
            self.require_alive(used, Conflict::Argument);
        }
    }

    /// `arrow` is missing if the function has come through a type variable.
    fn match_argument(&mut self, arg: ExprId, aliases: &[Leaf], arrow: Option<&Rc<Arrow>>) {
        if aliases.iter().all(|leaf| leaf.callee.is_none()) {
            return;
        }
        let Expr { ty, span, .. } = self.program[arg];
        let matched = match arrow {
            Some(arrow) => self.match_functions(aliases, ty, &arrow.param, span),
            None => self.match_functions(aliases, ty, &Modes::plain(&self.layouts, ty), span),
        };
        if let Err(mismatch) = matched {
            self.report(span, Problem::Mismatch { mismatch, spec: None });
        }
    }

    /// The rule Match, for the functions in a value of type `ty`.
    pub(super) fn match_functions(
        &mut self,
        aliases: &[Leaf],
        ty: TypeId,
        declared: &Modes,
        span: Span,
    ) -> Result<(), Mismatch> {
        // Flow may show a result to be fresh that the function's signature does not.
        let asks_freshness = declared.has_fresh_leaf();
        let slots = self.layouts.slots(ty);
        let leaves = aliases.iter().zip(&*slots).map(|(leaf, slot)| {
            let arrow = leaf.callee.as_ref().map(|callee| match asks_freshness {
                true => self.probe(leaf, slot.ty, span),
                false => callee.arrow.clone(),
            });
            Mode::new(arrow)
        });
        let given = Modes { ty, leaves: leaves.collect() };
        self.conform(&given, declared, span)
    }

    /// The rule Match. A clean leaf is as good as a fresh one. What a functor's argument may
    /// make up for becomes a requirement.
    pub(super) fn conform(
        &mut self,
        given: &Modes,
        declared: &Modes,
        span: Span,
    ) -> Result<(), Mismatch> {
        let (mut starred, mut pins) = (Vec::new(), Vec::new());
        given.conform(&self.layouts, declared, &mut starred)?;
        for (kind, mode) in starred {
            let (is_fresh, own) = (mode.is_fresh || mode.is_clean, mode.all_pins());
            if (is_fresh && own.is_empty()) || self.presume_number(kind, span) {
                continue;
            }
            if is_fresh {
                pins.extend(own);
            } else if !self.presume_parameter(kind, span) {
                return Err(Mismatch::NotFresh);
            }
        }
        self.require_released(pins, span).map_err(Mismatch::Pinned)
    }

    /// Reads `(f a) b` as `f a b`, and so too `b |> f a` and `f a <| b` if `f a` consumes.
    pub(super) fn gather(&mut self, id: ExprId) -> Call {
        let &ExprKind::Apply { function, ref args, notation } = &self.program[id].kind else {
            return Call { function: id, args: SmallVec::new(), order: [id].into_iter().collect() };
        };
        if let Some(call) = self.consuming_pipe(function, args) {
            return call;
        }
        let mut call = self.gather(function);
        call.args.extend_from_slice(args);
        call.order.insert_from_slice(0, args);
        if notation == Notation::Prefix {
            call.order[..args.len()].reverse();
        }
        call
    }

    fn consuming_pipe(&mut self, operator: ExprId, operands: &[ExprId]) -> Option<Call> {
        let (function, arg) = match (self.prelude_name(operator)?, operands) {
            ("|>", &[arg, function]) | ("<|", &[function, arg]) => (function, arg),
            _ => return None,
        };
        let mut call = self.gather(function);
        self.known_arrows(&call).iter().find(|arrow| arrow.consumes)?;
        call.args.push(arg);
        call.order.insert(if arg == operands[0] { 0 } else { call.order.len() }, arg);
        Some(call)
    }

    /// The name of `expr`, if it is a value of the prelude.
    fn prelude_name(&self, expr: ExprId) -> Option<&str> {
        let ExprKind::Instance(Instance { target: Target::Value(value), .. }) =
            self.program[expr].kind
        else {
            return None;
        };
        let value = &self.program[value];
        self.sources[value.span.file].is_builtin.then_some(&value.name)
    }

    /// Whether `call` is `length a` in a size. That is a way to name a size, and reads no storage.
    fn is_length_in_size(&self, call: &Call) -> bool {
        self.body.scope.boundary == Boundary::Size
            && self.prelude_name(call.function) == Some("length")
            && matches!(call.args[..], [array] if matches!(self.program[array].kind, ExprKind::Var(_)))
    }

    /// Reads `let f = g a in f b` as `g a b`, if `g a` consumes only the fresh results of calls.
    pub(super) fn call_in_two_steps(&mut self, binding: &Binding, body: ExprId) -> Option<Call> {
        let &Binding::Value { pat, value, .. } = binding else { return None };
        let var = self.program.pattern_name(pat)?;
        self.layouts.arrow(self.program[var].ty)?;
        let (mut first, second) = (self.gather(value), self.gather(body));
        let arrows = self.known_arrows(&first);
        let mut consumed =
            first.args.iter().zip(&arrows).filter(|(_, arrow)| arrow.consumes).peekable();
        let is_eligible = matches!(self.program[second.function].kind, ExprKind::Var(called) if called == var)
            && consumed.peek().is_some()
            && consumed.all(|(&arg, _)| self.is_fresh_call(arg));
        if !is_eligible {
            return None;
        }
        self.body.unsaturated.insert(var, self.program[value].span);
        first.args.extend(second.args);
        first.order.extend(second.order.into_iter().filter(|&operand| operand != second.function));
        Some(first)
    }

    fn is_fresh_call(&mut self, expr: ExprId) -> bool {
        let call = self.gather(expr);
        let arrows = self.known_arrows(&call);
        let is_fresh = |arrow: &Rc<Arrow>| arrow.result.leaves.iter().all(|leaf| leaf.is_fresh);
        arrows.len() == call.args.len() && arrows.last().is_some_and(is_fresh)
    }

    /// Whether `function` stands for `(op y)`, and `op` consumes its left operand.
    pub(super) fn is_consuming_section(&mut self, function: &Function) -> bool {
        let param = function.params.first().and_then(|&pat| self.program.pattern_name(pat));
        param.is_some_and(|var| self.program[var].name.is_empty()) && {
            let call = self.gather(function.body);
            self.known_arrows(&call).first().is_some_and(|arrow| arrow.consumes)
        }
    }

    /// The modes of the arguments of `call`, if its function is a name.
    fn known_arrows(&mut self, call: &Call) -> Vec<Rc<Arrow>> {
        let arrow = match self.program[call.function].kind {
            ExprKind::Var(var)
            | ExprKind::Instance(Instance { target: Target::Local(var), .. }) => self
                .body
                .vars
                .get(&var)
                .and_then(|aliases| Some(aliases.first()?.callee.as_ref()?.arrow.clone())),
            ExprKind::Instance(Instance { target: Target::Value(value), .. }) => {
                self.signature(value).function(&self.layouts).cloned()
            }
            _ => None,
        };
        arrow
            .iter()
            .flat_map(|arrow| arrow.spine(&self.layouts))
            .take(call.args.len())
            .cloned()
            .collect()
    }
}
