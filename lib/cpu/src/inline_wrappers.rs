//! `cpu-inline-wrappers`: marks the library functions that lead to a barrier, a warp op or a trap
//! to be inlined. Each call of `sync_threads` then is a barrier of its own, with the user's line.

use crate::hooks::meaning;
use oxide_ir::{Ir, Op};
use oxide_passes::llvm_ir::*;
use oxide_passes::{Context, Pass, PassResult, Preserved};
use oxide_simt::abi::Operation;
use rustc_hash::FxHashSet;

pub(crate) static PASS: Pass = Pass::module(
    "cpu-inline-wrappers",
    "Marks the library functions that lead to a barrier, a warp op or a trap to be inlined.",
    &run,
);

fn run(ir: &mut Ir, module: Op, _: &mut Context) -> PassResult {
    let symbols = Symbols::new(ir, module);
    let site = |op: Op| Some((op, meaning(&callee_name(ir, op)?)?.site?.1));
    let sites = module.descendants(ir).into_iter().filter_map(site);
    let (traps, others): (Vec<_>, Vec<_>) = sites.partition(|site| site.1 == Operation::Trap);
    inline_callers(ir, &symbols, others.into_iter().map(|site| site.0).collect(), is_library);
    // Once panics are traps most of `core` reaches one, and inlining it all would never end.
    inline_callers(ir, &symbols, traps.into_iter().map(|site| site.0).collect(), is_device_crate);
    Ok(Preserved::Cfg)
}

/// Marks the functions that lead to these ops, for as long as they are in such files. One that is
/// marked already may be in none, since passes make it.
fn inline_callers(
    ir: &mut Ir,
    symbols: &Symbols,
    mut ops: Vec<Op>,
    is_wrapper_file: fn(&str) -> bool,
) {
    let mut seen = FxHashSet::default();
    while let Some(op) = ops.pop() {
        let function = enclosing_symbol(ir, op);
        let is_wrapper = function.attr(ir, "always_inline").is_some()
            || function.loc(ir).position().is_some_and(|at| is_wrapper_file(at.file));
        if is_wrapper && seen.insert(function) {
            let calls = symbols.calls(ir, name_of(ir, function));
            inline_always(ir, function, &calls);
            ops.extend(calls);
        }
    }
}
