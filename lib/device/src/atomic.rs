//! Atomics that say which threads they are atomic among, and that include floats.
//!
//! `core::sync::atomic` works in kernels too. Its updates are atomic across the GPU, but not with
//! the host.

use core::cell::UnsafeCell;
use core::marker::PhantomData;
use private::{Integer, Scope, Value};

pub use core::sync::atomic::Ordering as AtomicOrdering;

/// The scope of one block's threads.
pub enum Block {}
/// The scope of all threads on the GPU.
pub enum Device {}
/// The scope of all GPUs and the host.
pub enum System {}

/// A `T` that the threads of scope `S` may use at once. Name it by an alias, such as
/// [`DeviceAtomicU32`]. An ordering that an operation cannot have is raised to `SeqCst`.
#[repr(transparent)]
pub struct ScopedAtomic<T, S> {
    value: UnsafeCell<T>,
    scope: PhantomData<S>,
}

// SAFETY: every access is atomic.
unsafe impl<T: Value, S: Scope> Sync for ScopedAtomic<T, S> {}

/// Defines methods that change the value and return the one before.
macro_rules! updates {
    ($($(#[$doc:meta])* $method:ident = $operation:ident;)*) => {$(
        $(#[$doc])*
        #[inline(always)]
        pub fn $method(&self, value: T, order: AtomicOrdering) -> T {
            // SAFETY: the cell is valid, and all accesses to it are atomic.
            unsafe { T::$operation(self.value.get(), value, code(order), S::CODE) }
        }
    )*};
}

impl<T: Value, S: Scope> ScopedAtomic<T, S> {
    /// An atomic that holds `value`.
    pub const fn new(value: T) -> Self {
        Self { value: UnsafeCell::new(value), scope: PhantomData }
    }

    /// Views the `T` at `ptr` as an atomic.
    ///
    /// # Safety
    /// `ptr` must be aligned and valid for `'a`. Accesses that race with this one's must be atomic,
    /// and come from threads within the scope.
    #[inline(always)]
    pub const unsafe fn from_ptr<'a>(ptr: *mut T) -> &'a Self {
        // SAFETY: `Self` has the layout of `T`, and the caller vouches for the rest.
        unsafe { &*(ptr as *const Self) }
    }

    /// Reads the value.
    #[inline(always)]
    pub fn load(&self, order: AtomicOrdering) -> T {
        // SAFETY: the cell is valid, and all accesses to it are atomic.
        unsafe { T::load(self.value.get(), code(order), S::CODE) }
    }

    /// Writes the value.
    #[inline(always)]
    pub fn store(&self, value: T, order: AtomicOrdering) {
        // SAFETY: the cell is valid, and all accesses to it are atomic.
        unsafe { T::store(self.value.get(), value, code(order), S::CODE) }
    }

    updates! {
        /// Writes `value`, and returns the value before.
        swap = swap;
        /// Adds `value`, wrapping, and returns the value before.
        fetch_add = add;
        /// Subtracts `value`, wrapping, and returns the value before.
        fetch_sub = sub;
    }
}

impl<T: Integer, S: Scope> ScopedAtomic<T, S> {
    updates! {
        /// Takes the bitwise and with `value`, and returns the value before.
        fetch_and = and;
        /// Takes the bitwise or with `value`, and returns the value before.
        fetch_or = or;
        /// Takes the bitwise exclusive or with `value`, and returns the value before.
        fetch_xor = xor;
        /// Keeps the lesser of the value and `value`, and returns the value before.
        fetch_min = min;
        /// Keeps the greater of the value and `value`, and returns the value before.
        fetch_max = max;
    }

    /// Writes `new` if the value is `current`. Returns the value before, as `Ok` if it wrote.
    #[inline(always)]
    pub fn compare_exchange(
        &self,
        current: T,
        new: T,
        success: AtomicOrdering,
        failure: AtomicOrdering,
    ) -> Result<T, T> {
        let order = code(success) | code(failure);
        // SAFETY: the cell is valid, and all accesses to it are atomic.
        let before = unsafe { T::compare_swap(self.value.get(), current, new, order, S::CODE) };
        if before == current { Ok(before) } else { Err(before) }
    }
}

/// An ordering as the compiler takes it: a set of bits, so that `|` gives the stronger of two.
#[inline(always)]
fn code(order: AtomicOrdering) -> u32 {
    match order {
        AtomicOrdering::Relaxed => 0,
        AtomicOrdering::Acquire => 1,
        AtomicOrdering::Release => 2,
        AtomicOrdering::AcqRel => 3,
        _ => 7,
    }
}

macro_rules! aliases {
    ($($type:ident: $block:ident $device:ident $system:ident;)*) => {$(
        #[doc = concat!("A `", stringify!($type), "` that is atomic within a block.")]
        pub type $block = ScopedAtomic<$type, Block>;
        #[doc = concat!("A `", stringify!($type), "` that is atomic across the GPU.")]
        pub type $device = ScopedAtomic<$type, Device>;
        #[doc = concat!("A `", stringify!($type), "` that is atomic across GPUs and the host.")]
        pub type $system = ScopedAtomic<$type, System>;
    )*};
}

aliases! {
    u32: BlockAtomicU32 DeviceAtomicU32 SystemAtomicU32;
    i32: BlockAtomicI32 DeviceAtomicI32 SystemAtomicI32;
    u64: BlockAtomicU64 DeviceAtomicU64 SystemAtomicU64;
    i64: BlockAtomicI64 DeviceAtomicI64 SystemAtomicI64;
    f32: BlockAtomicF32 DeviceAtomicF32 SystemAtomicF32;
    f64: BlockAtomicF64 DeviceAtomicF64 SystemAtomicF64;
}

/// The calls `__oxide.atomic.OPERATION.TYPE(pointer, values…, ordering, scope)`.
#[allow(clippy::missing_safety_doc)]
mod private {
    pub trait Scope {
        const CODE: u32;
    }

    impl Scope for super::Block {
        const CODE: u32 = 0;
    }

    impl Scope for super::Device {
        const CODE: u32 = 1;
    }

    impl Scope for super::System {
        const CODE: u32 = 2;
    }

    /// Declares a trait of operations, and implements it for each type.
    macro_rules! operations {
        ($trait:ident: $base:ident for $($type:ident)* = $operations:tt) => {
            operations!(@declare $trait: $base $operations);
            $(operations!(@implement $trait $type $operations);)*
        };
        (@declare $trait:ident: $base:ident { $($name:ident($($value:ident),*) $(-> $result:ident)?;)* }) => {
            pub trait $trait: $base + PartialEq {$(
                unsafe fn $name(at: *mut Self, $($value: Self,)* order: u32, scope: u32) $(-> $result)?;
            )*}
        };
        (@implement $trait:ident $type:ident { $($name:ident($($value:ident),*) $(-> $result:ident)?;)* }) => {
            impl $trait for $type {$(
                #[inline(always)]
                unsafe fn $name(at: *mut Self, $($value: Self,)* order: u32, scope: u32) $(-> $result)? {
                    crate::__foreign! { unsafe
                        fn call(at: *mut $type, $($value: $type,)* order: u32, scope: u32)
                            $(-> operations!(@type $result $type))?
                            = concat!("atomic.", stringify!($name), ".", stringify!($type));
                    }
                    // SAFETY: the caller passes the address of an atomic.
                    unsafe { call(at, $($value,)* order, scope) }
                }
            )*}
        };
        (@type Self $type:ident) => { $type };
    }

    operations!(Value: Copy for u32 i32 u64 i64 f32 f64 = {
        load() -> Self;
        store(value);
        swap(value) -> Self;
        add(value) -> Self;
        sub(value) -> Self;
    });

    operations!(Integer: Value for u32 i32 u64 i64 = {
        and(value) -> Self;
        or(value) -> Self;
        xor(value) -> Self;
        min(value) -> Self;
        max(value) -> Self;
        compare_swap(current, new) -> Self;
    });
}
