//! The second stage of checking a definition: its sizes.
//!
//! The first stage has left a skeleton on every node. This one walks the HIR, puts a type with
//! sizes in its place, and solves the sizes by unification. A type variable here stands for some
//! way to put sizes into one skeleton. It is taken apart only when something looks inside it, so
//! that until then it can stand for a dependent function type or an existential type as a whole.
//!
//! A clock ticks whenever a variable is made. What a function, a branch or a loop has bound is
//! then whatever was born after its start, and [`hide`] keeps that out of its type. Unification
//! itself ignores scopes: [`causality`] checks at the end that each size is known where needed.

mod causality;
mod expr;
mod function;
mod hide;
mod loops;
mod polynomial;
mod section;
mod statement;
mod term;
mod unify;
mod variables;

use rustc_hash::FxHashMap;

use self::statement::Resizable;
use self::variables::{SizeVar, Sort, TypeVar};
use super::Checker;
use super::error::{Origin, Problem, Source};
use super::infer::{Start, Typed};
use crate::diagnostics::Span;
use crate::hir::fold::{Fold, Hidden};
use crate::hir::intern::Has;
use crate::hir::show::Show;
use crate::hir::{
    Annotation, Arguments, ExprId, ExprKind, Instance, Name, NewSize, Scheme, Size, SizeId, Target,
    Type, TypeId, Types, ValueId, ValueKind, VarId,
};

/// The sizes of its parameters that a function may change when it calls itself.
#[derive(Clone, Copy)]
pub(super) enum Changing {
    /// Those that it declares. The body may still decide the others, or make them equal.
    NamedSizes,
    /// Also those without a name, which the body must then take as they come.
    AllSizes,
}

struct Sizer<'c, 'a> {
    checker: &'c mut Checker<'a>,
    clock: u32,
    type_vars: Vec<TypeVar>,
    size_vars: Vec<SizeVar>,
    /// The size variables in the order in which they were solved, to take back a failed attempt.
    trail: Vec<u32>,
    /// The joins that are being made equal to a size, each with that size.
    deciding: Vec<(u32, SizeId)>,
    /// Every variable of the definition, but not the names that types bind.
    vars: FxHashMap<VarId, Bound>,
    /// The local functions, and the definition itself if it is recursive.
    functions: FxHashMap<Target, Callable>,
    resizable: FxHashMap<VarId, Resizable>,
    /// For each stretch in which a resizable `var` keeps its sizes, whether it is read.
    stretches: Vec<bool>,
    /// Whether a solution may mention a size that differs from call to call.
    allows_varying: bool,
    is_sound: bool,
}

#[derive(Clone, Copy)]
struct Bound {
    born: u32,
    source: Source,
    meaning: Meaning,
}

/// What a variable stands for in a size.
#[derive(Clone, Copy)]
enum Meaning {
    Itself,
    /// Itself, and this expression outside its `let`.
    Defined(ExprId),
    /// It is the `n` of `let [n] ...`, another name for this size.
    Size(SizeId),
    /// Nothing, because it is a `var`.
    Mutable,
}

struct Callable {
    scheme: Scheme,
    /// The number of its written parameters.
    arity: usize,
    /// The skeletons of the type parameters that this stage has added after the written ones.
    added: Vec<TypeId>,
    /// Whether a size may call it.
    is_pure: bool,
}

