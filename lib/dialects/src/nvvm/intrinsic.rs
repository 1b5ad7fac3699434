//! The one table of NVPTX's intrinsics: each with its op or its effects, and the GPU that it needs.
//!
//! Export, import, the front ends, the passes and the check of `--arch` all read it. An intrinsic
//! that it lacks still works, as an `llvm.call_intrinsic` of which nothing is known.

use super::mma::{self, Variant};
use super::sync::{EXCHANGES, WITH_VALIDITY};
use super::{
    BAR_WARP_SYNC, BARRIER, BARRIER0, DIALECT, MATCH_SYNC, MEMORY_BARRIER, MMA_SYNC, OPAQUE_COPY,
    REDUX_SYNC, SHFL_SYNC, VOTE_SYNC, VPRINTF,
};
use crate::llvm::CALL_INTRINSIC;
use oxide_ir::{Attr, Effects, Ir, NewOp, Op, OpDef, PropKind, Type, Value};
use std::sync::LazyLock;

const PREFIX: &str = "llvm.nvvm.";
const BLOCK_BARRIER: &str = "llvm.nvvm.barrier.cta.sync.aligned.all";
const COUNTED_BARRIER: &str = "llvm.nvvm.barrier.cta.sync.aligned.count";

/// A family of intrinsics.
#[doc(hidden)]
#[derive(Clone, Copy)]
pub struct Intrinsic {
    /// What follows `llvm.nvvm.`. With an op it is the whole name, in which `{kind}` is each case of
    /// that property and `{type}` each of `types`. Without one, it is how the names start.
    name: &'static str,
    op: Option<&'static OpDef>,
    /// The property that chooses among the op's intrinsics, and its case.
    case: Option<(&'static str, &'static str)>,
    /// The types of the operand `val`, where that chooses too.
    types: &'static [fn() -> Type],
    /// Those of a family without an op.
    effects: Effects,
    /// The first compute capability that has it, such as 80.
    pub least_arch: u32,
    /// The first PTX version that has it: 83 is 8.3.
    pub least_ptx: u32,
}

const fn call(name: &'static str, effects: Effects) -> Intrinsic {
    Intrinsic { name, op: None, case: None, types: &[], effects, least_arch: 0, least_ptx: 0 }
}

/// The op's operands are the intrinsic's arguments.
const fn op(name: &'static str, op: &'static OpDef) -> Intrinsic {
    Intrinsic { op: Some(op), ..call(name, Effects::UNKNOWN) }
}

/// The first row that fits a name counts. Each special register is declared in `registers.rs`.
#[rustfmt::skip]
static INTRINSICS: &[Intrinsic] = &[
    op("bar.warp.sync", &BAR_WARP_SYNC),
    op("membar.cta", &MEMORY_BARRIER).case("scope", "cta"),
    op("membar.gl", &MEMORY_BARRIER).case("scope", "gpu"),
    op("membar.sys", &MEMORY_BARRIER).case("scope", "sys"),
    op("vote.{kind}.sync", &VOTE_SYNC),
    op("redux.sync.{kind}", &REDUX_SYNC).since(80, 70),
    op("shfl.sync.{kind}.{type}", &SHFL_SYNC).types(&[Type::i32, Type::f32]),
    op("match.any.sync.{type}", &MATCH_SYNC).case("kind", "any").types(&[Type::i32, Type::i64]),
    op("match.all.sync.{type}p", &MATCH_SYNC).case("kind", "all").types(&[Type::i32, Type::i64]),
    op("move.{type}", &OPAQUE_COPY).types(&[Type::i32, Type::i64]),
    call("read.ptx.sreg.dynamic_smem_size", Effects::NONE),
    call("read.ptx.sreg.cluster", Effects::NONE).since(90, 78),
    call("read.ptx.sreg.ncluster", Effects::NONE).since(90, 78),
    call("prmt", Effects::NONE),
    call("isspacep", Effects::NONE),
    call("ex2.approx", Effects::NONE),
    call("rcp.approx", Effects::NONE),
    call("nanosleep", Effects::OTHER),
    call("mma.m16n8k16", EXCHANGES).since(80, 70),
    call("elect.sync", EXCHANGES).since(90, 80),
    call("cp.async.bulk", Effects::UNKNOWN).since(90, 80),
    call("cp.async", Effects::UNKNOWN).since(80, 70),
    call("mbarrier", Effects::UNKNOWN).since(80, 70),
    call("barrier.cluster", Effects::UNKNOWN).since(90, 78),
    call("mapa", Effects::NONE).since(90, 78),
    call("stmatrix", Effects::UNKNOWN).since(90, 78),
    call("wgmma", Effects::UNKNOWN).since(90, 80),
    call("fence.proxy.tensormap", Effects::UNKNOWN).since(90, 83),
    call("tcgen05", Effects::UNKNOWN).since(100, 86),
];

impl Intrinsic {
    const fn case(self, property: &'static str, case: &'static str) -> Self {
        Self { case: Some((property, case)), ..self }
    }

    const fn types(self, types: &'static [fn() -> Type]) -> Self {
        Self { types, ..self }
    }

    const fn since(self, least_arch: u32, least_ptx: u32) -> Self {
        Self { least_arch, least_ptx, ..self }
    }

