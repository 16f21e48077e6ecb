//! The rules of one function that need no aliases: scoping, captures, types, exits, scans.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::join_ir::{Atom, BlockId, Function, Lambda, Loop, Program, Stmt, StmtKind, Sweep};
use crate::join_ir::{Target, ValueId, slot};
use crate::mir::typing::{Complaint, SinkType, Typing, expect_types, require};
use crate::mir::{FuncId, GlobalId, Type};

type Checked<T = ()> = Result<T, Complaint>;

pub(super) fn check(program: &Program, id: FuncId) -> Checked {
    let function = &program[id];
    let mut checker = Checker {
        program,
        id,
        function,
        states: vec![State::Undefined; function.values.len()],
        changes: Vec::new(),
        depth: 0,
        visited: FxHashSet::default(),
        sinks: FxHashMap::default(),
        carriers: None,
    };
    checker.closed(&function.body, false)?;
    let (params, results) = checker.lambda(&function.body);
    require(params.len() == function.signature.consumes.len(), || {
        "the signature and the body disagree on the number of parameters".into()
    })?;
    require(!params.contains(&Type::Sink), || "a function takes a sink".into())?;
    expect_types("the results of the function", &results, &function.signature.results)
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    Undefined,
    /// It may be mentioned where this many loops and lambdas are open.
    Visible(u32),
    Ended,
}

struct Checker<'a> {
    program: &'a Program,
    id: FuncId,
    function: &'a Function,
    states: Vec<State>,
    /// The states that values return to when the open blocks end.
    changes: Vec<(ValueId, State)>,
    depth: u32,
    visited: FxHashSet<BlockId>,
    sinks: FxHashMap<ValueId, SinkType>,
    /// The types of the carriers of the loop that a jump goes to.
    carriers: Option<Vec<Type>>,
}

impl Typing<Atom, Lambda> for Checker<'_> {
    fn operand(&self, atom: Atom) -> Type {
        self.function.type_of(atom)
    }

    fn lambda(&self, lambda: &Lambda) -> (Vec<Type>, Vec<Type>) {
        (self.types(&lambda.params), self.types(&self.function.blocks[lambda.block].exit.args))
    }

    fn global(&self, global: GlobalId) -> Vec<Type> {
        self.program[self.program.globals[global].definition].signature.results.clone()
    }

    fn sink(&self, sink: Atom) -> Option<SinkType> {
        self.sinks.get(&sink.value()?).cloned()
    }
}

