//! The part of `cuda.h` that this crate and its users need, under the names that bindgen gives.
//!
//! The functions go to the driver of the context that the calling thread used last.

#![allow(non_camel_case_types, non_snake_case, non_upper_case_globals)]

use std::ffi::{c_int, c_uint, c_void};

pub use crate::driver::functions::*;

pub type CUdevice = c_int;
pub type CUdeviceptr = u64;
pub type CUhostFn = Option<unsafe extern "C" fn(data: *mut c_void)>;

macro_rules! handles {
    ($($name:ident $target:ident),*) => {$(
        #[repr(C)]
        pub struct $target([u8; 0]);
        pub type $name = *mut $target;
    )*};
}

handles!(CUcontext CUctx_st, CUstream CUstream_st, CUevent CUevent_st, CUmodule CUmod_st, CUfunction CUfunc_st);

/// Describes a tensor to the tensor memory accelerator.
#[derive(Clone, Copy, Debug)]
#[repr(C, align(128))]
pub struct CUtensorMap {
    pub opaque: [u64; 16],
}

#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct CUlaunchConfig {
    pub gridDimX: c_uint,
    pub gridDimY: c_uint,
    pub gridDimZ: c_uint,
    pub blockDimX: c_uint,
    pub blockDimY: c_uint,
    pub blockDimZ: c_uint,
    pub sharedMemBytes: c_uint,
    pub hStream: CUstream,
    pub attrs: *mut CUlaunchAttribute,
    pub numAttrs: c_uint,
}

#[derive(Clone, Copy, Debug)]
#[repr(C, align(8))]
pub struct CUlaunchAttribute {
    pub id: CUlaunchAttributeID,
    pub pad: [u8; 4],
    /// The words of C's union.
    pub value: [u32; 16],
}

macro_rules! enums {
    ($($ty:ident { $($name:ident = $value:literal)* })*) => {$(
        pub type $ty = c_uint;
        $(pub const $name: $ty = $value;)*
    )*};
}

