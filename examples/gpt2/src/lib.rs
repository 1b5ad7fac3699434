//! GPT-2 on a GPU, one token at a time. In this folder:
//!
//! ```sh
//! cargo oxide run --release --device=virtual -- --tokens 5 "January, February, March, April,"
//! ```
//!
//! Read `gpu.rs` first, which has all the arithmetic in eight kernels, and then `model.rs`, which
//! launches them. `config.rs` and `weights.rs` read a checkpoint, and `main.rs` deals in text.

mod config;
mod gpu;
mod model;
mod weights;

pub use config::Config;
pub use model::Gpt2;
