//! Walks over types and sizes: searches, rewrites and substitution.

use std::sync::Arc;

use smallvec::SmallVec;

use super::intern::{Has, Node};
use super::{
    Arguments, Instance, Scheme, Size, SizeId, Target, Type, TypeId, TypeParamId, Types, VarId,
};

/// A rewrite of types and sizes. It visits only the nodes that hold one of its `forms`.
pub(super) trait Fold: Sized {
    fn types(&mut self) -> &mut Types;

    fn forms(&self) -> Has;

    fn rewrite_type(&mut self, ty: TypeId) -> TypeId {
        self.inside_type(ty)
    }

    fn rewrite_size(&mut self, size: SizeId) -> SizeId {
        self.inside_size(size)
    }

    fn ty(&mut self, ty: TypeId) -> TypeId {
        let forms = self.forms();
        if self.types().has(ty, forms) { self.rewrite_type(ty) } else { ty }
    }

    fn size(&mut self, size: SizeId) -> SizeId {
        let forms = self.forms();
        if self.types().has(size, forms) { self.rewrite_size(size) } else { size }
    }

    fn args(&mut self, args: &Arguments) -> Arguments {
        let mut args = args.clone();
        if !args.types.is_empty() {
            args.types = args.types.iter().map(|&ty| self.ty(ty)).collect();
        }
        if !args.sizes.is_empty() {
            args.sizes = args.sizes.iter().map(|&size| self.size(size)).collect();
        }
        args
    }

    /// Rewrites the children of `ty`.
    fn inside_type(&mut self, ty: TypeId) -> TypeId {
        let rebuilt = match self.types()[ty].clone() {
            Type::Prim(_) | Type::Param(_) | Type::Infer(_) | Type::Error => return ty,
            Type::Array(size, element) => Type::Array(self.size(size), self.ty(element)),
            Type::Function { name, param, result } => {
                Type::Function { name, param: self.ty(param), result: self.ty(result) }
            }
            Type::Exists(vars, inner) => Type::Exists(vars, self.ty(inner)),
            Type::Abstract(id, args) => Type::Abstract(id, self.args(&args)),
            Type::Marked(mark, inner) => Type::Marked(mark, self.ty(inner)),
            compound => compound.map_components(|part| self.ty(part)),
        };
        self.types().intern(rebuilt)
    }

    /// Rewrites the children of `size`.
    fn inside_size(&mut self, size: SizeId) -> SizeId {
        let rebuilt = match self.types()[size].clone() {
            Size::Instance(Instance { target, args }) => {
                Size::Instance(Instance { target, args: self.args(&args) })
            }
            Size::Node(op, parts) => {
                Size::Node(op, parts.iter().map(|&part| self.size(part)).collect())
            }
            Size::Type(ty) => Size::Type(self.ty(ty)),
            _ => return size,
        };
        self.types().size(rebuilt)
    }
}

impl Type {
    /// Rewrites the fields of a record or the payloads of a sum. Other types stay as they are.
    pub(super) fn map_components(self, mut rewrite: impl FnMut(TypeId) -> TypeId) -> Self {
        match self {
            Self::Record(fields) => {
                Self::Record(fields.iter().map(|(name, ty)| (name.clone(), rewrite(*ty))).collect())
            }
            Self::Sum(variants) => Self::Sum(
                (variants.iter())
                    .map(|(name, types)| {
                        (name.clone(), types.iter().map(|&ty| rewrite(ty)).collect())
                    })
                    .collect(),
            ),
            other => other,
        }
    }

    /// The fields of a record or the payloads of a sum.
    pub(super) fn components(&self) -> SmallVec<[TypeId; 8]> {
        match self {
            Self::Record(fields) => fields.iter().map(|&(_, ty)| ty).collect(),
            Self::Sum(variants) => {
                variants.iter().flat_map(|(_, types)| &**types).copied().collect()
            }
            _ => SmallVec::new(),
        }
    }
}

/// Whether the type arguments of an abstract type count as showing their sizes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Hidden {
    Count,
    Skip,
}

