//! Constants: each is evaluated once, and what is not known of it by then becomes a global.
//!
//! That also holds for a constant that is a function: the data that it captures is the global.

use std::rc::Rc;

use super::builder::Builder;
use super::error::{Reason, Result};
use super::relocate::Relocator;
use super::shape::Dim;
use super::value::{Leaf, Value};
use super::{CALL_DEPTH, Specialiser};
use crate::hir::{self, ExprId, Frame, Size, Target, ValueId};
use crate::mir::{Global, GlobalId, Inline, Operand, Operation};

#[derive(Clone)]
pub(super) struct Constant {
    /// Its leaves are as they were in the definition, so only constants among them mean anything.
    value: Value,
    global: Option<GlobalId>,
    /// Whether the definition can fail. No leaf is then folded, so that every use runs it.
    can_fail: bool,
}

impl Specialiser<'_> {
    pub(super) fn constant(&mut self, frame: Frame, id: ValueId, body: ExprId) -> Result<Value> {
        let Constant { value, global, can_fail } = match self.constants.get(&(frame, id)) {
            Some(known) => known.clone().ok_or(self.refuse(Reason::RecursiveConstant))?,
            None => {
                self.constants.insert((frame, id), None);
                let constant =
                    self.nested(CALL_DEPTH, |this| this.define_constant(frame, id, body))?;
                self.constants.insert((frame, id), Some(constant.clone()));
                constant
            }
        };
        let Some(global) = global else { return Ok(value) };
        if let Some((value, point)) = self.builder.globals.get(&global)
            && self.builder.is_open(*point)
        {
            return Ok(value.clone());
        }

        let types = &self.program[self.program.globals[global].definition].signature.results;
        let targets: Vec<_> = types.iter().map(|&ty| self.builder.local(ty)).collect();
        self.builder.perform(targets.clone(), Operation::Global(global));
        self.builder.has_checks |= can_fail;
        let mut targets = targets.into_iter().map(Operand::Local);
        let mut read = |builder: &mut Builder, leaf: &Leaf| {
            if is_folded(leaf, can_fail) {
                return leaf.clone();
            }
            let operand = targets.next().expect("the global has every other leaf");
            let size = |(dim, &size): (usize, &Operand)| match size {
                Operand::Const(_) => size,
                Operand::Local(_) => builder.size(operand, dim),
            };
            Leaf {
                operand,
                elem: leaf.elem,
                dims: leaf.dims.iter().enumerate().map(size).collect(),
            }
        };
        let value = Relocator::new(self, &mut read).value(&value)?;
        self.builder.name(&value, &self.hir[id].name);
        self.builder.globals.insert(global, (value.clone(), self.builder.point()));
        Ok(value)
    }

    fn define_constant(&mut self, frame: Frame, id: ValueId, body: ExprId) -> Result<Constant> {
        let hir = self.hir;
        let hir::Value { name, span, .. } = &hir[id];
        let root = self.envs.root(frame);
        let env = self.envs.child(root);
        let (draft, (value, can_fail)) = self.draft(*span, |this, _| {
            let value = this.expr(body, env)?;
            let can_fail = this.builder.has_checks;
            let mut results = Vec::new();
            let mut gather = |_: &mut Builder, leaf: &Leaf| {
                results.extend((!is_folded(leaf, can_fail)).then_some(leaf.operand));
                leaf.clone()
            };
            let value = Relocator::new(this, &mut gather).value(&value)?;
            Ok((results, (value, can_fail)))
        })?;
        if draft.body.results.is_empty() {
            close(&value);
            return Ok(Constant { value, global: None, can_fail });
        }
        let (definition, _) = self.finish(name, draft, Inline::Never);
        let global = self.program.globals.alloc(Global { name: name.clone(), definition });
        Ok(Constant { value, global: Some(global), can_fail })
    }

    /// The size of `constant` that its type calls `size`.
    pub(super) fn size_of_constant(
        &mut self,
        frame: Frame,
        constant: ValueId,
        size: ValueId,
    ) -> Result<Value> {
        let value = self.module_value(frame, constant, Rc::default())?;
        let root = self.envs.root(frame);
        let shape = self.shape(self.hir[constant].scheme.ty, root)?;
        let mut found = Operand::i64(0);
        self.map_extents(&shape, &value, &mut |this, extent| {
            if let Dim::Written(written, _) = extent.dim
                && let Size::Instance(instance) = &this.hir[written]
                && instance.target == Target::Value(size)
            {
                found = extent.size;
            }
            Ok(extent.size)
        })?;
        Ok(Value::size(found))
    }
}

fn is_folded(leaf: &Leaf, can_fail: bool) -> bool {
    !can_fail && leaf.operand.constant().is_some()
}

/// Marks the functions of a value that holds no local.
fn close(value: &Value) {
    if let Value::Function(closure) = value {
        closure.is_closed.set(true);
    }
    value.fields().iter().for_each(|(_, field)| close(field));
}
