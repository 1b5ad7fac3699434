//! The `linalg` dialect: whole-array operations, kept whole until a pass decides how to run them.
//!
//! An op stands for a nest of loops. Each operand's map picks its indices from the loop counters,
//! and the region turns one element of each operand into the outputs' new elements. A memref
//! is updated in place; a tensor's new value is the op's result. A named op is a `linalg.generic`
//! whose maps and region follow from its row in the table below.

mod body;
mod structure;
mod verify;

pub use body::{fill_value, is_signed_matmul, multiply_add};
pub use structure::{Structured, generic, is_structured};

use crate::bufferization::GRID;
use crate::declare::{one_word, ops};
use crate::memref::{dims_of, numbers};
use body::Body;
use oxide_ir::{
    Attr, Count, Dialect, Effects, Ir, Op, OpDef, ParamDef, Prop, PropKind, Slot, Traits, Type,
};
use structure::{Loops, Structure};

/// For each operand of a verified op whose maps only pick loops, the loop that each of its dimensions follows.
///
/// A plain matmul gives `[[0, 2], [2, 1], [0, 1]]`; a scalar operand has no dimensions.
pub fn indexing(ir: &Ir, op: Op) -> Vec<Vec<usize>> {
    Structured::of(ir, op).iter().flat_map(|op| &op.maps).filter_map(dims_of).collect()
}

/// A named op: its loops, its operands' subscripts, and its region.
macro_rules! named {
    ($name:literal, $summary:literal, $loops:expr, $body:ident) => {
        structured($name, $summary).implements(&[&Structure { loops: $loops, body: Body::$body }])
    };
}

