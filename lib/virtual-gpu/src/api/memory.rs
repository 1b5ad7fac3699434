//! Allocations of every kind, in one map by address, and what can be asked about a pointer.

use std::any::Any;
use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use oxide_simt::{Allocation, DEVICE_BYTES};
use parking_lot::RwLock;

use super::advice::Advice;
use super::context::{self, Context};
use super::error::{Code, Error, Result, require, unsupported};
use super::ffi::{Handle, In, Out};
use super::properties::{MAX_PITCH, PITCH_ALIGNMENT};

const DEVICE_MAP: u32 = 2;
const IO_MEMORY: u32 = 4;
const SYNC_MEMOPS: u32 = 6;

static REGIONS: RwLock<BTreeMap<u64, Arc<Region>>> = RwLock::new(BTreeMap::new());

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Device,
    Managed,
    Pinned,
    /// The program's own memory, which copies can reach and kernels cannot.
    Registered,
}

/// What frees a region.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Owner {
    Program,
    Module(Handle),
    Pool(Handle),
}

pub(super) struct Region {
    pub(super) address: u64,
    pub(super) bytes: usize,
    pub(super) kind: Kind,
    pub(super) owner: Owner,
    /// Null for a pool's memory, which outlives contexts.
    pub(super) context_id: Handle,
    pub(super) advice: Advice,
    context: Handle,
    id: Handle,
    host_flags: u32,
    syncs_memops: AtomicBool,
    /// Keeps the memory alive, also for queued work once the region has been freed.
    _backing: Box<dyn Any + Send + Sync>,
}

impl Region {
    pub(super) fn new(
        (address, bytes): (u64, usize),
        kind: Kind,
        owner: Owner,
        context: Option<&Context>,
        backing: impl Any + Send + Sync,
    ) -> Self {
        Self {
            address,
            bytes,
            kind,
            owner,
            context_id: context.map_or(Handle::NULL, |context| context.id),
            advice: Advice::default(),
            context: context.map_or(Handle::NULL, |context| context.handle),
            id: Handle::fresh(),
            host_flags: 0,
            syncs_memops: AtomicBool::new(false),
            _backing: Box::new(backing),
        }
    }

    pub(super) fn add(self) -> u64 {
        let address = self.address;
        if self.kind != Kind::Device {
            // The host writes it without a call.
            oxide_simt::mark_written(address, self.bytes);
        }
        REGIONS.write().insert(address, Arc::new(self));
        address
    }

    fn end(&self) -> u64 {
        self.address + self.bytes as u64
    }

    fn is_host(&self) -> bool {
        matches!(self.kind, Kind::Pinned | Kind::Registered)
    }

    fn device_pointer(&self, address: u64) -> Result<u64> {
        match self.kind {
            Kind::Registered => {
                Err(unsupported("mapping registered memory; use cuMemHostAlloc for that"))
            }
            _ => Ok(address),
        }
    }
}

pub(super) fn find(address: u64) -> Option<Arc<Region>> {
    let regions = REGIONS.read();
    let (_, region) = regions.range(..=address).next_back()?;
    (address < region.end()).then(|| region.clone())
}

/// The region that holds all of these bytes.
pub(super) fn containing(address: u64, bytes: usize) -> Result<Arc<Region>> {
    let region = find(address).ok_or_else(|| not_allocated(address))?;
    require!(
        bytes as u64 <= region.end() - address,
        INVALID_VALUE,
        "{bytes} bytes at offset {} do not fit in an allocation of {} bytes",
        address - region.address,
        region.bytes
    );
    Ok(region)
}

pub(super) fn not_allocated(address: u64) -> Error {
    Code::INVALID_VALUE.because(format_args!("{address:#x} is in no allocation"))
}

pub(super) fn remove_if(condition: impl Fn(&Region) -> bool) {
    let removed: Vec<_> = REGIONS.write().extract_if(.., |_, region| condition(region)).collect();
    // Freeing is slow, so it waits for the lock to be released.
    drop(removed);
}

/// Takes the region that starts at this address out of the map, if it is of the expected sort.
pub(super) fn remove(address: u64, expected: impl Fn(&Region) -> bool) -> Option<Arc<Region>> {
    let mut regions = REGIONS.write();
    regions.get(&address).filter(|region| expected(region))?;
    regions.remove(&address)
}

