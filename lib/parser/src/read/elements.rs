//! The elements of a vector or tensor: `dense<…>`, `sparse<…>` and `dense_resource<…>`.

use super::numbers::Number;
use super::strings::hex_bytes;
use super::{Fault, Read, Reader};
use oxide_ir::{Attr, AttrKind, DYNAMIC, Dense, Type, TypeKind};

/// Elements as written. Their type comes later.
pub(super) enum Elements<'s> {
    Dense(Option<Box<Literal<'s>>>),
    /// The indices and the values.
    Sparse(Option<[Box<Literal<'s>>; 2]>),
    Resource(&'static str),
}

pub(super) enum Literal<'s> {
    Hex(Vec<u8>),
    /// With their shape, which is empty if one element stands for all.
    Listed(Vec<Number<'s>>, Vec<i64>),
}

/// The shape of `[rows]`, given each row's. Shapes here have their innermost size first.
pub(super) fn stack_rows(at: usize, mut rows: Vec<Vec<i64>>) -> Read<Vec<i64>> {
    if rows.windows(2).any(|pair| pair[0] != pair[1]) {
        return Err(Fault::new(at, "the rows of this literal differ in shape"));
    }
    let count = rows.len() as i64;
    let mut shape = rows.pop().unwrap_or_default();
    shape.push(count);
    Ok(shape)
}

impl<'s> Reader<'s> {
    /// Takes the numbers that have been gathered, whose shape has its innermost size first.
    pub(super) fn listed(&mut self, mut shape: Vec<i64>) -> Literal<'s> {
        shape.reverse();
        Literal::Listed(std::mem::take(&mut self.elements), shape)
    }

    pub(super) fn elements_attr(&mut self, at: usize, elements: Elements, ty: Type) -> Read<Attr> {
        let dense = match elements {
            Elements::Dense(literal) => dense(at, literal.as_deref(), ty)?,
            Elements::Sparse(literals) => sparse(at, literals, ty)?,
            Elements::Resource(name) => {
                let blob = self.resources()?.get(name).ok_or_else(|| {
                    Fault::new(
                        at,
                        format!("'{name}' has no data in this file, which is not supported"),
                    )
                })?;
                Dense::resource(ty, name, blob).map_err(|message| Fault::new(at, message))?
            }
        };
        self.attr(at, AttrKind::Dense(dense))
    }
}

/// The sizes that a literal of type `ty` must have, and its element.
fn shape_and_element(at: usize, ty: Type) -> Read<(&'static [i64], Type)> {
    let shape = match ty.kind() {
        TypeKind::ScalableVector { least, .. } => Some(&least[..]),
        _ => ty.shape().filter(|shape| !shape.contains(&DYNAMIC)),
    };
    let fault = || Fault::new(at, format!("elements need a type with a static shape, not '{ty}'"));
    shape.zip(ty.element()).ok_or_else(fault)
}

fn dense(at: usize, literal: Option<&Literal>, ty: Type) -> Read<Dense> {
    let (shape, element) = shape_and_element(at, ty)?;
    let (scalar, parts) = match element.kind() {
        TypeKind::Complex(part) => (*part, 2),
        _ => (element, 1),
    };
    let dense = match literal {
        Some(Literal::Hex(text)) if scalar.bit_width().is_some() => match hex_bytes(text) {
            Some(bits) if element.bit_width() == Some(1) => {
                Dense::from_bytes(ty, unpack_bits(bits, shape))
            }
            Some(bytes) => Dense::from_bytes(ty, bytes),
            None => Err("expected hex digits after \"0x\"".to_owned()),
        },
        None | Some(Literal::Hex(_)) => Dense::from_bytes(ty, Vec::new()),
        Some(Literal::Listed(_, written)) if !written.is_empty() && written != shape => {
            Err(format!(
                "inferred shape of elements literal ({written:?}) does not match type ({shape:?})"
            ))
        }
        Some(Literal::Listed(numbers, written)) => {
            let count = written.iter().try_fold(parts, |count: i64, &size| count.checked_mul(size));
            if count != Some(numbers.len() as i64) {
                return Err(Fault::new(at, format!("these elements are not of type '{element}'")));
            }
            let numbers = numbers.iter().map(|number| number.typed(at, Some(scalar)));
            Dense::from_numbers(ty, numbers.collect::<Read<Vec<Attr>>>()?)
        }
    };
    dense.map_err(|message| Fault::new(at, message))
}

fn sparse(at: usize, literals: Option<[Box<Literal>; 2]>, ty: Type) -> Read<Dense> {
    let (shape, element) = shape_and_element(at, ty)?;
    let [indices, values] = [0, 1].map(|which| literals.as_ref().map(|both| &*both[which]));
    let tensor = |literal: Option<&Literal>, implied: &[i64], element| {
        let shape = match literal {
            Some(Literal::Listed(_, written)) if !written.is_empty() => written.clone(),
            _ => implied.to_vec(),
        };
        dense(at, literal, Type::new(TypeKind::Tensor { shape, element }))
    };
    let indices = tensor(indices, &[indices.is_some().into(), shape.len() as i64], Type::i64())?;
    let values = tensor(values, &indices.ty().shape().unwrap_or_default()[..1], element)?;
    Dense::sparse(ty, indices, values).map_err(|message| Fault::new(at, message))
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
