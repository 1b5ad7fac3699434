// Copies and fills move the widest unit that alignment allows, for every offset, length and overlap.
// RUN: oxide-ptxgen %s --frontend=llvm | oxide-filecheck %s
// RUN: source %S/Inputs/compare.sh; program=%t.mir
// RUN: oxide-translate --from-rustc %s --frontend=llvm -o $program
// RUN: works a_bytes 5,7,6 1 'u8[128]=iota' 'u8[80640]'
// RUN: works b_words 5,7,6 1 'u32[128]=iota' 'u32[80640]'
// RUN: works c_constant 1 1 'u32[100]=iota' 'u32[100]' 'u32[6]=iota' 'u32[8]'

use oxide_device::{kernel, thread};

/// Each block has a source, a target and a length of its own, and three areas to write.
fn transfer<T: Copy>(source: &[T], out: &mut [T], zero: T) {
    let [x, y, z] = [thread::blockIdx_x(), thread::blockIdx_y(), thread::blockIdx_z()].map(|it| it as usize);
    let (from, to, len) = ([0, 1, 4, 16, 32][x], [0, 1, 3, 4, 16, 17, 32][y], [0, 1, 15, 16, 17, 83][z]);
    let out = &mut out[((z * 7 + y) * 5 + x) * 384..][..384];
    out[to..][..len].copy_from_slice(&source[from..][..len]);
    out[128..256].copy_from_slice(&source[..128]);
    out[128..].copy_within(from..from + len, to);
    out[256..].copy_from_slice(&source[..128]);
    out[256 + to..][..len].fill(zero);
}

// CHECK-LABEL: .entry a_bytes
// CHECK-DAG: ld.global.nc.v{{4.[bu]32|2.[bu]64}}
// CHECK-DAG: ld.global.nc.{{.}}8
#[kernel]
pub fn a_bytes(source: &[u8], out: &mut [u8]) {
    transfer(source, out, 200);
}

// CHECK-LABEL: .entry b_words
// CHECK-NOT: {{(ld|st).global(.nc)?.[bu]8}}
// CHECK: st.global.v{{4.[bu]32|2.[bu]64}}
// CHECK-NOT: {{(ld|st).global(.nc)?.[bu]8}}
#[kernel]
pub fn b_words(source: &[u32], out: &mut [u32]) {
    transfer(source, out, 0);
}

#[derive(Clone, Copy)]
#[repr(C, align(16))]
pub struct Wide([u32; 100]);

// CHECK-LABEL: .entry c_constant
// CHECK-NOT: {{(ld|st).global(.nc)?.[bu]8}}
#[kernel]
pub fn c_constant(wide: &Wide, copy: &mut Wide, short: &[u32; 6], start: &mut [u32; 8]) {
    *copy = *wide;
    start[..6].copy_from_slice(short);
}
