//! The tool's side: loads a plugin, and wraps each of its passes as one of the tool's own.

use crate::protocol::{
    ENTRY_POINT, EntryPoint, VERSION, read_diagnostic, read_module, read_report, write_module,
};
use oxide_ir::{Diagnostic, Loc, Module, Registry, intern};
use oxide_passes::{Pass, Report, Scope};
use serde_json::{Value as Json, json};
use std::error::Error;
use std::ffi::c_void;
use std::path::Path;

/// Why a file could not be used as a plugin.
#[derive(Debug, thiserror::Error)]
#[error("cannot load the plugin '{path}': {reason}")]
pub struct LoadError {
    path: String,
    reason: String,
}

/// The passes of the plugin at `path`, which stays loaded until the process ends. The IR that they
/// return is read with `registry`.
///
/// Loading a library runs its code, so load only what you would run.
pub fn load(path: &Path, registry: &Registry) -> Result<Vec<&'static Pass>, LoadError> {
    let passes = open(path).and_then(|entry| {
        let reply = call(entry, &json!({}))?;
        let wrapped =
            |passes: &Vec<Json>| passes.iter().map(|pass| wrap(entry, pass, registry)).collect();
        reply["passes"].as_array().and_then(wrapped).ok_or("it does not list its passes".into())
    });
    passes.map_err(|reason| LoadError { path: path.display().to_string(), reason })
}

fn open(path: &Path) -> Result<EntryPoint, String> {
    // The loader would look for a bare name on its own search path, not in this folder.
    let path = path.canonicalize().map_err(|error| error.to_string())?;
    // SAFETY: the user named this library as code to run.
    let library = unsafe { libloading::Library::new(&path) }.map_err(|error| {
        let cause = error.source().map_or_else(|| error.to_string(), ToString::to_string);
        format!("it is not a shared library that loads here ({cause})")
    })?;
    let library = Box::leak(Box::new(library));
    // SAFETY: every version of the protocol gives this symbol this type, and the library is never unloaded.
    let entry = unsafe { library.get::<EntryPoint>(ENTRY_POINT) };
    let advice = "a plugin is a cdylib that calls oxide_plugin::export_passes!";
    entry.map(|entry| *entry).map_err(|_| format!("it does not export '{ENTRY_POINT}'; {advice}"))
}

fn call(entry: EntryPoint, request: &Json) -> Result<Json, String> {
    unsafe extern "C" fn receive(state: *mut c_void, text: *const u8, length: usize) {
        if length > 0 {
            // SAFETY: `state` is the vector that `call` lends, and the plugin lends `length` bytes.
            unsafe { (*state.cast::<Vec<u8>>()).extend(std::slice::from_raw_parts(text, length)) };
        }
    }
    let (request, mut reply) = (request.to_string(), Vec::<u8>::new());
    // SAFETY: the request and the vector outlive the call, as the protocol asks.
    let version = unsafe {
        entry(VERSION, request.as_ptr(), request.len(), receive, (&raw mut reply).cast())
    };
    if version != VERSION {
        return Err(format!(
            "it speaks version {version} of the plugin protocol and this tool version {VERSION}; \
             build it again with this tool's release of oxide-plugin"
        ));
    }
    serde_json::from_slice(&reply).map_err(|error| format!("its reply is not JSON ({error})"))
}

fn wrap(entry: EntryPoint, pass: &Json, registry: &Registry) -> Option<&'static Pass> {
    let (name, summary) = (intern(pass["name"].as_str()?), intern(pass["summary"].as_str()?));
    let scope = if pass["scope"] == "function" { Scope::Function } else { Scope::Module };
    let registry = registry.clone();
    let run = move |module: &mut Module, pipeline: &str| {
        let blame = format!("in the plugin's pass '{name}'");
        run(entry, &registry, module, pipeline)
            .map_err(|error| error.with_note(Loc::UNKNOWN, blame))
    };
    Some(Box::leak(Box::new(Pass::external(name, summary, scope, Box::leak(Box::new(run))))))
}

fn run(
    entry: EntryPoint,
    registry: &Registry,
    module: &mut Module,
    pipeline: &str,
) -> Result<Vec<Report>, Diagnostic> {
    let request = json!({"pipeline": pipeline, "ir": write_module(module)});
    let reply = call(entry, &request).map_err(|reason| Diagnostic::error(Loc::UNKNOWN, reason))?;
    let Some(text) = reply["ir"].as_str() else {
        let unexplained = || Diagnostic::error(Loc::UNKNOWN, "the plugin returned no IR");
        return Err(read_diagnostic(&reply["error"]).unwrap_or_else(unexplained));
    };
    *module = read_module(text, registry)?;
    Ok(reply["reports"].as_array().into_iter().flatten().filter_map(read_report).collect())
}
