//! Builds JoinIR from MIR, turning mutable locals into the parameters of joins.
//!
//! The builder decides nothing about data flow: [`LoweringInputs`] tell it what each scope
//! carries and captures. It walks each function once, and drops unreachable statements.

mod bindings;
#[cfg(test)]
mod tests;
mod unread;

use itertools::Itertools;
use la_arena::Arena;
use smallvec::SmallVec;

use bindings::Bindings;
use unread::undefine_unread_arrays;

use super::inputs::{CarrierInit, CarrierRole, CarrierVar, LoweringInputs, ScopeInputs};
use super::{Atom, Block, BlockId, Carrier, Counter, Exit, Function, Lambda, Loop, Operation};
use super::{Program, Stmt, StmtKind, Target, Value, ValueId};
use crate::mir::{self, LocalId, LocalKind, LoopForm, Operand, Rvalue, ScopeId};
use crate::mir::{Translate, Type};
use crate::primitive::Scalar;

/// `inputs_of` is the legacy path or the ownership path.
pub(crate) fn build(
    source: &mir::Program<mir::Function>,
    inputs_of: impl Fn(&mir::Function) -> LoweringInputs,
) -> Program {
    let mut program = Program {
        functions: Vec::with_capacity(source.functions.len()),
        globals: source.globals.clone(),
        entries: source.entries.clone(),
        sites: source.sites.clone(),
    };
    for function in &source.functions {
        let mut builder = Builder {
            source: function,
            inputs: &inputs_of(function),
            bindings: Bindings::new(function),
            values: Arena::new(),
            blocks: Arena::new(),
            stmts: Vec::new(),
            carriers: &[],
            carries_variables: false,
            has_returned: false,
            pending_slots: Vec::new(),
        };
        let body = builder.lambda_with(&function.body, &ScopeInputs::default());
        let Builder { values, blocks, carries_variables, .. } = builder;
        let signature = function.signature.clone();
        let mut built = Function { signature, values, blocks, body };
        if carries_variables {
            undefine_unread_arrays(&mut built);
        }
        program.functions.push(built);
    }
    program
}

struct Builder<'a> {
    source: &'a mir::Function,
    inputs: &'a LoweringInputs,
    bindings: Bindings<'a>,
    values: Arena<Value>,
    blocks: Arena<Block>,
    /// The statements of the block being built.
    stmts: Vec<Stmt>,
    /// Those of the innermost loop.
    carriers: &'a [CarrierVar],
    /// Whether an edge may pass an array that the source does not mention there. Only the
    /// variables of a `do` block travel like that, and only they can be consumed already.
    carries_variables: bool,
    /// Whether this is the arm that passes a `return` on.
    has_returned: bool,
    /// The slots that the latest `if` or loop may have filled. A test of the flag comes next.
    pending_slots: Vec<LocalId>,
}

impl Translate<Operand, mir::Lambda> for Builder<'_> {
    type Operand = Atom;
    type Lambda = Lambda;

    /// A local that has no value is read only by code that never runs, which gets a filler.
    fn operand(&mut self, operand: Operand) -> Atom {
        match self.lookup(operand) {
            Atom::Undef(Type::Scalar(ty)) => Atom::Const(Scalar::zero(ty)),
            Atom::Undef(ty) => {
                let blank =
                    Operation::Blank { elem: ty.elem(), shape: vec![Atom::i64(0); ty.rank()] };
                let filler = self.values.alloc(Value { name: None, ty });
                let results = [filler].into_iter().collect();
                self.stmts.push(Stmt { results, kind: StmtKind::Operation(blank) });
                filler.into()
            }
            atom => atom,
        }
    }

    fn lambda(&mut self, lambda: &mir::Lambda) -> Lambda {
        let inputs = self.inputs;
        self.lambda_with(lambda, &inputs[lambda.scope])
    }
}

