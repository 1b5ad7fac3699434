//! Which pieces of a slot can have slots of their own.
//!
//! A piece is a scalar that every access either misses or takes exactly, as one type. Bytes that are
//! read as two types stay in the old slot. A slot with copies or fills is split wholly or not at all.

use crate::transforms::support::slots::Slot;
use oxide_dialects::interfaces::{Access, Splitting};
use oxide_ir::{Ir, Type};
use rustc_hash::FxHashSet;
use std::ops::Range;

/// The most parts, nested ones included, into which one load or store is split.
const MAX_PARTS: usize = 96;
/// The most loads and stores that stand for one copy, fill or lifetime marker.
const MAX_PIECES: usize = 64;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Piece {
    pub offset: u64,
    end: u64,
    pub ty: Type,
}

/// A copy or a fill.
struct Transfer {
    range: Range<u64>,
    is_outward: bool,
    byte: Option<u8>,
}

/// The pieces in order, or `None` if the slot is best left as it is.
pub(super) fn pieces(ir: &Ir, slot: &Slot, splitting: &Splitting) -> Option<Vec<Piece>> {
    let size = (splitting.size)(slot.content)?;
    let (mut scalars, mut transfers, mut seen) = (Vec::new(), Vec::new(), FxHashSet::default());
    let (mut accessed, mut has_markers) = (FxHashSet::default(), false);
    for used in &slot.uses {
        let start = u64::try_from(used.offset).ok()?;
        let range = |length: u64| {
            start.checked_add(length).filter(|&end| end <= size).map(|end| start..end)
        };
        match (used.access, used.ty(ir)) {
            (_, Some(ty)) if accessed.insert((start, ty)) => {
                range((splitting.size)(ty)?)?;
                add_scalars(slot, splitting, start, ty, is_small(splitting, ty), &mut scalars)?;
            }
            // A copy within the slot is met twice.
            (Access::Copy { .. }, _) if !seen.insert(used.op) => return None,
            (Access::Copy { from, size, .. }, _) => {
                transfers.push(Transfer {
                    range: range(size)?,
                    is_outward: from.pointer == used.pointer,
                    byte: None,
                });
            }
            (Access::Fill { byte, size, .. }, _) => {
                transfers.push(Transfer {
                    range: range(size)?,
                    is_outward: false,
                    byte: Some(byte),
                });
            }
            (access, _) => has_markers |= matches!(access, Access::Lifetime(_)),
        }
    }
    scalars.sort_by_key(|piece: &Piece| (piece.offset, piece.end));
    scalars.dedup();
    let mut pieces = lone(&scalars);
    if !transfers.is_empty() {
        let is_whole = pieces.len() == scalars.len() && (1..=MAX_PIECES).contains(&pieces.len());
        pieces = is_whole.then(|| cover(pieces, &transfers, splitting))??;
    }
    let is_scalar = transfers.is_empty() && matches!(pieces[..], [only] if only.ty == slot.content);
    let is_futile = pieces.is_empty() && (!scalars.is_empty() || accessed.is_empty());
    let is_too_many = has_markers && pieces.len() > MAX_PIECES;
    (!is_scalar && !is_futile && !is_too_many).then_some(pieces)
}

/// Whether an access of this type is split into its parts.
pub(super) fn is_small(splitting: &Splitting, ty: Type) -> bool {
    let (mut pending, mut count) = (vec![ty], 0);
    while let Some(ty) = pending.pop().filter(|_| count <= MAX_PARTS) {
        pending.extend((splitting.parts)(ty).into_iter().flatten().map(|part| part.1));
        count += 1;
    }
    count <= MAX_PARTS
}

fn add_scalars(
    slot: &Slot,
    splitting: &Splitting,
    offset: u64,
    ty: Type,
    by_parts: bool,
    scalars: &mut Vec<Piece>,
) -> Option<()> {
    if let Some(parts) = by_parts.then(|| (splitting.parts)(ty)).flatten() {
        return parts.into_iter().try_for_each(|(at, part)| {
            add_scalars(slot, splitting, offset + at, part, true, scalars)
        });
    }
    match (splitting.size)(ty)? {
        0 => drop((slot.dialect.undefined)(ty)?),
        size => scalars.push(Piece { offset, end: offset + size, ty }),
    }
    Some(())
}

/// Those of the sorted scalars that overlap no other.
fn lone(scalars: &[Piece]) -> Vec<Piece> {
    let mut reach = 0;
    let is_lone = |&(index, piece): &(usize, &Piece)| {
        let earlier_end = std::mem::replace(&mut reach, piece.end);
        reach = reach.max(earlier_end);
        earlier_end <= piece.offset
            && scalars.get(index + 1).is_none_or(|next| piece.end <= next.offset)
    };
    scalars.iter().enumerate().filter(is_lone).map(|(_, &piece)| piece).collect()
}

/// Adds integers for the bytes that only pass through the slot, and checks that each transfer takes
/// whole pieces and keeps all their bits.
fn cover(
    mut pieces: Vec<Piece>,
    transfers: &[Transfer],
    splitting: &Splitting,
) -> Option<Vec<Piece>> {
    let ends = transfers.iter().map(|transfer| (transfer.range.start, transfer.range.end));
    let ends = ends.chain(pieces.iter().map(|piece| (piece.offset, piece.end)));
    let mut cuts: Vec<u64> = ends.flat_map(|(start, end)| [start, end]).collect();
    cuts.sort_unstable();
    cuts.dedup();
    if cuts.len() > 4 * MAX_PIECES {
        return None;
    }
    for (mut offset, end) in cuts.iter().copied().zip(cuts.iter().copied().skip(1)) {
        let goes = |is_outward| {
            transfers.iter().any(|t| t.is_outward == is_outward && t.range.contains(&offset))
        };
        if !goes(true)
            || !goes(false)
            || pieces.iter().any(|piece| (piece.offset..piece.end).contains(&offset))
        {
            continue;
        }
        while offset < end && pieces.len() <= MAX_PIECES {
            let size = 1 << (offset | 8).trailing_zeros().min((end - offset).ilog2());
            pieces.push(Piece { offset, end: offset + size, ty: (splitting.integer)(size)? });
            offset += size;
        }
    }
    pieces.sort_by_key(|piece| piece.offset);
    let suits = |transfer: &Transfer, piece: &Piece| {
        let Range { start, end } = transfer.range;
        let has_all_bits = piece.ty.is_pointer()
            || piece.ty.bit_width().map(u64::from) == Some(8 * (piece.end - piece.offset));
        let is_taken = start <= piece.offset && piece.end <= end && has_all_bits;
        let can_fill =
            || transfer.byte.is_none_or(|byte| (splitting.filled)(piece.ty, byte).is_some());
        piece.end <= start || end <= piece.offset || (is_taken && can_fill())
    };
    let all_suit =
        || transfers.iter().all(|transfer| pieces.iter().all(|piece| suits(transfer, piece)));
    (pieces.len() <= MAX_PIECES && all_suit()).then_some(pieces)
}
