//! The attributes of functions, calls, parameters and results.

use super::cursor::{Cursor, text_of};
use super::{Attrs, Fallible, Importer};
use crate::vocabulary::{
    FUNCTION_FLAGS, FUNCTION_KEYWORDS, MEMORY_PLACES, NO_COUNT, PARAMETER_KEYWORDS,
    PARAMETER_PASSTHROUGH,
};
use oxide_dialects::llvm::{self, build};
use oxide_dialects::nvvm;
use oxide_ir::{Attr, BigInt, Dict, Type, intern};

impl<'t> Importer<'t> {
    pub(super) fn parameter_attrs(&mut self, cursor: &mut Cursor<'t>) -> Fallible<Dict> {
        let (mut attrs, mut strings) = (Attrs::new(), Vec::new());
        loop {
            if cursor.at('"') {
                let (name, value) = string_attribute(cursor)?;
                strings.push(passthrough(name, value.as_deref()));
                continue;
            }
            let is_keyword = |word| PARAMETER_KEYWORDS.contains(&word).then_some(word);
            let Some(word) = cursor.eat_known(is_keyword) else { break };
            let (word, value) = match (word, cursor.parenthesised()) {
                ("captures", Some("none")) => ("nocapture", Attr::unit()),
                ("align", None) => (word, Attr::i64(cursor.number()?)),
                (_, None) => (word, Attr::unit()),
                (_, Some(text)) => (word, self.parameter_value(word, text)?),
            };
            attrs.push((intern(&format!("llvm.{word}")), value));
        }
        attrs.extend((!strings.is_empty()).then(|| (PARAMETER_PASSTHROUGH, Attr::array(strings))));
        Ok(attrs.into_iter().collect())
    }

    fn parameter_value(&mut self, word: &str, text: &'t str) -> Fallible<Attr> {
        let cursor = &mut Cursor::new(text);
        Ok(match word {
            "byref" | "byval" | "elementtype" | "inalloca" | "preallocated" | "sret" => {
                self.ty(cursor)?.into()
            }
            "range" => {
                let (ty, low) = (self.ty(cursor)?, cursor.number::<BigInt>()?);
                cursor.expect(',')?;
                build::range(ty, low, cursor.number::<BigInt>()?)
            }
            _ => match text.parse::<u64>() {
                Ok(number) => Attr::int(Type::i64(), number),
                Err(_) => Attr::string(text),
            },
        })
    }

    /// Reads `#0`, if that is next.
    pub(super) fn function_attrs(
        &mut self,
        cursor: &mut Cursor<'t>,
        attrs: &mut Attrs,
    ) -> Fallible {
        if !cursor.at('#') {
            return Ok(());
        }
        let name = cursor.name('#')?;
        if !self.attribute_groups.contains_key(name) {
            self.attribute_groups.insert(name, group(&mut self.definition('#', name)?)?);
        }
        attrs.extend(&self.attribute_groups[name]);
        Ok(())
    }
}

fn group(cursor: &mut Cursor) -> Fallible<Attrs> {
    let (mut attrs, mut others) = (Attrs::new(), Vec::new());
    cursor.expect('{')?;
    while !cursor.eat('}') {
        if cursor.at('"') {
            let (name, value) = string_attribute(cursor)?;
            if FUNCTION_KEYWORDS.contains(&name) {
                return Err(format!("the string attribute \"{name}\" would become a keyword"));
            }
            match value.as_deref().and_then(|value| launch_bound(name, value)) {
                Some(bound) => attrs.push((name, bound)),
                None => others.push(passthrough(name, value.as_deref())),
            }
            continue;
        }
        let is_keyword = |word| FUNCTION_KEYWORDS.contains(&word).then_some(word);
        let Some(word) = cursor.eat_known(is_keyword) else { return cursor.unexpected() };
        let value = if cursor.eat('=') { Some(cursor.word()) } else { cursor.parenthesised() };
        let effects = value.filter(|_| word == "memory").and_then(memory_effects);
        match (FUNCTION_FLAGS.iter().find(|flag| flag.1 == word), effects) {
            (Some((name, _)), _) => attrs.push((name, Attr::unit())),
            (_, Some(effects)) => attrs.push(("memory_effects", effects)),
            // MLIR packs the two positions in one number, for which a lone position would be taken.
            _ if word == "allocsize"
                && let Some(size @ 1..) = value.and_then(|it| it.parse::<u64>().ok()) =>
            {
                others
                    .push(passthrough(word, Some((size << 32 | NO_COUNT).to_string().as_bytes())));
            }
            _ => others.push(passthrough(word, value.map(str::as_bytes))),
        }
    }
    attrs.extend((!others.is_empty()).then(|| ("passthrough", Attr::array(others))));
    Ok(attrs)
}

/// `"name"` or `"name"="value"`.
fn string_attribute(cursor: &mut Cursor) -> Fallible<(&'static str, Option<Vec<u8>>)> {
    let name = text_of(cursor.token())?;
    Ok((name, cursor.eat('=').then(|| cursor.string()).transpose()?))
}

fn passthrough(name: &str, value: Option<&[u8]>) -> Attr {
    let name = Attr::string(name);
    value.map_or(name, |value| Attr::array([name, Attr::string(value)]))
}

fn launch_bound(name: &str, value: &[u8]) -> Option<Attr> {
    let positive = |text: &str| text.parse::<i32>().ok().filter(|&number| number > 0);
    let value = str::from_utf8(value).ok()?;
    match name {
        nvvm::MIN_BLOCKS => positive(value).map(Attr::i32),
        nvvm::MAX_THREADS | nvvm::REQUIRED_THREADS | nvvm::CLUSTER_SIZE => {
            let sizes = value.split(',').map(|size| positive(size).map(i64::from));
            Some(Attr::int_array(Type::i32(), sizes.collect::<Option<Vec<_>>>()?))
        }
        _ => None,
    }
}

/// The attribute for the inside of `memory(…)`; `None` if that names a place which it lacks.
fn memory_effects(text: &str) -> Option<Attr> {
    let parts = || text.split(", ").map(|part| part.split_once(": ").unwrap_or(("", part)));
    let access = |place| parts().find(|part| part.0 == place).map(|part| part.1);
    let other = access("").unwrap_or("none");
    let places = [("other", "")].iter().chain(MEMORY_PLACES);
    let params = places
        .clone()
        .map(|(name, word)| Attr::named(name, Attr::keyword(access(word).unwrap_or(other))));
    (parts().all(|part| places.clone().any(|place| place.1 == part.0)))
        .then(|| Attr::dialect("llvm.memory_effects", params.collect::<Vec<_>>()))
}

/// The dialect's name for the calling convention that is next, if one is.
pub(super) fn convention(cursor: &mut Cursor) -> Option<&'static str> {
    let known = llvm::CALLING_CONVENTIONS;
    cursor.eat_known(|word| known.iter().find(|known| known.1 == word)).map(|known| known.0)
}

/// Adds a list such as `arg_attrs`, unless all of its dictionaries are empty.
pub(super) fn push_lists(attrs: &mut Attrs, name: &'static str, lists: &[Dict]) {
    if lists.iter().any(|list| !list.is_empty()) {
        attrs.push((name, Attr::array(lists.iter().map(|&list| list.into()))));
    }
}