impl Checker<'_> {
    /// Puts the sizes into a definition and gives its type, unless it reports something.
    pub(super) fn size_definition(
        &mut self,
        value: ValueId,
        typed: &Typed,
        changing: Changing,
    ) -> Option<Scheme> {
        let mut sizer = Sizer::new(self);
        let itself = (!typed.recursive_uses.is_empty()).then_some((value, changing));
        let since = sizer.clock;
        let scheme = sizer.named_function(&typed.scheme, &typed.function, itself);
        let scheme = sizer.generalise(scheme, since);
        sizer.complete_recursion(&typed.recursive_uses, &scheme);
        sizer.check_causality(&scheme, &typed.function);
        let span = sizer.checker.program[value].span;
        let scheme = Scheme { ty: sizer.finish(typed.start, scheme.ty, span)?, ..scheme };
        self.name_unknown_sizes(value, scheme)
    }

    /// Gives the unknown sizes of a constant names, so that all its uses have the same.
    fn name_unknown_sizes(&mut self, constant: ValueId, scheme: Scheme) -> Option<Scheme> {
        let Type::Exists(vars, ty) = self.program[scheme.ty].clone() else { return Some(scheme) };
        let (name, span) = (self.program[constant].name.clone(), self.program[constant].span);
        if !scheme.sizes.is_empty() {
            self.report(span, Problem::PolymorphicConstant { name });
            return None;
        }
        if !scheme.types.is_empty() {
            return Some(scheme);
        }
        let sizes = vars.iter().map(|&var| {
            let name = format!("size of {name}").into();
            let value = self.new_value(name, span, TypeId::I64.into(), ValueKind::SizeOf(constant));
            let instance = Instance { target: Target::Value(value), args: Arguments::default() };
            (var, self.types().size(Size::Instance(instance)))
        });
        let sizes: Vec<_> = sizes.collect();
        Some(self.types().substitute(ty, &sizes).into())
    }

    /// The type, with its marks, that an annotation outside any expression stands for.
    pub(super) fn size_written(&mut self, annotation: &Annotation, start: Start) -> Option<TypeId> {
        if !self.program.types.has(annotation.written, Has::WRITTEN) {
            return Some(annotation.written);
        }
        let mut sizer = Sizer::new(self);
        let ty = sizer.written(annotation);
        sizer.check_is_known(ty, annotation.span);
        sizer.finish(start, ty, annotation.span)
    }

    /// The arguments that give `scheme` the type `expected`, where `types` are their skeletons.
    pub(super) fn size_arguments(
        &mut self,
        scheme: &Scheme,
        types: &[TypeId],
        expected: TypeId,
    ) -> Option<Arguments> {
        let mut sizer = Sizer::new(self);
        sizer.allows_varying = true;
        let (args, ty) = sizer.instantiate(scheme, types, Span::default());
        sizer.fit(ty, expected).ok()?;
        let args = sizer.settler().args(&args);

        let Sizer { checker, vars, .. } = sizer;
        let types = checker.types();
        let mut varying = Vec::new();
        for ty in &*args.types {
            varying.extend(types.shape(*ty, Hidden::Count));
        }
        varying.extend(&*args.sizes);
        varying.retain(|&size| types.find_var(size, |var| vars.contains_key(&var)).is_some());
        let (params, _) = types.arrows(scheme.ty);
        let is_readable =
            |var| params.iter().any(|&(_, param)| types.shows(param, var, Hidden::Skip));
        if scheme
            .sizes
            .iter()
            .zip(&*args.sizes)
            .any(|(&var, size)| varying.contains(size) && !is_readable(var))
        {
            return None;
        }
        let pairs: Vec<_> = varying.into_iter().map(|size| (size, SizeId::ANY)).collect();
        let args = types.replacing(&pairs).args(&args);
        let mentions_varying = |node| types.find_var(node, |var| vars.contains_key(&var)).is_some();
        let is_closed = !args.nodes().any(mentions_varying);
        is_closed.then_some(args)
    }

    /// Whether two types without parameters to infer are the same.
    pub(super) fn are_same_types(&mut self, a: TypeId, b: TypeId) -> bool {
        let mut sizer = Sizer::new(self);
        let same_skeleton = sizer.types().skeleton(a) == sizer.types().skeleton(b);
        same_skeleton && sizer.fit(a, b).is_ok() && sizer.fit(b, a).is_ok()
    }
}

impl<'c, 'a> Sizer<'c, 'a> {
    fn new(checker: &'c mut Checker<'a>) -> Self {
        Self {
            checker,
            clock: 0,
            type_vars: Vec::new(),
            size_vars: Vec::new(),
            trail: Vec::new(),
            deciding: Vec::new(),
            vars: FxHashMap::default(),
            functions: FxHashMap::default(),
            resizable: FxHashMap::default(),
            stretches: Vec::new(),
            allows_varying: false,
            is_sound: true,
        }
    }

    fn types(&mut self) -> &mut Types {
        self.checker.types()
    }

    fn report(&mut self, span: Span, problem: Problem) {
        self.is_sound = false;
        self.checker.report(span, problem);
    }

    fn type_of(&self, expr: ExprId) -> TypeId {
        self.checker.program[expr].ty
    }

