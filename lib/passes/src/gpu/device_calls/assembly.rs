//! `__oxide.asm.EFFECTS.CONSTRAINTS.TEXT(outputs…, inputs…)`, whose last two parts are in hex.
//!
//! The function takes the address of each output, and then each input. Each call is replaced where
//! it stands, since an input with the constraint `n` must be seen to be a constant. One with the
//! constraint `C` is the address of a constant C string, which becomes part of the text.

use crate::gpu::initializer::Image;
use crate::llvm_ir::{Emit, Symbols, reference};
use oxide_dialects::llvm::{self, build, layout};
use oxide_ir::{Attr, Builder, Ir, Type, Value, Values};

/// The constraints that stand for a register.
pub(super) const REGISTERS: &str = "bhrlqfd";

pub(super) fn expand(
    b: &mut Builder,
    symbols: &Symbols,
    [effects, constraints, text]: [&str; 3],
    arguments: &[Value],
) -> Option<()> {
    let (constraints, mut text) = (from_hex(constraints)?, from_hex(text)?);
    let mut constraints = Vec::from_iter(constraints.split(','));
    let outputs = constraints.iter().filter(|it| it.starts_with('=')).count();
    let mut arguments = arguments.to_vec();
    for (at, (constraint, argument)) in constraints.iter_mut().zip(&mut arguments).enumerate() {
        if *constraint == "C" {
            let string = constant_string(b.ir, symbols, *argument)?.replace('$', "$$");
            text = text.replace(&format!("${{{at}}}"), &string);
            // It stays as an unused operand, so that the others keep their numbers.
            (*constraint, *argument) = ("n", b.i32(0));
        }
    }
    let (addresses, inputs) = arguments.split_at_checked(outputs)?;
    addresses.iter().all(|address| address.ty(b.ir).is_pointer()).then_some(())?;
    let values = emit(b, effects, &constraints.join(","), &text, inputs)?;
    for (value, &address) in values.into_iter().zip(addresses) {
        build::store(value, address, 0).build(b);
    }
    Some(())
}

/// Builds the assembly, and gives its outputs.
pub(super) fn emit(
    b: &mut Builder,
    effects: &str,
    constraints: &str,
    text: &str,
    inputs: &[Value],
) -> Option<Values> {
    let flags: &[&'static str] = match effects {
        "volatile" => &["no_unwind", "convergent", "has_side_effects"],
        "convergent" => &["no_unwind", "convergent", "will_return"],
        "pure" => &["no_unwind", "will_return"],
        _ => return None,
    };
    let outputs = constraints.split(',').filter_map(|it| it.strip_prefix('='));
    let outputs = outputs.map(|it| register_type(it.parse().ok()?)).collect::<Option<Vec<_>>>()?;
    let count = outputs.len() as i64;
    let mut call = llvm::INLINE_ASM
        .with(inputs.iter().copied())
        .attr("asm_string", Attr::string(text))
        .attr("constraints", Attr::string(constraints))
        .results(match outputs[..] {
            [] | [_] => outputs.first().copied(),
            _ => Some(Type::structure(outputs, false)),
        });
    if effects != "volatile" {
        call = call.attr("memory_effects", build::no_memory_effects());
    }
    let call = flags.iter().fold(call, |call, &flag| call.attr(flag, Attr::unit())).build(b);
    let output = |at| {
        let all = call.result(b.ir, 0);
        if count == 1 { all } else { build::extract(b, all, &[at]) }
    };
    Some((0..count).map(output).collect())
}

pub(super) fn register_type(constraint: char) -> Option<Type> {
    Some(match constraint {
        'b' => Type::i1(),
        'h' => Type::int(16),
        'r' => Type::i32(),
        'l' => Type::i64(),
        'q' => Type::int(128),
        'f' => Type::f32(),
        'd' => Type::f64(),
        _ => return None,
    })
}

/// The text at a constant address, up to a NUL or the end of its variable.
fn constant_string(ir: &Ir, symbols: &Symbols, address: Value) -> Option<String> {
    let (mut op, mut offset) = (address.op()?, 0);
    if op.is(ir, &llvm::GETELEMENTPTR) {
        offset = usize::try_from(layout::constant_offset(ir, op)?).ok()?;
        op = op.operand(ir, 0).op()?;
    }
    let global = symbols.get(reference(ir, op)?.1).filter(|it| it.is(ir, &llvm::GLOBAL))?;
    let bytes = Image::of(ir, global).ok()?.bytes.into_iter().skip(offset);
    String::from_utf8(bytes.take_while(|&byte| byte != 0).collect()).ok()
}

pub(super) fn from_hex(text: &str) -> Option<String> {
    let byte = |at| u8::from_str_radix(text.get(at..at + 2)?, 16).ok();
    String::from_utf8((0..text.len()).step_by(2).map(byte).collect::<Option<_>>()?).ok()
}
