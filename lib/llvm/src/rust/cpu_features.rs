//! Answers that the host's processor has no optional feature, and drops the code that needs one.
//!
//! Crates such as `half` and `sha2` probe for features at run time, and have portable code too.

use super::host_rules::is_feature_probe;
use super::path_of;
use crate::edit::{Linkage, Value};
use crate::{Module, Result};

/// Where the standard library remembers its probe's answer. Zeros say that it has not asked yet.
const CACHE: &str = "std_detect::detect::cache::CACHE";

/// Takes the place of such a function where its address is taken.
const STAND_IN: &str =
    "define void @__oxide_host_features() { call void @llvm.trap() unreachable }";

pub(super) fn remove(module: &mut Module) -> Result<()> {
    // The user's flags may give every function some features.
    let entry = module.functions().into_iter().find(|it| it.name().contains("__oxide_entry"));
    let baseline = entry.map(features).unwrap_or_default();
    let mut dropped = Vec::new();
    for function in module.functions() {
        let path = path_of(function);
        let is_standard = path.starts_with("std_detect::") || path.starts_with("core::");
        // A dependency's optimised bitcode may hold the bare instruction.
        if is_standard && is_feature_probe(&path) || path == "llvm.x86.xgetbv" {
            function.calls().into_iter().for_each(Value::replace_with_zeros);
        } else if !path.starts_with("core::")
            && features(function).iter().any(|it| !baseline.contains(it))
        {
            for call in function.calls() {
                module.trap_before(call);
                call.replace_with_zeros();
            }
            dropped.extend(function.is_used().then(|| function.name()));
        }
    }
    let probes = module
        .instructions()
        .into_iter()
        .filter(|it| it.assembly().is_some_and(|it| is_feature_probe(&it)));
    probes.for_each(Value::replace_with_zeros);
    for cache in
        module.variables().into_iter().filter(|&it| it.is_declaration() && path_of(it) == CACHE)
    {
        cache.set_initialiser(cache.value_type().zeros());
        cache.set_linkage(Linkage::Internal);
    }

    if !dropped.is_empty() {
        let stand_in = module.context().parse(STAND_IN.as_bytes(), "<stand-in>")?;
        stand_in.take_target_of(module);
        module.link(stand_in)?;
        let stand_in = module.function("__oxide_host_features");
        let dropped = dropped.iter().filter_map(|name| module.function(name));
        dropped.for_each(|function| stand_in.into_iter().for_each(|it| function.replace_uses(it)));
    }
    Ok(())
}

/// Those that are turned on, such as `+avx2`.
fn features(function: Value) -> Vec<String> {
    let list = function.string_attribute("target-features").unwrap_or_default();
    list.split(',').filter(|feature| feature.starts_with('+')).map(String::from).collect()
}
