//! Which functions from outside Rust a kernel may call, and why it may not call the rest.

use rustc_middle::ty::TyCtxt;
use rustc_span::def_id::DefId;

/// What the back ends supply. The math functions also come with the suffix `f`.
const MEMORY: [&str; 6] = ["bcmp", "memcmp", "memcpy", "memmove", "memset", "strlen"];
const MATH: &str = "acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh erf erfc exp \
    exp10 exp2 expm1 fabs fdim floor fma fmax fmin fmod hypot ldexp lgamma log log10 log1p log2 \
    pow rint round sin sinh sqrt tan tanh tgamma trunc";

/// The modules of `std` that exist to talk to the operating system.
const SYSTEM_MODULES: [&str; 11] = [
    "env",
    "fs",
    "io::stdio",
    "net::tcp",
    "net::udp",
    "os",
    "process",
    "random",
    "sys",
    "thread",
    "time",
];

/// Why a kernel cannot call a function.
pub struct Refusal {
    pub what: String,
    pub help: &'static str,
}

/// The definition's path within its crate, if that crate is `krate`: `panicking::panic`.
pub fn path_in(tcx: TyCtxt<'_>, krate: &str, definition: DefId) -> Option<String> {
    (tcx.crate_name(definition.krate).as_str() == krate).then(|| {
        tcx.def_path(definition).to_string_no_crate_verbose().trim_start_matches(':').to_owned()
    })
}

pub fn is_supplied(symbol: &str) -> bool {
    let is_math = |name: &str| MATH.split_whitespace().any(|known| known == name);
    symbol.starts_with("__oxide")
        || MEMORY.contains(&symbol)
        || is_math(symbol)
        || symbol.strip_suffix('f').is_some_and(is_math)
        || matches!(symbol, "lgamma_r" | "lgammaf_r")
}

/// Whether a call does nothing on a device. No memory is ever freed, since none is allocated.
pub fn is_ignored(symbol: &str) -> bool {
    matches!(symbol, "llvm.x86.sse2.pause" | "llvm.aarch64.isb")
        || symbol.ends_with("__rust_dealloc")
}

/// Whether a function explains an error code of the operating system. `io::Error` mentions these
/// wherever it is used, but no call in a kernel can have failed with such a code.
pub fn explains_system_error(tcx: TyCtxt<'_>, definition: DefId) -> bool {
    path_in(tcx, "std", definition).is_some_and(|path| path.starts_with("sys::io::error"))
}

/// Why a foreign function that nobody supplies cannot be called.
pub fn refuse_foreign(symbol: &str) -> Refusal {
    if symbol.contains("__rust_") && symbol.contains("alloc") {
        let help = "use an array, or a buffer that the kernel takes as a parameter";
        return Refusal { what: "allocate on the heap".into(), help };
    }
    let what = match symbol.starts_with("llvm.") {
        true => format!("use the host processor's instruction `{symbol}`"),
        false => format!("call `{symbol}`, which is a function of the host"),
    };
    Refusal { what, help: "" }
}

/// Refuses a function of `std` at the door, rather than at the system call deep inside it.
pub fn refuse_system(tcx: TyCtxt<'_>, definition: DefId) -> Option<Refusal> {
    let path = path_in(tcx, "std", definition)?;
    let is_in =
        |module: &&str| path.strip_prefix(*module).is_some_and(|rest| rest.starts_with("::"));
    let module = SYSTEM_MODULES.into_iter().find(is_in)?;
    // Small helpers in these modules are often pure; any that is not calls one that is refused.
    if tcx.cross_crate_inlinable(definition) {
        return None;
    }
    if path.starts_with("thread::local") {
        return Some(Refusal { what: "use a thread-local".into(), help: "" });
    }
    let name = crate::errors::path(tcx, definition);
    let help = if module == "io::stdio" { "`gpu_printf!` prints from a kernel" } else { "" };
    Some(Refusal { what: format!("call the operating system, as `{name}` does"), help })
}
