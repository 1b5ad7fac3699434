//! Launches on the CPU runner.

use std::time::Duration;

use oxide_simt::Pointer;
use oxide_simt::abi::{Code, MULTIPROCESSORS};

use crate::arguments::Bound;
use crate::{Dim3, Error, Launch, Result};

/// As many as the virtual GPU holds at once.
const MAX_COOPERATIVE_THREADS: u64 = MULTIPROCESSORS as u64 * 2048;

pub(crate) fn launch(
    code: &Code,
    launch: &Launch,
    arguments: &Bound,
    result: &mut [u8; 16],
) -> Result<Duration> {
    let threads = launch.grid.volume() * launch.block.volume();
    if launch.is_cooperative && threads > MAX_COOPERATIVE_THREADS {
        return Err(Error::Usage(format!(
            "a cooperative launch has at most {MAX_COOPERATIVE_THREADS} threads, not {threads}"
        )));
    }
    // Its size, and the counter of the grid's barrier.
    let mut workspace = [0u32; 2];
    let addresses: Vec<_> =
        arguments.buffers.iter().map(|(buffer, _)| buffer.pages.start() as u64).collect();
    let pointer = |name: &str, address, bytes| Pointer {
        name: name.into(),
        address,
        host_bytes: Some(bytes),
    };
    let buffers = arguments.buffers.iter().zip(&arguments.names).zip(&addresses);
    let mut pointers =
        Vec::from_iter(buffers.map(|((it, name), &at)| pointer(name, at, it.0.as_bytes().len())));
    let spans = arguments.spans.iter();
    pointers.extend(spans.map(|it| pointer("memref", it.start, (it.end - it.start) as usize)));
    let workspace = launch.is_cooperative.then_some(workspace.as_mut_ptr() as u64);
    pointers.extend(workspace.map(|address| pointer("the grid's barrier", address, 8)));
    arguments.with_pointers(&addresses, result, |params| {
        let launch = oxide_simt::Launch {
            grid: launch.grid.for_scheduler(),
            block: launch.block.for_scheduler(),
            cluster: launch.cluster.map(Dim3::for_scheduler),
            workspace,
            shared_bytes: launch.shared_bytes,
            cores: launch.cores,
            params,
            pointers: &pointers,
            gpu: None,
        };
        // SAFETY: the arguments fit the kernel's signature, which was checked against the code.
        unsafe { oxide_simt::run(code, &launch) }.map(|it| it.elapsed).map_err(Error::from_fault)
    })
}
