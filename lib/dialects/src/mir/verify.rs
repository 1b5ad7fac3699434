//! What the ops' declarations cannot say.

use super::layout::{Form, Layout, Pointer};
use super::{
    BY_VALUE, CONSTRUCT_ARRAY, CONSTRUCT_ENUM, CONSTRUCT_STRUCT, CONSTRUCT_UNION, FUNC, GLOBAL,
    Initialiser, Intrinsic, count,
};
use oxide_ir::{Attr, Ir, Op, SymbolTable, Type, ensure};
use rustc_hash::FxHashSet;

type Verdict = Result<(), String>;

fn spelled(types: &[Type]) -> String {
    Vec::from_iter(types.iter().map(Type::to_string)).join(", ")
}

fn expect_types(what: &str, found: &[Type], wanted: &[Type]) -> Verdict {
    ensure!(
        found == wanted,
        "expected {what} of types ({}), but got ({})",
        spelled(wanted),
        spelled(found)
    );
    Ok(())
}

/// The pointer among the operands of an op that accesses memory.
fn accessed(ir: &Ir, op: Op) -> Pointer {
    Pointer::of(op.slot(ir, "pointer")[0].ty(ir)).expect("the declaration asks for a pointer")
}

pub(super) fn function(ir: &Ir, op: Op) -> Verdict {
    crate::declare::expect_symbol_table(ir, op)?;
    let (inputs, results) = op.signature(ir).unwrap_or_default();
    if let Some(ty) = inputs.iter().chain(results).find(|&&ty| Layout::of(ty).is_none()) {
        return Err(format!("cannot take or return '{ty}', which is not a Rust type with a size"));
    }
    ensure!(results.len() <= 1, "can return at most one value");
    let has = |name| op.attr(ir, name).is_some();
    ensure!(
        !(has("always_inline") && has("no_inline")),
        "cannot be both 'always_inline' and 'no_inline'"
    );
    if has("gpu_kernel") {
        ensure!(results.is_empty(), "is a kernel, so it cannot return a value");
        ensure!(op.region(ir, 0).entry(ir).is_some(), "is a kernel, so it needs a body");
    }
    let lists = op.attr(ir, "arg_attrs").and_then(Attr::as_array).unwrap_or_default();
    for (list, &ty) in lists.iter().zip(inputs) {
        let is_copyable =
            || Pointer::of(ty).is_some_and(|it| it.space == 0 && Layout::of(it.pointee).is_some());
        ensure!(
            list.as_dict().and_then(|list| list.get(BY_VALUE)).is_none()
                || has("gpu_kernel") && is_copyable(),
            "can have '{BY_VALUE}' only on a kernel's pointer to a type with a size"
        );
    }
    Ok(())
}

pub(super) fn global(ir: &Ir, op: Op) -> Verdict {
    crate::declare::expect_symbol_table(ir, op)?;
    let initialiser = Initialiser::of(ir, op).ok_or(
        "needs pairs of hexadecimal digits in 'bytes', and [offset, @symbol] entries in 'pointers'",
    )?;
    let size = count(ir, op, "size").unwrap_or_default();
    ensure!(initialiser.bytes.len() <= size, "has more bytes than its size of {size}");
    let mut end = 0;
    for &(offset, _) in &initialiser.pointers {
        ensure!(offset >= end, "needs its pointers apart and in order");
        end = offset.saturating_add(8);
    }
    ensure!(end <= size, "has a pointer that ends past its size of {size}");
    let has_bytes = op.attr(ir, "bytes").is_some();
    ensure!(has_bytes || end == 0, "needs 'bytes' to add its pointers to");
    let space = op.attr(ir, "addrspace").and_then(Attr::as_i64).unwrap_or(0);
    ensure!(matches!(space, 0 | 1 | 3 | 4), "must be in address space 0, 1, 3 or 4");
    ensure!(space != 3 || !has_bytes, "is shared memory, which cannot be initialised");
    Ok(())
}

