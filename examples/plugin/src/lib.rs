//! A plugin for `oxide-opt` that turns arithmetic on powers of two into shifts.
//! docs/tutorial-pass.md walks through it.

use oxide_plugin::dialects::arith;
use oxide_plugin::ir::{Attr, Builder, Ir, Op, OpDef};
use oxide_plugin::passes::{Context, Pass, PassResult, Preserved, apply_patterns};

oxide_plugin::export_passes!(MUL_TO_SHIFT, DIV_TO_SHIFT, JOIN_SHIFTS);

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

static JOIN_SHIFTS: Pass =
    Pass::function("join-shifts", "Makes one left shift of several.", &|ir, function, context| {
        apply_patterns(ir, function, context, &[(&arith::SHLI, join_shifts)])
    });

/// `(x << a) << b` is `x << (a + b)`, if that sum is below the width.
fn join_shifts(builder: &mut Builder, outer: Op) -> bool {
    let ir = &*builder.ir;
    let places = |shift: Op| shift.operand(ir, 1).constant(ir)?.as_u64();
    let ty = outer.result_type(ir, 0);
    if let Some(inner) = outer.operand(ir, 0).op().filter(|op| op.is(ir, &arith::SHLI))
        && let Some(sum) = places(inner).zip(places(outer)).and_then(|(a, b)| a.checked_add(b))
        && ty.int_width().is_some_and(|width| sum < width.into())
    {
        let operands = [inner.operand(ir, 0), arith::constant(builder, Attr::int(ty, sum))];
        let joined = arith::SHLI.with(operands).value(builder);
        outer.replace(builder.ir, &[joined]);
        return true;
    }
    false
}

/// Wrong on purpose, for `--check-semantics` to catch: a division rounds towards zero, a shift down.
static DIV_TO_SHIFT: Pass =
    Pass::function("div-to-shift", "Divides with a shift, which is wrong below 0.", &div_to_shift);

fn div_to_shift(ir: &mut Ir, function: Op, _: &mut Context) -> PassResult {
    let count = make_shifts(ir, function, &arith::DIVSI, &arith::SHRSI);
    Ok(Preserved::Cfg.if_changed(count > 0))
}
