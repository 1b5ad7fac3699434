//! `cpu-inline-wrappers`: marks the library functions that lead to a barrier, a warp op or a trap
//! to be inlined. Each call of `sync_threads` then is a barrier of its own, with the user's line.
//!
//! `only` is for a pipeline that goes on to LLVM's inliner. Threads that call one of the user's
//! functions from two places are at the same barrier in it, and that must stay one site.

use crate::hooks::meaning;
use oxide_ir::{Attr, Ir, Op};
use oxide_passes::llvm_ir::*;
use oxide_passes::{Context, Pass, PassOption, PassResult, Preserved};
use oxide_simt::abi::Operation;
use rustc_hash::FxHashSet;

pub(crate) static PASS: Pass = Pass::module(
    "cpu-inline-wrappers",
    "Marks the library functions that lead to a barrier, a warp op or a trap to be inlined.",
    &run,
)
.options(&[PassOption::flag(
    "only",
    "Mark the user's functions with a barrier or warp op not to be.",
)]);

fn run(ir: &mut Ir, module: Op, context: &mut Context) -> PassResult {
    let symbols = Symbols::new(ir, module);
    let site = |op: Op| Some((op, meaning(&callee_name(ir, op)?)?.site?.1));
    let sites = module.descendants(ir).into_iter().filter_map(site);
    let (traps, others): (Vec<_>, Vec<_>) = sites.partition(|site| site.1 == Operation::Trap);
    let meets =
        |site: &&(Op, Operation)| matches!(site.1, Operation::Barrier { .. } | Operation::Warp(_));
    let meetings = others.iter().filter(meets).map(|site| site.0).collect();
    for holder in inline_callers(ir, &symbols, meetings, is_library) {
        if context.flag("only") {
            holder.set_attr(ir, "no_inline", Attr::unit());
        }
    }
    inline_callers(ir, &symbols, others.into_iter().map(|site| site.0).collect(), is_library);
    // Once panics are traps most of `core` reaches one, and inlining it all would never end.
    inline_callers(ir, &symbols, traps.into_iter().map(|site| site.0).collect(), is_device_crate);
    Ok(Preserved::Cfg)
}

/// Marks the functions that lead to these ops, for as long as they are in such files. One that is
/// marked already may be in none, since passes make it. Returns the functions where that ends.
fn inline_callers(
    ir: &mut Ir,
    symbols: &Symbols,
    mut ops: Vec<Op>,
    is_wrapper_file: fn(&str) -> bool,
) -> Vec<Op> {
    let (mut seen, mut holders) = (FxHashSet::default(), Vec::new());
    while let Some(op) = ops.pop() {
        let function = enclosing_symbol(ir, op);
        let is_wrapper = function.attr(ir, "always_inline").is_some()
            || function.loc(ir).position().is_some_and(|at| is_wrapper_file(at.file));
        if !is_wrapper {
            holders.push(function);
        } else if seen.insert(function) {
            let calls = symbols.calls(ir, name_of(ir, function));
            inline_always(ir, function, &calls);
            ops.extend(calls);
        }
    }
    holders
}
