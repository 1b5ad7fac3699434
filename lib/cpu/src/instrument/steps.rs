//! Has a function that was raised from PTX tell the profiler of each run of instructions.
//!
//! The profiler lets the lanes at the lowest site go first. So sites are numbered in reverse
//! post-order with each loop kept together, and a loop's back edges come after all of its body.

use oxide_dialects::llvm;
use oxide_dialects::nvvm;
use oxide_ir::{Block, DomTree, Loc, Op};
use oxide_passes::analysis::Loops;
use oxide_passes::llvm_ir::{Emit, Symbols, user_location};
use rustc_hash::{FxHashMap, FxHashSet};

use super::accesses::is_own_call;
use crate::runtime::{Hook, Runtime};
use crate::sites::{ENTER, LEAVE, STEP, Sites};

/// Stands for the end of a loop among the numbers of blocks.
const END: usize = usize::MAX;

pub(super) fn mark(rt: &mut Runtime, sites: &mut Sites, symbols: &Symbols, function: Op) {
    let dominators = DomTree::new(rt.b.ir, function.region(rt.b.ir, 0));
    let (blocks, loops) = (dominators.cfg().blocks(), Loops::new(&dominators));
    let mut runs = find_runs(rt, symbols, function);
    let path = |innermost: Option<usize>, last: usize| {
        let around = std::iter::successors(innermost, |&id| loops.all()[id].parent);
        let mut path =
            Vec::from_iter([last].into_iter().chain(around.map(|id| loops.all()[id].header)));
        path.reverse();
        (path, innermost)
    };
    let mut order =
        Vec::from_iter((0..blocks.len()).map(|block| path(loops.innermost(block), block)));
    order.extend((0..loops.all().len()).map(|id| path(Some(id), END)));
    order.sort();

    let is_called = !nvvm::is_kernel(rt.b.ir, function);
    let mut step = |rt: &mut Runtime, name: &str| {
        let site = sites.add_another(name, rt.b.loc);
        let site = rt.i32(site);
        rt.call(Hook::Step, &[site]);
    };
    for (path, innermost) in order {
        let last = path[path.len() - 1];
        if let (END, Some(id)) = (last, innermost) {
            let own = &loops.all()[id];
            let latches = own.latches.iter().map(|&latch| blocks[latch]);
            let back = join_back_edges(rt, blocks[own.header], latches);
            rt.before(back);
            step(rt, &format!("{STEP}0"));
            continue;
        }
        let ir = &*rt.b.ir;
        let ends = [blocks[last].first(ir), blocks[last].last(ir)];
        let [first, end] = ends.map(|op| op.expect("a block has a terminator"));
        if is_called && last == 0 {
            rt.before(first);
            step(rt, ENTER);
        }
        for (start, count) in runs.remove(&blocks[last]).unwrap_or_default() {
            rt.before(start);
            step(rt, &format!("{STEP}{count}"));
        }
        if is_called && end.is(rt.b.ir, &llvm::RETURN) {
            rt.before(end);
            step(rt, LEAVE);
        }
    }
}

/// For each block, the first op of each run of instructions from one source line, and their number.
/// All ops of an instruction have its location. One that only moves a value has none left.
fn find_runs(rt: &Runtime, symbols: &Symbols, function: Op) -> FxHashMap<Block, Vec<(Op, u32)>> {
    let ir = &*rt.b.ir;
    let mut seen = FxHashSet::from_iter([Loc::UNKNOWN, function.loc(ir)]);
    let mut runs = FxHashMap::<Block, Vec<(Op, u32)>>::default();
    let mut open = None;
    for op in function.descendants(ir) {
        let is_free =
            [&llvm::CONSTANT, &llvm::POISON, &llvm::UNDEF, &llvm::ALLOCA].contains(&op.def(ir));
        if let Some(block) = op.block(ir).filter(|_| !is_free && seen.insert(op.loc(ir))) {
            let line = user_location(op.loc(ir)).position().map(|at| (at.file, at.line));
            let own = runs.entry(block).or_default();
            match own.last_mut().filter(|_| open == Some((block, line))) {
                Some((_, count)) => *count += 1,
                None => own.push((op, 1)),
            }
            open = Some((block, line));
        }
        open = open.filter(|_| !is_own_call(ir, symbols, op));
    }
    runs
}

/// Leads a loop's back edges through one new block, and returns that block's branch.
fn join_back_edges(rt: &mut Runtime, header: Block, latches: impl Iterator<Item = Block>) -> Op {
    let types = Vec::from_iter(header.arguments(rt.b.ir).iter().map(|it| it.ty(rt.b.ir)));
    rt.b.set_at_end(header);
    let back = rt.new_block(&types);
    for latch in latches {
        let branch = latch.last(rt.b.ir).expect("a block has a terminator");
        for (at, successor) in branch.successors(rt.b.ir).into_iter().enumerate() {
            if successor == header {
                branch.set_successor(rt.b.ir, at, back);
            }
        }
    }
    rt.b.set_at_end(back);
    rt.jump(header, &back.arguments(rt.b.ir));
    back.last(rt.b.ir).expect("it was just built")
}
