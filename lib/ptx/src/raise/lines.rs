//! `.file` and `.loc`: the place in the compiler's source that each instruction comes from.

use crate::syntax::{Item, SourceLine};
use oxide_ir::{Loc, LocKind};
use rustc_hash::FxHashMap;

/// Parts of the paths of CUDA's headers and Triton's library. Their lines say less than the call does.
const LIBRARY_PATHS: [&str; 2] = ["/include/", "/site-packages/"];

#[derive(Default)]
pub(super) struct Lines {
    files: FxHashMap<u64, String>,
    /// For a place in a library, that of the user's latest call of it.
    callers: FxHashMap<SourceLine, SourceLine>,
    pub(super) current: Option<Loc>,
    /// Whether the last `.loc` had line 0, as code does that an optimiser has made or merged. Such
    /// code keeps the line before it.
    is_guess: bool,
}

impl Lines {
    /// A `.file` may come after the functions that use it.
    pub(super) fn new(items: &[Item]) -> Self {
        let file = |item: &Item| {
            let Item::File { number, path } = item else { return None };
            let path = std::path::PathBuf::from_iter(path.iter().map(|part| unescape(part)));
            Some((*number, path.display().to_string()))
        };
        Self { files: items.iter().filter_map(file).collect(), ..Self::default() }
    }

    pub(super) fn advance(&mut self, own: SourceLine, inlined_at: Option<SourceLine>) {
        let is_library = |path: &String| LIBRARY_PATHS.iter().any(|part| path.contains(part));
        let mut place = own;
        if let Some(caller) = inlined_at.filter(|_| self.files.get(&own[0]).is_some_and(is_library))
        {
            place = self.callers.get(&caller).copied().unwrap_or(caller);
            self.callers.insert(own, place);
        }
        let [file, line, column] = place;
        let number = |number: u64| u32::try_from(number).unwrap_or(u32::MAX);
        self.is_guess = line == 0;
        if !self.is_guess {
            let file = self.files.get(&file);
            self.current = file.map(|file| Loc::file(file, number(line), number(column).max(1)));
        }
    }

    /// For an instruction that the code before it need not lead to, such as a merged `trap`.
    pub(super) fn forget_guess(&mut self) {
        self.current.take_if(|_| self.is_guess);
    }

    /// The location of an instruction: that in the source first, if there is one, and then its own.
    pub(super) fn with_source(&self, own: Loc) -> Loc {
        let both = |source| Loc::new(LocKind::Fused { metadata: None, parts: vec![source, own] });
        self.current.map_or(own, both)
    }
}

/// A string's text, without its quotes. LLVM writes the bytes outside ASCII in octal.
fn unescape(literal: &str) -> String {
    let (mut rest, mut bytes) = (&literal.as_bytes()[1..literal.len() - 1], Vec::new());
    loop {
        let byte;
        (byte, rest) = match rest {
            [b'\\', a @ b'0'..=b'3', b @ b'0'..=b'7', c @ b'0'..=b'7', rest @ ..] => {
                ((a - b'0') << 6 | (b - b'0') << 3 | (c - b'0'), rest)
            }
            [b'\\', byte, rest @ ..] | [byte, rest @ ..] => (*byte, rest),
            [] => return String::from_utf8_lossy(&bytes).replace(char::is_control, " "),
        };
        bytes.push(byte);
    }
}
