//! The text of a vector's or tensor's elements, and of the resources that hold them.

use super::attrs::write_number;
use super::{Speller, write_name};
use crate::data::dense::Spelling;
use crate::{Attr, Dense, Type, TypeKind};

/// More elements are written as one hexadecimal string, as in MLIR.
const MOST_LISTED_ELEMENTS: u64 = 100;

impl Speller {
    /// Writes `dense<…>`, `sparse<…>` or `dense_resource<…>` without its type.
    pub fn untyped_dense(&mut self, out: &mut String, dense: &Dense) {
        match dense.spelling() {
            None => {
                out.push_str("dense<");
                write_literal(out, dense);
            }
            Some(Spelling::Sparse { indices, values }) => {
                out.push_str("sparse<");
                if !values.is_empty() {
                    // The list of indices is written in full, since it alone gives their number.
                    let shape = indices.ty().shape().unwrap_or_default();
                    write_elements(out, shape, false, &mut indices.numbers());
                    out.push_str(", ");
                    write_literal(out, values);
                }
            }
            Some(&Spelling::Resource { name, alignment }) => {
                out.push_str("dense_resource<");
                write_name(out, name);
                if let Some(aliases) = &mut self.aliases {
                    aliases.resources.entry(name).or_insert_with(|| blob(alignment, dense));
                }
            }
        }
        out.push('>');
    }

    /// The `{-# … #-}` that defines the resources used so far, or nothing if there are none.
    pub fn resource_section(&self) -> String {
        let mut entries = String::new();
        for (name, blob) in self.aliases.iter().flat_map(|aliases| &aliases.resources) {
            entries.push_str(if entries.is_empty() { "      " } else { ",\n      " });
            write_name(&mut entries, name);
            put!(entries, ": {blob}");
        }
        if entries.is_empty() {
            return entries;
        }
        format!("{{-#\n  dialect_resources: {{\n    builtin: {{\n{entries}\n    }}\n  }}\n#-}}\n")
    }
}

fn blob(alignment: u32, dense: &Dense) -> String {
    let repeats = if dense.is_splat() { dense.len() as usize } else { 1 };
    let mut text = String::new();
    write_hex(&mut text, &[&alignment.to_le_bytes(), &dense.bytes().repeat(repeats)[..]].concat());
    text
}

fn write_hex(out: &mut String, bytes: &[u8]) {
    out.push_str("\"0x");
    bytes.iter().for_each(|byte| put!(out, "{byte:02X}"));
    out.push('"');
}

/// What goes inside `dense<…>`.
fn write_literal(out: &mut String, dense: &Dense) {
    let element = dense.ty().element();
    let is_complex = element.is_some_and(|ty| matches!(ty.kind(), TypeKind::Complex(_)));
    // MLIR packs hexadecimal i1 elements into bits, so those are always listed.
    let is_bit = element.and_then(Type::bit_width) == Some(1);
    if dense.is_splat() {
        write_elements(out, &[], is_complex, &mut dense.stored());
    } else if dense.len() > MOST_LISTED_ELEMENTS && !is_bit {
        write_hex(out, dense.bytes());
    } else if !dense.is_empty() {
        let shape = dense.ty().shape().unwrap_or_default();
        write_elements(out, shape, is_complex, &mut dense.stored());
    }
}

fn write_elements(
    out: &mut String,
    shape: &[i64],
    is_complex: bool,
    numbers: &mut impl Iterator<Item = Attr>,
) {
    let (count, brackets, inner) = match shape.split_first() {
        Some((&size, inner)) => (size, ['[', ']'], inner),
        None if is_complex => (2, ['(', ')'], shape),
        None => return numbers.next().into_iter().for_each(|number| write_number(out, number)),
    };
    out.push(brackets[0]);
    for position in 0..count {
        if position > 0 {
            out.push_str(", ");
        }
        write_elements(out, inner, is_complex && !shape.is_empty(), numbers);
    }
    out.push(brackets[1]);
}
