//! Describes a kernel's parameters to whoever launches it.

use rustc_middle::ty::print::{with_no_trimmed_paths, with_no_visible_paths};
use rustc_middle::ty::{self, Ty, TyCtxt, TypingEnv};

use crate::kernel_params::{Field, Kind, Param};
use crate::signature::{Parameter, valid_pointer};
use crate::text::{self, quote};
use crate::types::{Layout, Metadata, Types};

/// Whether `ty` is the type of that name in `oxide_device`.
pub fn is_device_type<'tcx>(tcx: TyCtxt<'tcx>, ty: Ty<'tcx>, name: &str) -> bool {
    ty.ty_adt_def().is_some_and(|adt| {
        tcx.item_name(adt.did()).as_str() == name
            && tcx.crate_name(adt.did().krate).as_str() == "oxide_device"
    })
}

/// One parameter of a kernel's source.
pub struct KernelParameter {
    /// What the function takes for it: nothing if its size is zero.
    pub parameter: Option<Parameter>,
    /// Whether that is a pointer to the value.
    pub by_value: bool,
    /// Its entry in `oxide.params`.
    pub description: String,
    /// The entry of the `u32` that follows a `DisjointSlice` which knows the width of its rows.
    pub row_width: Option<String>,
}

impl KernelParameter {
    pub fn new<'tcx>(
        tcx: TyCtxt<'tcx>,
        types: &mut Types<'tcx>,
        name: &str,
        layout: Layout<'tcx>,
    ) -> Self {
        let ty = layout.ty;
        let direct = Some(Parameter::direct(types, layout));
        let writable = |pointee: Ty<'tcx>| {
            ty.is_mutable_ptr() || !pointee.is_freeze(tcx, TypingEnv::fully_monomorphized())
        };
        let (kind, unit, writable, parameter) = match *ty.kind() {
            _ if layout.is_zst() => (Kind::Empty, layout, false, None),
            _ if ty.is_primitive() => (Kind::Scalar, layout, false, direct),
            ty::Ref(_, pointee, _) | ty::RawPtr(pointee, _)
                if pointee.is_slice() || pointee.is_str() =>
            {
                (Kind::Slice, types.field(types.layout(pointee), 0), writable(pointee), direct)
            }
            ty::Ref(_, pointee, _) | ty::RawPtr(pointee, _)
                if types.metadata(pointee) == Metadata::None =>
            {
                (Kind::Pointer, types.layout(pointee), writable(pointee), direct)
            }
            ty::Adt(_, arguments) if is_device_type(tcx, ty, "DisjointSlice") => {
                let element = types.layout(arguments.types().next().unwrap());
                let mut attributes = valid_pointer(0, element.align.bytes());
                attributes.push("llvm.noalias".into());
                let ty = text::pointer_like("slice", &types.pointee(element.ty), true);
                (Kind::Slice, element, true, Some(Parameter { ty, attributes }))
            }
            _ => {
                let ty = text::pointer(&types.of(ty), true);
                let attributes = vec!["mir.by_value".into()];
                (Kind::Value, layout, false, Some(Parameter { ty, attributes }))
            }
        };
        let description = spell(&Param {
            align: Some(unit.align.bytes()),
            element: sole_scalar(types, unit),
            writable,
            ..Param::new(name, &short_name(ty), kind, unit.size.bytes())
        });
        let has_row_width =
            is_device_type(tcx, ty, "DisjointSlice") && types.field(layout, 2).size.bytes() == 4;
        let row_width = has_row_width.then(|| spell(&Param::row_width(name)));
        KernelParameter { parameter, by_value: kind == Kind::Value, description, row_width }
    }
}

fn spell(param: &Param) -> String {
    let entries = param.fields().map(|(key, field)| match field {
        Field::Text(text) => format!("{key} = {}", quote(text)),
        Field::Number(number) => format!("{key} = {number}"),
        Field::Numbers(numbers) => format!("{key} = array<i64: {}>", text::list(numbers)),
        Field::Flag => key.to_owned(),
    });
    format!("{{{}}}", text::list(entries))
}

/// The structs of `oxide_device` and of the `half` crate that stand for floats, with their bits.
const HALF_FLOATS: [(&str, u64); 4] = [("f16", 16), ("bf16", 16), ("f16x2", 32), ("bf16x2", 32)];

/// The one scalar type that fills all of a type.
fn sole_scalar<'tcx>(types: &Types<'tcx>, layout: Layout<'tcx>) -> Option<String> {
    let bits = layout.size.bits();
    match *layout.ty.kind() {
        ty::Bool => Some("bool".into()),
        ty::Char | ty::Uint(_) => Some(format!("u{bits}")),
        ty::Int(_) => Some(format!("i{bits}")),
        ty::Float(_) => Some(format!("f{bits}")),
        ty::Array(part, _) | ty::Pat(part, _) => sole_scalar(types, types.layout(part)),
        ty::Adt(adt, _) if adt.is_enum() => None,
        ty::Adt(..) if HALF_FLOATS.contains(&(&*short_name(layout.ty), bits)) => {
            Some(short_name(layout.ty).replace("x2", ""))
        }
        ty::Adt(..) | ty::Tuple(_) | ty::Closure(..) => {
            let fields = types.sized_fields(layout);
            let filled: u64 = fields.iter().map(|(_, field)| field.size.bits()).sum();
            let mut scalars = fields.iter().map(|&(_, field)| sole_scalar(types, field));
            let first = scalars.next()??;
            (filled == bits && scalars.all(|other| other.as_ref() == Some(&first))).then_some(first)
        }
        _ => None,
    }
}

/// The type as a user would write it, without module paths or lifetimes.
fn short_name(ty: Ty<'_>) -> String {
    let full = with_no_visible_paths!(with_no_trimmed_paths!(ty.to_string()));
    let mut short = String::new();
    for segment in full.replace("'_, ", "").replace("<'_>", "").split("::") {
        short.truncate(short.trim_end_matches(|c: char| c.is_alphanumeric() || c == '_').len());
        short += segment;
    }
    short
}
