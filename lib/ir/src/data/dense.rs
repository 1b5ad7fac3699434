//! The elements of a vector or tensor, as little-endian bytes.
//!
//! `sparse<…>` and `dense_resource<…>` hold all their elements as `dense<…>` does, so that only
//! the printer tells them apart.

use crate::{Attr, AttrKind, DYNAMIC, Type, TypeKind, ensure, intern};
use num_bigint::{BigInt, Sign};

/// A short `sparse<…>` can stand for any number of elements, and each takes room here.
const MOST_SPARSE_BYTES: u64 = 64 << 20;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Dense {
    ty: Type,
    /// One element when all are equal. Each number takes whole bytes.
    data: Vec<u8>,
    spelling: Option<Box<Spelling>>,
}

/// How elements were written, if not as `dense<…>`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Spelling {
    Sparse { indices: Dense, values: Dense },
    Resource { name: &'static str, alignment: u32 },
}

impl Dense {
    /// Takes every element's bytes, or one element's for all of them.
    pub fn from_bytes(ty: Type, mut data: Vec<u8>) -> Result<Self, String> {
        let (count, size) = Self::measure(ty)?;
        let whole = count.checked_mul(size as u64) == Some(data.len() as u64);
        if !whole && data.len() != size {
            return Err(format!("{} bytes of elements do not fill '{ty}'", data.len()));
        }
        clear_padding(ty, &mut data);
        if count == 0 {
            data.clear();
        } else if data.chunks(size).all(|element| element == &data[..size]) {
            data.truncate(size);
            data.shrink_to_fit();
        } else if matches!(ty.kind(), TypeKind::ScalableVector { .. }) {
            return Err(format!("the elements of the scalable '{ty}' must all be equal"));
        }
        Ok(Self { ty, data, spelling: None })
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

    /// `sparse<indices, values>`: zeros, but for each of `values` at its row of `indices`.
    pub fn sparse(ty: Type, indices: Self, values: Self) -> Result<Self, String> {
        let (count, size) = Self::measure(ty)?;
        let shape = ty.shape().unwrap_or_default();
        let fits = match (indices.ty.shape(), values.ty.shape()) {
            (Some(&[rows]), Some(&[len])) => rows == len && shape.len() == 1,
            (Some(&[rows, rank]), Some(&[len])) => rows == len && rank == shape.len() as i64,
            _ => false,
        };
        ensure!(
            fits && values.ty.element() == ty.element(),
            "expected a list of values, and for each a row of {} indices",
            shape.len()
        );
        ensure!(
            count.saturating_mul(size as u64) <= MOST_SPARSE_BYTES,
            "sparse elements of more than {} MiB are not supported",
            MOST_SPARSE_BYTES >> 20
        );
        let mut offsets = Vec::new();
        let mut coordinates = indices.numbers().map(Attr::as_i64);
        for row in 0..values.len() {
            let offset = shape.iter().try_fold(0, |offset, &extent| {
                let index = coordinates.next()?.filter(|index| (0..extent).contains(index))?;
                Some(offset * extent as usize + index as usize)
            });
            offsets.push(offset.ok_or_else(|| format!("sparse index #{row} is outside '{ty}'"))?);
        }
        drop(coordinates);
        let mut data = vec![0; count as usize * size];
        // As in MLIR, the first of two values for one place holds.
        for (offset, value) in offsets.iter().rev().zip(values.data.chunks(size).rev().cycle()) {
            data[offset * size..][..size].copy_from_slice(value);
        }
        let spelling = Some(Box::new(Spelling::Sparse { indices, values }));
        Ok(Self { spelling, ..Self::from_bytes(ty, data)? })
    }

    /// `dense_resource<name>`, whose `blob` is an alignment of four bytes and then every element.
    pub fn resource(ty: Type, name: &str, blob: &[u8]) -> Result<Self, String> {
        let (count, size) = Self::measure(ty)?;
        let parts = blob.split_first_chunk().map(|(head, data)| (u32::from_le_bytes(*head), data));
        let Some((alignment, data)) = parts.filter(|parts| parts.0.is_power_of_two()) else {
            return Err(format!("the resource '{name}' must begin with an alignment"));
        };
        ensure!(
            count.checked_mul(size as u64) == Some(data.len() as u64),
            "the {} bytes of the resource '{name}' do not fill '{ty}'",
            data.len()
        );
        let spelling = Some(Box::new(Spelling::Resource { name: intern(name), alignment }));
        Ok(Self { spelling, ..Self::from_bytes(ty, data.to_vec())? })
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
            return Err(format!("elements of type '{scalar}' are not supported, only numbers"));
        }
        Ok((count, if ty.element() == Some(scalar) { size } else { 2 * size }))
    }

    pub(crate) fn spelling(&self) -> Option<&Spelling> {
        self.spelling.as_deref()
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
            Attr::new(AttrKind::Float { ty, bits })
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

/// Zeroes the bits above each number's width, so that equal numbers have equal bytes.
fn clear_padding(shaped: Type, data: &mut [u8]) {
    let (scalar, size) = number_type(shaped);
    if let padding @ 1.. = scalar.bit_width().map_or(0, |width| 8 * size as u32 - width) {
        let mask = u8::MAX.unbounded_shr(padding);
        data.chunks_mut(size).for_each(|number| number[size - 1] &= mask);
    }
}

impl From<Dense> for Attr {
    fn from(dense: Dense) -> Self {
        Attr::new(AttrKind::Dense(dense))
    }
}
