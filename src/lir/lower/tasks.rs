//! Cuts work into chunks, and makes the functions that threads run them with.
//!
//! The chunks depend on sizes and on an estimate of the work, never on the number of
//! threads, so results have the same bits however many there are.

use rustc_hash::FxHashMap;
use smol_str::format_smolstr;

use super::scalars::Lanes;
use super::sweep::Range;
use super::work::Work;
use super::{Binding, Lowering};
use crate::join_ir as ir;
use crate::lir::abi::RuntimeCall;
use crate::lir::analyse::VectorPlan;
use crate::lir::build::Builder;
use crate::lir::{Callee, Inst, Type, ValueId};
use crate::primitive::{Arithmetic, Op, PrimType, Scalar};

/// The least work for which a chunk is made: a few microseconds.
pub(super) const GRAIN: f64 = 24_000.0;
pub(super) const MAX_CHUNKS: i64 = 128;
/// The fewest long vectors that are shared out as they are. Short ones busy more threads.
const PLENTY: i64 = 32;

/// A division of `width` indices. The last chunk takes what the others leave.
#[derive(Clone, Copy)]
pub(super) struct Chunks {
    pub(super) count: ValueId,
    pub(super) len: ValueId,
    pub(super) width: ValueId,
    /// What runs them, if there are several.
    runner: RuntimeCall,
}

/// The vectors that chunks are made of.
#[derive(Clone, Copy)]
pub(super) struct Vectors {
    long: u8,
    short: u8,
    /// With fewer short vectors than this in all, chunks are cut between any two indices.
    least: i64,
}

impl Vectors {
    fn of(lanes: u8) -> Self {
        Self { long: lanes, short: lanes, least: 1 }
    }

    /// A few vectors would leave threads idle, which matters unless they are much the best way.
    pub(super) fn of_plan(plan: Option<&VectorPlan>) -> Self {
        plan.map_or(Self::of(1), |plan| {
            let least = if plan.has_rival { PLENTY } else { 1 };
            Self { long: plan.lanes, short: plan.short_lanes, least }
        })
    }
}

/// Straight-line work on every index below `len`.
pub(super) struct Job {
    pub(super) len: ValueId,
    pub(super) lanes: u8,
    /// The cost of one index, as an `i64`.
    pub(super) cost: ValueId,
    pub(super) captures: Vec<ir::ValueId>,
    pub(super) bindings: Vec<Binding>,
}

/// Carries scalars from a function into one of its tasks, through the task's environment.
struct Importer<'a> {
    parent: &'a Builder,
    environment: ValueId,
    imported: FxHashMap<ValueId, ValueId>,
    /// The parent's value for each word of the environment.
    words: Vec<ValueId>,
}

impl Importer<'_> {
    fn scalar(&mut self, task: &mut Builder, value: ValueId) -> ValueId {
        if let Some(&imported) = self.imported.get(&value) {
            return imported;
        }
        let imported = match self.parent.definition(value) {
            Some(&Inst::Const(constant)) => task.constant(constant),
            // Redoing these lets the task see how sizes and strides are related.
            Some(&Inst::Op {
                op: op @ (Op::Add | Op::Shl | Op::Mul | Op::Convert(_)),
                ty,
                ref args,
            }) if ty.is_int() && self.is_simple(value, 3) => {
                let args: Vec<_> = args.iter().map(|&arg| self.scalar(task, arg)).collect();
                task.apply(op, ty, &args)
            }
            _ => {
                self.words.push(value);
                task.load(self.parent.ty(value), self.environment, 8 * (self.words.len() - 1))
            }
        };
        self.imported.insert(value, imported);
        imported
    }

    /// Whether a value is at most `depth` operations with constants away from one that is not.
    fn is_simple(&self, value: ValueId, depth: usize) -> bool {
        match self.parent.definition(value) {
            Some(Inst::Op { args, .. })
                if args[1..].iter().all(|&arg| self.parent.known(arg).is_some()) =>
            {
                depth > 0 && self.is_simple(args[0], depth - 1)
            }
            _ => depth < 3,
        }
    }

    fn binding(&mut self, task: &mut Builder, binding: &Binding) -> Binding {
        let Binding::Array(array) = binding else {
            return self.scalar(task, binding.plain()).into();
        };
        let mut array = array.clone();
        array.owner = None;
        array.parts_mut().for_each(|part| *part = self.scalar(task, *part));
        array.into()
    }
}

