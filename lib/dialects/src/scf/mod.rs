//! The `scf` dialect: loops and conditionals whose bodies are regions.

mod flow;
mod parallel;
mod patterns;
mod rewrite;
mod verify;

use crate::arith::is_int_or_index;
use crate::declare::{expect_parent, indices, ops};
use crate::interfaces::Jump;
use crate::memref::numbers;
use oxide_ir::{
    Builder, Constraint, Count, Dialect, Effects, Op, OpDef, Prop, PropKind, Shape, Slot, Traits,
    Type, Value, Values,
};
pub(crate) use parallel::FORALL_LISTS;

/// Builds an `scf.for` from the lower bound, the upper bound and the step. `body` gets the counter.
pub fn for_loop(b: &mut Builder, bounds: [Value; 3], body: impl FnOnce(&mut Builder, Value)) -> Op {
    let (op, counter) = (FOR.with(bounds).build(b), bounds[0].ty(b.ir));
    fill(b, op, 0, &[counter], |b, arguments| {
        body(b, arguments[0]);
        None
    });
    op
}

/// Builds an `scf.for` that carries one value, and gives its last. `body` gets the counter and the
/// value, and gives the next.
pub fn fold_loop(
    b: &mut Builder,
    bounds: [Value; 3],
    first: Value,
    body: impl FnOnce(&mut Builder, Value, Value) -> Value,
) -> Value {
    let types = [bounds[0], first].map(|value| value.ty(b.ir));
    let op = FOR.with(bounds.into_iter().chain([first])).result(types[1]).build(b);
    fill(b, op, 0, &types, |b, arguments| Some(body(b, arguments[0], arguments[1])));
    op.result(b.ir, 0)
}

/// Builds an `scf.if` that has no results and no `else`.
pub fn if_then(b: &mut Builder, condition: Value, body: impl FnOnce(&mut Builder)) -> Op {
    let op = IF.with([condition]).build(b);
    fill(b, op, 0, &[], |b, _| {
        body(b);
        None
    });
    op
}

/// Builds an `scf.if` that gives what `body` does if the condition holds, and else `otherwise`.
pub fn value_if(
    b: &mut Builder,
    condition: Value,
    otherwise: Value,
    body: impl FnOnce(&mut Builder) -> Value,
) -> Value {
    let op = IF.with([condition]).result(otherwise.ty(b.ir)).build(b);
    fill(b, op, 0, &[], |b, _| Some(body(b)));
    fill(b, op, 1, &[], |_, _| Some(otherwise));
    op.result(b.ir, 0)
}

/// Builds an `scf.for` that carries any number of values, as [`fold_loop`] does one.
pub fn carrying_loop(
    b: &mut Builder,
    bounds: [Value; 3],
    first: &[Value],
    body: impl FnOnce(&mut Builder, Value, &[Value]) -> Values,
) -> Values {
    let types: Vec<Type> = bounds[..1].iter().chain(first).map(|value| value.ty(b.ir)).collect();
    let op =
        FOR.with(bounds.iter().chain(first).copied()).results(types[1..].iter().copied()).build(b);
    fill(b, op, 0, &types, |b, arguments| body(b, arguments[0], &arguments[1..]));
    op.results(b.ir)
}

/// Builds an `scf.if` that gives what `body` does, which is told whether the condition holds.
pub fn choose(
    b: &mut Builder,
    condition: Value,
    ty: Type,
    mut body: impl FnMut(&mut Builder, bool) -> Value,
) -> Value {
    let op = IF.with([condition]).result(ty).build(b);
    fill(b, op, 0, &[], |b, _| Some(body(b, true)));
    fill(b, op, 1, &[], |b, _| Some(body(b, false)));
    op.result(b.ir, 0)
}

/// Gives a region its block, which yields what `body` gives.
fn fill<Yielded: IntoIterator<Item = Value>>(
    b: &mut Builder,
    op: Op,
    region: usize,
    arguments: &[Type],
    body: impl FnOnce(&mut Builder, &[Value]) -> Yielded,
) {
    let block = op.region(b.ir, region).add_block(b.ir, arguments);
    let arguments = block.arguments(b.ir);
    let inner = &mut Builder::at_end(b.ir, block, b.loc);
    YIELD.with(body(inner, &arguments)).build(inner);
}

