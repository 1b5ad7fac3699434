//! Loops over `start..=end`, which compare their counter twice in each iteration.
//!
//! ```text
//! ^loop(%i):                                  ^loop(%i):
//!   cond_br (%i <= %end), ^body, ^done          cond_br (%start <= %end), ^body, ^done
//! ^body:                                  =>  ^body:
//!   %more = icmp ult %i, %end                   %more = icmp ult %i, %end
//!   %next = add %i, (zext %more)                %next = add nuw %i, 1
//!   cond_br %more, ^loop(%next), ^done          cond_br %more, ^loop(%next), ^done
//! ```
//!
//! Call `%i <= %end` the *entry test* and `%i < %end` the *latch test*. The rewrite is sound because
//! the latch test implies the next iteration's entry test, so only the first iteration can fail that.

use crate::checks::support::conditions::{Comparison, Literal, Relation};
use crate::checks::support::index_builder::IndexBuilder;
use crate::checks::support::linear::LinearExpr;
use crate::checks::support::natural_loop::NaturalLoop;
use crate::checks::support::ops::{constant, operands_of};
use oxide_dialects::llvm;
use oxide_ir::{Attr, Ir, Op, Value};

pub(super) fn rewrite(ir: &mut Ir, loop_: NaturalLoop) -> Option<()> {
    let (latch_branch, stays) = loop_.exiting_branch(ir, loop_.latch(ir)?)?;
    let conjuncts = stays.conjuncts(ir);
    let range = conjuncts.iter().find_map(|&it| InclusiveLoop::of(ir, loop_, it, &conjuncts))?;
    // LLVM leaves the entry test in the header, or rotates it into the latch's condition.
    let (in_header, needed) = (range.entry_test_in_header(ir), range.needed_conjuncts(ir));
    let is_affine = loop_.induction_var(ir, range.counter()).is_some();
    if is_affine && in_header.is_none() && needed.len() == conjuncts.len() {
        return None;
    }

    if let Some((header_branch, enters, entry_test)) = in_header {
        let mut b = IndexBuilder::before(ir, loop_.entry.branch);
        let value = b.icmp(entry_test.predicate(), range.start, entry_test.rhs);
        let condition = b.literal(Literal { value, ..enters });
        header_branch.set_operand(ir, 0, condition);
    }
    let mut b = IndexBuilder::before(ir, latch_branch);
    let mut edge = loop_.back_edge.get(b.ir());
    let position = range.counter().index(b.ir());
    edge.operands[position] = range.build_increment(&mut b);
    let condition = match needed[..] {
        [only] if only.is_positive == stays.is_positive => only.value,
        _ => b.conjunction(&needed).map(|value| b.literal(Literal { value, ..stays }))?,
    };
    loop_.back_edge.set(ir, edge);
    latch_branch.set_operand(ir, 0, condition);
    Some(())
}

/// A loop whose counter grows by 1 whenever the back edge is taken.
struct InclusiveLoop<'a> {
    loop_: NaturalLoop<'a>,
    start: Value,
    /// All that holds on the back edge.
    conjuncts: &'a [Literal],
    /// The conjunct that is the latch test, and its comparison.
    latch_literal: Literal,
    latch_test: Comparison,
}

impl<'a> InclusiveLoop<'a> {
    fn of(
        ir: &Ir,
        loop_: NaturalLoop<'a>,
        latch_literal: Literal,
        conjuncts: &'a [Literal],
    ) -> Option<Self> {
        let latch_test = latch_literal.comparison(ir)?;
        let counter = latch_test.lhs;
        let matches = counter.argument_of() == Some(loop_.header)
            && !counter.ty(ir).is_pointer()
            && !loop_.defines(ir, latch_test.rhs)
            && is_increment(ir, loop_.back_edge.operand_for(ir, counter), counter, conjuncts);
        let start = matches.then(|| loop_.entry.operand_for(ir, counter))?;
        Some(Self { loop_, start, conjuncts, latch_literal, latch_test })
    }

    fn counter(&self) -> Value {
        self.latch_test.lhs
    }

