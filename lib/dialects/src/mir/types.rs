//! The dialect's types, and the layout that each one's parameters state.

use super::layout::{Enum, Field, Form, Layout, Pointer, Variant, unsigned};
use super::params::{Checked, Params, put_in_order};
use oxide_ir::{Attr, ParamDef, Type, ensure};
use rustc_hash::FxHashSet;

/// No object is larger in Rust, and sums of such sizes cannot overflow.
pub(super) const LARGEST_SIZE: u64 = 1 << 61;
pub(super) const LARGEST_ALIGN: u64 = 1 << 29;

macro_rules! sized {
    ($name:literal, $summary:literal) => {
        &ParamDef::new($name, $summary, |params| {
            layout($name, params)?;
            put_in_order(params);
            Ok(())
        })
    };
}

pub(super) static TYPES: &[&ParamDef] = &[
    sized!(
        "mir.ptr",
        "A reference or a raw pointer to a sized type: `<T[, mut][, addrspace = N]>`."
    ),
    sized!("mir.slice", "An address and a length, as `&[T]` and `&str` are: `<T[, mut]>`."),
    sized!("mir.dyn", "An address and a vtable, as `&dyn Trait` is: `<T[, mut]>`."),
    sized!("mir.array", "An array: `<T, length>`."),
    sized!("mir.tuple", "A tuple: `<[fields][, offsets = […], size = N, align = N]>`."),
    sized!("mir.struct", "A struct or a closure: a name, then as a tuple."),
    sized!("mir.union", "A union: `<\"Name\", [fields][, size = N, align = N]>`."),
    sized!(
        "mir.enum",
        "An enum: `<\"Name\", [variants][, tag = T, tag_offset = N], size = N, align = N>`."
    ),
    &ParamDef::new(
        "mir.variant",
        "One of an enum's variants: `<\"Name\"[, [fields], offsets = […]][, discriminant = N][, tag = N][, uninhabited]>`.",
        |params| {
            variant(params, 0)?;
            put_in_order(params);
            Ok(())
        },
    ),
    &ParamDef::new(
        "mir.opaque",
        "What a pointer points at, when that is not spelt out: `<\"Name\">`.",
        |params| {
            let mut params = Params::new(params, &[])?;
            params.name()?;
            params.end()
        },
    ),
];

fn sized(ty: Type) -> Checked<&'static Layout> {
    Layout::of(ty).ok_or_else(|| format!("'{ty}' is not a Rust type with a size"))
}

fn are_disjoint(fields: impl IntoIterator<Item = Field>) -> bool {
    let mut fields: Vec<Field> = fields.into_iter().filter(|field| field.size() > 0).collect();
    fields.sort_by_key(|field| field.offset);
    fields.windows(2).all(|pair| pair[0].end() <= pair[1].offset)
}

/// The layout of `!name<params>`.
pub(super) fn layout(name: &str, params: &[Attr]) -> Checked<Layout> {
    let keys: &[&str] = match name {
        "mir.ptr" => &["mut", "addrspace"],
        "mir.slice" | "mir.dyn" => &["mut"],
        "mir.array" => &[],
        "mir.tuple" | "mir.struct" => &["offsets", "size", "align"],
        "mir.union" => &["size", "align"],
        "mir.enum" => &["tag", "tag_offset", "size", "align"],
        _ => return Err(format!("'{name}' has no size")),
    };
    let mut params = Params::new(params, keys)?;
    if matches!(name, "mir.struct" | "mir.union" | "mir.enum") {
        params.name()?;
    }
    let layout = match name {
        "mir.ptr" => Layout { size: 8, align: 8, form: Form::Pointer(pointer(&mut params)?) },
        "mir.slice" => wide_pointer(&mut params, unsigned(64))?,
        "mir.dyn" => {
            wide_pointer(&mut params, Pointer { mutable: false, ..Pointer::to(unsigned(64)) }.ty())?
        }
        "mir.array" => array(&mut params)?,
        "mir.union" => union(&mut params)?,
        "mir.enum" => enumeration(&mut params)?,
        _ => record(&mut params)?,
    };
    params.end()?;
    Ok(layout)
}

fn pointer(params: &mut Params) -> Checked<Pointer> {
    let pointee = params.next("the type pointed at", Attr::as_type)?;
    if pointee.params_of("mir.opaque").is_none() {
        sized(pointee)?;
    }
    let space = number(params, "addrspace")?.unwrap_or(0);
    ensure!(space < 1 << 24, "'addrspace' must be below 2^24");
    Ok(Pointer { pointee, mutable: params.has("mut"), space: space as u32 })
}

fn wide_pointer(params: &mut Params, metadata: Type) -> Checked<Layout> {
    let fields =
        vec![Field { offset: 0, ty: pointer(params)?.ty() }, Field { offset: 8, ty: metadata }];
    Ok(Layout { size: 16, align: 8, form: Form::Record(fields) })
}

