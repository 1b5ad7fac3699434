//! A kernel in a cargo package, on two `no_std` crates: `glam` and `rand_pcg`.
//!
//! ```sh
//! oxide-run examples/rays --kernel count_hits --grid 1 --block 4 \
//!     --arg 'f32[4]=0.5,1,2,2.9' --arg 'u32[4]'
//! ```

#![no_std]

use glam::{Quat, Vec3};
use oxide_device::{DisjointSlice, kernel};
use rand_core::{RngCore, SeedableRng};
use rand_pcg::Pcg32;

const RAYS: u32 = if cfg!(feature = "fine") { 4000 } else { 1000 };

/// For each radius, counts the random rays from the origin that hit a sphere 3 units away.
#[kernel]
pub fn count_hits(radii: &[f32], mut counts: DisjointSlice<u32>) {
    if let Some((count, index)) = counts.get_mut_indexed() {
        *count = hits(radii[index.get()], index.get() as u64);
    }
}

fn hits(radius: f32, seed: u64) -> u32 {
    let centre = Quat::from_rotation_y(0.5) * Vec3::new(0.0, 0.0, 3.0);
    let mut random = Pcg32::seed_from_u64(seed);
    let is_hit = |ray: &Vec3| ray.dot(centre) > 0.0 && centre.reject_from(*ray).length() < radius;
    (0..RAYS).map(|_| direction(&mut random)).filter(is_hit).count() as u32
}

/// A point in the unit ball, and so a direction, all of which are equally likely.
fn direction(random: &mut Pcg32) -> Vec3 {
    loop {
        let point =
            Vec3::from_array([(); 3].map(|()| random.next_u32() as i32 as f32)) / i32::MAX as f32;
        if point.length_squared() <= 1.0 {
            return point;
        }
    }
}

/// The same code runs on the host, under `cargo test`.
#[test]
fn the_host_counts_the_same_hits() {
    let counts = [(0.5, 0), (1.0, 1), (2.0, 2), (2.9, 3)].map(|(radius, seed)| hits(radius, seed));
    assert_eq!(counts, [6, 20, 121, 358]);
}
