//! The text of each kind of type.

use super::{Speller, write_string};
use crate::{Attr, DYNAMIC, Signedness, StructType, Type, TypeKind};

impl Speller {
    pub(super) fn spell_type(&mut self, out: &mut String, ty: Type) {
        match ty.kind() {
            TypeKind::Integer { width, sign } => {
                let prefix = match sign {
                    Signedness::Signless => "i",
                    Signedness::Signed => "si",
                    Signedness::Unsigned => "ui",
                };
                put!(out, "{prefix}{width}");
            }
            TypeKind::Index => out.push_str("index"),
            TypeKind::Float(kind) => out.push_str(kind.name()),
            TypeKind::None => out.push_str("none"),
            TypeKind::Function { inputs, results } => {
                out.push('(');
                self.types(out, inputs);
                out.push_str(") -> ");
                self.result_types(out, results);
            }
            TypeKind::Vector { shape, element } => self.shaped(out, "vector<", shape, *element, []),
            TypeKind::ScalableVector { shape, least, element } => {
                let size = |(&size, least)| match size {
                    DYNAMIC => format!("[{least}]x"),
                    _ => format!("{least}x"),
                };
                let sizes: String = shape.iter().zip(least).map(size).collect();
                self.shaped(out, &format!("vector<{sizes}"), &[], *element, []);
            }
            TypeKind::Tensor { shape, element } => self.shaped(out, "tensor<", shape, *element, []),
            TypeKind::MemRef(memref) => {
                let extras = [memref.layout, memref.space];
                self.shaped(out, "memref<", &memref.shape, memref.element, extras);
            }
            TypeKind::UnrankedMemRef { element, space } => {
                self.shaped(out, "memref<*x", &[], *element, [*space]);
            }
            TypeKind::Complex(part) => self.shaped(out, "complex<", &[], *part, []),
            TypeKind::Tuple(parts) => {
                out.push_str("tuple<");
                self.types(out, parts);
                out.push('>');
            }
            TypeKind::Pointer { space: 0 } => out.push_str("!llvm.ptr"),
            TypeKind::Pointer { space } => put!(out, "!llvm.ptr<{space}>"),
            TypeKind::Array { len, element } => {
                put!(out, "!llvm.array<{len} x ");
                self.nested_llvm_type(out, *element);
                out.push('>');
            }
            TypeKind::Struct(body) => self.llvm_struct(out, body),
            TypeKind::LlvmFunction { inputs, result, variadic } => {
                out.push_str("!llvm.func<");
                self.nested_llvm_type(out, result.unwrap_or_else(|| Type::new(TypeKind::Void)));
                out.push_str(" (");
                self.list(out, inputs.iter().copied(), Self::nested_llvm_type);
                if *variadic {
                    out.push_str(if inputs.is_empty() { "..." } else { ", ..." });
                }
                out.push_str(")>");
            }
            TypeKind::Void => out.push_str("!llvm.void"),
            TypeKind::Dialect { name, params } => self.parameterised(out, "!", name, params),
            TypeKind::Opaque { name, body } => {
                out.push('!');
                self.opaque(out, name, body);
            }
        }
    }

    /// Writes what follows a function's `->`: one type bare, any other number in parentheses.
    pub fn result_types(&mut self, out: &mut String, results: &[Type]) {
        match results {
            [only] if !matches!(only.kind(), TypeKind::Function { .. }) => self.ty(out, *only),
            _ => {
                out.push('(');
                self.types(out, results);
                out.push(')');
            }
        }
    }

    fn shaped<const EXTRAS: usize>(
        &mut self,
        out: &mut String,
        opening: &str,
        shape: &[i64],
        element: Type,
        extras: [Option<Attr>; EXTRAS],
    ) {
        out.push_str(opening);
        write_dimensions(out, shape);
        self.ty(out, element);
        for extra in extras.into_iter().flatten() {
            out.push_str(", ");
            self.element(out, extra);
        }
        out.push('>');
    }

    fn llvm_struct(&mut self, out: &mut String, body: &StructType) {
        out.push_str("!llvm.struct<");
        if let Some(name) = body.name {
            write_string(out, name.as_bytes());
            if body.packed && body.fields.is_none() {
                return out.push('>');
            }
            out.push_str(", ");
        }
        let Some(fields) = &body.fields else { return out.push_str("opaque>") };
        out.push_str(if body.packed { "packed (" } else { "(" });
        self.list(out, fields.iter().copied(), Self::nested_llvm_type);
        out.push_str(")>");
    }

    /// Inside an LLVM type, another drops its `!llvm.`.
    fn nested_llvm_type(&mut self, out: &mut String, ty: Type) {
        const PREFIX: &str = "!llvm.";
        let start = out.len();
        self.ty(out, ty);
        if out[start..].starts_with(PREFIX) && !matches!(ty.kind(), TypeKind::Opaque { .. }) {
            out.replace_range(start..start + PREFIX.len(), "");
        }
    }
}

pub(super) fn write_size(out: &mut String, size: i64) {
    if size == DYNAMIC { out.push('?') } else { put!(out, "{size}") }
}

pub(super) fn write_dimensions(out: &mut String, shape: &[i64]) {
    for &size in shape {
        write_size(out, size);
        out.push('x');
    }
}
