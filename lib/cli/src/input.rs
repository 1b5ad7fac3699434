//! Reading a tool's input, and naming the cause when it is not the text that the tool needs.

use std::fs::File;
use std::io::{self, IsTerminal, Read};
use std::path::Path;

use crate::{Error, Result, write_stderr};

/// Offsets into any input fit in 32 bits, and an endless stream is refused.
const MAX_BYTES: u64 = 2 << 30;

const BYTE_ORDER_MARK: &[u8] = b"\xEF\xBB\xBF";

/// Binary formats that get mistaken for text, by their first bytes, each with what to do.
const BINARY_FORMATS: &[(&[u8], &str)] = &[
    (b"\xFF\xFE\0\0", UTF_32),
    (b"\0\0\xFE\xFF", UTF_32),
    (b"\xFF\xFE", UTF_16),
    (b"\xFE\xFF", UTF_16),
    (b"ML\xEFR", "MLIR bytecode, not text; convert it with `mlir-opt FILE -o FILE.mlir`"),
    (b"BC\xC0\xDE", "LLVM bitcode, not text; import it with `oxide-translate --from-llvmir`"),
    (b"\x7FELF", "a compiled program, not text; give its source instead"),
    (b"\x1F\x8B", "compressed with gzip; unpack it first"),
];
const UTF_16: &str = "UTF-16 text; save it as UTF-8, or convert it with `iconv -f UTF-16 -t UTF-8`";
const UTF_32: &str = "UTF-32 text; save it as UTF-8, or convert it with `iconv -f UTF-32 -t UTF-8`";

/// Other compilers' text that gets mistaken for IR, by how its first line starts.
const FOREIGN_TEXTS: &[(&str, &str)] = &[
    ("// WARNING: This output format is intended for human consumers", RUSTC_MIR),
    ("// MIR for `", RUSTC_MIR),
    ("; ModuleID =", "LLVM IR; import it with `oxide-translate --from-llvmir`"),
];
const RUSTC_MIR: &str = "rustc's `--emit=mir` text, which lacks instances and layouts; \
    give the Rust source to `oxide-translate --from-rustc` instead";

/// An input that has been read whole.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Source<Content = String> {
    /// What diagnostics call it: its path as given, or `<stdin>`.
    pub name: String,
    /// Its text or bytes.
    pub content: Content,
}

/// Reads Oxide's IR from a file, or from stdin if `path` is `-`.
pub fn read_ir(path: &Path) -> Result<Source> {
    read_bytes(path)?.into_ir()
}

/// Reads UTF-8 text, less its byte-order mark, from a file, or from stdin if `path` is `-`.
pub fn read_text(path: &Path) -> Result<Source> {
    read_bytes(path)?.into_text()
}

/// Reads a file as it is, or stdin if `path` is `-`.
pub fn read_bytes(path: &Path) -> Result<Source<Vec<u8>>> {
    let is_stdin = path == Path::new("-");
    let name = if is_stdin { "<stdin>".to_owned() } else { path.display().to_string() };
    match if is_stdin { read_stdin() } else { read_file(path) } {
        Ok(content) => Ok(Source { name, content }),
        Err(error) if error.kind() == io::ErrorKind::IsADirectory => {
            Err(Error::input(format!("{name} is a folder; name a file in it")))
        }
        Err(error) => Err(Error::input(format!("cannot read {name}: {error}"))),
    }
}

fn read_stdin() -> io::Result<Vec<u8>> {
    if io::stdin().is_terminal() {
        write_stderr("reading from the terminal: end with Ctrl-D, or see --help\n");
    }
    read_limited(io::stdin(), 0)
}

fn read_file(path: &Path) -> io::Result<Vec<u8>> {
    let file = File::open(path)?;
    let length = file.metadata()?.len();
    read_limited(file, length)
}

fn read_limited(reader: impl Read, expected_length: u64) -> io::Result<Vec<u8>> {
    if expected_length < MAX_BYTES {
        let mut bytes = Vec::new();
        bytes.try_reserve_exact(expected_length as usize)?;
        if (reader.take(MAX_BYTES).read_to_end(&mut bytes)? as u64) < MAX_BYTES {
            return Ok(bytes);
        }
    }
    Err(io::Error::other(format!("an input must be smaller than {} GiB", MAX_BYTES >> 30)))
}

