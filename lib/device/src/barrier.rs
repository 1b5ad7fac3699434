//! `mbarrier`: a barrier in shared memory, at which a thread arrives and waits in separate steps.
//!
//! A phase completes when the expected number of threads have arrived and all expected bytes have been
//! copied. The next phase then starts, with the same count. The basic functions need sm_80. `try_wait`,
//! `expect_tx`, `cluster`, the fences and [`ManagedBarrier`] need sm_90.
//!
//! # Safety
//! A barrier must be in this block's shared memory. One thread must initialise it, and the block
//! synchronise, before any other use. A token must come from the current phase or the one before.

use crate::instruction::{instructions, ptx, safety};
use crate::{SharedArray, thread};
use core::convert::identity;
use core::marker::PhantomData;

/// A barrier. Like a [`SharedArray`], a `static mut` that holds one is in shared memory.
#[repr(transparent)]
pub struct Barrier(SharedArray<u64, 1>);

impl Barrier {
    /// The initialiser of every barrier.
    #[allow(clippy::declare_interior_mutable_const)]
    pub const UNINIT: Self = Self(SharedArray::UNINIT);
}

instructions! { unsafe
    /// Starts the first phase. Each phase expects `count` arrivals.
    pub fn mbarrier_init(barrier: *mut Barrier, count: u32)
        = volatile "mbarrier.init.shared.b64 [${1:shared}], $2;";
    /// Ends the barrier's life, so that its memory may be used for something else.
    pub fn mbarrier_inval(barrier: *mut Barrier) = volatile "mbarrier.inval.shared.b64 [${1:shared}];";
    /// Arrives, and gives a token for the current phase.
    pub fn mbarrier_arrive(barrier: *const Barrier) -> u64
        = volatile "mbarrier.arrive.shared.b64 $0, [${1:shared}];";
    /// Arrives, for a thread that will not wait. In spite of the name, this may complete the phase.
    pub fn mbarrier_arrive_no_complete(barrier: *const Barrier)
        = volatile "mbarrier.arrive.shared.b64 _, [${1:shared}];";
    /// Adds `bytes` to what the phase expects of copies, and arrives once. `_count` is ignored.
    pub fn mbarrier_arrive_expect_tx(barrier: *const Barrier, _count: u32, bytes: u32) -> u64
        = volatile "mbarrier.arrive.expect_tx.release.cta.shared::cta.b64 $0, [${1:shared}], $3;";
    /// The same with the cluster's scope, and without ordering this thread's earlier accesses.
    pub fn mbarrier_arrive_expect_tx_cluster(barrier: *const Barrier, _count: u32, bytes: u32) -> u64
        = volatile "mbarrier.arrive.expect_tx.relaxed.cluster.shared::cta.b64 $0, [${1:shared}], $3;";
    /// Whether the token's phase is complete.
    pub fn mbarrier_test_wait(barrier: *const Barrier, token: u64) -> bool
        = volatile "mbarrier.test_wait.shared.b64 $0, [${1:shared}], $2;";
    /// The same, but it may sleep for a while before it says no.
    pub fn mbarrier_try_wait(barrier: *const Barrier, token: u64) -> bool
        = volatile "mbarrier.try_wait.shared.b64 $0, [${1:shared}], $2;";
    /// The same without a token: `parity` is 0 for the first phase, 1 for the second, and so on in turn.
    pub fn mbarrier_try_wait_parity(barrier: *const Barrier, parity: u32) -> bool
        = volatile "mbarrier.try_wait.parity.shared::cta.b64 $0, [${1:shared}], $2;";
    /// The same, and shows this thread what other blocks wrote before they arrived.
    pub fn mbarrier_try_wait_parity_cluster(barrier: *const Barrier, parity: u32) -> bool
        = volatile "mbarrier.try_wait.parity.acquire.cluster.shared::cta.b64 $0, [${1:shared}], $2;";

    /// Orders ordinary accesses to shared memory with those of TMA and `wgmma`.
    pub fn fence_proxy_async_shared_cta() = volatile "fence.proxy.async.shared::cta;";
    /// Shows the cluster the barriers that this thread has initialised, at its next relaxed barrier.
    pub fn fence_mbarrier_init_release_cluster() = volatile "fence.mbarrier_init.release.cluster;";
    /// Releases this thread's accesses to its block's shared memory to the cluster's asynchronous copies.
    pub fn fence_proxy_async_generic_release_shared_cta_cluster()
        = volatile "fence.proxy.async::generic.release.sync_restrict::shared::cta.cluster;";
    /// Acquires what that fence released, for this thread's later asynchronous copies.
    pub fn fence_proxy_async_generic_acquire_shared_cluster_cluster()
        = volatile "fence.proxy.async::generic.acquire.sync_restrict::shared::cluster.cluster;";
    /// Sleeps for about this long, and at most twice that.
    pub fn nanosleep(nanoseconds: u32) = volatile "nanosleep.u32 $1;";
}

