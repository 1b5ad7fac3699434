//! Stack slots, addresses, loads, stores and atomics.

use super::attrs::{ALIGNMENT, DEREFERENCEABLE, ZERO_I32, ZERO_I64, cases, flag};
use super::types::{INTEGER, INTEGERS, POINTER, POINTERS, VALUE, fields};
use super::{INBOUNDS, NUSW, POINTER_NUW, Verdict, slots};
use crate::interfaces::{Fold, Folded};
use oxide_ir::{Attr, Effects, Ir, Op, OpDef, Prop, PropKind, Slot, Type, Value, ensure};
use smallvec::SmallVec;

const ORDERINGS: PropKind = cases(&[
    "not_atomic",
    "unordered",
    "monotonic",
    "",
    "acquire",
    "release",
    "acq_rel",
    "seq_cst",
]);
const ORDERING: Prop = Prop::defaulted("ordering", ORDERINGS, ZERO_I64);
const SCOPE: Prop = Prop::optional("syncscope", PropKind::String);
const VOLATILE: Prop = flag("volatile_", "volatile");
const NONTEMPORAL: Prop = flag("nontemporal", "nontemporal");
const INVARIANT_GROUP: Prop = flag("invariantGroup", "invariant_group");
const ELEMENT_TYPE: Prop = Prop::required("elem_type", PropKind::Type);
const SYNCHRONISES: Effects = Effects::UNKNOWN.without(Effects::CONVERGENT);

pub static ALLOCA: OpDef = OpDef::new("llvm.alloca", "Stack memory for a number of elements.")
    .operands(&[Slot::of("arraySize", INTEGER)])
    .results(&[Slot::of("res", POINTER)])
    .props(&[ALIGNMENT, ELEMENT_TYPE, flag("inalloca", "inalloca")])
    .format("$inalloca %arraySize x $elem_type {} : (type(%arraySize)) -> type(%res)")
    .effects(Effects::ALLOCATE)
    .implements(&[&slots::ALLOCATES]);

pub static LOAD: OpDef = OpDef::new("llvm.load", "Reads memory.")
    .operands(&[Slot::of("addr", POINTER)])
    .results(&[Slot::of("res", VALUE)])
    .props(&[
        ALIGNMENT,
        VOLATILE,
        NONTEMPORAL,
        flag("invariant", "invariant"),
        INVARIANT_GROUP,
        ORDERING,
        SCOPE,
        DEREFERENCEABLE,
    ])
    .format(
        "$volatile_ %addr ?{atomic ?{syncscope($syncscope)} $ordering} $invariant $invariantGroup \
         $dereferenceable {} : type(%addr) -> type(%res)",
    )
    .effects_by(|ir, op| access_effects(ir, op, Effects::READ))
    .verify(|ir, op| verify_access(ir, op, op.result_type(ir, 0), "release"))
    .implements(&[&slots::LOADS]);

pub static STORE: OpDef = OpDef::new("llvm.store", "Writes memory.")
    .operands(&[Slot::of("value", VALUE), Slot::of("addr", POINTER)])
    .props(&[ALIGNMENT, VOLATILE, NONTEMPORAL, INVARIANT_GROUP, ORDERING, SCOPE])
    .format(
        "$volatile_ %value, %addr ?{atomic ?{syncscope($syncscope)} $ordering} $invariantGroup {} \
         : type(%value), type(%addr)",
    )
    .effects_by(|ir, op| access_effects(ir, op, Effects::WRITE))
    .verify(|ir, op| verify_access(ir, op, op.operand(ir, 0).ty(ir), "acquire"))
    .implements(&[&slots::STORES]);

/// Whether a load or store is neither volatile nor atomic.
pub fn is_plain_access(ir: &Ir, op: Op) -> bool {
    op.attr(ir, "volatile_").is_none() && op.attr(ir, "ordering").is_none()
}

fn access_effects(ir: &Ir, op: Op, plain: Effects) -> Effects {
    if is_plain_access(ir, op) { plain.and(Effects::PARTIAL) } else { SYNCHRONISES }
}

