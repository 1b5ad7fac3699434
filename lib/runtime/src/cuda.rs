//! The one launch path for hardware and the virtual GPU: the CUDA driver API, through `oxide_host`.

use std::ffi::c_void;
use std::path::Path;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use oxide_host::{
    CudaContext, CudaFunction, CudaModule, DeviceBuffer, DriverError,
    launch_kernel_cooperative_on_stream, launch_kernel_ex_cooperative_on_stream,
    launch_kernel_ex_on_stream, launch_kernel_on_stream, memory, sys,
};

use crate::arguments::Bound;
use crate::kernel::Code;
use crate::{Error, Kernel, Launch, Result, Signature};

/// The stack of a kernel that may recurse. An H100 sets aside 4 GiB for this much.
const GENEROUS_STACK_BYTES: u32 = 16 << 10;

/// A GPU, with its primary context.
#[derive(Clone)]
pub struct Gpu {
    context: Arc<CudaContext>,
    /// The kernel whose failure left the context unusable.
    failed: Arc<OnceLock<String>>,
}

impl Gpu {
    /// Opens the GPU with this number, from 0. Fails if there is no driver or no such GPU.
    pub fn open(ordinal: u16) -> Result<Self> {
        if !CudaContext::has_driver() {
            return Err(Error::Cuda(
                "found no CUDA driver (libcuda.so.1): install NVIDIA's driver, or run on the CPU"
                    .into(),
            ));
        }
        CudaContext::new(ordinal.into()).map(Self::new).map_err(failure)
    }

    /// # Safety
    /// `lookup` gives functions that keep the driver API's contracts.
    #[doc(hidden)]
    pub unsafe fn open_virtual(lookup: fn(&str) -> Option<*const c_void>) -> Result<Self> {
        // SAFETY: the caller's promise.
        unsafe { CudaContext::new_virtual(lookup) }.map(Self::new).map_err(failure)
    }

    #[doc(hidden)]
    pub fn is_virtual(&self) -> bool {
        self.context.is_virtual()
    }

    fn new(context: Arc<CudaContext>) -> Self {
        Self { context, failed: Arc::default() }
    }

    /// The product's name.
    pub fn name(&self) -> Result<String> {
        self.context.device_name().map_err(failure)
    }

    /// Its major and minor compute capability.
    pub fn compute_capability(&self) -> Result<(u32, u32)> {
        let (major, minor) = self.context.compute_capability().map_err(failure)?;
        Ok((major as u32, minor as u32))
    }

    /// Loads the entry named `symbol` of a PTX module.
    ///
    /// # Safety
    /// `signature` describes that entry's parameters, since the driver reads as many as it has.
    pub unsafe fn load(&self, ptx: &str, symbol: &str, signature: Signature) -> Result<Kernel> {
        // SAFETY: the caller's promise.
        Ok(unsafe { self.load_all(ptx, vec![(symbol, signature)]) }?.remove(0))
    }

    /// [`Self::load`] for several entries of one module.
    ///
    /// # Safety
    /// As for that.
    #[doc(hidden)]
    pub unsafe fn load_all(
        &self,
        ptx: &str,
        entries: Vec<(&str, Signature)>,
    ) -> Result<Vec<Kernel>> {
        if ptx.contains('\0') || entries.iter().any(|(symbol, _)| symbol.contains('\0')) {
            return Err(Error::Usage("PTX cannot hold a NUL".into()));
        }
        let module = self.for_work()?.load_module_from_ptx_src(ptx).map_err(failure)?;
        entries
            .into_iter()
            .map(|(symbol, signature)| self.kernel_in(&module, symbol, signature))
            .collect()
    }

    /// [`Self::load`] for a file, whose name the virtual GPU's reports then have.
    ///
    /// # Safety
    /// As for that.
    #[doc(hidden)]
    pub unsafe fn load_file(&self, path: &Path, signature: Signature) -> Result<Kernel> {
        let module = self.for_work()?.load_module_from_path(path).map_err(failure)?;
        self.kernel_in(&module, &signature.name.clone(), signature)
    }

    fn kernel_in(
        &self,
        module: &Arc<CudaModule>,
        name: &str,
        signature: Signature,
    ) -> Result<Kernel> {
        let function = module.load_function(name).map_err(failure)?;
        function.prepare(0).map_err(failure)?;
        Ok(Kernel { signature, code: Code::Cuda(Function { function, gpu: self.clone() }) })
    }

