// Rust lets a function of `T` be called as one of `MaybeUninit<T>`. That works unless `T` has padding.
// REQUIRES: mir-frontend
// RUN: run-kernel %s --frontend=mir --kernel k --arg 'u32[1]' | grep -x 12
// RUN: not oxide-translate --from-rustc %s --frontend=mir --cfg padded 2>&1 | oxide-filecheck %s

use std::hint::black_box;
use std::mem::{MaybeUninit, transmute};

#[cfg(padded)]
type First = u8;
#[cfg(not(padded))]
type First = u32;

#[repr(C)]
struct Pair(First, u32);

fn sum(pair: Pair) -> u32 {
    pair.0 as u32 + pair.1
}

#[oxide_device::kernel]
pub fn k(out: &mut u32) {
    // CHECK: error: {{.*}}between a padded type and `MaybeUninit` of it
    // CHECK: function-pointers.rs:[[#@LINE+1]]
    let call: fn(MaybeUninit<Pair>) -> u32 = unsafe { transmute(black_box(sum as fn(Pair) -> u32)) };
    *out = call(MaybeUninit::new(Pair(5, 7)));
}
