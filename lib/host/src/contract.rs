//! Launches whose shape has been checked against a kernel's `#[launch_contract]`.

use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use crate::__private::Kernel;
use crate::launch::Dim3;
use crate::{CudaFunction, CudaModule, DriverError, LaunchConfig};

/// The sizes of a launch along so many axes, and no others.
pub trait KernelLaunchConfig: Copy + Into<LaunchConfig> {}

macro_rules! configs {
    ($($(#[$doc:meta])* $name:ident($size:ty) |$given:pat_param| $all:expr;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub struct $name(LaunchConfig);

        impl $name {
            /// The blocks, the threads of each, and its bytes of dynamic shared memory.
            pub const fn new(grid: $size, block: $size, shared_mem_bytes: u32) -> Self {
                const fn all($given: $size) -> Dim3 {
                    $all
                }
                Self(LaunchConfig { grid_dim: all(grid), block_dim: all(block), shared_mem_bytes })
            }
        }

        impl From<$name> for LaunchConfig {
            fn from(config: $name) -> Self {
                config.0
            }
        }

        impl KernelLaunchConfig for $name {}
    )*};
}

configs! {
    /// A launch along x.
    LaunchConfig1D(u32) |x| (x, 1, 1);
    /// A launch along x and y.
    LaunchConfig2D((u32, u32)) |size| (size.0, size.1, 1);
    /// A launch along all three axes.
    LaunchConfig3D(Dim3) |size| size;
}

/// The blocks that a kernel allows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BlockRequirement {
    Exact(Dim3),
    MaxThreads(u32),
}

impl BlockRequirement {
    #[doc(hidden)]
    pub const fn exact_within(block: Dim3, max_threads: u32) -> Self {
        let threads = block.0 * block.1 * block.2;
        assert!(
            0 < threads && threads <= max_threads,
            "the contract's block is empty or past the launch bounds"
        );
        Self::Exact(block)
    }
}

/// The terms of a contract that concern a launch's shape.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LaunchContractSpec {
    kernel: &'static str,
    block: BlockRequirement,
    shared_bytes: (u32, u32),
    capability: (u32, u32),
    has_u32_coordinates: bool,
    is_cooperative: bool,
}

impl LaunchContractSpec {
    pub const fn kernel_name(&self) -> &'static str {
        self.kernel
    }

    pub const fn block(&self) -> BlockRequirement {
        self.block
    }

    fn check(
        &self,
        config: LaunchConfig,
        capability: (u32, u32),
    ) -> Result<(), LaunchContractError> {
        use LaunchContractError::*;
        let (kernel, grid, block) = (self.kernel, config.grid_dim, config.block_dim);
        let threads = count(block);
        let axes = [(grid.0, block.0), (grid.1, block.1), (grid.2, block.2)];
        let positions = axes.map(|(blocks, threads)| u64::from(blocks) * u64::from(threads));
        let ((min, max), actual) = (self.shared_bytes, config.shared_mem_bytes);
        Err(match self.block {
            BlockRequirement::Exact(required) if block != required => {
                BlockShapeMismatch { kernel, required, actual: block }
            }
            BlockRequirement::MaxThreads(max) if threads > max.into() => {
                BlockThreadsExceedContract { kernel, actual: threads, max }
            }
            _ if min == max && actual != min => {
                DynamicSharedMemoryExactMismatch { kernel, required: min, actual }
            }
            _ if !(min..=max).contains(&actual) => {
                DynamicSharedMemoryOutsideRange { kernel, min, max, actual }
            }
            _ if capability < self.capability => {
                ComputeCapabilityTooLow { kernel, required: self.capability, actual: capability }
            }
            _ => match positions
                .into_iter()
                .find(|&count| self.has_u32_coordinates && count > 1 << 32)
            {
                Some(positions) => CoordinateRangeExceedsU32 { kernel, positions },
                None => return Ok(()),
            },
        })
    }

    /// All blocks of a cooperative launch must run at once.
    fn check_residency(
        &self,
        config: LaunchConfig,
        function: &CudaFunction,
    ) -> Result<(), LaunchContractError> {
        let (blocks, threads) = (count(config.grid_dim), count(config.block_dim) as u32);
        let each =
            function.max_active_blocks_per_multiprocessor(threads, config.shared_mem_bytes)?;
        let resident_capacity =
            u64::from(each) * u64::from(function.context().multiprocessor_count()?);
        if blocks > resident_capacity {
            return Err(LaunchContractError::CooperativeGridTooLarge {
                kernel: self.kernel,
                blocks,
                resident_capacity,
            });
        }
        Ok(())
    }
}

fn count((x, y, z): Dim3) -> u64 {
    (u64::from(x) * u64::from(y)).saturating_mul(z.into())
}

/// For `#[launch_contract]`.
#[doc(hidden)]
impl LaunchContractSpec {
    pub const fn new(kernel: &'static str, block: BlockRequirement) -> Self {
        Self {
            kernel,
            block,
            shared_bytes: (0, 0),
            capability: (0, 0),
            has_u32_coordinates: false,
            is_cooperative: false,
        }
    }

    pub const fn with_dynamic_shared(self, min: u32, max: u32) -> Self {
        Self { shared_bytes: (min, max), ..self }
    }