/// The address space of a global or a function.
fn space_of(ir: &Ir, name: &str, symbols: &SymbolTable) -> Result<usize, String> {
    let symbol = symbols.get(name).filter(|symbol| symbol.is(ir, &GLOBAL) || symbol.is(ir, &FUNC));
    let symbol =
        symbol.ok_or_else(|| format!("'{name}' is neither a mir.global nor a mir.func"))?;
    Ok(count(ir, symbol, "addrspace").unwrap_or(0))
}

pub(super) fn global_pointers(ir: &Ir, op: Op, symbols: &SymbolTable) -> Verdict {
    for (_, name) in
        Initialiser::of(ir, op).into_iter().flat_map(|initialiser| initialiser.pointers)
    {
        ensure!(
            space_of(ir, name, symbols)? == 0,
            "cannot point at '{name}', which is outside address space 0"
        );
    }
    Ok(())
}

pub(super) fn address_of(ir: &Ir, op: Op, symbols: &SymbolTable) -> Verdict {
    let name = op.attr(ir, "symbol").and_then(Attr::as_symbol).unwrap_or_default();
    let space = space_of(ir, name, symbols)?;
    let fits =
        Pointer::of(op.result_type(ir, 0)).is_some_and(|pointer| pointer.space as usize == space);
    ensure!(fits, "must give a pointer in address space {space}, where '{name}' is");
    Ok(())
}

pub(super) fn alloca(ir: &Ir, op: Op) -> Verdict {
    let fits = Pointer::of(op.result_type(ir, 0)).is_some_and(|pointer| pointer.space == 0);
    ensure!(fits, "must give a pointer in address space 0");
    Ok(())
}

/// Checks a load or a store, which cannot have the ordering `other`.
pub(super) fn access(ir: &Ir, op: Op, other: &str) -> Verdict {
    let Some(ordering) = op.attr(ir, "ordering").and_then(Attr::as_str) else { return Ok(()) };
    ensure!(ordering != other && ordering != "acq_rel", "cannot have the ordering '{ordering}'");
    compare_exchange(ir, op)
}

pub(super) fn compare_exchange(ir: &Ir, op: Op) -> Verdict {
    let ty = accessed(ir, op).pointee;
    ensure!(
        ty.int_width() > Some(1) || Pointer::of(ty).is_some(),
        "is atomic, so it needs an integer or a pointer, not '{ty}'"
    );
    Ok(())
}

pub(super) fn copy(ir: &Ir, op: Op) -> Verdict {
    let (from, to) = (Pointer::of(op.operand(ir, 0).ty(ir)), accessed(ir, op));
    ensure!(from.is_some_and(|from| from.pointee == to.pointee), "needs two pointers to one type");
    Ok(())
}

pub(super) fn reference(ir: &Ir, op: Op) -> Verdict {
    let [from, to] = [op.operand(ir, 0).ty(ir), op.result_type(ir, 0)].map(Pointer::of);
    let fits = from.zip(to).is_some_and(|(from, to)| {
        from.space == to.space && (from.pointee == to.pointee || Layout::of(to.pointee).is_none())
    });
    ensure!(
        fits,
        "must keep the address space, and the type pointed at unless it makes that opaque"
    );
    Ok(())
}

pub(super) fn construction(ir: &Ir, op: Op) -> Verdict {
    let (ty, given) = (op.result_type(ir, 0), op.operand_types(ir));
    let layout = Layout::of(ty).ok_or("needs a type with a size")?;
    let fields = match &layout.form {
        Form::Record(fields) if op.is(ir, &CONSTRUCT_STRUCT) => fields.as_slice(),
        &Form::Array { element, length } if op.is(ir, &CONSTRUCT_ARRAY) => {
            let fits = given.len() as u64 == length && given.iter().all(|&ty| ty == element);
            ensure!(fits, "expected {length} elements of type '{element}'");
            return Ok(());
        }
        Form::Enum(enumeration) if op.is(ir, &CONSTRUCT_ENUM) => {
            let variant =
                count(ir, op, "variant").and_then(|index| enumeration.variants.get(index));
            &variant.ok_or("names a variant that the enum does not have")?.fields
        }
        Form::Union(fields) if op.is(ir, &CONSTRUCT_UNION) => {
            let field = count(ir, op, "index").and_then(|index| fields.get(index));
            std::slice::from_ref(field.ok_or("names a field that the union does not have")?)
        }
        _ => return Err(format!("cannot make a '{ty}'")),
    };
    expect_types("fields", &given, &Vec::from_iter(fields.iter().map(|field| field.ty)))
}

