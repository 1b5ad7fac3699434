//! SSA values and their uses.

use super::tables::{ERASED, Target, ValueData, ValueId, erased};
use super::{Event, Ir};
use crate::{Attr, Block, Op, Traits, Type};
use std::hash::{Hash, Hasher};

/// An op's result or a block's argument.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Value {
    pub(super) id: ValueId,
    pub(super) owner: Owner,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Owner {
    Op(Op),
    Block(Block),
}

impl Hash for Value {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.id.into());
    }
}

/// One operand of one op.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Use {
    pub(super) op: Op,
    pub(super) index: u32,
}

impl Value {
    #[inline]
    fn data(self, ir: &Ir) -> &ValueData {
        let data = &ir.values[self.id as usize];
        if data.index == ERASED { erased() } else { data }
    }

    #[inline]
    pub(super) fn data_mut(self, ir: &mut Ir) -> &mut ValueData {
        let data = &mut ir.values[self.id as usize];
        if data.index == ERASED { erased() } else { data }
    }

    #[inline]
    pub fn ty(self, ir: &Ir) -> Type {
        self.data(ir).ty
    }

    pub fn set_type(self, ir: &mut Ir, ty: Type) {
        self.data_mut(ir).ty = ty;
    }

    /// The op whose result this is.
    #[inline]
    pub fn op(self) -> Option<Op> {
        if let Owner::Op(op) = self.owner { Some(op) } else { None }
    }

    /// The block whose argument this is.
    #[inline]
    pub fn argument_of(self) -> Option<Block> {
        if let Owner::Block(block) = self.owner { Some(block) } else { None }
    }

    /// The block that defines this, as an argument or through one of its ops.
    #[inline]
    pub fn block(self, ir: &Ir) -> Option<Block> {
        match self.owner {
            Owner::Op(op) => op.block(ir),
            Owner::Block(block) => Some(block),
        }
    }

    /// The position among its op's results or its block's arguments.
    #[inline]
    pub fn index(self, ir: &Ir) -> usize {
        self.data(ir).index as usize
    }

    /// The attribute, if a constant op defines this.
    pub fn constant(self, ir: &Ir) -> Option<Attr> {
        self.op().filter(|op| op.has(ir, Traits::CONSTANT))?.attr(ir, "value")
    }

    /// A name that no edit changes and no other value has, for traces.
    pub fn id(self, _: &Ir) -> String {
        format!("v{}", self.id)
    }

    #[inline]
    pub fn is_used(self, ir: &Ir) -> bool {
        !self.data(ir).uses.is_empty()
    }

    #[inline]
    pub fn num_uses(self, ir: &Ir) -> usize {
        self.data(ir).uses.len()
    }

    /// A snapshot, in an order that the same input and edits reproduce.
    pub fn uses(self, ir: &Ir) -> Vec<Use> {
        self.data(ir).uses.to_vec()
    }

    /// The op of each use, so possibly one op twice.
    pub fn users(self, ir: &Ir) -> Vec<Op> {
        self.data(ir).uses.iter().map(|used| used.op).collect()
    }

    pub fn replace_uses(self, ir: &mut Ir, new: Value) {
        if self != new {
            self.uses(ir).into_iter().for_each(|used| used.set(ir, new));
        }
    }
}

impl Use {
    #[inline]
    pub fn op(self) -> Op {
        self.op
    }

    /// The position among its op's operands.
    #[inline]
    pub fn index(self, _: &Ir) -> usize {
        self.index as usize
    }

    pub fn set(self, ir: &mut Ir, new: Value) {
        if self.op.operand(ir, self.index as usize) != new {
            new.relink(ir, self.op, self.index as usize);
        }
        ir.notify(Event::Modified(self.op()));
    }
}
