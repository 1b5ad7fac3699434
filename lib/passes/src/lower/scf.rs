//! `convert-scf-to-cf`: moves each region's blocks into the region around it, and joins them with
//! branches. Outer ops go first, so a block moves once however deep it was.

use super::{Lowerer, Lowering};
use crate::Pass;
use crate::loops::build::{inline_with, nest};
use crate::loops::{body_of, end_of};
use oxide_dialects::{arith, cf, scf};
use oxide_ir::{Attr, Block, Dense, Edge, Mapping, Op, Type, Value, Values, ensure};

pub(crate) static PASS: Pass = Pass::function(
    "convert-scf-to-cf",
    "Rewrites scf's loops and conditionals as blocks and branches.",
    &|ir, function, context| LOWERING.run_alone(ir, function, context),
);

pub(super) static LOWERING: Lowering = Lowering::new(&[
    (&scf::FOR, for_loop),
    (&scf::WHILE, while_loop),
    (&scf::PARALLEL, in_order),
    (&scf::FORALL, in_order),
    (&scf::IF, |lower, op| {
        choice(lower, op, |lower, edges| {
            cf::COND_BR.with_edges(&[op.operand(lower.ir, 0)], edges).build(lower);
            Ok(())
        })
    }),
    (&scf::INDEX_SWITCH, |lower, op| choice(lower, op, |lower, edges| switch(lower, op, edges))),
    (&scf::EXECUTE_REGION, |lower, op| {
        choice(lower, op, |lower, edges| {
            cf::branch(lower, edges[0].block, &[]);
            Ok(())
        })
    }),
]);

fn for_loop(lower: &mut Lowerer, op: Op) -> Result<(), String> {
    let exit = lower.split_after(op)?;
    let operands = op.operands(lower.ir);
    let (upper, step) = (operands[1], operands[2]);
    let (body, ends) = inline(lower, op, 0, exit);
    let types = body.argument_types(lower.ir);
    let header = Block::new(lower.ir, &types);
    header.move_before(lower.ir, body);
    let carried = header.arguments(lower.ir);
    for (index, &value) in carried.iter().enumerate().rev() {
        body.argument(lower.ir, index).replace_uses(lower.ir, value);
        body.remove_argument(lower.ir, index);
    }
    cf::branch(lower, header, &[&operands[..1], &operands[3..]].concat());

    lower.set_at_end(header);
    let predicate = if op.attr(lower.ir, "unsignedCmp").is_some() { "ult" } else { "slt" };
    let goes_on = arith::compare(lower, predicate, carried[0], upper);
    cf::COND_BR.with_edges(&[goes_on], &[edge(body, &[]), edge(exit, &[])]).build(lower);

    for end in ends {
        lower.set_before(end);
        let mut next = end.operands(lower.ir);
        next.insert(0, arith::ADDI.with([carried[0], step]).value(lower));
        cf::branch(lower, header, &next);
        end.erase(lower.ir);
    }
    lower.replace(op, &carried[1..])
}

/// Runs the trips of an `scf.parallel` or an `scf.forall` one after another.
fn in_order(lower: &mut Lowerer, op: Op) -> Result<(), String> {
    let (is_forall, body) = (op.is(lower.ir, &scf::FORALL), body_of(lower.ir, op));
    ensure!(
        !is_forall || op.num_results(lower.ir) == 0,
        "it shares tensors; run one-shot-bufferize first"
    );
    let inits = op.slot(lower.ir, if is_forall { "outputs" } else { "inits" });
    let (bounds, end) = (super::affine::bounds(lower, op)?, end_of(lower.ir, body));
    let results = nest(lower, &bounds, &inits, &mut |b, counters, carried| {
        let mapping = &mut Mapping::default();
        let parts = inline_with(b, body, counters, mapping);
        let combine = |at: usize| {
            let region = end.region(b.ir, at).entry(b.ir).expect("the op is verified");
            inline_with(b, region, &[carried[at], parts[at]], mapping)[0]
        };
        (0..carried.len()).map(combine).collect()
    });
    lower.replace(op, &results)
}

fn while_loop(lower: &mut Lowerer, op: Op) -> Result<(), String> {
    let exit = lower.split_after(op)?;
    let (before, conditions) = inline(lower, op, 0, exit);
    let (after, yields) = inline(lower, op, 1, exit);
    let inits = op.operands(lower.ir);
    cf::branch(lower, before, &inits);
    jump_from(lower, &yields, before);
    let results = add_results(lower, op, exit);
    for condition in conditions {
        let operands = condition.operands(lower.ir);
        let (goes_on, passed) = operands.split_at(1);
        lower.set_before(condition);
        cf::COND_BR.with_edges(goes_on, &[edge(after, passed), edge(exit, passed)]).build(lower);
        condition.erase(lower.ir);
    }
    lower.replace(op, &results)
}

/// Lowers an op that runs one of its regions once. `choose` branches to one, given an edge for each.
fn choice(
    lower: &mut Lowerer,
    op: Op,
    choose: impl FnOnce(&mut Lowerer, &[Edge]) -> Result<(), String>,
) -> Result<(), String> {
    let exit = lower.split_after(op)?;
    let results = add_results(lower, op, exit);
    let mut edges = Vec::new();
    for region in 0..op.num_regions(lower.ir) {
        let (entry, yields) = inline(lower, op, region, exit);
        jump_from(lower, &yields, exit);
        edges.push(edge(entry, &[]));
    }
    lower.set_before(op);
    choose(lower, &edges)?;
    lower.replace(op, &results)
}

fn switch(lower: &mut Lowerer, op: Op, edges: &[Edge]) -> Result<(), String> {
    let flag = arith::INDEX_CAST.with([op.operand(lower.ir, 0)]).result(Type::i64()).value(lower);
    let cases = op.attr(lower.ir, "cases").and_then(Attr::as_ints).unwrap_or_default();
    let mut switch = cf::SWITCH.with_edges(&[flag], edges);
    if !cases.is_empty() {
        let ty = Type::vector([cases.len() as i64], Type::i64());
        let values = Dense::from_numbers(ty, cases.iter().map(|&case| Attr::i64(case)))?;
        switch = switch.attr("case_values", values);
    }
    switch.build(lower);
    Ok(())
}

/// Moves a region's blocks before `exit`. Gives the first, which is `exit` for an empty region, and
/// the terminators that left the region.
fn inline(lower: &mut Lowerer, op: Op, region: usize, exit: Block) -> (Block, Vec<Op>) {
    let ir = &mut *lower.ir;
    let blocks: Vec<Block> = op.region(ir, region).blocks(ir).collect();
    blocks.iter().for_each(|block| block.move_before(ir, exit));
    let ends = blocks.iter().filter_map(|block| block.last(ir));
    let ends = ends.filter(|end| end.is(ir, &scf::YIELD) || end.is(ir, &scf::CONDITION));
    (blocks.first().copied().unwrap_or(exit), ends.collect())
}

fn jump_from(lower: &mut Lowerer, yields: &[Op], target: Block) {
    for &end in yields {
        let operands = end.operands(lower.ir);
        lower.set_before(end);
        cf::branch(lower, target, &operands);
        end.erase(lower.ir);
    }
}

fn add_results(lower: &mut Lowerer, op: Op, exit: Block) -> Values {
    op.result_types(lower.ir).into_iter().map(|ty| exit.add_argument(lower.ir, ty)).collect()
}

fn edge(block: Block, operands: &[Value]) -> Edge {
    Edge { block, operands: operands.into() }
}
