//! The command line. Each flag has a variable, which is how it reaches the wrapper and the runner.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use clap::builder::FalseyValueParser;
use clap::{Args, CommandFactory, Parser, Subcommand, ValueEnum};
use oxide_compiler::{Arch, Frontend, Panic, PtxOptions};
use oxide_frontend::program::Invocation;
use oxide_simt::settings::SANITIZE;

const EXAMPLES: &str = "\
Examples:
  cargo oxide new saxpy && cd saxpy
  cargo oxide run --release -- ARGUMENTS
  cargo oxide test --device=virtual --workspace
  cargo oxide test --sanitize
  cargo oxide build --arch=sm_75 --example demo";

const CARGO_FLAGS: &str =
    "All other flags are cargo's, such as --release, --package, --features and --example.";

/// Builds, runs and tests packages whose host code and kernels are one source.
#[derive(Parser)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Flags {
    #[command(subcommand)]
    pub(crate) action: Action,
}

#[derive(Subcommand)]
pub(crate) enum Action {
    /// Make a package with a kernel and a test
    New {
        /// Make a library, not a program
        #[arg(long)]
        lib: bool,
        /// Print nothing
        #[arg(short, long)]
        quiet: bool,
        /// The package's folder, which gives it its name
        #[arg(value_name = "NAME")]
        path: PathBuf,
    },
    /// Build with the kernels embedded, and leave their PTX beside Cargo.toml
    Build(BuildFlags),
    /// Build and run a program
    Run(BuildFlags),
    /// Build and run the tests
    Test(BuildFlags),
    /// Build and run the benchmarks
    Bench(BuildFlags),
    /// Check the types of host code and kernels, without compiling either
    Check(BuildFlags),
    /// Start a built program, as cargo's runner
    #[command(hide = true)]
    Exec(DeviceFlags),
}

impl Action {
    /// A profile and a time limit name lines of the source, which the PTX must then have.
    pub(crate) fn with_lines(mut self) -> Self {
        if let Self::Build(flags) | Self::Run(flags) | Self::Test(flags) | Self::Bench(flags) =
            &mut self
        {
            flags.settings.lineinfo |= flags.profile_kernels.is_some() || flags.timeout.is_some();
        }
        self
    }
}

#[derive(Args)]
#[command(after_help = CARGO_FLAGS)]
pub(crate) struct BuildFlags {
    #[command(flatten)]
    pub(crate) device: DeviceFlags,
    #[command(flatten)]
    pub(crate) settings: Settings,
    /// Count each line's instructions and memory traffic: on stderr, or as JSON lines in FILE
    #[arg(long, value_name = "FILE", require_equals = true)]
    pub(crate) profile_kernels: Option<Option<PathBuf>>,
    /// Stop a launch that runs for longer, and say where its threads are
    #[arg(long, value_name = "SECONDS", value_parser = oxide_simt::settings::parse_seconds)]
    pub(crate) timeout: Option<Duration>,
}

