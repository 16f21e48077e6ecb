//! The state of one call from the host, and control flow: blocks, calls, branches, loops.

use std::rc::Rc;
use std::sync::atomic::{AtomicBool, Ordering};

use super::array::{Array, Layout, Shape};
use super::releases::{Releases, releases};
use super::sweep::{Accumulators, Sink};
use super::{Mode, Outcome, STACK_BYTES, Stats, Stop, Vm};
use crate::join_ir::{Atom, BlockId, Function, Lambda, Loop, Stmt, StmtKind, Target};
use crate::join_ir::{ValueId, slot};
use crate::mir::{FuncId, SiteId, Type};
use crate::primitive::Scalar;
use crate::value::{Fault, RunError, Value};

/// What a value of the running program holds.
#[derive(Clone)]
pub(super) enum Slot {
    Scalar(Scalar),
    Array(Array),
    /// An array after its last use.
    Released(Rc<Layout>),
    /// A position in [`Machine::sinks`].
    Sink(usize),
}

pub(super) struct Machine<'a> {
    pub(super) vm: &'a Vm,
    /// The values of each active call, innermost last.
    slots: Vec<Slot>,
    /// What an exit or a call is handing over.
    pub(super) passed: Vec<Slot>,
    pub(super) sinks: Vec<Rc<Sink<'a>>>,
    /// For each running sweep, the state of its scans.
    pub(super) scans: Vec<Accumulators>,
    pub(super) stats: Stats,
    steps_left: u64,
    interrupt: &'a AtomicBool,
    /// An address at the top of the host's stack.
    stack_top: usize,
}

/// An active call.
pub(super) struct Frame<'a> {
    pub(super) function: &'a Function,
    releases: &'a Releases,
    /// Where its values start among the slots.
    base: usize,
}

impl<'a> Machine<'a> {
    pub(super) fn new(vm: &'a Vm, interrupt: &'a AtomicBool) -> Self {
        let (slots, passed, sinks, scans, stats) = Default::default();
        let steps_left = vm.options.step_budget.unwrap_or(u64::MAX);
        let stack_top = stack_address();
        Self { vm, slots, passed, sinks, scans, stats, steps_left, interrupt, stack_top }
    }

    pub(super) fn run(&mut self, function: FuncId, args: &[Value]) -> Outcome<Vec<Value>> {
        self.passed.extend(args.iter().map(Slot::from));
        self.call(function)?;
        std::mem::take(&mut self.passed).iter().map(|result| self.export(result)).collect()
    }

    /// Takes the arguments from `passed`, and leaves the results there.
    fn call(&mut self, id: FuncId) -> Outcome {
        if self.stack_top.abs_diff(stack_address()) > STACK_BYTES / 2 {
            return Err(self.error(Fault::StackOverflow, Vec::new(), None));
        }
        let function = &self.vm.program[id];
        let observed = self.hand_over(&function.signature.consumes)?;
        let releases = self.vm.releases[id.0].get_or_init(|| releases(function));
        let frame = Frame { function, releases, base: self.slots.len() };
        self.slots.resize(frame.base + function.values.len(), Slot::Sink(0));
        self.apply(&frame, &function.body)?;
        self.slots.truncate(frame.base);
        observed.iter().for_each(|array| array.set_observed(false));
        Ok(())
    }

    /// In the sharing mode, marks the observed arguments, which it gives, and consumes the rest.
    fn hand_over(&mut self, consumes: &[bool]) -> Outcome<Vec<Array>> {
        let mut observed = Vec::new();
        if self.vm.options.mode == Mode::Sharing {
            let mut consumed = Vec::new();
            for (arg, &is_consumed) in self.passed.iter_mut().zip(consumes) {
                let Slot::Array(array) = arg else { continue };
                if is_consumed { consumed.push(array) } else { observed.push(array.clone()) }
            }
            observed.iter().for_each(|array| array.set_observed(true));
            consumed.into_iter().try_for_each(Array::consume)?;
        }
        Ok(observed)
    }

    /// Takes the arguments from `passed`, and leaves the results there.
    pub(super) fn apply(&mut self, frame: &Frame<'a>, lambda: &Lambda) -> Outcome {
        self.receive(frame, lambda.params.iter().copied());
        self.block(frame, lambda.block).map(|_| ())
    }

    /// Leaves the arguments of the exit that it takes in `passed`.
    fn block(&mut self, frame: &Frame<'a>, id: BlockId) -> Outcome<Target> {
        let (block, releases) = (&frame.function.blocks[id], &frame.releases[id]);
        self.spend(block.stmts.len() as u64 + 1)?;
        self.release(frame, &releases.on_entry);
        for (stmt, dying) in block.stmts.iter().zip(&releases.stmts) {
            match &stmt.kind {
                StmtKind::Operation(operation) => {
                    self.operation(frame, operation, &stmt.results, &dying.early)?;
                }
                StmtKind::If { condition, then, otherwise } => {
                    let arm =
                        if self.scalar(frame, *condition).as_bool() { then } else { otherwise };
                    match self.block(frame, *arm)? {
                        Target::Yield => self.receive(frame, stmt.results.iter().copied()),
                        jump => return Ok(jump),
                    }
                }
                _ => self.compound(frame, stmt, &dying.early)?,
            }
            self.release(frame, &dying.late);
        }
        self.pass(frame, block.exit.args.iter().copied());
        self.release(frame, &releases.on_exit);
        Ok(block.exit.target)
    }

