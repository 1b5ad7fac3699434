//! `__oxide.asm.EFFECTS.CONSTRAINTS.TEXT(outputs…, inputs…)`, whose last two parts are in hex.
//!
//! The function takes the address of each output, and then each input. Each call is replaced where
//! it stands, since an input with the constraint `n` must be seen to be a constant.

use oxide_dialects::llvm::{self, build};
use oxide_ir::{Attr, Builder, Type, Value};

pub(super) fn expand(
    b: &mut Builder,
    effects: &str,
    constraints: &str,
    text: &str,
    arguments: &[Value],
) -> Option<()> {
    let (constraints, text) = (from_hex(constraints)?, from_hex(text)?);
    let flags: &[&'static str] = match effects {
        "volatile" => &["no_unwind", "convergent", "has_side_effects"],
        "convergent" => &["no_unwind", "convergent", "will_return"],
        "pure" => &["no_unwind", "will_return"],
        _ => return None,
    };
    let outputs = constraints.split(|&byte| byte == b',').filter_map(|it| it.strip_prefix(b"="));
    let outputs = outputs.map(register_type).collect::<Option<Vec<_>>>()?;
    let (addresses, inputs) = arguments.split_at_checked(outputs.len())?;
    addresses.iter().all(|address| address.ty(b.ir).is_pointer()).then_some(())?;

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
    for (&address, at) in addresses.iter().zip(0..) {
        let all = call.result(b.ir, 0);
        let value = if addresses.len() == 1 { all } else { build::extract(b, all, &[at]) };
        build::store(value, address, 0).build(b);
    }
    Some(())
}

fn register_type(constraint: &[u8]) -> Option<Type> {
    match constraint {
        b"h" => Some(Type::int(16)),
        b"r" => Some(Type::i32()),
        b"l" => Some(Type::i64()),
        b"f" => Some(Type::f32()),
        b"d" => Some(Type::f64()),
        _ => None,
    }
}

fn from_hex(text: &str) -> Option<Vec<u8>> {
    let byte = |at| u8::from_str_radix(text.get(at..at + 2)?, 16).ok();
    (0..text.len()).step_by(2).map(byte).collect()
}
