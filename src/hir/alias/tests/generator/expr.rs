//! Expressions of a given type. Each is written as an atom.

use itertools::Itertools;

use super::{Function, Generator, Ty};

impl Generator {
    pub(super) fn expr(&mut self, ty: &Ty, depth: usize) -> String {
        if (depth == 0 || self.one_in(4))
            && let Some((_, path)) = self.path(ty, false)
        {
            return path;
        }
        let Some(depth) = depth.checked_sub(1) else { return self.literal(ty) };
        let general = match self.rng.usize(0..20) {
            0..4 => self.call(ty, depth),
            4..7 => Some(self.polymorphic(ty, depth)),
            7 => Some(self.lets(ty, depth)),
            8..12 if ty.is_data() => Some(self.control(ty, depth)),
            _ => None,
        };
        general.unwrap_or_else(|| self.particular(ty, depth))
    }

    /// An operand that will be consumed. A variable that is given is seldom named again.
    pub(super) fn consumed(&mut self, ty: &Ty, depth: usize) -> String {
        let is_path = !self.one_in(3);
        match self.path(ty, true).filter(|_| is_path) {
            Some((var, path)) => {
                self.vars[var].is_spent =
                    !self.one_in(8) && (self.vars[var].ty == *ty || self.one_in(2));
                path
            }
            None if is_path => self.expr(ty, depth),
            None => self.call(ty, 0).unwrap_or_else(|| self.expr(ty, 1)),
        }
    }

    /// A variable or a component of one, most often a recent one, with the variable's position.
    fn path(&mut self, ty: &Ty, must_be_owned: bool) -> Option<(usize, String)> {
        let must_be_owned = must_be_owned && !self.one_in(6);
        let vars = self
            .vars
            .iter()
            .enumerate()
            .filter(|(_, var)| !var.is_spent && (var.is_owned || !must_be_owned));
        let paths = vars.flat_map(|(position, var)| {
            let parts = match &var.ty {
                Ty::Pair(left, right) => vec![(&var.ty, ""), (left, ".0"), (right, ".1")],
                whole => vec![(whole, "")],
            };
            parts
                .into_iter()
                .filter(|part| part.0 == ty)
                .map(move |(_, suffix)| (position, format!("{}{suffix}", var.name)))
        });
        let paths: Vec<_> = paths.collect();
        let recent = if self.one_in(2) { paths.len().saturating_sub(2) } else { 0 };
        self.rng.choice(&paths[recent..]).cloned()
    }

    fn literal(&mut self, ty: &Ty) -> String {
        match ty {
            Ty::Int => format!("{}i32", self.rng.usize(0..100)),
            Ty::Vector => format!("([{}])", (0..3).map(|_| self.literal(&Ty::Int)).join(", ")),
            _ => self.particular(ty, 0),
        }
    }

    /// What only this type can be made by.
    fn particular(&mut self, ty: &Ty, depth: usize) -> String {
        let (vector, matrix, int) = (&Ty::Vector, &Ty::Matrix, &Ty::Int);
        let (index, roll) = (self.rng.usize(0..3), self.rng.usize(0..12));
        match ty {
            Ty::Int => {
                let ty = self.data_type();
                digest(&ty, &self.expr(&ty, depth))
            }
            Ty::Vector => match roll {
                0 => format!("(reverse {})", self.expr(vector, depth)),
                1 => format!("{}[{index}]", self.expr(matrix, depth)),
                2 => format!("{}[:, {index}]", self.expr(matrix, depth)),
                3 => format!("(map (+ {}) {})", self.expr(int, depth), self.expr(vector, depth)),
                4 => format!(
                    "(foldl (\\(a: [3]i32) (b: [3]i32) -> if a[0] > b[0] then a else b) {} {})",
                    self.expr(vector, 0),
                    self.expr(matrix, depth)
                ),
                5 => {
                    format!("(unzip (zip {} {})).1", self.expr(vector, depth), self.expr(vector, 0))
                }
                6 => format!(
                    "(scatter {} [2, 0, 1] {})",
                    self.consumed(vector, depth),
                    self.expr(vector, depth)
                ),
                7 => format!(
                    "({} |> scatter {} [1, 2, 0])",
                    self.expr(vector, depth),
                    self.consumed(vector, depth)
                ),
                8 => format!(
                    "({} with [0:2] = {}[1:3])",
                    self.consumed(vector, depth),
                    self.expr(vector, 0)
                ),
                _ => self.update(vector, int, depth),
            },
            Ty::Matrix => match roll {
                _ if depth == 0 || roll < 2 => {
                    format!("(replicate 3 {})", self.expr(vector, depth))
                }
                2..4 => format!("([{}])", (0..3).map(|_| self.expr(vector, 0)).join(", ")),
                4..6 => format!("(transpose {})", self.expr(matrix, depth)),
                6..8 => format!(
                    "(map {} {})",
                    self.expr(&Ty::function(Ty::Vector, Ty::Vector), depth),
                    self.expr(matrix, depth)
                ),
                _ => self.update(matrix, vector, depth),
            },
            Ty::Choice if roll < 5 => format!("(#one {} : choice)", self.expr(vector, depth)),
            Ty::Choice => {
                format!("(#two {} {} : choice)", self.expr(vector, depth), self.expr(vector, depth))
            }
            Ty::Abstract(module) if depth > 0 && roll < 6 => {
                format!("({module}poke {})", self.consumed(ty, depth - 1))
            }
            Ty::Abstract(module) => format!("({module}make {})", self.expr(vector, depth)),
            Ty::Pair(left, right) => match roll {
                0 if left == right => format!("(dup {})", self.expr(left, depth)),
                1 if left == right => format!(
                    "(both {} {})",
                    self.function_to(vector, left, depth),
                    self.expr(vector, depth)
                ),
                2 if depth > 0 => {
                    format!("(swap {})", self.expr(&Ty::Pair(right.clone(), left.clone()), depth))
                }
                3 if depth > 0 => {
                    format!("({} with 1 = {})", self.expr(ty, 0), self.expr(right, depth))
                }
                4 if depth > 0 && **left == Ty::Vector => {
                    format!("({} with 0[{index}] = 7)", self.consumed(ty, depth - 1))
                }
                _ => format!("({}, {})", self.expr(left, depth), self.expr(right, depth)),
            },
            Ty::Function(param, result) => match roll {
                0 => format!("(const {} : {ty})", self.expr(result, depth)),
                1 | 5 => format!(
                    "(memo {} {} : {ty})",
                    self.function_to(vector, result, depth),
                    self.expr(vector, depth)
                ),
                2 if depth > 0 => format!(
                    "({} >-> {})",
                    self.function_to(param, vector, depth - 1),
                    self.function_to(vector, result, depth - 1)
                ),
                3..5 if param == result => {
                    format!("({} : {ty})", if roll == 3 { "id" } else { "copy" })
                }
                _ => self.repeated(|generator| {
                    let name = generator.declare((**param).clone(), false);
                    format!("(\\({name}: {param}) -> {})", generator.expr(result, depth))
                }),
            },
        }
    }

