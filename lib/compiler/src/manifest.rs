//! What a host in any language must know to launch the kernels of some PTX, as JSON.

use oxide_cli::{Error, Result};
use oxide_dialects::kernel_params::{self, ATTRIBUTE};
use oxide_ir::Op;
use oxide_llvm::ptx::Arch;
use oxide_passes::llvm_ir::name_of;
use oxide_ptx::{Entry, EntryParam};
use oxide_runtime::{Param, ParamKind};
use serde_json::{Value, json};

use crate::compilation::{Compilation, kernels};

/// It changes when a key goes or changes its meaning, but not when one is added.
const VERSION: u32 = 1;

impl Compilation<'_> {
    /// Describes `ptx`, which is what [`Self::emit_ptx`] gave for `arch`.
    pub fn manifest(&self, ptx: &str, arch: Arch) -> Result<String> {
        // Only the PTX says for certain how the code generator laid the parameters out.
        let entries = oxide_ptx::read_entries("<PTX>", ptx).map_err(|error| {
            Error::input(format!("cannot read the PTX back for its manifest: {error}"))
        })?;
        let kernels = kernels(&self.module);
        let describe = |entry: &Entry| {
            let kernel = kernels.iter().find(|&&it| name_of(&self.module.ir, it) == entry.name);
            self.describe_kernel(*kernel.ok_or_else(|| mismatch(entry))?, entry)
        };
        let kernels = entries.iter().map(describe).collect::<Result<Vec<_>>>()?;
        let manifest = json!({ "version": VERSION, "arch": arch.to_string(), "kernels": kernels });
        Ok(format!("{manifest:#}\n"))
    }

    fn describe_kernel(&self, kernel: Op, entry: &Entry) -> Result<Value> {
        let signature = self.signature(kernel)?;
        if !entry.params.iter().map(|it| it.size).eq(signature.machine_sizes()) {
            return Err(mismatch(entry));
        }
        let source = kernel.attr(&self.module.ir, ATTRIBUTE).and_then(kernel_params::read);
        let align = |index: usize| source.as_ref()?.get(index)?.align;
        let mut ptx_params = entry.params.iter();
        let params = signature.params.iter().enumerate();
        let params = params.map(|(at, param)| describe_param(param, align(at), &mut ptx_params));
        Ok(json!({
            "name": signature.name,
            "symbol": entry.name,
            "max_threads": signature.max_threads,
            "required_block": entry.required_threads,
            "required_cluster": entry.required_cluster,
            "may_recurse": entry.may_recurse,
            "params": Vec::from_iter(params),
        }))
    }
}

/// Takes from `ptx_params` those that `param` becomes.
fn describe_param<'a>(
    param: &Param,
    align: Option<u64>,
    ptx_params: impl Iterator<Item = &'a EntryParam>,
) -> Value {
    let (kind, roles) = match &param.kind {
        ParamKind::Scalar => ("scalar", vec!["value"]),
        ParamKind::ScalarOrPointer => ("scalar_or_pointer", vec!["value"]),
        ParamKind::Value => ("value", vec!["value"]),
        ParamKind::Pointer => ("pointer", vec!["pointer"]),
        ParamKind::Slice => ("slice", vec!["pointer", "length"]),
        ParamKind::Empty => ("empty", vec![]),
        ParamKind::Memref { shape, .. } => {
            let [sizes, strides] = ["size", "stride"].map(|role| vec![role; shape.len()]);
            ("memref", [vec!["allocation", "pointer", "offset"], sizes, strides].concat())
        }
        other => unreachable!("the compiler makes no parameter of kind {other:?}"),
    };
    let ptx_params = roles.into_iter().zip(ptx_params).map(|(role, it)| {
        json!({ "role": role, "name": it.name, "type": it.ty, "offset": it.offset, "size": it.size })
    });
    let mut description = json!({
        "name": param.name,
        "type": param.ty,
        "kind": kind,
        "element": param.element.map(|element| element.to_string()),
        "size": param.size,
        "align": align,
        "writable": param.writable,
        "ptx_params": Vec::from_iter(ptx_params),
    });
    if let ParamKind::Memref { shape, layout } = &param.kind {
        description["shape"] = json!(shape);
        description["layout"] = json!((!layout.is_empty()).then_some(layout));
    }
    description
}

fn mismatch(entry: &Entry) -> Error {
    let name = entry.name.escape_debug();
    Error::input(format!("cannot describe `{name}`: its PTX does not fit its source's parameters"))
}
