//! The shape of a launch, within CUDA's limits on every device.

use std::fmt;
use std::num::NonZeroUsize;
use std::str::FromStr;

use crate::{Error, Result};

const MAX_GRID: Dim3 = Dim3([i32::MAX as u32, 65_535, 65_535]);
const MAX_BLOCK: Dim3 = Dim3([1024, 1024, 64]);
const MAX_THREADS_IN_BLOCK: u64 = 1024;
const MAX_BLOCKS_IN_CLUSTER: u64 = 8;
const MAX_THREADS_LOG2: u32 = 40;
const MAX_SHARED_BYTES: u32 = 227 << 10;
const MAX_STACK_BYTES: u32 = 512 << 10;

/// An extent or an index in x, y and z. Dimensions that are left out are 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct Dim3(pub [u32; 3]);

impl Dim3 {
    pub(crate) fn for_scheduler(self) -> oxide_simt::Dim3 {
        oxide_simt::Dim3(self.0)
    }

    pub(crate) fn volume(self) -> u64 {
        self.for_scheduler().volume()
    }
}

impl From<u32> for Dim3 {
    fn from(x: u32) -> Self {
        Self([x, 1, 1])
    }
}

impl From<[u32; 2]> for Dim3 {
    fn from([x, y]: [u32; 2]) -> Self {
        Self([x, y, 1])
    }
}

impl From<[u32; 3]> for Dim3 {
    fn from(sizes: [u32; 3]) -> Self {
        Self(sizes)
    }
}

/// Reads `X`, `X,Y` or `X,Y,Z`.
impl FromStr for Dim3 {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text
            .split(',')
            .map(|size| size.trim().parse().ok())
            .collect::<Option<Vec<u32>>>()
            .as_deref()
        {
            Some(&[x]) => Ok(x.into()),
            Some(&[x, y]) => Ok([x, y].into()),
            Some(&[x, y, z]) => Ok([x, y, z].into()),
            _ => {
                Err(Error::Usage("expected X, X,Y or X,Y,Z, each a whole number below 2^32".into()))
            }
        }
    }
}

impl fmt::Display for Dim3 {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.for_scheduler().fmt(f)
    }
}

/// A grid of blocks of threads. The default is one thread.
#[derive(Clone, Copy, Debug)]
pub struct Launch {
    pub(crate) grid: Dim3,
    pub(crate) block: Dim3,
    pub(crate) cluster: Option<Dim3>,
    pub(crate) is_cooperative: bool,
    pub(crate) shared_bytes: u32,
    pub(crate) stack_bytes: Option<u32>,
    pub(crate) cores: Option<NonZeroUsize>,
}

impl Launch {
    /// Fails past CUDA's limits, or past 2^40 threads.
    pub fn new(grid: impl Into<Dim3>, block: impl Into<Dim3>) -> Result<Self> {
        let (grid, block) = (grid.into(), block.into());
        for (what, sizes, max) in [("grid", grid, MAX_GRID), ("block", block, MAX_BLOCK)] {
            if sizes.0.iter().zip(max.0).any(|(size, max)| !(1..=max).contains(size)) {
                return Err(Error::Usage(format!(
                    "a {what} is from (1, 1, 1) to {max}, not {sizes}"
                )));
            }
        }
        let threads = block.volume();
        if threads > MAX_THREADS_IN_BLOCK {
            return Err(Error::Usage(format!(
                "a block has at most {MAX_THREADS_IN_BLOCK} threads, not {threads}"
            )));
        }
        if grid.volume().saturating_mul(threads) > 1 << MAX_THREADS_LOG2 {
            return Err(Error::Usage(format!("a launch has at most 2^{MAX_THREADS_LOG2} threads")));
        }
        Ok(Self { grid, block, ..Self::default() })
    }

    /// The fewest blocks of `block` threads, along x, that give each of `elements` a thread.
    pub fn covering(elements: usize, block: u32) -> Result<Self> {
        let blocks = elements.div_ceil(block.max(1) as usize).max(1);
        Self::new(u32::try_from(blocks).unwrap_or(u32::MAX), block)
    }

    /// Groups the blocks into clusters of this size, which must divide the grid's and hold at most 8.
    pub fn with_cluster(self, cluster: impl Into<Dim3>) -> Result<Self> {
        let (cluster, grid) = (cluster.into(), self.grid);
        if !(1..=MAX_BLOCKS_IN_CLUSTER).contains(&cluster.volume()) {
            return Err(Error::Usage(format!(
                "a cluster has from 1 to {MAX_BLOCKS_IN_CLUSTER} blocks, not {cluster}"
            )));
        }
        if grid.0.iter().zip(cluster.0).any(|(blocks, size)| blocks % size != 0) {
            return Err(Error::Usage(format!(
                "clusters of {cluster} do not divide the grid {grid}"
            )));
        }
        Ok(Self { cluster: Some(cluster), ..self })
    }

    /// Runs all blocks at once, as a barrier across the grid needs. The launch fails if the device
    /// cannot hold them.
    pub fn cooperative(self) -> Self {
        Self { is_cooperative: true, ..self }
    }

    /// Gives each block this much dynamic shared memory, at most 227 KiB.
    pub fn with_shared_bytes(self, shared_bytes: u32) -> Result<Self> {
        if shared_bytes > MAX_SHARED_BYTES {
            return Err(Error::Usage(format!(
                "a block has at most {MAX_SHARED_BYTES} bytes of dynamic shared memory"
            )));
        }
        Ok(Self { shared_bytes, ..self })
    }

    /// On a GPU, gives each thread this much stack, at most 512 KiB. Otherwise a kernel that may
    /// recurse gets 16 KiB.
    pub fn with_stack_bytes(self, stack_bytes: u32) -> Result<Self> {
        if stack_bytes > MAX_STACK_BYTES {
            return Err(Error::Usage(format!(
                "a thread has at most {MAX_STACK_BYTES} bytes of stack"
            )));
        }
        Ok(Self { stack_bytes: Some(stack_bytes), ..self })
    }

    /// On the CPU, spreads the blocks over this many cores and not over all.
    pub fn with_cores(self, cores: NonZeroUsize) -> Self {
        Self { cores: Some(cores), ..self }
    }
}

impl Default for Launch {
    fn default() -> Self {
        Self {
            grid: 1.into(),
            block: 1.into(),
            cluster: None,
            is_cooperative: false,
            shared_bytes: 0,
            stack_bytes: None,
            cores: None,
        }
    }
}
