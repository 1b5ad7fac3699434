//! Matrices that a kernel reads with TMA.
//!
//! A tensor map holds its matrix's address. So unlike other inputs, which each launch copies anew, such
//! a matrix stays on the GPU.

use half::f16;
use half::slice::HalfFloatSliceExt;
use oxide_host::{CudaContext, DeviceBuffer, DriverError, IntoResult, sys};

/// A row-major matrix, whose tiles get the 128-byte swizzle. Sizes are columns and then rows.
pub(crate) struct Matrix {
    pub(crate) elements: Vec<f16>,
    pub(crate) size: [u32; 2],
    /// The elements from the start of one row to that of the next.
    pub(crate) pitch: u32,
    pub(crate) tile: [u32; 2],
}

pub(crate) struct TensorMap {
    map: DeviceBuffer<sys::CUtensorMap>,
    _elements: DeviceBuffer<u16>,
}

impl TensorMap {
    /// Copies a matrix to the first GPU's primary context, in which the kit's kernels run.
    pub(crate) fn new(matrix: &Matrix) -> Result<Self, DriverError> {
        let stream = CudaContext::new(0)?.default_stream();
        let elements = DeviceBuffer::from_host(&stream, matrix.elements.reinterpret_cast())?;
        let mut map = sys::CUtensorMap { opaque: [0; 16] };
        // SAFETY: each array has the length that a rank of 2 needs.
        unsafe {
            sys::cuTensorMapEncodeTiled(
                &mut map,
                sys::CUtensorMapDataType_enum_CU_TENSOR_MAP_DATA_TYPE_FLOAT16,
                2,
                elements.cu_deviceptr() as _,
                matrix.size.map(u64::from).as_ptr(),
                &(2 * u64::from(matrix.pitch)),
                matrix.tile.as_ptr(),
                [1, 1].as_ptr(),
                sys::CUtensorMapInterleave_enum_CU_TENSOR_MAP_INTERLEAVE_NONE,
                sys::CUtensorMapSwizzle_enum_CU_TENSOR_MAP_SWIZZLE_128B,
                sys::CUtensorMapL2promotion_enum_CU_TENSOR_MAP_L2_PROMOTION_L2_128B,
                sys::CUtensorMapFloatOOBfill_enum_CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE,
            )
        }
        .result()?;
        Ok(Self { map: DeviceBuffer::from_host(&stream, &[map])?, _elements: elements })
    }

    pub(crate) fn address(&self) -> u64 {
        self.map.cu_deviceptr()
    }
}
