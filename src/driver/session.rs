//! Declarations and expressions that are entered one at a time.
//!
//! Compiling is quick, so each input is appended to all the declarations so far and the whole is
//! compiled anew. Errors are then moved back to the inputs that they lie in.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use super::{Error, Options, Report, check, compile, with_compiler};
use crate::ast::{self, Liftedness, Root};
use crate::diagnostics::{FileId, SourceFile, SourceMap, Span};

/// The definition that an expression becomes.
const NAME: &str = "input'";
/// What messages call an input.
const INPUT_PATH: &str = "<input>";

/// A file, if one is loaded, and the declarations that have been entered after it.
#[derive(Clone)]
pub(crate) struct Session {
    options: Options,
    /// Imports are relative to it.
    path: PathBuf,
    text: String,
    /// Where each input lies in `text`.
    inputs: Vec<Span>,
}

impl Session {
    /// Starts with the declarations of `file`, or with the prelude alone.
    pub(crate) fn new(file: Option<&Path>, options: &Options) -> Result<Self, Error> {
        let text = match file {
            Some(file) => check(Root::Path(file), options)?.sources[FileId::default()].text.clone(),
            None => String::new(),
        };
        // The text of a syntax tree is the source code that it was made from.
        let path = file.map_or(INPUT_PATH.into(), |file| file.with_extension("fut"));
        Ok(Self { options: options.clone(), path, text, inputs: Vec::new() })
    }

    /// Adds declarations, or evaluates an expression and shows its value, unless `interrupt` stops it.
    pub(crate) fn enter(
        &mut self,
        input: &str,
        interrupt: &AtomicBool,
    ) -> Result<Option<String>, Error> {
        if !with_compiler(&self.options, |_| Ok(ast::is_declarations(input)))? {
            return self.evaluate(input, interrupt).map(Some);
        }
        let extended = self.with("", input);
        check(extended.root(), &self.options).map_err(|error| extended.relocate(error))?;
        *self = extended;
        Ok(None)
    }

    pub(crate) fn type_of(&self, expression: &str) -> Result<String, Error> {
        Ok(self.infer(expression)?.0)
    }

    /// The type of an expression, and whether its value holds a function.
    fn infer(&self, expression: &str) -> Result<(String, bool), Error> {
        let extended = self.with(&format!("def {NAME} ="), expression);
        let inferred = with_compiler(&self.options, |compiler| {
            let hir = compiler.check_types(extended.root())?.hir;
            let value = hir.values.values().rfind(|value| value.name == NAME);
            let ty = value.expect("the expression has been given this name").scheme.ty;
            Ok((hir.show_as_written(ty), hir.liftedness(ty) == Liftedness::Lifted))
        });
        inferred.map_err(|error| extended.relocate(error))
    }

    fn evaluate(&self, expression: &str, interrupt: &AtomicBool) -> Result<String, Error> {
        if let (ty, true) = self.infer(expression)? {
            return Ok(format!("<function> : {ty}"));
        }
        let extended = self.with(&format!("entry {NAME} () ="), expression);
        let options = Options { entry: Some(NAME.into()), ..self.options.clone() };
        let shown = compile(extended.root(), &options).and_then(|program| {
            let entry = program.entry_point(NAME)?;
            let args = entry.fit_arguments(Vec::new())?.into_iter().map(Into::into);
            let results = program.apply_until(NAME, args, interrupt)?;
            Ok(entry.result.show(&results).to_string())
        });
        shown.map_err(|error| extended.relocate(error))
    }

    fn with(&self, preamble: &str, input: &str) -> Self {
        let mut extended = self.clone();
        extended.text.extend(["\n", preamble, " ", input]);
        let end = extended.text.len();
        extended.inputs.push([end - input.len(), end].map(|offset| offset as u32).into());
        extended
    }

    fn root(&self) -> Root<'_> {
        Root::Source { path: &self.path, text: &self.text }
    }

    /// Makes each input a file of its own, and points `error` into those.
    fn relocate(&self, error: Error) -> Error {
        let Report { sources, mut diagnostics } = error.report();
        let mut sources = SourceMap::clone(&sources);
        let files = self.inputs.iter().map(|input| {
            let text = self.text[input.range()].into();
            (*input, sources.add(SourceFile { path: INPUT_PATH.into(), text, is_builtin: false }))
        });
        let files: Vec<_> = files.collect();
        // The loaded file ends before the line of the first input.
        let own = self.text[..self.inputs[0].start as usize].rfind('\n').unwrap_or(0) as u32;
        let relocate = |span: &mut Span| {
            let found = files.iter().find(|(input, _)| span.start <= input.end);
            if span.file == FileId::default()
                && span.start > own
                && let Some(&(input, file)) = found
            {
                let inside = |offset: u32| offset.clamp(input.start, input.end) - input.start;
                *span = Span { file, start: inside(span.start), end: inside(span.end) };
            }
        };
        for diagnostic in &mut diagnostics {
            diagnostic.labels.iter_mut().for_each(|label| relocate(&mut label.span));
            let edits = diagnostic.help.iter_mut().flat_map(|help| &mut help.edits);
            edits.for_each(|(span, _)| relocate(span));
        }
        match error {
            Error::Rejected(_) => Error::Rejected(Report::new(Arc::new(sources), diagnostics)),
            Error::Run(mut error, _) => {
                error.trace.iter_mut().for_each(relocate);
                Error::Run(error, Arc::new(sources))
            }
            other => other,
        }
    }
}