    pub(super) fn update(&mut self, array: &Ty, element: &Ty, depth: usize) -> String {
        let value = self.expr(element, depth.min(1));
        format!("({} with [{}] = {value})", self.consumed(array, depth), self.rng.usize(0..3))
    }

    fn function_to(&mut self, param: &Ty, result: &Ty, depth: usize) -> String {
        self.expr(&Ty::function(param.clone(), result.clone()), depth)
    }

    /// A call of a named function or a function value. A function type takes a partial call.
    fn call(&mut self, ty: &Ty, depth: usize) -> Option<String> {
        let values = self.vars.iter().filter_map(|var| match &var.ty {
            Ty::Function(param, result) => Some(Function {
                name: var.name.clone(),
                params: vec![((**param).clone(), false)],
                result: (**result).clone(),
            }),
            _ => None,
        });
        let fitting = self.functions.iter().cloned().chain(values).filter_map(|mut function| {
            if function.result != *ty && function.params.iter().all(|param| !param.1) {
                function.result = Ty::function(function.params.pop()?.0, function.result);
            }
            (function.result == *ty).then_some(function)
        });
        let function = self.rng.choice(fitting.collect_vec())?;
        let mut args = function.params.iter().map(|(ty, consumes)| match consumes {
            true => self.consumed(ty, depth),
            false => self.expr(ty, depth),
        });
        Some(format!("({} {})", function.name, args.join(" ")))
    }

    /// A value that has been through a polymorphic function.
    fn polymorphic(&mut self, ty: &Ty, depth: usize) -> String {
        let other = self.leaf_type();
        match self.rng.usize(0..if ty.is_data() { 10 } else { 2 }) {
            0 => format!("(id {})", self.expr(ty, depth)),
            1 => format!("(const {} {})", self.expr(ty, depth), self.expr(&other, 0)),
            2 | 3 => {
                format!("({} |> {})", self.expr(&other, depth), self.function_to(&other, ty, depth))
            }
            4 => format!(
                "(boxed ({}, {}))",
                self.function_to(&other, ty, depth),
                self.expr(&other, 0)
            ),
            5 => format!(
                "(handed {} {})",
                self.function_to(&Ty::Vector, ty, depth),
                self.expr(&Ty::Vector, 0)
            ),
            6 => format!("(twice {} {})", self.function_to(ty, ty, depth), self.expr(ty, depth)),
            7 => format!(
                "(either {} {} {})",
                self.condition(),
                self.expr(ty, depth),
                self.expr(ty, 0)
            ),
            8 => format!("(head [{}, {}])", self.expr(ty, depth), self.expr(ty, 0)),
            _ => format!("({}, {}).0", self.expr(ty, depth), self.expr(&other, depth)),
        }
    }

