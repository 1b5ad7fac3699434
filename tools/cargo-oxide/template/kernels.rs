use std::error::Error;

use oxide_device::{DisjointSlice, cuda_module, kernel, thread};
use oxide_host::{CudaContext, DeviceBuffer, LaunchConfig};

#[cuda_module]
pub mod kernels {
    use super::*;

    /// Each thread works out one element of `y = a * x + y`.
    #[kernel]
    pub fn saxpy(a: f32, x: &[f32], mut y: DisjointSlice<f32>) {
        let index = thread::index_1d();
        let i = index.get();
        if let Some(y) = y.get_mut(index) {
            *y += a * x[i];
        }
    }
}

/// Returns `a * x + y`, which it works out on the GPU.
pub fn saxpy(a: f32, x: &[f32], y: &[f32]) -> Result<Vec<f32>, Box<dyn Error>> {
    let context = CudaContext::new(0)?;
    let stream = context.default_stream();
    let module = kernels::load(&context)?;

    let x = DeviceBuffer::from_host(&stream, x)?;
    let mut y = DeviceBuffer::from_host(&stream, y)?;
    let config = LaunchConfig::for_num_elems(y.len().try_into()?);
    // SAFETY: the launch is one-dimensional, as `index_1d` assumes.
    unsafe { module.saxpy(&stream, config, a, &x, &mut y) }?;
    Ok(y.to_host_vec(&stream)?)
}
