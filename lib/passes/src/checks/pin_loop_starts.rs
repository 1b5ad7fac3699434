//! `pin-loop-starts`: keeps LLVM from recomputing the first pointer of a loop with a variable stride.
//!
//! ```text
//!                                     %offset = nvvm.opaque_copy (%first - %slice)
//!   br ^loop(%first)            =>    br ^loop(%slice + %offset)
//! ^loop(%p):                        ^loop(%p):
//!   … ^loop(%p + %stride)             … ^loop(%p + %stride)
//! ```
//!
//! In a grid-stride loop the start and the stride share a factor, the block's size. LLVM's strength
//! reduction finds that and rebuilds the pointer from the factors, which all stay in registers until
//! the loop begins. Without this pass, bench/kernels/histogram.rs needs 22 registers and not 18. That
//! costs time only in a kernel whose registers limit how many warps fit on a multiprocessor.
//!
//! The address does not change. The new pointer may access the same memory as the old one because
//! both derive from one kernel parameter and from nothing else.

use super::support::index_builder::IndexBuilder;
use super::support::natural_loop::{LoopInfo, NaturalLoop};
use super::support::ops::{defined_by, incoming_values, is_kernel_parameter};
use crate::{Context, Pass, PassResult, Preserved};
use oxide_dialects::llvm::{self, Index, build};
use oxide_ir::{Ir, Op, Type, Value};
use rustc_hash::FxHashSet;

pub(crate) static PASS: Pass = Pass::function(
    "pin-loop-starts",
    "Keeps LLVM from recomputing the first pointer of a loop with a variable stride.",
    &run,
);

/// How many values are visited to find the parameter that a pointer derives from.
const MAX_VISITS: usize = 32;

fn run(ir: &mut Ir, function: Op, context: &mut Context) -> PassResult {
    let info = LoopInfo::new(ir, function);
    let mut pinned = 0;
    for id in 0..info.loops.all().len() {
        let Some(loop_) = NaturalLoop::new(ir, &info, id) else { continue };
        for argument in loop_.header.arguments(ir) {
            pinned += usize::from(pin_start(ir, loop_, argument).is_some());
        }
    }
    context.count("pointers pinned", pinned);
    Ok(Preserved::Cfg.if_changed(pinned > 0))
}

fn pin_start(ir: &mut Ir, loop_: NaturalLoop, argument: Value) -> Option<()> {
    let pointer = Some(argument).filter(|argument| argument.ty(ir) == Type::ptr())?;
    let iv = loop_.induction_var(ir, pointer).filter(|iv| iv.step.as_constant().is_none())?;
    let base = underlying_parameter(ir, iv.start).filter(|&base| base != iv.start)?;

    let mut b = IndexBuilder::before(ir, loop_.entry.branch);
    let [start_address, base_address] = [iv.start, base].map(|it| b.ptr_to_int(it));
    let offset = b.sub(start_address, base_address);
    let offset = b.opaque_copy(offset);
    let start = build::gep(&mut b.inner, base, Type::i8(), &[Index::Value(offset)], 0);
    let mut edge = loop_.entry.get(ir);
    edge.operands[pointer.index(ir)] = start;
    loop_.entry.set(ir, edge);
    Some(())
}

/// The kernel parameter that `pointer` is an offset from on every path.
fn underlying_parameter(ir: &Ir, pointer: Value) -> Option<Value> {
    let (mut found, mut visited, mut worklist) = (None, FxHashSet::default(), vec![pointer]);
    while let Some(value) = worklist.pop() {
        if !visited.insert(value) {
            continue;
        }
        if visited.len() > MAX_VISITS {
            return None;
        }
        if let Some(gep) = defined_by(ir, value, &llvm::GETELEMENTPTR) {
            worklist.push(gep.operand(ir, 0));
        } else if !is_kernel_parameter(ir, value) {
            worklist.extend(incoming_values(ir, value).filter(|inputs| !inputs.is_empty())?);
        } else if found.replace(value).is_some() {
            return None;
        }
    }
    found
}
