//! What code compiled for the CPU and this runtime agree on. It is for `oxide-llvm` alone, and may
//! change in any release.

use std::any::Any;
use std::ffi::c_void;

pub use super::faults::rescue_crashes;
pub use super::hooks::hook_addresses;
use crate::{Dim3, Kernel, Location, Signature};

/// The special registers of the thread that a worker is running. `__oxide_registers()` points here.
#[repr(C)]
pub struct Registers {
    pub thread: Dim3,
    pub block_size: Dim3,
    pub block: Dim3,
    pub grid_size: Dim3,
    pub dynamic_shared_bytes: u32,
    /// Counted down by each atomic or volatile read. At 0 the thread calls `__oxide_yield`.
    pub patience: u32,
    /// Non-zero once other coroutines have taken over the threads after this one.
    pub alone: u32,
    /// The block's static shared memory, and then its dynamic.
    pub shared: *mut u8,
}

/// Runs the current thread and, unless it is `alone` by then, the rest of its block, in order. It
/// takes a pointer to each parameter, and then one to room for a result.
pub type Entry = unsafe extern "C" fn(*const *mut c_void);

/// The words that a lane hands to a warp operation, and gets its results in.
pub type WarpWords = [u32; 24];

pub struct Code {
    pub entry: Entry,
    /// Indexed by the number that a hook is passed.
    pub sites: Vec<Site>,
    /// Where dynamic shared memory starts.
    pub static_shared_bytes: usize,
    pub shared_alignment: usize,
    /// Whether a thread can stop for another.
    pub cooperative: bool,
    pub is_kernel: bool,
    /// Whether several threads run at once, so that a signal cannot be put down to one.
    pub is_vectorised: bool,
    /// Keeps the machine code in memory.
    pub owner: Box<dyn Any + Send + Sync>,
}

/// A place in the program that calls a hook.
pub struct Site {
    pub location: Option<Location>,
    /// What is there, for messages. Lanes meet at warp operations of the same name.
    pub name: String,
    pub operation: Operation,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Operation {
    /// `__oxide_stop`, as a panic.
    Trap,
    /// `__oxide_stop`, for what the CPU cannot run.
    Unsupported,
    /// `__oxide_barrier`. At an aligned one, all threads must be at the same site.
    Barrier { aligned: bool, waits: bool },
    /// `__oxide_warp`.
    Warp(WarpOperation),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum WarpOperation {
    /// From `[value, source lane]` to `[its value]`.
    Shuffle,
    /// From `[predicate]` to `[lanes where it holds, all lanes]`.
    Ballot,
    /// From `[low, high]` to `[lanes with the same, all lanes]`.
    Match,
    /// To `[lanes that are here]`, without waiting for any.
    ActiveMask,
    Reduce(Reduction),
    /// `mma.sync.m16n8k{depth}`, from fragments of A, B and C to one of D.
    Mma {
        depth: usize,
        types: MmaTypes,
    },
    /// `wmma.mma.m16n16k16`. Lane `l` holds row `l % 16` of A, that column of B, and elements
    /// `8 * l..8 * l + 8` of C and D in row-major order.
    Wmma,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum MmaTypes {
    F16IntoF32,
    Bf16IntoF32,
    F16IntoF16,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reduction {
    Add,
    Min,
    Max,
    UnsignedMin,
    UnsignedMax,
    And,
    Or,
    Xor,
}

impl Code {
    /// # Safety
    /// The code keeps this module's rules, and takes the parameters that `signature` describes.
    pub unsafe fn into_kernel(self, signature: Signature) -> Kernel {
        Kernel { signature, code: crate::kernel::Code::Cpu(self) }
    }
}
