//! `cube-to-nvvm`: the unit as a warp's tensor cores.
//!
//! A tile is spread over the 32 lanes of a warp, eight elements each, as the PTX ISA lays out the
//! fragments of `mma.m16n8k16`. That instruction gives 16x8 sums, so a `cube.matmul` takes two. The
//! loop over the output's tiles is shared among all the warps of the launch.

use crate::cube::{self, Tile, tile};
use crate::{edge, for_tiles};
use oxide_opt::dialects::llvm::{self, build};
use oxide_opt::dialects::{arith, cf, nvvm, scf};
use oxide_opt::ir::{Attr, Builder, Ir, Op, OpDef, Type, Value, ensure};
use oxide_opt::passes::lower::{Lowerer, Lowering, is_kernel};
use oxide_opt::passes::{Context, Pass, PassResult, Preserved};

pub static PASS: Pass =
    Pass::module("cube-to-nvvm", "Rewrites cube ops on f16 as tensor-core ops.", &run);

const WARP_SIZE: i64 = 32;

static LOWERING: Lowering =
    Lowering::new(&[(&cube::LOAD, load), (&cube::STORE, store), (&cube::MATMUL, matmul)])
        .types(|_, ty| Ok(Tile::of(ty).map_or(ty, |tile| Type::array(8, tile.element))));

static FOR_TILES: Lowering = Lowering::new(&[(&cube::FOR_TILES, for_tiles::lower)]);

fn run(ir: &mut Ir, module: Op, context: &mut Context) -> PassResult {
    FOR_TILES.run_alone(ir, module, context)?;
    let mut is_shared = false;
    for op in module.descendants(ir) {
        if op.is(ir, &scf::FOR) && op.attr(ir, cube::OVER_TILES).is_some() {
            share_among_warps(ir, op).map_err(|message| op.error(ir, message))?;
            is_shared = true;
        }
    }
    let preserved = LOWERING.run_alone(ir, module, context)?;
    Ok(if is_shared { Preserved::Nothing } else { preserved })
}

/// Starts each warp at its own tile, and steps by the number of warps.
fn share_among_warps(ir: &mut Ir, tiles: Op) -> Result<(), String> {
    let kernel = tiles.parent(ir).filter(|&parent| is_kernel(ir, parent));
    let kernel = kernel.ok_or("over tiles must be directly in a function marked 'gpu.kernel'")?;
    // Every thread runs the rest of the kernel, and nothing makes one warp wait for another.
    ensure!(
        kernel.children(ir).into_iter().all(|op| op == tiles || op.effects(ir).is_removable()),
        "over tiles must be the only op of its kernel that writes memory"
    );
    let b = &mut Builder::before(ir, tiles);
    let [thread, threads] = flatten(
        b,
        [
            [&nvvm::TID_Z, &nvvm::NTID_Z],
            [&nvvm::TID_Y, &nvvm::NTID_Y],
            [&nvvm::TID_X, &nvvm::NTID_X],
        ],
    );
    let [block, blocks] = flatten(
        b,
        [
            [&nvvm::CTAID_Z, &nvvm::NCTAID_Z],
            [&nvvm::CTAID_Y, &nvvm::NCTAID_Y],
            [&nvvm::CTAID_X, &nvvm::NCTAID_X],
        ],
    );
    let (spare, zero) = (by_number(b, &arith::REMUI, threads, WARP_SIZE), arith::index(b, 0));
    let message = Attr::string("a block's threads must be a multiple of 32");
    cf::ASSERT.with([arith::compare(b, "eq", spare, zero)]).attr("msg", message).build(b);

    let [warp, warps] = [thread, threads].map(|of| by_number(b, &arith::DIVUI, of, WARP_SIZE));
    let [own, all] = join(b, [block, blocks], [warp, warps]);
    let [lower, step] = [0, 2].map(|at| tiles.operand(b.ir, at));
    ensure!(
        lower.ty(b.ir).is_index() && tiles.num_results(b.ir) == 0,
        "over tiles must only count"
    );
    let [skipped, step] = join(b, [own, all], [lower, step]);
    tiles.set_operand(ir, 0, skipped);
    tiles.set_operand(ir, 2, step);
    tiles.remove_attr(ir, cube::OVER_TILES);
    Ok(())
}

