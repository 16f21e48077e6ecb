//! Passes tiny arrays through joins and operators as their elements.
//!
//! An array is *spelled out* if the statement that makes it lists its elements. If every edge
//! into a join brings such an array, the join takes the elements instead, and stacks them again.
//! Reads at constant indices then fold, and the array is usually dead.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::analysis::Outline;
use super::build::{Build, Carried, MAX_TINY, natural};
use super::rewrite::{Rewriter, Rule};
use super::subject::{Subject, transform};
use crate::join_ir::{Atom, BlockId, Loop, Monoid, Operation, Output, Program, Stmt, StmtKind};
use crate::join_ir::{Sweep, Target, ValueId};
use crate::mir::Type;

/// For each of a list of values, its shape if it is passed as its elements.
type Layout = Vec<Option<Vec<usize>>>;

pub(crate) fn spread_tiny_arrays(program: &mut Program) {
    transform(program, 3, |subject| {
        let mut rule = Spread { joins: FxHashMap::default(), edges: FxHashMap::default() };
        subject.outline().stmts().for_each(|(_, stmt)| rule.consider(subject, stmt));
        (!rule.joins.is_empty()).then(|| subject.rewrite(rule))
    });
}

/// The shape of an array that is spelled out.
fn spelled(outline: &Outline<'_>, array: Atom) -> Option<Vec<usize>> {
    let shape = match outline.operation(array)? {
        Operation::Stack { rows } if rows.len() > MAX_TINY => return None,
        Operation::Stack { rows } if outline.function.type_of(array).rank() == 1 => {
            vec![rows.len()]
        }
        Operation::Stack { rows } => {
            let mut shapes = rows.iter().map(|&row| spelled(outline, row));
            [vec![rows.len()], shapes.all_equal_value().ok()??].concat()
        }
        Operation::Data(data) => data.shape().to_vec(),
        &Operation::Copy { array } => return spelled(outline, array),
        _ => return None,
    };
    (1..=MAX_TINY).contains(&shape.iter().product()).then_some(shape)
}

struct Spread {
    /// By the first block of an `if` or a loop, or by the body of an operator.
    joins: FxHashMap<BlockId, Layout>,
    /// For each block that leaves for one of those joins, the join.
    edges: FxHashMap<BlockId, BlockId>,
}

impl Spread {
    fn consider(&mut self, subject: &Subject<'_>, stmt: &Stmt) {
        let (function, outline) = (subject.function, subject.outline());
        let has_array =
            |values: &[ValueId]| values.iter().any(|&of| function.values[of].ty.is_array());
        match &stmt.kind {
            &StmtKind::If { then, otherwise, .. } if has_array(&stmt.results) => {
                let arms = [then, otherwise];
                if !arms.iter().any(|&arm| subject.profiles().block(arm).jumps) {
                    self.add(outline, then, &stmt.results, &arms);
                }
            }
            StmtKind::Loop(looped) => {
                let params = looped.carriers.iter().map(|carrier| carrier.param).collect_vec();
                if has_array(&params) {
                    self.add(outline, looped.body, &params, &jumps(outline, looped.body));
                }
            }
            StmtKind::Sweep(sweep) => {
                for (output, results) in sweep.outputs_with(&stmt.results) {
                    if let Output::Reduce(Monoid { op, .. }) = output {
                        self.add(outline, op.block, results, &[op.block]);
                    }
                }
            }
            _ => {}
        }
    }

    fn add(&mut self, outline: &Outline<'_>, join: BlockId, params: &[ValueId], edges: &[BlockId]) {
        let shape = |(at, &param): (usize, &ValueId)| {
            let args = edges.iter().map(|&edge| outline.function.blocks[edge].exit.args[at]);
            let args = args.filter(|&arg| arg != param.into() && !matches!(arg, Atom::Undef(_)));
            args.map(|arg| spelled(outline, arg)).all_equal_value().ok()?
        };
        let layout: Layout = params.iter().enumerate().map(shape).collect();
        if layout.iter().any(Option::is_some) {
            self.joins.insert(join, layout);
            self.edges.extend(edges.iter().map(|&edge| (edge, join)));
        }
    }
}

/// The blocks that jump to the loop with this body.
fn jumps(outline: &Outline<'_>, body: BlockId) -> Vec<BlockId> {
    let (blocks, mut pending, mut found) = (&outline.function.blocks, vec![body], Vec::new());
    while let Some(block) = pending.pop() {
        found.extend((blocks[block].exit.target != Target::Yield).then_some(block));
        let branches = blocks[block].stmts.iter().filter(|stmt| !stmt.kind.repeats());
        pending.extend(branches.flat_map(|stmt| stmt.kind.blocks()));
    }
    found
}

impl<'a> Rule<'a> for Spread {
    fn replace(r: &mut Rewriter<'a, Self>, stmt: &'a Stmt) -> Option<Vec<Atom>> {
        match &stmt.kind {
            &StmtKind::If { condition, then, otherwise } => {
                let (layout, types) = (r.rule.joins.get(&then)?.clone(), r.types(&stmt.results));
                let spread =
                    r.unpack(&layout, &types.iter().map(|&ty| Atom::Undef(ty)).collect_vec());
                let types = spread.into_iter().map(|atom| r.out.type_of(atom)).collect_vec();
                let exit = r.branch(r.atom(condition), &types, |r, holds| {
                    r.block(if holds { then } else { otherwise })
                });
                Some(r.pack(&layout, &exit.args))
            }
            StmtKind::Loop(looped) => r.spread_loop(looped),
            StmtKind::Sweep(sweep) => r.spread_sweep(sweep),
            _ => None,
        }
    }

