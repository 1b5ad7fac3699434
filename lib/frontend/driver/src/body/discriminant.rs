//! Reads and sets the variant of an enum, or the state of a coroutine.

use rustc_abi::Size;

use super::Translator;
use super::memory::access;
use super::operand::Form;
use super::place::Place;
use crate::text::Value;
use crate::types::{Layout, Tag};

impl<'tcx> Translator<'_, 'tcx> {
    pub(super) fn discriminant(&mut self, place: &Place<'tcx>, result: Layout<'tcx>) -> Value {
        let ty = self.ty(result);
        let Some(tag) = Tag::of(&self.module.types, place.layout) else {
            let only = match place.layout.variants {
                rustc_abi::Variants::Single { index } => {
                    place.layout.ty.discriminant_for_variant(self.tcx, index)
                }
                _ => None,
            };
            return self.ops.constant(only.map_or(0, |discriminant| discriminant.val), &ty);
        };
        if place.layout.ty.is_coroutine() {
            let tag = self.coroutine_tag(place, &tag);
            let state = self.load(&tag, "");
            return self.ops.cast(&state, ty);
        }
        match self.read(place).form {
            Form::Value(value) => self.ops.op("discriminant", &[&value], "", ty),
            Form::Empty | Form::Memory(_) => {
                let address = self.address(place);
                self.ops.op(
                    "load_discriminant",
                    &[&address],
                    &access(place.layout, place.align, ""),
                    ty,
                )
            }
        }
    }

    pub(super) fn set_discriminant(&mut self, place: &Place<'tcx>, variant: usize) {
        let Some(tag) = Tag::of(&self.module.types, place.layout) else { return };
        if place.layout.ty.is_coroutine() {
            let (state, tag) =
                (self.ops.constant(variant as u128, &tag.ty()), self.coroutine_tag(place, &tag));
            return self.write(&tag, &Form::Value(state).typed(tag.layout));
        }
        let properties = access(place.layout, place.align, &format!("variant = {variant}"));
        let address = self.address(place);
        self.ops.effect("set_discriminant", &[&address], &properties);
    }

    fn coroutine_tag(&mut self, place: &Place<'tcx>, tag: &Tag) -> Place<'tcx> {
        let types = &self.tcx.types;
        let ty = match tag.width {
            8 => types.u8,
            16 => types.u16,
            _ => types.u32,
        };
        self.bytes_into(place, Size::from_bytes(tag.offset), self.module.types.layout(ty))
    }
}
