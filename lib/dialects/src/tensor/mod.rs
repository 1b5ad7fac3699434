//! The `tensor` dialect: arrays as values. No op changes a tensor; it gives another.

mod fold;
mod verify;

pub use fold::size;
pub(crate) use verify::{agree, reshape as verify_reshape, sizes as verify_sizes};

use crate::affine::Index;
use crate::declare::{expect_parent, indices, ops};
use crate::memref::{self, Indices, REASSOCIATION, SLICE_PROPS, Slice, numbers};
use oxide_ir::{
    Builder, Constraint, Count, Dialect, Effects, Ir, OpDef, Prop, PropKind, Slot, Traits, Type,
    Value,
};

/// The shape of a value that is known to be a tensor or a ranked memref.
pub fn shape_of(ir: &Ir, value: Value) -> &'static [i64] {
    value.ty(ir).shape().expect("the value has a shape")
}

/// The element type of a value that is known to be a tensor or a memref.
pub fn element_of(ir: &Ir, value: Value) -> Type {
    value.ty(ir).element().expect("the value has elements")
}

/// The [`size`] of each dimension.
pub fn sizes(b: &mut Builder, value: Value) -> Indices {
    (0..shape_of(b.ir, value).len()).map(|dim| size(b, value, dim)).collect()
}

/// Builds a `tensor.empty`.
pub fn empty(b: &mut Builder, sizes: &[Index], element: Type) -> Value {
    EMPTY.with(memref::dynamic(sizes)).result(Type::tensor(memref::known(sizes), element)).value(b)
}

/// The dimensions of a slice that a part of this shape keeps. The others have size 1.
pub fn kept_dims(slice: &Slice, part: &[i64]) -> Option<Vec<usize>> {
    let mut kept = Vec::new();
    for (dim, size) in slice.sizes.iter().map(|size| size.known()).enumerate() {
        if part.get(kept.len()) == Some(&size) {
            kept.push(dim);
        } else if size != 1 {
            return None;
        }
    }
    (kept.len() == part.len()).then_some(kept)
}