impl<'p> Lowering<'_, 'p> {
    /// Whether work that starts here may be shared between threads.
    pub(super) fn may_share(&self) -> bool {
        self.task_depth == 0 && self.mode.lanes == 1
    }

    pub(super) fn for_each_index(
        &mut self,
        job: Job,
        body: impl Fn(&mut Lowering<'_, 'p>, &[Binding], Lanes),
    ) {
        let Job { len, lanes, cost, captures, bindings } = job;
        let [count, cost] = [len, cost].map(|factor| self.b.convert(factor, PrimType::F64));
        let work = self.b.binary(Op::Mul, count, cost);
        if !self.may_share() || self.is_small(work) {
            let zero = self.b.int(0);
            return self.strip((zero, len), lanes, |this, index| body(this, &bindings, index));
        }
        let chunks =
            self.chunks(len, Work { amount: work, is_doubtful: false }, Vectors::of(lanes), None);
        self.share(chunks, chunks.count, &captures, &bindings, |task, bindings, _, range| {
            task.strip((range.start, range.end), lanes, |task, index| body(task, &bindings, index));
        });
    }

    /// Whether some work is known now to be too little for two chunks.
    pub(super) fn is_small(&self, work: ValueId) -> bool {
        self.b.known(work).is_some_and(|work| work.as_f64() < 2.0 * GRAIN)
    }

    pub(super) fn real(&mut self, value: f64) -> ValueId {
        self.b.constant(Scalar::float(PrimType::F64, value))
    }

    /// Divides `width` indices into at most `limit` chunks, each of whole vectors if it can be.
    pub(super) fn chunks(
        &mut self,
        width: ValueId,
        Work { amount: work, is_doubtful }: Work,
        Vectors { long, short, least }: Vectors,
        limit: Option<ValueId>,
    ) -> Chunks {
        let enough = self.real(2.0 * GRAIN);
        let is_large = self.b.binary(Op::Ge, work, enough);
        let division = self.choose(is_large, |this, is_large| {
            if !is_large {
                return vec![this.b.int(1).into(), width.into()];
            }
            let (per_grain, most) = (this.real(1.0 / GRAIN), this.real(MAX_CHUNKS as f64));
            let grains = this.b.binary(Op::Mul, work, per_grain);
            let wanted = this.b.binary(Op::Min, grains, limit.unwrap_or(most));
            let wanted = this.b.convert(wanted, PrimType::I64);
            let wanted = this.power_of_two_below(wanted);
            let (lanes, one) = (this.b.int(short.into()), this.b.int(1));
            let fills = this.b.binary_int(Op::Ge, width, least * i64::from(short));
            let mut unit = this.b.select(fills, lanes, one);
            if long > short {
                let is_plenty = this.b.binary_int(Op::Ge, width, PLENTY * i64::from(long));
                let long = this.b.int(long.into());
                unit = this.b.select(is_plenty, long, unit);
            }
            let units = this.b.binary(Op::MachineQuot, width, unit);
            let each = this.divide_up(units, wanted);
            vec![this.divide_up(units, each).into(), this.b.binary(Op::Mul, each, unit).into()]
        });
        let runner =
            if is_doubtful { RuntimeCall::ParallelUnlessBrief } else { RuntimeCall::Parallel };
        Chunks { count: division[0].plain(), len: division[1].plain(), width, runner }
    }

    /// The largest power of two up to `count`, or one: such a count divides evenly over cores.
    fn power_of_two_below(&mut self, count: ValueId) -> ValueId {
        let count = self.b.binary_int(Op::Max, count, 1);
        let zeros = self.b.apply(Op::Clz, PrimType::I64, &[count]);
        let (top, zeros) = (self.b.int(i64::MIN), self.b.convert(zeros, PrimType::I64));
        self.b.binary(Op::LogicalShr, top, zeros)
    }

    /// The quotient of two positive numbers, rounded up.
    fn divide_up(&mut self, dividend: ValueId, divisor: ValueId) -> ValueId {
        // This may be hoisted to where the dividend is zero, and its result is divided by.
        let positive = self.b.binary_int(Op::Max, dividend, 1);
        let less = self.b.add_int(positive, -1);
        let quotient = self.b.binary(Op::MachineQuot, less, divisor);
        self.b.add_int(quotient, 1)
    }

    pub(super) fn range_of(&mut self, chunks: Chunks, chunk: ValueId) -> Range {
        let start = self.b.binary(Op::Mul, chunk, chunks.len);
        let (following, end) =
            (self.b.add_int(chunk, 1), self.b.binary(Op::Add, start, chunks.len));
        let is_last = self.b.binary(Op::Eq, following, chunks.count);
        Range { start, end: self.b.select(is_last, chunks.width, end), width: chunks.width }
    }

    /// Runs the first `count` chunks in a task, which borrows `captures` and `bindings`.
    /// `body` takes the task's own versions of `bindings`, the chunk and its indices.
    pub(super) fn share(
        &mut self,
        chunks: Chunks,
        count: ValueId,
        captures: &[ir::ValueId],
        bindings: &[Binding],
        body: impl FnOnce(&mut Lowering<'_, 'p>, Vec<Binding>, ValueId, Range),
    ) {
        let name = format_smolstr!(
            "{}.task{}",
            self.source.signature.name,
            self.unit.module.functions.len()
        );
        let (mut task, [environment, chunk]) = Lowering::new(self.unit, self.id, name);
        task.task_depth = self.task_depth + 1;
        let mut importer = Importer {
            parent: &self.b,
            environment,
            imported: FxHashMap::default(),
            words: Vec::new(),
        };
        for origin in captures.iter().map(|&capture| self.storage.origin(capture)) {
            task.env.insert(origin, importer.binding(&mut task.b, &self.env[&origin]));
        }
        let bindings =
            bindings.iter().map(|binding| importer.binding(&mut task.b, binding)).collect();
        let [total, len, width] =
            [chunks.count, chunks.len, chunks.width].map(|part| importer.scalar(&mut task.b, part));
        let range = task.range_of(Chunks { count: total, len, width, ..chunks }, chunk);
        task.framed(|task| body(task, bindings, chunk, range));
        let (function, words) = (task.b.finish(), importer.words);
        let function = self.unit.module.functions.alloc(function);

        let environment = self.b.slot(8 * words.len());
        words
            .into_iter()
            .enumerate()
            .for_each(|(position, word)| self.b.store(word, environment, 8 * position));
        let is_single = self.b.binary_int(Op::Eq, count, 1);
        let status = self.choose(is_single, |this, is_single| {
            vec![Binding::from(if is_single {
                let first = this.b.int(0);
                this.b
                    .call(Callee::Function(function), [this.context, environment, first][..].into())
            } else {
                let address = this.b.pure(Inst::FuncAddress(function), Type::I64);
                this.runtime(chunks.runner, &[address, environment, count])
            })]
        });
        let (succeeded, failure) =
            (self.b.binary_int(Op::Eq, status[0].plain(), 0), self.b.failure());
        self.b.require(succeeded, failure);
    }
}
