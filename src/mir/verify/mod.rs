//! Checks the invariants of MIR that need no alias analysis; JoinIR's verifier has the rest.
//!
//! The rules:
//! 1. A local has one owner, and is mentioned only inside it. A scope is used once.
//! 2. A local is assigned before it is read, in the order of the text.
//! 3. A lambda assigns only its own locals, and nothing assigns a counter or a sink.
//! 4. `break` and `continue` end their scope, and are inside a loop of their own lambda.
//! 5. Statements are well typed, and a function agrees with its signature.
//! 6. A scan stands directly in the body of a sweep, and its monoid comes from outside it.
//! 7. A function calls only itself and those before it, and reads only constants that are
//!    defined before it. The definition of a constant has no parameters.

#[cfg(test)]
mod tests;

use itertools::Itertools;
use la_arena::ArenaMap;
use rustc_hash::FxHashSet;

use super::typing::{Complaint, SinkType, Typing, expect_types, require};
use super::{
    FuncId, Function, GlobalId, Lambda, LocalId, Loop, LoopForm, Operand, Operation, Program,
    Rvalue, Scan, ScopeId, Stmt, Sweep, Type,
};

type Verdict = Result<(), Complaint>;

/// A complaint ends with the text of the function that it is about.
pub(crate) fn verify(program: &Program<Function>) -> Verdict {
    for id in (0..program.functions.len()).map(FuncId) {
        let (states, scopes, sinks, place) = Default::default();
        let function = &program[id];
        let mut verifier = Verifier { program, id, function, states, scopes, sinks, place };
        verifier.function().map_err(|why| format!("{why}, in\n{}", program.print_function(id)))?;
    }
    program.globals.values().try_for_each(|global| {
        let params = &program[global.definition].body.params;
        require(params.is_empty(), || format!("the constant {} has parameters", global.name))
    })
}

struct Verifier<'a> {
    program: &'a Program<Function>,
    id: FuncId,
    function: &'a Function,
    states: ArenaMap<LocalId, State>,
    scopes: FxHashSet<ScopeId>,
    sinks: ArenaMap<LocalId, SinkType>,
    place: Place,
}

#[derive(Clone, Copy)]
struct State {
    /// How many lambdas are around its owner.
    depth: usize,
    in_scope: bool,
    assigned: bool,
    assignable: bool,
}

#[derive(Clone, Copy, Default)]
struct Place {
    /// How many lambdas are around it.
    depth: usize,
    in_loop: bool,
    /// The innermost sweep's body, if no other lambda lies between.
    sweep_body: Option<ScopeId>,
    /// In the operator of a scan, the depth of the body that it may not mention.
    hidden: Option<usize>,
}

