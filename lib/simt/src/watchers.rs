//! The sanitiser and the profiler of a launch, which then has one worker.

use std::cell::{RefCell, RefMut};
use std::rc::Rc;

use crate::abi::{Access, Code};
use crate::failure::{Caller, Violation};
use crate::profiler::Profiler;
use crate::sanitizer::{Meeting, Sanitizer};
use crate::{Fault, FaultKind, Launch};

#[derive(Clone, Default)]
pub(crate) struct Watchers {
    sanitizer: Option<Rc<RefCell<Sanitizer>>>,
    profiler: Option<Rc<RefCell<Profiler>>>,
}

impl Watchers {
    pub(crate) fn new(code: &Code, launch: &Launch) -> Result<Self, Fault> {
        let sanitizer = code.is_sanitized.then(|| Sanitizer::new(code, launch)).transpose()?;
        let profiler = code.is_profiled.then(|| Profiler::new(code, launch));
        Ok(Self {
            sanitizer: sanitizer.map(|it| Rc::new(RefCell::new(it))),
            profiler: profiler.map(|it| Rc::new(RefCell::new(it))),
        })
    }

    /// There is none, either, once a thread's stack has overflowed inside it.
    #[inline]
    pub(crate) fn sanitizer(&self) -> Option<RefMut<'_, Sanitizer>> {
        self.sanitizer.as_ref()?.try_borrow_mut().ok()
    }

    #[inline]
    pub(crate) fn profiler(&self) -> Option<RefMut<'_, Profiler>> {
        self.profiler.as_ref()?.try_borrow_mut().ok()
    }

    #[inline]
    pub(crate) fn is_profiling(&self) -> bool {
        self.profiler.is_some()
    }

    /// Shows the sanitiser an access that the scheduler makes for an instruction.
    pub(crate) fn check(
        &self,
        caller: Caller,
        address: u64,
        len: usize,
        access: Access,
    ) -> Result<(), Violation> {
        match self.sanitizer().is_none_or(|mut it| it.access(caller, address, len as u64, access)) {
            true => Ok(()),
            // The sanitiser has the words for it.
            false => Err(Violation::new(FaultKind::Sanitizer, "")),
        }
    }

    /// Shows both of them one instruction's access to these addresses and lengths.
    pub(crate) fn check_all(
        &self,
        caller: Caller,
        mut parts: impl Iterator<Item = (u64, usize)> + Clone,
        access: Access,
    ) -> Result<(), Violation> {
        if let Some(mut profiler) = self.profiler() {
            profiler.whole_access(caller.site, parts.clone(), access);
        }
        parts.try_for_each(|(address, len)| self.check(caller, address, len, access))
    }

    /// An asynchronous access is over, as those learn who wait at `meeting`, or else its thread.
    pub(crate) fn complete(
        &self,
        caller: Caller,
        parts: impl IntoIterator<Item = (u64, usize)>,
        access: Access,
        meeting: Option<Meeting>,
    ) {
        if let Some(mut sanitizer) = self.sanitizer() {
            parts.into_iter().for_each(|part| sanitizer.complete(caller, part, access, meeting));
        }
    }
}
