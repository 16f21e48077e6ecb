//! Sums up each block: how large it is, what it costs, and what it does besides giving results.

use la_arena::ArenaMap;
use smallvec::SmallVec;

use crate::join_ir::passes::build::MAX_TINY;
use crate::join_ir::{BlockId, Function, Operation, Program, Stmt, StmtKind, Target, ValueId};
use crate::mir::FuncId;
use crate::primitive::Op;

/// The cost of anything that loops, calls or allocates. An addition costs one.
pub(crate) const HEAVY: u32 = 1000;
pub(crate) const LOAD: u32 = 2;

#[derive(Clone, Default)]
pub(crate) struct Profile {
    /// The number of statements, at any depth.
    pub(crate) size: usize,
    pub(crate) cost: u32,
    /// Whether it may end the call with an error.
    pub(crate) fails: bool,
    /// Whether it has a check outside any loop, sweep or call. Later code may rely on that.
    pub(crate) checks: bool,
    /// Whether it traces, or hides a value from the optimiser.
    pub(crate) is_observable: bool,
    /// Whether it jumps to a loop around it.
    pub(crate) jumps: bool,
    /// Whether it has a scan for the sweep around it.
    pub(crate) scans: bool,
    /// The sinks from outside that it emits to.
    pub(crate) sinks: SmallVec<[ValueId; 2]>,
}

impl Profile {
    /// Whether running it more often, less often or elsewhere can change only its errors.
    pub(crate) fn is_pure(&self) -> bool {
        !self.is_observable && !self.jumps && !self.scans && self.sinks.is_empty()
    }

    fn add(&mut self, other: &Self) {
        self.size += other.size;
        self.cost = self.cost.saturating_add(other.cost);
        self.fails |= other.fails;
        self.checks |= other.checks;
        self.is_observable |= other.is_observable;
        self.jumps |= other.jumps;
        self.scans |= other.scans;
        for sink in &other.sinks {
            if !self.sinks.contains(sink) {
                self.sinks.push(*sink);
            }
        }
    }
}

pub(crate) struct Profiles {
    blocks: ArenaMap<BlockId, Profile>,
    observable_callees: Vec<FuncId>,
}

/// For each function, whether a call of it [is observable](Profile::is_observable).
pub(crate) fn observable_functions(program: &Program) -> Vec<bool> {
    let mut observable = Vec::with_capacity(program.functions.len());
    for function in &program.functions {
        let profiles = Profiles::of(function, &|callee| observable.get(callee.0) == Some(&true));
        observable.push(profiles.block(function.body.block).is_observable);
    }
    observable
}

impl Profiles {
    pub(crate) fn of(function: &Function, is_observable: &dyn Fn(FuncId) -> bool) -> Self {
        let blocks = ArenaMap::with_capacity(function.blocks.len());
        let mut profiles = Self { blocks, observable_callees: Vec::new() };
        profiles.visit(function, function.body.block, is_observable);
        profiles
    }

    fn visit(&mut self, function: &Function, id: BlockId, is_observable: &dyn Fn(FuncId) -> bool) {
        let block = &function.blocks[id];
        let mut profile =
            Profile { jumps: block.exit.target != Target::Yield, ..Profile::default() };
        for stmt in &block.stmts {
            if let Some(arithmetic @ Operation::Scalar { .. }) = stmt.kind.as_operation() {
                profile.size += 1;
                profile.cost = profile.cost.saturating_add(operation_cost(arithmetic));
                continue;
            }
            if let StmtKind::Call { callee, .. } = stmt.kind
                && is_observable(callee)
                && !self.observable_callees.contains(&callee)
            {
                self.observable_callees.push(callee);
            }
            for inner in stmt.kind.blocks() {
                self.visit(function, inner, is_observable);
            }
            profile.add(&self.stmt(stmt));
        }
        self.blocks.insert(id, profile);
    }

    pub(crate) fn block(&self, block: BlockId) -> &Profile {
        &self.blocks[block]
    }

    pub(crate) fn stmt(&self, stmt: &Stmt) -> Profile {
        let mut profile = Profile { size: 1, ..Profile::default() };
        stmt.kind.blocks().into_iter().for_each(|inner| profile.add(&self.blocks[inner]));
        let own_cost = match &stmt.kind {
            StmtKind::Operation(operation) => {
                match operation {
                    Operation::Check(_) => (profile.fails, profile.checks) = (true, true),
                    Operation::Trace { .. } | Operation::Opaque { .. } => {
                        profile.is_observable = true
                    }
                    Operation::Emit { sink, .. } => profile.sinks.extend(sink.value()),
                    _ => {}
                }
                operation_cost(operation)
            }
            StmtKind::Call { callee, .. } => {
                (profile.fails, profile.is_observable) =
                    (true, self.observable_callees.contains(callee));
                HEAVY
            }
            StmtKind::If { .. } => 1,
            StmtKind::Loop(_) | StmtKind::Derivative(_) => {
                (profile.checks, profile.jumps) = (false, false);
                HEAVY
            }
            StmtKind::Sweep(sweep) => {
                (profile.checks, profile.scans) = (false, false);
                profile.sinks.retain(|sink| !sweep.body.params.contains(sink));
                HEAVY
            }
            StmtKind::Scan(_) => {
                (profile.checks, profile.scans) = (false, true);
                1
            }
        };
        profile.cost = profile.cost.saturating_add(own_cost);
        profile
    }
}

pub(crate) fn operation_cost(operation: &Operation) -> u32 {
    use Op::*;
    match operation {
        Operation::Scalar { op, ty, args } => match op {
            Div | Mod | Quot | Rem if ty.is_int() && args[1].constant().is_some() => 4,
            Div | Mod | Quot | Rem | Sqrt | Recip | Rsqrt => 14,
            Select | Eq | Ne | Lt | Le | Gt | Ge | InBounds | Add | Sub | Mul | Min | Max | Neg
            | Abs | And | Or | Xor | Not | Shl | Shr | LogicalShr | RotateLeft | Convert(_)
            | Bitcast(_) => 1,
            Sgn | GetBit | SetBit | MulHi | MadHi | Popc | Clz | Ctz | Ceil | Floor | Trunc
            | Round | Copysign | Lerp | Mad | Fma | Isinf | Isnan => 3,
            _ => 30,
        },
        Operation::Size { .. } | Operation::Global(_) | Operation::Data(_) => 0,
        Operation::View { .. } | Operation::Opaque { .. } => 1,
        Operation::Index { .. } | Operation::Emit { .. } | Operation::Check(_) => LOAD,
        Operation::Update { view, .. } if view.axes.is_empty() => LOAD,
        Operation::Stack { rows } if rows.len() <= MAX_TINY => LOAD * rows.len() as u32,
        _ => HEAVY,
    }
}
