//! Simplifying one op: folds, which only look, and rewrites, which edit.

use super::Arithmetic;
use oxide_ir::{Attr, Builder, Ir, NewOp, Op, OpDef, Type, Value};

/// For an op: its results, if they follow from its operands. The slice has each operand's constant.
///
/// `sccp` passes constants that it only assumes so far, so read constants from the slice alone.
/// The op is erased afterwards only if its effects allow that.
pub struct Fold(pub fn(&Ir, Op, &[Option<Attr>]) -> Option<Folded>);

/// What an op folds to.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Folded {
    Constant(Attr),
    /// A value of the result's type that dominates the op.
    Value(Value),
    /// One of the above for each of several results.
    Results(Vec<Folded>),
}

/// For a dialect: the op that gives a constant of this type, when one of its ops folds to that.
pub struct MakesConstants(pub fn(Attr, Type) -> Option<NewOp>);

/// For an op: makes the IR around it simpler and returns true, or changes nothing and returns false.
///
/// The builder inserts before the op. `canonicalize` revisits whatever was inserted or changed.
pub struct Rewrite(pub fn(&mut Builder, Op) -> bool);

/// An op, and a function for it that keeps the rules of a [`Rewrite`].
pub type RewritePattern = (&'static OpDef, fn(&mut Builder, Op) -> bool);

/// For a dialect: rewrites of any dialect's ops, which `canonicalize` tries after an op's own.
pub struct Rewrites(pub &'static [RewritePattern]);

/// Folds `op` by its [`Fold`], or else by its [`Arithmetic`].
pub fn fold(ir: &Ir, op: Op, constants: &[Option<Attr>]) -> Option<Folded> {
    let def = op.def(ir);
    let own = def.interface::<Fold>().and_then(|fold| fold.0(ir, op, constants));
    own.or_else(|| def.interface::<Arithmetic>()?.fold(ir, op, constants))
}

/// The constant that `value` holds. A number gets the value's type, which is not the one written in
/// `llvm.mlir.constant(1 : index) : i64`.
pub fn constant_of(ir: &Ir, value: Value) -> Option<Attr> {
    let (attr, ty) = (value.constant(ir)?, value.ty(ir));
    match attr.ty() {
        Some(written) if written != ty && ty.scalar().bit_width().is_some() => {
            let is_integer = |ty: Type| ty.is_index() || ty.int_width().is_some();
            // An `i1` holds -1 for true, which a dialect may widen to 1.
            let is_plain = is_integer(ty) && is_integer(written) && written != Type::i1();
            attr.as_int().filter(|_| is_plain).map(|number| Attr::int(ty, number.clone()))
        }
        _ => Some(attr),
    }
}

impl From<Attr> for Folded {
    fn from(constant: Attr) -> Self {
        Self::Constant(constant)
    }
}

impl From<Value> for Folded {
    fn from(value: Value) -> Self {
        Self::Value(value)
    }
}
