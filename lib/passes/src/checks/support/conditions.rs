//! What branches say about values: conditions split into comparisons, and where each is known.

use super::linear;
use crate::checks::Check;
use oxide_dialects::llvm;
use oxide_ir::{Attr, DomTree, Ir, Op, Type, Value};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

/// The most parts that a condition is split into, and the most facts looked at for one value.
const MOST: usize = 32;

/// An `i1`, or its negation.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Literal {
    pub value: Value,
    pub holds: bool,
}

impl Literal {
    pub(crate) fn new(value: Value) -> Self {
        Self { value, holds: true }
    }

    /// What holds on one side of an `llvm.cond_br`, or for one arm of an `llvm.select`.
    pub(crate) fn of_edge(ir: &Ir, branch: Op, side: usize) -> Self {
        Self { value: branch.operand(ir, 0), holds: side == 0 }
    }

    /// The literals that all hold exactly when this one does, in the order of their evaluation.
    pub(crate) fn parts(self, ir: &Ir) -> SmallVec<[Self; 2]> {
        let (mut parts, mut pending): (SmallVec<_>, SmallVec<[_; 4]>) =
            (smallvec![], smallvec![self]);
        let mut budget = MOST;
        while let Some(literal) = pending.pop() {
            match literal.split(ir).filter(|_| budget > 0) {
                Some(halves) => {
                    budget -= 1;
                    pending.extend(halves.into_iter().rev());
                }
                None if parts.contains(&literal) => {}
                None => parts.push(literal),
            }
        }
        parts
    }

    fn split(self, ir: &Ir) -> Option<SmallVec<[Self; 2]>> {
        let (op, holds) = (self.value.op()?, self.holds);
        let operand = |index, holds| Self { value: op.operand(ir, index), holds };
        let is = |index, truth| op.operand(ir, index).constant(ir) == Some(Attr::bool(truth));
        Some(match op.def(ir) {
            def if def == &llvm::XOR && is(1, true) => smallvec![operand(0, !holds)],
            def if def == if holds { &llvm::AND } else { &llvm::OR } => {
                smallvec![operand(0, holds), operand(1, holds)]
            }
            def if def != &llvm::SELECT => return None,
            _ if is(2, !holds) => smallvec![operand(0, true), operand(1, holds)],
            _ if is(1, !holds) => smallvec![operand(0, false), operand(2, holds)],
            _ => return None,
        })
    }

    /// The comparison of integers or pointers that this says is true.
    pub(crate) fn comparison(self, ir: &Ir) -> Option<Comparison> {
        let op = self.value.op().filter(|op| op.is(ir, &llvm::ICMP))?;
        let predicate = op.case(ir, "predicate")?;
        let (relation, swapped) = match (predicate.trim_start_matches(['s', 'u']), self.holds) {
            ("eq", true) | ("ne", false) => (Relation::Equal, false),
            ("eq" | "ne", _) => (Relation::Unequal, false),
            ("lt", true) | ("ge", false) => (Relation::Less, false),
            ("le", true) | ("gt", false) => (Relation::AtMost, false),
            ("gt", true) | ("le", false) => (Relation::Less, true),
            _ => (Relation::AtMost, true),
        };
        let [lhs, rhs] = [swapped, !swapped].map(|second| op.operand(ir, second.into()));
        linear::width(lhs.ty(ir))?;
        Some(Comparison { relation, signed: predicate.starts_with('s'), lhs, rhs })
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Relation {
    Less,
    AtMost,
    Equal,
    Unequal,
}

#[derive(Clone, Copy)]
pub(crate) struct Comparison {
    pub relation: Relation,
    pub signed: bool,
    pub lhs: Value,
    pub rhs: Value,
}

impl Comparison {
    /// The predicate of an `llvm.icmp` that says the same.
    pub(crate) fn predicate(self) -> &'static str {
        match (self.relation, self.signed) {
            (Relation::Less, true) => "slt",
            (Relation::Less, false) => "ult",
            (Relation::AtMost, true) => "sle",
            (Relation::AtMost, false) => "ule",
            (Relation::Equal, _) => "eq",
            (Relation::Unequal, _) => "ne",
        }
    }
}

/// A literal that says that an `index` of up to 32 bits, once extended, is below a 64-bit `len`.
pub(crate) struct ExtendedBelow {
    pub literal: Literal,
    pub index: Value,
    pub is_signed: bool,
    pub len: Value,
}

impl ExtendedBelow {
    pub(crate) fn of(ir: &Ir, literal: Literal) -> Option<Self> {
        let test = literal.comparison(ir)?;
        let extension =
            test.lhs.op().filter(|op| op.is(ir, &llvm::ZEXT) || op.is(ir, &llvm::SEXT))?;
        let (index, is_signed) = (extension.operand(ir, 0), extension.is(ir, &llvm::SEXT));
        let is_fit = (test.relation, test.signed, test.rhs.ty(ir))
            == (Relation::Less, false, Type::i64())
            && index.ty(ir).int_width() <= Some(32);
        is_fit.then_some(Self { literal, index, is_signed, len: test.rhs })
    }
}

/// A literal that holds in the blocks that `block` dominates.
#[derive(Clone, Copy)]
pub(crate) struct Fact {
    pub literal: Literal,
    pub is_check: bool,
    block: usize,
}

/// The facts of one function, found by their `i1` or by either side of their comparison.
pub(crate) struct Facts<'a> {
    dominators: &'a DomTree,
    about: FxHashMap<Value, Vec<Fact>>,
}

impl<'a> Facts<'a> {
    pub(crate) fn new(ir: &Ir, dominators: &'a DomTree) -> Self {
        let cfg = dominators.cfg();
        let mut about: FxHashMap<Value, Vec<Fact>> = FxHashMap::default();
        for block in 1..cfg.blocks().len() {
            let mut entries = cfg.predecessors(block).iter();
            let mut next_entry = || entries.find(|&&from| !dominators.dominates(block, from));
            let (Some(&from), None) = (next_entry(), next_entry()) else { continue };
            let source = cfg.blocks()[from];
            let Some(branch) = source.last(ir).filter(|end| end.is(ir, &llvm::COND_BR)) else {
                continue;
            };
            let side = usize::from(cfg.successors(from)[0] != block);
            let is_check = Check::ending(ir, source).is_some();
            for literal in Literal::of_edge(ir, branch, side).parts(ir) {
                let sides = literal.comparison(ir).map(|known| [known.lhs, known.rhs]);
                for value in sides.into_iter().flatten().chain([literal.value]) {
                    about.entry(value).or_default().push(Fact { literal, is_check, block });
                }
            }
        }
        Self { dominators, about }
    }

    /// The facts about `value` that hold throughout the block with this number.
    pub(crate) fn at(&self, block: usize, value: Value) -> SmallVec<[Fact; 4]> {
        let facts = self.about.get(&value).map_or(&[][..], Vec::as_slice);
        let earlier = &facts[..facts.partition_point(|fact| fact.block <= block)];
        let nearest = &earlier[earlier.len().saturating_sub(MOST)..];
        nearest
            .iter()
            .copied()
            .filter(|fact| self.dominators.dominates(fact.block, block))
            .collect()
    }

    pub(crate) fn is_not_zero(&self, ir: &Ir, block: usize, value: Value) -> bool {
        self.at(block, value).iter().filter_map(|fact| fact.literal.comparison(ir)).any(|known| {
            (known.relation, known.lhs) == (Relation::Unequal, value)
                && linear::constant(ir, known.rhs) == Some(0)
        })
    }
}
