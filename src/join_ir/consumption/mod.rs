//! Finds where a function breaks the rules of consumption, given its inferred aliases.
//!
//! Assumes well-scoped, well-typed JoinIR.

mod deaths;

use rustc_hash::FxHashSet;

use deaths::{Death, Deaths, Mark};

use super::aliases::{Aliases, Root, Separation, Summary};
use super::{Atom, BlockId, Exit, Function, Lambda, Loop, Operation, Output, Program, Stmt};
use super::{StmtKind, Target, ValueId, slot};
use crate::mir::{FuncId, Storage, Type};
use crate::primitive::Op;

/// An array, and what is wrong with its use.
#[derive(Clone, Copy, Debug)]
pub(super) struct Misuse {
    pub(super) array: ValueId,
    pub(super) kind: MisuseKind,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum MisuseKind {
    ReadAfter(ValueId),
    PassedAfter(ValueId),
    /// It is consumed, but may be a constant, an observed parameter, or a lambda's capture.
    NotOwned,
    /// It is consumed on a path to a back edge, though it comes from outside the loop.
    ConsumedEachRound,
    /// It is the next value of a consumed carrier, and may share storage with the other.
    SharedNext(ValueId),
}

pub(super) fn misuses(program: &Program, id: FuncId, summaries: &[Summary]) -> Vec<Misuse> {
    let function = &program[id];
    let aliases = &Aliases::of(id, function, summaries);
    if aliases.consumes_nothing() {
        return Vec::new();
    }
    let mut walk = Walk {
        program,
        id,
        function,
        aliases,
        separation: Separation::new(program, summaries),
        deaths: Deaths::default(),
        clock: 0,
        born: vec![0; function.values.len()],
        observed: [Root::STATIC].into_iter().collect(),
        lambda: function.body.block,
        loops: Vec::new(),
        found: Vec::new(),
    };
    let params = function.body.params.iter().zip(&function.signature.consumes);
    params.filter(|(_, consumed)| !**consumed).for_each(|(&param, _)| walk.observe(param));
    walk.lambda(&function.body);
    walk.found
}

struct Walk<'a> {
    program: &'a Program,
    id: FuncId,
    function: &'a Function,
    aliases: &'a Aliases,
    separation: Separation<'a>,
    deaths: Deaths,
    /// Counts consumptions.
    clock: u32,
    /// When each array was defined; for a view, when its source was.
    born: Vec<u32>,
    observed: FxHashSet<Root>,
    /// The body of the innermost lambda.
    lambda: BlockId,
    loops: Vec<OpenLoop<'a>>,
    found: Vec<Misuse>,
}

struct OpenLoop<'a> {
    looped: &'a Loop,
    results: &'a [ValueId],
    start: Mark,
    /// The deaths that leave by a `break`.
    escaping: Vec<Death>,
}

impl<'a> Walk<'a> {
    fn lambda(&mut self, lambda: &Lambda) {
        let (outer, mark) = (std::mem::replace(&mut self.lambda, lambda.block), self.deaths.mark());
        self.define(lambda.params.iter().copied());
        self.stmts(lambda.block);
        self.function.blocks[lambda.block].exit.args.iter().for_each(|&arg| self.read(arg));
        self.deaths.restore(mark);
        self.lambda = outer;
    }

    fn operator(&mut self, operator: &Lambda) {
        operator.params.iter().for_each(|&param| self.observe(param));
        self.lambda(operator);
    }

