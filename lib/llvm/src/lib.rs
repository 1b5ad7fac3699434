//! LLVM IR out and in, LLVM's optimiser, PTX and the JIT.
