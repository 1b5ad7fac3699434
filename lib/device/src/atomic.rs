//! Atomics that say which threads they are atomic among, and that include floats.
//!
//! `core::sync::atomic` works in kernels too. Its updates are atomic across the GPU, but not with
//! the host.

use crate::narrow::{bf16, f16};
use core::cell::UnsafeCell;
use core::marker::PhantomData;
use private::{Binary16, Integer, Scope, Value};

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
    bf16: BlockAtomicBf16 DeviceAtomicBf16 SystemAtomicBf16;
}

/// An `f16` that is atomic within a block.
pub type BlockAtomicF16 = ScopedAtomicF16<Block>;
/// An `f16` that is atomic across the GPU.
pub type DeviceAtomicF16 = ScopedAtomicF16<Device>;
/// An `f16` that is atomic across GPUs and the host.
pub type SystemAtomicF16 = ScopedAtomicF16<System>;

/// A [`ScopedAtomic`] whose methods take and give either [`struct@f16`] or nightly Rust's primitive.
#[repr(transparent)]
pub struct ScopedAtomicF16<S>(ScopedAtomic<f16, S>);

macro_rules! half_updates {
    ($($method:ident)*) => {$(
        #[doc = concat!("As [`ScopedAtomic::", stringify!($method), "`].")]
        #[inline(always)]
        pub fn $method<T: Binary16>(&self, value: T, order: AtomicOrdering) -> T {
            T::from_narrow(self.0.$method(value.to_narrow(), order))
        }
    )*};
}

impl<S: Scope> ScopedAtomicF16<S> {
    /// An atomic that holds `value`.
    pub const fn new(value: f16) -> Self {
        Self(ScopedAtomic::new(value))
    }

    /// Views the float at `ptr` as an atomic.
    ///
    /// # Safety
    /// As for [`ScopedAtomic::from_ptr`].
    #[inline(always)]
    pub const unsafe fn from_ptr<'a, T: Binary16>(ptr: *mut T) -> &'a Self {
        // SAFETY: `Self` has the layout of `T`, and the caller vouches for the rest.
        unsafe { &*(ptr as *const Self) }
    }

    /// Reads the value.
    #[inline(always)]
    pub fn load<T: Binary16>(&self, order: AtomicOrdering) -> T {
        T::from_narrow(self.0.load(order))
    }

    /// Writes the value.
    #[inline(always)]
    pub fn store<T: Binary16>(&self, value: T, order: AtomicOrdering) {
        self.0.store(value.to_narrow(), order)
    }

    half_updates!(swap fetch_add fetch_sub);
}

/// Defines atomic additions to both halves of a word.
macro_rules! packed_additions {
    ($($(#[$doc:meta])* $name:ident = $type:literal;)*) => {$(
        $(#[$doc])*
        /// It returns the word before. Each half is atomic by itself, relaxed, across the GPU.
        ///
        /// # Safety
        /// `address` must be aligned and valid, and accesses that race with this one must be atomic.
        #[inline(always)]
        pub unsafe fn $name(address: *mut u32, value: u32) -> u32 {
            crate::instruction::ptx!(
                volatile concat!("atom.relaxed.gpu.add.noftz.", $type, " $0, [$1], $2;"),
                (address: *mut u32, value: u32) -> u32
            )
        }
    )*};
}

packed_additions! {
    /// Adds a pair of `f16`.
    atom_add_f16x2 = "f16x2";
    /// Adds a pair of `bf16`, on sm_90 and later.
    atom_add_bf16x2 = "bf16x2";
}

/// The calls `__oxide.atomic.OPERATION.TYPE(pointer, values…, ordering, scope)`.
#[allow(clippy::missing_safety_doc)]
mod private {
    use crate::narrow::{bf16, f16};

    #[diagnostic::on_unimplemented(message = "`{Self}` is not an `f16`")]
    pub trait Binary16: Copy {
        fn to_narrow(self) -> f16;
        fn from_narrow(value: f16) -> Self;
    }

    #[cfg(oxide)]
    mod types {
        use crate::narrow;

        macro_rules! binary16 {
            ($($type:ty)*) => {$(
                impl super::Binary16 for $type {
                    #[inline(always)]
                    fn to_narrow(self) -> narrow::f16 {
                        narrow::f16::from_bits(self.to_bits())
                    }

                    #[inline(always)]
                    fn from_narrow(value: narrow::f16) -> Self {
                        Self::from_bits(value.to_bits())
                    }
                }
            )*};
        }
        binary16!(f16 narrow::f16);
    }

    /// Stable Rust cannot name the primitive type, and no atomic runs here.
    #[cfg(not(oxide))]
    impl<T: Copy> Binary16 for T {
        fn to_narrow(self) -> f16 {
            crate::foreign::outside_kernel()
        }

        fn from_narrow(_: f16) -> Self {
            crate::foreign::outside_kernel()
        }
    }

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

    operations!(Value: Copy for u32 i32 u64 i64 f16 bf16 f32 f64 = {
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
