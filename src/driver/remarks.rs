//! Tells, for each array operation in the source, whether it was fused, threaded and vectorised.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Display};

use crate::diagnostics::{SourceMap, Span};
use crate::join_ir::{Program, Sweep, passes};
use crate::lir;
use crate::mir::{FuncId, SiteId};

pub(super) struct Remarks<'a> {
    sources: &'a SourceMap,
    places: BTreeMap<Span, Fate>,
}

#[derive(Default)]
struct Fate {
    /// What became of the loops that do its work.
    loops: BTreeSet<String>,
    /// The pass after which there were none.
    removed_by: Option<&'static str>,
}

impl<'a> Remarks<'a> {
    /// Notes the array operations of a program that has not been optimised yet.
    pub(super) fn new(program: &Program, sources: &'a SourceMap) -> Self {
        let mut remarks = Self { sources, places: BTreeMap::new() };
        remarks.places =
            remarks.present(program).into_iter().map(|it| (it, Fate::default())).collect();
        remarks
    }

    /// Notes those that a pass has removed.
    pub(super) fn after(&mut self, pass: &'static str, program: &Program) {
        let present = self.present(program);
        for (_, fate) in self.places.iter_mut().filter(|(place, _)| !present.contains(place)) {
            fate.removed_by.get_or_insert(pass);
        }
    }

    /// Notes what is left of them in the optimised program, and how that has been lowered.
    pub(super) fn conclude(&mut self, program: &Program, module: &lir::Module) {
        let stored: Vec<_> = program.functions.iter().map(passes::stored_arrays).collect();
        for_each_sweep(program, |function, sweep| {
            let Some(remark) = module.remarks.get(&(function, sweep.body.block)) else { return };
            let storage =
                match stored[function.0].iter().find(|(body, _)| *body == sweep.body.block) {
                    Some((_, reason)) => format!("its array is stored: {reason}"),
                    None => "it stores no array".into(),
                };
            let places: Vec<_> =
                sites(sweep).filter_map(|site| self.place(program, site)).collect();
            for &place in &places {
                let fusion = if place == places[0] {
                    format!("a loop of its own; {storage}")
                } else {
                    format!("fused into the loop at {}", self.sources.place(places[0]))
                };
                self.places.entry(place).or_default().loops.insert(format!("  {fusion}\n{remark}"));
            }
        });
    }

    fn present(&self, program: &Program) -> BTreeSet<Span> {
        let mut places = BTreeSet::new();
        for_each_sweep(program, |_, sweep| {
            places.extend(sites(sweep).filter_map(|site| self.place(program, site)));
        });
        places
    }

    /// The innermost place of a site that is in the user's code.
    fn place(&self, program: &Program, site: SiteId) -> Option<Span> {
        program.trace(site).into_iter().find(|span| !self.sources[span.file].is_builtin)
    }
}

fn sites(sweep: &Sweep) -> impl Iterator<Item = SiteId> {
    [sweep.site].into_iter().chain(sweep.merged.iter().copied())
}

fn for_each_sweep(program: &Program, mut visit: impl FnMut(FuncId, &Sweep)) {
    for (position, function) in program.functions.iter().enumerate() {
        function.for_each_stmt(|stmt| {
            stmt.kind.as_sweep().into_iter().for_each(|sweep| visit(FuncId(position), sweep))
        });
    }
}

impl Display for Remarks<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (&place, Fate { loops, removed_by }) in &self.places {
            let text = self.sources[place.file].text.get(place.range());
            let text = text.and_then(|text| text.lines().next());
            writeln!(f, "{}: {:.60}", self.sources.place(place), text.unwrap_or_default())?;
            match removed_by.filter(|_| loops.is_empty()) {
                Some("delay_cheap" | "delay_once") => {
                    writeln!(
                        f,
                        "  fused into its readers, which compute each element where they need it"
                    )
                }
                Some("unroll") => writeln!(f, "  unrolled into the code around it"),
                Some(pass) => writeln!(f, "  no loop is needed after the pass `{pass}`"),
                None => loops.iter().try_for_each(|remark| f.write_str(remark)),
            }?;
        }
        Ok(())
    }
}
