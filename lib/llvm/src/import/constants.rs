//! Constants, read into trees and then built as ops.

use super::cursor::{Cursor, symbol_of};
use super::instruction::{gep_attrs, op_named, read_flags};
use super::{Attrs, Fallible, Importer, floats};
use oxide_dialects::llvm::{self, build};
use oxide_ir::{Attr, AttrKind, BigInt, Builder, Dense, Dict, OpDef, Type, TypeKind, Value};

/// The op that gives a constant. `llvm.insertvalue` stands for an aggregate of all the operands.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Constant {
    pub ty: Type,
    def: &'static OpDef,
    attrs: Dict,
    operands: Vec<Constant>,
}

impl Constant {
    fn leaf(ty: Type, def: &'static OpDef, attr: Option<(&'static str, Attr)>) -> Self {
        Self { ty, def, attrs: attr.into_iter().collect(), operands: Vec::new() }
    }

    pub(super) fn of(ty: Type, value: Attr) -> Self {
        Self::leaf(ty, &llvm::CONSTANT, Some(("value", value)))
    }

    /// The attribute that says it all, if one does.
    pub(super) fn attr(&self) -> Option<Attr> {
        self.attrs.get("value")
    }

    pub(super) fn symbol(&self) -> Option<Attr> {
        self.attrs.get("global_name")
    }

    pub(super) fn is_undefined(&self) -> bool {
        self.def == &llvm::UNDEF
    }

    /// The lanes of a shuffle's mask, with -1 for poison.
    pub(super) fn lanes(&self) -> Vec<i64> {
        let lane = |lane: Option<Attr>| lane.and_then(Attr::as_i64).unwrap_or(-1);
        let len = self.ty.shape().map_or(0, |shape| shape[0] as usize);
        match self.attr().and_then(Attr::as_dense) {
            Some(dense) => dense.numbers().map(Some).map(lane).collect(),
            None if self.operands.is_empty() => vec![-i64::from(self.def != &llvm::ZERO); len],
            None => self.operands.iter().map(Self::attr).map(lane).collect(),
        }
    }

    pub(super) fn build(&self, b: &mut Builder) -> Value {
        let operands: Vec<Value> = self.operands.iter().map(|operand| operand.build(b)).collect();
        if self.def != &llvm::INSERTVALUE {
            return self.def.with(operands).attrs(self.attrs).result(self.ty).value(b);
        }
        if self.ty.scalar() == self.ty {
            return build::aggregate(b, self.ty, &operands);
        }
        let start = llvm::POISON.with([]).result(self.ty).value(b);
        operands.into_iter().zip(0..).fold(start, |vector, (element, lane)| {
            let lane = build::int(b, Type::i32(), lane);
            llvm::INSERTELEMENT.with([vector, element, lane]).value(b)
        })
    }
}

impl<'t> Importer<'t> {
    pub(super) fn typed_constant(&mut self, cursor: &mut Cursor<'t>) -> Fallible<Constant> {
        let ty = self.ty(cursor)?;
        self.constant(cursor, ty)
    }

    pub(super) fn constant(&mut self, cursor: &mut Cursor<'t>, ty: Type) -> Fallible<Constant> {
        let start = *cursor;
        let fill = |def| Constant::leaf(ty, def, None);
        Ok(match cursor.word() {
            "undef" => fill(&llvm::UNDEF),
            "poison" => fill(&llvm::POISON),
            "null" | "zeroinitializer" => fill(&llvm::ZERO),
            "blockaddress" => {
                let block = cursor.block_address()?;
                let tag = self.block_tags.get(&block).ok_or("its block is not in the module")?;
                let address = llvm::block_address(symbol_of(block.0)?, *tag);
                Constant::leaf(ty, &llvm::BLOCKADDRESS, Some(("block_addr", address)))
            }
            "c" => Constant::of(ty, Attr::string(cursor.string()?)),
            "splat" if cursor.eat('(') => {
                let lane = self.typed_constant(cursor)?;
                cursor.expect(')')?;
                aggregate(ty, vec![lane; ty.shape().map_or(0, |shape| shape[0] as usize)])
            }
            "" if cursor.at('@') => {
                let name = Attr::symbol(symbol_of(cursor.name('@')?)?);
                Constant::leaf(ty, &llvm::ADDRESSOF, Some(("global_name", name)))
            }
            "" => aggregate(ty, self.members(cursor)?),
            word => match (number(word, cursor, ty), op_named(word)) {
                (Some(number), _) => Constant::of(ty, number),
                (_, Some(def)) => self.expression(cursor, def, ty)?,
                _ => return start.unexpected(),
            },
        })
    }

