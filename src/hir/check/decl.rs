//! The declarations of a file or a module.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::Checker;
use super::copy::MAX_COPIED_NAMES;
use super::env::{Deferred, Env, Lazy, Term, TypeDef};
use super::error::{EntryFault, Namespace, Problem};
use super::infer::{Start, Typed};
use super::sizes::Changing;
use crate::ast::{self, DeclKind};
use crate::diagnostics::Span;
use crate::hir::intern::Has;
use crate::hir::{Definition, Item, Liftedness, Link, Name, Scheme, TypeId, ValueId, ValueKind};

/// An opened module is a layer of the scope, which is free, until lookups have this many to search.
const MAX_LAYERS: usize = 24;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Level {
    File,
    Module,
}

/// The names that one list of declarations or specifications has defined so far.
#[derive(Default)]
pub(super) struct Defined(FxHashMap<(Namespace, Name), Span>);

/// A definition after both stages, with what they have to report.
struct Reading {
    typed: Typed,
    /// Its type, if all is well.
    scheme: Option<Scheme>,
    errors: Vec<(Span, Problem)>,
    warnings: Vec<(Span, Problem)>,
}

impl<'a> Checker<'a> {
    /// Reads `decls` and gives what they export. Their layers stay on the scope.
    pub(super) fn declarations(&mut self, decls: &'a [ast::Decl], level: Level) -> Rc<Env> {
        let copied = self.copied;
        let mut exports = Env::default();
        let mut defined = Defined::default();
        self.place.scope.push(Rc::default());
        for decl in decls {
            if let Some((space, name)) = declared_name(&decl.kind).filter(|_| !decl.is_local) {
                self.define(&mut defined, space, name);
            }
            self.declaration(decl, level, (!decl.is_local).then_some(&mut exports));
            self.report_overflow(decl.span);
            if self.copied > MAX_COPIED_NAMES {
                // Nothing after this can be checked, so only the first is reported.
                if level == Level::File && copied <= MAX_COPIED_NAMES {
                    self.report(decl.span, Problem::ModulesTooLarge);
                }
                exports.is_broken = true;
                break;
            }
        }
        Rc::new(exports)
    }

    pub(super) fn define(&mut self, defined: &mut Defined, space: Namespace, name: &ast::Name) {
        if let Some(first) = defined.0.insert((space, name.text.clone()), name.span) {
            self.report(name.span, Problem::Duplicate { name: name.text.clone(), first });
        }
    }

    fn declaration(&mut self, decl: &'a ast::Decl, level: Level, exports: Option<&mut Env>) {
        let deferring = self.place.file.filter(|_| self.is_in_prelude() && level == Level::File);
        match &decl.kind {
            DeclKind::Def(function) | DeclKind::Entry(function) => {
                let term = match deferring {
                    Some(file) => self.defer(Deferred::Definition { file, decl, function }),
                    None => Lazy::Ready(Term::Value(self.value_declaration(decl, function, level))),
                };
                self.bind(exports, |env| {
                    _ = env.terms.insert(function.name.text.clone(), term.clone())
                });
            }
            DeclKind::Type(binding) => {
                let def = self.abbreviation(binding);
                self.bind(exports, |env| {
                    _ = env.types.insert(binding.name.text.clone(), def.clone())
                });
            }
            DeclKind::Module { name, params, signature, body } => {
                let module = self.module_binding(name, params, signature.as_ref(), body);
                let term = Lazy::Ready(Term::Module(module));
                self.bind(exports, |env| _ = env.terms.insert(name.text.clone(), term.clone()));
            }
            DeclKind::Signature { name, signature } => {
                let meaning = match deferring {
                    Some(file) => self.defer(Deferred::Signature { file, signature }),
                    None => Lazy::Ready(Rc::new(self.signature(signature))),
                };
                self.bind(exports, |env| {
                    _ = env.signatures.insert(name.text.clone(), meaning.clone())
                });
            }
            DeclKind::Open(expr) => {
                let module = self.module_expr(expr);
                let env =
                    self.structure(Term::Module(module), expr.span).unwrap_or_else(Env::broken);
                if let Some(exports) = exports {
                    exports.include(&env);
                }
                self.open(env);
            }
            &DeclKind::Import(import) => self.open(self.imported(import)),
        }
    }

    /// Adds a name to the scope, and to `exports` if there are any.
    pub(super) fn bind(&mut self, exports: Option<&mut Env>, insert: impl Fn(&mut Env)) {
        exports.into_iter().chain([self.innermost()]).for_each(insert);
    }

    pub(super) fn open(&mut self, env: Rc<Env>) {
        if self.place.scope.len() < MAX_LAYERS {
            self.place.scope.extend([env, Rc::default()]);
        } else {
            self.innermost().include(&env);
        }
    }

    pub(super) fn imported(&self, import: ast::ImportId) -> Rc<Env> {
        let file = self.place.file.expect("intrinsics import nothing");
        self.exports[self.ast.files[file].imported(import)].clone()
    }

    fn value_declaration(
        &mut self,
        decl: &'a ast::Decl,
        function: &'a ast::Function,
        level: Level,
    ) -> ValueId {
        let value = self.definition(decl, function);
        let name = &function.name;
        let says_entry = matches!(decl.kind, DeclKind::Entry(_));
        let is_in_root = self.place.file == Some(self.ast.files.len() - 1);
        if level == Level::Module && says_entry {
            self.report(
                name.span,
                Problem::EntryPoint { name: name.text.clone(), fault: EntryFault::Nested },
            );
        } else if level == Level::File && is_in_root && (says_entry || name.text == "main") {
            self.entry_point(value);
        }
        value
    }

