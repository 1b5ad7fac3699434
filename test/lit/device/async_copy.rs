// RUN: %S/Inputs/launch llvm %s
// Barriers and asynchronous copies. The virtual GPU finishes a copy as late as it may.
#![no_std]

use core::sync::atomic::{AtomicU32, Ordering::Relaxed};
use oxide_device::{SharedArray, async_copy::*, barrier::*, kernel, ptx_asm, thread, tma::*};
use oxide_device::{gpu_printf, warp};

// LAUNCH: copies --arg u32[8]=1,2,3,4,5,6,7,8 --arg u32[24]
// CHECK: 1 2 3 4 5 6 7 8 3 4 2 0 1 2 3 0 5 0 0 0 1 0 0 8
// PTX-LABEL: .entry copies(
// PTX: cp.async.cg.shared.global [%r{{[0-9]+}}], [%rd{{[0-9]+}}], 16;
// PTX-NOT: bra
// PTX: cp.async.wait_group 1;
#[kernel]
unsafe fn copies(from: &[u32; 8], out: &mut [u32; 24]) {
    static mut TILE: SharedArray<u32, 24, 16> = SharedArray::UNINIT;
    let (to, from) = (SharedArray::as_raw_mut_ptr(&raw mut TILE), from.as_ptr());
    unsafe {
        cp_async_cg_16(to, from);
        cp_async_commit_group();
        cp_async_ca_16(to.add(4), from.add(4));
        cp_async_commit_group();
        cp_async_wait_group(1);
        assert!(TILE[3] == 4);
        cp_async_ca_8(to.add(8), from.add(2));
        cp_async_ca_4(to.add(10), from.add(1));
        cp_async_ca_zfill_4(to.add(11), from.cast(), 0);
        cp_async_ca_zfill_16(to.add(12), from.cast(), 12);
        cp_async_cg_zfill_16(to.add(16), from.add(4).cast(), 4);
        cp_async_ca_zfill_8(to.add(20), from.cast(), 1);
        cp_async_wait_all();
        (TILE[22], TILE[23]) = (0, TILE[7]);
        *out = *to.cast();
    }
}

// Each thread reads what another wrote or copied, in each of six phases.
// LAUNCH: phases --block 64 --arg u32[64]=iota --arg u32[1]
// CHECK-NEXT: 64
#[kernel]
unsafe fn phases(from: &[u32; 64], passed: &AtomicU32) {
    static mut BARRIER: Barrier = Barrier::UNINIT;
    static mut WORDS: SharedArray<[u32; 64], 6> = SharedArray::UNINIT;
    let (barrier, own) = (&raw mut BARRIER, thread::threadIdx_x() as usize);
    unsafe {
        if own == 0 {
            mbarrier_init(barrier, 64);
        }
        thread::sync_threads();
        for phase in 0..6 {
            let (word, parity) = (&raw mut WORDS[phase][own], phase as u32 % 2);
            if phase < 4 { *word = own as u32 } else { cp_async_ca_4(word, &from[own]) }
            match phase {
                0 => mbarrier_arrive_and_wait(barrier),
                1 => {
                    let token = mbarrier_arrive_expect_tx(barrier, 1, 0);
                    while !mbarrier_try_wait(barrier, token) {}
                }
                2 | 3 => mbarrier_arrive_no_complete(barrier),
                4 => cp_async_mbarrier_arrive_noinc(barrier),
                _ => {
                    cp_async_mbarrier_arrive(barrier);
                    mbarrier_arrive(barrier);
                }
            }
            while !mbarrier_try_wait_parity(barrier, parity) {
                nanosleep(10);
            }
            assert!(WORDS[phase][63 - own] == 63 - own as u32);
            thread::sync_threads();
        }
        if own == 0 {
            mbarrier_inval(barrier);
        }
    }
    passed.fetch_add(1, Relaxed);
}

// LAUNCH: managed --block 8,8 --arg u32[1]
// CHECK-NEXT: 64
#[kernel]
unsafe fn managed(passed: &AtomicU32) {
    static mut BARRIERS: [Barrier; 2] = [Barrier::UNINIT; 2];
    let barrier = TmaBarrier1::from_static(unsafe { &raw mut BARRIERS[1] });
    let barrier = unsafe { barrier.init_by(64, 9) };
    assert!(!barrier.try_wait_parity(0));
    thread::sync_threads();
    passed.fetch_add(1, Relaxed);
    let token = if warp::lane_id() == 0 { barrier.arrive_expect_tx(0) } else { barrier.arrive() };
    barrier.wait(token);
    assert!(barrier.test_wait(token) && barrier.try_wait(token) && passed.load(Relaxed) == 64);
    unsafe { barrier.inval() };
}

