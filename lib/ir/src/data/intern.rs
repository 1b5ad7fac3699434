//! One copy of each distinct value, kept until the process ends.

use rustc_hash::{FxBuildHasher, FxHashSet};
use std::borrow::Borrow;
use std::hash::{Hash, Hasher};
use std::sync::{Mutex, PoisonError};

/// Returns the one lasting copy of `text`.
pub fn intern(text: &str) -> &'static str {
    static TEXTS: Mutex<FxHashSet<&'static str>> =
        Mutex::new(FxHashSet::with_hasher(FxBuildHasher));
    let mut texts = TEXTS.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(known) = texts.get(text) {
        return known;
    }
    let copy: &'static str = Box::leak(text.into());
    texts.insert(copy);
    copy
}

pub(crate) struct Node<T> {
    pub value: T,
    /// The longest chain of nested nodes, which lets a reader bound every later recursion.
    pub depth: u32,
}

struct Entry<T: 'static>(&'static Node<T>);

impl<T> Borrow<T> for Entry<T> {
    fn borrow(&self) -> &T {
        &self.0.value
    }
}

impl<T: Hash> Hash for Entry<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.value.hash(state);
    }
}

impl<T: PartialEq> PartialEq for Entry<T> {
    fn eq(&self, other: &Self) -> bool {
        self.0.value == other.0.value
    }
}

impl<T: Eq> Eq for Entry<T> {}

pub(crate) struct Interner<T: 'static>(Mutex<FxHashSet<Entry<T>>>);

impl<T: Hash + Eq> Interner<T> {
    pub(crate) const fn new() -> Self {
        Self(Mutex::new(FxHashSet::with_hasher(FxBuildHasher)))
    }

    pub(crate) fn get(&self, value: T, deepest_part: fn(&T) -> u32) -> &'static Node<T> {
        let mut nodes = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = nodes.get(&value) {
            return known.0;
        }
        let depth = deepest_part(&value) + 1;
        let node = Box::leak(Box::new(Node { value, depth }));
        nodes.insert(Entry(node));
        node
    }
}

/// Declares a `Copy` handle to an interned value, compared and hashed by address.
macro_rules! interned {
    ($(#[$doc:meta])* $name:ident($value:ty), depth = $deepest_part:expr) => {
        $(#[$doc])*
        #[derive(Clone, Copy)]
        pub struct $name(&'static $crate::data::intern::Node<$value>);

        impl $name {
            fn intern(value: $value) -> Self {
                static NODES: $crate::data::intern::Interner<$value> =
                    $crate::data::intern::Interner::new();
                Self(NODES.get(value, $deepest_part))
            }

            /// How deeply this nests: 1 when it has no parts.
            pub fn depth(self) -> u32 {
                self.0.depth
            }
        }

        impl PartialEq for $name {
            fn eq(&self, other: &Self) -> bool {
                std::ptr::eq(self.0, other.0)
            }
        }

        impl Eq for $name {}

        impl std::hash::Hash for $name {
            fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
                std::ptr::hash(self.0, state);
            }
        }

        impl std::fmt::Debug for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                std::fmt::Display::fmt(self, f)
            }
        }
    };
}

pub(crate) use interned;
