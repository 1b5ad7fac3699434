//! Marks a `func.func` that is a kernel as the back ends expect, with the list of its parameters.

use super::Lowerer;
use oxide_dialects::llvm::layout;
use oxide_dialects::memref::Layout;
use oxide_ir::{Attr, DYNAMIC, Dict, Ir, Op, Signedness, Type, TypeKind};

const MARKS: [&str; 3] = ["gpu.kernel", "gpu_kernel", "nvvm.kernel"];

/// Whether a function is marked `gpu.kernel`, `gpu_kernel` or `nvvm.kernel`.
pub fn is_kernel(ir: &Ir, function: Op) -> bool {
    MARKS.iter().any(|mark| function.attr(ir, mark).is_some())
}

/// A function's attributes, with `nvvm.kernel` and `oxide.params` if it is a kernel.
pub(super) fn mark(lower: &mut Lowerer, attrs: Dict, inputs: &[Type]) -> Result<Dict, String> {
    if !MARKS.iter().any(|mark| attrs.get(mark).is_some()) {
        return Ok(attrs);
    }
    let params = inputs.iter().enumerate().map(|(position, &ty)| describe(lower, position, ty));
    let params = match attrs.get("oxide.params") {
        Some(written) => written,
        None => Attr::array(params.collect::<Result<Vec<_>, _>>()?),
    };
    let unmarked: Dict = attrs.iter().filter(|(name, _)| !MARKS.contains(name)).collect();
    Ok(unmarked.with("nvvm.kernel", Attr::unit()).with("oxide.params", params))
}

fn describe(lower: &mut Lowerer, position: usize, ty: Type) -> Result<Attr, String> {
    let (kind, content) = match ty.kind() {
        TypeKind::MemRef(memref) => ("memref", memref.element),
        TypeKind::Pointer { .. } => ("pointer", Type::i8()),
        TypeKind::UnrankedMemRef { .. } => return Err("a kernel takes no unranked memref".into()),
        _ => ("scalar", ty),
    };
    let lowered = lower.ty(content)?;
    let bytes = |count: Option<u64>| Attr::int(Type::i64(), count.unwrap_or_default());
    let mut entries = vec![
        ("name", Attr::string(format!("arg{position}"))),
        ("type", Attr::string(ty.to_string())),
        ("kind", Attr::string(kind)),
        ("size", bytes(layout::size_of(lowered))),
        ("align", bytes(layout::align_of(lowered))),
    ];
    let is_packed = content.scalar().bit_width().map(u64::from).zip(content.shape());
    let is_packed = is_packed.is_none_or(|(bits, shape)| {
        layout::size_of(lowered) == Some(bits / 8 * shape.iter().product::<i64>() as u64)
    });
    let element = element_name(content.scalar()).filter(|_| is_packed && kind != "pointer");
    entries.extend(element.map(|name| ("element", Attr::string(name))));
    entries.extend((kind != "scalar").then(|| ("writable", Attr::unit())));
    if let Some(memref) = ty.as_memref() {
        let sizes = memref.shape.iter().map(|&size| if size == DYNAMIC { -1 } else { size });
        entries.push(("shape", Attr::int_array(Type::i64(), sizes)));
        let layout = memref.layout.and(Layout::of(memref));
        entries
            .extend(layout.map(|layout| ("layout", Attr::int_array(Type::i64(), layout.parts()))));
    }
    Ok(entries.into_iter().collect::<Dict>().into())
}

fn element_name(ty: Type) -> Option<String> {
    let letter = if ty.signedness() == Some(Signedness::Unsigned) { 'u' } else { 'i' };
    match ty.bit_width()? {
        16 | 32 | 64 if ty.is_float() => Some(ty.to_string()),
        _ if ty.is_float() => None,
        1 => Some("bool".into()),
        width @ (8 | 16 | 32 | 64 | 128) => Some(format!("{letter}{width}")),
        _ => None,
    }
}
