//! The functions that compiled code calls, and the worker's state that they reach.
//!
//! A hook runs on the kernel's stack, where a fault may strike at any point. So it only notes what
//! it was asked, and switches to the worker's own stack for the rest. Those of the sanitiser and the
//! profiler are called too often for that, and touch none of the kernel's memory.

use std::cell::{Cell, RefMut, UnsafeCell};
use std::ffi::{CStr, c_char, c_void};
use std::ops::Range;
use std::ptr;

use corosensei::Yielder;

use crate::abi::{
    Access, BlockRegisters, Code, LaunchRegisters, Operation, Registers, ThreadRegisters,
};
use crate::failure::Caller;
use crate::sanitizer::Sanitizer;
use crate::watchers::Watchers;
use crate::{Location, printf};

/// The atomic or volatile reads after which a thread lets the others of its block run.
pub(crate) const PATIENCE: u32 = 128;

/// Why a thread has handed control back.
pub(crate) enum Stop {
    Wait(Wait),
    Request(Request),
    /// The worker's text is to be printed.
    Print,
    /// The current thread has yet to start, and needs the scalar code.
    LeaveVectors,
    Fail(Failure),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Wait {
    /// For its turn, and then it gets this value.
    Ready(u32),
    /// For memory to change, at this site.
    Spinning(u32),
    /// For an `mbarrier`'s phase.
    Polling(Request),
    /// For the barrier to count it.
    Arriving(Barrier),
    /// For the others at a barrier.
    Barrier(Barrier),
    /// For the other threads that the operation takes.
    Meeting(Request),
    /// At the cluster's barrier, at this site.
    Cluster(u32),
    Returned,
}

/// An operation for the scheduler to carry out.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Request {
    pub(crate) site: u32,
    /// The lanes of a warp operation.
    pub(crate) mask: u32,
    words: *mut [u64],
}

