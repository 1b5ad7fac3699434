//! `mov`, and the instructions that make and test addresses.

use super::instruction::{Inst, space_of};
use super::scope::Symbol;
use super::value::Val;
use super::{Raiser, Result, special};
use crate::space;
use crate::syntax::Operand;
use crate::ty::Ty::{self, *};
use crate::ty::{Class, SCALARS};
use oxide_dialects::llvm::{self, build};
use oxide_ir::{Attr, Type, ensure};

impl<'a> Raiser<'a> {
    /// As [`Raiser::read_from`], but this may be a special register.
    pub(super) fn read_moved(
        &mut self,
        operand: &Operand<'a>,
        ty: Ty,
        wider: bool,
    ) -> Result<Val<'a>> {
        match *operand {
            Operand::Name(name)
                if self.scopes.get(name.text).is_none() && special::exists(name.text) =>
            {
                self.read_special(name, ty, wider)
            }
            _ => self.read_from(operand, ty, wider),
        }
    }

    pub(super) fn mov(&mut self, inst: &mut Inst<'a>) -> Result {
        let (lanes, ty) = (inst.lanes(), inst.ty(&[SCALARS, &[Pred, B128]].concat())?);
        ensure!(lanes <= 4 && ty.size() * lanes <= 16, "a vector holds at most 128 bits");
        let [d, a] = inst.operands()?;
        if lanes > 1 {
            let values = self.vector(a, lanes)?.into_iter().map(|a| self.read_moved(&a, ty, false));
            let values = values.collect::<Result<Vec<_>>>()?;
            return self.write_vector(d, ty, &values);
        }
        let part = |count: usize| match count {
            1 => Ok(ty),
            2 | 4 if ty.class() == Class::Untyped => Ty::untyped(ty.bits() / count as u32)
                .ok_or_else(|| format!("a {ty} has no {count} parts")),
            _ => Err(format!("a {ty} has no {count} parts")),
        };
        let (sources, count) = (self.elements(a), self.elements(d).len());
        ensure!(sources.len() == 1 || count == 1, "needs .v2 or .v4 to move a vector");
        let (source_type, destination_type) = (part(sources.len())?, part(count)?);
        let value = match self.symbol_address(a, ty)? {
            Some(address) => address,
            None => {
                let values = sources.iter().map(|a| self.read_moved(a, source_type, false));
                Val::join(&values.collect::<Result<Vec<_>>>()?)
            }
        };
        self.write_vector(d, destination_type, &value.split(count as u32))
    }

    /// The address of the variable or function that `operand` names, if it names one.
    fn symbol_address(&mut self, operand: &Operand<'a>, ty: Ty) -> Result<Option<Val<'a>>> {
        let (address, is_long) = if let Some((_, variable)) = self.variable_in(operand) {
            (self.variable_address(operand, false)?, variable.space == space::GLOBAL)
        } else if let Some(Symbol::Function(name)) =
            operand.name().and_then(|name| self.scopes.get(name))
        {
            (self.emit.address_of(self.function_symbol(name)?, space::GENERIC).address(64), true)
        } else {
            return Ok(None);
        };
        let fits = ty.bits() == 64 || !is_long && matches!(ty.bits(), 16 | 32);
        ensure!(fits && !ty.is_float(), "a {ty} cannot hold this address");
        Ok(Some(address.width(ty.bits())))
    }

    pub(super) fn cvta(&mut self, inst: &mut Inst<'a>) -> Result {
        let (from_generic, space) =
            (inst.flag("to"), inst.take(space_of).ok_or("needs a state space")?);
        let ty = inst.ty(&[U64])?;
        let [d, a] = inst.operands()?;
        let (from, to) =
            if from_generic { (space::GENERIC, space) } else { (space, space::GENERIC) };
        let pointer = match self.variable_in(a) {
            Some(_) if !from_generic => self.pointer(a, space)?,
            _ => self.read(a, ty)?.pointer(from),
        };
        self.write(d, ty, pointer.in_space(to).address(64))
    }

    pub(super) fn isspacep(&mut self, inst: &mut Inst<'a>) -> Result {
        let space = inst.take(|word| space_of(word).map(|_| word)).ok_or("needs a state space")?;
        let (p, [address]) = self.sources(inst, [U64])?;
        let space = space.trim_end_matches("::cta").trim_end_matches("::entry");
        self.write(p, Pred, self.is_in(space, address.pointer(space::GENERIC)))
    }

    /// Whether a generic pointer is in the window of the state space called `space`.
    pub(super) fn is_in(&self, space: &str, pointer: Val<'a>) -> Val<'a> {
        self.emit.runtime(&format!("isspacep.{space}"), &[pointer], &[Type::i1()])[0]
    }

    /// `alloca`, `stacksave` and `stackrestore`.
    pub(super) fn stack(&mut self, inst: &mut Inst<'a>) -> Result {
        let ty = inst.ty(&[U32, U64])?;
        if inst.opcode == "stackrestore" {
            let [a] = inst.operands()?;
            let top = self.read(a, ty)?.pointer(space::LOCAL).in_space(space::GENERIC);
            self.emit.op(build::call_intrinsic("llvm.stackrestore.p0", &[top.raw], None));
            return Ok(());
        }
        let (d, pointer) = if inst.opcode == "stacksave" {
            (self.sources(inst, [])?.0, self.emit.intrinsic("llvm.stacksave.p0", &[], Type::ptr()))
        } else {
            let align = inst.trailing(inst.operands.len() > 2)?.map_or(Ok(8), Operand::integer)?;
            ensure!(
                (0..=23).any(|log| align == 1 << log),
                "the alignment must be a power of 2, at most 2^23"
            );
            let (d, [size]) = self.sources(inst, [ty])?;
            let new =
                llvm::ALLOCA.with([size.width(64).raw]).attr("alignment", Attr::i64(align.max(8)));
            (d, self.emit.value(new.attr("elem_type", Type::i8()).result(Type::ptr())))
        };
        self.write(d, ty, pointer.in_space(space::LOCAL).address(ty.bits()))
    }
}
