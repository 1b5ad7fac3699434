//! Records, arrays, unions and enums as SSA values.

use super::lanes::{Lane, lanes, layout};
use super::memory::{access_align, field_address};
use super::values::{
    Lowered, Piece, flatten, gather, pieces, pieces_within, replace_by_bytes, replace_by_lanes,
    resize,
};
use crate::lower::Lowerer;
use oxide_dialects::llvm::{self, build};
use oxide_dialects::mir::{self, Enum, Field, Pointer, Variant};
use oxide_ir::{Attr, BigInt, Op, Type, Value, Values};

fn enumeration(ty: Type) -> Lowered<&'static Enum> {
    let ty = Pointer::of(ty).map_or(ty, |pointer| pointer.pointee);
    layout(ty)?.as_enum().ok_or_else(|| format!("'{ty}' is not an enum"))
}

fn tag_lane(tag: Field) -> Lane {
    Lane::integer(tag.offset, tag.size())
}

pub(super) fn undef(lower: &mut Lowerer, op: Op) -> Lowered {
    let ty = op.result_type(lower.ir, 0);
    if ty != Type::i1() {
        return replace_by_bytes(lower, op, &[], 0);
    }
    lower.morph(op, &llvm::UNDEF, Default::default())
}

pub(super) fn construct(lower: &mut Lowerer, op: Op) -> Lowered {
    let layout = layout(op.result_type(lower.ir, 0))?;
    let [variant, chosen] = ["variant", "index"].map(|name| mir::count(lower.ir, op, name));
    let mut all = Vec::new();
    for (index, operand) in op.operands(lower.ir).into_iter().enumerate() {
        let field = layout.field(variant, chosen.unwrap_or(index)).ok_or("has no such field")?;
        all.extend(pieces(lower, operand, field.offset)?);
    }
    if let Some((enumeration, variant)) = layout.as_enum().zip(variant)
        && let Some(tag) = enumeration.tag.map(tag_lane)
    {
        match &enumeration.variants[variant].tag {
            Some(bits) => all
                .push(Piece { lane: tag, value: lower.constant(Attr::int(tag.ty, bits.clone())) }),
            None => assume_outside_niche(lower, enumeration, tag, &all),
        }
    }
    replace_by_bytes(lower, op, &all, 0)
}

/// Says that the pointer in `Some(&x)` is not null, so that a later match on it folds.
fn assume_outside_niche(lower: &mut Lowerer, enumeration: &Enum, tag: Lane, data: &[Piece]) {
    let mut niches = enumeration.variants.iter().filter_map(|variant| variant.tag.as_ref());
    if let (Some(niche), None) = (niches.next(), niches.next())
        && let Some(pointer) = pointer_at(data, tag)
    {
        let differs = compare_tag(lower, "ne", pointer, niche);
        llvm::ASSUME.with_slots(&[&[differs], &[]]).build(lower);
    }
}

/// The pointer whose bytes are the tag's.
fn pointer_at(pieces: &[Piece], tag: Lane) -> Option<Piece> {
    let is_tag = |lane: Lane| lane.ty.is_pointer() && Lane::integer(lane.offset, lane.size) == tag;
    pieces.iter().copied().find(|piece| is_tag(piece.lane))
}

fn compare_tag(lower: &mut Lowerer, predicate: &str, tag: Piece, bits: &BigInt) -> Value {
    let other = if tag.lane.ty.is_pointer() && *bits == BigInt::ZERO {
        llvm::ZERO.with([]).result(tag.lane.ty).value(lower)
    } else {
        let lane = Lane::integer(tag.lane.offset, tag.lane.size);
        let value = lower.constant(Attr::int(lane.ty, bits.clone()));
        gather(lower, &[Piece { lane, value }], tag.lane)
    };
    build::icmp(lower, predicate, tag.value, other)
}

pub(super) fn extract_field(lower: &mut Lowerer, op: Op) -> Lowered {
    let whole = op.operand(lower.ir, 0);
    let field =
        mir::named_field(lower.ir, op, layout(whole.ty(lower.ir))?).ok_or("has no such field")?;
    let pieces = pieces_within(lower, whole, field)?;
    replace_by_bytes(lower, op, &pieces, field.offset)
}

pub(super) fn transmute(lower: &mut Lowerer, op: Op) -> Lowered {
    let pieces = pieces(lower, op.operand(lower.ir, 0), 0)?;
    replace_by_bytes(lower, op, &pieces, 0)
}

pub(super) fn select(lower: &mut Lowerer, op: Op) -> Lowered {
    let (operands, ty) = (op.operands(lower.ir), op.result_type(lower.ir, 0));
    if lanes(ty)?.len() == 1 {
        return lower.morph(op, &llvm::SELECT, Default::default());
    }
    let pairs = flatten(lower, operands[1])?.into_iter().zip(flatten(lower, operands[2])?);
    let chosen: Values =
        pairs.map(|(yes, no)| llvm::SELECT.with([operands[0], yes, no]).value(lower)).collect();
    replace_by_lanes(lower, op, &chosen)
}

