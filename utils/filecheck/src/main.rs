//! Checks text against the directives in a file, as LLVM's FileCheck does.

fn main() {}
