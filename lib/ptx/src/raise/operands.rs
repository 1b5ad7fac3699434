//! Reading and writing operands. Every value is the integer that holds its bits.

use super::instruction::Inst;
use super::scope::{Addressed, Place, Register, Symbol};
use super::value::Val;
use super::{Raiser, Result, special};
use crate::space;
use crate::syntax::{Name, Operand};
use crate::ty::Ty;
use oxide_ir::ensure;

/// What a register holds before it is written. As a float or an address it is absurd.
pub(super) const UNSET: i128 = i128::from_le_bytes([0xcd; 16]);

/// Registers.
impl<'a> Raiser<'a> {
    /// A scalar or vector register, or the lane that the selector names.
    pub(super) fn any_register(&self, Name { text, selector }: Name) -> Result<Register> {
        let register = match self.scopes.find(text) {
            Ok(Symbol::Register(register)) => register,
            Ok(_) => return Err(format!("'{text}' is not a register")),
            Err(_) if special::exists(text) => return Err(format!("only mov and cvt read {text}")),
            Err(undeclared) => return Err(undeclared),
        };
        let Some(selector) = selector else { return Ok(register) };
        let lane = lane_of(selector).filter(|&lane| register.lanes > lane.max(1));
        lane.map(|lane| register.lane(lane)).ok_or_else(|| format!("'{text}' has no .{selector}"))
    }

    /// A scalar register that suits `ty`.
    pub(super) fn register(&self, name: Name, ty: Ty, wider: bool) -> Result<Register> {
        let (register, text) = (self.any_register(name)?, name.text);
        ensure!(register.lanes == 1, "'{text}' is a vector");
        ensure!(ty.accepts(register.ty, wider), "'{text}' is a {}, not a {ty}", register.ty);
        Ok(register)
    }

    fn slot(&mut self, register: Register) -> Val<'a> {
        let emit = self.emit;
        *self.frame.slots.entry(register.id).or_insert_with(|| {
            let slot = emit.slot(register.ty.ir(), 0);
            emit.in_entry(|| slot.store(emit.int(register.ty.bits(), UNSET), 0));
            slot
        })
    }

    pub(super) fn load(&mut self, register: Register) -> Val<'a> {
        self.check_accumulator(register);
        self.slot(register).load(register.ty.ir(), 0)
    }

    pub(super) fn store(&mut self, register: Register, value: Val<'a>) {
        self.frame.any_nan.remove(&register.id);
        self.clear_accumulator(register);
        self.slot(register).store(value, 0);
    }
}

/// Scalars and vectors.
impl<'a> Raiser<'a> {
    /// A register, `!p`, a register plus a constant, or a constant.
    pub(super) fn read(&mut self, operand: &Operand<'a>, ty: Ty) -> Result<Val<'a>> {
        self.read_from(operand, ty, false)
    }

    /// As [`Raiser::read`]. If `wider`, this may take the low bits of a wider register.
    pub(super) fn read_from(
        &mut self,
        operand: &Operand<'a>,
        ty: Ty,
        wider: bool,
    ) -> Result<Val<'a>> {
        let mut load = |name| Ok(self.load(self.register(name, ty, wider)?).width(ty.bits()));
        match *operand {
            Operand::Name(name) => load(name),
            Operand::Not(name) if ty == Ty::Pred => load(name).map(|value: Val| !value),
            Operand::Offset(name, offset) if ty != Ty::Pred && !ty.is_float() => {
                load(name).map(|value| value + offset)
            }
            Operand::Constant(constant) => Ok(self.emit.int(ty.bits(), constant.encode(ty)?)),
            _ => Err(format!("expected a {ty} register or constant")),
        }
    }

    /// Writes a register, or nothing for `_`.
    pub(super) fn write(&mut self, operand: &Operand<'a>, ty: Ty, value: Val<'a>) -> Result {
        self.write_to(operand, ty, value, false)
    }

    /// As [`Raiser::write`]. If `wider`, this may extend the value to a wider register.
    pub(super) fn write_to(
        &mut self,
        operand: &Operand<'a>,
        ty: Ty,
        value: Val<'a>,
        wider: bool,
    ) -> Result {
        match *operand {
            Operand::Sink => {}
            Operand::Name(name) => {
                let register = self.register(name, ty, wider)?;
                self.store(register, value.resize(register.ty.bits(), ty.is_signed()));
            }
            _ => return Err(format!("expected a {ty} register to write")),
        }
        Ok(())
    }

    /// Writes a predicate, if the instruction has one after `|`.
    pub(super) fn write_predicate(
        &mut self,
        operand: Option<&Operand<'a>>,
        value: Val<'a>,
    ) -> Result {
        operand.map_or(Ok(()), |operand| self.write(operand, Ty::Pred, value))
    }

