// A failure in a Rust kernel names the user's line, and not the device crate's.
// RUN: oxide-translate --from-rustc %s --print-locations -o %t.mir
// RUN: run() { exits $1 run-kernel %t.mir --kernel "${@:2}" 2>&1; }

use oxide_device::{kernel, thread, warp};

// RUN: run 1 diverges --block 8 | oxide-filecheck %s --check-prefix=BARRIER
#[kernel]
pub fn diverges() {
    if thread::threadIdx_x() < 3 {
        // BARRIER: lines.rs:[[#@LINE+2]]:{{[0-9]+}}: error: not all threads of the block reach this barrier
        // BARRIER: lines.rs:[[#@LINE+1]]:{{[0-9]+}}: threads 0 to 2
        thread::sync_threads();
    } else {
        // BARRIER-NEXT: lines.rs:[[#@LINE+1]]:{{[0-9]+}}: threads 3 to 7
        thread::sync_threads();
    }
}

// RUN: run 1 half_a_warp --block 32 --arg 'u32[1]' | oxide-filecheck %s --check-prefix=WARP
#[kernel]
pub fn half_a_warp(out: &mut u32) {
    if warp::lane_id() < 16 {
        // WARP: lines.rs:[[#@LINE+2]]:{{[0-9]+}}: error: not all lanes in the mask reach this `shfl.sync.down`
        // WARP: waiting at the barrier at {{.*}}: threads 16 to 31
        *out = warp::shuffle_down(*out, 1);
    }
    thread::sync_threads();
}

// A warp does not wait for the lanes that have returned.
// RUN: run 0 leaves_early --block 64 --arg 'u32[35]=iota' --arg 'u32[2]' | oxide-filecheck %s --check-prefix=EARLY
// EARLY: {{^}}496 99{{$}}
#[kernel]
pub fn leaves_early(values: &[u32], sums: *mut u32) {
    let Some(&(mut sum)) = values.get(thread::index_1d().get()) else { return };
    let (lane, lanes) = (warp::lane_id(), warp::popc(true));
    for delta in [16, 8, 4, 2, 1] {
        let above = warp::shuffle_down(sum, delta);
        sum += if lane + delta < lanes { above } else { 0 };
    }
    if lane == 0 {
        unsafe { *sums.add(warp::warp_id() as usize) = sum };
    }
}

// RUN: run 101 formats --grid 3 --block 2,2 --arg f32:1.5 | oxide-filecheck %s --check-prefix=PANIC
#[kernel]
pub fn formats(value: f32) {
    let place = (thread::blockIdx_x(), thread::threadIdx_y());
    // PANIC: {{^[^ ]*}}lines.rs:[[#@LINE+2]]:5: panicked: 1.50 at (1, 1)
    // PANIC-NEXT: in thread (0, 1, 0) of block (1, 0, 0)
    assert!(place.0 * place.1 == 0, "{value:.2} at {place:?}");
}
