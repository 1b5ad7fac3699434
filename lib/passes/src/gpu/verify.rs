//! `verify-device-code` and `verify-ptx-target`: say at the user's line what LLVM, `ptxas` or the
//! driver would refuse without one.

use super::initializer::{Image, size_of};
use super::names::SYSTEM_CALLS;
use super::{ARCH, Arch, arch_option, source_name};
use crate::llvm_ir::*;
use crate::{Context, Pass, PassResult, Preserved};
use oxide_dialects::llvm::{self, layout};
use oxide_dialects::nvvm;
use oxide_ir::{Attr, Diagnostic, Effects, Ir, Op, Type};
use rustc_hash::{FxHashMap, FxHashSet};

pub(super) static DEVICE: Pass = Pass::module(
    "verify-device-code",
    "Refuses what no GPU can do, whether it is to run on one or on the CPU.",
    &verify_device_code,
);

pub(super) static TARGET: Pass = Pass::module(
    "verify-ptx-target",
    "Refuses what PTX or the architecture lacks, and what exceeds its limits.",
    &verify_target,
)
.options(&[ARCH]);

/// CUDA's limit on all of a kernel's parameters.
const MAX_PARAMETER_BYTES: u64 = 32764;
const BARRIERS: i64 = 16;
const WARP_SIZE: i64 = 32;

type Verdict = Result<(), Diagnostic>;

/// Both back ends are little-endian with 64-bit pointers. A module for another kind of machine has
/// that machine's sizes and offsets in its code.
pub fn check_machine(ir: &Ir, module: Op) -> Verdict {
    let layout = module.attr(ir, "llvm.data_layout").and_then(Attr::as_str);
    let unlike = layout.unwrap_or_default().split('-').find_map(|spec| {
        match spec.split(':').collect::<Vec<_>>()[..] {
            ["E"] => Some("is big-endian".to_owned()),
            ["p" | "p0", bits, ..] if bits != "64" => Some(format!("has {bits}-bit pointers")),
            _ => None,
        }
    });
    let Some(unlike) = unlike else { return Ok(()) };
    let message = format!(
        "this module is for a target that {unlike}; compile it for a 64-bit, little-endian one"
    );
    Err(Diagnostic::error(module.loc(ir), message))
}

fn verify_device_code(ir: &mut Ir, module: Op, _: &mut Context) -> PassResult {
    let variables = globals_of(ir, module);
    let is_shared = |&variable: &Op| space_of(ir, variable) == space::SHARED;
    let shared: Vec<&str> =
        variables.iter().filter(|it| is_shared(it)).map(|&it| name_of(ir, it)).collect();
    // Shared memory has no initial value, and no address until a block runs.
    for &variable in variables.iter().filter(|_| !shared.is_empty()) {
        let name = name_of(ir, variable).escape_debug();
        let message =
            if is_shared(&variable) && !Image::of(ir, variable).is_ok_and(|it| it.is_zero()) {
                format!("`{name}` is shared memory, which cannot have an initial value")
            } else if names_in(ir, variable).iter().any(|named| shared.contains(named)) {
                format!("the initial value of `{name}` points to shared memory")
            } else {
                continue;
            };
        return Err(Symbols::new(ir, module).error(ir, variable, message));
    }
    let mut barriers = module.descendants(ir).into_iter().filter(|op| op.is(ir, &nvvm::BARRIER));
    barriers.try_for_each(|barrier| check_barrier(ir, barrier))?;
    Ok(Preserved::All)
}

fn check_barrier(ir: &Ir, barrier: Op) -> Verdict {
    let constant = |slot| llvm::integer_constant(ir, *barrier.slot(ir, slot).first()?)?.as_i64();
    let message = match (constant("barrierId"), constant("numberOfThreads")) {
        (Some(id), _) if !(0..BARRIERS).contains(&id) => {
            format!("a block's barriers are numbered 0 to 15, not {id}")
        }
        (_, Some(count)) if count % WARP_SIZE != 0 => {
            format!("a barrier counts threads in multiples of 32, not {count}")
        }
        _ => return Ok(()),
    };
    Err(error_at(ir, barrier, message))
}

fn verify_target(ir: &mut Ir, module: Op, context: &mut Context) -> PassResult {
    let (arch, symbols) = (arch_option(context.text("arch"))?, Symbols::new(ir, module));
    for symbol in symbols.imports(ir) {
        let name = name_of(ir, symbol);
        if !SYSTEM_CALLS.contains(&name) && space_of(ir, symbol) != space::SHARED {
            let message =
                format!("`{}` is not defined, so it cannot be used on a GPU", name.escape_debug());
            return Err(symbols.error(ir, symbol, message));
        }
    }
    for function in functions_of(ir, module) {
        if nvvm::is_kernel(ir, function) {
            check_parameters(ir, function)?;
        }
        check_passed_types(ir, function)?;
        function.descendants(ir).into_iter().try_for_each(|op| check_op(ir, op, arch))?;
    }
    check_shared_size(ir, module, &symbols, arch)?;
    Ok(Preserved::All)
}

