//! The cases for streams, modules and launches.

use std::mem::MaybeUninit;
use std::sync::{Arc, mpsc};

use oxide_host::*;

use crate::{Result, add_step, delay, kernels, launch, show, with_params};

const ONE: (u32, u32, u32) = (1, 1, 1);
const SINGLE: LaunchConfig = LaunchConfig { grid_dim: ONE, block_dim: ONE, shared_mem_bytes: 0 };

pub(crate) fn streams(context: &Arc<CudaContext>) -> Result {
    let (module, default) = (kernels(context)?, context.default_stream());
    let mut values = DeviceBuffer::<u32>::zeroed(&default, 300)?;
    delay(&default)?;
    add_step(&module, &default, &mut values)?;
    let (first, second) = (context.new_stream()?, context.new_stream()?);
    assert_eq!(values.to_host_vec(&first)?, [1; 300]);

    let timed = Some(sys::CUevent_flags_enum_CU_EVENT_DEFAULT);
    let (start, (release, gate)) = (first.record_event(timed)?, mpsc::channel());
    first.launch_host_function(move || gate.recv().unwrap())?;
    add_step(&module, &first, &mut values)?;
    let end = first.record_event(timed)?;
    second.join(&first)?;
    assert!(!end.query()? && !second.record_event(None)?.query()?);
    release.send(())?;
    assert!(start.elapsed_ms(&end)? > 0.0 && end.query()?);
    show(start.elapsed_ms(&first.record_event(None)?));

    // Another thread needs no set-up, and a host function's panic does not stop its stream.
    second.launch_host_function(|| panic!("in a host function"))?;
    let reader = std::thread::spawn(move || values.to_host_vec(&second));
    assert_eq!(reader.join().unwrap()?, [2; 300]);

    context.set_sync_policy(SyncPolicy::BlockingSync)?;
    context.set_stack_size(4096)?;
    assert_eq!(context.sync_policy()?, Some(SyncPolicy::BlockingSync));
    assert_eq!(context.stack_size()?, 4096);
    assert!(!peer::can_access_peer(context, context)?);
    Ok(())
}

pub(crate) fn kinds(context: &Arc<CudaContext>) -> Result {
    let (module, stream) = (kernels(context)?, context.default_stream());
    let mut values = DeviceBuffer::<u32>::zeroed(&stream, 4)?;
    let (step, bytes) = module.get_global("step")?;
    // SAFETY: both have four bytes.
    unsafe { module.copy_bytes_to_device_global_sync(step, [7, 0, 0, 0].as_ptr(), bytes) }?;
    add_step(&module, &stream, &mut values)?;
    assert_eq!(values.to_host_vec(&stream)?, [7; 4]);

    // The limit rises as needed, and a second handle does not lower it under the first.
    let handles = [module.load_function("shared_size")?, module.load_function("shared_size")?];
    for (handle, bytes) in [(0, 16), (0, 200_000), (1, 60_000), (0, 200_000)] {
        let config = LaunchConfig { shared_mem_bytes: bytes, ..SINGLE };
        launch(&handles[handle], &stream, config, &mut values)?;
        assert_eq!(values.to_host_vec(&stream)?[0], bytes);
    }

    let kernel = module.load_function("cluster_size")?;
    drop(module);
    assert!(context.supports_cluster_launch()? && context.supports_cooperative_launch()?);
    assert_eq!(kernel.required_cluster_dimensions()?, None);
    assert_eq!(kernel.max_potential_cluster_size((8, 1, 1), ONE, 0)?, 8);
    assert!(kernel.max_active_clusters((4, 1, 1), ONE, 0, (2, 1, 1))? > 1);
    assert_eq!(kernel.max_active_blocks_per_multiprocessor(32, 200_000)?, 1);
    let grid = (4, 1, 1);
    for blocks in [1, 2, 4] {
        let cluster = (blocks, 1, 1);
        // SAFETY: the parameters are the kernel's, with a value for each block.
        with_params(&mut values, |params| unsafe {
            match blocks {
                1 => launch_kernel_cooperative_on_stream(&kernel, grid, ONE, 0, &stream, params),
                2 => launch_kernel_ex(
                    kernel.cu_function(),
                    grid,
                    ONE,
                    0,
                    cluster,
                    stream.cu_stream(),
                    params,
                ),
                _ => launch_kernel_ex_cooperative_on_stream(
                    &kernel, grid, ONE, 0, cluster, &stream, params,
                ),
            }
        })?;
        assert_eq!(values.to_host_vec(&stream)?, [blocks; 4]);
    }
    encode_tensor_map(&values, 4).result()?;
    assert_eq!(encode_tensor_map(&values, 257), sys::cudaError_enum_CUDA_ERROR_INVALID_VALUE);
    Ok(())
}

pub(crate) fn refusals(context: &Arc<CudaContext>) -> Result {
    let (module, stream) = (kernels(context)?, context.default_stream());
    let mut values = DeviceBuffer::<u32>::zeroed(&stream, 1)?;
    let kernel = module.load_function("add_step")?;
    for config in [
        LaunchConfig::for_num_elems(0),
        LaunchConfig { block_dim: (64, 64, 1), ..SINGLE },
        LaunchConfig { shared_mem_bytes: 1 << 20, ..SINGLE },
    ] {
        show(launch(&kernel, &stream, config, &mut values));
    }
    // SAFETY: the parameters are the kernel's, and it checks its index.
    with_params(&mut values, |params| unsafe {
        show(launch_kernel_ex_on_stream(&kernel, (3, 1, 1), ONE, 0, (2, 1, 1), &stream, params));
        let grid = (1 << 20, 1, 1);
        show(launch_kernel_cooperative_on_stream(&kernel, grid, ONE, 0, &stream, params));
    });
    show(module.get_global("stride"));
    show(context.load_module_from_ptx_src(".version\0 8.0"));
    show(context.load_module_from_image(b"\x7fELF\x02\x01"));
    show(context.load_module_from_file("absent.ptx"));

    // An error keeps its details on its way to another thread.
    let missing = std::thread::spawn(move || module.load_function("add_stop")).join().unwrap();
    assert!(matches!(missing, Err(DriverError(sys::cudaError_enum_CUDA_ERROR_NOT_FOUND))));
    show(missing);
    Ok(context.synchronize()?)
}

pub(crate) fn panic(context: &Arc<CudaContext>) -> Result {
    let (kernel, stream) = (kernels(context)?.load_function("panics")?, context.default_stream());
    let mut values = DeviceBuffer::zeroed(&stream, 1)?;
    launch(&kernel, &stream, SINGLE, &mut values)?;
    values.to_host_vec(&stream)?;
    Ok(())
}

fn encode_tensor_map(values: &DeviceBuffer<u32>, box_len: u32) -> sys::CUresult {
    // SAFETY: each array has the one element that a rank of 1 needs.
    unsafe {
        sys::cuTensorMapEncodeTiled(
            MaybeUninit::uninit().as_mut_ptr(),
            sys::CUtensorMapDataType_enum_CU_TENSOR_MAP_DATA_TYPE_UINT32,
            1,
            values.cu_deviceptr() as _,
            &(values.len() as u64),
            &0,
            &box_len,
            &1,
            sys::CUtensorMapInterleave_enum_CU_TENSOR_MAP_INTERLEAVE_NONE,
            sys::CUtensorMapSwizzle_enum_CU_TENSOR_MAP_SWIZZLE_NONE,
            sys::CUtensorMapL2promotion_enum_CU_TENSOR_MAP_L2_PROMOTION_NONE,
            sys::CUtensorMapFloatOOBfill_enum_CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE,
        )
    }
}
