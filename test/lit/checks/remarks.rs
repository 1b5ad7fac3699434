// RUN: oxide-ptxgen %s --remarks -o %t.ptx 2>&1 | oxide-filecheck %s --implicit-check-not=remark:

use oxide_device::kernel;

#[kernel]
pub fn costs(n: usize, indices: &[u32], table: &[f32], out: &mut f32) {
    let mut recent = [0.0; 32];
    for i in 0..n {
        let index = indices[i] as usize;
        // CHECK-DAG: remarks.rs:[[#@LINE+1]]:{{[0-9]+}}: remark: this check is made on every trip of a loop
        let value = table[index];
        // CHECK-DAG: remarks.rs:[[#@LINE+1]]:{{[0-9]+}}: remark: a local of 128 bytes that is used here stays in `.local` memory
        recent[index % 32] += value;
    }
    *out = recent[n % 32];
}
