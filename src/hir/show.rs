//! Writes types and sizes as the source would.

use std::hash::Hash;

use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::FxBuildHasher;

use super::{
    Arguments, Mark, Name, PathStep, Program, Scheme, Size, SizeId, SizeOp, Target, Type, TypeId,
    VarId, is_tuple,
};
use crate::ast::RangeKind;
use crate::primitive::{Op, PrimType};

/// A type with more nodes than this is cut short.
const MAX_NODES: u32 = 300;

impl Program {
    /// A type as the user sees it.
    pub(crate) fn show(&self, ty: TypeId) -> String {
        Show::new(self).ty(ty)
    }

    /// Like [`Self::show`], but a size without a name is `[]`, as in a parameter's annotation.
    pub(crate) fn show_as_written(&self, ty: TypeId) -> String {
        Show { numbers_sizes: false, ..Show::new(self) }.ty(ty)
    }
}

/// Numbers what has no name in the order of first mention, the same in all that it writes.
pub(super) struct Show<'a> {
    program: &'a Program,
    unnamed_sizes: IndexSet<Size, FxBuildHasher>,
    unnamed_types: IndexSet<u32, FxBuildHasher>,
    /// Says what is known of a type that is being inferred, if anything.
    pub(super) sketch: &'a dyn Fn(u32) -> Option<String>,
    numbers_sizes: bool,
    budget: u32,
}

/// How tightly the place of a type binds.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Place {
    Free,
    Parameter,
    Element,
    Argument,
}

/// The precedence of function application, above every operator's.
const APPLICATION: u8 = 9;

impl<'a> Show<'a> {
    pub(super) fn new(program: &'a Program) -> Self {
        let (unnamed_sizes, unnamed_types) = Default::default();
        Self {
            program,
            unnamed_sizes,
            unnamed_types,
            sketch: &|_| None,
            numbers_sizes: true,
            budget: 0,
        }
    }

    pub(super) fn ty(&mut self, ty: TypeId) -> String {
        self.budget = MAX_NODES;
        self.type_at(ty, Place::Free)
    }

    pub(super) fn size(&mut self, size: SizeId) -> String {
        self.size_at(size, 0)
    }

    /// `[n] 'a : type`, or just the type if there are no parameters.
    pub(super) fn scheme(&mut self, scheme: &Scheme) -> String {
        match self.scheme_params(scheme).trim_start() {
            "" => self.ty(scheme.ty),
            params => format!("{params} : {}", self.ty(scheme.ty)),
        }
    }

    /// Each parameter, after a space.
    pub(super) fn scheme_params(&mut self, scheme: &Scheme) -> String {
        let program = self.program;
        let sizes = scheme.sizes.iter().map(|&var| format!(" [{}]", self.var(var)));
        let types = scheme.types.iter().map(|&param| &program[param]);
        sizes
            .chain(types.map(|param| format!(" '{}{}", param.liftedness.mark(), param.name)))
            .join("")
    }

    pub(super) fn var(&mut self, var: VarId) -> String {
        match self.program[var].name.as_str() {
            "" if !self.numbers_sizes => String::new(),
            "" => format!("d{}", number(&mut self.unnamed_sizes, Size::Var(var))),
            name => name.into(),
        }
    }

    pub(super) fn target(&mut self, target: Target) -> String {
        let name = match target {
            Target::Value(value) => &self.program[value].name,
            Target::Local(var) => &self.program[var].name,
        };
        let is_word = name.starts_with(|first: char| first == '_' || first.is_alphabetic());
        if is_word { name.to_string() } else { format!("({name})") }
    }

