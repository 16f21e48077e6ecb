//! Prints the program between phases, when asked to.

use std::fmt::Display;
use std::fs;
use std::io::{self, Write};

use super::passes::PASSES;
use super::{Error, Options};

/// Everything that can be asked for.
pub(super) fn names() -> impl Iterator<Item = &'static str> + Clone {
    let phases = [
        "all",
        "ast",
        "hir",
        "mir",
        "plan",
        "join_ir",
        "differentiate",
        "lir",
        "legalize",
        "clif",
        "remarks",
        "asm",
        "symbols",
    ];
    phases.into_iter().chain(PASSES.iter().map(|pass| pass.name))
}

pub(crate) struct Dumper<'a> {
    options: &'a Options,
    written: usize,
}

impl<'a> Dumper<'a> {
    pub(super) fn new(options: &'a Options) -> Self {
        Self { options, written: 0 }
    }

    /// A folder with no list of dumps asks for all of them.
    pub(super) fn wants(&self, name: &str) -> bool {
        match &self.options.dumps[..] {
            [] => self.options.dump_dir.is_some(),
            wanted => wanted.iter().any(|wanted| wanted == name || wanted == "all"),
        }
    }

    /// Prints `program` if the dump `name` is wanted, and otherwise costs nothing.
    pub(super) fn dump(&mut self, name: &str, program: impl Display) -> Result<(), Error> {
        if !self.wants(name) {
            return Ok(());
        }
        let text = format!("{}\n", program.to_string().trim_end());
        let Some(folder) = &self.options.dump_dir else {
            // A reader that has seen enough may close the pipe, and compilation goes on.
            _ = write!(io::stderr(), "=== {name} ===\n{text}");
            return Ok(());
        };
        self.written += 1;
        let path = folder.join(format!("{:02}-{name}.txt", self.written));
        let outcome = fs::create_dir_all(folder).and_then(|()| fs::write(&path, text));
        outcome.map_err(|cause| Error::unwritable(path.display(), &cause))
    }
}
