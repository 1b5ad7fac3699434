//! How an instruction's operands reach [`super::Units`].

/// The state space in which PTX gives an address. The runtime gets the generic address.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum UnitSpace {
    Generic,
    Global,
    Shared,
    Cluster,
}

/// One operand. A lone number is a width in bits, and a width of 1 is a predicate. Floats are
/// passed as their bits.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum UnitOperand {
    In(u32),
    /// A last operand that may be left out.
    Optional {
        bits: u32,
        default: u32,
    },
    /// A last operand that may be left out, and is not passed.
    Hint(u32),
    /// A 32-bit constant that is one of these.
    OneOf(&'static [i32]),
    /// A constant from 0 to this.
    UpTo(u32),
    /// `cp.async`'s `src-size` or `ignore-src`, or neither, passed as the number of bytes to read.
    /// It follows `cp-size`.
    SourceSize,
    /// A register to write, or `_`.
    Out(u32),
    /// `_`, for which there is no result.
    Sink,
    /// Values in braces.
    VectorIn {
        bits: u32,
        len: usize,
    },
    /// Registers in braces, to write.
    VectorOut {
        bits: u32,
        len: usize,
    },
    /// This many 32-bit registers in braces, to read and write.
    Accumulator(usize),
    /// An address in brackets.
    Address(UnitSpace),
    /// `[map, {coordinates}]`, with this many coordinates.
    Tensor(usize),
    /// An address as a value: a register, or a variable with an offset.
    PointerIn {
        space: UnitSpace,
        bits: u32,
    },
    /// A register that gets an address.
    PointerOut {
        space: UnitSpace,
        bits: u32,
    },
}
