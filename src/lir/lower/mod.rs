//! Lowers JoinIR to LIR: one SPMD lowering, of which scalar code is the one-lane case.
//!
//! Assumes verified JoinIR with current captures. Inside a vectorised sweep every statement
//! runs for several indices at once under a mask. Code that touches memory or can fail is
//! reached only while some lane is active, so what is uniform needs no mask.

mod across;
mod arrays;
mod buffers;
mod checks;
mod control;
mod copy;
mod functions;
mod guesses;
mod interior;
mod joins;
mod lanes;
mod loops;
mod masked;
mod monoids;
mod operations;
mod parallel;
mod rounds;
mod scalars;
mod sweep;
mod tasks;
#[cfg(test)]
mod tests;
mod vector_loop;
mod work;

use std::rc::Rc;

use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use super::abi::{CONTEXT_INTERRUPT, RuntimeCall};
use super::analyse::{Lifetimes, Overwrites, Planner, Storage, VectorPlan};
use super::build::Builder;
use super::{Callee, FuncId, Module, Report, Target, Type, ValueId};
use crate::join_ir::{self as ir, Atom, StmtKind};
use crate::mir;
use crate::primitive::{Arithmetic, Scalar};
use arrays::Array;
use buffers::Frame;
use guesses::Guess;
use interior::Interior;
use loops::Round;
use masked::{Account, Region};
use monoids::Sink;
use scalars::Lanes;

/// Lowers a program. Without `vectorise`, all its code is scalar. With `polls`, its loops and
/// recursive calls stop when the host asks them to.
pub(crate) fn lower(program: &ir::Program, target: Target, vectorise: bool, polls: bool) -> Module {
    let storage = Storage::analyse(program);
    let functions = || program.functions.iter().zip(&storage);
    let lifetimes: Vec<_> =
        functions().map(|(function, storage)| Lifetimes::analyse(function, storage)).collect();
    let overwrites = Overwrites::analyse(program, &storage, &lifetimes);
    let mut unit = Unit {
        program,
        target,
        vectorise,
        polls,
        storage: &storage,
        lifetimes: &lifetimes,
        overwrites: &overwrites,
        planners: functions()
            .map(|(function, storage)| Planner::new(function, storage, target))
            .collect(),
        module: Module::default(),
        called: FxHashMap::default(),
        pending: Vec::new(),
    };
    unit.lower_all();
    unit.module
}

/// What all functions of a program share.
struct Unit<'p> {
    program: &'p ir::Program,
    target: Target,
    vectorise: bool,
    polls: bool,
    storage: &'p [Storage],
    lifetimes: &'p [Lifetimes<'p>],
    overwrites: &'p [Overwrites<'p>],
    planners: Vec<Planner<'p>>,
    module: Module,
    called: FxHashMap<mir::FuncId, FuncId>,
    /// Functions that are called and not yet lowered.
    pending: Vec<mir::FuncId>,
}

/// Builds one LIR function: a JoinIR function, or a task cut out of one.
struct Lowering<'a, 'p> {
    unit: &'a mut Unit<'p>,
    id: mir::FuncId,
    source: &'p ir::Function,
    storage: &'p Storage,
    lifetimes: &'p Lifetimes<'p>,
    overwrites: &'p Overwrites<'p>,
    b: Builder,
    context: ValueId,
    /// If it polls: a slot with the address of the flag, which thus takes up no register.
    interrupt: Option<ValueId>,
    /// How many tasks deep it is.
    task_depth: usize,
    /// An array is listed under its origin.
    env: FxHashMap<ir::ValueId, Binding>,
    /// Where an array is to be made, in place of a buffer of its own.
    destinations: FxHashMap<ir::ValueId, Array>,
    frames: Vec<Frame>,
    rounds: Vec<Round>,
    regions: Vec<Region>,
    mode: Mode,
    /// The index and the size behind each mask that is a bounds test of an affine index.
    bounds_tests: FxHashMap<ValueId, (Lanes, ValueId)>,
}

/// How many indices the current code stands for.
struct Mode {
    lanes: u8,
    /// The active lanes. It is a scalar when they are all alike.
    mask: ValueId,
    plan: Option<Rc<VectorPlan>>,
    interior: Option<Interior>,
    account: Option<Account>,
    /// Each lane's copy of its row, for each array that the plan packs.
    packed: Vec<Array>,
    guesses: FxHashMap<ir::ValueId, Guess>,
}

impl Mode {
    fn new(lanes: u8, mask: ValueId, plan: Option<Rc<VectorPlan>>) -> Self {
        Self {
            lanes,
            mask,
            plan,
            interior: None,
            account: None,
            packed: Vec::new(),
            guesses: FxHashMap::default(),
        }
    }
}

/// What a JoinIR value has become.
#[derive(Clone)]
enum Binding {
    Scalar(Lanes),
    Array(Array),
    Sink(Rc<Sink>),
}

impl Binding {
    fn lanes(&self) -> Lanes {
        if let Self::Scalar(lanes) = self { *lanes } else { panic!("a scalar is expected") }
    }

    /// A scalar that is known not to be affine.
    fn plain(&self) -> ValueId {
        if let Lanes::Plain(value) = self.lanes() {
            value
        } else {
            panic!("a plain scalar is expected")
        }
    }

    fn array(&self) -> &Array {
        if let Self::Array(array) = self { array } else { panic!("an array is expected") }
    }

    fn owner(&self) -> Option<ValueId> {
        if let Self::Array(array) = self { array.owner } else { None }
    }
}

impl From<ValueId> for Binding {
    fn from(value: ValueId) -> Self {
        Self::Scalar(Lanes::Plain(value))
    }
}

