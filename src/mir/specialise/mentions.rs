//! Questions about a piece of code as a whole: what it mentions, and whether it is small.

use std::rc::Rc;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::Specialiser;
use crate::hir::{
    self, Arguments, Binding, ExprId, ExprKind, LoopForm, PatId, PatKind, Size, SizeId, Stmt,
    StmtKind, Target, Type, TypeId, TypeParamId, VarId,
};

/// The most expressions that a small function has.
const SMALL: usize = 24;

/// The variables and type parameters in some code and in its types, those that it binds included.
#[derive(Default)]
pub(super) struct Mentions {
    pub(super) vars: IndexSet<VarId, FxBuildHasher>,
    pub(super) types: IndexSet<TypeParamId, FxBuildHasher>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Node {
    Expr(ExprId),
    Pat(PatId),
    Type(TypeId),
    Size(SizeId),
    Var(VarId),
    Param(TypeParamId),
}

impl Specialiser<'_> {
    /// What the function with this `body` mentions.
    pub(super) fn mentions(&mut self, body: ExprId) -> Rc<Mentions> {
        let code = self.codes.get_mut(&body).expect("the function has been met");
        let find = || {
            let (mut mentions, mut seen) = (Mentions::default(), FxHashSet::default());
            let mut walk = Walk { hir: self.hir, pending: Vec::new() };
            walk.function(code.function);
            while let Some(node) = walk.pending.pop() {
                match node {
                    Node::Var(var) => drop(mentions.vars.insert(var)),
                    Node::Param(param) => drop(mentions.types.insert(param)),
                    _ if seen.insert(node) => walk.expand(node),
                    _ => {}
                }
            }
            Rc::new(mentions)
        };
        code.mentions.get_or_insert_with(find).clone()
    }
}

/// Whether `body` is a few expressions without a loop.
pub(super) fn is_small(hir: &hir::Program, body: ExprId) -> bool {
    let (mut walk, mut count) = (Walk { hir, pending: vec![Node::Expr(body)] }, 0);
    while let Some(node) = walk.pending.pop() {
        let Node::Expr(expr) = node else { continue };
        count += 1;
        if count > SMALL || matches!(hir[expr].kind, ExprKind::Loop(_) | ExprKind::Do(..)) {
            return false;
        }
        walk.expand(node);
    }
    true
}

struct Walk<'a> {
    hir: &'a hir::Program,
    pending: Vec<Node>,
}

