//! Functions, calls and branches. Calls and branches pass each lane by itself, so a slice is a
//! pointer that can have attributes and a length, and LLVM never meets a phi of a struct.

use super::lanes::{lanes, layout, value_type};
use super::memory::field_address;
use super::values::{
    Lowered, define, erase_unused_struct, flat_types, flatten, is_aggregate, members,
};
use crate::lower::Lowerer;
use oxide_dialects::llvm::{self, build};
use oxide_dialects::mir::{self, Form, Pointer};
use oxide_ir::{Attr, Block, Dense, Dict, Op, Region, Type, Value, Values};

/// Lowers `mir.call` and `mir.call_indirect`.
pub(super) fn call(lower: &mut Lowerer, op: Op) -> Lowered {
    let mut arguments = Values::new();
    for operand in op.operands(lower.ir) {
        arguments.extend(flatten(lower, operand)?);
    }
    let callee = op.attr(lower.ir, "callee").map(|callee| ("callee", callee));
    lower.morph(op, &llvm::CALL, callee.into_iter().collect())?;
    op.set_slots(lower.ir, &[&arguments, &[]]);
    Ok(())
}

pub(super) fn switch(lower: &mut Lowerer, op: Op) -> Lowered {
    let mut attrs = op.attrs(lower.ir);
    if let Some(cases) = attrs.get("case_values").and_then(Attr::as_dense) {
        let ty = cases.ty().with_scalar(lower.ty(cases.ty().scalar())?);
        attrs = attrs.with("case_values", Dense::from_bytes(ty, cases.bytes().to_vec())?);
    }
    lower.morph(op, &llvm::SWITCH, attrs)
}

/// An LLVM parameter.
type Parameter = (Type, Dict);

pub(super) fn function(lower: &mut Lowerer, op: Op) -> Lowered {
    let (inputs, results) = op.signature(lower.ir).expect("the op is verified");
    let (source, body) = (op.attrs(lower.ir), op.region(lower.ir, 0));
    let (is_kernel, entry) = (source.get("gpu_kernel").is_some(), body.entry(lower.ir));
    split_block_arguments(lower, body)?;

    let lists = source.get("arg_attrs").and_then(Attr::as_array).unwrap_or_default();
    let mut parameters: Vec<Parameter> = Vec::new();
    for (index, &ty) in inputs.iter().enumerate() {
        let attrs = lists.get(index).and_then(|list| list.as_dict()).unwrap_or_default();
        let is_copied = is_kernel && is_passed_in_memory(ty)?;
        let own = match Pointer::of(ty).filter(|_| attrs.get(mir::BY_VALUE).is_some()) {
            Some(pointer) => vec![by_value(pointer.pointee, attrs.without(mir::BY_VALUE))?],
            None if is_copied => vec![by_value(ty, attrs)?],
            None => by_lanes(ty, attrs)?,
        };
        match entry {
            Some(entry) if is_copied => load_argument(lower, entry, parameters.len())?,
            Some(entry) if is_aggregate(ty) => split_argument(lower, entry, parameters.len())?,
            _ => {}
        }
        parameters.extend(own);
    }

    let result = results.first().map(|&ty| value_type(ty)).transpose()?;
    let (types, lists): (Vec<Type>, Vec<Dict>) = parameters.into_iter().unzip();
    let own = ["arg_attrs", "sym_visibility", "gpu_kernel", "cold", "panics"];
    let mut attrs = Vec::from_iter(source.iter().filter(|(name, _)| !own.contains(name)));
    attrs.push(("function_type", build::function_type(types, result).into()));
    if lists.iter().any(|list| !list.is_empty()) {
        attrs.push(("arg_attrs", Attr::array(lists.into_iter().map(Attr::from))));
    }
    if is_kernel {
        attrs.push(("nvvm.kernel", Attr::unit()));
    } else if entry.is_some() && source.get("sym_visibility") == Some(Attr::string("private")) {
        attrs.push(("linkage", Attr::dialect("llvm.linkage", [Attr::keyword("internal")])));
    }
    let marks = [("cold", "cold"), ("panics", crate::llvm_ir::PANICS)].into_iter();
    let marks = Vec::from_iter(marks.filter_map(|(own, llvm)| source.get(own).map(|_| llvm)));
    if !marks.is_empty() {
        attrs.push(("passthrough", build::passthrough(&marks)));
    }
    attrs.extend(entry.map(|_| ("no_unwind", Attr::unit())));
    lower.morph(op, &llvm::FUNC, attrs.into_iter().collect())
}

