//! What a launch consists of.

use std::ffi::c_void;
use std::fmt;
use std::num::NonZeroUsize;
use std::time::Duration;

use crate::Heap;

/// An extent or an index in x, y and z.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(transparent)]
pub struct Dim3(pub [u32; 3]);

impl Dim3 {
    pub fn volume(self) -> u64 {
        self.0.iter().fold(1, |volume, &size| volume.saturating_mul(size.into()))
    }

    /// The index with this number, where x varies fastest.
    pub(crate) fn index_of(self, number: u64) -> Self {
        let [x, y, _] = self.0.map(u64::from);
        if number < x {
            return Self([number as u32, 0, 0]);
        }
        Self([number % x, number / x % y, number / x / y].map(|index| index as u32))
    }

    pub(crate) fn number_of(self, Self([x, y, z]): Self) -> u32 {
        (z * self.0[1] + y) * self.0[0] + x
    }

    pub(crate) fn zip(self, other: Self, combine: impl Fn(u32, u32) -> u32) -> Self {
        Self(std::array::from_fn(|axis| combine(self.0[axis], other.0[axis])))
    }
}

impl fmt::Display for Dim3 {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [x, y, z] = self.0;
        write!(f, "({x}, {y}, {z})")
    }
}

/// A launch that is within CUDA's limits.
pub struct Launch<'a> {
    /// In blocks.
    pub grid: Dim3,
    pub block: Dim3,
    /// The blocks of a cluster, which divide the grid.
    pub cluster: Option<Dim3>,
    /// For a cooperative launch, the address of the memory that a grid's barrier uses.
    pub workspace: Option<u64>,
    /// Each block's dynamic shared memory.
    pub shared_bytes: u32,
    /// All of them, if this is `None`.
    pub cores: Option<NonZeroUsize>,
    /// What the code's [`Entry`](crate::abi::Entry) takes.
    pub params: &'a [*mut c_void],
    /// Those of them that may point to a buffer.
    pub pointers: &'a [Pointer],
    /// With this the launch follows the hardware's rules, and without it the CPU runner's.
    pub gpu: Option<VirtualGpu<'a>>,
}

// SAFETY: the parameters are only read, and what kernels do with buffers is their own affair.
unsafe impl Sync for Launch<'_> {}

/// A parameter's value, for the sanitiser to name its buffer by.
pub struct Pointer {
    pub name: String,
    pub address: u64,
    /// The buffer's size, unless it is device memory, whose sizes are known.
    pub host_bytes: Option<usize>,
}

/// What only the virtual GPU gives a launch.
#[derive(Clone, Copy)]
pub struct VirtualGpu<'a> {
    /// Each thread's `.local` memory, which is also its stack.
    pub local_bytes: u32,
    /// The address of the packed parameters, in device memory.
    pub params: u64,
    pub heap: &'a Heap,
    /// How long all threads may poll memory that does not change, before that is a deadlock.
    pub spin_limit: Duration,
}

impl Launch<'_> {
    pub(crate) fn cluster_size(&self) -> Dim3 {
        self.cluster.unwrap_or(Dim3([1; 3]))
    }

    /// The grid, in clusters.
    pub(crate) fn clusters(&self) -> Dim3 {
        self.cluster.map_or(self.grid, |size| self.grid.zip(size, |blocks, size| blocks / size))
    }

    /// The index in the grid of a cluster's block.
    pub(crate) fn block_index(&self, cluster: u64, rank: u32) -> Dim3 {
        let Some(size) = self.cluster else { return self.grid.index_of(cluster) };
        let first = self.clusters().index_of(cluster).zip(size, |index, size| index * size);
        first.zip(size.index_of(rank.into()), |first, within| first + within)
    }

    pub(crate) fn is_cooperative(&self) -> bool {
        self.workspace.is_some()
    }
}
