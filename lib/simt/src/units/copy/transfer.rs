//! A bulk copy in flight: runs of bytes to gather into a buffer, and runs to scatter from it.

use super::reduction::Reduction;
use crate::abi::{Access, Scope};
use crate::failure::{Blame, Caller, Violation};
use crate::memory::Memory;
use crate::sanitizer::Meeting;

/// The `len` bytes at `address`, which are those at `offset` in the buffer.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Run {
    pub(super) offset: usize,
    pub(super) address: u64,
    pub(super) len: usize,
}

impl Run {
    pub(super) fn whole(address: u64, len: usize) -> Vec<Self> {
        if len == 0 { vec![] } else { vec![Self { offset: 0, address, len }] }
    }
}

#[derive(Clone)]
pub(in crate::units) struct Transfer {
    pub(super) caller: Caller,
    /// What is still to be read.
    pub(super) source: Vec<Run>,
    /// At first, the values of the bytes that no source covers.
    pub(super) buffer: Vec<u8>,
    pub(super) destination: Vec<Run>,
    pub(super) reduction: Option<Reduction>,
    pub(super) round_to_tf32: bool,
}

impl Transfer {
    pub(super) fn new(
        caller: Caller,
        source: Vec<Run>,
        buffer: Vec<u8>,
        destination: Vec<Run>,
    ) -> Self {
        Self { caller, source, buffer, destination, reduction: None, round_to_tf32: false }
    }

    /// The bytes that an mbarrier counts, which include those outside a tensor.
    pub(super) fn len(&self) -> usize {
        self.buffer.len()
    }

    fn written(&self) -> Access {
        match self.reduction {
            Some(_) => (Access::READS | Access::WRITES | Access::BULK).in_scope(Scope::Grid),
            None => Access::WRITES | Access::BULK,
        }
    }

    /// Shows the sanitiser and the profiler what it will touch.
    pub(super) fn announce(&self, memory: &Memory) -> Result<(), Violation> {
        memory.watchers.check_all(
            self.caller,
            parts(&self.source),
            Access::READS | Access::BULK,
        )?;
        memory.watchers.check_all(self.caller, parts(&self.destination), self.written())
    }

    /// `meeting` is the mbarrier that it signals, if it does.
    pub(super) fn read(&mut self, memory: &Memory, meeting: Option<Meeting>) -> Result<(), Blame> {
        let access = Access::READS | Access::BULK;
        memory.watchers.complete(self.caller, parts(&self.source), access, meeting);
        for run in std::mem::take(&mut self.source) {
            let bytes = &mut self.buffer[run.offset..][..run.len];
            memory.read(run.address, 1, bytes).map_err(|violation| violation.by(self.caller))?;
            if self.round_to_tf32 {
                for element in bytes.as_chunks_mut().0 {
                    *element = round_to_tf32(u32::from_le_bytes(*element)).to_le_bytes();
                }
            }
        }
        Ok(())
    }

    pub(super) fn complete(
        mut self,
        memory: &Memory,
        meeting: Option<Meeting>,
    ) -> Result<(), Blame> {
        self.read(memory, meeting)?;
        memory.watchers.complete(self.caller, parts(&self.destination), self.written(), meeting);
        let write = |run: &Run| {
            let bytes = &self.buffer[run.offset..][..run.len];
            match self.reduction {
                Some(reduction) => reduction.apply(memory, run.address, bytes),
                None => memory.write(run.address, 1, bytes),
            }
        };
        self.destination
            .iter()
            .try_for_each(write)
            .map_err(|violation: Violation| violation.by(self.caller))
    }
}

fn parts(runs: &[Run]) -> impl Iterator<Item = (u64, usize)> + Clone {
    runs.iter().map(|run| (run.address, run.len))
}

/// Rounds to nearest even. Unlike `cvt`, a copy keeps a NaN's bits.
fn round_to_tf32(bits: u32) -> u32 {
    if f32::from_bits(bits).is_finite() {
        (bits + 0xfff + (bits >> 13 & 1)) & !0x1fff
    } else {
        bits
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn rounds_ties_to_even() {
        let rounded =
            [0x3f80_1000, 0x3f80_1001, 0x3f80_3000, 0xffff_ffff].map(super::round_to_tf32);
        assert_eq!(rounded, [0x3f80_0000, 0x3f80_2000, 0x3f80_4000, 0xffff_ffff]);
    }
}
