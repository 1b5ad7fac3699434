//! Declarations, initialisers and the globals that hold them.

use super::scope::{Addressed, Place, Register, RegisterId, Symbol};
use super::signature::MAX_PARAM_SIZE;
use super::value::Val;
use super::{Raiser, Result, instruction};
use crate::declaration::Declared;
use crate::syntax::{Constant, Operand};
use crate::ty::Ty;
use crate::{Relocation, Variable, space};
use oxide_dialects::llvm::{self, build};
use oxide_ir::{Attr, Type, ensure};

/// The most variables outside registers that one parameterised name declares.
const MAX_RUN: u64 = 1024;
/// How many bytes of zeros a module's initialisers may skip over, all told.
const MAX_GAPS: usize = 1 << 26;
const CONST_SIZE: usize = 64 << 10;

impl<'a> Raiser<'a> {
    pub(super) fn declare(&mut self, declared: &Declared<'a>) -> Result {
        let &Declared { declarator, ty, lanes, space, .. } = declared;
        self.locate(declarator.at);
        let is_per_thread = matches!(space, "reg" | "local" | "param");
        ensure!(!is_per_thread || !self.scopes.is_module(), "a .{space} must be in a function");
        let id = RegisterId { declarator: declarator.at, ..RegisterId::default() };
        match (space, declarator.count) {
            ("reg", None) => {
                self.scopes.declare(declarator.name, Symbol::Register(Register { id, ty, lanes }))
            }
            ("reg", Some(count)) => {
                self.scopes.declare_run(declarator.name, count, Register { id, ty, lanes })
            }
            (_, None) => self.declare_in_memory(declarator.name, declared),
            (_, Some(count)) => {
                ensure!(count <= MAX_RUN, "a name stands for at most {MAX_RUN} .{space} variables");
                let name = |index| format!("{}{index}", declarator.name);
                (0..count).try_for_each(|index| self.declare_in_memory(&name(index), declared))
            }
        }
    }

    fn declare_in_memory(&mut self, name: &str, declared: &Declared<'a>) -> Result {
        let &Declared { size, align, is_extern, is_managed, .. } = declared;
        let space = instruction::space_of(declared.space).expect("only .reg is no address space");
        let is_dynamic = is_extern && space == space::SHARED && size == 0;
        ensure!(size > 0 || is_extern && space != space::PARAM, "'{name}' needs a size");
        let symbol = |place| {
            Symbol::Variable(Addressed { place, space, stride: declared.stride(), is_param: false })
        };
        match space {
            space::PARAM => {
                ensure!(size <= MAX_PARAM_SIZE, "a .param holds at most {MAX_PARAM_SIZE} bytes");
                return self.scopes.declare(name, Symbol::Param(self.param(declared)));
            }
            space::LOCAL => {
                return self.scopes.declare(name, symbol(Place::Pointer(self.local(size, align))));
            }
            _ if is_extern
                && matches!(self.scopes.get(name), Some(Symbol::Variable(old)) if old.space == space) =>
            {
                return Ok(());
            }
            _ if is_extern && space != space::SHARED => {
                return self.scopes.declare(name, symbol(Place::Undefined));
            }
            _ => {}
        }
        let index = self.variables.len();
        self.scopes.declare(name, symbol(Place::Global(index)))?;
        // No name in PTX has a dot, so these clash with none.
        let name = if self.scopes.is_module() {
            name.into()
        } else {
            format!("{}.{name}.{index}", self.frame.name)
        };
        self.spaces.insert(String::clone(&name), space);
        let (bytes, relocations) = (Vec::new(), Vec::new());
        self.variables.push(Variable {
            name,
            space,
            size,
            align,
            is_dynamic,
            is_managed,
            bytes,
            relocations,
        });
        if space == space::CONST {
            self.const_size = self.const_size.next_multiple_of(align) + size;
            ensure!(
                self.const_size <= CONST_SIZE,
                ".const variables take more than {CONST_SIZE} bytes"
            );
        }
        if let Some(initializer) = &declared.declarator.initializer {
            let mut dimensions = declared.dimensions.clone();
            dimensions.extend((declared.lanes > 1).then_some(declared.lanes));
            self.initialize(initializer, declared.ty, &dimensions, 0)?;
        }
        self.define_global(&self.variables[index]);
        Ok(())
    }

    /// Gives the part at `offset` of the newest variable its value.
    fn initialize(
        &mut self,
        value: &Operand<'a>,
        ty: Ty,
        dimensions: &[usize],
        offset: usize,
    ) -> Result {
        let Some((&count, inner)) = dimensions.split_first() else {
            return self.initialize_scalar(value, ty, offset);
        };
        let Operand::Vector(items) = value else { return Err("expected a list in braces".into()) };
        ensure!(items.len() <= count, "{} values initialise {count} elements", items.len());
        let stride = ty.size() * inner.iter().product::<usize>();
        let mut items = items.iter().enumerate();
        items.try_for_each(|(at, item)| self.initialize(item, ty, inner, offset + at * stride))
    }

