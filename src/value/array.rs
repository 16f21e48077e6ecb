//! Dense arrays of scalars.

use std::sync::Arc;
use std::{fmt, ptr};

use crate::primitive::{PrimType, Scalar};

/// Memory that holds an array's elements, aligned for their type.
pub(crate) trait Storage: Send + Sync {
    fn bytes(&self) -> &[u8];

    /// The same bytes for writing, if nothing else can reach them.
    fn exclusive(&mut self) -> Option<*mut [u8]> {
        None
    }

    /// The same bytes, if it is safe to write any bytes there.
    fn writable(&mut self) -> Option<&mut [u8]> {
        None
    }
}

impl<T: bytemuck::NoUninit + Send + Sync> Storage for Vec<T> {
    fn bytes(&self) -> &[u8] {
        bytemuck::cast_slice(self)
    }

    fn exclusive(&mut self) -> Option<*mut [u8]> {
        let length = size_of_val(self.as_slice());
        Some(ptr::slice_from_raw_parts_mut(self.as_mut_ptr().cast(), length))
    }
}

/// A copy of some bytes, aligned for any type.
struct Words(Vec<u64>);

impl Storage for Words {
    fn bytes(&self) -> &[u8] {
        self.0.bytes()
    }

    fn exclusive(&mut self) -> Option<*mut [u8]> {
        self.0.exclusive()
    }

    fn writable(&mut self) -> Option<&mut [u8]> {
        Some(bytemuck::cast_slice_mut(&mut self.0))
    }
}

/// Memory that comes from the host.
struct Foreign<O>(O);

impl<O: AsRef<[u8]> + AsMut<[u8]> + Send + Sync> Storage for Foreign<O> {
    fn bytes(&self) -> &[u8] {
        self.0.as_ref()
    }

    fn exclusive(&mut self) -> Option<*mut [u8]> {
        Some(self.0.as_mut())
    }
}

/// An array in row-major order. Clones share their elements, and never see each other change.
#[derive(Clone)]
pub struct Array {
    elem: PrimType,
    shape: Vec<usize>,
    storage: Arc<dyn Storage>,
    /// Where the elements start in `storage`.
    offset: usize,
}

impl Array {
    /// The array whose elements are the first bytes of `storage`.
    pub(crate) fn new(elem: PrimType, shape: Vec<usize>, storage: Arc<dyn Storage>) -> Self {
        let array = Self { elem, shape, storage, offset: 0 };
        assert!(array.len() * elem.bytes() <= array.storage.bytes().len(), "storage is too short");
        array
    }

    /// Takes over memory that something else manages, such as a writable mapping of a file.
    /// Gives `None` for bytes that [`Argument::from_bytes`](super::Argument::from_bytes) refuses.
    pub fn from_owner(
        elem: PrimType,
        shape: &[usize],
        owner: impl AsRef<[u8]> + AsMut<[u8]> + Send + Sync + 'static,
    ) -> Option<Self> {
        let storage = Arc::new(Foreign(owner));
        Self::is_valid(elem, shape, storage.bytes()).then(|| Self::new(elem, shape.into(), storage))
    }

    pub(crate) fn copied(elem: PrimType, shape: Vec<usize>, bytes: &[u8]) -> Self {
        let mut words = vec![0_u64; bytes.len().div_ceil(8)];
        bytemuck::cast_slice_mut(&mut words)[..bytes.len()].copy_from_slice(bytes);
        Self::new(elem, shape, Arc::new(Words(words)))
    }

    /// The array that shares the elements from the address `start` on, if that is one of ours.
    pub(crate) fn part(&self, start: *const u8, elem: PrimType, shape: &[usize]) -> Option<Self> {
        let ours = self.bytes().as_ptr_range();
        ours.contains(&start).then(|| Self {
            elem,
            shape: shape.into(),
            storage: self.storage.clone(),
            offset: self.offset + (start.addr() - ours.start.addr()),
        })
    }

    /// Whether `bytes` are as many as an array of this shape takes.
    pub(super) fn fits(elem: PrimType, shape: &[usize], bytes: &[u8]) -> bool {
        !shape.is_empty() && Self::length_in_bytes(elem, shape) == Some(bytes.len())
    }

    pub(super) fn is_valid(elem: PrimType, shape: &[usize], bytes: &[u8]) -> bool {
        Self::fits(elem, shape, bytes)
            && (bytes.is_empty() || bytes.as_ptr().addr().is_multiple_of(elem.bytes()))
            && (elem != PrimType::Bool || bytes.iter().fold(0, |bits, byte| bits | byte) <= 1)
    }

