//! Values as lanes: taking them apart, putting them together, and moving bytes between lanes.
//!
//! A pattern takes its operands apart with `extractvalue`. When the op that defines such an operand
//! is lowered, which is later, [`define`] hands it the lanes directly, so that no struct is left.

use super::lanes::{Lane, lanes, value_type};
use crate::lower::Lowerer;
use oxide_dialects::llvm::{self, build};
use oxide_dialects::mir::{Field, Layout};
use oxide_ir::{Attr, Ir, Op, OpDef, Type, Value, Values};

pub(super) type Lowered<T = ()> = Result<T, String>;

/// A lane and what it holds.
#[derive(Clone, Copy)]
pub(super) struct Piece {
    pub lane: Lane,
    pub value: Value,
}

pub(super) fn convert(lower: &mut Lowerer, cast: &'static OpDef, value: Value, ty: Type) -> Value {
    cast.with([value]).result(ty).value(lower)
}

/// Member `index`, of type `ty`, of a value that is or will be an LLVM struct.
pub(super) fn member(lower: &mut Lowerer, value: Value, index: usize, ty: Type) -> Value {
    let position = Attr::int_array(Type::i64(), [index as i64]);
    llvm::EXTRACTVALUE.with([value]).attr("position", position).result(ty).value(lower)
}

/// The lanes of an operand that begins `offset` bytes into something.
pub(super) fn pieces(lower: &mut Lowerer, value: Value, offset: u64) -> Lowered<Vec<Piece>> {
    let all = pieces_within(lower, value, Field { offset: 0, ty: value.ty(lower.ir) })?;
    Ok(all.into_iter().map(|piece| Piece { lane: piece.lane.moved(offset), ..piece }).collect())
}

/// The lanes of an operand that hold any of a field's bytes.
pub(super) fn pieces_within(
    lower: &mut Lowerer,
    value: Value,
    field: Field,
) -> Lowered<Vec<Piece>> {
    let (ty, end) = (value.ty(lower.ir), field.end());
    let lanes = lanes(ty)?;
    let piece = |(index, &lane): (usize, &Lane)| {
        let value = match lanes.len() {
            _ if ty == Type::i1() => convert(lower, &llvm::ZEXT, value, lane.ty),
            1 => value,
            _ => member(lower, value, index, lane.ty),
        };
        Piece { lane, value }
    };
    let within =
        lanes.iter().enumerate().filter(|(_, lane)| lane.offset < end && field.offset < lane.end());
    Ok(within.map(piece).collect())
}

/// An operand as the scalars that a call or a branch passes for it.
pub(super) fn flatten(lower: &mut Lowerer, value: Value) -> Lowered<Values> {
    if value.ty(lower.ir) == Type::i1() {
        return Ok([value][..].into());
    }
    Ok(pieces(lower, value, 0)?.iter().map(|piece| piece.value).collect())
}

/// The types of what [`flatten`] gives.
pub(super) fn flat_types(ty: Type) -> Lowered<Vec<Type>> {
    let lowered = value_type(ty)?;
    Ok(llvm::fields(lowered).map_or(vec![lowered], <[Type]>::to_vec))
}

/// What one lane holds, given pieces that cover its bytes in any other way. Bytes that no piece
/// covers are undefined.
pub(super) fn gather(lower: &mut Lowerer, pieces: &[Piece], lane: Lane) -> Value {
    let bits = Lane::integer(0, lane.size).ty;
    let mut gathered = None;
    for piece in
        pieces.iter().filter(|it| it.lane.offset < lane.end() && lane.offset < it.lane.end())
    {
        if piece.lane == lane {
            return piece.value;
        }
        let own = Lane::integer(0, piece.lane.size).ty;
        let mut part = reinterpret(lower, piece.value, piece.lane.ty, own);
        part = shift(lower, &llvm::LSHR, part, own, lane.offset.saturating_sub(piece.lane.offset));
        part = resize(lower, part, own, bits, false);
        part = shift(lower, &llvm::SHL, part, bits, piece.lane.offset.saturating_sub(lane.offset));
        gathered = Some(
            gathered.map_or(part, |rest| llvm::OR.with([rest, part]).result(bits).value(lower)),
        );
    }
    match gathered {
        Some(value) => reinterpret(lower, value, bits, lane.ty),
        None => llvm::UNDEF.with([]).result(lane.ty).value(lower),
    }
}

fn shift(lower: &mut Lowerer, shift: &'static OpDef, value: Value, ty: Type, bytes: u64) -> Value {
    if bytes == 0 {
        return value;
    }
    let amount = lower.constant(Attr::int(ty, bytes * 8));
    shift.with([value, amount]).result(ty).value(lower)
}

