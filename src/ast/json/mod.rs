//! The JSON form of a file's syntax tree, which is accepted wherever source code is.
//!
//! Serde checks the shape of a document, and `validate` checks the invariants that the parser
//! would have given it, so later phases cannot tell the two apart.

mod validate;

use serde::{Deserialize, Serialize};

use super::File;

/// Changes whenever a document that was valid would be read differently, or not at all.
const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Document<Text, Tree> {
    version: u32,
    /// The text that spans point into, for diagnostics.
    #[serde(default)]
    source: Text,
    ast: Tree,
}

/// The document for `ast`, which was parsed from `source`.
pub(crate) fn write(source: &str, ast: &File) -> String {
    let document = Document { version: VERSION, source, ast };
    serde_json::to_string(&document).expect("a syntax tree has no maps or floats")
}

/// The source text and the tree of a document, or what is wrong with it.
pub(super) fn read(json: &str) -> Result<(String, File), String> {
    // The version comes first, as it explains any other mismatch.
    #[derive(Deserialize)]
    struct Header {
        version: u32,
    }
    let Header { version } = serde_json::from_str(json).map_err(|error| error.to_string())?;
    if version != VERSION {
        return Err(format!("it has version {version}, and this compiler reads version {VERSION}"));
    }
    let Document::<String, File> { source, ast, .. } =
        serde_json::from_str(json).map_err(|error| error.to_string())?;
    validate::validate(&ast, &source)?;
    Ok((source, ast))
}

/// Whether the root file at `path` holds a tree rather than source code.
pub(super) fn is_tree(path: &std::path::Path) -> bool {
    path.extension().is_some_and(|extension| extension == "json")
}
