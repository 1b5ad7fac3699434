//! One parameter of a kernel's source, and its keys in `oxide.params`.
//!
//! `oxide-dialects` compiles this file too, since the driver can have no dependencies.

/// The attribute of a kernel that holds a dictionary for each parameter.
pub const ATTRIBUTE: &str = "oxide.params";

/// How the host passes a parameter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Scalar,
    /// A pointer and a length.
    Slice,
    Pointer,
    /// The 64 bits of a PTX `.param`, which may be either.
    ScalarOrPointer,
    /// The bytes of any other type.
    Value,
    /// Nothing, since the type has no size.
    Empty,
    Memref,
}

impl Kind {
    const NAMES: [(Self, &str); 7] = [
        (Self::Scalar, "scalar"),
        (Self::Slice, "slice"),
        (Self::Pointer, "pointer"),
        (Self::ScalarOrPointer, "scalar_or_pointer"),
        (Self::Value, "value"),
        (Self::Empty, "empty"),
        (Self::Memref, "memref"),
    ];

    pub fn named(name: &str) -> Option<Self> {
        Self::NAMES.iter().find(|row| row.1 == name).map(|row| row.0)
    }

    fn name(self) -> &'static str {
        Self::NAMES.iter().find(|row| row.0 == self).expect("each kind has a name").1
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Param {
    pub name: String,
    /// As the source spells it.
    pub type_name: String,
    pub kind: Kind,
    /// The bytes in the value, or in one element of what it points to.
    pub size: u64,
    pub align: Option<u64>,
    /// The one scalar type, such as `f32`, that those bytes consist of.
    pub element: Option<String>,
    /// Whether the kernel may write through it.
    pub writable: bool,
    /// A memref's sizes, with -1 for a dynamic one.
    pub shape: Option<Vec<i64>>,
    /// A memref's offset and strides, if its type has them.
    pub layout: Option<Vec<i64>>,
}

/// The value of a key.
pub enum Field<'a> {
    Text(&'a str),
    Number(u64),
    Numbers(&'a [i64]),
    Flag,
}

impl Param {
    pub fn new(name: &str, type_name: &str, kind: Kind, size: u64) -> Self {
        let (name, type_name) = (name.to_owned(), type_name.to_owned());
        let (align, element, writable, shape, layout) = Default::default();
        Self { name, type_name, kind, size, align, element, writable, shape, layout }
    }

    /// What follows the `DisjointSlice` of that name, if it knows the width of its rows.
    pub fn row_width(slice: &str) -> Self {
        let param = Self::new(&format!("{slice}.row_width"), "u32", Kind::Scalar, 4);
        Self { align: Some(4), element: Some("u32".into()), ..param }
    }

    pub fn fields(&self) -> impl Iterator<Item = (&'static str, Field<'_>)> {
        let fields = [
            ("name", Some(Field::Text(&self.name))),
            ("type", Some(Field::Text(&self.type_name))),
            ("kind", Some(Field::Text(self.kind.name()))),
            ("size", Some(Field::Number(self.size))),
            ("align", self.align.map(Field::Number)),
            ("element", self.element.as_deref().map(Field::Text)),
            ("writable", self.writable.then_some(Field::Flag)),
            ("shape", self.shape.as_deref().map(Field::Numbers)),
            ("layout", self.layout.as_deref().map(Field::Numbers)),
        ];
        fields.into_iter().filter_map(|(key, field)| Some((key, field?)))
    }
}
