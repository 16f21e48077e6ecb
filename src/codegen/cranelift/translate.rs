//! Translates a function of legal LIR to Cranelift's IR: its blocks, memory and calls.
//!
//! Both are SSA with block parameters, so this is one pass. A boolean is an `i8`, zero or one,
//! and an `f16` is an `i16`.

use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::ir::immediates::{Ieee32, Ieee64};
use cranelift_codegen::ir::{
    self, AbiParam, BlockArg, Endianness, ExtFuncData, ExternalName, InstBuilder, MemFlagsData,
    Signature, StackSlotData, StackSlotKind, UserExternalName, Value, types,
};
use cranelift_codegen::isa::{CallConv, TargetIsa};
use la_arena::ArenaMap;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::codegen::machine_code::Symbol;
use crate::lir::{
    Address, BlockId, Callee, Edge, Exit, Function, Inst, Module, SlotId, Stmt, Type, ValueId,
};
use crate::primitive::{PrimType, Scalar};

/// Checks come before accesses, and an access is aligned only for one element.
const ACCESS: MemFlagsData = MemFlagsData::new().with_notrap();

/// Fills `output`, and gives the symbols that its external names are positions in.
pub(super) fn translate(
    isa: &dyn TargetIsa,
    module: &Module,
    function: &Function,
    output: &mut ir::Function,
) -> Vec<Symbol> {
    let entry = &function.blocks[function.layout[0]];
    output.signature = signature(isa.default_call_conv(), entry.params.len());
    let mut translator = Translator {
        module,
        function,
        cursor: FuncCursor::new(output),
        is_x86: isa.name() == "x64",
        definitions: ArenaMap::with_capacity(function.values.len()),
        values: ArenaMap::with_capacity(function.values.len()),
        blocks: ArenaMap::with_capacity(function.blocks.len()),
        slots: ArenaMap::default(),
        imports: FxHashMap::default(),
        symbols: Vec::new(),
    };
    translator.declare();
    function.layout.iter().for_each(|&block| translator.block(block));
    translator.symbols
}

pub(super) struct Translator<'a> {
    module: &'a Module,
    function: &'a Function,
    pub(super) cursor: FuncCursor<'a>,
    pub(super) is_x86: bool,
    definitions: ArenaMap<ValueId, &'a Inst>,
    values: ArenaMap<ValueId, Value>,
    blocks: ArenaMap<BlockId, ir::Block>,
    slots: ArenaMap<SlotId, ir::StackSlot>,
    imports: FxHashMap<Symbol, ir::FuncRef>,
    symbols: Vec<Symbol>,
}

impl<'a> Translator<'a> {
    fn declare(&mut self) {
        let output = &mut *self.cursor.func;
        for (id, slot) in self.function.slots.iter() {
            let data = StackSlotData::new(StackSlotKind::ExplicitSlot, slot.bytes, 4);
            self.slots.insert(id, output.create_sized_stack_slot(data));
        }
        for &id in &self.function.layout {
            let block = output.dfg.make_block();
            output.layout.append_block(block);
            if self.function.blocks[id].is_cold && id != self.function.layout[0] {
                output.layout.set_cold(block);
            }
            for &param in &self.function.blocks[id].params {
                let ty = clif_type(self.function.values[param]);
                self.values.insert(param, output.dfg.append_block_param(block, ty));
            }
            self.blocks.insert(id, block);
        }
    }

    fn block(&mut self, id: BlockId) {
        let block = &self.function.blocks[id];
        self.cursor.goto_bottom(self.blocks[id]);
        block.stmts.iter().for_each(|stmt| self.stmt(stmt));
        match &block.exit {
            Exit::Jump(edge) => {
                let args = self.edge_args(edge);
                self.cursor.ins().jump(self.blocks[edge.to], &args)
            }
            Exit::Branch { condition, then, otherwise } => {
                let condition = self.value(*condition);
                let args = [then, otherwise].map(|edge| self.edge_args(edge));
                let targets = [then, otherwise].map(|edge| self.blocks[edge.to]);
                self.cursor.ins().brif(condition, targets[0], &args[0], targets[1], &args[1])
            }
            Exit::Return(status) => {
                let status = self.value(*status);
                self.cursor.ins().return_(&[status])
            }
            Exit::Open => panic!("a block of `{}` has no exit", self.function.name),
        };
    }

    fn edge_args(&mut self, edge: &Edge) -> SmallVec<[BlockArg; 8]> {
        let function = self.function;
        let params = function.blocks[edge.to].params.iter().map(|&param| function.values[param]);
        edge.args
            .iter()
            .zip(params)
            .map(|(&arg, ty)| self.read(arg, clif_type(ty)).into())
            .collect()
    }

