//! Matches an op's items against its format.

use super::cursor::Cursor;
use super::fault::{code_len, starts_line};
use super::items::Item;
use super::numbers::Number;
use super::plans::Extent;
use super::syntax_error::unknown_op;
use super::{Fault, Read, Reader};
use crate::format::{Format, Piece, SlotIndex, as_stored, dynamic_marker, symbol_bound};
use oxide_ir::{AffineExpr, AffineMap, Arity, Attr, CASE_SEGMENTS, Dict, OpDef, Prop, Type, Types};
use smallvec::smallvec;
use std::rc::Rc;

/// An operand, or a block argument.
pub(super) struct Operand {
    pub slot: SlotIndex,
    /// The position of its name among the items.
    pub item: usize,
    pub ty: Option<Type>,
}

/// What the items have said so far. It only grows, so an optional part is undone by truncating.
pub(super) struct Matcher<'s, 'i> {
    pub def: &'static OpDef,
    pub format: Rc<Format>,
    pub extent: Extent,
    /// Set once a header has matched, so that the pieces after it are skipped.
    is_done: bool,
    pub cursor: Cursor<'s, 'i>,
    pub operands: Vec<Operand>,
    /// Each with its slot, or `None` when all results were written together.
    pub results: Vec<(Option<SlotIndex>, Type)>,
    pub attrs: Vec<(&'static str, Attr)>,
    pub successors: Vec<usize>,
    /// Each one's index in the op, and its item.
    pub regions: Vec<(usize, usize)>,
    pub case_values: Vec<(usize, Number<'s>)>,
}

impl<'s, 'i> Matcher<'s, 'i> {
    /// Matches all of the reader's items, for the op at `at`.
    pub(crate) fn run(
        reader: &'i Reader<'s>,
        def: &'static OpDef,
        format: Rc<Format>,
        at: usize,
        extent: Extent,
    ) -> Read<Self> {
        let cursor = Cursor::new(&reader.items, reader.registry);
        let (operands, results, attrs, successors, regions, case_values) = Default::default();
        let mut matcher = Self {
            def,
            format: Rc::clone(&format),
            extent,
            is_done: false,
            cursor,
            operands,
            results,
            attrs,
            successors,
            regions,
            case_values,
        };
        let is_whole = matcher.pieces(&format.pieces).is_some();
        match matcher.cursor.peek_placed() {
            None if is_whole => Ok(matcher),
            Some((at, Item::Word(word))) if is_whole && starts_line(reader.text, at) => {
                Err(Fault::new(at, unknown_op(reader.registry, word)))
            }
            _ => {
                // What is missing at the end is reported after the last item.
                let last = reader.items.names.last().map_or(at, |name| name.at + name.text.len());
                let end = last + reader.text[last..].lines().next().map_or(0, code_len);
                Err(matcher.cursor.fault(def, is_whole, reader.text, end))
            }
        }
    }

    /// How many operands `slot` has so far.
    pub(crate) fn count(&self, slot: SlotIndex) -> usize {
        self.operands.iter().filter(|operand| operand.slot == slot).count()
    }
}

/// Matching. `None` is a mismatch, which the cursor has recorded.
impl<'s> Matcher<'s, '_> {
    fn pieces(&mut self, pieces: &[Piece]) -> Option<()> {
        pieces.iter().try_for_each(|piece| if self.is_done { Some(()) } else { self.piece(piece) })
    }

    fn piece(&mut self, piece: &Piece) -> Option<()> {
        match *piece {
            Piece::Space => {}
            Piece::Word(text) | Piece::Punctuation(text) => self.cursor.expect(text)?,
            Piece::Spaced(text) => self.cursor.expect(text.trim_ascii())?,
            Piece::Values(slot) => self.values(slot, self.arity(slot)?)?,
            Piece::Prop(prop) => self.prop(prop)?,
            // `{}` is left for a region that would otherwise be missing.
            Piece::Dict { regions_before }
                if self.cursor.is_needed_as_region(self.format.regions - regions_before) => {}
            Piece::Dict { .. } => self.attrs.extend(self.cursor.dict().iter()),
            Piece::KeywordDict => self.attrs.extend(self.cursor.required_dict()?.iter()),
            Piece::PropDict(ref props) => self.prop_dict(props)?,
            Piece::Optional(ref pieces) => _ = self.optional(pieces),
            Piece::Either(ref parts) => {
                self.optional(&parts[0]).or_else(|| self.pieces(&parts[1]))?
            }
            Piece::Payload => self.payload(),
            Piece::IsPresent(slot, ty) => self.results.push((Some(slot), ty)),
            Piece::Types(slot) | Piece::TypeUnless(slot, _) => self.operand_types(Some(slot), 0)?,
            Piece::WithTypes(slot) => self.each_value(slot, |own| {
                own.cursor.expect(":")?;
                own.operand_types(Some(slot), own.operands.len() - 1)
            })?,
            Piece::ResultSlotTypes(slot) => {
                let types = match self.arity(slot)? {
                    Arity::One => smallvec![self.cursor.ty()?],
                    Arity::Optional | Arity::Many => self.cursor.types()?,
                };
                self.results.extend(types.into_iter().map(|ty| (Some(slot), ty)));
            }
            Piece::ArrowTypes { slot, .. } => self
                .results
                .extend(self.cursor.arrow_types()?.into_iter().map(|ty| (Some(slot), ty))),
            Piece::OneType(slot) => {
                let ty = self.cursor.ty()?;
                self.assign_types(Some(slot), &vec![ty; self.count(slot)])?;
            }
            Piece::Mask(slot) => {
                let start = self.cursor.position;
                let written = self.cursor.ty().filter(|_| self.cursor.eat(","));
                if written.is_none() {
                    self.cursor.position = start;
                }
                self.assign_types(Some(slot), &[written.unwrap_or_else(Type::i1)])?;
            }
            Piece::Bundles(slot) => self.bundles(slot)?,
            Piece::OperandTypes => self.operand_types(None, 0)?,
            Piece::ResultTypes => {
                self.results.extend(self.cursor.types()?.into_iter().map(|ty| (None, ty)))
            }
            Piece::Signature(slot) => {
                let (inputs, results) = self.cursor.function_type()?;
                self.assign_types(slot, inputs)?;
                self.results.extend(results.iter().map(|&ty| (None, ty)));
            }
            Piece::CallSignature(slot) => self.call_signature(slot)?,
            Piece::Callee(slot) => {
                match self.cursor.take_attr(|attr| attr.as_symbol().is_some()) {
                    Some(callee) => self.attrs.push(("callee", callee)),
                    None => self.values(slot, Arity::One)?,
                }
                self.bracketed_values(slot, ["(", ")"])?;
            }
            Piece::Successor(slot) => _ = self.successor(slot)?,
            Piece::Cases(slot) => self.cases(slot)?,
            Piece::Successors(slot) => self.other_successors(slot)?,
            Piece::Clauses(slot) => self.clauses(slot)?,
            Piece::Mixed(slot, prop) => self.mixed(slot, prop, ["[", "]"])?,
            Piece::ParenMixed(slot, prop, _) => self.mixed(slot, prop, ["(", ")"])?,
            Piece::ParenList(prop, _) => {
                let items = Attr::array(self.cursor.list(["(", ")"], Cursor::attr)?);
                self.attrs.push((prop.name, as_stored(prop.kind, items)));
            }
            Piece::Subscripts(slot, map) => self.subscripts(slot, map)?,
            Piece::BoundGroups(ref bounds) => self.bound_groups(bounds)?,
            Piece::Affine { slot, map, is_exact } => self.affine(slot, map, is_exact)?,
            Piece::AffineBound { word, slot, map } => self.affine_bound(word, slot, map)?,
            Piece::Region(index) => self.region(index)?,
            Piece::Regions(first) => self.regions(first)?,
            Piece::Assignments { arguments, operands } => self.each_value(arguments, |own| {
                own.cursor.expect("=")?;
                own.values(operands, Arity::One)
            })?,
        }
        Some(())
    }

    fn arity(&self, slot: SlotIndex) -> Option<Arity> {
        Some(self.format.layout.slots().nth(slot)?.arity)
    }

    fn region(&mut self, index: usize) -> Option<()> {
        let is_open = self.cursor.peek() == Some(Item::Region) && self.extent == Extent::Header;
        self.regions.push((index, self.cursor.region()?));
        self.is_done = is_open;
        Some(())
    }

    fn regions(&mut self, mut index: usize) -> Option<()> {
        let mut has_more = self.cursor.peek().as_ref().is_some_and(Item::may_be_region);
        while has_more {
            self.region(index)?;
            (index, has_more) = (index + 1, self.cursor.eat_comma_before(Item::may_be_region));
        }
        Some(())
    }

    /// The values of `slot` between commas, each followed by what `rest` reads.
    fn each_value(
        &mut self,
        slot: SlotIndex,
        rest: impl Fn(&mut Self) -> Option<()>,
    ) -> Option<()> {
        let arity = self.arity(slot)?;
        let mut has_more = arity == Arity::One || self.cursor.peek() == Some(Item::Value);
        while has_more {
            self.values(slot, Arity::One)?;
            rest(self)?;
            has_more =
                arity == Arity::Many && self.cursor.eat_comma_before(|next| *next == Item::Value);
        }
        Some(())
    }

    /// Like MLIR, it takes other attributes too.
    fn prop_dict(&mut self, props: &[&Prop]) -> Option<()> {
        for (name, value) in self.cursor.required_dict()?.iter() {
            let prop = props.iter().find(|prop| prop.name == name);
            self.attrs.push((name, prop.map_or(value, |prop| as_stored(prop.kind, value))));
        }
        Some(())
    }

    fn payload(&mut self) {
        if let Some(Item::Word(name)) = self.cursor.peek()
            && name.contains('.')
        {
            self.cursor.position += 1;
            self.attrs
                .push(("payload", Attr::array([Attr::string(name), self.cursor.dict().into()])));
        }
    }

    /// `None` if the part is absent.
    fn optional(&mut self, pieces: &[Piece]) -> Option<()> {
        let start = self.cursor.position;
        let lens =
            (self.operands.len(), self.results.len(), self.attrs.len(), self.successors.len());
        let regions = self.regions.len();
        if self.pieces(pieces).is_none() {
            self.cursor.position = start;
            self.regions.truncate(regions);
            self.operands.truncate(lens.0);
            self.results.truncate(lens.1);
            self.attrs.truncate(lens.2);
            self.successors.truncate(lens.3);
            return None;
        }
        Some(())
    }

    fn prop(&mut self, prop: &'static Prop) -> Option<()> {
        let start = self.cursor.position;
        match self.cursor.prop(prop.kind) {
            Some(value) => self.attrs.push((prop.name, value)),
            None if prop.required => return self.cursor.miss_prop(prop),
            None => self.cursor.position = start,
        }
        Some(())
    }

    fn values(&mut self, slot: SlotIndex, arity: Arity) -> Option<()> {
        if arity != Arity::One && !matches!(self.cursor.peek(), Some(Item::Value)) {
            return Some(());
        }
        loop {
            self.operands.push(Operand { slot, item: self.cursor.value()?, ty: None });
            if arity != Arity::Many
                || !self.cursor.eat_comma_before(|next| matches!(next, Item::Value))
            {
                return Some(());
            }
        }
    }

    /// Returns how many values there were.
    fn bracketed_values(
        &mut self,
        slot: SlotIndex,
        [open, close]: [&'static str; 2],
    ) -> Option<usize> {
        let before = self.operands.len();
        self.cursor.expect(open)?;
        self.values(slot, Arity::Many)?;
        self.cursor.expect(close).map(|()| self.operands.len() - before)
    }

    /// Tells the values of `slot`, or else all that are not block arguments.
    fn chooses(&self, slot: Option<SlotIndex>) -> impl Fn(&Operand) -> bool + use<> {
        let slots = slot.map_or(0..self.format.layout.operands.len(), |slot| slot..slot + 1);
        move |operand| slots.contains(&operand.slot)
    }

    /// Reads a type for each operand from position `from` on, in `slot` or else in any.
    fn operand_types(&mut self, slot: Option<SlotIndex>, from: usize) -> Option<()> {
        let is_chosen = self.chooses(slot);
        let operands = self.operands[from..].iter_mut().filter(|operand| is_chosen(operand));
        for (position, operand) in operands.enumerate() {
            if position > 0 {
                self.cursor.expect(",")?;
            }
            operand.ty = Some(self.cursor.ty()?);
        }
        Some(())
    }

    fn assign_types(&mut self, slot: Option<SlotIndex>, types: &[Type]) -> Option<()> {
        let is_chosen = self.chooses(slot);
        let count = self.operands.iter().filter(|operand| is_chosen(operand)).count();
        if count != types.len() {
            return self
                .cursor
                .fail(format!("has {count} operands here, but {} types", types.len()));
        }
        let operands = self.operands.iter_mut().filter(|operand| is_chosen(operand));
        operands.zip(types).for_each(|(operand, &ty)| operand.ty = Some(ty));
        Some(())
    }

    fn call_signature(&mut self, slot: SlotIndex) -> Option<()> {
        let mut types = Types::new();
        if self.def.prop("callee").is_some() && !self.attrs.iter().any(|attr| attr.0 == "callee") {
            types.push(self.cursor.ty()?);
            self.cursor.expect(",")?;
        }
        let inputs = self.cursor.attributed_types()?;
        self.cursor.expect("->")?;
        let results = match self.cursor.peek() {
            Some(Item::Type(_)) => vec![(self.cursor.ty()?, Dict::default())],
            _ => self.cursor.attributed_types()?,
        };
        types.extend(inputs.iter().map(|input| input.0));
        self.results.extend(results.iter().map(|result| (None, result.0)));
        self.attrs.extend(super::shapes::signature_attrs(&inputs, &results));
        self.assign_types(Some(slot), &types)
    }

    /// Returns how many operands it has.
    fn successor(&mut self, slot: Option<SlotIndex>) -> Option<usize> {
        self.successors.push(self.cursor.successor()?);
        match (slot, self.cursor.peek()) {
            (Some(slot), Some(Item::Punctuation(b'('))) => self.typed_values(slot),
            _ => Some(0),
        }
    }

    /// `(%a, %b : i32, f32)`. Returns how many values there were.
    fn typed_values(&mut self, slot: SlotIndex) -> Option<usize> {
        let before = self.operands.len();
        self.cursor.expect("(")?;
        self.values(slot, Arity::Many)?;
        if self.operands.len() > before {
            self.cursor.expect(":")?;
            self.operand_types(Some(slot), before)?;
        }
        self.cursor.expect(")").map(|()| self.operands.len() - before)
    }

    fn bundles(&mut self, slot: SlotIndex) -> Option<()> {
        let (mut tags, mut sizes) = (Vec::new(), Vec::new());
        if self.cursor.eat("[") {
            while let Some(tag) = self.cursor.take_attr(|tag| tag.as_bytes().is_some()) {
                tags.push(tag);
                sizes.push(self.typed_values(slot)? as i64);
                self.cursor.eat(",");
            }
            self.cursor.expect("]")?;
        }
        if !tags.is_empty() {
            self.attrs.push(("op_bundle_tags", Attr::array(tags)));
            self.attrs.push(("op_bundle_sizes", Attr::int_array(Type::i32(), sizes)));
        }
        Some(())
    }

    fn other_successors(&mut self, slot: SlotIndex) -> Option<()> {
        let (mut sizes, mut has_more) = (Vec::new(), self.cursor.peek() == Some(Item::Successor));
        while has_more {
            sizes.push(self.successor(Some(slot))? as i64);
            has_more = self.cursor.eat(",");
        }
        self.attrs.push((self.def.edge_segments(), Attr::int_array(Type::i32(), sizes)));
        Some(())
    }

    fn clauses(&mut self, slot: SlotIndex) -> Option<()> {
        while self.cursor.eat("(") {
            if !self.cursor.eat("filter") {
                self.cursor.expect("catch")?;
            }
            self.values(slot, Arity::One)?;
            self.cursor.expect(":")?;
            self.operand_types(Some(slot), self.operands.len() - 1)?;
            self.cursor.expect(")")?;
        }
        Some(())
    }

    fn cases(&mut self, slot: SlotIndex) -> Option<()> {
        let mut sizes = Vec::new();
        while let Some(number) = self.cursor.take_number() {
            self.case_values.push(number);
            self.cursor.expect(":")?;
            sizes.push(self.successor(Some(slot))? as i64);
            if !self.cursor.eat(",") {
                break;
            }
        }
        self.attrs.push((CASE_SEGMENTS, Attr::int_array(Type::i32(), sizes)));
        Some(())
    }

    fn mixed(
        &mut self,
        slot: SlotIndex,
        prop: &'static Prop,
        [open, close]: [&'static str; 2],
    ) -> Option<()> {
        let (element, marker) = dynamic_marker(prop);
        let mut entries = Vec::new();
        self.cursor.expect(open)?;
        while !self.cursor.eat(close) {
            if !entries.is_empty() {
                self.cursor.expect(",")?;
            }
            entries.push(match self.cursor.peek() {
                Some(Item::Number(_)) => self.cursor.integer(element)?.as_i64()?,
                _ => self.values(slot, Arity::One).map(|()| marker)?,
            });
        }
        self.attrs.push((prop.name, Attr::int_array(element, entries)));
        Some(())
    }

    fn affine_bound(&mut self, word: &str, slot: SlotIndex, prop: &'static Prop) -> Option<()> {
        let has_word = self.cursor.eat(word);
        let map = match self.cursor.peek() {
            Some(Item::Value) => self.values(slot, Arity::One).map(|()| symbol_bound())?,
            Some(Item::Number(_)) => {
                let constant = AffineExpr::constant(self.cursor.integer(Type::i64())?.as_i64()?);
                AffineMap { dims: 0, symbols: 0, results: vec![constant] }
            }
            _ => {
                let map = self.cursor.take_attr(|map| map.as_map().is_some());
                let map = map.or_else(|| self.cursor.miss_kind("a number, a value or a map"))?;
                if map.as_map()?.results.len() > 1 && !has_word {
                    return self
                        .cursor
                        .fail(format!("needs '{word}' before a map with several results"));
                }
                self.attrs.push((prop.name, map));
                return self.affine(slot, prop, true);
            }
        };
        self.attrs.push((prop.name, map.into()));
        Some(())
    }

    fn affine(&mut self, slot: SlotIndex, map: &Prop, is_exact: bool) -> Option<()> {
        let dims = self.bracketed_values(slot, ["(", ")"])?;
        if matches!(self.cursor.peek(), Some(Item::Punctuation(b'['))) {
            self.bracketed_values(slot, ["[", "]"])?;
        }
        let map = self.attrs.iter().find(|attr| attr.0 == map.name);
        match map.and_then(|attr| attr.1.as_affine()).map(|map| map.dims) {
            Some(wanted) if is_exact && wanted as usize != dims => self
                .cursor
                .fail(format!("has {dims} dimension operands, but its map takes {wanted}")),
            _ => Some(()),
        }
    }
}
