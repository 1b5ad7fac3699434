//! The routes from Rust or IR at any level to PTX or a runnable program.
