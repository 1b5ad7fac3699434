//! Works out what a matched format leaves unwritten: types, segment sizes and a switch's case values.

use super::matcher::Matcher;
use super::plans::{Extent, Plan};
use super::{Fault, Read};
use crate::format::{Format, counted_arguments};
use oxide_ir::{Arity, Attr, Count, Dense, Dict, Known, Rule, SEGMENTS, Type, Types};
use smallvec::SmallVec;

impl Matcher<'_, '_> {
    pub(crate) fn into_plan(mut self, at: usize) -> Read<Plan> {
        let def = self.format.layout;
        self.operands.sort_by_key(|operand| operand.slot);
        if def.has_segments() {
            let sizes = (0..def.operands.len()).map(|slot| self.count(slot) as i64);
            self.attrs.push((SEGMENTS, Attr::int_array(Type::i32(), sizes)));
        } else if let [first, second] = def.operands
            && (first.arity, second.arity) == (Arity::Many, Arity::Many)
            && self.count(0) != self.count(1)
        {
            let rule = format!("needs as many '{}' as '{}'", first.name, second.name);
            return Err(Fault::of_op(self.def, at, rule));
        }
        if matches!(def.successors, Count::AtLeast(_)) {
            self.attrs.insert(0, (def.edge_segments(), Attr::int_array(Type::i32(), [])));
        }
        for (slot, name) in counted_arguments(def).filter(|_| self.format.names_arguments) {
            self.attrs.push((name, Attr::i64(self.count(slot) as i64)));
        }
        let attrs: Dict = self.attrs.iter().copied().chain(self.cases_attr(at)?).collect();
        let mut slots = self.written_types();
        infer_types(&self.format, attrs, &mut slots, |slot| self.count(slot));
        let (mut operands, mut arguments) = (Vec::new(), Vec::new());
        for values in self.operands.chunk_by(|first, second| first.slot == second.slot) {
            let slot = values[0].slot;
            let (types, is_alike) = (&slots[slot], self.format.is_alike(slot));
            if is_alike && !types.is_empty() && types.len() != values.len() {
                let rule = format!("has {} values here, but {} types", values.len(), types.len());
                return Err(Fault::of_op(self.def, self.cursor.name_at(values[0].item).at, rule));
            }
            for (nth, value) in values.iter().enumerate() {
                let ty = value.ty.or(types.get(if is_alike { nth } else { 0 }).copied());
                match ty {
                    _ if slot < def.operands.len() => operands.push((value.item, ty)),
                    Some(ty) => arguments.push((value.item, ty)),
                    None => {
                        let name = self.cursor.name_at(value.item);
                        let rule = format!("gives '{}' no type before its region", name.text);
                        return Err(Fault::of_op(self.def, name.at, rule));
                    }
                }
            }
        }
        let results = match self.extent {
            Extent::Header => Types::new(),
            Extent::Whole => self.result_types(&slots[def.operands.len()..], at)?,
        };
        let (successors, regions) = (self.successors, self.regions);
        Ok(Plan { operands, results, attrs, successors, arguments, regions })
    }

    fn written_types(&self) -> SmallVec<[Types; 6]> {
        let def = self.format.layout;
        let first_result = def.operands.len();
        let mut slots: SmallVec<[Types; 6]> = def.slots().map(|_| Types::new()).collect();
        for operand in &self.operands {
            slots[operand.slot].extend(operand.ty);
        }
        for (position, &(slot, ty)) in self.results.iter().enumerate() {
            if let Some(last) = def.results.len().checked_sub(1) {
                slots[slot.unwrap_or(first_result + position.min(last))].push(ty);
            }
        }
        slots
    }

    fn result_types(&self, slots: &[Types], at: usize) -> Read<Types> {
        if self.results.iter().any(|result| result.0.is_none()) {
            return Ok(self.results.iter().map(|result| result.1).collect());
        }
        let (def, mut types) = (self.format.layout, Types::new());
        for (position, (slot, known)) in (def.operands.len()..).zip(def.results.iter().zip(slots)) {
            if slot.arity == Arity::One && known.is_empty() {
                let rule = "can have no type with these operands and attributes";
                return Err(Fault::of_op(self.def, at, format!("result '{}' {rule}", slot.name)));
            }
            if slot.arity == Arity::One
                || self.format.is_alike(position)
                || self.results.iter().any(|result| result.0 == Some(position))
            {
                types.extend_from_slice(known);
            } else if let (Rule::Fixed(ty), Some(per)) = (slot.rule, slot.per) {
                let counted = def.operands.iter().position(|other| other.name == per);
                types.extend(std::iter::repeat_n(ty(), counted.map_or(0, |it| self.count(it))));
            }
        }
        Ok(types)
    }

    fn cases_attr(&self, at: usize) -> Read<Option<(&'static str, Attr)>> {
        let flag = self.operands.first().and_then(|flag| flag.ty);
        let Some(flag) = flag.filter(|_| !self.case_values.is_empty()) else { return Ok(None) };
        let numbers = self.case_values.iter().map(|&(at, number)| match number.big(at)? {
            // MLIR prints cases as unsigned and reads them as signed, so both must be taken.
            value if value.bits() <= flag.bit_width().unwrap_or(0).into() => {
                Ok(Attr::int(flag, value))
            }
            _ => Err(Fault::new(at, format!("case value out of range for '{flag}'"))),
        });
        let numbers = numbers.collect::<Read<Vec<Attr>>>()?;
        let dense = Dense::from_numbers(Type::vector([numbers.len() as i64], flag), numbers);
        Ok(Some(("case_values", dense.map_err(|message| Fault::new(at, message))?.into())))
    }
}

/// Gives each slot without a written type the one that the rules imply, in either direction.
fn infer_types(format: &Format, attrs: Dict, slots: &mut [Types], count: impl Fn(usize) -> usize) {
    for &(slot, ty) in &format.default_types {
        if slots[slot].is_empty() {
            slots[slot].extend(std::iter::repeat_n(ty, count(slot)));
        }
    }
    let (def, mut has_learnt) = (format.layout, true);
    while std::mem::take(&mut has_learnt) {
        for (from, to) in format.alike.iter().flat_map(|&(a, b)| [(a, b), (b, a)]) {
            if slots[to].is_empty() && !slots[from].is_empty() {
                (slots[to], has_learnt) = (slots[from].clone(), true);
            }
        }
        for (position, slot) in def.slots().enumerate() {
            let same_as = |name: &str| def.slots().position(|other| other.name == name);
            let (target, ty) = match (slots[position].first(), slot.rule) {
                (_, Rule::Meets(_) | Rule::Like(_)) => continue,
                (Some(&ty), Rule::Same(other)) => (same_as(other).unwrap_or(position), Some(ty)),
                (Some(_), _) => continue,
                (None, _) => {
                    let view: SmallVec<[&[Type]; 8]> =
                        slots.iter().map(|types| &types[..]).collect();
                    (position, Known::new(def, attrs, &view).infer(slot))
                }
            };
            if let Some(ty) = ty.filter(|_| slots[target].is_empty()) {
                // A slot that is paired with another needs a type for each value.
                let is_paired = format.is_alike(target) && !def.is_result_slot(target);
                let len = if is_paired { count(target) } else { 1 };
                slots[target].extend(std::iter::repeat_n(ty, len));
                has_learnt |= len > 0;
            }
        }
    }
}
