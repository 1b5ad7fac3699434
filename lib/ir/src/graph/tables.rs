//! What ops, blocks and values hold, in tables beside pliron's arenas.
//!
//! pliron finds a value's or an operand's position by a search, which is quadratic for an op with
//! thousands. Here each use knows its place in its list of uses, so every edit takes constant time.

use super::near::slot_of;
use super::{Ir, Use};
use crate::{Block, Dict, Loc, Op, OpDef, Type, Value};
use smallvec::SmallVec;
use std::hash::Hash;

/// A position in [`Ir::values`]. It is never used again.
pub(super) type ValueId = u32;

pub(super) struct OpData {
    pub def: &'static OpDef,
    pub attrs: Dict,
    pub loc: Loc,
    pub operands: SmallVec<[Link<Value>; 2]>,
    pub results: SmallVec<[ValueId; 4]>,
    pub successors: Box<[Link<Block>]>,
    pub num_regions: u32,
}

#[derive(Default)]
pub(super) struct BlockData {
    pub arguments: SmallVec<[ValueId; 4]>,
    pub uses: Uses,
}

pub(super) struct ValueData {
    pub ty: Type,
    /// Its position among its op's results or its block's arguments, or `ERASED`.
    pub index: u32,
    pub uses: Uses,
}

pub(super) const ERASED: u32 = u32::MAX;

pub(super) type Uses = SmallVec<[Use; 2]>;

/// An operand or a successor, with its position among the uses of its `target`.
#[derive(Clone, Copy)]
pub(super) struct Link<T> {
    pub target: T,
    position: u32,
}

/// What an op can use.
pub(super) trait Target: Copy {
    fn uses_mut(self, ir: &mut Ir) -> &mut Uses;
    fn link_mut(ir: &mut Ir, used: Use) -> &mut Link<Self>;

    /// Records a use. The caller puts the link in the op.
    #[inline]
    fn link(self, ir: &mut Ir, op: Op, index: usize) -> Link<Self> {
        let uses = self.uses_mut(ir);
        uses.push(Use { op, index: index as u32 });
        Link { target: self, position: uses.len() as u32 - 1 }
    }

    /// Forgets a use. The caller then removes or replaces its link.
    fn unlink(ir: &mut Ir, op: Op, index: usize) {
        let Link { target, position } = *Self::link_mut(ir, Use { op, index: index as u32 });
        let uses = target.uses_mut(ir);
        uses.swap_remove(position as usize);
        if let Some(&moved) = uses.get(position as usize) {
            Self::link_mut(ir, moved).position = position;
        }
    }

    fn relink(self, ir: &mut Ir, op: Op, index: usize) {
        Self::unlink(ir, op, index);
        let link = self.link(ir, op, index);
        *Self::link_mut(ir, Use { op, index: index as u32 }) = link;
    }
}

impl Target for Value {
    #[inline]
    fn uses_mut(self, ir: &mut Ir) -> &mut Uses {
        &mut self.data_mut(ir).uses
    }

    fn link_mut(ir: &mut Ir, used: Use) -> &mut Link<Self> {
        &mut ir.ops.get_mut(used.op).operands[used.index as usize]
    }
}

impl Target for Block {
    fn uses_mut(self, ir: &mut Ir) -> &mut Uses {
        &mut ir.blocks.get_mut(self).uses
    }

    fn link_mut(ir: &mut Ir, used: Use) -> &mut Link<Self> {
        &mut ir.ops.get_mut(used.op).successors[used.index as usize]
    }
}

/// An entry for each live op or block, at its slot in pliron's arena.
pub(super) struct Table<H, T>(Vec<Option<(H, T)>>);

impl<H, T> Default for Table<H, T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<H: Copy + Eq + Hash, T> Table<H, T> {
    #[inline]
    pub(super) fn find(&self, handle: H) -> Option<&T> {
        self.0.get(slot_of(handle))?.as_ref().filter(|it| it.0 == handle).map(|it| &it.1)
    }

    #[inline]
    pub(super) fn get(&self, handle: H) -> &T {
        self.find(handle).unwrap_or_else(|| erased())
    }

    #[inline]
    pub(super) fn get_mut(&mut self, handle: H) -> &mut T {
        match self.0.get_mut(slot_of(handle)) {
            Some(Some((own, data))) if *own == handle => data,
            _ => erased(),
        }
    }

    #[inline]
    pub(super) fn insert(&mut self, handle: H, data: T) {
        let slot = slot_of(handle);
        if slot >= self.0.len() {
            self.0.resize_with(slot + 1, || None);
        }
        self.0[slot] = Some((handle, data));
    }

    pub(super) fn remove(&mut self, handle: H) -> T {
        self.0[slot_of(handle)].take().unwrap_or_else(|| erased()).1
    }
}

#[cold]
pub(super) fn erased() -> ! {
    panic!("an op, a block or a value was used after it was erased")
}

impl Ir {
    #[inline]
    pub(super) fn new_value(&mut self, ty: Type, index: usize) -> ValueId {
        self.values.push(ValueData { ty, index: index as u32, uses: Uses::new() });
        (self.values.len() - 1).try_into().expect("a module has fewer than 2^32 values")
    }

    pub(super) fn erase_value(&mut self, id: ValueId) {
        let value = &mut self.values[id as usize];
        if let Some(used) = value.uses.first() {
            let user = self.ops.get(used.op).def.name;
            panic!("a value that '{user}' still uses was erased");
        }
        (value.index, value.uses) = (ERASED, Uses::new());
    }

    /// Sets the positions of the results or arguments from `first` on, after one came or went.
    pub(super) fn renumber(values: &mut [ValueData], ids: &[ValueId], first: usize) {
        for (index, &id) in ids.iter().enumerate().skip(first) {
            values[id as usize].index = index as u32;
        }
    }
}
