//! Runs a function on the CPU that allocates on a device and launches kernels there.
//!
//! The pass `gpu-to-llvm` makes such a function call the hooks below. Each takes a list of 64-bit words, and
//! gives zero if it succeeds. A memref in the host's own memory is copied to a GPU for the one launch that it is passed to.

use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

use crate::arguments::Bound;
use crate::host_memory::DeviceMemory;
use crate::{
    Argument, Buffer, Element, Error, Finished, Gpu, Kernel, Launch, ParamKind, Result, Signature,
};

/// A function for the CPU, with all that its hooks need.
pub struct HostProgram {
    pub function: Kernel,
    /// By the numbers that its launches give.
    pub kernels: Arc<[Kernel]>,
    pub gpu: Option<Gpu>,
    /// The element of each result that it hands over.
    pub results: Vec<Element>,
}

struct Session {
    kernels: Arc<[Kernel]>,
    memory: DeviceMemory,
    launch: Launch,
    elements: Vec<Element>,
    results: Vec<Buffer>,
    failure: Option<Error>,
}

/// Compiled code has no way to say which program it is, so one runs at a time.
static RUNNING: Mutex<()> = Mutex::new(());
static SESSION: Mutex<Option<Session>> = Mutex::new(None);

impl HostProgram {
    /// Gives the results that were handed over too. Its kernels get the cores and the stack of `launch`.
    pub fn run<'a>(
        &self,
        launch: &Launch,
        arguments: impl IntoIterator<Item = Argument<'a>>,
    ) -> Result<(Finished, Vec<Buffer>)> {
        let (kernels, elements) = (Arc::clone(&self.kernels), self.results.clone());
        let _running = RUNNING.lock().unwrap_or_else(PoisonError::into_inner);
        let session = || SESSION.lock().unwrap_or_else(PoisonError::into_inner);
        let memory = DeviceMemory::new(self.gpu.clone());
        *session() = Some(Session {
            kernels,
            memory,
            launch: *launch,
            elements,
            results: Vec::new(),
            failure: None,
        });
        let finished = self.function.launch(launch, arguments);
        let Session { results, failure, .. } =
            session().take().expect("nothing else takes the session");
        failure.map_or(finished, Err).map(|finished| (finished, results))
    }
}

macro_rules! hooks {
    ($($name:ident)*) => {
        /// The name and the address of each function that `gpu-to-llvm` and `add-entry-point` call, or MLIR's passes.
        pub fn host_hooks() -> Vec<(&'static str, usize)> {
            [$({
                unsafe extern "C" fn hook(words: *mut u64) -> i32 {
                    // SAFETY: those passes give each hook the words that its method reads.
                    serve(words, |session, words| unsafe { session.$name(words) })
                }
                (concat!("__oxide_host_", stringify!($name)), hook as *const () as usize)
            }),*].into_iter().chain(crate::mlir_runtime::functions()).collect()
        }
    };
}

hooks!(alloc free copy fill launch result);

/// The caller is a thread of the scheduler, which cannot start a grid of its own. So another thread does the work.
fn serve(words: *mut u64, work: impl FnOnce(&mut Session, Words) -> Result<()> + Send) -> i32 {
    let words = Words(words as usize);
    let succeeds = || {
        let mut session = SESSION.lock().unwrap_or_else(PoisonError::into_inner);
        let session = session.as_mut()?;
        session.failure = session.memory.bind().and_then(|()| work(session, words)).err();
        session.failure.is_none().then_some(())
    };
    i32::from(!std::thread::scope(|scope| matches!(scope.spawn(succeeds).join(), Ok(Some(())))))
}

/// The address of a hook's list.
struct Words(usize);

impl Words {
    /// # Safety
    /// The list has that many more words.
    unsafe fn take<'a>(&mut self, count: usize) -> &'a mut [u64] {
        let start = self.0;
        self.0 += 8 * count;
        // SAFETY: the caller's promise. No word is given out twice.
        unsafe { std::slice::from_raw_parts_mut(start as *mut u64, count) }
    }
}

/// Each method is safe if it gets the words that its comment lists, and if the addresses among them are valid.
impl Session {
    /// The bytes, which the address replaces, and whether the host may use them.
    unsafe fn alloc(&mut self, mut words: Words) -> Result<()> {
        // SAFETY: see above.
        let words = unsafe { words.take(2) };
        words[0] = self.memory.allocate(words[0], words[1] != 0)?;
        Ok(())
    }

    /// The address.
    unsafe fn free(&mut self, mut words: Words) -> Result<()> {
        // SAFETY: see above.
        self.memory.free(unsafe { words.take(1) }[0])
    }

    /// The target, the source, the number of elements and the size of one.
    unsafe fn copy(&mut self, mut words: Words) -> Result<()> {
        // SAFETY: see above.
        unsafe {
            let words = words.take(4);
            self.memory.copy(words[0], words[1], (words[2] * words[3]) as usize)
        }
    }

