//! Values as the words that an [`Export`](abi::Export) takes and gives.

use std::any::Any;
use std::sync::Arc;
use std::{ptr, slice};

use super::block::Allocator;
use super::heap::{Header, Heap};
use super::out_of_memory;
use crate::lir::abi;
use crate::mir::Type;
use crate::primitive::Scalar;
use crate::value::{Array, RunError, Storage, Value};

/// Initialised bytes that something else keeps alive and nothing writes to any more.
struct Window {
    start: *const u8,
    bytes: usize,
    _keeper: Keeper,
}

type Keeper = Arc<dyn Any + Send + Sync>;

// SAFETY: A window is only read, and its keeper may be sent and shared.
unsafe impl Send for Window {}
// SAFETY: As above.
unsafe impl Sync for Window {}

impl Storage for Window {
    fn bytes(&self) -> &[u8] {
        // SAFETY: The keeper holds the bytes.
        unsafe { slice::from_raw_parts(self.start, self.bytes) }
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
    for value in values {
        match value {
            Value::Scalar(scalar) => words.push(scalar.bits()),
            Value::Array(array) => {
                words.extend([0, array.bytes().as_ptr() as u64]);
                words.extend(array.shape().iter().map(|&size| size as u64));
            }
        }
    }
    words
}

/// The arguments with a private copy for each one that is consumed, and their words. Nothing
/// may read a copy until the call is over.
pub(super) fn encode_arguments(
    arguments: &[Value],
    consumes: &[bool],
    allocator: &Allocator,
) -> Result<(Vec<Value>, Vec<u64>), RunError> {
    let (mut values, mut words) = (Vec::new(), Vec::new());
    for (argument, &is_consumed) in arguments.iter().zip(consumes) {
        let first_word = words.len();
        words.extend(encode_borrowed(slice::from_ref(argument)));
        let Some(array) = as_array(argument).filter(|_| is_consumed) else {
            values.push(argument.clone());
            continue;
        };
        let bytes = array.bytes().len();
        let block = allocator.allocate(bytes).ok_or_else(|| out_of_memory(bytes))?;
        let start = block.start();
        // SAFETY: The block is new and large enough.
        unsafe { ptr::copy_nonoverlapping(array.bytes().as_ptr(), start, bytes) };
        words[first_word + 1] = start as u64;
        let window = Window { start, bytes, _keeper: Arc::new(block) };
        values.push(Value::Array(Array::new(array.elem(), array.shape().into(), Arc::new(window))));
    }
    Ok((values, words))
}

/// Makes values of a call's results without copying them. They take their buffers out of the
/// heap, and one without a buffer shares the array that it lies in.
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
    let mut detached: Vec<(*mut Header, Keeper)> = Vec::new();
    let mut keeper = |owner: *mut Header, start: *const u8| -> Option<Keeper> {
        if owner.is_null() {
            let lender =
                lenders.clone().find(|array| array.bytes().as_ptr_range().contains(&start));
            return lender.map(|array| Arc::new(array.clone()) as Keeper);
        }
        if let Some((_, keeper)) = detached.iter().find(|(other, _)| *other == owner) {
            return Some(keeper.clone());
        }
        // SAFETY: The owner is this heap's, and is detached once.
        let keeper: Keeper = Arc::new(unsafe { heap.detach(owner) });
        detached.push((owner, keeper.clone()));
        Some(keeper)
    };
    let decode_result = |&ty: &Type| {
        let words = words.split_off(..abi::words(ty)).expect("there are words for every result");
        decode(ty, words, |start, bytes| match keeper(words[0] as *mut Header, start) {
            _ if bytes == 0 => Arc::new(Vec::<u64>::new()),
            Some(keeper) => Arc::new(Window { start, bytes, _keeper: keeper }),
            None => panic!("a result without an owner lies in nothing that was lent"),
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
    decode(ty, words, |start, bytes| {
        let mut copy = vec![0_u64; bytes.div_ceil(8)];
        // SAFETY: The array is dense, and the copy is large enough.
        unsafe { ptr::copy_nonoverlapping(start, copy.as_mut_ptr().cast(), bytes) };
        Arc::new(copy)
    })
}

/// `storage` is given the address and the size of an array's data.
fn decode(
    ty: Type,
    words: &[u64],
    storage: impl FnOnce(*const u8, usize) -> Arc<dyn Storage>,
) -> Value {
    if !ty.is_array() {
        return Value::Scalar(Scalar::from_bits(ty.elem(), words[0]));
    }
    let shape: Vec<_> = words[2..].iter().map(|&size| size as usize).collect();
    // The other sizes of an empty array may overflow on the way to zero.
    let bytes = shape.iter().fold(ty.elem().bytes(), |bytes, &size| bytes.wrapping_mul(size));
    Value::Array(Array::new(ty.elem(), shape, storage(words[1] as *const u8, bytes)))
}
