//! Replaces what only a GPU can do, and numbers each place so that the runtime can name its line.

use oxide_runtime::Location;
use oxide_runtime::abi::{Operation, Site};
use rustc_hash::{FxHashMap, FxHashSet};

use super::intrinsics::{self, Meaning};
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

/// The intrinsic's name after `llvm.nvvm.`, if this is a call of one.
fn nvvm_name(call: Value) -> Option<String> {
    call.callee().name().strip_prefix("llvm.nvvm.").map(str::to_owned)
}

fn trap_message(call: Value) -> Option<&'static str> {
    let callee = Some(call.callee()).filter(|callee| callee.is(Kind::Function))?.name();
    TRAPS.into_iter().find(|(name, _)| callee == *name).map(|(_, message)| message)
}

/// Marks the library functions that hold a site, or reach one, to be inlined. Each call of
/// `sync_threads` then is a barrier of its own, with the user's line.
pub(super) fn inline_library_wrappers(module: &Module) {
    let is_site = |&call: &Value| {
        call.assembly().is_some()
            || nvvm_name(call).is_some_and(|name| intrinsics::lookup(&name, call).site.is_some())
    };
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

/// Inline assembly is PTX in a kernel, and the host's in any other program.
pub(super) fn lower(module: &Module, helpers: &mut Helpers, is_kernel: bool) -> Sites {
    let mut sites = Sites::default();
    for call in module.instructions().into_iter().filter(|instruction| instruction.is(Kind::Call)) {
        let meaning = match (call.assembly(), nvvm_name(call), trap_message(call)) {
            (Some(template), ..) if is_kernel => intrinsics::assembly(&template, call),
            (_, Some(name), _) => intrinsics::lookup(&name, call),
            (.., Some(message)) => Meaning::stop(message, Operation::Trap),
            _ => continue,
        };
        let mut args = call.inputs();
        let mut body = meaning.body;
        if let Some((name, operation)) = meaning.site {
            body = format!("%site = freeze i32 %a{}\n{body}", args.len());
            args.push(module.int(32, sites.add(call, name, operation) as u64));
        }
        sites.any_wait |= ["@__oxide_barrier", "@__oxide_warp", "@__oxide_yield"]
            .iter()
            .any(|hook| body.contains(hook));
        helpers.replace(call, &args, body);
    }
    sites
}

impl Sites {
    /// Copies that an optimiser has made of one place in the source share its number.
    fn add(&mut self, call: Value, name: String, operation: Operation) -> usize {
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
