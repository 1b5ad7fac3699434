//! Products by a warpgroup of four warps, from matrices in shared memory. Needs `--arch=sm_90a`.
//!
//! A is 64 by K and B is K by N, where K elements make 32 bytes. Each is named by a descriptor, and is
//! stored with K innermost unless the function's name says `trans_b`. The sums are a `[[f32; 8]; TILES]`
//! in each thread, where N is `16 * TILES`, at most 256. The products run in the background:
//!
//! ```no_run
//! # use oxide_device::wgmma::*;
//! # let (a, b) = (0, 0);
//! let mut sums = [[0.0; 8]; 4];
//! wgmma_fence();
//! unsafe { wgmma_mma_f32_bf16(&mut sums, a, b) };
//! wgmma_commit_group();
//! wgmma_wait_group::<0>();
//! ```
//!
//! # Safety
//! All 128 threads must make the same calls with the same descriptors, which must describe valid shared
//! memory. [`wgmma_fence`] must come between any other use of the sums and a product. Until a wait
//! covers the product, only further products may use the sums, and nothing may write the matrices.
//! Ordinary writes to those must be followed by
//! [`fence_proxy_async_shared_cta`](crate::barrier::fence_proxy_async_shared_cta) and a barrier.

use crate::instruction::{instructions, ptx, safety};
use crate::mma_frag::acc_coords;
use crate::shared::cvta_generic_to_shared_offset;
use crate::unroll::{__oxide_unroll_hint, UNROLL_FULLY};

instructions! { safe
    /// Orders this thread's earlier uses of the sums before the products that follow.
    pub fn wgmma_fence() = volatile "wgmma.fence.sync.aligned;";
    /// Makes a group of the products that were started since the last group.
    pub fn wgmma_commit_group() = volatile "wgmma.commit_group.sync.aligned;";
}

/// Waits for all groups but the latest `N`.
#[inline(always)]
pub fn wgmma_wait_group<const N: u32>() {
    ptx!(volatile "wgmma.wait_group.sync.aligned ${1:n};", (pending: u32 = N))
}

/// The descriptor of a matrix in shared memory.
///
/// `stride` is the distance in bytes from one group of 8 rows of A, or columns of B, to the next. With
/// `swizzle_128b`, each of those is 128 bytes long as TMA's swizzle leaves it, and the tile is aligned to
/// 1024. Without, a group is made of blocks of 8 by 16 bytes, and `leading` is the distance from one
/// to the next along K.
///
/// # Safety
/// `ptr` must point into this block's shared memory. It and both distances must be multiples of 16.
#[inline(always)]
pub unsafe fn make_smem_desc_custom(
    ptr: *const u8,
    leading: u32,
    stride: u32,
    swizzle_128b: bool,
) -> u64 {
    let field = |bytes: u64| (bytes >> 4) & 0x3fff;
    // SAFETY: the caller vouches for the pointer.
    let start = unsafe { cvta_generic_to_shared_offset(ptr) };
    field(start)
        | field(leading as u64) << 16
        | field(stride as u64) << 32
        | (swizzle_128b as u64) << 62
}

/// A descriptor with both distances 128 and the 32-byte swizzle, as in cuda-oxide.
///
/// # Safety
/// As for [`make_smem_desc_custom`].
#[inline(always)]
pub unsafe fn make_smem_desc(ptr: *const u8) -> u64 {
    // SAFETY: the caller keeps the same rules.
    unsafe { make_smem_desc_custom(ptr, 128, 128, false) | 3 << 62 }
}

/// Defines products, from their K and types, and the operands that scale and transpose.
macro_rules! products {
    ($($name:ident: $sum:ty = $register:literal $form:literal $options:literal;)*) => {$(
        #[doc = concat!("Starts to add `a * b` to `sums`: `wgmma.mma_async.m64nN", $form, "`.")]
        #[doc = safety!()]
        #[inline(always)]
        pub unsafe fn $name<const TILES: usize>(sums: &mut [[$sum; 8]; TILES], a: u64, b: u64) {
            const { assert!(TILES >= 1 && TILES <= 16, "a product has from 16 to 256 columns") };
            ptx!(
                volatile concat!(
                    "wgmma.mma_async.sync.aligned.m64n${3:n}", $form, " ${1:+*", $register, "}, $4, $5, 1", $options, ";"
                ),
                (
                    sums: *mut $sum = sums as *mut _ as *mut $sum,
                    len: usize = const { 8 * TILES },
                    columns: usize = const { 16 * TILES },
                    a: u64,
                    b: u64
                )
            )
        }
    )*};
}

products! {
    wgmma_mma_f32_f16: f32 = "f" "k16.f32.f16.f16" ", 1, 1, 0, 0";
    wgmma_mma_f32_f16_trans_b: f32 = "f" "k16.f32.f16.f16" ", 1, 1, 0, 1";
    wgmma_mma_f32_bf16: f32 = "f" "k16.f32.bf16.bf16" ", 1, 1, 0, 0";
    wgmma_mma_f32_bf16_trans_b: f32 = "f" "k16.f32.bf16.bf16" ", 1, 1, 0, 1";
    wgmma_mma_f32_tf32: f32 = "f" "k8.f32.tf32.tf32" ", 1, 1";
    wgmma_mma_f32_e4m3: f32 = "f" "k32.f32.e4m3.e4m3" ", 1, 1";
    wgmma_mma_f32_e5m2: f32 = "f" "k32.f32.e5m2.e5m2" ", 1, 1";
    wgmma_mma_s32_s8: i32 = "r" "k32.s32.s8.s8" "";
    wgmma_mma_s32_u8: i32 = "r" "k32.s32.u8.u8" "";
}

/// A thread's part of 64 by 64 sums.
pub type Acc64x64 = [[f32; 8]; 4];

/// Sums that are all zero.
#[inline(always)]
pub const fn zero_accumulator() -> Acc64x64 {
    [[0.0; 8]; 4]
}

macro_rules! square_products {
    ($($name:ident = $general:ident;)*) => {$(
        #[doc = concat!("[`", stringify!($general), "`] with 64 columns.")]
        #[doc = safety!()]
        #[inline(always)]
        pub unsafe fn $name(sums: &mut Acc64x64, a: u64, b: u64) {
            // SAFETY: the caller keeps the same rules.
            unsafe { $general(sums, a, b) }
        }
    )*};
}

square_products! {
    wgmma_mma_m64n64k16_f32_f16 = wgmma_mma_f32_f16;
    wgmma_mma_m64n64k16_f32_bf16 = wgmma_mma_f32_bf16;
}

/// The row and column of `sums[tile][index]` in the thread with this number.
#[inline(always)]
pub const fn accumulator_coords(thread: usize, tile: usize, index: usize) -> (usize, usize) {
    let (row, column) = acc_coords(thread, index);
    (thread / 32 % 4 * 16 + row, 16 * tile + index / 4 * 8 + column)
}

/// Calls `visit(row, column, sum)` for each of this thread's sums.
///
/// It is unrolled, so the sums stay in registers.
#[inline(always)]
pub fn for_each_sum<S: Copy, const TILES: usize>(
    sums: &[[S; 8]; TILES],
    mut visit: impl FnMut(usize, usize, S),
) {
    let thread = crate::thread::rank_in_block() as usize;
    for (position, &sum) in sums.as_flattened().iter().enumerate() {
        __oxide_unroll_hint(UNROLL_FULLY);
        let (row, column) = accumulator_coords(thread, position / 8, position % 8);
        visit(row, column, sum);
    }
}
