//! The routes from Rust or IR at any level to PTX or a runnable program.

mod input;

pub use input::{Frontend, Input, InputOptions, Language, load, load_as};
