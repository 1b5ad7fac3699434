//! Constants. A small one is taken apart into scalars, which passes can fold; any other is read
//! from a global.

use rustc_abi::{VariantIdx, Variants};
use rustc_middle::ty;
use rustc_public::mir::alloc::{AllocId, GlobalAlloc};
use rustc_public::ty::{Allocation, ConstantKind, MirConst};

use super::Translator;
use super::operand::{Form, Operand};
use super::place::Place;
use crate::globals::read_bits;
use crate::text::{self, Type, Value, quote};
use crate::types::{Layout, Tag};

/// If a constant is one byte repeated, that byte: none where nothing in it is initialised.
pub fn repeated_byte(constant: &MirConst) -> Option<Option<u8>> {
    let ConstantKind::Allocated(memory) = constant.kind() else { return None };
    let mut bytes = memory.bytes.iter().flatten();
    let first = bytes.next().copied();
    (memory.provenance.ptrs.is_empty() && bytes.all(|&byte| Some(byte) == first)).then_some(first)
}

fn provenance_at(memory: &Allocation, offset: usize) -> Option<AllocId> {
    let mut pointers = memory.provenance.ptrs.iter();
    pointers.find(|(start, _)| *start == offset).map(|(_, provenance)| provenance.0)
}

/// The text of a `&str` that covers all of its memory.
fn string_at(memory: &Allocation, offset: usize) -> Option<String> {
    let GlobalAlloc::Memory(text) = provenance_at(memory, offset)?.into() else { return None };
    let whole = (text.bytes.len() as u128) << 64;
    (read_bits(memory, offset, 16)? == whole)
        .then(|| String::from_utf8(text.raw_bytes().ok()?).ok())?
}