ops! {
    Dialect::new("linalg", "Whole-array operations.", OPS)
        .attrs(&[&TYPE_FN, &ITERATOR_TYPE])
        .implements(&[&crate::arith::CONSTANTS]);

    GENERIC = named!("linalg.generic", "Any nest of loops over arrays, with a map for each operand.", Loops::Written, Written)
        .props(&[
            Prop::required("indexing_maps", MAPS),
            Prop::required("iterator_types", ITERATORS),
            Prop::optional("doc", PropKind::String),
            Prop::optional("library_call", PropKind::String),
        ])
        .format("prop_dict($doc, $indexing_maps, $iterator_types, $library_call) ?{ins(%inputs : type(%inputs))} \
            ?{outs(%outputs : type(%outputs))} ?{attrs = {}} {...} ?{-> arrow_types(%results)}");

    MATMUL = named!("linalg.matmul", "Adds the product of two matrices to a third, in the third's element type.", MATMUL_LOOPS, MultiplyAdd)
        .props(&[Prop::defaulted("indexing_maps", MAPS, || MATMUL_LOOPS.default_maps()), CAST])
        .format(WITH_MAPS);
    BATCH_MATMUL = named!("linalg.batch_matmul", "A `matmul` for each index of the first dimension.", BATCH_LOOPS, MultiplyAdd)
        .props(&[Prop::defaulted("indexing_maps", MAPS, || BATCH_LOOPS.default_maps()), CAST])
        .format(WITH_MAPS);
    MATVEC = named!("linalg.matvec", "Adds a matrix times a vector to a vector.", Loops::Letters("mk", "mk k m"), MultiplyAdd);
    VECMAT = named!("linalg.vecmat", "Adds a vector times a matrix to a vector.", Loops::Letters("nk", "k kn n"), MultiplyAdd);
    DOT = named!("linalg.dot", "Adds the inner product of two vectors to a scalar.", Loops::Letters("k", "k k "), MultiplyAdd);
    QUANTIZED_MATMUL = named!("linalg.quantized_matmul", "A `matmul` that first takes a zero point from each input.", Loops::Letters("mnk", "mk kn   mn"), Quantized);

    CONV_2D = named!("linalg.conv_2d", "Adds the convolution of one image with one filter.", Loops::Letters("hwyx", "HW yx hw"), MultiplyAdd);
    CONV_2D_NHWC_HWCF = named!("linalg.conv_2d_nhwc_hwcf", "Adds a convolution, with channels last.", Loops::Letters("nhwfyxc", "nHWc yxcf nhwf"), MultiplyAdd).props(WINDOW);
    CONV_2D_NCHW_FCHW = named!("linalg.conv_2d_nchw_fchw", "Adds a convolution, with channels first.", Loops::Letters("nfhwcyx", "ncHW fcyx nfhw"), MultiplyAdd).props(WINDOW);
    DEPTHWISE_CONV_2D_NHWC_HWC = named!("linalg.depthwise_conv_2d_nhwc_hwc", "Adds a convolution of each channel alone, with channels last.", Loops::Letters("nhwcyx", "nHWc yxc nhwc"), MultiplyAdd).props(WINDOW);
    DEPTHWISE_CONV_2D_NCHW_CHW = named!("linalg.depthwise_conv_2d_nchw_chw", "Adds a convolution of each channel alone, with channels first.", Loops::Letters("nhwcyx", "ncHW cyx nchw"), MultiplyAdd).props(WINDOW);
    POOLING_NHWC_MAX = named!("linalg.pooling_nhwc_max", "The greatest of each window, with channels last.", NHWC_POOLING, PoolMax).props(WINDOW);
    POOLING_NHWC_SUM = named!("linalg.pooling_nhwc_sum", "Adds the sum of each window, with channels last.", NHWC_POOLING, PoolSum).props(WINDOW);
    POOLING_NCHW_MAX = named!("linalg.pooling_nchw_max", "The greatest of each window, with channels first.", NCHW_POOLING, PoolMax).props(WINDOW);
    POOLING_NCHW_SUM = named!("linalg.pooling_nchw_sum", "Adds the sum of each window, with channels first.", NCHW_POOLING, PoolSum).props(WINDOW);

    FILL = named!("linalg.fill", "Writes one value to every element.", Loops::Elementwise, Fill);
    COPY = named!("linalg.copy", "Copies each element, converting it to the output's type.", Loops::Elementwise, Convert).props(&[CAST]);
    ADD = named!("linalg.add", "Adds each pair of elements.", Loops::Elementwise, Add);
    SUB = named!("linalg.sub", "Subtracts each pair of elements.", Loops::Elementwise, Sub);
    MUL = named!("linalg.mul", "Multiplies each pair of elements.", Loops::Elementwise, Mul);
    DIV = named!("linalg.div", "Divides each pair of floats or signed integers.", Loops::Elementwise, Div);
    MAX = named!("linalg.max", "The greater of each pair of floats or signed integers.", Loops::Elementwise, Max);
    MIN = named!("linalg.min", "The lesser of each pair of floats or signed integers.", Loops::Elementwise, Min);
    EXP = named!("linalg.exp", "e to the power of each element.", Loops::Elementwise, Exp);

    MAP = named!("linalg.map", "Gives each element from those of the inputs at the same indices.", Loops::Elementwise, Payload)
        .operands(&[Slot::of("inputs", GRID).many(), ONE_OUTPUT])
        .arguments(ELEMENTS)
        .format("payload ?{ins(%inputs : type(%inputs))} outs(%outputs : type(%outputs)) {} ?{(with_types(%elements)) {...}}");
    REDUCE = named!("linalg.reduce", "Combines the inputs along some dimensions into the outputs.", Loops::Reduce, Payload)
        .paired_operands(&[Slot::of("inputs", GRID).many(), Slot::of("outputs", GRID).many()])
        .arguments(ELEMENTS)
        .props(&[numbers("dimensions")])
        .format("payload ins(%inputs : type(%inputs)) outs(%outputs : type(%outputs)) dimensions = $dimensions {} \
            ?{(with_types(%elements)) {...}}");
    BROADCAST = named!("linalg.broadcast", "Repeats the input along some dimensions of the output.", Loops::Broadcast, Move)
        .operands(ONE_EACH)
        .props(&[numbers("dimensions")])
        .format("ins(%inputs : type(%inputs)) outs(%outputs : type(%outputs)) dimensions = $dimensions {}");
    TRANSPOSE = named!("linalg.transpose", "Copies the input with its dimensions in another order.", Loops::Transpose, Move)
        .operands(ONE_EACH)
        .props(&[numbers("permutation")])
        .format("ins(%inputs : type(%inputs)) outs(%outputs : type(%outputs)) permutation = $permutation {}");

    SOFTMAX = OpDef::new("linalg.softmax", "Along one dimension, the exponential of each element over the sum of those.")
        .operands(ONE_EACH)
        .results(RESULTS)
        .props(&[Prop::required("dimension", PropKind::Int(64))])
        .format("{} dimension($dimension) ins(%inputs : type(%inputs)) outs(%outputs : type(%outputs)) ?{-> arrow_types(%results)}")
        .effects_by(effects)
        .verify(verify::softmax);

    INDEX = OpDef::new("linalg.index", "The counter of one of the loops of the op around it.")
        .results(&[Slot::fixed("result", Type::index)])
        .props(&[Prop::required("dim", PropKind::Int(64))])
        .format("$dim {} : type(%result)")
        // It means nothing outside its op, so no pass may hoist it or take another op's for it.
        .effects(Effects::ALLOCATE)
        .verify(verify::index);
    YIELD = OpDef::new("linalg.yield", "Gives the outputs' new elements.")
        .operands(&[Slot::any("values").many()])
        .traits(Traits::TERMINATOR)
        .format("?{%values} {} ?{: type(%values)}")
        .pure()
        .verify(verify::in_structured_op);
}

