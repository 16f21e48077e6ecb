//! Writes a program around one `do` block: its statements, and how `main` calls it.
//!
//! Every program is accepted and ends. Loops are short, and maps are wide enough for the
//! vectoriser. Float reductions add small integers, so their order does not matter.

use super::choices::{Choices, Kind};

const TYPES: &[&str] =
    &["i32", "i64", "f32", "f64", "i32", "f32", "u32", "u64", "i8", "u8", "i16", "u16", "f16"];

pub type Type = &'static str;

/// A scalar, or an array if it has a length.
#[derive(Clone)]
pub struct Variable {
    pub name: String,
    pub ty: Type,
    pub len: Option<&'static str>,
    pub is_mutable: bool,
}

/// What a `do` block gives: a scalar, and maybe an array too.
#[derive(Clone, Copy)]
pub struct Yield {
    pub ty: Type,
    pub len: Option<&'static str>,
}

pub struct Generator<'a> {
    pub choices: &'a mut Choices,
    pub scope: Vec<Variable>,
    /// The few element types that this program mixes.
    types: [Type; 3],
    names: usize,
    /// How many loops and array operations are open, in all blocks.
    pub nesting: usize,
    /// How many loops of the innermost block are open.
    loops: usize,
    gives: Yield,
}

pub fn program(choices: &mut Choices) -> String {
    let types = [(); 3].map(|()| choices.pick(TYPES));
    let ty = types[0];
    let width = if choices.one_in(25) { 259 } else { choices.pick(&[1, 37, 67, 16, 35, 0, 19, 3]) };
    let len = choices.one_in(4).then(|| choices.pick(&["3", "m"]));
    let (gives, caller) = (Yield { ty, len }, choices.below(8));
    let mut generator =
        Generator { choices, scope: Vec::new(), types, names: 0, nesting: 0, loops: 0, gives };
    for (name, ty, len) in
        [("k", "i64", None), ("m", "i64", None), ("xs", ty, Some("n")), ("x", ty, None)]
    {
        generator.scope.push(Variable { name: name.into(), ty, len, is_mutable: false });
    }
    let kernel = generator.block(gives).replace('\n', "\n  ");
    let (total, zero) = (exact(ty, "y"), format!("0{ty}"));
    let each = "tabulate w (\\k -> kernel m xs k xs[k])";
    let main = match (caller, len) {
        (0, _) => "kernel m xs w xs[w]".to_owned(),
        (_, Some(_)) => format!("unzip ({each})"),
        (1, _) => format!("reduce (+) {zero} (map (\\y -> {total}) ({each}))"),
        (2, _) => format!("scan (+) {zero} (map (\\y -> {total}) ({each}))"),
        (3, _) => format!("filter (> 2) ({each})"),
        (4, _) => "tabulate_2d m w (\\j k -> kernel m xs k xs[(j + k) % n])".to_owned(),
        _ => each.to_owned(),
    };
    format!(
        "-- ==\n-- input {{ {width}i64 }}\n\n\
         def kernel [n] (m: i64) (xs: [n]{ty}) (k: i64) (x: {ty}) =\n  {kernel}\n\n\
         def main (w: i64) =\n  let (n, m) = (w + 1, w % 4 + 1)\n  \
         let xs = tabulate n (\\i -> {ty}.i64 (i * 37 % 23 - 7))\n  in {main}\n"
    )
}

/// A term whose sums are exact in any order.
pub fn exact(ty: Type, term: &str) -> String {
    if is_float(ty) { format!("{ty}.i32 (i32.{ty} {term} % 4)") } else { term.to_owned() }
}

pub fn is_float(ty: Type) -> bool {
    ty.starts_with('f')
}

