//! The operands that a branch passes along each edge, whatever its dialect.

use super::Ir;
use super::builder::segment_sizes;
use super::op::{Ranges, ranges_of};
use crate::{Block, Count, Op, Traits, Value, Values};
use smallvec::SmallVec;
use std::ops::Range;

/// The attribute that says how many operands each case of a switch passes.
pub const CASE_SEGMENTS: &str = "case_operand_segments";

/// A successor, with the values for its arguments.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edge {
    pub block: Block,
    pub operands: Values,
}

impl Op {
    /// The positions of the operands for each successor; `None` unless it is a well-formed branch.
    pub fn edge_ranges(self, ir: &Ir) -> Option<SmallVec<[Range<usize>; 4]>> {
        let def = self.def(ir);
        let slots = self.operand_ranges(ir).filter(|_| def.has(Traits::BRANCH))?;
        let mut edges: Ranges =
            slots.get(self.first_edge_slot(ir)?..slots.len() - def.slots_after_edges)?.into();
        if let Count::AtLeast(_) = def.successors {
            let all = edges.pop()?;
            let cases = ranges_of(self.attr(ir, def.edge_segments())?.as_ints()?)?;
            if cases.last().map_or(0, |case| case.end) != all.len() {
                return None;
            }
            edges.extend(cases.iter().map(|case| all.start + case.start..all.start + case.end));
        }
        (edges.len() == self.num_successors(ir)).then_some(edges)
    }

    fn first_edge_slot(self, ir: &Ir) -> Option<usize> {
        let def = self.def(ir);
        def.operands.len().checked_sub(
            def.slots_after_edges
                + match def.successors {
                    Count::Exactly(count) => count,
                    Count::AtLeast(count) => count + 1,
                },
        )
    }

    /// The edges of a branch, and none for any other op.
    pub fn edges(self, ir: &Ir) -> SmallVec<[Edge; 2]> {
        let operands = self.operands(ir);
        let ranges = self.edge_ranges(ir).unwrap_or_default();
        let edge = |(block, range)| Edge { block, operands: Values::from_slice(&operands[range]) };
        self.successors(ir).into_iter().zip(ranges).map(edge).collect()
    }

    /// Replaces a branch's edges with as many others.
    pub fn set_edges(self, ir: &mut Ir, edges: &[Edge]) {
        let first = self.first_edge_slot(ir).expect("the op is a branch");
        let ranges = self.operand_ranges(ir).expect("the op is verified");
        let operands = self.operands(ir);
        let (Count::Exactly(fixed) | Count::AtLeast(fixed)) = self.def(ir).successors;
        let (fixed, cases) = edges.split_at(fixed);
        let case_operands: Values = cases.iter().flat_map(|edge| edge.operands.clone()).collect();
        let mut slots: SmallVec<[&[Value]; 4]> =
            ranges[..first].iter().map(|range| &operands[range.clone()]).collect();
        slots.extend(fixed.iter().map(|edge| edge.operands.as_slice()));
        if let Count::AtLeast(_) = self.def(ir).successors {
            slots.push(&case_operands);
            let sizes = cases.iter().map(|edge| edge.operands.len());
            self.set_attr(ir, self.def(ir).edge_segments(), segment_sizes(sizes));
        }
        slots.extend(ranges[slots.len()..].iter().map(|range| &operands[range.clone()]));
        self.set_slots(ir, &slots);
        for (index, edge) in edges.iter().enumerate() {
            if self.successor(ir, index) != edge.block {
                self.set_successor(ir, index, edge.block);
            }
        }
    }
}
