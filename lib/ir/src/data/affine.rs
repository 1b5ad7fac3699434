//! Affine expressions and maps.
//!
//! An expression keeps the tree that it was written with, so that MLIR, which simplifies as it
//! reads, sees the same map in printed text as in the input. Passes simplify for themselves.

use super::intern::interned;
use crate::{Attr, AttrKind};
use std::fmt;

interned! {
    /// An affine expression. `a - b` is `a + b * -1`.
    AffineExpr(AffineKind), depth = |kind| match kind {
        AffineKind::Binary(_, lhs, rhs) => lhs.depth().max(rhs.depth()),
        _ => 0,
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AffineKind {
    Dim(u32),
    Symbol(u32),
    Constant(i64),
    Binary(AffineOp, AffineExpr, AffineExpr),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AffineOp {
    Add,
    Mul,
    Mod,
    FloorDiv,
    CeilDiv,
}

impl AffineOp {
    /// Whether the result is affine: no product of two dimensions, and no division by one.
    #[doc(hidden)]
    pub fn accepts(self, lhs: AffineExpr, rhs: AffineExpr) -> bool {
        match self {
            Self::Add => true,
            Self::Mul => !rhs.has_dim() || !lhs.has_dim(),
            Self::Mod | Self::FloorDiv | Self::CeilDiv => !rhs.has_dim(),
        }
    }
}

/// `(d0, …)[s0, …] -> (results)`
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct AffineMap {
    pub dims: u32,
    pub symbols: u32,
    pub results: Vec<AffineExpr>,
}

/// `(d0, …)[s0, …] : (d0 - s0 >= 0, d1 == 0)`: the points at which each constraint holds.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct IntegerSet {
    /// Each result is compared with zero.
    pub constraints: AffineMap,
    /// For each constraint, whether it is `==` rather than `>=`.
    pub is_equality: Vec<bool>,
}

impl AffineExpr {
    pub fn dim(position: u32) -> Self {
        Self::intern(AffineKind::Dim(position))
    }

    pub fn symbol(position: u32) -> Self {
        Self::intern(AffineKind::Symbol(position))
    }

    pub fn constant(value: i64) -> Self {
        Self::intern(AffineKind::Constant(value))
    }

    pub fn binary(op: AffineOp, lhs: Self, rhs: Self) -> Self {
        Self::intern(AffineKind::Binary(op, lhs, rhs))
    }

    #[must_use]
    pub fn negated(self) -> Self {
        match self.as_constant().and_then(i64::checked_neg) {
            Some(value) => Self::constant(value),
            None => Self::binary(AffineOp::Mul, self, Self::constant(-1)),
        }
    }

    pub fn kind(self) -> AffineKind {
        self.0.value
    }

    pub fn as_constant(self) -> Option<i64> {
        match self.kind() {
            AffineKind::Constant(value) => Some(value),
            _ => None,
        }
    }

    /// The dimension that it is, if it is just one.
    pub fn as_dim(self) -> Option<usize> {
        match self.kind() {
            AffineKind::Dim(position) => Some(position as usize),
            _ => None,
        }
    }

    pub fn has_dim(self) -> bool {
        match self.kind() {
            AffineKind::Dim(_) => true,
            AffineKind::Symbol(_) | AffineKind::Constant(_) => false,
            AffineKind::Binary(_, lhs, rhs) => lhs.has_dim() || rhs.has_dim(),
        }
    }

    /// The `x` of an expression that reads back the same when written `-x`.
    fn negation_of(self) -> Option<Self> {
        match self.kind() {
            AffineKind::Constant(value) if value < 0 => value.checked_neg().map(Self::constant),
            AffineKind::Binary(AffineOp::Mul, lhs, rhs) if rhs.as_constant() == Some(-1) => {
                lhs.as_constant().is_none().then_some(lhs)
            }
            _ => None,
        }
    }

    /// Writes the expression, with what `name` writes for each dimension and symbol.
    #[doc(hidden)]
    pub fn spell<W: fmt::Write>(self, out: &mut W, name: &mut Namer<W>) -> fmt::Result {
        self.write(out, name, Binding::Sum)
    }

    fn write<W: fmt::Write>(self, f: &mut W, name: &mut Namer<W>, context: Binding) -> fmt::Result {
        let (op, lhs, rhs) = match self.kind() {
            leaf @ (AffineKind::Dim(_) | AffineKind::Symbol(_)) => return name(f, leaf),
            AffineKind::Constant(i64::MIN) => return write!(f, "({} - 1)", i64::MIN + 1),
            AffineKind::Constant(value) => return write!(f, "{value}"),
            AffineKind::Binary(op, lhs, rhs) => (op, lhs, rhs),
        };
        if let Some(operand) = self.negation_of() {
            f.write_str("-")?;
            return operand.write(f, name, Binding::Operand);
        }
        let (binding, sign, rhs) = match (op, rhs.negation_of()) {
            (AffineOp::Add, Some(subtrahend)) => (Binding::Sum, "-", subtrahend),
            (AffineOp::Add, None) => (Binding::Sum, "+", rhs),
            (AffineOp::Mul, _) => (Binding::Product, "*", rhs),
            (AffineOp::Mod, _) => (Binding::Product, "mod", rhs),
            (AffineOp::FloorDiv, _) => (Binding::Product, "floordiv", rhs),
            (AffineOp::CeilDiv, _) => (Binding::Product, "ceildiv", rhs),
        };
        let (open, close) = if binding < context { ("(", ")") } else { ("", "") };
        f.write_str(open)?;
        lhs.write(f, name, binding)?;
        write!(f, " {sign} ")?;
        rhs.write(
            f,
            name,
            if binding == Binding::Sum { Binding::Product } else { Binding::Operand },
        )?;
        f.write_str(close)
    }
}

type Namer<'a, W> = dyn FnMut(&mut W, AffineKind) -> fmt::Result + 'a;

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Binding {
    Sum,
    Product,
    Operand,
}

impl fmt::Display for AffineExpr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.spell(f, &mut |f, leaf| match leaf {
            AffineKind::Dim(position) => write!(f, "d{position}"),
            AffineKind::Symbol(position) => write!(f, "s{position}"),
            _ => Ok(()),
        })
    }
}

