//! Calls of functions, intrinsics and assembly.

use super::attrs::{
    ARG_ATTRS, ARRAY, BUNDLE_SIZES, BUNDLE_TAGS, CONVENTION, FASTMATH, RES_ATTRS, cases, flag,
    tail_kind,
};
use super::types::{VALUE, is_value_type};
use super::{FUNC, Verdict};
use oxide_ir::{
    Attr, Constraint, Effects, Ir, Op, OpDef, Prop, PropKind, Slot, SymbolTable, Type, TypeKind,
    ensure,
};

pub(super) const CALLEE: Prop = Prop::optional("callee", PropKind::Symbol);
pub(super) const CALLEE_TYPE: Prop = Prop::optional("var_callee_type", PropKind::Type);
pub(super) const RESULT: &[Slot] = &[Slot::of("result", VALUE).optional()];
pub(super) const BUNDLES: Slot = Slot::of("op_bundle_operands", VALUE).many();

pub static CALL: OpDef =
    OpDef::new("llvm.call", "Calls a function by its name, or through its first operand.")
        .operands(&[Slot::of("callee_operands", VALUE).many(), BUNDLES])
        .results(RESULT)
        .props(&[
            CALLEE,
            CALLEE_TYPE,
            CONVENTION,
            tail_kind("TailCallKind"),
            FASTMATH,
            BUNDLE_SIZES,
            BUNDLE_TAGS,
            ARG_ATTRS,
            RES_ATTRS,
        ])
        .format(
            "$CConv $TailCallKind callee(%callee_operands) ?{vararg($var_callee_type)} \
             bundles(%op_bundle_operands) {} : call_signature(%callee_operands)",
        )
        .verify(verify_call)
        .verify_symbols(verify_callee)
        .implements(&[&super::inlining::CALLS]);

pub(super) fn verify_call(ir: &Ir, op: Op) -> Verdict {
    let mut operands = op.slot(ir, "callee_operands").into_iter().map(|value| value.ty(ir));
    if op.attr(ir, "callee").is_none() {
        ensure!(
            operands.next().is_some_and(Type::is_pointer),
            "needs a callee or a pointer to one"
        );
    }
    if let Some(ty) = op.attr(ir, "var_callee_type").and_then(Attr::as_type) {
        ensure!(is_variadic(ty), "needs a variadic function type in 'vararg'");
        verify_signature(ty, &operands.collect::<Vec<_>>(), &op.result_types(ir))?;
    }
    verify_bundles(ir, op)
}

pub(super) fn verify_callee(ir: &Ir, op: Op, symbols: &SymbolTable) -> Verdict {
    let Some(name) = op.attr(ir, "callee").and_then(Attr::as_symbol) else { return Ok(()) };
    let callee = symbols.get(name).filter(|callee| callee.is(ir, &FUNC));
    let ty = callee.and_then(|callee| callee.attr(ir, "function_type")?.as_type());
    let ty = ty.ok_or_else(|| format!("finds no 'llvm.func' called '{name}'"))?;
    ensure!(
        !is_variadic(ty) || op.attr(ir, "var_callee_type").is_some(),
        "calls a variadic function, so needs 'vararg({ty})'"
    );
    let arguments = op.slot(ir, "callee_operands").len();
    verify_signature(ty, &op.operand_types(ir)[..arguments], &op.result_types(ir))
}

fn is_variadic(ty: Type) -> bool {
    matches!(ty.kind(), TypeKind::LlvmFunction { variadic: true, .. })
}

fn verify_signature(callee: Type, arguments: &[Type], results: &[Type]) -> Verdict {
    let (inputs, outputs) = callee.signature().unwrap_or_default();
    ensure!(
        arguments.len() == inputs.len() || (is_variadic(callee) && arguments.len() > inputs.len()),
        "has {} arguments, but its callee takes {}",
        arguments.len(),
        inputs.len()
    );
    for (position, (given, wanted)) in arguments.iter().zip(inputs).enumerate() {
        ensure!(given == wanted, "argument {position} must be '{wanted}', but got '{given}'");
    }
    ensure!(results == outputs, "must have the result of its callee, '{callee}'");
    Ok(())
}