    /// The target, the value, the number of elements and the size of one.
    unsafe fn fill(&mut self, mut words: Words) -> Result<()> {
        // SAFETY: see above.
        unsafe {
            let words = words.take(4);
            let bytes = words[1].to_le_bytes()[..words[3] as usize].repeat(words[2] as usize);
            self.memory.copy(words[0], bytes.as_ptr() as u64, bytes.len())
        }
    }

    /// The address of the elements, the rank, and each size.
    unsafe fn result(&mut self, mut words: Words) -> Result<()> {
        // SAFETY: see above. The buffer has as many bytes as are copied.
        unsafe {
            let head = words.take(2);
            let shape: Vec<usize> =
                words.take(head[1] as usize).iter().map(|&size| size as usize).collect();
            let mut buffer = Buffer::zeros(self.elements[self.results.len()], &shape)?;
            self.memory.copy(buffer.pages.start() as u64, head[0], buffer.as_bytes().len())?;
            if buffer.element() == Element::Bool {
                buffer.pages.bytes_mut().iter_mut().for_each(|byte| *byte &= 1);
            }
            self.results.push(buffer);
        }
        Ok(())
    }

    /// The kernel's number, the grid, the block, the cluster or zeros, the shared bytes, and the kernel's parameters.
    unsafe fn launch(&mut self, mut words: Words) -> Result<()> {
        // SAFETY: see above.
        let head = unsafe { words.take(11) };
        let kernel = &self.kernels[head[0] as usize];
        let in_kernel = |error| match error {
            Error::Usage(why) => Error::Resources(format!(
                "cannot launch `{}`: {why}",
                kernel.signature.name.escape_debug()
            )),
            other => other,
        };
        let Some(launch) = shape(head, &self.launch).map_err(in_kernel)? else { return Ok(()) };
        // SAFETY: see above.
        let params = unsafe { words.take(kernel.signature.machine_sizes().len()) };
        let mut outside = memrefs(&kernel.signature, params);
        let all = joined(&outside);
        outside.retain(|(_, span)| !self.memory.is_reachable(span.start));
        // SAFETY: these are the elements of the program's own memrefs.
        let loans = joined(&outside)
            .into_iter()
            .map(|span| unsafe { self.memory.lend(span) })
            .collect::<Result<Vec<_>>>()?;
        for (at, span) in outside {
            let loan = loans
                .iter()
                .find(|loan| loan.host.contains(&span.start))
                .expect("each span is lent");
            params[at..at + 2].iter_mut().for_each(|pointer| {
                *pointer = pointer.wrapping_sub(loan.host.start).wrapping_add(loan.copy)
            });
        }
        oxide_simt::flush_c_output();
        kernel
            .launch_bound(&launch, Bound::of_words(&kernel.signature, params, all))
            .map_err(in_kernel)?;
        loans.into_iter().try_for_each(|loan| self.memory.take_back(loan))
    }
}

/// `None` for a grid with no blocks.
fn shape(head: &[u64], like: &Launch) -> Result<Option<Launch>> {
    let number = |at: usize| u32::try_from(head[at]).unwrap_or(u32::MAX);
    let [grid, block, cluster] = [1, 4, 7].map(|first| [0, 1, 2].map(|axis| number(first + axis)));
    if grid.contains(&0) {
        return Ok(None);
    }
    let launch =
        Launch { stack_bytes: like.stack_bytes, cores: like.cores, ..Launch::new(grid, block)? };
    let launch = if cluster == [0; 3] { launch } else { launch.with_cluster(cluster)? };
    launch.with_shared_bytes(number(10)).map(Some)
}

/// For each memref among a kernel's parameters that is not empty, where its descriptor starts, and the addresses of its elements.
fn memrefs(signature: &Signature, params: &[u64]) -> Vec<(usize, Range<u64>)> {
    let (mut found, mut at) = (Vec::new(), 0);
    for param in &signature.params {
        let ParamKind::Memref { shape, .. } = &param.kind else {
            at += 1;
            continue;
        };
        let (sizes, strides) = params[at + 3..][..2 * shape.len()].split_at(shape.len());
        let reaches = sizes
            .iter()
            .zip(strides)
            .map(|(&size, &stride)| (size as i64 - 1).wrapping_mul(stride as i64));
        let (low, high) =
            reaches.fold((0, 1), |(low, high), reach| (low + reach.min(0), high + reach.max(0)));
        let address = |element: i64| {
            params[at + 1]
                .wrapping_add_signed((params[at + 2] as i64 + element) * param.size as i64)
        };
        found.extend((!sizes.contains(&0)).then(|| (at, address(low)..address(high))));
        at += 3 + 2 * shape.len();
    }
    found
}

/// The addresses of those memrefs, with one range for any that overlap.
fn joined(memrefs: &[(usize, Range<u64>)]) -> Vec<Range<u64>> {
    let mut spans: Vec<_> = memrefs.iter().map(|(_, span)| span.clone()).collect();
    spans.sort_by_key(|span| span.start);
    spans.dedup_by(|later, earlier| {
        let overlaps = later.start < earlier.end;
        earlier.end = if overlaps { earlier.end.max(later.end) } else { earlier.end };
        overlaps
    });
    spans
}
