//! Reads PTX, and raises it to the llvm and nvvm dialects.
use oxide_ir::{Diagnostic, Loc, Module, Type};
pub mod space { pub const CLUSTER: u32 = 7; }
pub struct Ptx { pub module: Module }
pub fn read(_: &str, _: &str) -> Result<Ptx, Diagnostic> { Err(Diagnostic::error(Loc::default(), "no reader")) }
pub fn read_inline(_: &str, _: &str, _: &str, _: &[Type], _: &[Option<i64>], _: Option<Type>) -> Result<Module, Diagnostic> { Err(Diagnostic::error(Loc::default(), "no reader")) }
