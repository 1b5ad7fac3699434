//! The `memref` dialect: buffers with a shape, and strided views of them.

mod fold;
mod join;
mod layout;
mod patterns;
mod reshape;
mod slice;
mod slots;
mod verify;

pub use join::join_subviews;
pub use layout::{Layout, contiguous};
pub(crate) use reshape::dims_of;
pub(crate) use reshape::verify_groups;
pub use reshape::{groups, permutation, reshaped, transpose};
pub use slice::{Indices, Slice, dynamic, known, merge, mixed};
pub(crate) use slice::{verified_slice, verify_list};
pub use verify::can_cast;

use crate::affine::Index;
use crate::arith;
use crate::declare::{indices, ops};
use oxide_ir::{
    Attr, Builder, Constraint, DYNAMIC, Dialect, Effects, Ir, MemRefType, Op, OpDef, Prop,
    PropKind, Shape, Slot, Type, TypeKind, Value, builtin,
};

pub(crate) const RANKED: Constraint =
    Constraint::new("a ranked memref", |ty| ty.as_memref().is_some());
pub const STRIDED: Constraint =
    Constraint::new("a strided memref", |ty| ty.as_memref().and_then(Layout::of).is_some());
pub(crate) const ANY: Constraint = Constraint::new("a ranked or unranked memref", is_memref);

/// Whether `ty` is a ranked or an unranked memref.
pub fn is_memref(ty: Type) -> bool {
    matches!(ty.kind(), TypeKind::MemRef(_) | TypeKind::UnrankedMemRef { .. })
}

/// The type of a value that is known to be a ranked memref.
pub fn type_of(ir: &Ir, value: Value) -> &'static MemRefType {
    value.ty(ir).as_memref().expect("the value is a ranked memref")
}

/// The memory space of a ranked or unranked memref, unless it is the default one.
pub fn space_of(ty: Type) -> Option<Attr> {
    match ty.kind() {
        TypeKind::MemRef(MemRefType { space, .. }) | TypeKind::UnrankedMemRef { space, .. } => {
            *space
        }
        _ => None,
    }
}

/// The size of one dimension of a ranked memref: its number, or else a new `memref.dim`.
pub fn size(builder: &mut Builder, memref: Value, dim: usize) -> Index {
    match type_of(builder.ir, memref).shape[dim] {
        DYNAMIC => DIM.with([memref, arith::index(builder, dim as i64)]).value(builder).into(),
        size => Index::Static(size),
    }
}

/// Builds a `memref.extract_strided_metadata`.
pub fn extract_metadata(builder: &mut Builder, memref: Value) -> Op {
    let ty = type_of(builder.ir, memref);
    let numbers = std::iter::repeat_n(Type::index(), 1 + 2 * ty.shape.len());
    EXTRACT_STRIDED_METADATA
        .with([memref])
        .result(contiguous(&[], ty))
        .results(numbers)
        .build(builder)
}