impl AffineMap {
    /// The map from `dims` dimensions to those of them that `picked` names.
    pub fn projection(dims: usize, picked: impl IntoIterator<Item = usize>) -> Self {
        let results = picked.into_iter().map(|dim| AffineExpr::dim(dim as u32)).collect();
        Self { dims: dims as u32, symbols: 0, results }
    }

    pub fn identity(dims: usize) -> Self {
        Self::projection(dims, 0..dims)
    }

    pub fn is_identity(&self) -> bool {
        self.results.len() == self.dims as usize
            && (0..).zip(&self.results).all(|(i, result)| result.kind() == AffineKind::Dim(i))
    }

    /// How many dimensions and symbols it takes.
    pub fn num_inputs(&self) -> usize {
        self.dims as usize + self.symbols as usize
    }

    fn write_inputs(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names = |letter: char, count: u32| -> Vec<String> {
            (0..count).map(|position| format!("{letter}{position}")).collect()
        };
        write!(f, "({})", names('d', self.dims).join(", "))?;
        if self.symbols > 0 {
            write!(f, "[{}]", names('s', self.symbols).join(", "))?;
        }
        Ok(())
    }
}

impl fmt::Display for AffineMap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write_inputs(f)?;
        let results: Vec<String> = self.results.iter().map(AffineExpr::to_string).collect();
        write!(f, " -> ({})", results.join(", "))
    }
}

impl fmt::Display for IntegerSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.constraints.write_inputs(f)?;
        let spell =
            |(expr, &is_equality)| format!("{expr} {} 0", if is_equality { "==" } else { ">=" });
        let pairs = self.constraints.results.iter().zip(&self.is_equality);
        write!(f, " : ({})", pairs.map(spell).collect::<Vec<_>>().join(", "))
    }
}

impl From<AffineMap> for Attr {
    fn from(map: AffineMap) -> Self {
        Attr::new(AttrKind::Map(map))
    }
}
