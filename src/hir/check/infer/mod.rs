//! The first stage of checking a definition: names and types, but no sizes.
//!
//! This is Hindley-Milner inference over skeletons, the types in which every size is
//! [`crate::hir::Size::Any`]. A type variable may be limited to some scalar types, or to records
//! or sums with certain parts. Only top-level definitions are generalised. The stage builds the
//! HIR as it goes, and leaves it with a skeleton on every expression, pattern and variable.

mod coverage;
mod expr;
mod finish;
mod literal;
mod names;
mod pattern;
mod recursion;
mod statement;
mod unify;
mod written;

use std::ops::Range;
use std::sync::Arc;

use la_arena::Idx;
use rustc_hash::FxHashMap;

use self::literal::PendingLiteral;
use self::names::Locals;
use self::recursion::Recursion;
use self::unify::TypeVar;
use self::written::Context;
use super::Checker;
use super::error::{Problem, Restriction, Role};
use crate::ast;
use crate::diagnostics::Span;
use crate::hir::fold::Hidden;
use crate::hir::{
    Annotation, Arguments, Expr, ExprId, ExprKind, Function, Liftedness, PatId, PatKind, Program,
    Scheme, Type, TypeId, TypeParam, TypeParamId, Types, ValueId, VarId,
};

/// A definition after this stage.
pub(super) struct Typed {
    /// The written size parameters, all the type parameters, and a skeleton.
    pub scheme: Scheme,
    pub function: Function,
    /// The expressions by which it names itself.
    pub recursive_uses: Vec<ExprId>,
    /// Whether neither it nor anything that it mentions has been reported.
    pub is_sound: bool,
    pub start: Start,
}

/// The first nodes of a definition. Finished nodes of the prelude may be among the later ones.
#[derive(Clone, Copy)]
pub(super) struct Start {
    exprs: usize,
    pats: usize,
    vars: usize,
}

impl Start {
    pub(super) fn now(program: &Program) -> Self {
        Self { exprs: program.exprs.len(), pats: program.pats.len(), vars: program.vars.len() }
    }

    pub(super) fn exprs(self, program: &Program) -> impl Iterator<Item = ExprId> + use<> {
        ids(self.exprs..program.exprs.len())
    }

    pub(super) fn pats(self, program: &Program) -> impl Iterator<Item = PatId> + use<> {
        ids(self.pats..program.pats.len())
    }

    pub(super) fn vars(self, program: &Program) -> impl Iterator<Item = VarId> + use<> {
        ids(self.vars..program.vars.len())
    }
}

fn ids<T>(positions: Range<usize>) -> impl Iterator<Item = Idx<T>> {
    positions.map(|position| Idx::from_raw((position as u32).into()))
}

struct Infer<'c, 'a> {
    checker: &'c mut Checker<'a>,
    ast: &'a ast::File,
    vars: Vec<TypeVar>,
    /// How many local functions are around this point.
    level: u32,
    /// The level of each type parameter of a local function.
    param_levels: FxHashMap<TypeParamId, u32>,
    locals: Locals,
    recursion: Option<Recursion>,
    /// Inside the brackets of a written type, the number of locals outside them.
    in_size: Option<usize>,
    literals: Vec<PendingLiteral<'a>>,
    /// Lists of patterns that must cover their type: those of a `match` at its span, or one alone.
    covers: Vec<(Option<Span>, Vec<PatId>)>,
    holes: Vec<ExprId>,
    start: Start,
    is_sound: bool,
}

impl<'a> Checker<'a> {
    /// `itself` is the value that the name of the function means in its body, if not an outer one.
    pub(super) fn infer_definition(
        &mut self,
        function: &'a ast::Function,
        itself: Option<ValueId>,
    ) -> Typed {
        let mut infer = Infer::new(self);
        let written = infer.type_parameters(&function.type_params);
        let (code, ty) =
            infer.function(0, &function.params, function.result, function.body, itself);
        let (function, span) = (code, function.name.span);
        let mut scheme = infer.generalise(Scheme { ty, ..written }, span);
        let recursive_uses = infer.finish_recursion(&function, &scheme);
        let start = infer.start;
        let is_sound = infer.finish(span);
        let is_annotated = |&param: &PatId| self.is_annotated(param);
        let is_written = function.result.is_some() && function.params.iter().all(is_annotated);
        if !is_sound && !is_written {
            scheme = TypeId::ERROR.into();
        }
        Typed { scheme, function, recursive_uses, is_sound, start }
    }

    fn is_annotated(&self, pat: PatId) -> bool {
        match &self.program[pat].kind {
            PatKind::Record(fields) => fields.iter().all(|field| self.is_annotated(field.1)),
            kind => matches!(kind, PatKind::Annotated(..)),
        }
    }

    /// Reads a type that stands outside any expression. Gives its parameters, how lifted it is,
    /// and the type itself unless it has been reported.
    pub(super) fn infer_written(
        &mut self,
        params: &[ast::TypeParam],
        ty: ast::TypeId,
    ) -> (Scheme, Liftedness, Option<Annotation>) {
        let mut infer = Infer::new(self);
        let scheme = infer.type_parameters(params);
        let (annotation, liftedness) = infer.written(ty, Context::Declaration);
        infer.check_sizes_are_used(&scheme.sizes, 0);
        if let Type::Exists(sizes, inner) = infer.types()[annotation.written].clone() {
            infer.check_sizes_are_shown(&sizes, &[inner], Hidden::Count);
        }
        let is_sound = infer.finish(annotation.span);
        (scheme, liftedness, is_sound.then_some(annotation))
    }