fn verify_access(ir: &Ir, op: Op, ty: Type, wrong_ordering: &str) -> Verdict {
    if op.attr(ir, "ordering").is_none() {
        ensure!(op.attr(ir, "syncscope").is_none(), "has a syncscope but is not atomic");
        return Ok(());
    }
    let ordering = op.case(ir, "ordering").unwrap_or_default();
    ensure!(![wrong_ordering, "acq_rel"].contains(&ordering), "cannot have ordering '{ordering}'");
    ensure!(op.attr(ir, "alignment").is_some(), "needs an alignment to be atomic");
    verify_atomic_type(ty)
}

fn verify_atomic_type(ty: Type) -> Verdict {
    let is_whole = ty.bit_width().is_some_and(|width| width >= 8 && width.is_power_of_two());
    ensure!(is_whole || ty.is_pointer(), "cannot access '{ty}' atomically");
    Ok(())
}

/// The mark in `rawConstantIndices` for an index that is an operand.
pub const DYNAMIC_INDEX: i64 = i32::MIN as i64;

const WRAP_FLAGS: PropKind = PropKind::Bits {
    cases: &[("inbounds", INBOUNDS as i64), ("nusw", NUSW as i64), ("nuw", POINTER_NUW as i64)],
    keyword: "",
};

pub static GETELEMENTPTR: OpDef =
    OpDef::new("llvm.getelementptr", "The address of an element or a field.")
        .operands(&[Slot::of("base", POINTERS), Slot::of("dynamicIndices", INTEGERS).many()])
        .results(&[Slot::of("res", POINTERS)])
        .props(&[
            Prop::required("rawConstantIndices", PropKind::Ints(32)),
            ELEMENT_TYPE,
            Prop::defaulted("noWrapFlags", WRAP_FLAGS, ZERO_I32),
        ])
        .format(
            "$noWrapFlags %base mixed(%dynamicIndices, $rawConstantIndices) {} \
             : (types(operands)) -> type(%res), $elem_type",
        )
        .pure()
        .verify(verify_gep)
        .implements(&[&Fold(fold_gep), &slots::OFFSETS]);

/// One index of a [`GETELEMENTPTR`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Index {
    Constant(i32),
    Value(Value),
}

/// The indices of a [`GETELEMENTPTR`].
pub fn indices(ir: &Ir, gep: Op) -> SmallVec<[Index; 4]> {
    let mut operands = gep.operands(ir).into_iter().skip(1);
    let raw = gep.attr(ir, "rawConstantIndices").and_then(Attr::as_ints).unwrap_or_default();
    let index = |&raw: &i64| match raw {
        DYNAMIC_INDEX => operands.next().map(Index::Value),
        constant => Some(Index::Constant(constant as i32)),
    };
    raw.iter().filter_map(index).collect()
}

/// The `elem_type` of a [`GETELEMENTPTR`] or an [`ALLOCA`].
pub fn element_type(ir: &Ir, op: Op) -> Option<Type> {
    op.attr(ir, "elem_type")?.as_type()
}

/// Folds an address whose indices are all 0.
fn fold_gep(ir: &Ir, op: Op, constants: &[Option<Attr>]) -> Option<Folded> {
    let raw = op.attr(ir, "rawConstantIndices")?.as_ints()?;
    let is_base = raw.iter().all(|index| [0, DYNAMIC_INDEX].contains(index))
        && constants[1..].iter().all(|index| index.and_then(Attr::as_i64) == Some(0))
        && op.operand(ir, 0).ty(ir) == op.result_type(ir, 0);
    is_base.then(|| Folded::Value(op.operand(ir, 0)))
}

fn verify_gep(ir: &Ir, op: Op) -> Verdict {
    let raw = op.attr(ir, "rawConstantIndices").and_then(Attr::as_ints).unwrap_or_default();
    let dynamic = raw.iter().filter(|&&index| index == DYNAMIC_INDEX).count();
    ensure!(dynamic + 1 == op.num_operands(ir), "expected {dynamic} indices among its operands");
    let mut ty = element_type(ir, op).ok_or("needs an element type")?;
    for (position, &index) in raw.iter().enumerate().skip(1) {
        ty = match fields(ty) {
            Some(fields) => {
                ensure!(
                    index != DYNAMIC_INDEX,
                    "needs a constant as index {position}, of a struct"
                );
                let field = usize::try_from(index).ok().and_then(|index| fields.get(index));
                *field.ok_or_else(|| format!("index {position} is out of bounds of '{ty}'"))?
            }
            None => {
                ty.element().ok_or_else(|| format!("cannot index '{ty}' (index {position})"))?
            }
        };
    }
    Ok(())
}