enums! {
    CUresult {
        cudaError_enum_CUDA_SUCCESS = 0
        cudaError_enum_CUDA_ERROR_INVALID_VALUE = 1
        cudaError_enum_CUDA_ERROR_OUT_OF_MEMORY = 2
        cudaError_enum_CUDA_ERROR_NOT_INITIALIZED = 3
        cudaError_enum_CUDA_ERROR_DEINITIALIZED = 4
        cudaError_enum_CUDA_ERROR_STUB_LIBRARY = 34
        cudaError_enum_CUDA_ERROR_CALL_REQUIRES_NEWER_DRIVER = 36
        cudaError_enum_CUDA_ERROR_DEVICE_UNAVAILABLE = 46
        cudaError_enum_CUDA_ERROR_NO_DEVICE = 100
        cudaError_enum_CUDA_ERROR_INVALID_DEVICE = 101
        cudaError_enum_CUDA_ERROR_INVALID_IMAGE = 200
        cudaError_enum_CUDA_ERROR_INVALID_CONTEXT = 201
        cudaError_enum_CUDA_ERROR_NO_BINARY_FOR_GPU = 209
        cudaError_enum_CUDA_ERROR_PEER_ACCESS_UNSUPPORTED = 217
        cudaError_enum_CUDA_ERROR_INVALID_PTX = 218
        cudaError_enum_CUDA_ERROR_JIT_COMPILER_NOT_FOUND = 221
        cudaError_enum_CUDA_ERROR_UNSUPPORTED_PTX_VERSION = 222
        cudaError_enum_CUDA_ERROR_FILE_NOT_FOUND = 301
        cudaError_enum_CUDA_ERROR_INVALID_HANDLE = 400
        cudaError_enum_CUDA_ERROR_NOT_FOUND = 500
        cudaError_enum_CUDA_ERROR_NOT_READY = 600
        cudaError_enum_CUDA_ERROR_ILLEGAL_ADDRESS = 700
        cudaError_enum_CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES = 701
        cudaError_enum_CUDA_ERROR_LAUNCH_TIMEOUT = 702
        cudaError_enum_CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED = 704
        cudaError_enum_CUDA_ERROR_PEER_ACCESS_NOT_ENABLED = 705
        cudaError_enum_CUDA_ERROR_ASSERT = 710
        cudaError_enum_CUDA_ERROR_HARDWARE_STACK_ERROR = 714
        cudaError_enum_CUDA_ERROR_ILLEGAL_INSTRUCTION = 715
        cudaError_enum_CUDA_ERROR_MISALIGNED_ADDRESS = 716
        cudaError_enum_CUDA_ERROR_INVALID_ADDRESS_SPACE = 717
        cudaError_enum_CUDA_ERROR_INVALID_PC = 718
        cudaError_enum_CUDA_ERROR_LAUNCH_FAILED = 719
        cudaError_enum_CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE = 720
        cudaError_enum_CUDA_ERROR_NOT_PERMITTED = 800
        cudaError_enum_CUDA_ERROR_NOT_SUPPORTED = 801
        cudaError_enum_CUDA_ERROR_SYSTEM_DRIVER_MISMATCH = 803
        cudaError_enum_CUDA_ERROR_INVALID_CLUSTER_SIZE = 912
        cudaError_enum_CUDA_ERROR_UNKNOWN = 999
    }
    CUctx_flags {
        CUctx_flags_enum_CU_CTX_SCHED_AUTO = 0
        CUctx_flags_enum_CU_CTX_SCHED_SPIN = 1
        CUctx_flags_enum_CU_CTX_SCHED_YIELD = 2
        CUctx_flags_enum_CU_CTX_SCHED_BLOCKING_SYNC = 4
        CUctx_flags_enum_CU_CTX_SCHED_MASK = 7
    }
    CUstream_flags {
        CUstream_flags_enum_CU_STREAM_DEFAULT = 0
        CUstream_flags_enum_CU_STREAM_NON_BLOCKING = 1
    }
    CUevent_flags {
        CUevent_flags_enum_CU_EVENT_DEFAULT = 0
        CUevent_flags_enum_CU_EVENT_BLOCKING_SYNC = 1
        CUevent_flags_enum_CU_EVENT_DISABLE_TIMING = 2
        CUevent_flags_enum_CU_EVENT_INTERPROCESS = 4
    }
    CUlimit {
        CUlimit_enum_CU_LIMIT_STACK_SIZE = 0
        CUlimit_enum_CU_LIMIT_PRINTF_FIFO_SIZE = 1
        CUlimit_enum_CU_LIMIT_MALLOC_HEAP_SIZE = 2
    }
    CUjit_option {
        CUjit_option_enum_CU_JIT_ERROR_LOG_BUFFER = 5
        CUjit_option_enum_CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES = 6
    }
    CUdevice_attribute {
        CUdevice_attribute_enum_CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK = 1
        CUdevice_attribute_enum_CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X = 2
        CUdevice_attribute_enum_CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y = 3
        CUdevice_attribute_enum_CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z = 4
        CUdevice_attribute_enum_CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X = 5
        CUdevice_attribute_enum_CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y = 6
        CUdevice_attribute_enum_CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z = 7
        CUdevice_attribute_enum_CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK = 8
        CUdevice_attribute_enum_CU_DEVICE_ATTRIBUTE_WARP_SIZE = 10
        CUdevice_attribute_enum_CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT = 16
        CUdevice_attribute_enum_CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE = 38
        CUdevice_attribute_enum_CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR = 39
        CUdevice_attribute_enum_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR = 75
        CUdevice_attribute_enum_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR = 76
        CUdevice_attribute_enum_CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR = 81
        CUdevice_attribute_enum_CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH = 95
        CUdevice_attribute_enum_CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN = 97
        CUdevice_attribute_enum_CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED = 115
        CUdevice_attribute_enum_CU_DEVICE_ATTRIBUTE_CLUSTER_LAUNCH = 120
    }
    CUfunction_attribute {
        CUfunction_attribute_enum_CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK = 0
        CUfunction_attribute_enum_CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES = 1
        CUfunction_attribute_enum_CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES = 2
        CUfunction_attribute_enum_CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES = 3
        CUfunction_attribute_enum_CU_FUNC_ATTRIBUTE_NUM_REGS = 4
        CUfunction_attribute_enum_CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES = 8
        CUfunction_attribute_enum_CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT = 9
        CUfunction_attribute_enum_CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH = 11
        CUfunction_attribute_enum_CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT = 12
        CUfunction_attribute_enum_CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH = 13
        CUfunction_attribute_enum_CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED = 14
    }
    CUlaunchAttributeID {
        CUlaunchAttributeID_enum_CU_LAUNCH_ATTRIBUTE_COOPERATIVE = 2
        CUlaunchAttributeID_enum_CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION = 4
    }
    CUtensorMapDataType {
        CUtensorMapDataType_enum_CU_TENSOR_MAP_DATA_TYPE_UINT8 = 0
        CUtensorMapDataType_enum_CU_TENSOR_MAP_DATA_TYPE_UINT16 = 1
        CUtensorMapDataType_enum_CU_TENSOR_MAP_DATA_TYPE_UINT32 = 2
        CUtensorMapDataType_enum_CU_TENSOR_MAP_DATA_TYPE_INT32 = 3
        CUtensorMapDataType_enum_CU_TENSOR_MAP_DATA_TYPE_UINT64 = 4
        CUtensorMapDataType_enum_CU_TENSOR_MAP_DATA_TYPE_INT64 = 5
        CUtensorMapDataType_enum_CU_TENSOR_MAP_DATA_TYPE_FLOAT16 = 6
        CUtensorMapDataType_enum_CU_TENSOR_MAP_DATA_TYPE_FLOAT32 = 7
        CUtensorMapDataType_enum_CU_TENSOR_MAP_DATA_TYPE_FLOAT64 = 8
        CUtensorMapDataType_enum_CU_TENSOR_MAP_DATA_TYPE_BFLOAT16 = 9
        CUtensorMapDataType_enum_CU_TENSOR_MAP_DATA_TYPE_FLOAT32_FTZ = 10
        CUtensorMapDataType_enum_CU_TENSOR_MAP_DATA_TYPE_TFLOAT32 = 11
        CUtensorMapDataType_enum_CU_TENSOR_MAP_DATA_TYPE_TFLOAT32_FTZ = 12
    }
    CUtensorMapInterleave {
        CUtensorMapInterleave_enum_CU_TENSOR_MAP_INTERLEAVE_NONE = 0
        CUtensorMapInterleave_enum_CU_TENSOR_MAP_INTERLEAVE_16B = 1
        CUtensorMapInterleave_enum_CU_TENSOR_MAP_INTERLEAVE_32B = 2
    }
    CUtensorMapSwizzle {
        CUtensorMapSwizzle_enum_CU_TENSOR_MAP_SWIZZLE_NONE = 0
        CUtensorMapSwizzle_enum_CU_TENSOR_MAP_SWIZZLE_32B = 1
        CUtensorMapSwizzle_enum_CU_TENSOR_MAP_SWIZZLE_64B = 2
        CUtensorMapSwizzle_enum_CU_TENSOR_MAP_SWIZZLE_128B = 3
    }
    CUtensorMapL2promotion {
        CUtensorMapL2promotion_enum_CU_TENSOR_MAP_L2_PROMOTION_NONE = 0
        CUtensorMapL2promotion_enum_CU_TENSOR_MAP_L2_PROMOTION_L2_64B = 1
        CUtensorMapL2promotion_enum_CU_TENSOR_MAP_L2_PROMOTION_L2_128B = 2
        CUtensorMapL2promotion_enum_CU_TENSOR_MAP_L2_PROMOTION_L2_256B = 3
    }
    CUtensorMapFloatOOBfill {
        CUtensorMapFloatOOBfill_enum_CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE = 0
        CUtensorMapFloatOOBfill_enum_CU_TENSOR_MAP_FLOAT_OOB_FILL_NAN_REQUEST_ZERO_FMA = 1
    }
}