    fn members(&mut self, cursor: &mut Cursor<'t>) -> Fallible<Vec<Constant>> {
        let packed = cursor.rest().starts_with("<{") && cursor.eat('<');
        let brackets = [('[', ']'), ('{', '}'), ('<', '>')];
        let Some((_, close)) = brackets.into_iter().find(|&(open, _)| cursor.eat(open)) else {
            return cursor.unexpected();
        };
        let members = cursor.list(close, |cursor| self.typed_constant(cursor))?;
        if packed {
            cursor.expect('>')?;
        }
        Ok(members)
    }

    fn expression(
        &mut self,
        cursor: &mut Cursor<'t>,
        def: &'static OpDef,
        ty: Type,
    ) -> Fallible<Constant> {
        let mut attrs = Attrs::new();
        read_flags(cursor, def, &mut attrs);
        // It only promises which part of a table of virtual functions is read.
        if cursor.eat_word("inrange") {
            cursor.parenthesised();
        }
        cursor.expect('(')?;
        let element = (def == &llvm::GETELEMENTPTR).then(|| self.ty(cursor)).transpose()?;
        cursor.eat(',');
        let mut operands = cursor.list(')', |cursor| {
            let operand = self.typed_constant(cursor)?;
            if cursor.eat_word("to") {
                self.ty(cursor)?;
            }
            Ok(operand)
        })?;
        if let Some(element) = element {
            attrs.extend(gep_attrs(element, &mut operands, Constant::attr));
        } else if def == &llvm::SHUFFLEVECTOR {
            let lanes = operands.pop().map(|mask| mask.lanes()).unwrap_or_default();
            attrs.push(("mask", Attr::int_array(Type::i32(), lanes)));
        }
        Ok(Constant { ty, def, attrs: attrs.into_iter().collect(), operands })
    }
}

/// One `dense<…>` if the members are numbers, or arrays of them.
fn aggregate(ty: Type, members: Vec<Constant>) -> Constant {
    match dense(ty, &members) {
        Some(dense) => Constant::of(ty, dense.into()),
        None => Constant { ty, def: &llvm::INSERTVALUE, attrs: Dict::default(), operands: members },
    }
}

fn dense(ty: Type, members: &[Constant]) -> Option<Dense> {
    let values: Vec<Attr> = members.iter().map(Constant::attr).collect::<Option<_>>()?;
    let first = values.first()?.ty()?;
    let whole = match (ty.kind(), first.kind()) {
        (TypeKind::Vector { .. }, _) => ty,
        (TypeKind::Array { .. }, TypeKind::Tensor { shape, element }) => {
            let shape = [&[values.len() as i64], &shape[..]].concat();
            Type::new(TypeKind::Tensor { shape, element: *element })
        }
        (TypeKind::Array { .. }, _) if first.shape().is_none() => {
            Type::new(TypeKind::Tensor { shape: vec![values.len() as i64], element: first })
        }
        _ => return None,
    };
    let numbers = values.iter().flat_map(|&value| {
        let inner = value.as_dense();
        inner.into_iter().flat_map(Dense::numbers).chain(inner.is_none().then_some(value))
    });
    Dense::from_numbers(whole, numbers).ok()
}

fn number(word: &str, rest: &mut Cursor, ty: Type) -> Option<Attr> {
    let Some(kind) = ty.as_float() else {
        ty.int_width()?;
        return match word {
            "true" | "false" => Some(Attr::bool(word == "true")),
            _ => Some(Attr::int(ty, word.parse::<BigInt>().ok()?)),
        };
    };
    let payload = word.ends_with("nan").then(|| rest.parenthesised()).flatten();
    Some(Attr::new(AttrKind::Float { ty, bits: floats::bits(word, payload, kind)? }))
}