    /// The part of the name that the whole family has.
    pub fn family(&self) -> &'static str {
        self.name.split(".{").next().unwrap_or(self.name)
    }

    fn named(name: &str) -> Option<&'static Self> {
        let name = name.strip_prefix(PREFIX)?;
        INTRINSICS.iter().find(|row| name.starts_with(row.family()))
    }
}

/// One intrinsic that has an op.
struct Form {
    name: String,
    def: &'static OpDef,
    case: Option<(&'static str, &'static str)>,
    value_type: Option<Type>,
}

static FORMS: LazyLock<Vec<Form>> = LazyLock::new(|| {
    let plain = |name: String, def| Form { name, def, case: None, value_type: None };
    let registers = DIALECT.ops.iter().filter(|def| def.name.starts_with("nvvm.read."));
    let mut forms: Vec<Form> =
        registers.map(|&def| plain(format!("llvm.{}", def.name), def)).collect();
    forms.push(plain("vprintf".into(), &VPRINTF));
    for (row, def) in INTRINSICS.iter().filter_map(|row| Some((row, row.op?))) {
        let cases: Vec<_> = match def.prop("kind").map(|prop| prop.kind) {
            Some(PropKind::DialectEnum { cases, .. }) if row.case.is_none() => {
                cases.iter().map(|&case| Some(("kind", case))).collect()
            }
            _ => vec![row.case],
        };
        let types =
            row.types.iter().map(|ty| Some(ty())).chain(row.types.is_empty().then_some(None));
        for (value_type, &case) in types.flat_map(|ty| cases.iter().map(move |case| (ty, case))) {
            let name = (row.name.replace("{kind}", case.unwrap_or_default().1))
                .replace("{type}", &value_type.map(|ty| ty.to_string()).unwrap_or_default());
            forms.push(Form { name: format!("{PREFIX}{name}"), def, case, value_type });
        }
    }
    forms
});

/// The function that a verified op calls in LLVM IR: an intrinsic, or `vprintf`.
///
/// Its arguments are the op's operands, but a barrier without operands passes `i32 0`.
pub fn intrinsic_of(ir: &Ir, op: Op) -> Option<String> {
    let def = op.def(ir);
    if def == &MMA_SYNC {
        return mma::variant(ir, op).map(Variant::intrinsic);
    }
    if def == &BARRIER0 || def == &BARRIER {
        return Some(if op.num_operands(ir) < 2 { BLOCK_BARRIER } else { COUNTED_BARRIER }.into());
    }
    let fits = |form: &&Form| {
        form.def == def
            && form.case.is_none_or(|(name, case)| op.case(ir, name) == Some(case))
            && form.value_type.is_none_or(|ty| op.slot(ir, "val")[0].ty(ir) == ty)
    };
    let forms = if def.name.starts_with("nvvm.") { &FORMS[..] } else { &[] };
    let suffix = if def == &SHFL_SYNC && op.attr(ir, WITH_VALIDITY).is_some() { "p" } else { "" };
    forms.iter().find(fits).map(|form| format!("{}{suffix}", form.name))
}

/// The op for a call of `name`, if there is one. Its result's type follows from the arguments.
pub fn op_for(ir: &Ir, name: &str, arguments: &[Value]) -> Option<NewOp> {
    let is_zero = |id: &Value| id.constant(ir).and_then(|id| id.as_i64()) == Some(0);
    match (name, arguments) {
        (BLOCK_BARRIER, [id]) if is_zero(id) => return Some(BARRIER0.with([])),
        (BLOCK_BARRIER, [_]) | (COUNTED_BARRIER, [_, _]) => {
            return Some(BARRIER.with_slots(&[&arguments[..1], &arguments[1..], &[]]));
        }
        _ if name.starts_with("llvm.nvvm.mma.") => {
            return Variant::all().find(|variant| variant.intrinsic() == name)?.op(ir, arguments);
        }
        _ if name.starts_with("llvm.nvvm.shfl.") && name.ends_with("32p") => {
            return Some(
                op_for(ir, &name[..name.len() - 1], arguments)?.attr(WITH_VALIDITY, Attr::unit()),
            );
        }
        _ => {}
    }
    let form = FORMS.iter().find(|form| form.name == name)?;
    let new = form.def.with(arguments.iter().copied());
    (arguments.len() == form.def.operands.len()).then(|| match form.case {
        Some((name, case)) => new.case(name, case),
        None => new,
    })
}

fn called_name(ir: &Ir, op: Op) -> Option<&'static str> {
    op.is(ir, &CALL_INTRINSIC).then(|| op.attr(ir, "intrin").and_then(Attr::as_str))?
}

/// Whether an op is one of NVPTX's intrinsics, in its own form or as an `llvm.call_intrinsic`.
#[doc(hidden)]
pub fn is_intrinsic(ir: &Ir, op: Op) -> bool {
    op.name(ir).starts_with("nvvm.")
        || called_name(ir, op).is_some_and(|name| name.starts_with(PREFIX))
}

/// The row that says which GPU such an op needs, if it has one.
#[doc(hidden)]
pub fn declaration_of(ir: &Ir, op: Op) -> Option<&'static Intrinsic> {
    called_name(ir, op).map_or_else(|| Intrinsic::named(&intrinsic_of(ir, op)?), Intrinsic::named)
}

/// The effects of an `llvm.call_intrinsic` of this name.
pub(crate) fn effects_of(name: &str) -> Effects {
    Intrinsic::named(name).map_or(Effects::UNKNOWN, |row| row.effects)
}
