//! Launches on the CPU runner.

use std::time::Duration;

use oxide_simt::abi::Code;

use crate::arguments::Bound;
use crate::{Error, Launch, Result};

pub(crate) fn launch(
    code: &Code,
    launch: &Launch,
    arguments: &Bound,
    result: &mut [u8; 16],
) -> Result<Duration> {
    let addresses: Vec<_> =
        arguments.buffers.iter().map(|(buffer, _)| buffer.pages.start() as u64).collect();
    arguments.with_pointers(&addresses, result, |params| {
        let launch = oxide_simt::Launch {
            grid: launch.grid.for_scheduler(),
            block: launch.block.for_scheduler(),
            cluster: None,
            shared_bytes: launch.shared_bytes,
            cores: launch.cores,
            params,
            gpu: None,
        };
        // SAFETY: the arguments fit the kernel's signature, which was checked against the code.
        unsafe { oxide_simt::run(code, &launch) }.map_err(Error::from_fault)
    })
}
