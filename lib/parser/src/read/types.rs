//! Checks each type as it is read.

use super::fault::code_len;
use super::lexemes::{body_len, skip_trivia};
use super::{Fault, Name, Read, Reader, within_nesting_limit};
use oxide_ir::{Attr, AttrKind, DYNAMIC, MemRefType, ParamDef, StructType, Type, TypeKind, intern};

impl<'s> Reader<'s> {
    pub(super) fn ty(&self, at: usize, kind: TypeKind) -> Read<Type> {
        if let Some(broken_rule) = broken_rule(&kind) {
            return Err(Fault::new(at, broken_rule));
        }
        let ty = Type::new(kind);
        within_nesting_limit(at, ty.depth()).map(|()| ty)
    }

    pub(super) fn remember_type(&self, span: std::ops::Range<usize>, ty: Type) -> Type {
        self.shortcuts.borrow_mut().remember_type(&self.text[span], ty);
        ty
    }

    pub(super) fn type_alias(&self, name: Name) -> Read<Type> {
        self.alias(name)?.as_type().ok_or_else(|| name.fault("expected a type"))
    }

    pub(super) fn memref_type(&self, shape: Name, element: Type, extras: &[Attr]) -> Read<Type> {
        let is_layout =
            |attr: &Attr| matches!(attr.kind(), AttrKind::Map(_) | AttrKind::Strided { .. });
        let (layout, space) = match *extras {
            [] => (None, None),
            [only] if is_layout(&only) => (Some(only), None),
            [only] => (None, Some(only)),
            [layout, space] if is_layout(&layout) && !is_layout(&space) => {
                (Some(layout), Some(space))
            }
            _ => return Err(shape.fault("a memref takes at most a layout and then a memory space")),
        };
        let kind = match skip_trivia(shape.text).strip_prefix('*').map(skip_trivia) {
            Some("x") if layout.is_none() => TypeKind::UnrankedMemRef { element, space },
            Some("x") => return Err(shape.fault("an unranked memref cannot have a layout")),
            _ => TypeKind::MemRef(MemRefType { shape: sizes(shape)?, element, layout, space }),
        };
        self.ty(shape.at, kind)
    }

    pub(super) fn vector_type(&self, shape: Name, element: Type) -> Read<Type> {
        let (at, sizes) = (shape.at, scalable_sizes(shape)?);
        let least: Vec<i64> = sizes.iter().map(|size| size.0).collect();
        let fixed = self.ty(at, TypeKind::Vector { shape: least.clone(), element })?;
        let known = |&(size, is_scalable)| if is_scalable { DYNAMIC } else { size };
        match sizes.iter().map(known).collect::<Vec<i64>>() {
            shape if shape == least => Ok(fixed),
            shape => self.ty(at, TypeKind::ScalableVector { shape, least, element }),
        }
    }

    pub(super) fn tensor_type(&self, shape: Name, element: Type) -> Read<Type> {
        if shape.text.contains('*') {
            return Err(shape.fault("unranked tensors are not supported"));
        }
        self.ty(shape.at, TypeKind::Tensor { shape: sizes(shape)?, element })
    }

    pub(super) fn array_type(&self, shape: Name, element: Type) -> Read<Type> {
        match sizes(shape)?[..] {
            [len] if len >= 0 => self.ty(shape.at, TypeKind::Array { len: len as u64, element }),
            _ => Err(shape.fault("expected one length, as in '!llvm.array<4 x i32>'")),
        }
    }

    pub(super) fn struct_type(
        &mut self,
        at: usize,
        name: Option<Attr>,
        word: Option<Name>,
        fields: Option<Vec<Type>>,
    ) -> Read<Type> {
        let name =
            name.map(|name| name.as_str().ok_or_else(|| Fault::new(at, "a name must be UTF-8")));
        let name = name.transpose()?;
        match (word, &fields) {
            (None, Some(_)) => {}
            (Some(word), Some(_)) => word.expect("packed")?,
            (Some(word), None) if name.is_some() => word.expect("opaque")?,
            _ => return Err(Fault::new(at, "expected the struct's fields, in parentheses")),
        }
        let packed = word.is_some() && fields.is_some();
        let ty = self.ty(at, TypeKind::Struct(StructType { name, packed, fields }))?;
        // A struct that holds itself is spelt another way inside each struct of its cycle.
        match name.filter(|name| !self.recursive_structs.contains(name)) {
            Some(name) if *self.named_structs.entry(name).or_insert(ty) != ty => {
                Err(Fault::new(at, "identified type already used with a different body"))
            }
            _ => Ok(ty),
        }
    }

    /// `struct<"name">`, which stands for a struct that it is inside.
    pub(super) fn enclosing_struct(&mut self, at: usize, name: Attr) -> Read<Type> {
        let start = self.text[..at].rfind(&format!("<{name},"));
        let is_open = |&start: &usize| body_len(&self.text[start..at]).is_none();
        let (Some(start), Some(name)) = (start.filter(is_open), name.as_str()) else {
            return Err(Fault::new(at, "a struct needs its fields, unless it is inside itself"));
        };
        let quoted = self.text[start..at].split('"').skip(1).step_by(2);
        self.recursive_structs.extend(quoted.map(intern));
        self.ty(at, TypeKind::Struct(StructType { name: Some(name), packed: true, fields: None }))
    }

