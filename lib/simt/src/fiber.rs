//! The coroutines that threads run on, and their stacks.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use corosensei::stack::StackPointer;
use corosensei::{Coroutine, CoroutineResult};

use crate::Fault;
use crate::hooks::{Failure, Stop, Worker};
use crate::pages::{ANONYMOUS, GUARD_BYTES, PATTERN, Reservation};

/// A guard splits a mapping in two, and Linux allows a process 65,530. A cooperative launch can
/// have more threads than that. Its later stacks go without, as their depth is bounded anyway.
const MAX_GUARDED_STACKS: usize = 16 << 10;

static STACKS: AtomicUsize = AtomicUsize::new(0);

/// A guard, the machine's stack, and above that the thread's `.local` memory.
pub(crate) struct Stack {
    reservation: Reservation,
    local: usize,
    /// Keeps the tops of the stacks out of each other's cache sets.
    stagger: usize,
}

impl Stack {
    pub(crate) fn new(bytes: usize, local_bytes: usize) -> Result<Self, Fault> {
        let local = GUARD_BYTES + bytes.next_multiple_of(GUARD_BYTES);
        let end = local + local_bytes.next_multiple_of(GUARD_BYTES);
        let reservation = Reservation::new(end, ANONYMOUS | libc::MAP_NORESERVE)?;
        let number = STACKS.fetch_add(1, Relaxed);
        let local = reservation.addresses().start + local;
        let stack = Self { reservation, local, stagger: number % 64 * 448 };
        stack.reservation.open(if number < MAX_GUARDED_STACKS { GUARD_BYTES } else { 0 }..end)?;
        // SAFETY: these bytes were just opened.
        unsafe { stack.local().write_bytes(PATTERN, local_bytes) };
        Ok(stack)
    }

    pub(crate) fn for_runtime() -> Result<Self, Fault> {
        Self::new(256 << 10, 0)
    }

    pub(crate) fn local(&self) -> *mut u8 {
        self.local as *mut u8
    }

    /// All of them, from the guard that an overflow reaches first.
    pub(crate) fn addresses(&self) -> Range<usize> {
        self.reservation.addresses()
    }
}

impl Drop for Stack {
    fn drop(&mut self) {
        STACKS.fetch_sub(1, Relaxed);
    }
}

// SAFETY: the base is aligned, and there is a guard below, or room for the deepest call.
unsafe impl corosensei::stack::Stack for Stack {
    fn base(&self) -> StackPointer {
        StackPointer::new(self.local - self.stagger).expect("a mapping is not at 0")
    }

    fn limit(&self) -> StackPointer {
        StackPointer::new(self.addresses().start).expect("a mapping is not at 0")
    }
}

/// A coroutine that is dropped without unwinding, which compiled code could not take.
pub(crate) struct Fiber(Option<Coroutine<u32, Stop, (), Stack>>);

impl Fiber {
    pub(crate) fn new(stack: Stack, run: impl FnOnce() + 'static) -> Self {
        Self(Some(Coroutine::with_stack(stack, move |yielder, _| Worker::enter(yielder, run))))
    }

    /// Runs until the code stops, or returns.
    pub(crate) fn resume(&mut self, value: u32) -> Option<Stop> {
        match self.0.as_mut().expect("a fiber is not resumed after its end").resume(value) {
            CoroutineResult::Yield(stop) => Some(stop),
            CoroutineResult::Return(()) => None,
        }
    }

    /// Abandons whatever still runs, and gives up the stack.
    pub(crate) fn end(&mut self) -> Option<Stack> {
        let mut coroutine = self.0.take()?;
        // SAFETY: neither compiled code nor a hook keeps anything on the stack that must be dropped.
        unsafe { coroutine.force_reset() };
        Some(coroutine.into_stack())
    }
}

impl Drop for Fiber {
    fn drop(&mut self) {
        self.end();
    }
}

/// Runs `work` on a worker's thread. If it faults, the error is the address.
pub(crate) fn catch_signal(stack: Stack, work: impl FnOnce()) -> (Stack, Result<(), usize>) {
    let mut work = Some(work);
    let call: &mut dyn FnMut() = &mut || work.take().map_or((), |work| work());
    // SAFETY: only the lifetime changes, and the fiber ends before this function does.
    let call: &'static mut dyn FnMut() = unsafe { std::mem::transmute(call) };
    let mut fiber = Fiber::new(stack, call);
    let result = match fiber.resume(0) {
        Some(Stop::Fail(Failure::Signal { address, .. })) => Err(address),
        _ => Ok(()),
    };
    (fiber.end().expect("the fiber is new"), result)
}
