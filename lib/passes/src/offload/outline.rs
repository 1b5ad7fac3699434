//! `gpu-kernel-outlining`: moves the region of each `gpu.launch` to a kernel in a `gpu.module` of its own.
//!
//! What the region uses from outside becomes the kernel's parameters, but for constants, which are copied in. So are
//! the functions that it calls.

use super::modules;
use crate::loops::{body_of, is_inside, values_used};
use crate::{Context, Pass, PassResult, Preserved};
use oxide_dialects::affine::Index;
use oxide_dialects::{func, gpu, memref};
use oxide_ir::{
    Attr, AttrKind, Builder, Diagnostic, Dict, Ir, Mapping, Op, SymbolTable, Traits, Type, Value,
    Values,
};
use rustc_hash::FxHashSet;

pub(crate) static PASS: Pass = Pass::module(
    "gpu-kernel-outlining",
    "Rewrites each gpu.launch as a gpu.launch_func of a new kernel.",
    &run,
);

fn run(ir: &mut Ir, root: Op, context: &mut Context) -> PassResult {
    let mut count = 0;
    for module in modules(ir, root) {
        let mut symbols = None;
        for function in
            module.children(ir).into_iter().filter(|op| op.is(ir, &func::FUNC)).collect::<Vec<Op>>()
        {
            let mut place = function;
            for launch in function
                .descendants(ir)
                .into_iter()
                .filter(|op| op.is(ir, &gpu::LAUNCH))
                .collect::<Vec<Op>>()
            {
                let symbols = symbols.get_or_insert_with(|| SymbolTable::new(ir, module));
                place = outline(ir, launch, (function, place), symbols)?;
                symbols.insert(ir, place);
                module.set_attr(ir, "gpu.container_module", Attr::unit());
                count += 1;
            }
        }
    }
    context.count("kernels outlined", count);
    Ok(Preserved::Nothing.if_changed(count > 0))
}

/// Gives the new module, which goes after `place`.
fn outline(
    ir: &mut Ir,
    launch: Op,
    (function, place): (Op, Op),
    symbols: &mut SymbolTable,
) -> Result<Op, Diagnostic> {
    if let Some(inner) = launch
        .descendants(ir)
        .into_iter()
        .find(|op| op.is(ir, &gpu::LAUNCH) || op.is(ir, &gpu::LAUNCH_FUNC))
    {
        return Err(inner.error(ir, "is in a kernel, which cannot launch another"));
    }
    let given = |prop| launch.attr(ir, prop).and_then(Attr::as_symbol);
    let stem = format!("{}_kernel", function.symbol_name(ir).unwrap_or_default());
    let module_name = symbols.fresh_name(given("module").unwrap_or(&stem));
    let name = given("function").unwrap_or(module_name);

    let module = gpu::MODULE
        .with([])
        .attr("sym_name", Attr::string(module_name))
        .build(&mut Builder::after(ir, place));
    let (holder, loc) = (module.region(ir, 0).add_block(ir, &[]), launch.loc(ir));
    let arguments = take_parameters(ir, launch, symbols)?;
    let types: Vec<Type> = arguments.iter().map(|argument| argument.ty(ir)).collect();
    let mut kernel = gpu::FUNC
        .with([])
        .attr("sym_name", Attr::string(name))
        .attr("function_type", Type::function(types, []))
        .attr(
            "workgroup_attributions",
            launch.attr(ir, "workgroup_attributions").unwrap_or(Attr::i64(0)),
        )
        .attr(gpu::KERNEL, Attr::unit());
    let sizes = gpu::SIZES[3..].iter().map(|slot| Index::of(ir, launch.slot(ir, slot)[0]).known());
    if let Some(sizes) =
        sizes.map(|size| (1..=1024).contains(&size).then_some(size)).collect::<Option<Vec<i64>>>()
    {
        kernel = kernel.attr("known_block_size", Attr::int_array(Type::i32(), sizes));
    }
    let kernel = kernel.build(&mut Builder::at_end(ir, holder, loc));
    let slots: Vec<Values> =
        gpu::LAUNCH.operands.iter().map(|slot| launch.slot(ir, slot.name)).collect();
    kernel.region(ir, 0).take_blocks(ir, launch.region(ir, 0));
    for end in kernel
        .children(ir)
        .into_iter()
        .filter(|op| op.is(ir, &gpu::TERMINATOR))
        .collect::<Vec<Op>>()
    {
        end.morph(ir, &gpu::RETURN, Dict::default());
    }
    copy_symbols(ir, kernel, symbols)?;

    let slots: Vec<&[Value]> =
        slots.iter().map(|slot| &slot[..]).chain([&arguments[..], &[]]).collect();
    let path = Attr::new(AttrKind::Symbol { root: module_name, nested: vec![name] });
    let new =
        gpu::LAUNCH_FUNC.with_slots(&slots).attr("kernel", path).results(launch.result_types(ir));
    let results = new.build(&mut Builder::before(ir, launch)).results(ir);
    launch.replace(ir, &results);
    Ok(module)
}

