// ARGS: --kernel k --grid 1 --block 3 --arg i64[3]=-4,100,1800 --arg i64[12]
// EXPECT: 1 1 7 1 100 101 100 100 256 256 1000 1000
// As guarded_maximum, through functions that are too large to inline until their loops are folded.
// Their results get a range from their callers, from an assertion and from their type.
#![no_std]
use core::num::NonZeroU32;
use oxide_device::{DisjointSlice, kernel, thread};

/// 0, the long way.
macro_rules! zero {
    () => {{
        let mut sums = [0i64; 4];
        zero!(sums: 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20);
        zero!(sums: 21 22 23 24 25 26 27 28 29 30 31 32 33 34 35 36 37 38 39 40);
        sums[1] - 820
    }};
    ($sums:ident: $($factor:literal)*) => {
        $(for i in 0..4 { $sums[i] += i as i64 * $factor; })*
    };
}

fn at_least_one(n: i64) -> i64 {
    n.max(1 + zero!())
}

fn asserted(n: u32) -> u32 {
    assert!(n > 7);
    n.min(1000 + zero!() as u32)
}

fn typed(n: NonZeroU32) -> NonZeroU32 {
    // SAFETY: neither operand is 0.
    unsafe { NonZeroU32::new_unchecked(n.get().min(1000 + zero!() as u32)) }
}

#[kernel]
pub fn k(counts: &[i64], mut out: DisjointSlice<[i64; 4]>) {
    let n = counts[thread::index_1d().get()];
    let (next, small) = (n + 1, n.max(0) as u32);
    let Some(row) = out.get_mut(thread::index_1d()) else { return };
    row[0] = if n < 256 { at_least_one(n) } else { 256 };
    row[1] = if next < 256 { at_least_one(next) } else { 256 };
    let guarded = |n: u32| if n > 7 { asserted(n) } else { 7 };
    let nonzero = |n: u32| NonZeroU32::new(n).map_or(1, |n| typed(n).get());
    row[2] = guarded(small).into();
    row[3] = nonzero(small).into();
    // A second call of each, since LLVM inlines a function with one call at any size.
    if next == 0 {
        row[0] = (asserted(small + 8) + typed(NonZeroU32::MIN.saturating_add(small)).get()).into();
    }
}
