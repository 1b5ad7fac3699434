//! A file in the form that is matched, and the way back to its lines as they were written.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::ops::Range;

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

pub(crate) fn is_blank(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t')
}

pub(crate) fn trim_blanks(mut bytes: &[u8]) -> &[u8] {
    while let [b' ' | b'\t', rest @ ..] | [rest @ .., b' ' | b'\t'] = bytes {
        bytes = rest;
    }
    bytes
}

/// What is left to read of a pattern or a directive.
#[derive(Clone, Copy)]
pub(crate) struct Cursor<'a>(pub(crate) &'a [u8]);

impl<'a> Cursor<'a> {
    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn peek(&self) -> Option<u8> {
        self.0.first().copied()
    }

    pub(crate) fn take_byte(&mut self) -> Option<u8> {
        self.0.split_off_first().copied()
    }

    pub(crate) fn take(&mut self, count: usize) -> &'a [u8] {
        let (taken, rest) = self.0.split_at(count);
        self.0 = rest;
        taken
    }

    pub(crate) fn take_while(&mut self, wanted: impl Fn(u8) -> bool) -> &'a [u8] {
        self.take(self.0.iter().take_while(|&&byte| wanted(byte)).count())
    }

    /// Takes what stands ahead of `end`, and `end` too.
    pub(crate) fn take_until(&mut self, end: &str) -> Option<&'a [u8]> {
        let taken = self.take(memchr::memmem::find(self.0, end.as_bytes())?);
        self.take(end.len());
        Some(taken)
    }

    /// Decimal digits; `None` if there are none, or too many.
    pub(crate) fn take_number(&mut self) -> Option<usize> {
        str::from_utf8(self.take_while(|byte| byte.is_ascii_digit())).ok()?.parse().ok()
    }

    pub(crate) fn starts_with(&self, text: &str) -> bool {
        self.0.starts_with(text.as_bytes())
    }

    pub(crate) fn eat(&mut self, text: &str) -> bool {
        self.0.strip_prefix(text.as_bytes()).inspect(|rest| self.0 = rest).is_some()
    }

    pub(crate) fn skip_blanks(&mut self) -> &mut Self {
        self.take_while(is_blank);
        self
    }

    /// The rest, for a message.
    pub(crate) fn shown(&self) -> Cow<'a, str> {
        String::from_utf8_lossy(self.0)
    }
}
