//! Builds the twin of each library that a program depends on, unless that is up to date.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{fs, thread};

use super::{Invocation, dep_info};
use crate::device::{FLAGS, PORTABLE, Target};
use crate::error::At;
use crate::process::{self, joined};
use crate::symbol::{INSTANCES_VARIABLE, WHOLE_PROGRAM_VARIABLE};
use crate::{Error, Result, home};

const DEVICE: &str = "oxide_device";
const HOST: &str = "oxide_host";
const PORTED_DEVICE: &str = "oxide_cuda_device";

/// For twins, after the flags that all kernels have. Kernels follow the profile's checks of overflow
/// and their own assertions, but not the library's checks of unsafe code, which are many.
const TWIN_FLAGS: [&str; 2] = ["-Zub-checks=no", "-Zpanic-abort-tests"];

/// A twin's dep-info, which is written last and so shows that the twin is whole.
const STAMP: &str = "twin.d";

struct Crate {
    invocation: Invocation,
    /// The name of each that it may use, and what that is.
    externs: Vec<(String, Extern)>,
    /// Whether it depends on `oxide_host`, even through others, and so may launch kernels.
    uses_host: bool,
}

enum Extern {
    /// The number of a crate in the graph.
    Library(usize),
    /// A procedural macro, or a crate of rustc's own.
    Host(Option<PathBuf>),
}

/// The crates of a program, each after those that it depends on. The last is the root.
struct Graph(Vec<Crate>);

pub(super) fn any_uses_device(root: &Invocation) -> Result<bool> {
    let Graph(crates) = Graph::of(root)?;
    let is_device =
        |at: usize| [DEVICE, PORTED_DEVICE].contains(&crates[at].invocation.crate_name());
    let mut users =
        crates.iter().filter(|it| ![HOST, PORTED_DEVICE].contains(&it.invocation.crate_name()));
    Ok(users.any(|krate| krate.libraries().any(is_device)))
}

impl Graph {
    fn of(root: &Invocation) -> Result<Self> {
        let mut graph = Self(Vec::new());
        graph.add(root.clone(), &mut HashMap::new())?;
        Ok(graph)
    }

    fn add(
        &mut self,
        invocation: Invocation,
        known: &mut HashMap<PathBuf, usize>,
    ) -> Result<usize> {
        // A kernel calls no driver, and this spares most programs the largest of their twins.
        let needs_cudarc = invocation.crate_name() != HOST || invocation.has_feature("cudarc");
        let mut externs = Vec::new();
        for (name, file) in invocation.externs().filter(|it| needs_cudarc || it.0 != "cudarc") {
            let key = file.as_deref().unwrap_or(Path::new("")).with_extension("");
            let used = if let Some(&number) = known.get(&key) {
                Extern::Library(number)
            } else if let Some(library) =
                file.as_deref().map(Invocation::recorded).transpose()?.flatten()
            {
                let number = self.add(library, known)?;
                known.insert(key, number);
                Extern::Library(number)
            } else {
                Extern::Host(file)
            };
            externs.push((name.to_owned(), used));
        }
        let mut krate = Crate { invocation, externs, uses_host: false };
        let reaches_host = |it: &Crate| it.uses_host || it.invocation.crate_name() == HOST;
        let uses_host = krate.libraries().any(|at| reaches_host(&self.0[at]));
        krate.uses_host = uses_host;
        self.0.push(krate);
        Ok(self.0.len() - 1)
    }
}

impl Crate {
    fn libraries(&self) -> impl Iterator<Item = usize> {
        self.externs
            .iter()
            .filter_map(|(_, it)| if let Extern::Library(at) = it { Some(*at) } else { None })
    }

    /// The files in a twin's dep-info.
    fn sources(&self, dep_info: &Path) -> impl Iterator<Item = PathBuf> {
        dep_info::sources(dep_info).into_iter().map(|file| self.invocation.folder().join(file))
    }

    /// Those of them that the host's side did not read.
    fn device_sources(&self, dep_info: &Path) -> Vec<PathBuf> {
        let hosts = BTreeSet::from_iter(self.sources(&self.invocation.dep_info()));
        self.sources(dep_info).filter(|file| !hosts.contains(file)).collect()
    }
}

pub(super) struct Twins<'a> {
    target: &'a Target<'a>,
    /// The name of each twin's folder, within its crate's.
    key: String,
    libraries: Vec<Crate>,
    root: Crate,
}

impl<'a> Twins<'a> {
    /// Builds the twins of all that `root` depends on, several at once.
    pub(super) fn build(root: &Invocation, target: &'a Target<'a>) -> Result<Self> {
        let Graph(mut libraries) = Graph::of(root)?;
        let root = libraries.pop().expect("the root is in its graph");
        let key = home::keyed("twin", (FLAGS, TWIN_FLAGS, &target.flags, target.user_flags));
        let twins = Self { target, key, libraries, root };

        let results = Vec::from_iter(twins.libraries.iter().map(|_| OnceLock::<Result<()>>::new()));
        let next = AtomicUsize::new(0);
        let work = || {
            while let Some((krate, result)) = {
                let at = next.fetch_add(1, Ordering::Relaxed);
                twins.libraries.get(at).zip(results.get(at))
            } {
                let is_ready = krate.libraries().all(|used| results[used].wait().is_ok());
                // Only the first failure is shown, and that is the dependency's.
                let failed = || Err(Error::Other(String::new()));
                result.get_or_init(|| if is_ready { twins.update(krate) } else { failed() });
            }
        };
        let workers = thread::available_parallelism().map_or(1, usize::from);
        thread::scope(|scope| {
            (0..workers.min(results.len())).for_each(|_| drop(scope.spawn(work)))
        });
        results.into_iter().filter_map(OnceLock::into_inner).collect::<Result<()>>()?;
        Ok(twins)
    }

