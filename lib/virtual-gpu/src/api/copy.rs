//! Copies and sets. Each is of a box of rows, which is checked against the allocations.
//!
//! A call waits for its work only where CUDA's does, so a program that lacks a synchronisation
//! goes wrong here too.

use std::sync::Arc;

use super::error::{Code, Result, require, unsupported};
use super::ffi::{Copy2d, Copy3d, End2d, End3d, Handle, In, Memory};
use super::memory::{self, Kind, Region};
use super::properties::MAX_PITCH;
use super::{context, stream};

/// An asynchronous copy of more pageable memory than this waits, and does not take a snapshot.
const MAX_STAGED_BYTES: usize = 1 << 20;

/// The bytes in a row, the rows in a slice, and the slices.
type Extent = [usize; 3];

#[derive(Clone, Copy)]
pub(super) enum Order {
    /// In the default stream, for a call that takes none.
    Synchronous,
    Stream(Handle),
    /// In a stream, and finished before the call returns if it involves the host's own memory.
    Batched(Handle),
}

impl Order {
    fn stream(self) -> Handle {
        match self {
            Self::Synchronous => Handle::NULL,
            Self::Stream(stream) | Self::Batched(stream) => stream,
        }
    }
}

#[derive(Clone, Copy)]
pub(super) enum Pointer {
    /// Must be in an allocation.
    Device(u64),
    /// A host or unified pointer: pageable memory, unless it is in an allocation.
    Any(u64),
}

/// One end of a copy.
struct Rows {
    address: u64,
    /// From one row to the next, and from one slice to the next.
    pitches: [usize; 2],
    /// None for pageable memory.
    region: Option<Arc<Region>>,
}

impl Rows {
    fn new(pointer: Pointer, origin: Extent, pitches: [usize; 2], extent: Extent) -> Result<Self> {
        let offset = |[x, y, z]: Extent| {
            x.checked_add(y.checked_mul(pitches[0])?)?.checked_add(z.checked_mul(pitches[1])?)
        };
        let (Pointer::Device(base) | Pointer::Any(base)) = pointer;
        let address = offset(origin).and_then(|offset| base.checked_add(offset as u64));
        let bytes = offset([extent[0], extent[1] - 1, extent[2] - 1]);
        let (address, bytes) = address.zip(bytes).ok_or(Code::INVALID_VALUE)?;
        Code::INVALID_VALUE.unless(base != 0 && address.checked_add(bytes as u64).is_some())?;
        let is_pageable = matches!(pointer, Pointer::Any(_))
            && memory::find(address).is_none()
            && !oxide_simt::device_addresses().contains(&address);
        let region = (!is_pageable).then(|| memory::containing(address, bytes)).transpose()?;
        Ok(Self { address, pitches, region })
    }

    fn starts(&self, [_, height, depth]: Extent) -> impl Iterator<Item = *mut u8> {
        let rows = (0..depth).flat_map(move |z| (0..height).map(move |y| (y, z)));
        rows.map(|(y, z)| (self.address as usize + y * self.pitches[0] + z * self.pitches[1]) as _)
    }

    fn is_on_host(&self) -> bool {
        let kind = self.region.as_ref().map(|region| region.kind);
        !matches!(kind, Some(Kind::Device | Kind::Managed))
    }

    fn may_defer(&self, stream: &stream::Stream) -> bool {
        self.region.as_ref().is_some_and(|region| memory::may_defer(region, &stream.context))
    }
}

fn copy_rows(to: &Rows, from: &Rows, extent: Extent) {
    for (to, from) in to.starts(extent).zip(from.starts(extent)) {
        // SAFETY: each row is in a region that is kept alive, or in pageable memory that the caller
        // vouches for and whose call has not returned.
        unsafe { to.copy_from(from, extent[0]) };
        oxide_simt::mark_written(to as u64, extent[0]);
    }
}

/// Copies between the ends that `ends` gives, which it is not asked for if there is nothing to copy.
fn copy(extent: Extent, order: Order, ends: impl FnOnce() -> Result<(Rows, Rows)>) -> Result {
    let stream = stream::get(order.stream())?;
    if extent.contains(&0) {
        return Ok(());
    }
    let (to, mut from) = ends()?;
    let bytes = extent.into_iter().fold(1, usize::saturating_mul);
    let must_wait = match order {
        Order::Synchronous => !(to.may_defer(&stream) && from.may_defer(&stream)),
        Order::Batched(_) => to.region.is_none() || from.is_on_host(),
        Order::Stream(_) if to.region.is_none() => true,
        Order::Stream(_) if to.is_on_host() && from.is_on_host() => true,
        Order::Stream(_) => from.region.is_none() && bytes > MAX_STAGED_BYTES,
    };
    let mut staged = Vec::<u8>::new();
    if from.region.is_none() && !must_wait {
        staged.resize(bytes, 0);
        let pitches = [extent[0], extent[0] * extent[1]];
        let snapshot = Rows { address: staged.as_mut_ptr() as u64, pitches, region: None };
        copy_rows(&snapshot, &from, extent);
        from = snapshot;
    }
    let end = stream.run(move || {
        copy_rows(&to, &from, extent);
        drop(staged);
        Ok(())
    })?;
    if must_wait { stream.context.queues.wait_for(&[end]) } else { Ok(()) }
}

