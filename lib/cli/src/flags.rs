//! LLVM's flag spellings on top of clap, and the flags that every tool has.

use std::ffi::OsString;

use clap::{Arg, ArgAction, Command, Parser};
use clap_complete::Shell;

use crate::{Error, Result, write_stdout};

const COMPLETIONS: &str = "completions";

/// The tool's flags, or `None` if the command line asked only for help, the version or completions.
pub(crate) fn parse<Flags: Parser>(tool: &str, words: Vec<OsString>) -> Result<Option<Flags>> {
    let mut command = with_shared_flags(Flags::command(), tool);
    // A tool with subcommands follows cargo's habits, not LLVM's.
    let words = if command.has_subcommands() { words } else { respell(&command, words) };
    // Read apart from the tool's flags, since a required group of them would be missed.
    let alone = Command::new(COMPLETIONS).no_binary_name(true).arg(completions_flag());
    if let Ok(matches) = alone.try_get_matches_from(&words)
        && let Some(&shell) = matches.get_one::<Shell>(COMPLETIONS)
    {
        let mut script = Vec::new();
        clap_complete::generate(shell, &mut command, tool, &mut script);
        return write_stdout(script).map(|()| None);
    }
    let mut matches = match command.try_get_matches_from_mut(words) {
        Ok(matches) => matches,
        Err(stop) => return show(&stop).map(|()| None),
    };
    match Flags::from_arg_matches_mut(&mut matches) {
        Ok(flags) => Ok(Some(flags)),
        Err(stop) => show(&stop.format(&mut command)).map(|()| None),
    }
}

fn show(stop: &clap::Error) -> Result {
    let printed = stop.print();
    if stop.use_stderr() {
        return Err(Error::reported().with_exit_code(2));
    }
    printed.map_err(|error| Error::while_writing("standard output", error))
}

fn completions_flag() -> Arg {
    Arg::new(COMPLETIONS)
        .long(COMPLETIONS)
        .value_name("SHELL")
        .value_parser(clap::value_parser!(Shell))
        .exclusive(true)
        .help_heading(None)
        .help("Print a completion script for a shell")
}

fn with_shared_flags(command: Command, tool: &str) -> Command {
    let mut command =
        command.bin_name(tool).display_name(tool).arg(completions_flag()).no_binary_name(true);
    if command.get_version().is_none() {
        command = command.version(env!("CARGO_PKG_VERSION"));
    }
    command.build();
    command
}

/// Rewrites LLVM's spellings as clap's: `-passes=x` gains a dash, and a value that looks like a flag,
/// such as `-1`, is joined to its flag. A switch may be given `=true`, `=1`, `=false` or `=0`.
fn respell(command: &Command, words: Vec<OsString>) -> Vec<OsString> {
    let mut respelled = Vec::new();
    let mut words = words.into_iter().peekable();
    while let Some(word) = words.next() {
        if word == "--" {
            respelled.push(word);
            respelled.extend(words);
            break;
        }
        let Some(flag) = Spelling::of(command, &word) else {
            respelled.push(word);
            // The rest is another program's command line.
            if command.get_positionals().any(Arg::is_trailing_var_arg_set) {
                respelled.extend(words);
                break;
            }
            continue;
        };
        let mut word = flag.respell(word);
        if flag.declared.is_some_and(|arg| matches!(arg.get_action(), ArgAction::SetTrue)) {
            match word.to_str().and_then(|word| word.split_once('=')) {
                Some((switch, "true" | "1")) => word = switch.into(),
                Some((_, "false" | "0")) => continue,
                _ => {}
            }
        }
        let is_value = |next: &OsString| {
            next != "--" && Spelling::of(command, next).is_some_and(|next| next.declared.is_none())
        };
        if flag.awaits_value()
            && let Some(value) = words.next_if(is_value)
        {
            word.push("=");
            word.push(value);
        }
        respelled.push(word);
    }
    respelled
}

/// How one word that starts with a dash is to be read.
struct Spelling<'a> {
    declared: Option<&'a Arg>,
    written_dashes: usize,
    is_short: bool,
    has_value: bool,
}

