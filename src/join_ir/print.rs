//! Prints JoinIR. Values are numbered in order of definition, whatever their IDs.
//!
//! A loop lists its carriers with their initial values, and marks with `inner` those that
//! do not exit. Loops and lambdas list their captures.

use std::fmt;

use itertools::Itertools;
use la_arena::ArenaMap;

use super::{Atom, BlockId, Function, Lambda, Loop, Program, Stmt, StmtKind, Target, ValueId};
use crate::mir::print::{Lines, Namer, Printer, constant};
use crate::mir::{FuncId, GlobalId};

impl fmt::Display for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write(f, |id| self.print_function(id))
    }
}

impl Program {
    pub(crate) fn print_function(&self, id: FuncId) -> String {
        FunctionPrinter::run(self, id).lines.finish()
    }

    /// What [`print_function`](Self::print_function) calls each value.
    pub(crate) fn value_names(&self, id: FuncId) -> ArenaMap<ValueId, String> {
        FunctionPrinter::run(self, id).names
    }
}

struct FunctionPrinter<'a> {
    program: &'a Program,
    function: &'a Function,
    lines: Lines,
    namer: Namer,
    names: ArenaMap<ValueId, String>,
}

impl Printer<Atom, Lambda> for FunctionPrinter<'_> {
    fn lines(&mut self) -> &mut Lines {
        &mut self.lines
    }

    fn operand(&mut self, atom: Atom) -> String {
        match atom {
            Atom::Value(value) => self.name(value),
            Atom::Const(value) => constant(value),
            Atom::Undef(_) => "undef".to_owned(),
        }
    }

    fn lambda(&mut self, head: &str, lambda: &Lambda) {
        let params = self.definitions(&lambda.params).join(", ");
        let head = format!("{head} ({params}){}", self.captures(&lambda.captures));
        self.nested(&head, lambda.block);
    }

    fn global(&self, global: GlobalId) -> String {
        self.program.global_label(global)
    }
}

impl<'a> FunctionPrinter<'a> {
    fn run(program: &'a Program, id: FuncId) -> Self {
        let function = &program[id];
        let (lines, namer, names) = Default::default();
        let mut printer = Self { program, function, lines, namer, names };
        let heading = function.signature.heading(id, printer.definitions(&function.body.params));
        printer.nested(&heading, function.body.block);
        printer
    }

    fn name(&mut self, value: ValueId) -> String {
        let name = self.function.values[value].name.as_deref();
        self.names.entry(value).or_insert_with(|| self.namer.fresh(name)).clone()
    }

    fn definition(&mut self, value: ValueId) -> String {
        format!("{}: {}", self.name(value), self.function.values[value].ty)
    }

    fn definitions(&mut self, values: &[ValueId]) -> Vec<String> {
        values.iter().map(|&value| self.definition(value)).collect()
    }

    fn captures(&mut self, captures: &[ValueId]) -> String {
        if captures.is_empty() {
            return String::new();
        }
        format!(" captures {}", captures.iter().map(|&value| self.name(value)).join(", "))
    }

    fn nested(&mut self, head: &str, block: BlockId) {
        let block = &self.function.blocks[block];
        self.block(head, |printer| {
            block.stmts.iter().for_each(|stmt| printer.stmt(stmt));
            let word = match block.exit.target {
                Target::Yield => "yield",
                Target::Continue => "continue",
                Target::Break => "break",
            };
            let exit = format!("{word} {}", printer.operands(&block.exit.args));
            printer.line(&exit);
        });
    }

    fn stmt(&mut self, stmt: &Stmt) {
        let mut targets = self.definitions(&stmt.results).join(", ");
        if !targets.is_empty() {
            targets += " = ";
        }
        match &stmt.kind {
            StmtKind::Operation(operation) => {
                let line = targets + &self.operation(operation);
                self.line(&line);
            }
            StmtKind::Call { callee, args, .. } => {
                let callee = self.program[*callee].signature.label(*callee);
                let line = format!("{targets}call {callee}({})", self.operands(args));
                self.line(&line);
            }
            StmtKind::If { condition, then, otherwise } => {
                let head = format!("{targets}if {}", self.operand(*condition));
                self.nested(&head, *then);
                self.nested("else", *otherwise);
            }
            StmtKind::Loop(looped) => self.looped(&targets, looped),
            StmtKind::Sweep(sweep) => self.sweep(&targets, sweep),
            StmtKind::Derivative(derivative) => self.derivative(&targets, derivative),
            StmtKind::Scan(scan) => self.scan(&targets, scan),
        }
    }

    fn looped(&mut self, targets: &str, looped: &Loop) {
        let carriers = looped.carriers.iter().map(|carrier| {
            let mark = if carrier.exits { "" } else { "inner " };
            format!("{mark}{} = {}", self.definition(carrier.param), self.operand(carrier.init))
        });
        let mut head = format!("{targets}loop ({})", carriers.format(", "));
        if let Some(counter) = looped.counter {
            head += &format!(" for {} < {}", self.name(counter.index), self.operand(counter.bound));
        }
        head += &self.captures(&looped.captures);
        self.nested(&head, looped.body);
    }
}
