//! A program's files in one value, which can be stored or sent and compiled elsewhere.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::load::resolve;
use super::{Program, json};
use crate::diagnostics::SourceMap;

/// A program with all that it imports. Serde gives it a stored form.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Bundle {
    pub(super) root: PathBuf,
    pub(super) text: String,
    /// The text of each imported file.
    imported: BTreeMap<PathBuf, String>,
    /// Each path that an import leads to, and the key in `imported` of the file that it found.
    spellings: BTreeMap<PathBuf, PathBuf>,
    /// The text of the tuning file.
    pub(crate) tuning: String,
}

impl Bundle {
    pub(crate) fn new(program: &Program, sources: &SourceMap, tuning: String) -> Self {
        let (mut imported, mut spellings) = (BTreeMap::new(), BTreeMap::new());
        for file in &program.files {
            for (import, &position) in file.ast.imports.values().zip(&file.imported) {
                let found = &sources[program.files[position].source];
                if !found.is_builtin {
                    let spelling = resolve(&sources[file.source].path, &import.path);
                    spellings.insert(spelling, found.path.clone());
                    imported.entry(found.path.clone()).or_insert_with(|| found.text.clone());
                }
            }
        }
        let root = &sources[program.root().source];
        let text = if json::is_tree(&root.path) {
            json::write(&root.text, &program.root().ast)
        } else {
            root.text.clone()
        };
        Self { root: root.path.clone(), text, imported, spellings, tuning }
    }

    /// The paths from which the files were read, the root's first.
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        [&self.root].into_iter().chain(self.imported.keys()).map(PathBuf::as_path)
    }

    /// The file that an import of `path` finds: what identifies it, and its text.
    pub(super) fn import(&self, path: &Path) -> io::Result<(&Path, &str)> {
        let found = self.spellings.get(path).and_then(|key| self.imported.get_key_value(key));
        let (key, text) = found.ok_or(io::ErrorKind::NotFound)?;
        Ok((key, text))
    }
}
