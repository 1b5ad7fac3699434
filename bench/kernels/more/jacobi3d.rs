//! A seven-point Jacobi step on the interior of a box. Launch: 3-D, one thread per cell.

use oxide_device::{DisjointSlice, kernel, thread};

#[kernel]
pub fn jacobi3d(nx: usize, ny: usize, nz: usize, src: &[f32], mut dst: DisjointSlice<f32>) {
    let x = (thread::blockIdx_x() * thread::blockDim_x() + thread::threadIdx_x()) as usize;
    let y = (thread::blockIdx_y() * thread::blockDim_y() + thread::threadIdx_y()) as usize;
    let z = (thread::blockIdx_z() * thread::blockDim_z() + thread::threadIdx_z()) as usize;
    if x == 0 || y == 0 || z == 0 || x + 1 >= nx || y + 1 >= ny || z + 1 >= nz {
        return;
    }
    let at = |x: usize, y: usize, z: usize| src[(z * ny + y) * nx + x];
    let around = at(x - 1, y, z)
        + at(x + 1, y, z)
        + at(x, y - 1, z)
        + at(x, y + 1, z)
        + at(x, y, z - 1)
        + at(x, y, z + 1);
    // SAFETY: dst holds nx * ny * nz elements, and each thread has its own cell.
    unsafe { *dst.get_unchecked_mut((z * ny + y) * nx + x) = around * (1.0 / 6.0) };
}
