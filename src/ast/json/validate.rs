//! Checks that a tree which did not come from the parser keeps the invariants of `ast`.

use std::any::TypeId as Kind;

use rustc_hash::FxHashSet;

use crate::ast::lexer::{Token, tokenize};
use crate::ast::*;
use crate::diagnostics::{FileId, Span};

pub(super) fn validate(file: &File, source: &str) -> Checked {
    let seen = FxHashSet::default();
    let mut walk = Walk { file, source, seen, height: 0, is_in_loop: false };
    // The loader follows every import, whether or not a declaration refers to it.
    file.imports.values().try_for_each(|import| walk.span(import.span))?;
    file.decls.check(&mut walk)
}

type Checked = Result<(), String>;

struct Walk<'a> {
    file: &'a File,
    source: &'a str,
    seen: FxHashSet<(Kind, usize)>,
    height: u32,
    is_in_loop: bool,
}

impl Walk<'_> {
    fn span(&self, span: Span) -> Checked {
        let problem =
            || format!("the span [{}, {}] is not a part of the source", span.start, span.end);
        self.source.get(span.range()).map(drop).ok_or_else(problem)
    }

    fn node<T: Check + 'static>(&mut self, arena: &str, nodes: &Nodes<T>, id: Id<T>) -> Checked {
        let index = id.index();
        let node = nodes.get(id).ok_or_else(|| format!("`{arena}` has no element {index}"))?;
        if !self.seen.insert((Kind::of::<T>(), index)) {
            return Err(format!("element {index} of `{arena}` contains itself, or is used twice"));
        }
        self.height += 1;
        require(self.height <= MAX_HEIGHT + MAX_NESTING, "it nests too deeply")?;
        node.check(self)?;
        self.height -= 1;
        Ok(())
    }

    fn with_loop(&mut self, is_in_loop: bool, stmts: &Vec<StmtId>) -> Checked {
        let outer = std::mem::replace(&mut self.is_in_loop, is_in_loop);
        stmts.check(self)?;
        self.is_in_loop = outer;
        Ok(())
    }
}

fn require(holds: bool, problem: &str) -> Checked {
    if holds { Ok(()) } else { Err(problem.into()) }
}

trait Check {
    fn check(&self, walk: &mut Walk<'_>) -> Checked;
}

/// A list that must not be empty, with the name of its field.
struct AtLeastOne<'a, T>(&'a str, &'a Vec<T>);

/// The components of a tuple.
struct NotOne<'a, T>(&'a Vec<T>);

/// Checks each part in turn.
macro_rules! parts {
    ($walk:ident $(, $part:expr)*) => {{
        $($part.check($walk)?;)*
        Ok(())
    }};
}

/// Implements `Check` for records whose fields are all checked alike.
macro_rules! records {
    ($($record:ty { $($field:ident),* })*) => {$(
        impl Check for $record {
            fn check(&self, walk: &mut Walk<'_>) -> Checked {
                parts!(walk $(, self.$field)*)
            }
        }
    )*};
}

records! {
    Attr { name, args }
    Binding { kind, span }
    Decl { kind, attrs, span }
    Expr { kind, span }
    Function { name, type_params, params, result, body }
    Import { span }
    ModuleExpr { kind, span }
    ModuleParam { name, signature }
    Pat { kind, span }
    QualName { qualifiers, name }
    Signature { kind, span }
    Size { expr, span }
    Spec { kind, attrs, span }
    Stmt { kind, span }
    Type { kind, span }
    TypeBinding { name, params, definition }
}

/// Implements `Check` for enums, with the parts of each variant.
macro_rules! variants {
    ($($sum:ident { $($variant:pat => [$($part:expr),*],)* })*) => {$(
        impl Check for $sum {
            fn check(&self, walk: &mut Walk<'_>) -> Checked {
                match self {
                    $($variant => parts!(walk $(, $part)*),)*
                }
            }
        }
    )*};
}

