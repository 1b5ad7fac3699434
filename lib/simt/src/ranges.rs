//! Hands out parts of a range of offsets.

use std::collections::BTreeMap;

/// A next-fit allocator. What is freed is reused as late as can be, so a stale pointer stays invalid.
pub(crate) struct Ranges {
    /// The length of each free part, by its start.
    free: BTreeMap<usize, usize>,
    cursor: usize,
}

impl Ranges {
    pub(crate) fn new(len: usize) -> Self {
        Self { free: [(0, len)].into(), cursor: 0 }
    }

    pub(crate) fn take(&mut self, len: usize) -> Option<usize> {
        let holds_cursor = self.free.range(..=self.cursor).next_back();
        let from = holds_cursor.map_or(0, |(&start, _)| start);
        let ahead = self.free.range(from..).map(|(&at, &size)| (at, size, at.max(self.cursor)));
        let anywhere = self.free.iter().map(|(&at, &size)| (at, size, at));
        let (at, size, start) = ahead
            .chain(anywhere)
            .find(|&(at, size, start)| (at + size).saturating_sub(start) >= len)?;
        self.free.remove(&at);
        self.cursor = start + len;
        let rest = [(at, start - at), (self.cursor, at + size - self.cursor)];
        self.free.extend(rest.into_iter().filter(|&(_, size)| size > 0));
        Some(start)
    }

    pub(crate) fn give_back(&mut self, start: usize, len: usize) {
        let len = len + self.free.remove(&(start + len)).unwrap_or(0);
        match self.free.range_mut(..start).next_back() {
            Some((at, size)) if at + *size == start => *size += len,
            _ => drop(self.free.insert(start, len)),
        }
    }
}

#[test]
fn freed_parts_are_joined_and_reused_last() {
    let mut ranges = Ranges::new(10);
    assert_eq!([3, 3].map(|len| ranges.take(len)), [Some(0), Some(3)]);
    ranges.give_back(0, 3);
    ranges.give_back(3, 3);
    assert_eq!([2, 6, 3, 2].map(|len| ranges.take(len)), [Some(6), Some(0), None, Some(8)]);
}
