//! Stream-ordered allocation. A pool counts its memory, but keeps none for reuse.

use std::collections::VecDeque;
use std::sync::Arc;

use oxide_simt::Allocation;
use parking_lot::Mutex;

use super::error::{Code, Result, unsupported};
use super::ffi::{Access, Handle, In, Location, PoolProperties};
use super::handles::Handles;
use super::memory::{self, Kind, Owner, Region, Value};
use super::queue::Fence;
use super::stream;

const PINNED: u32 = 1;
const MANAGED: u32 = 2;
const READ_WRITE: u32 = 3;

/// An allocation waits while this much is still to be freed, or a host that runs ahead of its
/// stream would hold the memory of every trip round its loop at once.
const MAX_BYTES_TO_FREE: usize = 1 << 30;

static POOLS: Handles<Pool> = Handles::new();
static CHOICES: Mutex<Vec<Choice>> = Mutex::new(Vec::new());
/// The queued frees with their sizes, oldest first.
static FREES: Mutex<VecDeque<(Fence, usize)>> = Mutex::new(VecDeque::new());

/// A place, and a `CUmemAllocationType`.
type Class = (Location, u32);

#[derive(Clone, Copy)]
pub(super) struct Choice {
    class: Class,
    pub(super) default: Handle,
    pub(super) current: Handle,
}

struct Pool {
    class: Class,
    max_bytes: usize,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    used: u64,
    /// The high-water marks of reserved and of used memory, which are reset apart.
    peaks: [u64; 2],
    release_threshold: u64,
    forbids_reuse: [bool; 3],
    /// How the device may access a pool on the host, or the host one on the device.
    remote_access: u32,
}

/// A pool's allocation.
struct Loan {
    pool: Arc<Pool>,
    bytes: usize,
    _memory: Allocation,
}

impl Drop for Loan {
    fn drop(&mut self) {
        self.pool.state.lock().used -= self.bytes as u64;
    }
}

impl Pool {
    fn create(class: Class, max_bytes: usize) -> Handle {
        POOLS.add(Self { class, max_bytes, state: Mutex::default() })
    }

    fn kind(&self) -> Kind {
        match self.class {
            (_, MANAGED) => Kind::Managed,
            (Location::DEVICE, _) => Kind::Device,
            _ => Kind::Pinned,
        }
    }

    fn is_local(&self, location: Location) -> Result<bool> {
        let is_device = location.checked()? == Location::DEVICE;
        Ok(self.kind() == Kind::Managed || is_device == (self.kind() == Kind::Device))
    }
}

fn get(handle: Handle) -> Result<Arc<Pool>> {
    POOLS.get(handle).map_err(|_| Code::INVALID_VALUE.into())
}

fn class(location: Location, allocation_type: u32) -> Result<Class> {
    match (location.kind, allocation_type) {
        (0, MANAGED) => Ok((Location::NONE, MANAGED)),
        (_, PINNED | MANAGED) => Ok((location.checked()?, allocation_type)),
        _ => Err(Code::INVALID_VALUE.into()),
    }
}

/// The default and the current pool of a place.
pub(super) fn choice(location: Location, allocation_type: u32) -> Result<Choice> {
    let (class, mut choices) = (class(location, allocation_type)?, CHOICES.lock());
    Ok(choices.iter().find(|choice| choice.class == class).copied().unwrap_or_else(|| {
        let default = Pool::create(class, 0);
        let choice = Choice { class, default, current: default };
        choices.push(choice);
        choice
    }))
}

pub(super) fn of_device(id: i32) -> Result<Choice> {
    choice(Location { id, ..Location::DEVICE }, PINNED)
}

impl Choice {
    pub(super) fn choose(self, pool: Handle) -> Result {
        Code::INVALID_VALUE.unless(get(pool)?.class == self.class)?;
        for choice in CHOICES.lock().iter_mut().filter(|choice| choice.class == self.class) {
            choice.current = pool;
        }
        Ok(())
    }
}

pub(super) fn create(properties: PoolProperties) -> Result<Handle> {
    if properties.handle_types != 0 {
        return Err(unsupported("pools shared between processes"));
    }
    Ok(Pool::create(class(properties.location, properties.allocation_type)?, properties.max_bytes))
}

pub(super) fn destroy(pool: Handle) -> Result {
    let mut choices = CHOICES.lock();
    Code::INVALID_VALUE.unless(choices.iter().all(|choice| choice.default != pool))?;
    POOLS.remove(pool).map_err(|_| Code::INVALID_VALUE)?;
    for choice in choices.iter_mut().filter(|choice| choice.current == pool) {
        choice.current = choice.default;
    }
    Ok(())
}