    fn stmts(&mut self, block: BlockId) {
        for (position, stmt) in self.function.blocks[block].stmts.iter().enumerate() {
            match &stmt.kind {
                StmtKind::Operation(operation) => {
                    self.operation(operation, &stmt.results);
                    continue;
                }
                StmtKind::Call { callee, args, .. } => {
                    let consumes = &self.program[*callee].signature.consumes;
                    self.pass(args.iter().copied().zip(consumes.iter().copied()));
                }
                StmtKind::If { condition, then, otherwise } => {
                    let survivors = self.aliases.consumed_at(block, position);
                    self.branch(stmt, *condition, [*then, *otherwise], survivors);
                }
                StmtKind::Loop(looped) => self.looped(looped, &stmt.results),
                StmtKind::Sweep(sweep) => {
                    for output in &sweep.outputs {
                        if let Output::Sink { arrays, .. } = output {
                            arrays.iter().for_each(|&array| self.consume(array));
                        }
                    }
                    self.lambda(&sweep.body);
                    for monoid in sweep.outputs.iter().filter_map(Output::monoid) {
                        monoid.neutral.iter().for_each(|&neutral| self.read(neutral));
                        self.operator(&monoid.op);
                    }
                }
                StmtKind::Derivative(derivative) => {
                    derivative.for_each_operand(|operand| self.read(operand));
                    self.operator(&derivative.function);
                }
                StmtKind::Scan(scan) => {
                    scan.for_each_operand(|operand| self.read(operand));
                    self.operator(&scan.monoid.op);
                }
            }
            self.define(stmt.results.iter().copied());
        }
    }

    fn operation(&mut self, operation: &Operation, results: &[ValueId]) {
        if let Storage::Views(Atom::Value(source)) = operation.storage() {
            self.born[slot(results[0])] = self.born[slot(source)];
            return;
        }
        match *operation {
            Operation::Size { .. } => {}
            Operation::Scalar { op: Op::Not, ref args, .. } => {
                args[0].value().inspect(|&operand| self.deaths.note_negation(results[0], operand));
            }
            Operation::Update { array, value, .. } => {
                self.pass([(array, true), (value, false)].into_iter());
            }
            _ => operation.for_each_operand(|operand| self.read(operand)),
        }
        self.define(results.iter().copied());
    }

    /// Only the deaths of the roots in `outer` matter after the branch.
    fn branch(&mut self, stmt: &Stmt, condition: Atom, arms: [BlockId; 2], outer: &[Root]) {
        let (mut deaths, mut yielding) = (Vec::new(), Vec::new());
        for (arm, holds) in arms.into_iter().zip([true, false]) {
            let (mark, fact) = (self.deaths.mark(), condition.value().map(|value| (value, holds)));
            fact.inspect(|&fact| self.deaths.learn(fact));
            self.stmts(arm);
            let exit = self.exit(arm);
            if exit.target == Target::Yield {
                let booleans = self.booleans(exit.args.iter(), &stmt.results);
                let kept = self.deaths.since(mark).filter(|d| outer.binary_search(&d.root).is_ok());
                deaths.extend(kept.map(|death| self.deaths.across(death, fact, &booleans)));
                yielding.push(fact);
            }
            self.deaths.restore(mark);
        }
        deaths.into_iter().for_each(|death| self.deaths.add(death));
        if let [Some(fact)] = yielding[..] {
            self.deaths.learn(fact);
        }
    }

    fn looped(&mut self, looped: &'a Loop, results: &'a [ValueId]) {
        let (aliases, carriers) = (self.aliases, looped.carriers.iter());
        self.pass(carriers.map(|carrier| (carrier.init, aliases.consumes_carrier(carrier.param))));
        self.define(looped.params());
        let start = self.deaths.mark();
        self.loops.push(OpenLoop { looped, results, start, escaping: Vec::new() });
        self.stmts(looped.body);
        self.exit(looped.body);
        self.deaths.restore(start);
        let mut escaping = self.loops.pop().expect("the loop is open").escaping;
        escaping.sort_by_key(|death| death.time);
        escaping.into_iter().for_each(|death| self.deaths.add(death));
    }

