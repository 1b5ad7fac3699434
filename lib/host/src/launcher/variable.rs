//! The statics of a module that the host sets and reads.

use std::mem::ManuallyDrop;
use std::sync::{Arc, atomic};

use oxide_device::atomic::ScopedAtomic;
use oxide_device::constant::{ConstantMemory, ConstantMemoryValue};

use super::Result;
use crate::{CudaModule, CudaStream, DeviceBuffer, DeviceCopy, DriverError};

/// A type that can change in a plain `static`, and that has the layout of `Value`.
#[diagnostic::on_unimplemented(
    message = "the host cannot set a static of type `{Self}`",
    note = "make it a `static mut`, an atomic, an array of atomics or a `ConstantMemory`"
)]
pub trait Cell {
    type Value: Copy;
}

impl<T: ConstantMemoryValue> Cell for ConstantMemory<T> {
    type Value = T;
}

impl<T: Copy, S> Cell for ScopedAtomic<T, S> {
    type Value = T;
}

impl<T: Cell, const N: usize> Cell for [T; N] {
    type Value = [T::Value; N];
}

macro_rules! atomics {
    ($($atomic:ident $value:ty),*) => {$(
        impl Cell for atomic::$atomic {
            type Value = $value;
        }
    )*};
}
atomics!(AtomicBool bool, AtomicU8 u8, AtomicU16 u16, AtomicU32 u32, AtomicU64 u64, AtomicUsize usize);
atomics!(AtomicI8 i8, AtomicI16 i16, AtomicI32 i32, AtomicI64 i64, AtomicIsize isize);

/// A static's memory, as a buffer that does not own it.
pub struct Variable<T: Copy>(ManuallyDrop<DeviceBuffer<Bytes<T>>>);

/// Any value can be copied to the GPU, though not any can be read back.
#[derive(Clone, Copy)]
#[repr(transparent)]
struct Bytes<T: Copy>(std::mem::MaybeUninit<T>);

// SAFETY: any bits are a value.
unsafe impl<T: Copy> DeviceCopy for Bytes<T> {}

impl<T: Copy> Variable<T> {
    /// # Safety
    /// The result does not outlive the module.
    pub unsafe fn find(module: &Arc<CudaModule>, name: &str, origin: &str) -> Result<Self> {
        let (address, bytes) =
            super::kernel::find(name, origin, |symbol| module.get_global(symbol))?;
        if bytes != size_of::<T>().max(1) {
            let text = format!(
                "`{name}` has {bytes} bytes on the GPU, and {} on the host",
                size_of::<T>()
            );
            return Err(DriverError::invalid(text));
        }
        // SAFETY: one `T` is there, and `drop` does not free it.
        Ok(Self(ManuallyDrop::new(unsafe {
            DeviceBuffer::from_raw_parts(address, 1, module.context().clone())
        })))
    }

    pub fn write(mut self, stream: &CudaStream, value: &T) -> Result {
        self.0.copy_from_host(stream, &[Bytes(std::mem::MaybeUninit::new(*value))])
    }

    pub fn read(self, stream: &CudaStream) -> Result<T>
    where
        T: DeviceCopy,
    {
        // SAFETY: the copy has set all its bits, and any are a `T`.
        Ok(unsafe { self.0.to_host_vec(stream)?[0].0.assume_init() })
    }
}

impl<T: Copy> Drop for Variable<T> {
    fn drop(&mut self) {
        // SAFETY: the field is not used again.
        unsafe { ManuallyDrop::take(&mut self.0) }.into_raw_parts();
    }
}
