//! The sanitiser, the profiler and the time limit, which hold for the whole process.

use oxide_cli::{Error, Result, check_output, write_output};
use oxide_runtime::settings::{ProfileOutput, Settings};

use crate::flags::{Device, Flags};

/// A flag overrules its variable. `--profile` also chooses the device, if nothing else does.
pub(crate) fn configure(flags: &mut Flags) -> Result {
    if flags.profile.is_some() && *flags.device.get_or_insert(Device::Virtual) != Device::Virtual {
        return Err(Error::usage("--profile counts what PTX does, so it needs --device=virtual"));
    }
    if flags.device == Some(Device::Cuda) && (flags.sanitize || flags.timeout.is_some()) {
        return Err(Error::usage("--sanitize and --timeout need --device=cpu or --device=virtual"));
    }
    let mut settings = Settings::from_environment();
    settings.sanitize |= flags.sanitize;
    settings.timeout = flags.timeout.or(settings.timeout);
    settings.overrides_ctrl_c = true;
    match &flags.profile {
        Some(Some(path)) => {
            check_output(path, &flags.input)?;
            write_output(path, "")?;
            settings.profile = Some(ProfileOutput::File(path.clone()));
        }
        Some(None) => settings.profile = Some(ProfileOutput::Text),
        None => {}
    }
    settings.install();
    Ok(())
}
