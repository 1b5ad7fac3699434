//! Runs one block at a time on one worker.
//!
//! A coroutine runs thread after thread in the compiled loop. Only when a thread has to wait does it
//! keep that coroutine, and a new one goes on with the next thread. So a kernel that never waits
//! costs one switch for each block. The waiting threads then take turns in order, and between
//! rounds those whose barrier or warp operation is complete are released.

use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use corosensei::stack::StackPointer;
use corosensei::{Coroutine, CoroutineResult};

use super::abi::{Operation, WarpOperation};
use super::faults::SignalStack;
use super::hooks::{Barrier, Stop, Wait, Worker};
use super::report::Scene;
use super::{Grid, warp};
use crate::pages::{GUARD_BYTES, Pages};
use crate::{Dim3, Result};

/// Twice the most local memory that a GPU gives a thread.
const THREAD_STACK_BYTES: usize = 1 << 20;
const FUNCTION_STACK_BYTES: usize = 256 << 20;

pub(super) const WARP_SIZE: u32 = 32;
const BARRIERS: usize = 16;

/// The turns that spinning threads take before their block asks whether it waits in vain.
const TURNS_BETWEEN_CHECKS: u32 = 1 << 12;

/// How long a block may go on spinning after a later block has failed.
const GRACE: Duration = Duration::from_secs(2);

struct Stack {
    pages: Pages,
    /// Keeps the tops of the stacks out of each other's cache sets.
    stagger: usize,
}

// SAFETY: the pages have a guard below, and the base is aligned.
unsafe impl corosensei::stack::Stack for Stack {
    fn base(&self) -> StackPointer {
        StackPointer::new(self.pages.mapping().end - GUARD_BYTES - self.stagger)
            .expect("a mapping is not at 0")
    }

    fn limit(&self) -> StackPointer {
        StackPointer::new(self.pages.mapping().start).expect("a mapping is not at 0")
    }
}

/// A coroutine that is dropped without unwinding, which compiled code could not take.
struct Fiber(Option<Coroutine<u32, Stop, (), Stack>>);

impl Drop for Fiber {
    fn drop(&mut self) {
        if let Some(coroutine) = &mut self.0 {
            // SAFETY: neither compiled code nor a hook keeps anything on the stack that must be dropped.
            unsafe { coroutine.force_reset() }
        }
    }
}

/// A thread that has started and not yet returned.
pub(super) struct Thread {
    pub(super) number: u32,
    pub(super) wait: Wait,
    index: Dim3,
    fiber: Fiber,
    stack_limit: usize,
}

pub(super) struct Runner<'a> {
    grid: &'a Grid<'a>,
    worker: Box<Worker>,
    shared: Pages,
    spare_stacks: Vec<Stack>,
    /// In the order of their numbers.
    threads: Vec<Thread>,
    /// For each barrier, the threads that have arrived without waiting.
    arrived: [u32; BARRIERS],
    block: u64,
    _signal_stack: SignalStack,
}

impl<'a> Runner<'a> {
    pub(super) fn new(grid: &'a Grid<'a>) -> Result<Self> {
        let shared_bytes = grid.code.static_shared_bytes + grid.launch.shared_bytes as usize;
        let shared = Pages::new(shared_bytes.next_multiple_of(grid.code.shared_alignment))?;
        Ok(Self {
            grid,
            worker: Worker::install(grid.launch, shared.start()),
            shared,
            spare_stacks: Vec::new(),
            threads: Vec::new(),
            arrived: [0; BARRIERS],
            block: 0,
            _signal_stack: SignalStack::install()?,
        })
    }

    pub(super) fn run(&mut self, block: u64) -> Result<()> {
        self.block = block;
        self.worker.start_block(self.grid.launch.grid.index_of(block));
        self.shared.bytes_mut().fill(0);
        self.arrived = [0; BARRIERS];
        self.start_threads()?;
        self.finish_threads()
    }

