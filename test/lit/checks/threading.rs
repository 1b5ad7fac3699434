// Jumps are threaded through the test of an `Option`, but not through a place where threads meet.
// RUN: oxide-ptxgen %s | oxide-filecheck %s --implicit-check-not=bar.warp --implicit-check-not=activemask

use oxide_device::{kernel, ptx_asm, thread, warp};

#[inline(always)]
fn around(n: u32, out: &mut [u32; 64], meet: impl Fn() -> u32) {
    let own = thread::threadIdx_x();
    let found = (own < n).then(|| std::mem::replace(&mut out[own as usize % 64], 4));
    let met = meet();
    match found {
        Some(at) => out[at as usize % 64] = met,
        None => out[5] = met + 1,
    }
}

// CHECK-LABEL: .entry intrinsic(
// CHECK: bar.warp.sync
#[kernel]
pub fn intrinsic(n: u32, out: &mut [u32; 64]) {
    around(n, out, || {
        warp::sync_mask(u32::MAX);
        0
    });
}

// CHECK-LABEL: .entry assembly(
// CHECK: activemask
#[kernel]
pub fn assembly(n: u32, out: &mut [u32; 64]) {
    around(n, out, || {
        let mask: u32;
        unsafe { ptx_asm!("activemask.b32 %0;", out("=r") mask, options(register_only)) };
        mask
    });
}
