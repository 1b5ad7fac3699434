// A contract's `requires` is tested once, and settles the checks that follow from it.
// RUN: oxide-ptxgen %s --frontend=llvm --remarks 2>&1 -o %t.ptx | not grep remark
// RUN: oxide-filecheck %s < %t.ptx

// RUN: source %S/Inputs/compare.sh; program=%t.mir
// RUN: oxide-translate --from-rustc %s --frontend=llvm -o $program
// RUN: works a_rows 1 4 u32:3 u32:5 'u32[15]=iota' 'u32[4]'
// RUN: traps a_rows 1 4 u32:3 u32:5 'u32[14]=iota' 'u32[4]'
// RUN: { launch a_rows 1 1 u32:3 u32:5 'u32[14]' 'u32[4]' 2>&1 || :; } | grep -F 'the launch contract requires a.len() >= m * k'
// RUN: works b_one_too_far 1 2 u64:3 u64:5 'u32[15]=iota' 'u32[4]'
// RUN: traps b_one_too_far 1 3 u64:3 u64:5 'u32[15]=iota' 'u32[4]'
// RUN: traps b_one_too_far 1 1 u64:9223372036854775808 u64:2 'u32[15]=iota' 'u32[4]'

use oxide_device::{DisjointSlice, kernel, launch_contract, thread};

// CHECK-LABEL: .entry a_rows
// CHECK: trap;
// CHECK-NOT: trap;
#[kernel]
#[launch_contract(domain = 1, requires = (a.len() >= m * k))]
pub fn a_rows(m: u32, k: u32, a: &[u32], mut sums: DisjointSlice<u32>) {
    let (m, k) = (m as usize, k as usize);
    if let Some((sum, row)) = sums.get_mut_indexed().filter(|it| it.1.get() < m) {
        *sum = (0..k).fold(0, |sum, column| sum ^ a[row.get() * k + column]);
    }
}

// CHECK-LABEL: .entry b_one_too_far
#[kernel]
#[launch_contract(domain = 1, requires = (a.len() >= m * k))]
pub fn b_one_too_far(m: usize, k: usize, a: &[u32], mut out: DisjointSlice<u32>) {
    let row = thread::index_1d().get();
    if let Some((slot, _)) = out.get_mut_indexed().filter(|_| row < m) {
        *slot = a[row * k + k];
    }
}
