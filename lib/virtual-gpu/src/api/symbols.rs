//! Finds the C functions by name, for `symbol` and `cuGetProcAddress`.

use std::ffi::c_void;
use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::error::{Code, Result};
use super::ffi::{Out, Text};
use super::properties::DRIVER_VERSION;
use super::{missing, table};
pub use {missing::functions as missing_functions, table::functions};

/// The flag of `cuGetProcAddress` that asks for a `_ptds` or `_ptsz` form.
const PER_THREAD_DEFAULT_STREAM: u64 = 2;

// The values of `CUdriverProcAddressQueryResult`.
const FOUND: u32 = 0;
const SYMBOL_NOT_FOUND: u32 = 1;
const VERSION_NOT_SUFFICIENT: u32 = 2;

/// One version of a function.
pub(super) struct Symbol {
    /// As exported, such as `cuMemAlloc_v2`.
    pub(super) name: &'static str,
    /// The first version of CUDA in which the name without its suffix means this function.
    pub(super) since: i32,
    pub(super) address: *const c_void,
    /// The suffix and the address of the form whose default stream is the thread's own.
    pub(super) per_thread: Option<(&'static str, *const c_void)>,
}

// SAFETY: the pointers are to functions.
unsafe impl Sync for Symbol {}

/// The versions of each function, by its name without suffixes.
static VERSIONS: LazyLock<FxHashMap<&str, Vec<&Symbol>>> = LazyLock::new(|| {
    let mut versions = FxHashMap::<_, Vec<_>>::default();
    for symbol in missing::SYMBOLS.iter().chain(table::SYMBOLS) {
        versions.entry(base_name(symbol.name)).or_default().push(symbol);
    }
    versions
});

fn base_name(name: &str) -> &str {
    name.split_once('_').map_or(name, |(base, _)| base)
}

/// The C function that `liboxide_cuda.so` exports under this exact name, such as `cuMemAlloc_v2`.
pub fn symbol(name: &str) -> Option<*const c_void> {
    VERSIONS.get(base_name(name))?.iter().find_map(|symbol| {
        match name.strip_prefix(symbol.name)? {
            "" => Some(symbol.address),
            rest => {
                symbol.per_thread.filter(|(suffix, _)| *suffix == rest).map(|(_, address)| address)
            }
        }
    })
}

pub(super) fn proc_address(
    name: Text,
    out: Out<*const c_void>,
    version: i32,
    flags: u64,
    status: Out<u32>,
) -> Result<bool> {
    out.set(std::ptr::null())?;
    Code::INVALID_VALUE.unless(version <= DRIVER_VERSION && flags <= PER_THREAD_DEFAULT_STREAM)?;
    let Some(versions) = VERSIONS.get(&*name.text()?) else {
        return status.offer(SYMBOL_NOT_FOUND).map(|()| false);
    };
    let old_enough = versions.iter().filter(|symbol| symbol.since <= version);
    let Some(symbol) = old_enough.max_by_key(|symbol| symbol.since) else {
        return status.offer(VERSION_NOT_SUFFICIENT).map(|()| false);
    };
    let per_thread = symbol.per_thread.filter(|_| flags == PER_THREAD_DEFAULT_STREAM);
    out.set(per_thread.map_or(symbol.address, |(_, address)| address))?;
    status.offer(FOUND).map(|()| true)
}

#[test]
fn only_exact_names_are_symbols() {
    let forms =
        ["cuMemcpyHtoD", "cuMemcpyHtoD_v2", "cuMemcpyHtoD_v2_ptds"].map(|it| symbol(it).unwrap());
    assert!(forms[0] != forms[1] && forms[1] != forms[2]);
    assert!(symbol("cuGraphLaunch_ptsz").is_some());
    for name in ["", "cuMemcpyHtoD_v3", "cuMemcpyHtoD_ptds", "cuMemcpyHtoD_v2_ptsz", "cuInit_"] {
        assert_eq!(symbol(name), None, "{name}");
    }
}
