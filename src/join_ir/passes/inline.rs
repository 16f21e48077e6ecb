//! Inlines calls within a budget, and replaces constants that turn out to be plain data.
//!
//! The choice is made for each callee, from the size that it would have with its own calls
//! inlined. Then only the functions that remain are built, each from the top down, so a
//! callee is simplified with its arguments known, and no code is copied more than once for
//! each place where it ends up. A call that repeats an earlier one takes its scalar results.

use la_arena::{Arena, ArenaMap};
use rustc_hash::FxHashMap;

use super::analysis::{Outline, Profiles, observable_functions};
use super::build::{Scope, natural};
use super::dead_code::remove_dead_code;
use super::rewrite::{Rewriter, Rule, rewrite};
use super::unused::remove_unused;
use crate::join_ir::{Atom, Function, Operation, Program, Stmt, StmtKind};
use crate::mir::{FuncId, GlobalId, Inline, Site, SiteId};
use crate::value::Array;

/// A callee of at most this many statements is inlined however often it is called.
const SMALL: usize = 40;
/// How many statements the copies of one callee may add to the program.
const COLD_GROWTH: usize = 400;
/// The same for a callee with arrays in its signature, whose sweeps might be fused.
const ARRAY_GROWTH: usize = 1000;
/// The same for a callee that is called in a loop, where a call stands in the way of vectors.
const HOT_GROWTH: usize = 5000;
/// The size past which not even `#[inline]` is obeyed.
const LARGEST: usize = 20_000;

pub(crate) fn inline(program: &mut Program) {
    inline_with(program, false);
}

/// Inlines through builders that [keep branches](super::build::Builder::keep_branches), or not.
pub(crate) fn inline_with(program: &mut Program, keeps_branches: bool) {
    inline_chosen(program, &choose(program), keeps_branches);
    remove_unused(program);
}

/// For each function, whether calls of it are inlined.
fn choose(program: &Program) -> Vec<bool> {
    let count = program.functions.len();
    let (mut sizes, mut callees) = (vec![0; count], vec![Vec::new(); count]);
    let (mut sites, mut is_hot) = (vec![0; count], vec![false; count]);
    program.entries.iter().for_each(|entry| sites[entry.function.0] += 1);
    for (caller, function) in program.functions.iter().enumerate().rev() {
        let outline = Outline::of(function);
        sizes[caller] = outline.stmts().count();
        for (point, FuncId(callee)) in outline.calls() {
            let mut around = outline.around(point);
            is_hot[callee] |= is_hot[caller] || around.any(|(.., stmt)| stmt.kind.repeats());
            sites[callee] += 1;
            callees[caller].push(callee);
        }
    }

    let mut chosen = vec![false; count];
    for (id, function) in program.functions.iter().enumerate() {
        let inlined = callees[id].iter().filter(|&&callee| chosen[callee]);
        sizes[id] += inlined.map(|&callee| sizes[callee]).sum::<usize>();
        let params = function.body.params.iter().map(|&param| &function.values[param].ty);
        let has_arrays = params.chain(&function.signature.results).any(|ty| ty.is_array());
        let budget = match (is_hot[id], has_arrays) {
            (true, _) => HOT_GROWTH,
            (false, true) => ARRAY_GROWTH,
            (false, false) => COLD_GROWTH,
        };
        let growth = sizes[id] * (sites[id].max(1) - 1);
        chosen[id] = match function.signature.inline {
            _ if callees[id].contains(&id) => false,
            Inline::Never => false,
            Inline::Always => sizes[id] <= LARGEST || growth == 0,
            Inline::Maybe => sizes[id] <= SMALL || growth <= budget,
        };
    }
    chosen
}

fn inline_chosen(program: &mut Program, chosen: &[bool], keeps_branches: bool) {
    let observable = observable_functions(program);
    let Program { functions, globals, entries, sites } = program;
    let mut built: Vec<Option<Function>> = vec![None; functions.len()];
    let mut constants = ArenaMap::new();
    let mut pending: Vec<FuncId> = entries.iter().map(|entry| entry.function).collect();
    let mut build = |id: FuncId, constants: &_, kept: &mut _| {
        let rule = Inliner {
            functions,
            chosen,
            constants,
            sites,
            kept,
            call: None,
            keeps_branches,
            observable: &observable,
            answers: FxHashMap::default(),
        };
        let mut function = rewrite(&functions[id.0], rule);
        let profiles = Profiles::of(&function, &|callee| observable[callee.0]);
        remove_dead_code(&mut function, &profiles);
        (function, profiles)
    };
    for (id, global) in globals.iter() {
        let (function, profiles) = build(global.definition, &constants, &mut pending);
        let profile = profiles.block(function.body.block);
        if !profile.fails && !profile.is_observable {
            constants.insert(id, leaves(&function));
        }
        built[global.definition.0] = Some(function);
    }
    while let Some(id) = pending.pop() {
        if built[id.0].is_none() {
            built[id.0] = Some(build(id, &constants, &mut pending).0);
        }
    }
    for (function, built) in functions.iter_mut().zip(built) {
        if let Some(built) = built {
            *function = built;
        }
    }
}

