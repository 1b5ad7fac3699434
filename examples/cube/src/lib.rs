//! The dialect and the passes of a made-up matrix unit, which the tools in `bin` add to Oxide's.

// Only those tools use it, and the tutorial reads better with plain `pub`.
#![allow(unreachable_pub)]

mod cube;
mod edge;
mod for_tiles;
mod tile_to_cube;
mod to_loops;
mod to_nvvm;

pub use cube::DIALECT;
pub use tile_to_cube::PASS as TILE_TO_CUBE;
pub use to_loops::PASS as TO_LOOPS;
pub use to_nvvm::PASS as TO_NVVM;
