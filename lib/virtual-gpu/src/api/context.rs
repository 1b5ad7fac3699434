//! Contexts: the primary one and created ones, each thread's stack of them, and their settings.

use std::cell::{Cell, RefCell};
use std::mem::ManuallyDrop;
use std::sync::{Arc, OnceLock};

use oxide_simt::{DEVICE_BYTES, Heap};
use parking_lot::Mutex;

use super::error::{Code, Result, require, unsupported};
use super::ffi::{ContextParams, Handle, In, Out};
use super::handles::Handles;
use super::properties::{MAX_PERSISTING_L2_BYTES, MAX_SHARED_BYTES, check_device};
use super::queue::Queues;
use super::{event, memory, module, stream};

const STACK_SIZE: usize = 0;
const PRINTF_FIFO_SIZE: usize = 1;
const MALLOC_HEAP_SIZE: usize = 2;
const SYNC_DEPTH: usize = 3;
const PENDING_LAUNCH_COUNT: usize = 4;
const L2_FETCH_GRANULARITY: usize = 5;
const PERSISTING_L2_SIZE: usize = 6;
/// The first value of each `CUlimit`. The last three cannot be set.
const DEFAULT_LIMITS: [usize; 10] =
    [1 << 10, 1 << 20, 8 << 20, 0, 2048, 64, 0, MAX_SHARED_BYTES, 0, 0];
const MAX_STACK_BYTES: usize = 512 << 10;
pub(super) const FOUR_BYTE_BANKS: u32 = 1;

/// The primary context keeps this handle through every reset.
const PRIMARY_HANDLE: Handle = Handle(0x1000);

static CONTEXTS: Handles<Context> = Handles::new();
static PRIMARY: Mutex<Primary> = Mutex::new(Primary { references: 0, flags: 0 });

// Neither has a destructor, since other destructors call the driver as a thread or the process ends.
thread_local! {
    static CURRENT: Cell<Handle> = const { Cell::new(Handle::NULL) };
    static BELOW_CURRENT: ManuallyDrop<RefCell<Vec<Handle>>> =
        const { ManuallyDrop::new(RefCell::new(Vec::new())) };
}

pub(super) struct Context {
    pub(super) handle: Handle,
    /// Unlike the handle, this is new after a reset.
    pub(super) id: Handle,
    pub(super) settings: Mutex<Settings>,
    pub(super) queues: Arc<Queues>,
    pub(super) default_streams: stream::Defaults,
}

pub(super) struct Settings {
    pub(super) flags: u32,
    pub(super) cache_config: u32,
    limits: [usize; 10],
    heap: Arc<Heap>,
}

struct Primary {
    references: usize,
    flags: u32,
}

/// A context's sticky error: the first fault in its work, which all later calls in it return.
#[derive(Default)]
pub(super) struct Sticky(OnceLock<Code>);

impl Sticky {
    pub(super) fn set(&self, code: Code) {
        let _ = self.0.set(code);
    }

    pub(super) fn check(&self) -> Result {
        self.0.get().map_or(Ok(()), |&code| Err(code.into()))
    }
}

impl Context {
    fn create(handle: Handle, flags: u32) {
        let heap = Arc::new(Heap::new(DEFAULT_LIMITS[MALLOC_HEAP_SIZE]));
        let context = Self {
            handle,
            id: Handle::fresh(),
            settings: Mutex::new(Settings { flags, cache_config: 0, limits: DEFAULT_LIMITS, heap }),
            queues: Arc::default(),
            default_streams: stream::Defaults::default(),
        };
        CONTEXTS.insert(handle, context);
    }

    /// Lets the queued work finish, and frees all that the context owns.
    fn tear_down(&self) {
        self.queues.close();
        stream::remove_all(self);
        event::remove_all(self);
        module::remove_all(self);
        memory::remove_if(|region| region.context_id == self.id);
    }

    /// Fails if the context has a sticky error.
    pub(super) fn check(&self) -> Result {
        self.queues.error.check()
    }