    /// CUDA repeats a kernel's error for every later call, which would blame the wrong kernel.
    pub(crate) fn for_work(&self) -> Result<&Arc<CudaContext>> {
        match self.failed.get() {
            Some(name) => Err(Error::Cuda(format!(
                "an earlier launch, of `{name}`, failed, and CUDA cannot use the GPU again until it is reopened"
            ))),
            None => Ok(&self.context),
        }
    }
}

/// `oxide_host`'s advice is for programs that `cargo oxide` runs, so it is left out.
pub(crate) fn failure(error: DriverError) -> Error {
    let text = error.summary();
    if !error.is_trap() {
        return Error::Cuda(text);
    }
    if error.0 == sys::cudaError_enum_CUDA_ERROR_ASSERT {
        return Error::Panic(text);
    }
    let advice = "run it on the CPU, or with --panic=message, to see the line and the message";
    Error::Panic(format!("the kernel trapped, as it does when it panics: {advice}\n  {text}"))
}

pub(crate) struct Function {
    function: CudaFunction,
    gpu: Gpu,
}

impl Function {
    pub(crate) fn launch(
        &self,
        launch: &Launch,
        arguments: &Bound,
        signature: &Signature,
    ) -> Result<Duration> {
        self.run(self.gpu.for_work()?, launch, arguments, signature).map_err(failure)
    }

    /// Copies the buffers in, runs the kernel between two events, and copies the writable ones out.
    fn run(
        &self,
        context: &Arc<CudaContext>,
        launch: &Launch,
        arguments: &Bound,
        signature: &Signature,
    ) -> std::result::Result<Duration, DriverError> {
        self.function.prepare(launch.shared_bytes)?;
        if let Some(bytes) =
            launch.stack_bytes.or(signature.may_recurse.then_some(GENEROUS_STACK_BYTES))
        {
            context.set_stack_size(bytes as usize)?;
        }
        let copies =
            arguments.buffers.iter().map(|(buffer, _)| copy_in(context, buffer.as_bytes()));
        let copies = copies.collect::<std::result::Result<Vec<_>, _>>()?;
        let addresses: Vec<_> = copies.iter().map(DeviceBuffer::cu_deviceptr).collect();

        let (stream, timed) =
            (context.default_stream(), Some(sys::CUevent_flags_enum_CU_EVENT_DEFAULT));
        let (end, start) = (context.new_event(timed)?, stream.record_event(timed)?);
        let (grid, block) = (launch.grid.0.into(), launch.block.0.into());
        // SAFETY: the arguments are bound to the kernel's signature, and its buffers are the copies.
        arguments.with_pointers(&addresses, &mut [0; 16], |params| unsafe {
            let (function, shared) = (&self.function, launch.shared_bytes);
            match (launch.cluster.map(|size| size.0.into()), launch.is_cooperative) {
                (None, false) => {
                    launch_kernel_on_stream(function, grid, block, shared, &stream, params)
                }
                (None, true) => launch_kernel_cooperative_on_stream(
                    function, grid, block, shared, &stream, params,
                ),
                (Some(cluster), false) => launch_kernel_ex_on_stream(
                    function, grid, block, shared, cluster, &stream, params,
                ),
                (Some(cluster), true) => launch_kernel_ex_cooperative_on_stream(
                    function, grid, block, shared, cluster, &stream, params,
                ),
            }
        })?;
        // A kernel that has failed by now fails the first call too.
        end.record(&stream)
            .and_then(|()| context.synchronize())
            .inspect_err(|_| _ = self.gpu.failed.set(signature.name.escape_debug().to_string()))?;
        let milliseconds = start.elapsed_ms(&end)?;
        oxide_simt::flush_c_output();

        for ((buffer, writable), address) in arguments.buffers.iter().zip(addresses) {
            if *writable {
                let (to, len) = (buffer.pages.start(), buffer.as_bytes().len());
                // SAFETY: the copy is as long as the buffer, which the launch borrows alone.
                unsafe { memory::memcpy_dtoh_sync(to, address, len) }?;
            }
        }
        Ok(Duration::try_from_secs_f32(milliseconds / 1e3).unwrap_or_default())
    }
}

fn copy_in(
    context: &Arc<CudaContext>,
    bytes: &[u8],
) -> std::result::Result<DeviceBuffer<u8>, DriverError> {
    context.bind_to_thread()?;
    // An empty slice gets an allocation too, which the virtual GPU's reports can name.
    let len = bytes.len().max(1);
    // SAFETY: the context is current, and the buffer owns a new allocation with room for the bytes.
    unsafe {
        let copy = DeviceBuffer::from_raw_parts(memory::malloc_sync(len)?, len, context.clone());
        memory::memcpy_htod_sync(copy.cu_deviceptr(), bytes.as_ptr(), bytes.len())?;
        Ok(copy)
    }
}
