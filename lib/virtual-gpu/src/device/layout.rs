//! Variables one after another in a space.

use rustc_hash::FxHashMap;

pub(super) struct Layout {
    pub(super) offsets: FxHashMap<String, usize>,
    pub(super) bytes: usize,
    /// What the start must be a multiple of.
    pub(super) alignment: usize,
}

impl Layout {
    pub(super) fn aligned_to(alignment: usize) -> Self {
        Self { offsets: FxHashMap::default(), bytes: 0, alignment }
    }

    pub(super) fn add(&mut self, name: &str, size: usize, align: usize) {
        let offset = self.reserve(size, align);
        self.offsets.insert(name.to_owned(), offset);
    }

    /// Sizes that no memory has stop growing, far from overflow.
    pub(super) fn reserve(&mut self, size: usize, align: usize) -> usize {
        let offset = self.bytes.next_multiple_of(align.max(1));
        self.bytes = offset.saturating_add(size).min(1 << 48);
        self.alignment = self.alignment.max(align);
        offset
    }
}
