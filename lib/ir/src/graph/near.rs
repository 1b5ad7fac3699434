//! Hash tables keyed by ops or blocks that keep neighbours together.
//!
//! Ops made one after another have consecutive arena slots. Using the slot as the bucket lets a
//! walk over a large function stay in cache, where a scattering hash misses on every op.

use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasherDefault, Hash, Hasher};

/// A map from [`Op`](crate::Op) or [`Block`](crate::Block), for tables that cover a whole function.
pub type HandleMap<K, V> = HashMap<K, V, BuildHasherDefault<SlotHasher>>;
/// The set that goes with [`HandleMap`].
pub type HandleSet<K> = HashSet<K, BuildHasherDefault<SlotHasher>>;

/// A handle's slot in its arena, which pliron shows only to a hasher.
#[inline]
pub(super) fn slot_of(handle: impl Hash) -> usize {
    let mut hasher = SlotHasher::default();
    handle.hash(&mut hasher);
    hasher.0 as u32 as usize
}

#[derive(Default)]
pub struct SlotHasher(u64);

impl Hasher for SlotHasher {
    fn write(&mut self, bytes: &[u8]) {
        bytes.iter().for_each(|&byte| self.write_u64(byte.into()));
    }

    #[inline]
    fn write_u64(&mut self, key: u64) {
        self.0 = self.0.rotate_left(5) ^ key;
    }

    /// Runs of 64 slots stay together, and the runs are scattered so that no stride collides.
    /// The table takes its bucket from the low bits and its tag from the top seven.
    #[inline]
    fn finish(&self) -> u64 {
        const ODD: u64 = 0x9E37_79B9_7F4A_7C15;
        let slot = self.0 & u64::from(u32::MAX);
        let run = (slot >> 6).wrapping_mul(ODD) >> 32;
        (self.0.wrapping_mul(ODD) & !(u64::MAX >> 7)) | (run + (slot & 63))
    }
}
