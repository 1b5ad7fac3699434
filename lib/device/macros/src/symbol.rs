//! The names of generic kernels' instances. The tools share this file with the macros.

/// Set while Oxide compiles the crate that holds the kernels. Each line asks for an instance of a
/// generic kernel: its name, a space, and its generic arguments.
pub(crate) const INSTANCES_VARIABLE: &str = "OXIDE_INSTANCES";

/// `scale_f32_4` for `scale` and `f32, 4`.
pub(crate) fn instance_symbol(kernel: &str, arguments: &str) -> String {
    let arguments = arguments.replace('-', " minus ");
    let words = arguments.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    words.fold(kernel.to_owned(), |symbol, word| format!("{symbol}_{word}"))
}
