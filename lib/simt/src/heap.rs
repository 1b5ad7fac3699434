//! The memory that kernels get from `malloc`.

use std::collections::HashMap;
use std::sync::{Mutex, OnceLock};

use crate::failure::Violation;
use crate::ranges::Ranges;
use crate::{Allocation, FaultKind, Settings, lock, records};

const ALIGNMENT: usize = 16;

/// One context's heap. It takes its memory at the first `malloc`.
pub struct Heap {
    bytes: usize,
    memory: OnceLock<Option<Allocation>>,
    /// What is free, and the length of each part in use by its offset.
    parts: Mutex<(Ranges, HashMap<usize, usize>)>,
}

impl Heap {
    /// The CPU runner's, which stands in for C's while the sanitiser watches.
    pub(crate) fn on_cpu() -> &'static Self {
        static HEAP: OnceLock<Heap> = OnceLock::new();
        HEAP.get_or_init(|| Self::new(1 << 30))
    }

    pub fn new(bytes: usize) -> Self {
        let parts = Mutex::new((Ranges::new(bytes), HashMap::new()));
        Self { bytes, memory: OnceLock::new(), parts }
    }

    /// Whether a kernel has called `malloc` or `free`.
    pub fn is_used(&self) -> bool {
        self.memory.get().is_some()
    }

    fn start(&self) -> Option<u64> {
        self.memory.get_or_init(|| Allocation::new(self.bytes)).as_ref().map(Allocation::address)
    }

    pub(crate) fn allocate(&self, bytes: usize) -> Option<u64> {
        // The sanitiser needs a gap, to tell the end of one block from the start of the next.
        let padded = bytes.max(1).checked_add(Settings::get().sanitize.into())?;
        let (start, len) = (self.start()?, padded.checked_next_multiple_of(ALIGNMENT)?);
        let (free, used) = &mut *lock(&self.parts);
        let offset = free.take(len)?;
        used.insert(offset, len);
        let address = start + offset as u64;
        records::add(address..address + bytes as u64, "a block from `malloc`", false);
        Some(address)
    }

    pub(crate) fn free(&self, address: u64) -> Result<(), Violation> {
        if address == 0 {
            return Ok(());
        }
        let offset = address.wrapping_sub(self.start().unwrap_or(0)) as usize;
        let (free, used) = &mut *lock(&self.parts);
        let len = used.remove(&offset).ok_or_else(|| {
            let message = format!("{address:#x} is not from `malloc`, or was freed before");
            Violation::new(FaultKind::IllegalAddress, message)
        })?;
        records::free(address..address + 1);
        free.give_back(offset, len);
        Ok(())
    }
}
