//! Prints a syntax tree as source code that parses to the same tree.
//!
//! Every compound operand is in parentheses, so the dump shows how the source was grouped.

use std::fmt::{self, Display, Formatter, from_fn};

use itertools::Itertools;

use super::*;

impl Display for File {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if self.fresh_results {
            writeln!(f, "#![results(fresh)]")?;
        }
        let printer = Printer { file: self, depth: 0 };
        self.decls.iter().try_for_each(|decl| writeln!(f, "{}", printer.decl(decl)))
    }
}

impl Display for Attr {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match &self.args[..] {
            [] => self.name.fmt(f),
            args => write!(f, "{}({})", self.name, args.iter().format(", ")),
        }
    }
}

impl Display for TypeParam {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Size(name) => write!(f, "[{name}]"),
            Self::Type(name, liftedness) => write!(f, "'{}{name}", liftedness.mark()),
        }
    }
}

#[derive(Clone, Copy)]
struct Printer<'a> {
    file: &'a File,
    /// The indentation of the current line.
    depth: usize,
}

impl Printer<'_> {
    fn indented(self) -> Self {
        Self { depth: self.depth + 1, ..self }
    }

    fn newline(self) -> String {
        format!("\n{}", "  ".repeat(self.depth))
    }

    /// Items in braces, one to a line.
    fn block(self, items: impl Iterator<Item: Display> + Clone) -> impl Display {
        from_fn(move |f| {
            let lines = each(self.indented().newline(), items.clone());
            write!(f, "{{{lines}{}}}", self.newline())
        })
    }

    fn decl(self, decl: &Decl) -> impl Display {
        from_fn(move |f| {
            write!(f, "{}{}", attrs(&decl.attrs), if decl.is_local { "local " } else { "" })?;
            match &decl.kind {
                DeclKind::Def(function) => write!(f, "def {}", self.function(function)),
                DeclKind::Entry(function) => write!(f, "entry {}", self.function(function)),
                DeclKind::Type(binding) => self.type_binding(binding).fmt(f),
                DeclKind::Module { name, params, signature, body } => {
                    let params = each(" ", params.iter().map(|param| self.module_param(param)));
                    let signature = each(" : ", signature.iter().map(|it| self.signature(it)));
                    write!(f, "module {name}{params}{signature} = {}", self.module(body))
                }
                DeclKind::Signature { name, signature } => {
                    write!(f, "module type {name} = {}", self.signature(signature))
                }
                DeclKind::Open(module) => write!(f, "open {}", self.module(module)),
                DeclKind::Import(import) => {
                    write!(f, "import {}", quoted(&self.file[*import].path))
                }
            }
        })
    }

    fn function(self, function: &Function) -> impl Display {
        from_fn(move |f| {
            let Function { name, type_params, params, result, body } = function;
            let (type_params, params) = (each(" ", type_params), self.pats(params));
            let result = each(" : ", result.map(|ty| self.ty(ty)));
            write!(f, "{}{type_params}{params}{result} ={}", prefix(name), self.body(*body))
        })
    }

    fn type_binding(self, binding: &TypeBinding) -> impl Display {
        let TypeBinding { name, liftedness, params, definition } = binding;
        format!("type{} {name}{} = {}", liftedness.mark(), each(" ", params), self.ty(*definition))
    }

    fn module_param(self, param: &ModuleParam) -> impl Display {
        format!("({}: {})", param.name, self.signature(&param.signature))
    }

    fn module(self, module: &ModuleExpr) -> impl Display {
        from_fn(move |f| match &*module.kind {
            ModuleExprKind::Name(name) => name.fmt(f),
            ModuleExprKind::Import(import) => {
                write!(f, "(import {})", quoted(&self.file[*import].path))
            }
            ModuleExprKind::Decls(decls) => {
                self.block(decls.iter().map(|decl| self.indented().decl(decl))).fmt(f)
            }
            ModuleExprKind::Apply { function, arg } => {
                write!(f, "({} {})", self.module(function), self.module(arg))
            }
            ModuleExprKind::Ascribe { module, signature } => {
                write!(f, "({} : {})", self.module(module), self.signature(signature))
            }
            ModuleExprKind::Lambda { param, result, body } => {
                let result = each(" : ", result.iter().map(|result| self.signature(result)));
                write!(f, "(\\{}{result} -> {})", self.module_param(param), self.module(body))
            }
        })
    }

    fn signature(self, signature: &Signature) -> impl Display {
        from_fn(move |f| match &*signature.kind {
            SignatureKind::Name(name) => name.fmt(f),
            SignatureKind::Specs(specs) => {
                self.block(specs.iter().map(|spec| self.indented().spec(spec))).fmt(f)
            }
            SignatureKind::With { base, name, params, definition } => {
                let (base, params) = (self.signature(base), each(" ", params));
                write!(f, "({base} with {name}{params} = {})", self.type_atom(*definition))
            }
            SignatureKind::Arrow { name, param, result } => {
                let (param, result) = (self.signature(param), self.signature(result));
                match name {
                    Some(name) => write!(f, "(({name}: {param}) -> {result})"),
                    None => write!(f, "({param} -> {result})"),
                }
            }
        })
    }

    fn spec(self, spec: &Spec) -> impl Display {
        from_fn(move |f| {
            attrs(&spec.attrs).fmt(f)?;
            match &spec.kind {
                SpecKind::Val { name, type_params, ty } => {
                    write!(f, "val {}{} : {}", prefix(name), each(" ", type_params), self.ty(*ty))
                }
                SpecKind::AbstractType { name, liftedness, params } => {
                    write!(f, "type{} {name}{}", liftedness.mark(), each(" ", params))
                }
                SpecKind::Type(binding) => self.type_binding(binding).fmt(f),
                SpecKind::Module { name, signature } => {
                    write!(f, "module {name} : {}", self.signature(signature))
                }
                SpecKind::Include(signature) => write!(f, "include {}", self.signature(signature)),
            }
        })
    }

    fn ty(self, ty: TypeId) -> impl Display {
        from_fn(move |f| match &self.file[ty].kind {
            TypeKind::Name { name, args } => {
                name.fmt(f)?;
                args.iter().try_for_each(|arg| match arg {
                    TypeArg::Size(size) => write!(f, " {}", self.size(size)),
                    TypeArg::Type(ty) => write!(f, " {}", self.type_atom(*ty)),
                })
            }
            TypeKind::Array { size, element } => {
                write!(f, "{}{}", self.size(size), self.element(*element))
            }
            TypeKind::Tuple(components) => tuple(components, |ty| self.ty(ty)).fmt(f),
            TypeKind::Record(fields) => record(fields, ":", |ty| self.ty(ty)).fmt(f),
            TypeKind::Sum(constructors) => {
                let constructors = constructors.iter().map(|(name, payload)| {
                    format!("#{name}{}", each(" ", payload.iter().map(|&ty| self.type_atom(ty))))
                });
                constructors.format(" | ").fmt(f)
            }
            TypeKind::Function { name, param, result } => match name {
                Some(name) => write!(f, "({name}: {}) -> {}", self.ty(*param), self.ty(*result)),
                None => write!(f, "{} -> {}", self.type_atom(*param), self.ty(*result)),
            },
            TypeKind::Exists { sizes, body } => {
                write!(f, "?[{}].{}", sizes.iter().format("]["), self.ty(*body))
            }
            TypeKind::Unique(ty) => write!(f, "*{}", self.element(*ty)),
            TypeKind::Aliasing(ty) => write!(f, "@{}", self.element(*ty)),
        })
    }

    fn size(self, size: &Size) -> impl Display {
        format!("[{}]", each("", size.expr.map(|expr| self.expr(expr))))
    }

    /// A type after `[n]`, `*` or `@`.
    fn element(self, ty: TypeId) -> impl Display {
        from_fn(move |f| match self.file[ty].kind {
            TypeKind::Array { .. } => self.ty(ty).fmt(f),
            _ => self.type_atom(ty).fmt(f),
        })
    }

    fn type_atom(self, ty: TypeId) -> impl Display {
        let is_atom = match &self.file[ty].kind {
            TypeKind::Name { args, .. } => args.is_empty(),
            kind => matches!(kind, TypeKind::Tuple(_) | TypeKind::Record(_)),
        };
        grouped(is_atom, self.ty(ty))
    }

    fn pat(self, pat: PatId) -> impl Display {
        from_fn(move |f| match &self.file[pat].kind {
            PatKind::Wildcard => f.write_str("_"),
            PatKind::Name(name) => prefix(name).fmt(f),
            PatKind::Literal(literal) => grouped(!is_negative(literal), literal).fmt(f),
            PatKind::Tuple(components) => tuple(components, |pat| self.pat(pat)).fmt(f),
            PatKind::Record(fields) => record(fields, " =", |pat| self.pat(pat)).fmt(f),
            PatKind::Constructor { name, payload } => write!(f, "(#{name}{})", self.pats(payload)),
            PatKind::Ascribe { pat, ty } => write!(f, "({}: {})", self.pat(*pat), self.ty(*ty)),
            PatKind::Attributed { attr, pat } => write!(f, "(#[{attr}] {})", self.pat(*pat)),
        })
    }

    fn pats(self, pats: &[PatId]) -> impl Display {
        each(" ", pats.iter().map(move |&pat| self.pat(pat)))
    }

    fn expr(self, expr: ExprId) -> impl Display {
        let atom = move |expr: &ExprId| self.atom(*expr);
        from_fn(move |f| match &self.file[expr].kind {
            ExprKind::Literal(literal) => literal.fmt(f),
            ExprKind::String(text) => quoted(text).fmt(f),
            ExprKind::Name(name) => grouped(!is_symbol(&name.name), name).fmt(f),
            ExprKind::Hole => f.write_str("???"),
            ExprKind::Tuple(components) => tuple(components, |expr| self.expr(expr)).fmt(f),
            ExprKind::Record(fields) => record(fields, " =", |expr| self.expr(expr)).fmt(f),
            ExprKind::Array(elements) => {
                write!(f, "[{}]", elements.iter().map(|&expr| self.expr(expr)).format(", "))
            }
            ExprKind::Range { start, second, end, kind } => {
                let dots = match kind {
                    RangeKind::Inclusive => "...",
                    RangeKind::UpTo => "..<",
                    RangeKind::DownTo => "..>",
                };
                write!(
                    f,
                    "{}{}{dots}{}",
                    atom(start),
                    each("..", second.iter().map(atom)),
                    atom(end)
                )
            }
            ExprKind::Constructor { name, payload } => {
                write!(f, "#{name}{}", each(" ", payload.iter().map(atom)))
            }
            ExprKind::Access { base, step } => {
                // Without parentheses, a field would join the name or the number before it.
                let joins = match (&self.file[*base].kind, step) {
                    (ExprKind::Name(_), Step::Field(field)) => field.text.parse::<u32>().is_err(),
                    (kind, _) => matches!(kind, ExprKind::Literal(_)),
                };
                write!(
                    f,
                    "{}{}",
                    grouped(!joins, atom(base)),
                    self.path(std::slice::from_ref(step))
                )
            }
            ExprKind::Update { base, path, value } => {
                let path = self.path(path).to_string();
                write!(f, "{} with {} = {}", atom(base), path.trim_start_matches('.'), atom(value))
            }
            ExprKind::Apply { function, args } => {
                write!(f, "{}{}", atom(function), each(" ", args.iter().map(atom)))
            }
            ExprKind::Binary { op, left, right } => {
                write!(f, "{} {} {}", atom(left), infix(op), atom(right))
            }
            ExprKind::Negate(operand) => match self.file[*operand].kind {
                ExprKind::Literal(_) => write!(f, "-({})", self.expr(*operand)),
                _ => write!(f, "-{}", atom(operand)),
            },
            ExprKind::Not(operand) => write!(f, "!{}", atom(operand)),
            ExprKind::LeftSection { op, left } => write!(f, "({} {})", atom(left), infix(op)),
            ExprKind::RightSection { op, right } => write!(f, "({} {})", infix(op), atom(right)),
            ExprKind::AccessSection(path) => {
                write!(f, "(.{})", self.path(path).to_string().trim_start_matches('.'))
            }
            ExprKind::Lambda { params, result, body } => {
                let params = params.iter().map(|&pat| self.pat(pat)).format(" ");
                let result = each(" : ", result.map(|ty| self.type_atom(ty)));
                write!(f, "\\{params}{result} ->{}", self.body(*body))
            }
            ExprKind::Ascribe { expr, ty } => write!(f, "{} : {}", atom(expr), self.ty(*ty)),
            ExprKind::Coerce { expr, ty } => write!(f, "{} :> {}", atom(expr), self.ty(*ty)),
            ExprKind::Let { bindings, body } => {
                for binding in bindings {
                    write!(f, "{}{}", self.binding(&binding.kind), self.newline())?;
                }
                let is_chain = matches!(self.file[*body].kind, ExprKind::Let { .. });
                write!(f, "in {}", grouped(!is_chain, self.expr(*body)))
            }
            ExprKind::If { condition, then, otherwise } => {
                let (condition, then) = (self.expr(*condition), self.expr(*then));
                write!(f, "if {condition} then {then} else {}", self.expr(*otherwise))
            }
            ExprKind::Match { scrutinee, cases } => {
                write!(f, "match {}", atom(scrutinee))?;
                cases.iter().try_for_each(|(pat, body)| {
                    write!(
                        f,
                        "{}case {} -> {}",
                        self.newline(),
                        self.pat(*pat),
                        self.indented().atom(*body)
                    )
                })
            }
            ExprKind::Loop { pat, init, form, body } => {
                let (pat, init) = (self.pat(*pat), each(" = ", init.iter().map(atom)));
                write!(f, "loop {pat}{init} {}{}", self.loop_form(form), self.body(*body))
            }
            ExprKind::Do { stmts, result } => {
                let inner = self.indented();
                let lines = stmts.iter().map(|&stmt| inner.stmt(stmt).to_string());
                // Always in parentheses, because a name such as `var` would start a statement.
                write!(f, "do {}", self.block(lines.chain([format!("({})", inner.expr(*result))])))
            }
            ExprKind::Assert { condition, body } => {
                write!(f, "assert {} {}", atom(condition), atom(body))
            }
            ExprKind::Open { module, body } => write!(f, "{module}.({})", self.expr(*body)),
            ExprKind::Attributed { attr, expr } => write!(f, "#[{attr}] {}", self.expr(*expr)),
        })
    }

    fn atom(self, expr: ExprId) -> impl Display {
        use ExprKind::*;
        let is_atom = match &self.file[expr].kind {
            Literal(literal) => !is_negative(literal),
            String(_) | Name(_) | Hole | Tuple(_) | Record(_) | Array(_) | Access { .. } => true,
            LeftSection { .. } | RightSection { .. } | AccessSection(_) | Open { .. } => true,
            _ => false,
        };
        from_fn(move |f| grouped(is_atom, self.expr(expr)).fmt(f))
    }

    /// An expression after `=`, `->` or `do`. One of several lines starts on a new line.
    fn body(self, expr: ExprId) -> impl Display {
        from_fn(move |f| match self.file[expr].kind {
            ExprKind::Let { .. } | ExprKind::Match { .. } | ExprKind::Loop { .. } => {
                write!(f, "{}{}", self.indented().newline(), self.indented().expr(expr))
            }
            _ => write!(f, " {}", self.expr(expr)),
        })
    }

    fn path(self, path: &[Step]) -> impl Display {
        let subscript = move |subscript: &Subscript| {
            let part =
                |before, part: Option<ExprId>| each(before, part.map(|expr| self.atom(expr)));
            match *subscript {
                Subscript::At(index) => self.atom(index).to_string(),
                Subscript::Slice { start, end, stride } => {
                    format!("{}:{}{}", part("", start), part("", end), part(":", stride))
                }
            }
        };
        from_fn(move |f| {
            path.iter().try_for_each(|step| match step {
                Step::Field(field) => write!(f, ".{field}"),
                Step::Index(subscripts) => {
                    write!(f, "[{}]", subscripts.iter().map(subscript).format(", "))
                }
            })
        })
    }

    fn binding(self, binding: &BindingKind) -> impl Display {
        from_fn(move |f| match binding {
            BindingKind::Value { sizes, pat, value } => {
                let sizes = sizes.iter().map(|size| format!("[{size}] ")).format("");
                write!(f, "let {sizes}{} ={}", self.pat(*pat), self.body(*value))
            }
            BindingKind::Function(function) => write!(f, "let {}", self.function(function)),
            BindingKind::Update { name, path, value } => {
                write!(f, "let {name}{} ={}", self.path(path), self.body(*value))
            }
        })
    }

    fn loop_form(self, form: &LoopForm) -> impl Display {
        from_fn(move |f| match form {
            LoopForm::For { counter, bound } => {
                write!(f, "for {counter} < {} do", self.atom(*bound))
            }
            LoopForm::ForIn { pat, array } => {
                write!(f, "for {} in {} do", self.pat(*pat), self.atom(*array))
            }
            LoopForm::While(condition) => write!(f, "while {} do", self.atom(*condition)),
        })
    }

    fn stmts(self, stmts: &[StmtId]) -> impl Display {
        self.block(stmts.iter().map(move |&stmt| self.indented().stmt(stmt)))
    }

    fn stmt(self, stmt: StmtId) -> impl Display {
        from_fn(move |f| match &self.file[stmt].kind {
            StmtKind::Let(binding) => write!(f, "{};", self.binding(binding)),
            StmtKind::Var { name, ty, value } => {
                write!(
                    f,
                    "var {name}{} ={};",
                    each(": ", ty.map(|ty| self.ty(ty))),
                    self.body(*value)
                )
            }
            StmtKind::Assign { name, path, value } => {
                write!(f, "{name}{} :={};", self.path(path), self.body(*value))
            }
            StmtKind::Loop { form, body } => {
                write!(f, "{} {}", self.loop_form(form), self.stmts(body))
            }
            StmtKind::If { condition, then, otherwise } => {
                let otherwise =
                    each(" else ", (!otherwise.is_empty()).then(|| self.stmts(otherwise)));
                write!(f, "if {} then {}{otherwise}", self.expr(*condition), self.stmts(then))
            }
            StmtKind::Break => f.write_str("break;"),
            StmtKind::Continue => f.write_str("continue;"),
            StmtKind::Return(value) => write!(f, "return {};", self.expr(*value)),
        })
    }
}

