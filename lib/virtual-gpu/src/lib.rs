//! The CUDA driver API over PTX that runs on the CPU.
