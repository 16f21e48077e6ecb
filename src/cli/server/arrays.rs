//! The commands on arrays. An array of any type is an array for each leaf of its element.

use itertools::Itertools;

use super::Reply;
use super::state::{State, Variable, expect_count};
use super::types::{Part, Type};
use crate::Value;
use crate::value::element_count;

impl State {
    /// `rest` is the sizes, and then the elements.
    pub(super) fn new_array(&mut self, name: &str, ty: &str, rest: &[&str]) -> Reply {
        let ty = self.ty(ty)?.clone();
        let (rank, Part { ty: element, .. }) = ty.as_array()?;
        let (sizes, names) = rest.split_at(rank.min(rest.len()));
        let sizes = numbers("sizes", sizes, rank)?;
        expect_count("elements", element_count(&sizes), names.len())?;
        let elements: Vec<_> =
            names.iter().map(|name| self.leaves(name, &element)).try_collect()?;
        let leaves = element.leaves.iter().enumerate().map(|(position, leaf)| {
            let rows = elements.iter().map(|leaves| &leaves[position]);
            let inner = match rows.clone().map(Value::shape).dedup().at_most_one() {
                Ok(shape) => shape.map_or_else(|| leaf.least_shape(), Vec::from),
                Err(_) => return Err("the elements have different shapes"),
            };
            let shape = [&sizes[..], &inner].concat();
            Ok(Value::from_scalars(leaf.elem, &shape, rows.flat_map(Value::scalars)))
        });
        let leaves = leaves.try_collect()?;
        self.define(&[name], vec![Variable { ty, leaves }])
    }

    pub(super) fn index(&mut self, name: &str, array: &str, indices: &[&str]) -> Reply {
        let element = self.variable(array)?.element(indices)?.1;
        self.define(&[name], vec![element])
    }

    pub(super) fn set(&mut self, name: &str, element: &str, indices: &[&str]) -> Reply {
        let (indices, old) = self.variable(name)?.element(indices)?;
        let rows = self.leaves(element, &old.ty)?.to_vec();
        if !old.leaves.iter().map(Value::shape).eq(rows.iter().map(Value::shape)) {
            return Err("the element has another shape than those of the array".into());
        }
        for (leaf, row) in self.leaves_mut(name).iter_mut().zip(&rows) {
            leaf.set_row(&indices, row);
        }
        Ok(Vec::new())
    }

    pub(super) fn zip(&mut self, name: &str, ty: &str, fields: &[&str]) -> Reply {
        let ty = self.ty(ty)?;
        let (rank, _) = ty.as_array()?;
        let array = self.record(ty, fields)?;
        if !array.leaves.iter().map(|leaf| &leaf.shape()[..rank]).all_equal() {
            return Err("the arrays have different shapes".into());
        }
        self.define(&[name], vec![array])
    }

    pub(super) fn unzip(&mut self, array: &str, names: &[&str]) -> Reply {
        let Variable { ty, leaves } = self.variable(array)?;
        ty.as_array()?;
        let fields = ty.as_record()?.iter().map(|(_, part)| Variable::of(part, leaves)).collect();
        self.define(names, fields)
    }
}

impl Type {
    pub(super) fn as_array(&self) -> Reply<(usize, Part)> {
        Ok(self.element().ok_or_else(|| format!("{} is not an array type", self.name))?)
    }
}

impl Variable {
    pub(super) fn shape(&self) -> Reply<&[usize]> {
        Ok(&self.leaves[0].shape()[..self.ty.as_array()?.0])
    }

    /// The indices as numbers, and the element that they lead to.
    fn element(&self, indices: &[&str]) -> Reply<(Vec<usize>, Self)> {
        let ((rank, element), shape) = (self.ty.as_array()?, self.shape()?);
        let indices = numbers("indices", indices, rank)?;
        let leaves: Option<_> = self.leaves.iter().map(|leaf| leaf.row(&indices)).collect();
        let leaves = leaves.ok_or_else(|| {
            format!("the index {indices:?} is out of bounds for the shape {shape:?}")
        })?;
        Ok((indices, Self { ty: element.ty, leaves }))
    }
}

fn numbers(what: &str, words: &[&str], count: usize) -> Reply<Vec<usize>> {
    expect_count(what, count, words.len())?;
    let number = |word: &&str| word.parse::<isize>().ok()?.try_into().ok();
    let numbers: Option<_> = words.iter().map(number).collect();
    Ok(numbers.ok_or_else(|| format!("the {what} must be integers, and not negative"))?)
}
