//! Carries `#[unroll]` through LLVM's first clean-up, which would lose a loop's metadata.
//!
//! ```text
//! ^loop:                   track    ^loop(%trip):                      attach    ^loop:
//!   call @…unroll_hint(4)   =>        call @__oxide_unroll(4, %trip)     =>        br ^loop {llvm.loop = …}
//!   br ^loop                          br ^loop(%trip + 1)
//! ```
//!
//! The counter ties the call to its loop. If LLVM unrolls the loop meanwhile, the copies of the call
//! get constants, and so are not taken for hints on the loop around it.

use crate::checks::support::hints::{Unroll, disable_unrolling, set_unroll_request};
use crate::checks::support::natural_loop::{CfgEdge, LoopInfo};
use crate::llvm_ir::{Emit, Symbols, add_attribute, enclosing_symbol, functions_of, name_of};
use crate::{Context, Pass, PassResult, Preserved};
use oxide_dialects::llvm::{self, build};
use oxide_ir::{Attr, Builder, Ir, Op, Type, Value};
use rustc_hash::FxHashMap;

pub(crate) static TRACK: Pass = Pass::module(
    "track-unroll-hints",
    "Ties the call that each `#[unroll]` leaves to a counter of its loop.",
    &track,
);

pub(crate) static ATTACH: Pass = Pass::module(
    "attach-unroll-hints",
    "Moves each such hint to its loop's metadata, if the loop is still there.",
    &attach,
);

/// Each front end has its own way to put this in a symbol.
const FROM_SOURCE: &str = "__oxide_unroll_hint";
const TRACKED: &str = "__oxide_unroll";

fn track(ir: &mut Ir, module: Op, context: &mut Context) -> PassResult {
    let mut names = Vec::from_iter(functions_of(ir, module).into_iter().map(|it| name_of(ir, it)));
    names.retain(|name| name.contains(FROM_SOURCE));
    if names.is_empty() {
        return Ok(Preserved::All);
    }
    let mut symbols = Symbols::new(ir, module);
    let calls = Vec::from_iter(names.into_iter().flat_map(|name| symbols.calls(ir, name)));
    let tracked = symbols.declare(ir, TRACKED, build::function_type([Type::i64(); 2], None));
    tracked.set_attr(ir, "memory_effects", build::memory_effects("readwrite"));
    ["no_unwind", "will_return"].into_iter().for_each(|it| tracked.set_attr(ir, it, Attr::unit()));
    add_attribute(ir, tracked, Attr::string("nosync"));
    for_each_hint(ir, &calls, |ir, call, info, id, request| {
        let operands = [call.operand(ir, 0), add_counter(ir, info, id)];
        build::call(TRACKED, &operands, None).build(&mut Builder::before(ir, call));
        if request != Unroll::Fully {
            info.back_branches(ir, id).into_iter().for_each(|it| disable_unrolling(ir, it));
        }
    });
    context.count("hints tracked", calls.len());
    Ok(Preserved::Cfg)
}

fn attach(ir: &mut Ir, module: Op, _: &mut Context) -> PassResult {
    let Some(tracked) = module.children(ir).into_iter().find(|&it| name_of(ir, it) == TRACKED)
    else {
        return Ok(Preserved::All);
    };
    let calls = Symbols::new(ir, module).calls(ir, TRACKED);
    for_each_hint(ir, &calls, |ir, call, info, id, request| {
        if call.operands(ir).last().is_some_and(|&trip| info.loop_defining(ir, trip) == Some(id)) {
            for branch in info.back_branches(ir, id) {
                set_unroll_request(ir, branch, Some(request));
            }
        }
    });
    tracked.erase(ir);
    Ok(Preserved::Cfg)
}

/// Visits each call that is in a loop, with that loop and its request, and erases all the calls.
fn for_each_hint(ir: &mut Ir, calls: &[Op], visit: impl Fn(&mut Ir, Op, &LoopInfo, usize, Unroll)) {
    let mut infos = FxHashMap::default();
    for &call in calls {
        let function = enclosing_symbol(ir, call);
        let info = infos.entry(function).or_insert_with(|| LoopInfo::new(ir, function));
        let id = call.block(ir).and_then(|block| info.loops.innermost(info.number(block)?));
        let copies = call.operands(ir).first().and_then(|&it| llvm::integer_constant(ir, it));
        match id.zip(copies.and_then(Attr::as_u64)) {
            Some((id, u64::MAX)) => visit(ir, call, info, id, Unroll::Fully),
            Some((id, copies)) => visit(ir, call, info, id, Unroll::By(copies.max(1))),
            None => {}
        }
        call.erase(ir);
    }
}

/// Gives a loop's header an argument that counts its trips.
fn add_counter(ir: &mut Ir, info: &LoopInfo, id: usize) -> Value {
    let header = info.block(info.loops.all()[id].header);
    let (counter, latches) = (header.add_argument(ir, Type::i64()), info.back_branches(ir, id));
    for (branch, side) in header.incoming(ir) {
        let b = &mut Builder::before(ir, branch);
        let passed = match latches.contains(&branch) {
            true => b.with_constant(&llvm::ADD, counter, 1),
            false => b.i64(0),
        };
        CfgEdge::new(branch, side).push_operand(ir, passed);
    }
    counter
}
