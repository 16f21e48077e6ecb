//! A request for a derivative, over operands of type `A` and lambdas of type `L`.

use strum::Display;

use super::operation::each;
use super::{SiteId, Translate};

/// Differentiation replaces every one of these, so no engine meets one.
#[derive(Clone, Debug)]
pub(crate) struct Derivative<A, L> {
    pub(crate) mode: Mode,
    /// It consumes neither its parameters nor what it captures.
    pub(crate) function: L,
    pub(crate) point: Vec<A>,
    pub(crate) seed: Vec<A>,
    pub(crate) site: SiteId,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display)]
pub(crate) enum Mode {
    /// Gives the function's results at the point, then their tangents. The seed is the
    /// tangent of the point.
    #[strum(serialize = "jvp")]
    Forward,
    /// Gives the function's results at the point, then the adjoint of the point. The seed is
    /// the adjoint of the results.
    #[strum(serialize = "vjp")]
    Reverse,
    /// Gives the seed, which has been computed from the point. In reverse mode, the function
    /// takes the seed and its adjoint, and gives the adjoint of the point.
    #[strum(serialize = "with_vjp")]
    Custom,
}

impl<A: Copy, L> Derivative<A, L> {
    /// Visits the operands outside its lambda.
    pub(crate) fn for_each_operand(&self, visit: impl FnMut(A)) {
        self.point.iter().chain(&self.seed).copied().for_each(visit);
    }

    pub(crate) fn translate<T: Translate<A, L>>(
        &self,
        t: &mut T,
    ) -> Derivative<T::Operand, T::Lambda> {
        let [point, seed] =
            [&self.point, &self.seed].map(|list| each(list, &mut |operand| t.operand(operand)));
        let function = t.lambda(&self.function);
        Derivative { mode: self.mode, function, point, seed, site: self.site }
    }
}
