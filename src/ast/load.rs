//! Reads a program: the prelude, a root file, and all that they import.

use std::path::Path;

use super::{File, ImportId, Spec};
use crate::diagnostics::FileId;

/// Where a program starts.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Root<'a> {
    /// A `.fut` file, or a `.json` syntax tree.
    Path(&'a Path),
    /// Text that stands in for the file at `path`, to which its imports are relative.
    Source { path: &'a Path, text: &'a str },
}

/// The parsed files of a program.
#[derive(Debug)]
pub(crate) struct Program {
    /// `prelude/intrinsics.fut`, which describes the module `intrinsics`.
    pub intrinsics: Intrinsics,
    /// Each file comes after those that it imports: first the prelude's, last the root.
    pub files: Vec<LoadedFile>,
    /// The position of `prelude/prelude.fut`. It is open in every file after it.
    pub prelude: usize,
}

/// A bare list of specifications.
#[derive(Debug)]
pub(crate) struct Intrinsics {
    pub specs: Vec<Spec>,
    /// Holds the nodes that `specs` refer to, and no declarations.
    pub ast: File,
}

#[derive(Debug)]
pub(crate) struct LoadedFile {
    pub source: FileId,
    pub ast: File,
    imported: Vec<usize>,
}

impl LoadedFile {
    /// The position in [`Program::files`] of the file that an `import` of this one names.
    pub(crate) fn imported(&self, import: ImportId) -> usize {
        self.imported[import.index()]
    }
}
