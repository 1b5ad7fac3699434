//! The C functions that are implemented, each with its signature and its body.
//!
//! A row starts with the version of CUDA that brought the function. `+ _ptsz` or `+ _ptds` adds the
//! form whose default stream is the calling thread's. A host pointer that is only used as an address
//! is a `u64`, like a device pointer.

use super::context::{FOUR_BYTE_BANKS, check_bank_config, check_cache_config};
use super::copy::Order::{Batched, Stream, Synchronous};
use super::copy::Pointer::{Any, Device};
use super::error::{Code, Result};
use super::ffi::*;
use super::image::{Options, Source};
use super::launch::Request;
use super::module::LAZY_LOADING;
use super::properties::{COMPUTE_CAPABILITY, PRIORITIES, answer, answer_text, check_device};
use super::symbols::Symbol;
use super::tensor_map::Tensor;
use super::{
    advice, call, context, copy, error, event, function, legacy_launch, library, link, memory,
    module, occupancy, pool, properties, stream, symbols, tensor_map,
};

fn no_flags(flags: u32) -> Result {
    Code::INVALID_VALUE.unless(flags == 0)
}

macro_rules! table {
    ($($since:literal $name:ident $(+ $suffix:ident)? ($($param:ident: $type:ty),*) => $body:expr;)*) => {
        #[expect(non_snake_case, reason = "these are CUDA's names")]
        pub mod functions {
            use super::*;
            $(
                /// # Safety
                /// The arguments are as `cuda.h` requires.
                pub unsafe extern "C" fn $name<const PER_THREAD: bool>($($param: $type),*) -> u32 {
                    call::enter(stringify!($name), PER_THREAD, &mut || $body)
                }
            )*
        }

        pub(super) static SYMBOLS: &[Symbol] = &[$(Symbol {
            name: stringify!($name),
            since: $since,
            address: functions::$name::<false> as _,
            per_thread: [$((stringify!($suffix), functions::$name::<true> as _),)?].first().copied(),
        }),*];

        /// Invokes a macro with the name, the per-thread suffix and the parameters of each function.
        #[doc(hidden)]
        #[macro_export]
        macro_rules! for_each_function {
            ($each:ident) => { $($each!($name [$($suffix)?] ($($param: $type),*));)* };
        }
    };
}

