//! How functions are called, and what their parameters promise.
//!
//! A function takes, in order: a pointer for its result if that stays in memory; its arguments,
//! less those of size zero, and by pointer if they stay in memory; and its caller's location if it
//! is `#[track_caller]`. The tuple of a closure's call is spread.
//!
//! Rust lets a function of `T` be called as one of a transparent wrapper, such as `MaybeUninit<T>`.
//! So where the two would be passed differently, a signature has `T`.

use rustc_abi::{PointerKind, Size};
use rustc_middle::ty::{self, EarlyBinder, Instance, TyCtxt, TypingEnv};

use crate::text::{self, Type, list};
use crate::types::{Layout, Types};

pub const LOCATION: &str = "!mir.ptr<!mir.opaque<\"Location\">>";

pub struct Signature<'tcx> {
    pub arguments: Vec<Layout<'tcx>>,
    pub result: Layout<'tcx>,
    pub tracks_caller: bool,
}

impl<'tcx> Signature<'tcx> {
    pub fn new(
        types: &Types<'tcx>,
        arguments: impl IntoIterator<Item = Layout<'tcx>>,
        result: Layout<'tcx>,
        tracks_caller: bool,
    ) -> Self {
        let arguments = arguments.into_iter().map(|it| passed_as(types, it)).collect();
        Signature { arguments, result: passed_as(types, result), tracks_caller }
    }

    pub fn of(tcx: TyCtxt<'tcx>, types: &Types<'tcx>, instance: Instance<'tcx>) -> Self {
        let env = TypingEnv::fully_monomorphized();
        if tcx.is_foreign_item(instance.def_id()) {
            let declared = instance.ty(tcx, env).fn_sig(tcx);
            let declared = tcx.normalize_erasing_late_bound_regions(env, declared);
            let arguments = declared.inputs().iter().map(|&ty| types.layout(ty));
            return Self::new(types, arguments, types.layout(declared.output()), false);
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
        Self::new(types, arguments, layout(body.return_ty()), tracks_caller)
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

/// What is inside a type's transparent wrappers, if they change how it is passed. A union has lanes
/// for its padding, a union or an enum has them in another order, and a wrapped `bool` is a byte.
pub fn passed_as<'tcx>(types: &Types<'tcx>, layout: Layout<'tcx>) -> Layout<'tcx> {
    let (mut inner, mut differs) = (layout, false);
    while let Some(adt) = inner.ty.ty_adt_def().filter(|adt| adt.repr().transparent())
        && let Some((_, field)) = inner.non_1zst_field(types.cx())
    {
        (inner, differs) = (field, differs || !adt.is_struct());
    }
    if layout.is_sized() && (differs || inner.ty.is_bool()) { inner } else { layout }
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
