//! Reads a program: the prelude, a root file, and all that they import.

use std::path::{Component, Path, PathBuf};
use std::{fs, io};

use itertools::Itertools;
use petgraph::algo::{astar, toposort};
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::{DfsPostOrder, EdgeRef, Walker};
use rustc_hash::FxHashMap;

use super::error::SyntaxError;
use super::parser::{parse_file, parse_intrinsics};
use super::{Bundle, File, ImportId, Spec, json};
use crate::diagnostics::{Diagnostic, FileId, SourceFile, SourceMap, Span};

/// Parses every file of a program into `sources`, which must be empty. The root is read first,
/// because the spans of a JSON tree lie in the first file.
pub(crate) fn load(root: Root<'_>, sources: &mut SourceMap) -> Result<Program, Vec<Diagnostic>> {
    let (imports, known) = Default::default();
    let mut loader = Loader { bundle: root.bundle(), sources, imports, known, errors: Vec::new() };
    loader.program(root).ok_or_else(|| loader.errors.into_iter().map(Into::into).collect())
}

/// Where a program starts.
#[derive(Clone, Copy, Debug)]
pub enum Root<'a> {
    /// A `.fut` file, or a `.json` syntax tree.
    Path(&'a Path),
    /// Text that stands in for the file at `path`, to which its imports are relative.
    Source { path: &'a Path, text: &'a str },
    /// A program with all that it imports. No file is read.
    Bundle(&'a Bundle),
}

impl<'a> Root<'a> {
    pub(crate) fn bundle(self) -> Option<&'a Bundle> {
        if let Self::Bundle(bundle) = self { Some(bundle) } else { None }
    }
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

#[derive(Debug, Default)]
pub(crate) struct LoadedFile {
    pub source: FileId,
    pub ast: File,
    pub(super) imported: Vec<usize>,
}

impl Program {
    pub(crate) fn root(&self) -> &LoadedFile {
        self.files.last().expect("a program has a root")
    }
}

impl LoadedFile {
    /// The position in [`Program::files`] of the file that an `import` of this one names.
    pub(crate) fn imported(&self, import: ImportId) -> usize {
        self.imported[import.index()]
    }
}

macro_rules! embed {
    ($($name:literal),*) => {
        [$((concat!("/prelude/", $name, ".fut"), include_str!(concat!("../../prelude/", $name, ".fut")))),*]
    };
}

/// The prelude's files, by the paths under which they are imported.
const PRELUDE: &[(&str, &str)] =
    &embed!("prelude", "ad", "array", "functional", "math", "soacs", "zip");

struct Loader<'a> {
    /// What stands in for the file system.
    bundle: Option<&'a Bundle>,
    sources: &'a mut SourceMap,
    /// An edge leads from a file to one that it imports, and holds the span of the import.
    imports: DiGraph<LoadedFile, Span>,
    /// Files by canonical path, so that two spellings of a path give one set of types.
    known: FxHashMap<PathBuf, NodeIndex>,
    errors: Vec<SyntaxError>,
}