impl From<Array> for Binding {
    fn from(array: Array) -> Self {
        Self::Array(array)
    }
}

/// Whether any lane reaches the code after a statement.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Flow {
    Onward,
    Jumped,
}

impl<'a, 'p> Lowering<'a, 'p> {
    /// Starts a function that takes the context and two more words.
    fn new(unit: &'a mut Unit<'p>, id: mir::FuncId, name: SmolStr) -> (Self, [ValueId; 2]) {
        let (mut b, [context, first, second]) = Builder::new(name);
        let interrupt = unit.polls.then(|| {
            let (flag, slot) = (b.load(Type::I64, context, CONTEXT_INTERRUPT as usize), b.slot(8));
            b.store(flag, slot, 0);
            slot
        });
        let lowering = Self {
            id,
            source: &unit.program[id],
            storage: &unit.storage[id.0],
            lifetimes: &unit.lifetimes[id.0],
            overwrites: &unit.overwrites[id.0],
            unit,
            mode: Mode::new(1, b.bool(true), None),
            b,
            context,
            interrupt,
            task_depth: 0,
            env: FxHashMap::default(),
            destinations: FxHashMap::default(),
            frames: vec![Frame::default()],
            rounds: Vec::new(),
            regions: Vec::new(),
            bounds_tests: FxHashMap::default(),
        };
        (lowering, [first, second])
    }

    /// Lowers the statements of a block in the current frame.
    fn stmts(&mut self, block: &'p ir::Block) -> Flow {
        for (position, stmt) in block.stmts.iter().enumerate() {
            self.begin_stmt(position);
            if self.stmt(stmt) == Flow::Jumped {
                return Flow::Jumped;
            }
        }
        self.begin_stmt(block.stmts.len());
        Flow::Onward
    }

    fn stmt(&mut self, stmt: &'p ir::Stmt) -> Flow {
        let results = &stmt.results;
        match &stmt.kind {
            StmtKind::Operation(operation) => self.operation(operation, results),
            StmtKind::Call { callee, args, site } => self.call(*callee, args, *site, results),
            &StmtKind::If { condition, then, otherwise } => {
                return self.branch(condition, [then, otherwise], results);
            }
            StmtKind::Loop(looped) => self.looped(looped, results),
            StmtKind::Sweep(sweep) => self.sweep(sweep, results),
            StmtKind::Derivative(_) => unreachable!("derivatives have been expanded"),
            StmtKind::Scan(_) => unreachable!("a scan stands directly in a sweep"),
        }
        Flow::Onward
    }

    /// Lowers a lambda's body, and lets `finish` use its results before its arrays are freed.
    fn apply<R>(
        &mut self,
        lambda: &ir::Lambda,
        args: Vec<Binding>,
        finish: impl FnOnce(&mut Self, Vec<Binding>) -> R,
    ) -> R {
        let block = &self.source.blocks[lambda.block];
        self.framed(|this| {
            lambda.params.iter().zip(args).for_each(|(&param, arg)| this.bind(param, arg));
            this.stmts(block);
            let results = this.bindings(&block.exit.args);
            finish(this, results)
        })
    }

    fn bind(&mut self, value: ir::ValueId, binding: Binding) {
        self.env.insert(value, binding);
        self.mode.guesses.remove(&value);
        self.keep(value);
    }

    /// Binds what arrives at a join, which is nothing for an array that stays where it was.
    fn bind_joined(&mut self, values: &[ir::ValueId], bindings: Vec<Option<Binding>>) {
        for (&value, binding) in values.iter().zip(bindings) {
            if self.storage.is_renamed(value) {
                self.keep(value);
            } else {
                let binding =
                    binding.unwrap_or_else(|| self.placeholder(self.source.values[value].ty));
                self.bind(value, binding);
            }
        }
    }

    fn lookup(&self, value: ir::ValueId) -> Option<&Binding> {
        self.env.get(&self.storage.origin(value))
    }

    fn binding(&mut self, atom: Atom) -> Binding {
        match atom {
            Atom::Value(value) => {
                self.lookup(value).expect("a value is defined before its use").clone()
            }
            Atom::Const(scalar) => self.b.constant(scalar).into(),
            Atom::Undef(ty) => self.placeholder(ty),
        }
    }

    fn bindings(&mut self, atoms: &[Atom]) -> Vec<Binding> {
        atoms.iter().map(|&atom| self.binding(atom)).collect()
    }

    fn lanes(&mut self, atom: Atom) -> Lanes {
        self.binding(atom).lanes()
    }

    /// A scalar as a vector, or as itself if it is uniform.
    fn scalar(&mut self, atom: Atom) -> ValueId {
        let lanes = self.lanes(atom);
        self.plain(lanes)
    }

    fn array(&mut self, atom: Atom) -> Array {
        if let Binding::Array(array) = self.binding(atom) {
            array
        } else {
            panic!("an array is expected")
        }
    }

    /// Stands for a value that is never read.
    fn placeholder(&mut self, ty: mir::Type) -> Binding {
        let zero = self.b.int(0);
        match ty.rank() {
            0 => self.b.constant(Scalar::zero(ty.elem())).into(),
            rank => {
                self.dense_array(ty.elem(), zero, std::iter::repeat_n(zero, rank).collect()).into()
            }
        }
    }

    fn runtime(&mut self, call: RuntimeCall, args: &[ValueId]) -> ValueId {
        self.b.call(
            Callee::Runtime(call),
            std::iter::once(&self.context).chain(args).copied().collect(),
        )
    }

    fn report(&mut self, report: Report) -> ValueId {
        let reports = &mut self.unit.module.reports;
        reports.push(report);
        self.b.int(reports.len() as i64 - 1)
    }
}
