//! The plugin's side: answers a request with its own copy of the parser and the pass manager.

use crate::protocol::{Reply, VERSION, read_module, write_diagnostic, write_module, write_report};
use oxide_ir::{Diagnostic, Loc};
use oxide_passes::{Pass, Pipeline, Report, Runner, Scope};
use serde_json::{Value as Json, json};
use std::ffi::c_void;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// The body of a plugin's entry point.
///
/// # Safety
///
/// If `version` is this side's, `request` must point to `length` bytes, and `reply` must accept
/// `state` with a text that lasts only for the call.
pub unsafe fn serve(
    passes: &[&'static Pass],
    version: u32,
    request: *const u8,
    length: usize,
    reply: Reply,
    state: *mut c_void,
) -> u32 {
    if version == VERSION {
        // SAFETY: the caller lends that many bytes.
        let request = unsafe { std::slice::from_raw_parts(request, length) };
        // A panic must not unwind into the tool.
        let answer = catch_unwind(AssertUnwindSafe(|| answer(passes, request)));
        let answer =
            answer.unwrap_or_else(|_| Err(Diagnostic::crash("the plugin's pass panicked")));
        let text =
            answer.unwrap_or_else(|error| json!({"error": write_diagnostic(&error)})).to_string();
        // SAFETY: the caller gave `reply` for this `state`, and `text` outlives the call.
        unsafe { reply(state, text.as_ptr(), text.len()) };
    }
    VERSION
}

fn answer(passes: &[&'static Pass], request: &[u8]) -> Result<Json, Diagnostic> {
    let request: Json = serde_json::from_slice(request).map_err(error)?;
    let (Some(pipeline), Some(text)) = (request["pipeline"].as_str(), request["ir"].as_str())
    else {
        return Ok(json!({"passes": passes.iter().map(|pass| describe(pass)).collect::<Json>()}));
    };
    let pipeline = Pipeline::parse(pipeline, passes).map_err(error)?;
    let registry = oxide_dialects::registry();
    let mut module = read_module(text, &registry)?;
    let mut reports: Vec<Report> = Vec::new();
    Runner::new(&registry, &mut reports).run(&pipeline, &mut module)?;
    Ok(
        json!({"ir": write_module(&module), "reports": reports.iter().map(write_report).collect::<Json>()}),
    )
}

fn describe(pass: &Pass) -> Json {
    let scope = if pass.scope == Scope::Function { "function" } else { "module" };
    json!({"name": pass.name, "summary": pass.summary, "scope": scope})
}

fn error(message: impl ToString) -> Diagnostic {
    Diagnostic::error(Loc::UNKNOWN, message.to_string())
}
