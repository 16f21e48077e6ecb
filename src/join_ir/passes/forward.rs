//! Carries an element from the round of a loop that writes it to the next, which reads it.
//!
//! A recurrence such as `xs[i + 1] = f xs[i]` would otherwise wait for each store to come
//! back from memory.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::analysis::Outline;
use super::build::{Build, Carried, TRUE, int, integer, yielding};
use super::rewrite::{Rewriter, Rule};
use super::subject::transform;
use crate::join_ir::{Atom, BlockId, Loop, Operation, Program, Stmt, StmtKind, Target, ValueId};
use crate::mir::Type;
use crate::primitive::{Op, PrimType, Scalar};

/// How many definitions deep an index is read.
const MAX_DEPTH: u32 = 4;

pub(crate) fn forward_stores(program: &mut Program) {
    transform(program, 1, |subject| {
        let (outline, mut rule) = (subject.outline(), Forward::default());
        for (_, stmt) in outline.stmts() {
            if let StmtKind::Loop(looped) = &stmt.kind {
                rule.consider(outline, looped);
            }
        }
        (!rule.loops.is_empty()).then(|| subject.rewrite(rule))
    });
}

/// An element that each round but the first reads from the round before.
#[derive(Clone)]
struct Recurrence {
    /// The array before the loop, and where the first round reads it.
    array: Atom,
    indices: Vec<Progression>,
    reads: Vec<ValueId>,
    written: Atom,
}

/// An index as a function of a loop's counter: a sum at the type `ty`, converted to `i64`.
#[derive(Clone, PartialEq)]
struct Progression {
    ty: PrimType,
    constant: i64,
    /// The factor of the counter.
    step: i64,
    /// The factors of values from outside the loop.
    terms: BTreeMap<ValueId, i64>,
}

#[derive(Default)]
struct Forward {
    /// By the body of the loop.
    loops: FxHashMap<BlockId, Vec<Recurrence>>,
    /// What each jump passes to the new carriers.
    jumps: FxHashMap<BlockId, Vec<Atom>>,
    /// The carrier that stands for each read.
    reads: FxHashMap<ValueId, Atom>,
}

impl Forward {
    fn consider(&mut self, outline: &Outline<'_>, looped: &Loop) {
        let function = outline.function;
        let jumps = function.jumping_blocks(looped.body);
        let continues = |&block: &BlockId| function.blocks[block].exit.target == Target::Continue;
        if looped.counter.is_none() || !jumps.iter().copied().filter(continues).eq([looped.body]) {
            return;
        }
        let found: Vec<_> =
            (0..looped.carriers.len()).filter_map(|at| recurrence(outline, looped, at)).collect();
        if found.is_empty() {
            return;
        }
        for block in jumps {
            let pass = |of: &Recurrence| {
                if continues(&block) {
                    of.written
                } else {
                    Atom::Undef(function.type_of(of.written))
                }
            };
            self.jumps.insert(block, found.iter().map(pass).collect());
        }
        self.loops.insert(looped.body, found);
    }
}

fn recurrence(outline: &Outline<'_>, looped: &Loop, position: usize) -> Option<Recurrence> {
    let (carrier, next) =
        (looped.carriers[position], outline.function.blocks[looped.body].exit.args[position]);
    let Operation::Update { view, value, .. } = outline.operation(next)? else { return None };
    if !view.axes.is_empty()
        || !outline.is_inside(next, looped.body)
        || carrier.init.value().is_none()
    {
        return None;
    }
    let progressions = |indices: &[Atom]| {
        indices
            .iter()
            .map(|&index| Progression::of(outline, looped, index))
            .collect::<Option<Vec<_>>>()
    };
    let mut indices = progressions(&view.start)?;
    indices.iter_mut().for_each(|index| index.constant = index.constant.wrapping_sub(index.step));
    let read = |point| {
        let stmt = outline.stmt(point)?;
        let Operation::Index { indices: at, .. } = stmt.kind.as_operation()? else { return None };
        (progressions(at)? == indices).then(|| stmt.results[0])
    };
    let reads: Vec<_> = outline.uses(carrier.param).filter_map(read).collect();
    (!reads.is_empty()).then_some(Recurrence {
        array: carrier.init,
        indices,
        reads,
        written: *value,
    })
}

