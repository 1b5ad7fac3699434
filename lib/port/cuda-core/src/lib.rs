//! `oxide_host`, for a package that knows it as `cuda_core`.

pub use oxide_host::*;
