//! Clocks, and ways to stop a kernel.

crate::foreign::special_registers! {
    /// The low half of [`clock64`].
    clock: u32 = "clock";
    /// A count of cycles that only grows.
    clock64: u64 = "clock64";
    /// A count of nanoseconds that only grows.
    globaltimer: u64 = "globaltimer";
}

/// Ends the launch with an error, as a panic does.
#[inline(always)]
#[track_caller]
pub fn trap() -> ! {
    panic!("the kernel called trap")
}

crate::instruction::instructions! { safe
    /// Stops in the debugger. Without one, it ends the launch with an error.
    pub fn breakpoint() = volatile "brkpt;";
}

/// Signals event `N`, from 0 to 15, to a profiler.
#[inline(always)]
pub fn prof_trigger<const N: u32>() {
    const { assert!(N < 16, "the events are numbered 0 to 15") };
    crate::instruction::ptx!(volatile "pmevent ${1:n};", (event: u32 = N))
}

pub use crate::gpu_printf;

/// `assert!`, under cuda-oxide's name.
#[macro_export]
macro_rules! gpu_assert {
    ($($arguments:tt)*) => { ::core::assert!($($arguments)*) };
}
