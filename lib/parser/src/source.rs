//! A named text, and the lines and columns in it.

use std::ops::Range;
use std::sync::Arc;

const SPLIT_MARKER: &str = "// -----";

/// A file's text, or a chunk of it that keeps the file's line numbers.
#[derive(Clone)]
pub struct Source {
    file: Arc<File>,
    range: Range<usize>,
}

struct File {
    name: String,
    text: String,
    line_starts: Vec<usize>,
}

impl Source {
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Self {
        let mut text: String = text.into();
        if text.starts_with('\u{feff}') {
            text.remove(0);
        }
        // A lone CR ends a line too, or a first comment would swallow the whole file.
        let is_lone = |&offset: &usize| text.as_bytes().get(offset + 1) != Some(&b'\n');
        if memchr::memchr_iter(b'\r', text.as_bytes()).any(|offset| is_lone(&offset)) {
            text = text.replace("\r\n", "\n").replace('\r', "\n");
        }
        let breaks = memchr::memchr_iter(b'\n', text.as_bytes()).map(|offset| offset + 1);
        let line_starts = std::iter::once(0).chain(breaks).collect();
        let range = 0..text.len();
        Self { file: Arc::new(File { name: name.into(), text, line_starts }), range }
    }

    pub fn name(&self) -> &str {
        &self.file.name
    }

    pub fn text(&self) -> &str {
        &self.file.text[self.range.clone()]
    }

    /// The number, in the file, of the text's first line.
    pub fn first_line(&self) -> u32 {
        self.line_and_column(0, 0).0
    }

    /// The chunks between lines that read `// -----`.
    pub fn split(&self) -> Vec<Source> {
        let mut chunks = Vec::new();
        let (mut start, mut offset) = (self.range.start, self.range.start);
        for line in self.text().split_inclusive('\n') {
            if line.trim() == SPLIT_MARKER {
                chunks.push(start..offset);
                start = offset + line.len();
            }
            offset += line.len();
        }
        chunks.push(start..offset);
        chunks.into_iter().map(|range| Self { file: Arc::clone(&self.file), range }).collect()
    }

    /// The place of a byte of [`Source::text`]. As in MLIR, columns count bytes.
    /// It is found at once if it is in the line `likely`, or in one of the next two.
    #[inline]
    pub(crate) fn line_and_column(&self, offset: usize, likely: u32) -> (u32, u32) {
        let offset = self.range.start + offset;
        let starts = &self.file.line_starts;
        let holds = |&line: &usize| {
            starts.get(line - 1..=line).is_some_and(|ends| (ends[0]..ends[1]).contains(&offset))
        };
        let near = (likely.max(1) as usize..).take(3).find(holds);
        let line = near.unwrap_or_else(|| starts.partition_point(|&start| start <= offset));
        let column = offset - self.file.line_starts[line - 1] + 1;
        (line.try_into().unwrap_or(u32::MAX), column.try_into().unwrap_or(u32::MAX))
    }

    /// A line of the whole file, without its ending.
    pub(crate) fn line(&self, number: u32) -> Option<&str> {
        let start = *self.file.line_starts.get((number as usize).checked_sub(1)?)?;
        Some(self.file.text[start..].lines().next().unwrap_or(""))
    }
}
