//! The work of one context's streams. A stream that has work has a thread, which runs it in order.
//!
//! Order between streams is kept by fences: a task first waits for those of the tasks that it must
//! follow. Those were all queued before it, so the waits cannot form a cycle.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender, TryRecvError};
use std::sync::{Arc, OnceLock};
use std::thread;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::call::{self, IS_STREAM_THREAD};
use super::context::Sticky;
use super::error::Result;
use super::ffi::Handle;

/// How long a stream keeps its thread after its last task.
const LINGER: Duration = Duration::from_millis(500);
/// Callbacks run on this stack, and may expect as much as a main thread has.
const STACK_BYTES: usize = 8 << 20;

/// The end of a task, with its time on the device's clock.
#[derive(Clone, Default)]
pub(super) struct Fence(Arc<OnceLock<Instant>>);

impl Fence {
    pub(super) fn wait(&self) {
        self.0.wait();
    }

    pub(super) fn time(&self) -> Option<Instant> {
        self.0.get().copied()
    }

    pub(super) fn is_pending(&self) -> bool {
        self.time().is_none()
    }
}

/// How a stream is ordered with the others. The legacy stream and the blocking ones wait for each other.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Legacy,
    Blocking,
    NonBlocking,
}

/// It is run even after a sticky error, and its own error becomes one.
pub(super) type Work = Box<dyn FnOnce(&Queues) -> Result + Send>;

#[derive(Default)]
pub(super) struct Queues {
    pub(super) error: Sticky,
    is_closing: AtomicBool,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    queues: BTreeMap<Handle, Queue>,
    /// What all later work must follow.
    barriers: Vec<Fence>,
    /// How far the device's clock is behind the host's.
    paused: Duration,
    /// When a task or a pause last ended.
    last_end: Option<Instant>,
}

struct Queue {
    kind: Kind,
    tasks: Sender<Task>,
    last: Fence,
}

struct Task {
    after: Vec<Fence>,
    work: Work,
    end: Fence,
}

impl State {
    fn pending(&self, wanted: impl Fn(Handle, Kind) -> bool) -> Vec<Fence> {
        let queues = self.queues.iter().filter(|(stream, queue)| wanted(**stream, queue.kind));
        queues.map(|(_, queue)| &queue.last).filter(|last| last.is_pending()).cloned().collect()
    }
}

impl Queues {
    /// Adds work to a stream, to follow `after` as well as what the stream's kind implies.
    pub(super) fn submit(
        self: &Arc<Self>,
        (stream, kind): (Handle, Kind),
        mut after: Vec<Fence>,
        work: Work,
    ) -> Result<Fence> {
        let mut state = self.state.lock();
        state.barriers.retain(Fence::is_pending);
        after.extend(state.barriers.iter().cloned());
        after.extend(state.pending(|_, other| {
            matches!((kind, other), (Kind::Legacy, Kind::Blocking) | (Kind::Blocking, Kind::Legacy))
        }));
        let queue = match state.queues.entry(stream) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => {
                let (queues, (tasks, receiver)) = (self.clone(), mpsc::channel());
                let builder = thread::Builder::new().name("stream".into()).stack_size(STACK_BYTES);
                builder.spawn(move || queues.serve(stream, &receiver)).map_err(call::no_thread)?;
                entry.insert(Queue { kind, tasks, last: Fence::default() })
            }
        };
        queue.last = Fence::default();
        let task = Task { after, work, end: queue.last.clone() };
        queue.tasks.send(task).expect("a thread removes its queue before it ends");
        Ok(queue.last.clone())
    }

    fn serve(&self, stream: Handle, tasks: &Receiver<Task>) {
        IS_STREAM_THREAD.set(true);
        while let Some(task) = self.next_task(stream, tasks) {
            task.after.iter().for_each(Fence::wait);
            if let Err(error) = call::catch_panic(|| (task.work)(self)) {
                error.reason.into_iter().for_each(call::report);
                self.error.set(error.code);
            }
            let (mut state, now) = (self.state.lock(), Instant::now());
            state.last_end = Some(now);
            let _ = task.end.0.set(now - state.paused);
        }
    }

    fn next_task(&self, stream: Handle, tasks: &Receiver<Task>) -> Option<Task> {
        match tasks.recv_timeout(LINGER) {
            Err(RecvTimeoutError::Timeout) => {
                let mut state = self.state.lock();
                let task = tasks.try_recv();
                if matches!(task, Err(TryRecvError::Empty)) {
                    state.queues.remove(&stream);
                }
                task.ok()
            }
            received => received.ok(),
        }
    }

    /// Ends a stream's thread now, if it has no work.
    pub(super) fn retire(&self, stream: Handle) {
        self.state.lock().queues.retain(|&other, queue| other != stream || queue.last.is_pending());
    }

    /// The unfinished work that a wait for this stream must cover.
    pub(super) fn pending_in(&self, (stream, kind): (Handle, Kind)) -> Vec<Fence> {
        self.state.lock().pending(|other, other_kind| {
            other == stream || (kind, other_kind) == (Kind::Legacy, Kind::Blocking)
        })
    }

    pub(super) fn all_pending(&self) -> Vec<Fence> {
        self.state.lock().pending(|_, _| true)
    }

    pub(super) fn wait_for(&self, fences: &[Fence]) -> Result {
        fences.iter().for_each(Fence::wait);
        self.error.check()
    }

    pub(super) fn wait_for_all(&self) -> Result {
        self.wait_for(&self.all_pending())
    }

    pub(super) fn add_barrier(&self, fence: Fence) {
        self.state.lock().barriers.push(fence);
    }

    /// Finishes the work, but for waits on memory, which nobody may be left to end.
    pub(super) fn close(&self) {
        self.is_closing.store(true, Relaxed);
        let _ = self.wait_for_all();
    }

    pub(super) fn is_closing(&self) -> bool {
        self.is_closing.load(Relaxed)
    }

    /// Takes the time for which the context is idle during `work` off the device's clock.
    pub(super) fn off_the_clock<T>(&self, work: impl FnOnce() -> T) -> T {
        let start = Instant::now();
        let result = work();
        let (mut state, now) = (self.state.lock(), Instant::now());
        if state.pending(|_, _| true).is_empty() {
            let idle_since = state.last_end.replace(now).map_or(start, |end| end.max(start));
            state.paused += now - idle_since;
        }
        result
    }
}

#[test]
fn a_pause_is_not_on_the_clock() {
    const PAUSE: Duration = Duration::from_millis(20);
    let queues = Arc::new(Queues::default());
    let stamp = || {
        let fence = queues.submit((Handle::NULL, Kind::Legacy), Vec::new(), Box::new(|_| Ok(())));
        *fence.unwrap().0.wait()
    };
    let (start, first) = (Instant::now(), stamp());
    queues.off_the_clock(|| thread::sleep(PAUSE));
    let second = stamp();
    assert!(first <= second && second - first + PAUSE <= start.elapsed());
}