impl Request {
    /// The arguments, which the results replace.
    ///
    /// # Safety
    /// The thread that asked is still suspended, and nothing else borrows its words.
    pub(crate) unsafe fn words<'a>(self) -> &'a mut [u64] {
        // SAFETY: they lie on that thread's stack.
        unsafe { &mut *self.words }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Barrier {
    pub(crate) site: u32,
    pub(crate) id: u32,
    /// How many take part, or 0 for the whole block.
    pub(crate) threads: u32,
    pub(crate) vote: bool,
}

#[derive(Clone, Copy)]
pub(crate) enum Failure {
    /// The worker has the location and the message.
    Panic,
    Site {
        site: u32,
        value: u64,
    },
    Signal {
        number: i32,
        address: usize,
        instruction: usize,
    },
    Interrupted {
        instruction: usize,
    },
    /// The sanitiser has the report.
    Sanitizer,
}

/// What the coroutines of one operating-system thread share.
pub(crate) struct Worker {
    registers: UnsafeCell<Registers>,
    code: *const Code,
    pub(crate) watchers: Watchers,
    /// Whether the sanitiser has been told of the program's statics.
    knows_statics: Cell<bool>,
    /// The running thread's stack and `.local` memory, as a start and a length.
    stack: Cell<(usize, usize)>,
    /// The running coroutine's way back, and null while the worker's own code runs.
    yielder: Cell<*const Yielder<u32, Stop>>,
    text: Cell<Vec<u8>>,
    panic_location: Cell<Option<Location>>,
}

thread_local! {
    static WORKER: Cell<*const Worker> = const { Cell::new(ptr::null()) };
}

impl Worker {
    /// Makes the worker of this operating-system thread. `code` must outlive it.
    pub(crate) fn install(launch: LaunchRegisters, code: &Code, watchers: Watchers) -> Box<Self> {
        let worker = Box::new(Self {
            registers: UnsafeCell::new(Registers { launch, ..Registers::default() }),
            code,
            watchers,
            knows_statics: Cell::new(false),
            stack: Cell::default(),
            yielder: Cell::new(ptr::null()),
            text: Cell::default(),
            panic_location: Cell::default(),
        });
        WORKER.set(&*worker);
        worker
    }

    /// The body of a coroutine.
    pub(crate) fn enter(yielder: &Yielder<u32, Stop>, run: impl FnOnce()) {
        worker().yielder.set(yielder);
        run();
        worker().yielder.set(ptr::null());
    }

    fn with_registers<T>(&self, change: impl FnOnce(&mut Registers) -> T) -> T {
        // SAFETY: compiled code, the only other user, is not running.
        change(unsafe { &mut *self.registers.get() })
    }

    pub(crate) fn switch_block(&self, block: &BlockRegisters) {
        self.with_registers(|registers| registers.block = *block);
    }

    pub(crate) fn switch_thread(
        &self,
        thread: &ThreadRegisters,
        stack: &Range<usize>,
        alone: bool,
    ) {
        self.stack.set((stack.start, stack.len()));
        self.with_registers(|it| (it.thread, it.alone, it.access) = (*thread, alone.into(), 0));
    }

    /// The thread that ran last.
    pub(crate) fn thread(&self) -> ThreadRegisters {
        self.with_registers(|registers| registers.thread)
    }

    /// That thread, at a site.
    #[inline]
    pub(crate) fn caller(&self, site: u32) -> Caller {
        self.with_registers(|it| {
            let thread = it.launch.block_size.number_of(it.thread.index);
            Caller { rank: it.block.rank, thread, site }
        })
    }

    fn code(&self) -> &Code {
        // SAFETY: it outlives the worker.
        unsafe { &*self.code }
    }

    /// The site of that thread's latest access, if the code notes them.
    pub(crate) fn access_site(&self) -> Option<u32> {
        self.with_registers(|registers| registers.access.checked_sub(1))
    }

    /// Whether a polled value has changed since the last call.
    pub(crate) fn take_news(&self) -> bool {
        self.with_registers(|registers| std::mem::take(&mut registers.news) != 0)
    }

    pub(crate) fn take_text(&self) -> Vec<u8> {
        self.text.take()
    }

    pub(crate) fn take_panic_location(&self) -> Option<Location> {
        self.panic_location.take()
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        WORKER.set(ptr::null());
    }
}

fn worker<'a>() -> &'a Worker {
    // SAFETY: compiled code runs only on a thread whose worker is installed.
    unsafe { &*WORKER.get() }
}

/// Whether this operating-system thread is inside a kernel.
pub(crate) fn in_kernel() -> bool {
    !WORKER.get().is_null() && !worker().yielder.get().is_null()
}

/// Whether this instruction is of a kernel that this operating-system thread is inside.
pub(crate) fn is_running(instruction: usize) -> bool {
    in_kernel() && worker().code().machine_code.iter().any(|code| code.contains(instruction))
}

fn suspend(stop: Stop) -> u32 {
    let yielder = worker().yielder.replace(ptr::null());
    // SAFETY: it is the running coroutine's, and lives on that coroutine's stack.
    let value = unsafe { (*yielder).suspend(stop) };
    worker().yielder.set(yielder);
    value
}

pub(crate) fn fail(failure: Failure) -> ! {
    suspend(Stop::Fail(failure));
    unreachable!("a thread that has failed is not resumed")
}

/// The name and address of each hook.
pub fn hook_addresses() -> [(&'static str, usize); 18] {
    [
        ("__oxide_registers", registers as *const () as usize),
        ("__oxide_barrier", barrier as *const () as usize),
        ("__oxide_request", request as *const () as usize),
        ("__oxide_compute", compute as *const () as usize),
        ("__oxide_yield", give_way as *const () as usize),
        ("__oxide_leave_vectors", leave_vectors as *const () as usize),
        ("__oxide_stop", stop as *const () as usize),
        ("__oxide_clock", clock as *const () as usize),
        ("__oxide_access", access as *const () as usize),
        ("__oxide_store", store as *const () as usize),
        ("__oxide_fence", fence as *const () as usize),
        ("__oxide_statics", statics as *const () as usize),
        ("__oxide_step", step as *const () as usize),
        ("__oxide_panic", panic as *const () as usize),
        ("__oxide_panic_values", panic_values as *const () as usize),
        ("__oxide_panic_fmt", panic_fmt as *const () as usize),
        ("__oxide_panic_write", panic_write as *const () as usize),
        ("vprintf", vprintf as *const () as usize),
    ]
}

extern "C" fn registers() -> *mut Registers {
    worker().registers.get()
}

/// Returns the number of votes.
extern "C" fn barrier(site: u32, id: u32, threads: u32, vote: u32) -> u32 {
    suspend(Stop::Wait(Wait::Arriving(Barrier { site, id, threads, vote: vote != 0 })))
}

extern "C" fn request(site: u32, mask: u32, words: *mut u64, len: u32) {
    let words = ptr::slice_from_raw_parts_mut(words, len as usize);
    suspend(Stop::Request(Request { site, mask, words }));
}

extern "C" fn compute(site: u32, a: u64, b: u64, c: u64) -> u64 {
    match worker().code().sites[site as usize].operation {
        Operation::Float(operation) => operation.compute([a, b, c]),
        _ => unreachable!("only a float operation is computed"),
    }
}

extern "C" fn give_way(site: u32) {
    worker().with_registers(|registers| registers.thread.patience = PATIENCE);
    suspend(Stop::Wait(Wait::Spinning(site)));
}

extern "C" fn leave_vectors() -> ! {
    suspend(Stop::LeaveVectors);
    unreachable!("the thread starts again")
}

extern "C" fn stop(site: u32, value: u64) -> ! {
    fail(Failure::Site { site, value })
}

/// Comes before an access to `len` bytes.
extern "C" fn access(site: u32, address: u64, len: u64, access: Access) {
    let (worker, caller) = (worker(), worker().caller(site));
    let is_done = |mut it: RefMut<Sanitizer>| it.read_quickly(caller, address, len, access);
    if worker.watchers.is_profiling() || !worker.watchers.sanitizer().is_some_and(is_done) {
        access_in_full(site, address, len, access);
    }
}

#[inline(never)]
extern "C" fn access_in_full(site: u32, address: u64, len: u64, access: Access) {
    let worker = worker();
    let (stack, stack_len) = worker.stack.get();
    let is_local = (address as usize).wrapping_sub(stack) < stack_len;
    if is_local && address.is_multiple_of(access.alignment()) {
        return;
    }
    let caller = worker.caller(site);
    if worker.watchers.sanitizer().is_some_and(|mut it| !it.access(caller, address, len, access)) {
        fail(Failure::Sanitizer);
    }
    if let Some(mut profiler) = worker.watchers.profiler() {
        profiler.access(caller, address, len, access);
    }
}

/// The same for a store of up to 16 bytes that does not race with another of the same value.
extern "C" fn store(site: u32, address: u64, len: u64, how: Access, low: u64, high: u64) {
    let value = (u128::from(high) << 64 | u128::from(low)).to_le_bytes();
    let repeats = (worker().watchers.sanitizer())
        .is_some_and(|mut sanitizer| sanitizer.holds(site, address, &value[..len as usize]));
    access_in_full(site, address, len, if repeats { how | Access::REPEATS } else { how });
}

extern "C" fn fence(site: u32, fence: Access) {
    if let Some(mut sanitizer) = worker().watchers.sanitizer() {
        sanitizer.fence(worker().caller(site), fence);
    }
}

/// A row of the table that `__oxide_statics` takes.
#[repr(C)]
struct Static {
    address: u64,
    len: u64,
    name: *const u8,
    name_len: usize,
}

unsafe extern "C" fn statics(table: *const Static, len: usize) {
    if !worker().knows_statics.replace(true)
        && let Some(mut sanitizer) = worker().watchers.sanitizer()
    {
        // SAFETY: the compiler passes a table of that length, whose names are strings.
        unsafe {
            for row in std::slice::from_raw_parts(table, len) {
                let name = String::from_utf8_lossy(bytes(row.name, row.name_len));
                sanitizer.add_static(row.address, row.len, &name);
            }
        }
    }
}

extern "C" fn step(site: u32) {
    if worker().watchers.profiler().is_some_and(|mut it| it.step(worker().caller(site))) {
        suspend(Stop::Wait(Wait::Ready(0)));
    }
}

/// Nanoseconds, which also stand in for a GPU's cycles.
extern "C" fn clock() -> u64 {
    std::time::UNIX_EPOCH.elapsed().map_or(0, |time| time.as_nanos() as u64)
}

/// # Safety
/// There are `len` bytes at `start`.
unsafe fn bytes<'a>(start: *const u8, len: usize) -> &'a [u8] {
    // SAFETY: by this function's contract.
    if len == 0 { &[] } else { unsafe { std::slice::from_raw_parts(start, len) } }
}

/// Notes a panic's place, lets `write` hand over its message, and ends the thread.
///
/// # Safety
/// There are `len` bytes at `file`.
unsafe fn panic_at(file: *const u8, len: usize, line: u32, column: u32, write: impl FnOnce()) -> ! {
    // SAFETY: the compiler passes a string.
    let file = String::from_utf8_lossy(unsafe { bytes(file, len) }).into_owned();
    worker().panic_location.set(Some(Location { file, line, column }));
    worker().text.take();
    write();
    fail(Failure::Panic)
}

unsafe extern "C" fn panic(
    file: *const u8,
    file_len: usize,
    line: u32,
    column: u32,
    message: *const u8,
    len: usize,
) -> ! {
    // SAFETY: the compiler passes two strings.
    unsafe { panic_at(file, file_len, line, column, || panic_write(message, len)) }
}

unsafe extern "C" fn panic_values(
    file: *const u8,
    file_len: usize,
    line: u32,
    column: u32,
    message: *const u8,
    len: usize,
    a: u64,
    b: u64,
) -> ! {
    // SAFETY: the compiler passes two strings.
    unsafe {
        panic_at(file, file_len, line, column, || {
            let message = String::from_utf8_lossy(bytes(message, len));
            let message =
                message.replacen("{}", &a.to_string(), 1).replacen("{}", &b.to_string(), 1);
            worker().text.set(message.into_bytes());
        })
    }
}

unsafe extern "C" fn panic_fmt(
    file: *const u8,
    file_len: usize,
    line: u32,
    column: u32,
    formatter: unsafe extern "C" fn(*const c_void),
    arguments: *const c_void,
) -> ! {
    // SAFETY: the compiler passes a string, and a formatter with its own arguments.
    unsafe { panic_at(file, file_len, line, column, || formatter(arguments)) }
}

unsafe extern "C" fn panic_write(start: *const u8, len: usize) {
    let mut text = worker().text.take();
    // SAFETY: the formatter passes a string.
    text.extend_from_slice(unsafe { bytes(start, len) });
    worker().text.set(text);
}

/// Returns the number of arguments, as CUDA's does.
unsafe extern "C" fn vprintf(format: *const c_char, arguments: *const u8) -> i32 {
    if format.is_null() {
        return -1;
    }
    // SAFETY: the kernel passes a C string, and the arguments that it names.
    let (text, count) = unsafe { printf::format(CStr::from_ptr(format).to_bytes(), arguments) };
    worker().text.set(text);
    suspend(Stop::Print);
    count
}
