//! Writes well-typed programs that share storage recklessly.
//!
//! A program has constants, a module with an abstract type, a functor applied to it, functions,
//! and `main (k: i32) (xs: *[3]i32) (ys: [3]i32)`. Every array has size 3, so nothing fails at
//! run time. The generator avoids only the plainest mistake, naming a variable that it has just
//! consumed, and leaves every indirect one for the checker to find.

mod block;
mod expr;
mod module;

use std::fmt;

use fastrand::Rng;
use itertools::Itertools;

/// Polymorphic functions, each defined if a program names it.
const HELPERS: &[(&str, &str)] = &[
    ("dup", "def dup 'a (x: a) = (x, x)"),
    ("swap", "def swap 'a 'b (x: a, y: b) = (y, x)"),
    ("twice", "def twice '^a (f: a -> a) (x: a) = f (f x)"),
    ("either", "def either 'a (c: bool) (x: a) (y: a) = if c then x else y"),
    ("both", "def both 'a 'b (f: a -> b) (x: a) = let y = f x in (y, y)"),
    ("memo", "def memo 'a 'b 'c (f: a -> b) (x: a) = let y = f x in \\(_: c) -> y"),
    ("boxed", "def boxed 'a 'b (f: a -> b, x: a) : b = f x"),
    ("handed", "def handed 'b (f: [3]i32 -> b) (x: [3]i32) : b = f (reverse x)"),
];

pub(super) fn program(seed: u64) -> String {
    let mut generator = Generator {
        rng: Rng::with_seed(seed),
        vars: Vec::new(),
        functions: Vec::new(),
        hidden: None,
        names: 0,
    };
    let code = generator.declarations();
    let helpers = HELPERS
        .iter()
        .filter(|(name, _)| code.contains(&format!("({name} ")))
        .map(|helper| helper.1);
    let sum = "type choice = #one ([3]i32) | #two ([3]i32) ([3]i32)";
    [sum].into_iter().chain(helpers).chain([&*code]).join("\n")
}

#[derive(Clone, Debug, PartialEq)]
enum Ty {
    Int,
    Vector,
    Matrix,
    Choice,
    /// The type `t` of a module, given as a prefix such as `m.`.
    Abstract(&'static str),
    Pair(Box<Ty>, Box<Ty>),
    Function(Box<Ty>, Box<Ty>),
}

#[derive(Clone)]
struct Var {
    name: String,
    ty: Ty,
    /// Whether it was declared where it can be consumed: not outside the function or loop.
    is_owned: bool,
    is_spent: bool,
}

#[derive(Clone)]
struct Function {
    name: String,
    /// Each type, and whether it is consumed.
    params: Vec<(Ty, bool)>,
    result: Ty,
}

struct Generator {
    rng: Rng,
    vars: Vec<Var>,
    functions: Vec<Function>,
    /// The module whose type is abstract here.
    hidden: Option<&'static str>,
    names: usize,
}

impl Generator {
    fn declarations(&mut self) -> String {
        let mut parts = Vec::new();
        if self.one_in(2) {
            parts.push(self.constant());
        }
        if self.one_in(2) {
            parts.push(self.modules());
        }
        for _ in 0..self.rng.usize(0..3) {
            parts.push(if self.one_in(4) { self.constant() } else { self.definition("def") });
        }
        self.declare_as("k", Ty::Int, false);
        self.declare_as("xs", Ty::Vector, true);
        self.declare_as("ys", Ty::Vector, false);
        let count = self.rng.usize(3..8);
        let bindings = (0..count).map(|_| self.binding(2, false)).join("\n  ");
        parts.push(format!(
            "def main (k: i32) (xs: *[3]i32) (ys: [3]i32) : i32 =\n  {bindings}\n  in {}\n",
            self.digest_scope()
        ));
        parts.join("\n")
    }

    fn constant(&mut self) -> String {
        let ty = self.any_type();
        let value = self.expr(&ty, 2);
        format!("def {} : {ty} = {value}", self.declare(ty.clone(), false))
    }

    /// A function with any modes. `keyword` says whether it is local.
    fn definition(&mut self, keyword: &str) -> String {
        let params = (0..self.rng.usize(1..3)).map(|_| match self.one_in(3) {
            true => (self.data_type(), true),
            false => (self.any_type(), false),
        });
        let params: Vec<_> = params.collect();
        let result =
            if params.iter().any(|param| param.1) { self.data_type() } else { self.any_type() };
        let function = Function { name: self.fresh_name("f"), params, result };
        let annotation = match self.rng.usize(0..3) {
            0 if function.result.is_data() => Some(true),
            1 => Some(false),
            _ => None,
        };
        let is_recursive = keyword == "def"
            && function.result.is_data()
            && function.params.iter().all(|param| param.0.is_data())
            && self.one_in(4);
        let text = self.define(keyword, &function, annotation, is_recursive);
        let name = if is_recursive { format!("{} 2", function.name) } else { function.name };
        self.functions.push(Function { name, ..function });
        text
    }

