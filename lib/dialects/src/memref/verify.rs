//! The rules of the ops that allocate, access and cast memrefs.

use super::layout::{Layout, contiguous, is_identity};
use super::{ATOMIC_RMW, GLOBAL, space_of, type_of};
use crate::arith::shapes_agree;
use oxide_ir::{Attr, AttrKind, DYNAMIC, Ir, MemRefType, Op, SymbolTable, Traits, Type, ensure};

type Verdict = Result<(), String>;

pub(super) fn alloc(ir: &Ir, op: Op) -> Verdict {
    let memref = type_of(ir, op.result(ir, 0));
    ensure!(
        op.slot(ir, "sizes").len() == count_dynamic(&memref.shape),
        "dimension operand count does not equal memref dynamic dimension count"
    );
    let wanted = match memref.layout.map(Attr::kind) {
        Some(AttrKind::Map(map)) => map.symbols as usize,
        Some(AttrKind::Strided { strides, offset }) => {
            count_dynamic(strides) + usize::from(*offset == DYNAMIC)
        }
        _ => 0,
    };
    let found = op.slot(ir, "symbols").len();
    ensure!(
        found == wanted,
        "symbol operand count does not equal memref symbol count: expected {wanted}, got {found}"
    );
    Ok(())
}

pub(super) fn alloca(ir: &Ir, op: Op) -> Verdict {
    ensure!(
        op.ancestors(ir).any(|outer| !outer.has(ir, Traits::SYMBOL_TABLE)),
        "requires an ancestor op with AutomaticAllocationScope trait"
    );
    alloc(ir, op)
}

/// A load, a store or an atomic update.
pub(super) fn access(ir: &Ir, op: Op) -> Verdict {
    let position = usize::from(!op.is(ir, &super::LOAD));
    let rank = type_of(ir, op.operand(ir, position)).shape.len();
    let found = op.num_operands(ir) - position - 1;
    ensure!(found == rank, "incorrect number of indices, expected {rank} but got {found}");
    if !op.is(ir, &ATOMIC_RMW) {
        return Ok(());
    }
    let (ty, kind) = (op.result_type(ir, 0), op.case(ir, "kind").unwrap_or_default());
    let (fits, wanted) = match kind {
        "assign" => (ty.is_float() || ty.is_signless(), "a signless integer or floating-point"),
        "addf" | "mulf" | "maximumf" | "minimumf" => (ty.is_float(), "a floating-point"),
        "maxnumf" | "minnumf" => (ty.is_float() || ty.is_signless(), "a floating-point"),
        _ => (ty.is_signless(), "an integer"),
    };
    ensure!(fits, "with kind '{kind}' expects {wanted} type");
    Ok(())
}

pub(super) fn copy(ir: &Ir, op: Op) -> Verdict {
    let [source, target] = [0, 1].map(|index| op.operand(ir, index).ty(ir));
    ensure!(
        source.element() == target.element(),
        "requires the same element type for all operands"
    );
    let shapes = source.shape().zip(target.shape());
    ensure!(
        shapes.is_none_or(|(source, target)| shapes_agree(source, target)),
        "requires the same shape for all operands"
    );
    Ok(())
}

/// Whether `memref.cast` may turn the one type into the other.
/// Whether `memref.cast` can take one type to the other.
pub fn can_cast(from: Type, to: Type) -> bool {
    let layouts_agree = |from: &MemRefType, to: &MemRefType| {
        let layouts = Layout::of(from).zip(Layout::of(to));
        from.layout == to.layout
            || layouts.is_some_and(|(from, to)| {
                shapes_agree(&[from.offset], &[to.offset])
                    && shapes_agree(&from.strides, &to.strides)
            })
    };
    same_element_and_space(from, to).is_ok()
        && match (from.as_memref(), to.as_memref()) {
            (Some(from), Some(to)) => {
                shapes_agree(&from.shape, &to.shape) && layouts_agree(from, to)
            }
            (from, to) => from.or(to).is_some(),
        }
}

