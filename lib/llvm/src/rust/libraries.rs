//! Links in what the kernels reach of their libraries, and sends panics to the runtime.
//!
//! Most kernels need nothing of `core`'s bitcode but its panics, and opening it takes longer than
//! all the rest. So `oxide_device` has a function `__oxide.replaces.PATH` for each common panic.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;

use super::{
    RustCrates, archive, cpu_features, host_rules, instances, markers, path_in_std, path_of,
};
use crate::edit::{Kind, Linkage, Value};
use crate::{Module, Result};

const REPLACES: &str = "__oxide.replaces.";
const PANIC_HANDLER: &str = "__rustc::rust_begin_unwind";

/// Links in the dependencies' kernels, and what any kernel reaches of them.
pub(super) fn link_dependencies(module: &mut Module, rlibs: &[PathBuf]) -> Result<()> {
    // A later library may call back into an earlier one, but only by a name that is not mangled.
    // The markers of kernels have such names too.
    let is_root = |symbol: Value| match is_mangled(symbol) {
        true => instances::is_request(symbol),
        false => symbol.is_external() && symbol.name() != "main",
    };
    for dependency in users_first(module, rlibs)? {
        prune(module, is_root)?;
        link_module(module, dependency)?;
    }
    Ok(())
}

/// Links in what the kernels' entries reach of `oxide_device` and the standard library.
pub(super) fn link_runtime(module: &mut Module, crates: &RustCrates) -> Result<()> {
    prune(module, is_entry)?;
    cpu_features::remove(module)?;

    let device = archive::modules(module.context(), crates.device)?;
    let offered = device.iter().flat_map(Module::functions).map(Value::name).collect();
    redirect_panics(module, &offered);
    if crates.drop_panic_messages {
        trap_for_panics(module);
    }
    prune(module, is_entry)?;
    if needs_rust_library(module) && crates.drop_panic_messages {
        // Perhaps only the arguments of those panics did.
        module.run_passes("function(sroa),globaldce")?;
    } else if needs_rust_library(module) {
        // `core` will call it, and it calls `core` in turn.
        let ty = module.void_type().function_of(&[module.pointer_type(0)]);
        module.declare_function(&format!("{REPLACES}{PANIC_HANDLER}"), ty);
    }
    device.into_iter().try_for_each(|library| link_module(module, library))?;

    if needs_rust_library(module) {
        link_beside_core(module, crates.core)?;
        trap_for_system_errors(module)?;
        log::info!("linking {}", crates.core.display());
        let core = archive::modules(module.context(), crates.core)?;
        core.into_iter().try_for_each(|library| link_module(module, library))?;
        if crates.drop_panic_messages {
            trap_for_panics(module);
        }
        let handler = module.function(&format!("{REPLACES}{PANIC_HANDLER}"));
        let own = module.functions().into_iter().filter(|&it| path_of(it) == PANIC_HANDLER);
        own.zip(handler).for_each(|(own, handler)| own.replace_uses(handler));
    }
    prune(module, is_entry)
}

/// Links what is wanted of the libraries beside `core`: those functions of `std` that are not the
/// operating system's, and instances of `core`'s generic functions.
///
/// rustc does not compile an `#[inline(never)]` instance again if a library has it, as `std` has
/// the failure of `assert_eq!` for `u32`. Such a symbol ends in that library's name.
fn link_beside_core(module: &mut Module, core: &Path) -> Result<()> {
    let is_wanted = |&it: &Value| {
        let path = path_of(it);
        let is_hosts =
            path.contains("alloc::") || path_in_std(&path).is_some_and(host_rules::is_system);
        it.is_declaration() && is_mangled(it) && !is_hosts
    };
    let wanted = Vec::from_iter(module.functions().into_iter().filter(is_wanted));
    let wants_std = wanted.iter().any(|&it| path_of(it).contains("std::"));
    let wanted = FxHashSet::from_iter(wanted.into_iter().map(Value::name));
    let holds_one = |rlib: &Path| {
        let file = rlib.file_name()?.to_str()?.strip_suffix(".rlib")?;
        let (name, _) = file.strip_prefix("lib")?.split_once('-')?;
        let ending = format!("_{}{name}", name.len());
        Some(name == "std" && wants_std || wanted.iter().any(|symbol| symbol.ends_with(&ending)))
    };
    let files = core.parent().and_then(|folder| folder.read_dir().ok()).into_iter().flatten();
    let rlibs = files.flatten().map(|file| file.path());
    for rlib in BTreeSet::from_iter(rlibs.filter(|rlib| holds_one(rlib) == Some(true))) {
        log::info!("linking {}", rlib.display());
        for library in archive::modules(module.context(), &rlib)? {
            // The rest must stay undefined, to be reported as the host's.
            forget_used(&library);
            library.internalise(|symbol| wanted.contains(&symbol.name()));
            link_module(module, library)?;
        }
    }
    Ok(())
}

