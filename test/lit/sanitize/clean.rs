// Right kernels that look wrong.
// RUN: %S/Inputs/on-both-devices %s
// CHECK-COUNT-16: exit 0
use core::sync::atomic::{AtomicBool, AtomicU8};
use oxide_device::atomic::{AtomicOrdering::*, BlockAtomicU32, DeviceAtomicU32};
use oxide_device::{SharedArray, fence::*, grid, kernel, ptx_asm, thread, warp};

static mut TILE: SharedArray<u32, 128> = SharedArray::UNINIT;

fn lane() -> usize {
    thread::threadIdx_x() as usize
}

// LAUNCH: lock --grid 3 --block 40 --arg u32[1] --arg u32[1]
#[kernel]
pub unsafe fn lock(data: *mut u32, lock: &DeviceAtomicU32) {
    while lock.compare_exchange(0, 1, Acquire, Relaxed).is_err() {}
    *data += 1;
    lock.store(0, Release);
}

// LAUNCH: byte_lock --grid 2 --block 3 --arg u32[1] --arg u8[1]
#[kernel]
pub unsafe fn byte_lock(data: *mut u32, lock: *mut u8) {
    let lock = AtomicBool::from_ptr(lock.cast());
    while lock.swap(true, Acquire) {}
    *data += 1;
    lock.store(false, Release);
}

// The last block to finish sums the others' results, and clears the counter.
// LAUNCH: last_block --grid 5 --block 64 --arg u32[320] --arg u32[1] --arg u32[64]
#[kernel]
pub unsafe fn last_block(parts: *mut u32, count: *mut u32, out: *mut u32) {
    *parts.add(thread::index_1d().get()) = 1;
    thread::sync_threads();
    if lane() == 0 {
        threadfence();
        TILE[0] = DeviceAtomicU32::from_ptr(count).fetch_add(1, Relaxed);
        threadfence();
    }
    thread::sync_threads();
    if TILE[0] == 4 {
        *out.add(lane()) = (0..5).map(|block| *parts.add(64 * block + 63 - lane())).sum();
        if lane() == 1 {
            *count = 0;
        }
    }
}

// Each block hands on to the one before it, which starts first.
// LAUNCH: chain --grid 4 --arg u32[5] --arg u32[1]
#[kernel]
pub unsafe fn chain(data: *mut u32, turn: &DeviceAtomicU32) {
    let own = 3 - thread::blockIdx_x();
    while turn.load(Acquire) != own {}
    *data.add(own as usize + 1) = *data + *data.add(own as usize);
    if own == 0 {
        *data = 7;
    }
    turn.store(own + 1, Release);
}

// A relaxed update carries an earlier release on.
// LAUNCH: release_sequence --grid 3 --arg u32[2] --arg u32[1]
#[kernel]
pub unsafe fn release_sequence(data: *mut u32, flag: &DeviceAtomicU32) {
    if thread::blockIdx_x() == 0 {
        *data = 1;
        flag.fetch_add(1, Release);
    } else if thread::blockIdx_x() == 1 {
        flag.fetch_add(1, Relaxed);
    } else {
        while flag.load(Acquire) != 2 {}
        *data.add(1) = *data;
    }
}

// LAUNCH: volatile_flag --grid 2 --arg u32[2] --arg u32[1]
#[kernel]
pub unsafe fn volatile_flag(data: *mut u32, flag: *mut u32) {
    if thread::blockIdx_x() == 0 {
        *data = 1;
        threadfence();
        flag.write_volatile(1);
    } else {
        while flag.read_volatile() == 0 {}
        threadfence();
        *data.add(1) = *data;
        *flag = 0;
    }
}

// LAUNCH: block_scope --grid 2 --block 64 --arg u32[2] --arg u32[2]
#[kernel]
pub unsafe fn block_scope(data: *mut u32, flags: &[BlockAtomicU32]) {
    let block = thread::blockIdx_x() as usize;
    if lane() == 63 {
        *data.add(block) = 1;
        flags[block].store(1, Release);
    } else if lane() == 0 {
        while flags[block].load(Acquire) == 0 {}
        *data.add(block) += 1;
    }
}

