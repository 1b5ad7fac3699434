//! Structured control flow: loops, conditionals and lone regions.

use super::Header;
use crate::read::{Name, Read, Reader};
use oxide_ir::{Attr, Block, Builder, Dict, Op, OpDef, Traits, Type, TypeKind};

/// `iter_args(%a = %x) -> (types)`
pub(in crate::read) type Carried<'s> = (Vec<(Name<'s>, Name<'s>)>, Vec<Type>);
/// `case 1 {…}` or `default {…}`
pub(in crate::read) type SwitchCase<'s> = (Name<'s>, Option<i64>, Vec<Block>);

impl<'s> Reader<'s> {
    pub(in crate::read) fn region_op(
        &mut self,
        header: Header<'s>,
        regions: Vec<Vec<Block>>,
        attrs: Dict,
    ) -> Read<Op> {
        let (def, loc) = (header.def, self.loc(header.at));
        let op = self.create(header.with(attrs.iter()), Vec::new(), regions)?;
        let Some(terminator) = def.implicit_terminator else { return Ok(op) };
        for region in op.regions(&self.ir) {
            let Some(block) = region.blocks(&self.ir).last() else { continue };
            if !block.last(&self.ir).is_some_and(|last| last.has(&self.ir, Traits::TERMINATOR)) {
                terminator.with([]).build(&mut Builder::at_end(&mut self.ir, block, loc));
            }
        }
        Ok(op)
    }

    pub(in crate::read) fn region_header(
        &mut self,
        def: &'static OpDef,
        at: usize,
        results: Vec<Type>,
    ) -> Read<Header<'s>> {
        Ok(Header::new(def, at, Vec::new(), results).with(self.leading_words(def, at)?.iter()))
    }

    pub(in crate::read) fn for_header(
        &mut self,
        def: &'static OpDef,
        at: usize,
        unsigned: Option<Name>,
        [index, bounds @ ..]: [Name<'s>; 4],
        ty: Option<Type>,
        carried: Option<Box<Carried<'s>>>,
    ) -> Read<Header<'s>> {
        let unsigned =
            unsigned.map(|word| word.expect("unsigned").map(|()| ("unsignedCmp", Attr::unit())));
        let (pairs, types) = *carried.unwrap_or_default();
        let ty = ty.unwrap_or_else(Type::index);
        let header = Header::new(def, at, bounds.map(|bound| (bound, ty)).into(), types.clone());
        self.carry(header.with(unsigned.transpose()?), vec![(index, ty)], &pairs, &types)
    }

    pub(in crate::read) fn while_header(
        &mut self,
        def: &'static OpDef,
        at: usize,
        pairs: &[(Name<'s>, Name<'s>)],
        ty: Type,
    ) -> Read<Header<'s>> {
        let mut header = Header::new(def, at, Vec::new(), Vec::new());
        let TypeKind::Function { inputs, results } = ty.kind() else {
            return Err(header.fault("expected a function type"));
        };
        header.results = results.clone();
        self.carry(header, Vec::new(), pairs, inputs)
    }

    /// Adds each `%argument = %initial` to the next region's arguments and to the operands.
    fn carry(
        &mut self,
        mut header: Header<'s>,
        mut arguments: Vec<(Name<'s>, Type)>,
        pairs: &[(Name<'s>, Name<'s>)],
        types: &[Type],
    ) -> Read<Header<'s>> {
        if pairs.len() != types.len() {
            return Err(header.fault(format!(
                "has {} loop-carried values, but {} types",
                pairs.len(),
                types.len()
            )));
        }
        for (&(argument, initial), &ty) in pairs.iter().zip(types) {
            arguments.push((argument, ty));
            header.operands.push((initial, ty));
        }
        self.scopes.expect_region(arguments, false);
        Ok(header)
    }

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
        self.region_op(
            header.with([("cases", Attr::int_array(Type::i64(), values))]),
            regions,
            attrs,
        )
    }
}