    /// Checks the edge that ends an arm or the body of a loop.
    fn exit(&mut self, block: BlockId) -> &'a Exit {
        let exit = &self.function.blocks[block].exit;
        for &atom in &exit.args {
            if let Some((array, consumed)) = self.killer(atom, Some(exit)) {
                self.report(array, MisuseKind::PassedAfter(consumed));
            }
        }
        let Some(&OpenLoop { looped, results, start, .. }) = self.loops.last() else { return exit };
        let is_outer = |death: &&Death| self.aliases.is_outside(death.root, looped.body);
        match exit.target {
            Target::Yield => {}
            Target::Break => {
                let booleans = self.booleans(looped.exiting(&exit.args), results);
                let outer = self.deaths.since(start).filter(is_outer);
                let escaping = outer.map(|death| self.deaths.across(death, None, &booleans));
                self.loops.last_mut().expect("the loop is open").escaping.extend(escaping);
            }
            Target::Continue => {
                let repeated = self.deaths.since(start).find(is_outer).map(|death| death.array);
                repeated.inspect(|&array| self.report(array, MisuseKind::ConsumedEachRound));
                self.check_next_values(looped, &exit.args);
            }
        }
        exit
    }

    fn check_next_values(&mut self, looped: &Loop, args: &[Atom]) {
        for (position, (carrier, &next)) in looped.carriers.iter().zip(args).enumerate() {
            let is_consumed = self.aliases.consumes_carrier(carrier.param);
            let Some(array) = next.value().filter(|_| is_consumed) else { continue };
            let is_outer = |&root: &Root| self.aliases.is_outside(root, looped.body);
            if self.aliases.roots(next).iter().any(is_outer) {
                self.report(array, MisuseKind::ConsumedEachRound);
            }
            for (_, &other) in args.iter().enumerate().filter(|&(other, _)| other != position) {
                if let Atom::Value(shared) = other
                    && self.aliases.may_share(next, other)
                    && !self.separation.are_apart(self.id, next, other)
                {
                    self.report(array, MisuseKind::SharedNext(shared));
                }
            }
        }
    }

    fn booleans<'b>(
        &self,
        args: impl Iterator<Item = &'b Atom>,
        results: &[ValueId],
    ) -> Vec<(Atom, ValueId)> {
        let pairs = args.copied().zip(results.iter().copied());
        pairs.filter(|&(_, result)| self.function.values[result].ty == Type::BOOL).collect()
    }

    /// Consumes the operands marked `true` before it reads the others, so that any overlap
    /// among them shows as a use after consumption.
    fn pass(&mut self, operands: impl Iterator<Item = (Atom, bool)> + Clone) {
        operands.clone().filter(|operand| operand.1).for_each(|(atom, _)| self.consume(atom));
        operands.filter(|operand| !operand.1).for_each(|(atom, _)| self.read(atom));
    }

    fn consume(&mut self, atom: Atom) {
        let Some(array) = atom.value() else { return };
        self.read(atom);
        let roots = self.aliases.roots(atom);
        let is_foreign = |root: &Root| {
            self.observed.contains(root) || self.aliases.is_outside(*root, self.lambda)
        };
        if roots.iter().any(is_foreign) {
            self.report(array, MisuseKind::NotOwned);
        }
        roots.iter().for_each(|&root| self.deaths.kill(root, array, self.clock));
        self.clock += 1;
    }

    fn read(&mut self, atom: Atom) {
        if let Some((array, consumed)) = self.killer(atom, None) {
            self.report(array, MisuseKind::ReadAfter(consumed));
        }
    }

    /// If `atom` is a dead array: that array, and the one whose consumption ended it.
    /// An `exit` may pass an array whose death a flag has yet to decide.
    fn killer(&mut self, atom: Atom, exit: Option<&Exit>) -> Option<(ValueId, ValueId)> {
        let array = atom.value()?;
        let (deaths, born) = (&self.deaths, self.born[slot(array)]);
        let all = self.aliases.roots(atom).iter().flat_map(|&root| deaths.of(root, born));
        let mut decided =
            all.filter(|death| !exit.is_some_and(|exit| deaths.is_undecided(death, &exit.args)));
        let death = decided.find(|death| {
            death.array == array || !self.separation.are_apart(self.id, atom, death.array.into())
        })?;
        Some((array, death.array))
    }

    fn define(&mut self, values: impl Iterator<Item = ValueId>) {
        values.for_each(|value| self.born[slot(value)] = self.clock);
    }

    fn observe(&mut self, param: ValueId) {
        self.observed.extend(self.aliases.roots(param.into()));
    }

    fn report(&mut self, array: ValueId, kind: MisuseKind) {
        self.found.push(Misuse { array, kind });
    }
}
