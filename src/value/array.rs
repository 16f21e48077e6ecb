//! Dense arrays of scalars.

use std::fmt;
use std::sync::Arc;

use crate::primitive::{PrimType, Scalar};

/// Memory that holds an array's elements, aligned for their type.
pub trait Storage: Send + Sync {
    fn bytes(&self) -> &[u8];
}

impl<T: bytemuck::NoUninit + Send + Sync> Storage for Vec<T> {
    fn bytes(&self) -> &[u8] {
        bytemuck::cast_slice(self)
    }
}

/// An immutable array in row-major order. Clones share their elements.
#[derive(Clone)]
pub struct Array {
    elem: PrimType,
    shape: Vec<usize>,
    storage: Arc<dyn Storage>,
}

impl Array {
    /// The array whose elements are the first bytes of `storage`.
    pub(crate) fn new(elem: PrimType, shape: Vec<usize>, storage: Arc<dyn Storage>) -> Self {
        let array = Self { elem, shape, storage };
        assert!(array.len() * elem.bytes() <= array.storage.bytes().len(), "storage is too short");
        array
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

    pub fn elem(&self) -> PrimType {
        self.elem
    }

    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// The number of elements in all dimensions.
    pub fn len(&self) -> usize {
        if self.is_empty() { 0 } else { self.shape.iter().product() }
    }

    pub fn is_empty(&self) -> bool {
        self.shape.contains(&0)
    }

    pub fn bytes(&self) -> &[u8] {
        &self.storage.bytes()[..self.len() * self.elem.bytes()]
    }

    /// The element at a position in row-major order.
    pub fn get(&self, position: usize) -> Scalar {
        let size = self.elem.bytes();
        let mut word = [0; 8];
        word[..size].copy_from_slice(&self.storage.bytes()[position * size..][..size]);
        Scalar::from_bits(self.elem, u64::from_le_bytes(word))
    }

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
