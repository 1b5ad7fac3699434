//! Finds and opens libLLVM, once for the process.

use std::env;
use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

use super::fatal;
use crate::{Error, Result};

/// The first LLVM that reads the text which Oxide prints.
const OLDEST_VERSION: u32 = 22;

/// The last that Oxide's tests have run with.
const NEWEST_TESTED_VERSION: u32 = 23;

/// Settings that LLVM takes only as a command line, each against a time that grows with the square of
/// a function's checks. `instcombine` would sink a chain of ops past them one block at a time.
const SETTINGS: [&CStr; 3] =
    [c"oxide", c"-instcombine-code-sinking=false", c"-constraint-elimination-max-rows=64"];

/// The toolchain of the rustc whose bitcode is to be read.
static SYSROOT_IN_USE: OnceLock<PathBuf> = OnceLock::new();

/// The names under which a system's package manager installs it.
const SYSTEM_NAMES: [&str; 4] =
    ["libLLVM.so.23.1", "libLLVM-23.so", "libLLVM.so.22.1", "libLLVM-22.so"];

/// The libLLVM that this process uses.
#[derive(Debug)]
pub struct Library {
    handle: libloading::Library,
    path: PathBuf,
    version: (u32, u32, u32),
}

impl Library {
    /// Loads the library on the first call.
    ///
    /// `OXIDE_LLVM` names the file or its folder. Without it, the first usable copy is taken from
    /// the toolchain of the rustc in use, the one that built this program, and the system.
    pub fn get() -> Result<&'static Self> {
        static LIBRARY: OnceLock<Result<Library>> = OnceLock::new();
        LIBRARY.get_or_init(find).as_ref().map_err(Clone::clone)
    }

    /// Says which rustc is in use, before the first [`Self::get`]. Only its LLVM, or a newer one,
    /// can read its bitcode.
    #[doc(hidden)]
    pub fn prefer_sysroot(sysroot: &Path) {
        SYSROOT_IN_USE.get_or_init(|| sysroot.to_owned());
    }

    /// Whether Oxide's tests have run with this version.
    #[doc(hidden)]
    pub fn is_tested(&self) -> bool {
        self.version.0 <= NEWEST_TESTED_VERSION
    }

    /// The file that was loaded.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Its major, minor and patch version.
    pub fn version(&self) -> (u32, u32, u32) {
        self.version
    }

    pub(crate) fn symbol(&self, name: &str) -> Option<usize> {
        // SAFETY: only the symbol's address is taken.
        unsafe { self.handle.get::<*const c_void>(name) }.ok().map(|symbol| *symbol as usize)
    }

    fn open(path: PathBuf) -> std::result::Result<Self, String> {
        // SAFETY: the user's toolchain, or the user, vouches for this file and its initialisers.
        let handle = unsafe { libloading::Library::new(path.as_os_str()) }.map_err(|error| {
            std::error::Error::source(&error).map_or(error.to_string(), ToString::to_string)
        })?;
        let mut library = Self { handle, path, version: (0, 0, 0) };
        let (mut major, mut minor, mut patch) = (0, 0, 0);
        // SAFETY: these are the signatures in llvm-c.
        unsafe {
            type GetVersion = unsafe extern "C" fn(*mut c_uint, *mut c_uint, *mut c_uint);
            type Install = unsafe extern "C" fn(fatal::Handler);
            type Parse = unsafe extern "C" fn(c_int, *const *const c_char, *const c_char);
            let not_llvm = |_| format!("{} is not libLLVM", library.path.display());
            let get_version = library.handle.get::<GetVersion>("LLVMGetVersion");
            get_version.map_err(not_llvm)?(&mut major, &mut minor, &mut patch);
            if major < OLDEST_VERSION {
                return Err(format!("{} is LLVM {major}", library.path.display()));
            }
            let install = library.handle.get::<Install>("LLVMInstallFatalErrorHandler");
            install.map_err(not_llvm)?(fatal::on_fatal_error);
            let parse = library.handle.get::<Parse>("LLVMParseCommandLineOptions");
            let settings = SETTINGS.map(CStr::as_ptr);
            parse.map_err(not_llvm)?(settings.len() as c_int, settings.as_ptr(), c"".as_ptr());
        }
        library.version = (major, minor, patch);
        log::info!("loaded LLVM {major}.{minor}.{patch} from {}", library.path.display());
        Ok(library)
    }
}

/// The address of a function of the C API. One that is missing ends the step that needs it.
pub(crate) fn resolve(name: &str) -> usize {
    match Library::get() {
        Ok(library) => library.symbol(name).unwrap_or_else(|| {
            fatal::fail(format!("{} does not export {name}", library.path.display()))
        }),
        Err(error) => fatal::fail(error.to_string()),
    }
}

fn find() -> Result<Library> {
    if let Some(path) = env::var_os("OXIDE_LLVM").filter(|path| !path.is_empty()) {
        let path = PathBuf::from(path);
        let file = library_in(&path).or_else(|| library_in(&path.join("lib"))).unwrap_or(path);
        return Library::open(file).map_err(|why| {
            Error::Library(format!("OXIDE_LLVM must name libLLVM {OLDEST_VERSION} or later: {why}"))
        });
    }
    let of_sysroot = |sysroot: PathBuf| library_in(&sysroot.join("lib"));
    let of_build = of_sysroot(env!("OXIDE_BUILD_SYSROOT").into());
    let in_use = SYSROOT_IN_USE
        .get()
        .cloned()
        .or_else(|| env::var_os("RUSTC").and_then(|_| sysroot_of_rustc()));
    // The math library is bitcode of the build's LLVM, which an older one cannot read.
    let is_new_enough =
        |path: &PathBuf| of_build.as_ref().is_none_or(|own| path.file_name() >= own.file_name());
    let in_use = in_use.and_then(of_sysroot).filter(is_new_enough);
    let on_path = std::iter::once_with(sysroot_of_rustc).flatten().filter_map(of_sysroot);
    let mut rejected = String::new();
    for path in in_use.into_iter().chain(of_build.clone()).chain(on_path) {
        match Library::open(path) {
            Ok(library) => return Ok(library),
            Err(why) => rejected = format!(" ({why})"),
        }
    }
    SYSTEM_NAMES.iter().find_map(|name| Library::open(name.into()).ok()).ok_or_else(|| {
        Error::Library(format!(
            "found no libLLVM {OLDEST_VERSION} or later{rejected}: install Rust 1.95 or later \
             with rustup, or set OXIDE_LLVM to the library's path"
        ))
    })
}

fn sysroot_of_rustc() -> Option<PathBuf> {
    let rustc = env::var_os("RUSTC").unwrap_or_else(|| "rustc".into());
    let output = Command::new(rustc).arg("--print=sysroot").output().ok()?;
    output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim().into())
}

/// The newest libLLVM in `folder`. Rust's `libLLVM-22-*.so` is a linker script, and is passed over.
fn library_in(folder: &Path) -> Option<PathBuf> {
    let is_library = |name: &str| name.starts_with("libLLVM.so") || name == "libLLVM.dylib";
    let entries = folder.read_dir().ok()?.flatten();
    entries
        .filter(|entry| entry.file_name().to_str().is_some_and(is_library))
        .map(|e| e.path())
        .max()
}
