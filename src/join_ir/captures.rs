//! Recomputes the captures of every loop and lambda, so that no pass has to maintain them.
//!
//! Assumes that values are defined before they are mentioned. Each list is in the order of
//! first mention, and the work is proportional to the function plus the lists.

use super::{Atom, BlockId, Function, Lambda, Output, StmtKind, ValueId};

pub(crate) fn recompute_captures(function: &mut Function) {
    let seen_at = vec![0; function.values.len()];
    let mut walk = Walk { seen_at, clock: 0, open: Vec::new() };
    walk.block(function, function.body.block);
    function.body.captures.clear();
}

/// A loop or lambda that the walk is inside.
struct Region {
    entered_at: u32,
    captures: Vec<ValueId>,
}

struct Walk {
    /// When each value was last defined or mentioned. A region entered by then either
    /// defines the value or has already captured it.
    seen_at: Vec<u32>,
    /// Counts the regions entered so far.
    clock: u32,
    open: Vec<Region>,
}

impl Walk {
    fn block(&mut self, function: &mut Function, block: BlockId) {
        let mut stmts = std::mem::take(&mut function.blocks[block].stmts);
        for stmt in &mut stmts {
            stmt.kind.for_each_operand(|atom| self.mention(atom));
            match &mut stmt.kind {
                StmtKind::Operation(_) | StmtKind::Call { .. } => {}
                StmtKind::If { then, otherwise, .. } => {
                    self.block(function, *then);
                    self.block(function, *otherwise);
                }
                StmtKind::Loop(looped) => {
                    looped.captures = self.region(function, looped.params(), looped.body);
                }
                StmtKind::Sweep(sweep) => {
                    self.lambda(function, &mut sweep.body);
                    for output in &mut sweep.outputs {
                        if let Output::Reduce(monoid) | Output::Sink { combine: Some(monoid), .. } =
                            output
                        {
                            self.lambda(function, &mut monoid.op);
                        }
                    }
                }
                StmtKind::Derivative(derivative) => self.lambda(function, &mut derivative.function),
                StmtKind::Scan(scan) => self.lambda(function, &mut scan.monoid.op),
            }
            stmt.results.iter().for_each(|&result| self.see(result));
        }
        let block = &mut function.blocks[block];
        block.stmts = stmts;
        block.exit.args.iter().for_each(|&atom| self.mention(atom));
    }

    fn lambda(&mut self, function: &mut Function, lambda: &mut Lambda) {
        lambda.captures = self.region(function, lambda.params.iter().copied(), lambda.block);
    }

    fn region(
        &mut self,
        function: &mut Function,
        params: impl Iterator<Item = ValueId>,
        body: BlockId,
    ) -> Vec<ValueId> {
        self.clock += 1;
        self.open.push(Region { entered_at: self.clock, captures: Vec::new() });
        params.for_each(|param| self.see(param));
        self.block(function, body);
        self.open.pop().expect("the region is open").captures
    }

    fn mention(&mut self, atom: Atom) {
        let Some(value) = atom.value() else { return };
        let seen_at = self.seen_at[super::slot(value)];
        let newer = self.open.iter_mut().rev().take_while(|region| region.entered_at > seen_at);
        newer.for_each(|region| region.captures.push(value));
        self.see(value);
    }

    fn see(&mut self, value: ValueId) {
        self.seen_at[super::slot(value)] = self.clock;
    }
}
