//! Dialects, and the set of them that a tool knows.

use super::op::find_interface;
use crate::{Attr, Count, OpDef, Slot, Traits, builtin, intern};
use rustc_hash::FxHashMap;
use std::any::Any;
use std::sync::{LazyLock, Mutex, PoisonError};

/// A named set of ops, types and attributes.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Dialect {
    pub name: &'static str,
    pub summary: &'static str,
    pub ops: &'static [&'static OpDef],
    pub types: &'static [&'static ParamDef],
    pub attrs: &'static [&'static ParamDef],
    /// Whether its undeclared types and attributes are carried through as text rather than refused.
    pub carries_unknown: bool,
    interfaces: &'static [&'static (dyn Any + Sync)],
}

/// A dialect's type, `!name<params>`, or attribute, `#name<params>`.
///
/// A parameter is a type, an attribute, a keyword, `key = parameter`, `keyword<parameters>` or
/// `[parameters]`. A type's first may also be a shape such as `16x16xf16`.
///
/// An attribute whose name has a space, `"nvvm shfl_kind"`, is written `#nvvm<shfl_kind params>`.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct ParamDef {
    pub name: &'static str,
    pub summary: &'static str,
    /// Checks the parameters as written, and may put them in one canonical form.
    pub read: fn(&mut Vec<Attr>) -> Result<(), String>,
}

impl ParamDef {
    pub const fn new(
        name: &'static str,
        summary: &'static str,
        read: fn(&mut Vec<Attr>) -> Result<(), String>,
    ) -> Self {
        Self { name, summary, read }
    }
}

impl Dialect {
    pub const fn new(
        name: &'static str,
        summary: &'static str,
        ops: &'static [&'static OpDef],
    ) -> Self {
        Self { name, summary, ops, types: &[], attrs: &[], carries_unknown: false, interfaces: &[] }
    }

    #[must_use]
    pub const fn types(self, types: &'static [&'static ParamDef]) -> Self {
        Self { types, ..self }
    }

    #[must_use]
    pub const fn attrs(self, attrs: &'static [&'static ParamDef]) -> Self {
        Self { attrs, ..self }
    }

    #[must_use]
    pub const fn carrying_unknown(self) -> Self {
        Self { carries_unknown: true, ..self }
    }

    /// Interfaces of the dialect as a whole; see [`OpDef::implements`].
    #[must_use]
    pub const fn implements(self, interfaces: &'static [&'static (dyn Any + Sync)]) -> Self {
        Self { interfaces, ..self }
    }

    pub fn interface<T: Any>(&self) -> Option<&'static T> {
        find_interface(self.interfaces)
    }
}

/// The dialects that text may use. The default holds `builtin` alone.
#[derive(Clone)]
pub struct Registry {
    dialects: Vec<&'static Dialect>,
    ops: FxHashMap<&'static str, &'static OpDef>,
}

impl Default for Registry {
    fn default() -> Self {
        Self { dialects: Vec::new(), ops: FxHashMap::default() }.with(&builtin::DIALECT)
    }
}

impl Registry {
    /// Adds `dialect`, in place of any of the same name.
    #[must_use]
    pub fn with(mut self, dialect: &'static Dialect) -> Self {
        if self.dialect(dialect.name).is_some() {
            self.dialects.retain(|known| known.name != dialect.name);
            self.ops.retain(|_, def| def.dialect() != dialect.name);
        }
        self.dialects.push(dialect);
        self.ops.extend(dialect.ops.iter().map(|&def| (def.name, def)));
        self
    }

    pub fn dialects(&self) -> &[&'static Dialect] {
        &self.dialects
    }

    /// The dialect of a name such as `arith` or `arith.addi`.
    pub fn dialect(&self, name: &str) -> Option<&'static Dialect> {
        let prefix = name.split(['.', ' ']).next()?;
        self.dialects.iter().copied().find(|dialect| dialect.name == prefix)
    }

    pub fn op(&self, name: &str) -> Option<&'static OpDef> {
        self.ops.get(name).copied()
    }
}

impl OpDef {
    /// The key under which an unregistered op keeps its `<{…}>`. No written attribute can have it.
    pub const UNREGISTERED_PROPS: &'static str = "";

    /// The declaration that carries ops called `name` of an unknown dialect.
    pub fn unregistered(name: &str) -> &'static OpDef {
        type Table = FxHashMap<&'static str, &'static OpDef>;
        static DEFS: LazyLock<Mutex<Table>> = LazyLock::new(Mutex::default);
        let name = intern(name);
        DEFS.lock().unwrap_or_else(PoisonError::into_inner).entry(name).or_insert_with(|| {
            let def = OpDef::new(name, "An op of an unknown dialect.")
                .operands(const { &[Slot::any("operands").many()] })
                .results(const { &[Slot::any("results").many()] })
                .regions(Count::AtLeast(0))
                .successors(Count::AtLeast(0))
                .traits(Traits::UNREGISTERED);
            Box::leak(Box::new(def))
        })
    }
}
