//! Reads each kernel's `oxide.params`, the list of its parameters in the source.

use std::collections::BTreeMap;

use oxide_ir::{Attr, DYNAMIC, Diagnostic, Module};
use oxide_runtime::{Param, ParamKind};

pub(crate) const ATTRIBUTE: &str = "oxide.params";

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
        let mut params: Vec<Param> = read_list(list).ok_or_else(|| op.error(ir, malformed))?;
        // Only a kernel from MLIR takes a memref, and MLIR's integers have no sign.
        let signless = params.iter().any(|param| matches!(param.kind, ParamKind::Memref { .. }));
        params.iter_mut().for_each(|param| param.signless = signless);
        lists.insert(name, params);
    }
    Ok(lists)
}

pub(crate) fn read_list(list: Attr) -> Option<Vec<Param>> {
    list.as_array()?.iter().map(|entry| read_param(*entry)).collect()
}

fn read_param(entry: Attr) -> Option<Param> {
    let entry = entry.as_dict()?;
    let text = |key| entry.get(key)?.as_str();
    let kind = match text("kind")? {
        "scalar" => ParamKind::Scalar,
        "slice" => ParamKind::Slice,
        "pointer" => ParamKind::Pointer,
        "scalar_or_pointer" => ParamKind::ScalarOrPointer,
        "value" => ParamKind::Value,
        "empty" => ParamKind::Empty,
        "memref" => {
            let layout = entry.get("layout").map_or(Some(&[][..]), Attr::as_ints)?;
            ParamKind::Memref {
                shape: entry
                    .get("shape")?
                    .as_ints()?
                    .iter()
                    .map(|&size| size.try_into().ok())
                    .collect(),
                layout: layout.iter().map(|&part| (part != DYNAMIC).then_some(part)).collect(),
            }
        }
        _ => return None,
    };
    let size = match entry.get("size") {
        None if kind == ParamKind::Empty => 0,
        size => size?.as_i64()?.try_into().ok()?,
    };
    let mut param = Param::new(text("name")?, text("type")?, kind, size);
    param.element = text("element").map(str::parse).transpose().ok()?;

    param.writable = entry.get("writable").is_some();
    Some(param)
}
