//! `__oxide.ptx.EFFECTS.TEXT(arguments…) -> result`: one of `oxide_device`'s instructions.
//!
//! ```text
//! llvm.call @"__oxide.ptx.pure.add.rz.f32 $0, $1, $2;"(%a, %b)
//!     ──▶    llvm.inline_asm "add.rz.f32 $0, $1, $2;", "=f,f,f" %a, %b
//! ```
//!
//! It is inline PTX whose constraints follow from the function's type, so that a declaration is one
//! line and needs no procedural macro. `$0` is the result and `$1` the first argument.
//!
//! | Operand | Is |
//! |---|---|
//! | `${1:n}` | a constant |
//! | `${1:shared}`, `${1:global}` | a pointer, as an address in that space |
//! | `${1:4f}` | a vector of four `f` registers, loaded from the array that the argument points to |
//! | `${1:=4f}`, `${1:+4f}` | one that is stored there, or loaded and then stored |
//! | `${1:+*f}` | the same, whose length is the next argument |

use super::assembly::{REGISTERS, emit, register_type};
use crate::llvm_ir::{Emit, space};
use oxide_dialects::llvm::{self, build};
use oxide_ir::{Builder, Type, Value, Values};

/// An operand of the assembly, with its constraint.
enum Operand {
    /// The function's result, or else a value for this address.
    Output(char, Option<Value>),
    Input(char, Value),
    /// The value that the output with this index starts with.
    Tied(usize, Value),
}

/// The template, in pieces that each end with the index of an operand.
#[derive(Default)]
struct Template {
    operands: Vec<Operand>,
    pieces: Vec<(String, usize)>,
    tail: String,
}

pub(super) fn expand(
    b: &mut Builder,
    effects: &str,
    text: &str,
    arguments: &[Value],
    result: Option<Type>,
) -> Option<Values> {
    let (mut template, mut rest) = (Template::default(), text);
    while let Some((plain, after)) = rest.split_once('$') {
        template.tail += plain;
        let reference;
        (reference, rest) = match after.strip_prefix('{') {
            Some(inside) => inside.split_once('}')?,
            None => after.split_at(after.bytes().take_while(u8::is_ascii_digit).count()),
        };
        let (number, form) = reference.split_once(':').unwrap_or((reference, ""));
        match number.parse::<usize>().ok()?.checked_sub(1) {
            Some(at) => template.add_argument(b, form, arguments.get(at..)?)?,
            None => template.add(Operand::Output(register_of(result?)?, None)),
        }
    }
    template.tail += rest;
    let results = template.emit(b, effects)?;
    match (&results[..], result) {
        (&[bits], Some(ty)) if ty.is_pointer() => {
            Some(Values::from_slice(&[b.cast(&llvm::INTTOPTR, bits, ty)]))
        }
        ([], None) | ([_], Some(_)) => Some(results),
        _ => None,
    }
}

fn register_of(ty: Type) -> Option<char> {
    let ty = if ty.is_pointer() { Type::i64() } else { ty };
    REGISTERS.chars().find(|&register| register_type(register) == Some(ty))
}

impl Template {
    fn add(&mut self, operand: Operand) {
        self.pieces.push((std::mem::take(&mut self.tail), self.operands.len()));
        self.operands.push(operand);
    }

    /// Adds the first of `arguments`.
    fn add_argument(&mut self, b: &mut Builder, form: &str, arguments: &[Value]) -> Option<()> {
        let value = *arguments.first()?;
        let ty = value.ty(b.ir);
        let (register, value) = match form {
            "" => (register_of(ty)?, value),
            "n" => {
                self.tail += &llvm::integer_constant(b.ir, value)?.as_i64()?.to_string();
                return Some(());
            }
            _ if !ty.is_pointer() => return None,
            "global" => ('l', b.cast(&llvm::ADDRSPACECAST, value, Type::pointer(space::GLOBAL))),
            "shared" => {
                let shared = b.cast(&llvm::ADDRSPACECAST, value, Type::pointer(space::SHARED));
                ('r', b.cast(&llvm::PTRTOINT, shared, Type::i32()))
            }
            _ => return self.add_vector(b, form, arguments),
        };
        self.add(Operand::Input(register, value));
        Some(())
    }

    fn add_vector(&mut self, b: &mut Builder, form: &str, arguments: &[Value]) -> Option<()> {
        let register = form.chars().next_back()?;
        let ty = register_type(register)?;
        let len = match form.strip_suffix(register)?.trim_start_matches(['=', '+']) {
            "*" => llvm::integer_constant(b.ir, *arguments.get(1)?)?.as_i64()?,
            digits => digits.parse().ok()?,
        };
        // No instruction has more than a thread's registers.
        (1..256).contains(&len).then_some(())?;
        let bytes = i64::from(ty.bit_width()? / 8);
        for at in 0..len {
            self.tail += if at == 0 { "{" } else { ", " };
            let address = build::byte_offset(b, arguments[0], at * bytes, 0);
            let mut load = || build::load(ty, address, 0).value(b);
            if form.starts_with(['=', '+']) {
                self.add(Operand::Output(register, Some(address)));
            } else {
                self.add(Operand::Input(register, load()));
            }
            if form.starts_with('+') {
                self.operands.push(Operand::Tied(self.operands.len() - 1, load()));
            }
        }
        self.tail.push('}');
        Some(())
    }

    fn emit(self, b: &mut Builder, effects: &str) -> Option<Values> {
        // LLVM numbers the outputs first.
        let mut order = Vec::from_iter(0..self.operands.len());
        order.sort_by_key(|&at| !matches!(self.operands[at], Operand::Output(..)));
        let number = |at| order.iter().position(|&it| it == at).unwrap_or_default();
        let (mut constraints, mut addresses, mut inputs) = (Vec::new(), Vec::new(), Vec::new());
        for &at in &order {
            match self.operands[at] {
                Operand::Output(register, address) => {
                    constraints.push(format!("={register}"));
                    addresses.push(address);
                }
                Operand::Input(register, value) => {
                    constraints.push(register.to_string());
                    inputs.push(value);
                }
                Operand::Tied(output, value) => {
                    constraints.push(number(output).to_string());
                    inputs.push(value);
                }
            }
        }
        constraints.extend((effects == "volatile").then(|| "~{memory}".to_owned()));
        let pieces = self.pieces.iter().map(|(text, at)| format!("{text}${}", number(*at)));
        let text = String::from_iter(pieces) + &self.tail;
        let outputs = emit(b, effects, &constraints.join(","), &text, &inputs)?;
        let mut results = Values::new();
        for (value, address) in outputs.into_iter().zip(addresses) {
            match address {
                Some(address) => _ = build::store(value, address, 0).build(b),
                None => results.push(value),
            }
        }
        Some(results)
    }
}