fn allocate_region(kind: Kind, bytes: usize, host_flags: u32) -> Result<u64> {
    let context = context::current()?;
    if bytes == 0 {
        return Code::INVALID_VALUE.unless(kind == Kind::Pinned).map(|()| 0);
    }
    let memory = Allocation::new(bytes).ok_or(Code::OUT_OF_MEMORY)?;
    let region =
        Region::new((memory.address(), bytes), kind, Owner::Program, Some(&context), memory);
    Ok(Region { host_flags, ..region }.add())
}

pub(super) fn allocate(bytes: usize) -> Result<u64> {
    allocate_region(Kind::Device, bytes, 0)
}

pub(super) fn allocate_pinned(bytes: usize, flags: u32) -> Result<u64> {
    Code::INVALID_VALUE.unless(flags < 8)?;
    // With unified addressing, all pinned memory is mapped.
    allocate_region(Kind::Pinned, bytes, flags | DEVICE_MAP)
}

pub(super) fn allocate_managed(bytes: usize, flags: u32) -> Result<u64> {
    Code::INVALID_VALUE.unless(matches!(flags, 1 | 2))?;
    allocate_region(Kind::Managed, bytes, 0)
}

pub(super) fn allocate_rows(
    pitch_out: Out<usize>,
    [width, height]: [usize; 2],
    element_bytes: u32,
) -> Result<u64> {
    Code::INVALID_VALUE.unless(matches!(element_bytes, 4 | 8 | 16) && width <= MAX_PITCH)?;
    let pitch = width.next_multiple_of(PITCH_ALIGNMENT);
    pitch_out.set(pitch)?;
    allocate(pitch.checked_mul(height).ok_or(Code::OUT_OF_MEMORY)?)
}

/// Frees the program's memory once no work can be using it. A pool's memory has no such wait.
fn release(address: u64, kinds: &[Kind], unknown: Code) -> Result {
    let current = context::current();
    let is_expected = |region: &Region| match region.owner {
        Owner::Program => kinds.contains(&region.kind),
        Owner::Pool(_) => kinds.contains(&Kind::Device),
        Owner::Module(_) => false,
    };
    let Some(region) = remove(address, is_expected) else {
        return current.and_then(|_| unknown.unless(address == 0));
    };
    match (region.owner, context::get(region.context)) {
        (Owner::Program, Ok(context)) => context.synchronize(),
        _ => Ok(()),
    }
}

pub(super) fn free(address: u64) -> Result {
    release(address, &[Kind::Device, Kind::Managed], Code::INVALID_VALUE)
}

pub(super) fn free_pinned(address: u64) -> Result {
    release(address, &[Kind::Pinned], Code::INVALID_VALUE)
}

pub(super) fn unregister(address: u64) -> Result {
    Code::INVALID_VALUE.unless(address != 0)?;
    release(address, &[Kind::Registered], Code::HOST_MEMORY_NOT_REGISTERED)
}

pub(super) fn register(address: u64, bytes: usize, flags: u32) -> Result {
    let context = context::current()?;
    let end = address.checked_add(bytes as u64).ok_or(Code::INVALID_VALUE)?;
    Code::INVALID_VALUE.unless(address != 0 && bytes != 0 && flags < 16)?;
    if flags & IO_MEMORY != 0 {
        return Err(unsupported("registering I/O memory"));
    }
    let mut regions = REGIONS.write();
    match regions.range(..end).next_back().filter(|(_, other)| other.end() > address) {
        Some((_, other)) if other.kind == Kind::Registered => {
            return Err(Code::HOST_MEMORY_ALREADY_REGISTERED.into());
        }
        overlap => Code::INVALID_VALUE.unless(overlap.is_none())?,
    }
    let region =
        Region::new((address, bytes), Kind::Registered, Owner::Program, Some(&context), ());
    regions.insert(address, Arc::new(Region { host_flags: flags, ..region }));
    Ok(())
}

pub(super) fn free_bytes() -> Result<usize> {
    context::current()?;
    let regions = REGIONS.read();
    let used = regions.values().filter(|region| !region.is_host()).map(|region| region.bytes);
    Ok(DEVICE_BYTES.saturating_sub(used.sum()))
}

pub(super) fn address_range(address: u64, base: Out<u64>, bytes: Out<usize>) -> Result {
    context::current()?;
    let region = find(address).ok_or(Code::NOT_FOUND)?;
    base.offer(region.address)?;
    bytes.offer(region.bytes)
}

