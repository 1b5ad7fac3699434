//! What a kernel takes, in the terms of its source.

use std::fmt;

use crate::Element;

/// A kernel's name and parameters. It prints as `name(a: &[f32], n: u32)`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Signature {
    /// The name in the IR.
    pub name: String,
    /// One for each parameter in the source.
    pub params: Vec<Param>,
    /// The most threads that a block may have, from the launch bounds.
    pub max_threads: Option<u32>,
    /// The size of its clusters, if it was compiled for one.
    pub cluster: Option<[u32; 3]>,
    /// The result of a function that is not a kernel.
    pub result: Option<Element>,
    /// Whether its stack has no known bound, so that a GPU should give it a large one.
    pub may_recurse: bool,
}

/// One parameter in the source.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Param {
    /// Its name.
    pub name: String,
    /// Its type, as the source writes it.
    pub ty: String,
    /// How it is passed.
    pub kind: ParamKind,
    /// The size in bytes of one element, or of the value.
    pub size: usize,
    /// The one scalar type that it consists of. Without that, any data of the right size fits.
    pub element: Option<Element>,
    /// Whether integers of either sign fit, as they do for MLIR's and LLVM's types.
    pub signless: bool,
    /// Whether the kernel may write to the buffer.
    pub writable: bool,
}

/// How a parameter is passed.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ParamKind {
    /// A number or bool.
    Scalar,
    /// A pointer and a 64-bit length.
    Slice,
    /// A pointer or reference.
    Pointer,
    /// A struct, array or closure, by value.
    Value,
    /// A zero-sized value, which takes no argument.
    Empty,
    /// MLIR's descriptor. `None` stands for a number that the type leaves dynamic.
    Memref {
        /// The size of each dimension.
        shape: Vec<Option<usize>>,
        /// The offset and then the strides, in elements. Empty for a dense, row-major memref.
        layout: Vec<Option<i64>>,
    },
    /// 64 bits that may be either, as in PTX.
    ScalarOrPointer,
}

impl Signature {
    /// A kernel's signature, without launch bounds.
    pub fn new(name: impl Into<String>, params: Vec<Param>) -> Self {
        Self {
            name: name.into(),
            params,
            max_threads: None,
            cluster: None,
            result: None,
            may_recurse: false,
        }
    }

    /// The parameters that take an argument, in order.
    pub fn passed_params(&self) -> impl Iterator<Item = &Param> {
        self.params.iter().filter(|param| param.kind != ParamKind::Empty)
    }

    /// The size of each parameter of the compiled code.
    #[doc(hidden)]
    pub fn machine_sizes(&self) -> Vec<usize> {
        self.params.iter().flat_map(Param::machine_sizes).collect()
    }
}

impl Param {
    /// The size of each parameter of the compiled code that this one becomes.
    #[doc(hidden)]
    pub fn machine_sizes(&self) -> Vec<usize> {
        match &self.kind {
            ParamKind::Scalar | ParamKind::Value => vec![self.size],
            ParamKind::Slice => vec![8; 2],
            ParamKind::Pointer | ParamKind::ScalarOrPointer => vec![8],
            ParamKind::Empty => vec![],
            ParamKind::Memref { shape, .. } => vec![8; 3 + 2 * shape.len()],
        }
    }

    /// A read-only parameter that any data of the right size fits.
    pub fn new(
        name: impl Into<String>,
        ty: impl Into<String>,
        kind: ParamKind,
        size: usize,
    ) -> Self {
        Self {
            name: name.into(),
            ty: ty.into(),
            kind,
            size,
            element: None,
            signless: false,
            writable: false,
        }
    }
}

impl fmt::Display for Signature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let params: Vec<_> = self.params.iter().map(Param::to_string).collect();
        write!(f, "{}({})", self.name.escape_debug(), params.join(", "))
    }
}

impl fmt::Display for Param {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.name.escape_debug(), self.ty.replace(char::is_control, " "))
    }
}
