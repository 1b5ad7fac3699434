//! Marks a `func.func` that is a kernel as the back ends expect, with the list of its parameters.

use super::Lowerer;
use oxide_dialects::kernel_params::{self, ATTRIBUTE, Kind, Param};
use oxide_dialects::llvm::layout;
use oxide_dialects::memref::Layout;
use oxide_ir::{Attr, DYNAMIC, Dict, Ir, Op, Signedness, Type, TypeKind};

const MARKS: [&str; 3] = ["gpu.kernel", "gpu_kernel", "nvvm.kernel"];
/// Marks a function that is no kernel, but whose parameters are to be listed as well.
pub(crate) const TAKES_BUFFERS: &str = "oxide.takes_buffers";

/// Whether a function is marked `gpu.kernel`, `gpu_kernel` or `nvvm.kernel`.
pub fn is_kernel(ir: &Ir, function: Op) -> bool {
    MARKS.iter().any(|mark| function.attr(ir, mark).is_some())
}

/// A function's attributes, with `nvvm.kernel` and `oxide.params` if it is a kernel.
pub(super) fn mark(lower: &mut Lowerer, attrs: Dict, inputs: &[Type]) -> Result<Dict, String> {
    let is_kernel = MARKS.iter().any(|mark| attrs.get(mark).is_some());
    if !is_kernel && attrs.get(TAKES_BUFFERS).is_none() {
        return Ok(attrs);
    }
    let params = inputs.iter().enumerate().map(|(position, &ty)| describe(lower, position, ty));
    let params = match attrs.get(ATTRIBUTE) {
        Some(written) => written,
        None => kernel_params::write(params.collect::<Result<Vec<_>, _>>()?),
    };
    if !is_kernel {
        return Ok(attrs.without(TAKES_BUFFERS).with(ATTRIBUTE, params));
    }
    let unmarked: Dict = attrs.iter().filter(|(name, _)| !MARKS.contains(name)).collect();
    Ok(unmarked.with("nvvm.kernel", Attr::unit()).with(ATTRIBUTE, params))
}

fn describe(lower: &mut Lowerer, position: usize, ty: Type) -> Result<Param, String> {
    let (kind, content) = match ty.kind() {
        TypeKind::MemRef(memref) => (Kind::Memref, memref.element),
        TypeKind::Pointer { .. } => (Kind::Pointer, Type::i8()),
        TypeKind::UnrankedMemRef { .. } => return Err("a kernel takes no unranked memref".into()),
        _ => (Kind::Scalar, ty),
    };
    let lowered = lower.ty(content)?;
    let size = layout::size_of(lowered).unwrap_or_default();
    let mut param = Param::new(&format!("arg{position}"), &ty.to_string(), kind, size);
    param.align = Some(layout::align_of(lowered).unwrap_or_default());
    let is_packed = content.scalar().bit_width().map(u64::from).zip(content.shape());
    let is_packed = is_packed.is_none_or(|(bits, shape)| {
        layout::size_of(lowered) == Some(bits / 8 * shape.iter().product::<i64>() as u64)
    });
    param.element = element_name(content.scalar()).filter(|_| is_packed && kind != Kind::Pointer);
    param.writable = kind != Kind::Scalar;
    if let Some(memref) = ty.as_memref() {
        let sizes = memref.shape.iter().map(|&size| if size == DYNAMIC { -1 } else { size });
        param.shape = Some(sizes.collect());
        param.layout =
            memref.layout.and(Layout::of(memref)).map(|layout| Vec::from_iter(layout.parts()));
    }
    Ok(param)
}

pub(crate) fn element_name(ty: Type) -> Option<String> {
    let letter = if ty.signedness() == Some(Signedness::Unsigned) { 'u' } else { 'i' };
    match ty.bit_width()? {
        16 | 32 | 64 if ty.is_float() => Some(ty.to_string()),
        _ if ty.is_float() => None,
        1 => Some("bool".into()),
        width @ (8 | 16 | 32 | 64 | 128) => Some(format!("{letter}{width}")),
        _ => None,
    }
}
