//! Arrays in the host's memory that kernels read and write.

use std::fmt;

use oxide_simt::Pages;

use crate::{Element, Error, Primitive, Result, Scalar};

/// A dense array, in row-major order. A launch on a GPU copies it there and back.
pub struct Buffer {
    element: Element,
    shape: Vec<usize>,
    pub(crate) pages: Pages,
}

impl Buffer {
    /// The size of the largest buffer: 64 GiB.
    pub const MAX_BYTES: usize = 1 << 36;

    /// A buffer of zeros with these dimensions.
    pub fn zeros(element: Element, shape: &[usize]) -> Result<Self> {
        Ok(Self {
            element,
            shape: shape.to_vec(),
            pages: Pages::new(byte_size(element, shape)?).map_err(Error::from_fault)?,
        })
    }

    /// A buffer of one dimension that holds a copy of `values`.
    pub fn from_slice<T: Primitive>(values: &[T]) -> Result<Self> {
        let mut buffer = Self::zeros(T::ELEMENT, &[values.len()])?;
        buffer.as_mut_slice()?.copy_from_slice(values);
        Ok(buffer)
    }

    /// The type of its elements.
    pub fn element(&self) -> Element {
        self.element
    }

    /// Its dimensions.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// The number of its elements.
    pub fn len(&self) -> usize {
        self.as_bytes().len() / self.element.size()
    }

    /// Whether it has no elements.
    pub fn is_empty(&self) -> bool {
        self.as_bytes().is_empty()
    }

    /// Its memory.
    pub fn as_bytes(&self) -> &[u8] {
        self.pages.bytes()
    }

    /// Its elements in order, whatever their type.
    pub fn scalars(&self) -> impl Iterator<Item = Scalar> {
        self.as_bytes()
            .chunks_exact(self.element.size())
            .map(|bytes| Scalar::read(self.element, bytes))
    }

    /// Its elements. Fails unless they are `T`s.
    pub fn as_slice<T: Primitive>(&self) -> Result<&[T]> {
        self.check_holds(T::ELEMENT)?;
        // SAFETY: the memory is aligned, and holds that many valid `T`s.
        Ok(unsafe { std::slice::from_raw_parts(self.pages.start().cast(), self.len()) })
    }

    /// Its elements, to change. Fails unless they are `T`s.
    pub fn as_mut_slice<T: Primitive>(&mut self) -> Result<&mut [T]> {
        self.check_holds(T::ELEMENT)?;
        // SAFETY: as above.
        Ok(unsafe { std::slice::from_raw_parts_mut(self.pages.start().cast(), self.len()) })
    }

    pub(crate) fn check_holds(&self, element: Element) -> Result<()> {
        if element != self.element {
            return Err(Error::Usage(format!("the buffer holds {}, not {element}", self.element)));
        }
        if element == Element::Bool && self.as_bytes().iter().any(|&byte| byte > 1) {
            return Err(Error::Usage("a bool in the buffer is neither 0 nor 1".into()));
        }
        Ok(())
    }

    pub(crate) fn fill_with(&mut self, value: impl Fn(usize) -> Scalar) {
        let slots = self.pages.bytes_mut().chunks_exact_mut(self.element.size());
        slots.enumerate().for_each(|(index, slot)| value(index).write(slot));
    }
}

pub(crate) fn byte_size(element: Element, shape: &[usize]) -> Result<usize> {
    // Empty dimensions are passed over, so that strides cannot overflow either.
    let size = shape
        .iter()
        .try_fold(element.size(), |size, &dimension| size.checked_mul(dimension.max(1)));
    match size.filter(|&size| size <= Buffer::MAX_BYTES) {
        Some(size) => Ok(if shape.contains(&0) { 0 } else { size }),
        None => {
            Err(Error::Usage(format!("a buffer may hold at most {} GiB", Buffer::MAX_BYTES >> 30)))
        }
    }
}

/// Its type and shape, as in a SPEC: `f32[4x8]`.
impl fmt::Debug for Buffer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let dimensions: Vec<_> = self.shape.iter().map(usize::to_string).collect();
        write!(f, "{}[{}]", self.element, dimensions.join("x"))
    }
}
