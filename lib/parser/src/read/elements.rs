//! The elements of a vector or tensor.

use super::strings::hex_bytes;
use super::{Fault, Read, Reader};
use oxide_ir::{Attr, AttrKind, Dense, Type, TypeKind};

/// What `dense<…>` holds, with its place.
pub(super) enum Literal {
    Empty(usize),
    Hex(usize, Attr),
    /// The shape, innermost size first, of the numbers that the reader has gathered.
    Listed(usize, Vec<i64>),
}

pub(super) fn stack_rows(at: usize, mut rows: Vec<Vec<i64>>) -> Read<Vec<i64>> {
    if rows.windows(2).any(|pair| pair[0] != pair[1]) {
        return Err(Fault::new(at, "the rows of this literal differ in shape"));
    }
    let count = rows.len() as i64;
    let mut shape = rows.pop().unwrap_or_default();
    shape.push(count);
    Ok(shape)
}

impl Reader<'_> {
    pub(super) fn dense_attr(&mut self, literal: Literal, ty: Type) -> Read<Attr> {
        let numbers = std::mem::take(&mut self.elements);
        let (Literal::Empty(at) | Literal::Hex(at, _) | Literal::Listed(at, _)) = literal;
        let Some((shape, element)) = ty.shape().zip(ty.element()) else {
            return Err(Fault::new(at, format!("elements need a shaped type, not '{ty}'")));
        };
        let shape = match ty.kind() {
            TypeKind::ScalableVector { least, .. } => least,
            _ => shape,
        };
        let dense = match literal {
            Literal::Empty(_) => Dense::from_bytes(ty, Vec::new()),
            Literal::Hex(_, text) => {
                let bytes = hex_bytes(text)
                    .ok_or_else(|| Fault::new(at, "expected hex digits after \"0x\""))?;
                Dense::from_bytes(
                    ty,
                    if element.bit_width() == Some(1) { unpack_bits(bytes, shape) } else { bytes },
                )
            }
            Literal::Listed(_, mut written) => {
                written.reverse();
                if !written.is_empty() && written != shape {
                    let message = format!(
                        "inferred shape of elements literal ({written:?}) does not match type ({shape:?})"
                    );
                    return Err(Fault::new(at, message));
                }
                let (scalar, parts) = match element.kind() {
                    TypeKind::Complex(part) => (*part, 2),
                    _ => (element, 1),
                };
                if written.iter().try_fold(parts, |count: i64, &size| count.checked_mul(size))
                    != Some(numbers.len() as i64)
                {
                    return Err(Fault::new(
                        at,
                        format!("these elements are not of type '{element}'"),
                    ));
                }
                let numbers: Read<Vec<Attr>> =
                    numbers.iter().map(|number| number.typed(at, Some(scalar))).collect();
                Dense::from_numbers(ty, numbers?)
            }
        };
        self.attr(at, AttrKind::Dense(dense.map_err(|message| Fault::new(at, message))?))
    }
}

/// MLIR packs eight `i1` into a byte, except in a splat. A wrong length is left for the caller to find.
fn unpack_bits(bytes: Vec<u8>, shape: &[i64]) -> Vec<u8> {
    let count = shape.iter().fold(1usize, |count, &size| count.saturating_mul(size as usize));
    match bytes[..] {
        [splat @ (0 | 0xFF)] => vec![splat & 1],
        _ if bytes.len() == count.div_ceil(8) => {
            (0..count).map(|bit| bytes[bit / 8] >> (bit % 8) & 1).collect()
        }
        _ => Vec::new(),
    }
}
