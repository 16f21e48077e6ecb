//! The compiled program behind a server, with its tuning and its profile.

use std::mem;

use serde_json::{Value as Json, json};

use super::Reply;
use crate::runtime::Call;
use crate::{Argument, Bundle, Error, Measurement, Options, Program, Root};

/// The class of every tuning parameter.
const CLASS: &str = "user";

pub(super) struct Service {
    pub program: Program,
    /// What `program` was compiled from. The files may have changed since.
    bundle: Bundle,
    options: Options,
    /// The calls since the last report, if they are recorded at all.
    events: Option<Vec<Json>>,
    pub is_profiling_paused: bool,
}

impl Service {
    pub(super) fn new(program: Program, bundle: Bundle, options: Options, profiles: bool) -> Self {
        Self {
            program,
            bundle,
            options,
            events: profiles.then(Vec::new),
            is_profiling_paused: false,
        }
    }

    pub(super) fn call(
        &mut self,
        entry: &str,
        args: Vec<Argument<'_>>,
    ) -> Result<Measurement, Error> {
        let call = self.program.run(entry, Call::new(args))?;
        if let Some(events) = self.events.as_mut().filter(|_| !self.is_profiling_paused) {
            let duration = call.time.as_secs_f64() * 1e6;
            events.push(
                json!({"name": entry, "duration": duration, "description": call.stats.to_string()}),
            );
        }
        Ok(call)
    }

    pub(super) fn report(&mut self) -> String {
        json!({"memory": {}, "events": self.events.as_mut().map(mem::take).unwrap_or_default()})
            .to_string()
    }

    pub(super) fn clear(&mut self) {
        self.events.iter_mut().for_each(Vec::clear);
        self.program.release_memory();
    }

    pub(super) fn tuning_params(&self, entry: &str) -> Reply {
        self.program.entry_point(entry)?;
        Ok(self.program.tuning_parameters().iter().map(|name| format!("{name} {CLASS}")).collect())
    }

    pub(super) fn tuning_param_class(&self, name: &str) -> Reply {
        if !self.program.tuning_parameters().iter().any(|known| known == name) {
            return Err(format!("`{name}` is not a tuning parameter").into());
        }
        Ok(vec![CLASS.into()])
    }

    /// A parameter is a constant of the code, so the program is compiled again.
    pub(super) fn set_tuning_param(&mut self, name: &str, value: &str) -> Reply {
        let value = value.parse().map_err(|_| format!("`{value}` is not an integer"))?;
        let mut options = self.options.clone();
        options.tuning.retain(|(earlier, _)| earlier != name);
        options.tuning.push((name.into(), value));
        self.program = crate::compile(Root::Bundle(&self.bundle), &options)?;
        self.options = options;
        Ok(Vec::new())
    }
}
