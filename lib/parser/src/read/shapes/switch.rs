//! `Shape::IndexSwitch`, whose regions are not written in their order.

use super::Header;
use crate::read::{Name, Read, Reader};
use oxide_ir::{Attr, Block, Dict, Op, OpDef, Type};

/// `case 1 {…}` or `default {…}`
pub(in crate::read) type SwitchCase<'s> = (Name<'s>, Option<i64>, Vec<Block>);

impl<'s> Reader<'s> {
    pub(in crate::read) fn index_switch_op(
        &mut self,
        def: &'static OpDef,
        at: usize,
        index: Name<'s>,
        attrs: Dict,
        results: Vec<Type>,
        cases: Vec<SwitchCase<'s>>,
    ) -> Read<Op> {
        let (last, mut values, mut regions) = (cases.len() - 1, Vec::new(), Vec::new());
        for (position, (word, value, blocks)) in cases.into_iter().enumerate() {
            word.expect(if position == last { "default" } else { "case" })?;
            if value.is_some() == (position == last) {
                return Err(word.fault("each case takes a value, and the default none"));
            }
            values.extend(value);
            regions.push(blocks);
        }
        regions.rotate_right(1);
        let header = Header::new(def, at, vec![(index, Type::index())], results);
        let cases = ("cases", Attr::int_array(Type::i64(), values));
        let op = self.create(header.with([cases]).with(attrs.iter()), Vec::new(), regions)?;
        self.add_implicit_terminators(op);
        Ok(op)
    }
}
