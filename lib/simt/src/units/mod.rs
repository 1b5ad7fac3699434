//! The matrix and asynchronous instructions.

mod tensor_map;

pub use tensor_map::{TensorElement, TensorMap, TensorMode};