impl<'a> Builder<'a> {
    fn lambda_with(&mut self, lambda: &mir::Lambda, inputs: &ScopeInputs) -> Lambda {
        let captured = self.environment(inputs);
        let outside = self.bindings.enter(&captured);
        let params = lambda.params.iter().map(|&param| self.define(param)).collect();
        let block = self.block(|builder| {
            builder.scope(lambda.scope);
            let args = lambda.results.iter().map(|&result| builder.operand(result)).collect();
            Exit { target: Target::Yield, args }
        });
        self.bindings.restore(outside);
        Lambda { params, captures: distinct_values(&captured), block }
    }

    fn environment(&self, inputs: &ScopeInputs) -> Vec<(LocalId, Atom)> {
        let locals = inputs.condition_captures.iter().chain(&inputs.captures);
        locals.map(|&local| (local, self.bindings.on_edge(local))).collect()
    }

    fn block(&mut self, body: impl FnOnce(&mut Self) -> Exit) -> BlockId {
        let block = self.detached_block(body);
        self.blocks.alloc(block)
    }

    fn detached_block(&mut self, body: impl FnOnce(&mut Self) -> Exit) -> Block {
        let outer = std::mem::take(&mut self.stmts);
        let exit = body(self);
        Block { stmts: std::mem::replace(&mut self.stmts, outer), exit }
    }

    /// Appends the statements of a scope. Gives its jump, unless it can reach its end.
    fn scope(&mut self, scope: ScopeId) -> Option<Exit> {
        self.source.scopes[scope].stmts.iter().find_map(|stmt| match stmt {
            mir::Stmt::Assign { targets, value } => {
                self.assign(targets, value);
                None
            }
            mir::Stmt::If { condition, then, otherwise } => {
                self.branch(*condition, *then, *otherwise)
            }
            mir::Stmt::Loop(looped) => {
                self.looped(looped);
                None
            }
            mir::Stmt::Break | mir::Stmt::Continue => {
                self.carries_variables |= self.has_array(self.carriers);
                let is_break = matches!(stmt, mir::Stmt::Break);
                Some(self.jump(if is_break { Target::Break } else { Target::Continue }))
            }
        })
    }

    fn assign(&mut self, targets: &[LocalId], value: &Rvalue) {
        let kind = match value {
            Rvalue::Use(operands) => {
                let atoms: SmallVec<[Atom; 4]> =
                    operands.iter().map(|&operand| self.lookup(operand)).collect();
                return targets.iter().zip(atoms).for_each(|(&to, atom)| self.rename(to, atom));
            }
            Rvalue::Operation(operation) => {
                StmtKind::Operation(operation.map(|operand| self.operand(operand)))
            }
            Rvalue::Call { callee, args, site } => {
                let args = args.iter().map(|&arg| self.operand(arg)).collect();
                StmtKind::Call { callee: *callee, args, site: *site }
            }
            Rvalue::Sweep(sweep) => StmtKind::Sweep(Box::new(sweep.translate(self))),
            Rvalue::Derivative(derivative) => {
                StmtKind::Derivative(Box::new(derivative.translate(self)))
            }
            Rvalue::Scan(scan) => StmtKind::Scan(Box::new(scan.translate(self))),
        };
        self.push(targets.iter().copied(), kind);
    }

