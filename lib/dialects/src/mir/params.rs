//! Reading the parameters of one of the dialect's types.

use oxide_ir::{Attr, AttrKind, Type, ensure};
use rustc_hash::FxHashSet;

pub(super) type Checked<T> = Result<T, String>;

/// The keywords and keys, in the order that makes equal types the same type.
const ORDER: [&str; 9] = [
    "mut",
    "addrspace",
    "offsets",
    "discriminant",
    "tag",
    "tag_offset",
    "uninhabited",
    "size",
    "align",
];

fn key(param: Attr) -> Option<&'static str> {
    match *param.kind() {
        AttrKind::Keyword(key) | AttrKind::Named(key, _) => Some(key),
        _ => None,
    }
}

pub(super) fn put_in_order(params: &mut Vec<Attr>) {
    params.retain(|&param| param != Attr::named("addrspace", Attr::i64(0)));
    params.sort_by_key(|&param| ORDER.iter().position(|&known| key(param) == Some(known)));
}

/// A type's parameters: some by position, and then the rest by key.
pub(super) struct Params<'a> {
    positional: std::slice::Iter<'a, Attr>,
    keyed: &'a [Attr],
}

impl<'a> Params<'a> {
    pub(crate) fn new(params: &'a [Attr], keys: &[&str]) -> Checked<Self> {
        let first_keyed = params.iter().position(|&param| key(param).is_some());
        let (positional, keyed) = params.split_at(first_keyed.unwrap_or(params.len()));
        let mut seen = FxHashSet::default();
        for &param in keyed {
            let is_flag = |key| matches!(key, "mut" | "uninhabited");
            let fits = |key| keys.contains(&key) && is_flag(key) == param.as_keyword().is_some();
            ensure!(
                key(param).is_some_and(|key| fits(key) && seen.insert(key)),
                "unexpected parameter '{param}'"
            );
        }
        Ok(Self { positional: positional.iter(), keyed })
    }

    pub(crate) fn next<T>(&mut self, what: &str, read: impl Fn(Attr) -> Option<T>) -> Checked<T> {
        self.positional
            .next()
            .and_then(|&param| read(param))
            .ok_or_else(|| format!("expected {what}"))
    }

    pub(crate) fn name(&mut self) -> Checked<()> {
        self.next("a name in quotes", Attr::as_str).map(drop)
    }

    pub(crate) fn types(&mut self) -> Checked<Vec<Type>> {
        self.next("a list of types", |list| {
            list.as_array()?.iter().map(|item| item.as_type()).collect()
        })
    }

    pub(crate) fn is_at_end(&self) -> bool {
        self.positional.len() == 0
    }

    pub(crate) fn end(&mut self) -> Checked<()> {
        self.positional
            .next()
            .map_or(Ok(()), |extra| Err(format!("unexpected parameter '{extra}'")))
    }

    pub(crate) fn has(&self, flag: &str) -> bool {
        self.keyed.iter().any(|param| param.as_keyword() == Some(flag))
    }

    pub(crate) fn get<T>(
        &self,
        key: &str,
        what: &str,
        read: impl Fn(Attr) -> Option<T>,
    ) -> Checked<Option<T>> {
        let value = Attr::find_named(self.keyed, key);
        value.map(|value| read(value).ok_or_else(|| format!("'{key}' must be {what}"))).transpose()
    }
}
