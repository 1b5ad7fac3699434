//! `oxide_device`, for a package that knows it as `cuda_device`. Where a name has another meaning in
//! cuda-oxide, it has that one here.

pub use oxide_device::*;
pub use thread::{Runtime2DIndex, index_2d_runtime};

/// Where a thread is in its launch, and the barrier of its block.
pub mod thread {
    pub use oxide_device::thread::*;
    pub use oxide_device::thread::{
        RowWidthIndex as Runtime2DIndex, index_2d_in as index_2d_runtime,
    };
}
