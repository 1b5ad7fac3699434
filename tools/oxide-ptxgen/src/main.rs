//! Compiles Rust kernels, or IR at any level, to PTX.

fn main() {}
