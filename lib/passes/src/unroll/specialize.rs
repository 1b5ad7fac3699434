//! `specialize-loops`: unrolls a marked loop whose trips LLVM cannot count, by running its control flow.
//!
//! ```text
//! for i in (0..4).filter(|i| i % 2 == 1) { body(i) }    =>    body(1); body(3)
//! ```
//!
//! Iterators such as `filter` and `flatten` hide a loop in their `next`. Each block is copied once for
//! each set of constants that reaches it, and a branch on a constant keeps one edge. That is always sound.
//! It is kept only if no way back to the header is left.

use super::foldable::{exit_conditions, loops_that_fold};
use crate::checks::support::convergence::is_convergent;
use crate::checks::support::hints::awaits_full_unrolling;
use crate::checks::support::linear::LinearExpr;
use crate::checks::support::natural_loop::{LoopInfo, NaturalLoop};
use crate::checks::support::ops::{constant, defined_by};
use crate::checks::unroll_loops::clone_body;
use crate::llvm_ir::functions_of;
use crate::transforms::support::blocks::erase_unreachable_in;
use crate::{Context, Pass, PassResult, Preserved};
use oxide_dialects::interfaces::{Folded, fold};
use oxide_dialects::llvm::{self, build};
use oxide_ir::{Block, Builder, Ir, Op, SymbolTable, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeSet;

pub(crate) static PASS: Pass = Pass::module(
    "specialize-loops",
    "Unrolls the marked loops whose trips LLVM cannot count, such as those of `filter` and `flatten`.",
    &run,
);

/// The most ops that one loop may become.
const MAX_OPS: usize = 1 << 15;

fn run(ir: &mut Ir, module: Op, context: &mut Context) -> PassResult {
    let (symbols, mut tried, mut unrolled) =
        (SymbolTable::new(ir, module), FxHashSet::default(), 0);
    for function in functions_of(ir, module) {
        loop {
            let info = LoopInfo::new(ir, function);
            let loops =
                (0..info.loops.all().len()).rev().filter_map(|id| NaturalLoop::new(ir, &info, id));
            let is_wanted = |it: &NaturalLoop| {
                awaits_full_unrolling(ir, it.back_edge.branch) && tried.insert(it.header)
            };
            let with_control = |loop_| {
                Some((loop_, loops_that_fold(ir, &info, &symbols, exit_conditions(ir, loop_)?)?))
            };
            let Some((loop_, control)) = loops.filter(is_wanted).find_map(with_control) else {
                break;
            };
            unrolled += usize::from(specialize(ir, loop_, control, &symbols).is_some());
            erase_unreachable_in(ir, function.region(ir, 0));
        }
    }
    context.count("loops unrolled", unrolled);
    Ok(Preserved::Nothing.if_changed(!tried.is_empty()))
}

/// A number, or an address at a constant offset from a pointer that is defined outside the loop.
type Known = (Option<Value>, i64);

/// What tells copies apart: the block, the copy of its dominator, and its known arguments.
type Key = (usize, Option<usize>, Vec<Option<Known>>);

/// One copy of a block.
struct Copy {
    original: usize,
    block: Block,
    /// The copy of its immediate dominator, whose values it may use.
    dominator: Option<usize>,
    /// Whether the way from there depends on data. Its arguments are then not taken as known.
    follows_a_choice: bool,
    values: FxHashMap<Value, Value>,
}

struct Specializer<'a> {
    loop_: NaturalLoop<'a>,
    /// The loops whose counters decide how this one runs. Any other inside it stays a loop.
    control: BTreeSet<usize>,
    copies: Vec<Copy>,
    by_key: FxHashMap<Key, usize>,
    ops: usize,
}

