//! Scalar replacement of aggregates: gives each part of a stack slot a slot of its own, for `mem2reg`.
//!
//! The parts come from how the slot is used, not from its type, so a byte array splits as a struct
//! does. A load or store of an aggregate counts as one of each scalar in it. `plan` picks the pieces,
//! and this file rewrites the uses. A copy becomes loads and stores, which may in turn show how the
//! slot at its other end splits.

mod plan;

use super::support::Worklist;
use super::support::blocks::erase_unreachable;
use super::support::slots::{Slot, SlotUse, access, allocates, origin};
use crate::{Context, Pass, PassResult, Preserved};
use oxide_dialects::interfaces::{Access, Place, Splitting};
use oxide_ir::{Builder, Ir, Op, Type, Value, Values};
use plan::{Piece, is_small};
use rustc_hash::FxHashMap;

pub(crate) static PASS: Pass =
    Pass::function("sroa", "Splits stack slots into their scalars.", &run);

/// How often copies may send the pass back to one slot.
const MAX_TRIES: usize = 4;

fn run(ir: &mut Ir, function: Op, context: &mut Context) -> PassResult {
    let mut allocations = function.descendants(ir);
    allocations.retain(|&op| allocates(ir, op));
    let has_lost_blocks =
        !allocations.is_empty() && erase_unreachable(ir, function, context.analyses) > 0;
    let (mut worklist, mut tries, mut split) = (Worklist::default(), FxHashMap::default(), 0);
    worklist.extend(allocations);
    while let Some(op) = worklist.pop(ir) {
        let tried = tries.entry(op).or_insert(0);
        *tried += 1;
        if *tried <= MAX_TRIES
            && let Some(slot) = Slot::trace(ir, op)
            && let Some(splitting) = slot.dialect.splitting
            && let Some(pieces) = plan::pieces(ir, &slot, splitting)
        {
            let builder = &mut Builder::before(ir, op);
            let pieces = pieces
                .into_iter()
                .map(|piece| (piece, (splitting.allocate)(builder, op, piece.ty)))
                .collect();
            Split { slot: &slot, splitting, pieces }.apply(ir, &mut worklist);
            split += 1;
        }
    }
    context.count("slots split", split);
    Ok(if has_lost_blocks { Preserved::Nothing } else { Preserved::Cfg.if_changed(split > 0) })
}

struct Split<'a> {
    slot: &'a Slot,
    splitting: &'a Splitting,
    /// By offset, each with its new slot. What is in none of them stays in the old one.
    pieces: Vec<(Piece, Value)>,
}

