// RUN: oxide-translate --from-rustc --frontend=llvm %s | grep -o '{align[^}]*}' | oxide-filecheck %s
// What a launcher is told of each parameter.
#![no_std]

use core::sync::atomic::AtomicU32;
use oxide_device::{DisjointSlice, kernel};

pub struct Point(f32, f32, [f32; 1]);
pub struct Mixed(u8, u32);
pub struct Tailed(u32, [u16]);

#[kernel]
pub fn takes(
    // CHECK: {align = 4 : i64, element = "u32", kind = "scalar", name = "letter", size = 4 : i64, type = "char"}
    letter: char,
    // CHECK-NEXT: {align = 4 : i64, element = "f32", kind = "slice", name = "points", size = 12 : i64, type = "&[Point]"}
    points: &[Point],
    // CHECK-NEXT: {align = 8 : i64, element = "u64", kind = "slice", name = "out", size = 8 : i64, type = "DisjointSlice<usize>", writable}
    mut out: DisjointSlice<usize>,
    // CHECK-NEXT: {align = 4 : i64, element = "u32", kind = "slice", name = "bins", size = 4 : i64, type = "&[Atomic{{.*}}]", writable}
    bins: &[AtomicU32],
    // CHECK-NEXT: {align = 1 : i64, element = "u8", kind = "slice", name = "text", size = 1 : i64, type = "&str"}
    text: &str,
    // CHECK-NEXT: {align = 4 : i64, kind = "pointer", name = "mixed", size = 8 : i64, type = "*const Mixed"}
    mixed: *const Mixed,
    // CHECK-NEXT: {align = 2 : i64, element = "i16", kind = "pointer", name = "type", size = 2 : i64, type = "&mut i16", writable}
    r#type: &mut i16,
    // CHECK-NEXT: {align = 2 : i64, element = "u16", kind = "value", name = "arg7", size = 4 : i64, type = "[u16; 2]"}
    [a, b]: [u16; 2],
    // CHECK-NEXT: {align = 4 : i64, kind = "value", name = "maybe", size = 8 : i64, type = "Option<u32>"}
    maybe: Option<u32>,
    // CHECK-NEXT: {align = 1 : i64, kind = "empty", name = "arg9", size = 0 : i64, type = "()"}
    _: (),
    // CHECK-NEXT: {align = 8 : i64, kind = "value", name = "tailed", size = 16 : i64, type = "&mut Tailed"}
    tailed: &mut Tailed,
) {
}
