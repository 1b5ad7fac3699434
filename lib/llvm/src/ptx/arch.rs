//! The GPUs that PTX can be generated for, and what each needs.

use std::fmt;
use std::str::FromStr;

use crate::edit::{Type, Value};
use crate::target::Machine;
use crate::{Module, Result};

/// Each architecture with its PTX version: the one that brought it in, but at least CUDA 12.0's.
#[rustfmt::skip]
const ARCHS: [(&str, u32); 23] = [
    ("sm_75", 80), ("sm_80", 80), ("sm_86", 80), ("sm_87", 80), ("sm_88", 90), ("sm_89", 80),
    ("sm_90", 80), ("sm_90a", 80),
    ("sm_100", 86), ("sm_100a", 86), ("sm_100f", 88), ("sm_103", 88), ("sm_103a", 88), ("sm_103f", 88),
    ("sm_110", 90), ("sm_110a", 90), ("sm_110f", 90),
    ("sm_120", 87), ("sm_120a", 87), ("sm_120f", 88), ("sm_121", 88), ("sm_121a", 88), ("sm_121f", 88),
];

const B128_VERSION: u32 = 83;

/// Intrinsics that not every architecture has, for which LLVM's own error names no line.
const NEWER_INSTRUCTIONS: [(&str, u32); 5] = [
    ("redux.sync", 80),
    ("mma.m16n8k16", 80),
    ("cp.async", 80),
    ("elect.sync", 90),
    ("barrier.cluster", 90),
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

    fn number(self) -> u32 {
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

    /// The same GPU, with a later PTX version if `module` needs the type `.b128`.
    pub(super) fn fitted_to(self, module: &Module) -> Self {
        let is_odd = |ty: Type| ty.bits().is_some_and(|bits| (65..128).contains(&bits));
        let passes_odd = |function: Value| {
            is_odd(function.value_type().result())
                || function.params().into_iter().map(Value::ty).any(is_odd)
        };
        let is_wide_atomic = |it: Value| {
            it.is_atomic()
                && it.operands().into_iter().chain([it]).any(|value| value.ty().bits() == Some(128))
        };
        let needs = module.functions().into_iter().any(passes_odd)
            || module.instructions().into_iter().any(is_wide_atomic);
        Self { ptx_version: self.ptx_version.max(if needs { B128_VERSION } else { 0 }), ..self }
    }

    pub(super) fn machine(self) -> Result<Machine> {
        Machine::nvptx(self.name, self.ptx_version)
    }

    pub(super) fn check_instructions(self, module: &Module) -> Result<()> {
        for (name, import) in module.imports() {
            let Some(name) = name.strip_prefix("llvm.nvvm.") else { continue };
            let lacks =
                |(prefix, first): &(&str, u32)| name.starts_with(prefix) && self.number() < *first;
            if let Some((instruction, first)) = NEWER_INSTRUCTIONS.into_iter().find(lacks) {
                return Err(
                    import.error(format!("`{instruction}` needs sm_{first} or later, not {self}"))
                );
            }
        }
        Ok(())
    }
}

impl Default for Arch {
    fn default() -> Self {
        Self { name: "sm_90", ptx_version: 80 }
    }
}

impl FromStr for Arch {
    type Err = String;

    fn from_str(name: &str) -> std::result::Result<Self, String> {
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
