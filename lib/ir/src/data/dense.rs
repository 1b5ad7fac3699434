//! `dense<…>`: the elements of a vector or tensor, as little-endian bytes.

use crate::{Attr, AttrKind, DYNAMIC, Type, TypeKind};
use num_bigint::{BigInt, Sign};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Dense {
    ty: Type,
    /// One element when all are equal. Each number takes whole bytes.
    data: Vec<u8>,
}

impl Dense {
    /// Takes every element's bytes, or one element's for all of them.
    pub fn from_bytes(ty: Type, mut data: Vec<u8>) -> Result<Self, String> {
        let (count, size) = Self::measure(ty)?;
        let whole = count.checked_mul(size as u64) == Some(data.len() as u64);
        if !whole && data.len() != size {
            return Err(format!("{} bytes of elements do not fill '{ty}'", data.len()));
        }
        if count == 0 {
            data.clear();
        } else if data.chunks(size).all(|element| element == &data[..size]) {
            data.truncate(size);
            data.shrink_to_fit();
        } else if matches!(ty.kind(), TypeKind::ScalableVector { .. }) {
            return Err(format!("the elements of the scalable '{ty}' must all be equal"));
        }
        Ok(Self { ty, data })
    }

    /// Takes every number, or one element's for all of them. A complex element is two numbers.
    pub fn from_numbers(ty: Type, numbers: impl IntoIterator<Item = Attr>) -> Result<Self, String> {
        Self::measure(ty)?;
        let (scalar, size) = number_type(ty);
        let mut data = Vec::new();
        for number in numbers {
            let bits = match number.kind() {
                AttrKind::Float { bits, .. } => Some(BigInt::from(*bits)),
                _ => number.as_unsigned(),
            };
            let Some(bits) = bits.filter(|_| number.ty() == Some(scalar)) else {
                return Err(format!("{number} cannot be an element of '{ty}'"));
            };
            let end = data.len() + size;
            data.extend(bits.to_bytes_le().1);
            data.resize(end, 0);
        }
        Self::from_bytes(ty, data)
    }

    /// The number of elements, and the bytes in each.
    fn measure(ty: Type) -> Result<(u64, usize), String> {
        let shape = match ty.kind() {
            TypeKind::ScalableVector { least, .. } => Some(&least[..]),
            _ => ty.shape().filter(|shape| !shape.contains(&DYNAMIC)),
        };
        let shape = shape.ok_or_else(|| format!("elements need a static shape, not '{ty}'"))?;
        let count = shape.iter().try_fold(1u64, |count, &size| count.checked_mul(size as u64));
        let count = count.ok_or_else(|| format!("'{ty}' has too many elements"))?;
        let (scalar, size) = number_type(ty);
        if scalar.bit_width().is_none() {
            return Err(format!("elements must be numbers, not '{scalar}'"));
        }
        Ok((count, if ty.element() == Some(scalar) { size } else { 2 * size }))
    }

    pub fn ty(&self) -> Type {
        self.ty
    }

    /// The number of elements; for a scalable vector, the least.
    pub fn len(&self) -> u64 {
        Self::measure(self.ty).map_or(0, |(count, _)| count)
    }

    pub fn is_empty(&self) -> bool {
        self.data.is_empty()
    }

    /// Whether one stored element stands for all.
    pub fn is_splat(&self) -> bool {
        Self::measure(self.ty).is_ok_and(|(_, size)| self.data.len() == size)
    }

    /// The stored bytes: one element's for a splat.
    pub fn bytes(&self) -> &[u8] {
        &self.data
    }

    /// The stored numbers: one element's for a splat.
    pub fn stored(&self) -> impl Iterator<Item = Attr> + Clone {
        let (ty, size) = number_type(self.ty);
        self.data.chunks(size).map(move |bytes| {
            if !ty.is_float() {
                return Attr::int(ty, BigInt::from_bytes_le(Sign::Plus, bytes));
            }
            let bits = bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u128::from(byte));
            let unused = 128 - ty.bit_width().unwrap_or(128);
            Attr::new(AttrKind::Float { ty, bits: bits << unused >> unused })
        })
    }

    /// Every number in row-major order, with a splat repeated.
    pub fn numbers(&self) -> impl Iterator<Item = Attr> {
        let repeats = if self.is_splat() { self.len() } else { 1 };
        (0..repeats).flat_map(|_| self.stored())
    }
}

/// The type of one number in `shaped`, and its bytes.
fn number_type(shaped: Type) -> (Type, usize) {
    let element = shaped.element().unwrap_or(shaped);
    let scalar = match element.kind() {
        TypeKind::Complex(part) => *part,
        _ => element,
    };
    (scalar, scalar.bit_width().unwrap_or(8).div_ceil(8).max(1) as usize)
}

impl From<Dense> for Attr {
    fn from(dense: Dense) -> Self {
        Attr::new(AttrKind::Dense(dense))
    }
}