    pub(super) fn synchronize(&self) -> Result {
        self.queues.wait_for_all()
    }

    /// The size of each thread's stack, and the heap of `malloc`.
    pub(super) fn kernel_resources(&self) -> (usize, Arc<Heap>) {
        let settings = self.settings.lock();
        (settings.limits[STACK_SIZE], settings.heap.clone())
    }
}

/// The calling thread's context, if it has no sticky error.
pub(super) fn current() -> Result<Arc<Context>> {
    let context = get(Handle::NULL)?;
    context.check()?;
    Ok(context)
}

/// A context in any state. Null stands for the calling thread's.
pub(super) fn get(handle: Handle) -> Result<Arc<Context>> {
    let (handle, gone) = match (handle, CURRENT.get()) {
        (Handle::NULL, Handle::NULL) => return Err(Code::INVALID_CONTEXT.into()),
        (Handle::NULL, current) => (current, Code::CONTEXT_IS_DESTROYED),
        (PRIMARY_HANDLE, _) => (handle, Code::CONTEXT_IS_DESTROYED),
        _ => (handle, Code::INVALID_CONTEXT),
    };
    CONTEXTS.get(handle).map_err(|_| gone.into())
}

pub(super) fn current_handle() -> Handle {
    CURRENT.get()
}

pub(super) fn push(handle: Handle) -> Result {
    check_handle(handle)?;
    let below = CURRENT.replace(handle);
    if below != Handle::NULL {
        BELOW_CURRENT.with(|stack| stack.borrow_mut().push(below));
    }
    Ok(())
}

pub(super) fn pop() -> Result<Handle> {
    let below = BELOW_CURRENT.with(|stack| {
        let mut stack = stack.borrow_mut();
        let below = stack.pop();
        stack.shrink_to_fit();
        below
    });
    let popped = CURRENT.replace(below.unwrap_or_default());
    Code::INVALID_CONTEXT.unless(popped != Handle::NULL)?;
    Ok(popped)
}

pub(super) fn set_current(handle: Handle) -> Result {
    if handle == Handle::NULL {
        let _ = pop();
    } else {
        check_handle(handle)?;
        CURRENT.set(handle);
    }
    Ok(())
}

fn check_handle(handle: Handle) -> Result {
    Code::INVALID_CONTEXT.unless(handle == PRIMARY_HANDLE || CONTEXTS.get(handle).is_ok())
}

/// At most one way of scheduling may be chosen.
fn check_flags(flags: u32) -> Result {
    Code::INVALID_VALUE.unless(flags <= 0xff && (flags & 7).count_ones() <= 1)
}

pub(super) fn create(flags: u32, device: i32, affinity_count: i32) -> Result<Handle> {
    check_device(device)?;
    check_flags(flags)?;
    require!(affinity_count == 0, UNSUPPORTED_EXEC_AFFINITY, "a context has all of the SMs");
    let handle = Handle::fresh();
    Context::create(handle, flags);
    push(handle)?;
    Ok(handle)
}

pub(super) fn create_with(params: In<ContextParams>, flags: u32, device: i32) -> Result<Handle> {
    match params.get() {
        Ok(params) if params.graphics != 0 => Err(unsupported("contexts shared with graphics")),
        Ok(params) => create(flags, device, params.affinity_count),
        Err(_null) => create(flags, device, 0),
    }
}

pub(super) fn destroy(handle: Handle) -> Result {
    Code::INVALID_VALUE.unless(handle != Handle::NULL)?;
    Code::INVALID_CONTEXT.unless(handle != PRIMARY_HANDLE)?;
    CONTEXTS.remove(handle).map_err(|_| Code::INVALID_CONTEXT)?.tear_down();
    if CURRENT.get() == handle {
        pop()?;
    }
    Ok(())
}

pub(super) fn retain_primary(device: i32) -> Result<Handle> {
    check_device(device)?;
    let mut primary = PRIMARY.lock();
    if CONTEXTS.get(PRIMARY_HANDLE).is_err() {
        Context::create(PRIMARY_HANDLE, primary.flags);
    }
    primary.references += 1;
    Ok(PRIMARY_HANDLE)
}

