//! Functions, calls and constants.
//!
//! Every function takes its arguments and gives its results as words in memory. For the host
//! an array is dense; between functions of the program its strides follow its sizes.
//! Arguments are borrowed, and each result comes with a reference.

use smol_str::SmolStr;

use super::{Binding, Lowering, Unit};
use crate::join_ir::{self as ir, Atom};
use crate::lir::abi::{self, CONTEXT_GLOBALS, CONTEXT_STACK_LIMIT, Export, RuntimeCall};
use crate::lir::{Callee, FuncId, Function, Report, Type, ValueId};
use crate::mir::{self, GlobalId, SiteId};
use crate::primitive::{Op, PrimType};
use crate::value::Fault;

/// Who is at the other end of a function's words.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Peer {
    Host,
    Program,
}

impl Unit<'_> {
    pub(super) fn lower_all(&mut self) {
        let program = self.program;
        let export = |this: &mut Self, id: mir::FuncId, globals: Vec<mir::GlobalId>| {
            let (source, function) = (&program[id], this.function(id, Peer::Host));
            Export {
                function: this.module.functions.alloc(function),
                params: source.body.params.iter().map(|&param| source.values[param].ty).collect(),
                consumes: source.signature.consumes.clone(),
                results: source.signature.results.clone(),
                globals: globals.into_iter().map(position).collect(),
            }
        };
        // An entry point lists the constants that its constants read, so those need no lists.
        self.module.globals = program
            .globals
            .values()
            .map(|global| export(self, global.definition, Vec::new()))
            .collect();
        self.module.entries = program
            .entries
            .iter()
            .map(|entry| export(self, entry.function, program.reachable_globals(entry.function)))
            .collect();
        while let Some(id) = self.pending.pop() {
            let (lowered, function) = (self.called[&id], self.function(id, Peer::Program));
            self.module.functions[lowered] = function;
        }
    }

    fn function(&mut self, id: mir::FuncId, peer: Peer) -> Function {
        let source = &self.program[id];
        let (mut this, [arguments, results]) =
            Lowering::new(self, id, source.signature.name.clone());
        let args = this.read_words(arguments, &source.body.params, peer);
        this.open_frame();
        source.body.params.iter().zip(args).for_each(|(&param, arg)| this.bind(param, arg));
        let body = &source.blocks[source.body.block];
        this.stmts(body);
        let mut values = this.bindings(&body.exit.args);
        if peer == Peer::Host {
            values.iter_mut().for_each(|value| this.make_dense(value));
        }
        this.write_words(results, &values, peer);
        let held = this.close_frame();
        this.hand_over(held, values.iter().filter_map(Binding::owner));
        this.b.finish()
    }

    fn callee(&mut self, id: mir::FuncId) -> FuncId {
        *self.called.entry(id).or_insert_with(|| {
            self.pending.push(id);
            self.module.functions.alloc(Function::default())
        })
    }
}

fn position(global: GlobalId) -> usize {
    global.into_raw().into_u32() as usize
}

impl Lowering<'_, '_> {
    pub(super) fn call(
        &mut self,
        callee: mir::FuncId,
        args: &[Atom],
        site: SiteId,
        results: &[ir::ValueId],
    ) {
        let words = |ty: mir::Type| abi::words(ty) + ty.rank();
        let given: usize = args.iter().map(|&arg| words(self.source.type_of(arg))).sum();
        let returned: usize =
            results.iter().map(|&result| words(self.source.values[result].ty)).sum();
        let arguments = self.b.slot(8 * (given + returned));
        let answers = self.b.add_int(arguments, 8 * given as i64);
        let trace = self.unit.program.trace(site);
        if callee == self.id {
            let limit = self.b.load(Type::I64, self.context, CONTEXT_STACK_LIMIT as usize);
            let has_room = self.b.binary(Op::InBounds, limit, arguments);
            self.unless(&[has_room], |this| this.fail(Fault::StackOverflow, &[], trace.clone()));
            self.poll_interrupt();
        }
        let args = self.bindings(args);
        self.write_words(arguments, &args, Peer::Program);
        let function = Callee::Function(self.unit.callee(callee));
        let status = self.b.call(function, [self.context, arguments, answers][..].into());
        let succeeded = self.b.binary_int(Op::Eq, status, 0);
        self.unless(&[succeeded], |this| {
            let report = this.report(Report::Call { trace });
            this.runtime(RuntimeCall::Unwind, &[report]);
        });
        let values = self.read_words(answers, results, Peer::Program);
        values.iter().filter_map(Binding::owner).for_each(|owner| self.hold(owner));
        results.iter().zip(values).for_each(|(&result, value)| self.bind(result, value));
    }

    pub(super) fn global(&mut self, global: GlobalId, results: &[ir::ValueId]) {
        let table = self.b.load(Type::I64, self.context, CONTEXT_GLOBALS as usize);
        let words = self.b.load(Type::I64, table, 8 * position(global));
        for (&result, mut value) in results.iter().zip(self.read_words(words, results, Peer::Host))
        {
            if let Binding::Array(array) = &mut value {
                array.owner = None;
            }
            self.bind(result, value);
        }
    }

    pub(super) fn trace(&mut self, label: &SmolStr, value: Atom) {
        let (ty, mut value) = (self.source.type_of(value), self.binding(value));
        self.make_dense(&mut value);
        let words = self.b.scratch(8 * abi::words(ty));
        self.write_words(words, &[value], Peer::Host);
        let report = self.report(Report::Trace { label: label.clone(), ty });
        self.runtime(RuntimeCall::Trace, &[report, words]);
    }

    fn make_dense(&mut self, value: &mut Binding) {
        if let Binding::Array(array) = value {
            let is_dense = self.is_dense(array);
            *array = self.copied_unless(is_dense, array);
        }
    }

    /// Reads what `values` are to be bound to.
    fn read_words(&mut self, words: ValueId, values: &[ir::ValueId], peer: Peer) -> Vec<Binding> {
        let mut offsets = (0..).step_by(8);
        let mut next = |this: &mut Self, elem| {
            this.b.load(Type::scalar(elem), words, offsets.next().unwrap_or(0))
        };
        let read = |&value: &ir::ValueId| {
            let ty = self.source.values[value].ty;
            if !ty.is_array() {
                return next(self, ty.elem()).into();
            }
            let (owner, data) = (next(self, PrimType::I64), next(self, PrimType::I64));
            let dims = (0..ty.rank()).map(|_| next(self, PrimType::I64)).collect();
            let mut array = self.dense_array(ty.elem(), data, dims);
            array.owner = Some(owner);
            if peer == Peer::Program {
                let unit = array.strides[ty.rank() - 1];
                array.strides.iter_mut().for_each(|stride| *stride = next(self, PrimType::I64));
                if self.storage.is_unit(value.into()) {
                    array.strides[ty.rank() - 1] = unit;
                }
            }
            array.into()
        };
        values.iter().map(read).collect()
    }

    fn write_words(&mut self, words: ValueId, values: &[Binding], peer: Peer) {
        let mut parts = Vec::new();
        for value in values {
            if let Binding::Array(array) = value {
                parts.extend([array.owner.unwrap_or_else(|| self.b.int(0)), array.data]);
                parts.extend(
                    array.dims.iter().chain(array.strides.iter().filter(|_| peer == Peer::Program)),
                );
            } else {
                parts.push(value.plain());
            }
        }
        parts
            .into_iter()
            .enumerate()
            .for_each(|(position, part)| self.b.store(part, words, 8 * position));
    }
}
