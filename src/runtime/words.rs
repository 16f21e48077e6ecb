//! Values as the words that an [`Export`](abi::Export) takes and gives.

use std::sync::Arc;
use std::{ptr, slice};

use super::block::{Allocator, Block};
use super::heap::{Header, Heap};
use super::out_of_memory;
use crate::lir::abi;
use crate::mir::Type;
use crate::primitive::Scalar;
use crate::value::{Argument, Array, Passed, RunError, Storage, Value};

/// Initialised bytes in a block, which is only read while it is shared.
struct Window {
    start: *mut u8,
    bytes: usize,
    block: Arc<Block>,
}

// SAFETY: A shared window is only read, and its block may be sent and shared.
unsafe impl Send for Window {}
// SAFETY: As above.
unsafe impl Sync for Window {}

impl Storage for Window {
    fn bytes(&self) -> &[u8] {
        // SAFETY: The block holds the bytes.
        unsafe { slice::from_raw_parts(self.start, self.bytes) }
    }

    fn exclusive(&mut self) -> Option<*mut [u8]> {
        Arc::get_mut(&mut self.block).map(|_| ptr::slice_from_raw_parts_mut(self.start, self.bytes))
    }
}

/// The number of words that values of these types take.
pub(super) fn count(types: &[Type]) -> usize {
    types.iter().map(|&ty| abi::words(ty)).sum()
}

pub(super) fn as_array(value: &Value) -> Option<&Array> {
    match value {
        Value::Array(array) => Some(array),
        Value::Scalar(_) => None,
    }
}

/// The words of values that generated code only reads.
pub(super) fn encode_borrowed(values: &[Value]) -> Vec<u64> {
    let mut words = Vec::new();
    values.iter().for_each(|value| encode(&value.into(), &mut words));
    words
}

/// The words of the arguments. Each that is consumed is replaced by a private copy, unless it is
/// private already. Nothing may read those until the call is over.
pub(super) fn encode_arguments(
    arguments: &mut [Argument<'_>],
    consumes: &[bool],
    allocator: &Allocator,
) -> Result<Vec<u64>, RunError> {
    let mut words = Vec::with_capacity(4 * arguments.len());
    for (argument, &is_consumed) in arguments.iter_mut().zip(consumes) {
        let first_word = words.len();
        encode(argument, &mut words);
        if is_consumed && let Some(start) = make_private(argument, allocator)? {
            words[first_word + 1] = start as u64;
        }
    }
    Ok(words)
}

fn encode(argument: &Argument<'_>, words: &mut Vec<u64>) {
    if let Some(Value::Scalar(scalar)) = argument.as_value() {
        words.push(scalar.bits());
    } else if let Some(bytes) = argument.bytes() {
        words.extend([0, bytes.as_ptr() as u64]);
        words.extend(argument.shape().iter().map(|&size| size as u64));
    }
}

/// If the argument is an array, gives the address at which it may be overwritten.
fn make_private(
    argument: &mut Argument<'_>,
    allocator: &Allocator,
) -> Result<Option<*mut u8>, RunError> {
    if let Passed::Owned(Value::Array(array)) = &mut argument.0
        && let Some(start) = array.as_mut_ptr()
    {
        return Ok(Some(start));
    }
    let Some(elements) = argument.bytes() else { return Ok(None) };
    let bytes = elements.len();
    let block = Arc::new(allocator.allocate(bytes).ok_or_else(|| out_of_memory(bytes))?);
    let start = block.start();
    // SAFETY: The block is new and large enough.
    unsafe { ptr::copy_nonoverlapping(elements.as_ptr(), start, bytes) };
    let window = Arc::new(Window { start, bytes, block });
    *argument = Array::new(argument.kind().elem, argument.shape().into(), window).into();
    Ok(Some(start))
}

/// Makes values of a call's results. They take their buffers out of the heap, and one without a
/// buffer shares the array that it lies in. Only one that lies in lent elements is copied.
///
/// # Safety
///
/// The words are results of these types, whose owners are this heap's.
pub(super) unsafe fn decode_results<'a>(
    types: &[Type],
    mut words: &[u64],
    heap: &mut Heap,
    lenders: impl Iterator<Item = &'a Array> + Clone,
) -> Vec<Value> {
    let mut detached: Vec<(*mut Header, Arc<Block>)> = Vec::new();
    let mut block_of = |owner: *mut Header| {
        if let Some((_, block)) = detached.iter().find(|(other, _)| *other == owner) {
            return block.clone();
        }
        // SAFETY: The owner is this heap's, and is detached once.
        let block = Arc::new(unsafe { heap.detach(owner) });
        detached.push((owner, block.clone()));
        block
    };
    let decode_result = |&ty: &Type| {
        let words = words.split_off(..abi::words(ty)).expect("there are words for every result");
        let owner = words[0] as *mut Header;
        decode(ty, words, |shape, start, bytes| {
            let block = (!owner.is_null()).then(|| block_of(owner));
            if let Some(block) = block.filter(|_| bytes > 0) {
                return Array::new(ty.elem(), shape, Arc::new(Window { start, bytes, block }));
            }
            let shared = lenders.clone().find_map(|lender| lender.part(start, ty.elem(), &shape));
            // SAFETY: What was lent for the call is still there.
            shared.unwrap_or_else(|| unsafe { copy_array(ty, shape, start, bytes) })
        })
    };
    types.iter().map(decode_result).collect()
}

/// A copy of the value that the words describe.
///
/// # Safety
///
/// The words are a value of this type.
pub(super) unsafe fn copy_value(ty: Type, words: &[u64]) -> Value {
    // SAFETY: The words describe a dense array.
    decode(ty, words, |shape, start, bytes| unsafe { copy_array(ty, shape, start, bytes) })
}

/// # Safety
///
/// Unless `bytes` is zero, that many can be read at `start`.
unsafe fn copy_array(ty: Type, shape: Vec<usize>, start: *const u8, bytes: usize) -> Array {
    // SAFETY: The caller vouches for the bytes.
    let elements = if bytes == 0 { &[] } else { unsafe { slice::from_raw_parts(start, bytes) } };
    Array::copied(ty.elem(), shape, elements)
}

/// `array` is given the shape of an array, and the address and the size of its data.
fn decode(
    ty: Type,
    words: &[u64],
    array: impl FnOnce(Vec<usize>, *mut u8, usize) -> Array,
) -> Value {
    if !ty.is_array() {
        return Value::Scalar(Scalar::from_bits(ty.elem(), words[0]));
    }
    let shape: Vec<_> = words[2..].iter().map(|&size| size as usize).collect();
    // The other sizes of an empty array may overflow on the way to zero.
    let bytes = shape.iter().fold(ty.elem().bytes(), |bytes, &size| bytes.wrapping_mul(size));
    Value::Array(array(shape, words[1] as *mut u8, bytes))
}