    /// The header's branch and its condition for staying, if that is an entry test.
    fn entry_test_in_header(&self, ir: &Ir) -> Option<(Op, Literal, Comparison)> {
        let (branch, stays) = self.loop_.exiting_branch(ir, self.loop_.header)?;
        let test = stays.comparison(ir)?;
        let matches = branch != self.loop_.back_edge.branch
            && test.lhs == self.counter()
            && !self.loop_.defines(ir, test.rhs)
            && is_preserved(ir, test, self.latch_test);
        matches.then_some((branch, stays, test))
    }

    /// The latch's conjuncts, without a rotated entry test that the latch test implies.
    fn needed_conjuncts(&self, ir: &Ir) -> Vec<Literal> {
        let is_implied = |literal: &Literal| {
            literal.comparison(ir).is_some_and(|test| {
                is_increment(ir, test.lhs, self.counter(), self.conjuncts)
                    && is_preserved(ir, test, self.latch_test)
                    && (self.latch_test.relation == Relation::Lt
                        || passes_at_start(ir, self.start, test))
            })
        };
        // A conjunct that guards another one must stay, since that one may be poison without it.
        let is_last =
            |at: usize| self.conjuncts[at + 1..].iter().all(|&it| it == self.latch_literal);
        let all = self.conjuncts.iter().enumerate();
        all.filter(|&(at, literal)| !(is_last(at) && is_implied(literal))).map(|it| *it.1).collect()
    }

    /// `counter + 1`, with the flags that hold on the back edge.
    fn build_increment(&self, b: &mut IndexBuilder) -> Value {
        let flag = match (self.latch_test.relation, self.latch_test.signed) {
            (Relation::Lt, true) => llvm::NSW,
            (Relation::Lt, false) => llvm::NUW,
            _ => 0,
        };
        let one = b.int_like(self.counter(), 1);
        b.create(llvm::ADD.with([self.counter(), one]).attr("overflowFlags", Attr::i32(flag)))
    }
}

/// Whether `value` is `counter + 1` where the `known` literals hold.
fn is_increment(ir: &Ir, value: Value, counter: Value, known: &[Literal]) -> bool {
    let holds = |literal: Literal| literal.conjuncts(ir).iter().all(|it| known.contains(it));
    let chosen_arm = value.op().filter(|op| op.is(ir, &llvm::SELECT)).and_then(|select| {
        let arm = (0..2).find(|&arm| holds(Literal::of_edge(ir, select, arm)))?;
        Some(select.operand(ir, 1 + arm))
    });
    let Some(mut step) = LinearExpr::of(ir, chosen_arm.unwrap_or(value)) else { return false };
    let is_one = |(term, coefficient): (Value, i64)| {
        let bit = operands_of(ir, term, &llvm::ZEXT).map(|operands| operands[0]);
        let bit = bit.filter(|bit| bit.ty(ir).int_width() == Some(1));
        coefficient == 1 && bit.is_some_and(|bit| holds(Literal::new(bit)))
    };
    step.remove(counter) == 1
        && match step.terms[..] {
            [] => step.constant == 1,
            [term] => step.constant == 0 && is_one(term),
            _ => false,
        }
}

/// Whether constants show that `start` passes the entry test.
fn passes_at_start(ir: &Ir, start: Value, entry_test: Comparison) -> bool {
    let [start, limit] = [start, entry_test.rhs].map(|side| constant(ir, side));
    start
        .zip(limit)
        .is_some_and(|(start, limit)| start < limit && (entry_test.signed || start >= 0))
}

/// Whether a counter that passes both tests still passes the entry test after 1 is added to it.
fn is_preserved(ir: &Ir, entry_test: Comparison, latch_test: Comparison) -> bool {
    let excludes_end = match latch_test.relation {
        Relation::Lt => latch_test.signed == entry_test.signed,
        relation => relation == Relation::Ne,
    };
    let [limit, end] = [entry_test.rhs, latch_test.rhs].map(|side| constant(ir, side));
    let has_same_end = match entry_test.relation {
        Relation::Le if entry_test.rhs == latch_test.rhs => true,
        Relation::Le => limit.is_some() && limit == end,
        // LLVM writes `i <= c` as `i < c + 1`. That does not hold of an unsigned `c` of all ones.
        Relation::Lt => limit.zip(end).is_some_and(|(limit, end)| {
            end.checked_add(1) == Some(limit) && (entry_test.signed || limit != 0)
        }),
        _ => false,
    };
    excludes_end && has_same_end
}
