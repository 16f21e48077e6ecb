//! Shows diagnostics to people, as annotated source, and to programs, as JSON.

use annotate_snippets::{AnnotationKind, Group, Level, Patch, Renderer, Snippet};
use itertools::Itertools;
use serde_json::{Value, json};

use super::{Diagnostic, Severity, SourceMap, Span};

impl Diagnostic {
    /// The message with the source that it is about, as plain text.
    pub fn render(&self, sources: &SourceMap) -> String {
        Renderer::plain().render(&self.groups(sources))
    }

    /// Like [`Self::render`], with ANSI colours.
    pub fn render_styled(&self, sources: &SourceMap) -> String {
        Renderer::styled().render(&self.groups(sources))
    }

    /// One line of JSON.
    pub fn to_json(&self, sources: &SourceMap) -> String {
        let labels = self.labels.iter().map(
            |label| json!({ "span": span_json(label.span, sources), "message": label.message }),
        );
        let help = self.help.as_ref().map(|help| {
            let edits = help.edits.iter().map(|(span, replacement)| {
                json!({ "span": span_json(*span, sources), "replacement": replacement })
            });
            json!({ "message": help.message, "edits": edits.collect_vec() })
        });
        let object = json!({
            "severity": <&str>::from(self.severity),
            "code": self.code,
            "message": self.message,
            "labels": labels.collect_vec(),
            "notes": self.notes,
            "help": help,
        });
        object.to_string()
    }

    fn groups<'a>(&'a self, sources: &'a SourceMap) -> Vec<Group<'a>> {
        let level = match self.severity {
            Severity::Error => Level::ERROR,
            Severity::Warning => Level::WARNING,
        };
        // A JSON tree need not come with its source.
        let is_shown =
            |span: Span| sources[span.file].text.get(span.range()).is_some() && span.end > 0;
        let labels = self.labels.iter().enumerate().filter(|(_, label)| is_shown(label.span));
        let snippets = labels.clone().map(|(_, label)| label.span.file).unique().map(|file| {
            let here = labels.clone().filter(|(_, label)| label.span.file == file);
            let annotations = here.map(|(position, label)| {
                let kind =
                    if position == 0 { AnnotationKind::Primary } else { AnnotationKind::Context };
                kind.span(label.span.range())
                    .label(Some(&*label.message).filter(|text| !text.is_empty()))
            });
            let source = &sources[file];
            Snippet::source(&source.text)
                .path(source.path.to_string_lossy())
                .annotations(annotations)
        });
        let notes = self.notes.iter().map(|note| Level::NOTE.message(note));
        let main =
            level.primary_title(&self.message).id(self.code).elements(snippets).elements(notes);
        let Some(help) = &self.help else { return vec![main] };
        match help.edits.first() {
            Some((first, _))
                if help.edits.iter().all(|&(at, _)| at.file == first.file && is_shown(at)) =>
            {
                let patches = help.edits.iter().map(|(span, text)| Patch::new(span.range(), text));
                let source = &sources[first.file];
                let mended = Snippet::source(&source.text).path(source.path.to_string_lossy());
                vec![
                    main,
                    Level::HELP.secondary_title(&help.message).element(mended.patches(patches)),
                ]
            }
            _ => vec![main.element(Level::HELP.message(&help.message))],
        }
    }
}

fn span_json(span: Span, sources: &SourceMap) -> Value {
    let file = &sources[span.file];
    let [start, end] = [span.start, span.end].map(|offset| {
        let (line, column) = file.line_and_column(offset);
        json!({ "offset": offset, "line": line, "column": column })
    });
    json!({ "file": file.path.to_string_lossy(), "start": start, "end": end })
}
