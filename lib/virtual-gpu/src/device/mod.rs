//! A loaded PTX module, and the way from one of its kernels to code that the scheduler runs.
//!
//! Loading raises the text and gives the variables their memory. A kernel is compiled at its first
//! launch: the functions that it reaches are copied, given the hardware's address spaces, stack and
//! function pointers, and handed to the JIT. Those steps are no passes of `oxide-opt`, since they
//! put addresses of this process in the code.

mod accesses;
mod addresses;
mod call_graph;
mod emitter;
mod executable;
mod frames;
mod layout;
mod lower;
mod variables;

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use call_graph::CallGraph;
pub(crate) use executable::{Executable, Launch};
use layout::Layout;
use oxide_ptx::{Entry, RESERVED_SHARED, space};
use oxide_simt::Settings;
use oxide_simt::abi::SharedVariable;
pub(crate) use variables::Variable;
use variables::Variables;

pub(crate) enum LoadError {
    /// One line, which starts with the place.
    Invalid(String),
    OutOfMemory,
}

pub(crate) struct Module {
    name: String,
    text: Arc<str>,
    raised: Mutex<oxide_ir::Module>,
    graph: CallGraph,
    variables: Variables,
    kernels: Vec<Kernel>,
    target: u32,
}

pub(crate) struct Kernel {
    pub(crate) entry: Entry,
    pub(crate) static_shared_bytes: usize,
    /// The stack that its deepest chain of calls takes, without recursion.
    pub(crate) local_bytes: usize,
    compiled: OnceLock<Result<Arc<Executable>, String>>,
}

impl Module {
    /// Messages call the text `name`.
    pub(crate) fn load(name: &str, text: &str) -> Result<Self, LoadError> {
        let ptx = oxide_ptx::read(name, text);
        let ptx = ptx.map_err(|error| LoadError::Invalid(error.to_string()))?;
        let graph = CallGraph::new(&ptx.module, &ptx.variables);
        let variables = Variables::new(ptx.variables, &graph).ok_or(LoadError::OutOfMemory)?;
        let kernel = |entry: Entry| {
            let reach = graph.reach(&entry.name);
            let is_reserved = |it: &&oxide_ptx::Variable| {
                it.name == RESERVED_SHARED && reach.variables.contains(RESERVED_SHARED)
            };
            // The system's part of shared memory does not count against a kernel.
            let reserved = variables.declared.iter().find(is_reserved).map_or(0, |it| it.size);
            Kernel {
                static_shared_bytes: shared_layout(&variables, &reach, false).bytes - reserved,
                local_bytes: reach.stack_bytes,
                compiled: OnceLock::new(),
                entry,
            }
        };
        Ok(Self {
            name: name.into(),
            text: text.into(),
            kernels: ptx.entries.into_iter().map(kernel).collect(),
            raised: Mutex::new(ptx.module),
            graph,
            variables,
            target: ptx.target,
        })
    }

    pub(crate) fn kernels(&self) -> &[Kernel] {
        &self.kernels
    }

    /// The `.global` and `.const` variables.
    pub(crate) fn variables(&self) -> &[Variable] {
        &self.variables.in_device_memory
    }

    pub(crate) fn target(&self) -> u32 {
        self.target
    }

    pub(crate) fn const_bytes(&self) -> usize {
        self.variables.constant_bank.clone().count()
    }

    /// Compiles a kernel, the first time that it is asked for.
    pub(crate) fn compile(&self, kernel: usize) -> Result<Arc<Executable>, String> {
        let kernel = &self.kernels[kernel];
        kernel.compiled.get_or_init(|| self.compile_anew(kernel).map(Arc::new)).clone()
    }

    fn compile_anew(&self, kernel: &Kernel) -> Result<Executable, String> {
        let name = &kernel.entry.name;
        log::info!("compiling `{name}` for the virtual GPU");
        let reach = self.graph.reach(name);
        let shared = shared_layout(&self.variables, &reach, Settings::get().sanitize);
        let target = lower::Target {
            entry: &kernel.entry,
            graph: &self.graph,
            reach: &reach,
            variables: &self.variables,
            shared: &shared,
        };
        let lowered = lower::lowered_copy(
            &self.raised.lock().unwrap_or_else(PoisonError::into_inner),
            &target,
        );
        let mut code = lowered
            .and_then(|mut module| oxide_llvm::cpu::compile_for_virtual_gpu(&mut module, name))
            .map_err(|error| error.to_string())?;
        (code.static_shared_bytes, code.shared_alignment) = (shared.bytes, shared.alignment);
        for variable in &self.variables.declared {
            let Some(&offset) = shared.offsets.get(&variable.name) else { continue };
            let (name, bytes) = (variable.name.clone(), variable.size);
            code.has_dynamic_shared |= variable.is_dynamic;
            code.shared_variables.extend((bytes > 0).then_some(SharedVariable {
                name,
                offset,
                bytes,
            }));
        }
        Ok(Executable::new(code, kernel, &self.name, self.text.clone()))
    }
}

/// A kernel's shared variables, with the dynamic ones at the end of the rest.
fn shared_layout(variables: &Variables, reach: &call_graph::Reach, has_gaps: bool) -> Layout {
    // Dynamic memory that is alone starts as aligned as a swizzle needs, which Triton counts on.
    let mut layout = Layout::aligned_to(1024);
    let used = || {
        let is_used = |it: &&oxide_ptx::Variable| reach.variables.contains(it.name.as_str());
        variables.declared.iter().filter(|it| it.space == space::SHARED).filter(is_used)
    };
    let dynamic = || used().filter(|variable| variable.is_dynamic);
    let (total, has_dynamic) = (used().map(|it| it.size).sum(), dynamic().next().is_some());
    for variable in used().filter(|variable| !variable.is_dynamic) {
        let room = has_gaps.then(|| oxide_simt::with_shared_gap(variable.size, total, has_dynamic));
        layout.add(&variable.name, room.unwrap_or(variable.size), variable.align);
    }
    let align = dynamic().map(|variable| variable.align).fold(16, usize::max);
    dynamic().for_each(|variable| layout.add(&variable.name, 0, align));
    layout
}