/// Whether a kernel takes this type as one block of bytes, as it does all but scalars and slices.
fn is_passed_in_memory(ty: Type) -> Lowered<bool> {
    let layout = layout(ty)?;
    let is_scalar = matches!(layout.form, Form::Number | Form::Pointer(_));
    Ok(!is_scalar && layout.size > 0 && ty.params_of("mir.slice").is_none())
}

fn by_value(ty: Type, attrs: Dict) -> Lowered<Parameter> {
    let layout = layout(ty)?;
    let attrs = attrs.with("llvm.byval", Type::array(layout.size, Type::i8()));
    Ok((Type::ptr(), attrs.with("llvm.align", Attr::int(Type::i64(), layout.align))))
}

/// One parameter for each lane. The attributes of a wide pointer are those of its address.
fn by_lanes(ty: Type, attrs: Dict) -> Lowered<Vec<Parameter>> {
    let mut parameters =
        Vec::from_iter(flat_types(ty)?.into_iter().map(|ty| (ty, Dict::default())));
    let element = ty.params_of("mir.slice").and_then(|params| params[0].as_type());
    let stride = element.and_then(mir::Layout::of).map_or(0, |element| element.size);
    match &mut parameters[..] {
        // No slice behind a reference has more than `isize::MAX` bytes.
        [address, length] if stride > 0 && attrs.get("llvm.nonnull").is_some() => {
            let range = build::range(Type::i64(), 0, i64::MAX as u64 / stride + 1);
            (address.1, length.1) =
                (attrs, length.1.with("llvm.noundef", Attr::unit()).with("llvm.range", range));
        }
        [first, ..] => first.1 = attrs,
        [] => {}
    }
    Ok(parameters)
}

/// Makes every block but the entry take its aggregates lane by lane.
fn split_block_arguments(lower: &mut Lowerer, body: Region) -> Lowered {
    let blocks = Vec::from_iter(body.blocks(lower.ir));
    for &block in &blocks {
        let Some(branch) = block.terminator(lower.ir) else { continue };
        let mut edges = branch.edges(lower.ir);
        let mut passed = Vec::new();
        lower.set_before(branch);
        for edge in &mut edges {
            let mut operands = Values::new();
            for (&operand, ty) in edge.operands.iter().zip(edge.block.argument_types(lower.ir)) {
                if is_aggregate(ty) {
                    operands.extend(members(lower, operand, &flat_types(ty)?));
                    passed.push(operand.op());
                } else {
                    operands.push(operand);
                }
            }
            edge.operands = operands;
        }
        if !passed.is_empty() {
            branch.set_edges(lower.ir, &edges);
            passed.into_iter().flatten().for_each(|op| erase_unused_struct(lower.ir, op));
        }
    }
    for &block in blocks.iter().skip(1) {
        for (index, &ty) in block.argument_types(lower.ir).iter().enumerate().rev() {
            if is_aggregate(ty) {
                split_argument(lower, block, index)?;
            }
        }
    }
    Ok(())
}

fn split_argument(lower: &mut Lowerer, block: Block, index: usize) -> Lowered {
    let whole = block.argument(lower.ir, index);
    let types = flat_types(whole.ty(lower.ir))?.into_iter().enumerate();
    let parts: Values =
        types.map(|(lane, ty)| block.insert_argument(lower.ir, index + 1 + lane, ty)).collect();
    stand_at_start(lower, block);
    replace_argument(lower, block, index, whole, &parts)
}

/// Makes an argument a pointer to its bytes.
fn load_argument(lower: &mut Lowerer, entry: Block, index: usize) -> Lowered {
    let whole = entry.argument(lower.ir, index);
    let (ty, pointer) =
        (whole.ty(lower.ir), entry.insert_argument(lower.ir, index + 1, Type::ptr()));
    let align = layout(ty)?.align;
    stand_at_start(lower, entry);
    let mut parts = Values::new();
    for lane in lanes(ty)?.iter() {
        let address = field_address(lower, pointer, lane.offset);
        parts.push(
            build::load(lane.ty, address, 1 << (align | lane.offset).trailing_zeros()).value(lower),
        );
    }
    replace_argument(lower, entry, index, whole, &parts)
}

fn replace_argument(
    lower: &mut Lowerer,
    block: Block,
    index: usize,
    whole: Value,
    parts: &[Value],
) -> Lowered {
    define(lower, whole, parts)?;
    lower.next_op().expect("the builder is before its mark").erase(lower.ir);
    block.remove_argument(lower.ir, index);
    Ok(())
}

/// Puts the builder before a mark at the block's start, since the first op may be about to go.
fn stand_at_start(lower: &mut Lowerer, block: Block) {
    let mark = llvm::UNDEF.with([]).result(Type::i1()).create(lower.ir);
    mark.move_to_start(lower.ir, block);
    lower.set_before(mark);
}
