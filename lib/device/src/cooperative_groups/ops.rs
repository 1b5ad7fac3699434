//! The operations by which reductions and scans combine values.

/// An associative and commutative operation.
pub trait ReduceOp<T> {
    /// The value that changes nothing.
    fn identity() -> T;
    /// The operation.
    fn combine(a: T, b: T) -> T;
}

macro_rules! operations {
    ($($(#[$doc:meta])* $name:ident { $($type:ty = $identity:expr, $combine:path);* })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug)]
        pub struct $name;

        $(impl ReduceOp<$type> for $name {
            #[inline(always)]
            fn identity() -> $type {
                $identity
            }

            #[inline(always)]
            fn combine(a: $type, b: $type) -> $type {
                $combine(a, b)
            }
        })*
    )*};
}

operations! {
    /// The sum, which wraps for integers.
    Sum { u32 = 0, u32::wrapping_add; i32 = 0, i32::wrapping_add; f32 = 0.0, core::ops::Add::add }
    /// The least value. A NaN is passed over.
    Min { u32 = u32::MAX, u32::min; i32 = i32::MAX, i32::min; f32 = f32::INFINITY, f32::min }
    /// The greatest value. A NaN is passed over.
    Max { u32 = 0, u32::max; i32 = i32::MIN, i32::max; f32 = f32::NEG_INFINITY, f32::max }
    /// The bitwise and.
    BitAnd { u32 = u32::MAX, core::ops::BitAnd::bitand }
    /// The bitwise or.
    BitOr { u32 = 0, core::ops::BitOr::bitor }
    /// The bitwise exclusive or.
    BitXor { u32 = 0, core::ops::BitXor::bitxor }
}
