//! The dialect's attributes, and the properties that several ops share.

use super::Verdict;
use oxide_ir::{Attr, AttrKind, BigInt, ParamDef, Prop, PropKind, Type, ensure};

/// An instruction's or symbol's LLVM metadata: a dictionary from kind to node.
///
/// A node is an array of strings, numbers, symbols, nodes and `unit` (null). A distinct node is
/// `{id = 1, operands = […]}`, in which `{id = 1}` stands for the node itself.
pub const METADATA: &str = "llvm.metadata";
/// The metadata that an intrinsic takes: pairs of a position among its arguments and a node.
pub const METADATA_OPERANDS: &str = "llvm.metadata_operands";
/// An array of LLVM's flags for which the op has no property, such as `"samesign"`.
pub const FLAGS: &str = "llvm.flags";

/// A bit of `overflowFlags`.
pub const NSW: i32 = 1;
/// A bit of `overflowFlags`.
pub const NUW: i32 = 2;
/// Bits of `noWrapFlags`, which include [`NUSW`].
pub const INBOUNDS: i32 = 3;
/// A bit of `noWrapFlags`.
pub const NUSW: i32 = 2;
/// A bit of `noWrapFlags`.
pub const POINTER_NUW: i32 = 4;

macro_rules! conventions {
    ($($name:literal $spelling:literal,)*) => {
        /// Each calling convention's name here, and in LLVM IR.
        pub const CALLING_CONVENTIONS: &[(&str, &str)] = &[$(($name, $spelling)),*];
        const CONVENTION_NAMES: &[&str] = &[$($name),*];
    };
}

conventions! {
    "ccc" "ccc", "fastcc" "fastcc", "coldcc" "coldcc", "cc_10" "ghccc", "cc_11" "cc11",
    "anyregcc" "anyregcc", "preserve_mostcc" "preserve_mostcc", "preserve_allcc" "preserve_allcc",
    "swiftcc" "swiftcc", "cxx_fast_tlscc" "cxx_fast_tlscc", "tailcc" "tailcc",
    "cfguard_checkcc" "cfguard_checkcc", "swifttailcc" "swifttailcc",
    "x86_stdcallcc" "x86_stdcallcc", "x86_fastcallcc" "x86_fastcallcc", "arm_apcscc" "arm_apcscc",
    "arm_aapcscc" "arm_aapcscc", "arm_aapcs_vfpcc" "arm_aapcs_vfpcc",
    "msp430_intrcc" "msp430_intrcc", "x86_thiscallcc" "x86_thiscallcc",
    "ptx_kernelcc" "ptx_kernel", "ptx_devicecc" "ptx_device", "spir_funccc" "spir_func",
    "spir_kernelcc" "spir_kernel", "intel_ocl_bicc" "intel_ocl_bicc",
    "x86_64_sysvcc" "x86_64_sysvcc", "win64cc" "win64cc", "x86_vectorcallcc" "x86_vectorcallcc",
    "hhvmcc" "hhvmcc", "hhvm_ccc" "hhvm_ccc", "x86_intrcc" "x86_intrcc", "avr_intrcc" "avr_intrcc",
    "avr_builtincc" "cc86", "amdgpu_vscc" "amdgpu_vs", "amdgpu_gscc" "amdgpu_gs",
    "amdgpu_cscc" "amdgpu_cs", "amdgpu_kernelcc" "amdgpu_kernel", "x86_regcallcc" "x86_regcallcc",
    "amdgpu_hscc" "amdgpu_hs", "msp430_builtincc" "cc94", "amdgpu_lscc" "amdgpu_ls",
    "amdgpu_escc" "amdgpu_es", "aarch64_vectorcallcc" "aarch64_vector_pcs",
    "aarch64_sve_vectorcallcc" "aarch64_sve_vector_pcs", "wasm_emscripten_invokecc" "cc99",
    "amdgpu_gfxcc" "amdgpu_gfx", "m68k_intrcc" "cc101",
}

#[rustfmt::skip]
const LINKAGES: &[&str] = &[
    "private", "internal", "available_externally", "linkonce", "weak", "common", "appending",
    "extern_weak", "linkonce_odr", "weak_odr", "external",
];
const TAIL_KINDS: &[&str] = &["none", "notail", "musttail", "tail"];
const FASTMATH_FLAGS: &[&str] = &["nnan", "ninf", "nsz", "arcp", "contract", "afn", "reassoc"];
const ACCESSES: &[&str] = &["none", "read", "write", "readwrite"];

pub(super) const DECLARED: &[&ParamDef] = &[
    &ParamDef::new("llvm.linkage", "How a symbol is linked.", |words| one_of(words, LINKAGES)),
    &ParamDef::new("llvm.cconv", "A calling convention.", |words| one_of(words, CONVENTION_NAMES)),
    &ParamDef::new("llvm.tailcallkind", "Whether a call may reuse its caller's frame.", |words| {
        one_of(words, TAIL_KINDS)
    }),
    &super::block_address::TAG_ATTR,
    &super::block_address::ADDRESS_ATTR,
    &super::module_level::FLAG_ATTR,
    &ParamDef::new("llvm.fastmath", "What a float op may assume.", read_fastmath),
    &ParamDef::new("llvm.constant_range", "`<i32, 0, 8>`: the integers from 0 to 7.", |params| {
        ensure!(range_parts(params).is_some(), "expected an integer type and two integers");
        Ok(())
    }),
    &ParamDef::new("llvm.dereferenceable", "How many bytes a pointer may read.", |params| {
        let bytes = Attr::find_named(params, "bytes").and_then(Attr::as_u64);
        ensure!(bytes.is_some(), "expected 'bytes = N'");
        Ok(())
    }),
    &ParamDef::new("llvm.memory_effects", "The memory that a function may touch.", |params| {
        let is_access = |param: &Attr| match param.kind() {
            AttrKind::Named(_, access) => {
                access.as_keyword().is_some_and(|a| ACCESSES.contains(&a))
            }
            _ => false,
        };
        ensure!(params.iter().all(is_access), "expected 'place = {}'", ACCESSES.join("|"));
        Ok(())
    }),
];