#[rustfmt::skip]
const UPDATES: PropKind = cases(&[
    "xchg", "add", "sub", "_and", "nand", "_or", "_xor", "max", "min", "umax", "umin", "fadd",
    "fsub", "fmax", "fmin", "uinc_wrap", "udec_wrap", "usub_cond", "usub_sat", "fmaximum", "fminimum",
]);

pub static ATOMICRMW: OpDef =
    OpDef::new("llvm.atomicrmw", "Updates memory atomically, and gives the old value.")
        .operands(&[Slot::of("ptr", POINTER), Slot::of("val", VALUE)])
        .results(&[Slot::same("res", "val")])
        .props(&[
            Prop::required("bin_op", UPDATES),
            Prop::required("ordering", ORDERINGS),
            SCOPE,
            ALIGNMENT,
            VOLATILE,
        ])
        .format(
            "$volatile_ $bin_op %ptr, %val ?{syncscope($syncscope)} $ordering {} \
             : type(%ptr), type(%val)",
        )
        .effects(SYNCHRONISES)
        .verify(|ir, op| {
            let (ty, update) = (op.result_type(ir, 0), op.case(ir, "bin_op").unwrap_or_default());
            if update.starts_with('f') {
                ensure!(ty.scalar().is_float(), "needs floats for '{update}'");
            } else {
                ensure!(update == "xchg" || ty.is_signless(), "needs an integer for '{update}'");
                verify_atomic_type(ty)?;
            }
            refuse_orderings(ir, op, "ordering", &[])
        });

pub static CMPXCHG: OpDef =
    OpDef::new("llvm.cmpxchg", "Stores if memory holds a value; gives the old one and success.")
        .operands(&[Slot::of("ptr", POINTER), Slot::same("cmp", "val"), Slot::of("val", VALUE)])
        .results(&[Slot::derived("res", |op| {
            Some(Type::structure([op.ty("val")?, Type::i1()], false))
        })])
        .props(&[
            Prop::required("success_ordering", ORDERINGS),
            Prop::required("failure_ordering", ORDERINGS),
            SCOPE,
            ALIGNMENT,
            flag("weak", "weak"),
            VOLATILE,
        ])
        .format(
            "$weak $volatile_ %ptr, %cmp, %val ?{syncscope($syncscope)} $success_ordering \
             $failure_ordering {} : type(%ptr), type(%val)",
        )
        .effects(SYNCHRONISES)
        .verify(|ir, op| {
            verify_atomic_type(op.operand(ir, 2).ty(ir))?;
            refuse_orderings(ir, op, "success_ordering", &[])?;
            refuse_orderings(ir, op, "failure_ordering", &["release", "acq_rel"])
        });

pub static FENCE: OpDef = OpDef::new("llvm.fence", "Orders the accesses around it.")
    .props(&[Prop::required("ordering", ORDERINGS), SCOPE])
    .format("?{syncscope($syncscope)} $ordering {}")
    .effects(SYNCHRONISES)
    .verify(|ir, op| refuse_orderings(ir, op, "ordering", &["monotonic"]));

/// Refuses orderings weaker than `monotonic`, and `others`.
fn refuse_orderings(ir: &Ir, op: Op, name: &str, others: &[&str]) -> Verdict {
    let ordering = op.case(ir, name).unwrap_or_default();
    ensure!(
        !["not_atomic", "unordered"].contains(&ordering) && !others.contains(&ordering),
        "cannot have '{ordering}' as its {name}"
    );
    Ok(())
}

pub static VA_ARG: OpDef = OpDef::new("llvm.va_arg", "The next argument of a variadic function.")
    .operands(&[Slot::of("arg", POINTER)])
    .results(&[Slot::of("res", VALUE)])
    .format("%arg {} : (type(%arg)) -> type(%res)")
    .effects(SYNCHRONISES);
