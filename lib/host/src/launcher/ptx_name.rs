//! A kernel's name in PTX. `oxide-passes` compiles this file too, so that launchers agree with it.

use std::fmt::Write;

/// The functions that CUDA's driver supplies to every module.
pub(crate) const SYSTEM_CALLS: [&str; 4] = ["vprintf", "malloc", "free", "__assertfail"];

/// Words that look like names, but that ptxas has a meaning for.
const RESERVED: [&str; 5] = ["_", "WARP_SZ", "function_name", "inlined_at", "A7"];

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
