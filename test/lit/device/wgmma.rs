// RUN: env ARCH=sm_90a %S/Inputs/launch llvm %s
// Every thread checks its own results, and counts itself once they all hold.
#![no_std]

use core::sync::atomic::{AtomicU32, Ordering::Relaxed};
use oxide_device::barrier::fence_proxy_async_shared_cta;
use oxide_device::narrow::{bf16, e4m3, e5m2, f16, tf32};
use oxide_device::swizzle::Swizzle;
use oxide_device::{SharedArray, kernel, thread, wgmma::*};

static mut A: SharedArray<u8, 8192, 1024> = SharedArray::UNINIT;
static mut B: SharedArray<u8, 8192, 1024> = SharedArray::UNINIT;

fn a(row: usize, k: usize) -> i32 {
    ((row * 3 + k * k + row * k + row / 9) % 7) as i32
}

fn b(k: usize, column: usize) -> i32 {
    ((k * 5 + column * column + k / 3 + column / 5) % 8) as i32
}

/// Fills both tiles, in which `place(line, byte)` is an offset, and gives their addresses.
#[inline(always)]
fn fill<T>(depth: usize, place: fn(usize, usize) -> usize, from: impl Fn(i32) -> T) -> [*mut u8; 2] {
    let tiles = [&raw mut A, &raw mut B].map(SharedArray::as_raw_mut_ptr);
    let (tile, line) = (thread::threadIdx_x() as usize / 64, thread::threadIdx_x() as usize % 64);
    thread::sync_threads();
    for k in 0..depth {
        let (start, value) = if tile == 0 { (tiles[0], a(line, k)) } else { (tiles[1], b(k, line)) };
        unsafe { start.add(place(line, k * size_of::<T>())).cast::<T>().write(from(value)) };
    }
    unsafe { fence_proxy_async_shared_cta() };
    thread::sync_threads();
    tiles
}

/// The layout without a swizzle: blocks of 8 lines by 16 bytes.
fn in_blocks(line: usize, byte: usize) -> usize {
    line / 8 * 256 + byte / 16 * 128 + line % 8 * 16 + byte % 16
}

#[inline(never)]
fn product(row: usize, column: usize, depth: usize, b: fn(usize, usize) -> i32) -> i32 {
    (0..depth).map(|k| a(row, k) * b(k, column)).sum()
}

#[inline(never)]
fn check(sums: &[[f32; 8]], depth: usize, b: fn(usize, usize) -> i32) {
    for (at, &sum) in sums.as_flattened().iter().enumerate() {
        let (row, column) = accumulator_coords(thread::threadIdx_x() as usize, at / 8, at % 8);
        assert!(sum as i32 == 1 + product(row, column, depth, b));
    }
}

// LAUNCH: types --block 128 --arg u32[1]
// CHECK: 128
#[kernel]
unsafe fn types(passed: &AtomicU32) {
    macro_rules! each {
        ($($function:ident $tiles:literal $depth:literal $from:expr;)*) => {$(
            let [a, right] = fill($depth, in_blocks, |value| $from(value as _))
                .map(|tile| unsafe { make_smem_desc_custom(tile, 128, 256, false) });
            let mut sums = [[1 as _; 8]; $tiles];
            wgmma_fence();
            unsafe { $function(&mut sums, a, right) };
            wgmma_commit_group();
            wgmma_wait_group::<0>();
            check(&sums.map(|tile| tile.map(|sum| sum as f32)), $depth, b);
        )*};
    }
    each! {
        wgmma_mma_m64n64k16_f32_f16 4 16 f16::from_f32;
        wgmma_mma_m64n64k16_f32_bf16 4 16 bf16::from_f32;
        wgmma_mma_f32_tf32 1 8 tf32::from_f32;
        wgmma_mma_f32_e4m3 2 32 e4m3::from_f32;
        wgmma_mma_f32_e5m2 1 32 e5m2::from_f32;
        wgmma_mma_s32_s8 3 32 core::convert::identity::<i8>;
        wgmma_mma_s32_u8 1 32 core::convert::identity::<u8>;
    }
    passed.fetch_add(1, Relaxed);
}

// Tiles of 64 by 64 as TMA leaves them. Read the other way, B's tile is its transpose.
// LAUNCH: swizzled --block 128 --arg u32:4 --arg u32[1]
// CHECK-NEXT: 128
#[kernel]
unsafe fn swizzled(steps: u32, passed: &AtomicU32) {
    let place = |line, byte| Swizzle::<3, 4, 7>::apply(128 * line + byte);
    let descriptor = |tile: *mut u8, offset| unsafe { make_smem_desc_custom(tile.add(offset), 16, 1024, true) };
    macro_rules! each {
        ($($plain:ident $transposed:ident $type:ident;)*) => {$(
            let [a, right] = fill(64, place, |value| $type::from_f32(value as f32));
            let (mut plain, mut transposed) = ([[1.0; 8]; 4], [[1.0; 8]; 4]);
            for step in 0..steps as usize {
                wgmma_fence();
                unsafe {
                    $plain(&mut plain, descriptor(a, 32 * step), descriptor(right, 32 * step));
                    $transposed(&mut transposed, descriptor(a, 32 * step), descriptor(right, 2048 * step));
                }
                wgmma_commit_group();
                wgmma_wait_group::<1>();
            }
            wgmma_wait_group::<0>();
            check(&{ plain }, 64, b);
            check(&{ transposed }, 64, |k, column| b(column, k));
        )*};
    }
    each! {
        wgmma_mma_f32_f16 wgmma_mma_f32_f16_trans_b f16;
        wgmma_mma_f32_bf16 wgmma_mma_f32_bf16_trans_b bf16;
    }
    passed.fetch_add(1, Relaxed);
}

// The widest product needs no stack. B repeats its first 8 columns, since its stride is 0.
// LAUNCH: widest --block 128 --arg u64:60 --arg u32[1]
// CHECK-NEXT: 15360
// PTX-LABEL: .entry widest(
// PTX-NOT: .local
// PTX: wgmma.mma_async.sync.aligned.m64n256k16.f32.f16.f16
// PTX-NOT: .local
// PTX: ret;
#[kernel]
unsafe fn widest(rows: usize, passed: &AtomicU32) {
    let [left, right] = fill(16, in_blocks, |value| f16::from_f32(value as f32));
    let (mut sums, mut count) = ([[0.0; 8]; 16], 0);
    wgmma_fence();
    unsafe {
        let right = make_smem_desc_custom(right, 128, 0, false);
        wgmma_mma_f32_f16(&mut sums, make_smem_desc_custom(left, 128, 256, false), right);
    }
    wgmma_commit_group();
    wgmma_wait_group::<0>();
    for_each_sum(&sums, |row, column, sum| {
        count += u32::from(row < rows && sum as i32 == product(row, column % 8, 16, b));
    });
    passed.fetch_add(count, Relaxed);
}
