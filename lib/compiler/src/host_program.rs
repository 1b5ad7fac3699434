//! From a program with a host's side and a device's to a function for the CPU, and kernels for any device.

use oxide_cli::{Error, Result};
use oxide_ir::Attr;
use oxide_llvm::ptx;
use oxide_passes::llvm_ir::{copy_module, name_of};
use oxide_passes::offload::{self, ENTRY, LAUNCHED, RESULTS};
use oxide_passes::quoted;
use oxide_runtime::{Gpu, HostProgram, Kernel};

use crate::Compilation;

impl Compilation<'_> {
    /// Runs `offload` on an MLIR program that has no kernel yet.
    pub fn offload_if_needed(&mut self, arch: ptx::Arch) -> Result<()> {
        match offload::is_all_host_code(&self.module.ir, self.module.root) {
            true => self.run_named(if arch.number() < 80 {
                "offload{no-tensor-cores}"
            } else {
                "offload"
            }),
            false => Ok(()),
        }
    }

    /// Compiles a function for the CPU, and the kernels that the program launches for `gpu`, or else for the CPU too.
    pub fn host_program(
        &mut self,
        name: &str,
        gpu: Option<Gpu>,
        options: &ptx::Options,
    ) -> Result<HostProgram> {
        if let Some(gpu) = &gpu {
            self.offload_if_needed(crate::architecture_of(gpu)?)?;
        }
        let (ir, root) = (&self.module.ir, self.module.root);
        let (has_entry, uses_gpu) =
            (offload::needs_entry(ir, root, name), offload::uses_gpu(ir, root));
        if gpu.is_some() && !uses_gpu && !offload::is_all_host_code(ir, root) {
            return Err(Error::input(
                "the program launches nothing itself: name a --kernel, or use --device=cpu",
            ));
        }
        if has_entry || uses_gpu {
            self.run_named("one-shot-bufferize,gpu-kernel-outlining")?;
        }
        let device = uses_gpu.then(|| copy_module(&self.module));
        if has_entry {
            self.run_named(&format!("add-entry-point{{function={}}}", quoted(name)))?;
        }
        if uses_gpu {
            self.run_named("gpu-to-llvm")?;
        }
        let results = self
            .listed(RESULTS)
            .into_iter()
            .map(str::parse)
            .collect::<std::result::Result<_, _>>()?;
        let launched = self.listed(LAUNCHED);
        let kernels = match device.filter(|_| !launched.is_empty()) {
            Some(device) => {
                self.with(device, |device| device.kernels(&launched, gpu.as_ref(), options))?
            }
            None => Vec::new(),
        };
        self.lower()?;
        let mut function = self.cpu_function(if has_entry { ENTRY } else { name })?;
        function.rename(name);
        Ok(HostProgram { function, kernels: kernels.into(), gpu, results })
    }

    fn listed(&self, attribute: &str) -> Vec<&'static str> {
        let list = self.module.root.attr(&self.module.ir, attribute).and_then(Attr::as_array);
        list.unwrap_or_default().iter().filter_map(|name| name.as_str()).collect()
    }

    fn kernels(
        &mut self,
        names: &[&str],
        gpu: Option<&Gpu>,
        options: &ptx::Options,
    ) -> Result<Vec<Kernel>> {
        self.lower()?;
        let Some(gpu) = gpu else {
            let compile =
                |name: &&str| self.with(copy_module(&self.module), |one| one.cpu_kernel(name));
            return names.iter().map(compile).collect();
        };
        let mut options = options.clone();
        options.arch = self.architecture_on(gpu)?;
        options.lineinfo |= gpu.is_virtual();
        self.finish_gpu_pipeline(&options, None)?;
        let entry = |name: &&str| {
            let kernel = self.kernel(name)?;
            Ok((name_of(&self.module.ir, kernel), self.signature(kernel)?))
        };
        let entries = names.iter().map(entry).collect::<Result<Vec<_>>>()?;
        // SAFETY: each signature was checked against the function that its entry was made from.
        Ok(unsafe { gpu.load_all(&self.emit_ptx(options.arch)?, entries) }?)
    }
}
