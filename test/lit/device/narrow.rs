// RUN: %S/Inputs/launch llvm %s
#![no_std]

use core::sync::atomic::{AtomicU32, Ordering::Relaxed};
use oxide_device::atomic::{
    BlockAtomicBf16, DeviceAtomicF16, atom_add_bf16x2, atom_add_f16x2,
};
use oxide_device::narrow::{bf16, bf16x2, e4m3, e5m2, f16, f16x2, tf32};
use oxide_device::{kernel, thread};

// 2049 is a tie, 65536 overflows, and the quotient is 1365 / 4096.
// LAUNCH: halves --arg f16[4]=2048,1,3,32 --arg f16[9]
// CHECK: 2048 2052 2047 inf 0.33325195 -3 1 2048 97
// PTX-LABEL: .entry halves(
// PTX-DAG: add.rn.f16 %rs
// PTX-DAG: mul.rn.f16 %rs
// PTX-DAG: fma.rn.f16 %rs
// PTX-DAG: ld.global.nc
#[kernel]
fn halves(input: &[f16], out: &mut [f16; 9]) {
    let [big, one, three, many] = [input[0], input[1], input[2], input[3]];
    let mut sum = big;
    sum += three;
    assert!(one < three && one == f16::ONE && f16::NAN != f16::NAN && (-one).abs() == one);
    let least = one.min(f16::NAN).min(three);
    let fused = three.mul_add(many, one);
    *out = [big + one, sum, big - one, big * many, one / three, -three, least, big.max(one), fused];
}

// 257 and 259 are ties. 7 * 37 is that tie too, and the tiny addend breaks it downwards.
// LAUNCH: brains --arg bf16[5]=256,1,3,7,37 --arg bf16[7]
// CHECK-NEXT: 256 260 255 260 258 0.33398438 0
#[kernel]
fn brains(input: &[bf16; 5], out: &mut [bf16; 7]) {
    let [big, one, three, a, b] = *input;
    let nudged = a.mul_add(b, -bf16::MIN_POSITIVE);
    assert!((-one * bf16::ZERO).to_bits() == 0x8000 && (one * bf16::ZERO).to_bits() == 0);
    *out = [big + one, big + three, big - one, a * b, nudged, one / three, one - one];
}

// LAUNCH: pairs --arg f16[4]=1,2,0.5,8 --arg f16[8] --arg bf16[4]
// CHECK-NEXT: 1.5 10 0.5 16 2 0.25 -0.5 -6
// CHECK-NEXT: 0.5 -6 1.5 18
// PTX-LABEL: .entry pairs(
// PTX: add.rn.f16x2
#[kernel]
fn pairs(input: &[f16x2], halves: &mut [f16x2; 4], brains: &mut [bf16x2; 2]) {
    let (a, b) = (input[0], input[1]);
    *halves = [a + b, a * b, a / b, -(a - b).abs()];
    let [a, b] = [a, b].map(|pair| bf16x2::from_f32s(pair.lo().to_f32(), pair.hi().into()));
    *brains = [a - b, a.mul_add(b, a)];
}

// LAUNCH: conversions --arg f32[4]=0.3,1000,-70000,1.00048828125 --arg f32[12]
// CHECK-NEXT: 0.3125 448 -448 1 0.3125 1024 -57344 1 0.30004883 1000 -70016 1.0009766
#[kernel]
fn conversions(input: &[f32; 4], out: &mut [[f32; 4]; 3]) {
    out[0] = input.map(|value| e4m3::from_f32(value).to_f32());
    out[1] = input.map(|value| e5m2::from_f32(value).to_f32());
    out[2] = input.map(|value| tf32::from_f32(value).to_f32());
}

// LAUNCH: atomics --block 64 --arg f16[2] --arg bf16[1] --arg f16[2] --arg bf16[2] --arg u32[1]
// CHECK-NEXT: 32 -64
// CHECK-NEXT: 128
// CHECK-NEXT: 64 128
// CHECK-NEXT: 64 128
// CHECK-NEXT: 2016
// PTX-LABEL: .entry atomics(
// PTX: atom.relaxed.gpu.global.add.noftz.f16
// PTX: atom.relaxed.cta.global.add.noftz.bf16
#[kernel]
unsafe fn atomics(
    halves: &[DeviceAtomicF16; 2],
    brain: &BlockAtomicBf16,
    half_pair: *mut f16x2,
    brain_pair: *mut bf16x2,
    befores: &AtomicU32,
) {
    let before = halves[0].fetch_add(f16::from_f32(0.5), Relaxed);
    befores.fetch_add((2.0 * before.to_f32()) as u32, Relaxed);
    halves[1].fetch_sub(f16::ONE, Relaxed);
    brain.fetch_add(bf16::from_f32(2.0), Relaxed);
    unsafe {
        atom_add_f16x2(half_pair.cast(), f16x2::from_f32s(1.0, 2.0).to_bits());
        atom_add_bf16x2(brain_pair.cast(), bf16x2::from_f32s(1.0, 2.0).to_bits());
    }
    thread::sync_threads();
    if thread::threadIdx_x() == 0 {
        let total: f16 = halves[0].load(Relaxed);
        halves[0].store(f16::MAX, Relaxed);
        assert!(halves[0].swap(total, Relaxed) == f16::MAX);
    }
}
