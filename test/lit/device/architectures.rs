// RUN: %S/Inputs/architectures llvm %s
// Each kernel is refused for the first architecture, at its line, and compiles for the second.
#![no_std]

use oxide_device::narrow::{bf16, e4m3, f16};
use oxide_device::*;

static mut BARRIER: Barrier = Barrier::UNINIT;

// ARCHS: copy sm_75 sm_80
#[kernel]
unsafe fn copy() {
    // CHECK: error: `cp.async.wait_all` needs sm_80 or later, not sm_75
    // CHECK-NEXT: architectures.rs:[[@LINE+1]]:
    unsafe { async_copy::cp_async_wait_all() }
}

// ARCHS: brain sm_75 sm_80
#[kernel]
fn brain(value: &mut bf16, half: &mut f16) {
    *half = f16::from_f32(half.to_f32()) * *half;
    // CHECK: error: `fma.rn.bf16` needs sm_80 or later, not sm_75
    // CHECK-NEXT: architectures.rs:[[@LINE+1]]:
    *value += bf16::ONE;
}

// ARCHS: byte sm_86 sm_89
#[kernel]
fn byte(value: f32, out: &mut e4m3) {
    // CHECK: error: `cvt.rn.satfinite.e4m3x2.f32` needs sm_89 or later, not sm_86
    // CHECK-NEXT: architectures.rs:[[@LINE+1]]:
    *out = e4m3::from_f32(value);
}

// ARCHS: product sm_80 sm_89
#[kernel]
unsafe fn product(sums: &mut [f32; 4]) {
    // CHECK: error: `mma.sync.aligned.m16n8k16.row.col.f32.e4m3.e5m2.f32` needs sm_89 or later, not sm_80
    // CHECK-NEXT: architectures.rs:[[@LINE+1]]:
    *sums = unsafe { wmma::mma_m16n8k16_fp8_f32_e4m3_e5m2(*sums, [1, 2], 3) };
}

// ARCHS: wait sm_89 sm_90
#[kernel]
unsafe fn wait() {
    // CHECK: error: `mbarrier.try_wait.shared.b64` needs sm_90 or later, not sm_89
    // CHECK-NEXT: architectures.rs:[[@LINE+1]]:
    unsafe { barrier::mbarrier_try_wait(&raw const BARRIER, 0) };
}

// ARCHS: rank sm_80 sm_90
#[kernel]
fn rank(out: &mut u32) {
    // CHECK: error: `read.ptx.sreg.cluster` needs sm_90 or later, not sm_80
    // CHECK-NEXT: architectures.rs:[[@LINE+1]]:
    *out = cluster::block_rank();
}

// ARCHS: hopper sm_90 sm_90a
// ARCHS: hopper sm_100a sm_90a
#[kernel]
fn hopper() {
    // CHECK: error: `wgmma.fence.sync.aligned` needs sm_90a, not sm_90
    // CHECK-NEXT: architectures.rs:[[@LINE+3]]:
    // CHECK: error: `wgmma.fence.sync.aligned` needs sm_90a, not sm_100a
    // CHECK-NEXT: architectures.rs:[[@LINE+1]]:
    wgmma::wgmma_fence();
}

// ARCHS: inline sm_75 sm_80
#[kernel]
unsafe fn inline(word: &mut u32) {
    unsafe {
        ptx_asm!("{ .reg .b32 elect; mov.b32 elect, 1; } // wgmma.fence\n");
        // CHECK: error: `min.f16x2` needs sm_80 or later, not sm_75
        // CHECK-NEXT: architectures.rs:[[@LINE+1]]:
        ptx_asm!("min.f16x2 %0, %0, %0;", inout("+r") *word);
    }
}