    /// `is_fresh` says whether the result is annotated, and whether with `*`.
    fn define(
        &mut self,
        keyword: &str,
        function: &Function,
        is_fresh: Option<bool>,
        is_recursive: bool,
    ) -> String {
        let Function { name, params, result } = function;
        let annotation =
            is_fresh.map_or(String::new(), |is_fresh| format!(" : {}{result}", star(is_fresh)));
        self.repeated(|generator| {
            let params = params.iter().map(|(ty, consumes)| format!("({}: {}{ty})", generator.declare(ty.clone(), *consumes), star(*consumes))).join(" ");
            if !is_recursive {
                return format!("{keyword} {name} {params}{annotation} = {}", generator.lets(result, 2));
            }
            let base = generator.expr(result, 1);
            generator.functions.push(Function { name: format!("{name} (fuel - 1)"), ..function.clone() });
            let step = generator.lets(result, 2);
            format!("def {name} (fuel: i32) {params} : {}{result} = if fuel == 0 then {base} else {step}", star(is_fresh == Some(true)))
        })
    }

    /// Forgets what `write` declares.
    fn scoped(&mut self, write: impl FnOnce(&mut Self) -> String) -> String {
        let (vars, functions) = (self.vars.len(), self.functions.len());
        let text = write(self);
        self.vars.truncate(vars);
        self.functions.truncate(functions);
        text
    }

    /// Like [`Self::scoped`], for code that may run many times.
    fn repeated(&mut self, write: impl FnOnce(&mut Self) -> String) -> String {
        let owned: Vec<_> =
            self.vars.iter_mut().map(|var| std::mem::take(&mut var.is_owned)).collect();
        let text = self.scoped(write);
        self.vars.iter_mut().zip(owned).for_each(|(var, is_owned)| var.is_owned = is_owned);
        text
    }

    fn declare(&mut self, ty: Ty, is_owned: bool) -> String {
        let name = self.fresh_name("v");
        self.declare_as(&name, ty, is_owned);
        name
    }

    fn declare_as(&mut self, name: &str, ty: Ty, is_owned: bool) {
        self.vars.push(Var { name: name.into(), ty, is_owned, is_spent: false });
    }

    /// A name, or a tuple of patterns.
    fn pattern(&mut self, ty: &Ty) -> String {
        match ty {
            Ty::Pair(left, right) if !self.one_in(3) => {
                format!("({}, {})", self.pattern(left), self.pattern(right))
            }
            _ => self.declare(ty.clone(), true),
        }
    }

    fn fresh_name(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    fn data_type(&mut self) -> Ty {
        match self.rng.usize(0..12) {
            0..3 => Ty::pair(self.leaf_type(), self.leaf_type()),
            3 => Ty::Choice,
            _ => self.leaf_type(),
        }
    }

    fn leaf_type(&mut self) -> Ty {
        match (self.rng.usize(0..6), self.hidden) {
            (0, _) => Ty::Matrix,
            (1 | 2, Some(module)) => Ty::Abstract(module),
            _ => Ty::Vector,
        }
    }

    fn any_type(&mut self) -> Ty {
        match self.rng.usize(0..12) {
            0 => Ty::function(Ty::Int, self.data_type()),
            1 => Ty::function(self.leaf_type(), self.leaf_type()),
            _ => self.data_type(),
        }
    }

    fn one_in(&mut self, odds: usize) -> bool {
        self.rng.usize(0..odds) == 0
    }
}

impl Ty {
    fn pair(left: Self, right: Self) -> Self {
        Self::Pair(left.into(), right.into())
    }

    fn function(param: Self, result: Self) -> Self {
        Self::Function(param.into(), result.into())
    }

    fn is_data(&self) -> bool {
        !matches!(self, Self::Function(..))
    }
}

impl fmt::Display for Ty {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Int => write!(f, "i32"),
            Self::Vector => write!(f, "[3]i32"),
            Self::Matrix => write!(f, "[3][3]i32"),
            Self::Choice => write!(f, "choice"),
            Self::Abstract(module) => write!(f, "{module}t"),
            Self::Pair(left, right) => write!(f, "({left}, {right})"),
            Self::Function(param, result) => write!(f, "({param} -> {result})"),
        }
    }
}

fn star(is_starred: bool) -> &'static str {
    if is_starred { "*" } else { "" }
}
