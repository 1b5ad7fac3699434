//! `affine-loop-tile`: splits a band of perfectly nested loops into loops over tiles, around loops within one.
//!
//! ```text
//! affine.for %i = 0 to 100    ──▶    affine.for %t = 0 to 100 step 32 {
//!                                      affine.for %i = %t to min(%t + 32, 100)
//! ```
//!
//! That reorders trips, so no dependence may go forward in one loop of the band and backward in another.

use super::alias::{Aliases, each_function};
use super::dependence::{Order, accesses, may_depend};
use super::{body_of, end_of, is_inside, statements};
use crate::{Context, Pass, PassOption, PassResult, Preserved};
use oxide_dialects::affine::{self, Range};
use oxide_ir::{AffineExpr, AffineMap, AffineOp, Builder, Diagnostic, Ir, Op, Value};

pub(crate) static PASS: Pass = Pass::module(
    "affine-loop-tile",
    "Tiles nests of affine loops where that keeps every dependence.",
    &run,
)
.options(&[TILE_SIZE])
.within_functions();

pub(crate) const TILE_SIZE: PassOption =
    PassOption::number("tile-size", "32", "How many trips of each loop a tile has.");

/// The option's value, which a step is multiplied by.
pub(crate) fn tile_size(ir: &Ir, at: Op, context: &Context) -> Result<i64, Diagnostic> {
    let size = i32::try_from(context.number(TILE_SIZE.name)).ok().filter(|&size| size > 0);
    size.map(i64::from)
        .ok_or_else(|| Diagnostic::error(at.loc(ir), "tile-size must be from 1 to 2^31 - 1"))
}

fn run(ir: &mut Ir, module: Op, context: &mut Context) -> PassResult {
    let size = tile_size(ir, module, context)?;
    let count = each_function(ir, module, context, &mut |ir, function, aliases| {
        tile_inside(ir, function, size, aliases)
    });
    context.count("bands tiled", count);
    Ok(Preserved::Nothing.if_changed(count > 0))
}

fn tile_inside(ir: &mut Ir, holder: Op, size: i64, aliases: &mut Aliases) -> usize {
    let mut count = 0;
    for op in holder.children(ir) {
        let band = band_from(ir, op, size, aliases);
        // Tiling one loop alone changes no order, so a band further in is worth more.
        let inside = if band.len() < 2 { tile_inside(ir, op, size, aliases) } else { 0 };
        let is_worth_it = band.len() > 1
            || (band.len() == 1 && !op.descendants(ir).iter().any(|it| it.is(ir, &affine::FOR)));
        if is_worth_it {
            tile(&mut Builder::before(ir, op), &band, size);
        }
        count += inside + usize::from(is_worth_it);
    }
    count
}

/// The longest band from `root` in that may be tiled, with each loop's range.
fn band_from(ir: &Ir, root: Op, size: i64, aliases: &mut Aliases) -> Vec<(Op, Range)> {
    let only_child =
        |op: &Op| <[Op; 1]>::try_from(statements(ir, body_of(ir, *op))).ok().map(|[only]| only);
    let (mut band, mut next, mut found) = (Vec::<(Op, Range)>::new(), Some(root), None);
    while let Some(op) = next.filter(|op| op.is(ir, &affine::FOR) && op.num_results(ir) == 0) {
        let Some(range) = affine::ranges(ir, op).and_then(|mut ranges| ranges.pop()) else { break };
        let is_rectangular = op.operands(ir).iter().all(|&operand| !is_inside(ir, operand, root));
        let may_swap = |(outer, _): &(Op, Range)| {
            let Ok(accesses) = found.get_or_insert_with(|| accesses(ir, root, aliases)) else {
                return false;
            };
            let order =
                |op: Op, earlier| Order { counters: [body_of(ir, op).argument(ir, 0); 2], earlier };
            !may_depend(ir, aliases, [(root, &accesses[..]); 2], &[order(*outer, 0), order(op, 1)])
        };
        if !is_rectangular
            || range.step.known().checked_mul(size).is_none()
            || !band.iter().all(may_swap)
        {
            break;
        }
        band.push((op, range));
        next = only_child(&op);
    }
    band
}

fn tile(b: &mut Builder, band: &[(Op, Range)], size: i64) {
    for (op, range) in band {
        let stride = range.step.known() * size;
        let outer = affine::build_for(b, Range { step: stride.into(), ..range.clone() });
        let body = body_of(b.ir, outer);
        restrict(b.ir, *op, range, body.argument(b.ir, 0), stride);
        b.set_before(end_of(b.ir, body));
    }
    b.insert(band[0].0);
}

/// Makes a loop run from `start`, for at most `stride`.
fn restrict(ir: &mut Ir, op: Op, range: &Range, start: Value, stride: i64) {
    let mut upper = range.upper.clone();
    let trips = range
        .lower
        .as_constant()
        .zip(upper.as_constant())
        .and_then(|(first, end)| end.checked_sub(first));
    if trips.is_some_and(|trips| trips % stride == 0) {
        upper.map.results.clear();
    }
    upper.map.results.insert(
        0,
        AffineExpr::binary(
            AffineOp::Add,
            AffineExpr::dim(upper.map.dims),
            AffineExpr::constant(stride),
        ),
    );
    upper.operands.insert(upper.map.dims as usize, start);
    upper.map.dims += 1;
    op.set_slots(ir, &[&[start], &upper.operands, &[]]);
    op.set_attr(ir, "lowerBoundMap", AffineMap::identity(1));
    op.set_attr(ir, "upperBoundMap", upper.map);
}
