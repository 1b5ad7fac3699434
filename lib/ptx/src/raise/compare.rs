//! Comparison and selection.

use super::float_value::{Float, one};
use super::instruction::Inst;
use super::value::Val;
use super::{Raiser, Result};
use crate::syntax::Operand;
use crate::ty::Ty::{self, *};
use crate::ty::{Class, HALVES, SCALARS};
use oxide_ir::{Type, ensure};

/// Each comparison, and LLVM's predicate for it on signed, unsigned and float operands.
#[rustfmt::skip]
const COMPARISONS: &[[&str; 4]] = &[
    ["eq", "eq", "eq", "oeq"], ["ne", "ne", "ne", "one"],
    ["lt", "slt", "ult", "olt"], ["le", "sle", "ule", "ole"],
    ["gt", "sgt", "ugt", "ogt"], ["ge", "sge", "uge", "oge"],
    ["lo", "", "ult", ""], ["ls", "", "ule", ""], ["hi", "", "ugt", ""], ["hs", "", "uge", ""],
    ["equ", "", "", "ueq"], ["neu", "", "", "une"], ["ltu", "", "", "ult"], ["leu", "", "", "ule"],
    ["gtu", "", "", "ugt"], ["geu", "", "", "uge"], ["num", "", "", "ord"], ["nan", "", "", "uno"],
];

/// Takes the comparison, and gives LLVM's predicate for it.
pub(super) fn predicate(inst: &mut Inst, class: Class) -> Result<&'static str> {
    let row = inst.take(|word| COMPARISONS.iter().find(|row| row[0] == word));
    let &[name, signed, unsigned, float] = row.ok_or("needs a comparison, such as .eq")?;
    let predicate = match class {
        Class::Signed => signed,
        Class::Unsigned => unsigned,
        Class::Float => float,
        _ if signed == unsigned => signed,
        _ => "",
    };
    ensure!(!predicate.is_empty(), ".{name} does not apply to this type");
    Ok(predicate)
}

impl<'a> Raiser<'a> {
    /// The destination of `set` or `setp`, the comparison of each lane, and the function that
    /// combines one of those with the last operand.
    fn compare(
        &mut self,
        inst: &mut Inst<'a>,
        ty: Ty,
    ) -> Result<(&'a Operand<'a>, Vec<Val<'a>>, impl Fn(Val<'a>) -> Val<'a> + use<'a>)> {
        let (predicate, ftz) = (predicate(inst, ty.class())?, self.ftz(inst, ty));
        let combination = inst.choice(&["and", "or", "xor"]);
        let c = inst.trailing(combination.is_some())?.map(|c| self.read(c, Pred)).transpose()?;
        let [d, a, b] = inst.operands()?;
        let lanes = if ty.is_float() {
            let pairs =
                self.read_floats(a, ty, ftz)?.into_iter().zip(self.read_floats(b, ty, ftz)?);
            pairs.map(|(a, b)| a.native().fcmp(predicate, b.native())).collect()
        } else {
            vec![self.read(a, ty)?.icmp(predicate, self.read(b, ty)?)]
        };
        let combine = move |holds| match (combination, c) {
            (Some("and"), Some(c)) => holds & c,
            (Some("or"), Some(c)) => holds | c,
            (_, Some(c)) => holds ^ c,
            (_, None) => holds,
        };
        Ok((d, lanes, combine))
    }

    pub(super) fn setp(&mut self, inst: &mut Inst<'a>) -> Result {
        let ty = inst.ty(&[SCALARS, HALVES].concat())?;
        let (destinations, lanes, combine) = self.compare(inst, ty)?;
        let (p, q) = destinations.pair();
        ensure!(
            !HALVES.contains(&ty) || q.is_some() == (lanes.len() == 2),
            "needs one predicate for each lane"
        );
        self.write(p, Pred, combine(lanes[0]))?;
        q.map_or(Ok(()), |q| {
            self.write(q, Pred, combine(lanes.get(1).copied().unwrap_or_else(|| !lanes[0])))
        })
    }

    pub(super) fn set(&mut self, inst: &mut Inst<'a>) -> Result {
        let result = inst.ty(&[&[U16, S16, U32, S32, F32], HALVES].concat())?;
        let ty = inst.ty(&match result {
            U16 | S16 => vec![F16, Bf16],
            U32 | S32 => [SCALARS, HALVES].concat(),
            F16 | Bf16 => [SCALARS, &[F16, result]].concat(),
            F32 => SCALARS.to_vec(),
            pair => vec![pair],
        })?;
        ensure!(result != Bf16 || !inst.has("ftz"), "a .bf16 result takes no .ftz");
        let (d, lanes, combine) = self.compare(inst, ty)?;
        let truth = if result.is_float() { one(result.element()) } else { u64::MAX };
        let truth = self.emit.int(result.bits() / ty.lanes(), truth);
        let lanes: Vec<_> =
            lanes.into_iter().map(|holds| combine(holds).select(truth, 0)).collect();
        self.write(d, result, Val::join(&lanes))
    }

    pub(super) fn selp(&mut self, inst: &mut Inst<'a>) -> Result {
        let ty = inst.ty(SCALARS)?;
        let (d, [a, b, c]) = self.sources(inst, [ty, ty, Pred])?;
        self.write(d, ty, c.select(a, b))
    }

    pub(super) fn slct(&mut self, inst: &mut Inst<'a>) -> Result {
        let (ty, tested) = (inst.ty(SCALARS)?, inst.ty(&[S32, F32])?);
        let (d, [a, b, c]) = self.sources(inst, [ty, ty, tested])?;
        let takes_a = if tested == F32 {
            let c = Float { bits: c, ty: F32 }.flush_if(self.ftz(inst, F32));
            c.native().fcmp("oge", self.emit.float(Type::f32(), 0.0))
        } else {
            c.icmp("sge", 0)
        };
        self.write(d, ty, takes_a.select(a, b))
    }
}
