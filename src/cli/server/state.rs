//! What a server knows: the program's entry points and types, and the client's variables.

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxHashMap;
use smol_str::SmolStr;
use strum::VariantArray;

use super::Reply;
use super::service::Service;
use super::types::{Part, Type};
use crate::driver::type_names::TypeNames;
use crate::{Form, Interface, Layout, LeafType, PrimType, Scalar, Value};

pub(super) struct State {
    pub service: Service,
    entries: FxHashMap<SmolStr, Entry>,
    /// By name without white space, so that a client need not quote it.
    pub types: IndexMap<String, Type>,
    /// One that a call has consumed is `None` until it is freed.
    variables: FxHashMap<String, Option<Variable>>,
}

pub(super) struct Entry {
    pub interface: Interface,
    /// The positions of each are among the leaves of all the arguments.
    pub inputs: Vec<Part>,
    pub output: Part,
}

#[derive(Clone)]
pub(super) struct Variable {
    pub ty: Type,
    pub leaves: Vec<Value>,
}

impl State {
    pub(super) fn new(service: Service, names: &FxHashMap<SmolStr, TypeNames>) -> Self {
        let (entries, types, variables) = Default::default();
        let mut state = Self { service, entries, types, variables };
        for &elem in PrimType::VARIANTS {
            let leaves = [LeafType { elem, shape: Vec::new() }];
            state.learn(Part::new(&Form::Scalar(0), &leaves, 0).ty);
        }
        for interface in state.service.program.entry_points().to_vec() {
            let entry = Entry::new(&names[&interface.name], interface);
            entry.inputs.iter().chain([&entry.output]).for_each(|it| state.learn(it.ty.clone()));
            state.entries.insert(entry.interface.name.clone(), entry);
        }
        state
    }

    fn learn(&mut self, ty: Type) {
        if !self.types.contains_key(&key(&ty.name)) {
            let parts = ty.parts();
            self.types.insert(key(&ty.name), ty);
            parts.for_each(|part| self.learn(part));
        }
    }

    pub(super) fn entry(&self, name: &str) -> Reply<&Entry> {
        self.service.program.entry_point(name)?;
        Ok(&self.entries[name])
    }

    pub(super) fn ty(&self, name: &str) -> Reply<&Type> {
        Ok(self.types.get(&key(name)).ok_or_else(|| format!("there is no type `{name}`"))?)
    }

    pub(super) fn variable(&self, name: &str) -> Reply<&Variable> {
        let consumed = || format!("a call has consumed `{name}`, so it can only be freed");
        Ok(self.slot(name)?.as_ref().ok_or_else(consumed)?)
    }

    fn slot(&self, name: &str) -> Reply<&Option<Variable>> {
        Ok(self.variables.get(name).ok_or_else(|| format!("there is no variable `{name}`"))?)
    }

    /// The leaves of a variable that must have the type `ty`.
    pub(super) fn leaves(&self, name: &str, ty: &Type) -> Reply<&[Value]> {
        match self.variable(name)? {
            found if found.ty.is_like(ty) => Ok(&found.leaves),
            found => {
                Err(format!("`{name}` has the type {}, not {}", found.ty.name, ty.name).into())
            }
        }
    }

    /// The leaves of a variable that [`Self::variable`] has given.
    pub(super) fn leaves_mut(&mut self, name: &str) -> &mut [Value] {
        let variable = self.variables.get_mut(name).and_then(Option::as_mut);
        &mut variable.expect("the variable has been looked up").leaves
    }

    /// Puts the variables `names` in the places of `parts` among `leaves`.
    pub(super) fn assemble(
        &self,
        leaves: &mut [Value],
        parts: &[Part],
        names: &[&str],
    ) -> Reply<()> {
        expect_count("variables", parts.len(), names.len())?;
        for (part, name) in parts.iter().zip(names) {
            for (&position, leaf) in part.positions.iter().zip(self.leaves(name, &part.ty)?) {
                leaves[position] = leaf.clone();
            }
        }
        Ok(())
    }

    /// Makes all the variables, or none.
    pub(super) fn define(&mut self, names: &[&str], variables: Vec<Variable>) -> Reply {
        expect_count("variables", variables.len(), names.len())?;
        self.expect_unused(names)?;
        self.variables
            .extend(names.iter().map(|&name| name.into()).zip(variables.into_iter().map(Some)));
        Ok(Vec::new())
    }

    pub(super) fn expect_unused(&self, names: &[&str]) -> Reply<()> {
        let taken = names.iter().filter(|&&name| self.variables.contains_key(name));
        match taken.chain(names.iter().duplicates()).next() {
            Some(name) => Err(format!("there already is a variable `{name}`").into()),
            None => Ok(()),
        }
    }

    pub(super) fn free(&mut self, names: &[&str]) -> Reply {
        names.iter().try_for_each(|name| self.slot(name).map(|_| ()))?;
        names.iter().for_each(|&name| _ = self.variables.remove(name));
        Ok(Vec::new())
    }

    pub(super) fn replace(&mut self, name: &str, variable: Option<Variable>) {
        self.variables.insert(name.into(), variable);
    }
}

impl Entry {
    fn new(names: &TypeNames, interface: Interface) -> Self {
        let mut start = 0;
        let inputs = interface.params.iter().enumerate().map(|(position, param)| {
            let name = names.params.get(position).and_then(Option::as_ref);
            let mut part = whole(&param.layout, name);
            part.positions.iter_mut().for_each(|position| *position += start);
            start += part.positions.len();
            part
        });
        // The annotated result of a function that returns a function is not that of the call.
        let name = names.result.as_ref().filter(|_| names.params.len() == interface.params.len());
        Self { inputs: inputs.collect(), output: whole(&interface.result, name), interface }
    }
}

impl Variable {
    /// The `part` of a value that has these `leaves`.
    pub(super) fn of(part: &Part, leaves: &[Value]) -> Self {
        let leaves = part.positions.iter().map(|&position| leaves[position].clone()).collect();
        Self { ty: part.ty.clone(), leaves }
    }

    /// The smallest value of a type: zeros, and no rows unless the type fixes their number.
    pub(super) fn blank(ty: &Type) -> Self {
        let zeros =
            |it: &LeafType| Value::tabulate(it.elem, &it.least_shape(), |_| Scalar::zero(it.elem));
        Self { ty: ty.clone(), leaves: ty.leaves.iter().map(zeros).collect() }
    }
}

/// Scalars and arrays of them go by their own names, and other types by an abbreviation.
fn whole(layout: &Layout, abbreviation: Option<&String>) -> Part {
    let mut part = Part::new(&layout.form, &layout.leaves, 0);
    if let (Some(name), None) = (abbreviation, layout.form.plain_leaf()) {
        part.ty.name.clone_from(name);
    }
    part
}

fn key(name: &str) -> String {
    name.split_whitespace().collect()
}

pub(super) fn expect_count(what: &str, expected: usize, found: usize) -> Reply<()> {
    if expected == found {
        return Ok(());
    }
    Err(format!("the number of {what} must be {expected}, not {found}").into())
}
