//! Finds NVIDIA's library, in the way that cudarc was built to.

#[cfg(all(oxide, not(feature = "cudarc")))]
pub(crate) use absent::open;
#[cfg(not(all(oxide, not(feature = "cudarc"))))]
pub(crate) use system::open;

/// The device side only type-checks host code, and is not given cudarc.
#[cfg(all(oxide, not(feature = "cudarc")))]
mod absent {
    pub(crate) fn open() -> Option<crate::driver::Lookup> {
        None
    }
}

#[cfg(not(all(oxide, not(feature = "cudarc"))))]
mod system {
    use std::ffi::c_void;

    #[allow(unused_imports, reason = "cudarc's functions shadow these, where it has them")]
    use linked::*;

    pub(crate) fn open() -> Option<crate::driver::Lookup> {
        #[allow(unused_imports, reason = "a cudarc that links the library has no loader")]
        use cudarc::driver::sys::*;

        let lookup = |name: &str| {
            // SAFETY: the library is present, and only the symbol's address is taken.
            unsafe { culib().get(name.as_bytes()).ok().map(|symbol| -> *const c_void { *symbol }) }
        };
        // SAFETY: the system vouches for its libcuda and that library's initialisers.
        unsafe { is_culib_present() }.then_some(lookup)
    }

    /// Stands in for cudarc's loader when another crate, such as candle, turns on `dynamic-linking`.
    #[allow(dead_code)]
    mod linked {
        use std::ffi::{CString, c_char, c_int, c_void};

        unsafe extern "C" {
            fn dlopen(name: *const c_char, flags: c_int) -> *mut c_void;
            fn dlsym(library: *mut c_void, name: *const c_char) -> *const c_void;
        }

        pub(super) struct Library(*mut c_void);

        pub(super) unsafe fn is_culib_present() -> bool {
            // SAFETY: the caller vouches for the library.
            !unsafe { culib() }.0.is_null()
        }

        pub(super) unsafe fn culib() -> Library {
            const RTLD_LAZY: c_int = 1;
            // SAFETY: the name is a C string, and the caller vouches for the library.
            Library(unsafe { dlopen(c"libcuda.so.1".as_ptr(), RTLD_LAZY) })
        }

        impl Library {
            pub(super) unsafe fn get(&self, name: &[u8]) -> Result<Box<*const c_void>, ()> {
                let name = CString::new(name).map_err(drop)?;
                // SAFETY: the library is never closed, and the name is a C string.
                let address = unsafe { dlsym(self.0, name.as_ptr()) };
                if address.is_null() { Err(()) } else { Ok(Box::new(address)) }
            }
        }
    }
}
