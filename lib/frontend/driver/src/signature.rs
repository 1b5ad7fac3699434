//! How functions are called, and what their parameters promise.
//!
//! A function takes, in order: a pointer for its result if that stays in memory; its arguments,
//! less those of size zero, and by pointer if they stay in memory; and its caller's location if it
//! is `#[track_caller]`. The tuple of a closure's call is spread.

use rustc_abi::{BackendRepr, FieldsShape, PointerKind, Size, Variants};
use rustc_middle::ty::{self, EarlyBinder, Instance, Ty, TyCtxt, TypingEnv};

use crate::text::{self, Type, list};
use crate::types::{Layout, Types};

pub const LOCATION: &str = "!mir.ptr<!mir.opaque<\"Location\">>";

pub struct Signature<'tcx> {
    pub arguments: Vec<Layout<'tcx>>,
    pub result: Layout<'tcx>,
    pub tracks_caller: bool,
}

impl<'tcx> Signature<'tcx> {
    pub fn of(tcx: TyCtxt<'tcx>, types: &Types<'tcx>, instance: Instance<'tcx>) -> Self {
        let env = TypingEnv::fully_monomorphized();
        if tcx.is_foreign_item(instance.def_id()) {
            let declared = instance.ty(tcx, env).fn_sig(tcx);
            let declared = tcx.normalize_erasing_late_bound_regions(env, declared);
            return Signature {
                arguments: declared.inputs().iter().map(|&ty| types.layout(ty)).collect(),
                result: types.layout(declared.output()),
                tracks_caller: false,
            };
        }
        let body = tcx.instance_mir(instance.def);
        let layout = |ty| {
            let ty = EarlyBinder::bind(ty);
            types.layout(instance.instantiate_mir_and_normalize_erasing_regions(tcx, env, ty))
        };
        let mut arguments = Vec::new();
        for local in body.args_iter() {
            let argument = layout(body.local_decls[local].ty);
            if body.spread_arg == Some(local) {
                arguments.extend((0..argument.fields.count()).map(|i| types.field(argument, i)));
            } else {
                arguments.push(argument);
            }
        }
        let tracks_caller = instance.def.requires_caller_location(tcx);
        Signature { arguments, result: layout(body.return_ty()), tracks_caller }
    }

    /// The type of the value that a call yields, if it yields one.
    pub fn result_type(&self, types: &mut Types<'tcx>) -> Option<Type> {
        let is_value = !self.result.is_zst() && !types.stays_in_memory(self.result);
        is_value.then(|| types.of(self.result.ty))
    }

    pub fn parameters(&self, types: &mut Types<'tcx>) -> Vec<Parameter> {
        let mut parameters = Vec::new();
        if types.stays_in_memory(self.result) {
            parameters.push(Parameter::indirect(types, self.result));
        }
        for &argument in self.arguments.iter().filter(|argument| !argument.is_zst()) {
            parameters.push(match types.stays_in_memory(argument) {
                true => Parameter::indirect(types, argument),
                false => Parameter::direct(types, argument),
            });
        }
        if self.tracks_caller {
            parameters.push(Parameter { ty: LOCATION.into(), attributes: Vec::new() });
        }
        parameters
    }
}

/// Whether a function pointer of type `from` can be called as a `to`, where Rust says that it can.
/// A union passes its padding and other types do not, so `T` and `MaybeUninit<T>` may differ.
pub fn calls_agree<'tcx>(
    tcx: TyCtxt<'tcx>,
    types: &mut Types<'tcx>,
    from: Ty<'tcx>,
    to: Ty<'tcx>,
) -> bool {
    if !from.is_fn_ptr() || !to.is_fn_ptr() {
        return true;
    }
    let env = TypingEnv::fully_monomorphized();
    let [from, to] = [from, to].map(|pointer| {
        tcx.normalize_erasing_late_bound_regions(env, pointer.fn_sig(tcx)).inputs_and_output
    });
    from.iter().zip(to).all(|(from, to)| {
        let [from, to] = [from, to].map(|ty| types.layout(ty));
        from.is_unsized()
            || to.is_unsized()
            || from.size != to.size
            || types.stays_in_memory(from) && types.stays_in_memory(to)
            || skips_padding(types, from) == skips_padding(types, to)
    })
}

fn skips_padding<'tcx>(types: &Types<'tcx>, layout: Layout<'tcx>) -> bool {
    match (&layout.fields, &layout.variants) {
        (FieldsShape::Primitive | FieldsShape::Union(_), _) => false,
        (FieldsShape::Array { count, .. }, _) => {
            *count > 0 && skips_padding(types, types.field(layout, 0))
        }
        (_, Variants::Multiple { variants, .. }) => {
            let is_scalar = matches!(layout.backend_repr, BackendRepr::Scalar(_));
            !is_scalar
                && (0..variants.len()).all(|at| skips_padding(types, types.variant(layout, at)))
        }
        _ => {
            let fields = types.sized_fields(layout);
            fields.iter().map(|(_, field)| field.size.bytes()).sum::<u64>() < layout.size.bytes()
                || fields.iter().any(|&(_, field)| skips_padding(types, field))
        }
    }
}

pub struct Parameter {
    pub ty: Type,
    pub attributes: Vec<String>,
}

impl Parameter {
    pub fn direct<'tcx>(types: &mut Types<'tcx>, layout: Layout<'tcx>) -> Self {
        let mut attributes = Vec::new();
        if let ty::Ref(..) = layout.ty.kind()
            && let Some(pointee) = layout.pointee_info_at(types.cx(), Size::ZERO)
        {
            attributes = valid_pointer(pointee.size.bytes(), pointee.align.bytes());
            let promises: &[&str] = match pointee.safe {
                Some(PointerKind::SharedRef { frozen: true }) => &["llvm.noalias", "llvm.readonly"],
                Some(PointerKind::MutableRef { unpin: true }) => &["llvm.noalias"],
                _ => &[],
            };
            attributes.extend(promises.iter().map(|&promise| promise.to_owned()));
        } else if layout.ty.is_primitive() || layout.ty.is_any_ptr() {
            attributes.push("llvm.noundef".into());
        }
        Parameter { ty: types.of(layout.ty), attributes }
    }

    /// A pointer to memory that only the callee uses during the call.
    fn indirect<'tcx>(types: &mut Types<'tcx>, layout: Layout<'tcx>) -> Self {
        let mut attributes = valid_pointer(layout.size.bytes(), layout.align.bytes());
        attributes.push("llvm.noalias".into());
        Parameter { ty: text::pointer(&types.of(layout.ty), true), attributes }
    }
}

/// The attributes of a pointer to at least `size` bytes.
pub fn valid_pointer(size: u64, align: u64) -> Vec<String> {
    let mut attributes = vec!["llvm.nonnull".into(), "llvm.noundef".into()];
    attributes.extend((align > 1).then(|| format!("llvm.align = {align} : i64")));
    attributes.extend((size > 0).then(|| format!("llvm.dereferenceable = {size} : i64")));
    attributes
}

/// The properties that give a function its name and type.
pub fn header(symbol: &str, parameters: &[Parameter], result: Option<Type>) -> String {
    let mut header = format!(
        "sym_name = {}, function_type = ({}) -> ({})",
        text::quote(symbol),
        list(parameters.iter().map(|parameter| &parameter.ty)),
        list(result)
    );
    if parameters.iter().any(|parameter| !parameter.attributes.is_empty()) {
        let each =
            parameters.iter().map(|parameter| format!("{{{}}}", list(&parameter.attributes)));
        header += &format!(", arg_attrs = [{}]", list(each));
    }
    header
}
