//! Stack slots, which `sroa` splits and `mem2reg` turns into values.
//!
//! Offsets and sizes count bytes, or any other unit that a dialect keeps to. A slot whose address
//! reaches an op that gives no [`Access`] has escaped, and is left as it is.

use oxide_ir::{Builder, Ir, NewOp, Op, Type, Value};

/// For an op whose one result is the address of a new stack slot.
pub struct Allocates {
    /// What the slot holds; `None` if its size is known only at run time.
    pub content: fn(&Ir, Op) -> Option<Type>,
    /// An op that gives what a slot of this type holds before the first store. Any value will do.
    pub undefined: fn(Type) -> Option<NewOp>,
    /// Without it, `sroa` leaves the slot whole.
    pub splitting: Option<&'static Splitting>,
}

/// For an op that takes an address: what it does there. `None` if it is volatile or atomic, or if an
/// offset or a size is not constant.
pub struct Accesses(pub fn(&Ir, Op) -> Option<Access>);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Access {
    /// The one result is what is there.
    Load(Place),
    Store(Place, Value),
    /// The one result is this place's address: a field, an element or a cast.
    Address(Place),
    /// The start or the end of the slot's life. Either way its content becomes undefined.
    Lifetime(Value),
    /// The two ranges may overlap.
    Copy {
        to: Place,
        from: Place,
        size: u64,
    },
    Fill {
        to: Place,
        byte: u8,
        size: u64,
    },
}

/// An address: `pointer` plus `offset`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place {
    pub pointer: Value,
    pub offset: i64,
    /// A power of two that divides the address, or `None` for the alignment of the type accessed.
    pub align: Option<u64>,
}

impl From<Value> for Place {
    fn from(pointer: Value) -> Self {
        Self { pointer, offset: 0, align: None }
    }
}

type Parts = Vec<(u64, Type)>;

/// How a dialect lays out its types, and builds the ops that take the place of a split slot's.
pub struct Splitting {
    pub size: fn(Type) -> Option<u64>,
    /// An aggregate's parts with their offsets, which must not overlap. `None` keeps the type whole,
    /// as for a scalar, a union or a long array.
    pub parts: fn(Type) -> Option<Parts>,
    /// One of [`Splitting::parts`], by position.
    pub extract: fn(&mut Builder, Value, usize) -> Value,
    /// An aggregate of this type, from all its parts.
    pub assemble: fn(&mut Builder, Type, &[Value]) -> Value,
    /// A slot for this type, otherwise like the one that the op allocates.
    pub allocate: fn(&mut Builder, Op, Type) -> Value,
    /// The pointer may be declared to point to some other type.
    pub load: fn(&mut Builder, Place, Type) -> Value,
    pub store: fn(&mut Builder, Place, Value),
    /// The unsigned integer of 1, 2, 4 or 8 bytes, for copies of bytes that have no other type.
    pub integer: fn(u64) -> Option<Type>,
    /// An op that gives the value of this type with every byte equal to the given one.
    pub filled: fn(Type, u8) -> Option<NewOp>,
}
