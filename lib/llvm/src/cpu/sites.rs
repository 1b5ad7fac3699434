//! Replaces what only a GPU can do, and numbers each place so that the runtime can name its line.

use oxide_simt::Location;
use oxide_simt::abi::{Operation, Site};
use rustc_hash::{FxHashMap, FxHashSet};

use super::intrinsics::{self, Meaning};
use super::runtime_calls;
use crate::Module;
use crate::edit::{Helpers, Kind, Value, is_device_crate, is_library};

/// Calls that end a program, with what to say of each.
const TRAPS: [(&str, &str); 4] = [
    ("llvm.trap", "reached a trap"),
    ("llvm.debugtrap", "reached a trap"),
    ("llvm.ubsantrap", "reached a trap"),
    ("abort", "called `abort`"),
];

#[derive(Default)]
pub(super) struct Sites {
    pub(super) list: Vec<Site>,
    pub(super) any_wait: bool,
    numbers: FxHashMap<(String, Vec<Location>), usize>,
}

fn meaning(call: Value) -> Option<Meaning> {
    let Some(name) = intrinsics::name_of(call) else { return runtime_calls::lookup(call) };
    let refusal = || format!("`llvm.nvvm.{}` cannot run on the CPU", name.escape_debug());
    intrinsics::lookup(&name).or_else(|| Some(Meaning::stop(&refusal(), Operation::Unsupported)))
}

fn trap_message(call: Value) -> Option<&'static str> {
    let callee = Some(call.callee()).filter(|callee| callee.is(Kind::Function))?.name();
    TRAPS.into_iter().find(|(name, _)| callee == *name).map(|(_, message)| message)
}

/// Marks the library functions that hold a site, or reach one, to be inlined. Each call of
/// `sync_threads` then is a barrier of its own, with the user's line.
pub(super) fn inline_library_wrappers(module: &Module) {
    let is_site = |&call: &Value| meaning(call).is_some_and(|meaning| meaning.site.is_some());
    let calls = module.instructions().into_iter().filter(|it| it.is(Kind::Call));
    let (sites, mut traps): (Vec<_>, Vec<_>) = calls.partition(is_site);
    inline_callers(sites, is_library);
    // Once panics are traps most of `core` reaches one, and inlining it all would never end.
    traps.retain(|&call| trap_message(call).is_some());
    inline_callers(traps, is_device_crate);
}

/// Marks the functions that lead to these calls, for as long as they are in such files.
fn inline_callers(mut calls: Vec<Value>, is_wrapper_file: fn(&str) -> bool) {
    let mut seen = FxHashSet::default();
    while let Some(call) = calls.pop() {
        let function = call.function();
        if seen.insert(function) && function.file().is_some_and(|file| is_wrapper_file(&file)) {
            function.remove_attribute("noinline");
            function.add_attribute("alwaysinline", "");
            calls.extend(function.calls());
        }
    }
}

pub(super) fn lower(module: &Module, helpers: &mut Helpers) -> Sites {
    let mut sites = Sites::default();
    for call in module.instructions().into_iter().filter(|instruction| instruction.is(Kind::Call)) {
        let trap = || Some(Meaning::stop(trap_message(call)?, Operation::Trap));
        let Some(meaning) = meaning(call).or_else(trap) else { continue };
        let mut args = call.inputs();
        let mut body = meaning.body;
        if let Some((name, operation)) = meaning.site {
            body = format!("%site = freeze i32 %a{}\n{body}", args.len());
            args.push(module.int(32, sites.add(call, name, operation) as u64));
        }
        sites.any_wait |= ["@__oxide_barrier", "@__oxide_request", "@__oxide_yield"]
            .iter()
            .any(|hook| body.contains(hook));
        helpers.replace(call, &args, body);
    }
    sites
}

impl Sites {
    /// Copies that an optimiser has made of one place in the source share its number.
    pub(super) fn add(&mut self, call: Value, name: String, operation: Operation) -> usize {
        let (locations, next) = (call.locations(), self.list.len());
        let number = match locations.is_empty() {
            true => next,
            false => *self.numbers.entry((name.clone(), locations)).or_insert(next),
        };
        if number == next || self.list[number].operation != operation {
            self.list.push(Site { location: call.user_location(), name, operation });
            return next;
        }
        number
    }
}