pub(super) fn release_primary(device: i32) -> Result {
    check_device(device)?;
    let mut primary = PRIMARY.lock();
    primary.references = primary.references.checked_sub(1).ok_or(Code::INVALID_CONTEXT)?;
    if primary.references == 0 {
        primary.reset();
    }
    Ok(())
}

pub(super) fn reset_primary(device: i32) -> Result {
    check_device(device)?;
    PRIMARY.lock().reset();
    Ok(())
}

impl Primary {
    fn reset(&mut self) {
        if let Ok(context) = CONTEXTS.remove(PRIMARY_HANDLE) {
            context.tear_down();
        }
        self.flags = 0;
    }
}

pub(super) fn primary_state(device: i32, flags: Out<u32>, is_active: Out<i32>) -> Result {
    check_device(device)?;
    let primary = PRIMARY.lock();
    flags.set(primary.flags)?;
    is_active.set(CONTEXTS.get(PRIMARY_HANDLE).is_ok().into())
}

pub(super) fn set_primary_flags(device: i32, flags: u32) -> Result {
    check_device(device)?;
    check_flags(flags)?;
    let mut primary = PRIMARY.lock();
    primary.flags = flags;
    if let Ok(context) = CONTEXTS.get(PRIMARY_HANDLE) {
        context.settings.lock().flags = flags;
    }
    Ok(())
}

pub(super) fn set_flags(flags: u32) -> Result {
    let context = current()?;
    if context.handle == PRIMARY_HANDLE {
        return set_primary_flags(0, flags);
    }
    check_flags(flags)?;
    context.settings.lock().flags = flags;
    Ok(())
}

/// A `CUfunc_cache` is a hint.
pub(super) fn check_cache_config(config: u32) -> Result {
    Code::INVALID_VALUE.unless(config <= 3)
}

/// A `CUsharedconfig` has no effect on an H100, whose banks have one width.
pub(super) fn check_bank_config(config: u32) -> Result {
    Code::INVALID_VALUE.unless(config <= 2)
}

pub(super) fn set_cache_config(config: u32) -> Result {
    let context = current()?;
    check_cache_config(config)?;
    context.settings.lock().cache_config = config;
    Ok(())
}

pub(super) fn limit(limit: u32) -> Result<usize> {
    let limits = current()?.settings.lock().limits;
    Code::UNSUPPORTED_LIMIT.unless(limit as usize != SYNC_DEPTH)?;
    Ok(*limits.get(limit as usize).ok_or(Code::INVALID_VALUE)?)
}

pub(super) fn set_limit(limit: u32, value: usize) -> Result {
    let context = current()?;
    if limit as usize == MALLOC_HEAP_SIZE {
        // A kernel in a queue may yet call `malloc`.
        context.synchronize()?;
    }
    let mut settings = context.settings.lock();
    settings.limits[limit as usize] = match limit as usize {
        STACK_SIZE => {
            require!(value <= MAX_STACK_BYTES, INVALID_VALUE, "a stack is at most 512 KiB");
            value.next_multiple_of(16)
        }
        MALLOC_HEAP_SIZE => {
            require!(!settings.heap.is_used(), INVALID_VALUE, "a kernel has already used the heap");
            Code::OUT_OF_MEMORY.unless(value <= DEVICE_BYTES)?;
            settings.heap = Arc::new(Heap::new(value));
            value
        }
        PRINTF_FIFO_SIZE | PENDING_LAUNCH_COUNT => value,
        L2_FETCH_GRANULARITY if value <= 128 => value,
        PERSISTING_L2_SIZE => value.min(MAX_PERSISTING_L2_BYTES),
        SYNC_DEPTH => return Err(Code::UNSUPPORTED_LIMIT.into()),
        _ => return Err(Code::INVALID_VALUE.into()),
    };
    Ok(())
}
