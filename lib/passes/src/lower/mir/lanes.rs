//! The scalars that carry a value of each type, which is all that LLVM sees of it.
//!
//! A value lowers to a flat list of lanes, each an LLVM scalar for a range of its bytes. A record's
//! lanes are its fields', so padding has none. An enum's cover every byte that any variant uses, and
//! a union's cover all its bytes. Where variants disagree a pointer wins, to keep its provenance.

use oxide_dialects::mir::{Field, Form, Layout};
use oxide_ir::Type;
use rustc_hash::{FxHashMap, FxHashSet};
use std::cell::RefCell;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::rc::Rc;

/// A type that needs more lanes than this has to stay in memory.
const MOST_LANES: usize = 4096;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Lane {
    pub offset: u64,
    pub size: u64,
    /// An integer of whole bytes, a float or a pointer.
    pub ty: Type,
}

impl Lane {
    pub(crate) fn integer(offset: u64, size: u64) -> Self {
        Self { offset, size, ty: Type::int(size as u32 * 8) }
    }

    pub(crate) fn end(self) -> u64 {
        self.offset + self.size
    }

    pub(crate) fn moved(self, by: u64) -> Self {
        Self { offset: self.offset + by, ..self }
    }
}

pub(super) fn layout(ty: Type) -> Result<&'static Layout, String> {
    Layout::of(ty).ok_or_else(|| format!("'{ty}' has no size"))
}

/// The LLVM type of an SSA value: its only lane, or else a struct of its lanes.
pub(super) fn value_type(ty: Type) -> Result<Type, String> {
    Ok(match *lanes(ty)? {
        _ if ty == Type::i1() => ty,
        [only] => only.ty,
        ref all => Type::structure(Vec::from_iter(all.iter().map(|lane| lane.ty)), false),
    })
}

/// An LLVM type of the same size, for slots and address arithmetic.
pub(super) fn memory_type(ty: Type) -> Result<Type, String> {
    let layout = layout(ty)?;
    Ok(match layout.form {
        Form::Number | Form::Pointer(_) => lanes(ty)?[0].ty,
        _ => Type::array(layout.size, Type::i8()),
    })
}

/// The type's lanes, which do not overlap.
pub(super) fn lanes(ty: Type) -> Result<Rc<[Lane]>, String> {
    thread_local!(static KNOWN: RefCell<FxHashMap<Type, Rc<[Lane]>>> = RefCell::default());
    if let Some(known) = KNOWN.with_borrow(|known| known.get(&ty).cloned()) {
        return Ok(known);
    }
    let lanes: Rc<[Lane]> = choose_lanes(ty)?.into();
    KNOWN.with_borrow_mut(|known| known.insert(ty, lanes.clone()));
    Ok(lanes)
}

fn choose_lanes(ty: Type) -> Result<Vec<Lane>, String> {
    let &Layout { size, align, ref form, .. } = layout(ty)?;
    let too_large =
        || format!("'{ty}' is too large for a value: keep it in memory, and use mir.copy");
    let of_fields = |fields: &mut dyn Iterator<Item = Field>| {
        let (mut all, mut seen) = (Vec::new(), FxHashSet::default());
        for field in fields {
            let own = lanes(field.ty)?;
            all.extend(
                own.iter().map(|lane| lane.moved(field.offset)).filter(|&lane| seen.insert(lane)),
            );
            if all.len() > MOST_LANES {
                return Err(too_large());
            }
        }
        Ok(all)
    };
    Ok(match form {
        _ if size == 0 => Vec::new(),
        Form::Number if ty.is_float() => vec![Lane { offset: 0, size, ty }],
        Form::Number => vec![Lane::integer(0, size)],
        Form::Pointer(pointer) => vec![Lane { offset: 0, size, ty: Type::pointer(pointer.space) }],
        Form::Record(fields) => of_fields(&mut fields.iter().copied())?,
        &Form::Array { element, length } if length <= MOST_LANES as u64 => of_fields(
            &mut (0..length).map(|index| Field { offset: index * (size / length), ty: element }),
        )?,
        Form::Union(fields) if size / align.min(8) <= MOST_LANES as u64 => {
            overlay(of_fields(&mut fields.iter().copied())?, size)
        }
        Form::Enum(enumeration) => {
            let fields =
                enumeration.variants.iter().flat_map(|variant| variant.fields.iter().copied());
            overlay(of_fields(&mut enumeration.tag.into_iter().chain(fields))?, 0)
        }
        _ => return Err(too_large()),
    })
}

/// Lanes that do not overlap, and that cover all of `wanted` and the first `prefix` bytes.
fn overlay(mut wanted: Vec<Lane>, prefix: u64) -> Vec<Lane> {
    wanted.sort_by_key(|lane| (!lane.ty.is_pointer(), Reverse(lane.size), lane.offset));
    let mut chosen: BTreeMap<u64, Lane> = BTreeMap::new();
    for &lane in &wanted {
        let overlapping = chosen.range_mut(..lane.end()).rev().map(|(_, other)| other);
        let mut is_free = true;
        for other in overlapping.take_while(|other| other.end() > lane.offset) {
            is_free = false;
            // Other bits in a float's lane would be moved as a float.
            if other.ty.is_float() {
                *other = Lane::integer(other.offset, other.size);
            }
        }
        if is_free {
            chosen.insert(lane.offset, lane);
        }
    }
    for (mut at, end) in wanted.iter().map(|lane| (lane.offset, lane.end())).chain([(0, prefix)]) {
        while at < end {
            let covering = chosen.range(..=at).next_back().map(|(_, &lane)| lane);
            let lane = covering.filter(|lane| lane.end() > at).unwrap_or_else(|| {
                let room = chosen.range(at..end).next().map_or(end, |(&next, _)| next) - at;
                Lane::integer(at, 1 << room.ilog2().min(at.trailing_zeros()).min(3))
            });
            chosen.insert(lane.offset, lane);
            at = lane.end();
        }
    }
    chosen.into_values().collect()
}