    /// The destination, and the values of the sources that follow it.
    pub(super) fn sources<const N: usize>(
        &mut self,
        inst: &Inst<'a>,
        types: [Ty; N],
    ) -> Result<(&'a Operand<'a>, [Val<'a>; N])> {
        ensure!(inst.operands.len() == N + 1, "{}", inst.wrong_count(N + 1));
        let values =
            inst.operands[1..].iter().zip(types).map(|(operand, ty)| self.read(operand, ty));
        let values = values.collect::<Result<Vec<_>>>()?;
        Ok((&inst.operands[0], std::array::from_fn(|index| values[index])))
    }

    /// The elements of `{a, b}` or of a vector register. Any other operand is its only element.
    pub(super) fn elements(&self, operand: &Operand<'a>) -> Vec<Operand<'a>> {
        let (text, lanes) = match *operand {
            Operand::Vector(ref elements) => return elements.clone(),
            Operand::Name(Name { text, selector: None }) => match self.scopes.get(text) {
                Some(Symbol::Register(register)) => (text, register.lanes),
                None if special::is_vector(text) => (text, 4),
                _ => (text, 1),
            },
            _ => ("", 1),
        };
        let lane = |&selector| Operand::Name(Name { text, selector: Some(selector) });
        if lanes == 1 { vec![operand.clone()] } else { LANES[..lanes].iter().map(lane).collect() }
    }

    /// The [`Raiser::elements`], of which there must be `count`.
    pub(super) fn vector(&self, operand: &Operand<'a>, count: usize) -> Result<Vec<Operand<'a>>> {
        let elements = self.elements(operand);
        ensure!(elements.len() == count, "expected {count} elements, not {}", elements.len());
        Ok(elements)
    }

    pub(super) fn read_vector(
        &mut self,
        operand: &Operand<'a>,
        ty: Ty,
        count: usize,
    ) -> Result<Vec<Val<'a>>> {
        self.vector(operand, count)?.iter().map(|element| self.read(element, ty)).collect()
    }

    pub(super) fn write_vector(
        &mut self,
        operand: &Operand<'a>,
        ty: Ty,
        values: &[Val<'a>],
    ) -> Result {
        let elements = self.vector(operand, values.len())?;
        elements.iter().zip(values).try_for_each(|(element, &value)| self.write(element, ty, value))
    }
}

/// Addresses.
impl<'a> Raiser<'a> {
    /// The pointer into `space` that `[a + 4]` or `array[i]` gives.
    pub(super) fn address(&mut self, operand: &Operand<'a>, space: u32) -> Result<Val<'a>> {
        match operand {
            Operand::Address(parts) if parts.len() == 1 => self.pointer(&parts[0], space),
            Operand::Element(..) => self.pointer(operand, space),
            _ => Err("expected an address in brackets".into()),
        }
    }

    /// The pointer into `space` that the inside of an address gives.
    pub(super) fn pointer(&mut self, operand: &Operand<'a>, space: u32) -> Result<Val<'a>> {
        if let Some((name, variable)) = self.variable_in(operand) {
            let is_within = variable.space == space
                || space == space::CLUSTER && variable.space == space::SHARED
                || space == space::GENERIC && !variable.is_param;
            ensure!(is_within, "'{name}' is in another state space");
            return Ok(self.variable_address(operand, space == space::GENERIC)?.pointer(space));
        }
        if let Ok(address) = operand.integer() {
            ensure!(space == space::LOCAL, "only a .local address can be a constant");
            return Ok(self.emit.int(64, address).pointer(space));
        }
        let (base, offset) = operand.base_and_offset().ok_or("expected an address")?;
        let address = self.integer_register(base)?;
        let is_long = matches!(space, space::GENERIC | space::GLOBAL);
        ensure!(address.bits() == 64 || !is_long, "'{}' is too narrow for an address", base.text);
        let address = address.width(address.bits().max(32));
        Ok(if offset == 0 { address } else { address + offset }.pointer(space))
    }

    /// An integer register of any width.
    pub(super) fn integer_register(&mut self, name: Name) -> Result<Val<'a>> {
        let register = self.register(name, Ty::U8, true)?;
        ensure!(register.ty.bits() <= 64, "'{}' is too wide for an address", name.text);
        Ok(self.load(register))
    }

    /// The variable in `a`, `a + 4` or `a[i]`.
    pub(super) fn variable_in(&self, operand: &Operand<'a>) -> Option<(&'a str, Addressed<'a>)> {
        let name = match *operand {
            Operand::Element(name, _) => name,
            _ => operand.base_and_offset().filter(|(name, _)| name.selector.is_none())?.0.text,
        };
        match self.scopes.get(name)? {
            Symbol::Variable(variable) => Some((name, variable)),
            _ => None,
        }
    }

    /// The 64-bit address of `a`, `a + 4` or `a[i]`: `generic`, or else in the variable's space.
    pub(super) fn variable_address(
        &mut self,
        operand: &Operand<'a>,
        generic: bool,
    ) -> Result<Val<'a>> {
        let (name, variable) = self.variable_in(operand).ok_or("expected a variable")?;
        let pointer = match variable.place {
            Place::Pointer(pointer) => pointer,
            Place::Global(index) => {
                self.frame.variables.insert(index);
                self.emit.address_of(&self.variables[index].name, variable.space)
            }
            Place::Undefined if self.spaces.get(name) == Some(&variable.space) => {
                self.emit.address_of(name, variable.space)
            }
            Place::Undefined => return Err(format!("'{name}' is declared but never defined")),
        };
        let address = if generic { pointer.in_space(space::GENERIC) } else { pointer }.address(64);
        let Operand::Element(_, index) = operand else {
            return Ok(if let Operand::Offset(_, by) = *operand { address + by } else { address });
        };
        let index = match index.base_and_offset() {
            Some((base, offset)) => self.integer_register(base)?.resize(64, true) + offset,
            None => self.emit.int(64, index.integer()?),
        };
        Ok(address + index * variable.stride as u64)
    }
}

const LANES: [&str; 4] = ["x", "y", "z", "w"];

pub(super) fn lane_of(selector: &str) -> Option<usize> {
    let lanes = LANES.iter().zip(["r", "g", "b", "a"]);
    lanes.into_iter().position(|(&axis, colour)| selector == axis || selector == colour)
}
