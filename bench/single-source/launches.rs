//! Launches one kernel many times, through a `#[cuda_module]` or through cudarc.

use std::error::Error;

use oxide_device::{DisjointSlice, cuda_module, kernel};

#[cuda_module]
mod kernels {
    use super::*;

    #[kernel]
    pub fn saxpy(a: f32, x: &[f32], mut y: DisjointSlice<f32>) {
        if let Some((y, index)) = y.get_mut_indexed() {
            *y += a * x[index.get()];
        }
    }
}

fn through_oxide(launches: u32) -> Result<(), Box<dyn Error>> {
    use oxide_host::{CudaContext, DeviceBuffer, LaunchConfig};
    let context = CudaContext::new(0)?;
    let (stream, module) = (context.default_stream(), kernels::load(&context)?);
    let (x, mut y) = (DeviceBuffer::zeroed(&stream, 256)?, DeviceBuffer::zeroed(&stream, 256)?);
    for _ in 0..launches {
        // SAFETY: the launch is one-dimensional.
        unsafe { module.saxpy(&stream, LaunchConfig::for_num_elems(256), 2.0, &x, &mut y) }?;
    }
    Ok(())
}

fn through_cudarc(launches: u32) -> Result<(), Box<dyn Error>> {
    use cudarc::driver::{CudaContext, LaunchConfig, PushKernelArg};
    let context = CudaContext::new(0)?;
    // SAFETY: there is one stream. This is cudarc at its fastest.
    unsafe { context.disable_event_tracking() };
    let stream = context.default_stream();
    let saxpy = context.load_module("".into())?.load_function("saxpy")?;
    let (x, mut y) = (stream.alloc_zeros::<f32>(256)?, stream.alloc_zeros::<f32>(256)?);
    for _ in 0..launches {
        let mut launch = stream.launch_builder(&saxpy);
        launch.arg(&2.0f32).arg(&x).arg(&256u64).arg(&mut y).arg(&256u64);
        // SAFETY: these are the kernel's parameters.
        unsafe { launch.launch(LaunchConfig::for_num_elems(256)) }?;
    }
    Ok(())
}

fn main() -> Result<(), Box<dyn Error>> {
    match &Vec::from_iter(std::env::args())[..] {
        [_, library, launches] if library == "oxide" => through_oxide(launches.parse()?),
        [_, _, launches] => through_cudarc(launches.parse()?),
        _ => Err("usage: launches oxide|cudarc COUNT".into()),
    }
}
