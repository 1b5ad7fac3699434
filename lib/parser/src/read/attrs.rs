//! Checks each attribute as it is read, and resolves aliases.

use super::lexemes::Lexeme;
use super::{Fault, Name, Read, Reader, within_nesting_limit};
use logos::Logos;
use oxide_ir::{Attr, AttrKind, Dict, ParamDef, intern};

impl<'s> Reader<'s> {
    pub(super) fn attr(&self, at: usize, kind: AttrKind) -> Read<Attr> {
        let attr = Attr::new(kind);
        within_nesting_limit(at, attr.depth()).map(|()| attr)
    }

    pub(super) fn dict(&self, at: usize, mut entries: Vec<(&'static str, Attr)>) -> Read<Dict> {
        entries.sort_by_key(|entry| entry.0);
        if let Some(pair) = entries.windows(2).find(|pair| pair[0].0 == pair[1].0) {
            return Err(Fault::new(
                at,
                format!("duplicate key '{}' in dictionary attribute", pair[0].0),
            ));
        }
        let dict: Dict = entries.into_iter().collect();
        within_nesting_limit(at, dict.depth()).map(|()| dict)
    }

    pub(super) fn define_alias(&mut self, name: Name<'s>, value: Attr) -> Read<()> {
        match self.aliases.insert(name.text, value) {
            Some(_) => Err(name.fault(format!("redefinition of alias '{}'", name.text))),
            None => Ok(()),
        }
    }

    pub(super) fn alias(&self, name: Name) -> Read<Attr> {
        // After an error, the likely cause is that the definition was the faulty line.
        let undefined = || match self.has_failed {
            true => name.fault(""),
            false => name.fault(format!("undefined symbol alias id '{}'", name.text)),
        };
        self.aliases.get(name.text).copied().ok_or_else(undefined)
    }

    pub(super) fn dialect_attr(
        &self,
        at: usize,
        def: &ParamDef,
        mut params: Vec<Attr>,
    ) -> Read<Attr> {
        (def.read)(&mut params)
            .map_err(|fault| Fault::new(at, format!("invalid '#{}': {fault}", def.name)))?;
        self.attr(at, AttrKind::Dialect { name: def.name, params })
    }

    pub(super) fn opaque_attr(&self, text: Name) -> Read<Attr> {
        let (name, body) = self.opaque(text, "attribute")?;
        self.attr(text.at, AttrKind::Opaque { name, body })
    }

    /// Splits an undeclared type or attribute into its name and its body, in which aliases are
    /// resolved and white space becomes single spaces.
    pub(super) fn opaque(&self, whole: Name, what: &str) -> Read<(&'static str, Vec<Attr>)> {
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
        let (mut body, mut raw, mut end) = (Vec::new(), String::new(), 0);
        for (lexeme, span) in Lexeme::lexer(text).spanned() {
            let slice = &text[span.clone()];
            raw.push_str(if span.start > end { " " } else { "" });
            end = span.end;
            let is_name =
                matches!(lexeme, Ok(Lexeme::Hash | Lexeme::Bang)) && !text[end..].starts_with('<');
            match self.aliases.get(slice).filter(|_| is_name) {
                Some(&value) => body.extend([Attr::keyword(&std::mem::take(&mut raw)), value]),
                None => raw.push_str(slice),
            }
        }
        body.push(Attr::keyword(&raw));
        Ok((intern(name), body))
    }
}

pub(super) fn word_attr(word: Name) -> Read<Attr> {
    match word.text {
        "true" | "false" => Ok(Attr::bool(word.text == "true")),
        "unit" => Ok(Attr::unit()),
        other => Err(word.fault(format!("expected an attribute, but found '{other}'"))),
    }
}
