//! Rust's types as the dialect's. Every size, offset and tag is rustc's.
//!
//! Fields of size zero are left out, so a field's index counts only the sized fields before it.

use std::collections::{HashMap, HashSet};
use std::fmt::Write;

use rustc_abi::{TagEncoding, VariantIdx, Variants};
use rustc_middle::ty::layout::{LayoutCx, TyAndLayout};
use rustc_middle::ty::{self, Ty, TyCtxt, TypingEnv};

use crate::text::{self, Type, list, quote};

pub type Layout<'tcx> = TyAndLayout<'tcx>;

/// Types made of more scalars than this stay in memory, and move by `mir.copy`.
const MOST_SCALARS: u64 = 16;
/// A type that reaches more types than this counts as recursive.
const MOST_REACHED: usize = 64;

/// What a pointer carries beside its address.
#[derive(Clone, Copy, PartialEq)]
pub enum Metadata {
    None,
    Length,
    Vtable,
}

pub struct Types<'tcx> {
    tcx: TyCtxt<'tcx>,
    cx: LayoutCx<'tcx>,
    spellings: HashMap<Ty<'tcx>, Type>,
    pointees: HashMap<Ty<'tcx>, Type>,
    scalar_counts: HashMap<Ty<'tcx>, u64>,
    parts: HashMap<Ty<'tcx>, Vec<Ty<'tcx>>>,
    aliases: HashMap<String, Type>,
    alias_counts: HashMap<String, usize>,
    /// The alias definitions, each after those that it uses.
    pub text: String,
}

impl<'tcx> Types<'tcx> {
    pub fn new(tcx: TyCtxt<'tcx>) -> Self {
        Types {
            tcx,
            cx: LayoutCx::new(tcx, TypingEnv::fully_monomorphized()),
            spellings: HashMap::new(),
            pointees: HashMap::new(),
            scalar_counts: HashMap::new(),
            parts: HashMap::new(),
            aliases: HashMap::new(),
            alias_counts: HashMap::new(),
            text: String::new(),
        }
    }

