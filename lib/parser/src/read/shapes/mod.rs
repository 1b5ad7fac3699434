//! Builds the ops whose shapes have a production of their own.

mod generic;
mod switch;
mod symbols;

pub(super) use generic::Generic;
pub(super) use switch::SwitchCase;
pub(super) use symbols::{Argument, Clause, InitialValue, signature_attrs};

use super::{Fault, Name, Read, Reader};
use oxide_ir::{Attr, Block, Dict, NewOp, Op, OpDef, Type, Values};

/// An op as far as it is known before its regions.
pub(super) struct Header<'s> {
    def: &'static OpDef,
    at: usize,
    operands: Vec<(Name<'s>, Type)>,
    results: Vec<Type>,
    attrs: Dict,
}

impl<'s> Header<'s> {
    pub(crate) fn new(
        def: &'static OpDef,
        at: usize,
        operands: Vec<(Name<'s>, Type)>,
        results: Vec<Type>,
    ) -> Self {
        Self { def, at, operands, results, attrs: Dict::default() }
    }

    fn with(self, attrs: impl IntoIterator<Item = (&'static str, Attr)>) -> Self {
        Self { attrs: self.attrs.iter().chain(attrs).collect(), ..self }
    }

    fn fault(&self, message: impl std::fmt::Display) -> Fault {
        Fault::of_op(self.def, self.at, message)
    }
}

impl<'s> Reader<'s> {
    fn create(
        &mut self,
        header: Header<'s>,
        successors: Vec<Block>,
        regions: Vec<Vec<Block>>,
    ) -> Read<Op> {
        self.scopes.note_op_at(header.at);
        let operands = header.operands.iter().map(|&(name, ty)| self.operand(name, Some(ty)));
        let new = NewOp::new(header.def, operands.collect::<Read<Values>>()?)
            .results(header.results)
            .attrs(header.attrs)
            .successors(successors)
            .regions(regions.len());
        let op = new.at(self.loc(header.at)).create(&mut self.ir);
        for (region, blocks) in op.regions(&self.ir).into_iter().zip(regions) {
            blocks.into_iter().for_each(|block| block.move_to_end(&mut self.ir, region));
        }
        Ok(op)
    }

    pub(super) fn constant_op(
        &mut self,
        def: &'static OpDef,
        at: usize,
        attrs: Dict,
        value: Attr,
        ty: Option<Type>,
    ) -> Read<Op> {
        let header = Header::new(def, at, Vec::new(), ty.or(value.ty()).into_iter().collect());
        if header.results.is_empty() {
            return Err(header.fault("needs a value that has a type"));
        }
        self.create(header.with(attrs.iter().chain([("value", value)])), Vec::new(), Vec::new())
    }

    pub(super) fn transpose_op(
        &mut self,
        def: &'static OpDef,
        at: usize,
        source: (Name<'s>, Type),
        attrs: Dict,
        result: Type,
    ) -> Read<Op> {
        self.create(
            Header::new(def, at, vec![source], vec![result]).with(attrs.iter()),
            Vec::new(),
            Vec::new(),
        )
    }
}
