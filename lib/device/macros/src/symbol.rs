//! What the tools tell the macros, and the names of generic kernels' instances. The tools share this
//! file with the macros.

/// Set while Oxide compiles a crate's kernels. Each line asks for an instance of a generic kernel:
/// its name, a space, and its generic arguments.
pub(crate) const INSTANCES_VARIABLE: &str = "OXIDE_INSTANCES";

/// Set too if they go into one module with other crates' kernels, which may have the same names.
pub(crate) const WHOLE_PROGRAM_VARIABLE: &str = "OXIDE_WHOLE_PROGRAM";

/// `scale_f32_4` for `scale` and `f32, 4`.
pub(crate) fn instance_symbol(kernel: &str, arguments: &str) -> String {
    let arguments = arguments.replace('-', " minus ");
    let words = arguments.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    words.fold(kernel.to_owned(), |symbol, word| format!("{symbol}_{word}"))
}
