//! Prints an op, or the words in its header, by following its format.

use super::{Entry, Printer};
use crate::format::{
    BoundGroups, Format, Piece, SlotIndex, as_written, dynamic_marker, fills_regions, symbol_bound,
};
use oxide_ir::{
    AffineExpr, AffineKind, AffineMap, Attr, AttrKind, Count, Dict, Ir, Op, OpDef, Prop, PropKind,
    Shape, Type, Types, Value, Values, write_symbol,
};
use smallvec::SmallVec;
use std::ops::Range;

/// An op taken apart by its declaration, and how far its printing has come.
struct Subject<'f> {
    op: Op,
    def: &'static OpDef,
    format: &'f Format,
    attrs: Dict,
    operands: Values,
    results: Types,
    /// Those of the first region, if any are declared.
    arguments: Values,
    /// For each slot.
    ranges: SmallVec<[Range<usize>; 8]>,
    next_successor: usize,
    /// How many operands the `bound_groups` so far have taken.
    bound_operands: usize,
    has_printed_dict: bool,
    /// The index of each region reached so far, and where its [`STAND_IN`] is in the output.
    regions: SmallVec<[(usize, usize); 2]>,
}

/// Holds a region's place until the whole op is known to fit its format, so that falling back to
/// the generic form never prints a region twice.
const STAND_IN: &str = "}";

impl Subject<'_> {
    /// The operands or block arguments in `slot`.
    #[inline]
    fn slot(&self, slot: SlotIndex) -> &[Value] {
        let is_operand = slot < self.format.layout.operands.len();
        &(if is_operand { &self.operands } else { &self.arguments })[self.ranges[slot].clone()]
    }

    fn type_in(&self, ir: &Ir, slot: SlotIndex, nth: usize) -> Type {
        match self.format.layout.is_result_slot(slot) {
            true => self.results[self.ranges[slot].start + nth],
            false => self.slot(slot)[nth].ty(ir),
        }
    }

    fn have_same_types(&self, ir: &Ir, (first, second): (SlotIndex, SlotIndex)) -> bool {
        let len = self.ranges[first].len();
        len == self.ranges[second].len()
            && (0..len).all(|nth| self.type_in(ir, first, nth) == self.type_in(ir, second, nth))
    }

    fn has_block(&self, ir: &Ir, region: usize) -> bool {
        self.op.region(ir, region).entry(ir).is_some()
    }

    fn has_other_attrs(&self) -> bool {
        self.attrs.iter().any(|entry| !self.format.spelt.contains(&entry.0))
    }

    fn is_present(&self, ir: &Ir, piece: &Piece) -> bool {
        match *piece {
            Piece::Values(slot)
            | Piece::Types(slot)
            | Piece::ResultSlotTypes(slot)
            | Piece::WithTypes(slot)
            | Piece::IsPresent(slot, _)
            | Piece::ArrowTypes { slot, .. }
            | Piece::Assignments { operands: slot, .. } => !self.ranges[slot].is_empty(),
            Piece::TypeUnless(slot, ty) => self.slot(slot).iter().any(|value| value.ty(ir) != ty),
            Piece::Prop(prop) | Piece::Mixed(_, prop) => self.attrs.get(prop.name).is_some(),
            Piece::PropDict(ref props) => {
                props.iter().any(|prop| self.attrs.get(prop.name).is_some())
            }
            Piece::ParenMixed(_, prop, Some(usual)) => {
                let entries = self.attrs.get(prop.name).and_then(Attr::as_ints);
                entries.unwrap_or_default().iter().any(|&entry| entry != usual.into())
            }
            Piece::ParenList(prop, usual) => {
                let entries = self.attrs.get(prop.name).and_then(Attr::as_array);
                entries
                    .unwrap_or_default()
                    .iter()
                    .any(|entry| entry.as_i64() != usual.map(i64::from))
            }
            Piece::KeywordDict => !self.has_printed_dict && self.has_other_attrs(),
            Piece::Optional(ref pieces) => pieces.iter().any(|piece| self.is_present(ir, piece)),
            Piece::OperandTypes => !self.operands.is_empty(),
            Piece::ResultTypes => !self.results.is_empty(),
            Piece::Cases(_) => self.attrs.get("case_values").is_some(),
            Piece::Region(index) => self.has_block(ir, index),
            Piece::Regions(first) => self.op.num_regions(ir) > first,
            _ => false,
        }
    }
}

