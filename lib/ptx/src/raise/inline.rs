//! Inline PTX: a template's operands become registers, and its text a function's body.

use super::emit::Emitter;
use super::scope::{Register, RegisterId, Symbol};
use super::value::Val;
use super::{Raiser, Result, verified};
use crate::syntax::{Locate, Source};
use crate::ty::Ty;
use oxide_dialects::llvm::{self, build};
use oxide_ir::{Diagnostic, Loc, Module, Type, TypeKind, ensure};

/// What one of the template's operands is.
#[derive(Clone, Copy)]
enum Binding {
    Register(Ty),
    /// An input that shares the register of this output.
    Tied(usize),
    Constant(i64),
}

/// A module with one function, `name(inputs) -> result`, that does what a call of LLVM's inline
/// assembly does. Several outputs are a struct. `constants[i]` is input `i`, where that is a
/// constant. Locations are places in the template, as if it were the file `name`.
pub fn read_inline(
    name: &str,
    template: &str,
    constraints: &str,
    inputs: &[Type],
    constants: &[Option<i64>],
    result: Option<Type>,
) -> Result<Module, Diagnostic> {
    let at_start = |message| Diagnostic::error(Loc::file(name, 1, 1), message);
    let outputs = result.map_or(Vec::new(), |ty| llvm::fields(ty).map_or(vec![ty], <[_]>::to_vec));
    let bindings = bind(constraints, outputs.len(), inputs.len(), constants).map_err(at_start)?;
    let text = substitute(template, &bindings).map_err(at_start)?;
    let source = Source::new(name, &text);
    let statements = source.parse_statements()?;

    let emit = Emitter::default();
    let mut raiser = Raiser::new(&emit, &source, None);
    raiser.frame.name = name;
    raiser.locate(0);
    let function = emit.define(build::function(name, build::function_type(inputs, result)));
    let arguments = emit.start_function(function);
    let register = |operand: usize| {
        let operand = if let Binding::Tied(output) = bindings[operand] { output } else { operand };
        let Binding::Register(ty) = bindings[operand] else { return None };
        let id = RegisterId { declarator: usize::MAX - operand, ..RegisterId::default() };
        Some(Register { id, ty, lanes: 1 })
    };
    let mut raise = || {
        for operand in 0..bindings.len() {
            let Some(register) = register(operand) else { continue };
            raiser.scopes.declare(&register_name(operand), Symbol::Register(register)).at(0)?;
            if let Some(input) = operand.checked_sub(outputs.len()) {
                raiser.store(register, to_bits(arguments[input], register.ty).at(0)?);
            }
        }
        emit.enter(emit.new_block(&[]));
        raiser.block(&statements)?;
        let registers = (0..).map_while(register);
        let values =
            outputs.iter().zip(registers).map(|(&ty, one)| from_bits(raiser.load(one), ty));
        let values = values.collect::<Result<Vec<_>>>().at(0)?;
        let value = result.map(|ty| match llvm::fields(ty) {
            Some(_) => emit.aggregate(ty, &values),
            None => values[0],
        });
        raiser.return_values(value.as_slice());
        Ok(())
    };
    raise().map_err(|error| source.diagnose(error))?;
    verified(&emit)
}

fn register_name(operand: usize) -> String {
    format!("%${operand}")
}

fn bind(
    constraints: &str,
    outputs: usize,
    inputs: usize,
    constants: &[Option<i64>],
) -> Result<Vec<Binding>> {
    let codes = constraints.split(',').filter(|code| !code.is_empty() && !code.starts_with('~'));
    let binding = |(operand, code): (usize, &str)| {
        ensure!(
            code.starts_with('=') == (operand < outputs),
            "the constraints do not fit the result"
        );
        let input = operand.checked_sub(outputs);
        Ok(match (code.trim_start_matches(['=', '&']), input) {
            ("b", _) => Binding::Register(Ty::Pred),
            ("c" | "h", _) => Binding::Register(Ty::B16),
            ("r" | "f", _) => Binding::Register(Ty::B32),
            ("l" | "N" | "d", _) => Binding::Register(Ty::B64),
            ("q", _) => Binding::Register(Ty::B128),
            ("n" | "i", Some(input)) => {
                let constant = constants.get(input).copied().flatten();
                Binding::Constant(constant.ok_or(format!("operand {operand} must be a constant"))?)
            }
            (other, _) => {
                let tied = other.parse().ok().filter(|&output| output < outputs && input.is_some());
                Binding::Tied(tied.ok_or(format!("unknown constraint '{code}'"))?)
            }
        })
    };
    let bindings = codes.enumerate().map(binding).collect::<Result<Vec<_>>>()?;
    ensure!(bindings.len() == outputs + inputs, "the constraints do not fit the operands");
    Ok(bindings)
}

fn substitute(template: &str, bindings: &[Binding]) -> Result<String> {
    let (mut text, mut rest) = (String::new(), template);
    while let Some((before, after)) = rest.split_once('$') {
        text += before;
        let reference;
        (reference, rest) = match after.as_bytes().first() {
            Some(b'$') => after.split_at(1),
            Some(b'{') => after[1..].split_once('}').ok_or("a '${' has no end")?,
            _ => after.split_at(after.bytes().take_while(u8::is_ascii_digit).count()),
        };
        let operand = reference.split(':').next().and_then(|number| number.parse().ok());
        text += &match (reference, operand.and_then(|at: usize| Some((at, bindings.get(at)?)))) {
            ("$", _) => "$".into(),
            (":uid", _) => "0".into(),
            (_, Some((_, Binding::Constant(value)))) => value.to_string(),
            (_, Some((operand, _))) => register_name(operand),
            (_, None) => return Err(format!("'${reference}' names no operand")),
        };
    }
    Ok(text + rest)
}

/// The bits in a number or a vector, which must fit in a register of `limit` bits.
fn bits_in(ty: Type, limit: u32) -> Result<u32> {
    let lanes =
        if let TypeKind::Vector { shape, .. } = ty.kind() { shape.iter().product() } else { 1 };
    let bits =
        ty.scalar().bit_width().and_then(|bits| u32::try_from(lanes).ok()?.checked_mul(bits));
    bits.filter(|&bits| bits <= limit)
        .ok_or(format!("'{ty}' does not fit a register of {limit} bits"))
}

fn to_bits(value: Val, register: Ty) -> Result<Val> {
    if value.ty().is_pointer() {
        return Ok(value.address(register.bits()));
    }
    Ok(value.bitcast(Type::int(bits_in(value.ty(), register.bits())?)).width(register.bits()))
}

fn from_bits(bits: Val, ty: Type) -> Result<Val> {
    if ty.is_pointer() {
        return Ok(bits.cast(&llvm::INTTOPTR, ty));
    }
    Ok(bits.width(bits_in(ty, bits.bits())?).bitcast(ty))
}
