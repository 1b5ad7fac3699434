//! `request-unrolling`: chooses the loops that LLVM is to unroll fully, whatever its own cost model says.
//!
//! ```text
//!   %sums = alloca [8 x f32]
//! ^loop(%i):
//!   store %x, %sums[%i]
//!   cond_br (%i + 1 < 8), ^loop(%i + 1), ^done    =>    the same, with {llvm.loop.unroll.full}
//! ```
//!
//! They are the loops with `#[unroll]`, and those whose unrolling makes every index of a local array a
//! constant, so that the array can live in registers. Either kind has a budget, against endless code.

use super::foldable::{exit_conditions, loops_that_fold};
use crate::checks::support::hints::{self, Unroll};
use crate::checks::support::natural_loop::{LoopInfo, NaturalLoop};
use crate::checks::support::ops::is_any_of;
use crate::llvm_ir::{derived_from, functions_of, successor_of};
use crate::{Context, Pass, PassOption, PassResult, Preserved};
use oxide_dialects::llvm::{self, layout};
use oxide_ir::{Ir, Op, SymbolTable, Value};
use std::collections::BTreeSet;

pub(crate) static PASS: Pass = Pass::module(
    "request-unrolling",
    "Marks for full unrolling the loops with `#[unroll]`, and those that keep a local array in memory.",
    &run,
)
.options(&[
    PassOption::number("budget", "16384", "The most ops that a loop without `#[unroll]` may become."),
    PassOption::number("hinted-budget", "262144", "The same for a loop with it."),
]);

/// A thread has 255 registers of 4 bytes, so a larger array would be spilled again.
const MAX_ARRAY_BYTES: u64 = 1024;
/// The guess for a loop that ends after a constant number of trips, but has no counter to tell it by.
const UNCOUNTED_TRIPS: u64 = 4;

fn run(ir: &mut Ir, module: Op, context: &mut Context) -> PassResult {
    let symbols = SymbolTable::new(ir, module);
    let [budget, hinted_budget] = ["budget", "hinted-budget"].map(|it| context.number(it) as u64);
    let mut requested = 0;
    for function in functions_of(ir, module) {
        let info = LoopInfo::new(ir, function);
        if info.loops.all().is_empty() {
            continue;
        }
        let mut plan = Plan { ir, info: &info, symbols: &symbols, chosen: BTreeSet::new() };
        for id in (0..info.loops.all().len()).filter(|&id| wants_full_unrolling(ir, &info, id)) {
            plan.choose_within(BTreeSet::from([id]), hinted_budget);
        }
        let entry_ops = info.block(0).ops(ir);
        for slot in entry_ops.filter(|op| op.is(ir, &llvm::ALLOCA)) {
            if let Some(loops) = plan.loops_that_free(slot) {
                plan.choose_within(loops, budget);
            }
        }
        let chosen = plan.chosen;
        requested += chosen.len();
        for branch in Vec::from_iter(chosen.into_iter().flat_map(|id| info.back_branches(ir, id))) {
            hints::force_full_unrolling(ir, branch);
        }
    }
    context.count("loops marked", requested);
    Ok(Preserved::Cfg)
}

fn wants_full_unrolling(ir: &Ir, info: &LoopInfo, id: usize) -> bool {
    let trips = || NaturalLoop::new(ir, info, id)?.constant_trip_count(ir);
    match info.unroll_request(ir, id) {
        Some(Unroll::Fully) => true,
        Some(Unroll::By(copies)) => copies > 1 && trips().is_some_and(|trips| trips <= copies),
        None => false,
    }
}

/// The loops of one function that are to be unrolled.
struct Plan<'a> {
    ir: &'a Ir,
    info: &'a LoopInfo,
    symbols: &'a SymbolTable,
    chosen: BTreeSet<usize>,
}

impl Plan<'_> {
    /// Adds all the `loops`, unless one of them, or a chosen one around it, would outgrow the budget.
    fn choose_within(&mut self, mut loops: BTreeSet<usize>, budget: u64) {
        loops.retain(|&id| self.chosen.insert(id));
        let parent = |&id: &usize| self.info.loops.all()[id].parent;
        let affected = loops.iter().flat_map(|&id| std::iter::successors(Some(id), parent));
        let mut affected = affected.filter(|id| self.chosen.contains(id));
        if affected.any(|id| self.unrolled_size(id) > budget) {
            self.chosen.retain(|id| !loops.contains(id));
        }
    }

    /// The loops that compute the addresses into a slot, if nothing else keeps it in memory.
    fn loops_that_free(&self, slot: Op) -> Option<BTreeSet<usize>> {
        let ir = self.ir;
        llvm::element_type(ir, slot)
            .and_then(layout::size_of)
            .filter(|&it| it <= MAX_ARRAY_BYTES)?;
        let mut loops = BTreeSet::new();
        for pointer in derived_from(ir, [slot.result(ir, 0)]) {
            if escapes(ir, pointer) {
                return None;
            }
            loops.extend(loops_that_fold(ir, self.info, self.symbols, [pointer])?);
        }
        let is_free = |&id: &usize| {
            self.chosen.contains(&id)
                || !self.info.back_branches(ir, id).iter().any(|&it| hints::has_unroll_hint(ir, it))
        };
        loops.iter().all(is_free).then_some(loops)
    }

    /// The number of ops that a loop becomes.
    fn unrolled_size(&self, id: usize) -> u64 {
        let (loops, ir) = (&self.info.loops, self.ir);
        let own = loops.blocks(id).iter().take_while(|&&block| loops.innermost(block) == Some(id));
        let own: usize = own.map(|&block| self.info.block(block).ops(ir).count()).sum();
        let inner = loops.all()[id].children.iter().map(|&child| self.unrolled_size(child));
        let body = inner.fold(own as u64, u64::saturating_add);
        if self.chosen.contains(&id) { body.saturating_mul(self.trips(id)) } else { body }
    }

    /// In a triangular nest, an inner loop is taken to be as long as those that decide its length.
    fn trips(&self, id: usize) -> u64 {
        let (ir, info) = (self.ir, self.info);
        let constant = |id| NaturalLoop::new(ir, info, id)?.constant_trip_count(ir);
        let from_others = || {
            let conditions = exit_conditions(ir, NaturalLoop::new(ir, info, id)?)?;
            let deciding = loops_that_fold(ir, info, self.symbols, conditions)?;
            deciding.into_iter().filter_map(constant).max()
        };
        constant(id).or_else(from_others).unwrap_or(UNCOUNTED_TRIPS)
    }
}

/// Whether an op uses the address for more than an access or another address.
fn escapes(ir: &Ir, pointer: Value) -> bool {
    #[rustfmt::skip]
    let harmless = [
        &llvm::LOAD, &llvm::MEMCPY, &llvm::MEMMOVE, &llvm::MEMSET, &llvm::ICMP, &llvm::PTRTOINT,
        &llvm::LIFETIME_START, &llvm::LIFETIME_END,
    ];
    pointer.uses(ir).into_iter().any(|usage| {
        // What holds the address is usually an iterator, which is itself split once it is unrolled.
        let is_access = is_any_of(ir, usage.op(), &harmless) || usage.op().is(ir, &llvm::STORE);
        !is_access && successor_of(ir, usage).is_none()
    })
}
