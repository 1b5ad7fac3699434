//! The `affine` dialect: index arithmetic as maps, which compose and simplify, and loops and
//! accesses whose bounds and subscripts are such maps.

mod compose;
mod fold;
mod index;
mod loops;
mod simplify;

pub use compose::{Composer, Index, substitute};
pub use index::basis;
pub use loops::{Bound, Range, build_for, build_parallel, ranges, reductions};
pub(crate) use simplify::Polynomial;

use crate::declare::{expect_parent, indices, ops};
use crate::memref::{ATOMIC_KINDS, RANKED, element, numbers};
use oxide_ir::{
    AffineMap, Attr, Count, Dialect, Effects, Ir, Op, OpDef, Prop, PropKind, Slot, Traits, Type,
    ensure,
};

/// The map of a verified `affine.apply`, `min`, `max`, `load` or `store`.
pub fn map_of(ir: &Ir, op: Op) -> &'static AffineMap {
    op.attr(ir, "map").and_then(Attr::as_map).expect("the op is verified")
}

ops! {
    Dialect::new("affine", "Index arithmetic, loops and accesses as maps.", OPS)
        .implements(&[&crate::arith::CONSTANTS]);

    APPLY = mapping("affine.apply", "The one result of a map.")
        .format("$map exact_affine(%operands, $map) {}");
    MIN = mapping("affine.min", "The least result of a map.");
    MAX = mapping("affine.max", "The greatest result of a map.");
    LINEARIZE_INDEX = OpDef::new("affine.linearize_index", "One index from several, in row-major order.")
        .operands(&[indices("multi_index"), indices("dynamic_basis")])
        .results(&[Slot::fixed("linear_index", Type::index)])
        .props(&[numbers("static_basis"), Prop::defaulted("disjoint", PropKind::Flag("disjoint"), || Attr::bool(false))])
        .format("$disjoint [%multi_index] by paren_mixed(%dynamic_basis, $static_basis) {} : type(%linear_index)")
        .pure()
        .verify(|ir, op| index::verify(ir, op, op.slot(ir, "multi_index").len()))
        .implements(&[&index::LINEARIZE]);
    DELINEARIZE_INDEX = OpDef::new("affine.delinearize_index", "Several indices from one, in row-major order.")
        .operands(&[Slot::fixed("linear_index", Type::index), indices("dynamic_basis")])
        .results(&[indices("multi_index")])
        .props(&[numbers("static_basis")])
        .format("%linear_index into paren_mixed(%dynamic_basis, $static_basis) {} : type(%multi_index)")
        .effects(Effects::PARTIAL)
        .verify(|ir, op| index::verify(ir, op, op.num_results(ir)))
        .implements(&[&index::DELINEARIZE]);

    LOAD = OpDef::new("affine.load", "Reads the element that a map picks.")
        .operands(&[Slot::of("memref", RANKED), indices("indices")])
        .results(&[element("result")])
        .props(&[MAP])
        .format("%memref subscripts(%indices, $map) {} : type(%memref)")
        .effects(Effects::READ.and(Effects::PARTIAL))
        .verify(verify_access);
    STORE = OpDef::new("affine.store", "Writes the element that a map picks.")
        .operands(&[element("value"), Slot::of("memref", RANKED), indices("indices")])
        .props(&[MAP])
        .format("%value, %memref subscripts(%indices, $map) {} : type(%memref)")
        .effects(Effects::WRITE)
        .verify(verify_access);

    FOR = structured("affine.for", "Counts from the greatest of some bounds, while below the least of others.", 1)
        .operands(&[indices("lower"), indices("upper"), Slot::like("inits", "results")])
        .arguments(&[Slot::fixed("counter", Type::index), Slot::like("carried", "inits")])
        .props(&[
            Prop::required("lowerBoundMap", PropKind::Map),
            Prop::required("upperBoundMap", PropKind::Map),
            Prop::defaulted("step", PropKind::Index, || Attr::int(Type::index(), 1)),
        ])
        .format("%counter = affine_bound(max, %lower, $lowerBoundMap) to affine_bound(min, %upper, $upperBoundMap) \
            ?{step $step} ?{iter_args(assignments(%carried, %inits)) -> paren_types(%results)} {...} {}")
        .verify(loops::verify_for)
        .implements(&[&loops::NO_TRIPS]);
    PARALLEL = structured("affine.parallel", "Loops whose trips may run in any order. Each result combines what they yield.", 1)
        .operands(&[indices("operands")])
        .arguments(&[indices("counters")])
        .props(&[
            Prop::required("lowerBoundsMap", PropKind::Map),
            Prop::required("lowerBoundsGroups", GROUPS),
            Prop::required("upperBoundsMap", PropKind::Map),
            Prop::required("upperBoundsGroups", GROUPS),
            Prop::required("steps", STEPS),
            Prop::required("reductions", PropKind::Enums(ATOMIC_KINDS)),
        ])
        .format(" (%counters) = bound_groups(max, %operands, $lowerBoundsMap, $lowerBoundsGroups) \
            to bound_groups(min, %operands, $upperBoundsMap, $upperBoundsGroups) ?{step paren_list($steps = 1)} \
            ?{reduce paren_list($reductions)} ?{-> paren_types(%results)} {...} {}")
        .complete(loops::complete_parallel)
        .verify(loops::verify_parallel);
    IF = structured("affine.if", "Runs its first region if the operands are in a set, else its second.", 2)
        .operands(&[indices("operands")])
        .props(&[Prop::required("condition", PropKind::Other("an integer set", |set| set.as_set().is_some()))])
        .format("$condition exact_affine(%operands, $condition) ?{-> paren_types(%results)} {...} ?{else {...}} {}")
        .verify(loops::verify_if);
    YIELD = OpDef::new("affine.yield", "Ends a region, and gives its values.")
        .operands(&[Slot::any("operands").many()])
        .traits(Traits::TERMINATOR)
        .format("{} ?{%operands : type(%operands)}")
        .pure()
        .verify(|ir, op| expect_parent(ir, op, &[&FOR, &IF, &PARALLEL]));
}

