//! Translates Rust, LLVM IR and PTX to Oxide's IR, and that to LLVM IR.

mod doctor;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::ArgGroup;
use oxide_cli::{Result, check_output, write_output, write_stderr};
use oxide_compiler::{InputOptions, Language, load_as};
use oxide_llvm::ExportOptions;
use oxide_parser::PrintOptions;

const EXAMPLES: &str = "\
Examples:
  oxide-translate --from-rustc kernels.rs | oxide-opt -passes=mem2reg,lower-to-llvm | oxide-ptxgen
  oxide-translate --from-rustc my-package --features fast --instantiate 'scale::<f32>'
  clang -S -emit-llvm demo.c -o - | oxide-translate --from-llvmir
  oxide-translate --from-ptx kernels.ptx
  oxide-translate --to-llvmir lowered.mir -o lowered.ll
  oxide-translate --setup
  oxide-translate --doctor";

/// Translates Rust, LLVM IR and PTX to Oxide's IR, and that to LLVM IR.
#[derive(clap::Parser)]
#[command(after_help = EXAMPLES, group = ArgGroup::new("action").required(true))]
struct Flags {
    /// Read a Rust file or a cargo package, and print its kernels as IR
    #[arg(long, group = "action")]
    from_rustc: bool,
    /// Read LLVM's text or bitcode, and print it in the llvm dialect
    #[arg(long, group = "action")]
    from_llvmir: bool,
    /// Read any compiler's PTX, and print it in the llvm and nvvm dialects
    #[arg(long, group = "action")]
    from_ptx: bool,
    /// Read the llvm and nvvm dialects, and print LLVM's text
    #[arg(long, group = "action")]
    to_llvmir: bool,
    /// Install the MIR front end under $OXIDE_HOME
    #[arg(long, group = "action", conflicts_with = "input")]
    setup: bool,
    /// Say what is installed, and how to mend what is not
    #[arg(long, group = "action", conflicts_with = "input")]
    doctor: bool,

    /// The input, or - for stdin
    #[arg(value_name = "FILE", default_value = "-")]
    input: PathBuf,
    /// The output, or - for stdout
    #[arg(short, long, value_name = "OUT", default_value = "-")]
    output: PathBuf,
    /// Print each op's source location; in LLVM's text, as a line table
    #[arg(long)]
    print_locations: bool,
    /// Print every op in the generic form
    #[arg(long)]
    print_op_generic: bool,
    /// With --from-rustc: leave out what formats a panic's message, as oxide-ptxgen does
    #[arg(long, requires = "from_rustc")]
    drop_panic_messages: bool,
    /// With --doctor: check only these parts, and exit with 1 if one is missing
    #[arg(long, value_name = "PART", value_delimiter = ',')]
    #[arg(conflicts_with_all = ["from_rustc", "from_llvmir", "from_ptx", "to_llvmir", "setup"])]
    require: Vec<doctor::Part>,

    #[command(flatten)]
    rust: InputOptions,
}

#[doc(hidden)]
pub fn main() -> ExitCode {
    oxide_cli::main(|flags: Flags| match flags {
        Flags { setup: true, .. } => setup(),
        Flags { doctor: true, .. } => doctor::run(&flags.require),
        Flags { from_rustc: true, .. } => to_ir(Language::Rust, &flags),
        Flags { from_llvmir: true, .. } => to_ir(Language::Llvm, &flags),
        Flags { from_ptx: true, .. } => to_ir(Language::Ptx, &flags),
        _ => to_llvm_ir(&flags),
    })
}

fn setup() -> Result {
    oxide_frontend::setup(&mut |progress| write_stderr(format!("{progress}\n")))?;
    let home = oxide_frontend::home()?;
    write_stderr(format!("the MIR front end is ready, in {}\n", home.display()));
    Ok(())
}

fn to_ir(language: Language, flags: &Flags) -> Result {
    check_output(&flags.output, &flags.input)?;
    let mut rust = flags.rust.clone();
    rust.drop_panic_messages = flags.drop_panic_messages;
    let input = load_as(language, &flags.input, &rust)?;
    write_stderr(input.notice.unwrap_or_default());
    let options =
        PrintOptions::default().generic(flags.print_op_generic).locations(flags.print_locations);
    log::info!("printing the IR");
    write_output(&flags.output, oxide_parser::print(&input.module.ir, input.module.root, options))
}

fn to_llvm_ir(flags: &Flags) -> Result {
    check_output(&flags.output, &flags.input)?;
    let input = load_as(Language::Ir, &flags.input, &flags.rust)?;
    let mut options = ExportOptions::default();
    options.line_tables = flags.print_locations;
    let text =
        oxide_llvm::export(&input.module, &options).map_err(|error| input.report(&[error]))?;
    write_output(&flags.output, text)
}
