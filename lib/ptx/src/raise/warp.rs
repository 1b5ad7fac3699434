//! The instructions through which a warp's threads exchange values.

use super::instruction::Inst;
use super::value::Val;
use super::{Raiser, Result};
use crate::ty::Ty::*;
use oxide_ir::{Type, ensure};

impl<'a> Raiser<'a> {
    fn active_lanes(&self) -> Val<'a> {
        self.emit.nvvm("activemask", &[], &[Type::i32()])[0]
    }

    /// Takes `.sync` and its mask. The old forms without them work on the active lanes.
    fn member_mask(&mut self, inst: &mut Inst<'a>) -> Result<Val<'a>> {
        let is_sync = inst.flag("sync");
        let is_removed =
            self.header.is_some_and(|header| header.target >= 70 && header.version >= 64);
        ensure!(is_sync || !is_removed, "needs .sync from sm_70 on");
        match inst.trailing(is_sync)? {
            Some(mask) => self.read(mask, B32),
            None => Ok(self.active_lanes()),
        }
    }

    pub(super) fn activemask(&mut self, inst: &mut Inst<'a>) -> Result {
        let (ty, [d]) = (inst.ty(&[B32])?, inst.operands()?);
        self.write(d, ty, self.active_lanes())
    }

    pub(super) fn shfl(&mut self, inst: &mut Inst<'a>) -> Result {
        let (mode, ty) = (inst.require(&["up", "down", "bfly", "idx"])?, inst.ty(&[B32])?);
        let mask = self.member_mask(inst)?;
        let (destinations, [a, b, c]) = self.sources(inst, [ty; 3])?;
        let value = self.emit.nvvm(&format!("shfl.sync.{mode}.i32"), &[mask, a, b, c], &[ty.ir()]);
        let (d, p) = destinations.pair();
        if let Some(p) = p {
            let (lane, b, segment) = (self.sreg("laneid", U32), b & 31, (c >> 8) & 31);
            let bound = (lane & segment) | (c & 31 & !segment);
            let is_in_range = match mode {
                "up" => (lane - b).icmp("sge", bound),
                "down" => (lane + b).icmp("sle", bound),
                "bfly" => (lane ^ b).icmp("sle", bound),
                _ => ((lane & segment) | (b & !segment)).icmp("sle", bound),
            };
            self.write(p, Pred, is_in_range)?;
        }
        self.write(d, ty, value[0])
    }

    pub(super) fn vote(&mut self, inst: &mut Inst<'a>) -> Result {
        let mode = inst.require(&["all", "any", "uni", "ballot"])?;
        let ty = inst.ty(if mode == "ballot" { &[B32] } else { &[Pred] })?;
        let mask = self.member_mask(inst)?;
        let (d, [a]) = self.sources(inst, [Pred])?;
        self.write(d, ty, self.emit.nvvm(&format!("vote.{mode}.sync"), &[mask, a], &[ty.ir()])[0])
    }

    pub(super) fn match_sync(&mut self, inst: &mut Inst<'a>) -> Result {
        inst.require(&["sync"])?;
        let (mode, ty) = (inst.require(&["any", "all"])?, inst.ty(&[B32, B64])?);
        let (d, [a, mask]) = self.sources(inst, [ty, B32])?;
        let name = format!("match.{mode}.sync.i{}", ty.bits());
        if mode == "any" {
            return self.write(d, B32, self.emit.nvvm(&name, &[mask, a], &[Type::i32()])[0]);
        }
        let results = self.emit.nvvm(&(name + "p"), &[mask, a], &[Type::i32(), Type::i1()]);
        self.write(d.pair().0, B32, results[0])?;
        self.write_predicate(d.pair().1, results[1])
    }

    pub(super) fn redux(&mut self, inst: &mut Inst<'a>) -> Result {
        inst.require(&["sync"])?;
        let operation = inst.require(&["add", "min", "max", "and", "or", "xor"])?;
        let ty =
            inst.ty(if matches!(operation, "add" | "min" | "max") { &[U32, S32] } else { &[B32] })?;
        let (d, arguments) = self.sources(inst, [ty, B32])?;
        let sign = if ty == U32 && operation != "add" { "u" } else { "" };
        self.write(
            d,
            ty,
            self.emit.nvvm(&format!("redux.sync.{sign}{operation}"), &arguments, &[ty.ir()])[0],
        )
    }

    pub(super) fn elect(&mut self, inst: &mut Inst<'a>) -> Result {
        inst.require(&["sync"])?;
        let (destinations, mask) = self.sources(inst, [B32])?;
        let (d, Some(p)) = destinations.pair() else { return Err("expected 'd|p'".into()) };
        let results = self.emit.nvvm("elect.sync", &mask, &[Type::i32(), Type::i1()]);
        self.write(d, B32, results[0])?;
        self.write(p, Pred, results[1])
    }
}
