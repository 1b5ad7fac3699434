//! Reads PTX, and raises it to the llvm and nvvm dialects.
