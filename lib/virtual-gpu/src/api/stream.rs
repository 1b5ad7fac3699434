//! Streams, and the work in them that is neither a copy nor a kernel.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::SeqCst};
use std::time::Duration;

use parking_lot::Mutex;

use super::call::USES_PER_THREAD_STREAM;
use super::context::{self, Context};
use super::error::{Code, Result, unsupported};
use super::ffi::{Handle, HostFunction, In, MemoryOp, Out, StreamCallback};
use super::handles::Handles;
use super::memory::{self, Region};
use super::properties::PRIORITIES;
use super::queue::{Fence, Kind, Work};

const LEGACY: Handle = Handle(1);
const PER_THREAD: Handle = Handle(2);
const NON_BLOCKING: u32 = 1;

// The values of `CUstreamAttrID`.
const ACCESS_POLICY_WINDOW: u32 = 1;
const SYNCHRONIZATION_POLICY: u32 = 3;
const PRIORITY: u32 = 8;
const MEM_SYNC_DOMAIN_MAP: u32 = 9;
const MEM_SYNC_DOMAIN: u32 = 10;

const POLL_INTERVAL: Duration = Duration::from_micros(100);

static STREAMS: Handles<Stream> = Handles::new();

thread_local! {
    /// Names this thread among the owners of per-thread streams.
    static THREAD: Cell<Option<Handle>> = const { Cell::new(None) };
    static CAPTURE_MODE: Cell<u32> = const { Cell::new(0) };
}

pub(super) struct Stream {
    pub(super) id: Handle,
    pub(super) context: Arc<Context>,
    kind: Kind,
    /// These are hints, which are only kept to be given back. Each is as many words as its type.
    attributes: Mutex<BTreeMap<u32, Vec<u32>>>,
}

/// A context's default streams: the legacy one, and one for each thread that has asked.
#[derive(Default)]
pub(super) struct Defaults(Mutex<BTreeMap<Handle, Handle>>);

impl Stream {
    fn create(context: Arc<Context>, kind: Kind, priority: i32) -> Handle {
        let attributes = BTreeMap::from([
            (ACCESS_POLICY_WINDOW, vec![0; 8]),
            (SYNCHRONIZATION_POLICY, vec![1]),
            (PRIORITY, vec![clamp_priority(priority)]),
            (MEM_SYNC_DOMAIN_MAP, vec![0x100]),
            (MEM_SYNC_DOMAIN, vec![0]),
        ]);
        let id = Handle::fresh();
        STREAMS.insert(id, Self { id, context, kind, attributes: Mutex::new(attributes) });
        id
    }

    /// Queues work, which is skipped if the context has failed by then.
    pub(super) fn run(&self, work: impl FnOnce() -> Result + Send + 'static) -> Result<Fence> {
        self.submit(Vec::new(), Box::new(|queues| queues.error.check().and_then(|()| work())))
    }

    /// Queues a task that only waits.
    pub(super) fn mark(&self, after: Vec<Fence>) -> Result<Fence> {
        self.submit(after, Box::new(|_| Ok(())))
    }

    fn submit(&self, after: Vec<Fence>, work: Work) -> Result<Fence> {
        self.context.queues.submit((self.id, self.kind), after, work)
    }

    pub(super) fn synchronize(&self) -> Result {
        self.context.queues.wait_for(&self.context.queues.pending_in((self.id, self.kind)))
    }

    pub(super) fn query(&self) -> Result {
        let is_idle = self.context.queues.pending_in((self.id, self.kind)).is_empty();
        self.context.check()?;
        Code::NOT_READY.unless(is_idle)
    }

    pub(super) fn flags(&self) -> u32 {
        if self.kind == Kind::NonBlocking { NON_BLOCKING } else { 0 }
    }

    pub(super) fn priority(&self) -> i32 {
        self.attributes.lock()[&PRIORITY][0] as i32
    }