pub(super) fn linear(to: Pointer, from: Pointer, bytes: usize, order: Order) -> Result {
    let extent = [bytes, 1, 1];
    let row = |pointer| Rows::new(pointer, [0; 3], [0; 2], extent);
    copy(extent, order, || Ok((row(to)?, row(from)?)))
}

pub(super) fn peer(to: (u64, Handle), from: (u64, Handle), bytes: usize, order: Order) -> Result {
    let (to_context, from_context) = (context::get(to.1)?, context::get(from.1)?);
    if matches!(order, Order::Synchronous) {
        // This form is ordered with the work of both contexts, as well as the current one's.
        to_context.synchronize()?;
        from_context.synchronize()?;
    }
    linear(Pointer::Device(to.0), Pointer::Device(from.0), bytes, order)?;
    match order {
        Order::Synchronous => stream::get(Handle::NULL)?.synchronize(),
        _ => Ok(()),
    }
}

pub(super) fn batch(
    [to, from]: [In<u64>; 2],
    sizes: In<usize>,
    count: usize,
    stream: Handle,
) -> Result {
    (0..count).try_for_each(|index| {
        let (to, from) = (Pointer::Any(to.at(index)?), Pointer::Any(from.at(index)?));
        linear(to, from, sizes.at(index)?, Order::Batched(stream))
    })
}

impl Memory {
    fn pointer(self) -> Result<Pointer> {
        match self.kind {
            1 => Ok(Pointer::Any(self.host)),
            2 => Ok(Pointer::Device(self.device)),
            3 => Err(unsupported("CUDA arrays")),
            4 => Ok(Pointer::Any(self.device)),
            _ => Err(Code::INVALID_VALUE.into()),
        }
    }
}

/// A pitch matters only if there is more than one row.
fn check_pitch(pitch: usize, row_end: usize, has_rows: bool) -> Result {
    require!(
        !has_rows || (row_end..=MAX_PITCH).contains(&pitch),
        INVALID_VALUE,
        "a pitch of {pitch} is not between the {row_end} bytes of a row and {MAX_PITCH}"
    );
    Ok(())
}

pub(super) fn two_dimensional(params: In<Copy2d>, order: Order) -> Result {
    let Copy2d { from, to, extent: [width, height] } = params.get()?;
    let extent = [width, height, 1];
    let rows = |End2d { origin: [x, y], memory, pitch }| {
        check_pitch(pitch, x.saturating_add(width), height > 1)?;
        Rows::new(memory.pointer()?, [x, y, 0], [pitch, 0], extent)
    };
    copy(extent, order, || Ok((rows(to)?, rows(from)?)))
}

pub(super) fn three_dimensional(params: In<Copy3d>, order: Order) -> Result {
    let Copy3d { from, to, extent } = params.get()?;
    let rows = |End3d { origin, level, memory, pitch, height, .. }| {
        let ends = [0, 1].map(|axis| origin[axis].saturating_add(extent[axis]));
        check_pitch(pitch, ends[0], extent[1] > 1 || extent[2] > 1)?;
        Code::INVALID_VALUE.unless(level == 0 && (extent[2] == 1 || height >= ends[1]))?;
        Rows::new(memory.pointer()?, origin, [pitch, pitch.saturating_mul(height)], extent)
    };
    copy(extent, order, || Ok((rows(to)?, rows(from)?)))
}

/// Fills `height` rows of `width` values.
pub(super) fn set<T: Copy + Send + 'static>(
    address: u64,
    pitch: usize,
    value: T,
    [width, height]: [usize; 2],
    order: Order,
) -> Result {
    let stream = stream::get(order.stream())?;
    let extent = [width.checked_mul(size_of::<T>()).ok_or(Code::INVALID_VALUE)?, height, 1];
    if extent.contains(&0) {
        return Ok(());
    }
    check_pitch(pitch, extent[0], height > 1)?;
    let offsets = address as usize | if height > 1 { pitch } else { 0 };
    require!(offsets.is_multiple_of(size_of::<T>()), INVALID_VALUE, "the rows are misaligned");
    let rows = Rows::new(Pointer::Device(address), [0; 3], [pitch, 0], extent)?;
    let must_wait = matches!(order, Order::Synchronous) && !rows.may_defer(&stream);
    let end = stream.run(move || {
        for start in rows.starts(extent) {
            // SAFETY: the row is aligned, and is in the region that `rows` keeps alive.
            unsafe { std::slice::from_raw_parts_mut(start.cast(), width) }.fill(value);
            oxide_simt::mark_written(start as u64, extent[0]);
        }
        Ok(())
    })?;
    if must_wait { stream.context.queues.wait_for(&[end]) } else { Ok(()) }
}
