// RUN: %S/Inputs/launch llvm %s
// Every lane checks its own results, and counts itself once they all hold.
#![no_std]

use core::array::from_fn;
use core::sync::atomic::{AtomicU32, Ordering::Relaxed};
use oxide_device::mma_frag::*;
use oxide_device::narrow::{bf16, e4m3, e5m2, f16, tf32};
use oxide_device::swizzle::Swizzle;
use oxide_device::{CuSimd, SharedArray, kernel, thread, warp, wmma::*};

// Small integers, which every format holds exactly.
fn a(row: usize, k: usize) -> i32 {
    ((row * 3 + k * k + row * k) % 7) as i32
}

fn b(k: usize, column: usize) -> i32 {
    ((k * 5 + column * column + k / 3) % 8) as i32
}

#[inline(never)]
fn product(row: usize, column: usize, depth: usize) -> i32 {
    (0..depth).map(|k| a(row, k) * b(k, column)).sum()
}

/// Adds the product from registers and the product from swizzled shared memory.
fn multiply<T: Element<Sum: Default + Into<f64>>>(from: impl Fn(i32) -> T) {
    static mut TILES: SharedArray<u8, 768, 16> = SharedArray::UNINIT;
    let at = |line: usize, k: usize| {
        let offset = Swizzle::<1, 4, 7>::apply(32 * line + k * size_of::<T>());
        SharedArray::as_raw_mut_ptr(&raw mut TILES).wrapping_add(offset).cast::<T>()
    };
    let line = warp::lane_id() as usize;
    for k in (0..T::K).filter(|_| line < 24) {
        unsafe { *at(line, k) = from(if line < 16 { a(line, k) } else { b(k, line - 16) }) };
    }
    thread::sync_threads();
    let mut sums = Accumulator::default();
    sums.mma(
        &FragmentA::from_fn(|row, k| from(a(row, k))),
        &FragmentB::from_fn(|k, column| from(b(k, column))),
    );
    unsafe {
        let left = FragmentA::load(|row, k| at(row, k).cast_const());
        sums.mma(&left, &FragmentB::load(|k, column| at(16 + column, k).cast_const()));
    }
    sums.for_each(|row, column, sum| assert!(sum.into() == 2.0 * product(row, column, T::K) as f64));
    thread::sync_threads();
}

// LAUNCH: fragments --block 32 --arg u32[1]
// CHECK: 32
// PTX-LABEL: .entry fragments(
#[kernel]
fn fragments(passed: &AtomicU32) {
    multiply(|value| f16::from_f32(value as f32));
    multiply(|value| bf16::from_f32(value as f32));
    multiply(|value| tf32::from_f32(value as f32));
    multiply(|value| e4m3::from_f32(value as f32));
    multiply(|value| e5m2::from_f32(value as f32));
    multiply(|value| value as i8);
    multiply(|value| value as u8);

    static mut ROWS: SharedArray<[f16; 8], 16, 16> = SharedArray::UNINIT;
    let (lane, mut sums) = (warp::lane_id() as usize, Accumulator::default());
    if lane < 16 {
        unsafe { ROWS[lane] = from_fn(|column| f16::from_f32(b(lane, column) as f32)) };
    }
    thread::sync_threads();
    let right = unsafe { FragmentB::load_rows(|k| ROWS[k].as_ptr()) };
    sums.mma(&FragmentA::from_fn(|row, k| f16::from_f32(a(row, k) as f32)), &right);
    sums.for_each(|row, column, sum| assert!(sum == product(row, column, 16) as f32));

    assert!(acc_coords(13, 3) == (11, 3) && acc_decode(acc_offset(lane, 2)) == Some((lane, 2)));
    assert!(acc_matrix_offset(13, 3, 16, 8, 100) == Some(2711) && acc_decode(128).is_none());
    let four = CuSimd::new(sums.0);
    assert!(four.hi().xy() == (four.get::<2>(), four.w()) && four[lane % 4] == sums.0[lane % 4]);
    passed.fetch_add(1, Relaxed);
}

/// A register that is full of one value, which differs between the types, and that value.
type Filled = (u32, i32);
const F16: Filled = (0x4000_4000, 2);
const BF16: Filled = (0x4040_4040, 3);
const TF32: Filled = (0x40a0_0000, 5);
const E4M3: Filled = (0x4c4c_4c4c, 6);
const E5M2: Filled = (0x4747_4747, 7);
const S8: Filled = (0xfdfd_fdfd, -3);
const U8: Filled = (0xfafa_fafa, 250);