/// One place and one size for those of three axes.
fn flatten(b: &mut Builder, axes: [[&'static OpDef; 2]; 3]) -> [Value; 2] {
    let [z, y, x] = axes.map(|axis| axis.map(|register| read(b, register)));
    let plane = join(b, z, y);
    join(b, plane, x)
}

/// The place and the size that an outer and an inner axis have together.
fn join(b: &mut Builder, outer: [Value; 2], [place, size]: [Value; 2]) -> [Value; 2] {
    let [before, total] = outer.map(|of| arith::MULI.with([of, size]).value(b));
    [arith::ADDI.with([before, place]).value(b), total]
}

fn load(lower: &mut Lowerer, op: Op) -> Result<(), String> {
    let [matrix, padding] = [0, 1].map(|at| op.operand(lower.ir, at));
    let ty = op.result_type(lower.ir, 0);
    let elements = places(lower, tile(ty)).map(|place| edge::read(lower, matrix, place, padding));
    let ty = lower.ty(ty)?;
    let fragment = build::aggregate(lower, ty, &elements);
    lower.replace(op, &[fragment])
}

fn store(lower: &mut Lowerer, op: Op) -> Result<(), String> {
    let [fragment, matrix] = [0, 1].map(|at| op.operand(lower.ir, at));
    let tile = tile(fragment.ty(lower.ir));
    for (place, element) in places(lower, tile).into_iter().zip(elements(lower, fragment)?) {
        edge::write(lower, matrix, place, element);
    }
    lower.replace(op, &[])
}

fn matmul(lower: &mut Lowerer, op: Op) -> Result<(), String> {
    let [lhs, rhs, acc] = [0, 1, 2].map(|at| op.operand(lower.ir, at));
    ensure!(
        [lhs, acc].map(|of| tile(of.ty(lower.ir)).element) == [Type::f16(), Type::f32()],
        "tensor cores multiply f16 by f16 into f32; cube-to-loops takes any tile"
    );
    let (a, b, c) = (pairs(lower, lhs)?, pairs(lower, rhs)?, elements(lower, acc)?);
    let mut sums = Vec::new();
    for half in [0, 1] {
        let mma = nvvm::mma_sync(lower.ir, &a, &[b[half], b[half + 2]], &c[4 * half..][..4]);
        let four = mma.value(lower);
        sums.extend((0..4).map(|at| build::extract(lower, four, &[at])));
    }
    let fragment = build::aggregate(lower, Type::array(8, Type::f32()), &sums);
    lower.replace(op, &[fragment])
}

/// The row and the column of each of this lane's elements. Those of an `rhs` are transposed.
fn places(b: &mut Builder, tile: Tile) -> [[Value; 2]; 8] {
    let lane = read(b, &nvvm::LANEID);
    let [group, member] = [&arith::DIVUI, &arith::REMUI].map(|def| by_number(b, def, lane, 4));
    let pair = by_number(b, &arith::MULI, member, 2);
    [(0, 0), (0, 1), (8, 0), (8, 1), (0, 8), (0, 9), (8, 8), (8, 9)].map(|(down, across)| {
        let row = by_number(b, &arith::ADDI, group, down);
        let column = by_number(b, &arith::ADDI, pair, across);
        if tile.role == "rhs" { [column, row] } else { [row, column] }
    })
}

fn elements(lower: &mut Lowerer, fragment: Value) -> Result<Vec<Value>, String> {
    (0..8).map(|at| lower.extract(fragment, &[at])).collect()
}

/// A fragment of `f16` as four registers of two.
fn pairs(lower: &mut Lowerer, fragment: Value) -> Result<Vec<Value>, String> {
    let elements = elements(lower, fragment)?;
    let empty = llvm::POISON.with([]).result(Type::vector([2], Type::f16())).value(lower);
    let register = |two: &[Value]| {
        two.iter().zip(0..).fold(empty, |register, (&element, at)| {
            llvm::INSERTELEMENT.with([register, element, lower.i32(at)]).value(lower)
        })
    };
    Ok(elements.chunks(2).map(register).collect())
}

fn read(b: &mut Builder, register: &'static OpDef) -> Value {
    arith::INDEX_CASTUI.with([register.with([]).value(b)]).result(Type::index()).value(b)
}

fn by_number(b: &mut Builder, def: &'static OpDef, value: Value, number: i64) -> Value {
    def.with([value, arith::index(b, number)]).value(b)
}