impl Walk<'_> {
    /// Adds the parts of `node` to those that are pending.
    fn expand(&mut self, node: Node) {
        let hir = self.hir;
        match node {
            Node::Expr(expr) => {
                self.pending.push(Node::Type(hir[expr].ty));
                self.expr(&hir[expr].kind);
            }
            Node::Pat(pat) => {
                self.pending.push(Node::Type(hir[pat].ty));
                match &hir[pat].kind {
                    PatKind::Wildcard | PatKind::Var(_) | PatKind::Literal(_) => {}
                    PatKind::Record(fields) => {
                        self.add(Node::Pat, fields.iter().map(|field| field.1))
                    }
                    PatKind::Construct(_, payload) => self.add(Node::Pat, payload.iter().copied()),
                    PatKind::Annotated(pat, _) => self.add(Node::Pat, [*pat]),
                }
            }
            Node::Type(ty) => self.ty(&hir[ty]),
            Node::Size(size) => match &hir[size] {
                Size::Var(var) => self.add(Node::Var, [*var]),
                Size::Instance(instance) => self.instance(instance),
                Size::Node(_, parts) => self.add(Node::Size, parts.iter().copied()),
                Size::Type(ty) => self.add(Node::Type, [*ty]),
                Size::Literal(_) | Size::Any | Size::Infer(_) | Size::Written(_) => {}
            },
            Node::Var(_) | Node::Param(_) => {}
        }
    }

    fn add<T>(&mut self, node: fn(T) -> Node, ids: impl IntoIterator<Item = T>) {
        self.pending.extend(ids.into_iter().map(node));
    }

    fn exprs(&mut self, exprs: impl IntoIterator<Item = ExprId>) {
        self.add(Node::Expr, exprs);
    }

    fn expr(&mut self, kind: &ExprKind) {
        match kind {
            ExprKind::Literal(_) | ExprKind::Scalars(_) | ExprKind::Hole => {}
            ExprKind::Var(var) => self.add(Node::Var, [*var]),
            ExprKind::Instance(instance) => self.instance(instance),
            ExprKind::Record(fields) => self.exprs(fields.iter().map(|field| field.1)),
            ExprKind::Construct(_, parts) | ExprKind::Array(parts) | ExprKind::Op(_, parts) => {
                self.exprs(parts.iter().copied());
            }
            ExprKind::Range { start, second, end, .. } => {
                self.exprs([*start, *end].into_iter().chain(*second));
            }
            ExprKind::Access(base, step) => self.exprs(step.operands().chain([*base])),
            ExprKind::Update { source, path, value } => {
                self.exprs(path.iter().flat_map(hir::Step::operands).chain([*source, *value]));
            }
            ExprKind::Apply { function, args, .. } => {
                self.exprs(args.iter().copied().chain([*function]))
            }
            ExprKind::Lambda(function) => self.function(function),
            ExprKind::Let(bindings, body) => {
                bindings.iter().for_each(|binding| self.binding(binding));
                self.exprs([*body]);
            }
            ExprKind::If { condition, then, otherwise } => {
                self.exprs([*condition, *then, *otherwise])
            }
            ExprKind::Match(scrutinee, cases) => {
                self.add(Node::Pat, cases.iter().map(|case| case.0));
                self.exprs(cases.iter().map(|case| case.1).chain([*scrutinee]));
            }
            ExprKind::Loop(looped) => {
                self.add(Node::Pat, [looped.pat]);
                self.form(looped.form);
                self.exprs([looped.init, looped.body]);
            }
            ExprKind::Do(stmts, result) => {
                self.stmts(stmts);
                self.exprs([*result]);
            }
            ExprKind::Ascribe(expr, _)
            | ExprKind::Coerce(expr, _)
            | ExprKind::Attributed(_, expr) => {
                self.exprs([*expr]);
            }
            ExprKind::Assert { condition, body } => self.exprs([*condition, *body]),
        }
    }

    fn function(&mut self, function: &hir::Function) {
        self.add(Node::Pat, function.params.iter().copied());
        self.exprs([function.body]);
    }

    fn binding(&mut self, binding: &Binding) {
        match binding {
            Binding::Value { sizes, pat, value } => {
                self.add(Node::Size, sizes.iter().map(|size| size.1));
                self.pending.extend([Node::Pat(*pat), Node::Expr(*value)]);
            }
            Binding::Function { function, .. } => self.function(function),
        }
    }

    fn form(&mut self, form: LoopForm) {
        match form {
            LoopForm::For { bound: expr, .. } | LoopForm::While(expr) => self.exprs([expr]),
            LoopForm::ForIn { pat, array } => {
                self.pending.extend([Node::Pat(pat), Node::Expr(array)])
            }
        }
    }

    fn stmts(&mut self, stmts: &[Stmt]) {
        for stmt in stmts {
            match &stmt.kind {
                StmtKind::Let(binding) => self.binding(binding),
                StmtKind::Var { value, .. }
                | StmtKind::Assign { value, .. }
                | StmtKind::Return(value) => {
                    self.exprs([*value]);
                }
                StmtKind::Loop(form, body) => {
                    self.form(*form);
                    self.stmts(body);
                }
                StmtKind::If { condition, then, otherwise } => {
                    self.exprs([*condition]);
                    self.stmts(then);
                    self.stmts(otherwise);
                }
                StmtKind::Break | StmtKind::Continue => {}
            }
        }
    }

    fn instance(&mut self, instance: &hir::Instance) {
        if let Target::Local(function) = instance.target {
            self.add(Node::Var, [function]);
        }
        self.arguments(&instance.args);
    }

    fn arguments(&mut self, Arguments { types, sizes }: &Arguments) {
        self.add(Node::Type, types.iter().copied());
        self.add(Node::Size, sizes.iter().copied());
    }

    fn ty(&mut self, ty: &Type) {
        match ty {
            Type::Prim(_) | Type::Infer(_) | Type::Error => {}
            Type::Array(size, row) => self.pending.extend([Node::Size(*size), Node::Type(*row)]),
            Type::Record(fields) => self.add(Node::Type, fields.iter().map(|field| field.1)),
            Type::Sum(variants) => {
                self.add(
                    Node::Type,
                    variants.iter().flat_map(|(_, payload)| payload.iter().copied()),
                );
            }
            Type::Function { result: ty, .. } | Type::Exists(_, ty) | Type::Marked(_, ty) => {
                self.add(Node::Type, [*ty]);
            }
            Type::Param(param) => self.add(Node::Param, [*param]),
            Type::Abstract(_, arguments) => self.arguments(arguments),
        }
    }
}