/// Makes the launch's region use nothing from outside, and gives the values that its new first arguments stand for.
fn take_parameters(ir: &mut Ir, launch: Op, symbols: &SymbolTable) -> Result<Values, Diagnostic> {
    let (entry, loc) = (body_of(ir, launch), launch.loc(ir));
    // The kernel must see the host's global, and not a copy.
    for op in launch.descendants(ir) {
        let global = op
            .attr(ir, "name")
            .filter(|_| op.is(ir, &memref::GET_GLOBAL))
            .and_then(|it| symbols.get(it.as_symbol()?));
        if global.is_some_and(|global| !may_be_copied(ir, global)) {
            op.move_before(ir, launch);
        }
    }
    let registers = [&gpu::BLOCK_ID, &gpu::THREAD_ID, &gpu::GRID_DIM, &gpu::BLOCK_DIM];
    let count = entry.num_arguments(ir)
        - launch.slot(ir, "workgroup").len()
        - launch.slot(ir, "private").len();
    for at in (0..count).rev() {
        let argument = entry.argument(ir, at);
        if argument.is_used(ir) {
            let def = registers.get(at / 3).ok_or_else(|| {
                launch.error(ir, "uses a cluster's indices, which are not supported")
            })?;
            let register = def
                .with([])
                .case("dimension", ["x", "y", "z"][at % 3])
                .value(&mut Builder::at_start(ir, entry, loc));
            argument.replace_uses(ir, register);
        }
        entry.remove_argument(ir, at);
    }
    let (mut arguments, mut mapping, mut seen) =
        (Values::new(), Mapping::default(), FxHashSet::default());
    let mut outside = values_used(ir, launch).split_off(launch.num_operands(ir));
    outside.retain(|&value| seen.insert(value) && !is_inside(ir, value, launch));
    for value in outside {
        match value.op().filter(|op| op.has(ir, Traits::CONSTANT)) {
            Some(constant) => {
                _ = mapping.clone_op(&mut Builder::at_start(ir, entry, loc), constant)
            }
            None => {
                mapping.insert(value, entry.insert_argument(ir, arguments.len(), value.ty(ir)));
                arguments.push(value);
            }
        }
    }
    for op in launch.descendants(ir) {
        op.set_operands(
            ir,
            &Values::from_iter(op.operands(ir).into_iter().map(|operand| mapping.value(operand))),
        );
    }
    Ok(arguments)
}

/// Whether a kernel with its own copy of a symbol does the same.
fn may_be_copied(ir: &Ir, symbol: Op) -> bool {
    let is_on_device =
        symbol.attr(ir, "type").and_then(Attr::as_type).and_then(memref::space_of).is_some();
    symbol.has(ir, Traits::FUNCTION) || symbol.attr(ir, "constant").is_some() || is_on_device
}

/// Copies into the kernel's module what it names, and what that names.
fn copy_symbols(ir: &mut Ir, kernel: Op, symbols: &SymbolTable) -> Result<(), Diagnostic> {
    let (mut pending, mut seen) = (vec![kernel], FxHashSet::default());
    while let Some(holder) = pending.pop() {
        for op in holder.descendants(ir) {
            for name in op
                .attrs(ir)
                .iter()
                .filter_map(|(_, attr)| attr.as_symbol())
                .filter(|&name| seen.insert(name))
            {
                let Some(symbol) = symbols.get(name) else { continue };
                if !may_be_copied(ir, symbol) {
                    return Err(op.error(ir, format!("uses the host's '{name}' in a function that a kernel calls; pass it as an argument")));
                }
                pending.push(Mapping::default().clone_op(&mut Builder::after(ir, kernel), symbol));
            }
        }
    }
    Ok(())
}
