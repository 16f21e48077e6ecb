//! Checks the invariants of LIR, and those of legal LIR.
//!
//! Each variant of [`Rule`] is one rule.

#[cfg(test)]
mod tests;

use la_arena::ArenaMap;
use petgraph::algo::dominators;
use petgraph::graph::{DiGraph, NodeIndex};
use thiserror::Error;

use super::print::name;
use super::vector::SEGMENT_BYTES;
use super::{Access, BlockId, Callee, Edge, Exit, Function, Inst, Module, Spread, Stmt};
use super::{Target, Type, ValueId, VectorOp};
use crate::primitive::{Op, PrimType};

/// Checks what the lowering makes. The error names the place and prints the function.
pub(crate) fn verify(module: &Module) -> Result<(), String> {
    verify_module(module, None)
}

/// Checks what `legalize` makes for the target.
pub(crate) fn verify_legal(module: &Module, target: Target) -> Result<(), String> {
    verify_module(module, Some(target))
}

#[derive(Clone, Copy, Debug, Error)]
enum Rule {
    #[error("the entry block has at most six parameters, all i64, and nothing jumps to it")]
    Entry,
    #[error("a block is laid out once, if it is reachable, and after its dominators")]
    Layout,
    #[error("every block has an exit")]
    Closed,
    #[error("a value is defined once")]
    SingleDefinition,
    #[error("a definition dominates its uses")]
    Dominance,
    #[error("the number of lanes is a power of two up to 64")]
    Lanes,
    #[error("operands and results have the types that the instruction needs")]
    Types,
    #[error("an edge passes what its block takes")]
    EdgeArguments,
    #[error("an operation is basic and exists at its type")]
    Basic,
    #[error("a scale is 1, 2, 4 or 8")]
    Scale,
    #[error("slots, data and functions exist")]
    Reference,
    #[error("only legal LIR has this instruction")]
    OnlyLegal,
    #[error("a legal vector fills one register with numbers")]
    Register,
    #[error("a mask register, with the right number of lanes, stands just where one is needed")]
    MaskRegister,
    #[error("the target has the instruction")]
    Target,
}

type Verdict = Result<(), Rule>;

fn require(holds: bool, rule: Rule) -> Verdict {
    if holds { Ok(()) } else { Err(rule) }
}

fn verify_module(module: &Module, legal_for: Option<Target>) -> Result<(), String> {
    module.functions.values().try_for_each(|function| {
        let mut verifier = Verifier { module, function, legal_for, visible: ArenaMap::new() };
        verifier
            .function()
            .map_err(|(rule, place)| format!("broken at `{place}`: {rule}\n{function}"))
    })
}

struct Verifier<'a> {
    module: &'a Module,
    function: &'a Function,
    legal_for: Option<Target>,
    /// For each value defined so far, whether its definition dominates the current place.
    visible: ArenaMap<ValueId, bool>,
}