trait Registers {
    fn all(bits: u32) -> Self;
}

impl Registers for u32 {
    fn all(bits: u32) -> Self {
        bits
    }
}

impl<const N: usize> Registers for [u32; N] {
    fn all(bits: u32) -> Self {
        [bits; N]
    }
}

macro_rules! products {
    ($($name:ident $k:literal $sum:ident $a:ident $b:ident;)*) => {$(
        let wanted = $k * $a.1 * $b.1;
        let found = unsafe { $name(from_fn(|_| products!($sum 2)), Registers::all($a.0), Registers::all($b.0)) };
        assert!(found.iter().all(|&sum| sum == products!($sum wanted + 2)));
    )*};
    (F32 $value:expr) => { $value as f32 };
    (S32 $value:expr) => { $value };
    (F16 $value:expr) => { f16::from_f32($value as f32).to_bits() as u32 * 0x1_0001 };
}

// LAUNCH: forms --block 32 --arg u32[1]
// CHECK-NEXT: 32
#[kernel]
fn forms(passed: &AtomicU32) {
    products! {
        mma_m16n8k16_f32_f16 16 F32 F16 F16;
        mma_m16n8k16_f32_bf16 16 F32 BF16 BF16;
        mma_m16n8k8_f32_tf32 8 F32 TF32 TF32;
        mma_m16n8k32_fp8_f32_e4m3_e4m3 32 F32 E4M3 E4M3;
        mma_m16n8k32_fp8_f32_e4m3_e5m2 32 F32 E4M3 E5M2;
        mma_m16n8k32_fp8_f32_e5m2_e4m3 32 F32 E5M2 E4M3;
        mma_m16n8k32_fp8_f32_e5m2_e5m2 32 F32 E5M2 E5M2;
        mma_m16n8k8_f32_f16 8 F32 F16 F16;
        mma_m16n8k8_f32_bf16 8 F32 BF16 BF16;
        mma_m16n8k4_f32_tf32 4 F32 TF32 TF32;
        mma_m16n8k16_fp8_f32_e4m3_e4m3 16 F32 E4M3 E4M3;
        mma_m16n8k16_fp8_f32_e4m3_e5m2 16 F32 E4M3 E5M2;
        mma_m16n8k16_fp8_f32_e5m2_e4m3 16 F32 E5M2 E4M3;
        mma_m16n8k16_fp8_f32_e5m2_e5m2 16 F32 E5M2 E5M2;
        mma_m16n8k16_f16_f16 16 F16 F16 F16;
        mma_m16n8k32_fp8_f16_e4m3_e4m3 32 F16 E4M3 E4M3;
        mma_m16n8k32_fp8_f16_e4m3_e5m2 32 F16 E4M3 E5M2;
        mma_m16n8k32_fp8_f16_e5m2_e4m3 32 F16 E5M2 E4M3;
        mma_m16n8k32_fp8_f16_e5m2_e5m2 32 F16 E5M2 E5M2;
        mma_m16n8k8_f16_f16 8 F16 F16 F16;
        mma_m16n8k16_fp8_f16_e4m3_e4m3 16 F16 E4M3 E4M3;
        mma_m16n8k16_fp8_f16_e4m3_e5m2 16 F16 E4M3 E5M2;
        mma_m16n8k16_fp8_f16_e5m2_e4m3 16 F16 E5M2 E4M3;
        mma_m16n8k16_fp8_f16_e5m2_e5m2 16 F16 E5M2 E5M2;
        mma_m16n8k32_s32_s8 32 S32 S8 S8;
        mma_m16n8k32_s32_s8_u8 32 S32 S8 U8;
        mma_m16n8k32_s32_u8_s8 32 S32 U8 S8;
        mma_m16n8k32_s32_u8 32 S32 U8 U8;
        mma_m16n8k32_s32_s8_satfinite 32 S32 S8 S8;
        mma_m16n8k32_s32_s8_u8_satfinite 32 S32 S8 U8;
        mma_m16n8k32_s32_u8_s8_satfinite 32 S32 U8 S8;
        mma_m16n8k32_s32_u8_satfinite 32 S32 U8 U8;
        mma_m16n8k16_s32_s8 16 S32 S8 S8;
        mma_m16n8k16_s32_s8_u8 16 S32 S8 U8;
        mma_m16n8k16_s32_u8_s8 16 S32 U8 S8;
        mma_m16n8k16_s32_u8 16 S32 U8 U8;
        mma_m16n8k16_s32_s8_satfinite 16 S32 S8 S8;
        mma_m16n8k16_s32_s8_u8_satfinite 16 S32 S8 U8;
        mma_m16n8k16_s32_u8_s8_satfinite 16 S32 U8 S8;
        mma_m16n8k16_s32_u8_satfinite 16 S32 U8 U8;
        mma_m8n8k16_s32_s8 16 S32 S8 S8;
        mma_m8n8k16_s32_s8_u8 16 S32 S8 U8;
        mma_m8n8k16_s32_u8_s8 16 S32 U8 S8;
        mma_m8n8k16_s32_u8 16 S32 U8 U8;
        mma_m8n8k16_s32_s8_satfinite 16 S32 S8 S8;
        mma_m8n8k16_s32_s8_u8_satfinite 16 S32 S8 U8;
        mma_m8n8k16_s32_u8_s8_satfinite 16 S32 U8 S8;
        mma_m8n8k16_s32_u8_satfinite 16 S32 U8 U8;
    }
    unsafe {
        assert!(mma_m8n8k4_f64([1.0, 2.0], 3.0, 0.5) == [7.0, 8.0]);
        assert!(mma_m8n8k16_s32_u8_satfinite([i32::MAX - 5; 2], U8.0, U8.0) == [i32::MAX; 2]);
        assert!(mma_m8n8k16_s32_u8([i32::MAX; 2], U8.0, U8.0) == [i32::MIN + 999_999; 2]);
    }
    passed.fetch_add(1, Relaxed);
}

