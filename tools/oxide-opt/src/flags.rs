//! The command line.

use crate::WatchFlags;
use clap::{Arg, ArgAction, ArgMatches, Command, CommandFactory, FromArgMatches, ValueEnum};
use oxide_passes::{PRESETS, Pass};
use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::OnceLock;

const EXAMPLES: &str = "Examples:
  oxide-opt in.mir -passes=mem2reg,lower-to-llvm -o out.mir
  oxide-opt in.mir -passes='func(mem2reg,cse),inline{threshold=50}' --print-changed=diff
  oxide-opt in.mir -passes='default<O2>' --check-semantics
  oxide-opt in.mir --print-cfg=main | dot -Tsvg > main.svg
  oxide-opt errors.mir --split-input-file --verify-diagnostics";

/// Reads IR, runs passes on it and prints the result.
#[derive(clap::Parser)]
#[command(after_help = EXAMPLES, args_override_self = true)]
pub(crate) struct Flags {
    /// IR in MLIR's syntax, or - for stdin
    #[arg(value_name = "FILE", default_value = "-")]
    pub input: PathBuf,
    /// Where to write the result
    #[arg(short, value_name = "OUT", default_value = "-")]
    pub output: PathBuf,
    /// The passes to run, such as 'func(mem2reg,cse),inline{threshold=50}'; --NAME runs one too
    #[arg(long, alias = "pass-pipeline", value_name = "PIPELINE")]
    pub passes: Vec<String>,
    /// Run the pipeline that the input, a crash reproducer, records
    #[arg(long)]
    pub run_reproducer: bool,
    /// Changes nothing: the passes always run on one thread
    #[arg(long)]
    pub mlir_disable_threading: bool,
    /// Add the passes in a shared library
    #[arg(long, value_name = "LIBRARY")]
    pub load_pass_plugin: Vec<PathBuf>,
    /// List the passes and their options
    #[arg(long)]
    pub list_passes: bool,
    /// Print the reference of every op, type and attribute, as Markdown
    #[arg(long)]
    pub print_op_reference: bool,
    #[command(flatten, next_help_heading = "Reading and printing")]
    pub text: TextFlags,
    #[command(flatten)]
    pub watch: WatchFlags,
    #[command(flatten, next_help_heading = "Checking the passes")]
    pub check: CheckFlags,
}

#[derive(clap::Args)]
pub(crate) struct TextFlags {
    /// Carry generic ops of unknown dialects through
    #[arg(long)]
    pub allow_unregistered_dialect: bool,
    /// Treat each part between '// -----' lines as an input of its own
    #[arg(long)]
    pub split_input_file: bool,
    /// Succeed only if the diagnostics are those that 'expected-error {{…}}' comments name
    #[arg(long, value_name = "WHICH", num_args = 0..=1, require_equals = true, default_missing_value = "all")]
    pub verify_diagnostics: Option<Verify>,
    /// Print every op in the generic form
    #[arg(long, alias = "mlir-print-op-generic")]
    pub print_op_generic: bool,
    /// Print each op's source location
    #[arg(long, alias = "mlir-print-debuginfo")]
    pub print_locations: bool,
    /// Print affine maps and long types in place, not as aliases
    #[arg(long, alias = "mlir-print-local-scope")]
    pub print_local_scope: bool,
    /// Make sure that the IR reads back as itself from both printed forms
    #[arg(long)]
    pub verify_roundtrip: bool,
    /// Print the control-flow graph of one function, or of all, for Graphviz, in place of the IR
    #[arg(long, value_name = "FUNCTION", num_args = 0..=1, require_equals = true, default_missing_value = "")]
    pub print_cfg: Option<String>,
}

#[derive(clap::Args)]
pub(crate) struct CheckFlags {
    /// Verify the IR after each pass, not only at the end
    #[arg(long)]
    pub verify_each: bool,
    /// Name a pass that claims to preserve an analysis and does not
    #[arg(long)]
    pub verify_analyses: bool,
    /// Run @main, or the launch below, after each pass, and name the first that changes the result
    #[arg(long)]
    pub check_semantics: bool,
    /// The kernel to launch, as for oxide-run
    #[arg(long, value_name = "NAME", requires = "check_semantics")]
    pub kernel: Option<String>,
    /// The function to call in place of @main
    #[arg(long, value_name = "NAME", requires = "check_semantics", conflicts_with = "kernel")]
    pub call: Option<String>,
    /// The launch's blocks
    #[arg(long, value_name = "X[,Y,Z]", requires = "kernel")]
    pub grid: Option<String>,
    /// The threads in each block
    #[arg(long, value_name = "X[,Y,Z]", requires = "kernel")]
    pub block: Option<String>,
    /// The launch's dynamic shared memory
    #[arg(long, value_name = "BYTES", requires = "kernel")]
    pub shared_bytes: Option<String>,
    /// One argument of the kernel or the function
    #[arg(long, value_name = "SPEC", requires = "check_semantics")]
    pub arg: Vec<String>,
    /// How long each run may take
    #[arg(long, value_name = "SECONDS", default_value_t = 60, requires = "check_semantics")]
    pub run_timeout: u32,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(crate) enum Verify {
    /// A diagnostic that no comment names is a failure too
    All,
    /// Other diagnostics are ignored
    OnlyExpected,
}

/// clap asks for the flags through a function without arguments, so the passes wait here.
static PASS_NAMES: OnceLock<BTreeSet<&'static str>> = OnceLock::new();

pub(crate) fn accept_as_flags(passes: &[&'static Pass]) {
    let own = Flags::command();
    let is_free = |name: &&str| own.get_arguments().all(|arg| arg.get_long() != Some(name));
    // A name such as `default<O2>` would break the scripts of `--completions`.
    let presets = PRESETS.iter().map(|preset| preset.0).filter(|name| !name.contains('<'));
    let names = passes.iter().map(|pass| pass.name).chain(presets);
    PASS_NAMES.get_or_init(|| BTreeSet::from_iter(names.filter(is_free)));
}

fn pass_names() -> impl Iterator<Item = &'static str> {
    PASS_NAMES.get().into_iter().flatten().copied()
}

/// [`Flags`], with `--cse` and `--inline=threshold=50` read as parts of the pipeline, as in mlir-opt.
pub(crate) struct CommandLine(pub Flags);

impl clap::Parser for CommandLine {}

impl CommandFactory for CommandLine {
    fn command() -> Command {
        let flag = |name| Arg::new(name).long(name).hide(true).action(ArgAction::Append);
        let with_options =
            |arg: Arg| arg.num_args(0..=1).require_equals(true).default_missing_value("");
        Flags::command().args(pass_names().map(flag).map(with_options))
    }

    fn command_for_update() -> Command {
        Self::command()
    }
}

impl FromArgMatches for CommandLine {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let given = |id| {
            let values = matches.get_many::<String>(id).into_iter().flatten();
            matches.indices_of(id).into_iter().flatten().zip(values)
        };
        let mut parts: Vec<_> = given("passes").map(|(at, text)| (at, text.clone())).collect();
        for name in pass_names() {
            parts.extend(given(name).map(|(at, options)| match options.as_str() {
                "" => (at, name.to_owned()),
                _ => (at, format!("{name}{{{options}}}")),
            }));
        }
        parts.sort();
        let passes = parts.into_iter().map(|part| part.1).filter(|text| !text.is_empty()).collect();
        Ok(Self(Flags { passes, ..Flags::from_arg_matches(matches)? }))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|new| *self = new)
    }
}
