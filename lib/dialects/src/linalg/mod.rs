//! The `linalg` dialect: whole-buffer operations, kept whole until a pass decides how to run them.
//!
//! An op stands for a nest of loops. Each operand's map picks its indices from the loop counters,
//! and the region turns one element of each operand into the output's new element. A memref
//! is updated in place; a tensor's new value is the op's result.

mod body;

pub use body::{fill_value, is_signed_matmul, multiply_add};

use crate::declare::ops;
use crate::memref::dims_of;
use oxide_ir::{
    AffineExpr, AffineMap, Attr, Constraint, Count, DYNAMIC, Dialect, Effects, Ir, Op, OpDef,
    ParamDef, Prop, PropKind, Slot, Traits, Type, TypeKind, ensure,
};

/// For each operand of a verified op, the loop that each of its dimensions follows.
///
/// A plain matmul gives `[[0, 2], [2, 1], [0, 1]]`; a scalar operand has no dimensions.
pub fn indexing(ir: &Ir, op: Op) -> Vec<Vec<usize>> {
    if op.is(ir, &FILL) {
        let rank = op.operand(ir, 1).ty(ir).shape().unwrap_or_default().len();
        return vec![Vec::new(), (0..rank).collect()];
    }
    let maps = op.attr(ir, "indexing_maps").unwrap_or_else(plain_matmul_maps);
    maps.as_array().unwrap_or_default().iter().filter_map(|map| dims_of(map.as_map()?)).collect()
}

ops! {
    Dialect::new("linalg", "Whole-buffer operations.", OPS).attrs(&[&TYPE_FN]);

    MATMUL = structured("linalg.matmul", "Adds the product of two matrices to a third, in the third's element type.")
        .props(&[
            Prop::defaulted("indexing_maps", MAPS, plain_matmul_maps),
            Prop::optional("cast", PropKind::DialectEnum { attr: "linalg.type_fn", cases: CASTS }),
        ])
        .format("?{indexing_maps = $indexing_maps} {} ?{ins(%inputs : type(%inputs))} \
                 ?{outs(%outputs : type(%outputs))} {} ?{-> arrow_types(%results)}")
        .effects(Effects::READ.and(Effects::WRITE))
        .complete(body::matmul)
        .verify(verify_matmul);

    FILL = structured("linalg.fill", "Writes one value to every element.")
        .format("{} ?{ins(%inputs : type(%inputs))} ?{outs(%outputs : type(%outputs))} {} ?{-> arrow_types(%results)}")
        .effects(Effects::WRITE)
        .complete(body::fill)
        .verify(verify_fill);

    YIELD = OpDef::new("linalg.yield", "Gives the output's new element.")
        .operands(&[Slot::any("values").many()])
        .traits(Traits::TERMINATOR)
        .format("?{%values} {} ?{: type(%values)}")
        .pure()
        .verify(verify_yield);
}

const CASTS: &[&str] = &["cast_signed", "cast_unsigned"];

static TYPE_FN: ParamDef =
    ParamDef::new("linalg.type_fn", "How inputs are converted to the output's type.", |params| {
        let is_cast = |word: Attr| word.as_keyword().is_some_and(|word| CASTS.contains(&word));
        ensure!(matches!(params[..], [word] if is_cast(word)), "expected {}", CASTS.join(" or "));
        Ok(())
    });

const MAPS: PropKind = PropKind::Other("three maps that pick from three dimensions", |maps| {
    let picks = |map: &AffineMap| map.dims == 3 && map.symbols == 0 && dims_of(map).is_some();
    let maps = maps.as_array().unwrap_or_default();
    maps.len() == 3 && maps.iter().all(|map| map.as_map().is_some_and(picks))
});

const GRID: Constraint =
    Constraint::new("a ranked memref or tensor", |ty| grid_shape(ty).is_some());

fn is_tensor(ty: Type) -> bool {
    matches!(ty.kind(), TypeKind::Tensor { .. })
}

/// The shape of an operand that the loops index. Any other operand, a vector too, is one element.
fn grid_shape(ty: Type) -> Option<&'static [i64]> {
    ty.shape().filter(|_| ty.as_memref().is_some() || is_tensor(ty))
}