// Each element of the four matrices is its own index.
// LAUNCH: moves --block 32 --arg u32[1]
// CHECK-NEXT: 32
// PTX-LABEL: .entry moves(
// PTX-NOT: .local
// PTX: ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%r{{[0-9]+}}, %r{{[0-9]+}}, %r{{[0-9]+}}, %r{{[0-9]+}}}, [%r{{[0-9]+}}];
#[kernel]
unsafe fn moves(passed: &AtomicU32) {
    static mut ROWS: SharedArray<[u16; 8], 32, 16> = SharedArray::UNINIT;
    let lane = warp::lane_id();
    let pair = |first: u32, step: u32| first | (first + step) << 16;
    let plain: [u32; 4] = from_fn(|matrix| pair(64 * matrix as u32 + 2 * lane, 1));
    let turned: [u32; 4] = from_fn(|matrix| pair(64 * matrix as u32 + lane % 4 * 16 + lane / 4, 8));
    unsafe {
        let row = &raw mut ROWS[lane as usize];
        let expect_and_clear = |rows: u32| {
            thread::sync_threads();
            assert!(lane >= rows || (0..8).all(|at| (*row)[at] as u32 == 8 * lane + at as u32));
            *row = [0; 8];
            thread::sync_threads();
        };
        stmatrix_m8n8_x4(row.cast(), plain[0], plain[1], plain[2], plain[3]);
        thread::sync_threads();
        let from = row.cast_const().cast();
        assert!(ldmatrix_x4(from) == plain && ldmatrix_x4_trans(from) == turned);
        assert!(ldmatrix_x2(from) == plain[..2] && ldmatrix_x2_trans(from) == turned[..2]);
        assert!(ldmatrix_x1(from) == plain[0] && ldmatrix_x1_trans(from) == turned[0]);
        assert!(movmatrix_trans_b16(plain[1]) == turned[1]);
        expect_and_clear(32);
        stmatrix_m8n8_x4_trans(row.cast(), turned[0], turned[1], turned[2], turned[3]);
        expect_and_clear(32);
        stmatrix_m8n8_x2(row.cast(), plain[0], plain[1]);
        expect_and_clear(16);
        stmatrix_m8n8_x2_trans(row.cast(), turned[0], turned[1]);
        expect_and_clear(16);
    }
    passed.fetch_add(1, Relaxed);
}