impl Checker<'_> {
    fn closed(&mut self, lambda: &Lambda, allows_scans: bool) -> Checked {
        let exit = &self.function.blocks[lambda.block].exit;
        require(exit.target == Target::Yield, || "a lambda ends in a jump".into())?;
        exit.args.iter().try_for_each(|&result| forbid_undef(result))?;
        self.region(&lambda.captures, &lambda.params, None, lambda.block, allows_scans)
    }

    fn region(
        &mut self,
        captures: &[ValueId],
        params: &[ValueId],
        carriers: Option<Vec<Type>>,
        body: BlockId,
        allows_scans: bool,
    ) -> Checked {
        captures.iter().try_for_each(|&capture| self.mention(capture.into()))?;
        let (mark, outer) = (self.changes.len(), std::mem::replace(&mut self.carriers, carriers));
        self.depth += 1;
        for &capture in captures {
            let state = &mut self.states[slot(capture)];
            self.changes.push((capture, std::mem::replace(state, State::Visible(self.depth))));
        }
        params.iter().try_for_each(|&param| self.define(param))?;
        self.block(body, allows_scans)?;
        self.depth -= 1;
        self.carriers = outer;
        self.restore(mark);
        Ok(())
    }

    fn block(&mut self, id: BlockId, allows_scans: bool) -> Checked {
        require(self.visited.insert(id), || "a block has two owners".into())?;
        let (block, mark) = (&self.function.blocks[id], self.changes.len());
        for stmt in &block.stmts {
            require(allows_scans || !matches!(stmt.kind, StmtKind::Scan(_)), || {
                "a scan is not directly in the body of a sweep".into()
            })?;
            let types = self.stmt(stmt)?;
            expect_types("the results of a statement", &self.types(&stmt.results), &types)?;
            stmt.results.iter().try_for_each(|&result| self.define(result))?;
        }
        block.exit.args.iter().try_for_each(|&arg| self.mention(arg))?;
        let passed = self.data_types(&block.exit.args)?;
        if block.exit.target != Target::Yield {
            let carriers = self.carriers.as_ref().ok_or("a jump is outside any loop")?;
            expect_types("the arguments of a jump", &passed, carriers)?;
        }
        self.restore(mark);
        Ok(())
    }

    /// Gives the types of the statement's results.
    fn stmt(&mut self, stmt: &Stmt) -> Checked<Vec<Type>> {
        let mut operands = Vec::new();
        stmt.kind.for_each_operand(|operand| operands.push(operand));
        operands.iter().try_for_each(|&operand| self.mention(operand))?;
        if !matches!(stmt.kind, StmtKind::Loop(_)) {
            operands.into_iter().try_for_each(forbid_undef)?;
        }
        match &stmt.kind {
            StmtKind::Operation(operation) => operation.result_types(self),
            StmtKind::Call { callee, args, .. } => {
                require(*callee <= self.id, || "a call goes to a later function".into())?;
                let callee = &self.program[*callee];
                let params = callee.body.params.iter().map(|&param| callee.values[param].ty);
                expect_types("the arguments of a call", &self.types(args), &params.collect_vec())?;
                Ok(callee.signature.results.clone())
            }
            StmtKind::If { condition, then, otherwise } => {
                expect_types("the condition", &[self.operand(*condition)], &[Type::BOOL])?;
                let results = self.types(&stmt.results);
                for &arm in [then, otherwise] {
                    self.block(arm, false)?;
                    let exit = &self.function.blocks[arm].exit;
                    if exit.target == Target::Yield {
                        expect_types("what an arm yields", &self.types(&exit.args), &results)?;
                    }
                }
                Ok(results)
            }
            StmtKind::Loop(looped) => self.looped(looped),
            StmtKind::Sweep(sweep) => self.sweep(sweep),
            StmtKind::Derivative(derivative) => {
                self.closed(&derivative.function, false)?;
                derivative.result_types(self)
            }
            StmtKind::Scan(scan) => {
                self.closed(&scan.monoid.op, false)?;
                scan.result_types(self)
            }
        }
    }

    fn looped(&mut self, looped: &Loop) -> Checked<Vec<Type>> {
        if let Some(counter) = looped.counter {
            forbid_undef(counter.bound)?;
            let ty = self.operand(counter.bound);
            let is_int = matches!(ty, Type::Scalar(ty) if ty.is_int());
            require(is_int, || format!("a loop counts to a bound of type {ty}"))?;
            expect_types("the counter", &self.types(&[counter.index]), &[ty])?;
        }
        let (params, inits): (Vec<_>, Vec<_>) =
            looped.carriers.iter().map(|carrier| (carrier.param, carrier.init)).unzip();
        let types = self.data_types(&inits)?;
        expect_types("the initial values", &types, &self.types(&params))?;
        require(self.function.blocks[looped.body].exit.target != Target::Yield, || {
            "the body of a loop yields".into()
        })?;
        let results = looped.exiting(&types).copied().collect();
        let params = looped.params().collect_vec();
        self.region(&looped.captures, &params, Some(types), looped.body, false)?;
        Ok(results)
    }

    fn sweep(&mut self, sweep: &Sweep) -> Checked<Vec<Type>> {
        let results = sweep.result_types(self)?;
        let sinks = sweep.body.params.iter().skip(1).copied().zip(sweep.sink_types(self)?);
        self.sinks.extend(sinks);
        self.closed(&sweep.body, true)?;
        sweep.lambdas().skip(1).try_for_each(|operator| self.closed(operator, false))?;
        self.scans(&sweep.body)?;
        Ok(results)
    }

    fn scans(&self, body: &Lambda) -> Checked {
        let stmts = &self.function.blocks[body.block].stmts;
        if !stmts.iter().any(|stmt| matches!(stmt.kind, StmtKind::Scan(_))) {
            return Ok(());
        }
        let mut inside: FxHashSet<ValueId> = body.params.iter().copied().collect();
        let mut after_scan = FxHashSet::default();
        for stmt in stmts {
            let mut depends = false;
            self.for_each_mention(stmt, &mut |value| depends |= after_scan.contains(&value));
            if let StmtKind::Scan(scan) = &stmt.kind {
                let neutral = scan.monoid.neutral.iter().filter_map(|atom| atom.value());
                let mut monoid = neutral.chain(scan.monoid.op.captures.iter().copied());
                require(monoid.all(|value| !inside.contains(&value)), || {
                    "the monoid of a scan mentions a value of the sweep's body".into()
                })?;
                require(!depends, || "a scan depends on another in the same sweep".into())?;
                depends = true;
            }
            inside.extend(&stmt.results);
            after_scan.extend(stmt.results.iter().copied().filter(|_| depends));
        }
        Ok(())
    }

    /// Visits at least the values from before a statement that it mentions at any depth.
    fn for_each_mention(&self, stmt: &Stmt, visit: &mut dyn FnMut(ValueId)) {
        stmt.kind.for_each_operand(|atom| atom.value().into_iter().for_each(&mut *visit));
        for block in stmt.kind.blocks() {
            let block = &self.function.blocks[block];
            block.stmts.iter().for_each(|stmt| self.for_each_mention(stmt, visit));
            block.exit.args.iter().filter_map(|atom| atom.value()).for_each(&mut *visit);
        }
    }

    fn mention(&self, atom: Atom) -> Checked {
        let Some(value) = atom.value() else { return Ok(()) };
        match self.states[slot(value)] {
            State::Visible(depth) if depth == self.depth => Ok(()),
            State::Visible(_) => Err(format!("{} is mentioned but not captured", self.name(value))),
            State::Undefined | State::Ended => Err(format!("{} is not in scope", self.name(value))),
        }
    }

    fn define(&mut self, value: ValueId) -> Checked {
        let state = std::mem::replace(&mut self.states[slot(value)], State::Visible(self.depth));
        self.changes.push((value, State::Ended));
        require(state == State::Undefined, || format!("{} is defined twice", self.name(value)))
    }

    fn restore(&mut self, mark: usize) {
        for (value, state) in self.changes.drain(mark..).rev() {
            self.states[slot(value)] = state;
        }
    }

    fn types(&self, atoms: &[impl Copy + Into<Atom>]) -> Vec<Type> {
        atoms.iter().map(|&atom| self.function.type_of(atom.into())).collect()
    }

    /// The types of what an edge passes.
    fn data_types(&self, atoms: &[Atom]) -> Checked<Vec<Type>> {
        let types = self.types(atoms);
        require(!types.contains(&Type::Sink), || "a sink is passed along an edge".into())?;
        Ok(types)
    }

    fn name(&self, value: ValueId) -> String {
        super::name_of(self.program, self.id, value)
    }
}

fn forbid_undef(atom: Atom) -> Checked {
    require(!matches!(atom, Atom::Undef(_)), || "`undef` is read".into())
}
