//! Takes a program through the phases, dumping and verifying as it goes.

mod diff;
mod dump;
mod error;
pub(crate) mod explain;
mod options;
pub(crate) mod passes;
mod program;
mod remarks;
mod session;
pub mod test_block;
#[cfg(test)]
mod tests;
pub(crate) mod tuning;
pub(crate) mod type_names;

use std::fmt::{Display, from_fn};
use std::sync::Arc;

use itertools::Itertools;

pub use diff::{Culprit, Differential, Disagreement, Verdict};
pub(crate) use dump::Dumper;
pub use error::{Error, Report};
pub use options::{Engine, Lowering, Options};
use program::Code;
pub use program::{Measurement, Program};
use remarks::Remarks;
pub(crate) use session::Session;

use crate::ast::{self, Bundle, Root};
use crate::codegen::{self, Executable};
use crate::diagnostics::{Diagnostic, FileId, SourceMap};
use crate::lir::{self, Target};
#[cfg(feature = "ownership")]
use crate::ownership::report::PlanReport;
use crate::runtime::Settings;
use crate::value::Interface;
use crate::{hir, join_ir, mir};

/// Phases recurse over nesting, as deep as the parser allows. Only the part of the stack that
/// they reach takes memory. The frames of an unoptimised build are several times as large.
const STACK_BYTES: usize = if cfg!(debug_assertions) { 2 << 30 } else { 1 << 30 };

/// Compiles the entry point that `options` names, or else all of them.
pub fn compile(root: Root<'_>, options: &Options) -> Result<Program, Error> {
    with_compiler(options, |compiler| {
        let checked = compiler.check(root)?;
        let (mir, interfaces) = compiler.specialise(&checked)?;
        let mut join_ir = compiler.build(&mir, options.lowering)?;
        let sources = &checked.warnings.sources;
        let mut remarks = compiler.dumper.wants("remarks").then(|| Remarks::new(&join_ir, sources));
        passes::run(passes::PASSES, &mut join_ir, options, |name, ir| {
            remarks.iter_mut().for_each(|remarks| remarks.after(name, ir));
            compiler.dumper.dump(name, ir)
        })?;
        let target = options.target.unwrap_or_else(Target::best);
        if let Some(mut remarks) = remarks {
            remarks.conclude(&join_ir, &lir::lower(&join_ir, target, options.vectorises(), false));
            compiler.dumper.dump("remarks", remarks)?;
        }
        let code = match options.engine {
            Engine::Native if options.compile_only => {
                compiler.machine_code(&join_ir, target)?;
                None
            }
            Engine::Native => Some(compiler.generate(&join_ir, target)?),
            Engine::Vm => Some(Code::interpreted(join_ir)),
        };
        Ok(Program::new(code, interfaces, checked))
    })
}

/// Checks a program's syntax, types and aliases, and gives its warnings.
pub fn check(root: Root<'_>, options: &Options) -> Result<Report, Error> {
    with_compiler(options, |compiler| Ok(compiler.check(root)?.warnings))
}

/// Checks a program, and lists each definition's modes and each binding's alias set.
pub fn aliases(root: Root<'_>, options: &Options) -> Result<String, Error> {
    with_compiler(options, |compiler| {
        let Checked { hir, warnings, .. } = compiler.check_types(root)?;
        hir::alias::describe(&hir, &warnings.sources, options.strict)
            .map_err(|errors| Error::stopped(&warnings.sources, errors))
    })
}

/// The syntax tree of a program's root file, as JSON that can be compiled in its place.
pub fn syntax_tree(root: Root<'_>, options: &Options) -> Result<String, Error> {
    with_compiler(options, |compiler| {
        let (ast, sources) = compiler.load(root)?;
        Ok(ast::json::write(&sources[ast.root().source].text, &ast.root().ast))
    })
}

/// Gathers a program's files, so that it can be compiled where they are not.
pub fn bundle(root: Root<'_>, options: &Options) -> Result<Bundle, Error> {
    if let Some(bundle) = root.bundle() {
        return Ok(bundle.clone());
    }
    with_compiler(options, |compiler| {
        let (ast, sources) = compiler.load(root)?;
        Ok(Bundle::new(&ast, &sources, tuning::read(&sources[FileId::default()].path)?))
    })
}