    fn exit(r: &mut Rewriter<'a, Self>, block: BlockId, args: Vec<Atom>) -> Vec<Atom> {
        match r.rule.edges.get(&block).and_then(|join| r.rule.joins.get(join)) {
            Some(layout) => r.unpack(&layout.clone(), &args),
            None => args,
        }
    }
}

impl<'a> Rewriter<'a, Spread> {
    fn spread_loop(&mut self, looped: &Loop) -> Option<Vec<Atom>> {
        self.rule.joins.get(&looped.body)?;
        let inits = looped.carriers.iter().map(|carrier| self.atom(carrier.init)).collect_vec();
        let mut layout = self.rule.joins.remove(&looped.body)?;
        for (shape, &init) in layout.iter_mut().zip(&inits) {
            let sizes = self.out.shape(init).into_iter().map(natural);
            shape.take_if(|shape| !sizes.eq(shape.iter().copied().map(Some)));
        }
        self.rule.joins.insert(looped.body, layout.clone());

        let mut carried = Vec::new();
        for (carrier, shape) in looped.carriers.iter().zip(&layout) {
            let whole = self.carried(carrier);
            let inits = self.unpack(std::slice::from_ref(shape), &[whole.init]);
            let keeps_shape = whole.keeps_shape && shape.is_none();
            carried.extend(inits.into_iter().map(|init| Carried { init, keeps_shape, ..whole }));
        }
        let bound = looped.counter.map(|counter| self.atom(counter.bound));
        let results = self.repeat(bound, &carried, |r, params| {
            let (index, carriers) = params.split_at(bound.iter().len());
            let carriers = r.pack(&layout, carriers);
            r.bind(looped.params(), &[index, &carriers].concat());
            r.block(looped.body)
        });
        Some(self.pack(&looped.exiting(&layout).cloned().collect_vec(), &results))
    }

    fn spread_sweep(&mut self, sweep: &Sweep) -> Option<Vec<Atom>> {
        let layout_of = |output: &Output| self.rule.joins.get(&output.monoid()?.op.block).cloned();
        let layouts = sweep.outputs.iter().map(layout_of).collect_vec();
        layouts.iter().flatten().next()?;
        let (mut outputs, mut taken, mut given) = (Vec::new(), Layout::new(), Layout::new());
        for (output, layout) in sweep.outputs.iter().zip(layouts) {
            outputs.push(match (output, &layout) {
                (Output::Reduce(monoid), Some(layout)) => {
                    Output::Reduce(self.spread_monoid(monoid, layout))
                }
                _ => self.output(output),
            });
            let layout = layout.unwrap_or_else(|| vec![None; output.gives()]);
            taken.extend_from_slice(&layout[..output.takes()]);
            given.extend(layout);
        }
        let head = self.head_with(sweep, outputs);
        let results = self.sweep(head, |r, params| {
            let made = r.apply(&sweep.body, params);
            r.unpack(&taken, &made)
        });
        Some(self.pack(&given, &results))
    }

    fn spread_monoid(&mut self, monoid: &Monoid, layout: &Layout) -> Monoid {
        let neutral = self.unpack(layout, &self.atoms(&monoid.neutral));
        self.monoid(neutral, monoid.commutative, |r, params| {
            let operands = r.pack(&[&layout[..], layout].concat(), params);
            r.apply(&monoid.op, &operands)
        })
    }

    fn unpack(&mut self, layout: &[Option<Vec<usize>>], atoms: &[Atom]) -> Vec<Atom> {
        let mut unpacked = Vec::new();
        for (shape, &atom) in layout.iter().zip(atoms) {
            let positions = shape.iter().flatten().map(|&size| (0..size as i64).map(Atom::i64));
            unpacked.extend(positions.multi_cartesian_product().map(|indices| match atom {
                Atom::Undef(ty) if shape.is_some() => Atom::Undef(Type::Scalar(ty.elem())),
                _ => self.out.index(atom, &indices),
            }));
        }
        unpacked
    }

    fn pack(&mut self, layout: &Layout, mut atoms: &[Atom]) -> Vec<Atom> {
        let packed = layout.iter().map(|shape| {
            let shape = shape.as_deref().unwrap_or_default();
            let elements = atoms.split_off(..shape.iter().product()).expect("the layout fits");
            self.stack_elements(shape, elements)
        });
        packed.collect()
    }

    fn stack_elements(&mut self, shape: &[usize], elements: &[Atom]) -> Atom {
        let Some((&count, inner)) = shape.split_first() else {
            return self.out.defined(elements[0]);
        };
        let rows =
            elements.chunks(elements.len() / count).map(|row| self.stack_elements(inner, row));
        let rows = rows.collect_vec();
        self.out.stack(self.out.type_of(rows[0]).elem(), rows.clone(), &self.out.shape(rows[0]))
    }
}