    fn initialize_scalar(&mut self, value: &Operand<'a>, ty: Ty, offset: usize) -> Result {
        let (bits, relocation) = match *value {
            Operand::Constant(Constant::Double(value)) if ty == Ty::B32 => {
                (Constant::Double(value).encode(Ty::F32)?, None)
            }
            Operand::Constant(constant) => (constant.encode(ty)?, None),
            Operand::Byte(byte, ref address) => {
                (0, Some(self.relocation(address, offset, byte..byte + 1)?))
            }
            _ => {
                ensure!(
                    matches!(ty.size(), 4 | 8) && !ty.is_float(),
                    "a {ty} cannot hold an address"
                );
                (0, Some(self.relocation(value, offset, 0..ty.size())?))
            }
        };
        let variable = self.variables.last_mut().expect("the variable is declared");
        self.initialized += offset + ty.size() - variable.bytes.len();
        let limit = MAX_GAPS + 8 * self.source.len();
        ensure!(self.initialized <= limit, "the initialiser leaves too large gaps");
        variable.bytes.resize(offset, 0);
        variable.bytes.extend(&bits.to_le_bytes()[..ty.size()]);
        // A packed struct spells a pointer as eight masks, which are one relocation again.
        match (variable.relocations.last_mut(), relocation) {
            (Some(last), Some(next)) if continues(last, &next) => last.bytes.end = next.bytes.end,
            (_, next) => variable.relocations.extend(next),
        }
        Ok(())
    }

    fn relocation(
        &self,
        address: &Operand,
        offset: usize,
        bytes: std::ops::Range<usize>,
    ) -> Result<Relocation> {
        let (name, addend, generic) = match (address, address.base_and_offset()) {
            (&Operand::Generic(name, addend), _) => (name, addend, true),
            (_, Some((name, addend))) if name.selector.is_none() => (name.text, addend, false),
            _ => return Err("expected a constant or an address".into()),
        };
        let (symbol, generic) = match self.scopes.find(name)? {
            Symbol::Function(name) => (self.function_symbol(name)?.into(), generic),
            Symbol::Variable(Addressed { place: Place::Global(index), space, .. })
                if space != space::SHARED =>
            {
                let is_implied =
                    space == space::GLOBAL && self.header.is_some_and(|header| header.version < 31);
                (self.variables[index].name.clone(), generic || is_implied)
            }
            Symbol::Variable(Addressed { place: Place::Undefined, space, .. })
                if self.spaces.get(name) == Some(&space) =>
            {
                (name.into(), generic)
            }
            _ => {
                return Err(format!(
                    "'{name}' is no function or .global or .const variable of this module"
                ));
            }
        };
        Ok(Relocation { offset, symbol, addend, generic, bytes })
    }

    pub(super) fn define_global(&self, variable: &Variable) {
        let emit = self.emit;
        let bytes = |count: usize| Type::array(count as u64, Type::i8());
        let linkage = if variable.is_dynamic { "external" } else { "internal" };
        let global =
            build::global(&variable.name, bytes(variable.size), linkage, variable.align as u64)
                .attr("addr_space", Attr::i32(variable.space as i32));
        if variable.space == space::SHARED {
            emit.define(global);
            return;
        }
        if variable.bytes.len() == variable.size && variable.relocations.is_empty() {
            emit.define(global.attr("value", Attr::string(&variable.bytes[..])));
            return;
        }
        let global = emit.define(global);
        let region = global.region(&emit.module.borrow().ir, 0);
        let block = region.add_block(&mut emit.module.borrow_mut().ir, &[]);
        let ty = emit.within(block, || {
            let (mut parts, mut start) = (Vec::new(), 0);
            for relocation in variable.relocations.iter().map(Some).chain([None]) {
                let run =
                    &variable.bytes[start..relocation.map_or(variable.bytes.len(), |r| r.offset)];
                if !run.is_empty() {
                    parts.push(
                        emit.with(|b| build::constant(b, Attr::string(run), bytes(run.len()))),
                    );
                }
                if let Some(relocation) = relocation {
                    parts.push(self.relocated(relocation));
                    start = relocation.offset + relocation.bytes.len();
                }
            }
            let zeros = variable.size - variable.bytes.len();
            parts.extend((zeros > 0).then(|| emit.zero(bytes(zeros))));
            let value = if let [only] = parts[..] { only } else { emit.structure(&parts, true) };
            emit.op(llvm::RETURN.with([value.raw]));
            value.ty()
        });
        global.set_attr(&mut emit.module.borrow_mut().ir, "global_type", ty);
    }

    fn relocated(&self, Relocation { symbol, addend, generic, bytes, .. }: &Relocation) -> Val<'a> {
        let pointer = self
            .emit
            .address_of(symbol, self.spaces.get(symbol).copied().unwrap_or(space::GENERIC));
        let pointer =
            if *generic { pointer.in_space(space::GENERIC) } else { pointer }.offset(*addend);
        match *bytes == (0..8) {
            true => pointer,
            false => pointer.address(64).field(8 * bytes.start as u32, 8 * bytes.len() as u32),
        }
    }

    /// Checks the shared variables that the current function names itself.
    pub(super) fn check_shared_size(&self) -> Result {
        let named = self.frame.variables.iter().map(|&index| &self.variables[index]);
        let shared =
            named.filter(|v| v.space == space::SHARED && v.name != super::special::RESERVED_SHARED);
        let size: usize = shared.map(|variable| variable.size).sum();
        let is_specific = self.header.is_some_and(|header| header.is_architecture_specific);
        let limit = if is_specific { 227 << 10 } else { 48 << 10 };
        ensure!(
            size <= limit,
            "'{}' has {size} bytes of static shared memory; the most is {limit}",
            self.frame.name
        );
        Ok(())
    }
}

fn continues(last: &Relocation, next: &Relocation) -> bool {
    (&last.symbol, last.addend, last.generic) == (&next.symbol, next.addend, next.generic)
        && last.bytes.end == next.bytes.start
        && last.offset + last.bytes.len() == next.offset
}
