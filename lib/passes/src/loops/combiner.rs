//! The ops that may combine many values in any order, as each dialect names them.

use oxide_dialects::arith;
use oxide_ir::{Attr, BigInt, OpDef, Type};

pub(crate) struct Combiner {
    pub op: &'static OpDef,
    /// In `affine.parallel`.
    affine_name: &'static str,
    /// In `gpu.all_reduce`.
    pub gpu_name: &'static str,
    identity: Identity,
}

enum Identity {
    Float(f64),
    Integer(i64),
    LeastSigned,
    GreatestSigned,
}

const fn row(
    op: &'static OpDef,
    affine_name: &'static str,
    gpu_name: &'static str,
    identity: Identity,
) -> Combiner {
    Combiner { op, affine_name, gpu_name, identity }
}

pub(crate) static COMBINERS: &[Combiner] = &[
    row(&arith::ADDF, "addf", "add", Identity::Float(-0.0)),
    row(&arith::MULF, "mulf", "mul", Identity::Float(1.0)),
    row(&arith::MAXIMUMF, "maximumf", "maximumf", Identity::Float(f64::NEG_INFINITY)),
    row(&arith::MINIMUMF, "minimumf", "minimumf", Identity::Float(f64::INFINITY)),
    row(&arith::MAXNUMF, "maxnumf", "maxnumf", Identity::Float(f64::NAN)),
    row(&arith::MINNUMF, "minnumf", "minnumf", Identity::Float(f64::NAN)),
    row(&arith::ADDI, "addi", "add", Identity::Integer(0)),
    row(&arith::MULI, "muli", "mul", Identity::Integer(1)),
    row(&arith::ANDI, "andi", "and", Identity::Integer(-1)),
    row(&arith::ORI, "ori", "or", Identity::Integer(0)),
    row(&arith::XORI, "xori", "xor", Identity::Integer(0)),
    row(&arith::MAXSI, "maxs", "maxsi", Identity::LeastSigned),
    row(&arith::MINSI, "mins", "minsi", Identity::GreatestSigned),
    row(&arith::MAXUI, "maxu", "maxui", Identity::Integer(0)),
    row(&arith::MINUI, "minu", "minui", Identity::Integer(-1)),
];

impl Combiner {
    pub(crate) fn of(def: &OpDef) -> Option<&'static Self> {
        COMBINERS.iter().find(|combiner| combiner.op == def)
    }

    /// By its name in `affine.parallel`.
    pub(crate) fn named(kind: &str) -> Option<&'static Self> {
        COMBINERS.iter().find(|combiner| combiner.affine_name == kind)
    }

    pub(crate) fn is_for_floats(&self) -> bool {
        matches!(self.identity, Identity::Float(_))
    }

    /// The scalar of this type that changes nothing.
    pub(crate) fn identity(&self, ty: Type) -> Attr {
        let half = || BigInt::from(1) << ty.bit_width().unwrap_or(1).saturating_sub(1);
        match self.identity {
            Identity::Float(value) => Attr::float(ty, value),
            Identity::Integer(value) => Attr::int(ty, value),
            Identity::LeastSigned => Attr::int(ty, -half()),
            Identity::GreatestSigned => Attr::int(ty, half() - 1),
        }
    }
}
