//! Prints MIR, and the parts of it that JoinIR shares.
//!
//! Nesting is shown by indentation. A view is written `a[start; axes]`, where the axis
//! `n along 0 by 2` has length `n` and moves two rows of the source at each step.

use std::fmt;

use itertools::Itertools;
use la_arena::ArenaMap;
use rustc_hash::FxHashMap;

use super::{
    Derivative, FuncId, Function, GlobalId, Inline, Lambda, LocalId, LocalKind, Loop, LoopForm,
    Monoid, Operand, Operation, Output, Program, Rvalue, Scan, ScopeId, Signature, Stmt, Sweep,
    View,
};
use crate::primitive::Scalar;

/// Lines of text at varying depths.
#[derive(Default)]
pub(crate) struct Lines {
    text: String,
    depth: usize,
}

/// Gives each variable of a function a name of its own, in the order of the requests.
#[derive(Default)]
pub(crate) struct Namer {
    uses: FxHashMap<String, usize>,
    unnamed: usize,
}

impl Namer {
    pub(crate) fn fresh(&mut self, name: Option<&str>) -> String {
        let Some(name) = name else {
            self.unnamed += 1;
            return format!("%{}", self.unnamed - 1);
        };
        let uses = self.uses.entry(name.to_owned()).or_default();
        *uses += 1;
        if *uses == 1 { name.to_owned() } else { format!("{name}%{}", *uses - 1) }
    }
}

impl Lines {
    pub(crate) fn finish(self) -> String {
        self.text
    }
}

/// Prints an IR whose operands are `A` and whose lambdas are `L`.
pub(crate) trait Printer<A: Copy, L>: Sized {
    fn lines(&mut self) -> &mut Lines;
    fn operand(&mut self, operand: A) -> String;
    /// Prints a line of `head` and the parameters, and the body below it.
    fn lambda(&mut self, head: &str, lambda: &L);
    fn global(&self, global: GlobalId) -> String;

    fn line(&mut self, line: &str) {
        let Lines { text, depth } = self.lines();
        text.extend(std::iter::repeat_n("  ", *depth).chain([line.trim_end(), "\n"]));
    }

    /// Prints `head`, and indents what `body` prints.
    fn block(&mut self, head: &str, body: impl FnOnce(&mut Self)) {
        self.line(head);
        self.lines().depth += 1;
        body(self);
        self.lines().depth -= 1;
    }

    fn operands(&mut self, operands: &[A]) -> String {
        operands.iter().map(|&operand| self.operand(operand)).join(", ")
    }

    fn operation(&mut self, operation: &Operation<A>) -> String {
        match operation {
            Operation::Scalar { op, ty, args } => format!("{op}.{ty} {}", self.operands(args)),
            Operation::Size { array, dim } => format!("size {}, {dim}", self.operand(*array)),
            Operation::Index { array, indices } => {
                format!("{}[{}]", self.operand(*array), self.operands(indices))
            }
            Operation::View { array, view } => format!("view {}", self.view(*array, view)),
            Operation::Flatten { array } => format!("flatten {}", self.operand(*array)),
            Operation::Opaque { value } => format!("opaque {}", self.operand(*value)),
            Operation::Global(global) => format!("global {}", self.global(*global)),
            Operation::Data(data) => {
                const SHOWN: usize = 8;
                let more = if data.len() > SHOWN { ", ..." } else { "" };
                let shown = data.scalars().take(SHOWN).format(", ");
                format!("data {:?} [{shown}{more}]", data.shape())
            }
            Operation::Iota { len, start, step } => {
                let [len, start, step] = [len, start, step].map(|&operand| self.operand(operand));
                format!("iota {len} from {start} by {step}")
            }
            Operation::Stack { rows } => format!("stack {}", self.operands(rows)),
            Operation::Concat { arrays } => format!("concat {}", self.operands(arrays)),
            Operation::Copy { array } => format!("copy {}", self.operand(*array)),
            Operation::Blank { elem, shape } => format!("blank [{}]{elem}", self.operands(shape)),
            Operation::Update { array, view, value } => {
                format!("update {} = {}", self.view(*array, view), self.operand(*value))
            }
            Operation::Check(check) => {
                let (condition, facts) =
                    (self.operand(check.condition), self.operands(&check.facts));
                format!("check {condition} else {:?} [{facts}]", check.fault)
            }
            Operation::Emit { sink, indices, values } => {
                let (sink, indices) = (self.operand(*sink), self.operands(indices));
                format!("emit {sink}[{indices}] = {}", self.operands(values))
            }
            Operation::Trace { label, value } => {
                format!("trace {label:?} {}", self.operand(*value))
            }
        }
    }

