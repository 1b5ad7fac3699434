//! The words of LLVM IR that export and import must agree on, beside the dialect's names for them.

/// Function attributes that are unit attributes in the dialect: its name, then LLVM's.
pub(crate) const FUNCTION_FLAGS: &[(&str, &str)] = &[
    ("always_inline", "alwaysinline"),
    ("convergent", "convergent"),
    ("inline_hint", "inlinehint"),
    ("no_inline", "noinline"),
    ("no_unwind", "nounwind"),
    ("optimize_none", "optnone"),
    ("will_return", "willreturn"),
];

/// The places in `#llvm.memory_effects` besides `other`, and in LLVM's `memory(…)`.
pub(crate) const MEMORY_PLACES: &[(&str, &str)] = &[
    ("argMem", "argmem"),
    ("inaccessibleMem", "inaccessiblemem"),
    ("errnoMem", "errnomem"),
    ("targetMem0", "target_mem0"),
    ("targetMem1", "target_mem1"),
];

/// Unit properties that are a word after the instruction's name.
pub(crate) const INSTRUCTION_FLAGS: &[(&str, &str)] = &[
    ("isExact", "exact"),
    ("isDisjoint", "disjoint"),
    ("nonNeg", "nneg"),
    ("inalloca", "inalloca"),
    ("weak", "weak"),
    ("volatile_", "volatile"),
];

/// Unit properties that are metadata in LLVM: the property, the kind, and whether it holds `i32 1`.
pub(crate) const METADATA_FLAGS: &[(&str, &str, bool)] = &[
    ("invariant", "invariant.load", false),
    ("invariantGroup", "invariant.group", false),
    ("nontemporal", "nontemporal", true),
];

/// The module flags that describe the debug information, which is not kept as such.
pub(crate) const DEBUG_FLAGS: &[&str] = &["Debug Info Version", "Dwarf Version"];

/// The second half of `allocsize`'s number in MLIR, if one argument gives the whole size.
pub(crate) const NO_COUNT: u64 = u32::MAX as u64;

/// A symbol's comdat, as `["name", "any"]`.
pub(crate) const COMDAT: &str = "llvm.comdat";
/// A thread-local global's model, such as `"initialexec"`.
pub(crate) const TLS_MODEL: &str = "llvm.tls_model";
/// A parameter's string attributes, in the form of a function's `passthrough`.
pub(crate) const PARAMETER_PASSTHROUGH: &str = "llvm.passthrough";

/// LLVM's function attributes that are keywords. Any other name in `passthrough` is quoted.
#[rustfmt::skip]
pub(crate) const FUNCTION_KEYWORDS: &[&str] = &[
    "alignstack", "allockind", "allocsize", "alwaysinline", "builtin", "cold", "convergent",
    "coro_elide_safe", "coro_only_destroy_when_complete", "denormal_fpenv",
    "disable_sanitizer_instrumentation", "flatten", "fn_ret_thunk_extern", "hot", "hybrid_patchable",
    "inlinehint", "jumptable", "memory", "minsize", "mustprogress", "naked", "nobuiltin",
    "nocallback", "nocf_check", "nocreateundeforpoison", "nodivergencesource", "noduplicate",
    "nofree", "noimplicitfloat", "noinline", "noipa", "nomerge", "nonlazybind", "nooutline", "noprofile",
    "norecurse", "noredzone", "noreturn", "nosanitize_bounds", "nosanitize_coverage", "nosync",
    "nounwind", "null_pointer_is_valid", "optdebug", "optforfuzzing", "optnone", "optsize",
    "presplitcoroutine", "readnone", "readonly", "returns_twice", "safestack", "sanitize_address",
    "sanitize_alloc_token", "sanitize_hwaddress", "sanitize_memory", "sanitize_memtag",
    "sanitize_numerical_stability", "sanitize_realtime", "sanitize_realtime_blocking",
    "sanitize_thread", "sanitize_type", "shadowcallstack", "skipprofile", "speculatable",
    "speculative_load_hardening", "ssp", "sspreq", "sspstrong", "strictfp", "uwtable",
    "vscale_range", "willreturn", "writeonly",
];

/// LLVM's attributes of parameters and results. In the dialect each has the prefix `llvm.`.
#[rustfmt::skip]
pub(crate) const PARAMETER_KEYWORDS: &[&str] = &[
    "align", "alignstack", "allocalign", "allocptr", "byref", "byval", "captures", "dead_on_return",
    "dead_on_unwind", "dereferenceable", "dereferenceable_or_null", "elementtype", "immarg",
    "inalloca", "initializes", "inreg", "nest", "noalias", "nocapture", "noext", "nofpclass",
    "nofree", "nonnull", "noundef", "preallocated", "range", "readnone", "readonly", "returned",
    "signext", "sret", "swiftasync", "swifterror", "swiftself", "writable", "writeonly", "zeroext",
];