pub(super) fn verify_bundles(ir: &Ir, op: Op) -> Verdict {
    let sizes = op.attr(ir, "op_bundle_sizes").and_then(Attr::as_ints).unwrap_or_default();
    let tags = op.attr(ir, "op_bundle_tags").and_then(Attr::as_array).unwrap_or_default();
    ensure!(
        tags.len() == sizes.len() && tags.iter().all(|tag| tag.as_bytes().is_some()),
        "needs one string as the tag of each operand bundle"
    );
    ensure!(
        sizes.iter().all(|&size| size >= 0)
            && sizes.iter().sum::<i64>() == op.slot(ir, "op_bundle_operands").len() as i64,
        "needs an 'op_bundle_sizes' that fits its operands"
    );
    Ok(())
}

/// The families of LLVM's general intrinsics, among those without an op, that only compute their result.
#[rustfmt::skip]
const PURE_INTRINSICS: &[&str] = &[
    "llvm.fptosi.sat", "llvm.fptoui.sat", "llvm.scmp", "llvm.ucmp", "llvm.is.fpclass", "llvm.powi",
    "llvm.minimumnum", "llvm.maximumnum", "llvm.vector.reduce", "llvm.ptrmask", "llvm.expect",
];

pub static CALL_INTRINSIC: OpDef =
    OpDef::new("llvm.call_intrinsic", "Calls an LLVM intrinsic that has no op of its own.")
        .operands(&[Slot::of("args", VALUE).many(), BUNDLES])
        .results(RESULT)
        .props(&[
            Prop::required("intrin", PropKind::String),
            FASTMATH,
            BUNDLE_SIZES,
            BUNDLE_TAGS,
            ARG_ATTRS,
            RES_ATTRS,
        ])
        .format("$intrin(%args) bundles(%op_bundle_operands) {} : call_signature(%args)")
        .effects_by(|ir, op| match intrinsic_name(ir, op) {
            name if PURE_INTRINSICS.iter().any(|family| name.starts_with(family)) => Effects::NONE,
            "llvm.experimental.noalias.scope.decl" => Effects::OTHER,
            name => crate::nvvm::effects_of(name),
        })
        .verify(|ir, op| {
            ensure!(
                intrinsic_name(ir, op).starts_with("llvm."),
                "needs a name that starts 'llvm.'"
            );
            verify_bundles(ir, op)
        });

fn intrinsic_name(ir: &Ir, op: Op) -> &'static str {
    op.attr(ir, "intrin").and_then(Attr::as_str).unwrap_or_default()
}

/// MLIR's importer gives assembly without outputs a result all the same.
const VALUE_OR_VOID: Constraint =
    Constraint::new("an LLVM type", |ty| is_value_type(ty) || *ty.kind() == TypeKind::Void);

pub static INLINE_ASM: OpDef = OpDef::new("llvm.inline_asm", "Runs the target's assembly.")
    .operands(&[Slot::of("operands", VALUE).many()])
    .results(&[Slot::of("result", VALUE_OR_VOID).optional()])
    .props(&[
        Prop::required("asm_string", PropKind::String),
        Prop::required("constraints", PropKind::String),
        flag("has_side_effects", "has_side_effects"),
        flag("is_align_stack", "is_align_stack"),
        tail_kind("tail_call_kind"),
        Prop::optional("asm_dialect", cases(&["att", "intel"])),
        Prop::optional("operand_attrs", ARRAY),
    ])
    .format(
        "$has_side_effects $is_align_stack ?{tail_call_kind = <$tail_call_kind>} \
         ?{asm_dialect = $asm_dialect} ?{operand_attrs = $operand_attrs} {} \
         $asm_string, $constraints %operands : signature(operands)",
    )
    .effects_by(|ir, op| {
        let has = |name| op.attr(ir, name).is_some();
        let only_computes = op.attr(ir, "memory_effects")
            == Some(super::build::no_memory_effects())
            && has("will_return")
            && has("no_unwind")
            && !has("has_side_effects")
            && !has("convergent");
        if only_computes { Effects::PARTIAL } else { Effects::UNKNOWN }
    });