    fn control(&mut self, ty: &Ty, depth: usize) -> String {
        match self.rng.usize(0..8) {
            0..3 => {
                let (condition, before) = (self.condition(), self.vars.clone());
                let then = self.expr(ty, depth);
                let after = std::mem::replace(&mut self.vars, before);
                let otherwise = self.expr(ty, depth);
                self.vars
                    .iter_mut()
                    .zip(after)
                    .for_each(|(var, other)| var.is_spent |= other.is_spent);
                format!("(if {condition} then {then} else {otherwise})")
            }
            3 => {
                let scrutinee = self.expr(&Ty::Choice, depth);
                let mut cases = [("one", 1), ("two", 2)].into_iter().map(|(name, count)| {
                    self.scoped(|generator| {
                        let payload = (0..count).map(|_| generator.pattern(&Ty::Vector)).join(" ");
                        format!(
                            "case #{name} {payload} -> {}",
                            generator.expr(ty, depth + count - 1)
                        )
                    })
                });
                format!("(match {scrutinee} {})", cases.join(" "))
            }
            4..6 => {
                let (initial, array) = (self.consumed(ty, depth), self.loop_array());
                self.repeated(|generator| {
                    let (pattern, form) = (generator.pattern(ty), generator.loop_form(array));
                    format!(
                        "(loop {pattern} = {initial} {form} do {})",
                        generator.lets(ty, depth.min(1))
                    )
                })
            }
            _ => self.block(ty),
        }
    }

    pub(super) fn loop_array(&mut self) -> Option<String> {
        self.one_in(4).then(|| self.expr(&Ty::Matrix, 0))
    }

    pub(super) fn loop_form(&mut self, array: Option<String>) -> String {
        match array {
            Some(array) => format!("for {} in {array}", self.declare(Ty::Vector, false)),
            None => format!("for {} < {}i32", self.declare(Ty::Int, false), self.rng.usize(0..4)),
        }
    }

    pub(super) fn condition(&mut self) -> String {
        let vector = self.expr(&Ty::Vector, 0);
        format!("(({} + {vector}[{}]) % 2 == 0)", self.expr(&Ty::Int, 0), self.rng.usize(0..3))
    }

    /// Some bindings, and a value that may use them.
    pub(super) fn lets(&mut self, ty: &Ty, depth: usize) -> String {
        self.scoped(|generator| {
            let count = generator.rng.usize(0..3);
            let bindings = (0..count).map(|_| generator.binding(depth, false)).join(" ");
            let body = generator.expr(ty, depth);
            if count == 0 { body } else { format!("({bindings} in {body})") }
        })
    }

    pub(super) fn binding(&mut self, depth: usize, is_statement: bool) -> String {
        match self.rng.usize(0..14) {
            0 if depth > 1 => self.definition("let"),
            12 if let Some(module) = self.hidden => {
                let value = format!("{module}poke ({module}make {})", self.literal(&Ty::Vector));
                format!("let {} = {value}", self.pattern(&Ty::Abstract(module)))
            }
            // A function, and an update of what it gives.
            13 => {
                let ty = Ty::function(Ty::Int, Ty::Vector);
                let function = self.particular(&ty, 0);
                let name = self.declare(ty, true);
                let end = if is_statement { ";" } else { "" };
                format!(
                    "let {name} = {function}{end} let {} = {name} 1 with [0] = 3",
                    self.pattern(&Ty::Vector)
                )
            }
            1 => {
                let digest = self.digest_scope();
                format!("let {} = {digest}", self.declare(Ty::Int, true))
            }
            2..5 => {
                let value = self.update(&Ty::Vector, &Ty::Int, depth.min(1));
                format!("let {} = {value}", self.pattern(&Ty::Vector))
            }
            _ => {
                let ty = self.any_type();
                let value = self.expr(&ty, depth);
                format!("let {} = {value}", self.pattern(&ty))
            }
        }
    }

    /// A number that depends on most of the variables in scope.
    pub(super) fn digest_scope(&mut self) -> String {
        let vars = self.vars.clone().into_iter().filter(|var| !var.is_spent);
        vars.fold("0i32".into(), |sum, var| {
            let term = match &var.ty {
                _ if self.one_in(4) => return sum,
                Ty::Function(param, result) => {
                    digest(result, &format!("({} {})", var.name, self.literal(param)))
                }
                ty => digest(ty, &var.name),
            };
            format!("({sum} * 3 + {term})")
        })
    }
}

/// A number that depends on all of `value`.
pub(super) fn digest(ty: &Ty, value: &str) -> String {
    match ty {
        Ty::Int => value.into(),
        Ty::Vector => format!("(let d = {value} in d[0] + 5 * d[1] + 7 * d[2])"),
        Ty::Matrix => format!("(i32.sum (flatten {value}))"),
        Ty::Choice => format!(
            "(match {value} case #one a -> i32.sum a case #two a b -> i32.sum a - i32.sum b)"
        ),
        Ty::Abstract(module) => format!("({module}total {value})"),
        Ty::Pair(left, right) => {
            format!("(let (l, r) = {value} in {} - {})", digest(left, "l"), digest(right, "r"))
        }
        Ty::Function(..) => unreachable!("a function is applied first"),
    }
}
