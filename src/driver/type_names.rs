//! The abbreviations by which entry points name their types. Checking expands them, so they are
//! taken from the syntax tree.

use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use super::{Error, Options, with_compiler};
use crate::ast::{DeclKind, File, PatId, PatKind, Root, TypeArg, TypeId, TypeKind};

/// The names in the annotations of one function.
#[derive(Default)]
pub(crate) struct TypeNames {
    pub params: Vec<Option<String>>,
    pub result: Option<String>,
}

/// The names that each function at the top of the root file uses.
pub(crate) fn type_names(root: Root<'_>) -> Result<FxHashMap<SmolStr, TypeNames>, Error> {
    with_compiler(&Options::default(), |compiler| {
        let (program, _) = compiler.load(root)?;
        let file = &program.root().ast;
        let functions = file.decls.iter().filter_map(|decl| {
            let (DeclKind::Entry(it) | DeclKind::Def(it)) = &decl.kind else { return None };
            let params = it.params.iter().map(|&pat| annotation(file, pat)).collect();
            let result = it.result.and_then(|ty| name(file, ty));
            Some((it.name.text.clone(), TypeNames { params, result }))
        });
        Ok(functions.collect())
    })
}

fn annotation(file: &File, pat: PatId) -> Option<String> {
    let PatKind::Ascribe { ty, .. } = file[pat].kind else { return None };
    name(file, ty)
}

/// The type without its sizes, if it is a name or an array of one.
fn name(file: &File, ty: TypeId) -> Option<String> {
    match &file[ty].kind {
        TypeKind::Name { name, args } if args.iter().all(|arg| matches!(arg, TypeArg::Size(_))) => {
            Some(name.to_string())
        }
        TypeKind::Array { element, .. } => Some(format!("[]{}", name(file, *element)?)),
        TypeKind::Exists { body, .. } | TypeKind::Unique(body) | TypeKind::Aliasing(body) => {
            name(file, *body)
        }
        _ => None,
    }
}
