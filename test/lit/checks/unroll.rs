// RUN: oxide-ptxgen %s --frontend=llvm 2> %t | oxide-filecheck %s --implicit-check-not=.local
// RUN: oxide-filecheck %s --check-prefix=WARN --implicit-check-not=warning < %t

// RUN: source %S/Inputs/compare.sh; program=%t.mir
// RUN: oxide-translate --from-rustc %s --frontend=llvm -o $program
// RUN: works a_triangle 1 1 'u32[36]=iota'
// RUN: works b_without_attributes 1 1 'u32[32]=iota'
// RUN: for n in 0 1 2 3 7; do works c_by_three 1 1 u64:$n 'u32[7]=iota' 'u32[1]'; done
// RUN: traps c_by_three 1 1 u64:8 'u32[7]=iota' 'u32[1]'
// RUN: for n in 0 1 2 5; do works d_with_a_barrier 1 2 u32:$n 'u32[2]'; done
// RUN: works f_heads 1 1 'u32[1]'

use oxide_device::{device, kernel, thread};

// CHECK-LABEL: .entry a_triangle
// CHECK-NOT: bra
// CHECK: ret;
#[kernel]
pub fn a_triangle(data: &mut [[u32; 6]; 6]) {
    let mut m = *data;
    #[unroll]
    for i in 0..6 {
        #[unroll]
        for j in 0..=i {
            #[unroll]
            for (p, weight) in (0..j).rev().zip([3, 5, 7, 11, 13]) {
                m[i][j] = m[i][j].wrapping_sub(m[i][p].wrapping_mul(m[j][p] ^ weight));
            }
        }
    }
    *data = m;
}

// A sorting network, whose loops halve and double, and a move within the array.
// CHECK-LABEL: .entry b_without_attributes
// CHECK-NOT: bra
// CHECK: ret;
#[kernel]
pub fn b_without_attributes(data: &mut [u32; 32]) {
    let (mut v, mut size) = (data.map(u32::reverse_bits), 2);
    while size <= 32 {
        let mut stride = size / 2;
        while stride > 0 {
            for i in (0..32).filter(|i| i & stride == 0) {
                let (low, high) = (v[i].min(v[i | stride]), v[i].max(v[i | stride]));
                (v[i], v[i | stride]) = if i & size == 0 { (low, high) } else { (high, low) };
            }
            stride /= 2;
        }
        size *= 2;
    }
    v.copy_within(1.., 0);
    *data = v;
}

const THREE: usize = 3;

// CHECK-LABEL: .entry c_by_three
// CHECK-DAG: ld.global.nc.{{.}}32 %{{.*}}, [[[P:%rd[0-9]+]]+{{-?[48]}}];
#[kernel]
pub fn c_by_three(n: usize, data: &[u32], out: &mut u32) {
    #[unroll(THREE)]
    for i in 0..n {
        *out = out.wrapping_mul(3) ^ data[i];
    }
}

// CHECK-LABEL: .entry d_with_a_barrier
// CHECK-COUNT-2: bar.sync
// CHECK-NOT: bar.sync
#[kernel]
pub fn d_with_a_barrier(n: u32, out: &mut [u32; 2]) {
    let (mut i, mut sum) = (0, 0);
    #[unroll(2)]
    while i < n {
        thread::sync_threads();
        sum += i * i;
        i += 1;
    }
    out[thread::threadIdx_x() as usize % 2] = sum;
}

// CHECK-LABEL: .entry e_not_at_all
// CHECK: .pragma "nounroll";
// CHECK-COUNT-1: st.global
// CHECK-NOT: st.global
#[kernel]
pub fn e_not_at_all(out: &mut [u32; 4]) {
    #[unroll(1)]
    for i in 0..4 {
        out[i] = i as u32;
    }
}

struct Point {
    x: u32,
}

#[device]
const fn sum_below(n: u32) -> u32 {
    let (mut i, mut sum) = (0, 0);
    #[unroll]
    'sum: while if i < n { true } else { false } {
        #![allow(unused_labels)]
        (sum, i) = (sum + i, i + 1);
    }
    sum
}

// Braces in a loop's head are not its body, and an attribute on anything else is dropped.
// CHECK-LABEL: .entry f_heads
// CHECK: st.global.{{.}}32 [%{{.*}}], {{9|%r}}
#[kernel]
pub fn f_heads(out: &mut u32) {
    #[unroll]
    let mut sum = const { sum_below(3) };
    #[unroll]
    for Point { x } in unsafe { [Point { x: 1 }, Point { x: 2 }] } {
        sum += x;
    }
    *out = sum + sum_below(3);
}

// CHECK-LABEL: .entry g_refused
#[kernel]
pub fn g_refused(n: usize, out: &mut [u32]) {
    // WARN: warning: this loop is not fully unrolled: its number of trips is not known here
    // WARN-NEXT: unroll.rs:[[@LINE+2]]:
    #[unroll]
    for i in 0..n {
        out[2 * i] += 1;
    }
    // WARN: warning: this loop is not fully unrolled: it would be too long
    // WARN-NEXT: unroll.rs:[[@LINE+2]]:
    #[unroll]
    for i in 0..1_000_000 {
        out[3 * i] += 1;
    }
}
