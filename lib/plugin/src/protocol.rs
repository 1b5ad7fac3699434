//! The exchange between a tool and a plugin, which may be written in any language:
//!
//! ```c
//! uint32_t oxide_pass_plugin(uint32_t version, const char *request, size_t length,
//!                            void (*reply)(void *state, const char *text, size_t length), void *state);
//! ```
//!
//! The function returns the version that it speaks. If that is the one asked for, it first calls
//! `reply` once, with `state`. Requests and replies are JSON:
//!
//! | Request | Reply |
//! |---|---|
//! | `{}` | `{"passes": [{"name", "summary", "scope": "function" or "module"}]}` |
//! | `{"pipeline", "ir"}` | `{"ir", "reports": [report]}`, or `{"error": diagnostic}` |
//!
//! A report is `{"line"}`, `{"count", "amount"}` or a diagnostic, which is
//! `{"severity", "message", "at": [file, line, column] or null, "notes": [{"message", "at"}]}`.
//! An error with `"crash": true` makes the tool write a reproducer.

use oxide_ir::{Diagnostic, Loc, Module, Registry, Severity, intern, verify};
use oxide_parser::{ParseOptions, PrintOptions, Source, parse, print};
use oxide_passes::Report;
use serde_json::{Value as Json, json};
use std::ffi::c_void;

pub(crate) const VERSION: u32 = 1;
pub(crate) const ENTRY_POINT: &str = "oxide_pass_plugin";

pub type Reply = unsafe extern "C" fn(*mut c_void, *const u8, usize);
pub(crate) type EntryPoint = unsafe extern "C" fn(u32, *const u8, usize, Reply, *mut c_void) -> u32;

/// The generic form, since either side may have dialects that the other lacks.
pub(crate) fn write_module(module: &Module) -> String {
    print(&module.ir, module.root, PrintOptions::default().generic(true).locations(true))
}

pub(crate) fn read_module(text: &str, registry: &Registry) -> Result<Module, Diagnostic> {
    let options = ParseOptions::default().allow_unregistered(true);
    let module = parse(&Source::new("<plugin>", text), registry, options);
    let verified = module.and_then(|module| verify(&module.ir, module.root).map(|()| module));
    verified.map_err(|mut errors| errors.remove(0))
}

pub(crate) fn write_report(report: &Report) -> Json {
    match report {
        Report::Count(what, amount) => json!({"count": what, "amount": amount}),
        Report::Diagnostic(diagnostic) => write_diagnostic(diagnostic),
        Report::Line(line) => json!({"line": line}),
        _ => Json::Null,
    }
}

pub(crate) fn read_report(report: &Json) -> Option<Report> {
    Some(match (report["line"].as_str(), report["count"].as_str()) {
        (Some(line), _) => Report::Line(line.to_owned()),
        (_, Some(what)) => Report::Count(intern(what), report["amount"].as_u64()?.try_into().ok()?),
        _ => Report::Diagnostic(read_diagnostic(report)?),
    })
}

pub(crate) fn write_diagnostic(diagnostic: &Diagnostic) -> Json {
    let located = |loc: Loc, message: &str| json!({"message": message, "at": loc.position().map(|at| json!([at.file, at.line, at.column]))});
    let mut json = located(diagnostic.loc, &diagnostic.message);
    json["severity"] = diagnostic.severity.to_string().into();
    json["notes"] = diagnostic.notes.iter().map(|(loc, note)| located(*loc, note)).collect();
    json["crash"] = diagnostic.is_crash.into();
    json
}

pub(crate) fn read_diagnostic(json: &Json) -> Option<Diagnostic> {
    let located = |json: &Json| {
        let number = |index: usize| json["at"][index].as_u64()?.try_into().ok();
        let loc = || Some(Loc::file(json["at"][0].as_str()?, number(1)?, number(2)?));
        Some((loc().unwrap_or_default(), json["message"].as_str()?.to_owned()))
    };
    let severity = match json["severity"].as_str() {
        Some("remark") => Severity::Remark,
        Some("warning") => Severity::Warning,
        _ => Severity::Error,
    };
    let (loc, message) = located(json)?;
    let mut diagnostic = Diagnostic::new(severity, loc, message);
    diagnostic.notes.extend(json["notes"].as_array().into_iter().flatten().filter_map(located));
    diagnostic.is_crash = json["crash"] == true;
    Some(diagnostic)
}
