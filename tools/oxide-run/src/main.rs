//! Runs a program or launches a kernel, on the CPU or a GPU.

fn main() {}
