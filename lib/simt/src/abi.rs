//! What compiled code and the scheduler agree on.

use std::ffi::c_void;

pub use crate::access::{Access, Scope};
pub use crate::hooks::hook_addresses;
use crate::{Dim3, FloatOp, Location, UnitOp};

/// An address in the shared space is this many of the generic address's low bits.
pub const SHARED_ADDRESS_BITS: u32 = 28;
/// Above this many of those bits stands the block's rank in its cluster.
pub const BLOCK_WINDOW_BITS: u32 = 24;
/// How many an H100 has.
pub const MULTIPROCESSORS: u32 = 132;

/// The state of the thread that a worker is running. `__oxide_registers()` points here.
#[derive(Default)]
#[repr(C)]
pub struct Registers {
    pub thread: ThreadRegisters,
    pub block: BlockRegisters,
    pub launch: LaunchRegisters,
    /// Non-zero once other coroutines have taken over the threads after this one.
    pub alone: u32,
    /// Made non-zero by an atomic or volatile read that finds another value than it did before.
    pub news: u32,
    /// One more than the site of the latest access that a guard page may stop.
    pub access: u32,
}

/// What is saved when a thread stops.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct ThreadRegisters {
    pub index: Dim3,
    /// Counted down by each atomic or volatile read. At 0 the thread calls `__oxide_yield`.
    pub patience: u32,
    /// What such reads last found, by their sites modulo 4.
    pub seen: [u32; 4],
    /// The generic address of the thread's `.local` memory.
    pub local: u64,
    /// How much of that is in use.
    pub local_top: u32,
    /// In sanitised code, the site of the user's latest call. It stands for a library's accesses.
    pub caller: u32,
    /// The carry flag of inline PTX.
    pub carry: u8,
}

#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct BlockRegisters {
    pub index: Dim3,
    pub cluster: Dim3,
    pub index_in_cluster: Dim3,
    pub rank: u32,
    pub multiprocessor: u32,
    /// The generic address of the block's static shared memory. The dynamic follows it.
    pub shared: u64,
}

#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct LaunchRegisters {
    pub block_size: Dim3,
    pub grid_size: Dim3,
    pub cluster_size: Dim3,
    /// The grid, in clusters.
    pub clusters: Dim3,
    pub cluster_blocks: u32,
    pub is_explicit_cluster: u32,
    pub dynamic_shared_bytes: u32,
    /// Static and dynamic together, rounded up.
    pub shared_bytes: u32,
    pub local_bytes: u32,
    /// `%envreg0` and so on.
    pub environment: [u32; 32],
    /// Counts the process's launches.
    pub grid_id: u64,
    /// The generic address of the packed parameters.
    pub params: u64,
}

/// Runs the current thread and, unless it is `alone` by then, the rest of its block, in order. It
/// takes a pointer to each parameter, and then one to room for a result.
pub type Entry = unsafe extern "C" fn(*const *mut c_void);

pub struct Code {
    pub entry: Entry,
    /// The same for several threads at once, so that a signal cannot be put down to one. It calls
    /// `__oxide_leave_vectors` ahead of a thread that needs `entry`.
    pub vector_entry: Option<Entry>,
    /// Indexed by the number that a hook is passed.
    pub sites: Vec<Site>,
    /// Where dynamic shared memory starts.
    pub static_shared_bytes: usize,
    pub shared_alignment: usize,
    pub shared_variables: Vec<SharedVariable>,
    pub has_dynamic_shared: bool,
    /// Whether a thread can stop for another.
    pub may_wait: bool,
    pub is_kernel: bool,
    /// Whether it calls the hooks that the sanitiser needs, and those of the profiler.
    pub is_sanitized: bool,
    pub is_profiled: bool,
    /// Those of `entry` and `vector_entry`.
    pub machine_code: Vec<Box<dyn MachineCode>>,
}

/// Keeps compiled code in memory, and knows its lines.
pub trait MachineCode: Send + Sync {
    /// A signal's handler may call this.
    fn contains(&self, address: usize) -> bool;
    fn locate(&self, address: usize) -> Option<Location>;
}

pub struct SharedVariable {
    pub name: String,
    pub offset: usize,
    pub bytes: usize,
}

/// A place in the program that calls a hook.
pub struct Site {
    pub location: Option<Location>,
    /// The place in the PTX, if `location` is what a `.loc` there says.
    pub in_ptx: Option<Location>,
    /// What is there, for messages. Lanes meet at warp operations of the same name.
    pub name: String,
    pub operation: Operation,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Operation {
    /// `__oxide_stop`, as a panic.
    Trap,
    /// `__oxide_stop`, for what the CPU cannot run.
    Unsupported,
    /// `__oxide_stop`, with the value that failed the check.
    Failed(Check),
    /// A load or store, which sets [`Registers::access`] or calls `__oxide_access`.
    Access,
    /// `__oxide_access` or `__oxide_fence`, for one that releases.
    Release,
    /// `__oxide_step`.
    Step(Step),
    /// `__oxide_yield`.
    Poll,
    /// `__oxide_barrier`. At an aligned one, threads must be at the same site.
    Barrier {
        aligned: bool,
        waits: bool,
        is_counted: bool,
    },
    /// `__oxide_compute`.
    Float(FloatOp),
    /// This and the rest are `__oxide_request`.
    Warp(WarpOperation),
    Unit(UnitOp),
    ClusterArrive {
        is_relaxed: bool,
    },
    ClusterWait,
    Exit,
    /// From `[bytes]` to `[address]`.
    Malloc,
    /// Of `[address]`.
    Free,
    /// Of `[condition, file, line, function]`.
    Assert,
}

/// What a thread tells the profiler as it goes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Step {
    /// It is about to run this many.
    Instructions(u32),
    /// It has entered a function, or is about to return from one.
    Enter,
    Leave,
}

/// What compiled code tests for itself.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Check {
    /// That an address is in the space of this name, and a multiple of this.
    Address(&'static str, u64),
    Stack,
    Callee,
    BranchIndex,
    NoReturn,
    Accumulator,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum WarpOperation {
    /// From `[value, source lane]` to `[its value]`.
    Shuffle,
    /// From `[predicate]` to `[lanes where it holds, all lanes]`.
    Ballot,
    /// The same, and it alone orders memory.
    Barrier,
    /// From `[value]` to `[lanes with the same, all lanes]`.
    Match,
    /// To `[lanes that are here]`, without waiting for any.
    ActiveMask,
    Reduce(Reduction),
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

impl Operation {
    /// What a call of the function `ptx.{name}` does.
    pub fn of_runtime_call(name: &str) -> Option<Self> {
        let Some(check) = name.strip_prefix("fault.") else {
            return match name {
                "access" => Some(Self::Access),
                "malloc" => Some(Self::Malloc),
                "free" => Some(Self::Free),
                _ => name.parse().map(Self::Float).or_else(|_| name.parse().map(Self::Unit)).ok(),
            };
        };
        let spaces = ["generic", "global", "shared", "shared::cluster", "const", "local", "param"];
        Some(Self::Failed(match check {
            "stack" => Check::Stack,
            "callee" => Check::Callee,
            "branch_index" => Check::BranchIndex,
            "noreturn" => Check::NoReturn,
            "accumulator" => Check::Accumulator,
            _ => {
                let (space, align) = check.split_once('.')?;
                Check::Address(spaces.into_iter().find(|name| *name == space)?, align.parse().ok()?)
            }
        }))
    }
}
