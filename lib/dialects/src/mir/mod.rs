//! The `mir` dialect: Rust's monomorphic MIR, with rustc's layouts. `docs/mir.md` describes it.

mod constraints;
mod device;
mod families;
mod fold;
mod intrinsics;
mod layout;
mod ops;
mod params;
mod slots;
mod types;
mod verify;

pub use device::resolve_device_calls;
pub use intrinsics::Intrinsic;
pub use layout::{Enum, Field, Form, Layout, Pointer, Variant, is_signed};
pub use ops::*;

use oxide_ir::{Attr, Ir, Op};

/// The argument attribute of a kernel's pointer to its own copy of a value.
pub const BY_VALUE: &str = "mir.by_value";

/// A property that counts something, such as `index` or `align`.
pub fn count(ir: &Ir, op: Op, name: &str) -> Option<usize> {
    as_count(op.attr(ir, name))
}

fn as_count(attr: Option<Attr>) -> Option<usize> {
    usize::try_from(attr?.as_i64()?).ok()
}

/// The field of `layout` that an op's `index` and `variant` name.
pub fn named_field(ir: &Ir, op: Op, layout: &Layout) -> Option<Field> {
    layout.field(count(ir, op, "variant"), count(ir, op, "index")?)
}

/// What a `mir.global` starts with.
#[non_exhaustive]
pub struct Initialiser {
    /// The first bytes; the rest are zero.
    pub bytes: Vec<u8>,
    /// In order of offset: each is a symbol, whose address is added to the eight bytes there.
    pub pointers: Vec<(usize, &'static str)>,
}

impl Initialiser {
    /// `None` if the global's properties are malformed.
    pub fn of(ir: &Ir, global: Op) -> Option<Self> {
        let digits = global.attr(ir, "bytes").and_then(Attr::as_bytes).unwrap_or_default();
        let digit = |digit: &u8| char::from(*digit).to_digit(16);
        let bytes =
            digits.chunks(2).map(|pair| Some((digit(&pair[0])? * 16 + digit(pair.get(1)?)?) as u8));
        let entries = global.attr(ir, "pointers").and_then(Attr::as_array).unwrap_or_default();
        let pointers = entries.iter().map(|entry| match *entry.as_array()? {
            [offset, symbol] => Some((as_count(Some(offset))?, symbol.as_symbol()?)),
            _ => None,
        });
        Some(Self {
            bytes: bytes.collect::<Option<_>>()?,
            pointers: pointers.collect::<Option<_>>()?,
        })
    }
}
