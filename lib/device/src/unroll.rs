//! Loops that are unrolled whatever their size.

/// Calls `body` with each number below `N`, which may be up to 32, and leaves no loop.
///
/// An array stays in registers only if all its indices become constants. LLVM unrolls a `for` over it
/// only while the result is short, which storing a tile of sums is not.
///
/// ```
/// let mut squares = [0; 4];
/// oxide_device::unrolled::<4>(|i| squares[i] = i * i);
/// assert_eq!(squares, [0, 1, 4, 9]);
/// ```
#[inline(always)]
pub fn unrolled<const N: usize>(mut body: impl FnMut(usize)) {
    const { assert!(N <= 32, "at most 32 trips are unrolled; nest two calls for more") };
    macro_rules! trips {
        ($($trip:literal)*) => {$(
            if const { $trip < N } {
                body($trip);
            }
        )*};
    }
    trips!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31);
}
