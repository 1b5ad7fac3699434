//! Putting one function's body in place of one call.

use super::symbols::callee;
use crate::transforms::support::blocks::{bind_arguments, splice_before};
use oxide_dialects::interfaces::{Allocates, Inlining, Jump};
use oxide_ir::{
    Block, Builder, Edge, Ir, Loc, LocKind, Mapping, Op, Registry, SymbolTable, Traits, Values,
};
use std::iter::once;

/// The deepest that inlining nests regions, and call sites in a location.
const MAX_DEPTH: usize = 64;

/// A function that can be inlined.
pub(super) struct Body {
    function: Op,
    pub size: usize,
    depth: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Take {
    Copy,
    /// Leaves the function without blocks.
    Move,
}

impl Body {
    /// `None` if it has a stack slot that cannot be hoisted, which would grow the stack of a caller's
    /// loop, an op that needs a frame of its own, or a terminator that might return without saying so.
    pub(crate) fn of(ir: &Ir, function: Op, symbols: &SymbolTable) -> Option<Self> {
        let inlining = function.def(ir).interface::<Inlining>()?;
        let (entry, ops) = (function.region(ir, 0).entry(ir), function.descendants(ir));
        let is_stuck = |op: &Op| {
            op.def(ir).interface::<Allocates>().is_some()
                && !(op.block(ir) == entry && is_hoistable(ir, *op))
        };
        let needs_own_frame = |&op: &Op| {
            once(op).chain(callee(ir, op, symbols)).any(|op| (inlining.needs_own_frame)(ir, op))
        };
        let mut ends = function.region(ir, 0).blocks(ir).filter_map(|block| block.last(ir));
        let returns_from_within =
            |op: &Op| op.has(ir, Traits::RETURN) && op.parent(ir) != Some(function);
        let is_fit =
            !ops.iter().any(|op| is_stuck(op) || needs_own_frame(op) || returns_from_within(op))
                && ends.all(|end| end.has(ir, Traits::TERMINATOR));
        is_fit.then(|| Self { function, size: ops.len(), depth: depth(ir, function) })
    }

    /// Returns false, having changed nothing, if the body cannot stand where the call does.
    pub(crate) fn splice(
        &self,
        ir: &mut Ir,
        caller: Op,
        call: Op,
        take: Take,
        registry: &Registry,
    ) -> bool {
        self.try_splice(ir, caller, call, take, registry).is_some()
    }

    fn try_splice(
        &self,
        ir: &mut Ir,
        caller: Op,
        call: Op,
        take: Take,
        registry: &Registry,
    ) -> Option<()> {
        let def = self.function.def(ir);
        let (inlining, jump) =
            (def.interface::<Inlining>()?, registry.dialect(def.name)?.interface::<Jump>()?.0);
        let mut blocks: Vec<Block> = self.function.region(ir, 0).blocks(ir).collect();
        let is_straight = blocks.len() == 1 && blocks[0].last(ir)?.has(ir, Traits::RETURN);
        let (block, top) = (call.block(ir)?, caller.region(ir, 0).entry(ir)?);
        let fits = self.function.signature(ir)?
            == (&call.operand_types(ir)[..], &call.result_types(ir)[..])
            && !call.has(ir, Traits::TERMINATOR)
            && (is_straight || !call.parent(ir)?.has(ir, Traits::SINGLE_BLOCK))
            && call.ancestors(ir).count() + self.depth <= MAX_DEPTH;
        if !fits {
            return None;
        }

        let (previous, loc) = (call.previous(ir), call.loc(ir));
        let mut arguments = call.operands(ir);
        for (index, argument) in arguments.iter_mut().enumerate() {
            *argument = (inlining.argument)(
                &mut Builder::before(ir, call),
                self.function,
                index,
                *argument,
            );
        }
        let earlier = std::iter::successors(call.previous(ir), |op| op.previous(ir));
        let mut slots: Vec<Op> = earlier.take_while(|&op| Some(op) != previous).collect();
        if take == Take::Copy {
            blocks = Mapping::default().clone_blocks(ir, &blocks);
        }
        for op in blocks.iter().flat_map(|block| block.ops(ir)).collect::<Vec<Op>>() {
            for op in op.descendants(ir).into_iter().chain([op]) {
                locate(ir, op, loc);
                (inlining.adapt)(ir, op);
            }
        }
        slots.extend(blocks[0].ops(ir));
        slots.retain(|&op| is_hoistable(ir, op));
        slots.into_iter().rev().for_each(|slot| hoist(ir, slot, top));

        let results = if is_straight {
            splice_before(ir, blocks[0], &arguments, call)
        } else {
            let rest = block.split_before(ir, call);
            bind_arguments(ir, blocks[0], &arguments);
            (0..arguments.len()).rev().for_each(|index| blocks[0].remove_argument(ir, index));
            let enter = Edge { block: blocks[0], operands: Values::new() };
            jump.with_edges(&[], &[enter]).build(&mut Builder::at_end(ir, block, loc));
            for inner in blocks {
                inner.move_before(ir, rest);
                if let Some(end) = inner.last(ir).filter(|end| end.has(ir, Traits::RETURN)) {
                    let leave = Edge { block: rest, operands: end.operands(ir) };
                    jump.with_edges(&[], &[leave]).build(&mut Builder::before(ir, end));
                    end.erase(ir);
                }
            }
            call.result_types(ir).into_iter().map(|ty| rest.add_argument(ir, ty)).collect()
        };
        call.replace(ir, &results);
        Some(())
    }
}

fn depth(ir: &Ir, op: Op) -> usize {
    op.children(ir).into_iter().map(|inner| 1 + depth(ir, inner)).max().unwrap_or(0)
}

/// Records in an op's location the call that it came through.
fn locate(ir: &mut Ir, op: Op, caller: Loc) {
    let callee = op.loc(ir);
    if callee == Loc::UNKNOWN {
        op.set_loc(ir, caller);
    } else if caller != Loc::UNKNOWN && (callee.depth().max(caller.depth()) as usize) < MAX_DEPTH {
        op.set_loc(ir, Loc::new(LocKind::CallSite { callee, caller }));
    }
}

fn is_hoistable(ir: &Ir, op: Op) -> bool {
    let has_content =
        op.def(ir).interface::<Allocates>().is_some_and(|slot| (slot.content)(ir, op).is_some());
    has_content && op.operands(ir).iter().all(|operand| operand.constant(ir).is_some())
}

/// Moves a slot to the start of `top`, with copies of the constants that it uses.
fn hoist(ir: &mut Ir, slot: Op, top: Block) {
    slot.move_to_start(ir, top);
    for (index, operand) in slot.operands(ir).into_iter().enumerate() {
        let Some(constant) = operand.op() else { continue };
        let copy = Mapping::default().clone_op(&mut Builder::before(ir, slot), constant);
        slot.set_operand(ir, index, copy.result(ir, 0));
    }
}
