//! A compiled kernel, ready to launch on the device that it was made for.

use std::time::Duration;

use oxide_simt::abi;

use crate::arguments::Bound;
use crate::{Argument, Dim3, Error, Launch, Result, Scalar, Signature, cpu, cuda};

/// A kernel for the CPU or for a GPU. Its statics keep their values from one launch to the next.
pub struct Kernel {
    pub(crate) signature: Signature,
    pub(crate) code: Code,
}

pub(crate) enum Code {
    Cpu(abi::Code),
    Cuda(cuda::Function),
}

/// What a launch gives besides its buffers.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Finished {
    /// How long the kernel ran, without compiling and copying.
    pub elapsed: Duration,
    /// The result of a function that is not a kernel.
    pub result: Option<Scalar>,
}

impl Kernel {
    /// # Safety
    /// The code keeps the scheduler's rules, and takes the parameters that `signature` describes.
    #[doc(hidden)]
    pub unsafe fn on_cpu(code: abi::Code, signature: Signature) -> Self {
        Self { signature, code: Code::Cpu(code) }
    }

    /// Gives it another name in messages.
    #[doc(hidden)]
    pub fn rename(&mut self, name: &str) {
        self.signature.name = name.into();
    }

    /// What the kernel takes.
    pub fn signature(&self) -> &Signature {
        &self.signature
    }

    /// Runs the kernel to its end. What it prints goes to standard output.
    ///
    /// Arguments are checked, but the kernel's own `unsafe` code is trusted, as a dependency's is.
    pub fn launch<'a>(
        &self,
        launch: &Launch,
        arguments: impl IntoIterator<Item = Argument<'a>>,
    ) -> Result<Finished> {
        self.launch_bound(launch, Bound::new(&self.signature, arguments.into_iter().collect())?)
    }

    pub(crate) fn launch_bound(&self, launch: &Launch, bound: Bound) -> Result<Finished> {
        let (name, threads) = (self.signature.name.escape_debug(), launch.block.volume());
        if let Some(max) = self.signature.max_threads.filter(|&max| threads > max.into()) {
            return Err(Error::Usage(format!(
                "the launch bounds of `{name}` allow {max} threads in a block, not {threads}"
            )));
        }
        let launch = &match (self.signature.cluster.map(Dim3), launch.cluster) {
            (Some(own), Some(asked)) if own != asked => {
                return Err(Error::Usage(format!("`{name}` needs clusters of {own}, not {asked}")));
            }
            (Some(own), _) => launch.with_cluster(own)?,
            (None, _) => *launch,
        };
        log::info!("launching `{name}` with grid {} and block {}", launch.grid, launch.block);
        let mut result = [0; 16];
        let elapsed = match &self.code {
            Code::Cpu(code) => cpu::launch(code, launch, &bound, &mut result)?,
            Code::Cuda(function) => function.launch(launch, &bound, &self.signature)?,
        };
        Ok(Finished {
            elapsed,
            result: self.signature.result.map(|element| Scalar::read(element, &result)),
        })
    }
}
