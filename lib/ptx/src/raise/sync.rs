//! Barriers and fences.

use super::instruction::Inst;
use super::memory::{SCOPES, in_scope};
use super::value::Val;
use super::{Raiser, Result};
use crate::space;
use crate::syntax::Operand;
use crate::ty::Ty::*;
use oxide_dialects::llvm;
use oxide_ir::ensure;

impl<'a> Raiser<'a> {
    pub(super) fn barrier(&mut self, inst: &mut Inst<'a>) -> Result {
        let is_bar = inst.opcode == "bar";
        if is_bar && inst.flag("warp") {
            inst.require(&["sync"])?;
            let [mask] = inst.operands()?;
            self.emit.nvvm("bar.warp.sync", &[self.read(mask, B32)?], &[]);
            return Ok(());
        }
        let aligned = if is_bar || inst.flag("aligned") { ".aligned" } else { "" };
        if !is_bar && inst.flag("cluster") {
            let action = inst.require(&["arrive", "wait"])?;
            let order = inst.choice(if action == "arrive" {
                &["release", "relaxed"]
            } else {
                &["acquire"]
            });
            let relaxed = if order == Some("relaxed") { ".relaxed" } else { "" };
            inst.operands::<0>()?;
            self.emit.nvvm(&format!("barrier.cluster.{action}{relaxed}"), &[], &[]);
            return Ok(());
        }
        inst.flag("cta");
        let action = inst.require(&["sync", "arrive", "red"])?;
        if action != "red" {
            let (scope, arguments) = self.barrier_operands(inst.operands)?;
            ensure!(action == "sync" || scope == "count", "needs a count of threads");
            let is_zero = |count: &Val| count.constant() == Some(0);
            ensure!(
                action == "sync" || !is_zero(&arguments[1]),
                "the count of threads cannot be 0"
            );
            self.emit.nvvm(&format!("barrier.cta.{action}{aligned}.{scope}"), &arguments, &[]);
            return Ok(());
        }
        let reduction = inst.require(&["popc", "and", "or"])?;
        let ty = inst.ty(if reduction == "popc" { &[U32] } else { &[Pred] })?;
        let [d, middle @ .., c] = inst.operands else { return Err(inst.wrong_count(3)) };
        let (scope, mut arguments) = self.barrier_operands(middle)?;
        arguments.push(self.read(c, Pred)?);
        let name = format!("barrier.cta.red.{reduction}{aligned}.{scope}");
        self.write(d, ty, self.emit.nvvm(&name, &arguments, &[ty.ir()])[0])
    }

    /// The end of the intrinsic's name, and the barrier's number with any count of threads.
    fn barrier_operands(
        &mut self,
        operands: &[Operand<'a>],
    ) -> Result<(&'static str, Vec<Val<'a>>)> {
        let values =
            operands.iter().map(|operand| self.read(operand, U32)).collect::<Result<Vec<_>>>()?;
        ensure!(matches!(values.len(), 1 | 2), "needs a barrier, and at most a count of threads");
        ensure!(values[0].constant().is_none_or(|id| id < 16), "the barriers are 0 to 15");
        let count = values.get(1).map(|count| count.constant());
        ensure!(
            count.flatten().is_none_or(|count| count % 32 == 0),
            "the count of threads must be a multiple of 32"
        );
        Ok((if count.is_some() { "count" } else { "all" }, values))
    }

    pub(super) fn llvm_fence(&self, ordering: &str, scope: &str) {
        self.emit.op(in_scope(llvm::FENCE.with([]).case("ordering", ordering), scope));
    }

    /// Every proxy sees the same memory here, so a proxy's fence orders only its own thread.
    pub(super) fn fence(&mut self, inst: &mut Inst<'a>) -> Result {
        let is_proxy = inst.flag("proxy");
        let mut scope = "singlethread";
        let ordering = if is_proxy && inst.flag("tensormap::generic") {
            scope = inst.require(SCOPES)?;
            if inst.require(&["acquire", "release"])? == "acquire" {
                let [address, size] = inst.operands()?;
                self.address(address, space::GENERIC)?;
                ensure!(size.integer()? == 128, "the size must be 128");
                inst.operands = &[];
            }
            "acq_rel"
        } else if is_proxy && !inst.flag("async::generic") {
            if inst.require(&["alias", "async"])? == "async" {
                inst.choice(&["global", "shared::cta", "shared::cluster"]);
            }
            "acq_rel"
        } else if inst.opcode == "membar" {
            scope = inst.require(&["cta", "gl", "sys"])?;
            "seq_cst"
        } else if let Some(restriction) = inst.choice(&[
            "mbarrier_init",
            "sync_restrict::shared::cta",
            "sync_restrict::shared::cluster",
        ]) {
            scope = inst.require(&["cluster"])?;
            if is_proxy {
                self.llvm_fence("acq_rel", "singlethread");
            }
            inst.require(if restriction.ends_with("cluster") {
                &["acquire"]
            } else {
                &["release"]
            })?
        } else {
            ensure!(!is_proxy, "needs .sync_restrict");
            scope = inst.require(SCOPES)?;
            let semantics = inst.choice(&["sc", "acq_rel", "acquire", "release"]);
            semantics.map_or("acq_rel", |word| if word == "sc" { "seq_cst" } else { word })
        };
        inst.operands::<0>()?;
        self.llvm_fence(ordering, scope);
        Ok(())
    }

    pub(super) fn nanosleep(&mut self, inst: &mut Inst<'a>) -> Result {
        let (ty, [duration]) = (inst.ty(&[U32])?, inst.operands()?);
        self.emit.nvvm("nanosleep", &[self.read(duration, ty)?], &[]);
        Ok(())
    }
}
