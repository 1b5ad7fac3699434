//! Builds an op whose format holds regions.
//!
//! Its items wait while a region's ops are read. Those before the first region are matched early,
//! since they name that region's arguments.

use super::items::{Item, Items};
use super::plans::{Extent, Plan};
use super::{Name, Read, Reader};
use crate::format::fills_regions;
use oxide_ir::{Block, Builder, Op, OpDef, Traits};

/// An op as far as it has been read.
pub(super) struct RegionOp<'s> {
    def: &'static OpDef,
    at: usize,
    items: Items<'s>,
    /// The blocks of each [`Item::Region`].
    regions: Vec<Vec<Block>>,
}

impl RegionOp<'_> {
    pub(crate) fn new(def: &'static OpDef, at: usize) -> Self {
        Self { def, at, items: Items::default(), regions: Vec::new() }
    }
}

impl<'s> Reader<'s> {
    pub(super) fn enter_region(
        &mut self,
        mut op: Box<RegionOp<'s>>,
        brace: usize,
    ) -> Read<Box<RegionOp<'s>>> {
        self.push_item(brace, Item::Region);
        let header = op.regions.is_empty().then(|| self.plan(op.def, op.at, Extent::Header));
        let header = header.transpose()?;
        self.open_region_of(op.def, header.as_deref().filter(|plan| plan.opens_first()), brace)?;
        op.items.append(&mut self.items);
        Ok(op)
    }

    pub(super) fn leave_region(
        &mut self,
        mut op: Box<RegionOp<'s>>,
        brace: usize,
    ) -> Read<Box<RegionOp<'s>>> {
        if let Some(region) = op.items.names.last_mut() {
            region.text = &self.text[region.at..brace];
        }
        op.regions.push(self.close_region()?);
        Ok(op)
    }

    /// Opens a region, with the arguments that `plan` finds among the items.
    fn open_region_of(&mut self, def: &OpDef, plan: Option<&Plan>, brace: usize) -> Read<()> {
        let arguments = plan.map_or(&[][..], |plan| &plan.arguments);
        let named = arguments.iter().map(|&(item, ty)| (self.items.names[item], ty));
        self.scopes.expect_region(named.collect(), def.has(Traits::ISOLATED));
        self.open_region(brace)
    }

    pub(super) fn region_op(&mut self, read: RegionOp<'s>) -> Read<Op> {
        let RegionOp { def, at, items, regions } = read;
        self.items.kinds.splice(..0, items.kinds);
        self.items.names.splice(..0, items.names);
        self.scopes.note_op_at(at);
        let plan = self.plan(def, at, Extent::Whole)?;
        let op = self.planned_op(def, at, &plan)?;
        let mut regions = regions.into_iter();
        for &(index, item) in &plan.regions {
            let blocks = match self.items.kinds[item] {
                Item::Region => regions.next().unwrap_or_default(),
                _ => {
                    self.empty_region(def, (index == 0).then_some(&plan), self.items.names[item])?
                }
            };
            let region = op.region(&self.ir, index);
            blocks.into_iter().for_each(|block| block.move_to_end(&mut self.ir, region));
        }
        self.add_implicit_terminators(op);
        self.complete(op, def, at)
    }

    /// The blocks of a region written `{}`, which the grammar took for a dictionary.
    fn empty_region(&mut self, def: &OpDef, plan: Option<&Plan>, brace: Name) -> Read<Vec<Block>> {
        self.open_region_of(def, plan, brace.at)?;
        let mut blocks = self.close_region()?;
        if blocks.is_empty() && fills_regions(def) {
            blocks.push(Block::new(&mut self.ir, &[]));
        }
        Ok(blocks)
    }

    pub(super) fn add_implicit_terminators(&mut self, op: Op) {
        let Some(terminator) = op.def(&self.ir).implicit_terminator else { return };
        let loc = op.loc(&self.ir);
        for region in op.regions(&self.ir) {
            let Some(block) = region.blocks(&self.ir).last() else { continue };
            if !block.last(&self.ir).is_some_and(|last| last.has(&self.ir, Traits::TERMINATOR)) {
                let end = terminator.with([]).build(&mut Builder::at_end(&mut self.ir, block, loc));
                end.regions(&self.ir)
                    .iter()
                    .for_each(|inner| _ = inner.add_block(&mut self.ir, &[]));
                self.implied.push(end);
            }
        }
    }
}