impl Types {
    /// Calls `each` on every node in `node` that holds one of `forms`, parents first.
    pub(super) fn visit(&self, node: impl Into<Node>, forms: Has, each: &mut impl FnMut(Node)) {
        let node = node.into();
        if self.has(node, forms) {
            each(node);
            self.children(node, &mut |child| self.visit(child, forms, each));
        }
    }

    /// The variable that `node` is, if it is one.
    pub(super) fn as_var(&self, node: Node) -> Option<VarId> {
        let Node::Size(size) = node else { return None };
        match self[size] {
            Size::Var(var) | Size::Instance(Instance { target: Target::Local(var), .. }) => {
                Some(var)
            }
            _ => None,
        }
    }

    /// The first variable in `node` that passes `test`.
    pub(super) fn find_var(
        &self,
        node: impl Into<Node>,
        mut test: impl FnMut(VarId) -> bool,
    ) -> Option<VarId> {
        let mut found = None;
        self.visit(node, Has::VAR, &mut |node| {
            found = found.or_else(|| self.as_var(node).filter(|&var| test(var)));
        });
        found
    }

    pub(super) fn mentions(&self, node: impl Into<Node>, var: VarId) -> bool {
        self.find_var(node, |other| other == var).is_some()
    }

    /// The sizes that can be read from a value of type `ty`: those outside function types.
    pub(super) fn shape(&self, ty: TypeId, hidden: Hidden) -> Vec<SizeId> {
        let mut sizes = Vec::new();
        let mut pending = vec![ty];
        while let Some(ty) = pending.pop() {
            match &self[ty] {
                _ if !self.has(ty, Has::SIZE) => {}
                &Type::Array(size, element) => {
                    sizes.push(size);
                    pending.push(element);
                }
                &Type::Exists(_, inner) | &Type::Marked(_, inner) => pending.push(inner),
                Type::Abstract(_, args) => {
                    sizes.extend(&*args.sizes);
                    pending.extend(args.types.iter().rev().filter(|_| hidden == Hidden::Count));
                }
                other => pending.extend(other.components().into_iter().rev()),
            }
        }
        sizes
    }

    /// Whether `var` can be read from a value of type `ty`.
    pub(super) fn shows(&self, ty: TypeId, var: VarId, hidden: Hidden) -> bool {
        self.shape(ty, hidden).iter().any(|&size| self[size] == Size::Var(var))
    }

    /// The parameters of a curried function type, and its last result.
    pub(super) fn arrows(&self, mut ty: TypeId) -> (Vec<(Option<VarId>, TypeId)>, TypeId) {
        let mut params = Vec::new();
        while let Type::Function { name, param, result } = self[ty] {
            params.push((name, param));
            ty = result;
        }
        (params, ty)
    }

    /// The type of `scheme` for these arguments.
    pub(super) fn instantiate(&mut self, scheme: &Scheme, args: &Arguments) -> TypeId {
        let params = scheme.types.iter().copied().zip(args.types.iter().copied()).collect();
        let vars = scheme.sizes.iter().copied().zip(args.sizes.iter().copied()).collect();
        Substitution { types: self, params, vars }.ty(scheme.ty)
    }

    /// The arguments that leave `scheme` as it is.
    pub(super) fn own_arguments(&mut self, types: &[TypeParamId], sizes: &[VarId]) -> Arguments {
        Arguments {
            types: types.iter().map(|&param| self.intern(Type::Param(param))).collect(),
            sizes: sizes.iter().map(|&var| self.var(var)).collect(),
        }
    }

    pub(super) fn substitute(&mut self, ty: TypeId, vars: &[(VarId, SizeId)]) -> TypeId {
        Substitution { types: self, params: SmallVec::new(), vars: vars.into() }.ty(ty)
    }

