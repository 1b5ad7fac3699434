//! Attribute dictionaries, shared by all the ops that have the same entries.

use super::intern::interned;
use crate::{Attr, AttrKind};
use smallvec::SmallVec;
use std::sync::LazyLock;

type Entry = (&'static str, Attr);
type Entries = SmallVec<[Entry; 4]>;

interned! {
    /// Attributes by name, sorted. Collect one from pairs; the last of two with one name wins.
    Dict(Entries), depth = |entries| entries.iter().map(|e| e.1.depth()).max().unwrap_or(0)
}

impl Dict {
    #[inline]
    pub fn get(self, name: &str) -> Option<Attr> {
        self.entries().iter().find(|entry| entry.0 == name).map(|entry| entry.1)
    }

    #[inline]
    pub fn entries(self) -> &'static [(&'static str, Attr)] {
        &self.0.value
    }

    pub fn iter(self) -> impl Iterator<Item = (&'static str, Attr)> + Clone {
        self.entries().iter().copied()
    }

    pub fn is_empty(self) -> bool {
        self.entries().is_empty()
    }

    #[must_use]
    pub fn with(self, name: &'static str, value: impl Into<Attr>) -> Self {
        self.iter().chain([(name, value.into())]).collect()
    }

    #[must_use]
    pub fn without(self, name: &str) -> Self {
        self.iter().filter(|entry| entry.0 != name).collect()
    }
}

impl Default for Dict {
    fn default() -> Self {
        static EMPTY: LazyLock<Dict> = LazyLock::new(|| Dict::intern(Entries::new()));
        *EMPTY
    }
}

impl FromIterator<Entry> for Dict {
    fn from_iter<I: IntoIterator<Item = Entry>>(entries: I) -> Self {
        let mut entries: Entries = entries.into_iter().collect();
        if entries.is_empty() {
            return Self::default();
        }
        entries.reverse();
        entries.sort_by_key(|entry| entry.0);
        entries.dedup_by_key(|entry| entry.0);
        Self::intern(entries)
    }
}

impl From<Dict> for Attr {
    fn from(dict: Dict) -> Self {
        Attr::new(AttrKind::Dict(dict))
    }
}
