//! A file in the form that is matched, and the way back to its lines as they were written.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::ops::Range;

use crate::cursor::{Cursor, is_blank};
use crate::{File, Options};

pub(crate) struct Text<'a> {
    pub(crate) name: &'a str,
    /// With `\n` for `\r\n` and, unless whitespace is strict, one space for each run of blanks.
    /// All offsets are into this.
    pub(crate) bytes: Vec<u8>,
    original: &'a [u8],
    is_strict: bool,
    line_starts: OnceCell<Vec<usize>>,
    original_starts: OnceCell<Vec<usize>>,
}

impl<'a> Text<'a> {
    pub(crate) fn new(File { name, bytes: original }: File<'a>, options: &Options) -> Self {
        let is_strict = options.strict_whitespace;
        let mut bytes = Vec::with_capacity(original.len());
        for (index, &byte) in original.iter().enumerate() {
            match byte {
                b'\r' if original.get(index + 1) == Some(&b'\n') => {}
                b' ' | b'\t' if !is_strict => {
                    bytes.extend((bytes.last() != Some(&b' ')).then_some(b' '))
                }
                _ => bytes.push(byte),
            }
        }
        Self {
            name,
            bytes,
            original,
            is_strict,
            line_starts: OnceCell::new(),
            original_starts: OnceCell::new(),
        }
    }

    fn line_starts(&self) -> &[usize] {
        self.line_starts.get_or_init(|| line_starts(&self.bytes))
    }

    /// Not counting the empty line after a last newline.
    pub(crate) fn line_count(&self) -> usize {
        self.line_at(self.bytes.len().saturating_sub(1))
    }

    /// Lines count from 1.
    pub(crate) fn line_at(&self, offset: usize) -> usize {
        self.line_starts().partition_point(|&start| start <= offset)
    }

    /// Without its newline.
    pub(crate) fn line_range(&self, line: usize) -> Range<usize> {
        let starts = self.line_starts();
        starts[line - 1]..starts.get(line).map_or(self.bytes.len(), |next| next - 1)
    }

    fn original_line(&self, line: usize) -> &[u8] {
        let start = self.original_starts.get_or_init(|| line_starts(self.original))[line - 1];
        let mut rest = Cursor(&self.original[start..]);
        let line = rest.take_until("\n").unwrap_or(rest.0);
        line.strip_suffix(b"\r").unwrap_or(line)
    }

    pub(crate) fn written_line(&self, line: usize) -> Cow<'_, str> {
        String::from_utf8_lossy(self.original_line(line))
    }

    /// What stands ahead of an offset on its line, as it was written.
    pub(crate) fn written_before(&self, offset: usize) -> Cow<'_, str> {
        let line = self.line_at(offset);
        let written = self.original_line(line);
        let is_kept = |&index: &usize| {
            self.is_strict
                || index == 0
                || !is_blank(written[index])
                || !is_blank(written[index - 1])
        };
        let end = (0..written.len()).filter(is_kept).nth(offset - self.line_range(line).start);
        String::from_utf8_lossy(&written[..end.unwrap_or(written.len())])
    }
}

fn line_starts(bytes: &[u8]) -> Vec<usize> {
    [0].into_iter().chain(memchr::memchr_iter(b'\n', bytes).map(|newline| newline + 1)).collect()
}
