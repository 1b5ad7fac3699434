//! One GPU's access to another's memory.

use std::sync::Arc;

use crate::CudaContext;
use crate::error::{DriverError, Result};
use crate::sys::*;

/// Whether kernels on `from` can be given access to the memory of `to`.
pub fn can_access_peer(from: &CudaContext, to: &CudaContext) -> Result<bool> {
    from.require_same_driver(to, "the two GPUs")?;
    let mut can = 0;
    // SAFETY: the pointer is to a local.
    unsafe { from.driver.cuDeviceCanAccessPeer(&mut can, from.cu_device(), to.cu_device()) }?;
    Ok(can != 0)
}

/// Gives kernels on `from` access to the memory of `to`, unless they have it.
pub fn enable_peer_access(from: &Arc<CudaContext>, to: &Arc<CudaContext>) -> Result {
    from.require_same_driver(to, "the two GPUs")?;
    // SAFETY: the context is alive, and is this driver's.
    let result = unsafe { from.bind()?.cuCtxEnablePeerAccess(to.cu_ctx(), 0) };
    allow(cudaError_enum_CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED, result)
}

/// Takes that access away, if they have it.
pub fn disable_peer_access(from: &Arc<CudaContext>, to: &Arc<CudaContext>) -> Result {
    from.require_same_driver(to, "the two GPUs")?;
    // SAFETY: the context is alive, and is this driver's.
    let result = unsafe { from.bind()?.cuCtxDisablePeerAccess(to.cu_ctx()) };
    allow(cudaError_enum_CUDA_ERROR_PEER_ACCESS_NOT_ENABLED, result)
}

fn allow(code: CUresult, result: Result) -> Result {
    if result == Err(DriverError(code)) { Ok(()) } else { result }
}
