//! What `#[unroll]` leaves in a loop for the compiler.

/// The argument of [`__oxide_unroll_hint`] for a plain `#[unroll]`.
pub const UNROLL_FULLY: u64 = u64::MAX;

/// Asks for so many copies of the body of the loop that calls it. The pass `track-unroll-hints`
/// finds it by its name. It is an ordinary function so that a `const fn` can call it.
#[cfg_attr(oxide, inline(never))]
#[cfg_attr(not(oxide), inline(always))]
pub const fn __oxide_unroll_hint(copies: u64) {
    // A call that is known to do nothing would be gone before that pass.
    if cfg!(oxide) {
        core::hint::black_box(copies);
    }
}
