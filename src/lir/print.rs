//! Prints LIR. Values, blocks, slots, data and functions go by their position in their arena.

use std::fmt::{self, Display, Formatter};

use itertools::Itertools;
use la_arena::Idx;

use super::{Access, Callee, Edge, Exit, Function, Inst, Module, Spread, Type, ValueId};

impl Display for Module {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for (id, function) in self.functions.iter() {
            let separator = if id.into_raw().into_u32() == 0 { "" } else { "\n" };
            write!(f, "{separator}{} = {function}", name("f", id))?;
        }
        Ok(())
    }
}

impl Display for Function {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let typed = |&id: &ValueId| format!("{}: {}", value(id), self.values[id]);
        writeln!(f, "fn {}", self.name)?;
        for (id, slot) in self.slots.iter() {
            writeln!(f, "  {}: {} bytes", name("slot", id), slot.bytes)?;
        }
        for &id in &self.layout {
            let block = &self.blocks[id];
            let params = block.params.iter().map(typed).format(", ");
            writeln!(f, "{}({params}){}", name("b", id), if block.is_cold { " cold" } else { "" })?;
            for stmt in &block.stmts {
                match &stmt.result {
                    Some(result) => writeln!(f, "  {} = {}", typed(result), stmt.inst)?,
                    None => writeln!(f, "  {}", stmt.inst)?,
                }
            }
            writeln!(f, "  {}", block.exit)?;
        }
        Ok(())
    }
}

impl Display for Type {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if self.is_vector() { write!(f, "{}x{}", self.elem, self.lanes) } else { self.elem.fmt(f) }
    }
}

impl Display for Inst {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Const(constant) => constant.fmt(f),
            Self::Op { op, ty, args } => write!(f, "{op}.{ty} {}", values(args)),
            Self::Library { op, ty, args, when, otherwise } => {
                let (when, otherwise) = (value(*when), value(*otherwise));
                write!(f, "library {op}.{ty} {} when {when} else {otherwise}", values(args))
            }
            Self::Vector { op, args, .. } if args.is_empty() => op.fmt(f),
            Self::Vector { op, ty, args } => write!(f, "vector {op}.{ty} {}", values(args)),
            Self::Splat(scalar) => write!(f, "splat {}", value(*scalar)),
            Self::LaneNumbers => f.write_str("lane_numbers"),
            Self::Extract { vector, lane } => write!(f, "extract {}, {lane}", value(*vector)),
            Self::Shuffle { args, picks } => write!(f, "shuffle {} by {picks:?}", values(args)),
            Self::Any(mask) => write!(f, "any {}", value(*mask)),
            Self::MaskBits(mask) => write!(f, "mask_bits {}", value(*mask)),
            Self::Load { access } => write!(f, "load {access}"),
            Self::Store { access, value: stored } => {
                write!(f, "store {}, {access}", value(*stored))
            }
            Self::SlotAddress(slot) => write!(f, "&{}", name("slot", *slot)),
            Self::DataAddress(data) => write!(f, "&{}", name("data", *data)),
            Self::FuncAddress(function) => write!(f, "&{}", name("f", *function)),
            Self::Call { callee, args } => write!(f, "call {callee}({})", values(args)),
        }
    }
}

impl Display for Callee {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Function(function) => name("f", function).fmt(f),
            Self::Runtime(call) => f.write_str(call.into()),
            Self::Library(op, ty) => write!(f, "{op}.{ty}"),
        }
    }
}

impl Display for Access {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "[{}", value(self.address.base))?;
        if let Some((index, scale)) = self.address.index {
            write!(f, " + {}*{scale}", value(index))?;
        }
        if self.address.offset != 0 {
            write!(f, " + {}", self.address.offset)?;
        }
        f.write_str("]")?;
        match self.spread {
            Spread::Contiguous => {}
            Spread::Packed => f.write_str(" packed")?,
            Spread::Strided(stride) => write!(f, " stride {}", value(stride))?,
            Spread::Indexed(indices, scale) => write!(f, " at {}*{scale}", value(indices))?,
        }
        self.mask.map_or(Ok(()), |mask| write!(f, " if {}", value(mask)))
    }
}

impl Display for Exit {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Jump(edge) => write!(f, "jump {edge}"),
            Self::Branch { condition, then, otherwise } => {
                write!(f, "if {} then {then} else {otherwise}", value(*condition))
            }
            Self::Return(status) => write!(f, "return {}", value(*status)),
            Self::Open => f.write_str("open"),
        }
    }
}

impl Display for Edge {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{}({})", name("b", self.to), values(&self.args))
    }
}

pub(super) fn name<T>(prefix: &'static str, id: Idx<T>) -> impl Display + use<T> {
    let number = id.into_raw().into_u32();
    fmt::from_fn(move |f| write!(f, "{prefix}{number}"))
}

fn value(id: ValueId) -> impl Display {
    name("v", id)
}

fn values(ids: &[ValueId]) -> impl Display {
    ids.iter().map(|&id| value(id)).format(", ")
}
