//! `oxide_host`, for a package that knows it as `cuda_host`. Cargo refuses one package under two names.

pub use oxide_host::*;