/// Arrives at a barrier of any block in the cluster.
///
/// # Safety
/// `address` must be that of an initialised barrier, from [`crate::cluster::map_shared_rank`] and then
/// [`crate::shared::cvta_generic_to_shared_offset`].
#[inline(always)]
pub unsafe fn mbarrier_arrive_cluster(address: u64) {
    ptx!(
        volatile "mbarrier.arrive.release.cluster.shared::cluster.b64 _, [$1];",
        (address: u32 = address as u32)
    )
}

/// Waits until the token's phase is complete.
#[doc = safety!()]
#[inline(always)]
pub unsafe fn mbarrier_wait(barrier: *const Barrier, token: u64) {
    // SAFETY: the caller keeps the same rules.
    while !unsafe { mbarrier_test_wait(barrier, token) } {}
}

/// Arrives, and waits for that phase.
#[doc = safety!()]
#[inline(always)]
pub unsafe fn mbarrier_arrive_and_wait(barrier: *const Barrier) {
    // SAFETY: the caller vouches for the barrier, and the token is new.
    unsafe { mbarrier_wait(barrier, mbarrier_arrive(barrier)) }
}

/// The state of a [`ManagedBarrier`] before `init`.
pub struct Uninit;
/// The state of a [`ManagedBarrier`] that is in use.
pub struct Ready;
/// The state of a [`ManagedBarrier`] after `inval`.
pub struct Invalidated;

/// The kind of a [`ManagedBarrier`] for copies.
pub struct TmaBarrier;
/// The kind of a [`ManagedBarrier`] for matrix products.
pub struct MmaBarrier;
/// The kind of any other [`ManagedBarrier`].
pub struct GeneralBarrier;

/// A barrier for copies.
pub type TmaBarrierHandle<State> = ManagedBarrier<State, TmaBarrier>;
/// A barrier for matrix products.
pub type MmaBarrierHandle<State> = ManagedBarrier<State, MmaBarrier>;
/// The barrier for copies into the first of two buffers.
pub type TmaBarrier0<State> = ManagedBarrier<State, TmaBarrier, 0>;
/// The barrier for copies into the second of two buffers.
pub type TmaBarrier1<State> = ManagedBarrier<State, TmaBarrier, 1>;

/// The phase in which a thread arrived.
#[repr(transparent)]
#[derive(Clone, Copy, Debug)]
pub struct BarrierToken(u64);

impl BarrierToken {
    /// The token as the free functions take it.
    #[inline(always)]
    pub const fn raw(self) -> u64 {
        self.0
    }

    /// A token that a free function gave.
    #[inline(always)]
    pub const fn from_raw(raw: u64) -> Self {
        Self(raw)
    }
}

/// A [`Barrier`] whose type says whether it is initialised. `Kind` and `ID` only tell barriers apart.
pub struct ManagedBarrier<State, Kind, const ID: usize = 0> {
    barrier: *mut Barrier,
    marks: PhantomData<(State, Kind)>,
}

