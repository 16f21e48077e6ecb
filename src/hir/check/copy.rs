//! Copies modules and module types, with new IDs for the parts that the copy must not share.
//!
//! One copy serves each use of a module type, `with`, and the parameter and the result of a
//! functor at an application. A part is copied when the walk first meets it, so a hidden part
//! is copied only if some type mentions it.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Checker;
use super::env::{AbstractSpec, Env, Lazy, Module, Shape, Signature, Term, TypeDef};
use super::matching::Definitions;
use crate::hir::fold::Fold;
use crate::hir::intern::Has;
use crate::hir::{
    AbstractId, AbstractKind, AbstractType, ApplicationId, Functor, FunctorId, FunctorKind, Home,
    Instance, Link, Part, Scheme, Size, SizeId, Target, Type, TypeId, Types, Value, ValueId,
    ValueKind,
};

/// The most names that all the copies of a program may have together.
pub(super) const MAX_COPIED_NAMES: usize = 500_000;

pub(super) struct Copier<'c, 'a> {
    checker: &'c mut Checker<'a>,
    copies: Copies,
    roots: Roots,
}

/// What stands for what in the copy.
#[derive(Default)]
pub(super) struct Copies {
    /// Abstract types that give way to a definition.
    pub definitions: Definitions,
    values: FxHashMap<ValueId, ValueId>,
    abstracts: FxHashMap<AbstractId, AbstractId>,
    functors: FxHashMap<FunctorId, FunctorId>,
}

/// The parts that get new IDs. So does everything inside a functor that is among them.
enum Roots {
    These(FxHashSet<Part>),
    /// All that the functor of this application owns.
    Applied(ApplicationId),
    None,
}

impl<'c, 'a> Copier<'c, 'a> {
    pub(super) fn of_signature(
        checker: &'c mut Checker<'a>,
        signature: &Signature,
        definitions: Definitions,
    ) -> Self {
        let roots = Roots::These(signature.declared.iter().copied().collect());
        Self { checker, copies: Copies { definitions, ..Copies::default() }, roots }
    }

    /// `copies` has the arguments of the application.
    pub(super) fn of_result(
        checker: &'c mut Checker<'a>,
        copies: Copies,
        application: ApplicationId,
    ) -> Self {
        Self { checker, copies, roots: Roots::Applied(application) }
    }

    /// Only replaces abstract types.
    pub(super) fn revealing(checker: &'c mut Checker<'a>, definitions: Definitions) -> Self {
        Self { checker, copies: Copies { definitions, ..Copies::default() }, roots: Roots::None }
    }

    pub(super) fn into_copies(self) -> Copies {
        self.copies
    }

    pub(super) fn signature(&mut self, signature: &Signature) -> Signature {
        let declared = signature.declared.iter().filter_map(|&part| self.part(part)).collect();
        let abstracts = signature.abstracts.iter().filter_map(|spec| {
            let Some(Part::Type(id)) = self.part(Part::Type(spec.id)) else { return None };
            Some(AbstractSpec { path: spec.path.clone(), id, def: self.type_def(&spec.def) })
        });
        Signature {
            abstracts: abstracts.collect(),
            declared,
            module: self.module(&signature.module),
        }
    }

    pub(super) fn module(&mut self, module: &Module) -> Module {
        match module {
            Module::Structure(_) if self.checker.copied > MAX_COPIED_NAMES => Module::Broken,
            Module::Structure(env) => {
                self.checker.copied += 1 + env.terms.len() + env.types.len();
                Module::Structure(Rc::new(self.env(env)))
            }
            &Module::Functor(functor) => Module::Functor(self.functor(functor)),
            Module::Broken => Module::Broken,
        }
    }

    fn env(&mut self, env: &Env) -> Env {
        let mut env = env.clone();
        for def in env.types.values_mut() {
            *def = self.type_def(def);
        }
        for term in env.terms.values_mut() {
            match term {
                Lazy::Ready(Term::Value(value)) => *value = self.value(*value),
                Lazy::Ready(Term::Module(module)) => *module = self.module(module),
                Lazy::Deferred(_) => {}
            }
        }
        for signature in env.signatures.values_mut() {
            if let Lazy::Ready(signature) = signature {
                *signature = Rc::new(self.signature(signature));
            }
        }
        env
    }

    fn type_def(&mut self, def: &TypeDef) -> Rc<TypeDef> {
        let mut liftedness = def.liftedness;
        let scheme = self.scheme(&def.scheme);
        // A type that was abstract need not be more lifted than its definition.
        if let Type::Abstract(id, _) = self.checker.program[def.scheme.ty]
            && self.copies.definitions.contains_key(&id)
        {
            liftedness = liftedness.min(self.checker.program.liftedness(scheme.ty));
        }
        Rc::new(TypeDef { scheme, liftedness, ..def.clone() })
    }

    pub(super) fn scheme(&mut self, scheme: &Scheme) -> Scheme {
        Scheme { ty: self.ty(scheme.ty), ..scheme.clone() }
    }

