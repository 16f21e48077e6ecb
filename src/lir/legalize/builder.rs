//! Appends legal instructions to a function.
//!
//! Expansions are written as if each stood alone. The builder shares what they have in
//! common within a block, and moves what does not change out of loops.

use la_arena::ArenaMap;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::lir::vector::{ANY_BYTE, MAX_VECTOR_BYTES};
use crate::lir::{Access, Address, BlockId, Exit, Function, Inst, Slot, SlotId, Spread, Stmt};
use crate::lir::{Target, Type, ValueId, VectorOp};
use crate::primitive::{Op, PrimType, Scalar};

pub(super) struct Builder<'a> {
    pub(super) function: &'a mut Function,
    pub(super) target: Target,
    /// The block being filled.
    pub(super) place: Place,
    /// Where each value is defined, and for a statement its position there.
    origins: ArenaMap<ValueId, (Place, Option<u32>)>,
    constants: FxHashMap<(Inst, Type), ValueId>,
    /// Pure instructions that have been run on every path to here.
    pub(super) known: FxHashMap<(Inst, Type), ValueId>,
    /// Vectors loaded from memory that nothing has written since.
    pub(super) loaded: FxHashMap<ValueId, Address>,
    scratch: Option<SlotId>,
    /// How much of its register the result of a vector operation has to fill.
    pub(super) needed_bytes: usize,
}

#[derive(Clone, Copy)]
pub(super) struct Place {
    pub(super) block: BlockId,
    /// The block's position in the layout.
    position: u32,
    pub(super) depth: u32,
    pub(super) is_cold: bool,
}

impl<'a> Builder<'a> {
    /// Takes a function whose blocks are empty and not laid out.
    pub(super) fn new(function: &'a mut Function, target: Target) -> Self {
        let (block, _) = function.blocks.iter().next().expect("a function has a block");
        Self {
            function,
            target,
            place: Place { block, position: 0, depth: 0, is_cold: false },
            origins: ArenaMap::new(),
            constants: FxHashMap::default(),
            known: FxHashMap::default(),
            loaded: FxHashMap::default(),
            scratch: None,
            needed_bytes: target.vector_bytes(),
        }
    }

    /// Lays a block out next, and fills it from now on.
    pub(super) fn start(&mut self, block: BlockId, depth: u32, is_cold: bool) {
        self.place = Place { block, position: self.function.layout.len() as u32, depth, is_cold };
        self.function.layout.push(block);
        self.function.blocks[block].is_cold = is_cold;
        self.known = FxHashMap::default();
        self.loaded.clear();
    }

    pub(super) fn end(&mut self, exit: Exit) {
        self.function.blocks[self.place.block].exit = exit;
    }

    pub(super) fn ty(&self, value: ValueId) -> Type {
        self.function.values[value]
    }

    pub(super) fn register_bytes(&self) -> usize {
        self.target.vector_bytes()
    }

    pub(super) fn register_type(&self, elem: PrimType) -> Type {
        Type { elem, lanes: (self.register_bytes() / elem.bytes()) as u8 }
    }

    /// The type of each register of a vector, which is half of the widest ones if that has room.
    pub(super) fn holding_type(&self, elem: PrimType, lanes: usize) -> Type {
        let bytes =
            (lanes * elem.bytes()).clamp(self.target.short_vector_bytes(), self.register_bytes());
        Type { elem, lanes: (bytes / elem.bytes()) as u8 }
    }

    pub(super) fn has(&self, op: VectorOp, ty: PrimType) -> bool {
        op.exists_at(ty, self.target)
    }

    pub(super) fn definition(&self, value: ValueId) -> Option<&Inst> {
        let (place, position) = self.origins[value];
        Some(&self.function.blocks[place.block].stmts[position? as usize].inst)
    }

    pub(super) fn as_constant(&self, value: ValueId) -> Option<Scalar> {
        match self.definition(value)? {
            Inst::Const(constant) => Some(*constant),
            _ => None,
        }
    }

    pub(super) fn param(&mut self, ty: Type) -> ValueId {
        let param = self.function.values.alloc(ty);
        self.keep_param(param);
        param
    }

