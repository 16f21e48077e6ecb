//! What a compilation can be told, and the only code that reads the environment.

use std::env;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use itertools::Itertools;
use strum::{Display, EnumString, VariantNames};

use super::passes::{Need, PASSES, VECTORISE};
use super::{Error, dump};
use crate::join_ir::inputs::LoweringInputs;
use crate::lir::Target;
use crate::{join_ir, mir};

/// How to compile. The default is optimised native code for this processor, on all its cores.
#[derive(Clone, Debug)]
pub struct Options {
    /// The one entry point to compile, instead of all.
    pub entry: Option<String>,
    /// Whether the alias checker goes by written signatures alone.
    pub strict: bool,
    /// Whether the optional passes run.
    pub optimise: bool,
    pub engine: Engine,
    pub lowering: Lowering,
    /// The vector instructions to use, instead of the widest that the processor has.
    pub target: Option<Target>,
    /// Whether to stop at machine code, which may then be for a target that the processor lacks.
    /// Such a program refuses every call.
    pub compile_only: bool,
    /// The number of threads that a call may use, instead of one for each core.
    pub threads: Option<NonZeroUsize>,
    /// Whether freed memory is kept for reuse. A memory checker needs it off.
    pub pool_memory: bool,
    /// Whether loops and recursive calls look at the flag of
    /// [`Program::apply_until`](super::Program::apply_until), at the cost of two loads a round.
    pub interruptible: bool,
    /// Values for the expressions marked `#[param(name)]`, which overrule the tuning file's.
    pub tuning: Vec<(String, i64)>,
    /// Optional passes to leave out.
    pub disabled_passes: Vec<String>,
    /// Passes to run that are off by default.
    pub enabled_passes: Vec<String>,
    /// The phases and passes after which to print the program, or `all`.
    pub dumps: Vec<String>,
    /// A folder to receive the dumps as numbered files, instead of standard error.
    pub dump_dir: Option<PathBuf>,
}

/// What runs a program.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Display, EnumString, VariantNames)]
#[strum(serialize_all = "lowercase")]
pub enum Engine {
    /// Machine code.
    #[default]
    Native,
    /// The reference interpreter, which is slow and simple.
    Vm,
}

/// The path from MIR to JoinIR. Both give the same results.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Display, EnumString, VariantNames)]
#[strum(serialize_all = "lowercase")]
pub enum Lowering {
    /// From the scopes that own each local. Needs the Cargo feature `ownership`.
    #[cfg_attr(feature = "ownership", default)]
    Ownership,
    /// From liveness over the control-flow graph.
    #[cfg_attr(not(feature = "ownership"), default)]
    Legacy,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            entry: None,
            strict: false,
            optimise: true,
            engine: Engine::default(),
            lowering: Lowering::default(),
            target: None,
            compile_only: false,
            threads: None,
            pool_memory: true,
            interruptible: false,
            tuning: Vec::new(),
            disabled_passes: Vec::new(),
            enabled_passes: Vec::new(),
            dumps: Vec::new(),
            dump_dir: None,
        }
    }
}

impl Options {
    /// The defaults, as changed by `OTHALA_DUMP`, `OTHALA_DUMP_DIR`, `OTHALA_DISABLE`,
    /// `OTHALA_ENABLE` and `OTHALA_LOWERING`. An empty variable counts as unset.
    pub fn from_env() -> Result<Self, Error> {
        let variable = |name| env::var_os(name).filter(|value| !value.is_empty());
        let list = |name| {
            let value = variable(name).unwrap_or_default().to_string_lossy().into_owned();
            value
                .split(',')
                .map(str::trim)
                .filter(|item| !item.is_empty())
                .map(String::from)
                .collect()
        };
        let lowering = variable("OTHALA_LOWERING").map(|name| {
            let name = name.to_string_lossy();
            name.parse()
                .map_err(|_| unknown("a lowering", &name, Lowering::VARIANTS.iter().copied()))
        });
        Ok(Self {
            lowering: lowering.transpose()?.unwrap_or_default(),
            disabled_passes: list("OTHALA_DISABLE"),
            enabled_passes: list("OTHALA_ENABLE"),
            dumps: list("OTHALA_DUMP"),
            dump_dir: variable("OTHALA_DUMP_DIR").map(PathBuf::from),
            ..Self::default()
        })
    }

    /// Whether the optional pass `name` may run.
    pub(super) fn allows(&self, name: &str) -> bool {
        self.optimise && !self.disabled_passes.iter().any(|disabled| disabled == name)
    }

    /// Vectors are part of lowering, like threads, so they do not depend on `optimise`.
    pub(super) fn vectorises(&self) -> bool {
        !self.disabled_passes.iter().any(|disabled| disabled == VECTORISE)
    }

    /// Refuses a misspelt name, which would otherwise do nothing in silence.
    pub(super) fn validate(&self) -> Result<(), Error> {
        let optional =
            PASSES.iter().filter(|pass| pass.need != Need::Required).map(|pass| pass.name);
        for name in self.disabled_passes.iter().chain(&self.enabled_passes) {
            require_known("an optional pass", name, optional.clone().chain([VECTORISE]))?;
        }
        for name in &self.dumps {
            require_known("a dump", name, dump::names())?;
            if name == "plan" {
                Lowering::Ownership.path()?;
            }
        }
        Ok(())
    }
}

impl Lowering {
    /// What tells the builder of JoinIR which locals each scope carries and captures.
    pub(crate) fn path(self) -> Result<fn(&mir::Function) -> LoweringInputs, Error> {
        match self {
            Self::Legacy => Ok(join_ir::legacy::lowering_inputs),
            #[cfg(feature = "ownership")]
            Self::Ownership => Ok(crate::ownership::lowering_inputs),
            #[cfg(not(feature = "ownership"))]
            Self::Ownership => Err(Error::bad_option(
                "this build of Othala has no ownership analysis",
                "build it with the Cargo feature `ownership`",
            )),
        }
    }
}

pub(super) fn require_known<'a>(
    what: &str,
    name: &str,
    known: impl Iterator<Item = &'a str> + Clone,
) -> Result<(), Error> {
    if known.clone().any(|known| known == name) { Ok(()) } else { Err(unknown(what, name, known)) }
}

fn unknown<'a>(what: &str, name: &str, known: impl Iterator<Item = &'a str>) -> Error {
    let help = match known.unique().join(", ") {
        none if none.is_empty() => "there are none".into(),
        known => format!("choose from {known}"),
    };
    Error::bad_option(format!("`{name}` is not {what}"), help)
}
