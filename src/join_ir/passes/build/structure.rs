//! Adds the statements that hold blocks, whose contents a closure builds.

use super::{Builder, Carried, MAX_CONDITION_DEPTH, SweepHead, yielding};
use crate::join_ir::{Atom, Derivative, Exit, Monoid, StmtKind};
use crate::mir::{Mode, SiteId, Type};

/// A [`Builder`], or something that holds one and wants to be handed to its own closures.
pub(crate) trait Build: Sized {
    fn builder(&mut self) -> &mut Builder;

    /// Adds an `if`, whose arms `arm` builds given the condition's value there. Gives its
    /// results as a `yield`, or the jump of the only arm that can run.
    fn branch(
        &mut self,
        condition: Atom,
        results: &[Type],
        mut arm: impl FnMut(&mut Self, bool) -> Exit,
    ) -> Exit {
        let condition = self.builder().reconsider(condition, MAX_CONDITION_DEPTH);
        if let Some(holds) = condition.constant() {
            return arm(self, holds.as_bool());
        }
        let arms = [true, false].map(|holds| {
            self.builder().open_arm(condition, holds);
            let exit = arm(self, holds);
            self.builder().close_edge(exit)
        });
        yielding(self.builder().join(condition, results, arms))
    }

    /// Adds a loop, and gives the final values of the carriers that exit.
    /// `body` takes the counter if there is a bound, then the carriers.
    fn repeat(
        &mut self,
        bound: Option<Atom>,
        carried: &[Carried],
        body: impl FnOnce(&mut Self, &[Atom]) -> Exit,
    ) -> Vec<Atom> {
        let (looped, params) = self.builder().open_loop(bound, carried);
        let exit = body(self, &params);
        self.builder().close_loop(looped, exit)
    }

    /// Adds a sweep. `body` takes the index, then the sinks.
    fn sweep(
        &mut self,
        head: SweepHead,
        body: impl FnOnce(&mut Self, &[Atom]) -> Vec<Atom>,
    ) -> Vec<Atom> {
        let params = self.builder().open_sweep(&head);
        let made = body(self, &params);
        self.builder().close_sweep(head, &params, made)
    }

    /// Makes a monoid for the next sweep. `op` takes the components of both operands.
    fn monoid(
        &mut self,
        neutral: Vec<Atom>,
        commutative: bool,
        op: impl FnOnce(&mut Self, &[Atom]) -> Vec<Atom>,
    ) -> Monoid {
        let params = self.builder().open_lambda(&neutral.repeat(2));
        let results = op(self, &params);
        self.builder().close_operator(neutral, commutative, &params, results)
    }

    /// Adds a derivative, whose lambda `function` builds from its parameters.
    fn derivative(
        &mut self,
        mode: Mode,
        [point, seed]: [Vec<Atom>; 2],
        site: SiteId,
        results: &[Type],
        function: impl FnOnce(&mut Self, &[Atom]) -> Vec<Atom>,
    ) -> Vec<Atom> {
        let models = if mode == Mode::Custom { seed.repeat(2) } else { point.clone() };
        let params = self.builder().open_lambda(&models);
        let values = function(self, &params);
        let function = self.builder().close_lambda(&params, values);
        let derivative = Derivative { mode, function, point, seed, site };
        self.builder().push_unknown(results, StmtKind::Derivative(Box::new(derivative)))
    }

    /// Adds a scan to the body of a sweep. `monoid` sees nothing that the body defines.
    fn scan(&mut self, values: Vec<Atom>, monoid: impl FnOnce(&mut Self) -> Monoid) -> Vec<Atom> {
        let body = self.builder().levels.len() - 1;
        let serial = std::mem::take(&mut self.builder().levels[body].serial);
        let monoid = monoid(self);
        self.builder().levels[body].serial = serial;
        self.builder().push_scan(monoid, values)
    }
}

impl Build for Builder {
    fn builder(&mut self) -> &mut Builder {
        self
    }
}