    fn stmt(&mut self, stmt: &'a Stmt) {
        let ty = stmt.result.map_or(Type::I64, |result| self.function.values[result]);
        let value = match &stmt.inst {
            Inst::Const(scalar) if ty.is_vector() => self.vector_constant(*scalar),
            Inst::Const(_) | Inst::SlotAddress(_) => {
                return self.definitions.extend(stmt.result.map(|result| (result, &stmt.inst)));
            }
            Inst::Op { op, ty, args } => self.scalar_op(*op, *ty, args),
            Inst::Vector { op, ty, args } => self.vector_op(*op, *ty, args),
            Inst::Splat(scalar) => {
                let scalar = self.value(*scalar);
                let register = register_of(self.type_of(scalar));
                self.cursor.ins().splat(register, scalar)
            }
            Inst::Extract { vector, lane } => {
                let vector = self.read(*vector, register_of(clif_type(ty)));
                self.cursor.ins().extractlane(vector, *lane)
            }
            Inst::Any(mask) => self.any(*mask),
            Inst::Load { access } => {
                let address = self.address(access.address);
                self.cursor.ins().load(clif_type(ty), ACCESS, address, access.address.offset)
            }
            Inst::Store { access, value } => {
                let (address, value) = (self.address(access.address), self.value(*value));
                self.cursor.ins().store(ACCESS, value, address, access.address.offset);
                return;
            }
            Inst::DataAddress(data) => self.symbol_address(Symbol::Data(*data)),
            Inst::FuncAddress(id) => self.symbol_address(Symbol::Callee(Callee::Function(*id))),
            Inst::Call { callee, args } => {
                let args: SmallVec<[_; 6]> = args.iter().map(|&arg| self.value(arg)).collect();
                let callee = self.import(Symbol::Callee(*callee), args.len());
                let call = self.cursor.ins().call(callee, &args);
                self.cursor.func.dfg.first_result(call)
            }
            Inst::Library { .. } | Inst::LaneNumbers | Inst::MaskBits(_) | Inst::Shuffle { .. } => {
                panic!("{:?} is not legal LIR", stmt.inst)
            }
        };
        if let Some(result) = stmt.result {
            self.values.insert(result, value);
            self.definitions.insert(result, &stmt.inst);
        }
    }

    /// A value at the type that it was made at. What takes one instruction and no operand is
    /// made again at each use, which is cheaper than keeping it in a register.
    pub(super) fn value(&mut self, id: ValueId) -> Value {
        match (self.values.get(id), self.definitions.get(id)) {
            (Some(&value), _) => value,
            (None, Some(Inst::Const(scalar))) => self.constant(*scalar),
            (None, Some(Inst::SlotAddress(slot))) => {
                self.cursor.ins().stack_addr(types::I64, self.slots[*slot], 0)
            }
            _ => panic!("{id:?} is used before it is defined in `{}`", self.function.name),
        }
    }

    /// The bits of a value at a type of the same size.
    pub(super) fn read(&mut self, id: ValueId, ty: ir::Type) -> Value {
        let value = self.value(id);
        self.cast(value, ty)
    }

    pub(super) fn cast(&mut self, value: Value, ty: ir::Type) -> Value {
        if self.type_of(value) == ty {
            return value;
        }
        let lane_order = MemFlagsData::new().with_endianness(Endianness::Little);
        self.cursor.ins().bitcast(ty, lane_order, value)
    }

    /// The instruction that gives a value, unless it is a block's parameter.
    pub(super) fn definition(&self, id: ValueId) -> Option<&'a Inst> {
        self.definitions.get(id).copied()
    }

    pub(super) fn type_of(&self, value: Value) -> ir::Type {
        self.cursor.func.dfg.value_type(value)
    }

    pub(super) fn constant(&mut self, scalar: Scalar) -> Value {
        match scalar.ty() {
            PrimType::F32 => self.cursor.ins().f32const(Ieee32::with_bits(scalar.bits() as u32)),
            PrimType::F64 => self.cursor.ins().f64const(Ieee64::with_bits(scalar.bits())),
            ty => self.cursor.ins().iconst(scalar_type(ty), scalar.bits() as i64),
        }
    }

    /// An address without its offset, in the shape that Cranelift folds into an access.
    fn address(&mut self, address: Address) -> Value {
        let base = self.value(address.base);
        let Some((index, scale)) = address.index else { return base };
        let mut index = self.value(index);
        if scale > 1 {
            index = self.cursor.ins().ishl_imm_u(index, i64::from(scale.ilog2()));
        }
        self.cursor.ins().iadd(base, index)
    }

    /// Data is imported as if it were a function, since only its address matters.
    fn symbol_address(&mut self, symbol: Symbol) -> Value {
        let params = match symbol {
            Symbol::Callee(Callee::Function(id)) => {
                let function = &self.module.functions[id];
                function.blocks[function.layout[0]].params.len()
            }
            _ => 0,
        };
        let import = self.import(symbol, params);
        self.cursor.ins().func_addr(types::I64, import)
    }

    fn import(&mut self, symbol: Symbol, params: usize) -> ir::FuncRef {
        *self.imports.entry(symbol).or_insert_with(|| {
            let output = &mut *self.cursor.func;
            let name = UserExternalName::new(0, self.symbols.len() as u32);
            self.symbols.push(symbol);
            let name = ExternalName::User(output.declare_imported_user_function(name));
            let signature = signature(output.signature.call_conv, params);
            let signature = output.import_signature(signature);
            output.import_function(ExtFuncData {
                name,
                signature,
                colocated: false,
                patchable: false,
            })
        })
    }
}

fn signature(call_conv: CallConv, params: usize) -> Signature {
    let word = AbiParam::new(types::I64);
    Signature { params: vec![word; params], returns: vec![word], call_conv }
}

fn clif_type(ty: Type) -> ir::Type {
    if ty.is_vector() { register_of(scalar_type(ty.elem)) } else { scalar_type(ty.elem) }
}

pub(super) fn scalar_type(ty: PrimType) -> ir::Type {
    match ty {
        PrimType::F32 => types::F32,
        PrimType::F64 => types::F64,
        _ => ir::Type::int(ty.bits() as u16).expect("there is an integer of every scalar's size"),
    }
}

/// The vector type that fills a register with lanes of a scalar type.
pub(super) fn register_of(lane: ir::Type) -> ir::Type {
    lane.by(128 / lane.bits()).expect("every scalar type fills a register")
}