fn array(params: &mut Params) -> Checked<Layout> {
    let element = params.next("the element's type", Attr::as_type)?;
    let length = params.next("a length", |length| u64::try_from(length.as_int()?).ok())?;
    let each = sized(element)?;
    let size = each.size.checked_mul(length).filter(|&size| size <= LARGEST_SIZE);
    let size = size.ok_or("the type is too large")?;
    Ok(Layout { size, align: each.align, form: Form::Array { element, length } })
}

fn record(params: &mut Params) -> Checked<Layout> {
    let types = params.types()?;
    let fields = place_fields(params, &types)?;
    ensure!(are_disjoint(fields.iter().copied()), "two fields overlap");
    layout_around(params, &fields.clone(), Form::Record(fields))
}

fn union(params: &mut Params) -> Checked<Layout> {
    let fields = params.types()?.into_iter().map(|ty| sized(ty).map(|_| Field { offset: 0, ty }));
    let fields = fields.collect::<Checked<Vec<_>>>()?;
    layout_around(params, &fields.clone(), Form::Union(fields))
}

fn variant(params: &[Attr], index: usize) -> Checked<Variant> {
    let mut params = Params::new(params, &["offsets", "discriminant", "tag", "uninhabited"])?;
    params.name()?;
    let types = if params.is_at_end() { Vec::new() } else { params.types()? };
    params.end()?;
    let integer = |key| params.get(key, "an integer", |value| value.as_int().cloned());
    Ok(Variant {
        fields: place_fields(&params, &types)?,
        discriminant: integer("discriminant")?.unwrap_or(index.into()),
        tag: integer("tag")?,
        is_inhabited: !params.has("uninhabited"),
    })
}

fn enumeration(params: &mut Params) -> Checked<Layout> {
    let tag = params.get("tag", "an integer type", |tag| {
        tag.as_type().filter(|&ty| ty.int_width() > Some(1) && Layout::of(ty).is_some())
    })?;
    let offset = number(params, "tag_offset")?.unwrap_or(0);
    let tag = tag.map(|ty| Field { offset, ty });

    let (mut variants, mut tags, mut parts) =
        (Vec::new(), FxHashSet::default(), Vec::from_iter(tag));
    for (index, ty) in params.types()?.into_iter().enumerate() {
        let own = ty.params_of("mir.variant").ok_or_else(|| format!("'{ty}' is not a variant"))?;
        let variant = variant(own, index)?;
        if let Some(value) = &variant.tag {
            let fits =
                tag.is_some_and(|tag| Attr::int(tag.ty, value.clone()).as_int() == Some(value));
            ensure!(fits, "the tag of variant {index} does not fit the enum's 'tag' type");
        }
        ensure!(
            !variant.is_inhabited || tags.insert(variant.tag.clone()),
            "variant {index} cannot be told from an earlier one by its tag"
        );
        let own_tag = tag.filter(|_| variant.tag.is_some());
        ensure!(
            are_disjoint(variant.fields.iter().copied().chain(own_tag)),
            "a field of variant {index} overlaps another, or the tag"
        );
        parts.extend(&variant.fields);
        variants.push(variant);
    }
    layout_around(params, &parts, Form::Enum(Enum { variants, tag }))
}

fn number(params: &Params, key: &str) -> Checked<Option<u64>> {
    params.get(key, "a number from 0 to 2^61", count)
}

/// The fields at their `offsets`, or without those, where C would put them.
fn place_fields(params: &Params, types: &[Type]) -> Checked<Vec<Field>> {
    let read = |list: Attr| list.as_array()?.iter().copied().map(count).collect::<Option<Vec<_>>>();
    let offsets = params.get("offsets", "a list of numbers", read)?;
    ensure!(
        offsets.as_ref().is_none_or(|all| all.len() == types.len()),
        "expected one offset for each field"
    );
    let (mut fields, mut end) = (Vec::new(), 0u64);
    for (index, &ty) in types.iter().enumerate() {
        let layout = sized(ty)?;
        let offset = offsets.as_ref().map_or(end.next_multiple_of(layout.align), |all| all[index]);
        end = offset + layout.size;
        ensure!(end <= LARGEST_SIZE, "the type is too large");
        fields.push(Field { offset, ty });
    }
    Ok(fields)
}

/// A layout of the stated `size` and `align`, or of the least that hold these parts.
fn layout_around(params: &Params, parts: &[Field], form: Form) -> Checked<Layout> {
    let aligns = parts.iter().filter_map(|part| Some(Layout::of(part.ty)?.align));
    let align = number(params, "align")?.or(aligns.max()).unwrap_or(1);
    ensure!(
        align.is_power_of_two() && align <= LARGEST_ALIGN,
        "'align' must be a power of two up to 2^29"
    );
    let end = parts.iter().map(|part| part.end()).max().unwrap_or(0);
    let size = number(params, "size")?.unwrap_or(end.next_multiple_of(align));
    ensure!(size.is_multiple_of(align), "'size' must be a multiple of 'align'");
    ensure!(end <= size, "a field ends at byte {end}, past the size of {size}");
    Ok(Layout { size, align, form })
}

fn count(attr: Attr) -> Option<u64> {
    u64::try_from(attr.as_i64()?).ok().filter(|&count| count <= LARGEST_SIZE)
}
