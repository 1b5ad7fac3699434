//! An op's format string (see [`Shape`]), compiled to the pieces that the reader and the printer
//! both follow.

mod scf_shapes;

use crate::read::scalar_type;
use oxide_ir::{
    AffineExpr, AffineMap, Arity, Attr, Count, OpDef, Prop, PropKind, Rule, Shape, Traits, Type,
};
use rustc_hash::FxHashMap;
use std::rc::Rc;

/// A position among [`OpDef::slots`].
pub(crate) type SlotIndex = usize;

pub(crate) enum Piece {
    Space,
    Word(&'static str),
    Punctuation(&'static str),
    /// A word or a mark with a space on each side, which is one step for the printer.
    Spaced(&'static str),
    /// Operands or block arguments.
    Values(SlotIndex),
    Prop(&'static Prop),
    Dict {
        regions_before: usize,
    },
    /// The dictionary of `?{attributes {}}`, which decides whether the words are there.
    KeywordDict,
    PropDict(Vec<&'static Prop>),
    Optional(Vec<Piece>),
    /// An optional part, and what stands in its place.
    Either(Box<[Vec<Piece>; 2]>),
    Payload,
    IsPresent(SlotIndex, Type),
    Types(SlotIndex),
    /// Left out if it is this type.
    TypeUnless(SlotIndex, Type),
    WithTypes(SlotIndex),
    ResultSlotTypes(SlotIndex),
    ArrowTypes {
        slot: SlotIndex,
        has_parens: bool,
    },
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
    Successors(SlotIndex),
    Clauses(SlotIndex),
    Mixed(SlotIndex, &'static Prop),
    /// This and the next have the number that an entry usually is.
    ParenMixed(SlotIndex, &'static Prop, Option<i8>),
    ParenList(&'static Prop, Option<i8>),
    Subscripts(SlotIndex, &'static Prop),
    BoundGroups(Box<BoundGroups>),
    Affine {
        slot: SlotIndex,
        map: &'static Prop,
        is_exact: bool,
    },
    AffineBound {
        word: &'static str,
        slot: SlotIndex,
        map: &'static Prop,
    },
    Region(usize),
    /// From this one on.
    Regions(usize),
    Assignments {
        arguments: SlotIndex,
        operands: SlotIndex,
    },
}

pub(crate) struct BoundGroups {
    pub word: &'static str,
    pub slot: SlotIndex,
    pub map: &'static Prop,
    pub groups: &'static Prop,
}

pub(crate) struct Format {
    pub pieces: Vec<Piece>,
    /// The attributes that `{}` leaves out.
    pub spelt: Vec<&'static str>,
    /// The declaration whose slots the pieces refer to.
    pub layout: &'static OpDef,
    /// How many regions it holds at most.
    pub regions: usize,
    pub names_arguments: bool,
    /// The type of each slot that has one when nothing is written.
    pub default_types: Vec<(SlotIndex, Type)>,
    /// Pairs of slots that have the same list of types.
    pub alike: Vec<(SlotIndex, SlotIndex)>,
}

impl Format {
    pub(crate) fn is_alike(&self, slot: SlotIndex) -> bool {
        self.alike.iter().any(|pair| pair.0 == slot || pair.1 == slot)
    }
}

/// Each op's format, compiled when first needed.
#[derive(Default)]
pub(crate) struct Formats(FxHashMap<&'static OpDef, Rc<Format>>);

impl Formats {
    /// The op's whole syntax, or else the words that its shape leaves to it.
    pub(crate) fn get(&mut self, def: &'static OpDef) -> Result<Rc<Format>, String> {
        if let Some(format) = self.0.get(def) {
            return Ok(Rc::clone(format));
        }
        let format = compile(def).map_err(|fault| format!("the format of '{}' {fault}", def.name));
        let format = Rc::new(format?);
        self.0.insert(def, Rc::clone(&format));
        Ok(format)
    }
}

fn compile(def: &'static OpDef) -> Result<Format, String> {
    let (layout, rest) = match def.shape {
        Shape::Format(text)
        | Shape::Function(text)
        | Shape::LlvmFunction(text)
        | Shape::Global(text)
        | Shape::MemRefGlobal(text) => (def, text),
        shape => scf_shapes::format_of(shape).unwrap_or((def, "")),
    };
    let position = |name: &str| layout.slots().position(|slot| slot.name == name);
    let alike = layout.slots().enumerate().filter_map(|(own, slot)| match slot.rule {
        Rule::Like(other) => Some((own, position(other)?)),
        _ => None,
    });
    let format = Format {
        pieces: Vec::new(),
        spelt: vec![oxide_ir::SEGMENTS],
        layout,
        regions: 0,
        names_arguments: false,
        default_types: Vec::new(),
        alike: alike.collect(),
    };
    let unnamed = layout.arguments.iter().map(|slot| slot.name).collect();
    let mut compiler = Compiler { def, rest, format, unnamed };
    let pieces = compiler.pieces(false)?;
    let Compiler { mut format, unnamed, .. } = compiler;
    if !matches!(format.regions, 0 | usize::MAX) && def.regions != Count::Exactly(format.regions) {
        return Err("does not have the regions that are declared".into());
    }
    if format.names_arguments {
        if let Some(name) = unnamed.first() {
            return Err(format!("names some block arguments, but not '%{name}'"));
        }
        format.spelt.extend(counted_arguments(layout).map(|(_, attr)| attr));
    }
    Ok(Format { pieces, ..format })
}

/// Each slot of block arguments whose length an attribute holds, with that attribute's name.
pub(crate) fn counted_arguments(def: &OpDef) -> impl Iterator<Item = (SlotIndex, &'static str)> {
    let slots = (def.operands.len() + def.results.len()..).zip(def.arguments);
    let counted = slots.filter_map(|(position, slot)| Some((position, slot.per?)));
    counted.filter(|&(_, name)| def.slots().all(|slot| slot.name != name))
}

/// Whether `{}`, as one of the op's regions, is a block rather than none.
pub(crate) fn fills_regions(def: &OpDef) -> bool {
    def.implicit_terminator.is_some() || def.has(Traits::GRAPH)
}

struct Compiler {
    def: &'static OpDef,
    rest: &'static str,
    format: Format,
    /// The slots of block arguments that no piece has named yet.
    unnamed: Vec<&'static str>,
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
        let position = self.format.layout.slots().position(|slot| slot.name == name);
        position.ok_or_else(|| format!("names '%{name}', which is not declared"))
    }

    fn operand_slot(&mut self) -> Result<SlotIndex, String> {
        let slot = self.slot()?;
        (slot < self.format.layout.operands.len())
            .then_some(slot)
            .ok_or("takes a result or a block argument for an operand".into())
    }

    /// A slot whose values the text names: operands, or block arguments.
    fn value_slot(&mut self) -> Result<SlotIndex, String> {
        let (slot, layout) = (self.slot()?, self.format.layout);
        if layout.is_result_slot(slot) {
            return Err("takes a result for an operand".into());
        }
        if let Some(argument) = layout.slots().nth(slot).filter(|_| slot >= layout.operands.len()) {
            if self.format.regions > 0 {
                return Err(format!("names '%{}' after its region", argument.name));
            }
            self.unnamed.retain(|&name| name != argument.name);
            self.format.names_arguments = true;
        }
        Ok(slot)
    }

    fn result_slot(&mut self) -> Result<SlotIndex, String> {
        let slot = self.slot()?;
        (self.format.layout.is_result_slot(slot))
            .then_some(slot)
            .ok_or("takes an operand or a block argument for a result".into())
    }

    fn prop(&mut self) -> Result<&'static Prop, String> {
        self.expect("$")?;
        let name = self.name();
        self.format.spelt.push(name);
        let prop = self.format.layout.prop(name).or(self.def.prop(name));
        prop.ok_or_else(|| format!("names '${name}', which is not declared"))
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
                _ if self.eat("{}") => Piece::Dict { regions_before: self.format.regions },
                _ if self.eat("{...}") => self.region()?,
                _ if self.eat("?{") => self.optional()?,
                _ if self.eat("->") => Piece::Punctuation("->"),
                _ if self.eat("^(") => {
                    self.closed(|own| Ok(Piece::Successor(Some(own.operand_slot()?))))?
                }
                _ if self.eat("^") => Piece::Successor(None),
                '%' => Piece::Values(self.value_slot()?),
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
                Piece::Values(_) | Piece::Prop(_),
                Piece::Space,
                Piece::Mixed(..) | Piece::Affine { .. } | Piece::Subscripts(..),
            ] = pieces[..]
            {
                pieces.remove(pieces.len() - 2);
            }
            if let [
                ..,
                Piece::Space,
                Piece::Word(text) | Piece::Punctuation(text @ (":" | "=" | "->")),
                Piece::Space,
            ] = pieces[..]
            {
                pieces.truncate(pieces.len() - 3);
                pieces.push(Piece::Spaced(oxide_ir::intern(&format!(" {text} "))));
            }
        }
        Ok(pieces)
    }

    fn optional(&mut self) -> Result<Piece, String> {
        let mut pieces = self.pieces(true)?;
        if self.eat("else{") {
            return Ok(Piece::Either(Box::new([pieces, self.pieces(true)?])));
        }
        let is_text = |piece: &Piece| {
            matches!(
                piece,
                Piece::Space | Piece::Spaced(_) | Piece::Word(_) | Piece::Punctuation(_)
            )
        };
        if let [words @ .., dict @ Piece::Dict { .. }] = &mut pieces[..]
            && words.iter().all(is_text)
        {
            *dict = Piece::KeywordDict;
        }
        Ok(Piece::Optional(pieces))
    }

    fn region(&mut self) -> Result<Piece, String> {
        let (index, is_repeated) = (self.format.regions, self.eat("*"));
        let fits = match self.def.regions {
            Count::Exactly(count) => !is_repeated && index < count,
            Count::AtLeast(count) => {
                if is_repeated {
                    index == count
                } else {
                    index < count
                }
            }
        };
        if !fits {
            return Err("does not have the regions that are declared".into());
        }
        self.format.regions = if is_repeated { usize::MAX } else { index + 1 };
        Ok(if is_repeated { Piece::Regions(index) } else { Piece::Region(index) })
    }

    fn types(&mut self) -> Result<Piece, String> {
        let slot = self.slot()?;
        if self.format.layout.is_result_slot(slot) {
            return Ok(Piece::ResultSlotTypes(slot));
        }
        if !self.eat(" = ") {
            return Ok(Piece::Types(slot));
        }
        let name = self.name();
        let ty = scalar_type(name)?.ok_or_else(|| format!("takes '{name}' for a scalar type"))?;
        self.format.default_types.push((slot, ty));
        Ok(Piece::TypeUnless(slot, ty))
    }

    /// The `= 1` that may end a list's directive.
    fn usual(&mut self) -> Result<Option<i8>, String> {
        let number = self.eat(" = ").then(|| self.name().parse());
        number.transpose().map_err(|_| format!("lacks a small number before '{}'", self.rest))
    }

    fn is_present(&mut self) -> Result<Piece, String> {
        let slot = self.result_slot()?;
        match self.format.layout.slots().nth(slot).map(|slot| (slot.arity, slot.rule)) {
            Some((Arity::Optional, Rule::Fixed(ty))) => Ok(Piece::IsPresent(slot, ty())),
            _ => Err("needs an optional result of a fixed type in 'is_present'".into()),
        }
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
        const DIRECTIVES: &str = "type one_type arrow_types mask types signature call_signature callee bundles cases successors clauses mixed \
             affine exact_affine affine_bound paren_types with_types is_present prop_dict assignments \
            paren_mixed paren_list subscripts bound_groups";
        let word = self.name();
        if word == "payload" {
            return Ok(Piece::Payload);
        }
        if !DIRECTIVES.split(' ').any(|directive| directive == word) || !self.eat("(") {
            return Ok(Piece::Word(word));
        }
        self.format.spelt.extend_from_slice(match word {
            "call_signature" => &["arg_attrs", "res_attrs"],
            "callee" => &["callee"],
            "bundles" => &["op_bundle_tags", "op_bundle_sizes"],
            "cases" => &["case_values", oxide_ir::CASE_SEGMENTS],
            _ => &[],
        });
        self.format.spelt.extend((word == "successors").then(|| self.def.edge_segments()));
        self.closed(|own| {
            Ok(match word {
                "type" => own.types()?,
                "arrow_types" | "paren_types" => Piece::ArrowTypes {
                    slot: own.result_slot()?,
                    has_parens: word == "paren_types",
                },
                "with_types" => Piece::WithTypes(own.value_slot()?),
                "is_present" => own.is_present()?,
                "prop_dict" => {
                    let mut props = vec![own.prop()?];
                    while own.eat(", ") {
                        props.push(own.prop()?);
                    }
                    props.sort_by_key(|prop| prop.name);
                    Piece::PropDict(props)
                }
                "assignments" => {
                    let arguments = own.value_slot()?;
                    own.expect(", ")?;
                    Piece::Assignments { arguments, operands: own.operand_slot()? }
                }
                "affine_bound" => {
                    let word = own.name();
                    own.expect(", ")?;
                    let (slot, map) = own.slot_and_prop()?;
                    Piece::AffineBound { word, slot, map }
                }
                "bound_groups" => {
                    let word = own.name();
                    own.expect(", ")?;
                    let (slot, map) = own.slot_and_prop()?;
                    own.expect(", ")?;
                    Piece::BoundGroups(Box::new(BoundGroups {
                        word,
                        slot,
                        map,
                        groups: own.prop()?,
                    }))
                }
                "paren_mixed" => {
                    let (slot, prop) = own.slot_and_prop()?;
                    Piece::ParenMixed(slot, prop, own.usual()?)
                }
                "paren_list" => Piece::ParenList(own.prop()?, own.usual()?),
                "subscripts" => {
                    own.slot_and_prop().map(|(slot, map)| Piece::Subscripts(slot, map))?
                }
                "one_type" => Piece::OneType(own.operand_slot()?),
                "mask" => Piece::Mask(own.operand_slot()?),
                "bundles" => Piece::Bundles(own.operand_slot()?),
                "types" if own.eat("operands") => Piece::OperandTypes,
                "types" => own.expect("results").map(|()| Piece::ResultTypes)?,
                "signature" if own.eat("operands") => Piece::Signature(None),
                "signature" => Piece::Signature(Some(own.operand_slot()?)),
                "call_signature" => Piece::CallSignature(own.operand_slot()?),
                "callee" => Piece::Callee(own.operand_slot()?),
                "successors" => Piece::Successors(own.operand_slot()?),
                "clauses" => Piece::Clauses(own.operand_slot()?),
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
pub(crate) fn dynamic_marker(prop: &Prop) -> (Type, i64) {
    match prop.kind {
        PropKind::Ints(32) => (Type::i32(), i32::MIN.into()),
        _ => (Type::i64(), oxide_ir::DYNAMIC),
    }
}

/// A property's value as the custom form writes it, where that is an attribute.
pub(crate) fn as_written(kind: PropKind, value: Attr) -> Attr {
    map_cases(kind, value, |case, item| case.case(item).map(Attr::string))
}

/// The inverse of [`as_written`].
pub(crate) fn as_stored(kind: PropKind, value: Attr) -> Attr {
    map_cases(kind, value, |case, item| case.attr_of_case(item.as_str()?))
}

fn map_cases(kind: PropKind, value: Attr, convert: fn(PropKind, Attr) -> Option<Attr>) -> Attr {
    let (case, items) = match (kind, value.as_array()) {
        (PropKind::DialectEnums { attr, cases }, Some(items)) => {
            (PropKind::DialectEnum { attr, cases }, items)
        }
        (PropKind::Enums(cases), Some(items)) => {
            (PropKind::Enum { cases, width: 64, quoted: true }, items)
        }
        _ => return value,
    };
    Attr::array(items.iter().map(|&item| convert(case, item).unwrap_or(item)))
}

/// The map of the affine bound `%n`.
pub(crate) fn symbol_bound() -> AffineMap {
    AffineMap { dims: 0, symbols: 1, results: vec![AffineExpr::symbol(0)] }
}
