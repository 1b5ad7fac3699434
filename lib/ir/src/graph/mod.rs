//! The mutable half of the IR: handles to ops, blocks and regions in pliron's arenas, and to values.

pub(crate) mod block;
pub(crate) mod branch;
pub(crate) mod builder;
mod carrier;
pub(crate) mod clone;
mod edit;
pub(crate) mod near;
pub(crate) mod op;
mod tables;
pub(crate) mod value;

use crate::{Block, Op, Use, Value, builtin};
use pliron::context::Context;
use smallvec::{Array, SmallVec};
use tables::{BlockData, OpData, Table, ValueData};

/// Owns ops, blocks and regions. Using a handle after its object was erased panics.
#[derive(Default)]
pub struct Ir {
    context: Context,
    ops: Table<Op, OpData>,
    blocks: Table<Block, BlockData>,
    values: Vec<ValueData>,
    observers: Vec<Observer>,
}

type Observer = Box<dyn Fn(&Ir, Event) + Send>;

/// A change to the IR, as an observer sees it.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub enum Event<'a> {
    /// A new op was put in a block.
    Inserted(Op),
    /// An op's operands, successors or attributes changed.
    Modified(Op),
    /// An op's results are about to give way to these values; `Erased` follows.
    Replaced(Op, &'a [Value]),
    /// An op is about to be erased, with all that it holds.
    Erased(Op),
}

impl Ir {
    /// Calls `observer` on each change until the matching [`Ir::pop_observer`].
    pub fn push_observer(&mut self, observer: impl Fn(&Ir, Event) + Send + 'static) {
        self.observers.push(Box::new(observer));
    }

    pub fn pop_observer(&mut self) {
        self.observers.pop();
    }

    fn notify(&self, event: Event) {
        self.observers.iter().for_each(|observer| observer(self, event));
    }
}

/// `collect` for the few items that an op has: `SmallVec`'s own is twice as slow on those.
#[inline]
fn gather<A: Array>(items: impl IntoIterator<Item = A::Item>) -> SmallVec<A> {
    let mut list = SmallVec::new();
    for item in items {
        list.push(item);
    }
    list
}

/// A `builtin.module` with the IR that owns it. The default one is empty.
pub struct Module {
    pub ir: Ir,
    pub root: Op,
}

impl Default for Module {
    fn default() -> Self {
        let mut ir = Ir::default();
        let root = builtin::MODULE.with([]).create(&mut ir);
        root.region(&ir, 0).add_block(&mut ir, &[]);
        Self { ir, root }
    }
}

impl Module {
    /// The block that holds the module's functions and globals.
    pub fn body(&self) -> Block {
        self.root.region(&self.ir, 0).entry(&self.ir).expect("a module has a block")
    }
}
