//! A dependency that knows nothing of GPUs.

#[cfg(oxide)]
include!("device.rs");
#[cfg(not(oxide))]
const OFFSET: u32 = 0;

#[inline(never)]
pub fn shift(x: u32) -> u32 {
    // Only the program's build script sets this.
    assert!(option_env!("ONLY_FOR_APP").is_none());
    x + OFFSET + 100 * env!("FROM_THE_SCRIPT").len() as u32
}
