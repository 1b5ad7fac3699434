//! The intrinsics of `core` that are still calls in optimised MIR.
//!
//! One that is not here is translated from its fallback body, if it has one.

use rustc_abi::Align;
use rustc_middle::ty::layout::ValidityRequirement;
use rustc_middle::ty::{self, Instance, Ty};

use super::Translator;
use super::operand::{Form, Operand};
use crate::text::Value;
use crate::types::Layout;

/// The dialect's name for a float intrinsic, which rustc spells with or without a width.
pub fn float_function(name: &str) -> Option<&str> {
    let stem = ["f16", "f32", "f64", "f128"].iter().find_map(|width| name.strip_suffix(width));
    match stem.unwrap_or(name).trim_end_matches('_') {
        "minimum_number_nsz" => Some("min"),
        "maximum_number_nsz" => Some("max"),
        "fabs" => Some("abs"),
        stem @ ("sqrt" | "powi" | "sin" | "cos" | "pow" | "exp" | "exp2" | "log" | "log10"
        | "log2" | "fma" | "fmuladd" | "floor" | "ceil" | "trunc" | "round"
        | "round_ties_even" | "copysign") => Some(stem),
        _ => None,
    }
}

impl<'tcx> Translator<'_, 'tcx> {
    /// The intrinsic's result, or none if it is not known.
    pub(super) fn intrinsic(
        &mut self,
        instance: Instance<'tcx>,
        arguments: &[Operand<'tcx>],
        result: Layout<'tcx>,
    ) -> Option<Operand<'tcx>> {
        let name = self.tcx.item_name(instance.def_id());
        let name = name.as_str();
        if let Some(name) = name.strip_prefix("atomic_") {
            return self.atomic(name, instance, arguments, result);
        }
        if let Some(name) = name.strip_prefix("simd_") {
            return self.simd(name, arguments, result);
        }
        if let Some(requirement) =
            ValidityRequirement::from_intrinsic(self.tcx.item_name(instance.def_id()))
        {
            self.check_validity(requirement, instance.args.type_at(0));
            return Some(Form::Empty.typed(result));
        }
        if let Some(value) = self.pure_intrinsic(name, arguments, result) {
            return Some(self.transmute_value(&value, result));
        }
        self.memory_intrinsic(name, arguments, result)
    }

    pub(super) fn pure_intrinsic(
        &mut self,
        name: &str,
        arguments: &[Operand<'tcx>],
        result: Layout<'tcx>,
    ) -> Option<Value> {
        let value = |index: usize| arguments[index].value();
        let all = || Vec::from_iter(arguments.iter().map(Operand::value));
        if let Some(function) = float_function(name) {
            return Some(self.ops.intrinsic(function, &all()));
        }
        Some(match name {
            "bswap" | "bitreverse" | "saturating_add" | "saturating_sub" => {
                self.ops.intrinsic(name, &all())
            }
            "ctpop" | "ctlz" | "cttz" | "ctlz_nonzero" | "cttz_nonzero" => {
                let (count, ty) = (self.ops.intrinsic(name, &all()), self.ty(result));
                self.ops.cast(&count, ty)
            }
            "rotate_left" | "rotate_right" | "unchecked_funnel_shl" | "unchecked_funnel_shr" => {
                let last = arguments.len() - 1;
                let amount = self.ops.cast(value(last), value(0).ty.clone());
                let is_left = name.ends_with("left") || name.ends_with("shl");
                let funnel = if is_left { "funnel_shl" } else { "funnel_shr" };
                self.ops.intrinsic(funnel, &[value(0), value(last - 1), &amount])
            }
            "exact_div" => self.ops.binary("div", value(0), value(1), "exact"),
            "disjoint_bitor" => self.ops.binary("or", value(0), value(1), ""),
            "fadd_fast" | "fsub_fast" | "fmul_fast" | "fdiv_fast" | "frem_fast"
            | "fadd_algebraic" | "fsub_algebraic" | "fmul_algebraic" | "fdiv_algebraic"
            | "frem_algebraic" => self.ops.binary(&name[1..4], value(0), value(1), "algebraic"),
            "float_to_int_unchecked" => {
                let ty = self.ty(result);
                self.ops.op("cast", &[value(0)], "unchecked", ty)
            }
            "select_unpredictable" if matches!(arguments[1].form, Form::Value(_)) => {
                self.ops.select(value(0), value(1), value(2))
            }
            "is_val_statically_known" => self.ops.constant(0, "i1"),
            "caller_location" => self.caller_location(),
            "arith_offset" => {
                let moved = self.offset(&arguments[0], value(1), "wrapping");
                self.ops.cast(&moved, value(0).ty.clone())
            }
            "ptr_offset_from" | "ptr_offset_from_unsigned" => {
                let (ty, is_signed) = (self.ty(result), result.ty.is_signed());
                let [end, start] = [0, 1].map(|index| self.ops.cast(value(index), ty.clone()));
                let bytes =
                    self.ops.binary("sub", &end, &start, if is_signed { "" } else { "unchecked" });
                let stride =
                    self.ops.constant(self.pointee(&arguments[0]).size.bytes().max(1).into(), &ty);
                self.ops.binary("div", &bytes, &stride, "exact")
            }
            "ptr_mask" => {
                let address = self.ops.cast(value(0), "ui64");
                let masked = self.ops.binary("and", &address, value(1), "");
                let change = self.ops.binary("sub", &masked, &address, "");
                self.ops.byte_offset(value(0), &change, "wrapping", value(0).ty.clone())
            }
            "size_of_val" | "align_of_val" => {
                let (_, metadata) = self.split_pointer(&arguments[0]);
                let (size, align) =
                    self.size_and_align(self.pointee(&arguments[0]), metadata.as_ref());
                if name == "size_of_val" { size } else { align }
            }
            "vtable_size" | "vtable_align" => {
                let vtable = self.ops.cast(value(0), super::unsized_value::VTABLE);
                let is_size = name == "vtable_size";
                let slot = if is_size {
                    ty::COMMON_VTABLE_ENTRIES_SIZE
                } else {
                    ty::COMMON_VTABLE_ENTRIES_ALIGN
                };
                self.vtable_entry(&vtable, slot, "ui64".into())
            }
            "compare_bytes" => self.ops.op("compare_bytes", &all(), "", "si32"),
            "raw_eq" => self.raw_eq(&arguments[0], &arguments[1]),
            _ => return None,
        })
    }

    fn pointee(&self, pointer: &Operand<'tcx>) -> Layout<'tcx> {
        self.module.types.layout(pointer.layout.ty.builtin_deref(true).expect("a pointer"))
    }

    fn raw_eq(&mut self, left: &Operand<'tcx>, right: &Operand<'tcx>) -> Value {
        let (layout, types) = (self.pointee(left), &self.tcx.types);
        let words = [types.u8, types.u16, types.u32, types.u64, types.u128];
        let mut words = words.into_iter().map(|ty| self.module.types.layout(ty));
        if let Some(word) = words.find(|word| word.size == layout.size) {
            let [left, right] = [left, right].map(|pointer| {
                let place = self.dereference(pointer);
                let place = self.reinterpret(&place, word);
                self.load(&place, "")
            });
            return self.ops.compare("eq", &left, &right);
        }
        let size = self.ops.usize(layout.size.bytes());
        let order = self.ops.op("compare_bytes", &[left.value(), right.value(), &size], "", "si32");
        let zero = self.ops.constant(0, "si32");
        self.ops.compare("eq", &order, &zero)
    }

    fn memory_intrinsic(
        &mut self,
        name: &str,
        arguments: &[Operand<'tcx>],
        result: Layout<'tcx>,
    ) -> Option<Operand<'tcx>> {
        let mut accessed = || {
            let mut place = self.dereference(&arguments[0]);
            if name.starts_with("unaligned") {
                place.align = Align::ONE;
            }
            place
        };
        match name {
            "black_box" => return Some(arguments[0].clone()),
            "volatile_load" | "unaligned_volatile_load" => {
                let place = accessed();
                let mut read = self.undef(result);
                match &mut read.form {
                    Form::Empty => {}
                    Form::Value(value) => *value = self.load(&place, "volatile"),
                    Form::Memory(copy) => {
                        self.write_with(copy, &Form::Memory(place).typed(result), "volatile")
                    }
                }
                return Some(read);
            }
            "volatile_store" | "unaligned_volatile_store" | "nontemporal_store" => {
                let place = accessed();
                self.write_with(
                    &place,
                    &arguments[1],
                    if name == "nontemporal_store" { "" } else { "volatile" },
                );
            }
            "write_bytes" | "volatile_set_memory" => {
                let (place, flags) =
                    (accessed(), if name == "write_bytes" { "" } else { "volatile" });
                self.fill(&place, arguments[1].value(), arguments[2].value(), flags);
            }
            "copy" => self.copy_elements(
                &arguments[0],
                &arguments[1],
                arguments[2].value(),
                "overlapping",
            ),
            "volatile_copy_memory" | "volatile_copy_nonoverlapping_memory" => {
                self.copy_elements(
                    &arguments[1],
                    &arguments[0],
                    arguments[2].value(),
                    "overlapping, volatile",
                );
            }
            "typed_swap_nonoverlapping"
                if !self.module.types.stays_in_memory(self.pointee(&arguments[0])) =>
            {
                let places = [0, 1].map(|index| self.dereference(&arguments[index]));
                let values = [0, 1].map(|index| self.read(&places[index]));
                self.write(&places[0], &values[1]);
                self.write(&places[1], &values[0]);
            }
            "abort" | "breakpoint" => self.fail("aborted"),
            "cold_path" => {}
            _ => return None,
        }
        Some(Form::Empty.typed(result))
    }

    /// Panics where `mem::zeroed` or the like would make a value that cannot exist.
    fn check_validity(&mut self, requirement: ValidityRequirement, ty: Ty<'tcx>) {
        let query = (requirement, self.module.types.cx().typing_env.as_query_input(ty));
        if self.tcx.check_validity_requirement(query).unwrap_or(true) {
            return;
        }
        let name =
            ty::print::with_no_visible_paths!(ty::print::with_no_trimmed_paths!(ty.to_string()));
        self.fail(&match requirement {
            _ if self.module.types.layout(ty).is_uninhabited() => {
                format!("attempted to instantiate uninhabited type `{name}`")
            }
            ValidityRequirement::Zero => {
                format!("attempted to zero-initialize type `{name}`, which is invalid")
            }
            _ => format!("attempted to leave type `{name}` uninitialized, which is invalid"),
        });
    }

    fn atomic(
        &mut self,
        name: &str,
        instance: Instance<'tcx>,
        arguments: &[Operand<'tcx>],
        result: Layout<'tcx>,
    ) -> Option<Operand<'tcx>> {
        let orderings: Vec<&str> = instance.args.consts().map(ordering).collect();
        let ordering = format!("ordering = \"{}\"", orderings.first()?);
        if name.ends_with("fence") {
            let scope = if name == "fence" { "" } else { ", single_thread" };
            self.ops.effect("fence", &[], &format!("{ordering}{scope}"));
            return Some(Form::Empty.typed(result));
        }
        let place = self.dereference(&arguments[0]);
        let (address, value) = (self.address(&place), |index: usize| arguments[index].value());
        let kind = match name {
            "load" => return Some(Form::Value(self.load(&place, &ordering)).typed(result)),
            "store" => {
                self.write_with(&place, &arguments[1], &ordering);
                return Some(Form::Empty.typed(result));
            }
            "cxchg" | "cxchgweak" => {
                let properties = format!("{ordering}, failure_ordering = \"{}\"", orderings[1]);
                let operands = [&address, value(1), value(2)];
                return Some(self.paired(
                    "atomic_cmpxchg",
                    &operands,
                    &properties,
                    value(1),
                    result,
                ));
            }
            "xchg" => "swap",
            "xadd" | "xsub" | "umax" | "umin" => &name[1..],
            _ => name,
        };
        // An atomic pointer is updated as an integer.
        let ty = if result.ty.is_any_ptr() { "ui64".into() } else { self.ty(result) };
        let address = self.ops.cast(&address, crate::text::pointer(&ty, true));
        let operand = self.ops.cast(value(1), ty.clone());
        let old = self.ops.op(
            "atomic_rmw",
            &[&address, &operand],
            &format!("kind = \"{kind}\", {ordering}"),
            ty,
        );
        let ty = self.ty(result);
        Some(Form::Value(self.ops.cast(&old, ty)).typed(result))
    }
}

fn ordering(constant: ty::Const<'_>) -> &'static str {
    match constant.to_value().to_branch()[0].to_leaf().to_atomic_ordering() {
        ty::AtomicOrdering::Relaxed => "relaxed",
        ty::AtomicOrdering::Release => "release",
        ty::AtomicOrdering::Acquire => "acquire",
        ty::AtomicOrdering::AcqRel => "acq_rel",
        ty::AtomicOrdering::SeqCst => "seq_cst",
    }
}