    /// The parameters of an abstract type.
    pub(super) fn infer_parameters(&mut self, params: &[ast::TypeParam]) -> Scheme {
        Infer::new(self).type_parameters(params)
    }

    /// The skeletons of the type arguments that give `scheme` the type `expected`.
    pub(super) fn infer_type_arguments(
        &mut self,
        scheme: &Scheme,
        expected: TypeId,
    ) -> Option<Vec<TypeId>> {
        let mut infer = Infer::new(self);
        let (args, ty) = infer.instantiate(scheme, Span::default());
        let expected = infer.types().skeleton(expected);
        infer.unify(ty, expected).ok()?;
        infer.default_variables();
        Some(args.types.iter().map(|&ty| infer.resolve(ty)).collect())
    }
}

impl<'c, 'a> Infer<'c, 'a> {
    fn new(checker: &'c mut Checker<'a>) -> Self {
        Self {
            ast: checker.file(),
            vars: Vec::new(),
            level: 0,
            param_levels: FxHashMap::default(),
            locals: Locals::default(),
            recursion: None,
            in_size: None,
            literals: Vec::new(),
            covers: Vec::new(),
            holes: Vec::new(),
            start: Start::now(&checker.program),
            is_sound: true,
            checker,
        }
    }

    fn types(&mut self) -> &mut Types {
        self.checker.types()
    }

    fn report(&mut self, span: Span, problem: Problem) {
        self.is_sound &= problem.is_warning();
        self.checker.report(span, problem);
    }

    /// The type of something that has been reported.
    fn broken(&mut self) -> TypeId {
        self.is_sound = false;
        TypeId::ERROR
    }

    fn alloc(&mut self, kind: ExprKind, ty: TypeId, span: Span) -> ExprId {
        self.checker.program.exprs.alloc(Expr { kind, ty, span })
    }

    fn type_of(&self, expr: ExprId) -> TypeId {
        self.checker.program[expr].ty
    }

    fn span_of(&self, expr: ExprId) -> Span {
        self.checker.program[expr].span
    }

    /// Brings written parameters into scope. The type of the scheme means nothing.
    fn type_parameters(&mut self, params: &[ast::TypeParam]) -> Scheme {
        let (first_local, first_type) = (self.locals.len(), self.locals.types.len());
        let (mut types, mut sizes) = (Vec::new(), Vec::new());
        for param in params {
            match param {
                ast::TypeParam::Size(name) => sizes.push(self.declare_size(name, first_local)),
                &ast::TypeParam::Type(ast::Name { ref text, span }, liftedness) => {
                    let program = &mut self.checker.program;
                    let id = program.type_params.alloc(TypeParam {
                        name: text.clone(),
                        liftedness,
                        span,
                    });
                    if let Some(&(_, first)) =
                        self.locals.types[first_type..].iter().find(|pair| pair.0 == *text)
                    {
                        let first = program[first].span;
                        self.report(span, Problem::Duplicate { name: text.clone(), first });
                    }
                    self.param_levels.insert(id, self.level);
                    self.locals.types.push((text.clone(), id));
                    types.push(id);
                }
            }
        }
        Scheme { types: types.into(), sizes: sizes.into(), ty: TypeId::UNIT }
    }

    /// Reads a function, whose size parameters are the locals from `first` on, and takes those
    /// out of scope. `itself` is the value that it defines, which its body may call.
    fn function(
        &mut self,
        first: usize,
        params: &[ast::PatId],
        result: Option<ast::TypeId>,
        body: ast::ExprId,
        itself: Option<ValueId>,
    ) -> (Function, TypeId) {
        let params = params.iter().map(|&param| {
            let ty = self.fresh(self.ast[param].span);
            self.irrefutable(param, ty, first)
        });
        let params: Box<[PatId]> = params.collect();
        let context = if params.is_empty() { Context::Annotation } else { Context::Result };
        let result = result.map(|ty| self.written(ty, context).0);
        let result_type = match &result {
            Some(annotation) => self.types().skeleton(annotation.written),
            None => self.fresh(self.ast[body].span),
        };
        let param_types: Vec<_> =
            params.iter().map(|&param| self.checker.program[param].ty).collect();
        let ty = self.checker.curried(param_types.into_iter(), result_type);
        if let Some(value) = itself.filter(|_| !params.is_empty()) {
            self.recursion = Some(Recursion::new(value, ty));
        }
        let role =
            result.as_ref().map_or(Role::RecursiveResult, |written| Role::Result(written.span));
        let body = self.check(body, result_type, role);
        self.leave(first);
        (Function { params, result, body }, ty)
    }

    /// A use of `scheme`: a type variable for each type parameter, and the skeleton with them.
    fn instantiate(&mut self, scheme: &Scheme, span: Span) -> (Arguments, TypeId) {
        let skeleton = self.types().skeleton(scheme.ty);
        if scheme.types.is_empty() {
            return (Arguments::default(), skeleton);
        }
        let types = scheme.types.iter().map(|&param| {
            let TypeParam { name, liftedness, .. } = &self.checker.program[param];
            let restriction = Restriction::Param(name.clone(), *liftedness);
            self.fresh_with(restriction, span)
        });
        let args = Arguments { types: types.collect(), sizes: Arc::default() };
        let ty = self.types().instantiate(&Scheme { ty: skeleton, ..scheme.clone() }, &args);
        (args, ty)
    }
}
