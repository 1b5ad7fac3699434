//! The names and rules of affine expressions.

use super::{Fault, Name, Read, Reader, within_nesting_limit};
use oxide_ir::{AffineExpr, AffineMap, AffineOp, Attr, AttrKind, IntegerSet};

impl<'s> Reader<'s> {
    /// Returns how many dimensions and symbols there are.
    pub(super) fn declare_affine_names(
        &mut self,
        dims: &[Name<'s>],
        symbols: &[Name<'s>],
    ) -> Read<(u32, u32)> {
        self.affine_names = Default::default();
        let dim_exprs = dims.iter().zip((0..).map(AffineExpr::dim));
        for (name, expr) in dim_exprs.chain(symbols.iter().zip((0..).map(AffineExpr::symbol))) {
            if self.affine_names.insert(name.text, expr).is_some() {
                return Err(name.fault(format!("redefinition of identifier '{}'", name.text)));
            }
        }
        Ok((dims.len() as u32, symbols.len() as u32))
    }

    pub(super) fn affine_name(&self, name: Name) -> Read<AffineExpr> {
        let undeclared = || name.fault(format!("use of undeclared identifier '{}'", name.text));
        self.affine_names.get(name.text).copied().ok_or_else(undeclared)
    }
}

pub(super) fn binary(
    at: usize,
    op: AffineOp,
    lhs: AffineExpr,
    rhs: AffineExpr,
) -> Read<AffineExpr> {
    if !op.accepts(lhs, rhs) {
        let operand = match op {
            AffineOp::Mul => "at least one of the multiply operands",
            _ => "the right operand of a division",
        };
        let message =
            format!("non-affine expression: {operand} has to be either a constant or symbolic");
        return Err(Fault::new(at, message));
    }
    let expr = AffineExpr::binary(op, lhs, rhs);
    within_nesting_limit(at, expr.depth()).map(|()| expr)
}

pub(super) fn division(word: Name, lhs: AffineExpr, rhs: AffineExpr) -> Read<AffineExpr> {
    let op = match word.text {
        "mod" => AffineOp::Mod,
        "floordiv" => AffineOp::FloorDiv,
        "ceildiv" => AffineOp::CeilDiv,
        other => {
            return Err(word.fault(format!("expected an affine operator, but found '{other}'")));
        }
    };
    binary(word.at, op, lhs, rhs)
}

/// `greater - lesser`, which a set compares with zero.
pub(super) fn difference(at: usize, greater: AffineExpr, lesser: AffineExpr) -> Read<AffineExpr> {
    match lesser.as_constant() {
        Some(0) => Ok(greater),
        _ => binary(at, AffineOp::Add, greater, lesser.negated()),
    }
}

pub(super) fn set((dims, symbols): (u32, u32), constraints: Vec<(AffineExpr, bool)>) -> Attr {
    let (results, is_equality) = constraints.into_iter().unzip();
    let constraints = AffineMap { dims, symbols, results };
    Attr::new(AttrKind::Set(IntegerSet { constraints, is_equality }))
}
