//! Prints a program: its definitions, forwards and applications in order, then its entry points.
//!
//! A use of a polymorphic name shows its arguments as `name<sizes, types>`. An expression that
//! makes sizes known is followed by them, as in `filter p xs {d₁}`.

use std::fmt;

use itertools::Itertools;

use super::show::{Show, infix, record};
use super::{
    AbstractKind, Binding, ExprId, ExprKind, Function, Instance, Item, LoopForm, NewSize, Notation,
    Part, PatId, PatKind, Program, RangeKind, Scheme, Size, Step, Stmt, StmtKind, Subscript,
    Target, ValueKind,
};

impl fmt::Display for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.order.iter().try_for_each(|&item| writeln!(f, "{}", self.show_item(item)))?;
        self.entries.iter().try_for_each(|entry| writeln!(f, "entry {}", entry.name))
    }
}

impl Program {
    pub(super) fn show_item(&self, item: Item) -> String {
        Printer { program: self, show: Show::new(self), depth: 1 }.item(item)
    }
}

struct Printer<'a> {
    program: &'a Program,
    show: Show<'a>,
    depth: usize,
}

impl Printer<'_> {
    fn item(&mut self, item: Item) -> String {
        let program = self.program;
        match item {
            Item::Value(id) => {
                let (name, value) = (self.show.target(Target::Value(id)), &program[id]);
                match &value.kind {
                    ValueKind::Definition(definition) => {
                        let signature = self.signature(&name, &value.scheme);
                        format!(
                            "def {signature} ={}{}",
                            self.newline(),
                            self.function(&definition.function)
                        )
                    }
                    ValueKind::Forward { instance, .. } => {
                        format!(
                            "val {} = {}",
                            self.signature(&name, &value.scheme),
                            self.instance(instance)
                        )
                    }
                    _ => unreachable!("an item is a definition or a forward"),
                }
            }
            Item::Application(id) => {
                let mut arguments = program[id].arguments.values().map(|&part| match part {
                    Part::Value(value) => format!("val {}", program[value].name),
                    Part::Type(ty) => match &program[ty].kind {
                        AbstractKind::Defined(scheme) => {
                            let params = self.show.scheme_params(scheme);
                            format!(
                                "type {}{params} = {}",
                                program[ty].name,
                                self.show.ty(scheme.ty)
                            )
                        }
                        _ => unreachable!("the argument for a type is defined"),
                    },
                    Part::Functor(_) => "module".into(),
                });
                format!("apply {{{}}}", arguments.join(", "))
            }
        }
    }

    fn signature(&mut self, name: &str, scheme: &Scheme) -> String {
        format!("{name}{} : {}", self.show.scheme_params(scheme), self.show.ty(scheme.ty))
    }

    fn newline(&self) -> String {
        format!("\n{}", "  ".repeat(self.depth))
    }

    /// What `inside` writes, on a new line that is indented further.
    fn indented(&mut self, inside: impl FnOnce(&mut Self) -> String) -> String {
        self.depth += 1;
        let text = self.newline() + &inside(self);
        self.depth -= 1;
        text
    }

    /// An expression after a keyword: on the same line if it takes only one.
    fn body(&mut self, expr: ExprId) -> String {
        let text = self.indented(|printer| printer.expr(expr));
        if text.trim_start().contains('\n') { text } else { format!(" {}", text.trim_start()) }
    }

    fn function(&mut self, function: &Function) -> String {
        if function.params.is_empty() {
            return self.expr(function.body);
        }
        let params =
            function.params.iter().map(|&param| format!("({})", self.pattern(param))).join(" ");
        format!("\\{params} ->{}", self.body(function.body))
    }

    fn instance(&mut self, Instance { target, args }: &Instance) -> String {
        let mut all =
            args.sizes.iter().map(|&size| format!("[{}]", self.show.size(size))).collect_vec();
        all.extend(args.types.iter().map(|&ty| self.show.ty(ty)));
        let name = self.show.target(*target);
        if all.is_empty() { name } else { format!("{name}<{}>", all.join(", ")) }
    }

    /// A pattern with its type.
    fn pattern(&mut self, pat: PatId) -> String {
        format!("{}: {}", self.bare_pattern(pat), self.show.ty(self.program[pat].ty))
    }

    fn bare_pattern(&mut self, pat: PatId) -> String {
        match &self.program[pat].kind {
            PatKind::Wildcard => "_".into(),
            &PatKind::Var(var) => self.show.var(var),
            PatKind::Literal(value) => value.to_string(),
            PatKind::Record(fields) => record(fields, " = ", |&part| self.bare_pattern(part)),
            PatKind::Construct(name, payload) => {
                format!(
                    "(#{name}{})",
                    payload.iter().map(|&part| format!(" {}", self.bare_pattern(part))).join("")
                )
            }
            &PatKind::Annotated(inner, _) => self.bare_pattern(inner),
        }
    }

    fn atom(&mut self, expr: ExprId) -> String {
        use ExprKind::{Access, Array, Hole, Instance, Literal, Record, Scalars, Var};
        let text = self.expr(expr);
        let is_closed = matches!(
            self.program[expr].kind,
            Literal(_)
                | Scalars(_)
                | Hole
                | Var(_)
                | Instance(_)
                | Record(_)
                | Array(_)
                | Access(..)
        );
        if is_closed && self.program.new_sizes(expr).is_empty() {
            text
        } else {
            format!("({text})")
        }
    }

    fn atoms(&mut self, exprs: &[ExprId]) -> String {
        exprs.iter().map(|&expr| format!(" {}", self.atom(expr))).join("")
    }

    fn expr(&mut self, expr: ExprId) -> String {
        let text = self.bare_expr(expr);
        let mut sizes = self.program.new_sizes(expr).iter().filter_map(|&size| match size {
            NewSize::Shape(var) => Some(self.show.var(var)),
            NewSize::Value(size) => matches!(self.program[size], Size::Var(_))
                .then(|| format!("= {}", self.show.size(size))),
        });
        match sizes.join(", ") {
            sizes if sizes.is_empty() => text,
            sizes => format!("{text} {{{sizes}}}"),
        }
    }

    fn bare_expr(&mut self, expr: ExprId) -> String {
        let program = self.program;
        match &program[expr].kind {
            ExprKind::Literal(value) => value.to_string(),
            ExprKind::Scalars(values) => format!("[{}]", values.iter().join(", ")),
            ExprKind::Hole => "???".into(),
            &ExprKind::Var(var) => self.show.var(var),
            ExprKind::Instance(instance) => self.instance(instance),
            ExprKind::Record(fields) => record(fields, " = ", |&part| self.expr(part)),
            ExprKind::Construct(name, payload) => format!("#{name}{}", self.atoms(payload)),
            ExprKind::Array(elements) => {
                format!("[{}]", elements.iter().map(|&part| self.expr(part)).join(", "))
            }
            &ExprKind::Range { start, second, end, kind } => {
                let (start, second) =
                    (self.atom(start), second.map(|second| format!("..{}", self.atom(second))));
                let dots = match kind {
                    RangeKind::Inclusive => "...",
                    RangeKind::UpTo => "..<",
                    RangeKind::DownTo => "..>",
                };
                format!("{start}{}{dots}{}", second.unwrap_or_default(), self.atom(end))
            }
            ExprKind::Access(base, step) => self.atom(*base) + &self.step(step),
            ExprKind::Update { source, path, value } => {
                let (source, path) =
                    (self.atom(*source), path.iter().map(|step| self.step(step)).join(""));
                format!("{source} with {} = {}", path.trim_start_matches('.'), self.atom(*value))
            }
            ExprKind::Op(op, operands) => match infix(*op) {
                Some((symbol, _)) => {
                    format!("{} {symbol} {}", self.atom(operands[0]), self.atom(operands[1]))
                }
                None => format!("{op}{}", self.atoms(operands)),
            },
            ExprKind::Apply { function, args, notation: Notation::Infix } => {
                format!("{} `{}` {}", self.atom(args[0]), self.expr(*function), self.atom(args[1]))
            }
            ExprKind::Apply { function, args, .. } => self.atom(*function) + &self.atoms(args),
            ExprKind::Lambda(function) => self.function(function),
            ExprKind::Let(bindings, body) => {
                let bindings =
                    bindings.iter().map(|binding| self.binding(binding) + &self.newline()).join("");
                format!("{bindings}in{}", self.body(*body))
            }
            &ExprKind::If { condition, then, otherwise } => {
                format!(
                    "if {} then{} else{}",
                    self.expr(condition),
                    self.body(then),
                    self.body(otherwise)
                )
            }
            ExprKind::Match(scrutinee, cases) => {
                let scrutinee = self.expr(*scrutinee);
                let mut cases = cases.iter().map(|&(pat, body)| {
                    format!(
                        "{}case {} ->{}",
                        self.newline(),
                        self.bare_pattern(pat),
                        self.body(body)
                    )
                });
                format!("match {scrutinee}{}", cases.join(""))
            }
            ExprKind::Loop(repeat) => {
                let sizes =
                    repeat.sizes.iter().map(|&size| format!("[{}] ", self.show.var(size))).join("");
                let (pat, init) = (self.pattern(repeat.pat), self.atom(repeat.init));
                format!(
                    "loop {sizes}{pat} = {init} {} do{}",
                    self.form(repeat.form),
                    self.body(repeat.body)
                )
            }
            ExprKind::Do(stmts, result) => {
                let stmts = self.statements(stmts);
                format!(
                    "do {{{stmts}{}{}}}",
                    self.indented(|printer| printer.expr(*result)),
                    self.newline()
                )
            }
            &ExprKind::Ascribe(inner, _) => {
                format!("{} : {}", self.atom(inner), self.show.ty(program[expr].ty))
            }
            &ExprKind::Coerce(inner, _) => {
                format!("{} :> {}", self.atom(inner), self.show.ty(program[expr].ty))
            }
            &ExprKind::Assert { condition, body } => {
                format!("assert{}", self.atoms(&[condition, body]))
            }
            ExprKind::Attributed(attr, inner) => format!("#[{}] {}", attr.name, self.expr(*inner)),
        }
    }

    fn step(&mut self, step: &Step) -> String {
        let subscripts = match step {
            Step::Field(name) => return format!(".{name}"),
            Step::Index(subscripts) => subscripts,
        };
        let mut subscripts = subscripts.iter().map(|subscript| match *subscript {
            Subscript::At(index) => self.expr(index),
            Subscript::Slice { start, end, stride } => {
                let bounds = [start, end].into_iter().chain(stride.map(Some));
                bounds
                    .map(|bound| bound.map(|bound| self.atom(bound)).unwrap_or_default())
                    .join(":")
            }
        });
        format!("[{}]", subscripts.join(", "))
    }

    fn binding(&mut self, binding: &Binding) -> String {
        match binding {
            Binding::Value { sizes, pat, value } => {
                let mut sizes = sizes.iter().map(|&(var, size)| {
                    format!("[{} = {}] ", self.show.var(var), self.show.size(size))
                });
                let sizes = sizes.join("");
                format!("let {sizes}{} ={}", self.pattern(*pat), self.body(*value))
            }
            Binding::Function { name, scheme, function } => {
                let name = self.show.target(Target::Local(*name));
                let signature = self.signature(&name, scheme);
                format!("let {signature} ={}", self.indented(|printer| printer.function(function)))
            }
        }
    }

    fn form(&mut self, form: LoopForm) -> String {
        match form {
            LoopForm::For { counter, bound } => {
                format!("for {} < {}", self.show.var(counter), self.expr(bound))
            }
            LoopForm::ForIn { pat, array } => {
                format!("for {} in {}", self.pattern(pat), self.expr(array))
            }
            LoopForm::While(condition) => format!("while {}", self.expr(condition)),
        }
    }

    fn statements(&mut self, stmts: &[Stmt]) -> String {
        stmts.iter().map(|stmt| self.indented(|printer| printer.statement(stmt))).join("")
    }

    fn block(&mut self, stmts: &[Stmt]) -> String {
        format!("{{{}{}}}", self.statements(stmts), self.newline())
    }

    fn statement(&mut self, stmt: &Stmt) -> String {
        match &stmt.kind {
            StmtKind::Let(binding) => self.binding(binding) + ";",
            &StmtKind::Var { var, value, .. } => {
                format!(
                    "var {}: {} ={};",
                    self.show.var(var),
                    self.show.ty(self.program[var].ty),
                    self.body(value)
                )
            }
            &StmtKind::Assign { var, value } => {
                format!("{} :={};", self.show.var(var), self.body(value))
            }
            StmtKind::Loop(form, body) => format!("{} do {}", self.form(*form), self.block(body)),
            StmtKind::If { condition, then, otherwise } => {
                let head = format!("if {} then {}", self.expr(*condition), self.block(then));
                if otherwise.is_empty() {
                    head
                } else {
                    format!("{head} else {}", self.block(otherwise))
                }
            }
            StmtKind::Break => "break;".into(),
            StmtKind::Continue => "continue;".into(),
            &StmtKind::Return(value) => format!("return{};", self.body(value)),
        }
    }
}
