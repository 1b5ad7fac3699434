//! What the user can ask of a compilation.

use std::str::FromStr;

use crate::symbol::instance_symbol;

/// How to compile a Rust file or package.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// Values for rustc's `--cfg`. In a package they apply to the crate that holds the kernels.
    pub cfg: Vec<String>,
    /// The edition of a single file, if not 2024.
    pub edition: Option<String>,
    /// Whether the crate that holds the kernels gets overflow checks and `debug_assert!`.
    pub debug_assertions: bool,
    /// A package's features.
    pub features: Vec<String>,
    /// Whether to leave out a package's default features.
    pub no_default_features: bool,
    /// Whether to turn on all of a package's features.
    pub all_features: bool,
    /// The program of a package that holds the kernels, if its library does not.
    pub bin: Option<String>,
    /// The generic kernels to compile.
    pub instances: Vec<Instance>,
    /// Whether panics may lose their messages, as they do on a GPU. It saves much time.
    pub drop_panic_messages: bool,
    /// Whether rustc should colour its messages.
    pub color: bool,
}

/// A generic kernel with its arguments, written `scale::<f32, 4>` or `scale<f32, 4>`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Instance {
    pub(crate) kernel: String,
    pub(crate) arguments: String,
}

impl Instance {
    /// The name of the generic kernel.
    pub fn kernel(&self) -> &str {
        &self.kernel
    }

    /// The name of the kernel that it becomes, such as `scale_f32_4`.
    pub fn symbol(&self) -> String {
        instance_symbol(&self.kernel, &self.arguments)
    }
}

impl FromStr for Instance {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parts = text.trim().strip_suffix('>').and_then(|text| text.split_once('<'));
        let (kernel, arguments) = parts.unwrap_or_default();
        let kernel = kernel.trim_end().trim_end_matches("::");
        if kernel.is_empty() || !kernel.chars().all(|c| c.is_alphanumeric() || c == '_') {
            return Err(
                "write a kernel's name and its generic arguments, as in scale::<f32>".into()
            );
        }
        Ok(Self { kernel: kernel.to_owned(), arguments: arguments.replace(['\n', '\r'], " ") })
    }
}