ops! {
    Dialect::new("tensor", "Arrays as values.", OPS).implements(&[&crate::arith::CONSTANTS]);

    EMPTY = maker("tensor.empty", "A tensor whose elements are unspecified.")
        .operands(&[indices("sizes")])
        .format("(%sizes) {} : type(%result)")
        .verify(verify::sizes);
    SPLAT = maker("tensor.splat", "A tensor with one value throughout.")
        .operands(&[Slot::derived("input", |op| op.ty("result")?.element()), indices("sizes")])
        .format("%input?{[%sizes]} {} : type(%result)")
        .verify(verify::sizes);
    FROM_ELEMENTS = maker("tensor.from_elements", "A tensor of these elements, in row-major order.")
        .operands(&[Slot::derived("elements", |op| op.ty("result")?.element()).many()])
        .format("%elements {} : type(%result)")
        .verify(verify::from_elements);
    GENERATE = with_body("tensor.generate", "A tensor whose region gives each element from its indices.")
        .operands(&[indices("sizes")])
        .format("%sizes {...} {} : type(%result)")
        .verify(|ir, op| verify::sizes(ir, op).and_then(|()| verify::body(ir, op)));
    PAD = with_body("tensor.pad", "A tensor with a border, whose region gives each new element from its indices.")
        .operands(&[SOURCE, indices("low"), indices("high")])
        .props(&[numbers("static_low"), numbers("static_high"), Prop::optional("nofold", PropKind::Flag("nofold"))])
        .format("%source $nofold low mixed(%low, $static_low) high mixed(%high, $static_high) {...} {} \
            : type(%source) to type(%result)")
        .verify(verify::pad)
        .implements(&[&fold::IDENTITY]);
    YIELD = OpDef::new("tensor.yield", "Gives one element.")
        .operands(&[Slot::any("value")])
        .traits(Traits::TERMINATOR)
        .format("%value {} : type(%value)")
        .pure()
        .verify(|ir, op| expect_parent(ir, op, &[&GENERATE, &PAD]));
    CONCAT = maker("tensor.concat", "Tensors end to end along one dimension.")
        .operands(&[Slot::of("inputs", TENSOR).many()])
        .props(&[Prop::required("dim", PropKind::Int(64))])
        .format("dim($dim) %inputs {} : signature(operands)")
        .verify(verify::concat);

    EXTRACT = OpDef::new("tensor.extract", "One element.")
        .operands(&[Slot::of("tensor", TENSOR), indices("indices")])
        .results(&[Slot::derived("result", |op| op.ty("tensor")?.element())])
        .format("%tensor[%indices] {} : type(%tensor)")
        .effects(Effects::PARTIAL)
        .verify(|ir, op| verify::indices(ir, op, "tensor"))
        .implements(&[&fold::ELEMENT]);
    INSERT = OpDef::new("tensor.insert", "A tensor with one element replaced.")
        .operands(&[Slot::derived("scalar", |op| op.ty("dest")?.element()), DEST, indices("indices")])
        .results(&[Slot::same("result", "dest")])
        .format("%scalar into %dest[%indices] {} : type(%dest)")
        .effects(Effects::PARTIAL)
        .verify(|ir, op| verify::indices(ir, op, "dest"));
    DIM = OpDef::new("tensor.dim", "The size of one dimension.")
        .operands(&[SOURCE, Slot::fixed("index", Type::index)])
        .results(&[Slot::fixed("result", Type::index)])
        .format("{} %source, %index : type(%source)")
        .effects(Effects::PARTIAL)
        .implements(&[&fold::SIZE]);
    RANK = OpDef::new("tensor.rank", "The number of dimensions.")
        .operands(&[SOURCE])
        .results(&[Slot::fixed("result", Type::index)])
        .format("%source {} : type(%source)")
        .pure()
        .implements(&[&fold::RANK]);

    CAST = view("tensor.cast", "The same tensor, with more or less of its shape known by its type.")
        .format("%source {} : type(%source) to type(%result)")
        .verify(verify::cast);
    EXTRACT_SLICE = view("tensor.extract_slice", "A regular part of a tensor; it may drop dimensions of size 1.")
        .operands(&[SOURCE, indices("offsets"), indices("sizes"), indices("strides")])
        .props(SLICE_PROPS)
        .format("%source mixed(%offsets, $static_offsets) mixed(%sizes, $static_sizes) \
            mixed(%strides, $static_strides) {} : type(%source) to type(%result)")
        .verify(|ir, op| verify::slice(ir, op, op.operand(ir, 0), op.result(ir, 0)));
    INSERT_SLICE = insertion("tensor.insert_slice", "A tensor with a regular part replaced.")
        .results(&[Slot::same("result", "dest")])
        .effects(Effects::PARTIAL)
        .implements(&[&fold::INSERTION]);
    PARALLEL_INSERT_SLICE = insertion("tensor.parallel_insert_slice", "Replaces a part of a tensor that an `scf.forall` shares.")
        .effects(Effects::WRITE);
    RESHAPE = view("tensor.reshape", "The same elements in row-major order, in a shape that another tensor holds.")
        .operands(&[SOURCE, Slot::of("shape", TENSOR)])
        .format("%source(%shape) {} : signature(operands)")
        .implements(&[])
        .verify(verify::reshape);
    EXPAND_SHAPE = view("tensor.expand_shape", "Splits each dimension into a group of dimensions.")
        .operands(&[SOURCE, indices("output_shape")])
        .props(&[REASSOCIATION, numbers("static_output_shape")])
        .format("%source $reassociation output_shape mixed(%output_shape, $static_output_shape) {} \
            : type(%source) into type(%result)")
        .verify(verify::expand);
    COLLAPSE_SHAPE = view("tensor.collapse_shape", "Joins each group of dimensions into one.")
        .props(&[REASSOCIATION])
        .format("%source $reassociation {} : type(%source) into type(%result)")
        .verify(|ir, op| verify::regrouping(ir, op, op.result(ir, 0), op.operand(ir, 0)));
}

pub(crate) const TENSOR: Constraint = Constraint::new("a ranked tensor", Type::is_tensor);
const SOURCE: Slot = Slot::of("source", TENSOR);
const DEST: Slot = Slot::of("dest", TENSOR);

type Text = &'static str;

const fn maker(name: Text, summary: Text) -> OpDef {
    OpDef::new(name, summary).results(const { &[Slot::of("result", TENSOR)] }).pure()
}

const fn view(name: Text, summary: Text) -> OpDef {
    maker(name, summary).operands(&[SOURCE]).implements(&[&fold::IDENTITY])
}

const fn with_body(name: Text, summary: Text) -> OpDef {
    maker(name, summary)
        .regions(Count::Exactly(1))
        .traits(Traits::SINGLE_BLOCK)
        .effects(Effects::NESTED.and(Effects::PARTIAL))
}

const fn insertion(name: Text, summary: Text) -> OpDef {
    OpDef::new(name, summary)
        .operands(
            const { &[SOURCE, DEST, indices("offsets"), indices("sizes"), indices("strides")] },
        )
        .props(SLICE_PROPS)
        .format(
            "%source into %dest mixed(%offsets, $static_offsets) mixed(%sizes, $static_sizes) \
            mixed(%strides, $static_strides) {} : type(%source) into type(%dest)",
        )
        .verify(verify::insertion)
}