impl Generator<'_> {
    /// A `do` block, which can read but not assign the variables around it.
    pub fn block(&mut self, gives: Yield) -> String {
        let outer = (self.scope.clone(), self.loops, self.gives);
        self.scope.iter_mut().for_each(|variable| variable.is_mutable = false);
        (self.loops, self.gives) = (0, gives);
        let first = self.scope.len();
        let mut lines = vec![self.piece(Kind::Statement, Self::declare_scalar)];
        lines.extend(self.statements(10));
        let mut terms = Vec::new();
        let variables = self.scope[first..].to_vec();
        for variable in variables {
            // A variable that is left out may be needed only by conditions.
            if !self.choices.one_in(5) {
                terms.push(self.summary(&variable, gives.ty));
            }
        }
        let scalar = if terms.is_empty() { self.literal(gives.ty) } else { terms.join(" + ") };
        lines.push(self.result(&scalar));
        (self.scope, self.loops, self.gives) = outer;
        format!("do {}", braces(&lines))
    }

    fn statements(&mut self, odds_of_ending: usize) -> Vec<String> {
        self.piece(Kind::List, |this| {
            let mut lines = Vec::new();
            while this.choices.has_more(odds_of_ending) {
                lines.push(this.piece(Kind::Statement, Self::statement));
            }
            lines
        })
    }

    /// Makes a part of the program that can be shrunk by itself.
    pub fn piece<T>(&mut self, kind: Kind, make: impl FnOnce(&mut Self) -> T) -> T {
        self.choices.open(kind);
        let made = make(self);
        self.choices.close();
        made
    }

    fn statement(&mut self) -> String {
        match self.choices.below(16) {
            3 => self.declare_scalar(),
            4 => self.declare_array(),
            5..=7 => self.write_array(),
            8 | 9 => self.branch(),
            10 | 11 if self.loops > 0 => format!("if {} then {}", self.condition(), self.jump()),
            10..=15 if self.nesting < 3 => self.looped(),
            _ => self.assign(),
        }
    }

    fn declare_scalar(&mut self) -> String {
        let ty = self.some_type();
        let value = self.expression(ty);
        format!("var {} = {value};", self.bind("v", ty, None, true))
    }

    fn declare_array(&mut self) -> String {
        let (ty, len) = (self.some_type(), self.choices.pick(&["3", "m", "5"]));
        let value = self.array(ty, len);
        format!("var {} = {value};", self.bind("a", ty, Some(len), true))
    }

    fn assign(&mut self) -> String {
        let scalar = self.variable(|variable| variable.is_mutable && variable.len.is_none());
        let Variable { name, ty, .. } = scalar.expect("every block starts with a variable");
        let keeps = self.choices.pick(&["+", "", "-", "* 3 +"]);
        let old = if keeps.is_empty() { String::new() } else { format!("{name} {keeps} ") };
        format!("{name} := {old}{};", self.expression(ty))
    }

    fn write_array(&mut self) -> String {
        let array = self.variable(|variable| variable.is_mutable && variable.len.is_some());
        let Some(Variable { name, ty, len: Some(len), .. }) = array else {
            return self.declare_array();
        };
        match self.choices.below(10) {
            4 => format!("{name} := {};", self.array(ty, len)),
            5 => format!("{name} := reverse {name};"),
            6 => format!("{name} := map {} {name};", self.lambda(ty, ty)),
            7 => {
                let (shift, values) = (self.index(len), self.array(ty, len));
                format!("{name} := scatter {name} (map (+ {shift}) (iota {len})) ({values});")
            }
            8 if !is_float(ty) => {
                let (bins, values) = (self.array("i64", "5"), self.array(ty, "5"));
                format!("{name} := reduce_by_index {name} (+) 0 (map (% 4) ({bins})) ({values});")
            }
            9 => {
                let twin = |v: &Variable| {
                    v.is_mutable && (v.ty, v.len) == (ty, Some(len)) && v.name != name
                };
                let Some(Variable { name: other, .. }) = self.variable(twin) else {
                    return format!("{name} := rotate 1 {name};");
                };
                let swap = [
                    format!("let t = {name} with [0] = {other}[0];"),
                    format!("{name} := {other} with [0] = t[{len} - 1];"),
                    format!("{other} := t;"),
                ];
                format!("if {} then {}", self.condition(), braces(&swap))
            }
            _ => format!("{name}[{}] := {};", self.index(len), self.expression(ty)),
        }
    }

    fn branch(&mut self) -> String {
        let (condition, then) = (self.condition(), self.arm());
        match self.choices.one_in(2) {
            false => format!("if {condition} then {then}"),
            true => format!("if {condition} then {then} else {}", self.arm()),
        }
    }

    fn arm(&mut self) -> String {
        let outer = self.scope.len();
        let mut lines = self.statements(3);
        if self.choices.one_in(4) {
            lines.push(self.jump());
        }
        self.scope.truncate(outer);
        braces(&lines)
    }

    fn jump(&mut self) -> String {
        match self.choices.below(5) {
            0 | 1 if self.loops > 0 => "break;".to_owned(),
            2 | 3 if self.loops > 0 => "continue;".to_owned(),
            _ => {
                let scalar = self.expression(self.gives.ty);
                format!("return {};", self.result(&scalar))
            }
        }
    }

    /// The value of the block. Its array may be a variable that is consumed on the way out.
    fn result(&mut self, scalar: &str) -> String {
        let Yield { ty, len: Some(len) } = self.gives else { return format!("({scalar})") };
        let array = match self.variable(|v| v.is_mutable && (v.ty, v.len) == (ty, Some(len))) {
            Some(own) if self.choices.one_in(2) => format!("{} with [0] = x", own.name),
            Some(own) => own.name,
            None => self.array(ty, len),
        };
        format!("({scalar}, {array})")
    }

    fn looped(&mut self) -> String {
        let (mut before, mut lines) = (String::new(), Vec::new());
        let form = self.choices.below(6);
        let ty = Some(self.some_type()).filter(|ty| !is_float(ty)).unwrap_or("i64");
        let bound = self.bound(ty);
        if form >= 4 {
            before = format!("var {} = 0{ty};\n", self.bind("w", ty, None, false));
        }
        let outer = self.scope.len();
        let head = match form {
            3 => {
                let (ty, len) = (self.some_type(), self.choices.pick(&["3", "m"]));
                let array = self.array(ty, len);
                format!("for {} in {array}", self.bind("e", ty, None, false))
            }
            4 | 5 => {
                let rounds = self.scope[outer - 1].name.clone();
                let goes_on = format!("{rounds} < {bound} && {}", self.condition());
                lines.push(format!("{rounds} := {rounds} + 1;"));
                if form == 4 {
                    format!("while {goes_on}")
                } else {
                    before += &format!("var go_{rounds} = true;\n");
                    lines.push(format!("go_{rounds} := {goes_on};"));
                    format!("while go_{rounds}")
                }
            }
            _ => format!("for {} < {bound}", self.bind("i", ty, None, false)),
        };
        (self.loops, self.nesting) = (self.loops + 1, self.nesting + 1);
        lines.extend(self.statements(5));
        lines.push(self.piece(Kind::Statement, Self::assign));
        (self.loops, self.nesting) = (self.loops - 1, self.nesting - 1);
        self.scope.truncate(outer);
        format!("{before}{head} do {}", braces(&lines))
    }

    pub fn some_type(&mut self) -> Type {
        self.choices.pick(&self.types)
    }

    /// Brings a new variable into scope, and gives its name.
    pub fn bind(
        &mut self,
        prefix: &str,
        ty: Type,
        len: Option<&'static str>,
        is_mutable: bool,
    ) -> String {
        self.names += 1;
        let name = format!("{prefix}_{}", self.names);
        self.scope.push(Variable { name: name.clone(), ty, len, is_mutable });
        name
    }

    pub fn variable(&mut self, fits: impl Fn(&Variable) -> bool) -> Option<Variable> {
        let fitting: Vec<&Variable> = self.scope.iter().rev().filter(|v| fits(v)).collect();
        (!fitting.is_empty()).then(|| self.choices.pick(&fitting).clone())
    }
}

fn braces(lines: &[String]) -> String {
    format!("{{\n  {}\n}}", lines.join("\n").replace('\n', "\n  "))
}
