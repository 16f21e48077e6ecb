//! FutharkScript, the language of `script input`: literals, tuples, records, `let`, projections,
//! indices, calls of entry points, `$loaddata` and `$loadbytes`.
//!
//! It is a subset of the language's expressions, so the same parser reads it. A literal stays text
//! until a parameter gives it a type. A call takes the leaves of all its arguments in order, so a
//! tuple can stand for several arguments.

use std::io::Read;
use std::sync::Arc;

use itertools::Itertools;
use smol_str::{SmolStr, ToSmolStr};

use super::{Data, Harness};
use crate::ast::{
    self, BindingKind, DeclKind, ExprId, ExprKind, PatId, PatKind, Root, Step, Subscript,
};
use crate::diagnostics::{Diagnostic, SourceMap, Span};
use crate::driver::{Error, Options, Report, compile, with_compiler};
use crate::value::{Form, Given, Value};

/// The leaves of the value of `script`, which belongs to the program under test.
pub(super) fn evaluate(script: &str, harness: &Harness<'_>) -> Result<Vec<Given>, Error> {
    // No name starts with `$`.
    let text = format!("def script =\n{}", script.replace("$load", "_load"));
    with_compiler(&Options::default(), |compiler| {
        let (tree, sources) =
            compiler.load(Root::Source { path: "<script>".as_ref(), text: &text })?;
        let ast = &tree.root().ast;
        let mut script = Script { harness, ast, sources, bound: Vec::new() };
        match &ast.decls[..] {
            [ast::Decl { kind: DeclKind::Def(it), .. }] => Ok(script.expr(it.body)?.leaves()),
            decls => Err(script.refuse(decls[1].span, "a script is one expression")),
        }
    })
}

#[derive(Clone)]
enum Datum {
    /// What a script cannot take apart, except by indexing.
    Leaves(Vec<Given>),
    /// A tuple, or a record with its fields in order.
    Fields(Vec<(SmolStr, Datum)>),
}

struct Script<'a> {
    harness: &'a Harness<'a>,
    ast: &'a ast::File,
    sources: Arc<SourceMap>,
    /// The variables in scope, innermost last.
    bound: Vec<(SmolStr, Datum)>,
}