ops! {
    Dialect::new("scf", "Loops and conditionals whose bodies are regions.", OPS)
        .implements(&[&crate::arith::CONSTANTS, &Jump(&crate::cf::BR), &patterns::PATTERNS]);

    FOR = structured("scf.for", "Counts from a lower bound, by a positive step, while below an upper one.", 1)
        .operands(&[
            Slot::of("lower", Constraint::new("a signless integer or index", is_int_or_index)),
            Slot::same("upper", "lower"),
            Slot::same("step", "lower"),
            Slot::like("inits", "results"),
        ])
        .arguments(&[Slot::same("counter", "lower"), Slot::like("carried", "inits")])
        .props(&[Prop::optional("unsignedCmp", PropKind::Flag("unsigned"))])
        .effects(Effects::NESTED.and(Effects::PARTIAL))
        .format("$unsignedCmp %counter = %lower to %upper step %step \
                 ?{iter_args(assignments(%carried, %inits)) -> paren_types(%results)} \
                 ?{: type(%lower = index)} {...} {}")
        .implicit_terminator(&YIELD)
        .verify(verify::for_loop)
        .implements(&[&rewrite::LOOP, &flow::FOR]);

    IF = structured("scf.if", "Runs its first region if the condition holds, else its second.", 2)
        .operands(&[Slot::fixed("condition", Type::i1)])
        .format("%condition ?{-> paren_types(%results)} {...} ?{else {...}} {}")
        .implicit_terminator(&YIELD)
        .verify(verify::conditional)
        .implements(&[&rewrite::CHOICE, &flow::IF]);

    WHILE = structured("scf.while", "Runs its two regions in turn until the first one's condition fails.", 2)
        .operands(&[Slot::any("inits").many()])
        .arguments(&[Slot::like("carried", "inits")])
        .effects(Effects::NESTED.and(Effects::OTHER))
        .format("?{(assignments(%carried, %inits))} : signature(%inits) {...} do {...} ?{attributes {}}")
        .verify(verify::while_loop)
        .implements(&[&rewrite::WHILE_LOOP, &flow::WHILE]);

    CONDITION = OpDef::new("scf.condition", "Passes values to the body of an `scf.while`, or out of it.")
        .operands(&[Slot::fixed("condition", Type::i1), Slot::any("args").many()])
        .traits(Traits::TERMINATOR)
        .format("(%condition) {} ?{%args : type(%args)}")
        .pure()
        .verify(|ir, op| expect_parent(ir, op, &[&WHILE]));

    YIELD = OpDef::new("scf.yield", "Ends a region, and gives its values.")
        .operands(&[Slot::any("results").many()])
        .traits(Traits::TERMINATOR)
        .format("{} ?{%results : type(%results)}")
        .pure()
        .verify(|ir, op| expect_parent(ir, op, &[&EXECUTE_REGION, &FOR, &IF, &INDEX_SWITCH, &WHILE]));

    EXECUTE_REGION = OpDef::new("scf.execute_region", "Runs a region of any number of blocks, once.")
        .results(RESULTS)
        .props(&[Prop::optional("no_inline", PropKind::Flag("no_inline"))])
        .regions(Count::Exactly(1))
        .effects(Effects::NESTED.and(Effects::PARTIAL))
        .format("?{-> arrow_types(%results)} $no_inline {...} {}")
        .verify(verify::execute_region)
        .implements(&[&rewrite::REGION, &flow::EXECUTE_REGION]);

    INDEX_SWITCH = structured("scf.index_switch", "Runs the region of the case equal to an index, or the default.", 1)
        .operands(&[Slot::fixed("arg", Type::index)])
        .props(&[Prop::required("cases", PropKind::Ints(64))])
        .regions(Count::AtLeast(1))
        .shape(Shape::IndexSwitch)
        .implicit_terminator(&YIELD)
        .verify(verify::index_switch)
        .implements(&[&rewrite::CHOICE, &flow::INDEX_SWITCH]);

    PARALLEL = structured("scf.parallel", "Loops whose trips may run in any order. Each result combines what they give `scf.reduce`.", 1)
        .operands(&[indices("lower"), indices("upper").per("lower"), indices("step").per("lower"), Slot::like("inits", "results")])
        .arguments(&[Slot::like("counters", "lower")])
        .effects(Effects::NESTED.and(Effects::PARTIAL))
        .format(" (%counters) = (%lower) to (%upper) step (%step) ?{init (%inits) -> arrow_types(%results)} {...} {}")
        .implicit_terminator(&REDUCE)
        .verify(parallel::verify_parallel);
    REDUCE = OpDef::new("scf.reduce", "Ends an `scf.parallel`, with a value and a region that combines two for each result.")
        .operands(&[Slot::any("operands").many()])
        .regions(Count::AtLeast(0))
        .traits(Traits::TERMINATOR.and(Traits::SINGLE_BLOCK))
        .format("?{(%operands : type(%operands))} {...}* {}")
        .effects(Effects::NESTED)
        .verify(parallel::verify_reduce);
    REDUCE_RETURN = OpDef::new("scf.reduce.return", "Gives the combination of two values.")
        .operands(&[Slot::any("result")])
        .traits(Traits::TERMINATOR)
        .format("%result {} : type(%result)")
        .pure()
        .verify(|ir, op| expect_parent(ir, op, &[&REDUCE]));
    FORALL = structured("scf.forall", "Loops whose trips may run at once, each writing its own slices of the shared tensors.", 1)
        .operands(&[indices("lower"), indices("upper"), indices("step"), Slot::like("outputs", "results")])
        .arguments(&[indices("counters"), Slot::like("shared", "outputs")])
        .props(&[
            numbers("staticLowerBound"),
            numbers("staticUpperBound"),
            numbers("staticStep"),
            Prop::optional("mapping", PropKind::Other("an array", |mapping| mapping.as_array().is_some())),
        ])
        .effects(Effects::NESTED.and(Effects::PARTIAL))
        .format(" (%counters) ?{= paren_mixed(%lower, $staticLowerBound = 0) to paren_mixed(%upper, $staticUpperBound) \
            step paren_mixed(%step, $staticStep = 1)}else{in paren_mixed(%upper, $staticUpperBound)} \
            ?{shared_outs(assignments(%shared, %outputs)) -> paren_types(%results)} {...} {}")
        .implicit_terminator(&IN_PARALLEL)
        .complete(parallel::complete_forall)
        .verify(parallel::verify_forall);
    IN_PARALLEL = OpDef::new("scf.forall.in_parallel", "Ends an `scf.forall`, with the slices that this trip inserts.")
        .regions(Count::Exactly(1))
        .traits(Traits::TERMINATOR.and(Traits::SINGLE_BLOCK).and(Traits::GRAPH))
        .format("{...} {}")
        .pure()
        .verify(parallel::verify_in_parallel);
}

const RESULTS: &[Slot] = &[Slot::any("results").many()];

const fn structured(name: &'static str, summary: &'static str, regions: usize) -> OpDef {
    OpDef::new(name, summary)
        .results(RESULTS)
        .regions(Count::Exactly(regions))
        .traits(Traits::SINGLE_BLOCK)
        .effects(Effects::NESTED)
}
