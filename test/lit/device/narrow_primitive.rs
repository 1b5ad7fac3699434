// RUN: env RUSTC_BOOTSTRAP=1 %S/Inputs/launch llvm %s
// The module `f16` does not hide nightly's type, which the atomics take too.
#![feature(f16)]

use oxide_device::atomic::{AtomicOrdering::Relaxed, DeviceAtomicF16};
use oxide_device::*;

// LAUNCH: primitive --block 4 --arg f16[4]=iota --arg f16[1]
// CHECK: 9
#[kernel]
fn primitive(input: &[f16], total: &DeviceAtomicF16) {
    let value: f16 = input[threadIdx_x() as usize] * f16::from_bits(0x3e00);
    assert!(f16::max_f16(value.to_bits(), 0) == value.to_bits());
    assert!(total.fetch_add(value, Relaxed) <= 9.0);
}
