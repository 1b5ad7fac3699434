// Rust lets a function of `T` be called as one of a transparent wrapper of `T`, and the other way round.
// REQUIRES: mir-frontend
// RUN: run-kernel %s --frontend=mir --kernel k --arg 'u32[24]' | oxide-filecheck %s
// CHECK: {{^}}507 507 507 507 123 123 123 123 9 9 9 9 1 1 1 1 42 42 42 42 79 79 79 79{{$}}

use std::hint::black_box;
use std::mem::{MaybeUninit, transmute_copy};

#[derive(Clone, Copy)]
#[repr(C)]
struct Padded(u8, u32);

/// It has no padding, but rustc puts its fields in another order.
#[derive(Clone, Copy)]
struct Reordered(u16, u32, u16);

#[derive(Clone, Copy)]
#[repr(transparent)]
enum Only<T> {
    One(T),
}

#[inline(never)]
fn plain<T>(value: T, after: u32) -> T {
    assert!(after == 77);
    value
}

/// Calls a function of `Own` through a pointer to one of `Called`, with no transmute in sight.
fn call_as<Own, Called, T>(value: T) -> T {
    let function = black_box(plain::<Own> as fn(Own, u32) -> Own);
    unsafe {
        let function = *(&raw const function).cast::<fn(Called, u32) -> Called>();
        transmute_copy(&function(transmute_copy(&value), 77))
    }
}

fn each_way<T: Copy>(out: &mut [u32], value: T, digest: fn(T) -> u32) {
    out[0] = digest(call_as::<T, MaybeUninit<T>, T>(value));
    out[1] = digest(call_as::<MaybeUninit<T>, T, T>(value));
    out[2] = digest(call_as::<Only<T>, T, T>(value));
    out[3] = digest(call_as::<std::num::Wrapping<T>, MaybeUninit<Only<T>>, T>(value));
}

#[oxide_device::kernel]
pub fn k(out: &mut [u32]) {
    each_way(out, Padded(5, 7), |it| it.0 as u32 * 100 + it.1);
    each_way(&mut out[4..], Reordered(1, 2, 3), |it| it.0 as u32 * 100 + it.1 * 10 + it.2 as u32);
    each_way(&mut out[8..], Some(9u64), |it| it.unwrap_or(0) as u32);
    each_way(&mut out[12..], true, u32::from);
    // Few scalars in many bytes, so that only the union would stay in memory.
    #[derive(Clone, Copy)]
    #[repr(C, align(4096))]
    struct Sparse(u32);
    each_way(&mut out[16..], Sparse(42), |it| it.0);
    each_way(&mut out[20..], [Padded(2, 77); 200], |it| it[199].0 as u32 + it[0].1);
}
