//! The overflow and fast-math flags, and the enums that `arith` ops carry.

use oxide_ir::{Attr, Ir, Op, ParamDef, Prop, PropKind};
use std::sync::LazyLock;

const OVERFLOW_WORDS: &[&str] = &["nsw", "nuw"];
const FASTMATH_WORDS: &[&str] = &["reassoc", "nnan", "ninf", "nsz", "arcp", "contract", "afn"];

pub(super) static OVERFLOW_ATTR: ParamDef = ParamDef::new(
    "arith.overflow",
    "Promises that a result does not wrap: `nsw`, `nuw`.",
    |words| sort_flags(words, OVERFLOW_WORDS, None),
);

pub(super) static FASTMATH_ATTR: ParamDef =
    ParamDef::new("arith.fastmath", "The liberties that a float op may take.", |words| {
        sort_flags(words, FASTMATH_WORDS, Some("fast"))
    });

pub(super) const OVERFLOW: Prop = Prop::defaulted(
    "overflowFlags",
    PropKind::DialectFlags { attr: "arith.overflow", keyword: "overflow" },
    || {
        static NONE: LazyLock<Attr> = LazyLock::new(|| no_flags("arith.overflow"));
        *NONE
    },
);

const FASTMATH_KIND: PropKind =
    PropKind::DialectFlags { attr: "arith.fastmath", keyword: "fastmath" };

pub(crate) const FASTMATH: Prop = Prop::defaulted("fastmath", FASTMATH_KIND, || {
    static NONE: LazyLock<Attr> = LazyLock::new(|| no_flags("arith.fastmath"));
    *NONE
});

/// On casts, MLIR tells `fastmath<none>` from no flags at all.
pub(super) const CAST_FASTMATH: Prop = Prop::optional("fastmath", FASTMATH_KIND);

pub(super) const EXACT: Prop = Prop::optional("isExact", PropKind::Flag("exact"));

pub(super) const ROUNDING: Prop = Prop::optional(
    "roundingmode",
    PropKind::Enum {
        cases: &["to_nearest_even", "downward", "upward", "toward_zero", "to_nearest_away"],
        width: 32,
        quoted: false,
    },
);

pub(super) const INT_PREDICATE: Prop =
    predicate(&["eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge"]);

pub(super) const FLOAT_PREDICATE: Prop = predicate(&[
    "false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord", "ueq", "ugt", "uge", "ult", "ule",
    "une", "uno", "true",
]);

const fn predicate(cases: &'static [&'static str]) -> Prop {
    Prop::required("predicate", PropKind::Enum { cases, width: 64, quoted: false })
}

/// The words set in an op's `overflowFlags` or `fastmath`; `fast` stands for all.
pub fn flags(ir: &Ir, op: Op, prop: &str) -> impl Iterator<Item = &'static str> + use<> {
    let words = op.attr(ir, prop).and_then(|attr| {
        attr.params_of("arith.overflow").or_else(|| attr.params_of("arith.fastmath"))
    });
    let words = words.unwrap_or_default().iter().filter_map(|word| word.as_keyword());
    words.filter(|&word| word != "none")
}

fn no_flags(attr: &'static str) -> Attr {
    Attr::dialect(attr, [Attr::keyword("none")])
}

/// Gives each set of flags one spelling, so that equal sets are equal attributes.
fn sort_flags(words: &mut Vec<Attr>, known: &[&str], all: Option<&str>) -> Result<(), String> {
    let mut set = vec![false; known.len()];
    let expected = || format!("expected 'none' or any of {}", known.join(", "));
    if words.is_empty() {
        return Err(expected());
    }
    for word in words.iter() {
        match word.as_keyword().ok_or_else(expected)? {
            "none" => {}
            word if Some(word) == all => set.fill(true),
            word => set[known.iter().position(|&own| own == word).ok_or_else(expected)?] = true,
        }
    }
    let chosen = known.iter().zip(&set).filter(|(_, set)| **set);
    *words = match all {
        Some(all) if !set.contains(&false) => vec![Attr::keyword(all)],
        _ if !set.contains(&true) => vec![Attr::keyword("none")],
        _ => chosen.map(|(word, _)| Attr::keyword(word)).collect(),
    };
    Ok(())
}
