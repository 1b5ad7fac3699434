//! An op's named operands, results and block arguments, and the rule that each one's type follows.
//!
//! The verifier checks the rules. The parser and the builder use them to infer the types that
//! are not written.

use crate::{Attr, Dict, OpDef, Type};

/// One operand, result or block argument of a declaration, or a run of them.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Slot {
    pub name: &'static str,
    pub rule: Rule,
    pub arity: Arity,
    /// What gives the number of values; see [`Slot::per`].
    pub per: Option<&'static str>,
}

#[derive(Clone, Copy)]
#[non_exhaustive]
pub enum Rule {
    Meets(Constraint),
    Fixed(fn() -> Type),
    /// The type of the slot with this name.
    Same(&'static str),
    /// The types of the slot with this name, one by one.
    Like(&'static str),
    /// Follows from other slots and from attributes; `None` when those are unfit.
    Derived(fn(&Known) -> Option<Type>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arity {
    One,
    Optional,
    Many,
}

/// A set of types, described so as to complete "must be …".
#[derive(Clone, Copy)]
pub struct Constraint {
    pub description: &'static str,
    pub accepts: fn(Type) -> bool,
}

impl Constraint {
    pub const ANY: Self = Self::new("any type", |_| true);

    pub const fn new(description: &'static str, accepts: fn(Type) -> bool) -> Self {
        Self { description, accepts }
    }
}

impl Slot {
    pub const fn any(name: &'static str) -> Self {
        Self::of(name, Constraint::ANY)
    }

    pub const fn of(name: &'static str, constraint: Constraint) -> Self {
        Self::one(name, Rule::Meets(constraint))
    }

    /// Always one type, as in `Slot::fixed("condition", Type::i1)`.
    pub const fn fixed(name: &'static str, ty: fn() -> Type) -> Self {
        Self::one(name, Rule::Fixed(ty))
    }

    pub const fn same(name: &'static str, other: &'static str) -> Self {
        Self::one(name, Rule::Same(other))
    }

    /// One value for each in the operand or result slot `other`, and of that one's type.
    pub const fn like(name: &'static str, other: &'static str) -> Self {
        Self::one(name, Rule::Like(other)).many().per(other)
    }

    /// As in `Slot::derived("result", |op| op.ty("memref")?.element())`.
    pub const fn derived(name: &'static str, derive: fn(&Known) -> Option<Type>) -> Self {
        Self::one(name, Rule::Derived(derive))
    }

    const fn one(name: &'static str, rule: Rule) -> Self {
        Self { name, rule, arity: Arity::One, per: None }
    }

    #[must_use]
    pub const fn many(self) -> Self {
        Self { arity: Arity::Many, ..self }
    }

    #[must_use]
    pub const fn optional(self) -> Self {
        Self { arity: Arity::Optional, ..self }
    }

    /// For a slot of varying length: it has as many values as the operand or result slot `other`.
    /// For block arguments, `other` may instead be an integer attribute, which the custom form implies.
    #[must_use]
    pub const fn per(self, other: &'static str) -> Self {
        Self { per: Some(other), ..self }
    }
}

/// What a rule may look at: an op's attributes, and the types of its slots as far as they are known.
pub struct Known<'a> {
    def: &'a OpDef,
    attrs: Dict,
    slots: &'a [&'a [Type]],
}

impl<'a> Known<'a> {
    /// `slots` has an entry for each of [`OpDef::slots`], as far as it goes.
    pub fn new(def: &'a OpDef, attrs: Dict, slots: &'a [&'a [Type]]) -> Self {
        Self { def, attrs, slots }
    }

    pub fn types(&self, slot: &str) -> &'a [Type] {
        let position = self.def.slots().position(|own| own.name == slot);
        position.and_then(|position| self.slots.get(position).copied()).unwrap_or_default()
    }

    pub fn ty(&self, slot: &str) -> Option<Type> {
        self.types(slot).first().copied()
    }

    pub fn attr(&self, name: &str) -> Option<Attr> {
        self.attrs.get(name)
    }

    /// The one type that `slot`'s rule allows, if it allows only one.
    pub fn infer(&self, slot: &Slot) -> Option<Type> {
        match slot.rule {
            Rule::Meets(_) | Rule::Like(_) => None,
            Rule::Fixed(ty) => Some(ty()),
            Rule::Same(other) => self.ty(other),
            Rule::Derived(derive) => derive(self),
        }
    }
}
