#![deny(warnings)]
#![forbid(unsafe_code)]

use gpu::{CudaContext, DeviceBuffer, LaunchConfig1D, LaunchConfig2D, RowWidth};
use oxide_device::thread::{self, RowWidthIndex};
use oxide_device::{DisjointSlice, LinearTiles, Uniform, cuda_module, kernel, launch_bounds, launch_contract};

#[cuda_module]
mod kernels {
    use super::*;

    const WIDTH: usize = 2;

    #[launch_contract(
        domain = 1,
        coordinates = u32,
        block = (4, 1, 1),
        dynamic_shared_range = (0, 8),
        requires = (input.len() >= (n + 1) * WIDTH - 2, out.len() == 2 * n),
    )]
    #[kernel(launch_context = context)]
    pub fn copy(n: Uniform<u32>, input: &[u32], mut out: DisjointSlice<u32, LinearTiles<WIDTH>>) {
        let index = thread::index_1d_u32(context);
        let start = index.get() as usize * WIDTH;
        if let Some(mut run) = out.tile_thread32(index) {
            *run.as_mut_array() = [input[start + 1] + n.get(), input[start]];
        }
    }

    #[kernel]
    #[launch_bounds(8)]
    #[launch_contract(domain = 2)]
    pub fn fill<F: Fn(usize, usize) -> u32 + Copy>(f: F, mut out: DisjointSlice<u32, RowWidthIndex>) {
        if let Some(index) = thread::index_2d_in(&out) {
            let value = f(index.row(), index.col());
            out.get_mut(index).into_iter().for_each(|slot| *slot = value);
        }
    }

    /// Its launcher settles every check.
    #[kernel]
    #[launch_contract(domain = 1, requires = (table.len() >= rows * WIDTH))]
    pub fn row_sums(rows: usize, table: &[u32], mut sums: DisjointSlice<u32>) {
        if let Some((sum, row)) = sums.get_mut_indexed().filter(|it| it.1.get() < rows) {
            *sum = table[row.get() * WIDTH].wrapping_add(table[row.get() * WIDTH + 1]);
        }
    }

    #[kernel]
    #[launch_contract(domain = 3, min_compute_capability = (99, 1))]
    pub fn future() {}

    #[kernel]
    #[oxide_device::cooperative_launch]
    #[launch_contract(domain = 1)]
    pub fn together() {
        oxide_device::grid::sync();
    }
}

fn main() -> shapes::Result {
    let context = CudaContext::new(0)?;
    let (stream, module) = (context.default_stream(), kernels::load(&context)?);
    let input = DeviceBuffer::from_host(&stream, &[1, 2, 3, 4, 5, 6])?;
    let mut out = DeviceBuffer::zeroed(&stream, 6)?;

    let launch = module.prepare_copy(LaunchConfig1D::new(1, 4, 0))?;
    module.copy(&stream, &launch, 3, &input, &mut out)?;
    println!("{:?}", out.to_host_vec(&stream)?);
    for n in [4, 2] {
        println!("{}", module.copy(&stream, &launch, n, &input, &mut out).unwrap_err());
    }
    for (grid, block, shared) in [(1, 8, 0), (1, 4, 9), (1 << 30 | 1, 4, 0)] {
        println!("{}", module.prepare_copy(LaunchConfig1D::new(grid, block, shared)).unwrap_err());
    }

    let place = |row: usize, column: usize| (10 * row + column) as u32;
    let launch = module.prepare_fill_for(&place, LaunchConfig2D::new((1, 1), (4, 2), 0))?;
    module.fill(&stream, &launch, place, RowWidth::new(&mut out, 3))?;
    println!("{:?}", out.to_host_vec(&stream)?);
    println!("{}", module.prepare_fill_for(&place, LaunchConfig2D::new((1, 1), (3, 3), 0)).unwrap_err());
    println!("{}", module.prepare_future(gpu::LaunchConfig3D::new((1, 1, 1), (1, 1, 1), 0)).unwrap_err());
    module.together(&stream, &module.prepare_together(LaunchConfig1D::new(2, 1, 0))?)?;
    println!("{}", module.prepare_together(LaunchConfig1D::new(1 << 20, 1024, 0)).unwrap_err());
    Ok(stream.synchronize()?)
}
