//! Builds an op from its items.
//!
//! Everything but the names of its values and blocks follows from the op and the other items. Most
//! lines of a file differ from an earlier one only in those names, so that work is done once, as a plan.

use super::items::Item;
use super::matcher::Matcher;
use super::{Fault, Name, Read, Reader};
use oxide_ir::{Count, Dict, Op, OpDef, Type, Types, Values};
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;
use std::hash::BuildHasher;
use std::rc::Rc;

/// The table is emptied at this size, which keeps it in cache when lines do not repeat.
const MOST_PLANS: usize = 2048;

/// How to build an op. Values and blocks are given by their positions among its items.
pub(super) struct Plan {
    pub operands: Vec<(usize, Option<Type>)>,
    pub successors: Vec<usize>,
    pub results: Types,
    pub attrs: Dict,
    /// Those of the first region, if the format names them.
    pub arguments: Vec<(usize, Type)>,
    /// Each region's index in the op, and its item.
    pub regions: Vec<(usize, usize)>,
}

impl Plan {
    /// Whether the last region that it covers is the op's first.
    pub(crate) fn opens_first(&self) -> bool {
        matches!(self.regions[..], [(0, _)])
    }
}

/// How much of its format an op's items are to match.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Extent {
    /// Up to the last item, which is a region that has just been opened.
    Header,
    Whole,
}

/// By the hash of the op and the items, which are kept to compare.
pub(super) type Plans<'s> = FxHashMap<u64, (&'static OpDef, Extent, Vec<Item<'s>>, Rc<Plan>)>;

impl<'s> Reader<'s> {
    pub(super) fn push_item(&mut self, at: usize, item: Item<'s>) {
        self.items.push(Name { text: "", at }, item);
    }

    pub(super) fn begin_items(&mut self) {
        std::mem::swap(&mut self.items, &mut self.shortcuts.borrow_mut().first_items);
    }

    pub(super) fn formatted_op(&mut self, def: &'static OpDef, at: usize) -> Read<Op> {
        self.scopes.note_op_at(at);
        let plan = self.plan(def, at, Extent::Whole)?;
        let op = self.planned_op(def, at, &plan)?;
        self.complete(op, def, at)
    }

    #[inline(always)]
    pub(super) fn planned_op(&mut self, def: &'static OpDef, at: usize, plan: &Plan) -> Read<Op> {
        let mut operands = Values::new();
        for &(item, ty) in &plan.operands {
            operands.push(self.operand(self.items.names[item], ty)?);
        }
        let mut successors = SmallVec::<[_; 2]>::new();
        for &item in &plan.successors {
            successors.push(self.successor(self.items.names[item]));
        }
        let regions = match (def.regions, plan.regions.last()) {
            (Count::AtLeast(least), Some(&(last, _))) => least.max(last + 1),
            (Count::AtLeast(count) | Count::Exactly(count), _) => count,
        };
        let head = (def, plan.attrs, self.loc(at));
        Ok(Op::new(&mut self.ir, head, &operands, &plan.results, &successors, regions))
    }

    /// Ends the reading of `op`.
    #[inline(always)]
    pub(super) fn complete(&mut self, op: Op, def: &OpDef, at: usize) -> Read<Op> {
        self.items.clear();
        if let Some(complete) = def.complete {
            let ir = &mut self.ir;
            let lacks_body = op.num_regions(ir) > 0 && op.region(ir, 0).entry(ir).is_none();
            complete(ir, op).map_err(|message| Fault::of_op(def, at, message))?;
            if lacks_body {
                self.implied.extend(op.descendants(ir));
            }
        }
        Ok(op)
    }

    pub(super) fn plan(
        &mut self,
        def: &'static OpDef,
        at: usize,
        extent: Extent,
    ) -> Read<Rc<Plan>> {
        let key = FxBuildHasher.hash_one((def, &self.items.kinds)) ^ extent as u64;
        match self.plans.get(&key) {
            Some((known, reach, kinds, plan))
                if (*known, *reach) == (def, extent) && *kinds == self.items.kinds =>
            {
                return Ok(Rc::clone(plan));
            }
            _ if self.plans.len() == MOST_PLANS => self.plans.clear(),
            _ => {}
        }
        let plan = Rc::new(self.match_format(def, at, extent)?.into_plan(at)?);
        self.plans.insert(key, (def, extent, self.items.kinds.clone(), Rc::clone(&plan)));
        Ok(plan)
    }

    /// The properties that the words before a function's or a global's name spell.
    pub(super) fn leading_words(&mut self, def: &'static OpDef, at: usize) -> Read<Dict> {
        let attrs = self.match_format(def, at, Extent::Whole)?.attrs.into_iter().collect();
        self.items.clear();
        Ok(attrs)
    }

    fn match_format(
        &mut self,
        def: &'static OpDef,
        at: usize,
        extent: Extent,
    ) -> Read<Matcher<'s, '_>> {
        let format = self.formats.get(def).map_err(|message| Fault::new(at, message))?;
        Matcher::run(self, def, format, at, extent)
    }
}
