// RUN: %S/Inputs/launch llvm %s
#![no_std]

use oxide_device::{gpu_printf, kernel};

// LAUNCH: formats --grid 1 --block 1 --arg i32:-7
// PTX: vprintf
#[kernel]
fn formats(number: i32) {
    // CHECK: 100% {plain} "é"
    gpu_printf!("100% {{plain}} \"\u{e9}\"\n");
    // CHECK-NEXT: -7 200 -5000000000 18446744073709551615 0.500000 -0.250000
    gpu_printf!("{} {} {} {} {} {}\n", number as i8, 200u8, -5_000_000_000i64, usize::MAX, 0.5f32, -0.25);
    // CHECK-NEXT: [-0007] [+3] [0xff] [FF] [1.50] [1.000000e+03]
    gpu_printf!("[{number:05}] [{:+}] [{:#x}] [{1:X}] [{:.2}] [{:e}]\n", 3, 255u64, 1.5, 1000f32);
    // CHECK-NEXT: x y 1 100%s text
    gpu_printf!("{} {:c} {} {} {}\n", 'x', b'y', &true, "100%s", c"text");
    // The type decides the width, whatever length a C format gives.
    // CHECK-NEXT: -7 4294967296 2.5 {50%} done
    gpu_printf!("%ld %d %.1f {50%%} %s\n", number, 1u64 << 32, 2.5f32, "done");
    // CHECK-NEXT: 0x{{0*}}10
    gpu_printf!("{:p}\n", 16 as *const u8);
    // Each argument is evaluated once, and none is hidden by the macro's own names.
    // CHECK-NEXT: 1 1 2
    let (mut print, format) = (0, 2);
    gpu_printf!("{0} {0} {1}\n", { print += 1; print }, format);
}
