//! Compiles a kernel, and launches it on a GPU if there is one and otherwise on the CPU.

use oxide_compiler::{InputOptions, Program, PtxOptions, Result};
use oxide_runtime::{Buffer, Gpu, Launch};

const KERNELS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/kernels.rs");

fn main() -> Result {
    let program = Program::load(KERNELS, &InputOptions::default())?;
    let (saxpy, device) = match Gpu::open(0) {
        Ok(gpu) => (program.gpu_kernel(&gpu, "saxpy", &PtxOptions::default())?, gpu.name()?),
        Err(_) => (program.cpu_kernel("saxpy")?, "the CPU".into()),
    };

    let x = Buffer::from_slice(&[1.0f32, 2.0, 3.0, 4.0])?;
    let mut y = Buffer::from_slice(&[0.5f32; 4])?;
    let launch = Launch::covering(y.len(), 256)?;
    let finished = saxpy.launch(&launch, [2.0f32.into(), (&x).into(), (&mut y).into()])?;

    println!("{:?} in {:?} on {device}", y.as_slice::<f32>()?, finished.elapsed);
    Ok(())
}
