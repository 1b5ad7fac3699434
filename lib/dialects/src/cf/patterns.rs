//! What a block knows from the one edge that leads to it.

use super::{COND_BR, SWITCH};
use crate::arith;
use crate::declare::patterns;
use crate::interfaces::Rewrites;
use oxide_ir::{Attr, Block, Builder, Dense, Edge, Ir, Op, Type, Use, Value};
use std::collections::HashSet;

pub(super) const PATTERNS: Rewrites = patterns! {
    propagate_condition => COND_BR;
    propagate_case => SWITCH;
    drop_cases => SWITCH;
};

/// A value with more uses than this is not searched, each time that a branch on it is visited.
const MAX_SEARCHED_USES: usize = 64;

/// The uses of `value` by the ops in `block`, at any depth.
pub(crate) fn uses_in(ir: &Ir, block: Block, value: Value) -> Vec<Use> {
    let is_inside =
        |op: Op| std::iter::once(op).chain(op.ancestors(ir)).any(|it| it.block(ir) == Some(block));
    value.uses(ir).into_iter().filter(|used| is_inside(used.op())).collect()
}

/// Gives the ops in `block`, at any depth, a constant in place of `value`. `None` if none uses it.
pub(crate) fn assume_in(b: &mut Builder, block: Block, value: Value, known: Attr) -> Option<()> {
    (value.constant(b.ir).is_none() && value.num_uses(b.ir) <= MAX_SEARCHED_USES).then_some(())?;
    let uses = uses_in(b.ir, block, value);
    let constant = uses.first().map(|_| arith::constant(b, known))?;
    uses.into_iter().for_each(|used| used.set(b.ir, constant));
    Some(())
}

/// For each edge and what it tells of the branch's first operand, if no other edge leads there.
fn propagate(
    b: &mut Builder,
    branch: Op,
    known: impl IntoIterator<Item = (usize, Attr)>,
) -> Option<()> {
    let changed = known.into_iter().filter_map(|(edge, known)| {
        let target = branch.successor(b.ir, edge);
        let is_only_way = target.num_incoming(b.ir) == 1 && branch.block(b.ir) != Some(target);
        is_only_way.then(|| assume_in(b, target, branch.operand(b.ir, 0), known))?
    });
    (changed.count() > 0).then_some(())
}

fn propagate_condition(b: &mut Builder, op: Op) -> Option<()> {
    propagate(b, op, [(0, Attr::bool(true)), (1, Attr::bool(false))])
}

fn propagate_case(b: &mut Builder, op: Op) -> Option<()> {
    op.operand(b.ir, 0)
        .ty(b.ir)
        .is_signless()
        .then(|| propagate(b, op, (1..).zip(cases(b.ir, op))))?
}

fn cases(ir: &Ir, switch: Op) -> Vec<Attr> {
    let values = switch.attr(ir, "case_values").and_then(Attr::as_dense);
    values.into_iter().flat_map(Dense::numbers).collect()
}

/// Drops the cases that go where the default does, and those that an earlier switch has taken.
fn drop_cases(b: &mut Builder, op: Op) -> Option<()> {
    let (ir, flag, block) = (&*b.ir, op.operand(b.ir, 0), op.block(b.ir)?);
    let mut taken = HashSet::new();
    if let [(from, _), rest @ ..] = &block.incoming(ir)[..]
        && rest.iter().all(|other| other.0 == *from)
        && (*from != op && from.is(ir, &SWITCH) && from.operand(ir, 0) == flag)
    {
        let elsewhere =
            (1..).zip(cases(ir, *from)).filter(|&(edge, _)| from.successor(ir, edge) != block);
        taken.extend(elsewhere.map(|(_, value)| value));
    }
    let all = op.edges(ir);
    let arms = cases(ir, op).into_iter().zip(all[1..].iter().cloned());
    let (values, edges): (Vec<Attr>, Vec<Edge>) =
        arms.filter(|(value, edge)| taken.insert(*value) && *edge != all[0]).unzip();
    (edges.len() + 1 < all.len()).then_some(())?;
    let mut attrs = op.attrs(ir).without("case_values");
    if !values.is_empty() {
        let ty = Type::vector([values.len() as i64], flag.ty(ir));
        attrs = attrs.with("case_values", Dense::from_numbers(ty, values).ok()?);
    }
    SWITCH.with_edges(&[flag], &[&all[..1], &edges].concat()).attrs(attrs).build(b);
    op.erase(b.ir);
    Some(())
}
