//! Makes one concatenation of a chain such as `a ++ b ++ c`, so that each part is copied once.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::join_ir::passes::analysis::Point;
use crate::join_ir::passes::rewrite::{Rewriter, Rule};
use crate::join_ir::passes::subject::transform;
use crate::join_ir::{Atom, Operation, Program, Stmt};

pub(crate) fn join_concats(program: &mut Program) {
    transform(program, 1, |subject| {
        let outline = subject.outline();
        let mut links: FxHashMap<Atom, Link<'_>> = FxHashMap::default();
        for (point, stmt) in outline.stmts() {
            if let Some(parts) = parts_of(stmt)
                && let Ok(user) = outline.uses(stmt.results[0]).exactly_one()
                && outline.block(user) == outline.block(point)
                && outline.stmt(user).and_then(parts_of).is_some()
            {
                let deadlines = parts.iter().map(|&part| match links.get(&part) {
                    Some(link) => link.deadline,
                    None => subject.storage().deadline(part, point),
                });
                if let Some(deadline) = deadlines.min().filter(|&deadline| user < deadline) {
                    links.insert(stmt.results[0].into(), Link { parts, deadline });
                }
            }
        }
        (!links.is_empty()).then(|| subject.rewrite(Join { links }))
    });
}

fn parts_of(stmt: &Stmt) -> Option<&[Atom]> {
    match stmt.kind.as_operation()? {
        Operation::Concat { arrays } => Some(arrays),
        _ => None,
    }
}

/// A concatenation that is only a part of another.
struct Link<'a> {
    parts: &'a [Atom],
    /// Where the first of its parts is consumed.
    deadline: Point,
}

struct Join<'a> {
    links: FxHashMap<Atom, Link<'a>>,
}

impl<'a> Rule<'a> for Join<'a> {
    fn replace(r: &mut Rewriter<'a, Self>, stmt: &'a Stmt) -> Option<Vec<Atom>> {
        let mut pending = parts_of(stmt)?.iter().rev().collect_vec();
        if r.rule.links.contains_key(&stmt.results[0].into()) {
            return Some(Vec::new());
        }
        let mut arrays = Vec::new();
        while let Some(part) = pending.pop() {
            match r.rule.links.get(part) {
                Some(link) => pending.extend(link.parts.iter().rev()),
                None => arrays.push(r.atom(*part)),
            }
        }
        Some(vec![r.out.concat(arrays)])
    }
}