pub(super) fn discriminant(lower: &mut Lowerer, op: Op) -> Lowered {
    let operand = op.operand(lower.ir, 0);
    let enumeration = enumeration(operand.ty(lower.ir))?;
    let mut stored = None;
    if let Some(field) = enumeration.tag {
        let lane = tag_lane(field);
        stored = Some(if op.is(lower.ir, &mir::LOAD_DISCRIMINANT) {
            let align = access_align(lower, op, operand, lane.offset)?;
            let address = field_address(lower, operand, lane.offset);
            Piece { lane, value: build::load(lane.ty, address, align).value(lower) }
        } else {
            let pieces = pieces_within(lower, operand, field)?;
            pointer_at(&pieces, lane)
                .unwrap_or_else(|| Piece { lane, value: gather(lower, &pieces, lane) })
        });
    }
    let ty = lower.ty(op.result_type(lower.ir, 0))?;
    let discriminant = decode(lower, enumeration, stored, ty);
    lower.replace(op, &[discriminant])
}

/// The discriminant, of type `ty`, of the variant that a tag marks.
fn decode(lower: &mut Lowerer, enumeration: &Enum, stored: Option<Piece>, ty: Type) -> Value {
    let variants = || enumeration.variants.iter().filter(|variant| variant.is_inhabited);
    let number =
        |lower: &mut Lowerer, ty, value: &BigInt| lower.constant(Attr::int(ty, value.clone()));
    let tagged: Vec<(&Variant, &BigInt)> =
        variants().filter_map(|it| Some((it, it.tag.as_ref()?))).collect();
    let untagged = variants().find(|variant| variant.tag.is_none());
    let fallback =
        untagged.or(variants().next()).map_or(&BigInt::ZERO, |variant| &variant.discriminant);
    let (Some(tag), Some(stored), Some(&(first, first_tag))) =
        (enumeration.tag, stored, tagged.first())
    else {
        return number(lower, ty, fallback);
    };

    let bits = tag_lane(tag);
    if untagged.is_none() && tagged.iter().all(|(variant, tag)| variant.discriminant == **tag) {
        let stored = gather(lower, &[stored], bits);
        return resize(lower, stored, bits.ty, ty, mir::is_signed(tag.ty));
    }
    // A niche numbers a run of variants from some start. Data never falls inside the run,
    // even at the number of a variant that has no tag.
    let steps = Vec::from_iter(
        tagged.iter().map(|(variant, _)| &variant.discriminant - &first.discriminant),
    );
    let in_step = |((_, tag), step): (&(&Variant, &BigInt), &BigInt)| {
        Attr::int(bits.ty, first_tag + step) == Attr::int(bits.ty, (*tag).clone())
    };
    let is_numbered_in_order = enumeration
        .variants
        .windows(2)
        .all(|pair| &pair[0].discriminant + 1 == pair[1].discriminant);
    let length = steps.last().filter(|last| last.bits() < bits.size * 8);
    let is_run = is_numbered_in_order && tagged.iter().zip(&steps).all(in_step);
    if let Some(length) = length.filter(|_| is_run && tagged.len() > 2) {
        let (stored, start) = (gather(lower, &[stored], bits), number(lower, bits.ty, first_tag));
        let step = llvm::SUB.with([stored, start]).result(bits.ty).value(lower);
        let length = number(lower, bits.ty, length);
        let is_niche = build::icmp(lower, "ule", step, length);
        let (step, base) =
            (resize(lower, step, bits.ty, ty, false), number(lower, ty, &first.discriminant));
        let (marked, other) =
            (llvm::ADD.with([base, step]).value(lower), number(lower, ty, fallback));
        return llvm::SELECT.with([is_niche, marked, other]).value(lower);
    }
    tagged.iter().fold(number(lower, ty, fallback), |rest, (variant, tag)| {
        let (is_marked, own) =
            (compare_tag(lower, "eq", stored, tag), number(lower, ty, &variant.discriminant));
        llvm::SELECT.with([is_marked, own, rest]).value(lower)
    })
}

pub(super) fn set_discriminant(lower: &mut Lowerer, op: Op) -> Lowered {
    let pointer = op.operand(lower.ir, 0);
    let enumeration = enumeration(pointer.ty(lower.ir))?;
    let variant = &enumeration.variants[mir::count(lower.ir, op, "variant").unwrap_or_default()];
    if let (Some(tag), Some(bits)) = (enumeration.tag.map(tag_lane), &variant.tag) {
        let bits = lower.constant(Attr::int(tag.ty, bits.clone()));
        let align = access_align(lower, op, pointer, tag.offset)?;
        let address = field_address(lower, pointer, tag.offset);
        build::store(bits, address, align).build(lower);
    }
    lower.replace(op, &[])
}
