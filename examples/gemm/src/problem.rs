//! What every rung computes, and the host's check of it.
//!
//! `C = A * transpose(B)`, as in a neural network's linear layer. A is M by K and B is N by K, both
//! of `f16`, and C is M by N, of `f32`. All are stored by rows, so `C[i][j]` is the dot product of
//! row `i` of A and row `j` of B.
//!
//! The sizes may be any from 1. But `cp.async` and TMA need each row of A and B to start at a
//! multiple of 16 bytes, so those rows are `pitch` elements apart, which is K rounded up to 8.

use oxide_device::narrow::f16;
use oxide_host::{CudaStream, DeviceBuffer};

use crate::Result;

/// The elements in 16 bytes.
pub const CHUNK: u32 = 8;

/// Of a C with more elements than this, the host checks a sample.
const MAX_CHECKED: usize = 1 << 16;

pub struct Problem {
    pub m: u32,
    pub n: u32,
    pub k: u32,
    pub pitch: u32,
    pub a: DeviceBuffer<f16>,
    pub b: DeviceBuffer<f16>,
}

impl Problem {
    pub fn new(stream: &CudaStream, m: u32, n: u32, k: u32) -> Result<Self> {
        let pitch = k.checked_next_multiple_of(CHUNK).ok_or("K is too large")?;
        let upload = |rows, element: fn(u32, u32) -> f32| {
            // The gap after each row holds NaN, which spoils the result of a kernel that reads it.
            let padded =
                move |row, column| if column < k { element(row, column) } else { f32::NAN };
            let values =
                (0..rows).flat_map(|row| (0..pitch).map(move |column| padded(row, column)));
            DeviceBuffer::from_host(stream, &Vec::from_iter(values.map(f16::from_f32)))
        };
        Ok(Self { m, n, k, pitch, a: upload(m, a)?, b: upload(n, b)? })
    }

    /// The blocks along x and y that cover C, if each has a square of this side.
    pub fn grid(&self, tile: u32) -> (u32, u32) {
        (self.n.div_ceil(tile), self.m.div_ceil(tile))
    }

    pub fn check(&self, c: &[f32]) -> Result {
        let n = self.n as usize;
        for (index, &found) in c.iter().enumerate().step_by((c.len() / MAX_CHECKED) | 1) {
            let (i, j) = ((index / n) as u32, (index % n) as u32);
            let expected: f32 = (0..self.k).map(|k| a(i, k) * b(j, k)).sum();
            if found != expected {
                return Err(format!("C[{i}][{j}] is {found}, not {expected}").into());
            }
        }
        Ok(())
    }
}

/// A scrambled integer from -4 to 4, but not 0. Sums of a million products of those are exact in
/// any order, so the check needs no tolerance.
fn a(row: u32, column: u32) -> f32 {
    let mix = |bits: u32| (bits ^ bits >> 15).wrapping_mul(0x9e37_79b1);
    [-4.0, -3.0, -2.0, -1.0, 1.0, 2.0, 3.0, 4.0][mix(mix(row) ^ mix(!column)) as usize >> 29]
}

fn b(row: u32, column: u32) -> f32 {
    a(!row, column)
}