/// Each item with `before` in front of it. It can be printed once.
fn each(before: impl Display, items: impl IntoIterator<Item: Display>) -> impl Display {
    items.into_iter().format_with("", move |item, write| write(&format_args!("{before}{item}")))
}

fn grouped(is_bare: bool, text: impl Display) -> impl Display {
    from_fn(move |f| if is_bare { text.fmt(f) } else { write!(f, "({text})") })
}

fn tuple<T: Copy, D: Display>(components: &[T], show: impl Fn(T) -> D) -> impl Display {
    from_fn(move |f| write!(f, "({})", components.iter().map(|&it| show(it)).format(", ")))
}

fn record<T: Copy, D: Display>(
    fields: &[(Name, T)],
    sign: &str,
    show: impl Fn(T) -> D,
) -> impl Display {
    let field = move |(name, it): &(Name, T)| format!("{name}{sign} {}", show(*it));
    format!("{{{}}}", fields.iter().map(field).format(", "))
}

fn attrs(attrs: &[Attr]) -> impl Display {
    attrs.iter().format_with("", |attr, write| write(&format_args!("#[{attr}] ")))
}

fn is_symbol(name: &Name) -> bool {
    name.text.starts_with(|first: char| first.is_ascii_punctuation() && first != '_')
}

fn is_negative(literal: &Literal) -> bool {
    literal.to_string().starts_with('-')
}

fn prefix(name: &Name) -> impl Display {
    grouped(!is_symbol(name), name)
}

fn infix(op: &QualName) -> String {
    if is_symbol(&op.name) { op.to_string() } else { format!("`{op}`") }
}

fn quoted(text: &str) -> String {
    let escaped = text.chars().map(|character| match character {
        '"' | '\\' | '\n' | '\r' | '\t' => character.escape_default().to_string(),
        _ if character.is_control() => format!("\\{}\\&", u32::from(character)),
        _ => character.into(),
    });
    format!("\"{}\"", escaped.format(""))
}