const MAP: Prop = Prop::required("map", PropKind::Map);
const GROUPS: PropKind = PropKind::Other("dense i32 elements", |groups| {
    groups.as_dense().is_some_and(|dense| dense.ty().element() == Some(Type::i32()))
});
const STEPS: PropKind = PropKind::Other("an array of positive integers", |steps| {
    steps.as_array().is_some_and(|steps| steps.iter().all(|step| step.as_i64() > Some(0)))
});

const fn structured(name: &'static str, summary: &'static str, regions: usize) -> OpDef {
    OpDef::new(name, summary)
        .results(const { &[Slot::any("results").many()] })
        .regions(Count::Exactly(regions))
        .traits(Traits::SINGLE_BLOCK)
        .implicit_terminator(&YIELD)
        .effects(Effects::NESTED.and(Effects::PARTIAL))
}

const fn mapping(name: &'static str, summary: &'static str) -> OpDef {
    OpDef::new(name, summary)
        .operands(const { &[Slot::fixed("operands", Type::index).many()] })
        .results(const { &[Slot::fixed("result", Type::index)] })
        .props(&[MAP])
        .format("$map affine(%operands, $map) {}")
        .effects_by(|ir, op| match map_of(ir, op).results.iter().any(|&e| simplify::may_trap(e)) {
            true => Effects::PARTIAL,
            false => Effects::NONE,
        })
        .implements(&[&fold::FOLD, &fold::COMPOSE])
        .verify(verify)
}

fn verify(ir: &Ir, op: Op) -> Result<(), String> {
    let map = map_of(ir, op);
    ensure!(
        op.num_operands(ir) == map.dims as usize + map.symbols as usize,
        "operand count and affine map dimension and symbol count must match"
    );
    ensure!(!op.is(ir, &APPLY) || map.results.len() == 1, "mapping must produce one value");
    ensure!(!map.results.is_empty(), "affine map expect at least one result");
    Ok(())
}

fn verify_access(ir: &Ir, op: Op) -> Result<(), String> {
    let (map, memref) = (map_of(ir, op), op.slot(ir, "memref")[0].ty(ir));
    ensure!(
        memref.shape().map(<[i64]>::len) == Some(map.results.len()),
        "affine map num results must equal memref rank"
    );
    ensure!(
        map.num_inputs() == op.slot(ir, "indices").len(),
        "expects as many subscripts as affine map inputs"
    );
    Ok(())
}
