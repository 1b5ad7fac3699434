//! What a module's functions take, as far as their LLVM types tell.

use oxide_dialects::llvm::layout;
use oxide_dialects::nvvm;
use oxide_ir::{Attr, Diagnostic, Ir, Loc, Op, Type};
use oxide_passes::gpu::source_name;
use oxide_passes::llvm_ir::{functions_of, name_of, param_attrs, param_has};
use oxide_runtime::{Element, Param, ParamKind, Signature};

use crate::edit::Value;
use crate::export::type_text;
use crate::{Module, Result};

type Fallible<T> = std::result::Result<T, Diagnostic>;

impl Module {
    /// The names of the kernels, in order.
    pub fn kernels(&self) -> Vec<String> {
        let is_kernel = |function: &Value| function.is_kernel() && !function.is_declaration();
        self.functions().into_iter().filter(is_kernel).map(Value::name).collect()
    }

    /// Whether a function of this name has a body.
    pub fn defines(&self, name: &str) -> bool {
        self.function(name).is_some_and(|function| !function.is_declaration())
    }

    /// The signature of a function, with its launch bounds. Without the source's `params`, there is
    /// one for each LLVM parameter, and each pointer takes a buffer.
    pub fn signature(&self, name: &str, params: Option<Vec<Param>>) -> Result<Signature> {
        let module = crate::import(self)?;
        Ok(signature_of(&module.ir, definition(&module, name)?, params)?)
    }
}

/// [`Module::signature`] for an `llvm.func`.
pub fn signature_of(ir: &Ir, function: Op, params: Option<Vec<Param>>) -> Fallible<Signature> {
    let (inputs, results) = function.signature(ir).unwrap_or_default();
    let derive =
        || inputs.iter().enumerate().map(|(at, &ty)| derive_param(ir, function, at, ty)).collect();
    let mut signature = Signature::new(source_name(ir, function), params.unwrap_or_else(derive));
    signature.result = results.first().copied().and_then(element_of);
    signature.max_threads =
        [nvvm::MAX_THREADS, nvvm::REQUIRED_THREADS].into_iter().find_map(|name| {
            let sizes = function.attr(ir, name)?.as_ints()?;
            sizes.iter().try_fold(1u32, |threads, &size| threads.checked_mul(size.try_into().ok()?))
        });
    let cluster = function.attr(ir, nvvm::CLUSTER_SIZE).and_then(Attr::as_ints);
    signature.cluster =
        cluster.map(|sizes| [0, 1, 2].map(|axis| sizes.get(axis).map_or(1, |&size| size as u32)));
    check_function(ir, function, &signature)?;
    Ok(signature)
}

/// Makes sure that a launch by `signature` gives its function what that reads.
pub(crate) fn check(module: &oxide_ir::Module, signature: &Signature) -> Fallible<()> {
    check_function(&module.ir, definition(module, &signature.name)?, signature)
}

fn check_function(ir: &Ir, function: Op, signature: &Signature) -> Fallible<()> {
    let (inputs, results) = function.signature(ir).unwrap_or_default();
    let size = |(at, &ty)| size_of(by_value(ir, function, at).unwrap_or(ty));
    let why = match results {
        &[result] if element_of(result).is_none() => {
            format!("returns {}, which is not a number", type_text(result))
        }
        _ if inputs.iter().enumerate().map(size).eq(signature.machine_sizes()) => return Ok(()),
        _ => {
            let inputs: Vec<String> = inputs.iter().copied().map(type_text).collect();
            format!("takes ({}), which does not fit its signature {signature}", inputs.join(", "))
        }
    };
    Err(Diagnostic::error(Loc::UNKNOWN, format!("`{}` {why}", signature.name.escape_debug())))
}

pub(crate) fn definition(module: &oxide_ir::Module, name: &str) -> Fallible<Op> {
    let is_named =
        |&it: &Op| [name_of(&module.ir, it), source_name(&module.ir, it)].contains(&name);
    let missing = || {
        Diagnostic::error(Loc::UNKNOWN, format!("there is no function `{}`", name.escape_debug()))
    };
    functions_of(&module.ir, module.root).into_iter().find(is_named).ok_or_else(missing)
}

fn by_value(ir: &Ir, function: Op, at: usize) -> Option<Type> {
    param_attrs(ir, function, at).get("llvm.byval").and_then(Attr::as_type)
}

fn size_of(ty: Type) -> usize {
    layout::size_of(ty).unwrap_or(0) as usize
}

fn derive_param(ir: &Ir, function: Op, at: usize, ty: Type) -> Param {
    let name = format!("arg{at}");
    let mut param = match by_value(ir, function, at) {
        Some(value) => Param::new(name, type_text(value), ParamKind::Value, size_of(value)),
        None if ty.is_pointer() => Param::new(name, type_text(ty), ParamKind::Pointer, 0),
        None => Param::new(name, type_text(ty), ParamKind::Scalar, size_of(ty)),
    };
    param.element = element_of(ty);
    param.signless = true;
    param.writable =
        param.kind == ParamKind::Pointer && !param_has(ir, function, at, "llvm.readonly");
    param
}

/// The smallest element that holds a scalar of this type.
fn element_of(ty: Type) -> Option<Element> {
    let name = match ty.int_width() {
        Some(1) => "bool".into(),
        Some(bits) => format!("i{}", bits.next_power_of_two().max(8)),
        None => Some(ty).filter(|ty| ty.is_float())?.to_string(),
    };
    name.parse().ok()
}
