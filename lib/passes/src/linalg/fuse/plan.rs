//! Which producers are computed inside their consumers.
//!
//! A producer is inlined if all its users can take it, and if that does not repeat much work. It is kept if it
//! follows a reduction element by element and would be repeated, since it can then end that reduction's kernel.

use crate::loops::holder_in;
use oxide_dialects::linalg::{self, Structured};
use oxide_dialects::tensor;
use oxide_ir::{AffineMap, Effects, Ir, Op, Value};
use rustc_hash::{FxHashMap, FxHashSet};

/// The most places that a producer is computed at, and the most ops that those copies may come to.
const MAX_COPIES: usize = 16;
const MAX_COPIED_OPS: usize = 96;
/// The longest chain of producers in one op. Inlining recurses along it.
const MAX_CHAIN: usize = 128;

pub(super) struct Plan {
    inlined: FxHashSet<Op>,
}

/// A place where a producer would be computed: in which op, and at which function of that op's counters.
#[derive(Clone, Copy, PartialEq)]
struct Site {
    root: Op,
    path: usize,
    /// Whether that op asks for an element more than once.
    repeats: bool,
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Step {
    Map(AffineMap),
    Through(Op),
}

pub(super) fn on_tensors(ir: &Ir, op: Op) -> Option<Structured> {
    (op.num_results(ir) > 0).then(|| Structured::of(ir, op))?
}

pub(super) fn is_pure(ir: &Ir, op: Op) -> bool {
    op.effects(ir).without(Effects::PARTIAL) == Effects::NONE
}

/// Whether the op gives one scalar throughout, as a fill does.
pub(super) fn is_free(ir: &Ir, op: &Structured) -> bool {
    let is_unread = |at: usize| {
        !op.operands[at].ty(ir).is_tensor() || (at >= op.num_inputs && !op.reads(ir, at))
    };
    let mut inside = op.body.ops(ir);
    op.outputs().len() == 1
        && op.is_elementwise()
        && (0..op.operands.len()).all(is_unread)
        && inside.all(|inner| {
            inner.is(ir, &linalg::YIELD) || inner.is(ir, &oxide_dialects::arith::CONSTANT)
        })
}

fn is_view(ir: &Ir, op: Op) -> bool {
    [&tensor::EXTRACT_SLICE, &tensor::EXPAND_SHAPE, &tensor::COLLAPSE_SHAPE, &tensor::CAST]
        .contains(&op.def(ir))
}

impl Plan {
    pub(super) fn inlines(&self, op: Op) -> bool {
        self.inlined.contains(&op)
    }

    pub(super) fn new(ir: &Ir, function: Op) -> Self {
        let mut ops = function.descendants(ir);
        ops.retain(|&op| is_view(ir, op) || on_tensors(ir, op).is_some());
        let followers = followers_of_reductions(ir, &ops);
        let mut planner = Planner { ir, sites: FxHashMap::default(), paths: FxHashMap::default() };
        for &op in ops.iter().rev() {
            if let Some(found) = planner.decide(op, followers.contains(&op)) {
                planner.sites.insert(op, found);
            }
        }
        // A view of a stored tensor stays a view, unless its indices are simpler without it or it would need a copy.
        let mut inlined = FxHashSet::default();
        for op in ops.into_iter().filter(|op| planner.sites.contains_key(op)) {
            let source = op.operands(ir).first().and_then(|source| source.op());
            let sizes =
                |value: Value| tensor::shape_of(ir, value).iter().filter(|&&size| size != 1);
            let is_worth_it = !is_view(ir, op)
                || source.is_some_and(|source| inlined.contains(&source))
                || (!op.is(ir, &tensor::EXTRACT_SLICE)
                    && sizes(op.operand(ir, 0)).eq(sizes(op.result(ir, 0))))
                || (op.is(ir, &tensor::COLLAPSE_SHAPE)
                    && source.is_some_and(|it| it.is(ir, &tensor::EXTRACT_SLICE)));
            inlined.extend(is_worth_it.then_some(op));
        }
        Self { inlined }
    }
}

/// The element-wise ops that have one trip for each element of the last reduction that they depend on.
fn followers_of_reductions(ir: &Ir, ops: &[Op]) -> FxHashSet<Op> {
    let mut latest: FxHashMap<Op, (usize, bool)> = FxHashMap::default();
    for (position, &op) in ops.iter().enumerate() {
        let of = |value: &Value| latest.get(&value.op()?).copied();
        let found = match on_tensors(ir, op) {
            None => of(&op.operand(ir, 0)).map(|(reduction, _)| (reduction, false)),
            Some(it) if !it.is_elementwise() => Some((position, true)),
            Some(it) => {
                let read = it.operands.iter().enumerate().filter(|&(at, _)| it.reads(ir, at));
                read.filter_map(|(at, operand)| {
                    of(operand).map(|(last, follows)| (last, follows && it.is_one_to_one(at)))
                })
                .max()
            }
        };
        latest.extend(found.map(|found| (op, found)));
    }
    latest.into_iter().filter(|(_, (_, follows))| *follows).map(|(op, _)| op).collect()
}

struct Planner<'a> {
    ir: &'a Ir,
    /// For each op that is to be inlined, where, and how far it is from there.
    sites: FxHashMap<Op, (Vec<Site>, usize)>,
    paths: FxHashMap<(usize, Step), usize>,
}

