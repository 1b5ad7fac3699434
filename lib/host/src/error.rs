//! A failed call: CUDA's code, with what was being done and what to do about it.

#![allow(non_upper_case_globals, reason = "the codes have bindgen's names")]

use std::collections::VecDeque;
use std::ffi::CStr;
use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use crate::driver::Driver;
use crate::sys::*;

pub(crate) type Result<T = ()> = std::result::Result<T, DriverError>;

/// A `CUresult` other than success. `Display` and `Debug` both say what to do about it.
///
/// It holds only the code, so that programs can match on it. Details, such as a kernel's name or the
/// JIT's log, are those of the latest failure with that code. Failures in other threads that are
/// still running count last.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct DriverError(pub CUresult);

/// What is known about a failure besides its code.
#[derive(Clone)]
struct Report {
    code: CUresult,
    thread: Weak<()>,
    /// The driver that failed, unless this crate refused the call.
    driver: Option<&'static Driver>,
    text: String,
}

impl Report {
    fn is_own(&self, code: CUresult) -> bool {
        self.code == code && self.thread.ptr_eq(&this_thread())
    }
}

const MAX_REPORTS: usize = 256;

/// The latest report for each code and thread, newest first.
fn reports() -> MutexGuard<'static, VecDeque<Report>> {
    static REPORTS: Mutex<VecDeque<Report>> = Mutex::new(VecDeque::new());
    REPORTS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Stands for the calling thread, and dangles once that has ended.
fn this_thread() -> Weak<()> {
    thread_local!(static ALIVE: Arc<()> = Arc::new(()));
    ALIVE.try_with(Arc::downgrade).unwrap_or_default()
}

impl DriverError {
    /// Whether the driver is too old for the PTX.
    pub fn is_unsupported_ptx_version(&self) -> bool {
        self.0 == cudaError_enum_CUDA_ERROR_UNSUPPORTED_PTX_VERSION
    }

    /// Whether a kernel trapped, as it does when it panics.
    pub fn is_trap(&self) -> bool {
        match self.0 {
            cudaError_enum_CUDA_ERROR_LAUNCH_FAILED | cudaError_enum_CUDA_ERROR_ASSERT => true,
            // Some GPUs report a trap so.
            cudaError_enum_CUDA_ERROR_ILLEGAL_INSTRUCTION => {
                !self.driver().is_some_and(|driver| driver.is_virtual)
            }
            _ => false,
        }
    }

    /// The driver's name for the code, such as `CUDA_ERROR_NOT_FOUND`.
    pub fn error_name(&self) -> Result<&CStr> {
        self.driver().and_then(|driver| driver.error_name(self.0)).ok_or(*self)
    }

    /// The driver's description of the code.
    pub fn error_string(&self) -> Result<&CStr> {
        self.driver().and_then(|driver| driver.error_string(self.0)).ok_or(*self)
    }

    /// The message without its advice.
    #[doc(hidden)]
    pub fn summary(&self) -> String {
        self.report().map_or_else(|| describe(self.driver(), self.0), |report| report.text)
    }

    /// A call that this crate refuses.
    #[cold]
    pub(crate) fn new(code: CUresult, text: String) -> Self {
        Self(code).record(None, text)
    }

    #[cold]
    pub(crate) fn invalid(text: String) -> Self {
        Self::new(cudaError_enum_CUDA_ERROR_INVALID_VALUE, text)
    }

    #[cold]
    pub(crate) fn from_driver(driver: &'static Driver, step: &str, code: CUresult) -> Self {
        // Whichever call comes next reports a kernel's failure, and is not to blame.
        let step = if Self(code).is_kernel_failure() { "finish the kernel" } else { step };
        let text = format!("CUDA could not {step}: {}", describe(Some(driver), code));
        Self(code).record(Some(driver), text)
    }

    /// Adds a line to an error that has just been made.
    #[cold]
    pub(crate) fn note(self, line: &str) -> Self {
        if !self.is_kernel_failure()
            && !line.is_empty()
            && let Some(report) = reports().iter_mut().find(|report| report.is_own(self.0))
        {
            report.text = format!("{}\n{line}", report.text);
        }
        self
    }