pub(super) fn cast(ir: &Ir, op: Op) -> Verdict {
    compatible(ir, op, can_cast)
}

pub(super) fn memory_space_cast(ir: &Ir, op: Op) -> Verdict {
    compatible(ir, op, |from, to| {
        let layout = |ty: Type| ty.as_memref().map(|memref| (&memref.shape, memref.layout));
        from.element() == to.element() && layout(from) == layout(to)
    })
}

fn compatible(ir: &Ir, op: Op, allows: fn(Type, Type) -> bool) -> Verdict {
    let (from, to) = (op.operand(ir, 0).ty(ir), op.result_type(ir, 0));
    ensure!(allows(from, to), "operand type '{from}' and result type '{to}' are cast incompatible");
    Ok(())
}

pub(super) fn same_element_and_space(from: Type, to: Type) -> Verdict {
    ensure!(from.element() == to.element(), "different element types in '{from}' and '{to}'");
    same_space(from, to)
}

fn same_space(from: Type, to: Type) -> Verdict {
    ensure!(space_of(from) == space_of(to), "different memory spaces in '{from}' and '{to}'");
    Ok(())
}

pub(super) fn view(ir: &Ir, op: Op) -> Verdict {
    let (source, result) = (op.operand(ir, 0), op.result(ir, 0));
    for value in [source, result] {
        ensure!(is_identity(type_of(ir, value)), "unsupported layout in '{}'", value.ty(ir));
    }
    same_space(source.ty(ir), result.ty(ir))?;
    ensure!(
        op.num_operands(ir) - 2 == count_dynamic(&type_of(ir, result).shape),
        "incorrect number of size operands for type '{}'",
        result.ty(ir)
    );
    Ok(())
}

pub(super) fn metadata(ir: &Ir, op: Op) -> Verdict {
    let source = type_of(ir, op.operand(ir, 0));
    let (base, wanted) = (contiguous(&[], source), 2 + 2 * source.shape.len());
    ensure!(op.result_type(ir, 0) == base, "expected the base buffer to be '{base}'");
    ensure!(op.num_results(ir) == wanted, "expected {wanted} results for this rank");
    Ok(())
}

pub(super) fn global(ir: &Ir, op: Op) -> Verdict {
    crate::declare::expect_symbol_table(ir, op)?;
    let ty = op.attr(ir, "type").and_then(Attr::as_type).ok_or("needs a type")?;
    ensure!(
        ty.as_memref().is_some_and(|memref| !memref.shape.contains(&DYNAMIC)),
        "type should be static shaped memref, but got '{ty}'"
    );
    let Some(value) = op.attr(ir, "initial_value").filter(|&value| value != Attr::unit()) else {
        return Ok(());
    };
    let Some(given) = value.as_dense().map(|dense| dense.ty()) else {
        return Err(format!(
            "initial value should be a unit or elements attribute, but got {value}"
        ));
    };
    ensure!(
        (given.shape(), given.element()) == (ty.shape(), ty.element()),
        "initial value of type '{given}' does not have the shape and elements of '{ty}'"
    );
    Ok(())
}

pub(super) fn get_global(ir: &Ir, op: Op, symbols: &SymbolTable) -> Verdict {
    let name = op.attr(ir, "name").and_then(Attr::as_symbol).unwrap_or_default();
    let global = symbols.get(name).filter(|global| global.is(ir, &GLOBAL));
    let wanted = global.and_then(|global| global.attr(ir, "type")?.as_type());
    let wanted =
        wanted.ok_or_else(|| format!("'{name}' does not reference a valid global memref"))?;
    let found = op.result_type(ir, 0);
    ensure!(
        found == wanted,
        "result type '{found}' does not match type '{wanted}' of the global memref @{name}"
    );
    Ok(())
}

fn count_dynamic(numbers: &[i64]) -> usize {
    numbers.iter().filter(|&&number| number == DYNAMIC).count()
}
