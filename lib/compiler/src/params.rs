//! Each kernel's `oxide.params`, as the runtime takes them.

use oxide_dialects::kernel_params::{self, ATTRIBUTE, Kind};
use oxide_ir::{DYNAMIC, Diagnostic, Ir, Op};
use oxide_runtime::{Param, ParamKind};

/// The parameters of a kernel, if it lists them.
pub(crate) fn read(ir: &Ir, kernel: Op) -> Result<Option<Vec<Param>>, Diagnostic> {
    let Some(list) = kernel.attr(ir, ATTRIBUTE) else { return Ok(None) };
    let malformed = "needs in 'oxide.params' a dictionary for each parameter, with its name, type, kind and size";
    let params = kernel_params::read(list).and_then(for_runtime);
    let mut params = params.ok_or_else(|| kernel.error(ir, malformed))?;
    // Only a kernel from MLIR takes a memref, and MLIR's integers have no sign.
    let signless = params.iter().any(|param| matches!(param.kind, ParamKind::Memref { .. }));
    params.iter_mut().for_each(|param| param.signless = signless);
    Ok(Some(params))
}

/// `None` if the runtime does not know an element's type.
pub(crate) fn for_runtime(params: Vec<kernel_params::Param>) -> Option<Vec<Param>> {
    let convert = |source: kernel_params::Param| {
        let kind = match source.kind {
            Kind::Scalar => ParamKind::Scalar,
            Kind::Slice => ParamKind::Slice,
            Kind::Pointer => ParamKind::Pointer,
            Kind::ScalarOrPointer => ParamKind::ScalarOrPointer,
            Kind::Value => ParamKind::Value,
            Kind::Empty => ParamKind::Empty,
            Kind::Memref => {
                let (shape, layout) = (source.shape?, source.layout.unwrap_or_default());
                ParamKind::Memref {
                    shape: shape.iter().map(|&size| size.try_into().ok()).collect(),
                    layout: layout.iter().map(|&part| (part != DYNAMIC).then_some(part)).collect(),
                }
            }
        };
        let mut param =
            Param::new(&source.name, &source.type_name, kind, source.size.try_into().ok()?);
        param.element = source.element.as_deref().map(str::parse).transpose().ok()?;
        param.writable = source.writable;
        Some(param)
    };
    params.into_iter().map(convert).collect()
}
