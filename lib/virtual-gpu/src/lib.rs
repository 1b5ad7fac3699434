//! The CUDA driver API over PTX that runs on the CPU.
//!
//! This crate exports no C symbols, so a program can hold it beside NVIDIA's driver. The crate in
//! `cdylib` exports them as `liboxide_cuda.so`.

mod api;
mod device;
mod profile;

#[doc(hidden)]
pub use api::{
    ffi,
    symbols::{functions, missing_functions, symbol},
};
