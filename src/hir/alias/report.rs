//! The text of `othala aliases`: each signature with its modes, and each binding's alias set.
//!
//! ```text
//! top_row : [n][m]i32 -> [m]i32
//!   grid  {grid: observed}
//! ```

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::Checker;
use super::graph::{Origin, Root, Set, Step};
use super::signature::{Mode, Modes};
use crate::hir::show::{Show, record};
use crate::hir::{Target, Type, TypeId, ValueId, ValueKind};

impl Checker<'_> {
    /// Adds the value that has just been checked to `text`, unless it is the compiler's own.
    pub(super) fn write_value(&mut self, id: ValueId, text: &mut String) {
        let value = &self.program[id];
        if self.sources[value.span.file].is_builtin {
            return;
        }
        let keyword = if matches!(value.kind, ValueKind::Definition(_)) { "def" } else { "val" };
        let (modes, mut show) = (self.signature(id), Show::new(self.program));
        let (name, params) = (show.target(Target::Value(id)), show.scheme_params(&value.scheme));
        let signature = self.show_modes(&modes, false, &mut show);
        let separator = if text.is_empty() { "" } else { "\n" };
        *text += &format!("{separator}{keyword} {name}{params} : {signature}\n");

        let bindings = self.bindings();
        let width = bindings.iter().map(|(name, _)| name.chars().count()).max().unwrap_or(0);
        for (name, set) in bindings {
            *text += &format!("  {name:width$}  {{{set}}}\n");
        }
    }

    /// Each named leaf, and its set. A root is called after the first name that holds it.
    fn bindings(&mut self) -> Vec<(String, String)> {
        let (mut root_names, mut repeats) =
            (FxHashMap::<Set, String>::default(), FxHashMap::<String, usize>::default());
        let mut bindings = Vec::new();
        for set in self.body.graph.sets() {
            let (Origin::Step(Step::Name { var, leaf, .. }), Some(name)) =
                (self.body.graph[set].origin.clone(), self.name_of(set))
            else {
                continue;
            };
            let count = *repeats.entry(name.clone()).and_modify(|count| *count += 1).or_insert(1);
            let name = if count == 1 { name } else { format!("{name}#{count}") };
            let roots = self.body.graph.ancestors([set], |_, _| true).roots;
            let elements = roots.into_iter().sorted().map(|root| {
                let own = root_names.entry(root).or_insert_with(|| name.clone());
                match self.body.graph[root].origin {
                    Origin::Root(Root::Observed) => format!("observed {own}"),
                    Origin::Root(Root::Global(constant)) => {
                        format!("global {}", self.program[constant].name)
                    }
                    Origin::Root(Root::Pin(pin)) => format!("pin {}", self.program[pin.value].name),
                    _ => own.clone(),
                }
            });
            let mut elements: Vec<_> = elements.unique().collect();
            if self.layouts.slots(self.program[var].ty)[leaf].is_abstract()
                && !self.body.graph.tangles([set], |_, _| true).is_empty()
            {
                elements.push("self".into());
            }
            bindings.push((name, elements.join(", ")));
        }
        bindings
    }

    fn show_modes(&self, modes: &Modes, is_consumed: bool, show: &mut Show) -> String {
        self.show_leaves(modes.ty, &mut modes.leaves.iter(), is_consumed, show)
    }

    /// Writes `ty` with a `*` on each leaf that is consumed or fresh, and the inferred marks after it.
    fn show_leaves(
        &self,
        ty: TypeId,
        modes: &mut std::slice::Iter<Mode>,
        is_consumed: bool,
        show: &mut Show,
    ) -> String {
        let ty = self.layouts.strip(ty);
        match &self.program[ty] {
            _ if self.layouts.count(ty) == 0 => show.ty(ty),
            Type::Record(fields) => {
                record(fields, ": ", |&field| self.show_leaves(field, modes, is_consumed, show))
            }
            Type::Sum(variants) => {
                let mut variants = variants.iter().map(|(name, payload)| {
                    let mut payload = payload.iter().map(|&part| {
                        format!(" ({})", self.show_leaves(part, modes, is_consumed, show))
                    });
                    format!("#{name}{}", payload.join(""))
                });
                format!("({})", variants.join(" | "))
            }
            other => {
                let mode = modes.next().expect("each leaf has a mode");
                let Some(arrow) = &mode.arrow else {
                    let star = if is_consumed || mode.is_fresh { "*" } else { "" };
                    let is_clean =
                        mode.is_clean && !mode.is_fresh && matches!(other, Type::Abstract(..));
                    let pins = mode
                        .pins
                        .iter()
                        .map(|pin| format!(" <pin {}>", self.program[pin.value].name));
                    return format!(
                        "{star}{}{}{}",
                        show.ty(ty),
                        if is_clean { " <clean>" } else { "" },
                        pins.unique().join("")
                    );
                };
                let param = self.show_modes(&arrow.param, arrow.consumes, show);
                let param = match *other {
                    Type::Function { name: Some(name), .. } => {
                        format!("({}: {param})", show.var(name))
                    }
                    _ if arrow.param.function(&self.layouts).is_some() => format!("({param})"),
                    _ => param,
                };
                format!("{param} -> {}", self.show_modes(&arrow.result, false, show))
            }
        }
    }
}
