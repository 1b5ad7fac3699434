//! One op for each constant, at the start of its function.

use super::channels::has_flow;
use oxide_dialects::interfaces::MakesConstants;
use oxide_ir::{Attr, Block, Builder, Dict, Ir, NewOp, Op, OpDef, Registry, Traits, Type, Value};
use rustc_hash::FxHashMap;

type Key = (Block, &'static OpDef, Dict, Type);

pub(crate) struct Constants<'a> {
    registry: &'a Registry,
    pooled: FxHashMap<Key, Op>,
}

impl<'a> Constants<'a> {
    pub(crate) fn new(registry: &'a Registry) -> Self {
        Self { registry, pooled: FxHashMap::default() }
    }

    /// A value for the constant that `origin` gave, in that op's dialect, that `block` can use.
    pub(crate) fn get(
        &mut self,
        ir: &mut Ir,
        origin: Op,
        value: Attr,
        ty: Type,
        block: Block,
    ) -> Option<Value> {
        let new = if origin.has(ir, Traits::CONSTANT) {
            NewOp::new(origin.def(ir), []).attrs(origin.attrs(ir)).result(ty)
        } else {
            self.registry.dialect(origin.name(ir))?.interface::<MakesConstants>()?.0(value, ty)?
        };
        let (op, home) = (new.at(origin.loc(ir)).create(ir), home(ir, block));
        let pooled = self.pool(ir, home, op);
        if pooled == op {
            Builder::at_start(ir, home, op.loc(ir)).insert(op);
        } else {
            op.erase(ir);
        }
        Some(pooled.result(ir, 0))
    }

    /// Moves a constant op to the start, or replaces it with its equal there. False if it is in place.
    pub(crate) fn adopt(&mut self, ir: &mut Ir, op: Op) -> bool {
        let Some(block) = op.block(ir) else { return false };
        let home = home(ir, block);
        if self.pooled.get(&key(ir, home, op)) == Some(&op) {
            return false;
        }
        let pooled = self.pool(ir, home, op);
        if pooled != op {
            op.replace(ir, &pooled.results(ir));
            return true;
        }
        let is_pooled = |other: Op| {
            other.has(ir, Traits::CONSTANT)
                && self.pooled.get(&key(ir, home, other)) == Some(&other)
        };
        let is_in_place = block == home && op.previous(ir).is_none_or(is_pooled);
        if !is_in_place {
            op.move_to_start(ir, home);
        }
        !is_in_place
    }

    fn pool(&mut self, ir: &Ir, home: Block, op: Op) -> Op {
        let wanted = key(ir, home, op);
        let pooled = self.pooled.entry(wanted).or_insert(op);
        // A pattern may have changed it in place.
        if !pooled.is_live(ir) || key(ir, home, *pooled) != wanted {
            *pooled = op;
        }
        *pooled
    }
}

fn key(ir: &Ir, home: Block, op: Op) -> Key {
    (home, op.def(ir), op.attrs(ir), op.result_type(ir, 0))
}

/// The outermost entry block that is sure to be visible from `block`.
pub(crate) fn home(ir: &Ir, mut block: Block) -> Block {
    while let Some(outer) =
        block.parent(ir).filter(|&op| has_flow(ir, op)).and_then(|op| op.block(ir))
    {
        block = outer;
    }
    block.region(ir).and_then(|region| region.entry(ir)).unwrap_or(block)
}
