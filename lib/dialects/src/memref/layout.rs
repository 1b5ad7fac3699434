//! Where a memref's elements lie: strides and an offset, as far as its type tells them.

use crate::affine::Polynomial;
use oxide_ir::{AffineKind, AffineMap, Attr, AttrKind, DYNAMIC, MemRefType, Type};
use smallvec::{SmallVec, smallvec};

/// Element `[i, j]` lies at `offset + i * strides[0] + j * strides[1]`. Any part may be [`DYNAMIC`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Layout {
    pub offset: i64,
    pub strides: SmallVec<[i64; 4]>,
}

impl Layout {
    /// `None` if the memref's layout map has no strided form.
    pub fn of(memref: &MemRefType) -> Option<Self> {
        match memref.layout.map(Attr::kind) {
            None => Some(Self::row_major(&memref.shape)),
            Some(AttrKind::Strided { strides, offset }) => {
                Some(Self { offset: *offset, strides: strides.as_slice().into() })
            }
            Some(AttrKind::Map(map)) => Self::of_map(map),
            Some(_) => None,
        }
        .filter(|layout| layout.strides.len() == memref.shape.len())
    }

    /// As in MLIR, the strides outside an empty dimension count as unknown.
    pub fn row_major(shape: &[i64]) -> Self {
        let mut strides: SmallVec<[i64; 4]> = smallvec![1; shape.len()];
        for dim in (1..shape.len()).rev() {
            let size = if shape[dim] == 0 { DYNAMIC } else { shape[dim] };
            strides[dim - 1] = product(strides[dim], size);
        }
        Self { offset: 0, strides }
    }

    fn of_map(map: &AffineMap) -> Option<Self> {
        let [expr] = map.results[..] else { return None };
        let mut layout = Self { offset: 0, strides: smallvec![0; map.dims as usize] };
        for (factors, coefficient) in Polynomial::new(expr).terms() {
            let (mut dim, mut scale) = (None, coefficient);
            for factor in factors {
                match factor.kind() {
                    AffineKind::Dim(position) if dim.is_none() => dim = Some(position as usize),
                    _ if factor.has_dim() => return None,
                    _ => scale = DYNAMIC,
                }
            }
            let part = dim.map_or(Some(&mut layout.offset), |dim| layout.strides.get_mut(dim))?;
            *part = sum(*part, scale);
        }
        Some(layout)
    }

    /// A memref with `like`'s element and memory space, and this layout.
    pub fn memref(&self, shape: &[i64], like: &MemRefType) -> Type {
        let strided = AttrKind::Strided { strides: self.strides.to_vec(), offset: self.offset };
        MemRefType { shape: shape.to_vec(), layout: Some(Attr::new(strided)), ..*like }.into()
    }

    /// The offset, then the strides.
    pub fn parts(&self) -> impl Iterator<Item = i64> {
        std::iter::once(self.offset).chain(self.strides.iter().copied())
    }
}

/// A row-major memref with `like`'s element and memory space.
pub fn contiguous(shape: &[i64], like: &MemRefType) -> Type {
    MemRefType { shape: shape.to_vec(), layout: None, ..*like }.into()
}

/// Whether MLIR takes the layout for the identity map, as it does `strided<[1]>` too.
pub(super) fn is_identity(memref: &MemRefType) -> bool {
    memref.layout.is_none() || Layout::of(memref).is_some_and(|layout| layout.parts().eq([0, 1]))
}

/// The sum of two numbers that may be unknown.
pub(super) fn sum(left: i64, right: i64) -> i64 {
    if left == DYNAMIC || right == DYNAMIC { DYNAMIC } else { left.wrapping_add(right) }
}

/// The product of two numbers that may be unknown.
pub(super) fn product(left: i64, right: i64) -> i64 {
    match (left, right) {
        (0, _) | (_, 0) => 0,
        (DYNAMIC, _) | (_, DYNAMIC) => DYNAMIC,
        _ => left.wrapping_mul(right),
    }
}