impl<Content> Source<Content> {
    /// `cause` completes "NAME is …".
    fn refusal(&self, cause: &str) -> Error {
        Error::input(format!("{} is {cause}", self.name))
    }
}

impl Source<Vec<u8>> {
    /// The same bytes less a byte-order mark, for text that need not be valid UTF-8.
    /// UTF-16 and UTF-32 are refused.
    pub fn into_narrow_text(mut self) -> Result<Self> {
        if let Some(cause @ (UTF_16 | UTF_32)) = binary_format(&self.content) {
            return Err(self.refusal(cause));
        }
        if self.content.starts_with(BYTE_ORDER_MARK) {
            self.content.drain(..BYTE_ORDER_MARK.len());
        }
        Ok(self)
    }

    /// What [`read_text`] would have given.
    fn into_text(self) -> Result<Source> {
        if let Some(cause) = binary_format(&self.content) {
            return Err(self.refusal(cause));
        }
        let Self { name, content } = self.into_narrow_text()?;
        match String::from_utf8(content) {
            Ok(content) => Ok(Source { name, content }),
            Err(error) => {
                let (valid, rest) = error.as_bytes().split_at(error.utf8_error().valid_up_to());
                let valid = String::from_utf8_lossy(valid);
                let line = valid.matches('\n').count() + 1;
                let column = valid.chars().rev().take_while(|&c| c != '\n').count() + 1;
                Err(Error::input(format!(
                    "{name}:{line}:{column}: byte 0x{:02X} is not UTF-8; save the file as UTF-8",
                    rest[0]
                )))
            }
        }
    }

    /// What [`read_ir`] would have given.
    fn into_ir(self) -> Result<Source> {
        let source = self.into_text()?;
        let start = source.content.trim_start();
        match FOREIGN_TEXTS.iter().find(|(opening, _)| start.starts_with(opening)) {
            Some((_, cause)) => Err(source.refusal(cause)),
            None => Ok(source),
        }
    }
}

fn binary_format(bytes: &[u8]) -> Option<&'static str> {
    let by_magic = BINARY_FORMATS.iter().find(|(magic, _)| bytes.starts_with(magic));
    by_magic.map(|&(_, cause)| cause).or(is_unmarked_utf16(bytes).then_some(UTF_16))
}

/// In UTF-16, every other byte of ASCII text is zero.
fn is_unmarked_utf16(bytes: &[u8]) -> bool {
    let is_text = |byte: u8| byte.is_ascii_graphic() || byte.is_ascii_whitespace();
    let all_pairs_have_zero_at = |zero: usize| {
        bytes.chunks_exact(2).take(3).all(|pair| pair[zero] == 0 && is_text(pair[1 - zero]))
    };
    bytes.len() >= 6 && (all_pairs_have_zero_at(0) || all_pairs_have_zero_at(1))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn as_ir(bytes: &[u8]) -> std::result::Result<String, String> {
        let source = Source { name: "in".to_owned(), content: bytes.to_vec() };
        source.into_ir().map(|source| source.content).map_err(|error| error.to_string())
    }

    #[test]
    fn a_byte_order_mark_is_dropped() {
        assert_eq!(as_ir("\u{FEFF}// é\r\n".as_bytes()).unwrap(), "// é\r\n");
    }

    #[test]
    fn other_formats_are_named() {
        let cases: [(&[u8], &str); 9] = [
            (b"\xFF\xFEm\0", "in is UTF-16"),
            (b"\xFE\xFF\0m", "in is UTF-16"),
            (b"m\0o\0d\0", "in is UTF-16"),
            (b"\xFF\xFE\0\0m\0\0\0", "in is UTF-32"),
            (b"ML\xEFR\x0D", "in is MLIR bytecode"),
            (b"BC\xC0\xDE", "in is LLVM bitcode"),
            (b"; ModuleID = 'a.c'\n", "in is LLVM IR"),
            (
                b"// WARNING: This output format is intended for human consumers only\n",
                "--emit=mir",
            ),
            (b"\n// \xC3\xA9 caf\xE9\n", "in:2:9: byte 0xE9 is not UTF-8"),
        ];
        for (bytes, cause) in cases {
            let message = as_ir(bytes).unwrap_err();
            assert!(message.contains(cause), "{message}");
        }
    }

    #[test]
    fn a_folder_is_named() {
        let message = read_text(Path::new(".")).unwrap_err().to_string();
        assert!(message.contains("is a folder"), "{message}");
    }
}
