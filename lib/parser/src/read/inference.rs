//! Works out what a matched format leaves unwritten: types, segment sizes and a switch's case values.

use super::matcher::{Matcher, Operand};
use super::plans::Plan;
use super::{Fault, Read};
use oxide_ir::{
    Arity, Attr, CASE_SEGMENTS, Count, Dense, Dict, Known, OpDef, Rule, SEGMENTS, Type, Types,
};
use smallvec::SmallVec;

impl Matcher<'_, '_> {
    pub(crate) fn into_plan(mut self, at: usize) -> Read<Plan> {
        let def = self.def;
        self.operands.sort_by_key(|operand| operand.slot);
        if def.has_segments() {
            let sizes = (0..def.operands.len()).map(|slot| self.count(slot) as i64);
            self.attrs.push((SEGMENTS, Attr::int_array(Type::i32(), sizes)));
        }
        if matches!(def.successors, Count::AtLeast(_)) {
            self.attrs.insert(0, (CASE_SEGMENTS, Attr::int_array(Type::i32(), [])));
        }
        let attrs: Dict = self.attrs.iter().copied().chain(self.cases_attr(at)?).collect();
        let mut slots = self.written_types();
        infer_types(def, attrs, &mut slots);
        let typed =
            |operand: &Operand| (operand.item, operand.ty.or(slots[operand.slot].first().copied()));
        let operands = self.operands.iter().map(typed).collect();
        let results = self.result_types(&slots[def.operands.len()..], at)?;
        Ok(Plan { operands, results, attrs, successors: self.successors })
    }

    fn written_types(&self) -> SmallVec<[Types; 6]> {
        let first_result = self.def.operands.len();
        let mut slots: SmallVec<[Types; 6]> = self.def.slots().map(|_| Types::new()).collect();
        for operand in &self.operands {
            slots[operand.slot].extend(operand.ty);
        }
        for (position, &(slot, ty)) in self.results.iter().enumerate() {
            let in_order = (first_result + position).min(slots.len().saturating_sub(1));
            if let Some(types) =
                slots.get_mut(slot.unwrap_or(in_order)).filter(|_| !self.def.results.is_empty())
            {
                types.push(ty);
            }
        }
        slots
    }

    fn result_types(&self, slots: &[Types], at: usize) -> Read<Types> {
        if self.results.iter().any(|result| result.0.is_none()) {
            return Ok(self.results.iter().map(|result| result.1).collect());
        }
        let mut types = Types::new();
        for (position, (slot, known)) in
            (self.def.operands.len()..).zip(self.def.results.iter().zip(slots))
        {
            if slot.arity == Arity::One && known.is_empty() {
                let rule = "can have no type with these operands and attributes";
                return Err(Fault::of_op(self.def, at, format!("result '{}' {rule}", slot.name)));
            }
            if slot.arity == Arity::One
                || self.results.iter().any(|result| result.0 == Some(position))
            {
                types.extend_from_slice(known);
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
fn infer_types(def: &OpDef, attrs: Dict, slots: &mut [Types]) {
    let mut has_learnt = true;
    while std::mem::take(&mut has_learnt) {
        for (position, slot) in def.slots().enumerate() {
            let same_as = |name: &str| def.slots().position(|other| other.name == name);
            let (target, ty) = match (slots[position].first(), slot.rule) {
                (_, Rule::Meets(_)) => continue,
                (Some(&ty), Rule::Same(other)) => (same_as(other).unwrap_or(position), Some(ty)),
                (Some(_), _) => continue,
                (None, _) => {
                    let view: SmallVec<[&[Type]; 8]> =
                        slots.iter().map(|types| &types[..]).collect();
                    (position, Known::new(def, attrs, &view).infer(slot))
                }
            };
            if let Some(ty) = ty.filter(|_| slots[target].is_empty()) {
                slots[target].push(ty);
                has_learnt = true;
            }
        }
    }
}
