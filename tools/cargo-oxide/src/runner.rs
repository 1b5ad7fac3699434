//! Starts a built program on a GPU or on the virtual one.

use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;
use std::{env, io};

use oxide_cli::{Error, Result, write_stderr};
use oxide_simt::Settings;

use crate::embed;
use crate::flags::{Device, DeviceFlags};

/// The device that was asked for, or else the best that there is. Only the virtual one can watch kernels.
pub(crate) fn choose(flags: &DeviceFlags, is_watched: bool) -> Result<Device> {
    // SAFETY: CUDA has no flags to get wrong.
    let find_gpu = || unsafe { oxide_host::init(0) };
    match flags.device {
        Some(Device::Virtual) => Ok(Device::Virtual),
        None if is_watched => Ok(Device::Virtual),
        Some(Device::Cuda) if is_watched => {
            Err(Error::usage("--sanitize, --profile-kernels and --timeout need --device=virtual"))
        }
        Some(Device::Cuda) => Ok(find_gpu().map(|()| Device::Cuda)?),
        None if find_gpu().is_ok() => Ok(Device::Cuda),
        None => {
            write_stderr("note: found no GPU, so kernels run on the virtual one\n");
            Ok(Device::Virtual)
        }
    }
}

pub(crate) fn exec(flags: &DeviceFlags, words: &[OsString]) -> Result {
    let (program, arguments) = words.split_first().ok_or_else(|| Error::usage("name a program"))?;
    // Another profile's build may have replaced the file since this one's.
    if let Some(package) = env::var_os("CARGO_MANIFEST_DIR") {
        embed::leave_ptx_of(Path::new(program), Path::new(&package));
    }
    let mut command = Command::new(program);
    let is_watched = Settings::get().sanitize || Settings::get().profile.is_some();
    if flags.device != Some(Device::Cuda) && choose(flags, is_watched)? == Device::Virtual {
        oxide_virtual::stand_in_for_driver(&mut command)?;
    }
    hand_over(command.args(arguments))
}

/// Replaces this process.
pub(crate) fn hand_over(command: &mut Command) -> Result {
    let error = command.exec();
    Err(cannot_run(command, &error))
}

pub(crate) fn cannot_run(command: &Command, error: &io::Error) -> Error {
    Error::input(format!("cannot run {}: {error}", command.get_program().display()))
}
