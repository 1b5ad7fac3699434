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

/// `assert!`, under cuda-oxide's name.
#[macro_export]
macro_rules! gpu_assert {
    ($($arguments:tt)*) => { ::core::assert!($($arguments)*) };
}
