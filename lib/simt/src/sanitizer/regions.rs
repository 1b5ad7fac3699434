//! The memory that a launch may touch, piece by piece, each with its exact bounds.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use super::shadow::Shadow;
use crate::records::{self, Record};

/// An access within this many bytes of a region is said to miss that region.
const NEAR_BYTES: u64 = 1 << 20;

pub(super) struct Region {
    pub(super) start: u64,
    pub(super) len: u64,
    /// For a report, as in "the shared variable `TILE`".
    pub(super) name: String,
    pub(super) kind: Kind,
    pub(super) shadow: Shadow,
}

pub(super) enum Kind {
    /// A buffer or a static on the CPU. All of it is initialised.
    Host,
    Device(Arc<Record>),
    /// Of the block with this rank. None of it is initialised at first.
    Shared(u32),
}

impl Region {
    #[inline]
    fn holds(&self, address: u64, len: u64) -> bool {
        let offset = address.wrapping_sub(self.start);
        offset < self.len && len <= self.len - offset && !self.is_freed()
    }

    #[inline]
    pub(super) fn is_freed(&self) -> bool {
        matches!(&self.kind, Kind::Device(record) if record.is_freed())
    }

    #[inline]
    pub(super) fn is_all_written(&self) -> bool {
        match &self.kind {
            Kind::Host => true,
            Kind::Device(record) => record.is_all_written(),
            Kind::Shared(_) => false,
        }
    }

    /// Whether any of these bytes has been written, in this launch or before it.
    pub(super) fn is_any_written(&self, offsets: Range<u64>) -> bool {
        let mut offsets = offsets.start..offsets.end.min(self.len);
        match &self.kind {
            Kind::Host => true,
            Kind::Device(record) => offsets.any(|offset| record.is_written(offset)),
            Kind::Shared(_) => {
                offsets.any(|offset| self.shadow.last_write(self.start + offset).exists())
            }
        }
    }
}

pub(super) struct Regions {
    pub(super) all: Vec<Region>,
    by_address: BTreeMap<u64, usize>,
    /// The region that each site touched last.
    by_site: Vec<usize>,
    /// The launch's pointers, with the names of their parameters.
    pointers: Vec<(u64, String)>,
}

impl Regions {
    pub(super) fn new(sites: usize, pointers: Vec<(u64, String)>) -> Self {
        Self { all: Vec::new(), by_address: BTreeMap::new(), by_site: vec![0; sites], pointers }
    }

    pub(super) fn add(&mut self, start: u64, len: u64, name: String, kind: Kind) -> usize {
        let number = self.all.len();
        self.all.push(Region { start, len, name, kind, shadow: Shadow::new(start) });
        // One that is empty may have the address of another.
        let slot = self.by_address.entry(start).or_insert(number);
        if len >= self.all[*slot].len || self.all[*slot].is_freed() {
            *slot = number;
        }
        number
    }

    /// The region that holds all of these bytes.
    #[inline]
    pub(super) fn find(&mut self, site: u32, address: u64, len: u64) -> Option<usize> {
        let last = self.by_site[site as usize];
        if self.all.get(last).is_some_and(|region| region.holds(address, len)) {
            return Some(last);
        }
        let found = self.search(address, len)?;
        self.by_site[site as usize] = found;
        Some(found)
    }

    #[inline(never)]
    fn search(&mut self, address: u64, len: u64) -> Option<usize> {
        let known = self.by_address.range(..=address).next_back().map(|(_, &number)| number);
        known.filter(|&number| self.all[number].holds(address, len)).or_else(|| {
            let [record, _] = records::around(address);
            let number = self.adopt(record?);
            self.all[number].holds(address, len).then_some(number)
        })
    }

    fn adopt(&mut self, record: Arc<Record>) -> usize {
        let Range { start, end } = record.addresses;
        let is_it = |&&number: &&usize| matches!(&self.all[number].kind, Kind::Device(own) if Arc::ptr_eq(own, &record));
        if let Some(&number) = self.by_address.get(&start).filter(is_it) {
            return number;
        }
        // It may lie where blocks from `malloc` did.
        self.by_address.extract_if(start..end, |_, _| true).for_each(drop);
        let name = match self.pointers.iter().find(|it| (start..end).contains(&it.0)) {
            _ if !record.name.is_empty() => record.name.clone(),
            Some((_, param)) => buffer_name(param),
            None => format!("the allocation at {start:#x}"),
        };
        self.add(start, end - start, name, Kind::Device(record))
    }

    /// The region that an access outside all of them was most likely meant for.
    pub(super) fn nearest(&mut self, address: u64) -> Option<usize> {
        records::around(address).into_iter().flatten().for_each(|record| _ = self.adopt(record));
        let below = self.by_address.range(..=address).next_back();
        let above = self.by_address.range(address.saturating_add(1)..).next();
        let distance = |(&start, &number): (&u64, &usize)| {
            let end = start + self.all[number].len;
            (start.saturating_sub(address).max(address.saturating_sub(end)), number)
        };
        let nearest = below.into_iter().chain(above).map(distance).min();
        nearest.filter(|&(distance, _)| distance <= NEAR_BYTES).map(|(_, number)| number)
    }
}

pub(super) fn buffer_name(param: &str) -> String {
    format!("the buffer of `{}`", param.escape_debug())
}

/// The room for a shared variable and a gap, so that an access past its end is not one to the next.
/// The gap is small where all of shared memory must stay within a matrix descriptor's reach.
pub fn with_shared_gap(bytes: usize, static_bytes: usize, has_dynamic: bool) -> usize {
    let is_tight = has_dynamic || static_bytes > 48 << 10;
    // Each starts at a word, so that the atomics of its first bytes stay inside it.
    bytes.next_multiple_of(4) + if is_tight { 256 } else { bytes.next_multiple_of(128).max(256) }
}
