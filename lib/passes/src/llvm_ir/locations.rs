//! Finds the line of the user's source that an op came from.

use oxide_ir::{Diagnostic, Ir, Loc, LocKind, Op, Position};

/// Parts of the paths of the device crate and Rust's own library, whose lines help nobody.
const DEVICE_PATHS: [&str; 2] = ["oxide_device/", "lib/device/src/"];
const RUST_PATHS: [&str; 5] =
    ["/rustc/", "library/core/", "library/alloc/", "library/std/", "library/std_detect/"];

/// How much of a call-site location is looked at. Its shared parts could make it endless.
const MAX_LOCATION_PARTS: usize = 1024;

pub fn is_library(file: &str) -> bool {
    is_device_crate(file) || RUST_PATHS.iter().any(|part| file.contains(part))
}

pub fn is_device_crate(file: &str) -> bool {
    DEVICE_PATHS.iter().any(|part| file.contains(part))
}

/// The places in a chain of call sites, from the outermost caller in.
pub fn frames(loc: Loc) -> Vec<Position> {
    let (mut frames, mut pending) = (Vec::new(), vec![loc]);
    for _ in 0..MAX_LOCATION_PARTS {
        let Some(loc) = pending.pop() else { break };
        match loc.kind() {
            LocKind::CallSite { callee, caller } => pending.extend([callee, caller]),
            LocKind::Named { child, .. } => pending.push(child),
            _ => frames.extend(loc.position()),
        }
    }
    frames
}

/// The innermost of those places that is in the user's code, or else the outermost.
pub fn user_location(loc: Loc) -> Loc {
    let mut frames = frames(loc);
    frames.retain(|at| at.line != 0);
    let own = frames.iter().rfind(|at| !is_library(at.file)).or(frames.first());
    own.map_or(Loc::UNKNOWN, |at| Loc::file(at.file, at.line, at.column))
}

/// An error at the user's line for an op, or else at its function.
pub fn error_at(ir: &Ir, op: Op, message: impl Into<String>) -> Diagnostic {
    let mut places =
        [op, super::enclosing_symbol(ir, op)].map(|it| user_location(it.loc(ir))).into_iter();
    Diagnostic::error(places.find(|&loc| loc != Loc::UNKNOWN).unwrap_or_default(), message)
}
