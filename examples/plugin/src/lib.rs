//! A plugin for `oxide-opt` that turns arithmetic on powers of two into shifts.
//! docs/tutorial-pass.md walks through it.

use oxide_plugin::dialects::arith;
use oxide_plugin::ir::{Attr, Builder, Ir, Op, OpDef};
use oxide_plugin::passes::{Context, Pass, PassResult, Preserved};

oxide_plugin::export_passes!(MUL_TO_SHIFT, DIV_TO_SHIFT);

static MUL_TO_SHIFT: Pass =
    Pass::function("mul-to-shift", "Multiplies by a power of two with a shift.", &mul_to_shift);

fn mul_to_shift(ir: &mut Ir, function: Op, context: &mut Context) -> PassResult {
    let count = make_shifts(ir, function, &arith::MULI, &arith::SHLI);
    context.count("shifts made", count);
    Ok(Preserved::Cfg.if_changed(count > 0))
}

/// Replaces each `from` whose second operand is a power of two with a `to`.
fn make_shifts(ir: &mut Ir, function: Op, from: &OpDef, to: &'static OpDef) -> usize {
    let mut count = 0;
    for op in function.descendants(ir) {
        if op.is(ir, from)
            && let Some(factor) = op.operand(ir, 1).constant(ir).and_then(Attr::as_u64)
            && factor.is_power_of_two()
        {
            let (value, ty) = (op.operand(ir, 0), op.result_type(ir, 0));
            let builder = &mut Builder::before(ir, op);
            let places = arith::constant(builder, Attr::int(ty, factor.ilog2()));
            let shifted = to.with([value, places]).value(builder);
            op.replace(ir, &[shifted]);
            count += 1;
        }
    }
    count
}

/// Wrong on purpose, for `--check-semantics` to catch: a division rounds towards zero, a shift down.
static DIV_TO_SHIFT: Pass =
    Pass::function("div-to-shift", "Divides with a shift, which is wrong below 0.", &div_to_shift);

fn div_to_shift(ir: &mut Ir, function: Op, _: &mut Context) -> PassResult {
    let count = make_shifts(ir, function, &arith::DIVSI, &arith::SHRSI);
    Ok(Preserved::Cfg.if_changed(count > 0))
}
