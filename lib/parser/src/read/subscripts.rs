//! Affine expressions over values, as in `%m[%i + 1, symbol(%n) mod 4]`, read from an op's items.
//!
//! Each mention of a value is an operand of its own, since a plan serves ops with any names.

use super::cursor::Cursor;
use super::items::Item;
use super::matcher::{Matcher, Operand};
use super::{Read, affine};
use crate::format::{BoundGroups, SlotIndex};
use oxide_ir::{AffineExpr, AffineMap, AffineOp, Attr, Dense, Prop, Type};

impl Matcher<'_, '_> {
    pub(super) fn subscripts(&mut self, slot: SlotIndex, map: &Prop) -> Option<()> {
        let mut inputs = Inputs::default();
        let results = self.cursor.list(["[", "]"], |cursor| inputs.sum(cursor))?;
        self.add_map(slot, map, inputs, results);
        Some(())
    }

    pub(super) fn bound_groups(&mut self, bounds: &BoundGroups) -> Option<()> {
        let mut inputs = Inputs::default();
        let groups = self.cursor.list(["(", ")"], |cursor| match cursor.eat(bounds.word) {
            true => cursor.list(["(", ")"], |cursor| inputs.sum(cursor)),
            false => Some(vec![inputs.sum(cursor)?]),
        })?;
        let sizes = groups.iter().map(|group| Attr::i32(group.len() as i32));
        let sizes = Dense::from_numbers(Type::tensor([groups.len() as i64], Type::i32()), sizes);
        self.attrs.push((bounds.groups.name, sizes.ok()?.into()));
        self.add_map(bounds.slot, bounds.map, inputs, groups.concat());
        Some(())
    }

    fn add_map(&mut self, slot: SlotIndex, prop: &Prop, inputs: Inputs, results: Vec<AffineExpr>) {
        let (dims, symbols) = (inputs.dims.len() as u32, inputs.symbols.len() as u32);
        let items = inputs.dims.into_iter().chain(inputs.symbols);
        self.operands.extend(items.map(|item| Operand { slot, item, ty: None }));
        self.attrs.push((prop.name, AffineMap { dims, symbols, results }.into()));
    }
}

/// The items that are a map's operands.
#[derive(Default)]
struct Inputs {
    dims: Vec<usize>,
    symbols: Vec<usize>,
}

impl Inputs {
    fn sum(&mut self, cursor: &mut Cursor) -> Option<AffineExpr> {
        let mut sum = self.term(cursor)?;
        loop {
            let term = match cursor.peek() {
                _ if cursor.eat("+") => self.term(cursor)?,
                Some(Item::Minus) => {
                    cursor.position += 1;
                    self.term(cursor)?.negated()
                }
                // The sign of `- 5 mod 2` is an operator, though it was read as part of the number.
                Some(Item::Number(number)) if number.is_negative() => {
                    let first = self.factor(cursor)?.negated();
                    self.product(cursor, first)?.negated()
                }
                _ => return Some(sum),
            };
            sum = checked(cursor, affine::binary(0, AffineOp::Add, sum, term))?;
        }
    }

    fn term(&mut self, cursor: &mut Cursor) -> Option<AffineExpr> {
        let first = self.factor(cursor)?;
        self.product(cursor, first)
    }

    fn product(&mut self, cursor: &mut Cursor, mut product: AffineExpr) -> Option<AffineExpr> {
        use AffineOp::{CeilDiv, FloorDiv, Mod, Mul};
        const OPERATORS: [(&str, AffineOp); 4] =
            [("*", Mul), ("mod", Mod), ("floordiv", FloorDiv), ("ceildiv", CeilDiv)];
        while let Some((_, operator)) = OPERATORS.into_iter().find(|(word, _)| cursor.eat(word)) {
            let factor = self.factor(cursor)?;
            product = checked(cursor, affine::binary(0, operator, product, factor))?;
        }
        Some(product)
    }

    fn factor(&mut self, cursor: &mut Cursor) -> Option<AffineExpr> {
        match cursor.peek() {
            Some(Item::Number(_)) => {
                cursor.integer(Type::i64())?.as_i64().map(AffineExpr::constant)
            }
            Some(Item::Minus) => {
                cursor.position += 1;
                cursor.nested(|cursor| self.factor(cursor)).map(AffineExpr::negated)
            }
            _ if cursor.eat("(") => {
                let sum = cursor.nested(|cursor| self.sum(cursor))?;
                cursor.expect(")").map(|()| sum)
            }
            _ if cursor.eat("symbol") => {
                cursor.expect("(")?;
                self.symbols.push(cursor.value()?);
                cursor.expect(")").map(|()| AffineExpr::symbol(self.symbols.len() as u32 - 1))
            }
            _ => {
                self.dims.push(cursor.value()?);
                Some(AffineExpr::dim(self.dims.len() as u32 - 1))
            }
        }
    }
}

fn checked(cursor: &mut Cursor, expr: Read<AffineExpr>) -> Option<AffineExpr> {
    expr.map_or_else(|fault| cursor.fail(format!("has a bad index: {}", fault.0.message)), Some)
}