impl Printer<'_> {
    /// Prints what the format covers. `None` if the op does not fit it.
    pub(super) fn formatted(&mut self, op: Op, def: &'static OpDef, format: &Format) -> Option<()> {
        let (ir, attrs) = (self.ir, op.attrs(self.ir));
        let ranges = op.slot_ranges(ir, format.layout)?;
        let arguments = match format.layout.arguments.is_empty() {
            true => Values::new(),
            false => op.region(ir, 0).entry(ir)?.arguments(ir),
        };
        let (operands, results) = (op.operands(ir), op.result_types(ir));
        // MLIR 22 cannot read `%0#1` on the edges of a switch in its custom form.
        let is_numbered = |value: &Value| value.op().is_some_and(|op| op.num_results(self.ir) > 1);
        if matches!(def.successors, Count::AtLeast(_)) && operands.iter().skip(1).any(is_numbered) {
            return None;
        }
        let mut subject = Subject {
            op,
            def,
            format,
            attrs,
            operands,
            results,
            arguments,
            ranges,
            next_successor: 0,
            bound_operands: 0,
            has_printed_dict: false,
            regions: SmallVec::new(),
        };
        if !format.alike.iter().all(|&pair| subject.have_same_types(ir, pair)) {
            return None;
        }
        // MLIR writes `memref.alloc()`.
        if !matches!(format.pieces.first(), Some(Piece::Punctuation("("))) {
            self.text(" ");
        }
        self.pieces(&mut subject, &format.pieces)?;
        self.trim();
        let needs_dict = matches!(def.shape, Shape::Format(_)) && !subject.has_printed_dict;
        if (needs_dict && subject.has_other_attrs())
            || subject.next_successor != op.num_successors(ir)
        {
            return None;
        }
        self.insert_regions(&subject);
        Some(())
    }

    fn stand_in_for_region(&mut self, subject: &mut Subject, index: usize) -> Option<()> {
        subject.regions.push((index, self.out.len()));
        self.text(STAND_IN);
        (!fills_regions(subject.def) || subject.has_block(self.ir, index)).then_some(())
    }

    /// Replaces each [`STAND_IN`] with its region.
    fn insert_regions(&mut self, subject: &Subject) {
        let Some(&(_, start)) = subject.regions.first() else { return };
        let (rest, mut printed) = (self.out.split_off(start), 0);
        for &(index, at) in &subject.regions {
            self.text(&rest[printed..at - start]);
            printed = at - start + STAND_IN.len();
            let is_declared = index == 0 && subject.format.names_arguments;
            let entry = if is_declared { Entry::Declared } else { Entry::Plain };
            self.region(subject.op.region(self.ir, index), entry);
        }
        self.text(&rest[printed..]);
    }

    /// Takes back a space that was meant for a part which turned out to be absent.
    fn trim(&mut self) {
        if self.out.ends_with(' ') {
            self.out.pop();
        }
    }

    fn pieces(&mut self, subject: &mut Subject, pieces: &[Piece]) -> Option<()> {
        for piece in pieces {
            self.piece(subject, piece)?;
        }
        Some(())
    }

    #[inline(always)]
    fn piece(&mut self, subject: &mut Subject, piece: &Piece) -> Option<()> {
        match *piece {
            Piece::Space if matches!(self.out.as_bytes().last(), Some(b' ' | b'(' | b'[')) => {}
            Piece::Space => self.text(" "),
            Piece::Spaced(text) => {
                let has_gap = matches!(self.out.as_bytes().last(), Some(b' ' | b'(' | b'['));
                self.text(&text[usize::from(has_gap)..]);
            }
            Piece::Punctuation(text @ ("," | ")" | "]")) => {
                self.trim();
                self.text(text);
            }
            Piece::Word(text) | Piece::Punctuation(text) => self.text(text),
            Piece::Values(slot) => self.values(subject.slot(slot)),
            Piece::Prop(prop) => match subject.attrs.get(prop.name) {
                Some(value) if prop.kind.accepts(value) => {
                    self.prop(subject.def, prop.kind, value)?
                }
                None if !prop.required => {}
                _ => return None,
            },
            // A format may take a dictionary in two places; the first prints it.
            Piece::Dict { .. } | Piece::KeywordDict => {
                let is_first = !std::mem::replace(&mut subject.has_printed_dict, true);
                if is_first && !subject.attrs.is_empty() {
                    self.other_attrs("", subject.op, &subject.format.spelt);
                }
            }
            Piece::PropDict(ref props) => self.prop_dict(subject.attrs, props),
            Piece::Optional(ref pieces) if subject.is_present(self.ir, piece) => {
                self.pieces(subject, pieces)?
            }
            Piece::Either(ref parts) => {
                let is_present = parts[0].iter().any(|piece| subject.is_present(self.ir, piece));
                self.pieces(subject, &parts[usize::from(!is_present)])?
            }
            Piece::Optional(_) | Piece::IsPresent(..) | Piece::Payload => {}
            Piece::Types(slot) | Piece::TypeUnless(slot, _) => self.types_of(subject.slot(slot)),
            Piece::WithTypes(slot) => self.list(subject.slot(slot), |own, &value| {
                own.value(value);
                own.text(" : ");
                own.ty(value.ty(own.ir));
            }),
            Piece::ResultSlotTypes(slot) => {
                self.types(&subject.results[subject.ranges[slot].clone()])
            }
            Piece::ArrowTypes { slot, has_parens: false } => {
                let types = &subject.results[subject.ranges[slot].clone()];
                self.speller.result_types(&mut self.out, types);
            }
            Piece::ArrowTypes { slot, has_parens: true } => {
                self.text("(");
                self.types(&subject.results[subject.ranges[slot].clone()]);
                self.text(")");
            }
            Piece::OneType(slot) => {
                let ty = subject.slot(slot).first()?.ty(self.ir);
                subject
                    .slot(slot)
                    .iter()
                    .all(|operand| operand.ty(self.ir) == ty)
                    .then(|| self.ty(ty))?;
            }
            Piece::Mask(slot) if subject.slot(slot).first()?.ty(self.ir) == Type::i1() => {}
            Piece::Mask(slot) => {
                self.types_of(subject.slot(slot));
                self.text(",");
            }
            Piece::Bundles(slot) => self.bundles(subject, slot)?,
            Piece::OperandTypes => self.types_of(&subject.operands),
            Piece::ResultTypes => self.types(&subject.results),
            Piece::Signature(slot) => {
                self.signature(
                    slot.map_or(&subject.operands, |slot| subject.slot(slot)),
                    &subject.results,
                );
            }
            Piece::CallSignature(slot) => self.call_signature(subject, slot)?,
            Piece::Callee(slot) => {
                let mut arguments = subject.slot(slot);
                match subject.attrs.get("callee") {
                    Some(callee) => write_symbol(&mut self.out, callee.as_symbol()?),
                    None => self.value(*arguments.split_off_first()?),
                }
                self.bracketed(["(", ")"], arguments);
            }
            Piece::Successor(slot) => {
                let operands: Values =
                    slot.map(|slot| subject.slot(slot).into()).unwrap_or_default();
                self.successor(subject, &operands)?;
            }
            Piece::Cases(_) => self.cases(subject)?,
            Piece::Successors(_) => {
                let (edges, first) = (subject.op.edges(self.ir), subject.next_successor);
                for (position, edge) in edges.iter().skip(first).enumerate() {
                    self.text(if position > 0 { ", " } else { "" });
                    self.successor(subject, &edge.operands)?;
                }
            }
            Piece::Clauses(slot) => subject.slot(slot).iter().for_each(|&it| self.clause(it)),
            Piece::Mixed(slot, prop) => self.mixed(subject, slot, prop, ["[", "]"])?,
            Piece::ParenMixed(slot, prop, _) => self.mixed(subject, slot, prop, ["(", ")"])?,
            Piece::ParenList(prop, _) => {
                let items = as_written(prop.kind, subject.attrs.get(prop.name)?).as_array()?;
                self.text("(");
                self.list(items, |own, &item| own.speller.element(&mut own.out, item));
                self.text(")");
            }
            Piece::Subscripts(slot, map) => {
                let (map, operands) = (subject.attrs.get(map.name)?.as_map()?, subject.slot(slot));
                (operands.len() == map.num_inputs()).then(|| self.text("["))?;
                self.expressions(&map.results, operands.split_at(map.dims as usize));
                self.text("]");
            }
            Piece::BoundGroups(ref bounds) => self.bound_groups(subject, bounds)?,
            Piece::Affine { slot, map, .. } => {
                self.affine_operands(subject.attrs.get(map.name)?.as_affine()?, subject.slot(slot))?
            }
            Piece::AffineBound { word, slot, map } => {
                self.affine_bound(word, subject.attrs.get(map.name)?, subject.slot(slot))?
            }
            Piece::Region(index) => self.stand_in_for_region(subject, index)?,
            Piece::Regions(first) => {
                for index in first..subject.op.num_regions(self.ir) {
                    self.text(if index > first { ", " } else { "" });
                    self.stand_in_for_region(subject, index)?;
                }
            }
            Piece::Assignments { arguments, operands } => {
                self.assignments(subject.slot(arguments), subject.slot(operands))?
            }
        }
        Some(())
    }

    fn assignments(&mut self, arguments: &[Value], operands: &[Value]) -> Option<()> {
        self.list(arguments.iter().zip(operands), |own, (&argument, &operand)| {
            own.value(argument);
            own.text(" = ");
            own.value(operand);
        });
        (arguments.len() == operands.len()).then_some(())
    }

    fn prop_dict(&mut self, attrs: Dict, props: &[&Prop]) {
        let written =
            |prop: &&Prop| Some((prop.name, as_written(prop.kind, attrs.get(prop.name)?)));
        self.speller.dict(&mut self.out, props.iter().filter_map(written));
    }

    fn affine_operands(&mut self, map: &AffineMap, operands: &[Value]) -> Option<()> {
        let (dims, symbols) = operands.split_at_checked(map.dims as usize)?;
        self.bracketed(["(", ")"], dims);
        if !symbols.is_empty() {
            self.bracketed(["[", "]"], symbols);
        }
        Some(())
    }

    /// Affine expressions between commas, over these dimensions and symbols.
    fn expressions(&mut self, exprs: &[AffineExpr], (dims, symbols): (&[Value], &[Value])) {
        self.list(exprs, |own, expr| {
            let Self { out, names, ir, .. } = own;
            _ = expr.spell(out, &mut |out, leaf| {
                match leaf {
                    AffineKind::Dim(at) => names.write_value(out, ir, dims[at as usize]),
                    AffineKind::Symbol(at) => {
                        out.push_str("symbol(");
                        names.write_value(out, ir, symbols[at as usize]);
                        out.push(')');
                    }
                    _ => {}
                }
                Ok(())
            });
        });
    }

    fn bound_groups(&mut self, subject: &mut Subject, bounds: &BoundGroups) -> Option<()> {
        let (map, first) = (subject.attrs.get(bounds.map.name)?.as_map()?, subject.bound_operands);
        subject.bound_operands += map.num_inputs();
        let operands = subject.slot(bounds.slot).get(first..subject.bound_operands)?;
        let mut results = &map.results[..];
        self.text("(");
        for (position, size) in
            subject.attrs.get(bounds.groups.name)?.as_dense()?.numbers().enumerate()
        {
            let group = results.split_off(..size.as_u64()? as usize)?;
            let [word, open, close] =
                if group.len() == 1 { [""; 3] } else { [bounds.word, "(", ")"] };
            [if position > 0 { ", " } else { "" }, word, open]
                .into_iter()
                .for_each(|text| self.text(text));
            self.expressions(group, operands.split_at(map.dims as usize));
            self.text(close);
        }
        self.text(")");
        results.is_empty().then_some(())
    }

    fn affine_bound(&mut self, word: &str, attr: Attr, operands: &[Value]) -> Option<()> {
        let map = attr.as_map()?;
        match (&map.results[..], operands) {
            ([only], [])
                if (map.dims, map.symbols) == (0, 0)
                    && let Some(bound) = only.as_constant() =>
            {
                self.integer(bound)
            }
            (_, &[only]) if *map == symbol_bound() => self.value(only),
            (results, _) => {
                if results.len() > 1 {
                    self.text(word);
                    self.text(" ");
                }
                self.speller.attr(&mut self.out, attr);
                self.affine_operands(map, operands)?;
            }
        }
        Some(())
    }

    fn bracketed(&mut self, [open, close]: [&str; 2], values: &[Value]) {
        self.text(open);
        self.values(values);
        self.text(close);
    }

    fn integer(&mut self, value: i64) {
        self.text(itoa::Buffer::new().format(value));
    }

    fn prop(&mut self, def: &OpDef, kind: PropKind, value: Attr) -> Option<()> {
        match kind {
            PropKind::Flag(word) => self.text(word),
            PropKind::Int(_) | PropKind::Index => self.text(&value.as_int()?.to_string()),
            PropKind::Word(_) if !matches!(def.shape, Shape::MemRefGlobal(_)) => {
                self.text(value.as_str()?)
            }
            PropKind::SymbolName => write_symbol(&mut self.out, value.as_str()?),
            PropKind::Ints(_) => {
                self.text("[");
                self.list(value.as_ints()?.iter().copied(), Self::integer);
                self.text("]");
            }
            PropKind::Enum { quoted: true, .. } => self.text(&format!("\"{}\"", kind.case(value)?)),
            PropKind::Enum { .. } | PropKind::DialectEnum { .. } => self.text(kind.case(value)?),
            PropKind::DialectFlags { attr, keyword } => {
                let tagged = Attr::new(AttrKind::Tagged(keyword, value.params_of(attr)?.to_vec()));
                self.speller.attr(&mut self.out, tagged);
            }
            PropKind::Bits { cases, keyword } => self.bits(cases, keyword, value.as_i64()?),
            // Its type would be taken for the op's. Only bits in hex need one.
            _ if value.ty() == Some(Type::f64()) => {
                self.text(value.to_string().strip_suffix(" : f64").filter(|it| !it.contains('x'))?)
            }
            _ => self.speller.element(&mut self.out, as_written(kind, value)),
        }
        Some(())
    }

    fn bits(&mut self, cases: &[(&str, i64)], keyword: &str, mut bits: i64) {
        let mut words = Vec::new();
        for &(word, mask) in cases {
            if mask != 0 && bits & mask == mask {
                words.push(word);
                bits &= !mask;
            }
        }
        match keyword {
            _ if words.is_empty() => {}
            "" => self.text(&words.join("|")),
            _ => self.text(&format!("{keyword}<{}>", words.join(", "))),
        }
    }

    fn call_signature(&mut self, subject: &Subject, slot: SlotIndex) -> Option<()> {
        let mut inputs = subject.slot(slot);
        if subject.def.prop("callee").is_some() && subject.attrs.get("callee").is_none() {
            self.ty(inputs.split_off_first()?.ty(self.ir));
            self.text(", ");
        }
        let inputs: Types = inputs.iter().map(|input| input.ty(self.ir)).collect();
        self.text("(");
        self.attributed(&inputs, subject.attrs.get("arg_attrs"), |own, _, ty| own.ty(ty))?;
        self.text(") -> ");
        self.attributed_results(&subject.results, subject.attrs.get("res_attrs"))
    }

    /// Prints each type by `print`, given its position, and then its dictionary in `lists`.
    pub(super) fn attributed(
        &mut self,
        types: &[Type],
        lists: Option<Attr>,
        mut print: impl FnMut(&mut Self, usize, Type),
    ) -> Option<()> {
        let dicts: Vec<Dict> = match lists {
            Some(lists) => {
                lists.as_array()?.iter().map(|list| list.as_dict()).collect::<Option<_>>()?
            }
            None => Vec::new(),
        };
        self.list(types.iter().enumerate(), |own, (position, &ty)| {
            print(own, position, ty);
            own.dict(" ", dicts.get(position).into_iter().flat_map(|dict| dict.iter()));
        });
        (dicts.is_empty() || dicts.len() == types.len()).then_some(())
    }

    pub(super) fn attributed_results(&mut self, types: &[Type], lists: Option<Attr>) -> Option<()> {
        let is_filled = |list: &Attr| list.as_dict().is_none_or(|dict| !dict.is_empty());
        if lists
            .is_none_or(|lists| lists.as_array().is_some_and(|lists| !lists.iter().any(is_filled)))
        {
            self.speller.result_types(&mut self.out, types);
            return Some(());
        }
        self.text("(");
        self.attributed(types, lists, |own, _, ty| own.ty(ty))?;
        self.text(")");
        Some(())
    }

    fn successor(&mut self, subject: &mut Subject, operands: &[Value]) -> Option<()> {
        let index = Some(subject.next_successor)
            .filter(|&index| index < subject.op.num_successors(self.ir))?;
        subject.next_successor += 1;
        self.block_name(subject.op.successor(self.ir, index));
        if !operands.is_empty() {
            self.typed_values(operands);
        }
        Some(())
    }

    /// `(%a, %b : i32, f32)`
    fn typed_values(&mut self, values: &[Value]) {
        self.text("(");
        self.values(values);
        self.text(if values.is_empty() { "" } else { " : " });
        self.types_of(values);
        self.text(")");
    }

    fn bundles(&mut self, subject: &Subject, slot: SlotIndex) -> Option<()> {
        let mut operands = subject.slot(slot);
        if let Some(tags) = subject.attrs.get("op_bundle_tags") {
            let sizes = subject.attrs.get("op_bundle_sizes")?.as_ints()?;
            self.text("[");
            for (position, &tag) in tags.as_array()?.iter().enumerate() {
                self.text(if position > 0 { ", " } else { "" });
                self.speller.attr(&mut self.out, tag);
                self.typed_values(
                    operands.split_off(..usize::try_from(*sizes.get(position)?).ok()?)?,
                );
            }
            self.text("]");
        }
        operands.is_empty().then_some(())
    }

    fn clause(&mut self, value: Value) {
        let is_filter = matches!(value.ty(self.ir).kind(), oxide_ir::TypeKind::Array { .. });
        self.text(if is_filter { "(filter " } else { "(catch " });
        self.value(value);
        self.text(" : ");
        self.ty(value.ty(self.ir));
        self.text(") ");
    }

    fn cases(&mut self, subject: &mut Subject) -> Option<()> {
        let Some(values) = subject.attrs.get("case_values") else { return Some(()) };
        let (values, edges) = (values.as_dense()?, subject.op.edges(self.ir));
        let edges = edges
            .get(subject.next_successor..)
            .filter(|edges| edges.len() as u64 == values.len())?;
        self.trim();
        self.depth += 1;
        for (position, (value, edge)) in values.numbers().zip(edges).enumerate() {
            self.text(if position > 0 { "," } else { "" });
            self.new_line();
            self.text(&format!(
                "{}: ",
                value.as_int().map_or_else(String::new, ToString::to_string)
            ));
            self.successor(subject, &edge.operands);
        }
        self.depth -= 1;
        Some(())
    }

    fn mixed(
        &mut self,
        subject: &Subject,
        slot: SlotIndex,
        prop: &Prop,
        [open, close]: [&str; 2],
    ) -> Option<()> {
        let (entries, operands) = (subject.attrs.get(prop.name)?.as_ints()?, subject.slot(slot));
        let marker = dynamic_marker(prop).1;
        if entries.iter().filter(|&&entry| entry == marker).count() != operands.len() {
            return None;
        }
        let mut operands = operands.iter();
        self.text(open);
        self.list(entries, |own, &entry| {
            match (entry == marker).then(|| operands.next()).flatten() {
                Some(&operand) => own.value(operand),
                None => own.integer(entry),
            }
        });
        self.text(close);
        Some(())
    }
}
