//! The one table between ops and LLVM's intrinsics, for export, import and the front ends.

use super::mma::{self, Variant};
use super::sync::{MATCHES, REDUCTIONS, SHUFFLES, VOTES};
use super::{
    BAR_WARP_SYNC, BARRIER, BARRIER0, DIALECT, MATCH_SYNC, MEMORY_BARRIER, MMA_SYNC, REDUX_SYNC,
    SHFL_SYNC, VOTE_SYNC, VPRINTF,
};
use oxide_ir::{Ir, NewOp, Op, OpDef, Type, Value};
use std::sync::LazyLock;

const BLOCK_BARRIER: &str = "llvm.nvvm.barrier.cta.sync.aligned.all";
const COUNTED_BARRIER: &str = "llvm.nvvm.barrier.cta.sync.aligned.count";

/// An intrinsic whose arguments are its op's operands.
struct Entry {
    name: String,
    def: &'static OpDef,
    /// The property that chooses among the op's intrinsics, and its case.
    case: Option<(&'static str, &'static str)>,
    /// The type of the second operand, where that chooses too.
    second: Option<Type>,
}

static TABLE: LazyLock<Vec<Entry>> = LazyLock::new(|| {
    let mut table = Vec::new();
    let mut add = |name: String, def, case, second| table.push(Entry { name, def, case, second });
    for &def in DIALECT.ops.iter().filter(|def| def.name.starts_with("nvvm.read.")) {
        add(format!("llvm.{}", def.name), def, None, None);
    }
    add("vprintf".into(), &VPRINTF, None, None);
    add("llvm.nvvm.bar.warp.sync".into(), &BAR_WARP_SYNC, None, None);
    for (scope, level) in [("cta", "cta"), ("gpu", "gl"), ("sys", "sys")] {
        add(format!("llvm.nvvm.membar.{level}"), &MEMORY_BARRIER, Some(("scope", scope)), None);
    }
    for &kind in VOTES {
        add(format!("llvm.nvvm.vote.{kind}.sync"), &VOTE_SYNC, Some(("kind", kind)), None);
    }
    for &kind in REDUCTIONS {
        add(format!("llvm.nvvm.redux.sync.{kind}"), &REDUX_SYNC, Some(("kind", kind)), None);
    }
    for &kind in SHUFFLES {
        for ty in [Type::i32(), Type::f32()] {
            let name = format!("llvm.nvvm.shfl.sync.{kind}.{ty}");
            add(name, &SHFL_SYNC, Some(("kind", kind)), Some(ty));
        }
    }
    for &kind in MATCHES {
        for ty in [Type::i32(), Type::i64()] {
            let with_predicate = if kind == "all" { "p" } else { "" };
            let name = format!("llvm.nvvm.match.{kind}.sync.{ty}{with_predicate}");
            add(name, &MATCH_SYNC, Some(("kind", kind)), Some(ty));
        }
    }
    table
});

/// The function that a verified op calls in LLVM IR: an intrinsic, or `vprintf`.
///
/// Its arguments are the op's operands, but a barrier without operands passes `i32 0`.
pub fn intrinsic_of(ir: &Ir, op: Op) -> Option<String> {
    let def = op.def(ir);
    if def == &super::OPAQUE_COPY {
        return Some(format!("llvm.nvvm.move.{}", op.result_type(ir, 0)));
    }
    if def == &MMA_SYNC {
        return mma::variant(ir, op).map(Variant::intrinsic);
    }
    if def == &BARRIER0 || def == &BARRIER {
        return Some(if op.num_operands(ir) < 2 { BLOCK_BARRIER } else { COUNTED_BARRIER }.into());
    }
    let fits = |entry: &&Entry| {
        entry.def == def
            && entry.case.is_none_or(|(name, case)| op.case(ir, name) == Some(case))
            && entry.second.is_none_or(|ty| op.operand(ir, 1).ty(ir) == ty)
    };
    TABLE.iter().find(fits).map(|entry| entry.name.clone())
}

/// The op for a call of `name`, if there is one. Its result's type follows from the arguments.
pub fn op_for(ir: &Ir, name: &str, arguments: &[Value]) -> Option<NewOp> {
    let is_zero = |id: &Value| id.constant(ir).and_then(|id| id.as_i64()) == Some(0);
    match (name, arguments) {
        (BLOCK_BARRIER, [id]) if is_zero(id) => return Some(BARRIER0.with([])),
        (BLOCK_BARRIER, [_]) | (COUNTED_BARRIER, [_, _]) => {
            return Some(BARRIER.with_slots(&[&arguments[..1], &arguments[1..], &[]]));
        }
        ("llvm.nvvm.move.i32" | "llvm.nvvm.move.i64", &[value]) => {
            return Some(super::OPAQUE_COPY.with([value]));
        }
        _ if name.starts_with("llvm.nvvm.mma.") => {
            return Variant::all().find(|variant| variant.intrinsic() == name)?.op(ir, arguments);
        }
        _ => {}
    }
    let entry = TABLE.iter().find(|entry| entry.name == name)?;
    let new = entry.def.with(arguments.iter().copied());
    (arguments.len() == entry.def.operands.len()).then(|| match entry.case {
        Some((name, case)) => new.case(name, case),
        None => new,
    })
}
