//! The rules of kernels, launches and reductions.

use super::{FUNC, MODULE, TERMINATOR, YIELD};
use crate::declare::{Verdict, expect_parent, same_types};
use oxide_ir::{Attr, AttrKind, Ir, Op, SymbolTable, Traits, Types, ensure};

/// Marks a function as one that a launch may name.
pub const KERNEL: &str = "gpu.kernel";

pub(super) fn path(name: Attr) -> Option<(&'static str, &'static str)> {
    let AttrKind::Symbol { root, nested } = name.kind() else { return None };
    if let [kernel] = nested[..] { Some((root, kernel)) } else { None }
}

/// The names of the module and the kernel of a verified `gpu.launch_func`.
pub fn kernel_of(ir: &Ir, launch: Op) -> (&'static str, &'static str) {
    launch.attr(ir, "kernel").and_then(path).expect("the op is verified")
}

pub(super) fn function(ir: &Ir, op: Op) -> Verdict {
    expect_parent(ir, op, &[&MODULE])?;
    ensure!(op.symbol_name(ir).is_some(), "requires attribute 'sym_name'");
    let entry = op.region(ir, 0).entry(ir).ok_or("expected body with at least one block")?;
    let (inputs, results) = op.signature(ir).unwrap_or_default();
    ensure!(
        op.attr(ir, KERNEL).is_none() || results.is_empty(),
        "expected void return type for kernel function"
    );
    let buffers = &entry.argument_types(ir)[inputs.len()..];
    let shared = op.attr(ir, "workgroup_attributions").map_or(Some(0), Attr::as_u64);
    ensure!(
        shared.is_some_and(|count| count <= buffers.len() as u64),
        "has fewer buffers than 'workgroup_attributions' says"
    );
    ensure!(
        buffers.iter().all(|ty| ty.as_memref().is_some()),
        "expected memref type in attribution"
    );
    Ok(())
}

pub(super) fn launch(ir: &Ir, op: Op) -> Verdict {
    let mut ends = op.region(ir, 0).blocks(ir).filter_map(|block| block.last(ir));
    ensure!(
        ends.all(|end| end.is(ir, &TERMINATOR) || end.num_successors(ir) > 0),
        "expected 'gpu.terminator' or a terminator with successors"
    );
    Ok(())
}

pub(super) fn launch_func(ir: &Ir, op: Op, symbols: &SymbolTable) -> Verdict {
    ensure!(
        op.ancestors(ir).any(|outer| outer.attr(ir, "gpu.container_module").is_some()),
        "expected the closest surrounding module to have the 'gpu.container_module' attribute"
    );
    let (module, name) = kernel_of(ir, op);
    let holder = symbols.get(module).filter(|holder| holder.is(ir, &MODULE));
    let holder = holder.ok_or_else(|| format!("kernel container '{module}' is undefined"))?;
    let kernel = holder
        .children(ir)
        .into_iter()
        .find(|it| it.symbol_name(ir) == Some(name) && it.has(ir, Traits::FUNCTION));
    let kernel = kernel.ok_or_else(|| format!("kernel function '{name}' is undefined"))?;
    ensure!(
        kernel.attr(ir, KERNEL).is_some(),
        "kernel function is missing the '{KERNEL}' attribute"
    );
    if !kernel.is(ir, &FUNC) && !kernel.is(ir, &crate::func::FUNC) {
        return Ok(());
    }
    let given: Types = op.slot(ir, "arguments").iter().map(|argument| argument.ty(ir)).collect();
    same_types(
        "arguments",
        &given,
        "kernel's parameters",
        kernel.signature(ir).unwrap_or_default().0,
    )
}

pub(super) fn all_reduce(ir: &Ir, op: Op) -> Verdict {
    let (region, ty) = (op.region(ir, 0), op.result_type(ir, 0));
    ensure!(
        region.entry(ir).is_some() != op.attr(ir, "op").is_some(),
        "expected either an op attribute or a non-empty body"
    );
    let Some(entry) = region.entry(ir) else { return fits_type(ir, op) };
    same_types("region arguments", &entry.argument_types(ir), "expected ones", &[ty, ty])?;
    let ends: Vec<Op> = region
        .blocks(ir)
        .filter_map(|block| block.last(ir))
        .filter(|end| end.is(ir, &YIELD))
        .collect();
    ensure!(!ends.is_empty(), "expected gpu.yield op in region");
    ends.iter()
        .try_for_each(|end| same_types("yielded values", &end.operand_types(ir), "results", &[ty]))
}

pub(super) fn subgroup_reduce(ir: &Ir, op: Op) -> Verdict {
    let [size, stride] =
        ["cluster_size", "cluster_stride"].map(|name| op.attr(ir, name).and_then(Attr::as_u64));
    ensure!(
        size.is_some() || stride.is_none(),
        "cluster stride can only be specified if cluster size is specified"
    );
    ensure!(
        size.into_iter().chain(stride).all(u64::is_power_of_two),
        "needs a cluster size and stride that are powers of two"
    );
    fits_type(ir, op)
}

fn fits_type(ir: &Ir, op: Op) -> Verdict {
    let (kind, ty) = (op.case(ir, "op").unwrap_or_default(), op.result_type(ir, 0));
    ensure!(
        matches!(kind, "add" | "mul") || kind.ends_with('f') == ty.scalar().is_float(),
        "`{kind}` reduction operation is not compatible with type '{ty}'"
    );
    Ok(())
}