    fn start_threads(&mut self) -> Result<()> {
        let size = self.grid.launch.block;
        let mut number = 0;
        while u64::from(number) < size.volume() {
            let stack = self.take_stack()?;
            let stack_limit = stack.pages.mapping().start;
            let (entry, params) = (self.grid.code.entry, self.grid.params.as_ptr());
            // SAFETY: the code and the parameters outlive the runner, and fit each other.
            let run = move || unsafe { entry(params) };
            let coroutine =
                Coroutine::with_stack(stack, move |yielder, _| Worker::enter(yielder, run));
            let index = size.index_of(number.into());
            self.threads.push(Thread {
                number,
                index,
                wait: Wait::Ready(0),
                fiber: Fiber(Some(coroutine)),
                stack_limit,
            });
            let at = self.threads.len() - 1;
            self.resume(at, 0, false)?;
            if self.threads[at].wait == Wait::Returned {
                self.threads.pop();
                break;
            }
            let thread = &mut self.threads[at];
            thread.index = self.worker.thread();
            thread.number = size.number_of(thread.index);
            number = thread.number + 1;
        }
        Ok(())
    }

    fn finish_threads(&mut self) -> Result<()> {
        let (mut spins, mut failure_seen) = (0, None);
        while !self.threads.is_empty() {
            self.release_warps()?;
            self.release_barriers()?;
            let mut stuck = true;
            for at in 0..self.threads.len() {
                let value = match self.threads[at].wait {
                    Wait::Ready(value) => value,
                    Wait::Spinning => {
                        spins += 1;
                        0
                    }
                    _ => continue,
                };
                stuck = false;
                self.resume(at, value, true)?;
            }
            if stuck {
                return Err(self.scene().deadlock(&self.threads));
            }
            self.threads.retain(|thread| thread.wait != Wait::Returned);
            if spins >= TURNS_BETWEEN_CHECKS {
                spins = 0;
                self.grid.stalled.store(true, Relaxed);
                let failed = self.grid.failed_block.load(Relaxed);
                if failed < self.block
                    || failed != u64::MAX
                        && failure_seen.get_or_insert_with(Instant::now).elapsed() > GRACE
                {
                    self.threads.clear();
                }
                std::thread::yield_now();
            }
        }
        Ok(())
    }

    /// Runs a thread until it waits or returns.
    fn resume(&mut self, at: usize, value: u32, alone: bool) -> Result<()> {
        self.worker.switch_to(self.threads[at].index, alone);
        loop {
            let thread = &mut self.threads[at];
            let coroutine =
                thread.fiber.0.as_mut().expect("a thread that has not returned has a coroutine");
            thread.wait = match coroutine.resume(value) {
                CoroutineResult::Return(()) => {
                    self.spare_stacks.extend(thread.fiber.0.take().map(Coroutine::into_stack));
                    Wait::Returned
                }
                CoroutineResult::Yield(Stop::Wait(wait)) => wait,
                CoroutineResult::Yield(Stop::Print) => {
                    self.grid.print(self.block, &self.worker.take_text());
                    continue;
                }
                CoroutineResult::Yield(Stop::Fail(failure)) => {
                    let guard = thread.stack_limit..thread.stack_limit + GUARD_BYTES;
                    return Err(self.scene().failure(failure, &self.worker, guard));
                }
            };
            return Ok(());
        }
    }