    pub(super) fn keep_param(&mut self, param: ValueId) {
        self.function.blocks[self.place.block].params.push(param);
        self.origins.insert(param, (self.place, None));
    }

    pub(super) fn append(&mut self, result: Option<ValueId>, inst: Inst) {
        if inst.has_effect() {
            self.loaded.clear();
        }
        self.append_at(self.place, result, inst);
    }

    fn append_at(&mut self, place: Place, result: Option<ValueId>, inst: Inst) {
        let stmts = &mut self.function.blocks[place.block].stmts;
        if let Some(result) = result {
            self.origins.insert(result, (place, Some(stmts.len() as u32)));
        }
        stmts.push(Stmt { result, inst });
    }

    /// An instruction that must run just here.
    pub(super) fn pinned(&mut self, inst: Inst, ty: Type) -> ValueId {
        let result = self.function.values.alloc(ty);
        self.append(Some(result), inst);
        result
    }

    /// An instruction whose result depends only on its operands.
    pub(super) fn pure(&mut self, inst: Inst, ty: Type) -> ValueId {
        let mut key = (inst, ty);
        if let Some(&value) = self.known.get(&key) {
            return value;
        }
        let mut earliest = self.entry();
        key.0.for_each_operand_mut(|operand| {
            let (place, _) = self.origins[*operand];
            if place.position > earliest.position {
                earliest = place;
            }
        });
        let should_hoist = earliest.depth < self.place.depth && !self.place.is_cold;
        let result = self.function.values.alloc(ty);
        self.append_at(
            if should_hoist { earliest } else { self.place },
            Some(result),
            key.0.clone(),
        );
        self.known.insert(key, result);
        result
    }

    fn entry(&self) -> Place {
        Place { block: self.function.layout[0], position: 0, depth: 0, is_cold: false }
    }

    /// An instruction without operands, which is made once, in the entry block.
    pub(super) fn shared(&mut self, inst: Inst, ty: Type) -> ValueId {
        let key = (inst, ty);
        if let Some(&value) = self.constants.get(&key) {
            return value;
        }
        let result = self.function.values.alloc(ty);
        self.append_at(self.entry(), Some(result), key.0.clone());
        self.constants.insert(key, result);
        result
    }

    pub(super) fn scalar_constant(&mut self, constant: Scalar) -> ValueId {
        self.shared(Inst::Const(constant), Type::scalar(constant.ty()))
    }

    /// A register with the constant in every lane.
    pub(super) fn constant(&mut self, constant: Scalar) -> ValueId {
        self.shared(Inst::Const(constant), self.register_type(constant.ty()))
    }

    /// A register with the low bits of `bits` in every lane.
    pub(super) fn bits(&mut self, elem: PrimType, bits: u64) -> ValueId {
        self.constant(Scalar::from_bits(elem, bits))
    }

    /// A register whose bytes are given by their position.
    pub(super) fn table(&mut self, elem: PrimType, byte: impl Fn(usize) -> u8) -> ValueId {
        let bytes = std::array::from_fn(|at| if at < self.register_bytes() { byte(at) } else { 0 });
        let inst = Inst::Vector { op: VectorOp::Bytes(bytes), ty: elem, args: SmallVec::new() };
        self.shared(inst, self.register_type(elem))
    }

    /// The address of memory for an expansion to use until it ends.
    pub(super) fn scratch(&mut self, bytes: usize) -> ValueId {
        let slots = &mut self.function.slots;
        let slot = *self.scratch.get_or_insert_with(|| slots.alloc(Slot { bytes: 0 }));
        slots[slot].bytes = slots[slot].bytes.max(bytes as u32);
        self.shared(Inst::SlotAddress(slot), Type::I64)
    }

    pub(super) fn vector(&mut self, op: VectorOp, ty: PrimType, args: &[ValueId]) -> ValueId {
        let result = match op {
            VectorOp::SignBits => Type::scalar(PrimType::U64),
            VectorOp::Low(bytes) => Type { elem: ty, lanes: bytes / ty.bytes() as u8 },
            VectorOp::Convert(to) => self.register_type(to),
            VectorOp::JoinMasks | VectorOp::MaskFrom(_) => self.mask_type(ty),
            _ if op.is_comparison() || (op.is_logic() && self.is_mask_register(args[0])) => {
                self.mask_type(ty)
            }
            _ => Type { elem: ty, lanes: (self.needed_bytes / ty.bytes()) as u8 },
        };
        self.pure(Inst::Vector { op, ty, args: args.into() }, result)
    }