/// What is known of a leaf of a constant.
enum Leaf {
    Scalar(Atom),
    Data(Array),
    /// Its outer size, if that is known.
    Computed(Option<usize>),
}

fn leaves(definition: &Function) -> Vec<Leaf> {
    let outline = Outline::of(definition);
    let leaf = |&result: &Atom| {
        let source = match outline.operation(result) {
            Some(&Operation::Copy { array }) => array,
            _ => result,
        };
        match outline.definition(source).map(|(_, stmt)| &stmt.kind) {
            None if source.constant().is_some() => Leaf::Scalar(source),
            Some(StmtKind::Operation(Operation::Data(data))) => Leaf::Data(data.clone()),
            Some(StmtKind::Operation(Operation::Stack { rows })) => {
                Leaf::Computed(Some(rows.len()))
            }
            Some(StmtKind::Sweep(sweep)) if sweep.only_collects() => {
                Leaf::Computed(natural(sweep.width))
            }
            _ => Leaf::Computed(None),
        }
    };
    definition.blocks[definition.body.block].exit.args.iter().map(leaf).collect()
}

struct Inliner<'a> {
    functions: &'a [Function],
    chosen: &'a [bool],
    constants: &'a ArenaMap<GlobalId, Vec<Leaf>>,
    sites: &'a mut Arena<Site>,
    /// Receives the callees that are not inlined.
    kept: &'a mut Vec<FuncId>,
    /// The call whose callee is being copied.
    call: Option<SiteId>,
    keeps_branches: bool,
    observable: &'a [bool],
    /// The results of earlier calls that give only scalars, and where they are in scope.
    answers: FxHashMap<(FuncId, Vec<Atom>), (Scope, Vec<Atom>)>,
}

impl<'a> Rewriter<'a, Inliner<'a>> {
    fn call(&mut self, callee: FuncId, args: Vec<Atom>, site: SiteId) -> Vec<Atom> {
        let (function, question) = (&self.rule.functions[callee.0], (callee, args));
        if let Some((scope, results)) = self.rule.answers.get(&question)
            && self.out.is_open(*scope)
        {
            return results.clone();
        }
        let (site, types) = (self.rule.site(site), &function.signature.results);
        let results = if self.rule.chosen[callee.0] {
            let outer = self.rule.call.replace(site);
            let results = self.apply_function(function, &question.1);
            self.rule.call = outer;
            results
        } else {
            self.rule.kept.push(callee);
            self.out.call(callee, question.1.clone(), site, types)
        };
        if !self.rule.observable[callee.0] && !types.iter().any(|ty| ty.is_array()) {
            self.rule.answers.insert(question, (self.out.scope(), results.clone()));
        }
        results
    }
}

impl<'a> Rule<'a> for Inliner<'a> {
    fn replace(r: &mut Rewriter<'a, Self>, stmt: &'a Stmt) -> Option<Vec<Atom>> {
        match stmt.kind {
            StmtKind::Call { callee, ref args, site } => Some(r.call(callee, r.atoms(args), site)),
            StmtKind::Operation(Operation::Global(global)) => {
                let leaves = r.rule.constants.get(global)?;
                let stored = r.out.global(global, &r.types(&stmt.results));
                let known = leaves.iter().zip(stored).filter_map(|(leaf, stored)| match *leaf {
                    Leaf::Scalar(scalar) => Some(scalar),
                    Leaf::Data(ref data) => r.out.operation(Operation::Data(data.clone())),
                    Leaf::Computed(size) => {
                        if let Some(size) = size {
                            r.out.equate(r.out.size(stored, 0), Atom::i64(size as i64));
                        }
                        Some(stored)
                    }
                });
                Some(known.collect())
            }
            _ => None,
        }
    }

    fn keeps_branches(&self) -> bool {
        self.keeps_branches
    }

    fn site(&mut self, inner: SiteId) -> SiteId {
        self.call.map_or(inner, |call| self.sites.alloc(Site::Inlined { inner, call }))
    }
}
