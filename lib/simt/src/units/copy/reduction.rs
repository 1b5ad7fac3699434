//! The operations of `cp.reduce.async.bulk` and `red.async`.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU16, AtomicU32, AtomicU64};

use crate::failure::Violation;
use crate::float::{Format, Rounding};
use crate::memory::Memory;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Operator {
    Add,
    Min,
    Max,
    Inc,
    Dec,
    And,
    Or,
    Xor,
}

impl Operator {
    pub(super) const NAMES: [(&str, Self); 8] = {
        use Operator::*;
        [
            ("add", Add),
            ("min", Min),
            ("max", Max),
            ("inc", Inc),
            ("dec", Dec),
            ("and", And),
            ("or", Or),
            ("xor", Xor),
        ]
    };

    pub(super) fn name(self) -> &'static str {
        Self::NAMES[self as usize].0
    }

    /// The types that it takes in global memory, or else in shared memory.
    pub(super) fn types(self, global: bool) -> &'static [&'static str] {
        use Operator::*;
        match (self, global) {
            (Add, true) => &["u32", "s32", "u64", "f32", "f64", "f16", "bf16"],
            (Add, false) => &["u32", "s32", "u64"],
            (Min | Max, true) => &["u32", "s32", "u64", "s64", "f16", "bf16"],
            (Min | Max, false) => &["u32", "s32"],
            (Inc | Dec, _) => &["u32"],
            (And | Or | Xor, true) => &["b32", "b64"],
            (And | Or | Xor, false) => &["b32"],
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Reduction {
    operator: Operator,
    /// The bytes of an element.
    pub(super) size: usize,
    signed: bool,
    float: Option<Format>,
    flush: bool,
}

impl Reduction {
    /// `ty` is one of the operator's types. `flush` says whether an f32 sum flushes subnormals.
    pub(super) fn new(operator: Operator, ty: &str, flush: bool) -> Self {
        let size = if ty.ends_with("16") {
            2
        } else if ty.ends_with("32") {
            4
        } else {
            8
        };
        let (signed, float) = (ty.starts_with('s'), Format::from_name(ty));
        Self { operator, size, signed, float, flush: flush && float == Some(Format::F32) }
    }

    fn combine_floats(self, format: Format, old: u64, value: u64) -> u64 {
        let flush = |bits: u64| {
            if self.flush && bits & 0x7f80_0000 == 0 { bits & 0x8000_0000 } else { bits }
        };
        let [a, b] = [old, value].map(|bits| format.decode(flush(bits)));
        let result = match self.operator {
            // Each narrower format has under half of f64's precision, so rounding twice is safe.
            Operator::Add => a + b,
            _ if a.is_nan() => b,
            _ if b.is_nan() => a,
            Operator::Min => std::cmp::min_by(a, b, f64::total_cmp),
            _ => std::cmp::max_by(a, b, f64::total_cmp),
        };
        flush(format.round(result, Rounding::NearestEven))
    }

    /// The bits of the result beyond the element's size are not used.
    fn combine(self, old: u64, value: u64) -> u64 {
        if let Some(format) = self.float {
            return self.combine_floats(format, old, value);
        }
        let order = |bits: &u64| bits ^ u64::from(self.signed) << (8 * self.size - 1);
        match self.operator {
            Operator::Add => old.wrapping_add(value),
            Operator::Min => std::cmp::min_by_key(old, value, order),
            Operator::Max => std::cmp::max_by_key(old, value, order),
            Operator::Inc if old >= value => 0,
            Operator::Inc => old + 1,
            Operator::Dec if old == 0 || old > value => value,
            Operator::Dec => old - 1,
            Operator::And => old & value,
            Operator::Or => old | value,
            Operator::Xor => old ^ value,
        }
    }

    /// Combines `values` into the elements at `address`, each atomically, since other clusters run
    /// on other host threads.
    pub(super) fn apply(
        self,
        memory: &Memory,
        address: u64,
        values: &[u8],
    ) -> Result<(), Violation> {
        macro_rules! each {
            ($atomic:ty, $int:ty, $start:ident) => {
                for (index, &bytes) in values.as_chunks().0.iter().enumerate() {
                    // SAFETY: `access` checked the range and its alignment, and catches a fault in
                    // it.
                    let element = unsafe { <$atomic>::from_ptr($start.cast::<$int>().add(index)) };
                    let value = <$int>::from_le_bytes(bytes).into();
                    _ = element.fetch_update(Relaxed, Relaxed, |old| {
                        Some(self.combine(old.into(), value) as $int)
                    });
                }
            };
        }
        memory.access(address, values.len(), self.size, |start| match self.size {
            2 => each!(AtomicU16, u16, start),
            4 => each!(AtomicU32, u32, start),
            _ => each!(AtomicU64, u64, start),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::Operator::*;
    use super::*;

    #[test]
    fn combines() {
        for (operator, ty, old, value, want) in [
            (Min, "s32", 0xffff_ffff, 1, 0xffff_ffff),
            (Min, "u32", 0xffff_ffff, 1, 1),
            (Max, "s64", u64::MAX, 0xffff_ffff, 0xffff_ffff),
            (Inc, "u32", 4, 5, 5),
            (Inc, "u32", 5, 5, 0),
            (Dec, "u32", 0, 5, 5),
            (Dec, "u32", 9, 5, 5),
            (Dec, "u32", 5, 5, 4),
            (Add, "f32", 1, 1, 0),
            (Add, "f16", 1, 1, 2),
            (Max, "bf16", 0x7fc0, 0xbf80, 0xbf80),
        ] {
            assert_eq!(
                Reduction::new(operator, ty, true).combine(old, value),
                want,
                "{operator:?} {ty}"
            );
        }
    }
}
