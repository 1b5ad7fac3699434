//! Branch conditions, split into comparisons, and the blocks in which each is known to hold.

use super::check::Check;
use super::ops::{constant, defined_by, extension, index_width};
use oxide_dialects::llvm;
use oxide_ir::{Attr, DomTree, Ir, Op, Type, Value};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

/// How often one condition is split into two terms.
const MAX_CONDITION_TERMS: usize = 32;
/// How many facts about one value a query looks at, nearest first.
const MAX_FACTS_PER_QUERY: usize = 32;

/// An `i1`, or its negation.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Literal {
    pub value: Value,
    /// `false` for the negation.
    pub is_positive: bool,
}

impl Literal {
    pub(crate) fn new(value: Value) -> Self {
        Self { value, is_positive: true }
    }

    /// What holds on one side of an `llvm.cond_br`, or for one arm of an `llvm.select`.
    pub(crate) fn of_edge(ir: &Ir, branch: Op, side: usize) -> Self {
        Self { value: branch.operand(ir, 0), is_positive: side == 0 }
    }

    /// The literals whose conjunction this is, in their order of evaluation.
    pub(crate) fn conjuncts(self, ir: &Ir) -> SmallVec<[Self; 2]> {
        let mut conjuncts = SmallVec::new();
        let mut worklist: SmallVec<[_; 4]> = smallvec![self];
        let mut budget = MAX_CONDITION_TERMS;
        while let Some(literal) = worklist.pop() {
            match literal.split(ir).filter(|_| budget > 0) {
                Some(terms) => {
                    budget -= 1;
                    worklist.extend(terms.into_iter().rev());
                }
                None if conjuncts.contains(&literal) => {}
                None => conjuncts.push(literal),
            }
        }
        conjuncts
    }

    /// Looks through one `!a`, `a & b` or `!(a | b)`, or a select that stands for `&&` or `||`.
    fn split(self, ir: &Ir) -> Option<SmallVec<[Self; 2]>> {
        let (op, positive) = (self.value.op()?, self.is_positive);
        let operand = |index, is_positive| Self { value: op.operand(ir, index), is_positive };
        let is = |index, truth| op.operand(ir, index).constant(ir) == Some(Attr::bool(truth));
        Some(match op.def(ir) {
            def if def == &llvm::XOR && is(1, true) => smallvec![operand(0, !positive)],
            def if def == if positive { &llvm::AND } else { &llvm::OR } => {
                smallvec![operand(0, positive), operand(1, positive)]
            }
            def if def != &llvm::SELECT => return None,
            _ if is(2, !positive) => smallvec![operand(0, true), operand(1, positive)],
            _ if is(1, !positive) => smallvec![operand(0, false), operand(2, positive)],
            _ => return None,
        })
    }

    /// The comparison of integers or pointers that this literal asserts.
    pub(crate) fn comparison(self, ir: &Ir) -> Option<Comparison> {
        let op = defined_by(ir, self.value, &llvm::ICMP)?;
        let predicate = op.case(ir, "predicate")?;
        let unsigned_predicate = predicate.trim_start_matches(['s', 'u']);
        let (relation, swapped) = match (unsigned_predicate, self.is_positive) {
            ("eq", true) | ("ne", false) => (Relation::Eq, false),
            ("eq" | "ne", _) => (Relation::Ne, false),
            ("lt", true) | ("ge", false) => (Relation::Lt, false),
            ("le", true) | ("gt", false) => (Relation::Le, false),
            ("gt", true) | ("le", false) => (Relation::Lt, true),
            _ => (Relation::Le, true),
        };
        let [lhs, rhs] = [swapped, !swapped].map(|second| op.operand(ir, second.into()));
        index_width(lhs.ty(ir))?;
        Some(Comparison { relation, signed: predicate.starts_with('s'), lhs, rhs })
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Relation {
    Lt,
    Le,
    Eq,
    Ne,
}

/// A comparison in normal form: `a > b` is `b < a`.
#[derive(Clone, Copy)]
pub(crate) struct Comparison {
    pub relation: Relation,
    pub signed: bool,
    pub lhs: Value,
    pub rhs: Value,
}

impl Comparison {
    /// The predicate of an `llvm.icmp` of `lhs` with `rhs`.
    pub(crate) fn predicate(self) -> &'static str {
        match (self.relation, self.signed) {
            (Relation::Lt, true) => "slt",
            (Relation::Lt, false) => "ult",
            (Relation::Le, true) => "sle",
            (Relation::Le, false) => "ule",
            (Relation::Eq, _) => "eq",
            (Relation::Ne, _) => "ne",
        }
    }
}

/// A literal of the form `zext(index) < len` or `sext(index) < len`, compared without sign, where
/// `index` has up to 32 bits and `len` has 64.
pub(crate) struct ExtendedIndexTest {
    pub literal: Literal,
    pub index: Value,
    pub is_sext: bool,
    pub len: Value,
}

impl ExtendedIndexTest {
    pub(crate) fn of(ir: &Ir, literal: Literal) -> Option<Self> {
        let test = literal.comparison(ir)?;
        let extension = extension(ir, test.lhs)?;
        let (index, is_sext) = (extension.operand(ir, 0), extension.is(ir, &llvm::SEXT));
        let matches = (test.relation, test.signed) == (Relation::Lt, false)
            && test.rhs.ty(ir) == Type::i64()
            && index.ty(ir).int_width() <= Some(32);
        matches.then_some(Self { literal, index, is_sext, len: test.rhs })
    }
}

/// A literal that holds in every block that `block` dominates.
#[derive(Clone, Copy)]
pub(crate) struct Fact {
    pub literal: Literal,
    /// Whether the branch that establishes it is a check.
    pub is_from_check: bool,
    block: usize,
}

/// What the dominating branches say about each value of a function.
pub(crate) struct Facts<'a> {
    dominators: &'a DomTree,
    /// Each fact is listed under its `i1` and under both sides of its comparison, in block order.
    by_value: FxHashMap<Value, Vec<Fact>>,
}

