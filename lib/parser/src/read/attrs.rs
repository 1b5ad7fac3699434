//! Checks each attribute as it is read, and resolves aliases.

use super::{Fault, Name, Read, Reader, within_nesting_limit};
use oxide_ir::{Attr, AttrKind, Dict, ParamDef};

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
}

pub(super) fn word_attr(word: Name) -> Read<Attr> {
    match word.text {
        "true" | "false" => Ok(Attr::bool(word.text == "true")),
        "unit" => Ok(Attr::unit()),
        other => Err(word.fault(format!("expected an attribute, but found '{other}'"))),
    }
}
