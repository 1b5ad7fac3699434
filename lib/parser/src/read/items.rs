//! The text of an op, as the grammar gathers it for the op's format to take apart.

use super::Name;
use super::numbers::Number;
use oxide_ir::{Attr, Dict, Type};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Item<'s> {
    Value,
    Successor,
    Word(&'s str),
    /// Its first byte, so `-` for `->`.
    Punctuation(u8),
    /// A `-` that no digit follows.
    Minus,
    Number(Number<'s>),
    Type(Type),
    Attr(Attr),
    /// An empty one may also be an empty region.
    Dict(Dict),
    Region,
}

impl Item<'_> {
    pub(crate) fn may_be_region(&self) -> bool {
        matches!(self, Self::Region) || matches!(self, Self::Dict(dict) if dict.is_empty())
    }
}

/// The items of the op being read.
#[derive(Default)]
pub(super) struct Items<'s> {
    /// Values and blocks have no names here.
    pub kinds: Vec<Item<'s>>,
    /// For each item, its place, and a value's or a block's name, or a region up to its `}`.
    pub names: Vec<Name<'s>>,
}

impl<'s> Items<'s> {
    #[inline]
    pub(crate) fn push(&mut self, name: Name<'s>, item: Item<'s>) {
        self.kinds.push(item);
        self.names.push(name);
    }

    pub(crate) fn append(&mut self, other: &mut Self) {
        self.kinds.append(&mut other.kinds);
        self.names.append(&mut other.names);
    }

    pub(crate) fn clear(&mut self) {
        self.kinds.clear();
        self.names.clear();
    }
}