    /// The copy of `part`, unless it is a type that gives way to a definition.
    fn part(&mut self, part: Part) -> Option<Part> {
        Some(match part {
            Part::Value(id) => Part::Value(self.value(id)),
            Part::Type(id) if self.copies.definitions.contains_key(&id) => return None,
            Part::Type(id) => Part::Type(self.abstract_type(id)),
            Part::Functor(id) => Part::Functor(self.functor(id)),
        })
    }

    fn value(&mut self, id: ValueId) -> ValueId {
        let Some(nested) = self.relocate(Part::Value(id)) else { return id };
        if let Some(&copy) = self.copies.values.get(&id) {
            return copy;
        }
        let Value { ref name, span, home, ref scheme, written, .. } = self.checker.program[id];
        let (name, scheme, kind) =
            (name.clone(), scheme.clone(), ValueKind::Linked(self.link(id, Part::Value)));
        let copy = self.checker.new_value(name, span, scheme.clone(), kind);
        self.copies.values.insert(id, copy);
        let (scheme, written) = (self.scheme(&scheme), written.map(|ty| self.ty(ty)));
        let value = &mut self.checker.program.values[copy];
        (value.scheme, value.written) = (scheme, written);
        nested.rehome(&mut value.home, home);
        if let Some(&same) = self.checker.same_as.get(&id) {
            let same = self.value(same);
            self.checker.same_as.insert(copy, self.checker.original(same));
        }
        copy
    }

    fn abstract_type(&mut self, id: AbstractId) -> AbstractId {
        let Some(nested) = self.relocate(Part::Type(id)) else { return id };
        if let Some(&copy) = self.copies.abstracts.get(&id) {
            return copy;
        }
        let AbstractType { ref name, span, home, liftedness, .. } = self.checker.program[id];
        let (name, kind) = (name.clone(), AbstractKind::Linked(self.link(id, Part::Type)));
        let copy = self.checker.new_abstract(name, span, liftedness, kind);
        nested.rehome(&mut self.checker.program.abstracts[copy].home, home);
        self.copies.abstracts.insert(id, copy);
        copy
    }

    fn functor(&mut self, id: FunctorId) -> FunctorId {
        if let Some(&copy) = self.copies.functors.get(&id) {
            return copy;
        }
        let Some(nested) = self.relocate(Part::Functor(id)) else { return id };
        let Functor { span, home, .. } = self.checker.program[id];
        let copy =
            self.checker.new_functor(span, FunctorKind::Linked(self.link(id, Part::Functor)));
        nested.rehome(&mut self.checker.program.functors[copy].home, home);
        self.copies.functors.insert(id, copy);
        let shape = self.checker.shapes[&id].clone();
        let shape =
            Shape { param: self.signature(&shape.param), result: self.signature(&shape.result) };
        self.checker.shapes.insert(copy, Rc::new(shape));
        copy
    }

    /// Where the copy of `part` belongs, if it gets one.
    fn relocate(&self, part: Part) -> Option<Relocation> {
        let owner = self.checker.program.home(part).owner;
        let is_root = match &self.roots {
            Roots::These(parts) => parts.contains(&part),
            &Roots::Applied(application) => {
                owner == Some(self.checker.program[application].functor)
            }
            Roots::None => false,
        };
        if is_root {
            return Some(Relocation::Here);
        }
        // What a functor owns is reached only through the functor, which is copied first.
        self.copies.functors.get(&owner?).map(|&copy| Relocation::Inside(copy))
    }

    fn link<Id: Copy>(&self, inner: Id, part: fn(Id) -> Part) -> Link<Id> {
        match (&self.roots, self.checker.program.link(part(inner))) {
            (&Roots::Applied(application), _) => Link::Applied { application, inner },
            (Roots::These(roots), Some(Link::Param)) if !roots.contains(&part(inner)) => {
                Link::Param
            }
            _ => Link::Spec,
        }
    }
}

#[derive(Clone, Copy)]
enum Relocation {
    Here,
    Inside(FunctorId),
}

impl Relocation {
    /// A part of a copied functor keeps its key, by which the linker finds the original's part.
    fn rehome<Id>(self, copy: &mut Home<Id>, original: Home<Id>) {
        if let Self::Inside(owner) = self {
            *copy = Home { owner: Some(owner), key: original.key };
        }
    }
}

impl Fold for Copier<'_, '_> {
    fn types(&mut self) -> &mut Types {
        self.checker.types()
    }

    fn forms(&self) -> Has {
        Has::ABSTRACT | Has::VALUE
    }

    fn rewrite_type(&mut self, ty: TypeId) -> TypeId {
        let Type::Abstract(id, args) = self.types()[ty].clone() else {
            return self.inside_type(ty);
        };
        let args = self.args(&args);
        if let Some(definition) = self.copies.definitions.get(&id) {
            return self.checker.program.types.instantiate(definition, &args);
        }
        let id = self.abstract_type(id);
        self.types().intern(Type::Abstract(id, args))
    }

    fn rewrite_size(&mut self, size: SizeId) -> SizeId {
        let Size::Instance(Instance { target: Target::Value(value), args }) =
            self.types()[size].clone()
        else {
            return self.inside_size(size);
        };
        let instance =
            Instance { target: Target::Value(self.value(value)), args: self.args(&args) };
        self.types().size(Size::Instance(instance))
    }
}
