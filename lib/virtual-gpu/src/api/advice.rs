//! Advice and prefetches for managed memory. Nothing moves, but each page remembers what it was told.

use std::ops::Range;
use std::sync::Arc;

use parking_lot::Mutex;

use super::error::{Code, Result};
use super::ffi::{Handle, Location, Out};
use super::memory::{self, Kind, Region};
use super::properties::check_device;
use super::{context, stream};

const PAGE_BYTES: usize = 4096;
const CPU_ORDINAL: i32 = -1;
const INVALID_ORDINAL: i32 = -2;

impl Location {
    pub(super) const NONE: Self = Self { kind: 0, id: 0 };
    pub(super) const DEVICE: Self = Self { kind: 1, id: 0 };
    pub(super) const HOST: Self = Self { kind: 2, id: 0 };
    const HOST_NODE: Self = Self { kind: 3, id: 0 };

    pub(super) fn of_ordinal(id: i32) -> Self {
        if id == CPU_ORDINAL { Self::HOST } else { Self { id, ..Self::DEVICE } }
    }

    /// The same place in its one spelling, if it exists. The host has a single NUMA node.
    pub(super) fn checked(self) -> Result<Self> {
        match (self.kind, self.id) {
            (1, device) => check_device(device).map(|()| Self::DEVICE),
            (2, _) => Ok(Self::HOST),
            (3, 0) | (4, _) => Ok(Self::HOST_NODE),
            _ => Err(Code::INVALID_VALUE.into()),
        }
    }

    fn ordinal(self) -> i32 {
        match self {
            Self::NONE => INVALID_ORDINAL,
            Self::DEVICE => 0,
            _ => CPU_ORDINAL,
        }
    }
}

/// Empty until the first advice.
#[derive(Default)]
pub(super) struct Advice(Mutex<Vec<Page>>);

#[derive(Clone, Copy, Default)]
struct Page {
    is_read_mostly: bool,
    preferred: Location,
    prefetched: Location,
    /// By the device, and by the host.
    is_accessed: [bool; 2],
}

fn managed(address: u64, bytes: usize) -> Result<(Arc<Region>, Range<usize>)> {
    let region = memory::containing(address, bytes)?;
    Code::INVALID_VALUE.unless(region.kind == Kind::Managed && bytes > 0)?;
    let start = (address - region.address) as usize;
    Ok((region, start / PAGE_BYTES..(start + bytes).div_ceil(PAGE_BYTES)))
}

fn with_pages<T>(address: u64, bytes: usize, visit: impl FnOnce(&mut [Page]) -> T) -> Result<T> {
    let (region, range) = managed(address, bytes)?;
    let mut pages = region.advice.0.lock();
    pages.resize(region.bytes.div_ceil(PAGE_BYTES), Page::default());
    Ok(visit(&mut pages[range]))
}

fn update(address: u64, bytes: usize, change: impl Fn(&mut Page)) -> Result {
    with_pages(address, bytes, |pages| pages.iter_mut().for_each(change))
}

pub(super) fn advise(address: u64, bytes: usize, advice: u32, location: Location) -> Result {
    context::current()?;
    match advice {
        1 | 2 => update(address, bytes, |page| page.is_read_mostly = advice == 1),
        3 | 4 => {
            let preferred = if advice == 3 { location.checked()? } else { Location::NONE };
            update(address, bytes, |page| page.preferred = preferred)
        }
        5 | 6 => {
            let by = usize::from(location.checked()? != Location::DEVICE);
            update(address, bytes, |page| page.is_accessed[by] = advice == 5)
        }
        _ => Err(Code::INVALID_VALUE.into()),
    }
}

pub(super) fn prefetch(address: u64, bytes: usize, to: Location, stream: Handle) -> Result {
    stream::get(stream)?;
    let to = to.checked()?;
    update(address, bytes, |page| page.prefetched = to)
}

/// Every stream and the host can always reach managed memory, so this only checks its arguments.
pub(super) fn attach(stream: Handle, address: u64, bytes: usize, flags: u32) -> Result {
    stream::get(stream)?;
    let (region, _) = managed(address, bytes.max(1))?;
    let is_whole = address == region.address && (bytes == 0 || bytes == region.bytes);
    Code::INVALID_VALUE.unless(is_whole && matches!(flags, 1 | 2 | 4))
}

/// Gives a `CUmem_range_attribute`: what all of the range's pages agree on.
pub(super) fn attribute(out: Out<i32>, size: usize, id: u32, address: u64, bytes: usize) -> Result {
    let common = |a: Location, b| if a == b { a } else { Location::NONE };
    let page = with_pages(address, bytes, |pages| {
        pages.iter().fold(pages[0], |a, b| Page {
            is_read_mostly: a.is_read_mostly && b.is_read_mostly,
            preferred: common(a.preferred, b.preferred),
            prefetched: common(a.prefetched, b.prefetched),
            is_accessed: [0, 1].map(|by| a.is_accessed[by] && b.is_accessed[by]),
        })
    })?;
    let value = match id {
        1 => page.is_read_mostly.into(),
        2 => page.preferred.ordinal(),
        3 if size > 0 && size.is_multiple_of(4) => {
            let users = [0, CPU_ORDINAL].into_iter().zip(page.is_accessed);
            let mut list: Vec<_> = users.filter(|user| user.1).map(|user| user.0).collect();
            list.resize(size / 4, INVALID_ORDINAL);
            return out.set_all(&list);
        }
        4 => page.prefetched.ordinal(),
        5 => page.preferred.kind as i32,
        6 => page.preferred.id,
        7 => page.prefetched.kind as i32,
        8 => page.prefetched.id,
        _ => return Err(Code::INVALID_VALUE.into()),
    };
    Code::INVALID_VALUE.unless(size == 4)?;
    out.set(value)
}
