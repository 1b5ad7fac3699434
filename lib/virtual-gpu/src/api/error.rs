//! `CUresult`: each code's number, name and description.

use std::ffi::{CStr, c_char};
use std::fmt::Display;

use oxide_simt::FaultKind;

use super::ffi::Out;

pub(super) type Result<T = ()> = std::result::Result<T, Error>;

/// A failed call.
#[derive(Debug)]
pub(super) struct Error {
    pub(super) code: Code,
    /// One line for stderr, where the code alone would leave the user guessing.
    pub(super) reason: Option<String>,
}

impl From<Code> for Error {
    fn from(code: Code) -> Self {
        Self { code, reason: None }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Code(pub(super) u32);

impl Code {
    pub(super) fn because(self, reason: impl Display) -> Error {
        Error { code: self, reason: Some(reason.to_string()) }
    }

    pub(super) fn unless(self, condition: bool) -> Result {
        if condition { Ok(()) } else { Err(self.into()) }
    }
}

/// Returns a code, with a formatted reason, unless the condition holds.
macro_rules! require {
    ($condition:expr, $code:ident, $($reason:tt)+) => {
        if !$condition {
            return Err(Code::$code.because(format_args!($($reason)+)));
        }
    };
}
pub(super) use require;

/// The error for a feature that the virtual GPU lacks.
pub(super) fn unsupported(feature: impl Display) -> Error {
    Code::NOT_SUPPORTED.because(format_args!("the virtual GPU does not support {feature}"))
}

impl From<FaultKind> for Code {
    fn from(kind: FaultKind) -> Self {
        match kind {
            FaultKind::Trap => Self::LAUNCH_FAILED,
            FaultKind::Assert | FaultKind::Sanitizer => Self::ASSERT,
            FaultKind::IllegalAddress | FaultKind::StackOverflow => Self::ILLEGAL_ADDRESS,
            FaultKind::MisalignedAddress => Self::MISALIGNED_ADDRESS,
            FaultKind::IllegalInstruction => Self::ILLEGAL_INSTRUCTION,
            FaultKind::InvalidProgramCounter => Self::INVALID_PC,
            FaultKind::Deadlock | FaultKind::Interrupted => Self::LAUNCH_TIMEOUT,
            FaultKind::Resources => Self::LAUNCH_OUT_OF_RESOURCES,
            FaultKind::Output => Self::OPERATING_SYSTEM,
        }
    }
}

/// Gives the name or the description of a code, or null if there is no such code.
pub(super) fn describe(
    code: u32,
    out: Out<*const c_char>,
    choose: fn(&Description) -> &'static CStr,
) -> Result {
    let description = DESCRIPTIONS.iter().find(|description| description.code.0 == code);
    out.set(description.map_or(std::ptr::null(), |description| choose(description).as_ptr()))?;
    Code::INVALID_VALUE.unless(description.is_some())
}

pub(super) struct Description {
    code: Code,
    pub(super) name: &'static CStr,
    pub(super) text: &'static CStr,
}

const fn c_string(text: &'static str) -> &'static CStr {
    match CStr::from_bytes_with_nul(text.as_bytes()) {
        Ok(text) => text,
        Err(_) => panic!("a name ends with its only NUL"),
    }
}

macro_rules! codes {
    ($($number:literal $name:ident $text:literal)*) => {
        impl Code {
            pub(super) const SUCCESS: Self = Self(0);
            $(pub(super) const $name: Self = Self($number);)*
        }

        const DESCRIPTIONS: &[Description] = &[
            Description { code: Code::SUCCESS, name: c"CUDA_SUCCESS", text: c"no error" },
            $(Description {
                code: Code::$name,
                name: c_string(concat!("CUDA_ERROR_", stringify!($name), "\0")),
                text: $text,
            },)*
        ];
    };
}

// Programs search the descriptions of the common errors, so those have CUDA's usual words.
codes! {
    1 INVALID_VALUE c"invalid argument"
    2 OUT_OF_MEMORY c"out of memory"
    3 NOT_INITIALIZED c"initialization error"
    4 DEINITIALIZED c"driver shutting down"
    5 PROFILER_DISABLED c"the profiler is disabled"
    6 PROFILER_NOT_INITIALIZED c"the profiler is not initialized"
    7 PROFILER_ALREADY_STARTED c"the profiler has already started"
    8 PROFILER_ALREADY_STOPPED c"the profiler has already stopped"
    34 STUB_LIBRARY c"the driver is a stub library"
    36 CALL_REQUIRES_NEWER_DRIVER c"the call needs a newer driver"
    46 DEVICE_UNAVAILABLE c"the device is busy or unavailable"
    100 NO_DEVICE c"no CUDA-capable device is detected"
    101 INVALID_DEVICE c"invalid device ordinal"
    102 DEVICE_NOT_LICENSED c"the device has no license"
    200 INVALID_IMAGE c"device kernel image is invalid"
    201 INVALID_CONTEXT c"invalid device context"
    202 CONTEXT_ALREADY_CURRENT c"the context is already current"
    205 MAP_FAILED c"mapping failed"
    206 UNMAP_FAILED c"unmapping failed"
    207 ARRAY_IS_MAPPED c"the array is mapped"
    208 ALREADY_MAPPED c"the resource is already mapped"
    209 NO_BINARY_FOR_GPU c"no kernel image is available for execution on the device"
    210 ALREADY_ACQUIRED c"the resource is already acquired"
    211 NOT_MAPPED c"the resource is not mapped"
    212 NOT_MAPPED_AS_ARRAY c"the resource is not mapped as an array"
    213 NOT_MAPPED_AS_POINTER c"the resource is not mapped as a pointer"
    214 ECC_UNCORRECTABLE c"uncorrectable ECC error"
    215 UNSUPPORTED_LIMIT c"the device does not have this limit"
    216 CONTEXT_ALREADY_IN_USE c"another thread is using the context"
    217 PEER_ACCESS_UNSUPPORTED c"these devices cannot access each other"
    218 INVALID_PTX c"a PTX JIT compilation failed"
    219 INVALID_GRAPHICS_CONTEXT c"invalid graphics context"
    220 NVLINK_UNCORRECTABLE c"uncorrectable NVLink error"
    221 JIT_COMPILER_NOT_FOUND c"the PTX compiler was not found"
    222 UNSUPPORTED_PTX_VERSION c"the PTX is newer than the driver"
    223 JIT_COMPILATION_DISABLED c"compiling PTX is disabled"
    224 UNSUPPORTED_EXEC_AFFINITY c"unsupported execution affinity"
    225 UNSUPPORTED_DEVSIDE_SYNC c"a kernel cannot synchronize the device"
    226 CONTAINED c"the device contained an error"
    300 INVALID_SOURCE c"invalid kernel source"
    301 FILE_NOT_FOUND c"file not found"
    302 SHARED_OBJECT_SYMBOL_NOT_FOUND c"a shared object lacks a symbol"
    303 SHARED_OBJECT_INIT_FAILED c"a shared object failed to initialize"
    304 OPERATING_SYSTEM c"a call of the operating system failed"
    400 INVALID_HANDLE c"invalid resource handle"
    401 ILLEGAL_STATE c"the resource is in the wrong state"
    402 LOSSY_QUERY c"the query would lose information"
    500 NOT_FOUND c"named symbol not found"
    600 NOT_READY c"device not ready"
    700 ILLEGAL_ADDRESS c"an illegal memory access was encountered"
    701 LAUNCH_OUT_OF_RESOURCES c"too many resources requested for launch"
    702 LAUNCH_TIMEOUT c"the launch timed out and was terminated"
    703 LAUNCH_INCOMPATIBLE_TEXTURING c"the launch has an incompatible texturing mode"
    704 PEER_ACCESS_ALREADY_ENABLED c"peer access is already enabled"
    705 PEER_ACCESS_NOT_ENABLED c"peer access has not been enabled"
    708 PRIMARY_CONTEXT_ACTIVE c"the primary context is active"
    709 CONTEXT_IS_DESTROYED c"context is destroyed"
    710 ASSERT c"device-side assert triggered"
    711 TOO_MANY_PEERS c"too many peers"
    712 HOST_MEMORY_ALREADY_REGISTERED c"the host memory is already registered"
    713 HOST_MEMORY_NOT_REGISTERED c"the host memory is not registered"
    714 HARDWARE_STACK_ERROR c"hardware stack error"
    715 ILLEGAL_INSTRUCTION c"an illegal instruction was encountered"
    716 MISALIGNED_ADDRESS c"misaligned address"
    717 INVALID_ADDRESS_SPACE c"the operation does not apply to this address space"
    718 INVALID_PC c"invalid program counter"
    719 LAUNCH_FAILED c"unspecified launch failure"
    720 COOPERATIVE_LAUNCH_TOO_LARGE c"too many blocks in cooperative launch"
    721 TENSOR_MEMORY_LEAK c"a kernel did not free its tensor memory"
    800 NOT_PERMITTED c"operation not permitted"
    801 NOT_SUPPORTED c"operation not supported"
    802 SYSTEM_NOT_READY c"the system is not ready"
    803 SYSTEM_DRIVER_MISMATCH c"the display driver and the CUDA driver do not match"
    804 COMPAT_NOT_SUPPORTED_ON_DEVICE c"the device has no forward compatibility"
    805 MPS_CONNECTION_FAILED c"cannot connect to the MPS server"
    806 MPS_RPC_FAILURE c"a call of the MPS server failed"
    807 MPS_SERVER_NOT_READY c"the MPS server is not ready"
    808 MPS_MAX_CLIENTS_REACHED c"too many MPS clients"
    809 MPS_MAX_CONNECTIONS_REACHED c"too many MPS connections"
    810 MPS_CLIENT_TERMINATED c"the MPS server ended this client"
    811 CDP_NOT_SUPPORTED c"dynamic parallelism is not supported"
    812 CDP_VERSION_MISMATCH c"versions of dynamic parallelism do not match"
    900 STREAM_CAPTURE_UNSUPPORTED c"the operation cannot be captured"
    901 STREAM_CAPTURE_INVALIDATED c"an earlier error ended the capture"
    902 STREAM_CAPTURE_MERGE c"the operation would merge two captures"
    903 STREAM_CAPTURE_UNMATCHED c"the capture began in another stream"
    904 STREAM_CAPTURE_UNJOINED c"the capture has a fork that is not joined"
    905 STREAM_CAPTURE_ISOLATION c"a dependency would leave the capture"
    906 STREAM_CAPTURE_IMPLICIT c"the legacy stream would depend on a capture"
    907 CAPTURED_EVENT c"the event was last recorded in a capture"
    908 STREAM_CAPTURE_WRONG_THREAD c"the capture began in another thread"
    909 TIMEOUT c"the wait timed out"
    910 GRAPH_EXEC_UPDATE_FAILURE c"the graph cannot be updated"
    911 EXTERNAL_DEVICE c"an external device failed"
    912 INVALID_CLUSTER_SIZE c"invalid cluster size"
    913 FUNCTION_NOT_LOADED c"the function is not loaded"
    914 INVALID_RESOURCE_TYPE c"invalid resource type"
    915 INVALID_RESOURCE_CONFIGURATION c"invalid resource configuration"
    916 KEY_ROTATION c"key rotation failed"
    917 STREAM_DETACHED c"the stream is detached"
    999 UNKNOWN c"unknown error"
}
