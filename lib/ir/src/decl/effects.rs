//! What running an op does besides giving its results.

use super::flags;

flags! {
    /// An op's effects. One that declares none has [`Effects::UNKNOWN`].
    Effects {
        READ = 0,
        /// Writes or frees memory.
        WRITE = 1,
        /// Each run gives fresh memory: removable when unused, but two are never the same.
        ALLOCATE = 2,
        /// Undefined for some operands, as a division is: removable, but never run ahead of its guard.
        PARTIAL = 3,
        /// Anything else that can be observed: a trap, output, a volatile access, not returning.
        OTHER = 4,
        /// Threads meet here, so no pass clones it or changes the conditions under which it runs.
        CONVERGENT = 5,
        /// Also has the effects of the ops in its regions. [`Op::effects`](crate::Op::effects) resolves it.
        NESTED = 6,
    }
}

impl Effects {
    pub const UNKNOWN: Self =
        Self::READ.and(Self::WRITE).and(Self::PARTIAL).and(Self::OTHER).and(Self::CONVERGENT);

    /// Whether an op with these effects may go when nothing uses its results.
    pub const fn is_removable(self) -> bool {
        !self.has(Self::WRITE.and(Self::OTHER).and(Self::CONVERGENT))
    }
}