ops! {
    Dialect::new("memref", "Buffers with a shape, and strided views of them.", OPS)
        .implements(&[&crate::arith::CONSTANTS, &patterns::PATTERNS]);

    ALLOC = allocation("memref.alloc", "Allocates on the heap.").verify(verify::alloc)
        .implements(&[&fold::SIMPLIFY_BUFFER]);
    ALLOCA = allocation("memref.alloca", "Allocates until the function returns.").verify(verify::alloca)
        .implements(&[&fold::SIMPLIFY_BUFFER, &slots::ALLOCATES]);

    DEALLOC = OpDef::new("memref.dealloc", "Frees what `memref.alloc` gave.")
        .operands(&[Slot::of("memref", ANY)])
        .format("%memref {} : type(%memref)")
        .effects(Effects::WRITE)
        .implements(&[&fold::SKIP_CASTS]);

    LOAD = OpDef::new("memref.load", "Reads one element.")
        .operands(&[MEMREF, INDICES])
        .results(&[element("result")])
        .props(ACCESS_PROPS)
        .format("%memref[%indices] {} : type(%memref)")
        .effects(Effects::READ.and(Effects::PARTIAL))
        .verify(verify::access)
        .implements(&[&fold::SKIP_CASTS, &slots::LOADS]);

    STORE = OpDef::new("memref.store", "Writes one element.")
        .operands(&[element("value"), MEMREF, INDICES])
        .props(ACCESS_PROPS)
        .format("%value, %memref[%indices] {} : type(%memref)")
        .effects(Effects::WRITE)
        .verify(verify::access)
        .implements(&[&fold::SKIP_CASTS, &slots::STORES]);

    ATOMIC_RMW = OpDef::new("memref.atomic_rmw", "Updates one element atomically, and gives what it was.")
        .operands(&[element("value"), MEMREF, INDICES])
        .results(&[element("result")])
        .props(&[Prop::required("kind", PropKind::Enum { cases: ATOMIC_KINDS, width: 64, quoted: false })])
        .format("$kind %value, %memref[%indices] {} : (type(%value), type(%memref)) -> type(%result)")
        .effects(Effects::READ.and(Effects::WRITE))
        .verify(verify::access)
        .implements(&[&fold::SKIP_CASTS]);

    COPY = OpDef::new("memref.copy", "Copies each element to a memref of the same shape.")
        .operands(&[SOURCE, Slot::of("target", ANY)])
        .format("%source, %target {} : type(%source) to type(%target)")
        .effects(Effects::READ.and(Effects::WRITE))
        .verify(verify::copy)
        .implements(&[&fold::SIMPLIFY_COPY]);

    DIM = OpDef::new("memref.dim", "The size of one dimension.")
        .operands(&[Slot::of("source", WITH_DIMENSIONS), Slot::fixed("index", Type::index)])
        .results(INDEX_RESULT)
        .format("{} %source, %index : type(%source)")
        .effects(Effects::PARTIAL)
        .implements(&[&fold::SIZE, &fold::SKIP_CASTS]);

    RANK = OpDef::new("memref.rank", "The number of dimensions.")
        .operands(&[SOURCE])
        .results(INDEX_RESULT)
        .format("%source {} : type(%source)")
        .pure()
        .implements(&[&fold::RANK]);

    CAST = cast("memref.cast", "The same memref, with more or less of it known by its type.").verify(verify::cast)
        .implements(&[&fold::IDENTITY, &fold::JOIN_CASTS]);
    MEMORY_SPACE_CAST = cast("memref.memory_space_cast", "The same memref, seen from another memory space.")
        .verify(verify::memory_space_cast)
        .implements(&[&fold::IDENTITY]);

    GLOBAL = OpDef::new("memref.global", "A buffer that lives as long as the program.")
        .props(&[
            Prop::required("sym_name", PropKind::SymbolName),
            builtin::VISIBILITY,
            Prop::required("type", PropKind::Type),
            Prop::optional("initial_value", PropKind::ANY),
            Prop::optional("constant", PropKind::Flag("constant")),
            ALIGNMENT,
        ])
        .shape(Shape::MemRefGlobal("$sym_visibility $constant"))
        .verify(verify::global);

    GET_GLOBAL = OpDef::new("memref.get_global", "A `memref.global` as a value.")
        .results(RESULT)
        .props(&[Prop::required("name", PropKind::Symbol)])
        .format("$name : type(%result) {}")
        .pure()
        .verify_symbols(verify::get_global);

    SUBVIEW = slicing("memref.subview", "A regular part of a memref; it may drop dimensions of size 1.")
        .operands(&[RANKED_SOURCE, indices("offsets"), indices("sizes"), indices("strides")])
        .format("%source mixed(%offsets, $static_offsets) mixed(%sizes, $static_sizes) \
                 mixed(%strides, $static_strides) {} : type(%source) to type(%result)")
        .verify(slice::verify_subview)
        .implements(&[&fold::IDENTITY, &fold::SHARPEN_SLICE]);

    REINTERPRET_CAST = slicing("memref.reinterpret_cast", "The source's buffer, with a new offset, sizes and strides.")
        .operands(&[SOURCE, indices("offsets"), indices("sizes"), indices("strides")])
        .format("%source to offset: mixed(%offsets, $static_offsets), sizes: mixed(%sizes, $static_sizes), \
                 strides: mixed(%strides, $static_strides) {} : type(%source) to type(%result)")
        .verify(slice::verify_reinterpret_cast)
        .implements(&[&fold::SHARPEN_SLICE]);

    RESHAPE = view("memref.reshape", "The same contiguous elements, in a shape that another memref holds.")
        .operands(&[Slot::of("source", RANKED), Slot::of("shape", RANKED)])
        .format("%source(%shape) {} : signature(operands)")
        .effects(Effects::READ)
        .verify(reshape::verify_reshape);

    VIEW = view("memref.view", "Bytes, from a shift on, as a contiguous memref of any element.")
        .operands(&[Slot::of("source", BYTES), Slot::fixed("byte_shift", Type::index), indices("sizes")])
        .format("%source[%byte_shift][%sizes] {} : type(%source) to type(%result)")
        .verify(verify::view)
        .implements(&[&fold::SIMPLIFY_BUFFER]);

    TRANSPOSE = view("memref.transpose", "The same elements, with the dimensions in another order.")
        .props(&[Prop::required("permutation", PropKind::Map)])
        .shape(Shape::Transpose)
        .verify(reshape::verify_transpose)
        .implements(&[&fold::IDENTITY]);

    EXPAND_SHAPE = view("memref.expand_shape", "Splits each dimension into a group of dimensions.")
        .operands(&[Slot::of("source", STRIDED), indices("output_shape")])
        .props(&[REASSOCIATION, numbers("static_output_shape")])
        .format("%source $reassociation output_shape mixed(%output_shape, $static_output_shape) {} \
                 : type(%source) into type(%result)")
        .verify(reshape::verify_expand)
        .implements(&[&fold::IDENTITY]);

    COLLAPSE_SHAPE = view("memref.collapse_shape", "Joins each contiguous group of dimensions into one.")
        .props(&[REASSOCIATION])
        .format("%source $reassociation {} : type(%source) into type(%result)")
        .verify(reshape::verify_collapse)
        .implements(&[&fold::IDENTITY]);

    EXTRACT_STRIDED_METADATA = view("memref.extract_strided_metadata", "A memref's buffer, offset, sizes and strides.")
        .results(&[Slot::of("base_buffer", RANKED), Slot::fixed("offset", Type::index), indices("sizes_and_strides")])
        .format("%source : type(%source) -> types(results) {}")
        .verify(verify::metadata)
        .implements(&[&fold::METADATA]);

    EXTRACT_ALIGNED_POINTER_AS_INDEX = OpDef::new("memref.extract_aligned_pointer_as_index", "The address of a memref's buffer.")
        .operands(&[SOURCE])
        .results(INDEX_RESULT)
        .format("%source : type(%source) -> type(%result) {}")
        .pure()
        .implements(&[&fold::SKIP_CASTS]);

    ASSUME_ALIGNMENT = OpDef::new("memref.assume_alignment", "The same memref, with a promise about its first element's address.")
        .operands(&[MEMREF])
        .results(&[Slot::same("result", "memref")])
        .props(&[Prop::required("alignment", PropKind::Int(32))])
        .format("%memref, $alignment {} : type(%memref)")
        .effects(Effects::PARTIAL)
        .verify(|ir, op| match op.attr(ir, "alignment").is_some_and(is_power_of_two) {
            true => Ok(()),
            false => Err("alignment must be power of 2".into()),
        });
}

