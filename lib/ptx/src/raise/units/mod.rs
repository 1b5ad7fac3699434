//! The instructions of the matrix and asynchronous units, each of which is one runtime call.
//!
//! [`UnitOp`] knows the valid forms and lists each one's operands, so this only has to follow that
//! list. An operand that is left out is passed as its default, so that a name has one type.

mod accumulators;

pub(super) use accumulators::Accumulators;

use super::instruction::Inst;
use super::value::Val;
use super::{Raiser, Result};
use crate::space;
use crate::syntax::Operand;
use crate::ty::Ty;
use oxide_ir::{Type, ensure};
use oxide_simt::{UnitOp, UnitOperand, UnitSpace};

pub(super) fn raise<'a>(raiser: &mut Raiser<'a>, inst: &mut Inst<'a>) -> Result {
    let mut words = [vec![inst.opcode], std::mem::take(&mut inst.modifiers)].concat();
    if inst.opcode == "wgmma" && inst.operands.get(1).is_some_and(|a| raiser.elements(a).len() > 1)
    {
        words.push(UnitOp::A_IN_REGISTERS);
    }
    let name = words.join(".");
    let operands = match_operands(inst, name.parse::<UnitOp>()?.operands())?;

    let mut arguments = Vec::new();
    for &(kind, operand) in &operands {
        raiser.pass(kind, operand, &mut arguments)?;
    }
    let types: Vec<_> = operands.iter().flat_map(|&(kind, _)| result_types(kind)).collect();
    let results = raiser.emit.runtime(&name, &arguments, &types);
    // Only the first operand is ever written.
    if let Some(&(kind, Some(operand))) = operands.first() {
        raiser.receive(kind, operand, &results)?;
    }
    if inst.opcode == "wgmma" {
        raiser.track_wgmma(&words, inst.operands)?;
    }
    Ok(())
}

/// Pairs each kind with its operand, unless it is the one that may be left out, and is.
fn match_operands<'a>(
    inst: &Inst<'a>,
    kinds: Vec<UnitOperand>,
) -> Result<Vec<(UnitOperand, Option<&'a Operand<'a>>)>> {
    use UnitOperand::{Hint, Optional, SourceSize};
    let is_optional = |kind: &UnitOperand| matches!(kind, Optional { .. } | Hint(_) | SourceSize);
    let omitted = kinds.iter().position(is_optional).filter(|_| inst.operands.len() < kinds.len());
    let count = kinds.len() - usize::from(omitted.is_some());
    ensure!(inst.operands.len() == count, "{}", inst.wrong_count(count));
    let mut operands = inst.operands.iter();
    let pair = |(at, kind)| (kind, if omitted == Some(at) { None } else { operands.next() });
    Ok(kinds.into_iter().enumerate().map(pair).collect())
}

fn result_types(kind: UnitOperand) -> Vec<Type> {
    match kind {
        UnitOperand::Out(bits) => vec![Type::int(bits)],
        UnitOperand::VectorOut { bits, len } => vec![Type::int(bits); len],
        UnitOperand::Accumulator(len) => vec![Type::i32(); len],
        UnitOperand::PointerOut { .. } => vec![Type::ptr()],
        _ => vec![],
    }
}

fn untyped(bits: u32) -> Ty {
    Ty::untyped(bits).unwrap_or(Ty::Pred)
}

fn address_space(space: UnitSpace) -> u32 {
    match space {
        UnitSpace::Generic => space::GENERIC,
        UnitSpace::Global => space::GLOBAL,
        UnitSpace::Shared => space::SHARED,
        UnitSpace::Cluster => space::CLUSTER,
    }
}