    fn type_at(&mut self, ty: TypeId, place: Place) -> String {
        let Some(left) = self.budget.checked_sub(1) else { return "…".into() };
        self.budget = left;
        let program = self.program;
        let (text, fits) = match &program[ty] {
            Type::Prim(prim) => (prim.to_string(), Place::Argument),
            &Type::Array(size, element) => {
                let is_unnamed = |var: VarId| program[var].name.is_empty();
                let is_hidden =
                    !self.numbers_sizes && program.types.find_var(size, is_unnamed).is_some();
                let size = if is_hidden { String::new() } else { self.size(size) };
                (format!("[{size}]{}", self.type_at(element, Place::Element)), Place::Element)
            }
            Type::Record(fields) => {
                (record(fields, ": ", |&ty| self.type_at(ty, Place::Free)), Place::Argument)
            }
            Type::Sum(variants) => {
                let mut variants = variants
                    .iter()
                    .map(|(name, payload)| format!("#{name}{}", self.type_arguments(payload)));
                (variants.join(" | "), Place::Free)
            }
            &Type::Function { name, param, result } => {
                let param = match name {
                    Some(name) => {
                        format!("({}: {})", self.var(name), self.type_at(param, Place::Free))
                    }
                    None => self.type_at(param, Place::Parameter),
                };
                (format!("{param} -> {}", self.type_at(result, Place::Free)), Place::Free)
            }
            Type::Exists(vars, inner) => {
                let vars = vars.iter().map(|&var| format!("[{}]", self.var(var))).join("");
                (format!("?{vars}.{}", self.type_at(*inner, Place::Free)), Place::Free)
            }
            &Type::Param(param) => (program[param].name.to_string(), Place::Argument),
            Type::Abstract(id, args) => {
                let args = self.arguments(args);
                let fits = if args.is_empty() { Place::Argument } else { Place::Parameter };
                (format!("{}{args}", program[*id].name), fits)
            }
            &Type::Marked(mark, inner) => {
                let mark = if mark == Mark::Unique { '*' } else { '@' };
                (format!("{mark}{}", self.type_at(inner, Place::Element)), Place::Parameter)
            }
            &Type::Infer(var) => {
                let unnamed = || format!("t{}", number(&mut self.unnamed_types, var));
                ((self.sketch)(var).unwrap_or_else(unnamed), Place::Argument)
            }
            Type::Error => ("_".into(), Place::Argument),
        };
        if place > fits { format!("({text})") } else { text }
    }

    fn arguments(&mut self, args: &Arguments) -> String {
        let sizes = args.sizes.iter().map(|&size| format!(" [{}]", self.size(size))).join("");
        sizes + &self.type_arguments(&args.types)
    }

    fn type_arguments(&mut self, types: &[TypeId]) -> String {
        types.iter().map(|&ty| format!(" {}", self.type_at(ty, Place::Argument))).join("")
    }

    fn size_at(&mut self, size: SizeId, place: u8) -> String {
        let (op, parts) = match &self.program[size] {
            Size::Literal(value) if value.ty() == PrimType::I64 => {
                return value.as_i64().to_string();
            }
            Size::Literal(value) => return value.to_string(),
            &Size::Var(var) => return self.var(var),
            Size::Instance(instance) => return self.target(instance.target),
            Size::Any | Size::Written(_) | Size::Type(_) => return String::new(),
            unsolved @ Size::Infer(_) => {
                return format!("d{}", number(&mut self.unnamed_sizes, unsolved.clone()));
            }
            Size::Node(op, parts) => (op, parts),
        };
        let atom = APPLICATION + 1;
        let (text, fits) = match op {
            &SizeOp::Prim(op, ty) => match (infix(op), op) {
                (Some((symbol, level)), _) => {
                    let left = self.size_at(parts[0], level);
                    (format!("{left} {symbol} {}", self.size_at(parts[1], level + 1)), level)
                }
                (None, Op::Convert(to)) => {
                    (format!("{to}.{ty} {}", self.sizes(parts, atom, " ")), APPLICATION)
                }
                (None, _) => (format!("{ty}.{op} {}", self.sizes(parts, atom, " ")), APPLICATION),
            },
            SizeOp::Apply => (self.sizes(parts, atom, " "), APPLICATION),
            SizeOp::Record(names) => {
                let fields = names.iter().cloned().zip(parts.iter().copied()).collect_vec();
                (record(&fields, " = ", |&part| self.size(part)), atom)
            }
            SizeOp::Project(field) => (format!("{}.{field}", self.size_at(parts[0], atom)), atom),
            // Two of these may differ in their types alone.
            SizeOp::Array
                if let &[only] = &parts[..]
                    && let Size::Type(ty) = self.program[only] =>
            {
                (format!("[] : {}", self.ty(ty)), 0)
            }
            SizeOp::Array => (format!("[{}]", self.sizes(parts, 0, ", ")), atom),
            SizeOp::Index(subscripts) => {
                let array = self.size_at(parts[0], atom);
                (array + &self.path(&[PathStep::Index(subscripts.clone())], &parts[1..]), atom)
            }
            SizeOp::Update(path) => {
                let (source, path) = (self.size_at(parts[0], 1), self.path(path, &parts[2..]));
                let (path, value) = (path.trim_start_matches('.'), self.size_at(parts[1], 1));
                (format!("{source} with {path} = {value}"), 0)
            }
            SizeOp::Construct(name) => {
                let (&last, payload) = parts.split_last().expect("a constructor has a type");
                let Size::Type(ty) = self.program[last] else {
                    unreachable!("the type comes last")
                };
                let payload =
                    payload.iter().map(|&part| format!(" {}", self.size_at(part, atom))).join("");
                (format!("#{name}{payload} : {}", self.ty(ty)), 0)
            }
            SizeOp::Coerce => {
                let Size::Type(ty) = self.program[parts[1]] else {
                    unreachable!("a coercion has a type")
                };
                (format!("{} :> {}", self.size_at(parts[0], 1), self.ty(ty)), 0)
            }
            SizeOp::Range(kind) => {
                let (end, first) = parts.split_last().expect("a range has an end");
                let dots = match kind {
                    RangeKind::Inclusive => "...",
                    RangeKind::UpTo => "..<",
                    RangeKind::DownTo => "..>",
                };
                (format!("{}{dots}{}", self.sizes(first, 1, ".."), self.size_at(*end, 1)), 0)
            }
            &SizeOp::Operator(op) => (format!("({})", infix(op).map_or("", |it| it.0)), atom),
            SizeOp::Section => {
                let operator = self.size_at(parts[0], atom);
                let operator = match operator.strip_prefix('(') {
                    Some(symbol) => symbol.trim_end_matches(')').to_owned(),
                    None => format!("`{operator}`"),
                };
                (format!("({operator} {})", self.size_at(parts[1], APPLICATION)), atom)
            }
            SizeOp::Selector(path) => {
                (format!("(.{})", self.path(path, parts).trim_start_matches('.')), atom)
            }
            SizeOp::If => {
                let [condition, then, otherwise] = [0, 1, 2].map(|i| self.size(parts[i]));
                (format!("if {condition} then {then} else {otherwise}"), 0)
            }
        };
        if place > fits { format!("({text})") } else { text }
    }

