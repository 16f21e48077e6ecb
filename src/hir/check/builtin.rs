//! What every file starts with: scalar types, operators, numeric modules and `intrinsics`.

use std::rc::Rc;

use super::Checker;
use super::env::{Deferred, Env, Lazy, Module, Term, TypeDef};
use super::error::{Namespace, Problem};
use crate::ast::{self, SpecKind};
use crate::diagnostics::Span;
use crate::hir::{
    AbstractKind, Liftedness, Name, Scheme, Type, TypeId, TypeParam, ValueId, ValueKind,
};
use crate::primitive::{Member, Op, PrimType, members};

/// The types at which a built-in operator exists.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Overload {
    Numbers,
    Integers,
    Scalars,
    Booleans,
    /// Every type that can be compared for equality.
    Comparable,
}

const OPERATORS: [(&str, Op, Overload); 22] = [
    ("+", Op::Add, Overload::Numbers),
    ("-", Op::Sub, Overload::Numbers),
    ("*", Op::Mul, Overload::Numbers),
    ("/", Op::Div, Overload::Numbers),
    ("%", Op::Mod, Overload::Numbers),
    ("**", Op::Pow, Overload::Numbers),
    ("//", Op::Quot, Overload::Integers),
    ("%%", Op::Rem, Overload::Integers),
    ("&", Op::And, Overload::Integers),
    ("|", Op::Or, Overload::Integers),
    ("^", Op::Xor, Overload::Integers),
    ("<<", Op::Shl, Overload::Integers),
    (">>", Op::Shr, Overload::Integers),
    (">>>", Op::LogicalShr, Overload::Integers),
    ("<", Op::Lt, Overload::Scalars),
    ("<=", Op::Le, Overload::Scalars),
    (">", Op::Gt, Overload::Scalars),
    (">=", Op::Ge, Overload::Scalars),
    ("==", Op::Eq, Overload::Comparable),
    ("!=", Op::Ne, Overload::Comparable),
    ("&&", Op::And, Overload::Booleans),
    ("||", Op::Or, Overload::Booleans),
];

const INTRINSICS: Name = Name::new_static("intrinsics");

/// The built-in operator with this name.
pub(super) fn operator(name: &str) -> (Op, Overload) {
    let row = OPERATORS.iter().find(|row| row.0 == name).expect("the operator is built in");
    (row.1, row.2)
}

impl Checker<'_> {
    pub(super) fn declare_builtins(&mut self) {
        let mut builtins = Env::default();
        for (name, ..) in OPERATORS {
            builtins.terms.insert(name.into(), self.defer(Deferred::Operator(name)));
        }
        let mut intrinsics = Env { is_intrinsics: true, ..builtins.clone() };
        for &ty in PrimType::ALL {
            let name = Name::new_static(ty.into());
            builtins.types.insert(name.clone(), scalar_type(ty));
            builtins.terms.insert(name, self.defer(Deferred::Numeric(ty)));
        }
        for spec in &self.ast.intrinsics.specs {
            match &spec.kind {
                SpecKind::Val { name, .. } => {
                    intrinsics
                        .terms
                        .insert(name.text.clone(), self.defer(Deferred::Intrinsic(spec)));
                }
                SpecKind::AbstractType { name, liftedness, params } => {
                    let (id, def) = self.abstract_type(name, *liftedness, params);
                    self.program.abstracts[id].kind = AbstractKind::Intrinsic;
                    self.program.abstracts[id].name = format!("{INTRINSICS}.{name}").into();
                    intrinsics.types.insert(name.text.clone(), def);
                }
                _ => unreachable!("intrinsics are values and abstract types"),
            }
        }
        let intrinsics = Term::Module(Module::Structure(Rc::new(intrinsics)));
        builtins.terms.insert(INTRINSICS, Lazy::Ready(intrinsics));
        self.builtins = Rc::new(builtins);
    }

    /// The scope in which the types of intrinsics are read.
    pub(super) fn intrinsics_scope(&self) -> Vec<Rc<Env>> {
        let Lazy::Ready(Term::Module(Module::Structure(own))) = &self.builtins.terms[&INTRINSICS]
        else {
            unreachable!("`intrinsics` is a module")
        };
        vec![self.builtins.clone(), own.clone()]
    }

    pub(super) fn intrinsic(&mut self, spec: &ast::Spec) -> ValueId {
        let SpecKind::Val { name, type_params, ty } = &spec.kind else {
            unreachable!("only a `val` is deferred")
        };
        let value = self.value_spec(name, type_params, *ty);
        match name.text.parse() {
            Ok(intrinsic) => self.program.values[value].kind = ValueKind::Intrinsic(intrinsic),
            Err(_) => {
                let (space, module) = (Namespace::Term, Some(INTRINSICS));
                let unknown =
                    Problem::UnknownName { space, name: name.text.clone(), module, similar: None };
                self.report(name.span, unknown);
            }
        }
        value
    }

    pub(super) fn operator(&mut self, name: &'static str) -> ValueId {
        let (op, _) = operator(name);
        let (span, liftedness) = (Span::default(), Liftedness::Unlifted);
        let param =
            self.program.type_params.alloc(TypeParam { name: "t".into(), liftedness, span });
        let operand = self.types().intern(Type::Param(param));
        let result = if op.is_comparison() { TypeId::BOOL } else { operand };
        let ty = self.curried([operand, operand].into_iter(), result);
        let scheme = Scheme { types: [param].into(), ..ty.into() };
        self.new_value(name.into(), span, scheme, ValueKind::Operator(op))
    }

    pub(super) fn numeric_module(&mut self, ty: PrimType) -> Module {
        let members = members(ty);
        let mut env = Env::default();
        env.types.insert("t".into(), scalar_type(ty));
        if ty.is_float() {
            env.types.insert("int_t".into(), scalar_type(ty.unsigned()));
        }
        env.terms.reserve(members.len());
        for (name, member) in members {
            let (name, scheme) = (Name::new_static(name), self.member_type(member));
            let value =
                self.new_value(name.clone(), Span::default(), scheme, ValueKind::Member(member));
            env.terms.insert(name, Lazy::Ready(Term::Value(value)));
        }
        Module::Structure(Rc::new(env))
    }

    fn member_type(&mut self, member: Member) -> Scheme {
        match member {
            Member::Constant(value) => TypeId::prim(value.ty()).into(),
            Member::Op(op, ty) => {
                let params = op.params(ty).into_iter().map(TypeId::prim);
                self.curried(params, TypeId::prim(op.result(ty))).into()
            }
            Member::Fold(_, neutral) => {
                let element = TypeId::prim(neutral.ty());
                let length = self.new_var("n".into(), TypeId::I64, Span::default());
                let size = self.types().var(length);
                let array = self.types().array(size, element);
                Scheme { sizes: [length].into(), ..self.types().function(array, element).into() }
            }
        }
    }

    pub(super) fn curried(
        &mut self,
        params: impl DoubleEndedIterator<Item = TypeId>,
        result: TypeId,
    ) -> TypeId {
        params.rfold(result, |result, param| self.types().function(param, result))
    }
}

fn scalar_type(ty: PrimType) -> Rc<TypeDef> {
    Rc::new(TypeDef {
        scheme: TypeId::prim(ty).into(),
        is_size: Rc::default(),
        liftedness: Liftedness::Unlifted,
        span: Span::default(),
    })
}
