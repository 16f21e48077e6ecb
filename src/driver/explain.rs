//! The error index: an entry for each diagnostic code, from the pages under `docs/errors`.
//!
//! An entry starts at a heading `## PHASE/name`, and shows a wrong and a mended example.

const PAGES: &[&str] = &[
    include_str!("../../docs/errors/syntax.md"),
    include_str!("../../docs/errors/type.md"),
    include_str!("../../docs/errors/alias.md"),
    include_str!("../../docs/errors/input.md"),
    include_str!("../../docs/errors/run.md"),
];

/// Each code with its entry, as Markdown.
pub(crate) fn entries() -> impl Iterator<Item = (&'static str, &'static str)> {
    let sections = PAGES.iter().flat_map(|page| page.split("\n## ").skip(1));
    let headed = sections.filter_map(|section| section.split_once('\n'));
    headed.map(|(code, entry)| (code.trim(), entry.trim()))
}