    fn branch(&mut self, condition: Operand, then: ScopeId, otherwise: ScopeId) -> Option<Exit> {
        let is_flag = |&local: &LocalId| self.source.locals[local].kind == LocalKind::Flag;
        let flag = condition.local().filter(is_flag);
        let condition = self.operand(condition);
        let carriers = &self.inputs[then].carriers;
        let locals = || carriers.iter().map(|carrier| carrier.local);
        self.carries_variables |= locals().any(|local| self.holds_array(local));
        let slots = std::mem::take(&mut self.pending_slots);
        let [then, mut otherwise] = [then, otherwise].map(|arm| {
            let before = self.bindings.mark();
            flag.inspect(|&flag| self.learn(flag, arm == then, &slots));
            let block = self.detached_block(|builder| {
                builder.scope(arm).unwrap_or_else(|| builder.edge(Target::Yield, carriers))
            });
            self.bindings.restore(before);
            self.has_returned = false;
            block
        });
        if let Some(flag) = flag.filter(|_| then.exit.target != Target::Yield) {
            self.learn(flag, false, &slots);
        }
        self.note_slots(carriers);

        // If both arms jump there is no join, and the second arm ends the enclosing block.
        let both_jump = [&then, &otherwise].iter().all(|arm| arm.exit.target != Target::Yield);
        let rest = both_jump.then(|| std::mem::replace(&mut otherwise, empty_arm()));
        let (then, otherwise) = (self.blocks.alloc(then), self.blocks.alloc(otherwise));
        self.push(locals().filter(|_| !both_jump), StmtKind::If { condition, then, otherwise });
        rest.map(|rest| {
            self.stmts.extend(rest.stmts);
            rest.exit
        })
    }

    /// Records the outcome of a test of a block's flag. After a `return` only the slots matter,
    /// and otherwise only the variables do. The arrays of the others may have been consumed.
    fn learn(&mut self, flag: LocalId, has_returned: bool, slots: &[LocalId]) {
        self.has_returned = has_returned;
        self.bindings.bind(flag, Atom::Const(Scalar::bool(has_returned)));
        for &slot in slots.iter().filter(|_| !has_returned) {
            self.bindings.bind(slot, Atom::Undef(self.source.locals[slot].ty));
        }
    }

    fn note_slots(&mut self, carriers: &[CarrierVar]) {
        let locals = carriers.iter().map(|carrier| carrier.local);
        self.pending_slots =
            locals.filter(|&it| self.source.locals[it].kind == LocalKind::Slot).collect();
    }

    fn looped(&mut self, looped: &mir::Loop) {
        let inputs = &self.inputs[looped.body];
        let variables = inputs.carriers.iter().filter(|carrier| self.holds_array(carrier.local));
        self.carries_variables |= variables.count() > 0;
        let bound = match looped.form {
            LoopForm::For { counter, bound } => Some((counter, self.operand(bound))),
            LoopForm::While(_) | LoopForm::Forever => None,
        };
        let mut captured = self.environment(inputs);
        for param in &looped.params {
            let init = self.lookup(param.init);
            self.bindings.bind(param.local, init);
            if inputs.carriers.binary_search_by_key(&param.local, |carrier| carrier.local).is_err()
            {
                captured.push((param.local, init));
            }
        }
        let inits = inputs.carriers.iter().map(|carrier| self.initial_value(carrier)).collect_vec();

        let outside = self.bindings.enter(&captured);
        let outer_carriers = std::mem::replace(&mut self.carriers, &inputs.carriers);
        let carriers = (inputs.carriers.iter().zip(inits))
            .map(|(carrier, init)| Carrier {
                param: self.define(carrier.local),
                init,
                exits: exits(carrier),
                keeps_shape: false,
            })
            .collect();
        let counter = bound.map(|(counter, bound)| Counter { index: self.define(counter), bound });
        let body = self.block(|builder| {
            if let LoopForm::While(condition) = &looped.form {
                builder.leave_unless(condition);
            }
            builder.scope(looped.body).unwrap_or_else(|| builder.jump(Target::Continue))
        });
        self.carriers = outer_carriers;
        self.note_slots(&inputs.carriers);
        self.bindings.restore(outside);

        let kind = Loop { counter, carriers, captures: distinct_values(&captured), body };
        let exiting = inputs.carriers.iter().filter(|carrier| exits(carrier));
        self.push(exiting.map(|carrier| carrier.local), StmtKind::Loop(Box::new(kind)));
        let finals = looped.params.iter().map(|param| self.bindings.get(param.local)).collect_vec();
        looped.params.iter().zip(finals).for_each(|(param, atom)| self.rename(param.result, atom));
    }