// LAUNCH: grid_barrier --grid 3 --block 33 --cooperative --arg u32[99]
#[kernel]
pub unsafe fn grid_barrier(data: *mut u32) {
    let own = thread::index_1d().get();
    for _ in 0..3 {
        let value = *data.add((own + 50) % 99) + *data;
        grid::sync();
        *data.add(own) = value + 1;
        grid::sync();
    }
}

// Lane 0 reaches lane 2 only by way of lane 1.
// LAUNCH: two_warp_barriers --block 3 --arg u32[1]
#[kernel]
pub unsafe fn two_warp_barriers(data: *mut u32) {
    if lane() == 0 {
        *data = 1;
    }
    if lane() < 2 {
        warp::sync_mask(0b011);
    }
    if lane() > 0 {
        warp::sync_mask(0b110);
    }
    if lane() == 2 {
        *data += 1;
    }
}

// LAUNCH: named_barrier --block 96 --arg u32[96]
#[kernel]
pub unsafe fn named_barrier(out: *mut u32) {
    if lane() >= 64 {
        TILE[lane() - 64] = lane() as u32;
        ptx_asm!("bar.arrive 1, 64;");
    } else if lane() < 32 {
        ptx_asm!("bar.sync 1, 64;");
        *out.add(lane()) = TILE[31 - lane()];
    }
}

// The word of the atomic byte also holds plain ones, and ends past the buffer.
// LAUNCH: byte_beside_plain_ones --block 8 --arg u8[3]
#[kernel]
pub unsafe fn byte_beside_plain_ones(bytes: *mut u8) {
    AtomicU8::from_ptr(bytes.add(1)).fetch_add(1, Relaxed);
    assert!(AtomicU8::from_ptr(bytes.add(1)).fetch_min(u8::MAX, Relaxed) != 0);
    if lane() < 2 {
        *bytes.add(2 * lane()) = 5;
    }
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Padded {
    small: u8,
    middle: u16,
    large: u64,
    last: u8,
}

// LAUNCH: padding --block 32 --arg u8[768]
#[kernel]
pub unsafe fn padding(out: *mut Padded) {
    static mut ROWS: SharedArray<Padded, 32> = SharedArray::UNINIT;
    let own = &mut ROWS[lane()];
    (own.small, own.middle, own.large, own.last) = (1, 2, lane() as u64, 4);
    thread::sync_threads();
    let mut row = ROWS[31 - lane()];
    row.last += row.small;
    *out.add(lane()) = row;
}

// LAUNCH: payload_of_none --block 32 --arg u32[32]
#[kernel]
pub unsafe fn payload_of_none(out: *mut u32) {
    static mut MAYBE: SharedArray<Option<u32>, 32> = SharedArray::UNINIT;
    if lane() % 2 == 0 { MAYBE[lane()] = None } else { MAYBE[lane()] = Some(lane() as u32) }
    thread::sync_threads();
    let found = MAYBE[31 - lane()];
    *out.add(lane()) = found.unwrap_or(3);
}

// An optimiser could load for all lanes, and choose afterwards.
// LAUNCH: guarded_load --block 32 --arg u32[32]
#[kernel]
pub unsafe fn guarded_load(out: *mut u32) {
    if lane() < 8 {
        TILE[lane()] = lane() as u32;
    }
    thread::sync_threads();
    let at = (lane() + 1) % 32;
    *out.add(lane()) = if at < 8 { TILE[at] } else { 0 };
}

// LAUNCH: unaligned --block 4 --arg u8[17]
#[kernel]
pub unsafe fn unaligned(bytes: *mut u8) {
    let word = bytes.add(1 + 4 * lane()).cast::<u32>();
    word.write_unaligned(word.read_unaligned() + 1);
}

// LAUNCH: histogram --grid 3 --block 64 --arg u32[4]
#[kernel]
pub unsafe fn histogram(bins: &[DeviceAtomicU32]) {
    if lane() < 4 {
        TILE[lane()] = 0;
    }
    thread::sync_threads();
    BlockAtomicU32::from_ptr(&raw mut TILE[lane() % 4]).fetch_add(1, Relaxed);
    thread::sync_threads();
    if lane() < 4 {
        bins[lane()].fetch_add(TILE[lane()], Relaxed);
    }
}
