//! The offsets, sizes and strides that `subview` and `reinterpret_cast` take.

use super::layout::{Layout, product, sum};
use super::{REINTERPRET_CAST, SUBVIEW, type_of};
use crate::affine::Index;
use oxide_ir::{
    Attr, Builder, DYNAMIC, Ir, MemRefType, NewOp, Op, OpDef, Type, Value, Values, ensure,
};
use smallvec::SmallVec;

/// A short list of indices, kept on the stack.
pub type Indices = SmallVec<[Index; 4]>;

const LISTS: [(&str, &str); 3] =
    [("offsets", "static_offsets"), ("sizes", "static_sizes"), ("strides", "static_strides")];

/// A `reinterpret_cast` has one offset; a `subview` has one for each dimension of its source.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Slice {
    pub offsets: Indices,
    pub sizes: Indices,
    pub strides: Indices,
}

impl Slice {
    /// The lists of a verified op.
    pub fn of(ir: &Ir, op: Op) -> Self {
        let [offsets, sizes, strides] = LISTS.map(|(slot, prop)| mixed(ir, op, slot, prop));
        Self { offsets, sizes, strides }
    }

    /// Builds a `memref.subview` that keeps every dimension of a strided `source`.
    pub fn subview(&self, builder: &mut Builder, source: Value) -> Value {
        self.reduced_subview(builder, source, &Vec::from_iter(0..self.sizes.len()))
    }

    /// The same, but it keeps only these dimensions. The others have size 1.
    pub fn reduced_subview(&self, builder: &mut Builder, source: Value, kept: &[usize]) -> Value {
        let memref = type_of(builder.ir, source);
        let whole = self.layout_in(&Layout::of(memref).expect("the source is strided"));
        let strides = kept.iter().map(|&dim| whole.strides[dim]).collect();
        let shape: Vec<i64> = kept.iter().map(|&dim| self.sizes[dim].known()).collect();
        self.op(&SUBVIEW, source, Layout { strides, ..whole }.memref(&shape, memref)).value(builder)
    }

    /// Builds a `memref.reinterpret_cast`.
    pub fn reinterpret(&self, builder: &mut Builder, source: Value, ty: Type) -> Value {
        self.op(&REINTERPRET_CAST, source, ty).value(builder)
    }

    /// Starts a `subview` or a `reinterpret_cast` with the result type `ty`.
    pub(super) fn op(&self, def: &'static OpDef, source: Value, ty: Type) -> NewOp {
        self.start(def, &[source]).result(ty)
    }

    /// Starts any op that takes a slice after these operands.
    pub fn start(&self, def: &'static OpDef, leading: &[Value]) -> NewOp {
        let lists = [&self.offsets, &self.sizes, &self.strides];
        let values = lists.map(|list| dynamic(list));
        let slots: Vec<&[Value]> =
            leading.chunks(1).chain(values.iter().map(|list| &list[..])).collect();
        let op = def.with_slots(&slots);
        LISTS.iter().zip(lists).fold(op, |op, ((_, prop), list)| {
            op.attr(prop, Attr::int_array(Type::i64(), known(list)))
        })
    }

    /// The layout of this part of a memref, before any dimension is dropped.
    pub(super) fn layout_in(&self, source: &Layout) -> Layout {
        let scaled = |list: &Indices| -> SmallVec<[i64; 4]> {
            let pairs = list.iter().zip(&source.strides);
            pairs.map(|(index, &stride)| product(index.known(), stride)).collect()
        };
        let offset = scaled(&self.offsets).into_iter().fold(source.offset, sum);
        Layout { offset, strides: scaled(&self.strides) }
    }

    /// The dimensions of `source` that a subview of type `result` keeps; `None` if it does not fit.
    pub fn kept_dims(&self, source: &MemRefType, result: &MemRefType) -> Option<Vec<usize>> {
        let (whole, wanted) = (self.layout_in(&Layout::of(source)?), Layout::of(result)?);
        let mut wanted_dims = result.shape.iter().copied().zip(wanted.strides).rev().peekable();
        let mut kept = Vec::new();
        // Of equal dimensions of size 1, MLIR drops the first.
        for (dim, size) in self.sizes.iter().enumerate().rev() {
            if wanted_dims.next_if_eq(&(size.known(), whole.strides[dim])).is_some() {
                kept.push(dim);
            } else if size.known() != 1 {
                return None;
            }
        }
        kept.reverse();
        (wanted_dims.next().is_none() && whole.offset == wanted.offset).then_some(kept)
    }