    pub fn cx(&self) -> &LayoutCx<'tcx> {
        &self.cx
    }

    pub fn layout(&self, ty: Ty<'tcx>) -> Layout<'tcx> {
        let layout = self.tcx.layout_of(self.cx.typing_env.as_query_input(ty));
        layout.unwrap_or_else(|error| self.tcx.dcx().fatal(error.to_string()))
    }

    pub fn field(&self, layout: Layout<'tcx>, index: usize) -> Layout<'tcx> {
        layout.field(&self.cx, index)
    }

    pub fn variant(&self, layout: Layout<'tcx>, index: usize) -> Layout<'tcx> {
        layout.for_variant(&self.cx, VariantIdx::from_usize(index))
    }

    /// The fields that the dialect's type lists, each with its index in Rust.
    pub fn sized_fields(&self, layout: Layout<'tcx>) -> Vec<(usize, Layout<'tcx>)> {
        let fields = (0..layout.fields.count()).map(|index| (index, self.field(layout, index)));
        fields.filter(|(_, field)| !field.is_zst()).collect()
    }

    /// The dialect's index for a sized field.
    pub fn field_index(&self, layout: Layout<'tcx>, index: usize) -> usize {
        (0..index).filter(|&before| !self.field(layout, before).is_zst()).count()
    }

    pub fn metadata(&self, pointee: Ty<'tcx>) -> Metadata {
        match self.tcx.struct_tail_for_codegen(pointee, self.cx.typing_env).kind() {
            ty::Slice(_) | ty::Str => Metadata::Length,
            ty::Dynamic(..) => Metadata::Vtable,
            _ => Metadata::None,
        }
    }

    /// Whether values of the type are never SSA values.
    pub fn stays_in_memory(&mut self, layout: Layout<'tcx>) -> bool {
        layout.is_unsized() || self.scalar_count(layout) > MOST_SCALARS
    }

    fn scalar_count(&mut self, layout: Layout<'tcx>) -> u64 {
        if let Some(&count) = self.scalar_counts.get(&layout.ty) {
            return count;
        }
        let words = layout.size.bytes() / layout.align.bytes().min(8);
        let count = match layout.ty.kind() {
            _ if layout.is_zst() => 0,
            ty::Coroutine(..) => u64::MAX,
            ty::Array(..) => {
                let element = self.scalar_count(self.field(layout, 0));
                element.saturating_mul(layout.fields.count() as u64)
            }
            ty::Adt(adt, _) if adt.is_enum() => (0..adt.variants().len())
                .map(|index| self.field_scalars(self.variant(layout, index)).saturating_add(1))
                .max()
                .unwrap_or(1),
            ty::Adt(adt, _) if adt.is_union() => {
                let fields = self.sized_fields(layout);
                fields.into_iter().map(|(_, field)| self.scalar_count(field)).fold(words, u64::max)
            }
            _ => self.field_scalars(layout).max(1),
        };
        self.scalar_counts.insert(layout.ty, count);
        count
    }

    fn field_scalars(&mut self, layout: Layout<'tcx>) -> u64 {
        let fields = self.sized_fields(layout);
        fields.into_iter().map(|(_, field)| self.scalar_count(field)).fold(0, u64::saturating_add)
    }

    /// The dialect's type for a Rust type. For an unsized one, what its data pointer points at.
    pub fn of(&mut self, ty: Ty<'tcx>) -> Type {
        if let Some(known) = self.spellings.get(&ty) {
            return known.clone();
        }
        let spelling = self.spell(ty);
        self.spellings.insert(ty, spelling.clone());
        spelling
    }

    fn spell(&mut self, ty: Ty<'tcx>) -> Type {
        match *ty.kind() {
            ty::Bool => "i1".into(),
            ty::Char => "ui32".into(),
            ty::Int(int) => format!("si{}", int.bit_width().unwrap_or(64)).into(),
            ty::Uint(int) => format!("ui{}", int.bit_width().unwrap_or(64)).into(),
            ty::Float(float) => format!("f{}", float.bit_width()).into(),
            ty::Str => "ui8".into(),
            ty::Pat(base, _) | ty::Slice(base) => self.of(base),
            ty::FnPtr(..) => text::pointer(&text::opaque("fn"), false),
            ty::Ref(_, pointee, mutability) | ty::RawPtr(pointee, mutability) => {
                let constructor = match self.metadata(pointee) {
                    Metadata::None => "ptr",
                    Metadata::Length => "slice",
                    Metadata::Vtable => "dyn",
                };
                text::pointer_like(constructor, &self.pointee(pointee), mutability.is_mut())
            }
            ty::Array(element, _) => {
                // Only an array of no size can be longer than the dialect can say.
                let length = self.layout(ty).fields.count().min(isize::MAX as usize);
                format!("!mir.array<{}, {length}>", self.of(element)).into()
            }
            _ => self.aggregate(self.layout(ty)),
        }
    }

    /// What a pointer to `ty` says that it points at: opaque, if spelling it out would never end.
    pub fn pointee(&mut self, ty: Ty<'tcx>) -> Type {
        if let Some(known) = self.pointees.get(&ty) {
            return known.clone();
        }
        let spelling =
            if self.is_recursive(ty) { text::opaque(&self.name(ty)) } else { self.of(ty) };
        self.pointees.insert(ty, spelling.clone());
        spelling
    }

    fn is_recursive(&mut self, start: Ty<'tcx>) -> bool {
        let (mut seen, mut pending) = (HashSet::new(), vec![start]);
        while let Some(ty) = pending.pop() {
            for &part in self.parts(ty) {
                if part == start || seen.len() > MOST_REACHED {
                    return true;
                }
                if seen.insert(part) {
                    pending.push(part);
                }
            }
        }
        false
    }

    /// The types that the spelling of `ty` mentions.
    fn parts(&mut self, ty: Ty<'tcx>) -> &[Ty<'tcx>] {
        let (tcx, env) = (self.tcx, self.cx.typing_env);
        self.parts.entry(ty).or_insert_with(|| match *ty.kind() {
            ty::Ref(_, part, _)
            | ty::RawPtr(part, _)
            | ty::Array(part, _)
            | ty::Slice(part)
            | ty::Pat(part, _) => vec![part],
            ty::Tuple(fields) => fields.to_vec(),
            ty::Closure(_, args) => args.as_closure().upvar_tys().to_vec(),
            ty::CoroutineClosure(_, args) => args.as_coroutine_closure().upvar_tys().to_vec(),
            ty::Adt(adt, args) => adt
                .all_fields()
                .map(|field| tcx.normalize_erasing_regions(env, field.ty(tcx, args)))
                .collect(),
            _ => Vec::new(),
        })
    }

    /// A short name. Types are told apart by their structure, so it need not be unique.
    fn name(&self, ty: Ty<'tcx>) -> String {
        match *ty.kind() {
            ty::Adt(adt, _) => self.tcx.item_name(adt.did()).to_string(),
            ty::Foreign(definition) => self.tcx.item_name(definition).to_string(),
            ty::Dynamic(traits, _) => match traits.principal_def_id() {
                Some(principal) => format!("dyn {}", self.tcx.item_name(principal)),
                None => "dyn".into(),
            },
            ty::Closure(..) | ty::CoroutineClosure(..) => "closure".into(),
            ty::Coroutine(..) => "coroutine".into(),
            ty::FnDef(..) => "fn".into(),
            ty::Never => "never".into(),
            ty::Tuple(_) => "tuple".into(),
            _ => "type".into(),
        }
    }

    fn aggregate(&mut self, layout: Layout<'tcx>) -> Type {
        let name = self.name(layout.ty);
        if layout.is_unsized() {
            return text::opaque(&name);
        }
        let extent = format!("size = {}, align = {}", layout.size.bytes(), layout.align.bytes());
        let quoted = quote(&name);
        let definition = match layout.ty.kind() {
            ty::Tuple(_) => format!("!mir.tuple<{}>", self.record(layout, &extent)),
            // Its variants overlap in ways that only its own body knows.
            ty::Coroutine(..) => format!("!mir.union<{quoted}, [], {extent}>"),
            ty::Adt(adt, _) if adt.is_union() => {
                format!("!mir.union<{quoted}, [{}], {extent}>", self.field_types(layout))
            }
            ty::Adt(adt, _) if adt.is_enum() && !layout.is_zst() => {
                format!("!mir.enum<{quoted}, {}, {extent}>", self.variants(layout, *adt))
            }
            _ => format!("!mir.struct<{quoted}, {}>", self.record(layout, &extent)),
        };
        self.alias(&name, definition)
    }

    fn field_types(&mut self, layout: Layout<'tcx>) -> String {
        list(self.sized_fields(layout).into_iter().map(|(_, field)| self.of(field.ty)))
    }

    fn offsets(&self, layout: Layout<'tcx>) -> String {
        let fields = self.sized_fields(layout);
        list(fields.into_iter().map(|(index, _)| layout.fields.offset(index).bytes()))
    }

    /// A record's fields, and its layout where that is not the one C would give it.
    fn record(&mut self, layout: Layout<'tcx>, extent: &str) -> String {
        let (mut end, mut align, mut as_in_c) = (0u64, 1, true);
        for (index, field) in self.sized_fields(layout) {
            let offset = end.next_multiple_of(field.align.bytes());
            as_in_c &= offset == layout.fields.offset(index).bytes();
            end = offset + field.size.bytes();
            align = align.max(field.align.bytes());
        }
        as_in_c &=
            (end.next_multiple_of(align), align) == (layout.size.bytes(), layout.align.bytes());
        let fields = self.field_types(layout);
        match as_in_c {
            true => format!("[{fields}]"),
            false => format!("[{fields}], offsets = [{}], {extent}", self.offsets(layout)),
        }
    }

    fn variants(&mut self, layout: Layout<'tcx>, adt: ty::AdtDef<'tcx>) -> String {
        let tag = Tag::of(self, layout);
        let mut variants = Vec::new();
        for (index, discriminant) in adt.discriminants(self.tcx) {
            let variant = self.variant(layout, index.as_usize());
            let mut text = quote(adt.variant(index).name.as_str());
            let fields = self.field_types(variant);
            if !fields.is_empty() {
                write!(text, ", [{fields}], offsets = [{}]", self.offsets(variant)).unwrap();
            }
            let (size, signed) = discriminant.ty.int_size_and_signed(self.tcx);
            let number = parameter(discriminant.val, size.bits(), signed);
            if number != index.as_usize().to_string() {
                write!(text, ", discriminant = {number}").unwrap();
            }
            if variant.is_uninhabited() {
                text += ", uninhabited";
            } else if let Some(tag) = &tag
                && let Some(bits) = tag.value(index.as_usize(), discriminant.val)
            {
                write!(text, ", tag = {}", parameter(bits, tag.width, tag.signed)).unwrap();
            }
            variants.push(format!("!mir.variant<{text}>"));
        }
        let tag = tag.map(|tag| format!(", tag = {}, tag_offset = {}", tag.ty(), tag.offset));
        format!("[{}]{}", list(variants), tag.unwrap_or_default())
    }

    fn alias(&mut self, name: &str, definition: String) -> Type {
        if let Some(known) = self.aliases.get(&definition) {
            return known.clone();
        }
        let name = text::identifier(name);
        let count = self.alias_counts.entry(name.clone()).or_default();
        let alias: Type = format!("!{name}_{count}").into();
        *count += 1;
        writeln!(self.text, "{alias} = {definition}").unwrap();
        self.aliases.insert(definition, alias.clone());
        alias
    }
}

/// Where and how an enum or a coroutine records its variant.
pub struct Tag {
    pub offset: u64,
    pub width: u64,
    pub signed: bool,
    encoding: TagEncoding<VariantIdx>,
}

impl Tag {
    pub fn of<'tcx>(types: &Types<'tcx>, layout: Layout<'tcx>) -> Option<Tag> {
        let Variants::Multiple { tag, tag_encoding, tag_field, .. } = &layout.variants else {
            return None;
        };
        Some(Tag {
            offset: layout.fields.offset(tag_field.as_usize()).bytes(),
            width: tag.size(types.cx()).bits(),
            signed: *tag_encoding == TagEncoding::Direct && tag.is_signed(),
            encoding: tag_encoding.clone(),
        })
    }

    pub fn ty(&self) -> Type {
        format!("{}i{}", if self.signed { 's' } else { 'u' }, self.width).into()
    }

    /// The bits that mark a variant; none for the variant whose data holds the niche.
    pub fn value(&self, variant: usize, discriminant: u128) -> Option<u128> {
        let bits = match &self.encoding {
            TagEncoding::Direct => discriminant,
            TagEncoding::Niche { untagged_variant, .. }
                if untagged_variant.as_usize() == variant =>
            {
                return None;
            }
            TagEncoding::Niche { niche_variants, niche_start, .. } => (variant as u128)
                .wrapping_sub(niche_variants.start().as_usize() as u128)
                .wrapping_add(*niche_start),
        };
        Some(bits & (u128::MAX >> (128 - self.width)))
    }
}

/// An integer among a type's parameters, where a bare number is an `i64`.
fn parameter(bits: u128, width: u64, signed: bool) -> String {
    let number = text::integer(bits, width, signed);
    match number.parse::<i64>() {
        Ok(_) => number,
        Err(_) => format!("{number} : {}i{width}", if signed { 's' } else { 'u' }),
    }
}
