// RUN: %S/Inputs/launch llvm %s
// The host's version of each instruction on narrow floats, run from the function's name alone, gives
// the bits that the instruction does.
#![no_std]

#[path = "../../../lib/device/src/narrow/emulation.rs"]
mod emulation;
#[path = "../../../lib/device/src/narrow/format.rs"]
mod format;

use core::sync::atomic::{AtomicU32, Ordering::Relaxed};
use oxide_device::{bf16::*, bf16x2::*, convert::*, f16::*, f16x2::*, gpu_printf, kernel, thread};

/// Zeros, subnormals, ones, limits, infinities and NaNs of both formats.
const EDGES: [u32; 16] = [
    0, 0x8000, 1, 0x83ff, 0x400, 0x80, 0x3bff, 0x3c00, 0xbf80, 0x5f40, 0x7bff, 0x7c00, 0x7f7f,
    0xff80, 0x7fc1, 0xffff,
];

#[inline(never)]
fn check(name: &str, found: u32, sources: &[u32]) {
    let mut text = [0; 48];
    for (at, byte) in name.bytes().enumerate() {
        let is_nan = at > 0 && [at, at.max(2) - 2].iter().any(|&it| name[it..].starts_with("nan"));
        text[at] = match byte {
            b'_' => b'.',
            b'n' if is_nan => b'N',
            other => other,
        };
    }
    let name = core::ffi::CStr::from_bytes_until_nul(&text).unwrap();
    let wanted = emulation::run(name.to_str().unwrap(), sources);
    if found != wanted {
        let (first, last) = (sources[0], sources[sources.len() - 1]);
        gpu_printf!("%s of %x .. %x is %x, not %x\n", name, first, last, found, wanted);
        panic!();
    }
}

trait Bits {
    fn bits(self) -> u32;
}

impl Bits for u16 {
    fn bits(self) -> u32 {
        self.into()
    }
}

impl Bits for u32 {
    fn bits(self) -> u32 {
        self
    }
}

impl Bits for f32 {
    fn bits(self) -> u32 {
        self.to_bits()
    }
}

macro_rules! compare {
    ($arguments:tt: $($name:ident)*) => {$(
        check(stringify!($name), ($name $arguments).bits(), &compare!$arguments);
    )*};
    ($($argument:expr),*) => { [$($argument.bits()),*] };
}

// One half of each pair runs through all triples of edges, and the other is noise.
// LAUNCH: sweep --grid 16 --block 256 --arg u32[1]
// CHECK: 4096
// PTX: .entry sweep(
#[kernel]
fn sweep(passed: &AtomicU32) {
    let index = thread::index_1d().get();
    let mut noise = index as u32;
    let [a, b, c] = [index % 16, index / 16 % 16, index / 256].map(|edge| {
        noise = (noise ^ noise >> 15).wrapping_mul(0x9e37_79b1).wrapping_add(1);
        (EDGES[edge] | noise & 0xffff_0000).rotate_left(index.count_ones() % 2 * 16)
    });
    // The second has few digits, so that it is often a tie.
    let (x, y) = (f32::from_bits(a), f32::from_bits(0x3300_0000 + noise % 0x1500_0000 & !0 << (index % 21)));
    compare!((a as u16, b as u16):
        min_f16 min_nan_f16 min_ftz_f16 min_ftz_nan_f16 min_xorsign_abs_f16 min_nan_xorsign_abs_f16
        min_ftz_xorsign_abs_f16 min_ftz_nan_xorsign_abs_f16 max_f16 max_nan_f16 max_ftz_f16
        max_ftz_nan_f16 max_xorsign_abs_f16 max_nan_xorsign_abs_f16 max_ftz_xorsign_abs_f16
        max_ftz_nan_xorsign_abs_f16
    );
    compare!((a as u16, b as u16):
        min_bf16 min_nan_bf16 min_xorsign_abs_bf16 min_nan_xorsign_abs_bf16 max_bf16 max_nan_bf16
        max_xorsign_abs_bf16 max_nan_xorsign_abs_bf16
    );
    compare!((a):
        abs_f16x2 neg_f16x2 abs_bf16x2 neg_bf16x2
    );
    compare!((a, b):
        add_f16x2 sub_f16x2 mul_f16x2 min_f16x2 min_nan_f16x2 min_ftz_f16x2 min_ftz_nan_f16x2
        min_xorsign_abs_f16x2 min_nan_xorsign_abs_f16x2 min_ftz_xorsign_abs_f16x2
        min_ftz_nan_xorsign_abs_f16x2 max_f16x2 max_nan_f16x2 max_ftz_f16x2 max_ftz_nan_f16x2
        max_xorsign_abs_f16x2 max_nan_xorsign_abs_f16x2 max_ftz_xorsign_abs_f16x2
        max_ftz_nan_xorsign_abs_f16x2 add_bf16x2 sub_bf16x2 mul_bf16x2 min_bf16x2 min_nan_bf16x2
        min_xorsign_abs_bf16x2 min_nan_xorsign_abs_bf16x2 max_bf16x2 max_nan_bf16x2
        max_xorsign_abs_bf16x2 max_nan_xorsign_abs_bf16x2
    );
    compare!((a, b, c):
        fma_f16x2 fma_ftz_f16x2 fma_sat_f16x2 fma_ftz_sat_f16x2 fma_relu_f16x2 fma_ftz_relu_f16x2
        fma_bf16x2 fma_relu_bf16x2
    );
    compare!((x, y):
        cvt_f16x2_f32 cvt_bf16x2_f32 cvt_rz_f16x2_f32 cvt_rz_bf16x2_f32 cvt_rn_relu_f16x2_f32
        cvt_rn_relu_bf16x2_f32 cvt_rn_satfinite_e4m3x2_f32 cvt_rn_satfinite_relu_e4m3x2_f32
        cvt_rn_satfinite_e5m2x2_f32 cvt_rn_satfinite_relu_e5m2x2_f32
    );
    compare!((a):
        cvt_rn_satfinite_e4m3x2_f16x2 cvt_rn_satfinite_relu_e4m3x2_f16x2
        cvt_rn_satfinite_e5m2x2_f16x2 cvt_rn_satfinite_relu_e5m2x2_f16x2
    );
    compare!((noise as u16):
        cvt_rn_f16x2_e4m3x2 cvt_rn_relu_f16x2_e4m3x2 cvt_rn_f16x2_e5m2x2 cvt_rn_relu_f16x2_e5m2x2
    );
    compare!((x):
        cvt_rna_tf32_f32 cvt_rna_satfinite_tf32_f32 cvt_rn_tf32_f32 cvt_rn_relu_tf32_f32
        cvt_rz_tf32_f32 cvt_rz_relu_tf32_f32
    );
    passed.fetch_add(1, Relaxed);
}
