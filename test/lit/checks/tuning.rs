// What the last edits leave in the PTX.
// RUN: oxide-ptxgen %s --arch=sm_90 | oxide-filecheck %s

use oxide_device::kernel;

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

// CHECK-LABEL: .entry lookup(
// CHECK: mul.wide.u32 {{.*}}, 4;
#[kernel]
pub fn lookup(index: &u32, table: &[f32], out: &mut f32) {
    *out = table[*index as usize];
}
