//! The live objects of one kind, by handle. No handle is given twice, so a stale one is not found.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use parking_lot::RwLock;

use super::error::{Code, Result};
use super::ffi::Handle;

impl Handle {
    /// A new handle. It is aligned like a pointer, and above those of the default streams.
    pub(super) fn fresh() -> Self {
        static NEXT: AtomicUsize = AtomicUsize::new(0x10000);
        Self(NEXT.fetch_add(16, Relaxed))
    }
}

pub(super) struct Handles<T>(RwLock<BTreeMap<Handle, Arc<T>>>);

impl<T> Handles<T> {
    pub(super) const fn new() -> Self {
        Self(RwLock::new(BTreeMap::new()))
    }

    pub(super) fn add(&self, object: T) -> Handle {
        let handle = Handle::fresh();
        self.insert(handle, object);
        handle
    }

    pub(super) fn insert(&self, handle: Handle, object: T) -> Arc<T> {
        let object = Arc::new(object);
        self.0.write().insert(handle, object.clone());
        object
    }

    pub(super) fn get(&self, handle: Handle) -> Result<Arc<T>> {
        Ok(self.0.read().get(&handle).ok_or(Code::INVALID_HANDLE)?.clone())
    }

    pub(super) fn remove(&self, handle: Handle) -> Result<Arc<T>> {
        Ok(self.0.write().remove(&handle).ok_or(Code::INVALID_HANDLE)?)
    }

    pub(super) fn remove_if(&self, condition: impl Fn(&T) -> bool) -> Vec<Arc<T>> {
        let mut objects = self.0.write();
        objects.extract_if(.., |_, object| condition(object)).map(|(_, object)| object).collect()
    }
}
