//! Two sums for bench/sanitizer.py. Each block of 256 threads adds its part to `total`.

use oxide_device::atomic::{AtomicOrdering::Relaxed, DeviceAtomicF32};
use oxide_device::{SharedArray, kernel, thread};

fn add_block(value: f32, total: &DeviceAtomicF32) {
    static mut PARTS: SharedArray<f32, 256> = SharedArray::UNINIT;
    let own = thread::threadIdx_x() as usize;
    // SAFETY: in each step a thread writes its own slot, and reads one that nobody writes.
    unsafe {
        PARTS[own] = value;
        for reach in [128, 64, 32, 16, 8, 4, 2, 1] {
            thread::sync_threads();
            if own < reach {
                PARTS[own] += PARTS[own + reach];
            }
        }
        if own == 0 {
            total.fetch_add(PARTS[0], Relaxed);
        }
    }
}

/// One element for each thread.
#[kernel]
pub fn tree(values: &[f32], total: &DeviceAtomicF32) {
    add_block(values[thread::index_1d().get()], total);
}

/// 64 elements for each thread, a grid apart.
#[kernel]
pub fn strided(values: &[f32], total: &DeviceAtomicF32) {
    let threads = (thread::gridDim_x() * thread::blockDim_x()) as usize;
    add_block(values[thread::index_1d().get()..].iter().step_by(threads).sum(), total);
}
