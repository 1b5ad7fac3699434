//! What a kernel may use of the world outside Rust, and why it may not use the rest.
//!
//! `oxide-llvm` compiles this file too, so that both front ends keep the same rules. It must use
//! nothing but `std`.

/// The functions of C's library that the back ends supply, besides those for floats.
const MEMORY: [&str; 6] = ["bcmp", "memcmp", "memcpy", "memmove", "memset", "strlen"];

/// C's functions of `double`. Each also comes for `float`, with the suffix `f`.
const MATH: &str = "acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh erf erfc exp \
    exp10 exp2 expm1 fabs fdim floor fma fmax fmin fmod hypot lgamma log log10 log1p log2 \
    nearbyint nextafter pow remainder rint round roundeven sin sinh sqrt tan tanh tgamma trunc";

/// PTX lacks these, and its back end says so.
const MATH_OF_THE_CPU: [&str; 4] = ["ldexp", "ldexpf", "lgamma_r", "lgammaf_r"];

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

/// The parts of those that only compute.
const PURE_MODULES: [&str; 3] = ["sys::io::error", "sys::os_str", "sys::path"];

/// Whether the back ends define a function of this name.
pub(crate) fn is_supplied(symbol: &str) -> bool {
    ["__oxide", "__nv_"].iter().any(|prefix| symbol.starts_with(prefix))
        || MEMORY.contains(&symbol)
        || MATH_OF_THE_CPU.contains(&symbol)
        || is_math(symbol)
}

fn is_math(symbol: &str) -> bool {
    MATH.split_whitespace().any(|known| matches!(symbol.strip_prefix(known), Some("" | "f")))
}

/// What to call a C function whose name a kernel has taken. The back ends know each float function
/// by its name in libdevice too.
pub(crate) fn other_name(symbol: &str) -> Result<String, Refusal> {
    if is_math(symbol) {
        return Ok(format!("__nv_{symbol}"));
    }
    let what = format!("have the name of the C function `{symbol}`, which is called");
    Err(Refusal::new(what, "rename the kernel"))
}

/// Whether a call does nothing on a device. No memory is ever freed, since none is allocated.
pub(crate) fn is_ignored(symbol: &str) -> bool {
    matches!(symbol, "llvm.x86.sse2.pause" | "llvm.aarch64.isb")
        || symbol.ends_with("__rust_dealloc")
}

/// Whether the function at this path, or this assembly, asks which features the host's processor has.
/// Its result is all zeros on a device, which says that there are none.
pub(crate) fn is_feature_probe(text: &str) -> bool {
    ["detect::cache::detect_and_initialize", "::xsave::_xgetbv"]
        .iter()
        .any(|end| text.ends_with(end))
        || text
            .split(|c: char| !c.is_alphanumeric() && c != '_' && c != ':')
            .any(|word| word == "cpuid")
}

/// Whether the item at this path within `std`, such as `time::Instant`, is the operating system's.
/// Such a function is refused at the door, rather than at the system call deep inside it.
pub(crate) fn is_system(path: &str) -> bool {
    let is_in = |module: &&str| path.strip_prefix(module).is_some_and(|it| it.starts_with("::"));
    SYSTEM_MODULES.iter().any(is_in) && !PURE_MODULES.iter().any(is_in)
}

/// Something that a kernel cannot do.
pub(crate) struct Refusal {
    /// What follows "a kernel cannot".
    pub(crate) what: String,
    /// What to do instead, or nothing.
    pub(crate) help: &'static str,
}

impl Refusal {
    pub(crate) fn new(what: impl Into<String>, help: &'static str) -> Self {
        Self { what: what.into(), help }
    }

    pub(crate) fn heap() -> Self {
        let help = "use an array, or a buffer that the kernel takes as a parameter";
        Self::new("allocate on the heap", help)
    }

    pub(crate) fn assembly() -> Self {
        Self::new("run assembly written for the host", "`ptx_asm!` takes inline PTX")
    }

    pub(crate) fn thread_local() -> Self {
        Self::new("use a thread-local", "")
    }

    pub(crate) fn initialised_shared_static() -> Self {
        let what = "use a shared static of which a part has a first value";
        Self::new(what, "shared memory starts uninitialised")
    }

    pub(crate) fn foreign_static(name: &str) -> Self {
        Self::new(format!("use `{name}`, which is a static of the host"), "")
    }

    /// For a function that nobody defines or supplies.
    pub(crate) fn foreign_function(symbol: &str) -> Self {
        if symbol.contains("__rust_") && symbol.contains("alloc") {
            Self::heap()
        } else if symbol.starts_with("llvm.") {
            Self::new(format!("use the host processor's instruction `{symbol}`"), "")
        } else {
            Self::new(format!("call `{symbol}`, which is a function of the host"), "")
        }
    }

    /// For the item at `path` within `std`, which users know as `name`.
    pub(crate) fn system(path: &str, name: &str) -> Self {
        if path.starts_with("thread::local") {
            return Self::thread_local();
        }
        let prints = path.starts_with("io::stdio");
        let help = if prints { "`gpu_printf!` prints from a kernel" } else { "" };
        Self::new(format!("call the operating system, as `{name}` does"), help)
    }
}