    pub(super) fn attribute(&self, id: u32) -> Result<Vec<u32>> {
        Ok(self.attributes.lock().get(&id).ok_or(Code::INVALID_VALUE)?.clone())
    }

    pub(super) fn set_attribute(&self, id: u32, value: In<u32>) -> Result {
        let mut value = value.to_vec(self.attribute(id)?.len())?;
        if id == PRIORITY {
            value[0] = clamp_priority(value[0] as i32);
        }
        self.attributes.lock().insert(id, value);
        Ok(())
    }

    pub(super) fn copy_attributes(&self, from: &Self) -> Result {
        Code::INVALID_VALUE.unless(self.context.id == from.context.id)?;
        let attributes = from.attributes.lock().clone();
        *self.attributes.lock() = attributes;
        Ok(())
    }
}

fn clamp_priority(priority: i32) -> u32 {
    priority.clamp(PRIORITIES.1, PRIORITIES.0) as u32
}

/// A stream whose context has no sticky error. The default streams are the current context's.
pub(super) fn get(handle: Handle) -> Result<Arc<Stream>> {
    let handle = match handle {
        Handle::NULL if USES_PER_THREAD_STREAM.get() => return get(PER_THREAD),
        Handle::NULL | LEGACY => default_stream(LEGACY, Kind::Legacy)?,
        PER_THREAD => {
            let thread = THREAD.get().unwrap_or_else(Handle::fresh);
            THREAD.set(Some(thread));
            default_stream(thread, Kind::Blocking)?
        }
        _ => handle,
    };
    let stream = STREAMS.get(handle)?;
    stream.context.check()?;
    Ok(stream)
}

fn default_stream(owner: Handle, kind: Kind) -> Result<Handle> {
    let context = context::current()?;
    let mut streams = context.default_streams.0.lock();
    Ok(*streams.entry(owner).or_insert_with(|| Stream::create(context.clone(), kind, 0)))
}

pub(super) fn create(flags: u32, priority: i32) -> Result<Handle> {
    let context = context::current()?;
    Code::INVALID_VALUE.unless(flags <= NON_BLOCKING)?;
    let kind = if flags == NON_BLOCKING { Kind::NonBlocking } else { Kind::Blocking };
    Ok(Stream::create(context, kind, priority))
}

/// The stream's work goes on without it.
pub(super) fn destroy(handle: Handle) -> Result {
    let stream = STREAMS.remove(handle)?;
    stream.context.queues.retire(handle);
    stream.context.check()
}

pub(super) fn remove_all(context: &Context) {
    for stream in STREAMS.remove_if(|stream| stream.context.id == context.id) {
        context.queues.retire(stream.id);
    }
}

/// No stream is ever capturing.
pub(super) fn capture_status(stream: Handle, status: Out<u32>) -> Result {
    get(stream)?;
    status.set(0)
}

pub(super) fn exchange_capture_mode(mode: Out<u32>) -> Result {
    let new = mode.as_input().get()?;
    Code::INVALID_VALUE.unless(new <= 2)?;
    mode.set(CAPTURE_MODE.replace(new))
}

pub(super) fn call_host(stream: Handle, function: HostFunction, data: usize) -> Result {
    let (stream, function) = (get(stream)?, function.ok_or(Code::INVALID_VALUE)?);
    let work = move || {
        function(data);
        Ok(())
    };
    stream.run(work).map(drop)
}

/// Unlike a host function, a callback is called after a fault too, and is told of it.
pub(super) fn call_back(handle: Handle, callback: StreamCallback, data: usize) -> Result {
    let (stream, callback) = (get(handle)?, callback.ok_or(Code::INVALID_VALUE)?);
    let work: Work = Box::new(move |queues| {
        let status = queues.error.check().map_or_else(|error| error.code, |()| Code::SUCCESS);
        callback(handle, status.0, data);
        Ok(())
    });
    stream.submit(Vec::new(), work).map(drop)
}

/// A word of 4 or 8 bytes that a stream writes, or waits on.
struct Word {
    address: u64,
    bytes: usize,
    _region: Arc<Region>,
}

