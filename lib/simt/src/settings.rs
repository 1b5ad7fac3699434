//! What is asked of every launch in this process. A tool says so, and otherwise the environment does.

use std::env;
use std::path::PathBuf;
use std::sync::OnceLock;
use std::time::Duration;

pub const SANITIZE: &str = "OXIDE_SANITIZE";
pub const PROFILE: &str = "OXIDE_PROFILE";
pub const TIMEOUT: &str = "OXIDE_TIMEOUT";
pub(crate) const SANITIZE_MIB: &str = "OXIDE_SANITIZE_MIB";

static SETTINGS: OnceLock<Settings> = OnceLock::new();

#[derive(Clone, Debug, Default)]
pub struct Settings {
    pub sanitize: bool,
    /// Only the virtual GPU's launches are profiled.
    pub profile: Option<ProfileOutput>,
    /// How long one launch may run.
    pub timeout: Option<Duration>,
    /// Whether Ctrl-C stops a long launch even if the program has a handler, which then follows.
    pub overrides_ctrl_c: bool,
    /// The most memory that the sanitiser may take, in bytes.
    pub(crate) sanitizer_bytes: Option<usize>,
    /// What is wrong with a variable. Every launch fails with it.
    pub(crate) complaint: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ProfileOutput {
    /// A report on stderr, as the process ends.
    Text,
    /// A line of JSON for each launch, added to this file, or for `-` to standard output.
    File(PathBuf),
}

impl Settings {
    pub fn from_environment() -> Self {
        let is_off = |value: &std::ffi::OsString| {
            ["", "0", "false", "no", "off"].iter().any(|word| value.eq_ignore_ascii_case(word))
        };
        let read = |name| env::var_os(name).filter(|value| !is_off(value));
        let mut complaint = None;
        let mut number = |name| {
            let number = read(name)?.to_str().and_then(|text| text.parse::<f64>().ok());
            let number = number.filter(|number| (0.0..1e12).contains(number));
            complaint =
                complaint.take().or(number.is_none().then(|| format!("{name} is no number")));
            number
        };
        let timeout = number(TIMEOUT).map(Duration::from_secs_f64);
        let sanitizer_bytes = number(SANITIZE_MIB).map(|mib| (mib * 1048576.0) as usize);
        let profile = read(PROFILE).map(|value| match value.to_str() {
            Some("1" | "true" | "yes" | "on") => ProfileOutput::Text,
            _ => ProfileOutput::File(value.into()),
        });
        let sanitize = read(SANITIZE).is_some();
        Self { sanitize, profile, timeout, overrides_ctrl_c: false, sanitizer_bytes, complaint }
    }

    /// # Panics
    /// If the settings have been used already.
    pub fn install(self) {
        SETTINGS.set(self).expect("the settings come before any kernel or allocation");
    }

    pub fn get() -> &'static Self {
        SETTINGS.get_or_init(Self::from_environment)
    }
}

/// Reads a time limit.
pub fn parse_seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().filter(|&seconds: &f64| seconds > 0.0);
    seconds.and_then(|it| Duration::try_from_secs_f64(it).ok()).ok_or("expected a number above 0")
}
