//! Lowers `memref.atomic_rmw`: to LLVM's, or for a product to a compare-and-swap loop.

use crate::lower::Lowerer;
use oxide_dialects::llvm::{self, build};
use oxide_ir::{Block, Edge, Op, OpDef, Type, Value, ensure};

pub(super) fn lower(lower: &mut Lowerer, op: Op) -> Result<(), String> {
    let (operands, ty) = (op.operands(lower.ir), op.result_type(lower.ir, 0));
    let width = ty.bit_width().unwrap_or_default();
    ensure!(width >= 8 && width.is_power_of_two(), "no machine updates an '{ty}' atomically");
    let address = lower.element_address(operands[1], &operands[2..])?;
    let operation = match op.case(lower.ir, "kind").unwrap_or_default() {
        "mulf" => return swap_loop(lower, op, address, &llvm::FMUL, Type::int(width)),
        "muli" => return swap_loop(lower, op, address, &llvm::MUL, ty),
        "maxnumf" | "minnumf" if !ty.is_float() => return Err(format!("'{ty}' is not a float")),
        "addf" => "fadd",
        "addi" => "add",
        "andi" => "_and",
        "ori" => "_or",
        "xori" => "_xor",
        "maximumf" => "fmaximum",
        "minimumf" => "fminimum",
        "maxnumf" => "fmax",
        "minnumf" => "fmin",
        "maxs" => "max",
        "mins" => "min",
        "maxu" => "umax",
        "minu" => "umin",
        _ => "xchg",
    };
    let update = llvm::ATOMICRMW.with([address, operands[0]]).case("bin_op", operation);
    let old = update.case("ordering", "acq_rel").result(ty).value(lower);
    lower.replace(op, &[old])
}

/// Retries until no other thread came between. It compares `bits`, since a NaN equals nothing.
fn swap_loop(
    lower: &mut Lowerer,
    op: Op,
    address: Value,
    combine: &'static OpDef,
    bits: Type,
) -> Result<(), String> {
    let (operand, ty) = (op.operand(lower.ir, 0), op.result_type(lower.ir, 0));
    let cast = |lower: &mut Lowerer, value: Value, to: Type| match ty == bits {
        true => value,
        false => llvm::BITCAST.with([value]).result(to).value(lower),
    };
    let exit = lower.split_after(op)?;
    let retry = Block::new(lower.ir, &[bits]);
    retry.move_before(lower.ir, exit);
    let bytes = u64::from(bits.bit_width().unwrap_or_default() / 8);
    let first = build::load(bits, address, bytes).case("ordering", "monotonic").value(lower);
    build::br(retry, &[first]).build(lower);

    lower.set_at_end(retry);
    let expected = retry.argument(lower.ir, 0);
    let old = cast(lower, expected, ty);
    let new = combine.with([old, operand]).value(lower);
    let new = cast(lower, new, bits);
    let swap = llvm::CMPXCHG.with([address, expected, new]).case("success_ordering", "acq_rel");
    let outcome = swap.case("failure_ordering", "monotonic").value(lower);
    let [found, swapped] = [0, 1].map(|member| build::extract(lower, outcome, &[member]));
    let edges = [(exit, &[][..]), (retry, &[found])];
    let edges = edges.map(|(block, operands)| Edge { block, operands: operands.into() });
    llvm::COND_BR.with_edges(&[swapped], &edges).build(lower);
    lower.replace(op, &[old])
}
