//! An op's format string (see [`Shape`]), compiled to the pieces that the reader and the printer
//! both follow.

use oxide_ir::{OpDef, Prop, Shape};
use rustc_hash::FxHashMap;
use std::rc::Rc;

/// A position among a declaration's operand slots, then its result slots.
pub(crate) type SlotIndex = usize;

pub(crate) enum Piece {
    Space,
    Word(&'static str),
    Punctuation(&'static str),
    Operands(SlotIndex),
    Prop(&'static Prop),
    Dict,
    Optional(Vec<Piece>),
    Types(SlotIndex),
    ArrowTypes(SlotIndex),
    OneType(SlotIndex),
    Mask(SlotIndex),
    OperandTypes,
    ResultTypes,
    /// Over one slot, or else all operands.
    Signature(Option<SlotIndex>),
    CallSignature(SlotIndex),
    Callee(SlotIndex),
    Bundles(SlotIndex),
    Successor(Option<SlotIndex>),
    Cases(SlotIndex),
    Mixed(SlotIndex, &'static Prop),
    Affine {
        slot: SlotIndex,
        map: &'static Prop,
        is_exact: bool,
    },
}

pub(crate) struct Format {
    pub pieces: Vec<Piece>,
    /// The attributes that `{}` leaves out.
    pub spelt: Vec<&'static str>,
}

/// Each op's format, compiled when first needed.
#[derive(Default)]
pub(crate) struct Formats(FxHashMap<&'static OpDef, Rc<Format>>);

impl Formats {
    /// The whole syntax of an op without regions, or else the words that its shape leaves to it.
    pub(crate) fn get(&mut self, def: &'static OpDef) -> Result<Rc<Format>, String> {
        if let Some(format) = self.0.get(def) {
            return Ok(Rc::clone(format));
        }
        let mut compiler = Compiler { def, rest: text_of(def), spelt: vec![oxide_ir::SEGMENTS] };
        let pieces = compiler.pieces(false);
        let pieces = pieces.map_err(|fault| format!("the format of '{}' {fault}", def.name))?;
        let format = Rc::new(Format { pieces, spelt: compiler.spelt });
        self.0.insert(def, Rc::clone(&format));
        Ok(format)
    }
}

fn text_of(def: &OpDef) -> &'static str {
    match def.shape {
        Shape::Format(text)
        | Shape::Function(text)
        | Shape::LlvmFunction(text)
        | Shape::Global(text)
        | Shape::MemRefGlobal(text)
        | Shape::Region(text) => text,
        _ => "",
    }
}

struct Compiler {
    def: &'static OpDef,
    rest: &'static str,
    spelt: Vec<&'static str>,
}

impl Compiler {
    fn eat(&mut self, text: &str) -> bool {
        self.rest.strip_prefix(text).map(|rest| self.rest = rest).is_some()
    }

    fn expect(&mut self, text: &str) -> Result<(), String> {
        self.eat(text).then_some(()).ok_or_else(|| format!("lacks '{text}' before '{}'", self.rest))
    }

    fn take(&mut self, len: usize) -> &'static str {
        let taken;
        (taken, self.rest) = self.rest.split_at(len);
        taken
    }

    fn name(&mut self) -> &'static str {
        let end = self.rest.find(|c: char| !c.is_ascii_alphanumeric() && c != '_');
        self.take(end.unwrap_or(self.rest.len()))
    }

    fn slot(&mut self) -> Result<SlotIndex, String> {
        self.expect("%")?;
        let name = self.name();
        let position = self.def.slots().position(|slot| slot.name == name);
        position.ok_or_else(|| format!("names '%{name}', which is not declared"))
    }

    fn operand_slot(&mut self) -> Result<SlotIndex, String> {
        let slot = self.slot()?;
        (slot < self.def.operands.len())
            .then_some(slot)
            .ok_or("takes a result for an operand".into())
    }

    fn result_slot(&mut self) -> Result<SlotIndex, String> {
        let slot = self.slot()?;
        (slot >= self.def.operands.len())
            .then_some(slot)
            .ok_or("takes an operand for a result".into())
    }

    fn prop(&mut self) -> Result<&'static Prop, String> {
        self.expect("$")?;
        let name = self.name();
        self.spelt.push(name);
        self.def.prop(name).ok_or_else(|| format!("names '${name}', which is not declared"))
    }

    fn slot_and_prop(&mut self) -> Result<(SlotIndex, &'static Prop), String> {
        let slot = self.operand_slot()?;
        self.expect(", ")?;
        Ok((slot, self.prop()?))
    }

    fn pieces(&mut self, in_optional: bool) -> Result<Vec<Piece>, String> {
        let mut pieces = Vec::new();
        while !(in_optional && self.eat("}")) {
            let Some(first) = self.rest.chars().next() else {
                return if in_optional { Err("lacks a '}'".into()) } else { Ok(pieces) };
            };
            pieces.push(match first {
                _ if self.eat(" ") => Piece::Space,
                _ if self.eat("{}") => Piece::Dict,
                _ if self.eat("?{") => Piece::Optional(self.pieces(true)?),
                _ if self.eat("->") => Piece::Punctuation("->"),
                _ if self.eat("^(") => {
                    self.closed(|own| Ok(Piece::Successor(Some(own.operand_slot()?))))?
                }
                _ if self.eat("^") => Piece::Successor(None),
                '%' => Piece::Operands(self.operand_slot()?),
                '$' => Piece::Prop(self.prop()?),
                '<' | '>' | '(' | ')' | '[' | ']' | ',' | ':' | '=' | '|' | '+' | '*' => {
                    Piece::Punctuation(self.take(1))
                }
                'a'..='z' | 'A'..='Z' | '_' => self.word_or_directive()?,
                _ => return Err(format!("has a '{first}', which the custom form cannot hold")),
            });
            // A name needs a space to end it in the format, but its brackets touch it in the text.
            if let [
                ..,
                Piece::Operands(_) | Piece::Prop(_),
                Piece::Space,
                Piece::Mixed(..) | Piece::Affine { .. },
            ] = pieces[..]
            {
                pieces.remove(pieces.len() - 2);
            }
        }
        Ok(pieces)
    }

    fn closed(
        &mut self,
        inner: impl FnOnce(&mut Self) -> Result<Piece, String>,
    ) -> Result<Piece, String> {
        let piece = inner(self)?;
        self.expect(")")?;
        Ok(piece)
    }

    fn word_or_directive(&mut self) -> Result<Piece, String> {
        const DIRECTIVES: &str = "type one_type arrow_types mask types signature call_signature callee bundles cases mixed \
             affine exact_affine";
        let word = self.name();
        if !DIRECTIVES.split(' ').any(|directive| directive == word) || !self.eat("(") {
            return Ok(Piece::Word(word));
        }
        self.spelt.extend_from_slice(match word {
            "call_signature" => &["arg_attrs", "res_attrs"],
            "callee" => &["callee"],
            "bundles" => &["op_bundle_tags", "op_bundle_sizes"],
            "cases" => &["case_values", oxide_ir::CASE_SEGMENTS],
            _ => &[],
        });
        self.closed(|own| {
            Ok(match word {
                "type" => Piece::Types(own.slot()?),
                "arrow_types" => Piece::ArrowTypes(own.result_slot()?),
                "one_type" => Piece::OneType(own.operand_slot()?),
                "mask" => Piece::Mask(own.operand_slot()?),
                "bundles" => Piece::Bundles(own.operand_slot()?),
                "types" if own.eat("operands") => Piece::OperandTypes,
                "types" => own.expect("results").map(|()| Piece::ResultTypes)?,
                "signature" if own.eat("operands") => Piece::Signature(None),
                "signature" => Piece::Signature(Some(own.operand_slot()?)),
                "call_signature" => Piece::CallSignature(own.operand_slot()?),
                "callee" => Piece::Callee(own.operand_slot()?),
                "cases" => Piece::Cases(own.operand_slot()?),
                "mixed" => own.slot_and_prop().map(|(slot, prop)| Piece::Mixed(slot, prop))?,
                _ => {
                    let (slot, map) = own.slot_and_prop()?;
                    Piece::Affine { slot, map, is_exact: word == "exact_affine" }
                }
            })
        })
    }
}

/// The value that marks an operand in a `mixed` list.
pub(crate) fn dynamic_marker(prop: &Prop) -> (oxide_ir::Type, i64) {
    match prop.kind {
        oxide_ir::PropKind::Ints(32) => (oxide_ir::Type::i32(), i32::MIN.into()),
        _ => (oxide_ir::Type::i64(), oxide_ir::DYNAMIC),
    }
}
