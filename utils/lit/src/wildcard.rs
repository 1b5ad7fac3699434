//! Comparing the text that the manual shows with the real one. `...` stands for anything within a line,
//! and on a line of its own for any number of lines.

const WILDCARD: &str = "...";

/// Whether `shown` is all of `actual`. Trailing spaces and blank lines at either end do not count.
pub(crate) fn shows(shown: &str, actual: &str) -> bool {
    lines_match(&lines(shown, str::trim_end), &lines(actual, str::trim_end))
}

/// Whether `shown` is a part of `source`, at any indentation.
pub(crate) fn is_excerpt(shown: &str, source: &str) -> bool {
    let pattern = [&[WILDCARD], &*lines(shown, str::trim), &[WILDCARD]].concat();
    lines_match(&pattern, &lines(source, str::trim))
}

fn lines(text: &str, trim: fn(&str) -> &str) -> Vec<&str> {
    text.trim_end().lines().map(trim).skip_while(|line| line.is_empty()).collect()
}

fn lines_match(pattern: &[&str], lines: &[&str]) -> bool {
    let is_gap = |line: &&str| matches!(line.trim(), WILDCARD | "// ...");
    let pieces: Vec<_> = pattern.split(is_gap).collect();
    pieces_match(&pieces, lines, |pattern, line| {
        let pieces: Vec<_> = pattern.split(WILDCARD).map(str::as_bytes).collect();
        pieces_match(&pieces, line.as_bytes(), |a, b| a == b)
    })
}

/// Whether `text` is the pieces in order, with anything between them.
fn pieces_match<T>(pieces: &[&[T]], text: &[T], same: impl Fn(&T, &T) -> bool) -> bool {
    let is_at = |piece: &[T], start: usize| {
        let there = text.get(start..start + piece.len());
        there.is_some_and(|there| piece.iter().zip(there).all(|(a, b)| same(a, b)))
    };
    let [first, middle @ .., last] = pieces else {
        return pieces.iter().all(|only| only.len() == text.len() && is_at(only, 0));
    };
    let after_middle = middle.iter().try_fold(first.len(), |from, piece| {
        (from..=text.len()).find(|&start| is_at(piece, start)).map(|start| start + piece.len())
    });
    is_at(first, 0)
        && after_middle.is_some_and(|end| {
            end + last.len() <= text.len() && is_at(last, text.len() - last.len())
        })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn without_a_wildcard_all_must_be_shown() {
        assert!(shows("a\n b\n", "\na  \n b\n\n"));
        assert!(!shows("a", "a\nb") && !shows("b", "a\nb") && !shows("a", "ab") && !shows("a", ""));
    }

    #[test]
    fn wildcards_stand_for_text_or_lines() {
        assert!(
            shows("took ... ms", "took 1.5 ms")
                && !shows("a...b", "a\nb")
                && !shows("ab...bc", "abc")
        );
        assert!(
            shows("...\nb\n  ...\nd", "a\nb\nd") && !shows("...\nd\n...\nb\n...", "a\nb\nc\nd")
        );
    }

    #[test]
    fn excerpts_may_be_indented_and_cut() {
        assert!(
            is_excerpt("b\n// ...\nd", "a\n  b\n  c\n  d\ne") && !is_excerpt("b\nd", "b\nc\nd")
        );
    }
}
