//! What the device says of itself: the figures of an H100 SXM, less the features that are missing.

use super::error::{Code, Result};
use super::ffi::{Out, Text};

pub(super) const DRIVER_VERSION: i32 = 13020;
/// The newest PTX that a driver of that version reads.
pub(super) const PTX_VERSION: (u32, u32) = (9, 2);
pub(super) const NAME: &str = "Oxide Virtual H100";
pub(super) const UUID: [u8; 16] = *b"Oxide virt. H100";
pub(super) const PCI_BUS_ID: &str = "0000:01:00.0";

pub(super) const COMPUTE_CAPABILITY: i32 = 90;
pub(super) const WARP_SIZE: u32 = 32;
pub(super) const MAX_BLOCK_THREADS: u32 = 1024;
pub(super) const MAX_BLOCK: [u32; 3] = [1024, 1024, 64];
pub(super) const MAX_GRID: [u32; 3] = [i32::MAX as u32, 65535, 65535];
pub(super) const MAX_PITCH: usize = i32::MAX as usize;
pub(super) const PITCH_ALIGNMENT: usize = 512;

pub(super) const SM_COUNT: u32 = 132;
/// The SMs in each GPC. A cluster's blocks share one.
pub(super) const GPC_SIZES: [u32; 8] = [16, 16, 16, 16, 16, 16, 18, 18];
pub(super) const SM_THREADS: u32 = 2048;
pub(super) const SM_BLOCKS: u32 = 32;
pub(super) const SM_SHARED_BYTES: usize = 228 << 10;
pub(super) const PORTABLE_CLUSTER_BLOCKS: u32 = 8;
pub(super) const MAX_CLUSTER_BLOCKS: u32 = 16;

/// The shared memory of a block whose kernel has not asked for more.
pub(super) const PORTABLE_SHARED_BYTES: usize = 48 << 10;
pub(super) const RESERVED_SHARED_BYTES: usize = 1 << 10;
pub(super) const MAX_SHARED_BYTES: usize = SM_SHARED_BYTES - RESERVED_SHARED_BYTES;
pub(super) const MAX_PERSISTING_L2_BYTES: usize = 32_768_000;

/// The least and the greatest priority of a stream.
pub(super) const PRIORITIES: (i32, i32) = (0, -5);

pub(super) fn check_device(device: i32) -> Result {
    Code::INVALID_DEVICE.unless(device == 0)
}

/// Gives a fact about the device with this ordinal.
pub(super) fn answer<T: Copy>(device: i32, out: Out<T>, value: T) -> Result {
    check_device(device)?;
    out.set(value)
}

pub(super) fn answer_text(device: i32, out: Out<u8>, capacity: i32, text: &str) -> Result {
    check_device(device)?;
    out.set_text(capacity.try_into().unwrap_or(0), text).map(drop)
}

/// Reads `domain:bus:device.function`, of which the first and the last are optional.
pub(super) fn device_at(bus_id: Text) -> Result<i32> {
    let text = bus_id.text()?;
    let text = if text.contains('.') { text.into_owned() } else { format!("{text}.0") };
    let fields = text.split([':', '.']).map(|field| u32::from_str_radix(field, 16).ok());
    match fields.collect::<Option<Vec<_>>>().as_deref() {
        Some([0, 1, 0, 0] | [1, 0, 0]) => Ok(0),
        Some([_, _, _, _] | [_, _, _]) => Err(Code::INVALID_DEVICE.into()),
        _ => Err(Code::INVALID_VALUE.into()),
    }
}

/// `CUdevprop`, whose fields are these attributes.
pub(super) fn legacy_properties() -> Result<[i32; 14]> {
    let mut fields = [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14];
    for field in &mut fields {
        *field = attribute(*field as u32)?;
    }
    Ok(fields)
}

/// The value of a `CUdevice_attribute`.
pub(super) fn attribute(attribute: u32) -> Result<i32> {
    let index = attribute as usize;
    Ok(match attribute {
        1 => MAX_BLOCK_THREADS as i32,
        2..=4 => MAX_BLOCK[index - 2] as i32,
        5..=7 => MAX_GRID[index - 5] as i32,
        8 => PORTABLE_SHARED_BYTES as i32,
        9 => 64 << 10, // TOTAL_CONSTANT_MEMORY
        10 => WARP_SIZE as i32,
        11 => MAX_PITCH as i32,
        12 | 82 => 64 << 10, // MAX_REGISTERS_PER_BLOCK, _PER_MULTIPROCESSOR
        13 => 1_980_000,     // CLOCK_RATE
        14 | 30 => PITCH_ALIGNMENT as i32, // TEXTURE_ALIGNMENT, SURFACE_ALIGNMENT
        15 => 1,             // GPU_OVERLAP
        16 => SM_COUNT as i32,
        19 => 1,         // CAN_MAP_HOST_MEMORY
        31 => 1,         // CONCURRENT_KERNELS
        33 => 1,         // PCI_BUS_ID
        36 => 2_619_000, // MEMORY_CLOCK_RATE
        37 => 5120,      // GLOBAL_MEMORY_BUS_WIDTH
        38 => 50 << 20,  // L2_CACHE_SIZE
        39 => SM_THREADS as i32,
        40 => 3,  // ASYNC_ENGINE_COUNT
        41 => 1,  // UNIFIED_ADDRESSING
        51 => 32, // TEXTURE_PITCH_ALIGNMENT
        75 => COMPUTE_CAPABILITY / 10,
        76 => COMPUTE_CAPABILITY % 10,
        78 => 1,      // STREAM_PRIORITIES_SUPPORTED
        79 | 80 => 1, // GLOBAL_L1_CACHE_SUPPORTED, LOCAL_L1_CACHE_SUPPORTED
        81 => SM_SHARED_BYTES as i32,
        83 | 89 => 1, // MANAGED_MEMORY, CONCURRENT_MANAGED_ACCESS
        87 => 2,      // SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO
        90 => 1,      // COMPUTE_PREEMPTION_SUPPORTED
        95 => 1,      // COOPERATIVE_LAUNCH
        97 => MAX_SHARED_BYTES as i32,
        99 | 113 => 1, // HOST_REGISTER_SUPPORTED, READ_ONLY_HOST_REGISTER_SUPPORTED
        106 => SM_BLOCKS as i32,
        108 => MAX_PERSISTING_L2_BYTES as i32,
        109 => 134_217_728, // MAX_ACCESS_POLICY_WINDOW_SIZE
        111 => RESERVED_SHARED_BYTES as i32,
        115 | 142 | 144 => 1, // MEMORY_POOLS_SUPPORTED, with HOST_NUMA_ and HOST_
        120 => 1,             // CLUSTER_LAUNCH
        122 | 123 => 1,       // CAN_USE_64_BIT_STREAM_MEM_OPS, CAN_USE_STREAM_WAIT_VALUE_NOR
        126 => 4,             // MEM_SYNC_DOMAIN_COUNT
        127 => 1,             // TENSOR_MAP_ACCESS_SUPPORTED
        131 => -1,            // NUMA_ID
        139 => 0x2330_10de,   // GPU_PCI_DEVICE_ID
        140 => 0x16c1_10de,   // GPU_PCI_SUBSYSTEM_ID
        // The rest are missing features, and the sizes of textures and surfaces.
        ..=148 if attribute > 0 => 0,
        _ => return Err(Code::INVALID_VALUE.into()),
    })
}
