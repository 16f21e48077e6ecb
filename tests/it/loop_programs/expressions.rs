//! Writes the expressions of generated programs. Each is an atom or is parenthesised.

use super::choices::Kind;
use super::generate::{Generator, Type, Variable, Yield, exact, is_float};

impl Generator<'_> {
    pub fn expression(&mut self, ty: Type) -> String {
        self.piece(Kind::Expression, |this| {
            let likely = if this.choices.depth() > 2 { 12 } else { 24 };
            match this.choices.favouring(likely, 24) {
                1 | 2 => this.literal(ty),
                0..12 => this.read(ty),
                form => format!("({})", this.compound(form, ty)),
            }
        })
    }

    fn compound(&mut self, form: usize, ty: Type) -> String {
        let may_nest = self.nesting < 3;
        match form {
            17 => self.unary(ty),
            18 | 19 => {
                let condition = self.condition();
                format!("if {condition} then {} else {}", self.expression(ty), self.expression(ty))
            }
            20 if may_nest => self.plain_loop(ty),
            21 if may_nest => self.block(Yield { ty, len: None }),
            22 if may_nest => {
                let (len, term) = (self.bound("i64"), self.lambda("i64", ty));
                format!("{ty}.sum (map (\\y -> {}) (tabulate {len} {term}))", exact(ty, "y"))
            }
            _ => self.binary(ty),
        }
    }

    fn unary(&mut self, ty: Type) -> String {
        let functions: &[&str] = match is_float(ty) {
            true => &["abs", "neg", "floor", "sqrt", "sin", "exp", "round"],
            false => &["abs", "neg", "not", "sgn"],
        };
        format!("{ty}.{} {}", self.choices.pick(functions), self.expression(ty))
    }

    fn binary(&mut self, ty: Type) -> String {
        let operators: &[&str] = match is_float(ty) {
            true => &["+", "-", "*", "/", "min", "max"],
            false => &["+", "-", "*", "/", "min", "max", "%", "//", "&", "|", "^", "<<", ">>"],
        };
        let operator = self.choices.pick(operators);
        let (left, right) = (self.expression(ty), self.expression(ty));
        match operator {
            "min" | "max" => format!("{ty}.{operator} {left} {right}"),
            "<<" | ">>" => format!("{left} {operator} ({right} & 7)"),
            "/" | "%" | "//" if !is_float(ty) => format!("{left} {operator} ({right} | 1)"),
            _ => format!("{left} {operator} {right}"),
        }
    }

    /// A `loop` expression with two parameters, of which the second may only steer it.
    fn plain_loop(&mut self, ty: Type) -> String {
        let (outer, init, bound) = (self.scope.len(), self.expression(ty), self.bound("i32"));
        let (state, rounds) = (self.bind("s", ty, None, false), self.bind("r", "i32", None, false));
        self.nesting += 1;
        let form = match self.choices.one_in(2) {
            false => format!("for _ < {bound}"),
            true => format!("while {rounds} < {bound} && {}", self.condition()),
        };
        let next = self.expression(ty);
        self.nesting -= 1;
        self.scope.truncate(outer);
        format!(
            "(loop ({state}, {rounds}) = ({init}, 0i32) {form} do ({state} + {next}, {rounds} + 1)).0"
        )
    }

    pub fn condition(&mut self) -> String {
        let ty = self.some_type();
        match self.choices.below(8) {
            6 => format!("({} || {})", self.comparison(ty), self.comparison(ty)),
            7 => format!("({} && !{})", self.comparison(ty), self.comparison(ty)),
            3..=5 => format!("({} % 3 != 1)", self.expression("i64")),
            _ => self.comparison(ty),
        }
    }

    fn comparison(&mut self, ty: Type) -> String {
        let operator = self.choices.pick(&["<", ">=", "!=", "==", "<=", ">"]);
        format!("({} {operator} {})", self.expression(ty), self.expression(ty))
    }

    /// A small number that is not negative: constant, the same on all lanes, or varying.
    pub fn bound(&mut self, ty: Type) -> String {
        match self.choices.below(4) {
            0 => format!("{}{ty}", self.choices.pick(&[2, 3, 1, 4, 0])),
            1 => format!("({ty}.i64 m)"),
            _ => format!("({} % 5)", self.expression(ty)),
        }
    }

    /// Rarely one that may be out of bounds, so that errors are compared too.
    pub fn index(&mut self, len: &str) -> String {
        let modulus = if self.choices.one_in(60) { format!("({len} + 1)") } else { len.to_owned() };
        format!("({} % {modulus})", self.expression("i64"))
    }

    /// A fresh array.
    pub fn array(&mut self, ty: Type, len: &str) -> String {
        match self.choices.below(4) {
            1 if len == "3" => format!("[{}]", [(); 3].map(|()| self.expression(ty)).join(", ")),
            2 | 3 if self.nesting < 3 => format!("tabulate {len} {}", self.lambda("i64", ty)),
            _ => format!("replicate {len} {}", self.expression(ty)),
        }
    }

    pub fn lambda(&mut self, from: Type, to: Type) -> String {
        let param = self.bind("p", from, None, false);
        self.nesting += 1;
        let body = self.expression(to);
        self.nesting -= 1;
        self.scope.pop();
        format!("(\\{param} -> {to}.{from} {param} + {body})")
    }

    pub fn literal(&mut self, ty: Type) -> String {
        format!("{}{ty}", self.choices.pick(&[1, 0, 2, 3, 7, 100]))
    }

    fn read(&mut self, ty: Type) -> String {
        let variable = self.variable(|_| true).expect("the kernel has parameters");
        let value = match variable.len {
            None => variable.name,
            Some("n") if !self.choices.one_in(2) => "xs[k]".to_owned(),
            Some(_) if !self.choices.one_in(2) => format!("{}[0]", variable.name),
            Some(len) => format!("{}[{}]", variable.name, self.index(len)),
        };
        convert(variable.ty, ty, value)
    }

    /// A scalar that depends on all of a variable.
    pub fn summary(&self, Variable { name, ty, len, .. }: &Variable, to: Type) -> String {
        let folded = |_| format!("(foldl (\\s e -> s * 3 + e) 0 {name})");
        convert(ty, to, len.map_or_else(|| name.clone(), folded))
    }
}

fn convert(from: Type, to: Type, value: String) -> String {
    if from == to { value } else { format!("({to}.{from} {value})") }
}
