//! How instrumented code describes an access to memory, or a fence.

use std::ops::BitOr;

/// The threads with which an atomic access or a fence is coherent. PTX calls such an access strong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Scope {
    /// A plain access, or a fence between proxies.
    Weak,
    Block,
    Cluster,
    /// The device or the system, which are the same within a launch.
    Grid,
}

/// A set of the flags below, with a scope, an alignment and a reach.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(transparent)]
pub struct Access(pub u32);

const SCOPE_SHIFT: u32 = 2;
const ALIGNMENT_SHIFT: u32 = 12;
const REACH_SHIFT: u32 = 16;

impl Access {
    pub const READS: Self = Self(1);
    pub const WRITES: Self = Self(1 << 1);
    pub const ACQUIRES: Self = Self(1 << 4);
    pub const RELEASES: Self = Self(1 << 5);
    /// The program uses the value that an atomic access finds.
    pub const OBSERVES: Self = Self(1 << 6);
    /// By a copy or a product that goes on beside its thread.
    pub(crate) const ASYNC: Self = Self(1 << 7);
    /// A read of the whole word, on the way to an atomic update of some of its bytes.
    pub const WIDENED: Self = Self(1 << 8);
    /// Not traffic to global or shared memory, so the profiler passes over it.
    pub const UNCOUNTED: Self = Self(1 << 9);
    /// Through PTX's asynchronous proxy.
    pub(crate) const PROXY: Self = Self(1 << 10);
    /// As a bulk copy or a `wgmma` makes it.
    pub(crate) const BULK: Self = Self(Self::ASYNC.0 | Self::PROXY.0);
    /// A compare-and-swap, which is only a read until it has succeeded.
    pub const COMPARES: Self = Self(1 << 11);
    /// A store of the value that is there already.
    pub(crate) const REPEATS: Self = Self(1 << 31);
    /// All that a plain read lacks, of what the shadow keeps.
    pub(crate) const BEYOND_PLAIN_READ: Self =
        Self(Self::WRITES.0 | 3 << SCOPE_SHIFT | Self::ASYNC.0);

    pub fn in_scope(self, scope: Scope) -> Self {
        Self(self.0 | (scope as u32) << SCOPE_SHIFT)
    }

    /// `bytes` is a power of two.
    pub fn aligned_to(self, bytes: u64) -> Self {
        Self(self.0 | bytes.max(1).ilog2().min(15) << ALIGNMENT_SHIFT)
    }

    /// For one piece of a copy that a compiler has split. It may be all padding, so it is
    /// uninitialised only if this many bytes on either side are too.
    pub fn with_reach(self, bytes: u64) -> Self {
        Self(self.0 | (bytes.min(1024) as u32) << REACH_SHIFT)
    }

    #[inline]
    pub fn has(self, flags: Self) -> bool {
        self.0 & flags.0 == flags.0
    }

    #[inline]
    pub(crate) fn scope(self) -> Scope {
        [Scope::Weak, Scope::Block, Scope::Cluster, Scope::Grid]
            [(self.0 >> SCOPE_SHIFT) as usize % 4]
    }

    #[inline]
    pub(crate) fn is_strong(self) -> bool {
        self.0 & 3 << SCOPE_SHIFT != 0
    }

    #[inline]
    pub(crate) fn alignment(self) -> u64 {
        1 << (self.0 >> ALIGNMENT_SHIFT & 15)
    }

    pub(crate) fn reach(self) -> u64 {
        (self.0 >> REACH_SHIFT & 0x7ff).into()
    }
}

impl BitOr for Access {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}
