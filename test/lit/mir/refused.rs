// What a kernel cannot do is an error at the user's line, with the calls that lead there.
// REQUIRES: mir-frontend
// RUN: exits 1 oxide-translate --from-rustc --frontend=mir %s 2>&1 | oxide-filecheck %s --implicit-check-not=error:

use oxide_device::kernel;
use std::cell::Cell;

thread_local!(static COUNT: Cell<u32> = const { Cell::new(0) });

unsafe extern "C" {
    fn getpid() -> u32;
    static environ: *const u8;
}

#[kernel]
pub fn host_things(out: &mut [u32]) {
    // CHECK-DAG: error: a kernel cannot call the operating system, as `std::io::_print` does
    // CHECK-DAG: refused.rs:[[@LINE+2]]:5
    // CHECK-DAG: `gpu_printf!` prints from a kernel
    println!("{}", out[0]);
    // CHECK-DAG: error: a kernel cannot call `getpid`, which is a function of the host
    // CHECK-DAG: refused.rs:[[@LINE+1]]:23
    out[1] = unsafe { getpid() };
    // CHECK-DAG: error: a kernel cannot use `environ`, which is a static of the host
    out[2] = unsafe { environ } as u32;
    // CHECK-DAG: error: a kernel cannot run assembly written for the host
    // CHECK-DAG: refused.rs:[[@LINE+1]]:14
    unsafe { std::arch::asm!("nop") };
    // CHECK-DAG: error: a kernel cannot use a thread-local
    // CHECK-DAG: refused.rs:[[@LINE+1]]:14
    out[3] = COUNT.get();
    // CHECK-DAG: error: a kernel cannot call the operating system, as `std::time::Instant::now` does
    std::hint::black_box(std::time::Instant::now());
    out[4] = outer(out[4]) + deeper(out[5]);
}

fn outer(length: u32) -> u32 {
    inner(length) + 1
}

fn inner(length: u32) -> u32 {
    // CHECK-DAG: error: a kernel cannot allocate on the heap
    // CHECK-DAG: refused.rs:[[@LINE+4]]:5
    // CHECK-DAG: note: `outer` reaches `inner` here
    // CHECK-DAG: note: `host_things` reaches `outer` here
    // CHECK-DAG: the calls from the kernel: `host_things` -> `outer` -> `inner` -> `std::vec::from_elem`
    vec![1u32; length as usize].iter().sum()
}

fn deeper<T: Copy>(value: T) -> u32 {
    // CHECK-DAG: error: a kernel cannot instantiate `deeper` without end
    if size_of::<T>() == std::hint::black_box(0) { 0 } else { deeper(&value) }
}

// Code that no kernel reaches may do anything.
pub fn main() {
    println!("{:?}", vec![1]);
}
