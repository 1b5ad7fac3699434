//! The flags of every tool that runs passes.

use clap::ValueEnum;
use oxide_cli::{Error, Result};
use oxide_passes::{Pass, Pipeline};
use std::path::PathBuf;

#[derive(clap::Args)]
#[command(next_help_heading = "Seeing what happened (on stderr)")]
pub struct WatchFlags {
    /// Print the IR before these passes, or before all
    #[arg(long, aliases = ["print-ir-before-all", "mlir-print-ir-before", "mlir-print-ir-before-all"])]
    #[arg(value_name = "PASS", num_args = 0..=1, require_equals = true, value_delimiter = ',', default_missing_value = "all")]
    pub(super) print_ir_before: Vec<String>,
    /// Print the IR after these passes, or after all
    #[arg(long, aliases = ["print-ir-after-all", "mlir-print-ir-after", "mlir-print-ir-after-all"])]
    #[arg(value_name = "PASS", num_args = 0..=1, require_equals = true, value_delimiter = ',', default_missing_value = "all")]
    pub(super) print_ir_after: Vec<String>,
    /// Of the passes in --print-ir-after, print after only those that changed the IR
    #[arg(long, alias = "mlir-print-ir-after-change")]
    pub(super) print_ir_after_change: bool,
    /// Show what each pass changed
    #[arg(long, value_name = "HOW", num_args = 0..=1, require_equals = true, default_missing_value = "ir")]
    pub(super) print_changed: Option<Changes>,
    /// Print each op that a pass inserts, replaces or erases
    #[arg(long)]
    pub(super) trace_rewrites: bool,
    /// Report the time that reading, each pass and printing took
    #[arg(long, alias = "mlir-timing")]
    pub(super) timing: bool,
    /// Report what each pass counted
    #[arg(long, alias = "mlir-pass-statistics")]
    pub(super) stats: bool,
    /// Keep the running pass and its input in FILE, which stays unless the pass succeeds
    #[arg(long, alias = "mlir-pass-pipeline-crash-reproducer", value_name = "FILE")]
    pub(super) crash_reproducer: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(super) enum Changes {
    /// The whole IR
    Ir,
    /// The lines that differ
    Diff,
}

impl WatchFlags {
    /// Reads the values of `-passes`, and makes sure that each pass to print is among `known`.
    pub fn pipeline(&self, passes: &[String], known: &[&'static Pass]) -> Result<Pipeline> {
        let read = |text: &str| Pipeline::parse(text, known).map_err(Error::usage);
        let watched = self.print_ir_before.iter().chain(&self.print_ir_after);
        watched.filter(|name| *name != "all").try_for_each(|name| read(name).map(drop))?;
        let parts: Vec<&str> =
            passes.iter().map(String::as_str).filter(|it| !it.is_empty()).collect();
        read(&parts.join(","))
    }
}
