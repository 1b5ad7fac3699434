// What is left in the PTX, after LLVM has had its turn.
// RUN: oxide-ptxgen %s --arch=sm_90 | oxide-filecheck %s

use oxide_device::{kernel, thread};

// Every load from a shared slice is read-only, however far the loop is unrolled.
// CHECK-LABEL: .entry column(
// CHECK-NOT: ld.global.b32
// CHECK-COUNT-16: ld.global.nc.b32
// CHECK-NOT: ld.global.b32
// CHECK: ret;
#[kernel]
pub fn column(rows: usize, width: usize, a: &[f32], out: &mut f32) {
    *out = (0..rows).map(|row| a[row * width]).sum();
}

// CHECK-LABEL: .entry either(
// CHECK-NOT: ld.global.nc
// CHECK: ld.global.b32
#[kernel]
pub fn either(is_first: bool, i: usize, first: &[f32; 64], second: &mut [f32; 64]) {
    let chosen = if is_first { first } else { &*second };
    second[0] = chosen[i % 64];
}

// An index that is loaded in 32 bits is checked in 32.
// CHECK-LABEL: .entry lookup(
// CHECK: setp.{{..}}.u32
#[kernel]
pub fn lookup(index: &u32, table: &[f32], out: &mut f32) {
    *out = table[*index as usize];
}

// The copy without checks keeps its 32-bit index, and its own store.
// CHECK-LABEL: .entry copy(
// CHECK-DAG: mul.wide.u32 {{.*}}, 4;
// CHECK-DAG: st.global.b32
// CHECK-DAG: st.global.b32
#[kernel]
pub fn copy(from: &[u32], to: &mut [u32]) {
    let i = thread::index_1d().get();
    to[i] = from[i];
}
