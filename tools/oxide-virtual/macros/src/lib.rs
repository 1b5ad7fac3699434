//! Puts a dependency's shared library into a program, since `cargo install` installs only programs.
//!
//! Cargo does not say where it leaves that library, and the layout of its folders is not stable.
//! But it names the dependency's `.rlib` on rustc's command line, and the rustc that wrote that
//! file wrote the shared library beside it.

use std::env::{self, consts::DLL_EXTENSION};
use std::fs;
use std::path::Path;

use proc_macro::TokenStream;

/// `include_cdylib!(NAME)` is the bytes of the dependency `NAME`, whose crate types must be `cdylib`
/// and `rlib`. It is empty where no code is generated, as under `cargo check`.
#[proc_macro]
pub fn include_cdylib(name: TokenStream) -> TokenStream {
    let arguments = rustc_arguments();
    let prefix = format!("{name}=");
    let mut files = arguments.iter().filter_map(|argument| argument.strip_prefix(&prefix));
    let generates_code = arguments.iter().any(|it| it.starts_with("--emit") && it.contains("link"));
    let code = match files.find(|file| file.ends_with(".rlib")) {
        Some(rlib) => {
            let library = Path::new(rlib).with_extension(DLL_EXTENSION);
            let library = std::path::absolute(&library).unwrap_or(library);
            format!("include_bytes!({:?})", library.to_string_lossy())
        }
        None if generates_code => format!("compile_error!(\"rustc was given no .rlib of {name}\")"),
        None => "&[]".to_owned(),
    };
    code.parse().expect("each form is an expression")
}

/// A macro runs in rustc's process. `@FILE` stands for the lines of that file.
fn rustc_arguments() -> Vec<String> {
    let expand = |argument: String| match argument.strip_prefix('@').map(fs::read_to_string) {
        Some(Ok(text)) => text.lines().map(str::to_owned).collect(),
        _ => vec![argument],
    };
    env::args_os().filter_map(|argument| argument.into_string().ok()).flat_map(expand).collect()
}
