// RUN: %S/Inputs/launch llvm %s
#![no_std]

use oxide_device::access::{self, TXN_128};
use oxide_device::vector::{U32x4, as_vectors, as_vectors_mut};
use oxide_device::*;

// A run that does not fit is refused, or clipped.
// LAUNCH: runs --block 4 --arg u32[8] --arg u32[8]
// CHECK: 1 0 2 11 0 12 0 0
// CHECK-NEXT: 3 3 3 3 3 3 2 2
#[kernel(launch_context = context)]
#[launch_contract(domain = 1, coordinates = u32)]
fn runs(mut whole: DisjointSlice<u32, LinearTiles<3>>, mut clipped: DisjointSlice<u32, LinearTiles<3>>) {
    let t = index_1d_u32(context).get();
    if let Some(mut run) = whole.tile_thread32(index_1d_u32(context)) {
        run.at_const::<0>().write(10 * t + 1);
        run.at(LocalIndex32::new(2).unwrap()).write(10 * t + 2);
    }
    assert!(LocalIndex32::<3>::new(3).is_none());
    if let Some(mut run) = clipped.thread_run32(index_1d_u32(context)) {
        let len = run.len();
        assert!(run.is_clipped() == (len < 3) && run.at(len).is_none());
        run.as_mut_slice().fill(len);
    }
}

// LAUNCH: strided --grid 2 --block 1 --arg u32[9]
// CHECK-NEXT: 1 1 2 2 1 1 2 2 1
#[kernel(launch_context = context)]
#[launch_contract(domain = 1, coordinates = u32)]
fn strided(mut out: DisjointSlice<u32, LinearTiles<2>>) {
    let mut runs = out.grid_stride_runs32(index_1d_u32(context));
    while let Some(mut run) = runs.next_run() {
        run.as_mut_slice().iter_mut().for_each(|slot| *slot += blockIdx_x() + 1);
    }
}

// No tile wraps onto the next row, or runs past the end.
// LAUNCH: tiles --block 3,3 --arg u32[24] --arg u32[12] --arg u32:3
// CHECK-NEXT: 1 0 2 0 0 0 11 0 12 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0
// CHECK-NEXT: 0 1 0 0 11 0 0 21 0 0 0 0
#[kernel(launch_context = context)]
#[launch_contract(domain = 2, coordinates = u32)]
fn tiles(mut fixed: DisjointSlice<u32, RowMajorTiles<2, 2, 5>>, mut given: DisjointSlice<u32, RuntimeRowMajorTiles<1, 2>>) {
    let at = coord_2d_u32(context);
    let value = 10 * at.row() + at.col() + 1;
    if let Some(mut tile) = fixed.tile_2d32(coord_2d_u32(context)).filter(|_| at.row() == 0) {
        tile.at_const::<0, 0>().write(value);
        tile.at_const::<1, 1>().write(value + 10);
    }
    assert!(fixed.tile_2d32(coord_2d_u32(context)).is_some() == (at.row() < 2 && at.col() < 2));
    if let Some(mut tile) = given.tile_2d32_rt(at) {
        tile.at_const::<0, 1>().write(value);
    }
}

// At the end of a row or of the slice, a tile's rows are cut short.
// LAUNCH: clipped --block 3,3 --arg u32[8] --arg u32:3
// CHECK-NEXT: 1 1 2 1 1 2 11 11
#[kernel(launch_context = context)]
#[launch_contract(domain = 2, coordinates = u32)]
fn clipped(mut cells: DisjointSlice<u32, RuntimeRowMajorTiles<2, 2>>) {
    let at = coord_2d_u32(context);
    for row in 0..2 {
        cells.clipped_tile_row(&at, row).iter_mut().for_each(|cell| *cell += 10 * at.row() + at.col() + 1);
    }
}

// The rows and columns of 0 1 2 / 3 4 5 / 6 7.
// LAUNCH: matrix --arg u32[8]=iota --arg u32[3]
// CHECK-NEXT: 12 7 54
#[kernel]
fn matrix(cells: &[u32], out: &mut [u32; 3]) {
    let matrix = MatrixView32::new(cells, 3);
    let (row, column) = (matrix.row(1, 3).unwrap(), matrix.col(1, 3).unwrap());
    *out = [row.iter().sum(), matrix.col(2, 2).unwrap().iter().sum(), row.zip_exact(column).unwrap().map(|(a, b)| a * b).sum()];
    assert!(matrix.row(2, 3).is_none() && matrix.row(0, 4).is_none() && matrix.row(u32::MAX, 1).is_none());
    assert!(matrix.col(2, 3).is_none() && matrix.col(3, 1).is_none() && column.get(3).is_none());
    assert!(matrix.row(0, 2).unwrap().zip_exact(column).is_none());
}

