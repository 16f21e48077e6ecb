//! Rewrites LIR into *legal LIR*, which a back end translates one instruction at a time.
//!
//! Scalar code stays as it is, except that there is no [`Inst::Library`](super::Inst): a call
//! of a [`Callee::Library`](super::Callee) takes its place. For vectors:
//!
//! - A vector is one register: its type has as many lanes as fill the target's width, and
//!   is neither `bool` nor `f16`. A mask is a vector of integers whose lanes have all their
//!   bits set or none.
//! - A register is only bits. Its type says how it was made, and any instruction or block
//!   parameter may read it at another element type, so there are no casts.
//! - `Inst::Op`, `LaneNumbers` and `MaskBits` do not occur on vectors. `Inst::Vector` does,
//!   where [`VectorOp::exists_at`](super::VectorOp::exists_at) allows.
//! - `Const` and `Splat` fill a register with their scalar. `Extract` reads a lane of the
//!   first 16 bytes, at the type of its result. `Any` tests a mask at the mask's own type.
//! - A load or a store is contiguous, has no mask, and moves the bytes of its type.
//!   Under `avx2` alone that type may also be one of 16 bytes, and an access to a whole
//!   register of 32-bit or 64-bit lanes may have a mask of that width.