pub(super) fn set_discriminant(ir: &Ir, op: Op) -> Verdict {
    let enumeration = Layout::of(accessed(ir, op).pointee).and_then(Layout::as_enum);
    let variant =
        enumeration.zip(count(ir, op, "variant")).and_then(|(it, index)| it.variants.get(index));
    ensure!(variant.is_some(), "names a variant that the enum does not have");
    Ok(())
}

pub(super) fn arithmetic_flags(ir: &Ir, op: Op) -> Verdict {
    let ty = op.result_type(ir, 0);
    for (flag, is_for_floats) in [("unchecked", false), ("exact", false), ("algebraic", true)] {
        ensure!(
            op.attr(ir, flag).is_none() || ty.is_float() == is_for_floats,
            "cannot be '{flag}' on '{ty}'"
        );
    }
    Ok(())
}

pub(super) fn cast(ir: &Ir, op: Op) -> Verdict {
    let (from, to) = (op.operand(ir, 0).ty(ir), op.result_type(ir, 0));
    let is_pointer = |ty: Type| ty.bit_width().is_none();
    let mixes = |a: Type, b: Type| a.is_float() && is_pointer(b);
    ensure!(
        !mixes(from, to) && !mixes(to, from) && (to != Type::i1() || from == to),
        "cannot convert '{from}' to '{to}'"
    );
    ensure!(
        op.attr(ir, "unchecked").is_none() || from.is_float() && !to.is_float(),
        "can be 'unchecked' only from a float to an integer"
    );
    Ok(())
}

pub(super) fn transmute(ir: &Ir, op: Op) -> Verdict {
    let types = [op.operand(ir, 0).ty(ir), op.result_type(ir, 0)];
    let [from, to] = types.map(|ty| Layout::of(ty).map_or(0, |layout| layout.size));
    ensure!(from == to, "cannot make {from} bytes into {to}");
    Ok(())
}

pub(super) fn intrinsic(ir: &Ir, op: Op) -> Verdict {
    let name = op.attr(ir, "name").expect("the declaration asks for it");
    let intrinsic =
        name.as_str().and_then(Intrinsic::named).ok_or_else(|| format!("does not know {name}"))?;
    let given = op.operand_types(ir);
    let types = given.first().and_then(|&first| intrinsic.types(first));
    let (operands, results) =
        types.ok_or_else(|| format!("cannot apply {name} to ({})", spelled(&given)))?;
    expect_types("operands", &given, &operands)?;
    expect_types("results", &op.result_types(ir), &results)
}

pub(super) fn call(ir: &Ir, op: Op, symbols: &SymbolTable) -> Verdict {
    let name = op.attr(ir, "callee").and_then(Attr::as_symbol).unwrap_or_default();
    let callee = symbols.get(name).filter(|callee| callee.is(ir, &FUNC));
    let callee = callee.ok_or_else(|| format!("'{name}' is not a mir.func"))?;
    ensure!(callee.attr(ir, "gpu_kernel").is_none(), "cannot call the kernel '{name}'");
    let (inputs, results) = callee.signature(ir).unwrap_or_default();
    expect_types("arguments", &op.operand_types(ir), inputs)?;
    expect_types("results", &op.result_types(ir), results)
}

pub(super) fn message_values(ir: &Ir, op: Op) -> Verdict {
    ensure!(
        matches!(op.slot(ir, "values").len(), 0 | 2),
        "needs two values for its message, or none"
    );
    Ok(())
}

pub(super) fn switch(ir: &Ir, op: Op) -> Verdict {
    crate::cf::verify_switch(ir, op)?;
    let mut seen = FxHashSet::default();
    let cases = op.attr(ir, "case_values").and_then(Attr::as_dense);
    match cases.into_iter().flat_map(|cases| cases.numbers()).find(|&case| !seen.insert(case)) {
        Some(case) => Err(format!("has two cases for {case}")),
        None => Ok(()),
    }
}