impl Verifier<'_> {
    fn function(&mut self) -> Result<(), (Rule, String)> {
        let function = self.function;
        let children = self.dominator_tree().map_err(|rule| (rule, function.name.to_string()))?;
        let mut pending = vec![(0, true)];
        while let Some((position, is_entering)) = pending.pop() {
            let id = function.layout[position];
            if is_entering {
                self.block(id)?;
                pending.push((position, false));
                pending.extend(children[position].iter().map(|&child| (child, true)));
            } else {
                let block = &function.blocks[id];
                let results = block.stmts.iter().filter_map(|stmt| stmt.result);
                self.visible.extend(results.chain(block.params.clone()).map(|v| (v, false)));
            }
        }
        Ok(())
    }

    /// The positions in the layout of the blocks that each position dominates immediately.
    fn dominator_tree(&self) -> Result<Vec<Vec<usize>>, Rule> {
        let Function { blocks, layout, .. } = self.function;
        let params = &blocks[*layout.first().ok_or(Rule::Entry)?].params;
        require(params.len() <= 6 && self.are_words(params), Rule::Entry)?;
        let mut graph = DiGraph::<(), ()>::new();
        let nodes: ArenaMap<_, _> = layout.iter().map(|&id| (id, graph.add_node(()))).collect();
        require(nodes.iter().count() == layout.len(), Rule::Layout)?;
        for &id in layout {
            for edge in blocks[id].exit.edges() {
                require(edge.to != layout[0], Rule::Entry)?;
                graph.add_edge(nodes[id], *nodes.get(edge.to).ok_or(Rule::Layout)?, ());
            }
        }
        let dominators = dominators::simple_fast(&graph, NodeIndex::new(0));
        let mut children = vec![Vec::new(); layout.len()];
        for node in graph.node_indices().skip(1) {
            let parent = dominators.immediate_dominator(node).filter(|&parent| parent < node);
            children[parent.ok_or(Rule::Layout)?.index()].push(node.index());
        }
        Ok(children)
    }

    fn block(&mut self, id: BlockId) -> Result<(), (Rule, String)> {
        let block = &self.function.blocks[id];
        let place =
            |rule, what: &dyn std::fmt::Display| (rule, format!("{}: {what}", name("b", id)));
        for &param in &block.params {
            self.define(param).map_err(|rule| place(rule, &name("v", param)))?;
        }
        for stmt in &block.stmts {
            self.stmt(stmt).map_err(|rule| place(rule, &stmt.inst))?;
        }
        self.exit(&block.exit).map_err(|rule| place(rule, &block.exit))
    }

    fn define(&mut self, value: ValueId) -> Verdict {
        require(self.visible.insert(value, true).is_none(), Rule::SingleDefinition)?;
        let ty = self.ty(value);
        require(ty.lanes.is_power_of_two() && ty.lanes <= 64, Rule::Lanes)?;
        let Some(target) = self.legal_for.filter(|_| ty.is_vector()) else { return Ok(()) };
        let fits = match ty.elem {
            PrimType::Bool => target.has_mask_registers() && ty.lanes >= 8,
            PrimType::F16 => false,
            _ => (SEGMENT_BYTES..=target.vector_bytes()).contains(&ty.bytes()),
        };
        require(fits, Rule::Register)
    }

    /// The number of lanes of a mask register, if that is what a value is.
    fn mask_lanes(&self, value: ValueId) -> Option<usize> {
        Some(self.ty(value)).filter(|ty| ty.is_mask()).map(|ty| ty.lanes.into())
    }

    /// Checks where the operands and the result of a vector operation are mask registers.
    fn mask_registers(
        &self,
        op: VectorOp,
        ty: PrimType,
        args: &[ValueId],
        result: Type,
    ) -> Verdict {
        let target = self.legal_for.filter(|target| target.has_mask_registers());
        let Some(lanes) = target.map(|it| it.vector_bytes() / ty.bytes()) else { return Ok(()) };
        let (mask, gives) = (Some(lanes), result.is_mask().then_some(result.lanes.into()));
        let taken: Vec<_> = args.iter().map(|&arg| self.mask_lanes(arg)).collect();
        let all_are = |taken: &[_], wanted| taken.iter().all(|&it| it == wanted);
        let holds = match op {
            VectorOp::Bytes(_) => gives.is_none() || gives == mask,
            VectorOp::JoinMasks => gives == mask && all_are(&taken, Some(lanes / 2)),
            VectorOp::MaskFrom(first) => gives == mask && taken[0] > Some(first.into()),
            VectorOp::Select | VectorOp::Compress | VectorOp::SignBits => {
                gives.is_none() && taken[0] == mask && all_are(&taken[1..], None)
            }
            _ if op.is_comparison() => gives == mask && all_are(&taken, None),
            _ if op.is_logic() && gives == mask => all_are(&taken, mask),
            _ => gives.is_none() && all_are(&taken, None),
        };
        require(holds, Rule::MaskRegister)
    }

    fn is_visible(&self, value: ValueId) -> bool {
        self.visible.get(value) == Some(&true)
    }

    fn ty(&self, value: ValueId) -> Type {
        self.function.values[value]
    }

    fn are_words(&self, values: &[ValueId]) -> bool {
        values.iter().all(|&value| self.ty(value) == Type::I64)
    }

    fn stmt(&mut self, stmt: &Stmt) -> Verdict {
        let mut are_visible = true;
        stmt.inst.for_each_operand(|operand| are_visible &= self.is_visible(operand));
        require(are_visible, Rule::Dominance)?;
        match (&stmt.inst, stmt.result) {
            (Inst::Store { access, value }, None) => self.access(access, self.ty(*value), false),
            (inst, Some(result)) => {
                self.define(result)?;
                self.inst(inst, self.ty(result))
            }
            (_, None) => Err(Rule::Types),
        }
    }

    fn inst(&self, inst: &Inst, result: Type) -> Verdict {
        let is_legal = self.legal_for.is_some();
        let has_plain_masks = self.legal_for.is_some_and(|target| !target.has_mask_registers());
        let is_mask = |ty: Type| if has_plain_masks { ty.is_vector() } else { ty.is_mask() };
        let is_abstract = match inst {
            Inst::Library { .. } | Inst::LaneNumbers | Inst::MaskBits(_) | Inst::Shuffle { .. } => {
                true
            }
            Inst::Op { .. } => result.is_vector(),
            _ => false,
        };
        require(!(is_legal && is_abstract), Rule::Target)?;
        let is_well_typed = match *inst {
            Inst::Const(constant) => constant.ty() == result.elem,
            Inst::Op { op, ty, ref args } => {
                require(op.exists_at(ty) && op.is_basic(ty), Rule::Basic)?;
                self.fits_signature(op, ty, args, result)
            }
            Inst::Library { op, ty, ref args, when, otherwise } => {
                self.fits_signature(op, ty, args, result)
                    && self.ty(when) == Type { elem: PrimType::Bool, ..result }
                    && self.ty(otherwise) == result
            }
            Inst::Vector { op, ty, ref args } => {
                let target = self.legal_for.ok_or(Rule::OnlyLegal)?;
                require(op.exists_at(ty, target), Rule::Target)?;
                let kinds = args.iter().map(|&arg| self.ty(arg).is_vector());
                require(kinds.eq(op.operands().iter().copied()), Rule::Types)?;
                self.mask_registers(op, ty, args, result)?;
                result.is_vector() == (op != VectorOp::SignBits)
            }
            Inst::Splat(scalar) => {
                result.is_vector() && self.ty(scalar) == Type::scalar(result.elem)
            }
            Inst::LaneNumbers => result.elem.is_int(),
            Inst::Extract { vector, lane } if is_legal => {
                require(usize::from(lane) * result.bytes() < SEGMENT_BYTES, Rule::Target)?;
                require(!self.ty(vector).is_mask(), Rule::MaskRegister)?;
                self.ty(vector).is_vector() && !result.is_vector()
            }
            Inst::Extract { vector, lane } => {
                lane < self.ty(vector).lanes && result == Type::scalar(self.ty(vector).elem)
            }
            Inst::Shuffle { args: [first, second], ref picks } => {
                let ty = self.ty(first);
                ty == self.ty(second)
                    && result.is_vector()
                    && result == Type { lanes: picks.len() as u8, ..ty }
                    && picks.iter().all(|&pick| pick / 2 < ty.lanes)
            }
            Inst::Any(mask) => is_mask(self.ty(mask)) && result == Type::BOOL,
            Inst::MaskBits(mask) => is_mask(self.ty(mask)) && result == Type::scalar(PrimType::U64),
            Inst::Load { ref access } => return self.access(access, result, true),
            Inst::Store { .. } => false,
            Inst::SlotAddress(_) | Inst::DataAddress(_) | Inst::FuncAddress(_) => {
                result == Type::I64
            }
            Inst::Call { callee, ref args } => {
                require(is_legal || !matches!(callee, Callee::Library(..)), Rule::OnlyLegal)?;
                args.len() <= 6 && self.are_words(args) && result == Type::I64
            }
        };
        require(is_well_typed, Rule::Types)?;
        require(self.reference_exists(inst), Rule::Reference)
    }

    fn reference_exists(&self, inst: &Inst) -> bool {
        let (index, count) = match *inst {
            Inst::SlotAddress(slot) => (slot.into_raw(), self.function.slots.len()),
            Inst::DataAddress(data) => (data.into_raw(), self.module.data.len()),
            Inst::FuncAddress(id) | Inst::Call { callee: Callee::Function(id), .. } => {
                (id.into_raw(), self.module.functions.len())
            }
            _ => return true,
        };
        (index.into_u32() as usize) < count
    }

    fn fits_signature(&self, op: Op, ty: PrimType, args: &[ValueId], result: Type) -> bool {
        let params = op.params(ty).into_iter().map(|elem| Type { elem, ..result });
        params.eq(args.iter().map(|&arg| self.ty(arg))) && op.result(ty) == result.elem
    }

    fn access(&self, access: &Access, ty: Type, is_load: bool) -> Verdict {
        let check_scale = |scale: u8| require(matches!(scale, 1 | 2 | 4 | 8), Rule::Scale);
        require(self.are_words(&[access.address.base]), Rule::Types)?;
        if let Some((index, scale)) = access.address.index {
            require(self.are_words(&[index]), Rule::Types)?;
            check_scale(scale)?;
        }
        if let Some(target) = self.legal_for {
            return self.legal_access(access, ty, is_load, target);
        }
        let at_lanes = |value, elem| self.ty(value) == Type { elem, ..ty };
        require(access.mask.is_none_or(|mask| at_lanes(mask, PrimType::Bool)), Rule::Types)?;
        match access.spread {
            Spread::Contiguous => Ok(()),
            Spread::Packed => {
                require(ty.is_vector() && !is_load && access.mask.is_some(), Rule::Types)
            }
            Spread::Strided(stride) => {
                require(ty.is_vector() && self.are_words(&[stride]), Rule::Types)
            }
            Spread::Indexed(indices, scale) => {
                let is_index = at_lanes(indices, PrimType::I32) || at_lanes(indices, PrimType::I64);
                require(ty.is_vector() && is_index, Rule::Types)?;
                check_scale(scale)
            }
        }
    }

    fn legal_access(&self, access: &Access, ty: Type, is_load: bool, target: Target) -> Verdict {
        let is_available = match access.spread {
            Spread::Contiguous if access.mask.is_none() => true,
            Spread::Contiguous => target.can_mask(ty.elem) && ty.bytes() == target.vector_bytes(),
            Spread::Indexed(..) => {
                let can = if is_load { Target::can_gather } else { Target::can_scatter };
                can(target, ty.elem) && ty.is_vector() && access.address.index.is_none()
            }
            Spread::Strided(_) | Spread::Packed => false,
        };
        require(is_available, Rule::Target)?;
        let lanes = target.has_mask_registers().then_some(ty.lanes.into());
        let has_right_mask = access.mask.is_none_or(|mask| self.mask_lanes(mask) == lanes);
        require(has_right_mask && !ty.is_mask(), Rule::MaskRegister)
    }

    fn exit(&self, exit: &Exit) -> Verdict {
        require(!matches!(exit, Exit::Open), Rule::Closed)?;
        if let Some(operand) = exit.operand() {
            require(self.is_visible(operand), Rule::Dominance)?;
            let needed = if matches!(exit, Exit::Return(_)) { Type::I64 } else { Type::BOOL };
            require(self.ty(operand) == needed, Rule::Types)?;
        }
        exit.edges().try_for_each(|edge| self.edge(edge))
    }

    fn edge(&self, edge: &Edge) -> Verdict {
        require(edge.args.iter().all(|&arg| self.is_visible(arg)), Rule::Dominance)?;
        let params = &self.function.blocks[edge.to].params;
        let fits = |(&arg, &param): (&ValueId, &ValueId)| {
            let (arg, param) = (self.ty(arg), self.ty(param));
            let is_bits = |ty: Type| self.legal_for.is_some() && ty.is_vector() && !ty.is_mask();
            arg == param || (is_bits(arg) && is_bits(param))
        };
        let all_fit = edge.args.len() == params.len() && edge.args.iter().zip(params).all(fits);
        require(all_fit, Rule::EdgeArguments)
    }
}
