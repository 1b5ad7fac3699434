//! Launches as before CUDA 4, whose block and parameters are first stored in the function.
//!
//! They are deprecated, but PyCUDA still sets the block's shape this way before every launch.

use super::error::{Code, Result};
use super::ffi::Handle;
use super::function;
use super::launch::{self, Request};

const MAX_PARAM_BYTES: usize = 4096;

#[derive(Clone, Default)]
pub(super) struct Stored {
    block: [u32; 3],
    shared_bytes: u32,
    params: Vec<u8>,
    param_bytes: usize,
}

pub(super) fn set_block(function: Handle, block: [u32; 3]) -> Result {
    let function = function::get(function)?;
    launch::check_block_size(block)?;
    function.stored.lock().block = block;
    Ok(())
}

pub(super) fn set_shared_bytes(function: Handle, bytes: u32) -> Result {
    function::get(function)?.stored.lock().shared_bytes = bytes;
    Ok(())
}

pub(super) fn set_param_bytes(function: Handle, bytes: u32) -> Result {
    Code::INVALID_VALUE.unless(bytes as usize <= MAX_PARAM_BYTES)?;
    function::get(function)?.stored.lock().param_bytes = bytes as usize;
    Ok(())
}

pub(super) fn set_param(function: Handle, offset: u32, value: &[u8]) -> Result {
    let function = function::get(function)?;
    let params = &mut function.stored.lock().params;
    params.resize(MAX_PARAM_BYTES, 0);
    let place = params.get_mut(offset as usize..offset as usize + value.len());
    place.ok_or(Code::INVALID_VALUE)?.copy_from_slice(value);
    Ok(())
}

pub(super) fn launch(function: Handle, [width, height]: [u32; 2], stream: Handle) -> Result {
    let mut stored = function::get(function)?.stored.lock().clone();
    stored.params.resize(stored.param_bytes, 0);
    let request = Request::new([width, height, 1], stored.block, stored.shared_bytes, stream);
    request.launch_with(function, |kernel| launch::take_params(kernel, &stored.params))
}
