//! Buffers and kernel launches, on the CPU or through CUDA.
