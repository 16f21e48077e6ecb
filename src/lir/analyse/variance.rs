//! Finds what differs between lanes when a sweep's indices run side by side.
//!
//! Everything inside the sweep then runs in step on all lanes, inner sweeps included.
//! Lowering may find a value more uniform than is predicted here, but never less.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Kernel, Storage, is_arithmetic, jumps, walk, yielded};
use crate::join_ir::{
    Atom, BlockId, Function, Loop, Monoid, Operation, Output, Stmt, StmtKind, Sweep, Target,
    ValueId,
};
use crate::lir::remark::Obstacle;
use crate::mir;
use crate::primitive::Op;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::lir) enum Class {
    /// The same scalar, or the same array, in every lane.
    Uniform,
    /// An integer that is likely to go up by one from lane to lane.
    Consecutive,
    /// An array that each lane has its own of, stored with the lanes side by side.
    Private,
    Varying,
}

#[derive(Default)]
pub(in crate::lir) struct Variance {
    classes: FxHashMap<ValueId, Class>,
    /// The bodies of the loops that lanes may leave, or go round, at different times.
    divergent: FxHashSet<BlockId>,
    /// The bodies of the inner sweeps that run for one lane after another.
    serial: FxHashSet<BlockId>,
}

impl Variance {
    pub(super) fn analyse(
        function: &Function,
        storage: &Storage,
        kernel: &Kernel<'_>,
    ) -> Result<Self, Obstacle> {
        let mut walk = Walk {
            function,
            storage,
            found: Self::default(),
            ragged: FxHashSet::default(),
            loops: Vec::new(),
            changed: true,
            obstacle: None,
        };
        walk.set(kernel.params[0], Class::Consecutive);
        while std::mem::take(&mut walk.changed) {
            walk.obstacle = None;
            kernel.body().for_each(|stmt| walk.stmt(stmt));
            kernel.outputs.iter().for_each(|output| walk.own_output(output));
        }
        let scans_arrays = kernel.scans().any(|(scan, _)| walk.has_arrays(&scan.values));
        match walk.obstacle {
            Some(obstacle) => Err(obstacle),
            None if scans_arrays => Err(Obstacle::ArrayAccumulator),
            None => Ok(walk.found),
        }
    }

    pub(in crate::lir) fn class(&self, atom: impl Into<Atom>) -> Class {
        let class = atom.into().value().and_then(|value| self.classes.get(&value));
        class.copied().unwrap_or(Class::Uniform)
    }

    pub(in crate::lir) fn varies(&self, atom: impl Into<Atom>) -> bool {
        self.class(atom) != Class::Uniform
    }

    pub(in crate::lir) fn is_serial(&self, sweep: &Sweep) -> bool {
        self.serial.contains(&sweep.body.block)
    }

    pub(in crate::lir) fn has_divergent_loops(&self) -> bool {
        !self.divergent.is_empty()
    }

    pub(in crate::lir) fn is_divergent(&self, looped: &Loop) -> bool {
        self.divergent.contains(&looped.body)
    }
}

struct Walk<'a> {
    function: &'a Function,
    storage: &'a Storage,
    found: Variance,
    /// Views whose sizes vary. Lanes can go through these, but cannot make arrays like them.
    ragged: FxHashSet<ValueId>,
    /// The bodies of the enclosing loops.
    loops: Vec<BlockId>,
    changed: bool,
    obstacle: Option<Obstacle>,
}

