//! The 64-bit words in which the scheduler takes arguments and gives results.

use oxide_dialects::llvm::{self, build};
use oxide_ir::{Builder, Type, Value, Values};
use oxide_passes::llvm_ir::{Emit, bit_size};

pub(crate) fn fits(ty: Type) -> bool {
    bit_size(ty).is_some_and(|bits| bits <= 64)
}

/// The fields of a struct, the type itself for any other, and nothing for no result.
pub(crate) fn parts(result: Option<Type>) -> Vec<Type> {
    result.map_or(Vec::new(), |ty| llvm::fields(ty).map_or(vec![ty], <[Type]>::to_vec))
}

/// The result that these are the [`parts`] of.
pub(crate) fn join(b: &mut Builder, result: Option<Type>, parts: &[Value]) -> Option<Value> {
    result.map(
        |ty| if llvm::fields(ty).is_some() { build::aggregate(b, ty, parts) } else { parts[0] },
    )
}

pub(crate) fn split(b: &mut Builder, result: Value) -> Values {
    match llvm::fields(result.ty(b.ir)) {
        Some(fields) => {
            (0..fields.len() as i64).map(|at| build::extract(b, result, &[at])).collect()
        }
        None => Values::from_slice(&[result]),
    }
}

/// A value's bits, extended with zeros.
pub(crate) fn pack(b: &mut Builder, value: Value) -> Value {
    let bits = b.bits_of(value);
    b.resize(bits, 64)
}

pub(crate) fn store(b: &mut Builder, words: Value, values: &[Value]) {
    for (&value, at) in values.iter().zip(0..) {
        let (word, address) = (pack(b, value), build::byte_offset(b, words, 8 * at, 0));
        build::store(word, address, 8).build(b);
    }
}

pub(crate) fn load(b: &mut Builder, words: Value, types: &[Type]) -> Values {
    let load = |(&ty, at): (&Type, i64)| {
        let address = build::byte_offset(b, words, 8 * at, 0);
        let word = build::load(Type::i64(), address, 8).value(b);
        b.with_bits(ty, word)
    };
    types.iter().zip(0..).map(load).collect()
}
