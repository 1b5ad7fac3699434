//! Runs a compiled kernel.

use std::ffi::c_void;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use oxide_parser::Source;
use oxide_simt::abi::Code;
use oxide_simt::{Allocation, Dim3, Fault, FaultKind, Heap, Pointer, Settings, VirtualGpu};

use super::Kernel;
use crate::profile::Profile;

/// The most that a GPU gives a thread.
const MAX_LOCAL_BYTES: usize = 512 << 10;
/// The widest access, which must not straddle the end of a thread's memory.
const ACCESS_BYTES: usize = 32;
/// What CUDA's cooperative groups keep for a grid's barrier.
const WORKSPACE_BYTES: usize = 256;
const MAX_QUOTED_CHARS: usize = 200;

static SPIN_LIMIT: LazyLock<Option<Duration>> = LazyLock::new(|| {
    let seconds = std::env::var("OXIDE_DEADLOCK_SECONDS").unwrap_or("10".into());
    Duration::try_from_secs_f64(seconds.parse().ok()?).ok()
});

/// A launch that the driver has validated.
pub(crate) struct Launch {
    /// In blocks.
    pub(crate) grid: Dim3,
    pub(crate) block: Dim3,
    pub(crate) cluster: Option<Dim3>,
    pub(crate) shared_bytes: u32,
    pub(crate) cooperative: bool,
    /// The context's `CU_LIMIT_STACK_SIZE`.
    pub(crate) stack_bytes: usize,
    pub(crate) heap: Arc<Heap>,
    /// Each parameter at its offset.
    pub(crate) params: Vec<u8>,
}

pub(crate) struct Executable {
    code: Code,
    entry: oxide_ptx::Entry,
    local_bytes: usize,
    /// The module's PTX, for reports to quote.
    text: Arc<str>,
    /// For the sanitiser: the offset and the name of each parameter that could be a pointer.
    pointers: Vec<(usize, String)>,
    profile: Option<Arc<Profile>>,
}

impl Executable {
    /// Messages call the module's `text` `file`.
    pub(super) fn new(code: Code, kernel: &Kernel, file: &str, text: Arc<str>) -> Self {
        let entry = kernel.entry.clone();
        let source_name = |name: &str| {
            let (_, rest) =
                text.rsplit_once(&format!("{}{name} ", oxide_ptx::PARAMETER_COMMENT))?;
            rest.lines().next()
        };
        let params = entry.params.iter().filter(|param| code.is_sanitized && param.size == 8);
        let pointers = params
            .map(|it| (it.offset, source_name(&it.name).unwrap_or(&it.name).into()))
            .collect();
        let profile = (code.is_profiled).then(|| {
            Profile::new(&entry.name, Source::new(file, &*text), kernel.static_shared_bytes)
        });
        Self { code, entry, local_bytes: kernel.local_bytes, text, pointers, profile }
    }

    /// Runs the kernel to its end. What it prints goes to standard output.
    pub(crate) fn run(&self, launch: &Launch) -> Result<(), Fault> {
        let refuse = |why: &str| Fault {
            kind: FaultKind::Resources,
            report: format!("error: cannot launch `{}`: {why}", self.entry.name),
            location: None,
        };
        let spin_limit = SPIN_LIMIT.ok_or_else(|| refuse("OXIDE_DEADLOCK_SECONDS is no number"))?;
        // As a driver does, this gives a kernel the stack that it is known to need.
        let limit = if self.entry.may_recurse { launch.stack_bytes } else { 0 };
        let local_bytes = self.local_bytes.max(limit).next_multiple_of(ACCESS_BYTES);
        if local_bytes > MAX_LOCAL_BYTES {
            return Err(refuse(&format!(
                "a thread needs {local_bytes} bytes of stack, over 512 KiB"
            )));
        }

        // The entry reads a pointer's worth of even the shortest array.
        let param_bytes = launch.params.len().next_multiple_of(WORKSPACE_BYTES);
        let memory = Allocation::zeroed(param_bytes + WORKSPACE_BYTES);
        let memory = memory.ok_or_else(|| refuse("no memory for its parameters"))?;
        let start = memory.address() as *mut u8;
        // SAFETY: the allocation is new, and longer than the parameters.
        unsafe { start.copy_from(launch.params.as_ptr(), launch.params.len()) };
        let offsets = self.entry.params.iter().map(|param| param.offset).chain([0]);
        let params: Vec<*mut c_void> = offsets.map(|at| start.wrapping_add(at).cast()).collect();

        let pointer = |(offset, name): &(usize, String)| {
            let address = u64::from_le_bytes(*launch.params[*offset..].first_chunk()?);
            Some(Pointer { name: name.clone(), address, host_bytes: None })
        };
        let pointers = Vec::from_iter(self.pointers.iter().filter_map(pointer));

        let scheduled = oxide_simt::Launch {
            grid: launch.grid,
            block: launch.block,
            cluster: launch.cluster,
            workspace: launch.cooperative.then(|| memory.address() + param_bytes as u64),
            shared_bytes: launch.shared_bytes,
            cores: None,
            params: &params,
            pointers: &pointers,
            gpu: Some(VirtualGpu {
                local_bytes: local_bytes as u32,
                params: memory.address(),
                heap: &launch.heap,
                spin_limit,
            }),
        };
        // SAFETY: the code was compiled from this entry, and checks its own accesses.
        let finished = unsafe { oxide_simt::run(&self.code, &scheduled) };
        let counts = finished.map_err(|fault| self.explain(fault))?.counts;
        let (Some(profile), Some(output)) = (&self.profile, &Settings::get().profile) else {
            return Ok(());
        };
        profile.add(launch, &self.code.sites, &counts, output).map_err(|error| Fault {
            kind: FaultKind::Output,
            report: format!("error: {error}"),
            location: None,
        })
    }

    /// Adds the kernel's name, and the text of the line, since the PTX may be in no file.
    fn explain(&self, mut fault: Fault) -> Fault {
        fault.report += &format!("\n  in the kernel `{}`", self.entry.name);
        let line =
            fault.location.as_ref().and_then(|at| self.text.lines().nth(at.line as usize - 1));
        if let Some(line) = line {
            let words: Vec<_> = line
                .split(|c: char| c.is_whitespace() || c.is_control())
                .filter(|it| !it.is_empty())
                .collect();
            fault.report += ", at: ";
            fault.report.extend(words.join(" ").chars().take(MAX_QUOTED_CHARS));
        }
        fault
    }
}
