//! The differential operators, each as one statement that holds the function to differentiate.

use itertools::Itertools;

use super::error::{Reason, Result};
use super::value::{Leaf, Value};
use super::{Context, Specialiser};
use crate::mir::{Derivative, Lambda, Mode, Operand, Rvalue};

impl Specialiser<'_> {
    /// The pair of `function` at `point` and its derivative there, applied to `seed`.
    pub(super) fn derivative(
        &mut self,
        mode: Mode,
        function: &Value,
        point: &Value,
        seed: &Value,
    ) -> Result<Value> {
        let context = Context { in_derivative: true, ..self.context };
        let (lambda, value) = self.within(context, |this| this.applied(function, &[point]))?;
        let derivative = if mode == Mode::Forward { &value } else { point };
        let like = Value::tuple([value.clone(), derivative.clone()]);
        let results = self.request(mode, lambda, [point, seed], &like)?;
        Ok(self.builder.measure_all(&results))
    }

    /// `function` at `point`, with `adjoint` as its derivative in reverse mode.
    pub(super) fn with_adjoint(
        &mut self,
        function: &Value,
        adjoint: &Value,
        point: &Value,
    ) -> Result<Value> {
        let value = self.apply(function, std::slice::from_ref(point))?;
        let (lambda, _) = self.applied(adjoint, &[&value, &value])?;
        self.request(Mode::Custom, lambda, [point, &value], &value)
    }

    /// A lambda that applies `function` to values with the types and sizes of `models`.
    fn applied(&mut self, function: &Value, models: &[&Value]) -> Result<(Lambda, Value)> {
        let leaves = models.iter().flat_map(|model| model.leaves()).collect_vec();
        let params = leaves.iter().map(Leaf::ty).map(|ty| self.builder.param(ty)).collect_vec();
        let mut operands = params.iter().copied().map(Operand::Local);
        let args = models.iter().map(|model| model.at(&mut operands)).collect_vec();
        self.builder.open();
        let value = self.apply(function, &args)?;
        Ok((self.builder.close_lambda(params, &value.operands()), value))
    }

    fn request(
        &mut self,
        mode: Mode,
        function: Lambda,
        operands: [&Value; 2],
        like: &Value,
    ) -> Result<Value> {
        if !operands.iter().all(|operand| operand.is_data()) {
            return Err(self.refuse(Reason::DifferentiatedAccumulator));
        }
        let [point, seed] = operands.map(|value| self.builder.all_current(&value.operands()));
        let derivative = Derivative { mode, function, point, seed, site: self.site() };
        Ok(self.builder.emit(like, Rvalue::Derivative(Box::new(derivative))))
    }
}