    /// An input of `None` is `...`.
    pub(super) fn llvm_function_type(
        &self,
        at: usize,
        result: Type,
        mut inputs: Vec<Option<Type>>,
    ) -> Read<Type> {
        let variadic = inputs.pop_if(|last| last.is_none()).is_some();
        let inputs = inputs.into_iter().collect::<Option<_>>();
        let inputs =
            inputs.ok_or_else(|| Fault::new(at, "'...' must end the list of arguments"))?;
        let result = (*result.kind() != TypeKind::Void).then_some(result);
        self.ty(at, TypeKind::LlvmFunction { inputs, result, variadic })
    }

    pub(super) fn dialect_type(
        &self,
        at: usize,
        def: &ParamDef,
        mut params: Vec<Attr>,
    ) -> Read<Type> {
        (def.read)(&mut params)
            .map_err(|fault| Fault::new(at, format!("invalid '!{}': {fault}", def.name)))?;
        self.ty(at, TypeKind::Dialect { name: intern(def.name), params })
    }

    pub(super) fn shaped_dialect_type(
        &self,
        at: usize,
        def: &ParamDef,
        shape: Name,
        element: Type,
        mut params: Vec<Attr>,
    ) -> Read<Type> {
        params.insert(0, Attr::new(AttrKind::Shaped { shape: sizes(shape)?, element }));
        self.dialect_type(at, def, params)
    }
}

/// Reads `4x?x`.
fn sizes(dimensions: Name) -> Read<Vec<i64>> {
    let plain = |(size, is_scalable): (i64, bool)| match is_scalable {
        true => Err(dimensions.fault("only a vector can have a size in brackets")),
        false => Ok(size),
    };
    scalable_sizes(dimensions)?.into_iter().map(plain).collect()
}

/// Reads `4x?x[4]x`, and tells of each size whether it is in brackets.
fn scalable_sizes(dimensions: Name) -> Read<Vec<(i64, bool)>> {
    let code = dimensions.text.lines().flat_map(|line| line[..code_len(line)].chars());
    let text: String = code.filter(|c| !c.is_whitespace()).collect();
    let size = |written: &str| match written.trim_matches(['[', ']']) {
        "?" => Ok((DYNAMIC, false)),
        digits => digits.parse().map(|size| (size, digits != written)),
    };
    let sizes: Result<Vec<_>, _> = text.split_terminator('x').map(size).collect();
    let sizes = sizes.map_err(|_| dimensions.fault("invalid dimension"))?;
    within_nesting_limit(dimensions.at, sizes.len().try_into().unwrap_or(u32::MAX)).map(|()| sizes)
}

fn broken_rule(kind: &TypeKind) -> Option<String> {
    let is_number = |ty: &Type| ty.bit_width().is_some();
    let is_foreign = |ty: &Type| {
        matches!(
            ty.kind(),
            TypeKind::Pointer { .. } | TypeKind::Dialect { .. } | TypeKind::Opaque { .. }
        )
    };
    let fits_memref = |ty: &Type| {
        use TypeKind::{Complex, MemRef, ScalableVector, UnrankedMemRef, Vector};
        let is_composite = matches!(
            ty.kind(),
            Vector { .. } | ScalableVector { .. } | Complex(_) | MemRef(_) | UnrankedMemRef { .. }
        );
        is_number(ty) || is_foreign(ty) || is_composite
    };
    let has_no_size =
        |ty: &&Type| matches!(ty.kind(), TypeKind::Void | TypeKind::LlvmFunction { .. });
    let invalid = |what: &str, ty: &Type| Some(format!("invalid {what} type '{ty}'"));
    match kind {
        TypeKind::Vector { shape, .. } if shape.iter().any(|&size| size <= 0) => {
            Some("vector types must have positive constant sizes".to_owned())
        }
        TypeKind::Vector { element, .. } if !is_number(element) && !is_foreign(element) => {
            invalid("vector element", element)
        }
        TypeKind::Complex(part) if !is_number(part) || part.is_index() => {
            invalid("complex element", part)
        }
        TypeKind::MemRef(MemRefType { element, .. }) | TypeKind::UnrankedMemRef { element, .. }
            if !fits_memref(element) =>
        {
            invalid("memref element", element)
        }
        TypeKind::MemRef(MemRefType { shape, layout: Some(layout), .. }) => {
            let rank = match layout.kind() {
                AttrKind::Strided { strides, .. } => strides.len(),
                _ => layout.as_map()?.dims as usize,
            };
            (rank != shape.len())
                .then(|| format!("a memref of rank {} has a layout of rank {rank}", shape.len()))
        }
        TypeKind::Array { element, .. } => {
            invalid("array element", Some(element).filter(has_no_size)?)
        }
        TypeKind::Struct(body) => {
            invalid("struct element", body.fields.iter().flatten().find(has_no_size)?)
        }
        TypeKind::LlvmFunction { inputs, .. } => {
            invalid("function argument", inputs.iter().find(has_no_size)?)
        }
        _ => None,
    }
}
