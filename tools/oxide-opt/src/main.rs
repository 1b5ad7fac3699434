//! Reads IR, runs passes on it and prints the result.

fn main() {}
