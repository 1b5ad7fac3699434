//! The text of types, and the definitions of named structs.

use super::{Fallible, identifier, put};
use oxide_ir::{FloatKind, Signedness, StructType, Type, TypeKind};
use rustc_hash::{FxHashMap, FxHashSet};
use std::rc::Rc;

/// A longer struct gets a name, since shared parts can make its text exponentially long.
const LONGEST_LITERAL_STRUCT: usize = 2000;

#[derive(Default)]
pub(super) struct Types {
    texts: FxHashMap<Type, Rc<str>>,
    names: FxHashSet<String>,
    definitions: String,
}

impl Types {
    pub(super) fn definitions(&self) -> &str {
        &self.definitions
    }

    pub(super) fn text(&mut self, ty: Type) -> Fallible<Rc<str>> {
        if let Some(text) = self.texts.get(&ty) {
            return Ok(text.clone());
        }
        let text: Rc<str> = self.spell(ty)?.into();
        self.texts.insert(ty, text.clone());
        Ok(text)
    }

    /// The text of a function's or call's result.
    pub(super) fn result(&mut self, results: &[Type]) -> Fallible<Rc<str>> {
        let result = results.first().filter(|ty| *ty.kind() != TypeKind::Void);
        result.map_or_else(|| Ok("void".into()), |&ty| self.text(ty))
    }

    fn spell(&mut self, ty: Type) -> Fallible<String> {
        Ok(match ty.kind() {
            TypeKind::Integer { width: width @ 1.., sign: Signedness::Signless } => {
                format!("i{width}")
            }
            TypeKind::Float(FloatKind::F16) => "half".into(),
            TypeKind::Float(FloatKind::BF16) => "bfloat".into(),
            TypeKind::Float(FloatKind::F32) => "float".into(),
            TypeKind::Float(FloatKind::F64) => "double".into(),
            TypeKind::Float(FloatKind::F80) => "x86_fp80".into(),
            TypeKind::Float(FloatKind::F128) => "fp128".into(),
            TypeKind::Pointer { space: 0 } => "ptr".into(),
            TypeKind::Pointer { space } => format!("ptr addrspace({space})"),
            TypeKind::Array { len, element } => format!("[{len} x {}]", self.text(*element)?),
            TypeKind::Vector { shape, element } if shape.len() == 1 => {
                format!("<{} x {}>", shape[0], self.text(*element)?)
            }
            TypeKind::Struct(body) => self.structure(body)?,
            TypeKind::LlvmFunction { inputs, result, variadic } => {
                let rest = variadic.then_some("...");
                format!("{} ({})", self.result(result.as_slice())?, self.list(inputs, rest)?)
            }
            _ => return Err(format!("LLVM has no type '{ty}'")),
        })
    }

    fn list(&mut self, types: &[Type], last: Option<&str>) -> Fallible<String> {
        let texts = types.iter().map(|&ty| self.text(ty)).chain(last.map(|last| Ok(last.into())));
        Ok(texts.collect::<Fallible<Vec<_>>>()?.join(", "))
    }

    fn structure(&mut self, body: &StructType) -> Fallible<String> {
        let text = match &body.fields {
            None if body.packed => return Err("LLVM has no struct that holds itself".into()),
            None => "opaque".to_owned(),
            Some(fields) if body.packed => format!("<{{ {} }}>", self.list(fields, None)?),
            Some(fields) => format!("{{ {} }}", self.list(fields, None)?),
        };
        if body.name.is_none() && text.len() <= LONGEST_LITERAL_STRUCT {
            return Ok(text);
        }
        let mut name = body.name.filter(|name| !name.is_empty()).unwrap_or("struct").to_owned();
        while !self.names.insert(name.clone()) {
            put!(name, ".{}", self.names.len());
        }
        let name = identifier('%', &name);
        put!(self.definitions, "{name} = type {text}\n");
        Ok(name)
    }
}

/// A number's, vector's or pointer's part in the name of an overloaded intrinsic.
pub(super) fn suffix(ty: Type) -> String {
    match ty.kind() {
        TypeKind::Pointer { space } => format!("p{space}"),
        TypeKind::Vector { shape, element } => format!("v{}{}", shape[0], suffix(*element)),
        _ => ty.to_string(),
    }
}
