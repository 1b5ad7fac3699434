//! Sizes, alignments and offsets, as LLVM has them on every target of Oxide's: pointers take 8
//! bytes, and numbers are aligned to their size up to 16.

use super::types::{fields, lanes};
use super::{Index, element_type, indices, integer_constant};
use oxide_ir::{Attr, Ir, Op, Type, TypeKind};
use rustc_hash::FxHashMap;
use std::cell::RefCell;
use std::rc::Rc;

/// The bytes from one element of an array to the next; `None` for a type without a size.
pub fn size_of(ty: Type) -> Option<u64> {
    Some(layout(ty)?.size)
}

pub fn align_of(ty: Type) -> Option<u64> {
    Some(layout(ty)?.align)
}

/// The offset and type of a struct's field, or of an element at any index of an array or vector.
pub fn member_at(ty: Type, index: i64) -> Option<(i64, Type)> {
    let Some(fields) = fields(ty) else {
        let element = ty.element()?;
        return Some((i64::try_from(size_of(element)?).ok()?.checked_mul(index)?, element));
    };
    let index = usize::try_from(index).ok()?;
    Some((i64::try_from(*layout(ty)?.offsets?.get(index)?).ok()?, fields[index]))
}

/// The bytes that an `llvm.getelementptr` adds, if its indices are constants.
pub fn constant_offset(ir: &Ir, gep: Op) -> Option<i64> {
    let start = (0i64, Type::array(0, element_type(ir, gep)?));
    let end = indices(ir, gep).into_iter().try_fold(start, |(offset, ty), index| {
        let index = match index {
            Index::Constant(index) => index.into(),
            Index::Value(value) => integer_constant(ir, value)?.as_i64()?,
        };
        let (step, member) = member_at(ty, index)?;
        Some((offset.checked_add(step)?, member))
    });
    Some(end?.0)
}

/// Whether these sizes are those of the module around `op`, which may have been made for another
/// target, such as a 32-bit one.
pub(super) fn applies_to(ir: &Ir, op: Op) -> bool {
    const NEEDED: [&str; 2] = ["i64:64", "i128:128"];
    #[rustfmt::skip]
    const HARMLESS: &[&str] = &[
        "e", "p:64:64", "p6:32:32", "p270:32:32", "p271:32:32", "p272:64:64",
        "i8:8:32", "i16:16:32", "i256:256", "f80:128", "v16:16", "v32:32",
    ];
    let stated = op.ancestors(ir).find_map(|module| module.attr(ir, "llvm.data_layout"));
    let Some(text) = stated.and_then(Attr::as_str).filter(|text| !text.is_empty()) else {
        return true;
    };
    // Mangling, native widths, and the alignments of the stack and of functions set no type's size.
    let mut specs = text.split('-').filter(|spec| !spec.starts_with(['m', 'n', 'S', 'F']));
    NEEDED.iter().all(|needed| specs.clone().any(|spec| spec == *needed))
        && specs.all(|spec| NEEDED.contains(&spec) || HARMLESS.contains(&spec))
}

#[derive(Clone)]
struct Layout {
    size: u64,
    align: u64,
    offsets: Option<Rc<[u64]>>,
}

thread_local! {
    /// Structs share parts, so measuring each part anew can take exponential time.
    static STRUCTS: RefCell<FxHashMap<Type, Option<Layout>>> = RefCell::default();
}

fn layout(ty: Type) -> Option<Layout> {
    let bits = |ty: Type| if ty.is_pointer() { Some(64) } else { ty.bit_width().map(u64::from) };
    let (size, align) = match ty.kind() {
        TypeKind::Struct(body) => {
            if let Some(known) = STRUCTS.with_borrow(|known| known.get(&ty).cloned()) {
                return known;
            }
            let layout = struct_layout(body.fields.as_deref()?, body.packed);
            STRUCTS.with_borrow_mut(|known| known.insert(ty, layout.clone()));
            return layout;
        }
        TypeKind::Array { len, element } => {
            let element = layout(*element)?;
            (element.size.checked_mul(*len)?, element.align)
        }
        TypeKind::Vector { element, .. } => {
            let size = bits(*element)?.checked_mul(lanes(ty)?.unsigned_abs())?.div_ceil(8);
            (size, size.checked_next_power_of_two()?)
        }
        _ => {
            let size = bits(ty)?.div_ceil(8);
            (size, size.next_power_of_two().min(16))
        }
    };
    Some(Layout { size: size.checked_next_multiple_of(align)?, align, offsets: None })
}

fn struct_layout(fields: &[Type], packed: bool) -> Option<Layout> {
    let (mut size, mut align, mut offsets) = (0u64, 1, Vec::new());
    for &field in fields {
        let field = layout(field)?;
        let field_align = if packed { 1 } else { field.align };
        let offset = size.checked_next_multiple_of(field_align)?;
        offsets.push(offset);
        (size, align) = (offset.checked_add(field.size)?, align.max(field_align));
    }
    Some(Layout {
        size: size.checked_next_multiple_of(align)?,
        align,
        offsets: Some(offsets.into()),
    })
}