    pub(crate) fn from_scalars(
        elem: PrimType,
        shape: Vec<usize>,
        elements: impl IntoIterator<Item = Scalar>,
    ) -> Self {
        let bits = elements.into_iter().map(Scalar::bits);
        let storage: Arc<dyn Storage> = match elem.bytes() {
            1 => Arc::new(bits.map(|bits| bits as u8).collect::<Vec<_>>()),
            2 => Arc::new(bits.map(|bits| bits as u16).collect::<Vec<_>>()),
            4 => Arc::new(bits.map(|bits| bits as u32).collect::<Vec<_>>()),
            _ => Arc::new(bits.collect::<Vec<_>>()),
        };
        Self::new(elem, shape, storage)
    }

    /// The room that an array of this shape takes, or `None` if there can be no such array.
    pub(super) fn length_in_bytes(elem: PrimType, shape: &[usize]) -> Option<usize> {
        let start = if shape.contains(&0) { 0 } else { elem.bytes() as isize };
        let length =
            shape.iter().try_fold(start, |length, &size| length.checked_mul(size.try_into().ok()?));
        length.map(isize::cast_unsigned)
    }

    /// A shape as a type shows it: `[2][3]`.
    pub(super) fn show_shape(shape: &[impl fmt::Display]) -> String {
        shape.iter().map(|size| format!("[{size}]")).collect()
    }

    /// The type of the elements.
    pub fn elem(&self) -> PrimType {
        self.elem
    }

    /// The size of each dimension, outermost first.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// The number of elements in all dimensions.
    pub fn len(&self) -> usize {
        if self.is_empty() { 0 } else { self.shape.iter().product() }
    }

    /// Whether any dimension has size zero.
    pub fn is_empty(&self) -> bool {
        self.shape.contains(&0)
    }

    /// The elements as they lie in memory.
    pub fn bytes(&self) -> &[u8] {
        &self.storage.bytes()[self.offset..][..self.len() * self.elem.bytes()]
    }

    /// The address of the elements for writing, unless another array shares their memory.
    pub fn as_mut_ptr(&mut self) -> Option<*mut u8> {
        let end = self.offset + self.bytes().len();
        let memory = Arc::get_mut(&mut self.storage)?.exclusive()?;
        (end <= memory.len()).then(|| memory.cast::<u8>().wrapping_add(self.offset))
    }

    /// An equal array that shares its memory with no other, which is a copy if this one does.
    pub fn unshared(mut self) -> Self {
        if self.as_mut_ptr().is_some() {
            return self;
        }
        Self::copied(self.elem, self.shape.clone(), self.bytes())
    }

    /// Overwrites the elements from the position `start` on. The first write may have to copy the
    /// array, and later ones do only if it has been shared since.
    pub(super) fn write(&mut self, start: usize, elements: impl Iterator<Item = Scalar>) {
        let size = self.elem.bytes();
        let Some(memory) = Arc::get_mut(&mut self.storage).and_then(Storage::writable) else {
            *self = Self::copied(self.elem, self.shape.clone(), self.bytes());
            return self.write(start, elements);
        };
        let places = memory[self.offset + start * size..].chunks_exact_mut(size);
        for (place, element) in places.zip(elements) {
            place.copy_from_slice(&element.bits().to_le_bytes()[..size]);
        }
    }

    /// The element at a position in row-major order.
    pub fn get(&self, position: usize) -> Scalar {
        let size = self.elem.bytes();
        let mut word = [0; 8];
        word[..size]
            .copy_from_slice(&self.storage.bytes()[self.offset + position * size..][..size]);
        Scalar::from_bits(self.elem, u64::from_le_bytes(word))
    }

    /// The elements in row-major order.
    pub fn scalars(&self) -> impl Iterator<Item = Scalar> {
        (0..self.len()).map(|position| self.get(position))
    }
}

/// Compares bits, as [`Scalar`] does.
impl PartialEq for Array {
    fn eq(&self, other: &Self) -> bool {
        (self.elem, &self.shape, self.bytes()) == (other.elem, &other.shape, other.bytes())
    }
}

impl fmt::Debug for Array {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}", self.shape)?;
        f.debug_list().entries(self.scalars()).finish()
    }
}
