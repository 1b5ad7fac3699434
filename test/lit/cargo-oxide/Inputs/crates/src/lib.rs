//! Runs each crate in a kernel and on the host, and expects the same bits. That needs `--no-fma`.
#![cfg(test)]

#[cfg(feature = "rest")]
mod rest;

use oxide_device::{DisjointSlice, cuda_module, kernel};
use oxide_host::{CudaContext, DeviceBuffer, DeviceCopy, LaunchConfig};
use sha2::Digest;

const THREADS: usize = 32;

/// Each thread has a number, and a message of its own length.
fn call<T>(f: impl Fn(u64, &[u8]) -> T, thread: usize, bytes: &[u8]) -> T {
    f(thread as u64 + 1, &bytes[..3 * thread * thread])
}

#[cuda_module]
mod kernels {
    use super::*;

    #[kernel]
    pub fn apply<T: Copy, F: Fn(u64, &[u8]) -> T>(f: F, bytes: &[u8], mut out: DisjointSlice<T>) {
        if let Some((slot, index)) = out.get_mut_indexed() {
            *slot = call(f, index.get(), bytes);
        }
    }
}

fn check<T: DeviceCopy + PartialEq + std::fmt::Debug>(f: impl Fn(u64, &[u8]) -> T + Copy) {
    let bytes = Vec::from_iter((0..4096u32).map(|i| (i.wrapping_mul(2654435761) >> 13) as u8));
    let expected = Vec::from_iter((0..THREADS).map(|thread| call(f, thread, &bytes)));
    assert_ne!(expected[3], expected[4], "the result must depend on the input");

    let context = CudaContext::new(0).unwrap();
    // BLAKE3 recurses.
    context.set_stack_size(16 << 10).unwrap();
    let (stream, module) = (context.default_stream(), kernels::load(&context).unwrap());
    let bytes = DeviceBuffer::from_host(&stream, &bytes).unwrap();
    let mut out = DeviceBuffer::zeroed(&stream, THREADS).unwrap();
    let config = LaunchConfig::for_num_elems(THREADS as u32);
    // SAFETY: the launch is one-dimensional.
    unsafe { module.apply(&stream, config, f, &bytes, &mut out) }.unwrap();
    assert_eq!(out.to_host_vec(&stream).unwrap(), expected);
}

#[test]
fn half() {
    use half::{bf16, f16};
    check(|n, _| {
        let x = n as f32 * 0.37;
        let square = f16::from_f32(x) * f16::from_f64(x.into()) + f16::ONE;
        [square.to_f32(), (bf16::from_f32(x) / bf16::PI).to_f32()]
    });
}

#[test]
fn sha2() {
    check(|_, bytes| sha2::Sha256::digest(bytes).0);
    check(|_, bytes| sha2::Sha512::digest(bytes).0);
}

#[test]
fn crc32fast() {
    check(|_, bytes| crc32fast::hash(bytes));
}