    /// Puts the second size of a pair wherever the first occurs, also inside a larger size.
    pub(super) fn replacing<'a>(&'a mut self, pairs: &'a [(SizeId, SizeId)]) -> impl Fold {
        Replacement { types: self, pairs }
    }

    /// Removes each `?[k].` outside arrays, functions and abstract types, and puts what
    /// `size_for` gives in the place of `k`.
    pub(super) fn open(
        &mut self,
        ty: TypeId,
        size_for: &mut impl FnMut(&mut Self, VarId) -> SizeId,
    ) -> TypeId {
        if !self.has(ty, Has::EXISTS) {
            return ty;
        }
        let opened = match self[ty].clone() {
            Type::Exists(vars, inner) => {
                let sizes: Vec<_> = vars.iter().map(|&var| (var, size_for(self, var))).collect();
                let inner = self.substitute(inner, &sizes);
                return self.open(inner, size_for);
            }
            Type::Marked(mark, inner) => Type::Marked(mark, self.open(inner, size_for)),
            other => other.map_components(|part| self.open(part, size_for)),
        };
        self.intern(opened)
    }

    pub(super) fn without_marks(&mut self, ty: TypeId) -> TypeId {
        Erasure { types: self, keeps_sizes: true }.ty(ty)
    }

    /// `ty` without marks and with [`Size::Any`] for every size.
    pub(super) fn skeleton(&mut self, ty: TypeId) -> TypeId {
        Erasure { types: self, keeps_sizes: false }.ty(ty)
    }

    /// `scheme` without marks.
    pub(super) fn plain(&mut self, scheme: &Scheme) -> Scheme {
        Scheme { ty: self.without_marks(scheme.ty), ..scheme.clone() }
    }
}

struct Substitution<'a> {
    types: &'a mut Types,
    params: SmallVec<[(TypeParamId, TypeId); 4]>,
    /// A later pair hides an earlier one.
    vars: SmallVec<[(VarId, SizeId); 4]>,
}

impl Fold for Substitution<'_> {
    fn types(&mut self) -> &mut Types {
        self.types
    }

    fn forms(&self) -> Has {
        if self.vars.is_empty() { Has::PARAM } else { Has::PARAM | Has::VAR }
    }

    fn rewrite_type(&mut self, ty: TypeId) -> TypeId {
        let binders = match &self.types[ty] {
            Type::Param(param) => {
                return self.params.iter().find(|pair| pair.0 == *param).map_or(ty, |pair| pair.1);
            }
            &Type::Function { name: Some(name), .. } => Arc::from([name]),
            Type::Exists(vars, _) => vars.clone(),
            _ => return self.inside_type(ty),
        };
        // An abbreviation can be an argument of itself, and so nest a binder in itself.
        let outside = self.vars.len();
        self.vars.extend(binders.iter().map(|&var| (var, self.types.var(var))));
        let ty = self.inside_type(ty);
        self.vars.truncate(outside);
        ty
    }

    fn rewrite_size(&mut self, size: SizeId) -> SizeId {
        match self.types[size] {
            Size::Var(var) => {
                self.vars.iter().rfind(|pair| pair.0 == var).map_or(size, |pair| pair.1)
            }
            _ => self.inside_size(size),
        }
    }
}

struct Replacement<'a> {
    types: &'a mut Types,
    pairs: &'a [(SizeId, SizeId)],
}

impl Fold for Replacement<'_> {
    fn types(&mut self) -> &mut Types {
        self.types
    }

    fn forms(&self) -> Has {
        Has::SIZE
    }

    fn rewrite_size(&mut self, size: SizeId) -> SizeId {
        match self.pairs.iter().find(|pair| pair.0 == size) {
            Some(&(_, replacement)) => replacement,
            None => self.inside_size(size),
        }
    }
}

struct Erasure<'a> {
    types: &'a mut Types,
    keeps_sizes: bool,
}

impl Fold for Erasure<'_> {
    fn types(&mut self) -> &mut Types {
        self.types
    }

    fn forms(&self) -> Has {
        if self.keeps_sizes { Has::MARK } else { Has::MARK | Has::SIZE | Has::EXISTS }
    }

    fn rewrite_type(&mut self, ty: TypeId) -> TypeId {
        match self.types[ty] {
            Type::Marked(_, inner) => self.ty(inner),
            Type::Exists(_, inner) if !self.keeps_sizes => self.ty(inner),
            Type::Function { param, result, .. } if !self.keeps_sizes => {
                let (param, result) = (self.ty(param), self.ty(result));
                self.types.function(param, result)
            }
            _ => self.inside_type(ty),
        }
    }

    fn rewrite_size(&mut self, size: SizeId) -> SizeId {
        if self.keeps_sizes { size } else { SizeId::ANY }
    }
}
