//! Reads and prints Oxide's IR in MLIR's syntax, and renders diagnostics.
