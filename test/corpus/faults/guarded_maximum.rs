// ARGS: --kernel k --grid 1 --block 3 --arg i64[3]=-4,100,1800 --arg i64[3] --arg u32[3]
// EXPECT: 1 100 256
// EXPECT: 1000 100 7
// A guard around a minimum or maximum, whose function only ever sees what the guard lets through.
#![no_std]
use oxide_device::{DisjointSlice, kernel, thread};

fn checked(n: u32) -> u32 {
    assert!(n > 7);
    n.min(1000)
}

#[kernel]
pub fn k(counts: &[i64], mut signed: DisjointSlice<i64>, mut unsigned: DisjointSlice<u32>) {
    let n = counts[thread::index_1d().get()];
    if let Some(slot) = signed.get_mut(thread::index_1d()) {
        *slot = if n < 256 { n.max(1) } else { 256 };
    }
    if let Some(slot) = unsigned.get_mut(thread::index_1d()) {
        let n = n as u32 % 1800;
        *slot = if n > 7 { checked(n) } else { 7 };
    }
}