const MATMUL_LOOPS: Loops = Loops::Letters("mnk", "mk kn mn");
const BATCH_LOOPS: Loops = Loops::Letters("bmnk", "bmk bkn bmn");
const NHWC_POOLING: Loops = Loops::Letters("nhwcyx", "nHWc yx nhwc");
const NCHW_POOLING: Loops = Loops::Letters("nchwyx", "ncHW yx nchw");

const CASTS: &[&str] = &["cast_signed", "cast_unsigned"];
const ITERATOR_KINDS: &[&str] = &["parallel", "reduction"];
static TYPE_FN: ParamDef =
    ParamDef::new("linalg.type_fn", "How inputs are converted to the output's type.", |word| {
        one_word(word, CASTS)
    });
static ITERATOR_TYPE: ParamDef =
    ParamDef::new("linalg.iterator_type", "Whether a loop's trips are independent.", |word| {
        one_word(word, ITERATOR_KINDS)
    });

const CAST: Prop =
    Prop::optional("cast", PropKind::DialectEnum { attr: "linalg.type_fn", cases: CASTS });
const ITERATORS: PropKind =
    PropKind::DialectEnums { attr: "linalg.iterator_type", cases: ITERATOR_KINDS };
const MAPS: PropKind = PropKind::Other("an array of maps without symbols", |maps| {
    let is_plain = |map: &Attr| map.as_map().is_some_and(|map| map.symbols == 0);
    maps.as_array().is_some_and(|maps| maps.iter().all(is_plain))
});
const PAIR: PropKind = PropKind::Other("two dense i64 elements", |pair| {
    pair.as_dense()
        .is_some_and(|dense| dense.len() == 2 && dense.ty().element() == Some(Type::i64()))
});
const WINDOW: &[Prop] = &[Prop::optional("strides", PAIR), Prop::optional("dilations", PAIR)];

const ONE_OUTPUT: Slot = Slot::of("outputs", GRID);
const ONE_EACH: &[Slot] = &[Slot::of("inputs", GRID), ONE_OUTPUT];
const RESULTS: &[Slot] = &[Slot::any("results").many()];
const ELEMENTS: &[Slot] = &[Slot::any("elements").many()];
const WITH_MAPS: &str = "?{indexing_maps = $indexing_maps} {} ?{ins(%inputs : type(%inputs))} \
    ?{outs(%outputs : type(%outputs))} {} ?{-> arrow_types(%results)}";

const fn structured(name: &'static str, summary: &'static str) -> OpDef {
    OpDef::new(name, summary)
        .operands(const { &[Slot::any("inputs").many(), ONE_OUTPUT.many()] })
        .results(RESULTS)
        .regions(Count::Exactly(1))
        .traits(Traits::SINGLE_BLOCK)
        .format("{} ?{ins(%inputs : type(%inputs))} ?{outs(%outputs : type(%outputs))} {} ?{-> arrow_types(%results)}")
        .effects_by(effects)
        .complete(body::complete)
        .verify(verify::structured)
}

fn effects(ir: &Ir, op: Op) -> Effects {
    let memory = match op.operand_types(ir).iter().any(|ty| ty.as_memref().is_some()) {
        true => Effects::READ.and(Effects::WRITE),
        false => Effects::PARTIAL,
    };
    let inside = op.children(ir).into_iter().filter(|inner| !inner.is(ir, &INDEX));
    inside.fold(memory, |all, inner| all.and(inner.effects(ir)))
}

/// The shape of an operand that the loops index. Any other operand, a vector too, is one element.
fn grid_shape(ty: Type) -> Option<&'static [i64]> {
    ty.shape().filter(|_| (GRID.accepts)(ty))
}

/// The type of one element of each operand.
fn element_types(ir: &Ir, op: Op) -> Vec<Type> {
    op.operand_types(ir).iter().map(|&ty| grid_shape(ty).and(ty.element()).unwrap_or(ty)).collect()
}