// LAUNCH: vectors --block 1 --arg u32[8]=iota --arg u32[8]
// CHECK-NEXT: 0 0 0 0 8 8 8 8
// PTX-DAG: ld.global.nc.v4.b32
// PTX-DAG: st.global.v4.b32
#[kernel]
fn vectors(input: &[u32], out: &mut [u32]) {
    let [a, b, c, d] = as_vectors::<U32x4>(input).unwrap()[1].0;
    as_vectors_mut(out).unwrap()[1] = U32x4::new([d + 1, c + 2, b + 3, a + 4]);
    assert!(as_vectors::<U32x4>(&input[1..5]).is_none() && as_vectors::<U32x4>(&input[..6]).is_none());
}

// A copy of whole vectors keeps their width.
// LAUNCH: whole --arg u32[8]=iota --arg u32[8]
// CHECK-NEXT: 0 1 2 3 4 5 6 7
// PTX-DAG: ld.global.nc.v4.b32 {{.*}}+16];
#[kernel]
fn whole(input: &[U32x4; 2], out: &mut [U32x4; 2]) {
    *out = *input;
}

// Each block's second warp is partial.
// LAUNCH: warps --grid 2 --block 40 --arg u32[4]
// CHECK-NEXT: 1 33 41 73
#[kernel]
fn warps(mut out: DisjointSlice<u32, WarpIndex>) {
    if let Some(slot) = warp_index().and_then(|index| out.get_mut(index)) {
        *slot += index_1d().get() as u32 + 1;
    }
}

// Each instance has its own arrays, of its own size.
// LAUNCH: turn_u8 --block 2 --arg u8[2]=iota
// CHECK-NEXT: 1 0
// LAUNCH: turn_f64 --block 2 --arg f64[2]=iota
// CHECK-NEXT: 1 0
// PTX-DAG: .shared .align 1 .b8 {{.*}}[3];
// PTX-DAG: .shared .align 8 .b8 {{.*}}[24];
#[kernel(u8, f64)]
fn turn<T: Copy + Default>(mut values: DisjointSlice<T>) {
    static mut FIRST: SharedArray<T, 3> = SharedArray::UNINIT;
    static mut SECOND: SharedArray<T, 3> = SharedArray::UNINIT;
    let (t, (slot, _)) = (threadIdx_x() as usize, values.get_mut_indexed().unwrap());
    let second = SharedArray::as_raw_mut_ptr(&raw mut SECOND);
    assert!(core::ptr::addr_of!(SECOND).cast() == second.cast_const() && unsafe { &raw mut SECOND[0] } == second);
    unsafe {
        FIRST[t] = *slot;
        second.add(t).write_volatile(T::default());
        sync_threads();
        *slot = FIRST[1 - t];
    }
}

// Statics of one name stay apart.
mod first {
    #[oxide_device::device]
    pub static TWIN: [u32; 1] = [10];
}
#[device]
static TWIN: [u32; 1] = [20];

#[constant]
static SCALES: ConstantMemory<[u32; 2]> = ConstantMemory::new([3, 4]);

// LAUNCH: scaled --arg u64:1 --arg u32[1]
// CHECK-NEXT: 4
// PTX-DAG: .visible .const .align 4 .b8 SCALES[8]
// PTX-DAG: ld.const.b32
#[kernel]
fn scaled(at: usize, out: &mut u32) {
    *out = SCALES.get_ref()[at] + TWIN[at - 1] - 2 * first::TWIN[at - 1];
}

const _: () = {
    let plan = access::plan::<f32>(TXN_128, 256).unwrap();
    assert!(plan.elems_per_block == 1024 && matches!(plan.min_extent(32), Some(32)) && !plan.fits_tile(512));
    assert!(access::widest::<f32>(512, 256).unwrap().txn_bytes == 8 && access::plan::<[u8; 3]>(4, 1).is_none());
    let (mut offsets, mut lane) = ([0; 32], 0);
    while lane < 32 {
        offsets[lane] = 33 - lane;
        lane += 1;
    }
    assert!(access::lines_touched(&offsets, 4) == 2 && access::wasted_lines(&offsets, 4) == 1);
    assert!(access::is_fully_coalesced(&offsets, 2));
};
