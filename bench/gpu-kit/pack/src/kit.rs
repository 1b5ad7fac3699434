//! The folder that is being filled.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use oxide_cli::{Error, Result, write_output, write_stderr};
use oxide_gpu_kit::{Entry, Job, MANIFEST, Manifest, Param, Passing, Task, is_selected};

const RUNNER: &str = "oxide-gpu-kit";
const MAX_BYTES: u64 = 60 << 20;

/// The newest PTX that the driver of CUDA 13.0 takes.
const MAX_VERSION: (u32, u32) = (9, 0);

pub(crate) struct Kit {
    pub(crate) root: PathBuf,
    pub(crate) folder: PathBuf,
    filters: Vec<String>,
    manifest: Manifest,
    bytes: u64,
}

impl Kit {
    pub(crate) fn new(root: PathBuf, folder: PathBuf, filters: Vec<String>) -> Result<Self> {
        let nvcc = output_of(Command::new("nvcc").arg("--version"))?;
        let release = nvcc.split_once(", V").and_then(|(_, rest)| rest.lines().next());
        let (oxide, nvcc) = (env!("CARGO_PKG_VERSION"), release.unwrap_or("of unknown version"));
        let manifest =
            Manifest { made_by: format!("Oxide {oxide} and nvcc {nvcc}"), jobs: Vec::new() };
        fs::create_dir_all(&folder)?;
        Ok(Self { root, folder, filters, manifest, bytes: 0 })
    }

    /// Adds the job that `make` makes, if the filters select it.
    pub(crate) fn add(
        &mut self,
        name: &str,
        make: impl FnOnce(&mut Self) -> Result<Task>,
    ) -> Result {
        if is_selected(name, &self.filters) {
            let task =
                make(self).inspect_err(|_| write_stderr(format!("cannot pack {name}:\n")))?;
            self.manifest.jobs.push(Job { name: name.into(), task });
        }
        Ok(())
    }

    /// The files in a folder of the checkout that have this extension, by their stems.
    pub(crate) fn sources(&self, folder: &str, extension: &str) -> Result<Vec<(String, PathBuf)>> {
        let folder = self.root.join(folder);
        let unreadable = |error| Error::input(format!("cannot read {}: {error}", folder.display()));
        let mut files = Vec::new();
        for entry in fs::read_dir(&folder).map_err(unreadable)? {
            let path = entry?.path();
            if let Some(stem) =
                path.file_stem().filter(|_| path.extension() == Some(extension.as_ref()))
            {
                files.push((stem.to_string_lossy().into_owned(), path));
            }
        }
        files.sort();
        Ok(files)
    }

    /// Writes a module for a job, and describes a kernel of it as the PTX declares that.
    ///
    /// A `.version` that is too new is lowered. ptxas then refuses whatever needed the newer one.
    pub(crate) fn add_ptx(&mut self, job: &str, ptx: &str, kernel: &str) -> Result<Entry> {
        let file = format!("ptx/{job}.ptx");
        let (path, ptx) = (self.folder.join(&file), lower_version(ptx));
        fs::create_dir_all(path.parent().unwrap_or(&self.folder))?;
        write_output(&path, &ptx)?;
        self.bytes += ptx.len() as u64;
        let cubin = tempfile::NamedTempFile::new()?;
        output_of(
            Command::new("ptxas").args(["-O0", "-arch=sm_90a", "-o"]).args([cubin.path(), &path]),
        )?;

        let entries = oxide_ptx::read_entries(&file, &ptx).map_err(Error::input)?;
        let entry = entries.into_iter().find(|entry| entry.name == kernel);
        let entry =
            entry.ok_or_else(|| Error::input(format!("{file} has no kernel `{kernel}`")))?;
        let params = entry.params.into_iter().map(|param| {
            let is_word = param.size == 8 && !param.is_array;
            let passing = if is_word { Passing::Word } else { Passing::Value };
            Param { name: param.name, passing, size: param.size, writable: is_word }
        });
        Ok(Entry {
            file,
            name: entry.name,
            params: params.collect(),
            may_recurse: entry.may_recurse,
        })
    }

    pub(crate) fn add_copy(&mut self, from: &Path, name: &str) -> Result {
        let failed = |error| Error::input(format!("cannot copy {}: {error}", from.display()));
        self.bytes += fs::copy(from, self.folder.join(name)).map_err(failed)?;
        Ok(())
    }

    /// Writes the rest, and says what was made.
    pub(crate) fn finish(mut self) -> Result<String> {
        if self.manifest.jobs.is_empty() {
            return Err(Error::usage("no job's name holds any of the filters"));
        }
        let json = serde_json::to_string_pretty(&self.manifest)?;
        write_output(&self.folder.join(MANIFEST), &json)?;
        self.add_copy(&env::current_exe()?.with_file_name(RUNNER), RUNNER)?;
        self.add_copy(&self.root.join("docs/gpu-kit.md"), "README.md")?;
        let (runner, bytes) = (self.folder.join(RUNNER), self.bytes + json.len() as u64);
        let (jobs, mebibytes) = (self.manifest.jobs.len(), bytes.div_ceil(1 << 20));
        if bytes >= MAX_BYTES {
            return Err(Error::input(format!(
                "the kit has {mebibytes} MiB, and must stay under {}",
                MAX_BYTES >> 20
            )));
        }
        Ok(format!("packed {jobs} jobs in {mebibytes} MiB: run {}\n", runner.display()))
    }
}

/// Runs one of the CUDA toolkit's programs.
pub(crate) fn output_of(command: &mut Command) -> Result<String> {
    let program = command.get_program().display().to_string();
    let output = command.output().map_err(|error| {
        Error::input(format!(
            "making the kit needs nvcc and ptxas of the CUDA toolkit on PATH, but cannot run {program}: {error}"
        ))
    })?;
    if !output.status.success() {
        return Err(Error::input(format!(
            "{program} failed:\n{}",
            String::from_utf8_lossy(&output.stderr)
        )));
    }
    Ok(String::from_utf8(output.stdout)?)
}

fn lower_version(ptx: &str) -> String {
    let version = |line: &str| {
        let (major, minor) = line.trim().strip_prefix(".version")?.trim().split_once('.')?;
        Some((major.parse().ok()?, minor.parse().ok()?))
    };
    let lowered = format!(".version {}.{}\n", MAX_VERSION.0, MAX_VERSION.1);
    let lines = ptx.split_inclusive('\n');
    lines.map(|line| if version(line) > Some(MAX_VERSION) { &lowered } else { line }).collect()
}
