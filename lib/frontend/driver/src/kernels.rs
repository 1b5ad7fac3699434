//! Finds the kernels of the crate and of its dependencies, by the markers that the macros leave.

use rustc_middle::ty::{Instance, TyCtxt};
use rustc_public::mir::alloc::GlobalAlloc;
use rustc_public::rustc_internal::internal;
use rustc_public::ty::Allocation;

use crate::globals::read_bits;
use crate::{foreign, instances, markers, text};

pub struct Kernel<'tcx> {
    pub symbol: String,
    pub instance: Instance<'tcx>,
    /// How it must be launched, as attributes.
    pub bounds: Vec<String>,
}

/// The kernels, in the order of the source.
pub fn find(tcx: TyCtxt<'_>) -> Vec<Kernel<'_>> {
    let statics = foreign::named_statics(tcx).into_iter().filter_map(|(symbol, definition)| {
        let marker = symbol.strip_prefix(markers::STATIC_PREFIX)?.to_owned();
        Some((marker, definition.eval_initializer().ok()?))
    });
    let (markers, descriptors): (Vec<_>, Vec<_>) = statics.unzip();
    let named = markers::kernel_names(&markers).into_iter().zip(descriptors);

    let mut kernels: Vec<Kernel> = Vec::new();
    for (symbol, descriptor) in named.chain(instances::find(tcx)) {
        let Some(kernel) = read(tcx, symbol, &descriptor) else { continue };
        if kernels.iter().any(|other| other.symbol == kernel.symbol) {
            let message = format!("there are two kernels named `{}`", kernel.symbol);
            tcx.dcx().span_err(tcx.def_span(kernel.instance.def_id()), message);
        } else {
            kernels.push(kernel);
        }
    }
    kernels.sort_by_key(|kernel| tcx.def_span(kernel.instance.def_id()).lo());
    kernels
}

fn read<'tcx>(tcx: TyCtxt<'tcx>, symbol: String, descriptor: &Allocation) -> Option<Kernel<'tcx>> {
    let GlobalAlloc::Function(function) = descriptor.provenance.ptrs.first()?.1.0.into() else {
        return None;
    };
    let shape: markers::Shape =
        std::array::from_fn(|at| read_bits(descriptor, 8 + 4 * at, 4).unwrap_or(0) as u32);
    let bounds = markers::shape_attributes(&shape).map(|(name, numbers)| match name {
        "nvvm.minctasm" => format!("{name} = {} : i32", numbers[0]),
        _ => format!("{name} = array<i32: {}>", text::list(numbers)),
    });
    Some(Kernel { symbol, instance: internal(tcx, function), bounds: bounds.collect() })
}
