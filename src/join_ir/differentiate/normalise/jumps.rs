//! Makes a loop straight: what follows a jump moves under the condition that it is not taken.

use itertools::Itertools;

use super::Normalise;
use crate::join_ir::differentiate::forms::{block_jumps, jumps};
use crate::join_ir::passes::build::{Build, Builder, Carried, FALSE, TRUE, yielding};
use crate::join_ir::passes::rewrite::{Rewriter, Rule};
use crate::join_ir::{Atom, Exit, Loop, Stmt, StmtKind, Target};
use crate::mir::Type;

/// The types of an *outcome*, which says how a block ends: whether it jumps, whether that jump
/// is a `break`, what it passes, and what the block yields otherwise.
#[derive(Clone, Copy)]
struct Outcome<'t> {
    carriers: &'t [Carried],
    carried: &'t [Type],
    joined: &'t [Type],
}

impl Outcome<'_> {
    fn types(self) -> Vec<Type> {
        [&[Type::BOOL; 2], self.carried, self.joined].concat()
    }
}

impl<'a> Rewriter<'a, Normalise> {
    pub(super) fn straighten(&mut self, looped: &Loop) -> Vec<Atom> {
        let mut carried = looped.carriers.iter().map(|it| self.carried(it)).collect_vec();
        for carried in &mut carried {
            carried.init = self.out.defined(carried.init);
            carried.keeps_shape &= !self.rule.has_shapeless_arrays;
        }
        let types = carried.iter().map(|it| self.out.type_of(it.init)).collect_vec();
        let (bound, body) =
            (looped.counter.map(|it| self.atom(it.bound)), &self.old.blocks[looped.body]);
        self.repeat(bound, &carried, |this, params| {
            this.bind(looped.params(), params);
            let of = Outcome { carriers: &carried, carried: &types, joined: &[] };
            let outcome = this.outcome(&body.stmts, &body.exit, of);
            this.out.end_round(outcome[1], outcome[2..].to_vec())
        })
    }

    /// Copies some statements and an exit as code that does not jump, and gives their outcome.
    fn outcome(&mut self, stmts: &'a [Stmt], exit: &Exit, of: Outcome<'_>) -> Vec<Atom> {
        let old = self.old;
        let (plain, rest) = stmts.split_at(stmts.iter().take_while(|it| !jumps(old, it)).count());
        self.stmts(plain);
        let Some((stmt, rest)) = rest.split_first() else {
            let args = match exit.target {
                Target::Yield => self.defined_atoms(&exit.args),
                _ => self.next_values(of.carriers, &exit.args),
            };
            return match exit.target {
                Target::Yield => [vec![FALSE; 2], self.out.fillers(of.carried), args].concat(),
                Target::Continue => [vec![TRUE, FALSE], args, self.out.fillers(of.joined)].concat(),
                Target::Break => [vec![TRUE, TRUE], args, self.out.fillers(of.joined)].concat(),
            };
        };
        let StmtKind::If { condition, then, otherwise } = stmt.kind else {
            panic!("only a branch jumps");
        };
        let (condition, arm) = (self.atom(condition), |holds| if holds { then } else { otherwise });

        // If only one place leads to the rest, the rest can go there.
        let yielding_arms =
            [then, otherwise].into_iter().filter(|&it| old.blocks[it].exit.target == Target::Yield);
        if yielding_arms.at_most_one().is_ok_and(|only| only.is_none_or(|it| !block_jumps(old, it)))
        {
            let chosen = self.branch(condition, &of.types(), |this, holds| {
                let block = &old.blocks[arm(holds)];
                if block.exit.target != Target::Yield {
                    return yielding(this.outcome(&block.stmts, &block.exit, of));
                }
                let results = this.block(arm(holds)).args;
                this.bind(&stmt.results, &results);
                yielding(this.outcome(rest, exit, of))
            });
            return chosen.args;
        }

        let inner = Outcome { joined: &self.types(&stmt.results), ..of };
        let first = self.branch(condition, &inner.types(), |this, holds| {
            let block = &old.blocks[arm(holds)];
            yielding(this.outcome(&block.stmts, &block.exit, inner))
        });
        let (jump, results) = first.args.split_at(2 + of.carried.len());
        let second = self.branch(jump[0], &of.types(), |this, has_jumped| {
            if has_jumped {
                return yielding([&[TRUE], &jump[1..], &this.out.fillers(of.joined)].concat());
            }
            this.bind(&stmt.results, results);
            yielding(this.outcome(rest, exit, of))
        });
        second.args
    }
}

impl<'a, R: Rule<'a>> Rewriter<'a, R> {
    /// What a jump passes, with a value that suits the carrier in place of each `undef`.
    pub(in crate::join_ir::differentiate) fn next_values(
        &mut self,
        carriers: &[Carried],
        old: &[Atom],
    ) -> Vec<Atom> {
        let next = |(carrier, &old): (&Carried, &Atom)| match old {
            Atom::Undef(ty) if carrier.keeps_shape && ty.is_array() => {
                self.out.blank(ty.elem(), &self.out.shape(carrier.init))
            }
            _ => self.out.defined(self.atom(old)),
        };
        carriers.iter().zip(old).map(next).collect()
    }
}

impl Builder {
    /// Ends the body of a straight loop.
    pub(in crate::join_ir::differentiate) fn end_round(
        &mut self,
        stop: Atom,
        args: Vec<Atom>,
    ) -> Exit {
        let exit = self.branch(stop, &[], |_, holds| match holds {
            true => Exit { target: Target::Break, args: args.clone() },
            false => yielding(Vec::new()),
        });
        if exit.target == Target::Break { exit } else { Exit { target: Target::Continue, args } }
    }

    /// Values that nothing depends on, but that are safe to read.
    pub(in crate::join_ir::differentiate) fn fillers(&mut self, types: &[Type]) -> Vec<Atom> {
        types.iter().map(|&ty| self.defined(Atom::Undef(ty))).collect()
    }
}