    fn view(&mut self, array: A, view: &View<A>) -> String {
        let mut text = format!("{}[{}", self.operand(array), self.operands(&view.start));
        for (position, axis) in view.axes.iter().enumerate() {
            let (len, step) = (self.operand(axis.len), self.operand(axis.step));
            let separator = if position == 0 { ";" } else { "," };
            text += &format!("{separator} {len} along {} by {step}", axis.along);
        }
        text + "]"
    }

    /// `targets` is the start of the line, up to and including any ` = `.
    fn sweep(&mut self, targets: &str, sweep: &Sweep<A, L>) {
        let manner = if sweep.sequential { " sequential" } else { "" };
        let head = format!("{targets}sweep {}{manner}", self.operand(sweep.width));
        self.block(&head, |printer| {
            printer.lambda("each", &sweep.body);
            sweep.outputs.iter().for_each(|output| printer.output(output));
        });
    }

    fn output(&mut self, output: &Output<A, L>) {
        let head = match output {
            Output::Collect { row_shape } => format!("collect [{}]", self.operands(row_shape)),
            Output::Reduce(_) => "reduce".to_owned(),
            Output::Filter { row_shapes } => {
                let shapes = row_shapes.iter().map(|shape| format!("[{}]", self.operands(shape)));
                format!("filter {}", shapes.format(", "))
            }
            Output::Sink { arrays, rank, .. } => {
                format!("sink {} of rank {rank}", self.operands(arrays))
            }
        };
        match output.monoid() {
            Some(monoid) => self.monoid(&head, monoid),
            None => self.line(&head),
        }
    }

    fn scan(&mut self, targets: &str, scan: &Scan<A, L>) {
        let head = format!("{targets}scan {}", self.operands(&scan.values));
        self.monoid(&head, &scan.monoid);
    }

    fn derivative(&mut self, targets: &str, derivative: &Derivative<A, L>) {
        let (point, seed) = (self.operands(&derivative.point), self.operands(&derivative.seed));
        let head = format!("{targets}{} at {point} seed {seed} of", derivative.mode);
        self.lambda(&head, &derivative.function);
    }

    fn monoid(&mut self, head: &str, monoid: &Monoid<A, L>) {
        let order = if monoid.commutative { " commutative" } else { "" };
        let head = format!("{head} from {} with{order}", self.operands(&monoid.neutral));
        self.lambda(&head, &monoid.op);
    }
}

/// A constant as an operand. Sizes and indices are everywhere, so an `i64` has no suffix.
pub(crate) fn constant(value: Scalar) -> String {
    let text = value.to_string();
    text.strip_suffix("i64").map_or_else(|| text.clone(), str::to_owned)
}

impl Signature {
    /// The first line of a function, given its parameters as `name: type`.
    pub(crate) fn heading(&self, id: FuncId, params: impl IntoIterator<Item = String>) -> String {
        let attribute = match self.inline {
            Inline::Always => "inline ",
            Inline::Maybe => "",
            Inline::Never => "noinline ",
        };
        let marks = self.consumes.iter().map(|&consumed| if consumed { "*" } else { "" });
        let params = marks.zip(params).map(|(mark, param)| mark.to_owned() + &param).join(", ");
        let results = self.results.iter().format(", ");
        format!("{attribute}fn {}({params}) -> ({results})", self.label(id))
    }

    /// What a call names the function by. Instances share a name, so it has the ID too.
    pub(crate) fn label(&self, id: FuncId) -> String {
        format!("{}@{}", self.name, id.0)
    }
}

impl<F> Program<F> {
    /// Writes each function as `function` gives it, then the constants and entry points.
    pub(crate) fn write(
        &self,
        f: &mut fmt::Formatter<'_>,
        function: impl Fn(FuncId) -> String,
    ) -> fmt::Result {
        (0..self.functions.len()).try_for_each(|id| writeln!(f, "{}", function(FuncId(id))))?;
        for (id, global) in self.globals.iter() {
            writeln!(f, "global {} = @{}", self.global_label(id), global.definition.0)?;
        }
        let mut entries = self.entries.iter();
        entries.try_for_each(|entry| writeln!(f, "entry {} = @{}", entry.name, entry.function.0))
    }

    pub(crate) fn global_label(&self, id: GlobalId) -> String {
        format!("{}#{}", self.globals[id].name, id.into_raw())
    }
}

impl fmt::Display for Program<Function> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write(f, |id| self.print_function(id))
    }
}

