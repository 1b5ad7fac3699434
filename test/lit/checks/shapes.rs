// Loops and runs of checks of many shapes, each at the edge of its input and just beyond it.
// RUN: source %S/Inputs/compare.sh; program=%t.mir
// RUN: oxide-translate --from-rustc %s | oxide-opt -passes=sroa,mem2reg,lower-to-llvm,dce -o %t.mir

use oxide_device::{SharedArray, kernel, thread};

fn mix(total: u32, next: u32) -> u32 {
    total.wrapping_mul(31).wrapping_add(next)
}

// RUN: for n in 0 1 15 16 17 33; do works up 1 1 u64:3 u64:$n 'u32[33]=iota' 'u32[1]'; done
// RUN: traps up 1 1 u64:3 u64:34 'u32[33]=iota' 'u32[1]'
#[kernel]
pub fn up(start: usize, end: usize, a: &[u32], out: &mut u32) {
    *out = (start..end).fold(1, |total, i| mix(total, a[i]));
}

// RUN: works down 1 1 u64:0 u64:40 'u32[40]=iota' 'u32[1]'
// RUN: works down 1 1 u64:2 u64:38 'u32[40]=iota' 'u32[1]'
// RUN: traps down 1 1 u64:0 u64:41 'u32[40]=iota' 'u32[1]'
// RUN: traps down 1 1 u64:18446744073709551615 u64:20 'u32[40]=iota' 'u32[1]'
#[kernel]
pub fn down(shift: usize, n: usize, a: &[u32], out: &mut u32) {
    for i in (0..n).rev() {
        *out = mix(*out, a[i.wrapping_add(shift)]);
    }
}

// RUN: works signed 1 1 i32:20 i32:20 'u32[41]=iota' 'u32[1]'
// RUN: traps signed 1 1 i32:19 i32:20 'u32[41]=iota' 'u32[1]'
// RUN: traps signed 1 1 i32:21 i32:20 'u32[41]=iota' 'u32[1]'
#[kernel]
pub fn signed(centre: i32, radius: i32, a: &[u32], out: &mut u32) {
    for offset in -radius..=radius {
        *out = mix(*out, a[(centre + offset) as usize]);
    }
}

// A 32-bit index that wraps around is in range on some trips only, or on all.
// RUN: works narrow 1 1 u32:2 u32:3 u32:20 'u32[60]=iota' 'u32[1]'
// RUN: works narrow 1 1 u32:59 u32:4294967293 u32:20 'u32[60]=iota' 'u32[1]'
// RUN: traps narrow 1 1 u32:3 u32:3 u32:20 'u32[60]=iota' 'u32[1]'
// RUN: traps narrow 1 1 u32:0 u32:2147483648 u32:21 'u32[60]=iota' 'u32[1]'
#[kernel]
pub fn narrow(first: u32, stride: u32, n: u32, a: &[u32], out: &mut u32) {
    for i in 0..n {
        *out = mix(*out, a[i.wrapping_mul(stride).wrapping_add(first) as usize]);
    }
}

// RUN: for step in 1 3 7 50 18446744073709551615; do works stepped 1 1 u64:2 u64:45 u64:$step 'u32[45]=iota' 'u32[1]'; done
// RUN: works stepped 1 1 u64:2 u64:48 u64:7 'u32[45]=iota' 'u32[1]'
// RUN: works stepped 1 1 u64:50 u64:45 u64:7 'u32[45]=iota' 'u32[1]'
// RUN: traps stepped 1 1 u64:2 u64:45 u64:7 'u32[44]=iota' 'u32[1]'
// RUN: traps stepped 1 1 u64:2 u64:45 u64:0 'u32[45]=iota' 'u32[1]'
#[kernel]
pub fn stepped(start: usize, end: usize, step: usize, a: &[u32], out: &mut u32) {
    for i in (start..end).step_by(step) {
        *out = mix(*out, a[i]);
    }
}

// A counter that steps over its limit by wrapping goes on from the start.
// RUN: works wraps 1 1 u8:20 u8:200 'u32[200]=iota' 'u32[1]'
// RUN: traps wraps 1 1 u8:100 u8:250 'u32[201]=iota' 'u32[1]'
#[kernel]
pub fn wraps(step: u8, end: u8, a: &[u32], out: &mut u32) {
    let mut i = 0u8;
    while i < end {
        *out = mix(*out, a[usize::from(i)]);
        i = i.wrapping_add(step);
    }
}

// RUN: for skip in 0 5 49 60; do works skipped 1 1 u64:$skip u64:4 'u32[50]=iota' 'u32[50]=iota' 'u32[1]'; done
// RUN: works skipped 1 1 u64:1 u64:4611686018427387905 'u32[50]=iota' 'u32[50]=iota' 'u32[1]'
// RUN: traps skipped 1 1 u64:1 u64:4 'u32[50]=iota' 'u32[49]=iota' 'u32[1]'
#[kernel]
pub fn skipped(skip: usize, step: usize, a: &[u32], b: &[u32], out: &mut u32) {
    for (i, &value) in a.iter().enumerate().skip(skip).step_by(step) {
        *out = mix(*out, value + b[i]);
    }
}

// RUN: works triangle 1 1 u64:20 'u32[400]=iota' 'u32[1]'
// RUN: traps triangle 1 1 u64:20 'u32[399]=iota' 'u32[1]'
#[kernel]
pub fn triangle(n: usize, a: &[u32], out: &mut u32) {
    for row in 0..n {
        for column in row..n {
            *out = mix(*out, a[row * n + column]);
        }
    }
}

