// ARGS: --kernel k --grid 1 --block 1 --arg u32:0 --arg u32:5 --arg u32[4]
// EXPECT: 777 0 0 0
// A null pointer stays null when it goes through an atomic beside addresses of shared memory.

#![allow(static_mut_refs)]
use core::sync::atomic::{AtomicPtr, Ordering::AcqRel};
use oxide_device::{SharedArray, kernel};
#[kernel]
pub fn k(c: u32, i: u32, out: &mut [u32; 4]) {
    static mut T: SharedArray<u32, 4> = SharedArray::UNINIT;
    let a = AtomicPtr::<u32>::new(core::ptr::null_mut());
    if c != 0 {
        a.swap(unsafe { &raw mut T[c as usize & 3] }, AcqRel);
    }
    let p = a.swap(core::ptr::null_mut(), AcqRel);
    if p.is_null() {
        out[0] = 777
    } else {
        unsafe { p.write_volatile(i) };
        out[0] = 1
    }
}
