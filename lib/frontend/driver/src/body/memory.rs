//! Reads, writes and copies what is in places.

use rustc_abi::Align;

use super::Translator;
use super::operand::{Form, Operand};
use super::place::Place;
use crate::text::Value;
use crate::types::Layout;

impl<'tcx> Translator<'_, 'tcx> {
    pub(super) fn read(&mut self, place: &Place<'tcx>) -> Operand<'tcx> {
        let form = if place.layout.is_zst() {
            Form::Empty
        } else if self.module.types.stays_in_memory(place.layout) {
            Form::Memory(place.clone())
        } else {
            Form::Value(self.extract_deferred(place).unwrap_or_else(|| self.load(place, "")))
        };
        form.typed(place.layout)
    }

    pub(super) fn load(&mut self, place: &Place<'tcx>, flags: &str) -> Value {
        let (address, ty) = (self.address(place), self.ty(place.layout));
        self.ops.op("load", &[&address], &access(place.layout, place.align, flags), ty)
    }

    pub(super) fn write(&mut self, place: &Place<'tcx>, operand: &Operand<'tcx>) {
        self.write_with(place, operand, "");
    }

    pub(super) fn write_with(&mut self, place: &Place<'tcx>, operand: &Operand<'tcx>, flags: &str) {
        match &operand.form {
            Form::Empty => {}
            Form::Value(value) => {
                let address = self.address(place);
                self.ops.effect(
                    "store",
                    &[value, &address],
                    &access(place.layout, place.align, flags),
                );
            }
            Form::Memory(source) => {
                let one = self.ops.usize(1);
                self.copy(source, place, &one, flags);
            }
        }
    }

    /// Copies `count` values that begin at one place to another.
    pub(super) fn copy(
        &mut self,
        from: &Place<'tcx>,
        to: &Place<'tcx>,
        count: &Value,
        flags: &str,
    ) {
        let properties = access(to.layout, from.align.min(to.align), flags);
        let (from, to) = (self.address(from), self.address(to));
        self.ops.effect("copy", &[&from, &to, count], &properties);
    }

    pub(super) fn copy_elements(
        &mut self,
        from: &Operand<'tcx>,
        to: &Operand<'tcx>,
        count: &Value,
        flags: &str,
    ) {
        let (from, to) = (self.dereference(from), self.dereference(to));
        self.copy(&from, &to, count, flags);
    }

    /// Sets every byte of `count` values that begin at the place.
    pub(super) fn fill(&mut self, place: &Place<'tcx>, byte: &Value, count: &Value, flags: &str) {
        let address = self.address(place);
        self.ops.effect(
            "fill",
            &[byte, &address, count],
            &access(place.layout, place.align, flags),
        );
    }

    /// The operand in memory: where it is already, or in a new slot.
    pub(super) fn spill(&mut self, operand: &Operand<'tcx>) -> Place<'tcx> {
        match &operand.form {
            Form::Memory(place) => place.clone(),
            Form::Empty | Form::Value(_) => self.spill_copy(operand),
        }
    }

    pub(super) fn spill_copy(&mut self, operand: &Operand<'tcx>) -> Place<'tcx> {
        let slot = self.temporary(operand.layout);
        self.write(&slot, operand);
        slot
    }
}

/// The properties of a memory access: `flags`, and the alignment if it is not the type's own.
pub fn access(layout: Layout<'_>, align: Align, flags: &str) -> String {
    match (align == layout.align.abi, flags) {
        (true, _) => flags.to_owned(),
        (false, "") => format!("align = {}", align.bytes()),
        (false, _) => format!("{flags}, align = {}", align.bytes()),
    }
}