fn host_region(address: u64) -> Result<Arc<Region>> {
    context::current()?;
    Ok(find(address).filter(|region| region.is_host()).ok_or(Code::INVALID_VALUE)?)
}

pub(super) fn host_flags(address: u64) -> Result<u32> {
    Ok(host_region(address)?.host_flags)
}

pub(super) fn mapped_pointer(address: u64, flags: u32) -> Result<u64> {
    Code::INVALID_VALUE.unless(flags == 0)?;
    host_region(address)?.device_pointer(address)
}

/// An attribute's value, which C expects at one of two widths.
#[derive(Clone, Copy)]
pub(super) enum Value {
    Int(u32),
    Wide(u64),
}

impl Value {
    pub(super) fn write(self, out: Out<u8>) -> Result {
        match self {
            Self::Int(value) => out.cast().set(value),
            Self::Wide(value) => out.cast().set(value),
        }
    }
}

/// The value of a `CUpointer_attribute`.
fn attribute(region: &Region, address: u64, attribute: u32) -> Result<Value> {
    use Value::{Int, Wide};
    let is_mapped = region.kind != Kind::Registered;
    Ok(match attribute {
        1 => Wide(region.context.0 as u64),
        2 => Int(if region.is_host() { 1 } else { 2 }), // MEMORY_TYPE
        3 => Wide(region.device_pointer(address)?),
        4 if region.kind != Kind::Device => Wide(address), // HOST_POINTER
        5 => return Err(unsupported("peer-to-peer tokens")),
        SYNC_MEMOPS => Int(region.syncs_memops.load(Relaxed).into()),
        7 | 20 => Wide(region.id.0 as u64), // BUFFER_ID, MEMORY_BLOCK_ID
        8 => Int((region.kind == Kind::Managed).into()),
        9 => Int(0),                              // DEVICE_ORDINAL
        10 | 15 | 21 => Int(0),                   // Capable of IPC, RDMA and decompression.
        11 | 19 => Wide(region.address),          // RANGE_START_ADDR, MAPPING_BASE_ADDR
        12 | 18 => Wide(region.bytes as u64),     // RANGE_SIZE, MAPPING_SIZE
        13 => Int(1),                             // MAPPED
        14 => Wide(0),                            // ALLOWED_HANDLE_TYPES
        16 => Int(if is_mapped { 3 } else { 0 }), // ACCESS_FLAGS
        17 => Wide(if let Owner::Pool(pool) = region.owner { pool.0 as u64 } else { 0 }),
        _ => return Err(Code::INVALID_VALUE.into()),
    })
}

pub(super) fn pointer_attribute(out: Out<u8>, id: u32, address: u64) -> Result {
    let region = find(address).ok_or(Code::INVALID_VALUE)?;
    attribute(&region, address, id)?.write(out)
}

/// Unlike the query of one attribute, this gives a null value for what a pointer lacks.
pub(super) fn pointer_attributes(ids: &[u32], outs: In<Out<u8>>, address: u64) -> Result {
    let region = find(address);
    for (index, &id) in ids.iter().enumerate() {
        let null = match id {
            9 => Value::Int(-2i32 as u32), // CU_DEVICE_INVALID
            2 | 6 | 8 | 10 | 13 | 15 | 16 | 21 => Value::Int(0),
            1 | 3 | 4 | 7 | 11 | 12 | 14 | 17..=20 => Value::Wide(0),
            _ => return Err(Code::INVALID_VALUE.into()),
        };
        let value = region.as_ref().and_then(|region| attribute(region, address, id).ok());
        value.unwrap_or(null).write(outs.at(index)?)?;
    }
    Ok(())
}

pub(super) fn set_pointer_attribute(value: In<u8>, id: u32, address: u64) -> Result {
    let region = find(address).filter(|_| id == SYNC_MEMOPS).ok_or(Code::INVALID_VALUE)?;
    region.syncs_memops.store(value.get()? != 0, Relaxed);
    Ok(())
}

/// Whether a synchronous copy or set of this memory may return before it is done.
pub(super) fn may_defer(region: &Region, context: &Context) -> bool {
    const CONTEXT_SYNCS_MEMOPS: u32 = 0x80;
    region.kind == Kind::Device
        && !region.syncs_memops.load(Relaxed)
        && context.settings.lock().flags & CONTEXT_SYNCS_MEMOPS == 0
}
