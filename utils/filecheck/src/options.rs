//! FileCheck's flags.

use clap::{ArgAction, ValueEnum};

/// How to check. The default is that of a command line without flags.
#[derive(Clone, Debug, Default, clap::Args)]
#[non_exhaustive]
pub struct Options {
    /// The prefixes of the directives to use [default: CHECK]
    #[arg(long, visible_alias = "check-prefix", value_name = "A,B", value_delimiter = ',')]
    pub check_prefixes: Vec<String>,
    /// The prefixes that make the rest of a line a comment [default: COM,RUN]
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    pub comment_prefixes: Vec<String>,
    /// Allow a prefix that no directive uses
    #[arg(long, num_args = 0..=1, require_equals = true, value_name = "BOOL", hide_possible_values = true)]
    #[arg(action = ArgAction::Set, default_value_t, default_missing_value = "true", hide_default_value = true)]
    pub allow_unused_prefixes: bool,
    /// Define a variable: -DNAME=text, or -D#NAME=expression
    #[arg(short = 'D', value_name = "NAME=VALUE")]
    pub defines: Vec<String>,
    /// A pattern that must not occur anywhere between matches
    #[arg(long, value_name = "PATTERN")]
    pub implicit_check_not: Vec<String>,
    /// Make each match, other than CHECK-NOT's, cover a whole line
    #[arg(long)]
    pub match_full_lines: bool,
    /// Do not treat all runs of spaces and tabs alike
    #[arg(long)]
    pub strict_whitespace: bool,
    /// Match ASCII letters of either case
    #[arg(long)]
    pub ignore_case: bool,
    /// Forget the variables whose names do not start with `$` at each CHECK-LABEL
    #[arg(long)]
    pub enable_var_scope: bool,
    /// Only warn of a directive that lacks its colon; OXIDE_FILECHECK_ALLOW_MISSING_COLON=1 does the same
    #[arg(long)]
    pub allow_missing_colon: bool,
    /// Allow an empty input
    #[arg(long)]
    pub allow_empty: bool,
    /// Let the matches of neighbouring CHECK-DAGs overlap
    #[arg(long)]
    pub allow_deprecated_dag_overlap: bool,
    /// When to show the input [default: fail]
    #[arg(long, value_name = "WHEN")]
    pub(crate) dump_input: Vec<DumpInput>,
    /// How many lines of the input to show around a failure [default: 5]
    #[arg(long, value_name = "N")]
    pub(crate) dump_input_context: Vec<usize>,
    /// Which lines of the input to show [default: error, or all with --dump-input=always]
    #[arg(long, value_name = "LINES")]
    pub(crate) dump_input_filter: Vec<DumpFilter>,
    /// Report each match too
    #[arg(short, action = ArgAction::Count)]
    pub(crate) verbose: u8,
    /// Use colour even if stderr is not a terminal
    #[arg(long)]
    pub color: bool,
}

/// Of several, the greatest holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, ValueEnum)]
pub(crate) enum DumpInput {
    Never,
    Fail,
    Always,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, ValueEnum)]
pub(crate) enum DumpFilter {
    Error,
    #[value(alias = "annotation-full")]
    Annotation,
    All,
}