impl<Kind, const ID: usize> ManagedBarrier<Uninit, Kind, ID> {
    /// Takes `&raw mut BARRIER`.
    #[inline(always)]
    pub fn from_static(barrier: *mut Barrier) -> Self {
        Self { barrier, marks: PhantomData }
    }

    /// Has thread 0 initialise the barrier for `count` arrivals, and synchronises the block.
    ///
    /// # Safety
    /// The barrier must be in shared memory and not in use, and the whole block must make this call.
    #[inline(always)]
    pub unsafe fn init(self, count: u32) -> ManagedBarrier<Ready, Kind, ID> {
        // SAFETY: the caller keeps the same rules.
        unsafe { self.init_by(count, 0) }
    }

    /// [`Self::init`] by the thread with this number in the block.
    ///
    /// # Safety
    /// As for [`Self::init`], and the block must have that thread.
    #[inline(always)]
    pub unsafe fn init_by(self, count: u32, thread: u32) -> ManagedBarrier<Ready, Kind, ID> {
        if thread::rank_in_block() == thread {
            // SAFETY: the caller vouches for the barrier, and only this thread is here.
            unsafe {
                mbarrier_init(self.barrier, count);
                fence_proxy_async_shared_cta();
            }
        }
        thread::sync_threads();
        ManagedBarrier { barrier: self.barrier, marks: PhantomData }
    }
}

/// Defines methods that call the free function of the same meaning.
macro_rules! methods {
    ($($name:ident($($arg:ident: $type:ty),*) $(-> $result:ty)? = $wrap:ident $function:ident($($value:expr),*);)*) => {$(
        #[doc = concat!("As [`", stringify!($function), "`].")]
        #[inline(always)]
        pub fn $name(&self, $($arg: $type),*) $(-> $result)? {
            // SAFETY: the type says that the barrier is initialised.
            $wrap(unsafe { $function(self.barrier, $($value),*) })
        }
    )*};
}

impl<Kind, const ID: usize> ManagedBarrier<Ready, Kind, ID> {
    /// The barrier, for the functions that copy.
    #[inline(always)]
    pub fn as_ptr(&self) -> *const Barrier {
        self.barrier
    }

    methods! {
        arrive() -> BarrierToken = BarrierToken mbarrier_arrive();
        arrive_expect_tx(bytes: u32) -> BarrierToken = BarrierToken mbarrier_arrive_expect_tx(1, bytes);
        wait(token: BarrierToken) = identity mbarrier_wait(token.0);
        test_wait(token: BarrierToken) -> bool = identity mbarrier_test_wait(token.0);
        try_wait(token: BarrierToken) -> bool = identity mbarrier_try_wait(token.0);
        try_wait_parity(parity: u32) -> bool = identity mbarrier_try_wait_parity(parity);
    }

    /// Has thread 0 end the barrier's life, between two synchronisations of the block.
    ///
    /// # Safety
    /// Each thread of the block must make this call, or on a GPU return.
    #[inline(always)]
    pub unsafe fn inval(self) -> ManagedBarrier<Invalidated, Kind, ID> {
        // SAFETY: the caller keeps the same rules.
        unsafe { self.inval_by(0) }
    }

    /// [`Self::inval`] by the thread with this number in the block.
    ///
    /// # Safety
    /// As for [`Self::inval`].
    #[inline(always)]
    pub unsafe fn inval_by(self, thread: u32) -> ManagedBarrier<Invalidated, Kind, ID> {
        // Unlike `sync_threads`, this form allows a warp whose other lanes go on to return.
        ptx!(volatile "barrier.sync 0;", ());
        if thread::rank_in_block() == thread {
            // SAFETY: every thread that is left has finished with the barrier.
            unsafe { mbarrier_inval(self.barrier) };
        }
        ptx!(volatile "barrier.sync 0;", ());
        ManagedBarrier { barrier: self.barrier, marks: PhantomData }
    }
}
