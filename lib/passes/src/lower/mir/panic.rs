//! Checks and panics, as calls of the `__oxide_panic` functions that the back ends supply.

use super::memory::{field_address, generic};
use super::values::{Lowered, flatten, replace_by_lanes};
use crate::lower::Lowerer;
use oxide_dialects::llvm::{self, build};
use oxide_dialects::mir;
use oxide_ir::{Attr, Dict, Op, Type, Value, Values};

/// The address and the length of a string property.
fn text(lower: &mut Lowerer, op: Op, name: &str) -> [Value; 2] {
    let bytes = op.attr(lower.ir, name).and_then(Attr::as_bytes).unwrap_or_default();
    [lower.string(bytes), lower.i64(bytes.len() as i64)]
}

fn line_and_column(lower: &Lowerer, location: Op) -> [u32; 2] {
    ["line", "column"].map(|name| mir::count(lower.ir, location, name).unwrap_or(0) as u32)
}

pub(super) fn string(lower: &mut Lowerer, op: Op) -> Lowered {
    let lanes = text(lower, op, "value");
    replace_by_lanes(lower, op, &lanes)
}

/// A `Location` in memory is its file's address and length, its line and its column.
pub(super) fn location(lower: &mut Lowerer, op: Op) -> Lowered {
    if !op.is_used(lower.ir) {
        op.erase(lower.ir);
        return Ok(());
    }
    let file = op.attr(lower.ir, "file").and_then(Attr::as_bytes).unwrap_or_default();
    let [line, column] = line_and_column(lower, op);
    let symbol = lower.string_name(file);
    let name = format!("{symbol}.{line}.{column}");
    lower.add_global(&name, |builder| {
        let length = (file.len() as u64).to_le_bytes();
        let bytes = [&[0; 8][..], &length, &line.to_le_bytes(), &column.to_le_bytes()].concat();
        let file = build::Relocation { offset: 0, symbol, addend: 0 };
        let global = build::global_bytes(builder, &name, &bytes, &[file], 8);
        global.set_attr(builder.ir, "constant", Attr::unit());
        global
    });
    let address = lower.address_of(&name, Type::ptr());
    lower.replace(op, &[address])
}

/// Calls `function` with the parts of a location, and then `rest`.
fn call(lower: &mut Lowerer, function: &str, location: Value, rest: &[Value]) -> Lowered {
    let mut arguments = Values::new();
    if let Some(known) = location.op().filter(|op| op.is(lower.ir, &mir::LOCATION)) {
        arguments.extend(text(lower, known, "file"));
        arguments.extend(line_and_column(lower, known).map(|number| lower.i32(number as i32)));
    } else {
        for (offset, ty, align) in
            [(0, Type::ptr(), 8), (8, Type::i64(), 8), (16, Type::i32(), 4), (20, Type::i32(), 4)]
        {
            let address = field_address(lower, location, offset);
            arguments.push(build::load(ty, address, align).value(lower));
        }
    }
    arguments.extend_from_slice(rest);
    let types = arguments.iter().map(|value| lower.type_of(*value)).collect::<Lowered<Vec<_>>>()?;
    let attrs = Dict::default().with("passthrough", build::passthrough(&["noreturn", "cold"]));
    lower.declare(function, build::function_type(types, None), attrs);
    build::call(function, &arguments, None).build(lower);
    Ok(())
}

fn call_with_message(lower: &mut Lowerer, op: Op, message: &[Value]) -> Lowered {
    let values = op.slot(lower.ir, "values");
    let function = if values.is_empty() { "__oxide_panic" } else { "__oxide_panic_values" };
    call(lower, function, op.slot(lower.ir, "location")[0], &[message, &values].concat())
}

pub(super) fn assert(lower: &mut Lowerer, op: Op) -> Lowered {
    lower.fail_unless(op.operand(lower.ir, 0), |lower| {
        let message = text(lower, op, "message");
        call_with_message(lower, op, &message)
    })?;
    lower.replace(op, &[])
}

/// Lowers `mir.panic` and `mir.panic_fmt`.
pub(super) fn panic(lower: &mut Lowerer, op: Op) -> Lowered {
    let operands = op.operands(lower.ir);
    if op.is(lower.ir, &mir::PANIC) {
        let message = flatten(lower, operands[1])?;
        call_with_message(lower, op, &message)?;
    } else {
        let arguments = generic(lower, operands[2]);
        call(lower, "__oxide_panic_fmt", operands[0], &[operands[1], arguments])?;
    }
    llvm::UNREACHABLE.with([]).build(lower);
    lower.replace(op, &[])
}

pub(super) fn assume(lower: &mut Lowerer, op: Op) -> Lowered {
    llvm::ASSUME.with_slots(&[&op.operands(lower.ir), &[]]).build(lower);
    lower.replace(op, &[])
}
