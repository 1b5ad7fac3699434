//! The LLVM type that stands for each type.

use super::TypePattern;
use oxide_dialects::llvm;
use oxide_dialects::memref::{self, Layout};
use oxide_ir::{MAX_INTEGER_WIDTH, StructType, Type, TypeKind, ensure};
use rustc_hash::FxHashMap;

/// Lowers types, each once.
pub struct TypeLowerer {
    /// By the name of a dialect, which is empty for a lowering that runs alone.
    dialects: Vec<(&'static str, TypePattern)>,
    known: FxHashMap<Type, Type>,
}

impl TypeLowerer {
    pub(super) fn new(dialects: Vec<(&'static str, TypePattern)>) -> Self {
        Self { dialects, known: FxHashMap::default() }
    }

    /// The LLVM type for `ty`, or why there is none.
    pub fn lower(&mut self, ty: Type) -> Result<Type, String> {
        if let Some(&known) = self.known.get(&ty) {
            return Ok(known);
        }
        let lowered = self.lower_new(ty)?;
        self.known.insert(ty, lowered);
        Ok(lowered)
    }

    /// The type of the pointers in a memref's descriptor.
    pub(super) fn pointer_into(memref: Type) -> Result<Type, String> {
        let Some(space) = memref::space_of(memref) else { return Ok(Type::ptr()) };
        let number = space.as_u64().filter(|&number| number < 1 << 24).or_else(|| {
            match space.to_string().strip_prefix("#gpu.address_space")? {
                "<global>" => Some(1),
                "<workgroup>" => Some(3),
                "<private>" => Some(5),
                _ => None,
            }
        });
        let number = number.ok_or_else(|| format!("LLVM has no address space for {space}"))?;
        Ok(Type::pointer(number as u32))
    }

    fn lower_new(&mut self, ty: Type) -> Result<Type, String> {
        let no_such_type = || format!("LLVM has no type for '{ty}'");
        Ok(match ty.kind() {
            TypeKind::Index => Type::i64(),
            TypeKind::Integer { width: width @ 1..=MAX_INTEGER_WIDTH, .. } => Type::int(*width),
            TypeKind::Integer { .. } => return Err(no_such_type()),
            TypeKind::Function { .. } => Type::ptr(),
            TypeKind::Complex(part) => Type::structure([self.lower(*part)?; 2], false),
            TypeKind::Vector { shape, element } => {
                let (&lanes, outer) = shape.split_last().unwrap_or((&1, &[]));
                nested_arrays(outer, Type::vector([lanes], self.lower(*element)?))
            }
            TypeKind::MemRef(memref) => {
                ensure!(Layout::of(memref).is_some(), "the layout of '{ty}' is not strided");
                self.lower(memref.element)?;
                let pointer = Self::pointer_into(ty)?;
                let lists = [Type::array(memref.shape.len() as u64, Type::i64()); 2];
                let lists = if memref.shape.is_empty() { &[][..] } else { &lists };
                Type::structure([&[pointer, pointer, Type::i64()], lists].concat(), false)
            }
            TypeKind::UnrankedMemRef { .. } => Type::structure([Type::i64(), Type::ptr()], false),
            TypeKind::Array { len, element } => Type::array(*len, self.lower(*element)?),
            TypeKind::Struct(StructType { name: None, packed, fields: Some(fields) }) => {
                let fields = fields.iter().map(|&field| self.lower(field));
                Type::structure(fields.collect::<Result<Vec<_>, _>>()?, *packed)
            }
            TypeKind::Dialect { name, .. } => {
                let dialect = name.split('.').next().unwrap_or(name);
                let pattern =
                    self.dialects.iter().rfind(|pattern| [dialect, ""].contains(&pattern.0));
                let lowered = pattern.ok_or_else(no_such_type)?.1(self, ty)?;
                ensure!(lowered != ty, "{}", no_such_type());
                self.lower(lowered)?
            }
            _ if llvm::is_value_type(ty) || matches!(ty.kind(), TypeKind::Void) => ty,
            _ => return Err(no_such_type()),
        })
    }
}

/// Arrays of arrays of `element`, with these sizes from the outside in.
pub(super) fn nested_arrays(sizes: &[i64], element: Type) -> Type {
    sizes.iter().rfold(element, |inner, &size| Type::array(size as u64, inner))
}
