//! The table of commands, and those for all types.
//!
//! A command that fails changes no variable, except that a call which has started consumes.

use std::fs::File;
use std::io::{BufWriter, Write};

use itertools::Itertools;

use super::Reply;
use super::state::{State, Variable};
use crate::{Argument, Error, Format, LeafType, Value};

impl State {
    pub(super) fn execute(&mut self, words: &[&str]) -> Reply {
        match *words {
            ["types"] => Ok(self.types.values().map(|ty| ty.name.clone()).collect()),
            ["entry_points"] => Ok(self
                .service
                .program
                .entry_points()
                .iter()
                .map(|it| it.name.to_string())
                .collect()),
            ["inputs", entry] => self.inputs(entry),
            ["output", entry] => Ok(vec![self.entry(entry)?.output.ty.name.clone()]),
            ["attributes", entry] => Ok(self.entry(entry)?.interface.attributes.clone()),
            ["call", entry, output, ref inputs @ ..] => self.call(entry, output, inputs),
            ["restore", file, ref pairs @ ..] if pairs.len() % 2 == 0 => self.restore(file, pairs),
            ["store", file, ref names @ ..] => self.store(file, names),
            ["free", ref names @ ..] => self.free(names),
            ["rename", old, new] => {
                self.define(&[new], vec![self.variable(old)?.clone()])?;
                self.free(&[old])
            }
            ["kind", ty] => Ok(vec![self.ty(ty)?.kind().into()]),
            ["type", name] => Ok(vec![self.variable(name)?.ty.name.clone()]),

            ["rank", ty] => Ok(vec![self.ty(ty)?.as_array()?.0.to_string()]),
            ["elemtype", ty] => Ok(vec![self.ty(ty)?.as_array()?.1.ty.name]),
            ["shape", name] => {
                Ok(self.variable(name)?.shape()?.iter().map(usize::to_string).collect())
            }
            ["new_array", name, ty, ref rest @ ..] => self.new_array(name, ty, rest),
            ["index", name, array, ref indices @ ..] => self.index(name, array, indices),
            ["set", array, element, ref indices @ ..] => self.set(array, element, indices),
            ["zip", name, ty, ref fields @ ..] => self.zip(name, ty, fields),
            ["unzip", array, ref names @ ..] => self.unzip(array, names),

            ["fields", ty] => self.fields(ty),
            ["new", name, ty, ref fields @ ..] => self.new_record(name, ty, fields),
            ["project", name, record, field] => self.project(name, record, field),
            ["variants", ty] => self.variants(ty),
            ["construct", name, ty, variant, ref payload @ ..] => {
                self.construct(name, ty, variant, payload)
            }
            ["destruct", sum, ref names @ ..] => self.destruct(sum, names),
            ["variant", sum] => Ok(vec![self.variable(sum)?.variant()?.0]),

            ["tuning_params", entry] => self.service.tuning_params(entry),
            ["tuning_param_class", name] => self.service.tuning_param_class(name),
            ["set_tuning_param", name, value] => self.service.set_tuning_param(name, value),
            ["report"] => Ok(vec![self.service.report()]),
            [command @ ("pause_profiling" | "unpause_profiling")] => {
                self.service.is_profiling_paused = command == "pause_profiling";
                Ok(Vec::new())
            }
            ["clear"] => {
                self.service.clear();
                Ok(Vec::new())
            }

            [] => Ok(Vec::new()),
            [command, ref rest @ ..] => {
                Err(format!("there is no command `{command}` for {} arguments", rest.len()).into())
            }
        }
    }

    fn inputs(&self, entry: &str) -> Reply {
        let entry = self.entry(entry)?;
        let marks = entry.interface.params.iter().map(|it| if it.consumed { "*" } else { "" });
        Ok(marks.zip(&entry.inputs).map(|(mark, it)| format!("{mark}{}", it.ty.name)).collect())
    }

    fn call(&mut self, name: &str, output: &str, inputs: &[&str]) -> Reply {
        let entry = self.entry(name)?;
        self.expect_unused(&[output])?;
        let mut args = vec![false.into(); entry.inputs.iter().map(|it| it.positions.len()).sum()];
        self.assemble(&mut args, &entry.inputs, inputs)?;
        let args = args.into_iter().map(Argument::from).collect_vec();
        entry.interface.check_arguments(&args).map_err(Error::from)?;
        // With its variable gone, an argument shares its memory with nothing and is not copied.
        let consumed = inputs.iter().zip(&entry.interface.params).filter(|(_, it)| it.consumed);
        consumed
            .map(|(name, _)| name)
            .collect_vec()
            .iter()
            .for_each(|name| self.replace(name, None));
        let call = self.service.call(name, args)?;
        self.define(&[output], vec![Variable::of(&self.entry(name)?.output, &call.results)])?;
        Ok(vec![format!("runtime: {}", call.time.as_micros())])
    }

    fn restore(&mut self, path: &str, pairs: &[&str]) -> Reply {
        let (names, types): (Vec<&str>, Vec<&str>) = pairs.iter().copied().tuples().unzip();
        let types: Vec<_> = types.into_iter().map(|ty| self.ty(ty)).try_collect()?;
        let kinds = types.iter().flat_map(|ty| &ty.leaves).map(LeafType::kind).collect_vec();
        let file = File::open(path).map_err(|cause| Error::unreadable(path.as_ref(), &cause))?;
        let mut leaves = Value::read_each(file, &kinds)?.into_iter();
        let variables = types.into_iter().map(|ty| Variable {
            ty: ty.clone(),
            leaves: leaves.by_ref().take(ty.leaves.len()).collect(),
        });
        self.define(&names, variables.collect())
    }

    /// A value that the binary format cannot express is stored as its leaves.
    fn store(&self, path: &str, names: &[&str]) -> Reply {
        let variables: Vec<_> = names.iter().map(|name| self.variable(name)).try_collect()?;
        let written = File::create(path).map(BufWriter::new).and_then(|mut file| {
            let mut leaves = variables.iter().flat_map(|variable| &variable.leaves);
            leaves.try_for_each(|leaf| leaf.write(Format::Binary, &mut file))?;
            file.flush()
        });
        written.map_err(|cause| Error::unwritable(path, &cause))?;
        Ok(Vec::new())
    }
}
