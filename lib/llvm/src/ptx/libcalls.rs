//! Supplies the few functions of C's library that compiled Rust and lowered MLIR call.

use crate::{Module, Result};

const SUPPLIED: [&str; 7] = ["memcmp", "bcmp", "strlen", "memcpy", "memmove", "memset", "puts"];

pub(super) fn link(module: &mut Module) -> Result<()> {
    if !module.imports().iter().any(|(name, _)| SUPPLIED.contains(&name.as_str())) {
        return Ok(());
    }
    let library = module.context().parse(include_bytes!("libcalls.ll"), "libcalls.ll")?;
    library.take_target_of(module);
    module.link(library)
}