/// Checks that the parameters are one of `cases`, which may be quoted.
pub(crate) fn one_of(params: &mut [Attr], cases: &[&str]) -> Verdict {
    let word = params.first().and_then(|word| word.as_keyword().or(word.as_str()));
    match (word.filter(|word| cases.contains(word)), params) {
        (Some(word), [only]) => *only = Attr::keyword(word),
        _ => return Err(format!("expected one of {}", cases.join(", "))),
    }
    Ok(())
}

fn read_fastmath(params: &mut Vec<Attr>) -> Verdict {
    let words: Vec<&str> = params.iter().map(|word| word.as_keyword().unwrap_or("")).collect();
    let is_known = |word: &&str| FASTMATH_FLAGS.contains(word) || ["none", "fast"].contains(word);
    ensure!(
        !words.is_empty() && words.iter().all(is_known),
        "expected none, fast, or any of {}",
        FASTMATH_FLAGS.join(", ")
    );
    *params = fastmath_words(&words);
    Ok(())
}

pub(super) fn fastmath_words(words: &[&str]) -> Vec<Attr> {
    let is_set = |flag: &&str| words.contains(flag) || words.contains(&"fast");
    let set: Vec<Attr> = FASTMATH_FLAGS.iter().copied().filter(is_set).map(Attr::keyword).collect();
    match set.len() {
        0 => vec![Attr::keyword("none")],
        all if all == FASTMATH_FLAGS.len() => vec![Attr::keyword("fast")],
        _ => set,
    }
}

/// The type, first value and end of a `#llvm.constant_range`.
pub fn constant_range(attr: Attr) -> Option<(Type, &'static BigInt, &'static BigInt)> {
    range_parts(attr.params_of("llvm.constant_range")?)
}

fn range_parts(params: &[Attr]) -> Option<(Type, &'static BigInt, &'static BigInt)> {
    let [ty, low, end] = params else { return None };
    Some((ty.as_type().filter(|ty| ty.is_signless())?, low.as_int()?, end.as_int()?))
}

/// An attribute that is made once, since each new op is compared with its properties' defaults.
macro_rules! once {
    ($attr:expr) => {
        || {
            static ATTR: std::sync::LazyLock<Attr> = std::sync::LazyLock::new(|| $attr);
            *ATTR
        }
    };
}

macro_rules! word {
    ($attr:literal, $word:literal) => {
        once!(Attr::dialect($attr, [Attr::keyword($word)]))
    };
}

pub(super) const ZERO_I32: fn() -> Attr = once!(Attr::i32(0));
pub(super) const ZERO_I64: fn() -> Attr = once!(Attr::i64(0));

pub(super) const fn flag(name: &'static str, keyword: &'static str) -> Prop {
    Prop::optional(name, PropKind::Flag(keyword))
}

pub(super) const fn cases(cases: &'static [&'static str]) -> PropKind {
    PropKind::Enum { cases, width: 64, quoted: false }
}

pub(super) const fn tail_kind(name: &'static str) -> Prop {
    let kind = PropKind::DialectEnum { attr: "llvm.tailcallkind", cases: TAIL_KINDS };
    Prop::defaulted(name, kind, word!("llvm.tailcallkind", "none"))
}

pub(super) const LINKAGE: Prop = Prop::defaulted(
    "linkage",
    PropKind::DialectEnum { attr: "llvm.linkage", cases: LINKAGES },
    word!("llvm.linkage", "external"),
);
pub(super) const CONVENTION: Prop = Prop::defaulted(
    "CConv",
    PropKind::DialectEnum { attr: "llvm.cconv", cases: CONVENTION_NAMES },
    word!("llvm.cconv", "ccc"),
);
pub(super) const FASTMATH: Prop = Prop::defaulted(
    "fastmathFlags",
    PropKind::DialectFlags { attr: "llvm.fastmath", keyword: "fastmath" },
    word!("llvm.fastmath", "none"),
);
pub(super) const OVERFLOW: Prop = Prop::defaulted(
    "overflowFlags",
    PropKind::Bits { cases: &[("nsw", NSW as i64), ("nuw", NUW as i64)], keyword: "overflow" },
    ZERO_I32,
);
pub(super) const DEREFERENCEABLE: Prop = Prop::optional(
    "dereferenceable",
    PropKind::DialectFlags { attr: "llvm.dereferenceable", keyword: "dereferenceable" },
);
pub(super) const ALIGNMENT: Prop = Prop::optional("alignment", PropKind::Int(64));
pub(super) const ARRAY: PropKind = PropKind::Other("an array", |attr| attr.as_array().is_some());
const DICTIONARIES: PropKind = PropKind::Other("an array of dictionaries", |attr| {
    attr.as_array().is_some_and(|items| items.iter().all(|item| item.as_dict().is_some()))
});
pub(super) const ARG_ATTRS: Prop = Prop::optional("arg_attrs", DICTIONARIES);
pub(super) const RES_ATTRS: Prop = Prop::optional("res_attrs", DICTIONARIES);
pub(super) const BUNDLE_SIZES: Prop =
    Prop::defaulted("op_bundle_sizes", PropKind::Ints(32), once!(Attr::int_array(Type::i32(), [])));
pub(super) const BUNDLE_TAGS: Prop = Prop::optional("op_bundle_tags", ARRAY);
