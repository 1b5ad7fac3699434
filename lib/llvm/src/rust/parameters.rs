//! Sorts a kernel's parameters by how the host passes them.

use super::debug_types::{ARRAY, Node, POINTER, PRIMITIVE, STRUCT, UNION};

const POINTER_SIGILS: [&str; 4] = ["&mut ", "&", "*mut ", "*const "];

/// How a parameter is passed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ParameterKind {
    /// A number, a `bool` or a `char`.
    Scalar,
    /// A pointer and a length.
    Slice,
    /// A pointer or a reference.
    Pointer,
    /// The bytes of any other type.
    Value,
    /// Nothing, since the type has no size.
    Empty,
}

impl ParameterKind {
    /// Its name in `oxide.params`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Scalar => "scalar",
            Self::Slice => "slice",
            Self::Pointer => "pointer",
            Self::Value => "value",
            Self::Empty => "empty",
        }
    }
}

/// A parameter of a kernel's Rust source.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct RustParameter {
    pub name: String,
    /// The type, without module paths.
    pub type_name: String,
    pub kind: ParameterKind,
    /// The one scalar type that the value, or the element pointed to, consists of.
    pub element: Option<String>,
    /// The bytes in that value or element.
    pub size: u64,
    pub align: u64,
    /// Whether the kernel may write through the pointer.
    pub writable: bool,
    /// Whether a `u32` follows the slice, with the width of its rows.
    pub has_row_width: bool,
    /// The bytes in the parameter's own type.
    pub(super) own_size: u64,
    /// Whether the type promises that no other pointer is used to write the same memory.
    pub(super) is_unique: bool,
    pub(super) is_raw_pointer: bool,
    /// Where a slice keeps its pointer and its length.
    pub(super) offsets: [u64; 2],
}

impl RustParameter {
    pub(super) fn new(name: &str, ty: Node) -> Self {
        let type_name = type_name(ty);
        let is_disjoint = ty.is_struct("oxide_device", "DisjointSlice");
        let is_raw_pointer = type_name.starts_with('*');
        let pointee_name = POINTER_SIGILS.iter().find_map(|sigil| type_name.strip_prefix(sigil));
        let is_plain =
            is_disjoint || pointee_name.is_some_and(|name| name.starts_with('[') || name == "str");
        let slice = slice_parts(ty, is_disjoint).and_then(|(pointee, offsets)| {
            Some((if is_plain { pointee } else { wrapped_element(pointee)? }, offsets))
        });
        let (kind, unit) = match (slice, ty.base()) {
            _ if ty.size() == 0 => (ParameterKind::Empty, ty),
            _ if ty.tag() == PRIMITIVE => (ParameterKind::Scalar, ty),
            (Some((element, _)), _) => (ParameterKind::Slice, element),
            (_, Some(pointee)) if pointee_name.is_some() && ty.tag() == POINTER => {
                (ParameterKind::Pointer, pointee)
            }
            _ => (ParameterKind::Value, ty),
        };
        let is_mutable =
            is_disjoint || type_name.starts_with("&mut ") || type_name.starts_with("*mut ");
        let has_cell = unit.holds("core", "UnsafeCell");
        Self {
            name: name.to_owned(),
            type_name,
            kind,
            // A wrapper's element is its own affair: a `CStr` holds `i8`s, and is given `u8`s.
            element: sole_scalar(unit).filter(|_| is_plain || slice.is_none()),
            size: unit.size(),
            align: unit.align(),
            writable: matches!(kind, ParameterKind::Slice | ParameterKind::Pointer)
                && (is_mutable || has_cell),
            has_row_width: is_disjoint
                && ty.members().iter().any(|it| it.offset() == 16 && it.size() == 4),
            own_size: ty.size(),
            is_unique: !is_raw_pointer && (is_mutable || !has_cell),
            is_raw_pointer,
            offsets: slice.map(|(_, offsets)| offsets).unwrap_or_default(),
        }
    }
}

/// The element of what looks like a slice, and the offsets of its pointer and its length.
fn slice_parts(ty: Node, is_disjoint: bool) -> Option<(Node, [u64; 2])> {
    let names = if is_disjoint { ["ptr", "len"] } else { ["data_ptr", "length"] };
    let members = ty.members();
    let [pointer, len] = names.map(|name| members.iter().find(|member| member.name() == name));
    Some((pointer?.base()?.base()?, [pointer?.offset(), len?.offset()]))
}

/// The element of a struct that holds only a slice, as `CStr` does. Its size counts no elements, so
/// it is 0 unless other fields come first.
fn wrapped_element(wrapper: Node) -> Option<Node> {
    let is_wrapper = wrapper.tag() == STRUCT && wrapper.size() == 0;
    let tail = wrapper.members().last().filter(|_| is_wrapper)?.base()?;
    if tail.size() > 0 { Some(tail) } else { wrapped_element(tail) }
}

fn sole_scalar(ty: Node) -> Option<String> {
    match ty.tag() {
        PRIMITIVE if ty.size() > 0 => Some(match &*ty.name() {
            "usize" => "u64".into(),
            "isize" => "i64".into(),
            "char" => "u32".into(),
            other => other.into(),
        }),
        ARRAY => sole_scalar(ty.base()?),
        // The floats of `oxide_device` and of the `half` crate.
        STRUCT
            if matches!(
                (&*ty.name(), ty.size()),
                ("f16" | "bf16", 2) | ("f16x2" | "bf16x2", 4)
            ) =>
        {
            Some(ty.name().replace("x2", ""))
        }
        STRUCT | UNION => {
            let fields = ty.members().into_iter().filter_map(Node::base);
            let fields: Vec<_> = fields.filter(|field| field.size() > 0).collect();
            let first = sole_scalar(*fields.first()?)?;
            let is_filled = fields.iter().map(|field| field.size()).sum::<u64>() == ty.size();
            let agrees = |&field: &Node| sole_scalar(field).as_ref() == Some(&first);
            (is_filled && fields[1..].iter().all(agrees)).then_some(first)
        }
        _ => None,
    }
}

fn type_name(ty: Node) -> String {
    // Arrays alone have no name of their own.
    if let (ARRAY, Some(element)) = (ty.tag(), ty.base()) {
        return format!("[{}; {}]", type_name(element), ty.size() / element.size().max(1));
    }
    let mut short = String::new();
    for segment in ty.name().replace(", oxide_device::thread::Index1D", "").split("::") {
        short.truncate(short.trim_end_matches(|c: char| c.is_alphanumeric() || c == '_').len());
        short += segment;
    }
    short
}
