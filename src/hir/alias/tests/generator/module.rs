//! A module type, a module for it whose type may hold one array twice, and a functor over it.

use itertools::Itertools;

use super::expr::digest;
use super::{Function, Generator, Ty, star};

/// A `val` of function type, and whether its result is fresh.
type Spec = (Function, bool);

impl Generator {
    pub(super) fn modules(&mut self) -> String {
        let t = Ty::Abstract("");
        let specs = [
            ("make", vec![(Ty::Vector, false)], t.clone()),
            ("poke", vec![(t.clone(), true)], t.clone()),
            ("mix", vec![(t.clone(), false), (t.clone(), false)], t.clone()),
            ("view", vec![(t.clone(), false)], Ty::Vector),
            ("table", vec![(Ty::Int, false)], Ty::Vector),
        ];
        let specs = specs.map(|(name, params, result)| {
            (Function { name: name.into(), params, result }, self.one_in(3))
        });
        let mut vals = specs.iter().map(|(Function { name, params, result }, is_fresh)| {
            let params =
                params.iter().map(|(ty, consumes)| format!("{}{ty} -> ", star(*consumes))).join("");
            format!("val {name} : {params}{}{result}", star(*is_fresh))
        });
        let signature = format!(
            "module type ops = {{ type t val zero : t val total : t -> i32 {} }}",
            vals.join(" ")
        );

        let pair = Ty::pair(Ty::Vector, Ty::Vector);
        let representation =
            self.rng.choice([Ty::Int, Ty::Vector, pair.clone(), pair]).expect("there are choices");
        let structure = self.scoped(|generator| generator.structure(&specs, &representation));
        let is_sealed = !self.one_in(3);
        let (ty, seal) =
            if is_sealed { (Ty::Abstract("m."), ": ops ") } else { (representation, "") };

        let mut exported = Vec::new();
        let functor = self.scoped(|generator| {
            generator.hidden = Some("X.");
            generator.import("X.", &specs, &Ty::Abstract("X."));
            let first = generator.functions.len();
            let body =
                (0..generator.rng.usize(0..3)).map(|_| generator.definition("def")).join("\n  ");
            exported = generator.functions.split_off(first);
            format!("module lifted (X: ops) = {{\n  {body}\n}}")
        });
        self.hidden = is_sealed.then_some("m.");
        self.import("m.", &specs, &ty);
        self.functions.extend(exported.iter().map(|function| function.in_module("n.", &ty)));
        format!(
            "{signature}\nmodule m {seal}= {{\n  {structure}\n}}\n{functor}\nmodule n = lifted m"
        )
    }

    fn structure(&mut self, specs: &[Spec], ty: &Ty) -> String {
        let mut parts = vec![
            format!("type t = {ty}"),
            format!("def zero : t = {}", self.expr(ty, 1)),
            format!("def total (x: t) = {}", digest(ty, "x")),
        ];
        for (spec, is_fresh) in specs {
            let function = spec.in_module("", ty);
            let annotation = (*is_fresh || self.one_in(2)).then_some(*is_fresh);
            parts.push(match &*function.name {
                // As a constant, a function can hold on to an array.
                "table" if !is_fresh => {
                    format!("def table = {}", self.expr(&Ty::function(Ty::Int, Ty::Vector), 1))
                }
                "make"
                    if !is_fresh && *ty == Ty::pair(Ty::Vector, Ty::Vector) && self.one_in(2) =>
                {
                    "def make (x: [3]i32) : t = let y = map (+ 1) x in (y, y)".into()
                }
                "poke" if *ty == Ty::pair(Ty::Vector, Ty::Vector) => {
                    "def poke ((a, b): *t) : *t = (a with [0] = 9, b)".into()
                }
                _ => self.define("def", &function, annotation, false),
            });
        }
        parts.join("\n  ")
    }

    /// Brings the values of a module into scope, with `ty` for its type.
    fn import(&mut self, module: &str, specs: &[Spec], ty: &Ty) {
        self.declare_as(&format!("{module}zero"), ty.clone(), false);
        self.functions.extend(specs.iter().map(|(spec, _)| spec.in_module(module, ty)));
    }
}

impl Function {
    fn in_module(&self, module: &str, ty: &Ty) -> Self {
        let params = self.params.iter().map(|(param, consumes)| (param.with(ty), *consumes));
        Self {
            name: format!("{module}{}", self.name),
            params: params.collect(),
            result: self.result.with(ty),
        }
    }
}

impl Ty {
    /// This type with `ty` for the abstract one.
    fn with(&self, ty: &Self) -> Self {
        match self {
            Self::Abstract(_) => ty.clone(),
            Self::Pair(left, right) => Self::pair(left.with(ty), right.with(ty)),
            Self::Function(param, result) => Self::function(param.with(ty), result.with(ty)),
            other => other.clone(),
        }
    }
}