variants! {
    DeclKind {
        Self::Def(function) | Self::Entry(function) => [function],
        Self::Type(binding) => [binding],
        Self::Module { name, params, signature, body } => [name, params, signature, body],
        Self::Signature { name, signature } => [name, signature],
        Self::Open(module) => [module],
        Self::Import(import) => [import],
    }
    ModuleExprKind {
        Self::Name(name) => [name],
        Self::Import(import) => [import],
        Self::Decls(decls) => [decls],
        Self::Apply { function, arg } => [function, arg],
        Self::Ascribe { module, signature } => [module, signature],
        Self::Lambda { param, result, body } => [param, result, body],
    }
    SignatureKind {
        Self::Name(name) => [name],
        Self::Specs(specs) => [specs],
        Self::With { base, name, params, definition } => [base, name, params, definition],
        Self::Arrow { name, param, result } => [name, param, result],
    }
    SpecKind {
        Self::Val { name, type_params, ty } => [name, type_params, ty],
        Self::AbstractType { name, params, .. } => [name, params],
        Self::Type(binding) => [binding],
        Self::Module { name, signature } => [name, signature],
        Self::Include(signature) => [signature],
    }
    TypeKind {
        Self::Name { name, args } => [name, args],
        Self::Array { size, element } => [size, element],
        Self::Tuple(components) => [NotOne(components)],
        Self::Record(fields) => [fields],
        Self::Sum(constructors) => [AtLeastOne("sum", constructors)],
        Self::Function { name, param, result } => [name, param, result],
        Self::Exists { sizes, body } => [AtLeastOne("sizes", sizes), body],
        Self::Unique(ty) | Self::Aliasing(ty) => [ty],
    }
    TypeArg {
        Self::Size(size) => [size],
        Self::Type(ty) => [ty],
    }
    TypeParam {
        Self::Size(name) | Self::Type(name, _) => [name],
    }
    PatKind {
        Self::Wildcard | Self::Literal(_) => [],
        Self::Name(name) => [name],
        Self::Tuple(components) => [NotOne(components)],
        Self::Record(fields) => [fields],
        Self::Constructor { name, payload } => [name, payload],
        Self::Ascribe { pat, ty } => [pat, ty],
        Self::Attributed { attr, pat } => [attr, pat],
    }
    ExprKind {
        Self::Literal(_) | Self::String(_) | Self::Hole => [],
        Self::Name(name) => [name],
        Self::Tuple(components) => [NotOne(components)],
        Self::Record(fields) => [fields],
        Self::Array(elements) => [elements],
        Self::Range { start, second, end, .. } => [start, second, end],
        Self::Constructor { name, payload } => [name, payload],
        Self::Access { base, step } => [base, step],
        Self::Update { base, path, value } => [base, AtLeastOne("path", path), value],
        Self::Apply { function, args } => [function, AtLeastOne("args", args)],
        Self::Binary { op, left, right } => [op, left, right],
        Self::Negate(operand) | Self::Not(operand) => [operand],
        Self::LeftSection { op, left } => [op, left],
        Self::RightSection { op, right } => [op, right],
        Self::AccessSection(path) => [AtLeastOne("access_section", path)],
        Self::Lambda { params, result, body } => [AtLeastOne("params", params), result, body],
        Self::Ascribe { expr, ty } | Self::Coerce { expr, ty } => [expr, ty],
        Self::Let { bindings, body } => [AtLeastOne("bindings", bindings), body],
        Self::If { condition, then, otherwise } => [condition, then, otherwise],
        Self::Match { scrutinee, cases } => [scrutinee, AtLeastOne("cases", cases)],
        Self::Loop { pat, init, form, body } => [pat, init, form, body],
        Self::Do { stmts, result } => [Block(stmts), result],
        Self::Assert { condition, body } => [condition, body],
        Self::Open { module, body } => [module, body],
        Self::Attributed { attr, expr } => [attr, expr],
    }
    Step {
        Self::Field(field) => [field],
        Self::Index(subscripts) => [subscripts],
    }
    Subscript {
        Self::At(index) => [index],
        Self::Slice { start, end, stride } => [start, end, stride],
    }
    LoopForm {
        Self::For { counter, bound } => [counter, bound],
        Self::ForIn { pat, array } => [pat, array],
        Self::While(condition) => [condition],
    }
}