    pub(crate) fn is_kernel_failure(self) -> bool {
        matches!(
            self.0,
            cudaError_enum_CUDA_ERROR_ILLEGAL_ADDRESS
                | cudaError_enum_CUDA_ERROR_LAUNCH_TIMEOUT
                | cudaError_enum_CUDA_ERROR_ASSERT
                | cudaError_enum_CUDA_ERROR_HARDWARE_STACK_ERROR
                ..=cudaError_enum_CUDA_ERROR_LAUNCH_FAILED
        )
    }

    fn record(self, driver: Option<&'static Driver>, text: String) -> Self {
        let mut reports = reports();
        reports.retain(|report| !report.is_own(self.0));
        reports.truncate(MAX_REPORTS - 1);
        reports.push_front(Report { code: self.0, thread: this_thread(), driver, text });
        self
    }

    /// An error is most likely this thread's own, or that of a thread which it has joined.
    fn report(self) -> Option<Report> {
        let reports = reports();
        let mut matching = reports.iter().filter(|report| report.code == self.0);
        let is_likely =
            |report: &&Report| report.is_own(self.0) || report.thread.strong_count() == 0;
        matching.clone().find(is_likely).or(matching.next()).cloned()
    }

    fn driver(self) -> Option<&'static Driver> {
        self.report().and_then(|report| report.driver).or_else(Driver::installed)
    }

    fn advice(self) -> Option<&'static str> {
        Some(match self.0 {
            cudaError_enum_CUDA_ERROR_ASSERT => {
                "the kernel panicked or failed a check; the report on stderr says where"
            }
            _ if self.is_trap() => {
                "the kernel trapped, as it does when it panics; the virtual GPU \
                 (`cargo oxide run --device=virtual`) says where"
            }
            _ if self.is_kernel_failure() => {
                "check the launch's sizes and arguments; the virtual GPU \
                 (`cargo oxide run --device=virtual`) says where the kernel failed"
            }
            cudaError_enum_CUDA_ERROR_NO_DEVICE | cudaError_enum_CUDA_ERROR_STUB_LIBRARY => {
                "install NVIDIA's driver on a machine with a GPU, or use the virtual GPU: \
                 `cargo oxide run --device=virtual`, or `oxide-virtual PROGRAM`"
            }
            cudaError_enum_CUDA_ERROR_CALL_REQUIRES_NEWER_DRIVER
            | cudaError_enum_CUDA_ERROR_UNSUPPORTED_PTX_VERSION => {
                "NVIDIA's driver is too old for this program; update it"
            }
            cudaError_enum_CUDA_ERROR_SYSTEM_DRIVER_MISMATCH => {
                "reboot, or reinstall NVIDIA's driver"
            }
            cudaError_enum_CUDA_ERROR_OUT_OF_MEMORY => {
                "use smaller buffers, or drop those that are no longer needed"
            }
            cudaError_enum_CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES => {
                "use fewer threads in a block; `CudaFunction::max_threads_per_block` gives the limit"
            }
            cudaError_enum_CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE => {
                "launch no more blocks than `max_active_blocks_per_multiprocessor` times \
                 `multiprocessor_count`"
            }
            _ => return None,
        })
    }
}

fn describe(driver: Option<&Driver>, code: CUresult) -> String {
    match driver.and_then(|driver| driver.error_string(code).zip(driver.error_name(code))) {
        Some((text, name)) => format!("{} ({})", text.to_string_lossy(), name.to_string_lossy()),
        None => format!("CUDA error {code}"),
    }
}

impl fmt::Display for DriverError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.summary())?;
        self.advice().map_or(Ok(()), |advice| write!(f, "\nhelp: {advice}"))
    }
}

/// The same as `Display`, since `unwrap` and `main` print this one.
impl fmt::Debug for DriverError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for DriverError {}

/// Turns what a function of [`crate::sys`] returns into a `Result`.
pub trait IntoResult<T> {
    fn result(self) -> Result<T>;
}

impl IntoResult<()> for CUresult {
    #[inline]
    fn result(self) -> Result {
        if self == cudaError_enum_CUDA_SUCCESS { Ok(()) } else { Err(DriverError(self)) }
    }
}
