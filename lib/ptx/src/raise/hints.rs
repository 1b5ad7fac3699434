//! Instructions that steer caches and scheduling. They are checked, and mostly do nothing.

use super::instruction::Inst;
use super::operands::UNSET;
use super::{Raiser, Result};
use crate::space::{CONST, GENERIC, GLOBAL, LOCAL, PARAM};
use crate::ty::Ty::*;
use oxide_ir::ensure;

const PRIORITIES: &[&str] =
    &["L2::evict_last", "L2::evict_normal", "L2::evict_first", "L2::evict_unchanged"];
const CACHE_LINE: usize = 128;

impl<'a> Raiser<'a> {
    pub(super) fn prefetch(&mut self, inst: &mut Inst<'a>) -> Result {
        let space = if inst.opcode == "prefetchu" {
            inst.require(&["L1"])?;
            GENERIC
        } else if inst.flag("tensormap") {
            inst.space(&[CONST, PARAM])
        } else if inst.choice(&PRIORITIES[..2]).is_some() {
            inst.space(&[GLOBAL])
        } else {
            inst.require(&["L1", "L2"])?;
            inst.space(&[GLOBAL, LOCAL])
        };
        let [address] = inst.operands()?;
        self.address(address, space).map(drop)
    }

    /// `applypriority`, and `discard`, after which the line holds a pattern.
    pub(super) fn cache_line(&mut self, inst: &mut Inst<'a>) -> Result {
        let discards = inst.opcode == "discard";
        inst.require(if discards { &["L2"] } else { &["L2::evict_normal"] })?;
        let [address, size] = inst.operands()?;
        ensure!(size.integer()? == CACHE_LINE as i64, "the size must be {CACHE_LINE}");
        let line = self.address(address, inst.space(&[GLOBAL]))?;
        if discards {
            let pattern = self.emit.vector(&[self.emit.int(64, UNSET); CACHE_LINE / 8]);
            line.store(pattern, CACHE_LINE as u64);
        }
        Ok(())
    }

    /// A policy is opaque, and nothing here reads one.
    pub(super) fn createpolicy(&mut self, inst: &mut Inst<'a>) -> Result {
        let (kind, ty) = (inst.require(&["range", "fractional", "cvt"])?, inst.ty(&[B64])?);
        if inst.require(if kind == "cvt" { &["L2"] } else { PRIORITIES })? != "L2" {
            inst.choice(&PRIORITIES[2..]);
        }
        match (kind, inst.operands) {
            ("range", [_, address, primary, total]) => {
                self.address(address, inst.space(&[GLOBAL]))?;
                self.read(primary, U32)?;
                self.read(total, U32)?;
            }
            ("fractional", [_]) => {}
            ("fractional", [_, fraction]) => drop(self.read(fraction, F32)?),
            ("cvt", [_, property]) => drop(self.read(property, B64)?),
            _ => return Err("has the wrong number of operands".into()),
        }
        self.write(&inst.operands[0], ty, self.emit.int(64, 0))
    }

    /// Grids run one after another, and a thread has all the registers that it names.
    pub(super) fn hint(&mut self, inst: &mut Inst<'a>) -> Result {
        if inst.opcode == "griddepcontrol" {
            inst.require(&["launch_dependents", "wait"])?;
            return inst.operands::<0>().map(drop);
        }
        let value = inst.operands::<1>()?[0].integer()?;
        if inst.opcode == "pmevent" {
            let limit = if inst.flag("mask") { 0xffff } else { 15 };
            ensure!((0..=limit).contains(&value), "the operand must be from 0 to {limit}");
            return Ok(());
        }
        for words in [&["inc", "dec"][..], &["sync"], &["aligned"], &["u32"]] {
            inst.require(words)?;
        }
        ensure!(
            (24..=256).contains(&value) && value % 8 == 0,
            "the count must be a multiple of 8 from 24 to 256"
        );
        Ok(())
    }
}