    /// Says where the slice provably leaves a memref of this shape.
    pub(crate) fn check_bounds(&self, shape: &[i64]) -> Result<(), String> {
        for (dim, &extent) in shape.iter().enumerate() {
            let [offset, size, stride] =
                [&self.offsets, &self.sizes, &self.strides].map(|list| list[dim].known());
            if extent == DYNAMIC || offset == DYNAMIC {
                continue;
            }
            ensure!(offset < extent, "offset {dim} is out-of-bounds: {offset} >= {extent}");
            if size != DYNAMIC && stride != DYNAMIC {
                let last = i128::from(offset) + (i128::from(size) - 1) * i128::from(stride);
                ensure!(
                    last < extent.into(),
                    "slice along dimension {dim} runs out-of-bounds: {last} >= {extent}"
                );
            }
        }
        Ok(())
    }
}

/// A list such as `[4, %n]`, of which `prop` holds the numbers and `slot` the values.
pub fn mixed(ir: &Ir, op: Op, slot: &str, prop: &str) -> Indices {
    merge(op.attr(ir, prop).and_then(Attr::as_ints).unwrap_or_default(), op.slot(ir, slot))
}

/// `numbers`, with one of `values` in place of each [`DYNAMIC`].
pub fn merge(numbers: &[i64], values: impl IntoIterator<Item = Value>) -> Indices {
    let mut values = values.into_iter();
    let index = |&number: &i64| match number {
        DYNAMIC => Index::Dynamic(values.next().expect("the op is verified")),
        _ => Index::Static(number),
    };
    numbers.iter().map(index).collect()
}

/// The numbers of a list, with [`DYNAMIC`] for each value.
pub fn known(list: &[Index]) -> Vec<i64> {
    list.iter().map(|index| index.known()).collect()
}

/// The values of a list.
pub fn dynamic(list: &[Index]) -> Values {
    let value = |index: &Index| if let Index::Dynamic(value) = *index { Some(value) } else { None };
    list.iter().filter_map(value).collect()
}

/// Checks that a mixed list has `len` entries, and an operand for each that is dynamic.
pub(crate) fn verify_list(
    ir: &Ir,
    op: Op,
    slot: &str,
    prop: &str,
    len: usize,
) -> Result<(), String> {
    let numbers = op.attr(ir, prop).and_then(Attr::as_ints).unwrap_or_default();
    ensure!(numbers.len() == len, "expected {len} {slot} values, got {}", numbers.len());
    let wanted = numbers.iter().filter(|&&number| number == DYNAMIC).count();
    ensure!(op.slot(ir, slot).len() == wanted, "expected {wanted} dynamic {slot} values");
    if let Some(number) = numbers.iter().find(|&&n| slot != "strides" && n < 0 && n != DYNAMIC) {
        return Err(format!("expected {slot} to be non-negative, but got {number}"));
    }
    Ok(())
}

pub(crate) fn verified_slice(ir: &Ir, op: Op, lens: [usize; 3]) -> Result<Slice, String> {
    for ((slot, prop), len) in LISTS.into_iter().zip(lens) {
        verify_list(ir, op, slot, prop, len)?;
    }
    Ok(Slice::of(ir, op))
}

pub(super) fn verify_subview(ir: &Ir, op: Op) -> Result<(), String> {
    let (source, result) = (type_of(ir, op.operand(ir, 0)), type_of(ir, op.result(ir, 0)));
    let slice = verified_slice(ir, op, [source.shape.len(); 3])?;
    super::verify::same_element_and_space(op.operand(ir, 0).ty(ir), op.result_type(ir, 0))?;
    let layout = Layout::of(source).ok_or("base type is not strided")?;
    if slice.kept_dims(source, result).is_none() {
        let sizes = known(&slice.sizes);
        let is_not_unit = |size: &&i64| **size != 1;
        let sizes_fit =
            sizes.iter().filter(is_not_unit).eq(result.shape.iter().filter(is_not_unit));
        return Err(format!(
            "expected result type to be '{}' or a rank-reduced version. (mismatch of result {})",
            slice.layout_in(&layout).memref(&sizes, source),
            if sizes_fit && result.shape.len() <= sizes.len() { "layout" } else { "sizes" }
        ));
    }
    slice.check_bounds(&source.shape)
}

pub(super) fn verify_reinterpret_cast(ir: &Ir, op: Op) -> Result<(), String> {
    let result = type_of(ir, op.result(ir, 0));
    let slice = verified_slice(ir, op, [1, result.shape.len(), result.shape.len()])?;
    super::verify::same_element_and_space(op.operand(ir, 0).ty(ir), op.result_type(ir, 0))?;
    let layout = Layout::of(result).ok_or("expected result type to have strided layout")?;
    for (what, given, typed) in [
        ("size", &slice.sizes, result.shape.as_slice()),
        ("offset", &slice.offsets, &[layout.offset]),
        ("stride", &slice.strides, &layout.strides),
    ] {
        for (dim, (given, &typed)) in known(given).into_iter().zip(typed).enumerate() {
            ensure!(
                typed == given || typed == DYNAMIC,
                "expected result type with {what} = {} instead of {typed} in dim = {dim}",
                if given == DYNAMIC { "dynamic".to_owned() } else { given.to_string() }
            );
        }
    }
    Ok(())
}
