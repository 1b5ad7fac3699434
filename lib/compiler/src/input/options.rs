//! The flags of every tool that reads Rust.

use oxide_frontend::Instance;

/// The way in from Rust.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[non_exhaustive]
pub enum Frontend {
    /// mir where it is installed, and otherwise llvm
    #[default]
    Auto,
    /// rustc's stable MIR; needs `oxide-translate --setup`
    Mir,
    /// the LLVM IR of any stable rustc; needs no set-up
    Llvm,
}

// Not a doc comment, which clap would take for the description of each tool.
#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "clap", derive(clap::Args), command(next_help_heading = "Rust input"))]
#[non_exhaustive]
pub struct InputOptions {
    /// The way in from Rust
    #[cfg_attr(feature = "clap", arg(long, value_enum, default_value_t))]
    pub frontend: Frontend,
    /// Compile a generic kernel with these arguments, as in 'scale::<f32>'
    #[allow(rustdoc::invalid_html_tags)]
    #[cfg_attr(feature = "clap", arg(long, value_name = "KERNEL::<ARGS>"))]
    pub instantiate: Vec<Instance>,
    /// Pass rustc a --cfg
    #[cfg_attr(feature = "clap", arg(long, value_name = "NAME[=\"VALUE\"]"))]
    pub cfg: Vec<String>,
    /// The edition of a single file [default: 2024]
    #[cfg_attr(feature = "clap", arg(long, value_name = "YEAR"))]
    pub edition: Option<String>,
    /// Turn on overflow checks and debug_assert!, as cargo's dev profile does
    #[cfg_attr(feature = "clap", arg(long))]
    pub debug_assertions: bool,
    /// Turn on these features
    #[cfg_attr(feature = "clap", arg(long, value_name = "A,B"))]
    pub features: Vec<String>,
    /// Turn on all of a package's features
    #[cfg_attr(feature = "clap", arg(long))]
    pub all_features: bool,
    /// Turn off a package's default features
    #[cfg_attr(feature = "clap", arg(long))]
    pub no_default_features: bool,
    /// Take the kernels from this program of a package, not from its library
    #[cfg_attr(feature = "clap", arg(long, value_name = "NAME"))]
    pub bin: Option<String>,
    /// Whether panics may lose their messages, as they do on a GPU. It saves much time.
    #[cfg_attr(feature = "clap", arg(skip))]
    pub drop_panic_messages: bool,
}

impl InputOptions {
    /// The symbol of the kernel that a user calls `name`. If that is an instance of a generic
    /// kernel, such as `scale::<f32>`, it is added to those to compile.
    pub fn kernel(&mut self, name: &str) -> String {
        let Ok(instance) = name.parse::<Instance>() else { return name.to_owned() };
        let symbol = instance.symbol();
        self.instantiate.push(instance);
        symbol
    }

    pub(super) fn for_rustc(&self) -> oxide_frontend::Options {
        let mut options = oxide_frontend::Options::default();
        options.cfg = self.cfg.clone();
        options.edition = self.edition.clone();
        options.debug_assertions = self.debug_assertions;
        options.features = self.features.clone();
        options.all_features = self.all_features;
        options.no_default_features = self.no_default_features;
        options.bin = self.bin.clone();
        options.instances = self.instantiate.clone();
        options.drop_panic_messages = self.drop_panic_messages;
        options.color = oxide_cli::stderr_has_color();
        options
    }
}
