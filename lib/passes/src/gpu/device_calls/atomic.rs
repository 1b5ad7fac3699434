//! `__oxide.atomic.OPERATION.TYPE(pointer, values…, ordering, scope)`.
//!
//! An op's ordering and scope must be constants, and those arguments become constants only once the
//! call is inlined. So the body is a switch over all of them, which then folds.

use crate::gpu::atomics::{failure_ordering, with_scope};
use crate::llvm_ir::Emit;
use oxide_dialects::llvm::{self, build};
use oxide_ir::{Attr, Builder, Edge, Type, Value, Values};

/// By the codes that `oxide_device::atomic` passes. The last of each is the strongest.
const ORDERINGS: [(i32, &str); 5] =
    [(0, "monotonic"), (1, "acquire"), (2, "release"), (3, "acq_rel"), (7, "seq_cst")];
const SCOPES: [Option<&str>; 3] = [Some("block"), Some("device"), None];

pub(super) fn define(
    b: &mut Builder,
    operation: &str,
    rust_type: &str,
    arguments: &[Value],
    results: &[Type],
) -> Option<()> {
    let ty = match rust_type {
        "f16" => Type::f16(),
        "bf16" => Type::bf16(),
        "f32" => Type::f32(),
        "f64" => Type::f64(),
        "u32" | "i32" => Type::i32(),
        "u64" | "i64" => Type::i64(),
        _ => return None,
    };
    let (count, operation) = match (operation, &rust_type[..1]) {
        ("load", _) => (0, operation),
        ("compare_swap", "u" | "i") => (2, operation),
        ("swap", _) => (1, "xchg"),
        ("add", "f" | "b") => (1, "fadd"),
        ("sub", "f" | "b") => (1, "fsub"),
        ("min", "u") => (1, "umin"),
        ("max", "u") => (1, "umax"),
        ("and", "u" | "i") => (1, "_and"),
        ("or", "u" | "i") => (1, "_or"),
        ("xor", "u" | "i") => (1, "_xor"),
        ("store", _) | ("add" | "sub" | "min" | "max", "u" | "i") => (1, operation),
        _ => return None,
    };
    // Stable Rust has no floats of 16 bits, so those are passed as their bits.
    let passed = if rust_type.ends_with("16") { Type::int(16) } else { ty };
    let wanted = [&[Type::ptr()], &vec![passed; count][..], &[Type::i32(); 2]].concat();
    let is_fit = arguments.iter().map(|it| it.ty(b.ir)).eq(wanted)
        && results == (operation != "store").then_some(passed).as_slice();
    let (operands, &[ordering, scope]) = arguments.split_last_chunk().filter(|_| is_fit)?;
    let mut operands = operands.to_vec();
    for value in operands.iter_mut().skip(1).filter(|_| passed != ty) {
        *value = b.with_bits(ty, *value);
    }

    let shifted = b.with_constant(&llvm::SHL, ordering, 2);
    let (entry, case) = (b.block(), b.binary(&llvm::OR, shifted, scope));
    let (mut cases, mut edges) = (Vec::new(), Vec::new());
    for (code, ordering) in ORDERINGS {
        for (number, scope) in (0..).zip(SCOPES) {
            let block = b.new_block(&[]);
            b.set_at_end(block);
            let old = access(b, operation, ty, &operands, ordering, scope);
            let old = old.map(|old| if passed == ty { old } else { b.bits_of(old) });
            b.ret(old);
            cases.push(Attr::i32(code << 2 | number));
            edges.push(Edge { block, operands: Values::new() });
        }
    }
    cases.pop();
    edges.rotate_right(1);
    b.set_at_end(entry);
    build::switch(case, &cases, &edges).build(b);
    Some(())
}

/// Gives the old value, unless the operation is a store.
fn access(
    b: &mut Builder,
    operation: &str,
    ty: Type,
    operands: &[Value],
    ordering: &str,
    scope: Option<&str>,
) -> Option<Value> {
    let align = u64::from(ty.bit_width()? / 8);
    let unless =
        |banned| if ["acq_rel", banned].contains(&ordering) { "seq_cst" } else { ordering };
    let all = operands.iter().copied();
    let new = match operation {
        "load" => build::load(ty, operands[0], align).case("ordering", unless("release")),
        "store" => {
            build::store(operands[1], operands[0], align).case("ordering", unless("acquire"))
        }
        "compare_swap" => (llvm::CMPXCHG.with(all).case("success_ordering", ordering))
            .case("failure_ordering", failure_ordering(ordering)),
        update => llvm::ATOMICRMW.with(all).case("bin_op", update).case("ordering", ordering),
    };
    let result = *with_scope(new, scope).build(b).results(b.ir).first()?;
    Some(if operation == "compare_swap" { build::extract(b, result, &[0]) } else { result })
}
