//! A kernel in one of the kit's PTX files, and a launch of it.

use std::path::Path;

use oxide_cli::Result;
use oxide_runtime::{Argument, Gpu, Kernel, Launch, ParamKind, Signature, Spec, Value};
use serde::{Deserialize, Serialize};

#[derive(Clone, Serialize, Deserialize)]
pub struct Entry {
    /// Relative to the kit's folder.
    pub file: String,
    pub name: String,
    pub params: Vec<Param>,
    pub may_recurse: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Param {
    pub name: String,
    pub passing: Passing,
    /// The bytes of the value, or of one element.
    pub size: usize,
    pub writable: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Passing {
    Value,
    Slice,
    /// A buffer's address, or any 64 bits.
    Word,
    /// The memref of a square matrix with this side.
    Matrix(usize),
}

impl Entry {
    pub(crate) fn load(&self, gpu: &Gpu, folder: &Path) -> Result<Kernel> {
        let ptx = oxide_cli::read_text(&folder.join(&self.file))?.content;
        let mut signature =
            Signature::new(&self.name, self.params.iter().map(Param::for_runtime).collect());
        signature.may_recurse = self.may_recurse;
        // SAFETY: the packer has checked these parameters against the entry's.
        Ok(unsafe { gpu.load(&ptx, &self.name, signature) }?)
    }
}

impl Param {
    fn for_runtime(&self) -> oxide_runtime::Param {
        let kind = match self.passing {
            Passing::Value => ParamKind::Value,
            Passing::Slice => ParamKind::Slice,
            Passing::Word => ParamKind::ScalarOrPointer,
            Passing::Matrix(side) => {
                ParamKind::Memref { shape: vec![Some(side); 2], layout: Vec::new() }
            }
        };
        let ty = format!("{} bytes", self.size);
        let mut param = oxide_runtime::Param::new(&self.name, ty, kind, self.size);
        param.writable = self.writable;
        param
    }
}

/// A launch, in the words of `oxide-run`'s flags.
#[derive(Clone, Serialize, Deserialize)]
pub struct Call {
    pub entry: Entry,
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub shared_bytes: u32,
    pub arguments: Vec<String>,
}

impl Call {
    /// Gives a line for each writable buffer, as `oxide-run` prints them. The inner error is the
    /// launch's own.
    pub fn run(&self, gpu: &Gpu, folder: &Path) -> Result<oxide_runtime::Result<Vec<String>>> {
        let kernel = self.entry.load(gpu, folder)?;
        let launch = Launch::new(self.grid, self.block)?.with_shared_bytes(self.shared_bytes)?;
        let load = |text: &String| text.parse::<Spec>()?.load();
        let mut values =
            self.arguments.iter().map(load).collect::<oxide_runtime::Result<Vec<_>>>()?;
        let finished = kernel.launch(&launch, values.iter_mut().map(Argument::from));
        let line = |(param, value): (&Param, &Value)| match value {
            Value::Buffer(buffer) if param.writable => {
                Some(buffer.scalars().map(|it| it.to_string()).collect::<Vec<_>>().join(" "))
            }
            _ => None,
        };
        Ok(finished.map(|_| self.entry.params.iter().zip(&values).filter_map(line).collect()))
    }
}
