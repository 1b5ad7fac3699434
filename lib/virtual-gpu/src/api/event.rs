//! Events. One holds the fence of its latest record.

use std::sync::Arc;

use parking_lot::Mutex;

use super::context::{self, Context};
use super::error::{Code, Result, unsupported};
use super::ffi::Handle;
use super::handles::Handles;
use super::queue::{Fence, Kind};
use super::stream;

const DISABLE_TIMING: u32 = 2;
const INTERPROCESS: u32 = 4;

static EVENTS: Handles<Event> = Handles::new();

pub(super) struct Event {
    context: Arc<Context>,
    is_timed: bool,
    record: Mutex<Option<Fence>>,
}

impl Event {
    pub(super) fn set(&self, fence: Fence) {
        *self.record.lock() = Some(fence);
    }

    fn fence(&self) -> Option<Fence> {
        self.record.lock().clone()
    }

    pub(super) fn synchronize(&self) -> Result {
        self.context.queues.wait_for(self.fence().as_slice())
    }

    pub(super) fn query(&self) -> Result {
        let is_pending = self.fence().is_some_and(|fence| fence.is_pending());
        self.context.check()?;
        Code::NOT_READY.unless(!is_pending)
    }
}

pub(super) fn get(handle: Handle) -> Result<Arc<Event>> {
    let event = EVENTS.get(handle)?;
    event.context.check()?;
    Ok(event)
}

/// An event that may be recorded in this context.
pub(super) fn get_in(context: &Context, handle: Handle) -> Result<Arc<Event>> {
    let event = get(handle)?;
    Code::INVALID_HANDLE.unless(event.context.id == context.id)?;
    Ok(event)
}

pub(super) fn create(flags: u32) -> Result<Handle> {
    let context = context::current()?;
    let is_timed = flags & DISABLE_TIMING == 0;
    Code::INVALID_VALUE.unless(flags < 8 && !(is_timed && flags & INTERPROCESS != 0))?;
    if flags & INTERPROCESS != 0 {
        return Err(unsupported("events shared between processes"));
    }
    Ok(EVENTS.add(Event { context, is_timed, record: Mutex::new(None) }))
}

pub(super) fn destroy(handle: Handle) -> Result {
    EVENTS.remove(handle)?.context.check()
}

pub(super) fn remove_all(context: &Context) {
    EVENTS.remove_if(|event| event.context.id == context.id);
}

/// The one flag of a record or a wait is for streams that are capturing.
fn check_flags(flags: u32) -> Result {
    Code::INVALID_VALUE.unless(flags <= 1)?;
    Code::ILLEGAL_STATE.unless(flags == 0)
}

pub(super) fn record(event: Handle, stream: Handle, flags: u32) -> Result {
    let stream = stream::get(stream)?;
    check_flags(flags)?;
    get_in(&stream.context, event)?.set(stream.mark(Vec::new())?);
    Ok(())
}

pub(super) fn wait_in_stream(stream: Handle, event: Handle, flags: u32) -> Result {
    let stream = stream::get(stream)?;
    check_flags(flags)?;
    stream.mark(Vec::from_iter(get(event)?.fence())).map(drop)
}

pub(super) fn record_context(context: Handle, event: Handle) -> Result {
    let context = context::get(context)?;
    let (event, queues) = (get_in(&context, event)?, &context.queues);
    let queue = (context.id, Kind::NonBlocking);
    event.set(queues.submit(queue, queues.all_pending(), Box::new(|_| Ok(())))?);
    Ok(())
}

pub(super) fn wait_in_context(context: Handle, event: Handle) -> Result {
    let context = context::get(context)?;
    if let Some(fence) = get(event)?.fence() {
        context.queues.add_barrier(fence);
    }
    context.check()
}

pub(super) fn elapsed_milliseconds(start: Handle, end: Handle) -> Result<f32> {
    let start = get(start)?;
    let end = get_in(&start.context, end)?;
    let fence = |event: &Event| event.fence().filter(|_| event.is_timed);
    let (start, end) = fence(&start).zip(fence(&end)).ok_or(Code::INVALID_HANDLE)?;
    let (start, end) = start.time().zip(end.time()).ok_or(Code::NOT_READY)?;
    // One of the two differences saturates at zero.
    Ok(((end - start).as_secs_f32() - (start - end).as_secs_f32()) * 1e3)
}
