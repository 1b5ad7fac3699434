//! Modules: PTX that the driver has compiled for a context.

use std::ffi::{CString, c_void};
use std::path::Path;
use std::sync::Arc;
use std::{fs, ptr};

use crate::driver::text_in;
use crate::error::{DriverError, Result};
pub use crate::function::CudaFunction;
use crate::sys::*;
use crate::{CudaContext, image, memory};

const LOG_BYTES: usize = 16 << 10;

/// Kernels and their variables, in a context. Dropping it waits for the context's work.
#[derive(Debug)]
pub struct CudaModule {
    raw: CUmodule,
    context: Arc<CudaContext>,
    pub(crate) functions: crate::__private::Functions,
}

// SAFETY: see `CudaContext`.
unsafe impl Send for CudaModule {}
// SAFETY: see `CudaContext`.
unsafe impl Sync for CudaModule {}

impl CudaContext {
    /// Loads PTX. An error has the JIT's log.
    pub fn load_module_from_ptx_src(self: &Arc<Self>, ptx_src: &str) -> Result<Arc<CudaModule>> {
        let ptx = ptx_src.trim_end_matches('\0');
        if ptx.contains('\0') {
            return Err(DriverError::invalid("PTX cannot hold a NUL".into()));
        }
        self.load_module_from_image(ptx.as_bytes())
    }

    /// Loads PTX, or a cubin or fatbin whose contents the driver trusts.
    pub fn load_module_from_image(self: &Arc<Self>, image: &[u8]) -> Result<Arc<CudaModule>> {
        if !image::is_whole(image) {
            let text = "the cubin or fatbin is cut short".into();
            return Err(DriverError::new(cudaError_enum_CUDA_ERROR_INVALID_IMAGE, text));
        }
        // A binary image must be aligned, and text must end with a NUL.
        let mut words = vec![0u64; image.len() / 8 + 1];
        let start = words.as_mut_ptr().cast::<u8>();
        let (mut raw, mut log) = (ptr::null_mut(), vec![0u8; LOG_BYTES]);
        let mut options = [
            CUjit_option_enum_CU_JIT_ERROR_LOG_BUFFER,
            CUjit_option_enum_CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES,
        ];
        let mut values = [log.as_mut_ptr().cast(), LOG_BYTES as *mut c_void];
        let (options, values) = (options.as_mut_ptr(), values.as_mut_ptr());
        // SAFETY: the image fits in `words`, and the two options describe `log`.
        let result = unsafe {
            start.copy_from_nonoverlapping(image.as_ptr(), image.len());
            self.bind()?.cuModuleLoadDataEx(&mut raw, start.cast(), 2, options, values)
        };
        result.map(|()| self.adopt(raw)).map_err(|error| {
            let advice =
                self.compute_capability().ok().and_then(|gpu| image::wrong_target(image, gpu));
            error.note(text_in(&log).trim_end()).note(&advice.unwrap_or_default())
        })
    }

    /// Loads a file of PTX, a cubin or a fatbin. The virtual GPU's reports then have its name.
    pub fn load_module_from_file(self: &Arc<Self>, filename: &str) -> Result<Arc<CudaModule>> {
        self.load_module_from_path(Path::new(filename))
    }

    #[doc(hidden)]
    pub fn load_module_from_path(self: &Arc<Self>, path: &Path) -> Result<Arc<CudaModule>> {
        let (name, mut raw) = (c_string(path.as_os_str().as_encoded_bytes())?, ptr::null_mut());
        // SAFETY: the name is a C string, and the pointer is to a local.
        let Err(error) = (unsafe { self.bind()?.cuModuleLoad(&mut raw, name.as_ptr()) }) else {
            return Ok(self.adopt(raw));
        };
        let file = path.display();
        match fs::read(path) {
            Err(reason) => Err(error.note(&format!("cannot read {file}: {reason}"))),
            // It has printed the reason.
            Ok(_) if self.is_virtual() => Err(error),
            // Only a load from memory gives a log.
            Ok(image) => self
                .load_module_from_image(&image)
                .map_err(|error| error.note(&format!("the file is {file}"))),
        }
    }

    fn adopt(self: &Arc<Self>, raw: CUmodule) -> Arc<CudaModule> {
        Arc::new(CudaModule { raw, context: self.clone(), functions: Default::default() })
    }
}

impl CudaModule {
    #[inline]
    pub fn context(&self) -> &Arc<CudaContext> {
        &self.context
    }

    /// # Safety
    /// The caller neither unloads the handle nor uses it after the module is dropped.
    pub unsafe fn cu_module(&self) -> CUmodule {
        self.raw
    }

    /// The kernel with this name in the PTX.
    pub fn load_function(self: &Arc<Self>, fn_name: &str) -> Result<CudaFunction> {
        let (name, mut raw) = (c_string(fn_name.as_bytes())?, ptr::null_mut());
        // SAFETY: the module is alive, the name is a C string, and the pointer is to a local.
        unsafe { self.context.bind()?.cuModuleGetFunction(&mut raw, self.raw, name.as_ptr()) }
            .map_err(|error| note_missing(error, "kernel", fn_name, ".entry"))?;
        Ok(CudaFunction::new(raw, self.clone(), fn_name))
    }

    /// The address and the bytes of a global or constant variable.
    pub fn get_global(self: &Arc<Self>, name: &str) -> Result<(CUdeviceptr, usize)> {
        let (symbol, driver) = (c_string(name.as_bytes())?, self.context.bind()?);
        let (mut address, mut bytes) = (0, 0);
        // SAFETY: the module is alive, the name is a C string, and the pointers are to locals.
        unsafe { driver.cuModuleGetGlobal_v2(&mut address, &mut bytes, self.raw, symbol.as_ptr()) }
            .map_err(|error| note_missing(error, "variable", name, ".global` or `.const"))?;
        Ok((address, bytes))
    }

    /// Writes to a variable of this module, and waits until every stream can see that.
    ///
    /// # Safety
    /// Both addresses have `num_bytes` bytes.
    pub unsafe fn copy_bytes_to_device_global_sync(
        self: &Arc<Self>,
        dptr: CUdeviceptr,
        src: *const u8,
        num_bytes: usize,
    ) -> Result {
        self.context.bind_to_thread()?;
        // SAFETY: the caller's promise.
        unsafe { memory::memcpy_htod_sync(dptr, src, num_bytes) }?;
        self.context.default_stream().synchronize()
    }
}

impl Drop for CudaModule {
    fn drop(&mut self) {
        // SAFETY: `self` owns the module, its functions are gone, and its kernels have ended.
        self.context.free_when_idle(&|driver| unsafe { driver.cuModuleUnload(self.raw) });
    }
}

fn note_missing(error: DriverError, kind: &str, name: &str, directive: &str) -> DriverError {
    if error.0 != cudaError_enum_CUDA_ERROR_NOT_FOUND {
        return error;
    }
    error.note(&format!(
        "the module has no {kind} `{name}`: use a name that its PTX declares with `{directive}`"
    ))
}

fn c_string(name: &[u8]) -> Result<CString> {
    CString::new(name).map_err(|_| DriverError::invalid("a name cannot hold a NUL".into()))
}