/// Fills in the virtual GPU's form of a map, since these launches have no host to encode one. The
/// tensor is 8 words by 2 by 2 and so on, and a box is 4 words by 1.
unsafe fn encode(map: *mut TmaDescriptor, tensor: *mut u32, rank: u8) {
    unsafe {
        map.write(TmaDescriptor::UNINIT);
        map.cast::<[u64; 10]>().write([tensor as u64, 32, 64, 128, 256, 8, 2, 2, 2, 2]);
        map.byte_add(80).cast::<[u16; 5]>().write([4, 1, 1, 1, 1]);
        map.byte_add(90).cast::<[u8; 7]>().write([1, 1, 1, 1, 1, rank - 1, 2]);
        ptx_asm!("fence.proxy.tensormap::generic.release.gpu;", clobber("memory"));
    }
}

// Each rank loads its last box, and stores it over the box before.
// LAUNCH: tensors --arg u32[128]=iota --arg u64[16] --quiet
// CHECK-NEXT: 4 to 7, stored as 4
// CHECK-NEXT: 12 to 15, stored as 12
// CHECK-NEXT: 28 to 31, stored as 28
// CHECK-NEXT: 60 to 63, stored as 60
// CHECK-NEXT: 124 to 127, stored as 124
#[kernel]
unsafe fn tensors(tensor: *mut u32, map: *mut TmaDescriptor) {
    static mut TILE: SharedArray<u32, 4, 128> = SharedArray::UNINIT;
    static mut BARRIER: Barrier = Barrier::UNINIT;
    let (tile, barrier) = ((&raw mut TILE).cast(), &raw mut BARRIER);
    macro_rules! each {
        ($($rank:literal $load:ident $store:ident $($outer:literal)*;)*) => {$(unsafe {
            encode(map, tensor, $rank);
            let token = mbarrier_arrive_expect_tx(barrier, 1, 16);
            $load(tile, map, 4, $($outer,)* barrier);
            mbarrier_wait(barrier, token);
            $store(tile, map, 0 $(, $outer)*);
            cp_async_bulk_commit_group();
            cp_async_bulk_wait_group_read(0);
            cp_async_bulk_wait_group(0);
            gpu_printf!("{} to {}, stored as {}\n", TILE[0], TILE[3], *tensor.add((4 << $rank) - 8));
        })*};
    }
    unsafe {
        mbarrier_init(barrier, 1);
        fence_proxy_async_shared_cta();
    }
    each! {
        1 cp_async_bulk_tensor_1d_g2s cp_async_bulk_tensor_1d_s2g;
        2 cp_async_bulk_tensor_2d_g2s cp_async_bulk_tensor_2d_s2g 1;
        3 cp_async_bulk_tensor_3d_g2s cp_async_bulk_tensor_3d_s2g 1 1;
        4 cp_async_bulk_tensor_4d_g2s cp_async_bulk_tensor_4d_s2g 1 1 1;
        5 cp_async_bulk_tensor_5d_g2s cp_async_bulk_tensor_5d_s2g 1 1 1 1;
    }
}

// LAUNCH: multicast --grid 2 --cluster 2 --arg u32[16]=iota --arg u64[16] --quiet
// CHECK-NEXT: 8 to 11
// CHECK-NEXT: 8 to 11
#[kernel]
unsafe fn multicast(tensor: *mut u32, map: *mut TmaDescriptor) {
    use oxide_device::cluster::*;
    static mut TILE: SharedArray<u32, 4, 128> = SharedArray::UNINIT;
    static mut BARRIER: Barrier = Barrier::UNINIT;
    let (tile, barrier) = ((&raw mut TILE).cast(), &raw mut BARRIER);
    unsafe {
        mbarrier_init(barrier, 1);
        mbarrier_arrive_expect_tx_cluster(barrier, 1, 16);
        fence_mbarrier_init_release_cluster();
        fence_proxy_async_generic_release_shared_cta_cluster();
        barrier_cluster_arrive_relaxed();
        barrier_cluster_wait();
        fence_proxy_async_generic_acquire_shared_cluster_cluster();
        if block_rank() == 1 {
            encode(map, tensor, 2);
            cp_async_bulk_tensor_2d_g2s_multicast(tile, map, 0, 1, barrier, 0b11);
        }
        while !mbarrier_try_wait_parity_cluster(barrier, 0) {}
        gpu_printf!("{} to {}\n", TILE[0], TILE[3]);
    }
    cluster_sync();
}
