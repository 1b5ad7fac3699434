//! What all tests share: the checkout, test/lit/config.json, the built tools and the machine's features.

use std::collections::BTreeMap;
use std::env;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{Mutex, OnceLock};
use std::time::Duration;

use serde_json::Value;

use crate::Result;
use crate::condition::Condition;

pub(crate) struct Suite {
    pub(crate) root: PathBuf,
    config: Value,
    tools: OnceLock<Result<PathBuf>>,
    probed: Mutex<BTreeMap<String, bool>>,
}

impl Suite {
    pub(crate) fn load() -> Self {
        let root = Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).expect("the checkout");
        let config = fs::read(root.join("test/lit/config.json")).expect("test/lit/config.json");
        let config = serde_json::from_slice(&config).expect("JSON in test/lit/config.json");
        Self { root: root.to_owned(), config, tools: OnceLock::new(), probed: Mutex::default() }
    }

    fn list(&self, setting: &str) -> impl Iterator<Item = &str> {
        self.config[setting].as_array().into_iter().flatten().filter_map(Value::as_str)
    }

    pub(crate) fn substitutions(&self) -> impl Iterator<Item = (&str, &str)> {
        let table = self.config["substitutions"].as_object().into_iter().flatten();
        table.filter_map(|(name, text)| Some((name.as_str(), text.as_str()?)))
    }

    pub(crate) fn timeout(&self) -> Duration {
        let chosen = env::var("OXIDE_LIT_TIMEOUT").ok().and_then(|seconds| seconds.parse().ok());
        Duration::from_secs(
            chosen.or(self.config["timeout_seconds"].as_u64()).expect("timeout_seconds"),
        )
    }

    /// The test files below a folder of the checkout, as sorted paths from its root.
    pub(crate) fn test_files(&self, folder: &str) -> Vec<String> {
        let mut files = self.files(folder);
        files.retain(|file| self.list("suffixes").any(|suffix| file.ends_with(suffix)));
        files
    }

    pub(crate) fn files(&self, folder: &str) -> Vec<String> {
        let mut files = Vec::new();
        for entry in fs::read_dir(self.root.join(folder)).into_iter().flatten().flatten() {
            let name = entry.file_name().to_string_lossy().into_owned();
            if name.starts_with('.') || self.list("excludes").any(|excluded| excluded == name) {
                continue;
            }
            let path = format!("{folder}/{name}");
            files.extend(if entry.path().is_dir() { self.files(&path) } else { vec![path] });
        }
        files.sort();
        files
    }

    pub(crate) fn read(&self, file: &str) -> Result<String> {
        let bytes = fs::read(self.root.join(file)).map_err(|error| format!("{file}: {error}"))?;
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }

    /// The folder of tools under test. Unless OXIDE_BIN names one, the first call builds them.
    pub(crate) fn tools(&self) -> Result<&Path> {
        let find = || match env::var_os("OXIDE_BIN").map(|folder| self.root.join(folder)) {
            Some(folder) if folder.is_dir() => Ok(folder),
            Some(folder) => Err(format!("OXIDE_BIN: {} is not a folder", folder.display()).into()),
            None => self.build_tools(),
        };
        self.tools.get_or_init(find).as_deref().map_err(Clone::clone)
    }

    /// Cargo builds only the tested package's programs for a test, so the others may be stale.
    fn build_tools(&self) -> Result<PathBuf> {
        let this_test = env::current_exe()?;
        let folder = this_test.ancestors().nth(2).ok_or("the test is not in a target folder")?;
        // cargo-nextest starts a process for each test.
        let (run, last_run) = (env::var("NEXTEST_RUN_ID").ok(), folder.join(".oxide-lit-run"));
        if run.is_some() && run == fs::read_to_string(&last_run).ok() {
            return Ok(folder.to_owned());
        }
        let profile = folder.file_name().filter(|&name| name != "debug").unwrap_or("dev".as_ref());
        let mut cargo = plain_command(env::var_os("CARGO").unwrap_or("cargo".into()));
        cargo.args(["build", "--workspace", "--profile"]).arg(profile);
        cargo.arg("--target-dir").arg(folder.join("..").canonicalize()?).current_dir(&self.root);
        if !cargo.stdout(Stdio::null()).status()?.success() {
            return Err("the tools do not build".into());
        }
        fs::write(last_run, run.unwrap_or_default())?;
        Ok(folder.to_owned())
    }

    fn search_path(&self) -> Result<Vec<PathBuf>> {
        let mut folders = vec![self.tools()?.to_owned(), self.root.join("test/lit/bin")];
        folders.extend(env::split_paths(&env::var_os("PATH").unwrap_or_default()));
        Ok(folders)
    }

    /// Bash, with the tools on its PATH.
    pub(crate) fn shell(&self, script: &str) -> Result<Command> {
        let mut bash = plain_command("bash".into());
        bash.args(["-o", "pipefail", "-c", script])
            .env("PATH", env::join_paths(self.search_path()?)?);
        for name in self.list("hidden_variables") {
            bash.env_remove(name);
        }
        Ok(bash)
    }

    fn has(&self, feature: &str) -> bool {
        let probe = || -> Result<bool> {
            Ok(match self.config["probes"][feature].as_str() {
                Some(command) => self.shell(command)?.output()?.status.success(),
                None => self.search_path()?.iter().any(|folder| folder.join(feature).is_file()),
            })
        };
        let mut probed = self.probed.lock().expect("no probe panics");
        *probed.entry(feature.to_owned()).or_insert_with(|| probe().unwrap_or(false))
    }

    /// Why a test cannot run here, if it cannot. With OXIDE_LIT_NO_SKIP=1, a skip that installing
    /// something would avoid is a failure.
    pub(crate) fn reason_to_skip(&self, requires: &Condition) -> Result<Option<String>> {
        self.tools()?;
        let mut missing = Vec::new();
        let runs = requires.holds(&mut |feature| {
            let has = self.has(feature);
            missing.extend((!has).then(|| feature.to_owned()));
            has
        });
        if runs {
            return Ok(None);
        }
        if missing.is_empty() {
            return Ok(Some("not for this machine".to_owned()));
        }
        let reason = format!("needs {}", missing.join(", "));
        if env::var_os("OXIDE_LIT_NO_SKIP").is_some_and(|value| value == "1")
            && self.could_meet(requires)
        {
            return Err(format!("{reason}, and OXIDE_LIT_NO_SKIP=1 allows no skip").into());
        }
        Ok(Some(reason))
    }

    /// Whether the condition would hold with everything installed, on this hardware.
    pub(crate) fn could_meet(&self, requires: &Condition) -> bool {
        let is_optional =
            |feature: &str| self.list("optional_features").any(|name| name == feature);
        requires.holds(&mut |feature| !is_optional(feature) || self.has(feature))
    }
}

/// A command without the variables by which cargo describes this package, as a user would run it.
fn plain_command(program: OsString) -> Command {
    let mut command = Command::new(program);
    for (name, _) in env::vars_os() {
        let text = name.to_string_lossy();
        if text.starts_with("CARGO_PKG_") || text.starts_with("CARGO_MANIFEST_") {
            command.env_remove(name);
        }
    }
    command.stdin(Stdio::null());
    command
}