    /// An operation on a register and a constant with the given bits in every lane.
    pub(super) fn vector_with(
        &mut self,
        op: VectorOp,
        ty: PrimType,
        a: ValueId,
        bits: u64,
    ) -> ValueId {
        let constant = self.bits(ty, bits);
        self.vector(op, ty, &[a, constant])
    }

    /// Picks each lane of the result, by its number, from the lanes of `a` and then `b`.
    pub(super) fn shuffle(
        &mut self,
        elem: PrimType,
        [a, b]: [ValueId; 2],
        source: impl Fn(usize) -> Option<usize>,
    ) -> ValueId {
        let size = elem.bytes();
        let mut pattern = [ANY_BYTE; MAX_VECTOR_BYTES];
        for (at, byte) in pattern[..self.register_bytes()].iter_mut().enumerate() {
            if let Some(lane) = source(at / size) {
                *byte = (lane * size + at % size) as u8;
            }
        }
        self.vector(VectorOp::Shuffle(pattern), elem, &[a, b])
    }

    pub(super) fn scalar(&mut self, op: Op, ty: PrimType, args: &[ValueId]) -> ValueId {
        self.pure(Inst::Op { op, ty, args: args.into() }, Type::scalar(op.result(ty)))
    }

    /// An operation on a scalar and a constant of its type.
    pub(super) fn scalar_with(&mut self, op: Op, a: ValueId, constant: i128) -> ValueId {
        let ty = self.ty(a).elem;
        let constant = self.scalar_constant(Scalar::int(ty, constant));
        self.scalar(op, ty, &[a, constant])
    }

    /// Converts a scalar between integer types, or from a boolean.
    pub(super) fn scalar_to(&mut self, scalar: ValueId, to: PrimType) -> ValueId {
        let from = self.ty(scalar).elem;
        if from == to { scalar } else { self.scalar(Op::Convert(to), from, &[scalar]) }
    }

    /// The bits of a scalar at another type of the same size.
    pub(super) fn scalar_as(&mut self, scalar: ValueId, to: PrimType) -> ValueId {
        let from = self.ty(scalar).elem;
        if from == to { scalar } else { self.scalar(Op::Bitcast(to), from, &[scalar]) }
    }

    /// An address as one `i64`.
    pub(super) fn pointer(&mut self, Address { base, index, offset }: Address) -> ValueId {
        let mut pointer = base;
        if let Some((index, scale)) = index {
            let scaled = if scale == 1 {
                index
            } else {
                self.scalar_with(Op::Shl, index, scale.ilog2().into())
            };
            pointer = self.scalar(Op::Add, PrimType::I64, &[pointer, scaled]);
        }
        if offset == 0 { pointer } else { self.scalar_with(Op::Add, pointer, offset.into()) }
    }

    /// The address a number of bytes further on.
    pub(super) fn advance(&mut self, address: Address, bytes: i64) -> Address {
        match i64::from(address.offset).checked_add(bytes).map(i32::try_from) {
            Some(Ok(offset)) => Address { offset, ..address },
            _ => Address { base: self.scalar_with(Op::Add, address.base, bytes.into()), ..address },
        }
    }

    pub(super) fn load(&mut self, address: Address, ty: Type) -> ValueId {
        self.pinned(Inst::Load { access: contiguous(address, None) }, ty)
    }

    pub(super) fn store(&mut self, address: Address, value: ValueId) {
        self.append(None, Inst::Store { access: contiguous(address, None), value });
    }
}

pub(super) fn contiguous(address: Address, mask: Option<ValueId>) -> Access {
    Access { address, spread: Spread::Contiguous, mask }
}

pub(super) fn at(base: ValueId) -> Address {
    Address { base, index: None, offset: 0 }
}
