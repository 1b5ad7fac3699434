//! Computed jumps. A block is named by a tag inside it, so that its address is an attribute.

use super::FUNC;
use super::types::{POINTER, VALUE};
use oxide_ir::{
    Attr, AttrKind, Count, Effects, Ir, Op, OpDef, ParamDef, Prop, PropKind, Slot, ensure,
};

const TAG: &str = "llvm.blocktag";
const ADDRESS: &str = "llvm.blockaddress";

pub(super) const TAG_ATTR: ParamDef =
    ParamDef::new(TAG, "`<id = 1>`: a block's number in its function.", |params| {
        ensure!(id_in(params).is_some(), "expected 'id = N'");
        Ok(())
    });

pub(super) const ADDRESS_ATTR: ParamDef =
    ParamDef::new(ADDRESS, "`<function = @f, tag = <id = 1>>`: a block of a function.", |params| {
        ensure!(target_in(params).is_some(), "expected 'function = @f, tag = <id = N>'");
        Ok(())
    });

pub static BLOCKTAG: OpDef =
    OpDef::new(TAG, "Names the block that holds it, for `llvm.blockaddress`.")
        .props(&[Prop::required("tag", PropKind::DialectFlags { attr: TAG, keyword: "" })])
        .format("$tag {}")
        .effects(Effects::OTHER);

pub static BLOCKADDRESS: OpDef = OpDef::new(ADDRESS, "The address of a tagged block.")
    .results(&[Slot::of("res", POINTER)])
    .props(&[Prop::required("block_addr", PropKind::DialectFlags { attr: ADDRESS, keyword: "" })])
    .format("$block_addr {} : type(%res)")
    .pure()
    .verify_symbols(|ir, op, symbols| {
        let name = addressed_block(ir, op).unwrap_or_default().0;
        ensure!(
            symbols.get(name).is_some_and(|it| it.is(ir, &FUNC)),
            "finds no 'llvm.func' called '{name}'"
        );
        Ok(())
    });

pub static INDIRECTBR: OpDef =
    OpDef::new("llvm.indirectbr", "Jumps to the one of its blocks that has this address.")
        .operands(&[Slot::of("addr", POINTER), Slot::of("succOperands", VALUE).many()])
        .props(&[Prop::required("indbr_operand_segments", PropKind::Ints(32))])
        .branch(Count::AtLeast(0))
        .format("%addr : type(%addr), [successors(%succOperands)] {}");

/// The attribute `tag` of a [`BLOCKTAG`].
#[doc(hidden)]
pub fn block_tag(id: u64) -> Attr {
    Attr::dialect(TAG, id_params(id))
}

/// The attribute `block_addr` of a [`BLOCKADDRESS`].
#[doc(hidden)]
pub fn block_address(function: &str, id: u64) -> Attr {
    let tag = Attr::new(AttrKind::Tagged("", id_params(id)));
    Attr::dialect(
        ADDRESS,
        [Attr::named("function", Attr::symbol(function)), Attr::named("tag", tag)],
    )
}

/// The number of a [`BLOCKTAG`].
#[doc(hidden)]
pub fn tag_id(ir: &Ir, op: Op) -> Option<u64> {
    id_in(op.attr(ir, "tag")?.params_of(TAG)?).filter(|_| op.is(ir, &BLOCKTAG))
}

/// The function and the tag's number of a [`BLOCKADDRESS`].
#[doc(hidden)]
pub fn addressed_block(ir: &Ir, op: Op) -> Option<(&'static str, u64)> {
    target_in(op.attr(ir, "block_addr")?.params_of(ADDRESS)?)
}

fn id_params(id: u64) -> Vec<Attr> {
    vec![Attr::named("id", Attr::i64(id as i64))]
}

fn id_in(params: &[Attr]) -> Option<u64> {
    Attr::find_named(params, "id")?.as_u64()
}

fn target_in(params: &[Attr]) -> Option<(&'static str, u64)> {
    let AttrKind::Tagged("", tag) = Attr::find_named(params, "tag")?.kind() else { return None };
    Some((Attr::find_named(params, "function")?.as_symbol()?, id_in(tag)?))
}
