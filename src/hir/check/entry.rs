//! The rules for entry points, whose callers have no type inference to help them.

use super::Checker;
use super::error::{EntryFault, Problem};
use crate::hir::fold::Hidden;
use crate::hir::show::Show;
use crate::hir::{Entry, Liftedness, Scheme, ValueId, ValueKind};

impl Checker<'_> {
    pub(super) fn entry_point(&mut self, id: ValueId) {
        let value = &self.program[id];
        let ValueKind::Definition(definition) = &value.kind else { return };
        let name = value.name.clone();
        if let Some(fault) = self.entry_fault(&value.scheme) {
            return self.report(value.span, Problem::EntryPoint { name, fault });
        }
        let (params, result) = self.program.types.arrows(value.scheme.ty);
        let params = params.into_iter().enumerate().map(|(index, (binder, ty))| {
            let written = definition.function.params.get(index);
            let var = written.and_then(|&pat| self.program.pattern_name(pat)).or(binder);
            (var.map(|var| self.program[var].name.clone()).filter(|name| !name.is_empty()), ty)
        });
        let entry = Entry { name, value: id, params: params.collect(), result };
        self.program.entries.retain(|earlier| earlier.name != entry.name);
        self.program.entries.push(entry);
    }

    fn entry_fault(&self, scheme: &Scheme) -> Option<EntryFault> {
        let types = &self.program.types;
        let mut show = Show::new(&self.program);
        if !scheme.types.is_empty() {
            return Some(EntryFault::Polymorphic(show.scheme(scheme)));
        }
        let (params, result) = types.arrows(scheme.ty);
        let params = params.iter().map(|&(_, ty)| ty);
        let is_lifted = |&ty: &_| self.program.liftedness(ty) == Liftedness::Lifted;
        if let Some(ty) = params.clone().chain([result]).find(is_lifted) {
            return Some(EntryFault::HigherOrder(show.ty(ty)));
        }
        let is_readable = |size| params.clone().any(|ty| types.shows(ty, size, Hidden::Skip));
        let &size = scheme.sizes.iter().find(|&&size| !is_readable(size))?;
        Some(EntryFault::UnreadableSize { ty: show.ty(scheme.ty), size: show.var(size) })
    }
}
