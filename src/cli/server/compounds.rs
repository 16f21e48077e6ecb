//! The commands on records, tuples and sums.

use itertools::Itertools;

use super::Reply;
use super::state::{State, Variable};
use super::types::{Part, Type};
use crate::{Scalar, Value};

impl State {
    pub(super) fn fields(&self, ty: &str) -> Reply {
        let fields = self.ty(ty)?.as_record()?;
        Ok(fields.iter().map(|(name, part)| format!("{name} {}", part.ty.name)).collect())
    }

    pub(super) fn new_record(&mut self, name: &str, ty: &str, fields: &[&str]) -> Reply {
        let ty = self.ty(ty)?;
        if ty.element().is_some() {
            return Err("an array of records is made with `zip`".into());
        }
        self.define(&[name], vec![self.record(ty, fields)?])
    }

    /// The record, or array of records, that has the variables `fields` as its fields.
    pub(super) fn record(&self, ty: &Type, fields: &[&str]) -> Reply<Variable> {
        let parts = ty.as_record()?.into_iter().map(|(_, part)| part).collect_vec();
        let mut record = Variable::blank(ty);
        self.assemble(&mut record.leaves, &parts, fields)?;
        Ok(record)
    }

    pub(super) fn project(&mut self, name: &str, record: &str, field: &str) -> Reply {
        let Variable { ty, leaves } = self.variable(record)?;
        let found = ty.as_record()?.into_iter().find(|(name, _)| name == field);
        let (_, part) = found.ok_or_else(|| format!("{} has no field `{field}`", ty.name))?;
        self.define(&[name], vec![Variable::of(&part, leaves)])
    }

    pub(super) fn variants(&self, ty: &str) -> Reply {
        let lines = self.ty(ty)?.as_sum()?.into_iter().flat_map(|(name, payload)| {
            [name].into_iter().chain(payload.into_iter().map(|it| format!("- {}", it.ty.name)))
        });
        Ok(lines.collect())
    }

    pub(super) fn construct(
        &mut self,
        name: &str,
        ty: &str,
        variant: &str,
        payload: &[&str],
    ) -> Reply {
        let ty = self.ty(ty)?;
        let found = ty.as_sum()?.into_iter().find_position(|(name, _)| name == variant);
        let (tag, (_, parts)) =
            found.ok_or_else(|| format!("{} has no variant `{variant}`", ty.name))?;
        let mut sum = Variable::blank(ty);
        sum.leaves[0] = Value::Scalar(Scalar::int(ty.leaves[0].elem, tag as i128));
        self.assemble(&mut sum.leaves, &parts, payload)?;
        self.define(&[name], vec![sum])
    }

    pub(super) fn destruct(&mut self, sum: &str, names: &[&str]) -> Reply {
        let sum = self.variable(sum)?;
        let payload = sum.variant()?.1.iter().map(|part| Variable::of(part, &sum.leaves)).collect();
        self.define(names, payload)
    }
}

impl Type {
    pub(super) fn as_record(&self) -> Reply<Vec<(String, Part)>> {
        Ok(self.fields().ok_or_else(|| format!("{} has no fields", self.name))?)
    }

    fn as_sum(&self) -> Reply<Vec<(String, Vec<Part>)>> {
        Ok(self.variants().ok_or_else(|| format!("{} is not a sum type", self.name))?)
    }
}

impl Variable {
    /// The constructor of a sum, and its payload.
    pub(super) fn variant(&self) -> Reply<(String, Vec<Part>)> {
        let variants = self.ty.as_sum()?;
        let tag = self.leaves[0].scalars().next().expect("a tag is a scalar").bits();
        Ok(variants.into_iter().nth(tag as usize).ok_or("the value has no valid variant")?)
    }
}
