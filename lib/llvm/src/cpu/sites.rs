//! Replaces what only a GPU can do, and numbers each place so that the runtime can name its line.

use oxide_runtime::Location;
use oxide_runtime::abi::{Operation, Site};
use rustc_hash::{FxHashMap, FxHashSet};

use super::intrinsics::{self, Meaning};
use crate::Module;
use crate::edit::{Helpers, Kind, Value};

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

/// Marks the functions of the device crate that hold a site, or reach one, to be inlined. Each call
/// of `sync_threads` then is a barrier of its own, with the user's line.
pub(super) fn inline_library_wrappers(module: &Module) {
    let is_site = |call: &Value| {
        call.is(Kind::Call)
            && (call.assembly().is_some()
                || nvvm_name(*call).is_some()
                || trap_message(*call).is_some())
    };
    let mut calls: Vec<_> = module.instructions().into_iter().filter(is_site).collect();
    let mut seen = FxHashSet::default();
    while let Some(call) = calls.pop() {
        let function = call.function();
        if seen.insert(function) && function.is_library_function() {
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
