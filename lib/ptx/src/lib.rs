//! Reads PTX, and raises it to the llvm and nvvm dialects.
//!
//! `syntax` parses the text and folds constant expressions. It knows no instruction: each is an
//! opcode, modifiers and operands. `raise` checks those and gives them their meaning. Everything
//! public here is glue between Oxide's own crates.
#![doc(hidden)]

mod declaration;
mod entry;
mod raise;
mod syntax;
mod ty;

pub use entry::{Entry, EntryParam};
pub use raise::{RESERVED_SHARED, Target, least_version, read_inline, targets_needed};

use oxide_ir::{Diagnostic, Module};
use std::ops::Range;
use syntax::Source;

/// The attribute of a load that is no traffic of the program's own to global or shared memory.
pub const UNCOUNTED: &str = "oxide.uncounted";

/// Starts a comment in Oxide's PTX that gives a `.param`'s name and then its name in the source.
pub const PARAMETER_COMMENT: &str = "// parameter ";

/// A raised module, and what a loader must know of it.
pub struct Ptx {
    pub module: Module,
    pub entries: Vec<Entry>,
    /// Every `.global`, `.const` and `.shared` variable, also those declared in functions.
    pub variables: Vec<Variable>,
    /// `.version 8.3` is 83.
    pub version: u32,
    /// `.target sm_90a` is 90.
    pub target: u32,
}

#[derive(Clone, Debug)]
pub struct Variable {
    /// The name of its `llvm.mlir.global`. At module scope that is its name in the PTX.
    pub name: String,
    pub space: u32,
    pub size: usize,
    pub align: usize,
    /// `.extern .shared x[]`, whose size the launch gives.
    pub is_dynamic: bool,
    pub is_managed: bool,
    /// The initialiser. It may be shorter than `size`: the rest is 0.
    pub bytes: Vec<u8>,
    pub relocations: Vec<Relocation>,
}

/// At `offset` go the bytes `bytes` of the address of `symbol` plus `addend`.
#[derive(Clone, Debug)]
pub struct Relocation {
    pub offset: usize,
    /// A variable or a function.
    pub symbol: String,
    pub addend: i64,
    /// Whether a variable's address is generic, or else within its own space.
    pub generic: bool,
    pub bytes: Range<usize>,
}

/// The address spaces of the raised IR.
pub mod space {
    pub const GENERIC: u32 = 0;
    pub const GLOBAL: u32 = 1;
    pub const SHARED: u32 = 3;
    pub const CONST: u32 = 4;
    pub const LOCAL: u32 = 5;
    /// `.shared::cluster`
    pub const CLUSTER: u32 = 7;
    /// A kernel's parameters.
    pub const PARAM: u32 = 101;
}

/// Raises the PTX module `text`, which diagnostics and locations call `name`.
pub fn read(name: &str, text: &str) -> Result<Ptx, Diagnostic> {
    let source = Source::new(name, text);
    raise::module(&source, &source.parse()?)
}

/// The kernels of `text`. This only parses, so it takes instructions that [`read`] refuses.
pub fn read_entries(name: &str, text: &str) -> Result<Vec<Entry>, Diagnostic> {
    let source = Source::new(name, text);
    Entry::all(&source.parse()?).map_err(|error| source.diagnose(error))
}