fn check_parameters(ir: &Ir, kernel: Op) -> Verdict {
    let name = source_name(ir, kernel).escape_debug();
    // NVPTX prints a kernel's `i24` as `.u24`, which PTX does not have.
    let is_odd =
        |ty: &&Type| ty.int_width().is_some_and(|bits| !matches!(bits, 1 | 8 | 16 | 32 | 64 | 128));
    let message = match (
        kernel.signature(ir).unwrap_or_default().0.iter().find(is_odd),
        parameter_bytes(ir, kernel),
    ) {
        (Some(ty), _) => format!(
            "`{name}` takes an {ty}, but a kernel's integers have 1, 8, 16, 32, 64 or 128 bits"
        ),
        (_, bytes) if bytes > MAX_PARAMETER_BYTES => format!(
            "the parameters of `{name}` take {bytes} bytes, but CUDA allows {MAX_PARAMETER_BYTES}: pass a reference or a slice"
        ),
        _ => return Ok(()),
    };
    Err(error_at(ir, kernel, message))
}

/// NVPTX sizes a parameter for packed lanes, and then passes a byte for each.
fn check_passed_types(ir: &Ir, function: Op) -> Verdict {
    let (inputs, results) = function.signature(ir).unwrap_or_default();
    let (mut pending, mut seen) = ([inputs, results].concat(), FxHashSet::default());
    while let Some(ty) = pending.pop() {
        if ty.shape().is_some() && ty.scalar().int_width().is_some_and(|bits| bits < 8) {
            let name = source_name(ir, function).escape_debug();
            let message = format!(
                "`{name}` passes a '{ty}', but on a GPU only a function that is inlined can pass lanes of under 8 bits"
            );
            return Err(error_at(ir, function, message));
        }
        let members = llvm::fields(ty).unwrap_or_default().iter().copied().chain(ty.element());
        pending.extend(members.filter(|&member| seen.insert(member)));
    }
    Ok(())
}

/// The size of a kernel's parameters, with the padding between them.
pub fn parameter_bytes(ir: &Ir, kernel: Op) -> u64 {
    let types = kernel.signature(ir).unwrap_or_default().0.iter().enumerate();
    types.fold(0u64, |end, (at, &ty)| {
        let attrs = param_attrs(ir, kernel, at);
        let by_value = attrs.get("llvm.byval").and_then(Attr::as_type);
        let stated = by_value.and(attrs.get("llvm.align")).and_then(Attr::as_u64).unwrap_or(1);
        let ty = by_value.unwrap_or(ty);
        let align = layout::align_of(ty).unwrap_or(1).max(stated);
        end.div_ceil(align).saturating_mul(align).saturating_add(size_of(ty) as u64)
    })
}

fn check_op(ir: &Ir, op: Op, arch: Arch) -> Verdict {
    if let Some(intrinsic) = nvvm::declaration_of(ir, op).filter(|it| arch.number() < it.least_arch)
    {
        let message = format!(
            "`{}` needs sm_{} or later, not {arch}",
            intrinsic.family(),
            intrinsic.least_arch
        );
        return Err(error_at(ir, op, message));
    }
    #[rustfmt::skip]
    let only_moves = [
        &llvm::SELECT, &llvm::BITCAST, &llvm::FREEZE, &llvm::INSERTVALUE, &llvm::EXTRACTVALUE,
        &llvm::INSERTELEMENT, &llvm::EXTRACTELEMENT, &llvm::FNEG, &llvm::FABS,
    ];
    let computes =
        op.num_operands(ir) > 0 && op.num_results(ir) > 0 && !only_moves.contains(&op.def(ir));
    let mut types = op.operand_types(ir).into_iter().chain(op.result_types(ir)).map(Type::scalar);
    match types.find(|ty| ty.is_float() && ty.bit_width() > Some(64)) {
        Some(ty)
            if computes
                && (op.effects(ir) == Effects::NONE || op.is(ir, &llvm::CALL_INTRINSIC)) =>
        {
            Err(error_at(ir, op, format!("a GPU has no arithmetic on {ty}")))
        }
        _ => Ok(()),
    }
}

/// No kernel may reach more static shared memory than a block can have.
fn check_shared_size(ir: &Ir, module: Op, symbols: &Symbols, arch: Arch) -> Verdict {
    let (limit, mut totals) = (arch.static_shared_bytes(), FxHashMap::<Op, u64>::default());
    let mut variables = globals_of(ir, module);
    variables.retain(|&it| space_of(ir, it) == space::SHARED && !is_declaration(ir, it));
    let size = |variable: Op| size_of(global_type(ir, variable)) as u64;
    if variables.iter().map(|&it| size(it)).fold(0, u64::saturating_add) <= limit {
        return Ok(());
    }
    for variable in variables {
        for kernel in
            symbols.reaching(ir, variable).into_iter().filter(|&it| nvvm::is_kernel(ir, it))
        {
            let total = totals.entry(kernel).or_default();
            *total = total.saturating_add(size(variable));
            if *total > limit {
                let message = format!(
                    "`{}` needs at least {total} bytes of static shared memory, but {arch} allows \
                     {limit}: only dynamic shared memory can be larger",
                    source_name(ir, kernel).escape_debug()
                );
                return Err(symbols.error(ir, variable, message));
            }
        }
    }
    Ok(())
}