impl Walk<'_> {
    fn block(&mut self, block: BlockId) {
        let block = &self.function.blocks[block];
        block.stmts.iter().for_each(|stmt| self.stmt(stmt));
        block.exit.args.iter().for_each(|&arg| self.whole(arg));
    }

    fn is_ragged(&self, array: Atom) -> bool {
        array.value().is_some_and(|array| self.ragged.contains(&self.storage.origin(array)))
    }

    /// Notes a use that may need the shape of `operand` to be uniform.
    fn whole(&mut self, operand: Atom) {
        if self.is_ragged(operand) {
            self.refuse(Obstacle::VaryingSize);
        }
    }

    fn stmt(&mut self, stmt: &Stmt) {
        match stmt.kind.as_operation() {
            Some(Operation::View { view, .. })
                if view.axes.iter().any(|axis| self.found.varies(axis.len)) =>
            {
                self.ragged.insert(stmt.results[0]);
            }
            Some(
                Operation::View { .. }
                | Operation::Index { .. }
                | Operation::Size { .. }
                | Operation::Update { .. },
            ) => {}
            _ => stmt.kind.for_each_operand(|operand| self.whole(operand)),
        }
        match &stmt.kind {
            StmtKind::Operation(operation) => {
                let class = self.operation(operation);
                stmt.results.iter().for_each(|&result| self.set(result, class));
            }
            StmtKind::Call { .. } => self.refuse(Obstacle::Call),
            &StmtKind::If { condition, then, otherwise } => {
                self.branch(condition, [then, otherwise], &stmt.results)
            }
            StmtKind::Loop(looped) => self.looped(looped, &stmt.results),
            StmtKind::Sweep(sweep) => self.sweep(sweep, &stmt.results),
            StmtKind::Derivative(_) => unreachable!("derivatives have been expanded"),
            StmtKind::Scan(scan) => self.accumulate(&scan.monoid, &stmt.results),
        }
    }

    fn operation(&mut self, operation: &Operation) -> Class {
        let mut class = Class::Uniform;
        operation.for_each_operand(|operand| {
            if self.found.varies(operand) {
                class = Class::Varying;
            }
        });
        match *operation {
            Operation::Scalar { op, ty, ref args }
                if ty.is_int() && self.stays_consecutive(op, args) =>
            {
                return Class::Consecutive;
            }
            Operation::Size { array, .. } if !self.is_ragged(array) => return Class::Uniform,
            Operation::View { array, ref view } => {
                self.sizes(view.axes.iter().map(|axis| axis.step));
                let mut extent =
                    view.start.iter().copied().chain(view.axes.iter().map(|axis| axis.len));
                if !extent.any(|part| self.found.varies(part)) {
                    return self.found.class(array);
                }
            }
            Operation::Update { array, ref view, .. } => {
                self.sizes(view.axes.iter().map(|axis| axis.step));
                return self.found.class(array);
            }
            Operation::Opaque { value } => return self.found.class(value),
            Operation::Iota { len, .. } => self.sizes([len]),
            Operation::Blank { ref shape, .. } => self.sizes(shape.iter().copied()),
            Operation::Trace { .. } => self.refuse(Obstacle::Trace),
            Operation::Emit { sink, ref values, .. }
                if !self.found.varies(sink) && self.has_arrays(values) =>
            {
                self.refuse(Obstacle::ArrayAccumulator);
            }
            _ => {}
        }
        if operation.storage() == mir::Storage::Allocates { Class::Private } else { class }
    }

    /// Clamps and wrap-arounds count, since they change nothing away from the edges.
    fn stays_consecutive(&self, op: Op, args: &[Atom]) -> bool {
        let class = |position: usize| args.get(position).map(|&arg| self.found.class(arg));
        match (op, class(0), class(1)) {
            (Op::Convert(to) | Op::Bitcast(to), Some(Class::Consecutive), _) => to.is_int(),
            (
                Op::Add | Op::Sub | Op::Min | Op::Max,
                Some(Class::Consecutive),
                Some(Class::Uniform),
            )
            | (Op::Add | Op::Min | Op::Max, Some(Class::Uniform), Some(Class::Consecutive)) => true,
            (Op::Mod | Op::Rem, Some(Class::Consecutive), Some(Class::Uniform)) => {
                args[1].constant().is_none()
            }
            _ => false,
        }
    }

    fn branch(&mut self, condition: Atom, arms: [BlockId; 2], results: &[ValueId]) {
        arms.into_iter().for_each(|arm| self.block(arm));
        let mut is_masked = self.found.varies(condition);
        if let Some(&body) = self.loops.last()
            && arms.iter().any(|&arm| !jumps(self.function, arm).is_empty())
        {
            if is_masked {
                self.changed |= self.found.divergent.insert(body);
            }
            is_masked = self.found.divergent.contains(&body);
        }
        for (position, &result) in results.iter().enumerate() {
            let sources = yielded(self.function, arms, position);
            let is_choice = is_masked && sources.clone().count() > 1;
            self.join(result, sources, is_choice);
        }
    }

    fn looped(&mut self, looped: &Loop, results: &[ValueId]) {
        if looped.counter.is_some_and(|counter| self.found.varies(counter.bound)) {
            self.found.divergent.insert(looped.body);
        }
        let jumps = jumps(self.function, looped.body);
        let back_edges = jumps.iter().filter(|exit| exit.target == Target::Continue);
        let carry = |this: &mut Self| {
            let is_divergent = this.found.is_divergent(looped);
            for (position, carrier) in looped.carriers.iter().enumerate() {
                let before = this.found.class(carrier.param);
                let mut sources =
                    back_edges.clone().map(|exit| exit.args[position]).chain([carrier.init]);
                let class = if this.storage.is_renamed(carrier.param) {
                    this.found.class(carrier.init)
                } else if this.function.values[carrier.param].ty.is_array() {
                    let all = jumps.iter().map(|exit| exit.args[position]);
                    if all.chain([carrier.init]).any(|source| this.found.varies(source)) {
                        Class::Private
                    } else {
                        before
                    }
                } else if sources.any(|source| this.found.varies(source))
                    || (is_divergent && back_edges.clone().count() > 1)
                {
                    Class::Varying
                } else {
                    before
                };
                this.set(carrier.param, class);
            }
        };
        carry(self);
        self.loops.push(looped.body);
        self.block(looped.body);
        self.loops.pop();
        let before: Vec<_> =
            looped.carriers.iter().map(|carrier| self.found.class(carrier.param)).collect();
        carry(self);
        self.changed |=
            looped.carriers.iter().map(|carrier| self.found.class(carrier.param)).ne(before);

        let is_divergent = self.found.is_divergent(looped);
        let mut results = results.iter();
        for (position, carrier) in looped.carriers.iter().enumerate() {
            // An array that lanes start by sharing is copied, so only the edges must agree.
            let sources =
                jumps.iter().map(|exit| exit.args[position]).chain([carrier.param.into()]);
            let class = self.joined(carrier.param, sources, is_divergent);
            if let Some(&result) = if carrier.exits { results.next() } else { None } {
                self.set(result, class);
            }
        }
    }

    fn join(&mut self, result: ValueId, sources: impl Iterator<Item = Atom>, is_choice: bool) {
        let class = self.joined(result, sources, is_choice);
        self.set(result, class);
    }

    /// The class of a join parameter. It is a choice if lanes arrive by different edges.
    fn joined(
        &mut self,
        param: ValueId,
        sources: impl Iterator<Item = Atom>,
        is_choice: bool,
    ) -> Class {
        if self.storage.is_renamed(param) {
            return self.found.class(self.storage.origin(param));
        }
        let defined = sources.filter(|source| !matches!(source, Atom::Undef(_)));
        let classes: Vec<_> = defined.map(|source| self.found.class(source)).collect();
        let all = |class| !is_choice && classes.iter().all(|&other| other == class);
        if all(Class::Uniform) {
            return Class::Uniform;
        }
        if !self.function.values[param].ty.is_array() {
            return Class::Varying;
        }
        if !all(Class::Private) {
            self.refuse(Obstacle::VaryingChoiceOfArray);
        }
        Class::Private
    }

    fn sweep(&mut self, sweep: &Sweep, results: &[ValueId]) {
        let obstacle = self.obstacle;
        sweep.body.params[1..].iter().for_each(|&sink| self.set(sink, Class::Private));
        self.block(sweep.body.block);
        if self.is_better_serial(sweep) {
            self.found.serial.insert(sweep.body.block);
            self.obstacle = obstacle;
        } else {
            self.found.serial.remove(&sweep.body.block);
        }
        let mut results = results;
        for output in &sweep.outputs {
            let given = results.split_off(..output.gives()).expect("a result for each output");
            match output {
                Output::Collect { row_shape } => {
                    self.sizes(row_shape.iter().copied().chain([sweep.width]));
                    self.set(given[0], Class::Private);
                }
                Output::Reduce(monoid) => self.accumulate(monoid, given),
                Output::Filter { .. } => self.refuse(Obstacle::VaryingSize),
                Output::Sink { arrays, combine, .. } => {
                    combine.iter().for_each(|monoid| self.operator(monoid));
                    given
                        .iter()
                        .zip(arrays)
                        .for_each(|(&result, &array)| self.set(result, self.found.class(array)));
                }
            }
        }
    }

    /// Whether a sweep only emits to shared arrays, at places that lanes cannot share a store to.
    /// Run for one lane at a time, it has its own indices to make vectors of.
    fn is_better_serial(&self, sweep: &Sweep) -> bool {
        let is_shared = |&capture: &ValueId| {
            matches!(self.function.values[capture].ty, mir::Type::Scalar(_))
                || !self.found.varies(capture)
        };
        let mut runs_along_lanes = false;
        for stmt in
            self.function.blocks[sweep.body.block].stmts.iter().filter(|_| sweep.outputs.is_empty())
        {
            walk(self.function, stmt, &mut |stmt| {
                if let Some(Operation::Emit { indices, .. }) = stmt.kind.as_operation() {
                    runs_along_lanes |= indices
                        .last()
                        .is_some_and(|&last| self.found.class(last) == Class::Consecutive);
                }
            });
        }
        sweep.outputs.is_empty() && !runs_along_lanes && sweep.body.captures.iter().all(is_shared)
    }

    /// Looks at an output of the sweep whose indices the lanes are.
    fn own_output(&mut self, output: &Output) {
        let has_arrays = match output {
            Output::Reduce(monoid) => self.has_arrays(&monoid.neutral),
            Output::Filter { row_shapes } => row_shapes.iter().any(|shape| !shape.is_empty()),
            Output::Collect { .. } | Output::Sink { .. } => false,
        };
        if has_arrays {
            self.refuse(Obstacle::ArrayAccumulator);
        }
        if let Output::Reduce(monoid) = output
            && (monoid.commutative || is_arithmetic(self.function, monoid))
        {
            self.operator(monoid);
        }
    }

    fn accumulate(&mut self, monoid: &Monoid, results: &[ValueId]) {
        self.operator(monoid);
        for &result in results {
            let is_array = self.function.values[result].ty.is_array();
            self.set(result, if is_array { Class::Private } else { Class::Varying });
        }
    }

    fn operator(&mut self, monoid: &Monoid) {
        monoid.op.params.iter().for_each(|&param| self.set(param, Class::Varying));
        self.block(monoid.op.block);
    }

    fn has_arrays(&self, atoms: &[Atom]) -> bool {
        atoms.iter().any(|&atom| self.function.type_of(atom).is_array())
    }

    fn sizes(&mut self, sizes: impl IntoIterator<Item = Atom>) {
        if sizes.into_iter().any(|size| self.found.varies(size)) {
            self.refuse(Obstacle::VaryingSize);
        }
    }

    fn refuse(&mut self, obstacle: Obstacle) {
        self.obstacle.get_or_insert(obstacle);
    }

    fn set(&mut self, value: ValueId, class: Class) {
        if class != Class::Uniform {
            self.found.classes.insert(value, class);
        }
    }
}