impl<'a> Raiser<'a> {
    /// Adds the arguments that an operand stands for.
    fn pass(
        &mut self,
        kind: UnitOperand,
        operand: Option<&Operand<'a>>,
        arguments: &mut Vec<Val<'a>>,
    ) -> Result {
        use UnitOperand::*;
        let (emit, previous) = (self.emit, arguments.last().copied());
        let Some(operand) = operand else {
            match kind {
                Optional { bits, default } => arguments.push(emit.int(bits, default)),
                SourceSize => arguments.extend(previous),
                _ => {}
            }
            return Ok(());
        };
        match kind {
            In(bits) | Optional { bits, .. } => arguments.push(self.read_bits(operand, bits)?),
            Hint(bits) => _ = self.read_bits(operand, bits)?,
            OneOf(allowed) => {
                let value = operand.integer()?;
                let is_allowed = allowed.iter().any(|&one| value == one.into());
                ensure!(is_allowed, "expected one of {allowed:?}, not {value}");
                arguments.push(emit.int(32, value));
            }
            UpTo(greatest) => {
                let value = operand.integer()?;
                let is_allowed = (0..=greatest.into()).contains(&value);
                ensure!(is_allowed, "expected a constant from 0 to {greatest}, not {value}");
                arguments.push(emit.int(32, value));
            }
            SourceSize => arguments.push(match *operand {
                Operand::Name(name) | Operand::Not(name)
                    if self.any_register(name)?.ty == Ty::Pred =>
                {
                    let size = previous.expect("the copy's size comes first");
                    size.replace_if(self.read(operand, Ty::Pred)?, 0)
                }
                _ => self.read(operand, Ty::U32)?,
            }),
            VectorIn { bits, len } => self.read_all_bits(operand, bits, len, arguments)?,
            Accumulator(len) => self.read_all_bits(operand, 32, len, arguments)?,
            Address(space) => {
                let pointer = self.address(operand, address_space(space))?;
                arguments.push(pointer.in_space(space::GENERIC));
            }
            Tensor(rank) => {
                let parts = if let Operand::Address(parts) = operand { &parts[..] } else { &[] };
                let [map, coordinates] = parts else {
                    return Err("expected a tensor map and coordinates in brackets".into());
                };
                arguments.push(self.pointer(map, space::GENERIC)?);
                arguments.extend(self.read_vector(coordinates, Ty::S32, rank)?);
            }
            PointerIn { space, bits } => {
                if self.variable_in(operand).is_none() {
                    let (base, _) = operand.base_and_offset().ok_or("expected an address")?;
                    self.register(base, untyped(bits), false)?;
                }
                let pointer = self.pointer(operand, address_space(space))?;
                arguments.push(pointer.in_space(space::GENERIC));
            }
            Sink => {
                ensure!(matches!(operand, Operand::Sink), "the result must be '_'");
            }
            Out(_) | VectorOut { .. } | PointerOut { .. } => {}
        }
        Ok(())
    }

    /// A register of any type with this width, or a constant.
    fn read_bits(&mut self, operand: &Operand<'a>, bits: u32) -> Result<Val<'a>> {
        let is_float = matches!(operand, Operand::Constant(_)) && operand.integer().is_err();
        let ty = match bits {
            32 if is_float => Ty::F32,
            64 if is_float => Ty::F64,
            _ => untyped(bits),
        };
        self.read(operand, ty)
    }

    fn read_all_bits(
        &mut self,
        operand: &Operand<'a>,
        bits: u32,
        len: usize,
        values: &mut Vec<Val<'a>>,
    ) -> Result {
        for element in self.vector(operand, len)? {
            values.push(self.read_bits(&element, bits)?);
        }
        Ok(())
    }

    /// Writes the call's results to the operand, if it is of a kind that takes them.
    fn receive(&mut self, kind: UnitOperand, operand: &Operand<'a>, results: &[Val<'a>]) -> Result {
        match kind {
            UnitOperand::Out(bits) => self.write(operand, untyped(bits), results[0]),
            UnitOperand::VectorOut { bits, .. } => {
                self.write_vector(operand, untyped(bits), results)
            }
            UnitOperand::Accumulator(_) => self.write_vector(operand, Ty::B32, results),
            UnitOperand::PointerOut { space, bits } => {
                let address = results[0].in_space(address_space(space)).address(bits);
                self.write(operand, untyped(bits), address)
            }
            _ => Ok(()),
        }
    }
}