impl Script<'_> {
    fn expr(&mut self, expr: ExprId) -> Result<Datum, Error> {
        let ast::Expr { kind, span } = &self.ast[expr];
        match kind {
            ExprKind::Literal(_) | ExprKind::String(_) | ExprKind::Array(_) => {
                Ok(self.literal(*span))
            }
            ExprKind::Tuple(parts) => {
                Ok(Datum::tuple(parts.iter().map(|&it| self.expr(it)).try_collect()?))
            }
            ExprKind::Record(fields) => {
                let fields = fields.iter().sorted_by_key(|(name, _)| &name.text);
                let fields = fields.map(|(name, it)| Ok((name.text.clone(), self.expr(*it)?)));
                fields.try_collect().map(Datum::Fields)
            }
            ExprKind::Name(path) => {
                let mut names = path.qualifiers.iter().chain([&path.name]);
                let first = names.next().expect("a path has a name");
                let start = match self.bound.iter().rfind(|(name, _)| *name == first.text) {
                    Some((_, datum)) => datum.clone(),
                    None => self.call(&first.text, &[])?,
                };
                names.try_fold(start, |datum, name| self.field(datum, name))
            }
            ExprKind::Access { base, step } => match (self.expr(*base)?, step) {
                (datum, Step::Field(name)) => self.field(datum, name),
                (datum, Step::Index(subscripts)) => self.index(datum, subscripts, *span),
            },
            ExprKind::Apply { function, args } => self.apply(*function, args, *span),
            ExprKind::Let { bindings, body } => {
                let outer = self.bound.len();
                for binding in bindings {
                    let BindingKind::Value { pat, value, .. } = &binding.kind else {
                        return Err(self.refuse(*span, "a script binds only names and tuples"));
                    };
                    let datum = self.expr(*value)?;
                    self.bind(*pat, datum)?;
                }
                let result = self.expr(*body);
                self.bound.truncate(outer);
                result
            }
            _ => Err(self.refuse(*span, "a script cannot have this kind of expression")),
        }
    }

    fn apply(&mut self, function: ExprId, args: &[ExprId], span: Span) -> Result<Datum, Error> {
        let ExprKind::Name(name) = &self.ast[function].kind else {
            return Err(self.refuse(span, "a script calls entry points by name"));
        };
        let name = name.to_string();
        match (&*name, &self.ast[args[0]].kind) {
            ("empty", _) => Ok(self.literal(span)),
            ("_loadbytes", ExprKind::String(path)) => Ok(Datum::leaf(self.read(path)?.into())),
            ("_loaddata", ExprKind::String(path)) => {
                let values = Value::read_all(&self.read(path)?)?.into_iter().map(Datum::leaf);
                Ok(values.exactly_one().unwrap_or_else(|all| Datum::tuple(all.collect())))
            }
            _ => self.call(&name, args),
        }
    }

    fn call(&mut self, name: &str, args: &[ExprId]) -> Result<Datum, Error> {
        let given = Datum::tuple(args.iter().map(|&arg| self.expr(arg)).try_collect()?).leaves();
        let options = Options { entry: Some(name.into()), ..self.harness.options.clone() };
        let program = compile(Root::Path(self.harness.file), &options)?;
        let entry = program.entry_point(name)?;
        let results = self.harness.call(&program, name, &entry.fit_arguments(given)?)?.results;
        Ok(Datum::of(&entry.result.form, &results))
    }

    fn bind(&mut self, pat: PatId, datum: Datum) -> Result<(), Error> {
        match (&self.ast[pat].kind, datum) {
            (PatKind::Wildcard, _) => {}
            (PatKind::Name(name), datum) => self.bound.push((name.text.clone(), datum)),
            (PatKind::Tuple(pats), Datum::Fields(fields)) if pats.len() == fields.len() => {
                pats.iter().zip(fields).try_for_each(|(&pat, (_, it))| self.bind(pat, it))?;
            }
            _ => return Err(self.refuse(self.ast[pat].span, "the value does not fit the pattern")),
        }
        Ok(())
    }

    fn field(&self, datum: Datum, name: &ast::Name) -> Result<Datum, Error> {
        let fields = if let Datum::Fields(fields) = datum { fields } else { Vec::new() };
        let found = fields.into_iter().find(|(field, _)| *field == name.text);
        found.map(|(_, it)| it).ok_or_else(|| self.refuse(name.span, "there is no such field"))
    }

    fn index(
        &mut self,
        array: Datum,
        subscripts: &[Subscript],
        span: Span,
    ) -> Result<Datum, Error> {
        let mut indices = Vec::new();
        for subscript in subscripts {
            let &Subscript::At(index) = subscript else {
                return Err(self.refuse(span, "a script cannot slice"));
            };
            match &self.expr(index)?.values()?[..] {
                [Value::Scalar(index)] if index.ty().is_int() => {
                    indices.push(index.as_i64() as usize);
                }
                _ => return Err(self.refuse(span, "an index must be an integer")),
            }
        }
        let rows = array.values()?.iter().map(|it| it.row(&indices).map(Given::Value)).collect();
        Option::map(rows, Datum::Leaves)
            .ok_or_else(|| self.refuse(span, "the index is out of bounds"))
    }

    fn literal(&self, span: Span) -> Datum {
        Datum::Leaves(vec![Given::Text(self.sources[span.file].text[span.range()].into())])
    }

    fn read(&self, path: &str) -> Result<Vec<u8>, Error> {
        let mut bytes = Vec::new();
        let length = Data::File(path.into()).open(self.harness.file)?.read_to_end(&mut bytes);
        length.map(|_| bytes).map_err(|cause| Error::unreadable(path.as_ref(), &cause))
    }

    fn refuse(&self, span: Span, why: &str) -> Error {
        let problem = Diagnostic::error("input/malformed-value", "the script cannot be evaluated");
        Error::Usage(Report::new(self.sources.clone(), vec![problem.label(span, why)]))
    }
}

impl Datum {
    fn leaf(value: Value) -> Self {
        Self::Leaves(vec![Given::Value(value)])
    }

    fn tuple(parts: Vec<Self>) -> Self {
        Self::Fields(parts.into_iter().enumerate().map(|(at, it)| (at.to_smolstr(), it)).collect())
    }

    /// The part of a call's `results` that `form` describes.
    fn of(form: &Form, results: &[Value]) -> Self {
        match form {
            Form::Tuple(parts) => {
                Self::tuple(parts.iter().map(|it| Self::of(it, results)).collect())
            }
            Form::Record(fields) => Self::Fields(
                fields.iter().map(|(name, it)| (name.clone(), Self::of(it, results))).collect(),
            ),
            _ => {
                let positions = form.leaves().into_iter().sorted();
                Self::Leaves(positions.map(|at| Given::Value(results[at].clone())).collect())
            }
        }
    }

    fn leaves(self) -> Vec<Given> {
        match self {
            Self::Leaves(leaves) => leaves,
            Self::Fields(fields) => fields.into_iter().flat_map(|(_, it)| it.leaves()).collect(),
        }
    }

    /// The leaves, with each literal at the type that it shows itself.
    fn values(self) -> Result<Vec<Value>, Error> {
        let values = self.leaves().into_iter().map(|leaf| match leaf {
            Given::Value(value) => Ok(vec![value]),
            Given::Text(text) => Value::read_all(text.as_bytes()),
        });
        Ok(values.flatten_ok().try_collect()?)
    }
}