    /// Compiles the root with the command that `compiler` gives, and returns the files that only the
    /// device's side of any crate read.
    pub(super) fn compile_root(
        &self,
        out: &Path,
        compiler: impl Fn() -> Command,
    ) -> Result<Vec<PathBuf>> {
        self.compile(&self.root, out, compiler)?;
        let of_libraries =
            self.libraries.iter().flat_map(|it| it.device_sources(&self.folder(it).join(STAMP)));
        // The host has yet to compile the root, so all its files count.
        Ok(self.root.sources(&out.join(STAMP)).chain(of_libraries).collect())
    }

    /// The libraries that may launch kernels.
    pub(super) fn users_of_host(&self) -> impl Iterator<Item = &Invocation> {
        self.libraries.iter().filter(|krate| krate.uses_host).map(|krate| &krate.invocation)
    }

    /// The `.rlib` of `oxide_device`, and the others.
    pub(super) fn libraries(&self) -> (PathBuf, Vec<PathBuf>) {
        let mut files = Vec::from_iter(self.libraries.iter().map(|krate| self.library(krate)));
        let device =
            self.libraries.iter().position(|krate| krate.invocation.crate_name() == DEVICE);
        (device.map(|at| files.remove(at)).unwrap_or_default(), files)
    }

    fn folder(&self, krate: &Crate) -> PathBuf {
        krate.invocation.side_folder().join(&self.key)
    }

    fn library(&self, krate: &Crate) -> PathBuf {
        let extension = if self.is_metadata_only(krate) { "rmeta" } else { "rlib" };
        self.folder(krate).join(format!("lib{}.{extension}", krate.invocation.stem()))
    }

    /// To find the instances of kernels, the driver must look into such a crate's functions. It does
    /// so only if the crate has not compiled them itself.
    fn is_metadata_only(&self, krate: &Crate) -> bool {
        krate.uses_host && self.target.is_mir()
    }

    fn update(&self, krate: &Crate) -> Result<()> {
        let (folder, library) = (self.folder(krate), self.library(krate));
        // Cargo may be linking several programs.
        let _lock = home::lock(&folder.with_added_extension("lock"), || ())?;
        let time = |file: &Path| file.metadata().and_then(|it| it.modified()).ok();
        let stamp = folder.join(STAMP);
        // When the host's sources change, cargo compiles the library again, and that drops its twins.
        let used = krate.libraries().map(|at| self.library(&self.libraries[at]));
        let mut inputs = used.chain(krate.device_sources(&stamp));
        let built = time(&library).filter(|_| stamp.is_file());
        if built.is_some() && inputs.all(|input| time(&input).is_some_and(|it| Some(it) <= built)) {
            return Ok(());
        }
        log::info!("compiling {} for the device", krate.invocation.crate_name());
        home::remove(&folder)?;
        fs::create_dir(&folder).at(&folder)?;
        self.compile(krate, &folder, || {
            let mut rustc = self.target.rustc.command();
            rustc.arg(if self.is_metadata_only(krate) { "--emit=metadata" } else { "--emit=link" });
            rustc
        })
    }

    fn compile(&self, krate: &Crate, out: &Path, compiler: impl Fn() -> Command) -> Result<()> {
        let dep_info = out.join(STAMP).with_extension("partial");
        let run = |portable: Option<&str>| {
            let mut compiler = compiler();
            self.prepare(
                krate,
                out,
                compiler.args(portable).arg(joined("--emit=dep-info=", &dep_info)),
            );
            process::run_on_user_code(&mut compiler)
        };
        // A crate that only the host uses may insist on the host's vectors.
        run(PORTABLE).or_else(|error| if PORTABLE.is_some() { run(None) } else { Err(error) })?;
        fs::rename(&dep_info, out.join(STAMP)).at(&dep_info)
    }

    fn prepare(&self, krate: &Crate, out: &Path, compiler: &mut Command) {
        let invocation = &krate.invocation;
        invocation.replay(compiler, out);
        compiler.args(FLAGS).args(TWIN_FLAGS).args(&self.target.flags);
        compiler.env(INSTANCES_VARIABLE, "").env(WHOLE_PROGRAM_VARIABLE, "1");
        let mut remap = |from: &Path, to: &Path| {
            compiler.arg(format!("--remap-path-prefix={}={}", from.display(), to.display()));
        };
        let sources = invocation.source().parent().unwrap_or(Path::new(""));
        if invocation.crate_name() == DEVICE {
            // That is how reports tell its lines from the user's.
            remap(sources, Path::new("/oxide/oxide_device"));
        } else {
            // Debug information leaves the working folder out of a path, which would make each
            // dependency's file `src/lib.rs`. So that folder gets another name, and the sources keep theirs.
            if sources.starts_with(invocation.folder()) {
                remap(invocation.folder(), &invocation.folder().join("src/.."));
                remap(sources, sources);
            }
            compiler.args(self.target.user_flags);
        }

        let externs = krate.externs.iter().map(|(name, used)| match used {
            Extern::Library(at) => {
                joined(&format!("--extern={name}="), self.library(&self.libraries[*at]))
            }
            Extern::Host(Some(file)) => joined(&format!("--extern={name}="), file),
            Extern::Host(None) => format!("--extern={name}").into(),
        });
        compiler.args(BTreeSet::from_iter(externs));
        let mut reached = BTreeSet::from_iter(krate.libraries());
        for at in (0..self.libraries.len()).rev() {
            if reached.contains(&at) {
                reached.extend(self.libraries[at].libraries());
                compiler.arg(joined("-Ldependency=", self.folder(&self.libraries[at])));
            }
        }
        // Procedural macros are the host's.
        compiler.args(invocation.search_paths());
    }
}