    fn release_warps(&mut self) -> Result<()> {
        let scene = self.scene();
        for lanes in self.threads.chunk_by_mut(|a, b| a.number / WARP_SIZE == b.number / WARP_SIZE)
        {
            // As on a GPU, a warp does not wait for the lanes that have returned.
            let existing = lanes.iter().fold(0, |mask, lane| mask | warp::bit(lane));
            let mut unseen = existing;
            let mut first_active_mask = None;
            for at in 0..lanes.len() {
                let (Wait::Warp { site, mask, .. }, own) = (lanes[at].wait, warp::bit(&lanes[at]))
                else {
                    continue;
                };
                let Operation::Warp(operation) = scene.site(site).operation else { continue };
                if operation == WarpOperation::ActiveMask {
                    first_active_mask = Some(site.min(first_active_mask.unwrap_or(site)));
                } else if mask & own == 0 {
                    return Err(scene.outside_mask(&lanes[at], site, mask));
                } else if unseen & own != 0 {
                    let meets = |other, other_mask| {
                        other_mask == mask
                            && (other == site || scene.site(other).name == scene.site(site).name)
                    };
                    let present = warp::waiting(lanes, meets) & mask;
                    unseen &= !present;
                    // The matrix unit needs a whole warp. Other operations pass over missing lanes.
                    let whole =
                        matches!(operation, WarpOperation::Mma { .. } | WarpOperation::Wmma);
                    if present == if whole { mask } else { mask & existing } {
                        warp::complete(operation, lanes, present);
                    }
                }
            }
            // Lanes that can still move may yet join, as they would reconverge on a GPU.
            if let Some(site) = first_active_mask
                .filter(|_| !lanes.iter().any(|lane| matches!(lane.wait, Wait::Ready(_))))
            {
                warp::complete(
                    WarpOperation::ActiveMask,
                    lanes,
                    warp::waiting(lanes, |other, _| other == site),
                );
            }
        }
        Ok(())
    }

    fn release_barriers(&mut self) -> Result<()> {
        let scene = self.scene();
        let block_size = self.grid.launch.block.volume() as u32;
        let mut waiting = [(0, None); BARRIERS];
        for thread in &mut self.threads {
            let Wait::Barrier(barrier) = thread.wait else { continue };
            let Some((count, first)) = waiting.get_mut(barrier.id as usize) else {
                return Err(scene.no_such_barrier(thread, barrier));
            };
            if matches!(scene.site(barrier.site).operation, Operation::Barrier { waits: false, .. })
            {
                self.arrived[barrier.id as usize] += 1;
                thread.wait = Wait::Ready(0);
            } else {
                *count += 1;
                first.get_or_insert(barrier);
            }
        }
        for (id, (count, first)) in waiting.into_iter().enumerate() {
            let Some(first): Option<Barrier> = first else { continue };
            let needed =
                if first.threads == 0 { block_size } else { first.threads.min(block_size) };
            if count + self.arrived[id] < needed {
                continue;
            }
            let arrived = self.arrived[id].min(needed - 1);
            self.arrived[id] -= arrived;
            let at_barrier = |thread: &Thread| match thread.wait {
                Wait::Barrier(barrier) if barrier.id == first.id => Some(barrier),
                _ => None,
            };
            let met =
                || self.threads.iter().filter_map(at_barrier).take((needed - arrived) as usize);
            let aligned = matches!(
                scene.site(first.site).operation,
                Operation::Barrier { aligned: true, .. }
            );
            if aligned && first.threads == 0 && met().any(|barrier| barrier.site != first.site) {
                return Err(scene.deadlock(&self.threads));
            }
            let votes = met().filter(|barrier| barrier.vote).count() as u32;
            let released = self.threads.iter_mut().filter(|thread| at_barrier(thread).is_some());
            released
                .take((needed - arrived) as usize)
                .for_each(|thread| thread.wait = Wait::Ready(votes));
        }
        Ok(())
    }

    fn take_stack(&mut self) -> Result<Stack> {
        if let Some(stack) = self.spare_stacks.pop() {
            return Ok(stack);
        }
        let bytes =
            if self.grid.code.is_kernel { THREAD_STACK_BYTES } else { FUNCTION_STACK_BYTES };
        Ok(Stack { pages: Pages::new(bytes)?, stagger: self.threads.len() % 64 * 448 })
    }

    fn scene(&self) -> Scene<'a> {
        Scene { code: self.grid.code, launch: self.grid.launch, block: self.block }
    }
}
