//! The pure functions of numbers that `mir.intrinsic` can name.

use super::layout::is_signed;
use crate::interfaces::Arithmetic;
use oxide_ir::{Signedness, Type, Types};

/// A row of the table.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Intrinsic {
    pub name: &'static str,
    /// LLVM's name for it, where `*` stands for `s` or `u`.
    llvm: &'static str,
    signature: Signature,
    /// How it folds on unsigned and on signed operands.
    folds: Option<[Arithmetic; 2]>,
}

#[derive(Clone, Copy)]
enum Signature {
    /// So many integers of one type, to that type.
    Integers(usize),
    Floats(usize),
    /// Two integers, to one and a flag.
    Overflowing,
    /// Two integers, to -1, 0 or 1.
    Ordering,
    /// A float and an `si32`.
    Power,
}

const fn row(name: &'static str, llvm: &'static str, signature: Signature) -> Intrinsic {
    Intrinsic { name, llvm, signature, folds: None }
}

#[rustfmt::skip]
static TABLE: &[Intrinsic] = {
    use Arithmetic::*;
    use Signature::*;
    &[
        row("ctpop", "ctpop", Integers(1)).folding([CountOnes; 2]),
        row("ctlz", "ctlz", Integers(1)).folding([LeadingZeros; 2]),
        row("cttz", "cttz", Integers(1)).folding([TrailingZeros; 2]),
        row("ctlz_nonzero", "ctlz", Integers(1)).folding([LeadingZeros; 2]),
        row("cttz_nonzero", "cttz", Integers(1)).folding([TrailingZeros; 2]),
        row("bswap", "bswap", Integers(1)),
        row("bitreverse", "bitreverse", Integers(1)),
        row("funnel_shl", "fshl", Integers(3)),
        row("funnel_shr", "fshr", Integers(3)),
        row("saturating_add", "*add.sat", Integers(2)).folding([AddSatU, AddSatS]),
        row("saturating_sub", "*sub.sat", Integers(2)).folding([SubSatU, SubSatS]),
        row("add_with_overflow", "*add.with.overflow", Overflowing),
        row("sub_with_overflow", "*sub.with.overflow", Overflowing),
        row("mul_with_overflow", "*mul.with.overflow", Overflowing),
        row("compare", "*cmp", Ordering),
        row("abs", "fabs", Floats(1)).folding([AbsF; 2]),
        row("copysign", "copysign", Floats(2)).folding([CopySign; 2]),
        row("min", "minimumnum", Floats(2)),
        row("max", "maximumnum", Floats(2)),
        row("floor", "floor", Floats(1)).folding([Floor; 2]),
        row("ceil", "ceil", Floats(1)).folding([Ceil; 2]),
        row("trunc", "trunc", Floats(1)).folding([RoundToZero; 2]),
        row("round", "round", Floats(1)).folding([Round; 2]),
        row("round_ties_even", "roundeven", Floats(1)),
        row("fma", "fma", Floats(3)).folding([Fma; 2]),
        row("fmuladd", "fmuladd", Floats(3)),
        row("sqrt", "sqrt", Floats(1)),
        row("sin", "sin", Floats(1)),
        row("cos", "cos", Floats(1)),
        row("exp", "exp", Floats(1)),
        row("exp2", "exp2", Floats(1)),
        row("log", "log", Floats(1)),
        row("log2", "log2", Floats(1)),
        row("log10", "log10", Floats(1)),
        row("pow", "pow", Floats(2)),
        row("powi", "powi", Power),
    ]
};

impl Intrinsic {
    const fn folding(self, folds: [Arithmetic; 2]) -> Self {
        Self { folds: Some(folds), ..self }
    }

    pub fn named(name: &str) -> Option<Self> {
        TABLE.iter().copied().find(|row| row.name == name)
    }

    /// LLVM's name for it on operands of type `ty`, without `llvm.` or the types.
    pub fn llvm_name(self, ty: Type) -> String {
        self.llvm.replace('*', if is_signed(ty) { "s" } else { "u" })
    }

    pub(super) fn arithmetic(self, ty: Type) -> Option<Arithmetic> {
        Some(self.folds?[usize::from(is_signed(ty))])
    }

    /// The operands' and results' types, if the first operand's can be `ty`.
    pub(super) fn types(self, ty: Type) -> Option<(Types, Types)> {
        let signed = |width| Type::integer(width, Signedness::Signed);
        let is_integer = ty.int_width() > Some(1);
        let (fits, operands, results): (bool, &[Type], &[Type]) = match self.signature {
            Signature::Integers(count) => (is_integer, &[ty; 3][..count], &[ty]),
            Signature::Floats(count) => (ty.is_float(), &[ty; 3][..count], &[ty]),
            Signature::Overflowing => (is_integer, &[ty; 2], &[ty, Type::i1()]),
            Signature::Ordering => (ty.int_width().is_some(), &[ty; 2], &[signed(8)]),
            Signature::Power => (ty.is_float(), &[ty, signed(32)], &[ty]),
        };
        fits.then(|| (operands.into(), results.into()))
    }
}
