//! Tells the standard library's items apart, and finds what an `extern` block declares.

use rustc_hir::def::DefKind;
use rustc_middle::middle::exported_symbols::ExportedSymbol;
use rustc_middle::ty::{Instance, TyCtxt};
use rustc_public::CrateDef;
use rustc_public::mir::mono::StaticDef;
use rustc_public::rustc_internal::internal;
use rustc_span::def_id::{CrateNum, DefId};

use crate::errors;
use crate::host_rules::{self, Refusal};

/// The definition's path within its crate, if that crate is `krate`: `panicking::panic`.
pub fn path_in(tcx: TyCtxt<'_>, krate: &str, definition: DefId) -> Option<String> {
    (!definition.is_local() && tcx.crate_name(definition.krate).as_str() == krate).then(|| {
        tcx.def_path(definition).to_string_no_crate_verbose().trim_start_matches(':').to_owned()
    })
}

/// Whether the function asks which features the host's processor has.
pub fn is_feature_probe(tcx: TyCtxt<'_>, definition: DefId) -> bool {
    let path = path_in(tcx, "std_detect", definition).or_else(|| path_in(tcx, "core", definition));
    path.is_some_and(|path| host_rules::is_feature_probe(&path))
}

/// The panic that stands in for a function that harmless code mentions, and that needs a host.
pub fn stand_in_panic(tcx: TyCtxt<'_>, definition: DefId) -> Option<&'static str> {
    // It is called only after a probe has found those features. The processor's own intrinsics are refused.
    if matches!(tcx.def_kind(definition), DefKind::Fn | DefKind::AssocFn)
        && !tcx.codegen_fn_attrs(definition).target_features.is_empty()
        && path_in(tcx, "core", definition).is_none()
    {
        return Some("a kernel cannot call a function that needs features of the host's processor");
    }
    match path_in(tcx, "std", definition)?.as_str() {
        "panicking::catch_unwind::cleanup" => Some("a kernel cannot catch a panic"),
        // Formatting any `io::Error` mentions it, but no call in a kernel fails with such a code.
        path if path.starts_with("sys::") && path.ends_with("::error_string") => {
            Some("a kernel has no operating system to explain this error code")
        }
        _ => None,
    }
}

/// Why a function cannot be called, if it is one by which `std` reaches the operating system.
pub fn refuse_system(tcx: TyCtxt<'_>, definition: DefId) -> Option<Refusal> {
    let path = path_in(tcx, "std", definition).filter(|path| host_rules::is_system(path))?;
    // Small helpers in those modules are often pure; any that is not calls one that is refused.
    (!tcx.cross_crate_inlinable(definition))
        .then(|| Refusal::system(&path, &errors::path(tcx, definition)))
}

/// Whether the crate is part of the standard library.
pub fn is_standard(tcx: TyCtxt<'_>, krate: CrateNum) -> bool {
    tcx.lookup_stability(krate.as_def_id()).is_some()
}

/// The statics that `#[export_name]` names, also in libraries that have only metadata, and so export nothing.
pub fn named_statics(tcx: TyCtxt<'_>) -> Vec<(String, StaticDef)> {
    let mut crates = rustc_public::external_crates();
    let is_linked = |krate| !tcx.crate_dep_kind(krate).macros_only() && !is_standard(tcx, krate);
    crates.retain(|krate| is_linked(internal(tcx, krate.id)));
    crates.push(rustc_public::local_crate());
    let named = |definition: StaticDef| {
        let name = tcx.codegen_fn_attrs(internal(tcx, definition.def_id())).symbol_name?;
        Some((name.to_string(), definition))
    };
    crates.iter().flat_map(|krate| krate.statics()).filter_map(named).collect()
}

/// The functions and statics of all crates that `#[no_mangle]` or `#[export_name]` names.
pub fn exported_symbols(tcx: TyCtxt<'_>) -> impl Iterator<Item = (&str, DefId)> {
    let own = tcx.hir_body_owners().map(|id| id.to_def_id());
    let others =
        tcx.crates(()).iter().flat_map(move |&krate| tcx.exported_non_generic_symbols(krate));
    let others = others.filter_map(|(symbol, _)| match *symbol {
        ExportedSymbol::NonGeneric(id) => Some(id),
        _ => None,
    });
    let is_exported = move |&id: &DefId| {
        matches!(tcx.def_kind(id), DefKind::Fn | DefKind::AssocFn | DefKind::Static { .. })
            && !tcx.is_foreign_item(id)
            && tcx.codegen_fn_attrs(id).contains_extern_indicator()
            && !tcx.generics_of(id).requires_monomorphization(tcx)
    };
    let named = move |id| (tcx.symbol_name(Instance::mono(tcx, id)).name, id);
    others.chain(own).filter(is_exported).map(named)
}
