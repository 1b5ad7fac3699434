//! Builds `oxide_device` for one compiler and front end, once, with the flags that all of a
//! kernel's crates share.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use crate::process::{self, joined};
use crate::sources::{DEVICE, MACROS};
use crate::{Result, Rustc, home, package};

/// Release semantics with no unwinding. Threading jumps could copy a barrier, and is turned off.
pub(crate) const FLAGS: [&str; 7] = [
    "--cfg=oxide",
    "-Copt-level=3",
    "-Cpanic=abort",
    "-Ccodegen-units=1",
    "-Zmir-enable-passes=-JumpThreading",
    "-Zinline-mir-preserve-debug=no",
    // Warnings would come before a panic's location, and a host `main` would make them wrong.
    "-Awarnings",
];

/// Keeps crates that choose their code by the host's features, such as glam, on portable code.
pub(crate) const PORTABLE: Option<&str> =
    if cfg!(target_arch = "x86_64") { Some("-Ctarget-feature=-sse2") } else { None };

/// A compiler, and the flags that make it keep what a front end needs of each crate.
pub(crate) struct Target<'a> {
    pub(crate) rustc: &'a Rustc,
    /// For every crate.
    pub(crate) flags: Vec<OsString>,
    /// For the user's crates, after `flags`.
    pub(crate) user_flags: &'static [&'static str],
}

impl Target<'_> {
    /// Whether crates keep their MIR, and not their bitcode.
    pub(crate) fn is_mir(&self) -> bool {
        self.flags.iter().any(|flag| flag == "-Zalways-encode-mir")
    }
}

pub(crate) struct Device {
    folder: PathBuf,
}

impl Device {
    /// Finds the built crate in `$OXIDE_HOME`, or builds it there. If that folder cannot be
    /// written, it builds in `scratch`.
    pub(crate) fn get(target: &Target, scratch: &Path) -> Result<Self> {
        let sources = (DEVICE.hash, MACROS.hash, package::WRAPPER);
        let key = (sources, target.rustc.identity(), FLAGS, &target.flags, target.user_flags);
        let name = home::keyed("device", key);
        let build_in = |parent: &Path| {
            let device = Self { folder: parent.join(&name) };
            home::make_once(&device.folder, |folder| device.build(target, folder)).map(|()| device)
        };
        match home::home().and_then(|home| build_in(&home)) {
            Err(error @ crate::Error::File { .. }) => {
                log::warn!("cannot keep oxide_device for next time: {error}");
                build_in(scratch)
            }
            result => result,
        }
    }

    pub(crate) fn folder(&self) -> &Path {
        &self.folder
    }

    pub(crate) fn library(&self) -> PathBuf {
        self.folder.join("liboxide_device.rlib")
    }

    /// The argument that gives rustc the target's flags, and this crate.
    pub(crate) fn arguments(&self) -> OsString {
        joined("@", self.folder.join("arguments"))
    }

    fn build(&self, target: &Target, folder: &Path) -> Result<()> {
        log::info!("building oxide_device in {}", self.folder.display());
        MACROS.write_to(&folder.join("macros"))?;
        DEVICE.write_to(&folder.join("oxide_device"))?;
        let rustc = |name: &str| {
            let mut rustc = target.rustc.command();
            rustc.current_dir(folder).args([
                "--edition=2024",
                "--cap-lints=allow",
                "--crate-name",
                name,
            ]);
            // The folder's name must not reach the output, which would then differ by machine.
            let mut remap = joined("--remap-path-prefix=", folder);
            remap.push("=/oxide");
            rustc.arg(remap);
            rustc
        };
        process::run(
            rustc("oxide_device_macros")
                .args(["--crate-type=proc-macro", "--extern=proc_macro", "-Cstrip=symbols"])
                .arg("macros/lib.rs"),
        )?;
        let compile = |arguments: &[OsString]| {
            let macros = format!("{DLL_PREFIX}oxide_device_macros{DLL_SUFFIX}");
            let mut rustc = rustc("oxide_device");
            rustc
                .env("RUSTC_BOOTSTRAP", "1")
                .args(arguments)
                .arg(folder.join("oxide_device/lib.rs"));
            rustc.arg(format!("--extern=oxide_device_macros={macros}"));
            process::run(rustc.args(["--crate-type=rlib", "-Cmetadata=oxide"]))
        };
        let mut arguments = Vec::from_iter(FLAGS.map(OsString::from));
        arguments.extend(target.flags.iter().cloned());
        arguments.extend(PORTABLE.map(OsString::from));
        if let Err(error) = compile(&arguments) {
            // rustc warns that it will one day refuse that flag, and few crates need it.
            log::debug!("{error}");
            arguments.retain(|argument| argument.to_str() != PORTABLE);
            compile(&arguments)?;
        }

        arguments.extend(target.user_flags.iter().map(OsString::from));
        arguments.push(joined("-Ldependency=", &self.folder));
        arguments.push(joined("--extern=oxide_device=", self.library()));
        home::write(&folder.join("arguments"), arguments.join("\n".as_ref()).as_encoded_bytes())?;
        home::write_script(&folder.join(package::WRAPPER_NAME), package::WRAPPER)
    }
}
