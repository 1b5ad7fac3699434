//! Outside an Oxide build, kernels are ordinary functions, and device functions panic.

use oxide_device::atomic::{AtomicOrdering, DeviceAtomicF32};
use oxide_device::{SharedArray, gpu_printf, kernel, launch_bounds, ptx_asm, thread};

#[kernel(u8, u16)]
#[launch_bounds(32)]
fn copy<T: Copy>(from: &T, to: &mut T) {
    *to = *from;
}

#[test]
fn a_kernel_can_be_called() {
    let mut to = 0;
    copy(&7, &mut to);
    assert_eq!(to, 7);
}

#[test]
fn a_shared_array_has_its_size_and_alignment() {
    assert_eq!(size_of::<SharedArray<u16, 3>>(), 6);
    assert_eq!(align_of::<SharedArray<u16, 3, 256>>(), 256);
}

#[test]
fn device_functions_say_why_they_cannot_run() {
    let calls: [fn(); 4] = [
        thread::sync_threads,
        || DeviceAtomicF32::new(0.0).store(1.0, AtomicOrdering::Relaxed),
        || _ = gpu_printf!("{}", 1),
        // SAFETY: the instruction touches nothing.
        || unsafe { ptx_asm!("membar.cta;") },
    ];
    for call in calls {
        let panic = std::panic::catch_unwind(call).unwrap_err();
        assert!(panic.downcast_ref::<&str>().unwrap().contains("outside a kernel"));
    }
}