impl Program<Function> {
    pub(crate) fn print_function(&self, id: FuncId) -> String {
        let function = &self[id];
        let (lines, namer, names) = Default::default();
        let mut printer = FunctionPrinter { program: self, function, lines, namer, names };
        let heading = function.signature.heading(id, printer.declarations(&function.body.params));
        printer.block(&heading, |printer| printer.body(&function.body));
        printer.lines.finish()
    }
}

struct FunctionPrinter<'a> {
    program: &'a Program<Function>,
    function: &'a Function,
    lines: Lines,
    namer: Namer,
    names: ArenaMap<LocalId, String>,
}

impl Printer<Operand, Lambda> for FunctionPrinter<'_> {
    fn lines(&mut self) -> &mut Lines {
        &mut self.lines
    }

    fn operand(&mut self, operand: Operand) -> String {
        match operand {
            Operand::Local(local) => self.name(local),
            Operand::Const(value) => constant(value),
        }
    }

    fn lambda(&mut self, head: &str, lambda: &Lambda) {
        let head = format!("{head} ({})", self.declarations(&lambda.params).join(", "));
        self.block(&head, |printer| printer.body(lambda));
    }

    fn global(&self, global: GlobalId) -> String {
        self.program.global_label(global)
    }
}

impl FunctionPrinter<'_> {
    fn name(&mut self, local: LocalId) -> String {
        let name = self.function.locals[local].name.as_deref();
        self.names.entry(local).or_insert_with(|| self.namer.fresh(name)).clone()
    }

    /// The local's name, with its type and kind if this is its first mention.
    fn declaration(&mut self, id: LocalId) -> String {
        if self.names.contains_idx(id) {
            return self.name(id);
        }
        let local = &self.function.locals[id];
        let kind = match local.kind {
            LocalKind::Plain => "",
            LocalKind::Flag => "flag ",
            LocalKind::Slot => "slot ",
        };
        format!("{kind}{}: {}", self.name(id), local.ty)
    }

    fn declarations(&mut self, locals: &[LocalId]) -> Vec<String> {
        locals.iter().map(|&local| self.declaration(local)).collect()
    }

    fn targets(&mut self, locals: &[LocalId]) -> String {
        if locals.is_empty() { String::new() } else { self.declarations(locals).join(", ") + " = " }
    }

    fn body(&mut self, lambda: &Lambda) {
        self.scope(lambda.scope);
        let results = format!("yield {}", self.operands(&lambda.results));
        self.line(&results);
    }

    fn scope(&mut self, scope: ScopeId) {
        self.function.scopes[scope].stmts.iter().for_each(|stmt| self.stmt(stmt));
    }

    fn stmt(&mut self, stmt: &Stmt) {
        match stmt {
            Stmt::Assign { targets, value } => {
                let targets = self.targets(targets);
                let value = match value {
                    Rvalue::Use(operands) => self.operands(operands),
                    Rvalue::Operation(operation) => self.operation(operation),
                    Rvalue::Call { callee, args, .. } => {
                        let callee = self.program[*callee].signature.label(*callee);
                        format!("call {callee}({})", self.operands(args))
                    }
                    Rvalue::Sweep(sweep) => return self.sweep(&targets, sweep),
                    Rvalue::Scan(scan) => return self.scan(&targets, scan),
                    Rvalue::Derivative(derivative) => return self.derivative(&targets, derivative),
                };
                self.line(&(targets + &value));
            }
            Stmt::If { condition, then, otherwise } => {
                let head = format!("if {}", self.operand(*condition));
                self.block(&head, |printer| printer.scope(*then));
                if !self.function.scopes[*otherwise].stmts.is_empty() {
                    self.block("else", |printer| printer.scope(*otherwise));
                }
            }
            Stmt::Loop(looped) => self.looped(looped),
            Stmt::Break => self.line("break"),
            Stmt::Continue => self.line("continue"),
        }
    }

    fn looped(&mut self, looped: &Loop) {
        let results = looped.params.iter().map(|param| param.result).collect_vec();
        let mut head = self.targets(&results) + "loop";
        for (position, param) in looped.params.iter().enumerate() {
            let separator = if position == 0 { "" } else { "," };
            head +=
                &format!("{separator} {} = {}", self.name(param.local), self.operand(param.init));
        }
        if let LoopForm::For { counter, bound } = looped.form {
            head += &format!(" for {} < {}", self.name(counter), self.operand(bound));
        }
        self.block(&head, |printer| {
            if let LoopForm::While(condition) = &looped.form {
                printer.block("while", |printer| printer.body(condition));
            }
            printer.scope(looped.body);
        });
    }
}
