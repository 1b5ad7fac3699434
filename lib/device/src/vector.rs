//! Short vectors, which are aligned so that one instruction loads or stores each.

use core::slice;

/// Such a vector.
///
/// # Safety
/// It has the layout of `[Elem; LANES]`, but for its alignment, and any such array is a value.
pub unsafe trait Vector: Copy {
    /// The type of a lane.
    type Elem: Copy;
    /// The number of lanes.
    const LANES: usize;
}

macro_rules! vectors {
    ($($name:ident: [$element:ty; $lanes:literal] $bytes:literal,)*) => {$(
        #[doc = concat!($lanes, " lanes of `", stringify!($element), "`, aligned to ", $bytes, " bytes.")]
        #[derive(Clone, Copy, Debug, Default, PartialEq)]
        #[repr(C, align($bytes))]
        pub struct $name(pub [$element; $lanes]);

        // SAFETY: the array fills it.
        unsafe impl Vector for $name {
            type Elem = $element;
            const LANES: usize = $lanes;
        }

        impl $name {
            /// A vector of these lanes.
            #[inline(always)]
            pub const fn new(lanes: [$element; $lanes]) -> Self {
                Self(lanes)
            }

            /// A vector with one value in every lane.
            #[inline(always)]
            pub const fn splat(value: $element) -> Self {
                Self([value; $lanes])
            }

            /// The lanes.
            #[inline(always)]
            pub const fn to_array(self) -> [$element; $lanes] {
                self.0
            }

            /// The lanes.
            #[inline(always)]
            pub fn as_slice(&self) -> &[$element] {
                &self.0
            }

            /// The lanes.
            #[inline(always)]
            pub fn as_mut_slice(&mut self) -> &mut [$element] {
                &mut self.0
            }
        }
    )*};
}

vectors! {
    F32x2: [f32; 2] 8,
    F32x4: [f32; 4] 16,
    F64x2: [f64; 2] 16,
    U16x4: [u16; 4] 8,
    U16x8: [u16; 8] 16,
    U32x2: [u32; 2] 8,
    U32x4: [u32; 4] 16,
}

/// Whether the slice is aligned for `V`, and is a whole number of them. An empty one always is.
#[inline(always)]
pub fn is_viewable<V: Vector>(slice: &[V::Elem]) -> bool {
    slice.is_empty()
        || slice.len().is_multiple_of(V::LANES) && slice.as_ptr().cast::<V>().is_aligned()
}

/// The slice as vectors, if it [`is_viewable`].
#[inline(always)]
pub fn as_vectors<V: Vector>(slice: &[V::Elem]) -> Option<&[V]> {
    let (start, len) = (aligned(slice.as_ptr().cast_mut()), slice.len() / V::LANES);
    // SAFETY: these are the same bytes, and are aligned.
    is_viewable::<V>(slice).then(|| unsafe { slice::from_raw_parts(start, len) })
}

/// The slice as vectors, if it [`is_viewable`].
#[inline(always)]
pub fn as_vectors_mut<V: Vector>(slice: &mut [V::Elem]) -> Option<&mut [V]> {
    let (is_viewable, len) = (is_viewable::<V>(slice), slice.len() / V::LANES);
    // SAFETY: as for `as_vectors`.
    is_viewable.then(|| unsafe { slice::from_raw_parts_mut(aligned(slice.as_mut_ptr()), len) })
}

/// Moves only an empty slice's start. A choice between two pointers would hide their address space.
#[inline(always)]
fn aligned<V: Vector>(start: *mut V::Elem) -> *mut V {
    start.wrapping_byte_add(start.addr().wrapping_neg() % align_of::<V>()).cast()
}
