//! The ops at which threads meet: barriers, warp ops and fences.

use oxide_ir::{Attr, Constraint, Effects, OpDef, Prop, PropKind, Slot, Type, ensure};

pub(super) const SHUFFLES: &[&str] = &["bfly", "up", "down", "idx"];
pub(super) const VOTES: &[&str] = &["any", "all", "ballot", "uni"];
pub(super) const MATCHES: &[&str] = &["any", "all"];
pub(super) const REDUCTIONS: &[&str] = &["add", "and", "max", "min", "or", "umax", "umin", "xor"];
pub(super) const SCOPES: &[&str] = &["cta", "gpu", "sys"];

/// Lanes pass values to each other, but no memory is touched.
pub(super) const EXCHANGES: Effects = Effects::CONVERGENT.and(Effects::PARTIAL);
const MASK: Slot = Slot::fixed("mask", Type::i32);

const fn kind(attr: &'static str, cases: &'static [&'static str]) -> Prop {
    Prop::required("kind", PropKind::DialectEnum { attr, cases })
}

pub static BARRIER0: OpDef =
    OpDef::new("nvvm.barrier0", "Waits for every thread of the block.").format("{}");

pub static BARRIER: OpDef =
    OpDef::new("nvvm.barrier", "Waits at a numbered barrier, for the block or a count of threads.")
        .operands(&[
            Slot::fixed("barrierId", Type::i32).optional(),
            Slot::fixed("numberOfThreads", Type::i32).optional(),
            Slot::fixed("reductionPredicate", Type::i32).optional(),
        ])
        .format("?{id = %barrierId} ?{number_of_threads = %numberOfThreads} {}")
        .verify(|ir, op| {
            let has = |slot| !op.slot(ir, slot).is_empty();
            ensure!(has("barrierId") || !has("numberOfThreads"), "needs an id to count threads");
            ensure!(!has("reductionPredicate"), "cannot reduce a predicate");
            Ok(())
        });

pub static BAR_WARP_SYNC: OpDef =
    OpDef::new("nvvm.bar.warp.sync", "Waits for the lanes in a mask.")
        .operands(&[MASK])
        .format("%mask {} : type(%mask)");

/// The flag of a shuffle that also gives whether the lane it read was in range.
pub(super) const WITH_VALIDITY: &str = "return_value_and_is_valid";

pub static SHFL_SYNC: OpDef = OpDef::new("nvvm.shfl.sync", "Another lane's value.")
    .operands(&[
        MASK,
        Slot::of("val", Constraint::new("i32 or f32", |ty| ty == Type::i32() || ty == Type::f32())),
        Slot::fixed("offset", Type::i32),
        Slot::fixed("mask_and_clamp", Type::i32),
    ])
    .results(&[Slot::derived("res", |op| {
        let value = op.ty("val")?;
        Some(op.attr(WITH_VALIDITY).map_or(value, |_| Type::structure([value, Type::i1()], false)))
    })])
    .props(&[
        kind("nvvm shfl_kind", SHUFFLES),
        Prop::optional(WITH_VALIDITY, PropKind::Flag(WITH_VALIDITY)),
    ])
    .format("$kind %mask, %val, %offset, %mask_and_clamp {} : type(%val) -> type(%res)")
    .effects(EXCHANGES);

/// Whether the property `kind` is the case `word`.
fn is_case(kind: Option<Attr>, attr: &'static str, word: &str) -> bool {
    kind == Some(Attr::dialect(attr, [Attr::keyword(word)]))
}

pub static VOTE_SYNC: OpDef = OpDef::new("nvvm.vote.sync", "Combines the lanes' conditions.")
    .operands(&[MASK, Slot::fixed("pred", Type::i1)])
    .results(&[Slot::derived("res", |op| {
        let is_ballot = is_case(op.attr("kind"), "nvvm vote_sync_kind", "ballot");
        Some(if is_ballot { Type::i32() } else { Type::i1() })
    })])
    .props(&[kind("nvvm vote_sync_kind", VOTES)])
    .format("$kind %mask, %pred {} -> type(%res)")
    .effects(EXCHANGES);

pub static MATCH_SYNC: OpDef = OpDef::new("nvvm.match.sync", "The lanes that have the same value.")
    .operands(&[
        MASK,
        Slot::of("val", Constraint::new("i32 or i64", |ty| ty == Type::i32() || ty == Type::i64())),
    ])
    .results(&[Slot::derived("res", |op| {
        let is_any = is_case(op.attr("kind"), "nvvm match_sync_kind", "any");
        Some(if is_any { Type::i32() } else { Type::structure([Type::i32(), Type::i1()], false) })
    })])
    .props(&[kind("nvvm match_sync_kind", MATCHES)])
    .format("$kind %mask, %val {} : type(%val) -> type(%res)")
    .effects(EXCHANGES);

pub static REDUX_SYNC: OpDef = OpDef::new("nvvm.redux.sync", "Combines the lanes' integers.")
    .operands(&[Slot::fixed("val", Type::i32), MASK])
    .results(&[Slot::same("res", "val")])
    .props(&[kind("nvvm redux_kind", REDUCTIONS)])
    .format("$kind %val, %mask {} : type(%val) -> type(%res)")
    .effects(EXCHANGES);

pub static MEMORY_BARRIER: OpDef =
    OpDef::new("nvvm.memory.barrier", "Orders the thread's accesses, as a scope sees them.")
        .props(&[Prop::required(
            "scope",
            PropKind::DialectEnum { attr: "nvvm.mem_scope", cases: SCOPES },
        )])
        .format("<$scope> {}")
        .effects(Effects::UNKNOWN.without(Effects::CONVERGENT));