/// The statements of a `do` block, which no jump leaves.
struct Block<'a>(&'a Vec<StmtId>);

impl Check for Block<'_> {
    fn check(&self, walk: &mut Walk<'_>) -> Checked {
        walk.with_loop(false, self.0)
    }
}

impl Check for BindingKind {
    fn check(&self, walk: &mut Walk<'_>) -> Checked {
        match self {
            Self::Value { sizes, pat, value } => parts!(walk, sizes, pat, value),
            Self::Function(function) => {
                require(!function.params.is_empty(), "a local function has no parameters")?;
                function.check(walk)
            }
            Self::Update { name, path, value } => {
                parts!(walk, name, AtLeastOne("path", path), value)
            }
        }
    }
}

impl Check for StmtKind {
    fn check(&self, walk: &mut Walk<'_>) -> Checked {
        match self {
            Self::Let(binding) => binding.check(walk),
            Self::Var { name, ty, value } => parts!(walk, name, ty, value),
            Self::Assign { name, path, value } => parts!(walk, name, path, value),
            Self::Loop { form, body } => form.check(walk).and_then(|()| walk.with_loop(true, body)),
            Self::If { condition, then, otherwise } => parts!(walk, condition, then, otherwise),
            Self::Break | Self::Continue => require(walk.is_in_loop, "a jump is not in a loop"),
            Self::Return(value) => value.check(walk),
        }
    }
}

impl Check for Name {
    fn check(&self, walk: &mut Walk<'_>) -> Checked {
        let only_token = |text: &str| match tokenize(text, FileId::default())[..] {
            [(token, span), _] if span.range().len() == text.len() => Some(token),
            _ => None,
        };
        match only_token(&self.text) {
            Some(Token::Name | Token::Operator | Token::Number | Token::Underscore) => {}
            // A constructor may be spelt like a keyword.
            _ if only_token(&format!("#{}", self.text)) == Some(Token::Constructor) => {}
            _ => return Err(format!("{:?} is not a name", self.text)),
        }
        walk.span(self.span)
    }
}

impl Check for Span {
    fn check(&self, walk: &mut Walk<'_>) -> Checked {
        walk.span(*self)
    }
}

macro_rules! ids {
    ($($arena:ident: $id:ty),*) => {$(
        impl Check for $id {
            fn check(&self, walk: &mut Walk<'_>) -> Checked {
                walk.node(stringify!($arena), &walk.file.$arena, *self)
            }
        }
    )*};
}

ids!(exprs: ExprId, pats: PatId, types: TypeId, stmts: StmtId, imports: ImportId);

impl<T: Check> Check for AtLeastOne<'_, T> {
    fn check(&self, walk: &mut Walk<'_>) -> Checked {
        if self.1.is_empty() {
            Err(format!("the list `{}` is empty", self.0))
        } else {
            self.1.check(walk)
        }
    }
}

impl<T: Check> Check for NotOne<'_, T> {
    fn check(&self, walk: &mut Walk<'_>) -> Checked {
        require(self.0.len() != 1, "a tuple has exactly one component")?;
        self.0.check(walk)
    }
}

impl<T: Check> Check for Vec<T> {
    fn check(&self, walk: &mut Walk<'_>) -> Checked {
        self.iter().try_for_each(|item| item.check(walk))
    }
}

impl<T: Check> Check for Option<T> {
    fn check(&self, walk: &mut Walk<'_>) -> Checked {
        self.iter().try_for_each(|item| item.check(walk))
    }
}

impl<A: Check, B: Check> Check for (A, B) {
    fn check(&self, walk: &mut Walk<'_>) -> Checked {
        parts!(walk, self.0, self.1)
    }
}
