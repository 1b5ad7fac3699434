//! What the profiler counts, and how one access by a warp adds to that.

use std::ops::{AddAssign, Range};

use crate::abi::Access;

const SECTOR_BYTES: u64 = 32;
const BANKS: usize = 32;
const BANK_BYTES: u64 = 4;

/// The work of one site, or of many.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    pub warp_instructions: u64,
    /// The lanes that ran those, and the lanes that their warps had.
    pub thread_instructions: u64,
    pub lane_slots: u64,
    pub global_load_sectors: u64,
    pub global_store_sectors: u64,
    pub global_atomic_sectors: u64,
    /// The sectors that the same accesses would take if their bytes lay together.
    pub global_sectors_used: u64,
    pub shared_accesses: u64,
    pub shared_bank_conflicts: u64,
}

impl Counts {
    pub fn global_sectors(&self) -> u64 {
        self.global_load_sectors + self.global_store_sectors + self.global_atomic_sectors
    }

    pub(super) fn add_global(&mut self, parts: &mut [Range<u64>], access: Access) {
        let moved = distinct(parts, SECTOR_BYTES).map(|run| run.end - run.start).sum::<u64>();
        let bytes = distinct(parts, 1).map(|run| run.end - run.start).sum::<u64>();
        self.global_sectors_used += bytes.div_ceil(SECTOR_BYTES);
        *match (
            access.has(Access::READS),
            access.has(Access::WRITES) || access.has(Access::COMPARES),
        ) {
            (true, true) => &mut self.global_atomic_sectors,
            (true, false) => &mut self.global_load_sectors,
            (false, _) => &mut self.global_store_sectors,
        } += moved;
    }

    /// A bank gives one word in each pass, to any number of lanes. `least` passes are no conflict.
    pub(super) fn add_shared(&mut self, parts: &mut [Range<u64>], least: u64) {
        let mut words = [0; BANKS];
        distinct(parts, BANK_BYTES).flatten().for_each(|word| words[word as usize % BANKS] += 1);
        self.shared_accesses += 1;
        self.shared_bank_conflicts += words.into_iter().fold(least, u64::max) - least;
    }
}

/// The numbers of the units that these ranges of bytes touch, each once.
fn distinct(parts: &mut [Range<u64>], unit: u64) -> impl Iterator<Item = Range<u64>> {
    parts.sort_unstable_by_key(|part| part.start);
    parts.iter().scan(0, move |next, part| {
        let start = (part.start / unit).max(*next);
        *next = part.end.div_ceil(unit).max(start);
        Some(start..*next)
    })
}

/// The passes that a whole warp needs if each lane moves this many bytes.
pub(super) fn least_passes(lane_bytes: u64) -> u64 {
    lane_bytes.div_ceil(BANK_BYTES)
}

impl AddAssign for Counts {
    fn add_assign(&mut self, other: Self) {
        self.warp_instructions += other.warp_instructions;
        self.thread_instructions += other.thread_instructions;
        self.lane_slots += other.lane_slots;
        self.global_load_sectors += other.global_load_sectors;
        self.global_store_sectors += other.global_store_sectors;
        self.global_atomic_sectors += other.global_atomic_sectors;
        self.global_sectors_used += other.global_sectors_used;
        self.shared_accesses += other.shared_accesses;
        self.shared_bank_conflicts += other.shared_bank_conflicts;
    }
}

#[test]
fn counts_strided_accesses() {
    // The first address, the stride and the width; then sectors moved and used, and conflicts.
    for ([first, stride, width], wanted) in [
        ([0, 4, 4], [4, 4, 0]),
        ([4, 4, 4], [5, 4, 0]),
        ([0, 0, 4], [1, 1, 0]),
        ([0, 1, 1], [1, 1, 0]),
        ([0, 8, 4], [8, 4, 1]),
        ([0, 128, 4], [32, 4, 31]),
        ([0, 8, 8], [8, 8, 0]),
        ([0, 32, 16], [32, 16, 4]),
    ] {
        let lane = |lane: u64| first + lane * stride..first + lane * stride + width;
        let (mut parts, mut counts) = (Vec::from_iter((0..32).rev().map(lane)), Counts::default());
        counts.add_global(&mut parts, Access::READS);
        counts.add_shared(&mut parts, least_passes(width));
        let found =
            [counts.global_sectors(), counts.global_sectors_used, counts.shared_bank_conflicts];
        assert_eq!(found, wanted, "{first} {stride} {width}");
    }
}