    fn path(&mut self, path: &[PathStep], operands: &[SizeId]) -> String {
        let mut operands = operands.iter();
        let mut next = |is_there: bool| {
            let operand = is_there.then(|| operands.next()).flatten();
            operand.map_or(String::new(), |&operand| self.size(operand))
        };
        let mut subscript = |subscript: &Option<[bool; 3]>| match *subscript {
            None => next(true),
            Some([start, end, false]) => [start, end].map(&mut next).join(":"),
            Some(bounds) => bounds.map(&mut next).join(":"),
        };
        let step = |step: &PathStep| match step {
            PathStep::Field(name) => format!(".{name}"),
            PathStep::Index(all) => format!("[{}]", all.iter().map(&mut subscript).join(", ")),
        };
        path.iter().map(step).collect()
    }

    fn sizes(&mut self, sizes: &[SizeId], place: u8, separator: &str) -> String {
        sizes.iter().map(|&size| self.size_at(size, place)).join(separator)
    }
}

/// Writes a tuple as `(a, b)`, and another record with `link` between each name and its part.
pub(super) fn record<T>(
    fields: &[(Name, T)],
    link: &str,
    mut part: impl FnMut(&T) -> String,
) -> String {
    if is_tuple(fields) {
        return format!("({})", fields.iter().map(|(_, value)| part(value)).join(", "));
    }
    let mut fields = fields.iter().map(|(name, value)| format!("{name}{link}{}", part(value)));
    format!("{{{}}}", fields.join(", "))
}

/// The symbol and precedence of an operation that is written between its operands.
pub(super) fn infix(op: Op) -> Option<(&'static str, u8)> {
    let level = match op {
        _ if op.is_comparison() => 1,
        Op::And | Op::Or | Op::Xor => 2,
        Op::Shl | Op::Shr | Op::LogicalShr => 3,
        Op::Add | Op::Sub => 4,
        Op::Mul | Op::Div | Op::Mod | Op::Quot | Op::Rem => 5,
        Op::Pow => 6,
        _ => return None,
    };
    Some((op.member_name()?, level))
}

/// The position of `item` among those seen so far, in subscript digits.
fn number<T: Hash + Eq>(seen: &mut IndexSet<T, FxBuildHasher>, item: T) -> String {
    const SUBSCRIPTS: [char; 10] = ['₀', '₁', '₂', '₃', '₄', '₅', '₆', '₇', '₈', '₉'];
    let position = seen.insert_full(item).0 + 1;
    position.to_string().bytes().map(|digit| SUBSCRIPTS[usize::from(digit - b'0')]).collect()
}
