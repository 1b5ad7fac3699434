//! The GPUs that PTX can be generated for, and what each needs.

use std::fmt;
use std::str::FromStr;

use oxide_ir::{Diagnostic, Loc};

use crate::PassOption;

/// Each architecture with its PTX version: the one that brought it in, but at least CUDA 12.0's.
#[rustfmt::skip]
const ARCHS: [(&str, u32); 23] = [
    ("sm_75", 80), ("sm_80", 80), ("sm_86", 80), ("sm_87", 80), ("sm_88", 90), ("sm_89", 80),
    ("sm_90", 80), ("sm_90a", 80),
    ("sm_100", 86), ("sm_100a", 86), ("sm_100f", 88), ("sm_103", 88), ("sm_103a", 88), ("sm_103f", 88),
    ("sm_110", 90), ("sm_110a", 90), ("sm_110f", 90),
    ("sm_120", 87), ("sm_120a", 87), ("sm_120f", 88), ("sm_121", 88), ("sm_121a", 88), ("sm_121f", 88),
];

/// A GPU architecture, such as `sm_90`, which is the default.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Arch {
    name: &'static str,
    ptx_version: u32,
}

impl Arch {
    /// The newest architecture whose PTX runs on a GPU of this compute capability.
    pub fn for_capability(major: u32, minor: u32) -> Option<Self> {
        let portable = Self::all().filter(|arch| arch.name.ends_with(|c: char| c.is_ascii_digit()));
        portable.take_while(|arch| arch.number() <= major * 10 + minor).last()
    }

    fn all() -> impl Iterator<Item = Self> {
        ARCHS.into_iter().map(|(name, ptx_version)| Self { name, ptx_version })
    }

    /// The compute capability, such as 90.
    #[doc(hidden)]
    pub fn number(self) -> u32 {
        self.name.trim_matches(|c: char| !c.is_ascii_digit()).parse().unwrap_or(0)
    }

    /// The most static shared memory that `ptxas` lets a kernel have.
    pub(super) fn static_shared_bytes(self) -> u64 {
        match (self.name.ends_with('a'), self.number()) {
            (false, _) => 48 << 10,
            (true, 120..) => 99 << 10,
            (true, _) => 227 << 10,
        }
    }

    /// The oldest PTX that Oxide writes for it: 80 is `.version 8.0`.
    #[doc(hidden)]
    pub fn ptx_version(self) -> u32 {
        self.ptx_version
    }
}

/// The option of each pass that depends on the GPU.
pub const ARCH: PassOption = PassOption::text("arch", "sm_90", "The GPU to compile for.");

/// The value of [`ARCH`].
pub fn arch_option(text: &str) -> Result<Arch, Diagnostic> {
    let unknown = |why| Diagnostic::error(Loc::UNKNOWN, format!("unknown arch '{text}': {why}"));
    text.parse().map_err(unknown)
}

impl Default for Arch {
    fn default() -> Self {
        Self { name: "sm_90", ptx_version: 80 }
    }
}

impl FromStr for Arch {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        Self::all()
            .find(|arch| arch.name == name)
            .ok_or_else(|| format!("expected one of {}", ARCHS.map(|(name, _)| name).join(", ")))
    }
}

impl fmt::Display for Arch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}