    fn span_of(&self, expr: ExprId) -> Span {
        self.checker.program[expr].span
    }

    fn tick(&mut self) -> u32 {
        self.clock += 1;
        self.clock - 1
    }

    fn bind(&mut self, var: VarId, ty: TypeId, meaning: Meaning) {
        self.checker.program.vars[var].ty = ty;
        let born = self.tick();
        self.vars.insert(var, Bound { born, source: Source::Variable, meaning });
    }

    /// A variable without a name, which stands for something that `span` gives.
    fn invent(&mut self, ty: TypeId, source: Source, span: Span) -> VarId {
        let (var, born) = (self.checker.new_var(Name::default(), ty, span), self.tick());
        self.vars.insert(var, Bound { born, source, meaning: Meaning::Itself });
        var
    }

    /// An unknown size that is read from the value of `expr`.
    fn unknown(&mut self, expr: ExprId, source: Source) -> VarId {
        let var = self.invent(TypeId::I64, source, self.span_of(expr));
        self.learns(expr, NewSize::Shape(var));
        var
    }

    fn learns(&mut self, expr: ExprId, size: NewSize) {
        let sizes = self.checker.program.new_sizes.entry(expr).or_default();
        if !sizes.contains(&size) {
            sizes.push(size);
        }
    }

    /// Where a size that has no parts comes from.
    fn origin(&self, size: SizeId, show: &mut Show) -> Option<Origin> {
        let program = &self.checker.program;
        let of_var = |var| {
            (self.vars.get(&var).map_or(Source::Variable, |bound| bound.source), program[var].span)
        };
        let (source, span) = match program[size] {
            Size::Var(var) => of_var(var),
            Size::Infer(var) => match self.size_vars[var as usize] {
                SizeVar { sort: Sort::Join { var, .. }, .. } => of_var(var),
                SizeVar { span, .. } => (Source::Anonymous, span),
            },
            Size::Instance(Instance { target: Target::Value(value), .. })
                if program[value].scheme.ty == TypeId::I64 =>
            {
                (Source::Constant, program[value].span)
            }
            _ => return None,
        };
        (span != Span::default()).then(|| Origin { size: show.size(size), source, span })
    }

    /// Writes the final types into the nodes from `start` on, and gives that of `ty`.
    fn finish(mut self, start: Start, ty: TypeId, span: Span) -> Option<TypeId> {
        if !self.is_sound {
            return None;
        }
        for id in start.exprs(&self.checker.program) {
            self.finish_expr(id);
        }
        for id in start.pats(&self.checker.program) {
            let ty = self.checker.program[id].ty;
            let ty = self.settler().ty(ty);
            self.checker.program.pats[id].ty = ty;
        }
        for id in start.vars(&self.checker.program) {
            let ty = self.checker.program[id].ty;
            let ty = self.settler().ty(ty);
            self.checker.program.vars[id].ty = ty;
        }
        let ty = self.settler().ty(ty);
        let overflowed = self.types().overflowed;
        self.checker.report_overflow(span);
        (!overflowed).then_some(ty)
    }

    fn finish_expr(&mut self, id: ExprId) {
        let ty = self.type_of(id);
        let ty = self.settler().ty(ty);
        let mut kind = std::mem::replace(&mut self.checker.program.exprs[id].kind, ExprKind::Hole);
        match &mut kind {
            ExprKind::Instance(instance) => instance.args = self.settler().args(&instance.args),
            ExprKind::Let(bindings, _) => {
                bindings.iter_mut().for_each(|binding| self.finish_binding(binding))
            }
            ExprKind::Do(stmts, _) => self.finish_statements(stmts),
            _ => {}
        }
        let expr = &mut self.checker.program.exprs[id];
        (expr.kind, expr.ty) = (kind, ty);
        let Some(mut sizes) = self.checker.program.new_sizes.remove(&id) else { return };
        sizes.retain(|size| match size {
            NewSize::Value(size) => {
                *size = self.settler().size(*size);
                true
            }
            // Branches may have turned out to agree.
            NewSize::Shape(var) => self.checker.program.types.shows(ty, *var, Hidden::Count),
        });
        self.checker.program.new_sizes.insert(id, sizes);
    }
}
