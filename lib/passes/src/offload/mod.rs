//! From `linalg` ops and loops to kernels, and from the `gpu` dialect to what the back ends take.

pub(crate) mod entry;
pub(crate) mod extract;
mod launch;
mod matmul;
pub(crate) mod nests;
pub(crate) mod outline;
pub(crate) mod place;
mod rows;
mod stage;
pub(crate) mod structured;
mod tensor_cores;
pub(crate) mod to_nvvm;
pub(crate) mod to_runtime;
mod warp;

pub use entry::{ENTRY, RESULTS, needs_entry};
pub use to_runtime::LAUNCHED;

use crate::loops::alias::Aliases;
use crate::loops::dependence::accesses;
use crate::loops::{is_inside, values_used};
use crate::lower::is_kernel;
use crate::{Pass, PassOption};
use oxide_dialects::memref::Layout;
use oxide_dialects::{func, gpu, linalg, memref};
use oxide_ir::{Diagnostic, Ir, Op, Severity, Traits, Type, builtin};
use rustc_hash::FxHashSet;

pub(crate) static PASS: Pass =
    Pass::pipeline("offload", "Fuses linalg ops, and turns them and parallel loops into gpu.launch_func.", &|options| {
        let flag = if options.flag(NO_TENSOR_CORES.name) { "{no-tensor-cores}" } else { "" };
        Ok(format!(
            "canonicalize,convert-tensor-to-linalg,cse,linalg-fuse-elementwise-ops,dce,one-shot-bufferize,canonicalize,\
            loop-invariant-code-motion,convert-parallel-loops-to-gpu,convert-linalg-to-gpu{flag},canonicalize,\
            lower-affine,gpu-kernel-outlining,cse,canonicalize,gpu-place-buffers"
        ))
    })
    .options(&[NO_TENSOR_CORES]);

const NO_TENSOR_CORES: PassOption = PassOption::flag(
    "no-tensor-cores",
    "Multiply f16 matrices as any others, for a GPU older than sm_80.",
);

/// Whether a module has ops of the `gpu` dialect that the host runs, or kernels for those.
pub fn uses_gpu(ir: &Ir, module: Op) -> bool {
    let is_for_host = |op: &Op| op.def(ir).dialect() == gpu::DIALECT.name;
    let mut functions =
        module.children(ir).into_iter().filter(|op| op.is(ir, &func::FUNC) && !is_kernel(ir, *op));
    module.children(ir).iter().any(is_for_host)
        || functions.any(|it| it.descendants(ir).iter().any(is_for_host))
}

/// Whether a module has `func.func`s, and no kernel yet.
pub fn is_all_host_code(ir: &Ir, module: Op) -> bool {
    let children = module.children(ir);
    children.iter().any(|op| op.is(ir, &func::FUNC))
        && !children.iter().any(|&op| is_kernel(ir, op))
        && !uses_gpu(ir, module)
}

/// `module` and the builtin modules inside it.
fn modules(ir: &Ir, module: Op) -> Vec<Op> {
    let inner = module.children(ir).into_iter().filter(|op| op.is(ir, &builtin::MODULE));
    inner.flat_map(|inner| modules(ir, inner)).chain([module]).collect()
}

/// The functions of a module that no kernel may call.
fn host_functions(ir: &Ir, module: Op, aliases: &Aliases) -> Vec<Op> {
    let mut functions = module.children(ir);
    functions.retain(|op| op.is(ir, &func::FUNC));
    let launches =
        functions.iter().flat_map(|it| it.descendants(ir)).filter(|op| op.is(ir, &gpu::LAUNCH));
    let mut pending: Vec<Op> =
        functions.iter().copied().filter(|&it| is_kernel(ir, it)).chain(launches).collect();
    let mut on_device = FxHashSet::default();
    while let Some(holder) = pending.pop() {
        if on_device.insert(holder) {
            pending.extend(
                holder.descendants(ir).into_iter().filter_map(|op| aliases.calls.callee(ir, op)),
            );
        }
    }
    functions.retain(|it| !on_device.contains(it));
    functions
}

/// Why a kernel cannot do what the regions of `op` do, if it cannot.
fn why_host_only(ir: &Ir, op: Op, aliases: &mut Aliases) -> Option<String> {
    let is_whole_array_op = |inner: &Op| {
        [&memref::ALLOC, &memref::DEALLOC, &memref::COPY].contains(&inner.def(ir))
            || linalg::is_structured(ir, *inner)
    };
    let unfit = accesses(ir, op, aliases)
        .err()
        .or_else(|| op.descendants(ir).into_iter().find(is_whole_array_op));
    if let Some(unfit) = unfit {
        return Some(format!("a kernel cannot hold its '{}'", unfit.name(ir)));
    }
    let is_constant =
        |value: &oxide_ir::Value| value.op().is_some_and(|it| it.has(ir, Traits::CONSTANT));
    let outside = values_used(ir, op)
        .into_iter()
        .filter(|&value| !is_inside(ir, value, op) && !is_constant(&value));
    outside
        .map(|value| value.ty(ir))
        .find(|&ty| !is_argument(ty))
        .map(|ty| format!("a kernel cannot take a '{ty}'"))
}

/// Whether the host can pass a value of this type to a kernel.
fn is_argument(ty: Type) -> bool {
    match ty.as_memref() {
        Some(memref) => {
            memref.space.is_none()
                && Layout::of(memref).is_some()
                && byte_size(memref.element).is_some()
        }
        None => ty.bit_width().is_some_and(|width| width <= 64),
    }
}

/// The size in memory of a number of up to 64 bits, or of a vector of one dimension.
fn byte_size(ty: Type) -> Option<i64> {
    let lanes = match ty.shape() {
        Some(&[lanes]) if ty != ty.scalar() => u64::try_from(lanes).ok()?,
        shape => shape.map_or(Some(1), |_| None)?,
    };
    let bits = u64::from(ty.scalar().bit_width().filter(|&width| width <= 64)?);
    Some((bits * lanes).div_ceil(8).next_power_of_two() as i64)
}

fn remark(ir: &Ir, op: Op, what: &str, why: &str) -> Diagnostic {
    Diagnostic::new(Severity::Remark, op.loc(ir), format!("'{}' {what}: {why}", op.name(ir)))
}