impl<'a> Facts<'a> {
    pub(crate) fn new(ir: &Ir, dominators: &'a DomTree) -> Self {
        let cfg = dominators.cfg();
        let mut this = Self { dominators, by_value: FxHashMap::default() };
        for block in 1..cfg.blocks().len() {
            // An edge's condition holds in its target if every other edge to there is a back edge.
            let mut entries = cfg.predecessors(block).iter();
            let mut next_entry = || entries.find(|&&from| !dominators.dominates(block, from));
            let (Some(&from), None) = (next_entry(), next_entry()) else { continue };
            let source = cfg.blocks()[from];
            let Some(branch) = source.last(ir).filter(|end| end.is(ir, &llvm::COND_BR)) else {
                continue;
            };
            let side = usize::from(cfg.successors(from)[0] != block);
            let is_from_check = Check::at_end_of(ir, source).is_some();
            this.add(
                ir,
                Fact { literal: Literal::of_edge(ir, branch, side), is_from_check, block },
            );
        }
        this
    }

    /// Also has what `llvm.assume` says. That holds only at the end of its own block.
    pub(crate) fn with_assumptions(ir: &Ir, dominators: &'a DomTree) -> Self {
        let mut this = Self::new(ir, dominators);
        for (block, source) in dominators.cfg().blocks().iter().enumerate() {
            for assume in source.ops(ir).filter(|op| op.is(ir, &llvm::ASSUME)) {
                let literal = Literal::new(assume.operand(ir, 0));
                this.add(ir, Fact { literal, is_from_check: false, block });
            }
        }
        this.by_value.values_mut().for_each(|facts| facts.sort_by_key(|fact| fact.block));
        this
    }

    fn add(&mut self, ir: &Ir, whole: Fact) {
        for literal in whole.literal.conjuncts(ir) {
            let sides = literal.comparison(ir).map(|known| [known.lhs, known.rhs]);
            for value in sides.into_iter().flatten().chain([literal.value]) {
                self.by_value.entry(value).or_default().push(Fact { literal, ..whole });
            }
        }
    }

    /// The facts about `value` that hold in some block.
    pub(crate) fn anywhere(&self, value: Value) -> &[Fact] {
        self.by_value.get(&value).map_or(&[], Vec::as_slice)
    }

    pub(crate) fn holds_in(&self, fact: Fact, block: usize) -> bool {
        self.dominators.dominates(fact.block, block)
    }

    /// The facts about `value` that hold throughout the block with this number.
    pub(crate) fn at(&self, block: usize, value: Value) -> SmallVec<[Fact; 4]> {
        let facts = self.anywhere(value);
        let earlier = &facts[..facts.partition_point(|fact| fact.block <= block)];
        let nearest = earlier[earlier.len().saturating_sub(MAX_FACTS_PER_QUERY)..].iter();
        nearest.copied().filter(|&fact| self.holds_in(fact, block)).collect()
    }

    pub(crate) fn is_nonzero(&self, ir: &Ir, block: usize, value: Value) -> bool {
        self.at(block, value).iter().filter_map(|fact| fact.literal.comparison(ir)).any(|known| {
            (known.relation, known.lhs) == (Relation::Ne, value)
                && constant(ir, known.rhs) == Some(0)
        })
    }
}