impl Split<'_> {
    fn apply(&self, ir: &mut Ir, worklist: &mut Worklist) {
        let mut markers = Vec::new();
        for used in &self.slot.uses {
            let (builder, offset) = (&mut Builder::before(ir, used.op), used.offset as u64);
            // An earlier rewrite may have replaced the value that a store was seen with.
            match access(builder.ir, used.op).unwrap_or(used.access) {
                Access::Load(_) => {
                    let ty = used.op.result_type(builder.ir, 0);
                    if self.moves(offset, ty) {
                        let value = self.load(builder, offset, ty, is_small(self.splitting, ty));
                        used.op.replace(ir, &[value]);
                    }
                }
                Access::Store(_, value) => {
                    let ty = value.ty(builder.ir);
                    if self.moves(offset, ty) {
                        self.store(builder, offset, value, is_small(self.splitting, ty));
                        used.op.erase(ir);
                    }
                }
                Access::Lifetime(_) => {
                    self.reset(builder);
                    markers.push(used.op);
                }
                other => {
                    worklist.extend(
                        self.transfer(builder, used, other).and_then(|end| origin(ir, end)),
                    );
                    used.op.erase(ir);
                }
            }
        }
        // The markers stay for as long as anything else uses the old slot.
        if Slot::trace(ir, self.slot.op).is_some_and(|rest| rest.uses.len() == markers.len()) {
            markers.into_iter().for_each(|marker| marker.erase(ir));
        }
        self.slot.erase_unused(ir);
    }

    /// The pieces that start in a range.
    fn within(&self, offset: u64, size: u64) -> &[(Piece, Value)] {
        let before = |end: u64| self.pieces.partition_point(|piece| piece.0.offset < end);
        &self.pieces[before(offset)..before(offset + size)]
    }

    /// Whether an access has any part in a new slot, or touches nothing.
    fn moves(&self, offset: u64, ty: Type) -> bool {
        (self.splitting.size)(ty)
            .is_some_and(|size| size == 0 || !self.within(offset, size).is_empty())
    }

    /// Where a scalar is now. `None` if it has no size.
    fn place(&self, builder: &Builder, offset: u64, ty: Type) -> Option<Place> {
        let size = (self.splitting.size)(ty).filter(|&size| size > 0)?;
        Some(match self.within(offset, size) {
            [(_, pointer), ..] => Place::from(*pointer),
            [] => Place {
                pointer: self.slot.op.result(builder.ir, 0),
                offset: offset as i64,
                align: Some(1),
            },
        })
    }

    fn load(&self, builder: &mut Builder, offset: u64, ty: Type, by_parts: bool) -> Value {
        if let Some(parts) = by_parts.then(|| (self.splitting.parts)(ty)).flatten() {
            let parts: Values = parts
                .iter()
                .map(|&(at, part)| self.load(builder, offset + at, part, true))
                .collect();
            return (self.splitting.assemble)(builder, ty, &parts);
        }
        match self.place(builder, offset, ty) {
            Some(place) => (self.splitting.load)(builder, place, ty),
            None => {
                (self.slot.dialect.undefined)(ty).expect("the plan checked this").value(builder)
            }
        }
    }

    fn store(&self, builder: &mut Builder, offset: u64, value: Value, by_parts: bool) {
        let ty = value.ty(builder.ir);
        if let Some(parts) = by_parts.then(|| (self.splitting.parts)(ty)).flatten() {
            for (index, &(at, part)) in parts.iter().enumerate() {
                if (self.splitting.size)(part) != Some(0) {
                    let part = (self.splitting.extract)(builder, value, index);
                    self.store(builder, offset + at, part, true);
                }
            }
        } else if let Some(place) = self.place(builder, offset, ty) {
            (self.splitting.store)(builder, place, value);
        }
    }

    /// A lifetime marker's stand-in, which keeps stale values from being carried around loops.
    fn reset(&self, builder: &mut Builder) {
        for &(piece, pointer) in &self.pieces {
            if let Some(undefined) = (self.slot.dialect.undefined)(piece.ty) {
                let value = undefined.value(builder);
                (self.splitting.store)(builder, pointer.into(), value);
            }
        }
    }

    /// Rewrites a copy or a fill, and returns the pointer to a copy's other end.
    fn transfer(&self, builder: &mut Builder, used: &SlotUse, access: Access) -> Option<Value> {
        let Splitting { load, store, filled, .. } = *self.splitting;
        let start = used.offset as u64;
        if let Access::Fill { byte, size, .. } = access {
            for &(piece, pointer) in self.within(start, size) {
                let value = filled(piece.ty, byte).expect("the plan checked this").value(builder);
                store(builder, pointer.into(), value);
            }
        }
        let Access::Copy { to, from, size } = access else { return None };
        let is_inward = to.pointer == used.pointer;
        let other = if is_inward { from } else { to };
        for &(piece, pointer) in self.within(start, size) {
            let distance = piece.offset - start;
            let align = 1 << (distance | other.align.unwrap_or(1)).trailing_zeros();
            let there = Place {
                offset: other.offset.wrapping_add(distance as i64),
                align: Some(align),
                ..other
            };
            let (from, to) =
                if is_inward { (there, pointer.into()) } else { (pointer.into(), there) };
            let value = load(builder, from, piece.ty);
            store(builder, to, value);
        }
        Some(other.pointer)
    }
}