impl Planner<'_> {
    fn decide(&mut self, op: Op, follows_reduction: bool) -> Option<(Vec<Site>, usize)> {
        let (ir, producer) = (self.ir, on_tensors(self.ir, op));
        if producer.as_ref().is_some_and(|it| is_free(ir, it)) {
            return Some((Vec::new(), 0));
        }
        if producer.as_ref().is_some_and(|it| !it.is_elementwise() || !is_pure(ir, op)) {
            return None;
        }
        let (mut sites, mut depth) = (Vec::<Site>::new(), 0);
        for used in op.results(ir).into_iter().flat_map(|result| result.uses(ir)) {
            let Some((holder, step, repeats)) = self.edge(op, used.op(), used.index(ir))? else {
                continue;
            };
            let own = (vec![Site { root: holder, path: 0, repeats: false }], 0);
            let (outer, distance) = self.sites.get(&holder).cloned().unwrap_or(own);
            depth = depth.max(distance + 1);
            for site in outer {
                let path = self.path(site.path, &step);
                match sites.iter_mut().find(|it| (it.root, it.path) == (site.root, path)) {
                    Some(known) => known.repeats |= site.repeats || repeats,
                    None => sites.push(Site { path, repeats: site.repeats || repeats, ..site }),
                }
            }
            if sites.len() > MAX_COPIES {
                return None;
            }
        }
        let is_repeated = sites.len() > 1 || sites.iter().any(|site| site.repeats);
        let copied = sites.len().saturating_sub(1) * op.descendants(ir).len();
        (depth <= MAX_CHAIN && copied <= MAX_COPIED_OPS && !(follows_reduction && is_repeated))
            .then_some((sites, depth))
    }

    /// How a use reaches the producer's elements: from which op, by which step, and whether it repeats them.
    /// The outer `None` is a use that needs the tensor, and the inner one a use that needs only its shape.
    fn edge(
        &self,
        producer: Op,
        user: Op,
        operand: usize,
    ) -> Option<Option<(Op, Option<Step>, bool)>> {
        let ir = self.ir;
        let holder = holder_in(ir, user, producer.block(ir)?)?;
        if user.is(ir, &tensor::EXTRACT) {
            let is_scalar = user.num_operands(ir) == 1;
            let is_taken = on_tensors(ir, holder).is_some() || (holder == user && is_scalar);
            return is_taken.then_some(Some((holder, Some(Step::Through(user)), is_scalar)));
        }
        if holder != user {
            return None;
        }
        if is_view(ir, user) {
            return self.sites.contains_key(&user).then_some(Some((
                user,
                Some(Step::Through(user)),
                false,
            )));
        }
        let consumer = on_tensors(ir, user)?;
        if operand >= consumer.num_inputs && !consumer.is_elementwise() {
            return None;
        }
        let map = &consumer.maps[operand];
        let step = (!map.is_identity()).then(|| Step::Map(map.clone()));
        Some(consumer.reads(ir, operand).then(|| (user, step, !consumer.is_one_to_one(operand))))
    }

    /// A number for the path that goes on from `outer` by `step`.
    fn path(&mut self, outer: usize, step: &Option<Step>) -> usize {
        let Some(step) = step.clone() else { return outer };
        let next = self.paths.len() + 1;
        *self.paths.entry((outer, step)).or_insert(next)
    }
}
