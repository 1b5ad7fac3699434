//! What a module's functions take, as far as their LLVM types tell.

use oxide_runtime::{Element, Param, ParamKind, Signature};

use crate::edit::{Type, Value};
use crate::{Error, Module, Result};

impl Module {
    /// The names of the kernels, in order.
    pub fn kernels(&self) -> Vec<String> {
        let is_kernel = |function: &Value| function.is_kernel() && !function.is_declaration();
        self.functions().into_iter().filter(is_kernel).map(Value::name).collect()
    }

    /// Whether a function of this name has a body.
    pub fn defines(&self, name: &str) -> bool {
        self.definition(name).is_ok()
    }

    /// The signature of a function, with its launch bounds. Without the source's `params`, there is
    /// one for each LLVM parameter, and each pointer takes a buffer.
    pub fn signature(&self, name: &str, params: Option<Vec<Param>>) -> Result<Signature> {
        let function = self.definition(name)?;
        let derive =
            || (0..function.params().len()).map(|at| self.derive_param(function, at)).collect();
        let mut signature = Signature::new(name, params.unwrap_or_else(derive));
        signature.result = element_of(function.value_type().result());
        signature.max_threads =
            ["nvvm.maxntid", "nvvm.reqntid"].into_iter().find_map(|attribute| {
                let sizes = function.string_attribute(attribute)?;
                sizes
                    .split(',')
                    .try_fold(1u32, |threads, size| threads.checked_mul(size.trim().parse().ok()?))
            });
        self.check_signature(&signature)?;
        Ok(signature)
    }

    /// Finds the function, and makes sure that a launch by `signature` gives it what it reads.
    pub(crate) fn check_signature(&self, signature: &Signature) -> Result<Value> {
        let function = self.definition(&signature.name)?;
        let refuse =
            |why: String| Err(unsupported(format!("`{}` {why}", signature.name.escape_debug())));
        let result = function.value_type().result();
        if result != self.void_type() && element_of(result).is_none() {
            return refuse(format!("returns {result}, which is not a number"));
        }
        let types = function.params().into_iter().map(Value::ty);
        if let Some(ty) = types.clone().find(|ty| ty.to_string().contains('%')) {
            return refuse(format!("takes {ty}, which cannot be passed: use a `byval` pointer"));
        }
        let size = |(at, ty)| self.size_of(function.param_by_value(at).unwrap_or(ty)) as usize;
        if !types.enumerate().map(size).eq(signature.machine_sizes()) {
            return refuse(format!(
                "has type {}, which does not fit its signature {signature}",
                function.value_type()
            ));
        }
        Ok(function)
    }

    pub(crate) fn definition(&self, name: &str) -> Result<Value> {
        let function = self.function(name).filter(|function| !function.is_declaration());
        function
            .ok_or_else(|| unsupported(format!("there is no function `{}`", name.escape_debug())))
    }

    fn derive_param(&self, function: Value, at: usize) -> Param {
        let (ty, name) = (function.params()[at].ty(), format!("arg{at}"));
        let mut param = match function.param_by_value(at) {
            Some(value) => {
                Param::new(name, value.to_string(), ParamKind::Value, self.size_of(value) as usize)
            }
            None if ty.to_string().starts_with("ptr") => {
                Param::new(name, ty.to_string(), ParamKind::Pointer, 0)
            }
            None => Param::new(name, ty.to_string(), ParamKind::Scalar, self.size_of(ty) as usize),
        };
        param.element = element_of(ty);
        param.signless = true;
        param.writable = param.kind == ParamKind::Pointer && !function.param_has(at, "readonly");
        param
    }
}

fn unsupported(message: String) -> Error {
    Error::Unsupported { location: None, message }
}

/// The smallest element that holds a scalar of this type.
fn element_of(ty: Type) -> Option<Element> {
    let name = match (ty.bits(), ty.to_string().as_str()) {
        (Some(1), _) => "bool".into(),
        (Some(bits), _) => format!("i{}", bits.next_power_of_two().max(8)),
        (_, "half") => "f16".into(),
        (_, "bfloat") => "bf16".into(),
        (_, "float") => "f32".into(),
        (_, "double") => "f64".into(),
        _ => return None,
    };
    name.parse().ok()
}