    fn compound(&mut self, frame: &Frame<'a>, stmt: &'a Stmt, dying: &[ValueId]) -> Outcome {
        match &stmt.kind {
            StmtKind::Call { callee, args, site } => {
                self.pass(frame, args.iter().copied());
                self.release(frame, dying);
                self.call(*callee).map_err(|stop| self.unwind(stop, *site))?;
            }
            StmtKind::Loop(looped) => self.looped(frame, looped, dying)?,
            StmtKind::Sweep(sweep) => self.sweep(frame, sweep, dying)?,
            StmtKind::Derivative(_) => unreachable!("derivatives have been expanded"),
            StmtKind::Scan(scan) => self.scan(frame, scan)?,
            StmtKind::Operation(_) | StmtKind::If { .. } => unreachable!("a block runs these"),
        }
        self.receive(frame, stmt.results.iter().copied());
        Ok(())
    }

    fn looped(&mut self, frame: &Frame<'a>, looped: &Loop, dying: &[ValueId]) -> Outcome {
        let counter =
            looped.counter.map(|counter| (counter.index, self.scalar(frame, counter.bound)));
        self.pass(frame, looped.carriers.iter().map(|carrier| carrier.init));
        self.release(frame, dying);
        for round in 0.. {
            if let Some((index, bound)) = counter {
                if i128::from(round) >= bound.as_int() {
                    break;
                }
                self.set(frame, index, Slot::Scalar(Scalar::from_bits(bound.ty(), round)));
            }
            self.receive(frame, looped.carriers.iter().map(|carrier| carrier.param));
            if self.block(frame, looped.body)? == Target::Break {
                break;
            }
        }
        let mut carriers = looped.carriers.iter();
        self.passed.retain(|_| carriers.next().is_some_and(|carrier| carrier.exits));
        Ok(())
    }

    pub(super) fn pass(&mut self, frame: &Frame, atoms: impl Iterator<Item = Atom>) {
        for atom in atoms {
            let value = self.fetch(frame, atom);
            self.passed.push(value);
        }
    }

    /// Moves all that has been passed into the given values.
    pub(super) fn receive(&mut self, frame: &Frame, values: impl Iterator<Item = ValueId>) {
        for (value, passed) in values.zip(self.passed.drain(..)) {
            self.slots[frame.base + slot(value)] = passed;
        }
    }

    pub(super) fn release(&mut self, frame: &Frame, values: &[ValueId]) {
        for &value in values {
            let slot = &mut self.slots[frame.base + slot(value)];
            if let Slot::Array(array) = slot {
                *slot = Slot::Released(Rc::clone(&array.layout));
            }
        }
    }

    pub(super) fn set(&mut self, frame: &Frame, value: ValueId, to: Slot) {
        self.slots[frame.base + slot(value)] = to;
    }

    /// An operand that is neither a constant nor `undef`, as an array or a sink is.
    pub(super) fn slot(&self, frame: &Frame, atom: Atom) -> &Slot {
        &self.slots[frame.base + slot(atom.value().expect("the operand is a value"))]
    }

    pub(super) fn fetch(&self, frame: &Frame, atom: Atom) -> Slot {
        match atom {
            Atom::Value(_) => self.slot(frame, atom).clone(),
            Atom::Const(scalar) => Slot::Scalar(scalar),
            Atom::Undef(Type::Scalar(ty)) => Slot::Scalar(Scalar::zero(ty)),
            Atom::Undef(ty) => {
                Slot::Array(Array::new(ty.elem(), &Shape::from_elem(0, ty.rank()), Vec::new()))
            }
        }
    }

    pub(super) fn scalar(&self, frame: &Frame, atom: Atom) -> Scalar {
        atom.constant().unwrap_or_else(|| self.slot(frame, atom).scalar())
    }

    /// An index or a size.
    pub(super) fn int(&self, frame: &Frame, atom: Atom) -> i64 {
        self.scalar(frame, atom).bits() as i64
    }

    pub(super) fn ints(&self, frame: &Frame, atoms: &[Atom]) -> Shape {
        let mut ints = Shape::new();
        atoms.iter().for_each(|&atom| ints.push(self.int(frame, atom)));
        ints
    }

    pub(super) fn spend(&mut self, steps: u64) -> Outcome {
        if self.interrupt.load(Ordering::Relaxed) {
            return Err(self.error(Fault::Interrupted, Vec::new(), None));
        }
        let left = self.steps_left.checked_sub(steps);
        self.steps_left = left.ok_or_else(|| Box::new(Stop::OutOfSteps))?;
        Ok(())
    }

    pub(super) fn error(&self, fault: Fault, facts: Vec<i64>, site: Option<SiteId>) -> Box<Stop> {
        let trace = site.map_or_else(Vec::new, |site| self.vm.program.trace(site));
        Box::new(Stop::Error(RunError { fault, facts, trace }))
    }

    /// Adds a call to the trace of an error that leaves it.
    pub(super) fn unwind(&self, mut stop: Box<Stop>, call: SiteId) -> Box<Stop> {
        if let Stop::Error(error) = &mut *stop {
            error.trace.extend(self.vm.program.trace(call));
        }
        stop
    }
}

impl Slot {
    pub(super) fn scalar(&self) -> Scalar {
        let Self::Scalar(scalar) = self else { panic!("the operand is not a scalar") };
        *scalar
    }

    pub(super) fn array(&self) -> &Array {
        let Self::Array(array) = self else { panic!("the operand is not a live array") };
        array
    }
}

impl From<&Value> for Slot {
    fn from(value: &Value) -> Self {
        match value {
            Value::Scalar(scalar) => Self::Scalar(*scalar),
            Value::Array(array) => Self::Array(Array::foreign(array)),
        }
    }
}

fn stack_address() -> usize {
    let marker = 0u8;
    std::ptr::from_ref(std::hint::black_box(&marker)).addr()
}
