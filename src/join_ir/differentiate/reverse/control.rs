//! Branches and loops, forth and back.
//!
//! A branch yields what its arms save, and is reversed by a branch on the same condition. A loop
//! writes its carriers and what its body saves to a [tape](super::tape), and is reversed by a loop
//! that counts down. Both pass along the adjoints of what they mention from outside.

use itertools::Itertools;

use super::adjoints::Sum;
use super::replay::next;
use super::tape::Tape;
use super::{Kept, Reverse};
use crate::join_ir::differentiate::forms::{Round, inputs_of};
use crate::join_ir::differentiate::linear::steady;
use crate::join_ir::passes::build::{Build, Carried, FALSE, ONE, ZERO, row_view, yielding};
use crate::join_ir::passes::rewrite::Rewriter;
use crate::join_ir::{Atom, Block, Exit, Loop, Stmt, StmtKind, Target, ValueId};
use crate::mir::Type;
use crate::primitive::{Op, PrimType};

impl<'a> Rewriter<'a, Reverse<'a>> {
    /// The condition of a branch, and its arms in the order `false`, `true`.
    fn arms(&self, stmt: &Stmt) -> (Atom, [&'a Block; 2]) {
        let StmtKind::If { condition, then, otherwise } = stmt.kind else {
            panic!("the statement is not a branch");
        };
        (condition, [otherwise, then].map(|arm| &self.old.blocks[arm]))
    }

    pub(super) fn arm_types(&self, stmt: &Stmt) -> [Vec<Type>; 2] {
        self.arms(stmt).1.map(|arm| self.saved_types(&arm.stmts))
    }

    pub(super) fn record_branch(&mut self, stmt: &Stmt) -> (Vec<Atom>, Kept) {
        let ((condition, arms), saved) = (self.arms(stmt), self.arm_types(stmt));
        let types = [self.types(&stmt.results), saved.concat()].concat();
        let mut joined = self.branch(self.atom(condition), &types, |this, holds| {
            let (arm, other) = (arms[usize::from(holds)], &saved[usize::from(!holds)]);
            let mut saved = [this.save(&arm.stmts), this.out.fillers(other)];
            saved.rotate_left(holds.into());
            yielding([this.atoms(&arm.exit.args), saved.concat()].concat())
        });
        let kept = joined.args.split_off(stmt.results.len());
        (joined.args, kept)
    }

    pub(super) fn reverse_branch(&mut self, stmt: &Stmt, kept: &[Atom]) {
        let (condition, arms) = self.arms(stmt);
        let saved: [_; 2] = kept.split_at(self.saved_types(&arms[0].stmts).len()).into();
        let seeds = stmt.results.iter().map(|&result| self.take(result)).collect_vec();
        let inputs = self.passed(&inputs_of(self.old, stmt));
        let before = inputs.iter().map(|&input| self.take(input)).collect_vec();
        let types = inputs.iter().map(|&input| {
            Type::of(self.old.values[input].ty.elem(), self.adjoint_shape(input).len())
        });
        let after = self.branch(self.atom(condition), &types.collect_vec(), |this, holds| {
            let arm = arms[usize::from(holds)];
            let kept = this.replay(&arm.stmts, saved[usize::from(holds)]);
            inputs.iter().zip(&before).for_each(|(&input, &sum)| this.set(input, sum));
            arm.exit.args.iter().zip(&seeds).for_each(|(&arg, &seed)| this.accumulate(arg, seed));
            this.reverse(&arm.stmts, kept);
            yielding(inputs.iter().map(|&input| this.own(input)).collect())
        });
        self.receive(inputs.iter().map(|&input| input.into()), &after.args);
    }

    /// A loop keeps its number of rounds, the final shapes of its carriers, and its tape.
    pub(super) fn loop_types(&self, looped: &Loop) -> Vec<Type> {
        let ranks = self.types(&params(looped)).into_iter().map(Type::rank);
        [vec![Type::I64; 1 + ranks.sum::<usize>()], self.tape(looped).types()].concat()
    }

    pub(super) fn record_loop(&mut self, looped: &Loop) -> (Vec<Atom>, Kept) {
        let (round, params, tape) = (self.round(looped), params(looped), self.tape(looped));
        let own = looped.carriers.iter().map(|it| Carried { exits: true, ..self.carried(it) });
        let own = own.collect_vec();
        let bound = looped.counter.map(|counter| self.atom(counter.bound));
        let known_rounds = bound.filter(|_| round.stop == FALSE).map(|bound| {
            let bound = self.out.convert(bound, PrimType::I64);
            self.out.binary(Op::Max, bound, ZERO)
        });
        self.bind(&params, &own.iter().map(|carried| carried.init).collect_vec());
        let models = self.save_values(&params);
        let empty = tape.empty(&mut self.out, known_rounds, &models);

        let added = [ZERO].iter().chain(&empty);
        let added = added.map(|&init| Carried { init, exits: true, keeps_shape: false });
        let carried = own.iter().copied().chain(added).collect_vec();
        let finals = self.repeat(bound, &carried, |this, new| {
            this.bind(looped.params(), new);
            let (counted, tape) = new[new.len() - empty.len() - 1..].split_at(1);
            let position =
                known_rounds.map_or(counted[0], |_| this.out.convert(new[0], PrimType::I64));
            let saved = [this.save_values(&params), this.save(round.stmts)].concat();
            let mut nexts = this.next_values(&own, round.nexts);
            nexts.push(this.out.binary(Op::Add, counted[0], ONE));
            nexts.extend(Tape::write(
                &mut this.out,
                tape,
                position,
                &saved,
                known_rounds.is_none(),
            ));
            this.out.end_round(this.atom(round.stop), nexts)
        });

        let (values, rest) = finals.split_at(params.len());
        let mut kept = vec![known_rounds.unwrap_or(rest[0])];
        kept.extend(values.iter().flat_map(|&value| self.out.shape(value)));
        kept.extend(&rest[1..]);
        (looped.exiting(values).copied().collect(), kept)
    }

    pub(super) fn reverse_loop(&mut self, looped: &Loop, results: &[ValueId], mut kept: &[Atom]) {
        let (round, rounds) = (self.round(looped), next(&mut kept, 1)[0]);
        let (mut results, mut active, mut seeds) = (results.iter(), Vec::new(), Vec::new());
        for (carrier, &passed) in looped.carriers.iter().zip(round.nexts) {
            let ty = self.old.values[carrier.param].ty;
            let (shape, result) =
                (next(&mut kept, ty.rank()), carrier.exits.then(|| results.next()));
            if self.rule.targets.activity.has(carrier.param) {
                active.push((*carrier, passed));
                let init = match result.flatten() {
                    Some(&result) => self.own(result),
                    None => self.out.zeros(ty.elem(), shape, self.rule.site),
                };
                seeds.push(Carried { init, exits: true, keeps_shape: carrier.keeps_shape });
            }
        }
        let captures = self.passed(&looped.captures);
        let sums = captures.iter().map(|&capture| self.own(capture)).collect_vec();
        let captured = || captures.iter().map(|&capture| Atom::from(capture));

        let finals = self.repeat(Some(rounds), &[steady(&sums), seeds].concat(), |this, new| {
            let position = this.out.mirrored(new[0], rounds);
            let kept = this.replay_round(looped, kept, position);
            this.receive(captured().chain(active.iter().map(|&(_, passed)| passed)), &new[1..]);
            this.reverse(round.stmts, kept);
            let values = captures.iter().copied().chain(active.iter().map(|(it, _)| it.param));
            Exit { target: Target::Continue, args: values.map(|value| this.own(value)).collect() }
        });
        self.receive(captured().chain(active.iter().map(|(carrier, _)| carrier.init)), &finals);
    }

    fn replay_round(&mut self, looped: &Loop, tape: &[Atom], position: Atom) -> Vec<Kept> {
        if let Some(counter) = looped.counter {
            let index = self.out.convert(position, self.old.values[counter.index].ty.elem());
            self.bind([counter.index], &[index]);
        }
        let saved = self.tape(looped).read(&mut self.out, tape, position);
        let mut saved = &saved[..];
        self.restore_values(&params(looped), &mut saved);
        // The sizes from before the loop say more than those on the tape, which then go.
        for carrier in &looped.carriers {
            if carrier.keeps_shape && self.old.values[carrier.param].ty.is_array() {
                let shape = self.out.shape(self.atom(carrier.init));
                let steady = self.out.view(self.atom(carrier.param.into()), row_view(&[], &shape));
                self.bind([carrier.param], &[steady]);
            }
        }
        self.replay(self.round(looped).stmts, saved)
    }

    /// Adds adjoints that have come through a join.
    fn receive(&mut self, targets: impl Iterator<Item = Atom>, sums: &[Atom]) {
        targets.zip(sums).for_each(|(target, &sum)| self.accumulate(target, Sum::Owned(sum)));
    }

    fn round(&self, looped: &Loop) -> Round<'a> {
        Round::of(self.old, looped).expect("an active loop is straight")
    }

    fn tape(&self, looped: &Loop) -> Tape {
        Tape {
            saved: [self.value_types(&params(looped)), self.saved_types(self.round(looped).stmts)]
                .concat(),
        }
    }
}

fn params(looped: &Loop) -> Vec<ValueId> {
    looped.carriers.iter().map(|carrier| carrier.param).collect()
}
