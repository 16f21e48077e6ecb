//! Entry points: the function that checks the sizes of the arguments, and its description.

use std::rc::Rc;

use itertools::Itertools;

use super::Specialiser;
use super::env::EnvId;
use super::error::Result;
use super::shape::{Dim, Shape};
use super::value::{Generics, Leaf, Value};
use crate::hir::{self, Frame, Size, SizeId, SizeOp, Type, TypeId, is_tuple};
use crate::mir::{Entry, Inline, LocalId, Operand};
use crate::primitive::Op;
use crate::value::{Extent, Form, Interface, Layout, LeafType, Parameter};

impl Specialiser<'_> {
    pub(super) fn entry(&mut self, entry: &hir::Entry) -> Result<Interface> {
        let root = self.envs.root(Frame::TOP);
        let env = self.envs.child(root);
        let (mut draft, (layouts, result)) =
            self.draft(self.hir[entry.value].span, |this, params| {
                let layouts: Vec<_> =
                    entry.params.iter().map(|&(_, ty)| this.layout(ty, env)).try_collect()?;
                let result = this.layout(entry.result, env)?;
                Ok((this.call_entry(entry, params, env)?.operands(), (layouts, result)))
            })?;
        draft.builder.pinned.extend(&draft.body.params);
        let (function, _) = self.finish(&entry.name, draft, Inline::Never);
        self.program.entries.push(Entry { name: entry.name.clone(), function });

        let mut consumes = self.program[function].signature.consumes.as_slice();
        let params = entry.params.iter().zip(layouts).map(|((name, _), layout)| {
            let own = consumes.split_off(..layout.leaves.len()).expect("each leaf is a parameter");
            Parameter { name: name.clone(), consumed: own.contains(&true), layout }
        });
        let attributes = match &self.hir[entry.value].kind {
            hir::ValueKind::Definition(it) => it.attrs.iter().map(ToString::to_string).collect(),
            _ => Vec::new(),
        };
        Ok(Interface { name: entry.name.clone(), params: params.collect(), result, attributes })
    }

    fn call_entry(
        &mut self,
        entry: &hir::Entry,
        params: &mut Vec<LocalId>,
        env: EnvId,
    ) -> Result<Value> {
        let hir = self.hir;
        let scheme = &hir[entry.value].scheme;
        let (mut args, mut arrows) = (Vec::new(), scheme.ty);
        for (name, ty) in &entry.params {
            let arg = self.shape(*ty, env)?.skeleton().map_leaves(&mut |leaf| {
                params.push(self.builder.param(leaf.ty()));
                self.builder.measure(Operand::Local(params[params.len() - 1]), leaf.ty())
            });
            name.iter().for_each(|name| self.builder.name(&arg, name));
            self.witness(&scheme.sizes, &arg, *ty, env)?;
            if let Type::Function { name, result, .. } = hir[arrows] {
                name.into_iter().for_each(|var| self.define(var, arg.clone(), env));
                arrows = result;
            }
            args.push(arg);
        }
        for (arg, &(_, ty)) in args.iter().zip(&entry.params) {
            let shape = self.shape(ty, env)?;
            self.check_sizes(arg, &shape)?;
        }
        let size =
            |&var| self.variable(var, env).map_or(Dim::Any, |size| Dim::Known(size.operand()));
        let generics =
            Generics { types: Vec::new(), sizes: scheme.sizes.iter().map(size).collect() };
        let function = self.module_value(Frame::TOP, entry.value, Rc::new(generics))?;
        if args.is_empty() {
            Ok(function)
        } else {
            self.apply_as(&function, &args, Some(Inline::Always))
        }
    }

    fn layout(&mut self, ty: TypeId, env: EnvId) -> Result<Layout> {
        let shape = self.shape(ty, env)?;
        // Each leaf holds its own position, which shows how the payloads of sums share them.
        let numbered = shape.skeleton().at((0..).map(Operand::i64));
        let leaf_type = |leaf: &Leaf| LeafType { elem: leaf.elem, shape: Vec::new() };
        let leaves = numbered.leaves().iter().map(leaf_type).collect();
        let mut describer = Describer { hir: self.hir, env, outer: Vec::new(), leaves };
        let form = describer.form(Some(ty), &shape, &numbered);
        Ok(Layout { text: self.hir.show_as_written(ty), form, leaves: describer.leaves })
    }
}