// RUN: works rows 1 1 u64:6 u64:19 'u32[114]=iota' 'u32[1]'
// RUN: traps rows 1 1 u64:6 u64:19 'u32[113]=iota' 'u32[1]'
#[kernel]
pub fn rows(count: usize, width: usize, a: &[u32], out: &mut u32) {
    for row in 0..count {
        *out = a[row * width..(row + 1) * width].iter().fold(*out, |total, &next| mix(total, next));
    }
}

// RUN: works gather 1 1 'u32[37]=iota' 'u32[37]=iota' 'u32[1]'
// RUN: for n in 3 16 36; do traps gather 1 1 'u32[37]=iota' "u32[$n]=iota" 'u32[1]'; done
#[kernel]
pub fn gather(indices: &[u32], a: &[u32], out: &mut u32) {
    for &index in indices {
        *out = mix(*out, a[index as usize]);
    }
}

// RUN: works neighbours 1 1 u64:5 u64:5 'u32[11]=iota' 'u32[1]'
// RUN: traps neighbours 1 1 u64:5 u64:5 'u32[10]=iota' 'u32[1]'
// RUN: traps neighbours 1 1 u64:4 u64:5 'u32[11]=iota' 'u32[1]'
// RUN: traps neighbours 1 1 u64:0 u64:0 'u32[11]=iota' 'u32[1]'
// RUN: traps neighbours 1 1 u64:4294967301 u64:5 'u32[11]=iota' 'u32[1]'
// RUN: traps neighbours 1 1 u64:5 u64:4294967297 'u32[11]=iota' 'u32[1]'
// RUN: works neighbours 1 1 u64:5 u64:18446744073709551615 'u32[11]=iota' 'u32[1]'
#[kernel]
pub fn neighbours(i: usize, row: usize, a: &[u32], out: &mut u32) {
    let around = [0, 1, usize::MAX, row, row.wrapping_neg()].map(|by| a[i.wrapping_add(by)]);
    *out = around.into_iter().fold(0, mix);
}

// Only the last threads would fail a test of their own, yet all must meet at the same barriers.
// RUN: works meets 1 8 u64:5 'u32[36]=iota' 'u32[8]'
// RUN: traps meets 1 8 u64:5 'u32[35]=iota' 'u32[8]'
#[kernel]
pub fn meets(n: usize, a: &[u32], out: &mut [u32]) {
    static mut TILE: SharedArray<u32, 8> = SharedArray::UNINIT;
    let own = thread::threadIdx_x() as usize;
    let mut total = 0;
    for trip in 0..n {
        let is_inside = (trip + 1 < n) | (own < 4);
        unsafe { TILE[own] = if is_inside { a[trip * 8 + own] } else { 0 } };
        thread::sync_threads();
        total = mix(total, unsafe { TILE[7 - own] });
        thread::sync_threads();
    }
    out[own] = total;
}

// RUN: works constants 1 8 'u32[5]=iota' 'u32[8]'
// RUN: for n in 1 3 4; do traps constants 1 8 "u32[$n]=iota" 'u32[8]'; done
// RUN: traps constants 1 9 'u32[5]=iota' 'u32[9]'
#[kernel]
pub fn constants(weights: &[u32], out: &mut [u32]) {
    static TABLE: [u32; 12] = [3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5, 8];
    let own = thread::threadIdx_x() as usize;
    out[own] = (0..5).fold(0, |total, i| mix(total, weights[i] * TABLE[own + i]));
}

// The counter fits in 32 bits, and its last step would not.
// RUN: works near_the_top 1 1 u32:4294967280 u32:4294967295 u32:7 'u32[15]=iota' 'u32[1]'
// RUN: traps near_the_top 1 1 u32:4294967280 u32:4294967295 u32:7 'u32[14]=iota' 'u32[1]'
#[kernel]
pub fn near_the_top(start: u32, end: u32, step: u32, a: &[u32], out: &mut u32) {
    for i in (start as usize..end as usize).step_by(step as usize) {
        *out = mix(*out, a[i - start as usize]);
    }
}

// An inclusive range may be empty, and may end at its type's greatest value.
// RUN: for ends in 3:3 4:3 0:40 250:255 255:255; do works inclusive 1 1 u8:${ends%:*} u8:${ends#*:} 'u32[256]=iota' 'u32[1]'; done
// RUN: traps inclusive 1 1 u8:200 u8:255 'u32[255]=iota' 'u32[1]'
#[kernel]
pub fn inclusive(start: u8, end: u8, a: &[u32], out: &mut u32) {
    for i in start..=end {
        *out = mix(*out, a[usize::from(i)]);
    }
}

// The fast copy counts in 32 bits, and larger ends take the other.
// RUN: for end in 50 2147483647 2147483648 4294967296 9000000000; do works bisects 1 1 u64:$end u64:$((end - 3)) 'u64[1]'; done
#[kernel]
pub fn bisects(end: usize, key: usize, out: &mut usize) {
    let (mut low, mut high) = (0, end);
    while low < high {
        let middle = (low + high) / 2;
        if middle as f64 >= key as f64 { high = middle } else { low = middle + 1 }
    }
    *out = low;
}

// RUN: works tree 1 16 'u32[16]'
// RUN: traps tree 1 18 'u32[18]'
#[kernel]
pub fn tree(out: &mut [u32]) {
    static mut SUMS: SharedArray<u32, 16> = SharedArray::UNINIT;
    let own = thread::threadIdx_x() as usize;
    unsafe { SUMS[own % 16] = own as u32 };
    let mut half = thread::blockDim_x() as usize / 2;
    while half > 0 {
        thread::sync_threads();
        if own < half {
            unsafe { SUMS[own] = mix(SUMS[own], SUMS[own + half]) };
        }
        half /= 2;
    }
    out[own] = unsafe { SUMS[own % 16] };
}
