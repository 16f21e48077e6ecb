//! Shows diagnostics to people, as annotated source, and to programs, as JSON.

use annotate_snippets::{Annotation, AnnotationKind, Group, Level, Patch, Renderer, Snippet};
use indexmap::IndexMap;
use itertools::Itertools;
use serde_json::{Value, json};

use super::{Diagnostic, Severity, SourceFile, SourceMap, Span};

/// Labels that lie further apart than this on a line are shown separately.
const MAX_COLUMNS: usize = 200;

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
        let notes = self.notes.iter().map(|note| Level::NOTE.message(note));
        let main = level
            .primary_title(&self.message)
            .id(self.code)
            .elements(self.snippets(sources))
            .elements(notes);
        let Some(help) = &self.help else { return vec![main] };
        match help.edits.first() {
            Some((first, _))
                if help
                    .edits
                    .iter()
                    .all(|&(at, _)| at.file == first.file && is_shown(at, sources)) =>
            {
                let patches = help.edits.iter().map(|(span, text)| Patch::new(span.range(), text));
                let mended = snippet(&sources[first.file]);
                vec![
                    main,
                    Level::HELP.secondary_title(&help.message).element(mended.patches(patches)),
                ]
            }
            _ => vec![main.element(Level::HELP.message(&help.message))],
        }
    }

    fn snippets<'a>(&'a self, sources: &'a SourceMap) -> Vec<Snippet<'a, Annotation<'a>>> {
        let mut snippets = IndexMap::new();
        let labels = self.labels.iter().enumerate();
        for (position, label) in labels.filter(|(_, label)| is_shown(label.span, sources)) {
            let (file, span) = (label.span.file, label.span);
            let kind =
                if position == 0 { AnnotationKind::Primary } else { AnnotationKind::Context };
            let message = Some(&*label.message).filter(|text| !text.is_empty());
            // A snippet shows all of a line between its labels, and generated lines can be huge.
            let stretch = sources[file].line_and_column(span.start).1 / MAX_COLUMNS;
            let annotations: &mut Vec<_> = snippets.entry((file, stretch)).or_default();
            annotations.push(kind.span(span.range()).label(message));
        }
        let snippets = snippets.into_iter();
        snippets
            .map(|((file, _), annotations)| snippet(&sources[file]).annotations(annotations))
            .collect()
    }
}

/// A JSON tree need not come with its source.
fn is_shown(span: Span, sources: &SourceMap) -> bool {
    span.end > 0 && sources[span.file].text.get(span.range()).is_some()
}

fn snippet<T: Clone>(file: &SourceFile) -> Snippet<'_, T> {
    Snippet::source(&file.text).path(file.path.to_string_lossy())
}

fn span_json(span: Span, sources: &SourceMap) -> Value {
    let file = &sources[span.file];
    let [start, end] = [span.start, span.end].map(|offset| {
        let (line, column) = file.line_and_column(offset);
        json!({ "offset": offset, "line": line, "column": column })
    });
    json!({ "file": file.path.to_string_lossy(), "start": start, "end": end })
}