/// Leaves the original unreachable on success, and otherwise the copies.
fn specialize(
    ir: &mut Ir,
    loop_: NaturalLoop,
    control: BTreeSet<usize>,
    symbols: &SymbolTable,
) -> Option<()> {
    let ops = loop_.ops(ir)?;
    // After a `break` that depends on data, threads might be in different copies.
    (!ops.iter().any(|&op| is_convergent(ir, symbols, op)) && loop_.form_lcssa(ir, &ops))
        .then_some(())?;
    let mut this =
        Specializer { loop_, control, copies: Vec::new(), by_key: FxHashMap::default(), ops: 0 };
    let start = loop_.entry.get(ir).operands;
    let first = this.copy_for(ir, loop_.info.number(loop_.header)?, None, &start, false)?;
    let mut next = 0;
    while next < this.copies.len() {
        this.link(ir, next)?;
        next += 1;
    }
    loop_.entry.branch.set_successor(ir, loop_.entry.side, first);
    Some(())
}

impl Specializer<'_> {
    /// The copy of a block that is passed these `operands`, which is made if there is none.
    fn copy_for(
        &mut self,
        ir: &mut Ir,
        original: usize,
        dominator: Option<usize>,
        operands: &[Value],
        follows_a_choice: bool,
    ) -> Option<Block> {
        let (info, source) = (self.loop_.info, self.loop_.info.block(original));
        let is_followed = info
            .loop_with_header(source)
            .map_or(!follows_a_choice, |id| self.control.contains(&id));
        let known =
            Vec::from_iter(operands.iter().map(|&it| self.known(ir, it).filter(|_| is_followed)));
        let key = (original, dominator, known.clone());
        if let Some(&old) = self.by_key.get(&key) {
            return (source != self.loop_.header).then_some(self.copies[old].block);
        }
        self.ops += source.ops(ir).count();
        (self.ops <= MAX_OPS).then_some(())?;

        let block = clone_body(ir, &[source], self.loop_.header).block(source);
        let pairs = Vec::from_iter(source.ops(ir).zip(block.ops(ir)));
        let mut values = FxHashMap::default();
        for ((old, new), known) in
            source.arguments(ir).into_iter().zip(block.arguments(ir)).zip(known)
        {
            let b = &mut Builder::before(ir, pairs[0].1);
            values.insert(old, known.map_or(new, |known| materialize(b, known, new.ty(b.ir))));
        }
        for (old, new) in pairs {
            for (at, operand) in old.operands(ir).into_iter().enumerate() {
                let above = self.dominators(dominator).map(|it| &self.copies[it].values);
                let found = [&values].into_iter().chain(above).find_map(|it| it.get(&operand));
                new.set_operand(ir, at, *found.unwrap_or(&operand));
            }
            values.extend(old.results(ir).into_iter().zip(new.results(ir)));
            if let Some(simpler) =
                (new.num_results(ir) == 1).then(|| self.evaluate(ir, new)).flatten()
            {
                values.insert(old.result(ir, 0), simpler);
            }
        }
        self.by_key.insert(key, self.copies.len());
        self.copies.push(Copy { original, block, dominator, follows_a_choice, values });
        Some(block)
    }

    /// Points the branch of a copy at the copies that follow it.
    fn link(&mut self, ir: &mut Ir, from: usize) -> Option<()> {
        let info = self.loop_.info;
        let (branch, source) =
            (self.copies[from].block.last(ir)?, info.block(self.copies[from].original));
        let mut edges = branch.edges(ir);
        edges.iter_mut().zip(source.successors(ir)).for_each(|(edge, block)| edge.block = block);
        let decided =
            branch.is(ir, &llvm::COND_BR).then(|| constant(ir, branch.operand(ir, 0))).flatten();
        if let Some(condition) = decided {
            edges.swap_remove(usize::from(condition != 0));
        }
        let is_choice = edges.iter().filter(|edge| self.loop_.contains(edge.block)).count() > 1;
        for edge in
            edges.iter_mut().filter(|edge| { self.loop_ }.contains(edge.block)).collect::<Vec<_>>()
        {
            let target = info.number(edge.block)?;
            let is_dominator =
                |&it: &usize| Some(self.copies[it].original) == info.dominators.parent(target);
            let dominator = self.dominators(Some(from)).find(is_dominator);
            let mut between = self.dominators(Some(from)).take_while(|&it| Some(it) != dominator);
            let follows_a_choice = is_choice || between.any(|it| self.copies[it].follows_a_choice);
            drop(between);
            edge.block = self.copy_for(ir, target, dominator, &edge.operands, follows_a_choice)?;
        }
        if decided.is_some() {
            llvm::BR.with_edges(&[], &edges).build(&mut Builder::before(ir, branch));
            branch.erase(ir);
        } else {
            branch.set_edges(ir, &edges);
            let around = info.loops.innermost(self.copies[from].original);
            if around.is_some_and(|id| self.control.contains(&id)) {
                branch.remove_attr(ir, llvm::METADATA);
            }
        }
        Some(())
    }

    fn dominators(&self, first: Option<usize>) -> impl Iterator<Item = usize> {
        std::iter::successors(first, |&it| self.copies[it].dominator)
    }

    fn known(&self, ir: &Ir, value: Value) -> Option<Known> {
        let sum = LinearExpr::of(ir, value)?;
        let is_outside = |base: Value| {
            base.block(ir)
                .is_some_and(|it| self.loop_.info.number(it).is_some() && !self.loop_.contains(it))
        };
        match sum.terms[..] {
            [] if !value.ty(ir).is_pointer() => Some((None, sum.constant)),
            [(base, 1)]
                if value.ty(ir).is_pointer() && base.ty(ir).is_pointer() && is_outside(base) =>
            {
                // An address must keep the object that it derives from.
                let below = |it: &Value| {
                    Some(it.op().filter(|op| op.is(ir, &llvm::GETELEMENTPTR))?.operand(ir, 0))
                };
                std::iter::successors(Some(value), below)
                    .any(|it| it == base)
                    .then_some((Some(base), sum.constant))
            }
            _ => None,
        }
    }

    /// A simpler value for an op's result.
    fn evaluate(&self, ir: &mut Ir, op: Op) -> Option<Value> {
        let (result, operands) = (op.result(ir, 0), op.operands(ir));
        let constants = Vec::from_iter(operands.iter().map(|&it| llvm::integer_constant(ir, it)));
        let known = match fold(ir, op, &constants) {
            Some(Folded::Value(value)) => return Some(value),
            Some(Folded::Constant(number)) if result.ty(ir).int_width().is_some() => {
                (None, number.as_i64()?)
            }
            _ if op.is(ir, &llvm::ICMP) => (None, self.compare_addresses(ir, op)?.into()),
            _ => self.known(ir, result)?,
        };
        let ty = result.ty(ir);
        Some(materialize(&mut Builder::before(ir, op), known, ty))
    }

    /// The outcome of a test for equality, of two addresses in one object or of one with null.
    fn compare_addresses(&self, ir: &Ir, icmp: Op) -> Option<bool> {
        let is = |value: Value, def| defined_by(ir, value, def).is_some();
        let is_null = |value| is(value, &llvm::ZERO);
        let [lhs, rhs] = [0, 1].map(|at| icmp.operand(ir, at));
        let is_equal = match (self.known(ir, lhs), self.known(ir, rhs)) {
            _ if is_null(lhs) && is_null(rhs) => true,
            (Some((Some(base), 0..)), _) if is_null(rhs) && is(base, &llvm::ALLOCA) => false,
            (Some(lhs), Some(rhs)) if lhs.0 == rhs.0 => lhs.1 == rhs.1,
            _ => return None,
        };
        match icmp.case(ir, "predicate")? {
            "eq" => Some(is_equal),
            "ne" => Some(!is_equal),
            _ => None,
        }
    }
}

fn materialize(b: &mut Builder, (base, number): Known, ty: Type) -> Value {
    match base {
        Some(base) if number == 0 => base,
        Some(base) => build::byte_offset(b, base, number, 0),
        None => build::int(b, ty, number),
    }
}