pub(super) fn trim(pool: Handle) -> Result {
    get(pool).map(drop)
}

pub(super) fn allocate(bytes: usize, handle: Handle, stream: Handle) -> Result<u64> {
    stream::get(stream)?;
    let pool = get(handle)?;
    if bytes == 0 {
        return Ok(0);
    }
    wait_for_frees(MAX_BYTES_TO_FREE);
    let loan = borrow(&pool, bytes).or_else(|| {
        wait_for_frees(0);
        borrow(&pool, bytes)
    });
    let (address, loan) = loan.ok_or(Code::OUT_OF_MEMORY)?;
    Ok(Region::new((address, bytes), pool.kind(), Owner::Pool(handle), None, loan).add())
}

fn borrow(pool: &Arc<Pool>, bytes: usize) -> Option<(u64, Loan)> {
    let mut state = pool.state.lock();
    let used = state.used.checked_add(bytes as u64)?;
    if pool.max_bytes != 0 && used > pool.max_bytes as u64 {
        return None;
    }
    let memory = Allocation::new(bytes)?;
    (state.used, state.peaks) = (used, state.peaks.map(|peak| peak.max(used)));
    Some((memory.address(), Loan { pool: pool.clone(), bytes, _memory: memory }))
}

/// Waits until at most this many bytes are still to be freed.
fn wait_for_frees(allowed_bytes: usize) {
    loop {
        let mut frees = FREES.lock();
        frees.retain(|(fence, _)| fence.is_pending());
        if frees.iter().map(|(_, bytes)| bytes).sum::<usize>() <= allowed_bytes {
            return;
        }
        let oldest = frees[0].0.clone();
        drop(frees);
        oldest.wait();
    }
}

pub(super) fn free(address: u64, stream: Handle) -> Result {
    let stream = stream::get(stream)?;
    let is_freeable = |region: &Region| match region.owner {
        Owner::Pool(_) => true,
        Owner::Program => region.kind == Kind::Device,
        Owner::Module(_) => false,
    };
    let Some(region) = memory::remove(address, is_freeable) else {
        return Code::INVALID_VALUE.unless(address == 0);
    };
    let bytes = region.bytes;
    let fence = stream.run(move || {
        drop(region);
        Ok(())
    })?;
    FREES.lock().push_back((fence, bytes));
    Ok(())
}

/// The value of a `CUmemPool_attribute`.
pub(super) fn attribute(pool: Handle, id: u32) -> Result<Value> {
    let pool = get(pool)?;
    let (state, (location, allocation_type)) = (pool.state.lock(), pool.class);
    Ok(match id {
        1..=3 => Value::Int((!state.forbids_reuse[id as usize - 1]).into()),
        4 => Value::Wide(state.release_threshold),
        5 | 7 => Value::Wide(state.used),
        6 => Value::Wide(state.peaks[0]),
        8 => Value::Wide(state.peaks[1]),
        9 => Value::Int(allocation_type),
        10 | 14 => Value::Int(0), // EXPORT_HANDLE_TYPES, HW_DECOMPRESS_ENABLED
        11 => Value::Int(location.id as u32),
        12 => Value::Int(location.kind),
        13 => Value::Wide(pool.max_bytes as u64),
        _ => return Err(Code::INVALID_VALUE.into()),
    })
}

pub(super) fn set_attribute(pool: Handle, id: u32, value: In<u8>) -> Result {
    let pool = get(pool)?;
    let mut state = pool.state.lock();
    match id {
        1..=3 => state.forbids_reuse[id as usize - 1] = value.cast::<u32>().get()? == 0,
        4 => state.release_threshold = value.cast().get()?,
        6 | 8 if value.cast::<u64>().get()? == 0 => state.peaks[usize::from(id == 8)] = state.used,
        _ => return Err(Code::INVALID_VALUE.into()),
    }
    Ok(())
}

pub(super) fn access(pool: Handle, location: Location) -> Result<u32> {
    let pool = get(pool)?;
    Ok(if pool.is_local(location)? { READ_WRITE } else { pool.state.lock().remote_access })
}

pub(super) fn set_access(pool: Handle, accesses: &[Access]) -> Result {
    let pool = get(pool)?;
    for &Access { location, flags } in accesses {
        Code::INVALID_VALUE.unless(matches!(flags, 0 | 1 | READ_WRITE))?;
        if pool.is_local(location)? {
            Code::INVALID_DEVICE.unless(flags == READ_WRITE)?;
        } else {
            pool.state.lock().remote_access = flags;
        }
    }
    Ok(())
}
