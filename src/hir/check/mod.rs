//! Resolves names, infers types and sizes, and checks modules.
//!
//! Declarations are read from top to bottom. Each definition goes through two stages: [`infer`]
//! builds its HIR and finds its types with the sizes left out, and [`sizes`] then fills those in.
//! A declaration of the prelude is read only when something first mentions it.
//!
//! Whatever is reported gets [`super::Type::Error`] or a broken module, which fit everywhere, so
//! that one mistake is reported once and the rest of the program is still checked.

mod builtin;
mod copy;
mod decl;
mod entry;
mod env;
mod error;
mod infer;
mod matching;
mod module;
mod signature;
mod sizes;
#[cfg(test)]
mod tests;
mod wording;

use std::rc::Rc;

use la_arena::{Arena, Idx};
use rustc_hash::FxHashMap;

use self::env::{Deferred, Env, Shape};
use self::error::Problem;
use super::{
    AbstractId, AbstractKind, AbstractType, ExprId, ExprKind, Functor, FunctorId, FunctorKind,
    Home, Liftedness, Name, Program, Scheme, TypeId, Types, Value, ValueId, ValueKind, Var, VarId,
};
use crate::ast;
use crate::diagnostics::{Diagnostic, Span};

/// Checks a program, and gives either its HIR and warnings or its errors.
pub(crate) fn check(ast: &ast::Program) -> Result<(Program, Vec<Diagnostic>), Vec<Diagnostic>> {
    let mut checker = Checker::new(ast);
    checker.files();
    checker.finish()
}

struct Checker<'a> {
    ast: &'a ast::Program,
    program: Program,
    place: Place,
    /// What each file that has been read exports.
    exports: Vec<Rc<Env>>,
    /// The scope at the end of each file of the prelude.
    prelude_scopes: Vec<Vec<Rc<Env>>>,
    /// The operators, scalar types, numeric modules and `intrinsics`.
    builtins: Rc<Env>,
    deferred: Vec<Deferred<'a>>,
    shapes: FxHashMap<FunctorId, Rc<Shape>>,
    /// For a value that only passes another on, the original. Sizes take the two for equal.
    same_as: FxHashMap<ValueId, ValueId>,
    /// The abstract types of the module types that are being matched.
    revealed: matching::Definitions,
    /// How many names have been copied for module types and applications.
    copied: usize,
    errors: Vec<(Span, Problem)>,
    warnings: Vec<(Span, Problem)>,
}

/// Where the checker is reading.
struct Place {
    /// A position in [`ast::Program::files`], or `None` for the specifications of intrinsics.
    file: Option<usize>,
    /// The innermost layer comes last.
    scope: Vec<Rc<Env>>,
    owner: Option<FunctorId>,
}

impl<'a> Checker<'a> {
    fn new(ast: &'a ast::Program) -> Self {
        let mut checker = Self {
            ast,
            program: Program::default(),
            place: Place { file: None, scope: Vec::new(), owner: None },
            exports: Vec::new(),
            prelude_scopes: Vec::new(),
            builtins: Rc::default(),
            deferred: Vec::new(),
            shapes: FxHashMap::default(),
            same_as: FxHashMap::default(),
            revealed: FxHashMap::default(),
            copied: 0,
            errors: Vec::new(),
            warnings: Vec::new(),
        };
        checker.declare_builtins();
        checker
    }

    fn files(&mut self) {
        for (index, file) in self.ast.files.iter().enumerate() {
            let prelude = self.exports.get(self.ast.prelude);
            let scope = [&self.builtins].into_iter().chain(prelude).cloned().collect();
            self.place = Place { file: Some(index), scope, owner: None };
            let exports = self.declarations(&file.ast.decls, decl::Level::File);
            self.exports.push(exports);
            if self.is_in_prelude() {
                self.prelude_scopes.push(std::mem::take(&mut self.place.scope));
            }
        }
    }

    fn finish(self) -> Result<(Program, Vec<Diagnostic>), Vec<Diagnostic>> {
        let word = |mut problems: Vec<(Span, Problem)>| {
            problems.sort_by_key(|&(span, _)| span);
            problems.into_iter().map(|(span, problem)| wording::word(span, problem)).collect()
        };
        if self.errors.is_empty() {
            Ok((self.program, word(self.warnings)))
        } else {
            Err(word(self.errors))
        }
    }

    fn report(&mut self, span: Span, problem: Problem) {
        self.report_overflow(span);
        if !problem.is_warning() {
            self.errors.push((span, problem));
        } else if !self.is_in_prelude() {
            self.warnings.push((span, problem));
        }
    }

    /// Blames `span` if a type has grown past the limit since the last call.
    fn report_overflow(&mut self, span: Span) {
        if std::mem::take(&mut self.types().overflowed) {
            self.errors.push((span, Problem::TypeTooLarge));
        }
    }

    fn file(&self) -> &'a ast::File {
        self.place.file.map_or(&self.ast.intrinsics.ast, |index| &self.ast.files[index].ast)
    }

    fn is_in_prelude(&self) -> bool {
        self.place.file.is_none_or(|index| index <= self.ast.prelude)
    }

    fn types(&mut self) -> &mut Types {
        &mut self.program.types
    }

    fn new_var(&mut self, name: Name, ty: TypeId, span: Span) -> VarId {
        self.program.vars.alloc(Var { name, ty, span })
    }

    fn new_value(&mut self, name: Name, span: Span, scheme: Scheme, kind: ValueKind) -> ValueId {
        let home = self.next_home(&self.program.values);
        self.program.values.alloc(Value { name, span, home, scheme, written: None, kind })
    }

    fn new_abstract(
        &mut self,
        name: Name,
        span: Span,
        liftedness: Liftedness,
        kind: AbstractKind,
    ) -> AbstractId {
        let home = self.next_home(&self.program.abstracts);
        self.program.abstracts.alloc(AbstractType { name, span, home, liftedness, kind })
    }

    fn new_functor(&mut self, span: Span, kind: FunctorKind) -> FunctorId {
        let home = self.next_home(&self.program.functors);
        self.program.functors.alloc(Functor { span, home, kind })
    }

    /// The home of the part that `arena` gets next, if it is declared here.
    fn next_home<T>(&self, arena: &Arena<T>) -> Home<Idx<T>> {
        Home { owner: self.place.owner, key: Idx::from_raw((arena.len() as u32).into()) }
    }

    /// The part of `expr` that gives its value, which is the part to blame for its type.
    fn value_span(&self, mut expr: ExprId) -> Span {
        while let ExprKind::Let(_, body) | ExprKind::Do(_, body) = self.program[expr].kind {
            expr = body;
        }
        self.program[expr].span
    }

    /// The value that `value` passes on, through any number of modules.
    fn original(&self, mut value: ValueId) -> ValueId {
        while let Some(&inner) = self.same_as.get(&value) {
            value = inner;
        }
        value
    }
}
