//! Random valid programs, and the properties that any input must keep. The property tests and the
//! fuzz targets share them.

mod kernels;
mod mutate;
mod program;
mod properties;
mod ptx;

pub use kernels::{random_kernels, random_loops};
pub use mutate::mutate;
pub use program::Program;
pub use properties::{after_passes, exercise, random_pipeline, read, round_trip};
pub use ptx::exercise_ptx;

use std::ops::Range;

/// `0..count`, unless `OXIDE_SEEDS=START..END` asks for other seeds.
pub fn seeds(count: u64) -> Range<u64> {
    let Ok(range) = std::env::var("OXIDE_SEEDS") else { return 0..count };
    let bounds =
        range.split_once("..").and_then(|(start, end)| start.parse().ok().zip(end.parse().ok()));
    let (start, end) = bounds.expect("OXIDE_SEEDS is START..END");
    start..end
}
