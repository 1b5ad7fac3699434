//! What the macros leave in a crate for the front ends to find its kernels by.
//!
//! `oxide-llvm` compiles this file too. It must use nothing but `std`.

use std::collections::HashMap;

/// Starts the symbol of a static that holds a kernel's descriptor. Then comes the kernel's name, and
/// in a whole program a dot and its origin.
pub(crate) const STATIC_PREFIX: &str = "__oxide.kernel.";

/// Whether the symbol is that of a static which the host sets and reads, and so must be kept.
pub(crate) fn is_host_variable(symbol: &str) -> bool {
    ["__oxide.constant.", "__oxide.global."].iter().any(|prefix| symbol.starts_with(prefix))
}

/// The crate and the name of the generic function that is instantiated for each instance of a kernel
/// that host code asks for. It returns a constant that starts with the address of a descriptor, a
/// `TypeId`, the function that gives that type's name, and the `&str` that the kernel's name starts with.
pub(crate) const INSTANCE_FUNCTION: [&str; 2] = ["oxide_host", "__oxide_instance"];

/// The numbers of a descriptor that say how the kernel must be launched.
pub(crate) type Shape = [u32; 8];

/// The name of each kernel, given what follows [`STATIC_PREFIX`]. Only those that would be the same
/// keep their origins.
pub(crate) fn kernel_names(markers: &[String]) -> Vec<String> {
    fn plain(marker: &str) -> &str {
        marker.split_once('.').map_or(marker, |(name, _)| name)
    }
    let mut counts = HashMap::<&str, usize>::new();
    markers.iter().for_each(|marker| *counts.entry(plain(marker)).or_default() += 1);
    let name = |marker: &String| match counts[plain(marker)] {
        1 => plain(marker).to_owned(),
        _ => marker.clone(),
    };
    markers.iter().map(name).collect()
}

/// The kernel's attributes, and their numbers.
pub(crate) fn shape_attributes(shape: &Shape) -> impl Iterator<Item = (&'static str, Vec<u32>)> {
    let (cluster, block) = (&shape[2..5], &shape[5..]);
    // PTX allows no bound beside an exact size.
    let max_threads = if block[0] == 0 { shape[0] } else { 0 };
    let attributes = [
        ("nvvm.maxntid", vec![max_threads, 1, 1]),
        ("nvvm.minctasm", vec![shape[1]]),
        ("nvvm.cluster_dim", cluster.to_vec()),
        ("nvvm.reqntid", block.to_vec()),
    ];
    attributes.into_iter().filter(|(_, numbers)| numbers[0] != 0)
}