const WITH_DIMENSIONS: Constraint =
    Constraint::new("a memref of rank 1 or more, or unranked", |ty| {
        is_memref(ty) && ty.shape() != Some(&[])
    });
const BYTES: Constraint = Constraint::new("a 1D memref of i8", |ty| {
    ty.as_memref().is_some_and(|memref| memref.shape.len() == 1 && memref.element == Type::i8())
});

const MEMREF: Slot = Slot::of("memref", RANKED);
const SOURCE: Slot = Slot::of("source", ANY);
const RANKED_SOURCE: Slot = Slot::of("source", RANKED);
const INDICES: Slot = indices("indices");
const RESULT: &[Slot] = &[Slot::of("result", RANKED)];
const INDEX_RESULT: &[Slot] = &[Slot::fixed("result", Type::index)];

const ALIGNMENT: Prop = Prop::optional(
    "alignment",
    PropKind::Other("an i64 that is a power of two", |value| {
        value.ty() == Some(Type::i64()) && is_power_of_two(value)
    }),
);
pub(crate) const SLICE_PROPS: &[Prop] =
    &[numbers("static_offsets"), numbers("static_sizes"), numbers("static_strides")];
const ACCESS_PROPS: &[Prop] = &[Prop::optional("nontemporal", PropKind::Bool), ALIGNMENT];
pub(crate) const REASSOCIATION: Prop = Prop::required(
    "reassociation",
    PropKind::Other("an array of arrays of i64", |groups| {
        let is_dim = |dim: &Attr| dim.ty() == Some(Type::i64());
        let is_group = |group: &Attr| group.as_array().is_some_and(|dims| dims.iter().all(is_dim));
        groups.as_array().is_some_and(|groups| groups.iter().all(is_group))
    }),
);
pub(crate) const ATOMIC_KINDS: &[&str] = &[
    "addf", "addi", "andi", "assign", "maximumf", "maxnumf", "maxs", "maxu", "minimumf", "minnumf",
    "mins", "minu", "mulf", "muli", "ori", "xori",
];

type Text = &'static str;

fn is_power_of_two(value: Attr) -> bool {
    value.as_i64().is_some_and(|value| value > 0 && value.count_ones() == 1)
}

pub(crate) const fn element(name: Text) -> Slot {
    Slot::derived(name, |op| op.ty("memref")?.element())
}

pub(crate) const fn numbers(name: Text) -> Prop {
    Prop::required(name, PropKind::Ints(64))
}

const fn allocation(name: Text, summary: Text) -> OpDef {
    OpDef::new(name, summary)
        .operands(const { &[indices("sizes"), indices("symbols")] })
        .results(RESULT)
        .props(&[ALIGNMENT])
        .format("(%sizes)?{[%symbols]} {} : type(%result)")
        .effects(Effects::ALLOCATE)
}

const fn cast(name: Text, summary: Text) -> OpDef {
    view(name, summary)
        .operands(&[SOURCE])
        .results(const { &[Slot::of("result", ANY)] })
        .format("%source {} : type(%source) to type(%result)")
}

const fn view(name: Text, summary: Text) -> OpDef {
    OpDef::new(name, summary)
        .operands(const { &[Slot::of("source", STRIDED)] })
        .results(RESULT)
        .pure()
}

const fn slicing(name: Text, summary: Text) -> OpDef {
    view(name, summary).props(SLICE_PROPS)
}
