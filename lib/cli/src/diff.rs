//! Differences between two texts, for people to read on stderr.

use std::env;
use std::fmt::Write;
use std::io::{self, IsTerminal};
use std::time::Duration;

use anstyle::{AnsiColor, Style};
use similar::{Algorithm, ChangeTag, TextDiff};

/// Past this, the search for the shortest diff stops, and a longer one is shown.
const SEARCH_TIME: Duration = Duration::from_secs(5);

/// Whether stderr is a terminal that wants colour. `NO_COLOR` and `CLICOLOR_FORCE` overrule it.
pub fn stderr_has_color() -> bool {
    let is_set = |name| env::var_os(name).is_some_and(|value| !value.is_empty());
    let is_capable =
        || io::stderr().is_terminal() && env::var_os("TERM").is_none_or(|t| t != "dumb");
    !is_set("NO_COLOR") && (is_set("CLICOLOR_FORCE") || is_capable())
}

/// The hunks of a unified diff from `old` to `new`, or nothing if they are equal.
pub fn diff(old: &str, new: &str, color: bool) -> String {
    let lines = TextDiff::configure()
        .algorithm(Algorithm::Patience)
        .timeout(SEARCH_TIME)
        .diff_lines(old, new);
    let mut text = String::new();
    let mut add_line = |hue: Option<AnsiColor>, line: std::fmt::Arguments| {
        let style = Style::new().fg_color(hue.filter(|_| color).map(Into::into));
        let _ = writeln!(text, "{style}{line}{style:#}");
    };
    for hunk in lines.unified_diff().iter_hunks() {
        add_line(Some(AnsiColor::Cyan), format_args!("{}", hunk.header()));
        for change in hunk.iter_changes() {
            let hue = match change.tag() {
                ChangeTag::Delete => Some(AnsiColor::Red),
                ChangeTag::Insert => Some(AnsiColor::Green),
                ChangeTag::Equal => None,
            };
            add_line(
                hue,
                format_args!("{}{}", change.tag(), change.value().trim_end_matches('\n')),
            );
        }
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shows_only_changes() {
        assert_eq!(diff("a\nb\n", "a\nb\n", true), "");
        assert_eq!(diff("a\nb\n", "a\nc\n", false), "@@ -1,2 +1,2 @@\n a\n-b\n+c\n");
        assert!(diff("a\n", "b\n", true).contains("\x1B[32m+b\x1B[0m\n"));
    }
}
