//! `{-# dialect_resources: {builtin: {name: "0x…"}} #-}`, the data of `dense_resource<name>`.
//!
//! It ends the file, but elements need their data as they are read, so it is read apart from the
//! grammar when first needed.

use super::lexemes::Lexeme;
use super::strings::{hex_bytes, quoted_name, unescape};
use super::{Fault, Name, Read, Reader};
use logos::Logos;
use oxide_ir::{intern, write_string};
use rustc_hash::FxHashMap;

/// Each blob, by its name.
pub(super) type Resources = FxHashMap<&'static str, Vec<u8>>;

impl Reader<'_> {
    pub(super) fn resources(&mut self) -> Read<&Resources> {
        let is_unread = self.resources.is_none();
        let resources = self.resources.get_or_insert_default();
        if is_unread {
            scan(self.text, resources)?;
        }
        Ok(resources)
    }
}

/// The pipeline that a crash reproducer records, in the form that MLIR's have.
pub fn reproducer_pipeline(text: &str) -> Option<String> {
    let pipeline = scan(text, &mut Resources::default()).ok()??;
    String::from_utf8(unescape(pipeline).ok()?).ok()
}

/// The line that makes a file a crash reproducer.
pub fn reproducer_footer(pipeline: &str) -> String {
    let mut quoted = String::new();
    write_string(&mut quoted, pipeline.as_bytes());
    format!("{{-# external_resources: {{mlir_reproducer: {{pipeline: {quoted}}}}} #-}}\n")
}

/// Adds the blobs of `text` to `resources`, and returns any reproducer's pipeline.
fn scan<'s>(text: &'s str, resources: &mut Resources) -> Read<Option<Name<'s>>> {
    let mut scanner = Scanner { lexer: Lexeme::lexer(text), resources, pipeline: None };
    while scanner.lexer.any(|lexeme| lexeme == Ok(Lexeme::OpenMetadata)) {
        scanner.entries(&[], Lexeme::CloseMetadata)?;
    }
    Ok(scanner.pipeline)
}

struct Scanner<'s, 'r> {
    lexer: logos::Lexer<'s, Lexeme>,
    resources: &'r mut Resources,
    pipeline: Option<Name<'s>>,
}

impl<'s> Scanner<'s, '_> {
    fn take(&mut self, lexeme: Lexeme) -> Option<Name<'s>> {
        let mut after = self.lexer.clone();
        if after.next() != Some(Ok(lexeme)) {
            return None;
        }
        self.lexer = after;
        Some(Name { text: self.lexer.slice(), at: self.lexer.span().start })
    }

    fn expect(&mut self, lexeme: Lexeme, description: &str) -> Read<Name<'s>> {
        self.take(lexeme).ok_or_else(|| {
            Fault::new(self.lexer.span().end, format!("expected {description} in '{{-# … #-}}'"))
        })
    }

    /// Reads `key: value, …` and `close`, inside the dictionaries that `path` names.
    fn entries(&mut self, path: &[&'static str], close: Lexeme) -> Read<()> {
        while self.take(close).is_none() {
            let key = match self.take(Lexeme::String) {
                Some(quoted) => quoted_name(quoted)?,
                None => intern(self.expect(Lexeme::Word, "a name")?.text),
            };
            self.value(&[path, &[key]].concat())?;
            if self.take(Lexeme::Comma).is_none() {
                return self.expect(close, "',' or the end of the list").map(drop);
            }
        }
        Ok(())
    }

    fn value(&mut self, path: &[&'static str]) -> Read<()> {
        let colon = self.expect(Lexeme::Colon, "':'")?;
        match *path {
            ["dialect_resources"]
            | ["dialect_resources", "builtin"]
            | ["external_resources"]
            | ["external_resources", _] => {
                self.expect(Lexeme::OpenBrace, "'{'")?;
                self.entries(path, Lexeme::CloseBrace)
            }
            ["dialect_resources", "builtin", name] => {
                let text = self.expect(Lexeme::String, "a string")?;
                let blob = hex_bytes(text.text.trim_matches('"').as_bytes());
                let blob = blob.ok_or_else(|| text.fault("expected hex digits after \"0x\""))?;
                self.resources.insert(name, blob);
                Ok(())
            }
            ["external_resources", "mlir_reproducer", "pipeline"] => {
                self.pipeline = Some(self.expect(Lexeme::String, "a string")?);
                Ok(())
            }
            // These are other tools' settings, so they are dropped.
            ["external_resources", _, _] => match self.take(Lexeme::Word) {
                Some(_) => Ok(()),
                None => self.expect(Lexeme::String, "a string").map(drop),
            },
            _ => Err(colon.fault(format!("'{}' is not supported", path.join(": ")))),
        }
    }
}
