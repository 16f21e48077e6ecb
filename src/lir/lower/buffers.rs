//! Allocates buffers, and counts the references to them.
//!
//! Each block being lowered has a frame with the references that it holds. A view shares its
//! source's reference, which is dropped after the last statement that needs either. Counts
//! change only where a join cannot tell at compile time which buffer arrives.

use super::Lowering;
use super::arrays::{Array, Sizes};
use crate::join_ir as ir;
use crate::lir::ValueId;
use crate::lir::abi::{BUFFER_HEADER, RuntimeCall};
use crate::primitive::{Arithmetic, Op, PrimType};

/// The size up to which an array that stays in its block lives on the stack.
const STACK_ARRAY_BYTES: i64 = 4096;
/// The same for an array in a loop, whose size is known only at run time.
const STACK_TEMPORARY_BYTES: i64 = 512;
/// The size of an array for all lanes from which scalar code runs instead, in a fraction of the
/// memory.
const PRIVATE_ARRAY_BYTES: i64 = 32 << 20;

#[derive(Default)]
pub(super) struct Frame {
    held: Vec<Held>,
    /// The position of the statement being lowered.
    position: usize,
}

struct Held {
    owner: ValueId,
    /// The position of the last statement that needs it.
    until: usize,
}

impl Lowering<'_, '_> {
    /// The storage for the result of a statement.
    pub(super) fn allocate_result(&mut self, result: ir::ValueId, dims: Sizes) -> Array {
        match self.destinations.remove(&result) {
            Some(destination) => destination,
            None => self.allocate(
                self.source.values[result].ty.elem(),
                dims,
                self.lifetimes.escapes(result),
            ),
        }
    }

    /// A new array, which lasts to the end of the statement unless a value is bound to it.
    pub(super) fn allocate(&mut self, elem: PrimType, dims: Sizes, may_escape: bool) -> Array {
        let bytes = self.bytes(&dims, elem.bytes() * usize::from(self.mode.lanes));
        if let Some(interior) = &mut self.mode.interior
            && self.b.level(bytes) < interior.level
        {
            let most = self.b.int(PRIVATE_ARRAY_BYTES);
            let fits = self.b.binary(Op::InBounds, bytes, most);
            interior.pays = self.b.binary(Op::And, interior.pays, fits);
        }
        let (owner, data) = self.allocate_bytes(bytes, may_escape);
        Array { owner, ..self.private_array(elem, data, dims) }
    }

    /// An owner, if the memory has one, and the memory's address.
    pub(super) fn allocate_bytes(
        &mut self,
        bytes: ValueId,
        may_escape: bool,
    ) -> (Option<ValueId>, ValueId) {
        if let Some(small @ 0..=STACK_ARRAY_BYTES) = self.b.known_int(bytes).filter(|_| !may_escape)
        {
            return (None, self.b.slot(small as usize));
        }
        let may_be_small = !may_escape && self.b.depth() > 0 && self.b.known(bytes).is_none();
        let is_small = if may_be_small {
            let most = self.b.int(STACK_TEMPORARY_BYTES + 1);
            self.b.binary(Op::InBounds, bytes, most)
        } else {
            self.b.bool(false)
        };
        let memory = self.choose(is_small, |this, is_small| {
            if is_small {
                return vec![
                    this.b.int(0).into(),
                    this.b.slot(STACK_TEMPORARY_BYTES as usize).into(),
                ];
            }
            let owner = this.runtime(RuntimeCall::Allocate, &[bytes]);
            let (succeeded, failure) = (this.b.binary_int(Op::Ne, owner, 0), this.b.failure());
            this.b.require(succeeded, failure);
            vec![owner.into(), this.b.add_int(owner, BUFFER_HEADER).into()]
        });
        let owner = memory[0].plain();
        self.hold(owner);
        (Some(owner), memory[1].plain())
    }

    /// The product of `dims` and `element`, or the largest unsigned number if that overflows.
    pub(super) fn bytes(&mut self, dims: &[ValueId], element: usize) -> ValueId {
        let (most, element) = (self.b.int(-1), self.b.int(element as i64));
        dims.iter().rev().fold(element, |product, &dim| {
            let factors = [dim, product].map(|factor| self.b.convert(factor, PrimType::U64));
            let high = self.b.apply(Op::MulHi, PrimType::U64, &factors);
            let (fits, product) =
                (self.b.binary_int(Op::Eq, high, 0), self.b.binary(Op::Mul, dim, product));
            self.b.select(fits, product, most)
        })
    }

    fn frame(&mut self) -> &mut Frame {
        self.frames.last_mut().expect("the function's frame is never left")
    }

    /// Takes charge of a reference.
    pub(super) fn hold(&mut self, owner: ValueId) {
        self.frame().held.push(Held { owner, until: 0 });
    }

    /// Keeps the buffer of a value that has just been defined for as long as it is used.
    pub(super) fn keep(&mut self, value: ir::ValueId) {
        if let Some(owner) = self.lookup(value).and_then(super::Binding::owner) {
            let last_use = self.lifetimes.last_use(value);
            for held in self.frame().held.iter_mut().filter(|held| held.owner == owner) {
                held.until = held.until.max(last_use);
            }
        }
    }

    /// Drops the references that no statement from `position` on needs.
    pub(super) fn begin_stmt(&mut self, position: usize) {
        let frame = self.frame();
        frame.position = position;
        let dead: Vec<_> = frame
            .held
            .extract_if(.., |held| held.until < position)
            .map(|held| held.owner)
            .collect();
        self.hand_over(dead, []);
    }

    /// Gives the caller a reference of its own: the frame's, if no later statement needs it.
    pub(super) fn take_reference(&mut self, owner: ValueId, is_borrowed_meanwhile: bool) {
        let Frame { held, position } = self.frame();
        match held.iter().position(|held| held.owner == owner && held.until <= *position) {
            Some(found) if !is_borrowed_meanwhile => drop(held.remove(found)),
            _ => self.hand_over(Vec::new(), [owner]),
        }
    }

    pub(super) fn open_frame(&mut self) {
        self.frames.push(Frame::default());
    }

    /// Ends a frame, and returns the references that it still held.
    pub(super) fn close_frame(&mut self) -> Vec<ValueId> {
        let held = self.held_from(self.frames.len() - 1);
        self.frames.pop();
        held
    }

    /// Runs `body` in a frame of its own.
    pub(super) fn framed<R>(&mut self, body: impl FnOnce(&mut Self) -> R) -> R {
        self.open_frame();
        let result = body(self);
        let held = self.close_frame();
        self.hand_over(held, []);
        result
    }

    /// The references of all frames but the outermost `depth`.
    pub(super) fn held_from(&self, depth: usize) -> Vec<ValueId> {
        self.frames[depth..].iter().flat_map(|frame| &frame.held).map(|held| held.owner).collect()
    }

    /// Exchanges the references in `held` for one to each owner in `wanted`.
    pub(super) fn hand_over(
        &mut self,
        mut held: Vec<ValueId>,
        wanted: impl IntoIterator<Item = ValueId>,
    ) {
        for owner in wanted {
            if let Some(found) = held.iter().position(|&held| held == owner) {
                held.remove(found);
            } else if self.b.known(owner).is_none() {
                self.runtime(RuntimeCall::Retain, &[owner]);
            }
        }
        for owner in held {
            self.runtime(RuntimeCall::Release, &[owner]);
        }
    }
}
