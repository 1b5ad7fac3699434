//! Compiles the crate that holds the kernels, for either front end.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use oxide_scratch::Folder;

use crate::device::{Device, Target};
use crate::error::At;
use crate::process::{self, joined};
use crate::symbol::INSTANCES_VARIABLE;
use crate::{Error, MirToolchain, Options, Result, Rustc, home, package};

/// The first takes all reads of a `&u32` for equal, but kernels update one through atomics. The second
/// takes quadratic time over what `mem2reg` does anyway.
const PASSES_OFF: &str = "-Zmir-enable-passes=-GVN,-DestinationPropagation";

/// Whether `input` names a cargo package, by its folder or its manifest.
pub fn is_package(input: &Path) -> bool {
    input.is_dir() || input.ends_with("Cargo.toml")
}

fn manifest_of(package: &Path) -> PathBuf {
    if package.is_dir() { package.join("Cargo.toml") } else { package.to_owned() }
}

/// Translates a file, a package or `-` to the `mir` dialect, in the generic form.
pub fn to_mir_text(input: &Path, options: &Options, toolchain: &MirToolchain) -> Result<String> {
    let scratch = scratch()?;
    toolchain.repair_sysroot()?;
    let target = mir_target(toolchain);
    let device = Device::get(&target, scratch.path())?;
    let mut driver = target.rustc.environment_for(toolchain.driver()?);
    prepare(input, options, &target, &device, scratch.path(), &mut driver)?;

    let output = scratch.path().join("kernels.mir");
    driver.env("OXIDE_OUTPUT", &output);
    driver.env("OXIDE_PANIC_MESSAGES", if options.drop_panic_messages { "0" } else { "1" });
    log::info!("translating {} through MIR", input.display());
    process::run_on_user_code(&mut driver)?;
    fs::read_to_string(&output).at(&output)
}

pub(crate) fn mir_target(toolchain: &MirToolchain) -> Target<'_> {
    let sysroot = joined("--sysroot=", toolchain.sysroot());
    let flags = vec![sysroot, "-Zalways-encode-mir".into(), "-Zno-codegen".into()];
    Target { rustc: toolchain.rustc(), flags, user_flags: &[PASSES_OFF] }
}

/// What rustc made of a crate, before LLVM has optimised it.
#[non_exhaustive]
pub struct Bitcode {
    /// The crate that holds the kernels, with full debug information.
    pub kernels: Vec<u8>,
    /// The `.rlib` files of its dependencies.
    pub dependencies: Vec<PathBuf>,
    /// The `.rlib` of `oxide_device`.
    pub device: PathBuf,
    /// The `.rlib` of `core`.
    pub core: PathBuf,
    /// The compiler that made them.
    pub rustc: Rustc,
    /// Holds `device` if `$OXIDE_HOME` cannot.
    _scratch: Folder,
}

impl Bitcode {
    pub(crate) fn new(
        kernels: &Path,
        dependencies: Vec<PathBuf>,
        device: PathBuf,
        rustc: Rustc,
        scratch: Folder,
    ) -> Result<Self> {
        let standard = rustc.sysroot().join(rustc.library_folder());
        let core = home::matching(&standard, "libcore-", ".rlib").pop();
        let core =
            core.ok_or_else(|| Error::Other(format!("{} lacks core", standard.display())))?;
        let kernels = fs::read(kernels).at(kernels)?;
        Ok(Self { kernels, dependencies, device, core, rustc, _scratch: scratch })
    }
}

/// Compiles a file, a package or `-` with the user's own rustc.
pub fn to_bitcode(input: &Path, options: &Options) -> Result<Bitcode> {
    let scratch = scratch()?;
    // A package's folder may choose its toolchain.
    let folder =
        (is_package(input) && input.exists()).then(|| manifest_of(input).with_file_name("."));
    let rustc = Rustc::find(folder.as_deref().unwrap_or(Path::new(".")))?;
    let target = llvm_target(&rustc);
    let device = Device::get(&target, scratch.path())?;
    let mut compiler = rustc.command();
    let dependencies = prepare(input, options, &target, &device, scratch.path(), &mut compiler)?;

    let output = scratch.path().join("kernels.bc");
    compiler.arg(joined("--emit=llvm-bc=", &output));
    log::info!("compiling {} to LLVM bitcode", input.display());
    process::run_on_user_code(&mut compiler)?;
    Bitcode::new(&output, dependencies, device.library(), rustc, scratch)
}

pub(crate) fn llvm_target(rustc: &Rustc) -> Target<'_> {
    Target {
        rustc,
        flags: vec!["-Cembed-bitcode=yes".into(), "-Clinker-plugin-lto".into()],
        // Only debug information has the types of parameters and statics.
        user_flags: &[
            PASSES_OFF,
            "-Cno-prepopulate-passes",
            "-Cdebuginfo=2",
            "-Csymbol-mangling-version=v0",
        ],
    }
}

pub(crate) fn scratch() -> Result<Folder> {
    Folder::new().at(&std::env::temp_dir())
}

/// Gives `compiler` all that both front ends pass it, and returns the crate's dependencies.
fn prepare(
    input: &Path,
    options: &Options,
    target: &Target,
    device: &Device,
    scratch: &Path,
    compiler: &mut Command,
) -> Result<Vec<PathBuf>> {
    let mut dependencies = Vec::new();
    if is_package(input) {
        let manifest = manifest_of(input);
        dependencies =
            package::prepare(&manifest, options, target.rustc, device, scratch, compiler)?;
    } else {
        prepare_file(input, options, compiler)?;
        compiler.arg(joined("--extern=cuda_device=", device.library()));
    }

    compiler.arg(device.arguments()).arg("--crate-type=lib").arg("--out-dir").arg(scratch);
    compiler.args(options.cfg.iter().map(|cfg| format!("--cfg={cfg}")));
    if options.debug_assertions {
        compiler.args(["-Cdebug-assertions=yes", "-Coverflow-checks=yes"]);
    }
    compiler.arg(if options.color { "--color=always" } else { "--color=never" });
    // A host `main` is dead in a library. As an attribute, this overrules the crate's own `deny`.
    compiler.arg("-Zcrate-attr=allow(dead_code)");
    let requests = options.instances.iter().map(|it| format!("{} {}\n", it.kernel, it.arguments));
    compiler.env(INSTANCES_VARIABLE, String::from_iter(requests));
    // For the flag that keeps barriers from being copied.
    compiler.env("RUSTC_BOOTSTRAP", "1");
    Ok(dependencies)
}

fn prepare_file(input: &Path, options: &Options, compiler: &mut Command) -> Result<()> {
    let for_packages = options.no_default_features || options.all_features || options.bin.is_some();
    if for_packages {
        return Err(Error::Other(format!("{} is a file, not a cargo package", input.display())));
    }
    if input == "-" {
        compiler.stdin(Stdio::inherit()).arg(input);
    } else {
        input.metadata().at(input)?;
        let looks_like_flag = matches!(input.as_os_str().as_encoded_bytes(), [b'-' | b'@', ..]);
        compiler.arg(if looks_like_flag { Path::new(".").join(input) } else { input.to_owned() });
    }
    let stem = input.file_stem().unwrap_or_default().to_string_lossy();
    let name = stem.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    compiler.args([
        "--crate-name",
        &name,
        "--edition",
        options.edition.as_deref().unwrap_or("2024"),
    ]);
    let features = options.features.iter().flat_map(|list| list.split([',', ' ']));
    compiler.args(features.map(|feature| format!("--cfg=feature={feature:?}")));
    Ok(())
}