table! {
    // Errors, versions and entry points.
    6000 cuGetErrorName(code: u32, out: Out<*const c_char>) =>
        error::describe(code, out, |it| it.name);
    6000 cuGetErrorString(code: u32, out: Out<*const c_char>) =>
        error::describe(code, out, |it| it.text);
    2000 cuInit(flags: u32) => call::init(flags);
    2020 cuDriverGetVersion(out: Out<i32>) => out.set(properties::DRIVER_VERSION);
    11030 cuGetProcAddress(name: Text, out: Out<*const c_void>, version: i32, flags: u64) =>
        Code::NOT_FOUND.unless(symbols::proc_address(name, out, version, flags, Out::NULL)?);
    12000 cuGetProcAddress_v2(
        name: Text, out: Out<*const c_void>, version: i32, flags: u64, status: Out<u32>
    ) => symbols::proc_address(name, out, version, flags, status).map(drop);

    // The device.
    2000 cuDeviceGetCount(out: Out<i32>) => out.set(1);
    2000 cuDeviceGet(out: Out<i32>, ordinal: i32) => answer(ordinal, out, 0);
    2000 cuDeviceGetName(out: Out<u8>, capacity: i32, device: i32) =>
        answer_text(device, out, capacity, properties::NAME);
    9020 cuDeviceGetUuid(out: Out<[u8; 16]>, device: i32) => answer(device, out, properties::UUID);
    11040 cuDeviceGetUuid_v2(out: Out<[u8; 16]>, device: i32) =>
        answer(device, out, properties::UUID);
    2000 cuDeviceTotalMem(out: Out<u32>, device: i32) => answer(device, out, u32::MAX);
    3020 cuDeviceTotalMem_v2(out: Out<usize>, device: i32) =>
        answer(device, out, oxide_simt::DEVICE_BYTES);
    2000 cuDeviceGetAttribute(out: Out<i32>, id: u32, device: i32) =>
        answer(device, out, properties::attribute(id)?);
    2000 cuDeviceGetProperties(out: Out<[i32; 14]>, device: i32) =>
        answer(device, out, properties::legacy_properties()?);
    2000 cuDeviceComputeCapability(major: Out<i32>, minor: Out<i32>, device: i32) =>
        answer(device, major, COMPUTE_CAPABILITY / 10)
            .and_then(|()| minor.set(COMPUTE_CAPABILITY % 10));
    4010 cuDeviceGetPCIBusId(out: Out<u8>, capacity: i32, device: i32) =>
        answer_text(device, out, capacity, properties::PCI_BUS_ID);
    4010 cuDeviceGetByPCIBusId(out: Out<i32>, id: Text) => out.set(properties::device_at(id)?);
    11040 cuDeviceGetExecAffinitySupport(out: Out<i32>, _kind: u32, device: i32) =>
        answer(device, out, 0);
    4000 cuDeviceCanAccessPeer(out: Out<i32>, device: i32, peer: i32) =>
        check_device(peer).and_then(|()| answer(device, out, 0));

    // Contexts.
    7000 cuDevicePrimaryCtxRetain(out: Out<Handle>, device: i32) =>
        out.put(|| context::retain_primary(device));
    7000 cuDevicePrimaryCtxRelease(device: i32) => context::release_primary(device);
    11000 cuDevicePrimaryCtxRelease_v2(device: i32) => context::release_primary(device);
    7000 cuDevicePrimaryCtxReset(device: i32) => context::reset_primary(device);
    11000 cuDevicePrimaryCtxReset_v2(device: i32) => context::reset_primary(device);
    7000 cuDevicePrimaryCtxSetFlags(device: i32, flags: u32) =>
        context::set_primary_flags(device, flags);
    11000 cuDevicePrimaryCtxSetFlags_v2(device: i32, flags: u32) =>
        context::set_primary_flags(device, flags);
    7000 cuDevicePrimaryCtxGetState(device: i32, flags: Out<u32>, active: Out<i32>) =>
        context::primary_state(device, flags, active);
    2000 cuCtxCreate(out: Out<Handle>, flags: u32, device: i32) =>
        out.put(|| context::create(flags, device, 0));
    3020 cuCtxCreate_v2(out: Out<Handle>, flags: u32, device: i32) =>
        out.put(|| context::create(flags, device, 0));
    11040 cuCtxCreate_v3(
        out: Out<Handle>, _affinities: In<u8>, count: i32, flags: u32, device: i32
    ) => out.put(|| context::create(flags, device, count));
    12050 cuCtxCreate_v4(out: Out<Handle>, params: In<ContextParams>, flags: u32, device: i32) =>
        out.put(|| context::create_with(params, flags, device));
    2000 cuCtxDestroy(handle: Handle) => context::destroy(handle);
    4000 cuCtxDestroy_v2(handle: Handle) => context::destroy(handle);
    2000 cuCtxDetach(handle: Handle) => context::destroy(handle);
    2000 cuCtxPushCurrent(handle: Handle) => context::push(handle);
    4000 cuCtxPushCurrent_v2(handle: Handle) => context::push(handle);
    2000 cuCtxPopCurrent(out: Out<Handle>) => out.offer(context::pop()?);
    4000 cuCtxPopCurrent_v2(out: Out<Handle>) => out.offer(context::pop()?);
    4000 cuCtxSetCurrent(handle: Handle) => context::set_current(handle);
    4000 cuCtxGetCurrent(out: Out<Handle>) => out.set(context::current_handle());
    2000 cuCtxGetDevice(out: Out<i32>) => context::get(Handle::NULL).and_then(|_| out.set(0));
    13000 cuCtxGetDevice_v2(out: Out<i32>, handle: Handle) =>
        context::get(handle).and_then(|_| out.set(0));
    12000 cuCtxGetId(handle: Handle, out: Out<Handle>) => out.set(context::get(handle)?.id);
    3020 cuCtxGetApiVersion(handle: Handle, out: Out<u32>) =>
        context::get(handle).and_then(|_| out.set(3020));
    7000 cuCtxGetFlags(out: Out<u32>) => out.set(context::current()?.settings.lock().flags);
    12010 cuCtxSetFlags(flags: u32) => context::set_flags(flags);
    2000 cuCtxSynchronize() => context::current()?.synchronize();
    13000 cuCtxSynchronize_v2(handle: Handle) => context::get(handle)?.synchronize();
    3010 cuCtxGetLimit(out: Out<usize>, limit: u32) => out.set(context::limit(limit)?);
    3010 cuCtxSetLimit(limit: u32, value: usize) => context::set_limit(limit, value);
    3020 cuCtxGetCacheConfig(out: Out<u32>) =>
        out.set(context::current()?.settings.lock().cache_config);
    3020 cuCtxSetCacheConfig(config: u32) => context::set_cache_config(config);
    4020 cuCtxGetSharedMemConfig(out: Out<u32>) =>
        context::current().and_then(|_| out.set(FOUR_BYTE_BANKS));
    4020 cuCtxSetSharedMemConfig(config: u32) =>
        context::current().and_then(|_| check_bank_config(config));
    5050 cuCtxGetStreamPriorityRange(least: Out<i32>, greatest: Out<i32>) =>
        context::current().and_then(|_| least.offer(PRIORITIES.0)
            .and(greatest.offer(PRIORITIES.1)));
    11000 cuCtxResetPersistingL2Cache() => context::current().map(drop);
    12050 cuCtxRecordEvent(handle: Handle, event: Handle) => event::record_context(handle, event);
    12050 cuCtxWaitEvent(handle: Handle, event: Handle) => event::wait_in_context(handle, event);
    4000 cuCtxEnablePeerAccess(peer: Handle, _flags: u32) =>
        context::get(peer).and(Err(Code::PEER_ACCESS_UNSUPPORTED.into()));
    4000 cuCtxDisablePeerAccess(peer: Handle) =>
        context::get(peer).and(Err(Code::PEER_ACCESS_NOT_ENABLED.into()));
    // With no profiler attached, these do nothing on hardware either.
    4000 cuProfilerStart() => context::current().map(drop);
    4000 cuProfilerStop() => context::current().map(drop);

    // Memory.
    3020 cuMemGetInfo_v2(free: Out<usize>, total: Out<usize>) =>
        free.offer(memory::free_bytes()?).and(total.offer(oxide_simt::DEVICE_BYTES));
    3020 cuMemAlloc_v2(out: Out<u64>, bytes: usize) => out.put(|| memory::allocate(bytes));
    3020 cuMemAllocPitch_v2(
        out: Out<u64>, pitch: Out<usize>, width: usize, height: usize, unit: u32
    ) => out.put(|| memory::allocate_rows(pitch, [width, height], unit));
    6000 cuMemAllocManaged(out: Out<u64>, bytes: usize, flags: u32) =>
        out.put(|| memory::allocate_managed(bytes, flags));
    3020 cuMemAllocHost_v2(out: Out<u64>, bytes: usize) =>
        out.put(|| memory::allocate_pinned(bytes, 0));
    2020 cuMemHostAlloc(out: Out<u64>, bytes: usize, flags: u32) =>
        out.put(|| memory::allocate_pinned(bytes, flags));
    3020 cuMemFree_v2(address: u64) => memory::free(address);
    2000 cuMemFreeHost(address: u64) => memory::free_pinned(address);
    4000 cuMemHostRegister(address: u64, bytes: usize, flags: u32) =>
        memory::register(address, bytes, flags);
    6050 cuMemHostRegister_v2(address: u64, bytes: usize, flags: u32) =>
        memory::register(address, bytes, flags);
    4000 cuMemHostUnregister(address: u64) => memory::unregister(address);
    2030 cuMemHostGetFlags(out: Out<u32>, address: u64) => out.set(memory::host_flags(address)?);
    3020 cuMemHostGetDevicePointer_v2(out: Out<u64>, address: u64, flags: u32) =>
        out.set(memory::mapped_pointer(address, flags)?);
    3020 cuMemGetAddressRange_v2(base: Out<u64>, bytes: Out<usize>, address: u64) =>
        memory::address_range(address, base, bytes);
    4000 cuPointerGetAttribute(out: Out<u8>, id: u32, address: u64) =>
        memory::pointer_attribute(out, id, address);
    7000 cuPointerGetAttributes(count: u32, ids: In<u32>, outs: In<Out<u8>>, address: u64) =>
        memory::pointer_attributes(&ids.to_vec(count as usize)?, outs, address);
    6000 cuPointerSetAttribute(value: In<u8>, id: u32, address: u64) =>
        memory::set_pointer_attribute(value, id, address);
    8000 cuMemAdvise(address: u64, bytes: usize, advice: u32, device: i32) =>
        advice::advise(address, bytes, advice, Location::of_ordinal(device));
    12020 cuMemAdvise_v2(address: u64, bytes: usize, advice: u32, location: Location) =>
        advice::advise(address, bytes, advice, location);
    8000 cuMemPrefetchAsync + _ptsz(address: u64, bytes: usize, device: i32, stream: Handle) =>
        advice::prefetch(address, bytes, Location::of_ordinal(device), stream);
    12020 cuMemPrefetchAsync_v2 + _ptsz(
        address: u64, bytes: usize, to: Location, flags: u32, stream: Handle
    ) => no_flags(flags).and_then(|()| advice::prefetch(address, bytes, to, stream));
    8000 cuMemRangeGetAttribute(out: Out<i32>, size: usize, id: u32, address: u64, bytes: usize) =>
        advice::attribute(out, size, id, address, bytes);
    8000 cuMemRangeGetAttributes(
        outs: In<Out<i32>>, sizes: In<usize>, ids: In<u32>, count: usize, address: u64, bytes: usize
    ) => (0..count)
            .try_for_each(|i| advice::attribute(outs.at(i)?, sizes.at(i)?, ids.at(i)?, address,
            bytes));
    6000 cuStreamAttachMemAsync + _ptsz(stream: Handle, address: u64, bytes: usize, flags: u32) =>
        advice::attach(stream, address, bytes, flags);

    // Pools.
    11020 cuMemAllocAsync + _ptsz(out: Out<u64>, bytes: usize, stream: Handle) =>
        out.put(|| pool::allocate(bytes, pool::of_device(0)?.current, stream));
    11020 cuMemAllocFromPoolAsync + _ptsz(
        out: Out<u64>, bytes: usize, pool: Handle, stream: Handle
    ) => out.put(|| pool::allocate(bytes, pool, stream));
    11020 cuMemFreeAsync + _ptsz(address: u64, stream: Handle) => pool::free(address, stream);
    11020 cuDeviceGetDefaultMemPool(out: Out<Handle>, device: i32) =>
        out.set(pool::of_device(device)?.default);
    11020 cuDeviceGetMemPool(out: Out<Handle>, device: i32) =>
        out.set(pool::of_device(device)?.current);
    11020 cuDeviceSetMemPool(device: i32, pool: Handle) => pool::of_device(device)?.choose(pool);
    13000 cuMemGetDefaultMemPool(out: Out<Handle>, at: In<Location>, kind: u32) =>
        out.set(pool::choice(at.get()?, kind)?.default);
    13000 cuMemGetMemPool(out: Out<Handle>, at: In<Location>, kind: u32) =>
        out.set(pool::choice(at.get()?, kind)?.current);
    13000 cuMemSetMemPool(at: In<Location>, kind: u32, pool: Handle) =>
        pool::choice(at.get()?, kind)?.choose(pool);
    11020 cuMemPoolCreate(out: Out<Handle>, properties: In<PoolProperties>) =>
        out.put(|| pool::create(properties.get()?));
    11020 cuMemPoolDestroy(pool: Handle) => pool::destroy(pool);
    11020 cuMemPoolTrimTo(pool: Handle, _bytes: usize) => pool::trim(pool);
    11020 cuMemPoolGetAttribute(pool: Handle, id: u32, out: Out<u8>) =>
        pool::attribute(pool, id)?.write(out);
    11020 cuMemPoolSetAttribute(pool: Handle, id: u32, value: In<u8>) =>
        pool::set_attribute(pool, id, value);
    11020 cuMemPoolGetAccess(out: Out<u32>, pool: Handle, from: In<Location>) =>
        out.set(pool::access(pool, from.get()?)?);
    11020 cuMemPoolSetAccess(pool: Handle, accesses: In<Access>, count: usize) =>
        pool::set_access(pool, &accesses.to_vec(count)?);

    // Copies and sets.
    4000 cuMemcpy + _ptds(to: u64, from: u64, bytes: usize) =>
        copy::linear(Any(to), Any(from), bytes, Synchronous);
    3020 cuMemcpyHtoD_v2 + _ptds(to: u64, from: u64, bytes: usize) =>
        copy::linear(Device(to), Any(from), bytes, Synchronous);
    3020 cuMemcpyDtoH_v2 + _ptds(to: u64, from: u64, bytes: usize) =>
        copy::linear(Any(to), Device(from), bytes, Synchronous);
    3020 cuMemcpyDtoD_v2 + _ptds(to: u64, from: u64, bytes: usize) =>
        copy::linear(Device(to), Device(from), bytes, Synchronous);
    4000 cuMemcpyPeer + _ptds(to: u64, to_in: Handle, from: u64, from_in: Handle, bytes: usize) =>
        copy::peer((to, to_in), (from, from_in), bytes, Synchronous);
    3020 cuMemcpy2D_v2 + _ptds(params: In<Copy2d>) => copy::two_dimensional(params, Synchronous);
    3020 cuMemcpy2DUnaligned_v2 + _ptds(params: In<Copy2d>) =>
        copy::two_dimensional(params, Synchronous);
    3020 cuMemcpy3D_v2 + _ptds(params: In<Copy3d>) => copy::three_dimensional(params, Synchronous);
    4000 cuMemcpy3DPeer + _ptds(params: In<Copy3d>) => copy::three_dimensional(params, Synchronous);
    4000 cuMemcpyAsync + _ptsz(to: u64, from: u64, bytes: usize, stream: Handle) =>
        copy::linear(Any(to), Any(from), bytes, Stream(stream));
    3020 cuMemcpyHtoDAsync_v2 + _ptsz(to: u64, from: u64, bytes: usize, stream: Handle) =>
        copy::linear(Device(to), Any(from), bytes, Stream(stream));
    3020 cuMemcpyDtoHAsync_v2 + _ptsz(to: u64, from: u64, bytes: usize, stream: Handle) =>
        copy::linear(Any(to), Device(from), bytes, Stream(stream));
    3020 cuMemcpyDtoDAsync_v2 + _ptsz(to: u64, from: u64, bytes: usize, stream: Handle) =>
        copy::linear(Device(to), Device(from), bytes, Stream(stream));
    4000 cuMemcpyPeerAsync + _ptsz(
        to: u64, to_in: Handle, from: u64, from_in: Handle, bytes: usize, stream: Handle
    ) => copy::peer((to, to_in), (from, from_in), bytes, Stream(stream));
    3020 cuMemcpy2DAsync_v2 + _ptsz(params: In<Copy2d>, stream: Handle) =>
        copy::two_dimensional(params, Stream(stream));
    3020 cuMemcpy3DAsync_v2 + _ptsz(params: In<Copy3d>, stream: Handle) =>
        copy::three_dimensional(params, Stream(stream));
    4000 cuMemcpy3DPeerAsync + _ptsz(params: In<Copy3d>, stream: Handle) =>
        copy::three_dimensional(params, Stream(stream));
    13020 cuMemcpyWithAttributesAsync + _ptsz(
        to: u64, from: u64, bytes: usize, _hints: In<u8>, stream: Handle
    ) => copy::linear(Any(to), Any(from), bytes, Batched(stream));
    13000 cuMemcpyBatchAsync_v2 + _ptsz(
        to: In<u64>, from: In<u64>, sizes: In<usize>, count: usize, _hints: In<u8>,
        _hint_starts: In<usize>, _hint_count: usize, stream: Handle
    ) => copy::batch([to, from], sizes, count, stream);
    3020 cuMemsetD8_v2 + _ptds(to: u64, value: u8, count: usize) =>
        copy::set(to, 0, value, [count, 1], Synchronous);
    3020 cuMemsetD16_v2 + _ptds(to: u64, value: u16, count: usize) =>
        copy::set(to, 0, value, [count, 1], Synchronous);
    3020 cuMemsetD32_v2 + _ptds(to: u64, value: u32, count: usize) =>
        copy::set(to, 0, value, [count, 1], Synchronous);
    3020 cuMemsetD2D8_v2 + _ptds(to: u64, pitch: usize, value: u8, width: usize, height: usize) =>
        copy::set(to, pitch, value, [width, height], Synchronous);
    3020 cuMemsetD2D16_v2 + _ptds(to: u64, pitch: usize, value: u16, width: usize, height: usize) =>
        copy::set(to, pitch, value, [width, height], Synchronous);
    3020 cuMemsetD2D32_v2 + _ptds(to: u64, pitch: usize, value: u32, width: usize, height: usize) =>
        copy::set(to, pitch, value, [width, height], Synchronous);
    3020 cuMemsetD8Async + _ptsz(to: u64, value: u8, count: usize, stream: Handle) =>
        copy::set(to, 0, value, [count, 1], Stream(stream));
    3020 cuMemsetD16Async + _ptsz(to: u64, value: u16, count: usize, stream: Handle) =>
        copy::set(to, 0, value, [count, 1], Stream(stream));
    3020 cuMemsetD32Async + _ptsz(to: u64, value: u32, count: usize, stream: Handle) =>
        copy::set(to, 0, value, [count, 1], Stream(stream));
    3020 cuMemsetD2D8Async + _ptsz(
        to: u64, pitch: usize, value: u8, width: usize, height: usize, stream: Handle
    ) => copy::set(to, pitch, value, [width, height], Stream(stream));
    3020 cuMemsetD2D16Async + _ptsz(
        to: u64, pitch: usize, value: u16, width: usize, height: usize, stream: Handle
    ) => copy::set(to, pitch, value, [width, height], Stream(stream));
    3020 cuMemsetD2D32Async + _ptsz(
        to: u64, pitch: usize, value: u32, width: usize, height: usize, stream: Handle
    ) => copy::set(to, pitch, value, [width, height], Stream(stream));

    // Streams.
    2000 cuStreamCreate(out: Out<Handle>, flags: u32) => out.put(|| stream::create(flags, 0));
    5050 cuStreamCreateWithPriority(out: Out<Handle>, flags: u32, priority: i32) =>
        out.put(|| stream::create(flags, priority));
    2000 cuStreamDestroy(stream: Handle) => stream::destroy(stream);
    4000 cuStreamDestroy_v2(stream: Handle) => stream::destroy(stream);
    2000 cuStreamQuery + _ptsz(stream: Handle) => stream::get(stream)?.query();
    2000 cuStreamSynchronize + _ptsz(stream: Handle) => stream::get(stream)?.synchronize();
    5050 cuStreamGetFlags + _ptsz(stream: Handle, out: Out<u32>) =>
        out.set(stream::get(stream)?.flags());
    5050 cuStreamGetPriority + _ptsz(stream: Handle, out: Out<i32>) =>
        out.set(stream::get(stream)?.priority());
    12000 cuStreamGetId + _ptsz(stream: Handle, out: Out<Handle>) =>
        out.set(stream::get(stream)?.id);
    12080 cuStreamGetDevice + _ptsz(stream: Handle, out: Out<i32>) =>
        stream::get(stream).and_then(|_| out.set(0));
    9020 cuStreamGetCtx + _ptsz(stream: Handle, out: Out<Handle>) =>
        out.set(stream::get(stream)?.context.handle);
    12050 cuStreamGetCtx_v2 + _ptsz(stream: Handle, out: Out<Handle>, green: Out<Handle>) =>
        out.offer(stream::get(stream)?.context.handle).and(green.offer(Handle::NULL));
    12040 cuStreamGetGreenCtx(stream: Handle, out: Out<Handle>) =>
        stream::get(stream).and_then(|_| out.set(Handle::NULL));
    11000 cuStreamGetAttribute + _ptsz(stream: Handle, id: u32, out: Out<u32>) =>
        out.set_all(&stream::get(stream)?.attribute(id)?);
    11000 cuStreamSetAttribute + _ptsz(stream: Handle, id: u32, value: In<u32>) =>
        stream::get(stream)?.set_attribute(id, value);
    11000 cuStreamCopyAttributes + _ptsz(to: Handle, from: Handle) =>
        stream::get(to)?.copy_attributes(&*stream::get(from)?);
    3020 cuStreamWaitEvent + _ptsz(stream: Handle, event: Handle, flags: u32) =>
        event::wait_in_stream(stream, event, flags);
    5000 cuStreamAddCallback + _ptsz(
        stream: Handle, callback: StreamCallback, data: usize, flags: u32
    ) => no_flags(flags).and_then(|()| stream::call_back(stream, callback, data));
    10000 cuLaunchHostFunc + _ptsz(stream: Handle, function: HostFunction, data: usize) =>
        stream::call_host(stream, function, data);
    13010 cuLaunchHostFunc_v2 + _ptsz(
        stream: Handle, function: HostFunction, data: usize, _spins: u32
    ) => stream::call_host(stream, function, data);
    10000 cuStreamIsCapturing + _ptsz(stream: Handle, out: Out<u32>) =>
        stream::capture_status(stream, out);
    // The later arguments of these are written only during a capture.
    10010 cuStreamGetCaptureInfo + _ptsz(stream: Handle, out: Out<u32>) =>
        stream::capture_status(stream, out);
    11030 cuStreamGetCaptureInfo_v2 + _ptsz(stream: Handle, out: Out<u32>) =>
        stream::capture_status(stream, out);
    12030 cuStreamGetCaptureInfo_v3 + _ptsz(stream: Handle, out: Out<u32>) =>
        stream::capture_status(stream, out);
    10010 cuThreadExchangeStreamCaptureMode(mode: Out<u32>) => stream::exchange_capture_mode(mode);
    11070 cuStreamWaitValue32_v2 + _ptsz(stream: Handle, at: u64, value: u32, flags: u32) =>
        stream::wait_value(stream, at, value, flags);
    11070 cuStreamWaitValue64_v2 + _ptsz(stream: Handle, at: u64, value: u64, flags: u32) =>
        stream::wait_value(stream, at, value, flags);
    11070 cuStreamWriteValue32_v2 + _ptsz(stream: Handle, at: u64, value: u32, flags: u32) =>
        stream::write_value(stream, at, value, flags);
    11070 cuStreamWriteValue64_v2 + _ptsz(stream: Handle, at: u64, value: u64, flags: u32) =>
        stream::write_value(stream, at, value, flags);
    11070 cuStreamBatchMemOp_v2 + _ptsz(
        stream: Handle, count: u32, ops: In<MemoryOp>, flags: u32
    ) => stream::batch(stream, count, ops, flags);

    // Events.
    2000 cuEventCreate(out: Out<Handle>, flags: u32) => out.put(|| event::create(flags));
    2000 cuEventDestroy(event: Handle) => event::destroy(event);
    4000 cuEventDestroy_v2(event: Handle) => event::destroy(event);
    2000 cuEventRecord + _ptsz(event: Handle, stream: Handle) => event::record(event, stream, 0);
    11010 cuEventRecordWithFlags + _ptsz(event: Handle, stream: Handle, flags: u32) =>
        event::record(event, stream, flags);
    2000 cuEventQuery(event: Handle) => event::get(event)?.query();
    2000 cuEventSynchronize(event: Handle) => event::get(event)?.synchronize();
    2000 cuEventElapsedTime(out: Out<f32>, start: Handle, end: Handle) =>
        out.set(event::elapsed_milliseconds(start, end)?);
    12080 cuEventElapsedTime_v2(out: Out<f32>, start: Handle, end: Handle) =>
        out.set(event::elapsed_milliseconds(start, end)?);

    // Modules and the linker.
    2000 cuModuleLoad(out: Out<Handle>, path: Text) =>
        out.put(|| module::load(&Options::default(), || Source::in_file(path)));
    2000 cuModuleLoadData(out: Out<Handle>, image: In<u8>) =>
        out.put(|| module::load(&Options::default(), || Source::at(image)));
    2000 cuModuleLoadFatBinary(out: Out<Handle>, image: In<u8>) =>
        out.put(|| module::load(&Options::default(), || Source::at(image)));
    2010 cuModuleLoadDataEx(
        out: Out<Handle>, image: In<u8>, count: u32, keys: In<u32>, values: Out<usize>
    ) => out.put(|| module::load(&Options::new(count, keys, values)?, || Source::at(image)));
    2000 cuModuleUnload(module: Handle) => module::unload(module);
    11070 cuModuleGetLoadingMode(out: Out<u32>) => out.set(LAZY_LOADING);
    2000 cuModuleGetFunction(out: Out<Handle>, module: Handle, name: Text) =>
        out.set(module::function(module, name)?);
    12040 cuModuleGetFunctionCount(out: Out<u32>, module: Handle) =>
        out.set(module::get(module)?.functions.len() as u32);
    12040 cuModuleEnumerateFunctions(out: Out<Handle>, capacity: u32, module: Handle) =>
        module::enumerate(&module::get(module)?.functions, out, capacity);
    3020 cuModuleGetGlobal_v2(address: Out<u64>, bytes: Out<usize>, module: Handle, name: Text) =>
        module::locate(module::get(module)?.program.variable(name)?, address, bytes);
    5050 cuLinkCreate(count: u32, keys: In<u32>, values: Out<usize>, out: Out<Handle>) =>
        out.put(|| link::create(Options::new(count, keys, values)?));
    6050 cuLinkCreate_v2(count: u32, keys: In<u32>, values: Out<usize>, out: Out<Handle>) =>
        out.put(|| link::create(Options::new(count, keys, values)?));
    // The later arguments of these are options for ptxas.
    5050 cuLinkAddData(link: Handle, kind: u32, data: In<u8>, bytes: usize, name: Text) =>
        link::add_data(link, kind, data.bytes(bytes)?, name);
    6050 cuLinkAddData_v2(link: Handle, kind: u32, data: In<u8>, bytes: usize, name: Text) =>
        link::add_data(link, kind, data.bytes(bytes)?, name);
    5050 cuLinkAddFile(link: Handle, kind: u32, path: Text) =>
        link::add(link, kind, || Source::in_file(path));
    6050 cuLinkAddFile_v2(link: Handle, kind: u32, path: Text) =>
        link::add(link, kind, || Source::in_file(path));
    5050 cuLinkComplete(link: Handle, image: Out<*const u8>, bytes: Out<usize>) =>
        link::complete(link, image, bytes);
    5050 cuLinkDestroy(link: Handle) => link::destroy(link);

    // Libraries.
    12000 cuLibraryLoadData(
        out: Out<Handle>, image: In<u8>, keys: In<u32>, values: Out<usize>, count: u32,
        own_keys: In<u32>, _own_values: In<usize>, own_count: u32
    ) => out.put(|| library::load(&Options::new(count, keys, values)?, (own_keys, own_count),
            || Source::at(image)));
    12000 cuLibraryLoadFromFile(
        out: Out<Handle>, path: Text, keys: In<u32>, values: Out<usize>, count: u32,
        own_keys: In<u32>, _own_values: In<usize>, own_count: u32
    ) => out.put(|| library::load(&Options::new(count, keys, values)?, (own_keys, own_count),
            || Source::in_file(path)));
    12000 cuLibraryUnload(library: Handle) => library::unload(library);
    12000 cuLibraryGetKernel(out: Out<Handle>, library: Handle, name: Text) =>
        out.set(library::get(library)?.kernel(name)?);
    12040 cuLibraryGetKernelCount(out: Out<u32>, library: Handle) =>
        out.set(library::get(library)?.kernels.len() as u32);
    12040 cuLibraryEnumerateKernels(out: Out<Handle>, capacity: u32, library: Handle) =>
        module::enumerate(&library::get(library)?.kernels, out, capacity);
    12000 cuLibraryGetModule(out: Out<Handle>, library: Handle) =>
        out.set(library::get(library)?.current_module()?.handle);
    12000 cuLibraryGetGlobal(address: Out<u64>, bytes: Out<usize>, library: Handle, name: Text) =>
        module::locate(library::get(library)?.current_module()?.program.variable(name)?, address,
            bytes);
    12000 cuLibraryGetManaged(address: Out<u64>, bytes: Out<usize>, library: Handle, name: Text) =>
        library::get(library)?.managed(name, address, bytes);
    12000 cuKernelGetFunction(out: Out<Handle>, kernel: Handle) =>
        out.set(library::function(&*library::kernel(kernel)?, context::current()?)?);
    12050 cuKernelGetLibrary(out: Out<Handle>, kernel: Handle) =>
        out.set(library::kernel(kernel)?.owner);
    12030 cuKernelGetName(out: Out<*const c_char>, kernel: Handle) =>
        out.set(library::kernel(kernel)?.name());
    13020 cuKernelGetParamCount(kernel: Handle, out: Out<usize>) =>
        out.set(library::kernel(kernel)?.info().entry.params.len());
    12040 cuKernelGetParamInfo(
        kernel: Handle, index: usize, offset: Out<usize>, size: Out<usize>
    ) => library::kernel(kernel)?.param(index, offset, size);
    12000 cuKernelGetAttribute(out: Out<i32>, id: u32, kernel: Handle, device: i32) =>
        answer(device, out, library::kernel(kernel)?.attribute(id)?);
    12000 cuKernelSetAttribute(id: u32, value: i32, kernel: Handle, device: i32) =>
        check_device(device).and(library::kernel(kernel))?.set_attribute(id, value);
    12000 cuKernelSetCacheConfig(kernel: Handle, config: u32, device: i32) =>
        check_device(device).and(library::kernel(kernel)).and(check_cache_config(config));

    // Functions and launches.
    2020 cuFuncGetAttribute(out: Out<i32>, id: u32, f: Handle) =>
        out.set(function::get(f)?.kernel.attribute(id)?);
    9000 cuFuncSetAttribute(f: Handle, id: u32, value: i32) =>
        function::get(f)?.kernel.set_attribute(id, value);
    3000 cuFuncSetCacheConfig(f: Handle, config: u32) =>
        function::get(f).and(check_cache_config(config));
    4020 cuFuncSetSharedMemConfig(f: Handle, config: u32) =>
        function::get(f).and(check_bank_config(config));
    11000 cuFuncGetModule(out: Out<Handle>, f: Handle) => out.set(function::get(f)?.kernel.owner);
    12030 cuFuncGetName(out: Out<*const c_char>, f: Handle) =>
        out.set(function::get(f)?.kernel.name());
    13020 cuFuncGetParamCount(f: Handle, out: Out<usize>) =>
        out.set(function::get(f)?.kernel.info().entry.params.len());
    12040 cuFuncGetParamInfo(f: Handle, index: usize, offset: Out<usize>, size: Out<usize>) =>
        function::get(f)?.kernel.param(index, offset, size);
    12040 cuFuncIsLoaded(out: Out<u32>, f: Handle) =>
        out.set(function::get(f)?.is_compiled().into());
    12040 cuFuncLoad(f: Handle) => function::get(f)?.compile().map(drop);
    4000 cuLaunchKernel + _ptsz(
        f: Handle, gx: u32, gy: u32, gz: u32, bx: u32, by: u32, bz: u32, shared: u32,
        stream: Handle, params: In<In<u8>>, extra: In<usize>
    ) => Request::new([gx, gy, gz], [bx, by, bz], shared, stream).launch(f, params, extra);
    9000 cuLaunchCooperativeKernel + _ptsz(
        f: Handle, gx: u32, gy: u32, gz: u32, bx: u32, by: u32, bz: u32, shared: u32,
        stream: Handle, params: In<In<u8>>
    ) => Request::new([gx, gy, gz], [bx, by, bz], shared, stream).cooperative()
            .launch(f, params, In::NULL);
    11060 cuLaunchKernelEx + _ptsz(
        config: In<LaunchConfig>, f: Handle, params: In<In<u8>>, extra: In<usize>
    ) => Request::from_config(config)?.launch(f, params, extra);

    // Launches as before CUDA 4.
    2000 cuFuncSetBlockShape(f: Handle, x: u32, y: u32, z: u32) =>
        legacy_launch::set_block(f, [x, y, z]);
    2000 cuFuncSetSharedSize(f: Handle, bytes: u32) => legacy_launch::set_shared_bytes(f, bytes);
    2000 cuParamSetSize(f: Handle, bytes: u32) => legacy_launch::set_param_bytes(f, bytes);
    2000 cuParamSeti(f: Handle, offset: u32, value: u32) =>
        legacy_launch::set_param(f, offset, &value.to_le_bytes());
    2000 cuParamSetf(f: Handle, offset: u32, value: f32) =>
        legacy_launch::set_param(f, offset, &value.to_le_bytes());
    2000 cuParamSetv(f: Handle, offset: u32, value: In<u8>, bytes: u32) =>
        legacy_launch::set_param(f, offset, value.bytes(bytes as usize)?);
    2000 cuLaunch(f: Handle) => legacy_launch::launch(f, [1, 1], Handle::NULL);
    2000 cuLaunchGrid(f: Handle, x: u32, y: u32) => legacy_launch::launch(f, [x, y], Handle::NULL);
    2000 cuLaunchGridAsync(f: Handle, x: u32, y: u32, stream: Handle) =>
        legacy_launch::launch(f, [x, y], stream);

    // Occupancy.
    6050 cuOccupancyMaxActiveBlocksPerMultiprocessor(
        out: Out<u32>, f: Handle, threads: i32, shared: usize
    ) => out.set(occupancy::max_blocks(f, threads, shared, 0)?);
    7000 cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(
        out: Out<u32>, f: Handle, threads: i32, shared: usize, flags: u32
    ) => out.set(occupancy::max_blocks(f, threads, shared, flags)?);
    6050 cuOccupancyMaxPotentialBlockSize(
        grid: Out<u32>, block: Out<u32>, f: Handle, shared_of: SharedBytesOfBlock, shared: usize,
        limit: i32
    ) => occupancy::best_block([grid, block], f, (shared_of, shared), limit, 0);
    7000 cuOccupancyMaxPotentialBlockSizeWithFlags(
        grid: Out<u32>, block: Out<u32>, f: Handle, shared_of: SharedBytesOfBlock, shared: usize,
        limit: i32, flags: u32
    ) => occupancy::best_block([grid, block], f, (shared_of, shared), limit, flags);
    10020 cuOccupancyAvailableDynamicSMemPerBlock(
        out: Out<usize>, f: Handle, blocks: i32, threads: i32
    ) => out.set(occupancy::available_shared(f, blocks, threads)?);
    11070 cuOccupancyMaxPotentialClusterSize(out: Out<u32>, f: Handle, config: In<LaunchConfig>) =>
        out.set(occupancy::max_cluster_size(f, config)?);
    11070 cuOccupancyMaxActiveClusters(out: Out<u32>, f: Handle, config: In<LaunchConfig>) =>
        out.set(occupancy::max_clusters(f, config)?);

    // Tensor maps.
    12000 cuTensorMapEncodeTiled(
        out: Out<[u8; 128]>, element: u32, rank: u32, address: u64, dims: In<u64>, strides: In<u64>,
        box_dims: In<u32>, steps: In<u32>, interleave: u32, swizzle: u32, l2: u32, fill: u32
    ) => Tensor { element, rank, address, dims, strides, steps, layout: [interleave, swizzle, l2,
            fill] }.tiled(out, box_dims);
    12000 cuTensorMapEncodeIm2col(
        out: Out<[u8; 128]>, element: u32, rank: u32, address: u64, dims: In<u64>, strides: In<u64>,
        lower: In<i32>, upper: In<i32>, channels: u32, pixels: u32, steps: In<u32>, interleave: u32,
        swizzle: u32, l2: u32, fill: u32
    ) => Tensor { element, rank, address, dims, strides, steps, layout: [interleave, swizzle, l2,
            fill] }.im2col(out, [lower, upper], channels, pixels);
    12000 cuTensorMapReplaceAddress(map: Out<[u8; 128]>, address: u64) =>
        tensor_map::replace_address(map, address);
}
