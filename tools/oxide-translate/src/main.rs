//! Translates Rust and LLVM IR to Oxide's IR, and that to LLVM IR.

fn main() {}
