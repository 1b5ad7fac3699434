//! A text, and the protocol's positions in it, which count UTF-16 units.

use crate::checker::Place;
use lsp_types::{Position, TextDocumentContentChangeEvent};
use std::ops::{Deref, Range};

pub(crate) struct Text {
    content: String,
    line_starts: Vec<usize>,
}

impl Text {
    pub(crate) fn new(content: String) -> Self {
        let bytes = content.as_bytes();
        let ends_line = |&at: &usize| {
            bytes[at] == b'\n' || (bytes[at] == b'\r' && bytes.get(at + 1) != Some(&b'\n'))
        };
        let breaks = (0..bytes.len()).filter(ends_line).map(|at| at + 1);
        Self { line_starts: std::iter::once(0).chain(breaks).collect(), content }
    }

    pub(crate) fn apply(&mut self, change: TextDocumentContentChangeEvent) {
        let range = change.range.map(|range| [range.start, range.end].map(|at| self.offset(at)));
        let [start, end] = range.unwrap_or([0, self.len()]);
        self.content.replace_range(start..end.max(start), &change.text);
        *self = Self::new(std::mem::take(&mut self.content));
    }

    /// The text with plain line endings and no byte-order mark, and every other byte in its place.
    pub(crate) fn plain(&self) -> String {
        let text = self.replace("\r\n", " \n").replace('\r', "\n");
        text.strip_prefix('\u{feff}').map(|rest| format!("   {rest}")).unwrap_or(text)
    }

    /// The bytes of a line, without its ending. Lines past the last are empty.
    fn line(&self, number: usize) -> Range<usize> {
        let start = |number| self.line_starts.get(number).copied().unwrap_or(self.len());
        let line = &self[start(number)..start(number + 1)];
        start(number)..start(number) + line.trim_end_matches(['\r', '\n']).len()
    }

    fn line_number(&self, offset: usize) -> usize {
        self.line_starts.partition_point(|&start| start <= offset) - 1
    }

    pub(crate) fn line_around(&self, offset: usize) -> Range<usize> {
        self.line(self.line_number(offset))
    }

    pub(crate) fn offset(&self, position: Position) -> usize {
        let (line, mut units) = (self.line(position.line as usize), 0);
        let past = self[line.clone()].char_indices().find(|(_, c)| {
            units += c.len_utf16();
            units > position.character as usize
        });
        past.map_or(line.end, |(at, _)| line.start + at)
    }

    pub(crate) fn offset_of(&self, (line, byte): Place) -> usize {
        let line = self.line(line as usize);
        self.floor_char_boundary(line.end.min(line.start + byte as usize))
    }

    pub(crate) fn range(&self, bytes: &Range<usize>) -> lsp_types::Range {
        let position = |offset| {
            let line = self.line_number(offset);
            let units = self[self.line_starts[line]..offset].encode_utf16().count();
            Position::new(line as u32, units as u32)
        };
        lsp_types::Range::new(position(bytes.start), position(bytes.end))
    }
}

impl Deref for Text {
    type Target = str;

    fn deref(&self) -> &str {
        &self.content
    }
}