    pub const fn with_min_compute_capability(self, major: u32, minor: u32) -> Self {
        Self { capability: (major, minor), ..self }
    }

    pub const fn with_cooperative(self) -> Self {
        Self { is_cooperative: true, ..self }
    }

    pub const fn with_u32_coordinates(self) -> Self {
        Self { has_u32_coordinates: true, ..self }
    }
}

/// The type that `#[launch_contract]` declares for a kernel `NAME`, as `__NAME_CudaKernel`.
pub trait KernelLaunchContract {
    type Config: KernelLaunchConfig;
    const SPEC: LaunchContractSpec;
}

/// A shape that keeps the contract `C`. `prepare_NAME` makes one, for any number of launches.
pub struct PreparedLaunch<C>(LaunchConfig, PhantomData<fn(C) -> C>);

#[doc(hidden)]
impl<C: KernelLaunchContract> PreparedLaunch<C> {
    pub fn new(
        module: &Arc<CudaModule>,
        kernel: &'static Kernel,
        config: C::Config,
    ) -> Result<Self, LaunchContractError> {
        let (major, minor) = module.context().compute_capability()?;
        C::SPEC.check(config.into(), (major as u32, minor as u32))?;
        let function = module.load_function(kernel.function_in(module)?.name())?;
        if C::SPEC.is_cooperative {
            C::SPEC.check_residency(config.into(), &function)?;
        }
        Ok(Self(config.into(), PhantomData))
    }

    #[inline]
    pub fn config(&self) -> LaunchConfig {
        self.0
    }
}

impl<C> Clone for PreparedLaunch<C> {
    fn clone(&self) -> Self {
        Self(self.0, PhantomData)
    }
}

impl<C> fmt::Debug for PreparedLaunch<C> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_tuple("PreparedLaunch").field(&self.0).finish()
    }
}

/// Why a launch with a contract was refused.
#[derive(Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum LaunchContractError {
    BlockShapeMismatch {
        kernel: &'static str,
        required: Dim3,
        actual: Dim3,
    },
    BlockThreadsExceedContract {
        kernel: &'static str,
        actual: u64,
        max: u32,
    },
    DynamicSharedMemoryExactMismatch {
        kernel: &'static str,
        required: u32,
        actual: u32,
    },
    DynamicSharedMemoryOutsideRange {
        kernel: &'static str,
        min: u32,
        max: u32,
        actual: u32,
    },
    ComputeCapabilityTooLow {
        kernel: &'static str,
        required: (u32, u32),
        actual: (u32, u32),
    },
    #[non_exhaustive]
    CoordinateRangeExceedsU32 {
        kernel: &'static str,
        positions: u64,
    },
    CooperativeGridTooLarge {
        kernel: &'static str,
        blocks: u64,
        resident_capacity: u64,
    },
    SizeRequirementViolated {
        kernel: &'static str,
        relation: &'static str,
        lhs: u64,
        rhs: u64,
    },
    SizeRequirementOverflow {
        kernel: &'static str,
        relation: &'static str,
    },
    /// The launch keeps the contract, but is past the GPU's limits, or failed otherwise.
    Driver(DriverError),
}

impl From<DriverError> for LaunchContractError {
    fn from(error: DriverError) -> Self {
        Self::Driver(error)
    }
}

impl fmt::Display for LaunchContractError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (kernel, need) = match self {
            Self::Driver(error) => return error.fmt(f),
            Self::BlockShapeMismatch { kernel, required, actual } => {
                (kernel, format!("blocks of {required:?}, not {actual:?}"))
            }
            Self::BlockThreadsExceedContract { kernel, actual, max } => {
                (kernel, format!("blocks of at most {max} threads, not {actual}"))
            }
            Self::DynamicSharedMemoryExactMismatch { kernel, required, actual } => {
                (kernel, format!("{required} bytes of dynamic shared memory, not {actual}"))
            }
            Self::DynamicSharedMemoryOutsideRange { kernel, min, max, actual } => (
                kernel,
                format!("from {min} to {max} bytes of dynamic shared memory, not {actual}"),
            ),
            Self::ComputeCapabilityTooLow { kernel, required: (a, b), actual: (c, d) } => {
                (kernel, format!("a GPU of compute capability {a}.{b}, not {c}.{d}"))
            }
            Self::CoordinateRangeExceedsU32 { kernel, positions } => {
                (kernel, format!("at most 2^32 threads along an axis, not {positions}"))
            }
            Self::CooperativeGridTooLarge { kernel, blocks, resident_capacity: most } => (
                kernel,
                format!(
                    "a cooperative grid that the GPU holds at once: {most} blocks, not {blocks}"
                ),
            ),
            Self::SizeRequirementViolated { kernel, relation, lhs, rhs } => (
                kernel,
                format!("the size requirement `{relation}`, whose sides are {lhs} and {rhs}"),
            ),
            Self::SizeRequirementOverflow { kernel, relation } => {
                (kernel, format!("the size requirement `{relation}`, of which a side is no u64"))
            }
        };
        write!(f, "the contract of `{kernel}` asks for {need}")
    }
}

/// The same as `Display`, since `unwrap` and `main` print this one.
impl fmt::Debug for LaunchContractError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for LaunchContractError {}
