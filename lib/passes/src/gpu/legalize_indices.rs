//! `legalize-indices`: keeps NVPTX from moving an addition out of an index that may wrap.
//!
//! ```text
//! p[sext(x + 1)]           ──▶    p[sext(freeze(x + 1))]
//! p[sext(x +nsw 1)]        ──▶    p[sext(freeze(x)) + 1]
//! p[zext(trunc(y + 1))]    ──▶    p[zext(freeze(trunc(y + 1)))]
//! ```
//!
//! Two of the passes that LLVM 22 runs ahead of NVPTX compute such an address from a neighbouring
//! one, as if the narrow sum could not wrap. The index then passes its bounds check, and the access
//! goes elsewhere. `separate-const-offset-from-gep` does so under a truncation or a sign extension,
//! and `slsr` under a sign extension. Neither looks through a `freeze`.

use crate::llvm_ir::Emit;
use crate::{Context, Pass, PassResult, Preserved};
use oxide_dialects::llvm;
use oxide_ir::{Attr, BigInt, Builder, Ir, Op, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};

pub(super) static PASS: Pass = Pass::function(
    "legalize-indices",
    "Hides from NVPTX the narrow arithmetic in an index, which it would take never to wrap.",
    &run,
);

/// One frozen copy of each value, so that neighbouring accesses still share their base.
#[derive(Default)]
struct Frozen(FxHashMap<Value, Value>);

impl Frozen {
    fn of(&mut self, ir: &mut Ir, value: Value) -> Value {
        *self.0.entry(value).or_insert_with(|| match (value.op(), value.argument_of()) {
            (Some(op), _) => Builder::after(ir, op).unary(&llvm::FREEZE, value),
            (_, block) => {
                let block = block.expect("a value is a result or an argument");
                Builder::at_start(ir, block, Default::default()).unary(&llvm::FREEZE, value)
            }
        })
    }
}

fn run(ir: &mut Ir, function: Op, context: &mut Context) -> PassResult {
    let (mut frozen, mut seen) = (Frozen::default(), FxHashSet::default());
    let mut pending = function.descendants(ir);
    pending.retain(|op| op.is(ir, &llvm::GETELEMENTPTR));
    while let Some(user) = pending.pop() {
        let is_address = user.is(ir, &llvm::GETELEMENTPTR);
        for at in usize::from(is_address)..user.num_operands(ir) {
            let value = user.operand(ir, at);
            let (Some(width), op) = (value.ty(ir).int_width(), value.op()) else { continue };
            let new = match op {
                _ if value.constant(ir).is_some() => continue,
                // An address extends a narrow index with its sign.
                _ if is_address && width < 64 => {
                    sign_extend(ir, user, value, Type::i64(), &mut frozen)
                }
                Some(op) if op.is(ir, &llvm::SEXT) => {
                    sign_extend(ir, user, op.operand(ir, 0), value.ty(ir), &mut frozen)
                }
                Some(op) if op.is(ir, &llvm::TRUNC) && is_traced(ir, op.operand(ir, 0).op()) => {
                    frozen.of(ir, value)
                }
                _ => {
                    pending.extend(op.filter(|&op| is_traced(ir, Some(op)) && seen.insert(op)));
                    continue;
                }
            };
            user.set_operand(ir, at, new);
        }
    }
    context.count("values frozen", frozen.0.len());
    Ok(Preserved::Cfg.if_changed(!frozen.0.is_empty()))
}

/// Whether LLVM looks through this op for a constant to move out of an index.
fn is_traced(ir: &Ir, op: Option<Op>) -> bool {
    let traced =
        [&llvm::ADD, &llvm::SUB, &llvm::OR, &llvm::XOR, &llvm::ZEXT, &llvm::SEXT, &llvm::TRUNC];
    op.is_some_and(|op| traced.contains(&op.def(ir)))
}

/// Builds `sext(narrow)` ahead of `user`. Constants that are known not to wrap are added after the
/// extension, where they can still become the offset of an address.
fn sign_extend(ir: &mut Ir, user: Op, mut narrow: Value, ty: Type, frozen: &mut Frozen) -> Value {
    let mut offset = BigInt::ZERO;
    while let Some(sum) = narrow.op().filter(|&op| is_exact_sum(ir, op))
        && let Some(constant) =
            llvm::integer_constant(ir, sum.operand(ir, 1)).and_then(Attr::as_int)
    {
        offset += constant;
        narrow = sum.operand(ir, 0);
    }
    let opaque = frozen.of(ir, narrow);
    let b = &mut Builder::before(ir, user);
    let wide = b.cast(&llvm::SEXT, opaque, ty);
    if offset == BigInt::ZERO { wide } else { b.with_constant(&llvm::ADD, wide, offset) }
}

fn is_exact_sum(ir: &Ir, op: Op) -> bool {
    let flags = op.attr(ir, "overflowFlags").and_then(Attr::as_i64).unwrap_or(0);
    op.is(ir, &llvm::ADD) && flags as i32 & llvm::NSW != 0 || op.attr(ir, "isDisjoint").is_some()
}