#[derive(Args)]
pub(crate) struct DeviceFlags {
    /// Where kernels run [default: a GPU if there is one, and otherwise the virtual one]
    #[arg(long, value_enum, env = DEVICE)]
    pub(crate) device: Option<Device>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub(crate) enum Device {
    /// the virtual GPU, which executes the PTX on the CPU
    Virtual,
    /// NVIDIA's driver
    Cuda,
}

pub(crate) const DEVICE: &str = "OXIDE_DEVICE";
const FRONTEND: &str = "OXIDE_FRONTEND";
const ARCH: &str = "OXIDE_ARCH";
const NO_FMA: &str = "OXIDE_NO_FMA";
const PANIC: &str = "OXIDE_PANIC";
const LINEINFO: &str = "OXIDE_LINEINFO";
pub(crate) const ALLOW_UNSTABLE: &str = "OXIDE_ALLOW_UNSTABLE";

/// The variables that change a program's PTX, or whether it builds.
pub(crate) const BUILD_VARIABLES: [&str; 9] = [
    FRONTEND,
    ARCH,
    NO_FMA,
    PANIC,
    LINEINFO,
    SANITIZE,
    ALLOW_UNSTABLE,
    "OXIDE_LIBDEVICE",
    "OXIDE_LLVM",
];

// How to compile. Not a doc comment, which clap would take for the description of each command.
#[derive(Parser)]
pub(crate) struct Settings {
    /// The way in from Rust; with mir, its own rustc compiles the host's code too [default: llvm]
    #[arg(long, value_enum, env = FRONTEND)]
    frontend: Option<Frontend>,
    /// The oldest GPU to run on, from sm_75 up [default: sm_80, or the later one that the kernels need]
    #[arg(long, env = ARCH)]
    pub(crate) arch: Option<Arch>,
    /// Never fuse a multiply and an add, so that floats round as they do on the host
    #[arg(long, env = NO_FMA, value_parser = FalseyValueParser::new())]
    no_fma: bool,
    /// What a kernel's panic does [default: message, but trap with --release]
    #[arg(long, value_enum, env = PANIC)]
    panic: Option<Panic>,
    /// Put each instruction's file and line in the PTX
    #[arg(long, env = LINEINFO, value_parser = FalseyValueParser::new())]
    pub(crate) lineinfo: bool,
    /// Report races, uninitialised reads, and accesses that are out of bounds or misaligned
    #[arg(long, env = SANITIZE, value_parser = FalseyValueParser::new())]
    pub(crate) sanitize: bool,
    /// Allow #![feature] on stable Rust
    #[arg(long, env = ALLOW_UNSTABLE, value_parser = FalseyValueParser::new())]
    pub(crate) allow_unstable: bool,
}

impl Settings {
    pub(crate) fn frontend(&self) -> Frontend {
        match self.frontend {
            Some(Frontend::Auto) if oxide_frontend::MirToolchain::find().is_some() => Frontend::Mir,
            Some(Frontend::Mir) => Frontend::Mir,
            _ => Frontend::Llvm,
        }
    }

    pub(crate) fn ptx_options(&self, invocation: &Invocation) -> PtxOptions {
        let mut options = PtxOptions::default();
        options.contract = !self.no_fma;
        options.sanitize = self.sanitize;
        options.lineinfo = self.lineinfo || self.sanitize;
        let by_default = self.sanitize || invocation.is_for_debugging();
        options.panic_messages = self.panic.map_or(by_default, |panic| panic == Panic::Message);
        options
    }

    /// Passes on the settings that were given. Cargo's configuration may set the others.
    pub(crate) fn export(&self, cargo: &mut Command) {
        // A default that is spelt out would rebuild the program.
        match self.frontend() {
            Frontend::Mir => cargo.env(FRONTEND, "mir"),
            _ => cargo.env_remove(FRONTEND),
        };
        cargo.envs(self.arch.map(|arch| (ARCH, arch.to_string())));
        cargo.envs(self.no_fma.then_some((NO_FMA, "1")));
        let panic = self.panic.and_then(|panic| panic.to_possible_value());
        cargo.envs(panic.as_ref().map(|panic| (PANIC, panic.get_name())));
        cargo.envs(self.lineinfo.then_some((LINEINFO, "1")));
        cargo.envs(self.sanitize.then_some((SANITIZE, "1")));
        cargo.envs(self.allow_unstable.then_some((ALLOW_UNSTABLE, "1")));
    }
}

/// Takes this tool's flags out from among those for cargo, or for a program.
pub(crate) fn partition(words: Vec<OsString>) -> (Vec<OsString>, Vec<OsString>) {
    let mut command = Flags::command();
    command.build();
    let action = words.first().and_then(|name| command.find_subcommand(name));
    let Some(action) = action.filter(|it| !["new", "help"].contains(&it.get_name())) else {
        return (words, Vec::new());
    };
    let mut words = words.into_iter();
    let (mut own, mut others) = (Vec::from_iter(words.next()), Vec::new());
    while let Some(word) = words.next() {
        let text = word.to_string_lossy().into_owned();
        let name = text.strip_prefix("--").and_then(|flag| flag.split('=').next());
        let flag = action.get_arguments().find(|flag| flag.get_long() == name && name.is_some());
        if text == "--" || action.get_name() == "exec" {
            others.extend([word].into_iter().chain(words.by_ref()));
        } else if flag.is_some() || text == "-h" {
            let awaits_value = flag
                .is_some_and(|it| it.get_action().takes_values() && !it.is_require_equals_set())
                && !text.contains('=');
            own.extend([word].into_iter().chain(awaits_value.then(|| words.next()).flatten()));
        } else {
            others.push(word);
        }
    }
    (own, others)
}
