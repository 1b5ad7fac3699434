//! A library whose kernels are instantiated here and by its users.

use gpu::{CudaContext, DeviceBuffer, LaunchConfig};
use oxide_device::{DisjointSlice, cuda_module, kernel};

pub type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

pub const ONE_THREAD: LaunchConfig =
    LaunchConfig { grid_dim: (1, 1, 1), block_dim: (1, 1, 1), shared_mem_bytes: 0 };

#[cuda_module]
pub mod kernels {
    use super::*;

    #[kernel]
    pub fn map<T: Copy, F>(f: F, mut values: DisjointSlice<T>)
    where
        F: Fn(T) -> T,
    {
        if let Some((value, _)) = values.get_mut_indexed() {
            *value = f(*value);
        }
    }

    /// The program has two more of this name.
    #[kernel]
    pub fn mark(out: &mut u32) {
        *out = 1;
    }
}

/// Its kernels and statics have one name and one place in the source.
#[macro_export]
macro_rules! copier {
    ($module:ident, $type:ty) => {
        #[oxide_device::cuda_module]
        mod $module {
            type Value = $type;

            #[oxide_device::constant]
            static VALUE: oxide_device::ConstantMemory<Value> = oxide_device::ConstantMemory::UNINIT;

            #[oxide_device::kernel]
            pub fn copy(out: &mut u32) {
                *out = VALUE.get() as u32;
            }
        }
    };
}

/// Only this crate asks for this instance.
#[inline(never)]
pub fn negate(values: &[i16]) -> Result<Vec<i16>> {
    let context = CudaContext::new(0)?;
    let (stream, module) = (context.default_stream(), kernels::load(&context)?);
    let mut buffer = DeviceBuffer::from_host(&stream, values)?;
    unsafe { module.map(&stream, LaunchConfig::for_num_elems(1), |x: i16| -x, &mut buffer) }?;
    Ok(buffer.to_host_vec(&stream)?)
}

#[test]
fn in_the_library() {
    assert_eq!(negate(&[1, -2]).unwrap(), [-1, 2]);
}
