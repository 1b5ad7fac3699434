//! Finds NVIDIA's math library in a CUDA toolkit, if there is one.

use std::env;
use std::path::PathBuf;

const IN_TOOLKIT: [&str; 2] = ["nvvm/libdevice/libdevice.10.bc", "libdevice/libdevice.10.bc"];
const USUAL_TOOLKITS: [&str; 4] =
    ["/usr/local/cuda", "/opt/cuda", "/usr/lib/cuda", "/usr/lib/nvidia-cuda-toolkit"];

/// The path of `libdevice.10.bc`.
///
/// `OXIDE_LIBDEVICE` names the file, or is `none`. Without it the toolkit is sought in `CUDA_HOME`
/// and `CUDA_PATH`, around the `nvcc` on `PATH`, and where it is usually installed.
pub fn find_libdevice() -> Option<PathBuf> {
    if let Some(path) = env::var_os("OXIDE_LIBDEVICE").filter(|path| !path.is_empty()) {
        return (path != "none").then(|| path.into());
    }
    let named = ["CUDA_HOME", "CUDA_PATH"].into_iter().filter_map(env::var_os).map(PathBuf::from);
    let path = env::var_os("PATH").unwrap_or_default();
    let around_nvcc = env::split_paths(&path).filter_map(|folder| {
        Some(folder.join("nvcc").canonicalize().ok()?.parent()?.parent()?.to_owned())
    });
    named
        .chain(around_nvcc)
        .chain(USUAL_TOOLKITS.map(PathBuf::from))
        .flat_map(|toolkit| IN_TOOLKIT.map(|file| toolkit.join(file)))
        .find(|file| file.is_file())
}