/// Formatting any `io::Error` mentions the text of an error code, which `std` copies to the heap.
/// No call in a kernel can have failed with such a code.
fn trap_for_system_errors(module: &mut Module) -> Result<()> {
    let explainers = module.imports().into_iter().filter(|(name, _)| name.ends_with("strerror_r"));
    let calls = Vec::from_iter(explainers.flat_map(|(_, explainer)| explainer.calls()));
    let callers = Vec::from_iter(calls.iter().map(|call| call.function()));
    calls.into_iter().for_each(|call| module.trap_before(call));
    // This drops all that follows a trap. It is kept from the user's code, whose barriers it could merge.
    callers.into_iter().try_for_each(|caller| module.run_passes_on(caller, "simplifycfg"))
}

/// The libraries' modules, each before those whose functions it calls.
fn users_first(module: &Module, rlibs: &[PathBuf]) -> Result<Vec<Module>> {
    let mut waiting = Vec::new();
    for rlib in rlibs {
        for library in archive::modules(module.context(), rlib)? {
            let symbols =
                library.symbols().into_iter().filter(|&it| it.is_external() && is_mangled(it));
            let (uses, defines): (Vec<_>, _) = symbols.partition(|symbol| symbol.is_declaration());
            let [uses, defines] =
                [uses, defines].map(|it| FxHashSet::from_iter(it.into_iter().map(Value::name)));
            waiting.push((library, uses, defines));
        }
    }
    let mut ordered = Vec::new();
    while !waiting.is_empty() {
        let is_unused = |defines| waiting.iter().all(|(_, uses, _)| uses.is_disjoint(defines));
        let next = waiting.iter().position(|(_, _, defines)| is_unused(defines));
        ordered.push(waiting.remove(next.unwrap_or(0)).0);
    }
    Ok(ordered)
}

/// Whether the host uses the symbol.
fn is_entry(symbol: Value) -> bool {
    if symbol.is(Kind::Function) {
        symbol.is_kernel()
    } else {
        markers::is_host_variable(&symbol.name())
    }
}

/// Drops every definition that the `roots` do not reach.
fn prune(module: &mut Module, roots: fn(Value) -> bool) -> Result<()> {
    forget_used(module);
    module.internalise(roots);
    module.run_passes("globaldce")
}

/// `#[used]` is for the host's linker.
fn forget_used(module: &Module) {
    let lists = module.variables().into_iter().filter(|list| list.name().starts_with("llvm."));
    lists.for_each(Value::erase_variable);
}

fn is_mangled(symbol: Value) -> bool {
    rustc_demangle::try_demangle(&symbol.name()).is_ok()
}

fn needs_rust_library(module: &Module) -> bool {
    module.symbols().into_iter().any(|symbol| symbol.is_declaration() && is_mangled(symbol))
}

fn link_module(module: &mut Module, library: Module) -> Result<()> {
    for symbol in library.symbols() {
        if instances::is_request(symbol) {
            // Nothing here need use it, and the library need not export it.
            symbol.set_linkage(Linkage::External);
        } else if !symbol.is_declaration()
            && symbol.is_external()
            && (is_mangled(symbol) || symbol.name().starts_with(REPLACES))
        {
            symbol.set_linkage(Linkage::LinkOnce);
        }
    }
    module.link(library)
}

fn redirect_panics(module: &Module, offered: &FxHashSet<String>) {
    for function in module.functions().into_iter().filter(|it| it.has_attribute("noreturn")) {
        let replacement = match &*path_of(function) {
            // What `panic!("text")` calls before edition 2021.
            "std::panicking::begin_panic::<&str>" => format!("{REPLACES}core::panicking::panic"),
            path if path == "std::process::abort"
                || path.starts_with("std::panicking::begin_panic::") =>
            {
                module.trap_instead_of(function);
                continue;
            }
            path => format!("{REPLACES}{path}"),
        };
        if offered.contains(&replacement) {
            function.replace_uses(module.declare_function(&replacement, function.value_type()));
        }
    }
}

/// Every function of `core` that never returns is a panic, unless it is an instance of a generic
/// one, which may call the user's code, and is defined in the user's crate.
fn trap_for_panics(module: &Module) {
    let is_panic = |&function: &Value| {
        let path = path_of(function);
        path.starts_with("core::panicking::")
            || path.starts_with("core::") && function.is_declaration()
    };
    let panics = module.functions().into_iter().filter(|it| it.has_attribute("noreturn"));
    panics.filter(is_panic).for_each(|panic| module.trap_instead_of(panic));
}