/// Between an integer and a float or a pointer of its size.
fn reinterpret(lower: &mut Lowerer, value: Value, from: Type, to: Type) -> Value {
    match (from.is_pointer(), to.is_pointer()) {
        _ if from == to => value,
        (true, _) => convert(lower, &llvm::PTRTOINT, value, to),
        (_, true) => convert(lower, &llvm::INTTOPTR, value, to),
        _ => convert(lower, &llvm::BITCAST, value, to),
    }
}

/// An integer as a wider or a narrower one. Its own type may still be a wrapper's, hence `from`.
pub(super) fn resize(
    lower: &mut Lowerer,
    value: Value,
    from: Type,
    to: Type,
    signed: bool,
) -> Value {
    match from.int_width().cmp(&to.int_width()) {
        std::cmp::Ordering::Equal => value,
        std::cmp::Ordering::Greater => convert(lower, &llvm::TRUNC, value, to),
        std::cmp::Ordering::Less => {
            convert(lower, if signed { &llvm::SEXT } else { &llvm::ZEXT }, value, to)
        }
    }
}

/// Replaces an op by the bytes that `pieces` hold from `offset` on.
pub(super) fn replace_by_bytes(
    lower: &mut Lowerer,
    op: Op,
    pieces: &[Piece],
    offset: u64,
) -> Lowered {
    let lanes = lanes(op.result_type(lower.ir, 0))?;
    let mut sorted = pieces.to_vec();
    sorted.sort_by_key(|piece| piece.lane.offset);
    let gather_lane = |lane: &Lane| {
        let lane = lane.moved(offset);
        let first = sorted.partition_point(|piece| piece.lane.end() <= lane.offset);
        let end = sorted.partition_point(|piece| piece.lane.offset < lane.end());
        gather(lower, &sorted[first..end], lane)
    };
    let values: Values = lanes.iter().map(gather_lane).collect();
    replace_by_lanes(lower, op, &values)
}

/// Replaces an op, given a value for each lane of its result.
pub(super) fn replace_by_lanes(lower: &mut Lowerer, op: Op, lanes: &[Value]) -> Lowered {
    let result = op.result(lower.ir, 0);
    if result.ty(lower.ir) == Type::i1() {
        // The byte of a `bool` is 0 or 1.
        let flag = llvm::TRUNC.with([lanes[0]]).attr("overflowFlags", Attr::i32(llvm::NUW));
        let flag = flag.result(Type::i1()).value(lower);
        define(lower, result, &[flag])?;
    } else {
        define(lower, result, lanes)?;
    }
    op.erase(lower.ir);
    Ok(())
}

/// Takes every use away from `value`, given the scalars that it flattens to.
pub(super) fn define(lower: &mut Lowerer, value: Value, scalars: &[Value]) -> Lowered {
    if let [only] = *scalars {
        value.replace_uses(lower.ir, only);
        return Ok(());
    }
    for user in value.users(lower.ir) {
        if user.is(lower.ir, &llvm::EXTRACTVALUE) {
            let scalar = scalars[position(lower.ir, user)];
            user.replace(lower.ir, &[scalar]);
        }
    }
    if value.is_used(lower.ir) {
        let ty = value_type(value.ty(lower.ir))?;
        let whole = build::aggregate(lower, ty, scalars);
        value.replace_uses(lower.ir, whole);
    }
    Ok(())
}

/// The member that an `extractvalue` or an `insertvalue` on a struct of lanes names.
fn position(ir: &Ir, op: Op) -> usize {
    op.attr(ir, "position").and_then(Attr::as_ints).map_or(0, |position| position[0] as usize)
}

/// The members, of these types, of a struct that has been lowered already.
pub(super) fn members(lower: &mut Lowerer, mut whole: Value, types: &[Type]) -> Values {
    let mut inserted = vec![None; types.len()];
    while let Some(insert) = whole.op().filter(|op| op.is(lower.ir, &llvm::INSERTVALUE)) {
        inserted[position(lower.ir, insert)].get_or_insert(insert.operand(lower.ir, 1));
        whole = insert.operand(lower.ir, 0);
    }
    let each = inserted.into_iter().zip(types).enumerate();
    each.map(|(index, (known, &ty))| known.unwrap_or_else(|| member(lower, whole, index, ty)))
        .collect()
}

/// Erases the ops that built a struct, as far as nothing uses them.
pub(super) fn erase_unused_struct(ir: &mut Ir, last: Op) {
    let mut next = Some(last).filter(|op| op.is_live(ir));
    while let Some(op) = next
        .filter(|op| !op.is_used(ir) && (op.is(ir, &llvm::INSERTVALUE) || op.is(ir, &llvm::UNDEF)))
    {
        next = op.operands(ir).first().and_then(|whole| whole.op());
        op.erase(ir);
    }
}

/// Whether a type is one of the dialect's that lowers to a struct.
pub(super) fn is_aggregate(ty: Type) -> bool {
    ty.bit_width().is_none()
        && Layout::of(ty).is_some()
        && lanes(ty).is_ok_and(|lanes| lanes.len() != 1)
}
