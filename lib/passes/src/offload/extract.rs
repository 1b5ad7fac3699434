//! `gpu-extract-kernels`: leaves only the device's side of a program, as one module.

use crate::{Context, Pass, PassResult, Preserved};
use oxide_dialects::gpu;
use oxide_ir::{Attr, Ir, Op, intern};
use rustc_hash::{FxHashMap, FxHashSet};

pub(crate) static PASS: Pass = Pass::module(
    "gpu-extract-kernels",
    "If a module has gpu.modules, replaces all that it holds with their contents.",
    &run,
);

/// For a `gpu.module`'s name and a symbol's, the name of that symbol once the modules are one. The first keeps its own.
pub(super) fn merged_names(
    ir: &Ir,
    module: Op,
) -> FxHashMap<(&'static str, &'static str), &'static str> {
    let holders = module.children(ir).into_iter().filter(|op| op.is(ir, &gpu::MODULE));
    let symbols = holders.flat_map(|holder| {
        holder
            .children(ir)
            .into_iter()
            .filter_map(move |op| holder.symbol_name(ir).zip(op.symbol_name(ir)))
    });
    let symbols: Vec<_> = symbols.collect();
    let (mut taken, mut used) =
        (FxHashSet::from_iter(symbols.iter().map(|symbol| symbol.1)), FxHashSet::default());
    let rename = |(holder, name): (&'static str, &'static str)| {
        let mut others =
            (0..).map(|count| intern(&format!("{holder}_{name}{}", "_".repeat(count))));
        (
            (holder, name),
            if used.insert(name) {
                name
            } else {
                others.find(|&it| taken.insert(it)).unwrap_or(name)
            },
        )
    };
    symbols.into_iter().map(rename).collect()
}

fn run(ir: &mut Ir, module: Op, _: &mut Context) -> PassResult {
    let children = module.children(ir);
    if !children.iter().any(|op| op.is(ir, &gpu::MODULE)) {
        return Ok(Preserved::All);
    }
    if let Some(function) =
        children.iter().flat_map(|it| it.children(ir)).find(|op| op.is(ir, &gpu::FUNC))
    {
        return Err(
            function.error(ir, "cannot leave its gpu.module; run convert-gpu-to-nvvm first")
        );
    }
    let (names, mut declared) = (merged_names(ir, module), FxHashSet::default());
    for child in children {
        let holder = child.symbol_name(ir).filter(|_| child.is(ir, &gpu::MODULE));
        if let Some(holder) = holder {
            // A declaration names something outside, so it keeps its name and is needed once.
            let is_import = |ir: &Ir, op: Op| {
                op.signature(ir).is_some() && op.region(ir, 0).entry(ir).is_none()
            };
            let imports: FxHashSet<_> = child
                .children(ir)
                .into_iter()
                .filter(|&op| is_import(ir, op))
                .filter_map(|op| op.symbol_name(ir))
                .collect();
            let renamed = |name: Option<&'static str>| {
                names.get(&(holder, name.filter(|it| !imports.contains(it))?)).copied()
            };
            for op in child.descendants(ir) {
                for (key, attr) in op.attrs(ir).iter() {
                    renamed(attr.as_symbol())
                        .inspect(|name| op.set_attr(ir, key, Attr::symbol(name)));
                }
            }
            for op in child.children(ir) {
                renamed(op.symbol_name(ir))
                    .inspect(|&name| op.set_attr(ir, "sym_name", Attr::string(name)));
                if !is_import(ir, op) || declared.insert(op.symbol_name(ir)) {
                    op.move_before(ir, child);
                }
            }
        }
        child.erase(ir);
    }
    module.remove_attr(ir, "gpu.container_module");
    Ok(Preserved::Nothing)
}