    /// Checks a `def`. If it is faulty, its type is what can be trusted of it, without sizes.
    ///
    /// Note "Recursion or shadowing". A function is in scope in its own body. But programs from
    /// before Futhark had recursion define `map` in terms of an outer `map`. So if the name is also
    /// bound outside, and calling itself would be a type error or could never end, it means that
    /// outer one.
    pub(super) fn definition(&mut self, decl: &ast::Decl, function: &'a ast::Function) -> ValueId {
        let ast::Name { text, span } = &function.name;
        self.check_not_reserved(&function.name);
        let unknown = ValueKind::Linked(Link::Spec);
        let value = self.new_value(text.clone(), *span, TypeId::ERROR.into(), unknown);
        let mut reading = self.read_definition(value, function, Some(Changing::NamedSizes));
        let shadows = || self.place.scope.iter().any(|layer| layer.terms.contains_key(text));
        if !reading.typed.recursive_uses.is_empty() && shadows() {
            let is_endless = reading.typed.always_recurs(&self.program);
            if is_endless || reading.scheme.is_none() {
                let outer = self.read_definition(value, function, None);
                if is_endless || outer.scheme.is_some() {
                    reading = outer;
                }
            }
        }
        // Only its sizes are at fault, which may be because it calls itself with other ones.
        if reading.scheme.is_none()
            && reading.typed.is_sound
            && !reading.typed.recursive_uses.is_empty()
        {
            let general = self.read_definition(value, function, Some(Changing::AllSizes));
            if general.errors.len() <= reading.errors.len() {
                reading = general;
            }
        }
        let Reading { typed, scheme, errors, warnings } = reading;
        self.errors.extend(errors);
        self.warnings.extend(warnings);
        self.program.values[value].scheme = scheme.clone().unwrap_or(typed.scheme);
        if scheme.is_some() {
            let (function, is_recursive) = (typed.function, !typed.recursive_uses.is_empty());
            let definition =
                Definition { function, attrs: decl.attrs.clone().into(), is_recursive };
            self.program.values[value].kind = ValueKind::Definition(Box::new(definition));
            self.program.order.push(Item::Value(value));
        }
        value
    }

    /// The function is in scope in its own body if there is a rule for its `recursion`.
    fn read_definition(
        &mut self,
        value: ValueId,
        function: &'a ast::Function,
        recursion: Option<Changing>,
    ) -> Reading {
        let (errors, warnings) = (self.errors.len(), self.warnings.len());
        let typed = self.infer_definition(function, recursion.map(|_| value));
        let changing = recursion.unwrap_or(Changing::NamedSizes);
        let scheme =
            if typed.is_sound { self.size_definition(value, &typed, changing) } else { None };
        Reading {
            typed,
            scheme,
            errors: self.errors.split_off(errors),
            warnings: self.warnings.split_off(warnings),
        }
    }

    pub(super) fn check_not_reserved(&mut self, name: &ast::Name) {
        if matches!(name.text.as_str(), "&&" | "||" | "!") {
            self.report(name.span, Problem::ReservedOperator { name: name.text.clone() });
        }
    }

    /// Whether `ty` is the type of something that has been reported.
    pub(super) fn is_broken(&self, ty: TypeId) -> bool {
        self.program.types.has(ty, Has::ERROR | Has::ANY_SIZE)
    }

    /// `type name params = definition`
    pub(super) fn abbreviation(&mut self, binding: &ast::TypeBinding) -> Rc<TypeDef> {
        let ast::TypeBinding { name, liftedness, params, definition } = binding;
        let def = self.type_definition(name.span, params, *definition);
        if def.liftedness > *liftedness {
            self.report(
                name.span,
                Problem::NeedsLifting { name: name.text.clone(), needed: def.liftedness },
            );
        }
        Rc::new(TypeDef { liftedness: *liftedness, ..def })
    }

    /// A type with parameters, as lifted as its contents make it.
    pub(super) fn type_definition(
        &mut self,
        span: Span,
        params: &[ast::TypeParam],
        definition: ast::TypeId,
    ) -> TypeDef {
        let (scheme, liftedness) = self.written_scheme(params, definition);
        TypeDef { scheme, is_size: which_are_sizes(params), liftedness, span }
    }

    /// A type that stands outside any expression, with its marks.
    pub(super) fn written_scheme(
        &mut self,
        params: &[ast::TypeParam],
        ty: ast::TypeId,
    ) -> (Scheme, Liftedness) {
        let start = Start::now(&self.program);
        let (scheme, liftedness, annotation) = self.infer_written(params, ty);
        let ty = annotation.and_then(|annotation| self.size_written(&annotation, start));
        (Scheme { ty: ty.unwrap_or(TypeId::ERROR), ..scheme }, liftedness)
    }
}

pub(super) fn which_are_sizes(params: &[ast::TypeParam]) -> Rc<[bool]> {
    params.iter().map(|param| matches!(param, ast::TypeParam::Size(_))).collect()
}

fn declared_name(decl: &DeclKind) -> Option<(Namespace, &ast::Name)> {
    match decl {
        DeclKind::Def(function) | DeclKind::Entry(function) => {
            Some((Namespace::Term, &function.name))
        }
        DeclKind::Module { name, .. } => Some((Namespace::Term, name)),
        DeclKind::Type(binding) => Some((Namespace::Type, &binding.name)),
        DeclKind::Signature { name, .. } => Some((Namespace::Signature, name)),
        DeclKind::Open(_) | DeclKind::Import(_) => None,
    }
}