    fn initial_value(&self, carrier: &CarrierVar) -> Atom {
        let local = &self.source.locals[carrier.local];
        match carrier.init {
            // A loop starts only if its block has not returned, so a slot holds nothing yet.
            CarrierInit::FromHost if local.kind == LocalKind::Slot => Atom::Undef(local.ty),
            CarrierInit::FromHost => self.bindings.on_edge(carrier.local),
            CarrierInit::BoolConst => Atom::Const(Scalar::bool(false)),
            CarrierInit::LoopLocalZero => Atom::Undef(local.ty),
        }
    }

    fn leave_unless(&mut self, condition: &mir::Lambda) {
        self.scope(condition.scope);
        let condition = self.operand(condition.results[0]);
        let then = self.blocks.alloc(empty_arm());
        let otherwise = self.block(|builder| builder.jump(Target::Break));
        self.push([], StmtKind::If { condition, then, otherwise });
    }

    fn jump(&self, target: Target) -> Exit {
        self.edge(target, self.carriers)
    }

    /// Passes `undef` for each carrier that nothing can read at the other end.
    fn edge(&self, target: Target, carriers: &[CarrierVar]) -> Exit {
        let kind = |carrier: &CarrierVar| self.source.locals[carrier.local].kind;
        let value = |carrier: &CarrierVar| self.bindings.on_edge(carrier.local);
        let mut flags = carriers.iter().filter(|carrier| kind(carrier) == LocalKind::Flag);
        let is_returning =
            self.has_returned || flags.any(|flag| value(flag) == Atom::Const(Scalar::bool(true)));
        let arg = |carrier| {
            let is_unread = match kind(carrier) {
                _ if target == Target::Break && !exits(carrier) => true,
                LocalKind::Plain => is_returning,
                LocalKind::Slot => target == Target::Continue,
                LocalKind::Flag => false,
            };
            let undef = Atom::Undef(self.source.locals[carrier.local].ty);
            if is_unread { undef } else { value(carrier) }
        };
        Exit { target, args: carriers.iter().map(arg).collect() }
    }

    fn lookup(&self, operand: Operand) -> Atom {
        match operand {
            Operand::Local(local) => self.bindings.get(local),
            Operand::Const(scalar) => Atom::Const(scalar),
        }
    }

    fn push(&mut self, targets: impl IntoIterator<Item = LocalId>, kind: StmtKind) {
        let results = targets.into_iter().map(|target| self.define(target)).collect();
        self.stmts.push(Stmt { results, kind });
    }

    /// Binds a local to a new value.
    fn define(&mut self, local: LocalId) -> ValueId {
        let mir::Local { name, ty, .. } = &self.source.locals[local];
        let value = self.values.alloc(Value { name: name.clone(), ty: *ty });
        self.bindings.bind(local, value.into());
        value
    }

    /// Binds a local to an existing atom, which takes the local's name if it has none.
    fn rename(&mut self, local: LocalId, atom: Atom) {
        if let Some(value) = atom.value().filter(|&value| self.values[value].name.is_none()) {
            self.values[value].name.clone_from(&self.source.locals[local].name);
        }
        self.bindings.bind(local, atom);
    }

    fn has_array(&self, carriers: &[CarrierVar]) -> bool {
        carriers.iter().any(|carrier| self.source.locals[carrier.local].ty.is_array())
    }

    fn holds_array(&self, local: LocalId) -> bool {
        self.source.locals[local].ty.is_array() && self.bindings.on_edge(local).value().is_some()
    }
}

fn exits(carrier: &CarrierVar) -> bool {
    carrier.role == CarrierRole::LoopState
}

fn empty_arm() -> Block {
    Block { stmts: Vec::new(), exit: Exit { target: Target::Yield, args: Vec::new() } }
}

fn distinct_values(captured: &[(LocalId, Atom)]) -> Vec<ValueId> {
    captured.iter().filter_map(|(_, atom)| atom.value()).unique().collect()
}