impl Word {
    fn new(address: u64, bytes: usize) -> Result<Self> {
        Code::INVALID_VALUE.unless(address.is_multiple_of(bytes as u64))?;
        Ok(Self { address, bytes, _region: memory::containing(address, bytes)? })
    }

    fn load(&self) -> u64 {
        // SAFETY: the word is aligned, and lies in the region that it keeps alive.
        unsafe {
            match self.bytes {
                4 => AtomicU32::from_ptr(self.address as *mut u32).load(SeqCst).into(),
                _ => AtomicU64::from_ptr(self.address as *mut u64).load(SeqCst),
            }
        }
    }

    fn store(&self, value: u64) {
        oxide_simt::mark_written(self.address, self.bytes);
        // SAFETY: as in `load`.
        unsafe {
            match self.bytes {
                4 => AtomicU32::from_ptr(self.address as *mut u32).store(value as u32, SeqCst),
                _ => AtomicU64::from_ptr(self.address as *mut u64).store(value, SeqCst),
            }
        }
    }
}

fn write_work(address: u64, bytes: usize, value: u64, flags: u32) -> Result<Work> {
    Code::INVALID_VALUE.unless(flags <= 1)?;
    let word = Word::new(address, bytes)?;
    Ok(Box::new(move |queues| queues.error.check().map(|()| word.store(value))))
}

fn wait_work(address: u64, bytes: usize, value: u64, flags: u32) -> Result<Work> {
    const FLUSH: u32 = 1 << 30;
    let word = Word::new(address, bytes)?;
    // With 32-bit words moved to the top, one test serves both widths.
    let shift = 64 - 8 * bytes;
    let test: fn(u64, u64, usize) -> bool = match flags {
        0 => |word, value, shift| (word.wrapping_sub(value) << shift) as i64 >= 0,
        1 => |word, value, shift| (word ^ value) << shift == 0,
        2 => |word, value, shift| (word & value) << shift != 0,
        3 => |word, value, shift| !(word | value) << shift != 0,
        _ if flags & FLUSH != 0 => return Err(unsupported("flushing remote writes")),
        _ => return Err(Code::INVALID_VALUE.into()),
    };
    Ok(Box::new(move |queues| {
        while !test(word.load(), value, shift) {
            queues.error.check()?;
            Code::CONTEXT_IS_DESTROYED.unless(!queues.is_closing())?;
            std::thread::sleep(POLL_INTERVAL);
        }
        Ok(())
    }))
}

pub(super) fn write_value<T: Into<u64>>(stream: Handle, at: u64, value: T, flags: u32) -> Result {
    get(stream)?.submit(Vec::new(), write_work(at, size_of::<T>(), value.into(), flags)?).map(drop)
}

pub(super) fn wait_value<T: Into<u64>>(stream: Handle, at: u64, value: T, flags: u32) -> Result {
    get(stream)?.submit(Vec::new(), wait_work(at, size_of::<T>(), value.into(), flags)?).map(drop)
}

pub(super) fn batch(stream: Handle, count: u32, ops: In<MemoryOp>, flags: u32) -> Result {
    let stream = get(stream)?;
    Code::INVALID_VALUE.unless(flags == 0 && count < 256)?;
    let mut works = Vec::new();
    for MemoryOp { operation, address, value, flags, .. } in ops.to_vec(count as usize)? {
        works.push(match operation {
            1 => wait_work(address, 4, value, flags)?,
            2 => write_work(address, 4, value, flags)?,
            4 => wait_work(address, 8, value, flags)?,
            5 => write_work(address, 8, value, flags)?,
            // A barrier, which every task already is.
            6 => continue,
            3 | 8 => return Err(unsupported("flushes and reductions in a batch")),
            _ => return Err(Code::INVALID_VALUE.into()),
        });
    }
    works.into_iter().try_for_each(|work| stream.submit(Vec::new(), work).map(drop))
}