impl<'tcx> Translator<'_, 'tcx> {
    pub(super) fn constant(&mut self, constant: &MirConst) -> Operand<'tcx> {
        let layout = self.layout(constant.ty());
        // A constant that has a size but no memory failed to evaluate, and rustc has said so.
        let ConstantKind::Allocated(memory) = constant.kind() else { return self.undef(layout) };
        if !self.module.types.stays_in_memory(layout)
            && let Some(operand) = self.decode(memory, 0, layout)
        {
            return operand;
        }
        let memory = Allocation { align: layout.align.bytes(), ..memory.clone() };
        let (symbol, ty) = (self.module.constant_global(memory), self.ty(layout));
        let address = self.address_of(&symbol, text::pointer(&ty, true));
        self.read(&Place::at(address, layout))
    }

    /// The value at `offset`, unless it holds a union with data, whose type cannot be told.
    fn decode(
        &mut self,
        memory: &Allocation,
        offset: usize,
        layout: Layout<'tcx>,
    ) -> Option<Operand<'tcx>> {
        let size = layout.size.bytes_usize();
        if memory.bytes[offset..offset + size].iter().all(Option::is_none) {
            return Some(self.undef(layout));
        }
        let ty = self.ty(layout);
        let value = match *layout.ty.kind() {
            _ if layout.ty.is_primitive() => {
                self.ops.constant(read_bits(memory, offset, size)?, &ty)
            }
            ty::Pat(base, _) => {
                self.decode(memory, offset, self.module.types.layout(base))?.value().clone()
            }
            _ if layout.ty.is_any_ptr() && size == 8 => self.decode_pointer(memory, offset, ty)?,
            ty::Ref(_, pointee, _) | ty::RawPtr(pointee, _) => {
                if pointee.is_str()
                    && !layout.ty.is_mutable_ptr()
                    && let Some(text) = string_at(memory, offset)
                {
                    return Some(Form::Value(self.string(&text)).typed(layout));
                }
                let thin =
                    text::pointer(&self.module.types.pointee(pointee), layout.ty.is_mutable_ptr());
                let address = self.decode_pointer(memory, offset, thin)?;
                let metadata = match provenance_at(memory, offset + 8) {
                    Some(vtable) => {
                        self.pointer_into(vtable, 0, super::unsized_value::VTABLE.into())
                    }
                    None => self.ops.constant(read_bits(memory, offset + 8, 8)?, "ui64"),
                };
                return Some(self.join_pointer("cast", &address, Some(&metadata), layout));
            }
            _ if layout.ty.is_union() => return None,
            _ => return self.decode_aggregate(memory, offset, layout),
        };
        Some(Form::Value(value).typed(layout))
    }

    fn decode_aggregate(
        &mut self,
        memory: &Allocation,
        offset: usize,
        layout: Layout<'tcx>,
    ) -> Option<Operand<'tcx>> {
        let (mut record, mut variant) = (layout, 0);
        if layout.ty.is_enum() {
            variant = self.decode_variant(memory, offset, layout)?;
            record = self.module.types.variant(layout, variant);
        }
        let mut fields = Vec::new();
        for (index, field) in self.module.types.sized_fields(record) {
            fields.push(self.decode(
                memory,
                offset + record.fields.offset(index).bytes_usize(),
                field,
            )?);
        }
        Some(self.construct(layout, variant, &fields))
    }

    fn decode_variant(
        &self,
        memory: &Allocation,
        offset: usize,
        layout: Layout<'tcx>,
    ) -> Option<usize> {
        if let Variants::Single { index } = layout.variants {
            return Some(index.as_usize());
        }
        let tag = Tag::of(&self.module.types, layout)?;
        let at = offset + tag.offset as usize;
        // A pointer into memory is no niche, whatever its offset.
        let stored = Some(read_bits(memory, at, tag.width as usize / 8)?)
            .filter(|_| provenance_at(memory, at).is_none());
        let variants = layout.ty.ty_adt_def()?.discriminants(self.tcx);
        let inhabited = |index: VariantIdx| {
            !self.module.types.variant(layout, index.as_usize()).is_uninhabited()
        };
        let tags: Vec<_> = variants
            .filter(|&(index, _)| inhabited(index))
            .map(|(index, discriminant)| {
                (index.as_usize(), tag.value(index.as_usize(), discriminant.val))
            })
            .collect();
        let with_tag =
            |wanted| tags.iter().find(|&&(_, tag)| tag == wanted).map(|&(index, _)| index);
        with_tag(stored).or_else(|| with_tag(None))
    }

    fn decode_pointer(&mut self, memory: &Allocation, offset: usize, ty: Type) -> Option<Value> {
        let bits = read_bits(memory, offset, 8)? as u64;
        Some(match provenance_at(memory, offset) {
            Some(target) => self.pointer_into(target, bits, ty),
            None => self.bare_pointer(bits, ty),
        })
    }

    fn bare_pointer(&mut self, address: u64, ty: Type) -> Value {
        let address = self.ops.usize(address);
        self.ops.cast(&address, ty)
    }

    /// A pointer `offset` bytes into a function, a static or a constant's memory.
    pub(super) fn pointer_into(&mut self, id: AllocId, offset: u64, ty: Type) -> Value {
        let Some(target) = self.module.target(id) else { return self.bare_pointer(offset, ty) };
        let own =
            if target.is_shared { "!mir.ptr<ui8, mut, addrspace = 3>".into() } else { ty.clone() };
        let start = self.address_of(&target.symbol, own);
        if offset == 0 {
            return self.ops.cast(&start, ty);
        }
        let offset = self.ops.usize(offset);
        self.ops.byte_offset(&start, &offset, "wrapping", ty)
    }

    pub(super) fn address_of(&mut self, symbol: &str, ty: Type) -> Value {
        self.ops.op("address_of", &[], &format!("symbol = @{}", quote(symbol)), ty)
    }

    pub(super) fn string(&mut self, text: &str) -> Value {
        self.ops.op("string", &[], &format!("value = {}", quote(text)), "!mir.slice<ui8>")
    }
}