impl Verifier<'_> {
    fn function(&mut self) -> Verdict {
        let Function { signature, body, .. } = self.function;
        self.lambda_body(body, None)?;
        let (params, results) = self.lambda(body);
        require(params.len() == signature.consumes.len(), || {
            "the signature has another number of parameters".into()
        })?;
        expect_types("the results", &results, &signature.results)
    }

    fn lambda_body(&mut self, lambda: &Lambda, sweep_body: Option<ScopeId>) -> Verdict {
        let outside = self.place;
        self.place = Place { depth: outside.depth + 1, in_loop: false, sweep_body, ..outside };
        self.own(&lambda.params, true)?;
        self.scope(lambda.scope, &lambda.results)?;
        self.disown(&lambda.params);
        self.place = outside;
        Ok(())
    }

    fn scope(&mut self, id: ScopeId, results: &[Operand]) -> Verdict {
        require(self.scopes.insert(id), || "a scope is used twice".into())?;
        let scope = &self.function.scopes[id];
        self.own(&scope.locals, false)?;
        for (position, stmt) in scope.stmts.iter().enumerate() {
            match stmt {
                Stmt::Assign { targets, value } => {
                    let types = self.rvalue(value, id)?;
                    self.assign(targets, &types)?;
                }
                &Stmt::If { condition, then, otherwise } => {
                    expect_types("the condition", &self.read(&[condition])?, &[Type::BOOL])?;
                    self.scope(then, &[])?;
                    self.scope(otherwise, &[])?;
                }
                Stmt::Loop(looped) => self.looped(looped)?,
                Stmt::Break | Stmt::Continue => {
                    require(self.place.in_loop, || "a jump has no loop".into())?;
                    let is_last = position + 1 == scope.stmts.len();
                    require(is_last, || "a statement follows a jump".into())?;
                }
            }
        }
        self.read(results)?;
        self.disown(&scope.locals);
        Ok(())
    }

    fn looped(&mut self, looped: &Loop) -> Verdict {
        let (mut owned, inits, results): (Vec<_>, Vec<_>, Vec<_>) =
            looped.params.iter().map(|param| (param.local, param.init, param.result)).multiunzip();
        let types = self.read(&inits)?;
        expect_types("the initial values", &types, &self.types_of(&owned))?;
        self.own(&owned, true)?;
        match looped.form {
            LoopForm::For { counter, bound } => {
                let ty = self.read(&[bound])?[0];
                let is_integer = matches!(ty, Type::Scalar(prim) if prim.is_int());
                require(is_integer, || format!("a bound has type {ty}"))?;
                expect_types("the counter", &self.types_of(&[counter]), &[ty])?;
                self.own(&[counter], true)?;
                self.states[counter].assignable = false;
                owned.push(counter);
            }
            LoopForm::While(ref condition) => {
                self.lambda_body(condition, None)?;
                let (params, results) = self.lambda(condition);
                expect_types("the condition's parameters", &params, &[])?;
                expect_types("the condition", &results, &[Type::BOOL])?;
            }
            LoopForm::Forever => {}
        }
        let in_loop = std::mem::replace(&mut self.place.in_loop, true);
        self.scope(looped.body, &[])?;
        self.place.in_loop = in_loop;
        self.disown(&owned);
        self.assign(&results, &types)
    }

    fn rvalue(&mut self, value: &Rvalue, scope: ScopeId) -> Result<Vec<Type>, Complaint> {
        match value {
            Rvalue::Use(operands) => self.read(operands),
            Rvalue::Operation(operation) => {
                let mut operands = Vec::new();
                operation.for_each_operand(|operand| operands.push(operand));
                self.read(&operands)?;
                if let Operation::Global(global) = *operation {
                    let is_earlier = self.program.globals[global].definition < self.id;
                    require(is_earlier, || "a constant is read before its definition".into())?;
                }
                operation.result_types(self)
            }
            Rvalue::Call { callee, args, .. } => {
                require(*callee <= self.id, || "a function is called before it is defined".into())?;
                let Function { signature, locals, body, .. } = &self.program[*callee];
                let params = body.params.iter().map(|&param| locals[param].ty).collect_vec();
                expect_types("the arguments", &self.read(args)?, &params)?;
                Ok(signature.results.clone())
            }
            Rvalue::Sweep(sweep) => self.sweep(sweep),
            Rvalue::Scan(scan) => self.scan(scan, scope),
            Rvalue::Derivative(derivative) => {
                self.read(&[&derivative.point[..], &derivative.seed].concat())?;
                self.lambda_body(&derivative.function, None)?;
                derivative.result_types(self)
            }
        }
    }

    fn sweep(&mut self, sweep: &Sweep<Operand, Lambda>) -> Result<Vec<Type>, Complaint> {
        let mut operands = Vec::new();
        sweep.for_each_operand(|operand| operands.push(operand));
        self.read(&operands)?;
        for (&param, sink) in sweep.body.params.iter().skip(1).zip(sweep.sink_types(self)?) {
            self.sinks.insert(param, sink);
        }
        self.lambda_body(&sweep.body, Some(sweep.body.scope))?;
        sweep.lambdas().skip(1).try_for_each(|operator| self.lambda_body(operator, None))?;
        sweep.result_types(self)
    }

    fn scan(&mut self, scan: &Scan<Operand, Lambda>, at: ScopeId) -> Result<Vec<Type>, Complaint> {
        let is_direct = self.place.sweep_body == Some(at);
        require(is_direct, || "a scan is not directly in the body of a sweep".into())?;
        self.read(&scan.values)?;
        let hidden = self.place.hidden.replace(self.place.depth);
        self.read(&scan.monoid.neutral)?;
        self.lambda_body(&scan.monoid.op, None)?;
        self.place.hidden = hidden;
        scan.result_types(self)
    }

    fn own(&mut self, locals: &[LocalId], assigned: bool) -> Verdict {
        locals.iter().try_for_each(|&local| {
            let assignable = self.function.locals[local].ty != Type::Sink;
            let state = State { depth: self.place.depth, in_scope: true, assigned, assignable };
            let is_new = self.states.insert(local, state).is_none();
            require(is_new, || self.about(local, "has two owners"))
        })
    }

    fn disown(&mut self, locals: &[LocalId]) {
        locals.iter().for_each(|&local| self.states[local].in_scope = false);
    }

    fn state(&self, local: LocalId) -> Result<State, Complaint> {
        let state = self.states.get(local).filter(|state| state.in_scope);
        state.copied().ok_or_else(|| self.about(local, "is mentioned outside its owner"))
    }

    fn read(&self, operands: &[Operand]) -> Result<Vec<Type>, Complaint> {
        for local in operands.iter().filter_map(|operand| operand.local()) {
            let state = self.state(local)?;
            require(state.assigned, || self.about(local, "is read before it is assigned"))?;
            let is_hidden = self.place.hidden == Some(state.depth);
            require(!is_hidden, || self.about(local, "varies, but a scan's monoid mentions it"))?;
        }
        Ok(operands.iter().map(|&operand| self.operand(operand)).collect())
    }

    fn assign(&mut self, targets: &[LocalId], types: &[Type]) -> Verdict {
        for &target in targets {
            let State { depth, assignable, .. } = self.state(target)?;
            require(depth == self.place.depth, || self.about(target, "is assigned in a lambda"))?;
            require(assignable, || self.about(target, "cannot be assigned"))?;
            self.states[target].assigned = true;
        }
        expect_types("the assigned values", types, &self.types_of(targets))
    }

    fn types_of(&self, locals: &[LocalId]) -> Vec<Type> {
        locals.iter().map(|&local| self.function.locals[local].ty).collect()
    }

    fn about(&self, local: LocalId, fault: &str) -> Complaint {
        match &self.function.locals[local].name {
            Some(name) => format!("the local {name} {fault}"),
            None => format!("a local of type {} {fault}", self.function.locals[local].ty),
        }
    }
}

impl Typing<Operand, Lambda> for Verifier<'_> {
    fn operand(&self, operand: Operand) -> Type {
        operand.ty(&self.function.locals)
    }

    fn lambda(&self, lambda: &Lambda) -> (Vec<Type>, Vec<Type>) {
        let results = lambda.results.iter().map(|&result| self.operand(result));
        (self.types_of(&lambda.params), results.collect())
    }

    fn global(&self, global: GlobalId) -> Vec<Type> {
        self.program[self.program.globals[global].definition].signature.results.clone()
    }

    fn sink(&self, sink: Operand) -> Option<SinkType> {
        self.sinks.get(sink.local()?).cloned()
    }
}
