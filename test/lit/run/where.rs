// A kernel that never ends, goes astray or panics says where, and what it has printed is not lost.
// REQUIRES: python3
// RUN: oxide-translate --from-rustc %s --print-locations -o k.mir
// RUN: for device in cpu virtual; do \
// RUN:   run="oxide-run k.mir --device=$device --kernel" hang='hang --block 64 --arg u32:1 --arg u32[1]'; \
// RUN:   exits 1 $run $hang --timeout 0.2 2>&1 | oxide-filecheck %s --check-prefixes=HANG,TIMEOUT || exit; \
// RUN:   exits 1 $run wild --arg 'u32[1]' 2>&1 | oxide-filecheck %s --check-prefix=WILD || exit; \
// RUN:   %S/Inputs/interrupt $run $hang | oxide-filecheck %s --check-prefixes=HANG,CTRL-C || exit; \
// RUN: done
use oxide_device::{gpu_printf, kernel, thread};

// HANG: entered with 1
// TIMEOUT: where.rs:[[#@LINE+12]]:{{[0-9]+}}: error: still running after 0.2 s
// CTRL-C: where.rs:[[#@LINE+11]]:{{[0-9]+}}: error: interrupted
// HANG-NEXT: in thread (40, 0, 0) of block (0, 0, 0)
// HANG-NEXT: waiting at the barrier at {{.*}}where.rs:[[#@LINE+11]]:{{[0-9]+}}: threads 0 to 39
// HANG-NEXT: not yet started: threads 41 to 63
// CTRL-C: ended by SIGINT
#[kernel]
#[rustfmt::skip]
pub fn hang(n: u32, out: &mut u32) {
    if thread::threadIdx_x() == 40 {
        gpu_printf!("entered with {}\n", n);
        let mut i = 0u32;
        while i != n { i = i.wrapping_add(2); *out = out.wrapping_mul(*out) ^ i; }
    }
    thread::sync_threads();
}

// WILD: before
// WILD: where.rs:[[#@LINE+5]]:{{[0-9]+}}: error: invalid memory access
// WILD-NEXT: in thread (0, 0, 0)
#[kernel]
pub fn wild(p: *mut u32) {
    gpu_printf!("before\n");
    unsafe { *p.add(1000) = 1 }
}
