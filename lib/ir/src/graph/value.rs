//! SSA values and their uses.

use super::{Event, Ir};
use crate::{Attr, Block, Op, Traits, Type};
use pliron::common_traits::Named;
use pliron::r#type::Typed;

/// An op's result or a block's argument.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Value(pub(crate) pliron::value::Value);

/// One operand of one op.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Use(pliron::value::Use<pliron::value::Value>);

impl Value {
    pub fn ty(self, ir: &Ir) -> Type {
        // pliron searches for a value's position, which an only result does not need.
        if let Some(op) = self.op().map(|op| op.raw(ir)).filter(|op| op.get_num_results() == 1) {
            return ir.type_of(op.get_type(0));
        }
        ir.type_of(self.0.get_type(&ir.context))
    }

    pub fn set_type(self, ir: &mut Ir, ty: Type) {
        let handle = ir.handle_of(ty);
        self.0.set_type(&ir.context, handle);
    }

    /// The op whose result this is.
    #[inline]
    pub fn op(self) -> Option<Op> {
        self.0.defining_op().map(Op)
    }

    /// The block whose argument this is.
    #[inline]
    pub fn argument_of(self) -> Option<Block> {
        self.0.defining_block().map(Block)
    }

    /// The block that defines this, as an argument or through one of its ops.
    #[inline]
    pub fn block(self, ir: &Ir) -> Option<Block> {
        self.0.get_parent_block(&ir.context).map(Block)
    }

    /// The position among its op's results or its block's arguments.
    pub fn index(self, ir: &Ir) -> usize {
        self.0.find_index(&ir.context)
    }

    /// The attribute, if a constant op defines this.
    pub fn constant(self, ir: &Ir) -> Option<Attr> {
        self.op().filter(|op| op.has(ir, Traits::CONSTANT))?.attr(ir, "value")
    }

    /// A name that no edit changes and no other value has, for traces.
    pub fn id(self, ir: &Ir) -> String {
        self.0.id(&ir.context).to_string()
    }

    #[inline]
    pub fn is_used(self, ir: &Ir) -> bool {
        self.0.is_used(&ir.context)
    }

    #[inline]
    pub fn num_uses(self, ir: &Ir) -> usize {
        self.0.num_uses(&ir.context)
    }

    /// A snapshot, in an order that the same input and edits reproduce.
    pub fn uses(self, ir: &Ir) -> Vec<Use> {
        self.0.uses(&ir.context).into_iter().map(Use).collect()
    }

    /// The op of each use, so possibly one op twice.
    pub fn users(self, ir: &Ir) -> Vec<Op> {
        self.uses(ir).into_iter().map(Use::op).collect()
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
        Op(self.0.user_op())
    }

    /// The position among its op's operands.
    pub fn index(self, ir: &Ir) -> usize {
        self.0.find_index(&ir.context)
    }

    pub fn set(self, ir: &mut Ir, new: Value) {
        self.0.get_def(&ir.context).replace_use_with(&ir.context, self.0, &new.0);
        ir.notify(Event::Modified(self.op()));
    }
}