impl Progression {
    fn of(outline: &Outline<'_>, looped: &Loop, index: Atom) -> Option<Self> {
        let narrow = match outline.scalar(index) {
            Some((Op::Convert(_), &[narrow]))
                if outline.function.type_of(narrow).elem().is_int() =>
            {
                narrow
            }
            _ => index,
        };
        let ty = outline.function.type_of(narrow).elem();
        let mut sum = Self { ty, constant: 0, step: 0, terms: BTreeMap::new() };
        sum.add(outline, looped, narrow, 1, MAX_DEPTH)?;
        Some(sum)
    }

    fn add(
        &mut self,
        outline: &Outline<'_>,
        looped: &Loop,
        atom: Atom,
        factor: i64,
        depth: u32,
    ) -> Option<()> {
        let (total, amount) = match atom {
            Atom::Const(constant) => (&mut self.constant, factor.wrapping_mul(constant.as_i64())),
            Atom::Value(value) if value == looped.counter?.index => (&mut self.step, factor),
            Atom::Value(value) if !outline.is_inside(atom, looped.body) => {
                (self.terms.entry(value).or_default(), factor)
            }
            _ => {
                let mut add = |atom, by: i64| {
                    self.add(outline, looped, atom, factor.wrapping_mul(by), depth.checked_sub(1)?)
                };
                return match outline.scalar(atom)? {
                    (Op::Add, &[a, b]) => add(a, 1).and(add(b, 1)),
                    (Op::Sub, &[a, b]) => add(a, 1).and(add(b, -1)),
                    (Op::Mul, &[a, b]) => add(a, integer(b)? as i64),
                    _ => None,
                };
            }
        };
        *total = total.wrapping_add(amount);
        Some(())
    }
}

impl<'a> Rule<'a> for Forward {
    fn replace(r: &mut Rewriter<'a, Self>, stmt: &'a Stmt) -> Option<Vec<Atom>> {
        let StmtKind::Loop(looped) = &stmt.kind else {
            return Some(vec![*r.rule.reads.get(stmt.results.first()?)?]);
        };
        let recurrences = r.rule.loops.get(&looped.body)?.clone();
        let mut carried: Vec<_> =
            looped.carriers.iter().map(|carrier| r.carried(carrier)).collect();
        carried.extend(recurrences.iter().map(|of| Carried {
            init: r.first_read(of),
            exits: false,
            keeps_shape: true,
        }));
        let bound = looped.counter.map(|counter| r.atom(counter.bound));
        Some(r.repeat(bound, &carried, |r, params| {
            r.bind(looped.params(), params);
            for (of, &element) in
                recurrences.iter().zip(&params[params.len() - recurrences.len()..])
            {
                r.rule.reads.extend(of.reads.iter().map(|&read| (read, element)));
            }
            r.block(looped.body)
        }))
    }

    fn exit(r: &mut Rewriter<'a, Self>, block: BlockId, mut args: Vec<Atom>) -> Vec<Atom> {
        args.extend(r.rule.jumps.get(&block).into_iter().flatten().map(|&passed| r.atom(passed)));
        args
    }
}

impl Rewriter<'_, Forward> {
    /// What the first round reads. If that is out of bounds, the round fails or does not read it.
    fn first_read(&mut self, recurrence: &Recurrence) -> Atom {
        let array = self.atom(recurrence.array);
        let (mut indices, mut is_inside) = (Vec::new(), TRUE);
        for (dim, Progression { ty, constant, terms, .. }) in recurrence.indices.iter().enumerate()
        {
            let sum = terms.iter().fold(int(*ty, (*constant).into()), |sum, (&value, &factor)| {
                let value = self.atom(value.into());
                let term = self.out.binary(Op::Mul, value, int(*ty, factor.into()));
                self.out.binary(Op::Add, sum, term)
            });
            let (index, size) = (self.out.convert(sum, PrimType::I64), self.out.size(array, dim));
            let fits = self.out.binary(Op::InBounds, index, size);
            is_inside = self.out.binary(Op::And, is_inside, fits);
            indices.push(index);
        }
        let elem = self.out.type_of(array).elem();
        let read = self.branch(is_inside, &[Type::Scalar(elem)], |r, is_inside| {
            yielding(vec![if is_inside {
                r.out.index(array, &indices)
            } else {
                Atom::Const(Scalar::zero(elem))
            }])
        });
        read.args[0]
    }
}