impl<'a> Spelling<'a> {
    fn of(command: &'a Command, word: &OsString) -> Option<Self> {
        let word = word.to_string_lossy();
        let body = word.strip_prefix("--").or(word.strip_prefix('-'))?;
        let name = body.split('=').next()?;
        let initial = name.chars().next()?;
        let spelling = |declared, is_short, has_value| {
            Some(Self { declared, written_dashes: word.len() - body.len(), is_short, has_value })
        };
        let short = |letter| command.get_arguments().find(|arg| arg.get_short() == Some(letter));
        let long = command.get_arguments().find(|arg| {
            arg.get_long() == Some(name) || arg.get_all_aliases().is_some_and(|a| a.contains(&name))
        });
        let has_value = name.len() < body.len();
        if long.is_some() {
            return spelling(long, false, has_value);
        }
        match short(initial) {
            Some(arg) if name.len() == initial.len_utf8() => spelling(Some(arg), true, has_value),
            // Only capitals take an attached value (`-DX=1`, `-O2`), so that a mistyped `-opt-level=2`
            // is an error and not an output file.
            Some(arg) if initial.is_uppercase() && takes_value(arg) => {
                spelling(Some(arg), true, true)
            }
            Some(arg) if name.chars().all(|c| short(c).is_some_and(|arg| !takes_value(arg))) => {
                spelling(Some(arg), true, has_value)
            }
            // As a long flag, an unknown name gets clap's suggestions.
            _ => spelling(None, !initial.is_alphabetic() && !word.starts_with("--"), has_value),
        }
    }

    fn awaits_value(&self) -> bool {
        let needs_value =
            |arg: &Arg| arg.get_num_args().is_some_and(|count| count.min_values() > 0);
        !self.has_value && self.declared.is_some_and(needs_value)
    }

    fn respell(&self, word: OsString) -> OsString {
        match (self.written_dashes, self.is_short, word.to_str()) {
            (1, false, _) => [OsString::from("-"), word].into_iter().collect(),
            (2, true, Some(text)) => text[1..].into(),
            _ => word,
        }
    }
}

fn takes_value(arg: &Arg) -> bool {
    arg.get_action().takes_values()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Parser, Debug, Default, PartialEq)]
    struct Flags {
        input: Option<String>,
        #[arg(long, alias = "pipeline")]
        passes: Option<String>,
        #[arg(long)]
        offset: Option<i32>,
        #[arg(short)]
        output: Option<String>,
        #[arg(short = 'D')]
        defines: Vec<String>,
        #[arg(short, action = clap::ArgAction::Count)]
        verbose: u8,
    }

    fn read(line: &str) -> std::result::Result<Flags, clap::Error> {
        let command = with_shared_flags(<Flags as clap::CommandFactory>::command(), "tool");
        let words = respell(&command, line.split(' ').map(OsString::from).collect());
        clap::FromArgMatches::from_arg_matches(&command.try_get_matches_from(words)?)
    }

    #[test]
    fn long_flags_take_one_dash_or_two() {
        for line in ["-passes=a=b", "--passes=a=b", "-passes a=b", "--passes a=b", "-pipeline=a=b"]
        {
            assert_eq!(read(line).unwrap().passes.as_deref(), Some("a=b"), "{line}");
        }
    }

    #[test]
    fn short_flags_keep_their_forms() {
        for line in ["-o x", "-o=x", "--o x"] {
            assert_eq!(read(line).unwrap().output.as_deref(), Some("x"), "{line}");
        }
        assert_eq!(read("-DX=1 -D Y=2 -D#N=3").unwrap().defines, ["X=1", "Y=2", "#N=3"]);
        assert_eq!(read("-vv").unwrap().verbose, 2);
    }

    #[test]
    fn values_may_start_with_a_dash() {
        let flags = read("-offset -5 -o - -passes -x -").unwrap();
        assert_eq!((flags.offset, flags.output.as_deref()), (Some(-5), Some("-")));
        assert_eq!((flags.passes.as_deref(), flags.input.as_deref()), (Some("-x"), Some("-")));
        assert_eq!(read("-- -passes").unwrap().input.as_deref(), Some("-passes"));
    }

    #[test]
    fn a_flag_is_not_taken_for_a_missing_value() {
        assert!(read("-o -passes=x").is_err());
    }

    #[test]
    fn a_mistyped_flag_gets_a_suggestion() {
        assert!(read("-pases=x").unwrap_err().to_string().contains("--passes"));
        assert!(read("-ofset=1").unwrap_err().to_string().contains("--offset"));
    }
}
