//! Launches the PTX of examples/vecadd.rs with cudarc, on a GPU or under `oxide-virtual`.

use std::error::Error;

use cudarc::driver::{CudaContext, LaunchConfig, PushKernelArg};
use cudarc::nvrtc::Ptx;

const LENGTH: usize = 3000;

fn main() -> Result<(), Box<dyn Error>> {
    let path = std::env::args_os().nth(1).ok_or("usage: oxide-example-cudarc vecadd.ptx")?;
    let context = CudaContext::new(0)?;
    println!("{}, {:?}", context.name()?, context.compute_capability()?);
    let vecadd = context.load_module(Ptx::from_file(path))?.load_function("vecadd")?;

    // One stream uploads and another computes. cudarc orders the two with events.
    let (upload, compute) = (context.new_stream()?, context.new_stream()?);
    let values: Vec<f32> = (0..LENGTH).map(|index| index as f32).collect();
    let (a, b) = (upload.clone_htod(&values)?, upload.clone_htod(&vec![0.5f32; LENGTH])?);
    let mut sum = compute.alloc_zeros::<f32>(LENGTH)?;

    let mut launch = compute.launch_builder(&vecadd);
    launch.arg(&a).arg(&LENGTH).arg(&b).arg(&LENGTH).arg(&mut sum).arg(&LENGTH);
    // SAFETY: the kernel takes three slices, and each is passed as a pointer and its length.
    unsafe { launch.launch(LaunchConfig::for_num_elems(LENGTH as u32)) }?;

    let sum = compute.clone_dtoh(&sum)?;
    println!("{:?} ... {:?}", &sum[..3], &sum[LENGTH - 2..]);
    Ok(())
}
