//! The name of an instance of a generic kernel. `oxide-llvm` and `oxide_host` have this file too.

/// A closure's `TypeId` counts the `impl`s ahead of it, which `cfg(oxide)` can change. Its type's name
/// does not, so with both, such a change cannot give one closure the kernel of another.
pub(crate) fn instance_name(prefix: &str, type_id: u128, type_name: &str) -> String {
    const FNV_PRIME: u128 = (1 << 88) + 0x13b;
    let hash = type_name
        .bytes()
        .fold(type_id, |hash, byte| (hash ^ u128::from(byte)).wrapping_mul(FNV_PRIME));
    format!("{prefix}{hash:032x}")
}