struct Describer<'a> {
    hir: &'a hir::Program,
    /// That of the entry point. Names mean something else inside an abstract type.
    env: EnvId,
    /// The dimensions of the arrays around the current part.
    outer: Vec<Extent>,
    leaves: Vec<LeafType>,
}

impl Describer<'_> {
    /// `ty` is the type as the user sees it, which is `None` inside an abstract type.
    fn form(&mut self, ty: Option<TypeId>, shape: &Shape, value: &Value) -> Form {
        let hir = self.hir;
        let parts: Vec<TypeId> = match ty.map(|ty| &hir[ty]) {
            Some(Type::Abstract(id, _)) => {
                return Form::Abstract(
                    hir[*id].name.clone(),
                    Box::new(self.form(None, shape, value)),
                );
            }
            Some(Type::Exists(_, ty)) => return self.form(Some(*ty), shape, value),
            Some(Type::Array(_, row)) => vec![*row],
            Some(Type::Record(fields)) => fields.iter().map(|&(_, ty)| ty).collect(),
            Some(Type::Sum(variants)) => {
                variants.iter().flat_map(|(_, it)| it.iter().copied()).collect()
            }
            _ => Vec::new(),
        };
        let mut parts = parts.into_iter();
        match (shape, value) {
            (Shape::Array(dim, row), _) => {
                self.outer.push(self.extent(*dim));
                let row = self.form(parts.next(), row, value);
                self.outer.pop();
                Form::Array(Box::new(row))
            }
            (Shape::Record(fields), _) => {
                let forms = fields.iter().zip(value.fields());
                let forms = forms
                    .map(|((name, of), (_, it))| (name.clone(), self.form(parts.next(), of, it)));
                match is_tuple(fields) {
                    true => Form::Tuple(forms.map(|(_, form)| form).collect()),
                    false => Form::Record(forms.collect()),
                }
            }
            (Shape::Sum(variants), Value::Sum(sum)) => {
                let tag = self.leaf(&sum.tag);
                let constructors =
                    variants.iter().zip(&sum.variants).map(|((name, shapes), (_, values))| {
                        let payload = shapes.iter().zip(values);
                        (
                            name.clone(),
                            payload.map(|(of, it)| self.form(parts.next(), of, it)).collect(),
                        )
                    });
                Form::Sum { tag, constructors: constructors.collect() }
            }
            (Shape::Unit, _) => Form::Unit(self.leaf(value.leaf())),
            _ => Form::Scalar(self.leaf(value.leaf())),
        }
    }

    fn leaf(&mut self, leaf: &Leaf) -> usize {
        let position = leaf.operand.constant().expect("the leaves are numbered").as_i64() as usize;
        self.leaves[position].shape = self.outer.clone();
        position
    }

    fn extent(&self, dim: Dim) -> Extent {
        match dim {
            Dim::Known(Operand::Const(size)) => Extent::Fixed(size.as_i64()),
            Dim::Written(size, env)
                if env == self.env || matches!(self.hir[size], Size::Var(_)) =>
            {
                self.written(size)
            }
            _ => Extent::Any,
        }
    }

    fn written(&self, size: SizeId) -> Extent {
        match &self.hir[size] {
            Size::Literal(size) => Extent::Fixed(size.as_i64()),
            &Size::Var(var) => Extent::Named {
                id: var.into_raw().into_u32() as usize,
                name: self.hir[var].name.clone(),
            },
            Size::Node(SizeOp::Prim(op, _), parts) => {
                let combine = match op {
                    Op::Add => Extent::Sum,
                    Op::Sub => Extent::Difference,
                    Op::Mul => Extent::Product,
                    _ => return Extent::Any,
                };
                combine(Box::new([parts[0], parts[1]].map(|part| self.written(part))))
            }
            _ => Extent::Any,
        }
    }
}
