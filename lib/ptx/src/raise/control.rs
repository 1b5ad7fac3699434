//! Labels, branches and the ways out of a function.

use super::instruction::Inst;
use super::scope::Symbol;
use super::signature::Signature;
use super::value::Val;
use super::{Raiser, Result};
use crate::syntax::{Error, Labelled, Locate};
use crate::ty::Ty;
use oxide_dialects::llvm::{self, build};
use oxide_ir::{Attr, Block, Edge, Values, ensure};

impl<'a> Raiser<'a> {
    pub(super) fn label(
        &mut self,
        at: usize,
        name: &str,
        of: &'a Labelled<'a>,
    ) -> Result<(), Error> {
        let symbol = match of {
            Labelled::Code => {
                self.locate(at);
                self.frame.any_nan.clear();
                self.emit.enter(self.target(name).at(at)?);
                return Ok(());
            }
            Labelled::BranchTargets(labels) => self.branch_targets(labels).at(at)?,
            Labelled::CallTargets(functions) => self.call_targets(functions).at(at)?,
            Labelled::CallPrototype(prototype) => {
                Symbol::Prototype(Signature::new(prototype, false)?.into())
            }
        };
        self.scopes.declare(name, symbol).at(at)
    }

    fn target(&self, label: &str) -> Result<Block> {
        match self.scopes.find(label)? {
            Symbol::Label(block) => Ok(block),
            _ => Err(format!("'{label}' is not a label")),
        }
    }

    fn branch_targets(&self, labels: &[(&str, Option<u64>)]) -> Result<Symbol<'a>> {
        let mut blocks = Vec::new();
        for &(label, count) in labels {
            if count.is_none() {
                blocks.push(self.target(label)?);
            }
            for index in 0..count.unwrap_or(0) {
                blocks.push(self.target(&format!("{label}{index}"))?);
            }
        }
        Ok(Symbol::BranchTargets(blocks.into()))
    }

    fn call_targets(&self, functions: &[&str]) -> Result<Symbol<'a>> {
        let signature =
            |name| self.signatures.get(name).ok_or(format!("'{name}' is not a function"));
        let first = signature(functions[0])?;
        let mut never_returns = true;
        for &name in functions {
            let other = signature(name)?;
            ensure!(
                other.agrees_with(first),
                "'{name}' has another signature than '{}'",
                functions[0]
            );
            never_returns &= other.never_returns;
        }
        Ok(Symbol::Prototype(Signature { never_returns, ..Signature::clone(first) }.into()))
    }

    pub(super) fn bra(&mut self, inst: &mut Inst<'a>, guard: Option<Val<'a>>) -> Result {
        inst.flag("uni");
        let [label] = inst.operands()?;
        let target = self.target(label.name().ok_or("expected a label")?)?;
        match guard {
            Some(guard) => self.emit.branch_if(guard, target),
            None => self.jump(target),
        }
        Ok(())
    }

    fn jump(&self, target: Block) {
        self.emit.terminate(build::br(target, &[]));
    }

    pub(super) fn brx(&mut self, inst: &mut Inst<'a>) -> Result {
        inst.require(&["idx"])?;
        inst.flag("uni");
        let [index, list] = inst.operands()?;
        let index = self.read(index, Ty::U32)?;
        let Some(Symbol::BranchTargets(targets)) =
            list.name().and_then(|name| self.scopes.get(name))
        else {
            return Err("expected the label of a .branchtargets".into());
        };
        let beyond = self.emit.new_block(&[]);
        let cases: Vec<_> = (0..targets.len() as i32).map(Attr::i32).collect();
        let edge = |&block| Edge { block, operands: Values::new() };
        let edges: Vec<_> = [beyond].iter().chain(&*targets).map(edge).collect();
        self.emit.terminate(build::switch(index.raw, &cases, &edges));
        self.emit.enter(beyond);
        self.emit.fault("branch_index");
        Ok(())
    }

    pub(super) fn leave(&mut self, inst: &mut Inst<'a>) -> Result {
        inst.operands::<0>()?;
        if inst.opcode == "ret" || inst.opcode == "exit" && self.frame.is_kernel {
            inst.flag("uni");
            self.jump(self.frame.exit.ok_or("inline PTX cannot return")?);
            return Ok(());
        }
        if inst.opcode == "exit" {
            self.emit.nvvm("exit", &[], &[]);
        } else {
            // With no debugger attached, a breakpoint stops the kernel too.
            self.emit.op(llvm::TRAP.with([]));
        }
        self.emit.terminate(llvm::UNREACHABLE.with([]));
        Ok(())
    }
}
