// What the importer makes of Rust, and what is left of it after mem2reg.
// REQUIRES: mir-frontend
// RUN: oxide-translate --from-rustc --frontend=mir %s -o %t.mir
// RUN: oxide-filecheck %s --input-file %t.mir --implicit-check-not=@fmt.write --implicit-check-not=mir.panic_fmt --implicit-check-not=__oxide.llvm
// RUN: oxide-opt %t.mir -passes=mem2reg | oxide-filecheck %s --check-prefix=PROMOTED
#![no_std]

use oxide_device::{DisjointSlice, SharedArray, kernel, thread};

// CHECK-DAG: !mir.struct<"Mixed", [ui8, ui32, ui16], offsets = [6, 0, 4], size = 8, align = 4>
// CHECK-DAG: !mir.struct<"List", [!mir.ptr<!mir.opaque<"List">>]>
// CHECK-DAG: mir.global mutable @import.TILE {addrspace = 3 : i64, align = 4 : i64, size = 32 : i64}
// CHECK-DAG: mir.global @import.TABLE {align = 2 : i64, bytes = "010002", size = 8 : i64}
pub struct Mixed(u8, u32, u16);
pub struct List(*const List);
static mut TILE: SharedArray<f32, 8> = SharedArray::UNINIT;
static TABLE: [u16; 4] = [1, 2, 0, 0];

// CHECK-LABEL: mir.func @hello(%arg0: !mir.ptr<si32, mut>
// CHECK-SAME: gpu_kernel
// CHECK-NEXT: %[[SLOT:.*]] = mir.alloca : !mir.ptr<!mir.ptr<si32, mut>, mut>
// CHECK-NEXT: mir.store %arg0, %[[SLOT]]
// CHECK-NEXT: %[[VALUE:.*]] = mir.constant 42 : si32
// CHECK-NEXT: %[[OUT:.*]] = mir.load %[[SLOT]]
// CHECK-NEXT: mir.store %[[VALUE]], %[[OUT]]
// CHECK-NEXT: mir.return
// PROMOTED-LABEL: mir.func @hello(
// PROMOTED-NEXT: %[[VALUE:.*]] = mir.constant 42 : si32
// PROMOTED-NEXT: mir.store %[[VALUE]], %arg0
// PROMOTED-NEXT: mir.return
#[kernel]
pub unsafe fn hello(out: *mut i32) {
    unsafe { *out = 42 };
}

// CHECK-LABEL: mir.func @parameters(
// CHECK-SAME: !mir.slice<f32> {llvm.align = 4 : i64, llvm.noalias, llvm.nonnull, llvm.noundef, llvm.readonly}
// CHECK-SAME: !mir.slice<ui8, mut> {llvm.noalias, llvm.nonnull, llvm.noundef}
// CHECK-SAME: {llvm.align = 4 : i64, llvm.nonnull, llvm.noundef}
// CHECK-SAME: {mir.by_value}
// CHECK-SAME: element = "f32", kind = "slice", name = "_input", size = 4 : i64, type = "&[f32]"}
// CHECK-SAME: type = "DisjointSlice<u8>", writable}
// CHECK-SAME: element = "u32", kind = "pointer", name = "_counter", {{.*}} type = "&Atomic<u32>", writable}
// CHECK-SAME: {align = 4 : i64, kind = "value", name = "_mixed", size = 8 : i64, type = "Mixed"}
// CHECK-SAME: kind = "empty", name = "arg4"
#[kernel]
pub fn parameters(
    _input: &[f32],
    _output: DisjointSlice<u8>,
    _counter: &core::sync::atomic::AtomicU32,
    _mixed: Mixed,
    (): (),
    _list: List,
) {
}

// None of these panics brings core::fmt in.
// CHECK-LABEL: mir.func @panics(
#[kernel]
pub fn panics(data: &mut [u16], at: usize) {
    // CHECK: mir.location "{{.*}}import.rs":[[@LINE+2]]:17
    // CHECK: mir.assert %{{.*}}, "index out of bounds: the len is {} but the index is {}" with
    let entry = TABLE[at];
    // CHECK: mir.assert %{{.*}}, "attempt to divide by zero" at
    let share = 100 / entry;
    data[1..at].copy_from_slice(&[share.checked_sub(1).unwrap(), share.checked_add(1).expect("no room")]);
    assert!(at != 3, "not three");
}

// A large value moves through memory.
// CHECK-LABEL: mir.func @large(
// CHECK: mir.copy
// CHECK: mir.address_of @import.TILE : !mir.ptr<ui8, mut, addrspace = 3>
#[kernel]
pub fn large(from: &[u64; 100], to: &mut [u64; 100]) {
    *to = *from;
    unsafe { TILE[0] = 1.0 };
    thread::sync_threads();
}

// CHECK: nvvm.barrier0
