//! Tells, for each array operation in the source, whether it was fused, threaded and vectorised.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Display};

use crate::diagnostics::{SourceMap, Span};
use crate::join_ir::{Program, Sweep, passes};
use crate::lir;
use crate::mir::FuncId;

pub(super) struct Remarks<'a> {
    sources: &'a SourceMap,
    /// What became of the loops at each place. A place with none has been fused away.
    places: BTreeMap<Span, BTreeSet<String>>,
}

impl<'a> Remarks<'a> {
    /// Notes the array operations of a program that has not been optimised yet.
    pub(super) fn new(program: &Program, sources: &'a SourceMap) -> Self {
        let mut remarks = Self { sources, places: BTreeMap::new() };
        for_each_sweep(program, |_, sweep| _ = remarks.at(program, sweep));
        remarks
    }

    /// Notes what is left of them in the optimised program, and how that has been lowered.
    pub(super) fn conclude(&mut self, program: &Program, module: &lir::Module) {
        let stored: Vec<_> = program.functions.iter().map(passes::stored_arrays).collect();
        for_each_sweep(program, |function, sweep| {
            let Some(remark) = module.remarks.get(&(function, sweep.body.block)) else { return };
            let fusion = match stored[function.0].iter().find(|(body, _)| *body == sweep.body.block)
            {
                Some((_, reason)) => format!("its array is stored: {reason}"),
                None => "it stores no array".into(),
            };
            if let Some(loops) = self.at(program, sweep) {
                loops.insert(format!("  a loop of its own; {fusion}\n{remark}"));
            }
        });
    }

    /// The entry for the innermost place of a sweep that is in the user's code.
    fn at(&mut self, program: &Program, sweep: &Sweep) -> Option<&mut BTreeSet<String>> {
        let place = program
            .trace(sweep.site)
            .into_iter()
            .find(|span| !self.sources[span.file].is_builtin)?;
        Some(self.places.entry(place).or_default())
    }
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
        for (&place, loops) in &self.places {
            let text = self.sources[place.file]
                .text
                .get(place.range())
                .and_then(|text| text.lines().next());
            writeln!(f, "{}: {:.60}", self.sources.place(place), text.unwrap_or_default())?;
            if loops.is_empty() {
                writeln!(f, "  fused into another loop, unrolled or unused")?;
            }
            loops.iter().try_for_each(|remark| f.write_str(remark))?;
        }
        Ok(())
    }
}