/// The ownership plan of each loop that the entry points reach.
#[cfg(feature = "ownership")]
pub(crate) fn plan(root: Root<'_>, options: &Options) -> Result<PlanReport, Error> {
    with_compiler(options, |compiler| {
        let checked = compiler.check(root)?;
        Ok(PlanReport::of(&compiler.specialise(&checked)?.0, &checked.warnings.sources))
    })
}

/// The MIR of an accepted program, for the tests of later phases.
#[cfg(test)]
pub(crate) fn mir_of(text: &str) -> mir::Program<mir::Function> {
    let root = Root::Source { path: "test.fut".as_ref(), text };
    let mir = with_compiler(&Options::default(), |compiler| {
        let checked = compiler.check(root)?;
        Ok(compiler.specialise(&checked)?.0)
    });
    mir.unwrap_or_else(|error| panic!("{error}"))
}

/// Runs `work` on a thread whose stack is large enough for the phases.
pub(crate) fn with_compiler<T: Send>(
    options: &Options,
    work: impl FnOnce(&mut Compiler<'_>) -> Result<T, Error> + Send,
) -> Result<T, Error> {
    options.validate()?;
    let mut compiler = Compiler { options, dumper: Dumper::new(options) };
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().name("compiler".into()).stack_size(STACK_BYTES);
        let running = thread
            .spawn_scoped(scope, || work(&mut compiler))
            .map_err(|cause| Error::no_room("the compiler's stack", &cause))?;
        running.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

/// The phases, one method each.
pub(crate) struct Compiler<'a> {
    options: &'a Options,
    dumper: Dumper<'a>,
}

/// A program that has been accepted.
pub(crate) struct Checked {
    pub hir: hir::Program,
    /// Also holds the sources.
    pub warnings: Report,
    /// The text of the tuning file, if the program brings it along.
    tuning: Option<String>,
}

impl Compiler<'_> {
    fn load(&mut self, root: Root<'_>) -> Result<(ast::Program, Arc<SourceMap>), Error> {
        let mut sources = SourceMap::default();
        let loaded = ast::load(root, &mut sources);
        let sources = Arc::new(sources);
        let ast = loaded.map_err(|errors| Error::stopped(&sources, errors))?;
        let own = ast.files.iter().filter(|file| !sources[file.source].is_builtin);
        let listing = own.format_with("\n", |file, write| {
            write(&format_args!("-- {}\n{}", sources[file.source].path.display(), file.ast))
        });
        self.dumper.dump("ast", listing)?;
        Ok((ast, sources))
    }

    pub(crate) fn check(&mut self, root: Root<'_>) -> Result<Checked, Error> {
        let checked = self.check_types(root)?;
        let sources = &checked.warnings.sources;
        hir::alias::check(&checked.hir, sources, self.options.strict)
            .map_err(|errors| Error::stopped(sources, errors))?;
        Ok(checked)
    }

    /// All of [`Self::check`] but the aliases.
    pub(crate) fn check_types(&mut self, root: Root<'_>) -> Result<Checked, Error> {
        let (ast, sources) = self.load(root)?;
        let stopped = |errors| Error::stopped(&sources, errors);
        let (hir, warnings) = hir::check(&ast).map_err(stopped)?;
        self.dumper.dump("hir", &hir)?;
        let tuning = root.bundle().map(|bundle| bundle.tuning.clone());
        Ok(Checked { hir, warnings: Report::new(sources, warnings), tuning })
    }

    pub(crate) fn specialise(
        &mut self,
        checked: &Checked,
    ) -> Result<(mir::Program<mir::Function>, Vec<Interface>), Error> {
        let (hir, sources) = (&checked.hir, &checked.warnings.sources);
        let entries = match &self.options.entry {
            Some(name) => {
                vec![&hir.entries[find_entry(hir.entries.iter().map(|entry| &*entry.name), name)?]]
            }
            None => hir.entries.iter().collect(),
        };
        let path = &sources[FileId::default()].path;
        let tuning = checked.tuning.clone().map_or_else(|| tuning::read(path), Ok)?;
        let mut tuning = tuning::parse(path, &tuning)?;
        tuning::overrule(&mut tuning, &self.options.tuning, hir)?;
        let stopped = |errors| Error::stopped(sources, errors);
        let mut timing = mir::SizeTiming::Late;
        let (mir, interfaces) = loop {
            let (mir, interfaces) =
                mir::specialise(hir, sources, &entries, &tuning, timing).map_err(stopped)?;
            self.dumper.dump("mir", &mir)?;
            verify("specialise", || mir::verify(&mir));
            match (join_ir::stale_sizes::check(&mir), timing) {
                (Ok(()), _) => break (mir, interfaces),
                (Err(_), mir::SizeTiming::Late) => timing = mir::SizeTiming::Early,
                (Err(errors), mir::SizeTiming::Early) => return Err(stopped(errors)),
            }
        };
        #[cfg(feature = "ownership")]
        if self.dumper.wants("plan") {
            self.dumper.dump("plan", PlanReport::of(&mir, sources))?;
        }
        Ok((mir, interfaces))
    }

    pub(crate) fn build(
        &mut self,
        mir: &mir::Program<mir::Function>,
        lowering: Lowering,
    ) -> Result<join_ir::Program, Error> {
        let mut program = join_ir::build::build(mir, lowering.path()?);
        self.dumper.dump("join_ir", &program)?;
        verify("build", || join_ir::verify::verify(&program));
        if join_ir::differentiate::differentiate(&mut program) {
            self.dumper.dump("differentiate", &program)?;
            verify("differentiate", || join_ir::verify::verify(&program));
        }
        Ok(program)
    }

    pub(crate) fn generate(
        &mut self,
        program: &join_ir::Program,
        target: Target,
    ) -> Result<Code, Error> {
        if !target.is_supported() {
            let problem = format!("this processor cannot run code for the target `{target}`");
            return Err(Error::bad_option(problem, "leave the target out to use the best one"));
        }
        let (module, code) = self.machine_code(program, target)?;
        let settings =
            Settings { threads: self.options.threads, pools_memory: self.options.pool_memory };
        let executable = Executable::load(module, &code, settings)
            .map_err(|cause| Error::no_room("the program's code", &cause))?;
        self.dumper.dump("symbols", executable.symbols())?;
        Ok(Code::Native(executable))
    }

    fn machine_code(
        &mut self,
        program: &join_ir::Program,
        target: Target,
    ) -> Result<(lir::Module, codegen::Code), Error> {
        let vectorise = self.options.vectorises();
        let mut module = lir::lower(program, target, vectorise, self.options.interruptible);
        self.dumper.dump("lir", &module)?;
        verify("lower", || lir::verify(&module));
        lir::legalize(&mut module, target);
        self.dumper.dump("legalize", &module)?;
        verify("legalize", || lir::verify_legal(&module, target));
        if self.dumper.wants("clif") {
            // Cranelift compiles the base target, whichever one is going to run.
            let mut module = lir::lower(program, Target::Base, self.options.vectorises(), false);
            lir::legalize(&mut module, Target::Base);
            self.dumper.dump("clif", codegen::clif(&module))?;
        }
        let code = codegen::compile(&module, target);
        self.dumper.dump("asm", from_fn(|f| code.disassemble(&module).fmt(f)))?;
        Ok((module, code))
    }
}

/// In debug builds, runs a verifier and blames `pass` for what it finds.
fn verify<E: Display>(pass: &str, verifier: impl FnOnce() -> Result<(), E>) {
    if cfg!(debug_assertions)
        && let Err(complaint) = verifier()
    {
        panic!("the IR is malformed after `{pass}`: {complaint}");
    }
}

/// The position of `wanted` among the names of entry points.
fn find_entry<'a>(
    names: impl Iterator<Item = &'a str> + Clone,
    wanted: &str,
) -> Result<usize, Error> {
    names.clone().position(|name| name == wanted).ok_or_else(|| {
        let help = match names.map(|name| format!("`{name}`")).join(", ") {
            none if none.is_empty() => "define `main`, or declare a function with `entry`".into(),
            known => format!("the entry points are {known}"),
        };
        let message = format!("the program has no entry point `{wanted}`");
        Error::usage(Diagnostic::error("input/unknown-entry", message).help(help))
    })
}
