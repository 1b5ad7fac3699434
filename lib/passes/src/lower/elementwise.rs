//! Ops that LLVM has under another name.

use super::{Lowerer, bfloat};
use oxide_dialects::arith;
use oxide_dialects::llvm::{self, build};
use oxide_ir::{Attr, Dict, Ir, NewOp, Op, OpDef, Type, TypeKind, Values, ensure};

/// The most rows that an op on vectors of several dimensions is spelt out for.
const MAX_ROWS: i64 = 1 << 16;

/// A list of patterns: renamings, and then any others.
macro_rules! patterns {
    ($dialect:ident: $($from:ident => $to:ident),*; $($other:ident => $pattern:expr),* $(,)?) => {
        Lowering::new(&[
            $((&$dialect::$from, |lower, op| rename(lower, op, &llvm::$to)),)*
            $((&$dialect::$other, $pattern),)*
        ])
    };
}

pub(super) use patterns;

/// Makes an op with one result into `def`, with LLVM's spelling of its flags.
pub(super) fn rename(lower: &mut Lowerer, op: Op, def: &'static OpDef) -> Result<(), String> {
    let ty = op.result_type(lower.ir, 0);
    match ty.kind() {
        TypeKind::Vector { shape, .. } if shape.len() > 1 => by_rows(lower, op, ty, shape),
        TypeKind::MemRef(_) if def != &llvm::SELECT => Err("it converts a whole memref".into()),
        _ => {
            if ty.scalar() == Type::bf16() && def != &llvm::BITCAST {
                let from = op.operand(lower.ir, 0).ty(lower.ir);
                bfloat::define_rounding(lower, from.scalar());
            }
            let mut attrs = llvm_attrs(lower.ir, op, def);
            if let Some(poison_flag) = llvm::immediate_flag(def) {
                attrs = attrs.with(poison_flag, Attr::bool(false));
            }
            lower.morph(op, def, attrs)
        }
    }
}

fn llvm_attrs(ir: &Ir, op: Op, def: &OpDef) -> Dict {
    let translate = |(name, value)| match name {
        "overflowFlags" => {
            let bit = |word| if word == "nsw" { llvm::NSW } else { llvm::NUW };
            Some((name, Attr::i32(arith::flags(ir, op, name).map(bit).sum())))
        }
        "fastmath" => {
            let words: Vec<&str> = arith::flags(ir, op, name).collect();
            def.prop("fastmathFlags").map(|prop| (prop.name, build::fastmath(&words)))
        }
        "roundingmode" => None,
        _ => Some((name, value)),
    };
    op.attrs(ir).iter().filter_map(translate).collect()
}

/// LLVM's vectors have one dimension, so the others are arrays, and each row gets its own op.
pub(super) fn by_rows(lower: &mut Lowerer, op: Op, ty: Type, shape: &[i64]) -> Result<(), String> {
    let (outer, lanes) = shape.split_at(shape.len() - 1);
    let rows = outer.iter().fold(1i64, |rows, &size| rows.saturating_mul(size));
    ensure!(rows <= MAX_ROWS, "'{ty}' has more than {MAX_ROWS} rows");
    let mut whole = llvm::POISON.with([]).result(ty).value(lower);
    let mut position = vec![0; outer.len()];
    for row in 0..rows {
        outer.iter().zip(&mut position).rfold(row, |rest, (size, index)| {
            *index = rest % size;
            rest / size
        });
        let mut operands = Values::new();
        for operand in op.operands(lower.ir) {
            let is_scalar = operand.ty(lower.ir) == Type::i1();
            operands.push(if is_scalar { operand } else { lower.extract(operand, &position)? });
        }
        let new = NewOp::new(op.def(lower.ir), operands).attrs(op.attrs(lower.ir));
        let result = new.result(Type::vector(lanes, ty.scalar())).value(lower);
        whole = build::insert(lower, whole, result, &position);
    }
    lower.replace(op, &[whole])
}
