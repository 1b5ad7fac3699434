//! Types and attributes that no dialect declares, which are carried through as text.

use super::lexemes::{Lexeme, skip_trivia};
use super::{Fault, Name, Read, Reader};
use logos::Logos;
use oxide_ir::{Attr, AttrKind, Type, TypeKind, intern};

impl Reader<'_> {
    /// A name without a `!` is that of a type inside an LLVM type.
    pub(super) fn opaque_type(&self, text: Name) -> Read<Type> {
        let (name, body) = self.opaque(text, "type")?;
        let name = name.strip_prefix('!').unwrap_or_else(|| intern(&format!("llvm.{name}")));
        self.ty(text.at, TypeKind::Opaque { name, body })
    }

    pub(super) fn opaque_attr(&self, text: Name) -> Read<Attr> {
        let (name, body) = self.opaque(text, "attribute")?;
        self.attr(text.at, AttrKind::Opaque { name, body })
    }

    /// Splits an undeclared type or attribute into its name and its body, in which aliases are
    /// resolved and white space becomes single spaces.
    fn opaque(&self, whole: Name, what: &str) -> Read<(&'static str, Vec<Attr>)> {
        let (name, text) =
            whole.text.split_at(whole.text.find(['<', '[']).unwrap_or(whole.text.len()));
        if let Some(path) = name.strip_prefix(['#', '!']) {
            let is_carried =
                self.registry.dialect(path).is_some_and(|dialect| dialect.carries_unknown);
            if !is_carried && !self.options.allow_unregistered {
                let advice = "pass --allow-unregistered-dialect to carry it through";
                return Err(whole.fault(format!("unknown {what} '{name}'; {advice}")));
            }
        }
        Ok((intern(name.trim_end()), self.opaque_body(text)))
    }

    fn opaque_body(&self, mut text: &str) -> Vec<Attr> {
        let (mut body, mut raw) = (Vec::new(), String::new());
        let last_line_len = text.lines().next_back().map_or(0, str::len);
        while !text.is_empty() {
            // A `//` on the last line begins no comment, which would hide the closing bracket.
            let commented = text.len().saturating_sub(last_line_len);
            let rest = text[commented - skip_trivia(&text[..commented]).len()..].trim_ascii_start();
            raw.push_str(if rest.len() < text.len() { " " } else { "" });
            let piece;
            (piece, text) = rest.split_at(piece_len(rest));
            match self.aliases.get(piece).filter(|_| !text.starts_with('<')) {
                Some(&value) => body.extend([Attr::keyword(&std::mem::take(&mut raw)), value]),
                None => raw.push_str(piece),
            }
        }
        body.push(Attr::keyword(&raw));
        body
    }

    /// `attr : ty`, where the attribute is neither a number nor elements.
    pub(super) fn typed_attr(&self, at: usize, attr: Attr, ty: Type) -> Read<Attr> {
        match attr.kind() {
            AttrKind::Opaque { name, body } => {
                let body = [&body[..], &[Attr::keyword(" : "), ty.into()]].concat();
                self.attr(at, AttrKind::Opaque { name, body })
            }
            _ => Err(Fault::new(at, "a type after this attribute is not supported")),
        }
    }
}

/// The length of the string or possible alias that starts `text`, or else of its first character.
fn piece_len(text: &str) -> usize {
    if !text.starts_with(['"', '#', '!']) {
        return text.ceil_char_boundary(1);
    }
    Lexeme::lexer(text).spanned().next().map_or(1, |(_, span)| span.end)
}