impl Loader<'_> {
    fn program(&mut self, root: Root<'_>) -> Option<Program> {
        let root = self.root(root).map_err(|error| self.errors.push(error)).ok()?;
        let prelude = self.file(Path::new("/prelude/prelude.fut")).expect("it is embedded");
        let mut next = 0;
        while next < self.imports.node_count() {
            self.follow_imports(NodeIndex::new(next));
            next += 1;
        }
        if toposort(&self.imports, None).is_err() {
            self.errors.push(self.cycle());
        }
        let intrinsics = self.intrinsics()?;
        self.errors.is_empty().then(|| self.in_order(intrinsics, prelude, root))
    }

    fn root(&mut self, root: Root<'_>) -> Result<NodeIndex, SyntaxError> {
        let (path, bytes) = match root {
            Root::Source { path, text } => (path, text.into()),
            Root::Bundle(bundle) => (&*bundle.root, bundle.text.as_str().into()),
            Root::Path(path) => {
                let unreadable = |cause| SyntaxError::UnreadableRoot { path: path.into(), cause };
                (path, read(path).map_err(unreadable)?)
            }
        };
        let text = decode(path, bytes)?;
        if json::is_tree(path) {
            let (text, ast) = json::read(&text)
                .map_err(|problem| SyntaxError::MalformedJson { path: path.into(), problem })?;
            let source =
                self.sources.add(SourceFile { path: path.into(), text, is_builtin: false });
            return Ok(self.imports.add_node(LoadedFile { source, ast, imported: Vec::new() }));
        }
        let node = self.parse(SourceFile { path: path.into(), text, is_builtin: false });
        if self.bundle.is_none() {
            self.known.extend(path.canonicalize().map(|identity| (identity, node)));
        }
        Ok(node)
    }

    /// The file at `path`, which is parsed on the first request.
    fn file(&mut self, path: &Path) -> io::Result<NodeIndex> {
        let embedded = PRELUDE.iter().find(|(name, _)| Path::new(name) == path);
        let (identity, embedded_text) = match (embedded, self.bundle) {
            (Some(&(_, text)), _) => (path.into(), Some(text)),
            (None, Some(bundle)) => {
                bundle.import(path).map(|(it, text)| (it.into(), Some(text)))?
            }
            (None, None) => (path.canonicalize()?, None),
        };
        if let Some(&node) = self.known.get(&identity) {
            return Ok(node);
        }
        let text = match embedded_text {
            Some(text) => text.into(),
            None => decode(path, read(path)?).unwrap_or_else(|error| {
                self.errors.push(error);
                String::new()
            }),
        };
        let node =
            self.parse(SourceFile { path: path.into(), text, is_builtin: embedded.is_some() });
        self.known.insert(identity, node);
        Ok(node)
    }

    fn parse(&mut self, file: SourceFile) -> NodeIndex {
        let source = self.sources.add(file);
        let parsed = parse_file(&self.sources[source].text, source);
        let ast = parsed.map_err(|errors| self.errors.extend(errors)).unwrap_or_default();
        self.imports.add_node(LoadedFile { source, ast, imported: Vec::new() })
    }

    fn intrinsics(&mut self) -> Option<Intrinsics> {
        let [(path, text)] = embed!("intrinsics");
        let file = SourceFile { path: path.into(), text: text.into(), is_builtin: true };
        parse_intrinsics(text, self.sources.add(file))
            .map_err(|errors| self.errors.extend(errors))
            .ok()
    }

    fn follow_imports(&mut self, node: NodeIndex) {
        let file = &self.imports[node];
        let importer = &self.sources[file.source].path;
        let imports = file.ast.imports.values();
        let wanted =
            imports.map(|import| (resolve(importer, &import.path), import.span)).collect_vec();
        for (path, at) in wanted {
            match self.file(&path) {
                Ok(target) => {
                    self.imports.add_edge(node, target, at);
                    self.imports[node].imported.push(target.index());
                }
                Err(cause) => self.errors.push(SyntaxError::MissingImport { path, cause, at }),
            }
        }
    }

    /// The shortest cycle through the first import that is on one.
    fn cycle(&self) -> SyntaxError {
        let graph = &self.imports;
        let closed = graph.edge_references().find_map(|edge| {
            let (_, back) =
                astar(graph, edge.target(), |node| node == edge.source(), |_| 1, |_| 0)?;
            Some([edge.source()].into_iter().chain(back))
        });
        let steps = closed.expect("the graph has a cycle").tuple_windows().map(|(from, to)| {
            let import = graph.find_edge(from, to).expect("a path follows edges");
            (self.sources[graph[from].source].path.clone(), graph[import])
        });
        SyntaxError::ImportCycle(steps.collect())
    }

    fn in_order(&mut self, intrinsics: Intrinsics, prelude: NodeIndex, root: NodeIndex) -> Program {
        let mut search = DfsPostOrder::new(&self.imports, prelude);
        let mut order = (&mut search).iter(&self.imports).collect_vec();
        search.move_to(root);
        order.extend(search.iter(&self.imports));
        let mut positions = vec![0; order.len()];
        for (position, node) in order.iter().enumerate() {
            positions[node.index()] = position;
        }
        let files = order.iter().map(|&node| {
            let mut file = std::mem::take(&mut self.imports[node]);
            file.imported.iter_mut().for_each(|target| *target = positions[*target]);
            file
        });
        Program { intrinsics, files: files.collect(), prelude: positions[prelude.index()] }
    }
}

/// The file that `import "name"` means in the file `importer`.
pub(super) fn resolve(importer: &Path, name: &str) -> PathBuf {
    let mut path = PathBuf::new();
    for component in importer.with_file_name(format!("{name}.fut")).components() {
        match component {
            Component::ParentDir if path.file_name().is_some() => _ = path.pop(),
            Component::CurDir => {}
            _ => path.push(component),
        }
    }
    path
}

fn read(path: &Path) -> io::Result<Vec<u8>> {
    // A span holds 32-bit offsets.
    if fs::metadata(path)?.len() > u32::MAX.into() {
        return Err(io::ErrorKind::FileTooLarge.into());
    }
    fs::read(path)
}

/// The text of a file, without any byte-order mark.
fn decode(path: &Path, bytes: Vec<u8>) -> Result<String, SyntaxError> {
    let mut text = String::from_utf8(bytes).map_err(|error| {
        let (valid, rest) = error.as_bytes().split_at(error.utf8_error().valid_up_to());
        let line = valid.split(|&byte| byte == b'\n').count();
        SyntaxError::NotUtf8 { path: path.into(), line, byte: rest[0] }
    })?;
    if text.starts_with('\u{FEFF}') {
        text.remove(0);
    }
    Ok(text)
}
