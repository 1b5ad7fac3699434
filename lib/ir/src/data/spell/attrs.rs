//! The text of each kind of attribute and location.

use super::types::{write_dimensions, write_size};
use super::{Speller, write_name, write_string, write_symbol};
use crate::{Attr, AttrKind, FloatKind, Loc, LocKind, Type};

impl Speller {
    pub(super) fn spell_attr(&mut self, out: &mut String, attr: Attr) {
        match attr.kind() {
            AttrKind::Unit => out.push_str("unit"),
            AttrKind::Int { ty, .. }
            | AttrKind::Float { ty, .. }
            | AttrKind::UnencodedFloat { ty, .. } => {
                write_number(out, attr);
                if *ty != Type::i1() {
                    out.push_str(" : ");
                    self.ty(out, *ty);
                }
            }
            AttrKind::String(bytes) => write_string(out, bytes),
            AttrKind::Type(ty) => self.ty(out, *ty),
            AttrKind::Array(items) => {
                out.push('[');
                self.list(out, items.iter().copied(), Self::element);
                out.push(']');
            }
            AttrKind::Dict(dict) => self.dict(out, dict.iter()),
            AttrKind::Symbol { root, nested } => {
                write_symbol(out, root);
                for name in nested {
                    out.push_str("::");
                    write_symbol(out, name);
                }
            }
            AttrKind::IntArray { element, values } => self.int_array(out, *element, values),
            AttrKind::Dense(dense) => {
                self.untyped_dense(out, dense);
                out.push_str(" : ");
                self.ty(out, dense.ty());
            }
            AttrKind::Map(map) => put!(out, "affine_map<{map}>"),
            AttrKind::Set(set) => put!(out, "affine_set<{set}>"),
            AttrKind::Strided { strides, offset } => {
                out.push_str("strided<[");
                self.list(out, strides, |_, out, stride| write_size(out, *stride));
                out.push(']');
                if *offset != 0 {
                    out.push_str(", offset: ");
                    write_size(out, *offset);
                }
                out.push('>');
            }
            AttrKind::Location(kind) => {
                out.push_str("loc(");
                self.spell_location(out, kind);
                out.push(')');
            }
            AttrKind::Dialect { name, params } if name.contains(' ') => {
                put!(out, "#{} ", name.replace(' ', "<"));
                self.list(out, params.iter().copied(), Self::element);
                out.push('>');
            }
            AttrKind::Dialect { name, params } => self.parameterised(out, "#", name, params),
            AttrKind::Opaque { name, body } => self.opaque(out, name, body),
            AttrKind::Keyword(word) => out.push_str(word),
            AttrKind::Named(key, value) => {
                put!(out, "{key} = ");
                self.element(out, *value);
            }
            AttrKind::Tagged(word, params) => self.parameterised(out, "", word, params),
            AttrKind::Shaped { shape, element } => {
                write_dimensions(out, shape);
                self.ty(out, *element);
            }
        }
    }

    /// Writes an attribute where `: i64` goes without saying.
    pub fn element(&mut self, out: &mut String, attr: Attr) {
        match attr.kind() {
            AttrKind::Int { ty, .. } if *ty == Type::i64() => write_number(out, attr),
            _ => self.attr(out, attr),
        }
    }

    /// Writes `{name = value, flag}`.
    pub fn dict(&mut self, out: &mut String, entries: impl Iterator<Item = (&'static str, Attr)>) {
        out.push('{');
        self.list(out, entries, |speller, out, (name, value)| {
            write_name(out, name);
            if !matches!(value.kind(), AttrKind::Unit) {
                out.push_str(" = ");
                speller.attr(out, value);
            }
        });
        out.push('}');
    }

    pub(super) fn parameterised(
        &mut self,
        out: &mut String,
        sigil: &str,
        name: &str,
        params: &[Attr],
    ) {
        out.push_str(sigil);
        out.push_str(name);
        if !params.is_empty() {
            out.push('<');
            self.list(out, params.iter().copied(), Self::element);
            out.push('>');
        }
    }

    pub(super) fn opaque(&mut self, out: &mut String, name: &str, body: &[Attr]) {
        out.push_str(name);
        for &piece in body {
            self.attr(out, piece);
        }
    }

    fn int_array(&mut self, out: &mut String, element: Type, values: &[i64]) {
        out.push_str("array<");
        self.ty(out, element);
        if !values.is_empty() {
            out.push_str(": ");
        }
        self.list(out, values, |_, out, &value| match element.as_float() {
            Some(kind) => out.push_str(&kind.literal((value as u64).into())),
            None if element.int_width() == Some(1) => put!(out, "{}", value != 0),
            None => put!(out, "{value}"),
        });
        out.push('>');
    }

    /// Writes what goes inside `loc(…)`.
    pub fn location(&mut self, out: &mut String, loc: Loc) {
        match loc.kind() {
            kind @ (LocKind::Unknown | LocKind::File { .. }) => self.spell_location(out, &kind),
            kind => {
                let mut text = String::new();
                self.attr(&mut text, Attr::new(AttrKind::Location(kind)));
                let inner = text.strip_prefix("loc(").and_then(|rest| rest.strip_suffix(')'));
                out.push_str(inner.unwrap_or(&text));
            }
        }
    }

    fn spell_location(&mut self, out: &mut String, kind: &LocKind) {
        match kind {
            LocKind::Unknown => out.push_str("unknown"),
            LocKind::File { file, line, column } => {
                self.attr(out, *file);
                put!(out, ":{line}:{column}");
            }
            LocKind::Range { start, end_line, end_column } => {
                self.location(out, *start);
                put!(out, " to {end_line}:{end_column}");
            }
            LocKind::Named { name, child } => {
                self.attr(out, *name);
                if *child != Loc::UNKNOWN {
                    out.push('(');
                    self.location(out, *child);
                    out.push(')');
                }
            }
            LocKind::CallSite { callee, caller } => {
                out.push_str("callsite(");
                self.location(out, *callee);
                out.push_str(" at ");
                self.location(out, *caller);
                out.push(')');
            }
            LocKind::Fused { metadata, parts } => {
                out.push_str("fused");
                if let Some(metadata) = metadata {
                    out.push('<');
                    self.attr(out, *metadata);
                    out.push('>');
                }
                out.push('[');
                self.list(out, parts.iter().copied(), Self::location);
                out.push(']');
            }
        }
    }
}

pub(super) fn write_number(out: &mut String, number: Attr) {
    match (number.kind(), number.as_bool(), number.as_i64()) {
        (_, Some(truth), _) => out.push_str(if truth { "true" } else { "false" }),
        (_, _, Some(small)) => out.push_str(itoa::Buffer::new().format(small)),
        (AttrKind::Int { value, .. }, ..) => put!(out, "{value}"),
        (AttrKind::Float { ty, bits }, ..) => {
            out.push_str(&ty.as_float().unwrap_or(FloatKind::F64).literal(*bits));
        }
        (AttrKind::UnencodedFloat { double, .. }, ..) => {
            out.push_str(&FloatKind::F64.literal((*double).into()));
        }
        _ => {}
    }
}