const fn structured(name: &'static str, summary: &'static str) -> OpDef {
    OpDef::new(name, summary)
        .operands(const { &[Slot::any("inputs").many(), Slot::of("outputs", GRID).many()] })
        .results(const { &[Slot::any("results").many()] })
        .regions(Count::Exactly(1))
        .traits(Traits::SINGLE_BLOCK)
        .implicit_terminator(&YIELD)
}

fn plain_matmul_maps() -> Attr {
    Attr::array([[0, 2], [2, 1], [0, 1]].map(|dims| {
        AffineMap { dims: 3, symbols: 0, results: dims.map(AffineExpr::dim).into() }.into()
    }))
}

/// The type of one element of each operand.
fn element_types(ir: &Ir, op: Op) -> Vec<Type> {
    op.operand_types(ir).iter().map(|&ty| grid_shape(ty).and(ty.element()).unwrap_or(ty)).collect()
}

fn expect_operands(ir: &Ir, op: Op, inputs: usize) -> Result<(), String> {
    let ranges = op.operand_ranges(ir).unwrap_or_default();
    ensure!(
        ranges.iter().map(ExactSizeIterator::len).eq([inputs, 1]),
        "expects {inputs} inputs and 1 output"
    );
    Ok(())
}

fn verify_structure(ir: &Ir, op: Op, inputs: usize) -> Result<(), String> {
    expect_operands(ir, op, inputs)?;
    let types = op.operand_types(ir);
    ensure!(
        !types.iter().any(|&ty| is_tensor(ty)) || types.iter().all(|ty| ty.as_memref().is_none()),
        "expected to have pure tensor or buffer semantics"
    );
    let tensor = Some(types[inputs]).filter(|&output| is_tensor(output));
    ensure!(
        op.result_types(ir).as_slice() == tensor.as_slice(),
        "expects one result of its output's type if that is a tensor, and else none"
    );
    let block = op.region(ir, 0).entry(ir).ok_or("expects a region with one block")?;
    ensure!(
        block.argument_types(ir)[..] == element_types(ir, op),
        "expects one block argument for each operand, of its element type"
    );
    ensure!(
        block.last(ir).is_some_and(|last| last.is(ir, &YIELD)),
        "expects its region to end with 'linalg.yield'"
    );
    Ok(())
}

fn verify_fill(ir: &Ir, op: Op) -> Result<(), String> {
    verify_structure(ir, op, 1)?;
    ensure!(grid_shape(op.operand(ir, 0).ty(ir)).is_none(), "expected op with scalar input");
    Ok(())
}

fn verify_matmul(ir: &Ir, op: Op) -> Result<(), String> {
    verify_structure(ir, op, 2)?;
    let indexing = indexing(ir, op);
    for (loops, free) in indexing.iter().zip([0, 1]) {
        let is_known = [&[2][..], &[free, 2], &[2, free]].contains(&loops.as_slice());
        ensure!(is_known, "can only transpose input #{free}, or broadcast it along d2");
    }
    let mut extents = [None; 3];
    for (operand, (ty, loops)) in op.operand_types(ir).into_iter().zip(indexing).enumerate() {
        let shape = grid_shape(ty).unwrap_or_default();
        ensure!(
            shape.len() == loops.len(),
            "expected operand #{operand} to have rank {}, but got '{ty}'",
            loops.len()
        );
        for (dim, (&size, counter)) in shape.iter().zip(loops).enumerate() {
            let extent = extents[counter].filter(|&extent| extent != DYNAMIC).unwrap_or(size);
            ensure!(
                size == DYNAMIC || size == extent,
                "inferred input/output operand #{operand} has shape's dimension #{dim} to be {extent}, but found {size}"
            );
            extents[counter] = Some(extent);
        }
    }
    ensure!(!extents.contains(&None), "has a loop whose size no operand gives");
    Ok(())
}

fn verify_yield(ir: &Ir, op: Op) -> Result<(), String> {
    crate::declare::expect_parent(ir, op, &[&MATMUL, &FILL])?;
    let wanted = op.parent(ir).and_then(|parent| element_types(ir, parent).pop());
    ensure!(
        op.operand_types(ir).as_slice() == wanted.as_slice(),
        "must yield one value of the output's element type"
    );
    Ok(())
}
