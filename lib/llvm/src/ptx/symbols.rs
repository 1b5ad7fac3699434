//! Gives symbols names that PTX accepts, and finds those that nothing defines.

use std::fmt::Write;

use crate::edit::{SHARED, Value};
use crate::{Error, Module, Result};

/// The functions that CUDA's driver supplies to every module.
const SYSTEM_CALLS: [&str; 4] = ["vprintf", "malloc", "free", "__assertfail"];

/// Words that look like names, but that ptxas has a meaning for.
const RESERVED: [&str; 5] = ["_", "WARP_SZ", "function_name", "inlined_at", "A7"];

/// The longest part of its own name that an internal symbol keeps.
const INTERNAL_NAME_LEN: usize = 64;

/// A kernel's name in PTX: its own, with `$` and two hex digits for each byte that PTX does not allow.
pub fn kernel_symbol(name: &str) -> String {
    let mut symbol = String::new();
    for (at, byte) in name.bytes().enumerate() {
        let allowed = byte == b'_' || byte.is_ascii_alphabetic() || at > 0 && byte.is_ascii_digit();
        let _ = if allowed {
            write!(symbol, "{}", byte as char)
        } else {
            write!(symbol, "${byte:02x}")
        };
    }
    if RESERVED.contains(&name) || SYSTEM_CALLS.contains(&name) {
        symbol.push('$');
    }
    symbol
}

pub(super) fn check_resolved(module: &Module) -> Result<()> {
    for symbol in
        module.symbols().into_iter().filter(|symbol| symbol.is_declaration() && symbol.is_used())
    {
        let name = symbol.name();
        if !SYSTEM_CALLS.contains(&name.as_str()) && symbol.ty().address_space() != SHARED {
            return Err(symbol.error(format!(
                "`{}` is not defined, so it cannot be used on a GPU",
                name.escape_debug()
            )));
        }
    }
    Ok(())
}

/// NVPTX prints a kernel's `i24` as `.u24`, which PTX does not have.
pub(super) fn check_params(kernel: Value) -> Result<()> {
    let is_odd = |bits: u32| !matches!(bits, 1 | 8 | 16 | 32 | 64 | 128);
    match kernel.params().into_iter().map(Value::ty).find(|ty| ty.bits().is_some_and(is_odd)) {
        Some(ty) => {
            let message = format!(
                "`{}` takes an {ty}, but a kernel's integers have 1, 8, 16, 32, 64 or 128 bits",
                kernel.name().escape_debug()
            );
            Err(kernel.first_instruction().error(message))
        }
        None => Ok(()),
    }
}

/// Internal symbols get a number, which keeps them apart from each other and from every kernel.
pub(super) fn rename(module: &Module) -> Result<()> {
    let symbols = module.symbols().into_iter().filter(|symbol| {
        !SYSTEM_CALLS.contains(&symbol.name().as_str()) || !symbol.is_declaration()
    });
    let (kernels, others): (Vec<Value>, _) = symbols.partition(|symbol| symbol.is_kernel());
    for (number, symbol) in others.into_iter().enumerate() {
        let plain = |c: char| if c.is_ascii_alphanumeric() { c } else { '_' };
        let name: String = symbol.name().chars().take(INTERNAL_NAME_LEN).map(plain).collect();
        let lead = if name.starts_with(|c: char| !c.is_ascii_digit()) { "" } else { "_" };
        symbol.set_name(&format!("{lead}{name}$_{number}"));
    }
    for kernel in kernels {
        let symbol = kernel_symbol(&kernel.name());
        kernel.set_name(&symbol);
        if symbol.is_empty() || kernel.name() != symbol {
            let message = format!("a kernel cannot have the name `{symbol}` in PTX");
            return Err(Error::Unsupported { location: None, message });
        }
    }
    Ok(())
}
