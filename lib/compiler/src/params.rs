//! Each kernel's `oxide.params`, as the runtime takes them.

use std::collections::BTreeMap;

use oxide_dialects::kernel_params::{self, ATTRIBUTE, Kind};
use oxide_ir::{DYNAMIC, Diagnostic, Module};
use oxide_runtime::{Param, ParamKind};

/// The parameters of each kernel that lists them.
pub(crate) type ParamLists = BTreeMap<&'static str, Vec<Param>>;

pub(crate) fn read(module: &Module) -> Result<ParamLists, Diagnostic> {
    let ir = &module.ir;
    let mut lists = ParamLists::new();
    for op in module.body().ops(ir) {
        let (Some(name), Some(list)) = (op.symbol_name(ir), op.attr(ir, ATTRIBUTE)) else {
            continue;
        };
        let malformed = "needs in 'oxide.params' a dictionary for each parameter, with its name, type, kind and size";
        let params = kernel_params::read(list).and_then(for_runtime);
        let mut params = params.ok_or_else(|| op.error(ir, malformed))?;
        // Only a kernel from MLIR takes a memref, and MLIR's integers have no sign.
        let signless = params.iter().any(|param| matches!(param.kind, ParamKind::Memref { .. }));
        params.iter_mut().for_each(|param| param.signless = signless);
        lists.insert(name, params);
    }
    Ok(lists)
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
