//! Reading patterns and directives, which are bytes and need not be UTF-8.

use std::borrow::Cow;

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
