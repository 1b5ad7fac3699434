//! Dot products of small integers that are packed into words, the first in the lowest bits.

crate::instruction::instructions! { safe
    /// `c` plus the products of the four `i8`s of `a` with those of `b`. The sum wraps.
    pub fn dp4a_s32(a: u32, b: u32, c: i32) -> i32 = pure "dp4a.s32.s32 $0, $1, $2, $3;";
    /// `c` plus the products of the four `u8`s of `a` with those of `b`. The sum wraps.
    pub fn dp4a_u32(a: u32, b: u32, c: u32) -> u32 = pure "dp4a.u32.u32 $0, $1, $2, $3;";
    /// `c` plus the products of the two `i16`s of `a` with the two low `i8`s of `b`. The sum wraps.
    pub fn dp2a_s32(a: u32, b: u32, c: i32) -> i32 = pure "dp2a.lo.s32.s32 $0, $1, $2, $3;";
    /// `c` plus the products of the two `u16`s of `a` with the two low `u8`s of `b`. The sum wraps.
    pub fn dp2a_u32(a: u32, b: u32, c: u32) -> u32 = pure "dp2a.lo.u32.u32 $0, $1, $2, $3;";
}
