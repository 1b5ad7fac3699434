//! `legalize-kernel-names` and `legalize-symbols`: give symbols names that PTX accepts.
//!
//! ```text
//! @"scale<f32>" (a kernel)    ──▶    @scale$3cf32$3e
//! @"core::iter::sum"          ──▶    @core__iter__sum$_0
//! ```
//!
//! Kernels are renamed first of all, so that one called `vprintf` is not taken for CUDA's.

use super::expose_variables::is_exposed;
use crate::llvm_ir::{Symbols, error_at, is_declaration, name_of, names_in, symbols_of};
use crate::{Context, Pass, PassResult, Preserved};
use oxide_dialects::nvvm;
use oxide_ir::{Attr, Ir, Op};
use rustc_hash::FxHashSet;
use std::cmp::Reverse;

#[path = "../../../host/src/launcher/ptx_name.rs"]
mod ptx_name;

pub(super) use ptx_name::SYSTEM_CALLS;
pub use ptx_name::kernel_symbol;

pub(super) static KERNELS: Pass =
    Pass::module("legalize-kernel-names", "Gives each kernel its name in PTX.", &rename_kernels);

pub(super) static OTHERS: Pass = Pass::module(
    "legalize-symbols",
    "Orders the symbols, and gives all but the kernels numbered names that PTX accepts.",
    &rename_others,
);

/// The attribute in which a renamed kernel keeps its name from the source.
const SOURCE_NAME: &str = "oxide.name";

/// The longest part of its own name that an internal symbol keeps.
const MAX_STEM_LEN: usize = 64;

/// The name that a function had before [`kernel_symbol`].
pub fn source_name(ir: &Ir, function: Op) -> &'static str {
    function.attr(ir, SOURCE_NAME).and_then(Attr::as_str).unwrap_or(name_of(ir, function))
}

fn rename_kernels(ir: &mut Ir, module: Op, _: &mut Context) -> PassResult {
    let mut symbols = Symbols::new(ir, module);
    for kernel in symbols_of(ir, module) {
        if !nvvm::is_kernel(ir, kernel) {
            continue;
        }
        let (name, symbol) = (name_of(ir, kernel), kernel_symbol(source_name(ir, kernel)));
        if symbol.is_empty() || symbols.get(&symbol).is_some_and(|other| other != kernel) {
            return Err(error_at(
                ir,
                kernel,
                format!("a kernel cannot have the name `{symbol}` in PTX"),
            ));
        }
        if symbol != name {
            kernel.set_attr(ir, SOURCE_NAME, Attr::string(name));
            symbols.rename(ir, kernel, &symbol);
        }
    }
    Ok(Preserved::Cfg)
}

/// The order and the numbers follow first use, so the PTX does not depend on what else the module
/// once held.
fn rename_others(ir: &mut Ir, module: Op, _: &mut Context) -> PassResult {
    let (symbols, all) = (Symbols::new(ir, module), symbols_of(ir, module));
    let mut kernels = Vec::from_iter(all.iter().copied().filter(|&it| nvvm::is_kernel(ir, it)));
    // NVPTX calls a parameter of `k` `k_param_0`, and ptxas crashes if a later kernel has that name.
    kernels.sort_by_key(|&kernel| Reverse(name_of(ir, kernel).matches("_param_").count()));
    let (mut order, mut seen) = (kernels.clone(), FxHashSet::from_iter(kernels.iter().copied()));
    for next in 0.. {
        let Some(&symbol) = order.get(next) else { break };
        let named = names_in(ir, symbol).into_iter().filter_map(|name| symbols.get(name));
        order.extend(named.filter(|&other| seen.insert(other)));
    }
    order.extend(all.into_iter().filter(|other| !seen.contains(other)));

    let body = module.region(ir, 0).entry(ir).expect("a module has a body");
    let others = &order[kernels.len()..];
    others.iter().rev().chain(&kernels).for_each(|symbol| symbol.move_to_end(ir, body));
    let is_cudas =
        |symbol: Op| is_declaration(ir, symbol) && SYSTEM_CALLS.contains(&name_of(ir, symbol));
    // A `$` is from an earlier `kernel_symbol`.
    let is_legal = |name: &str| kernel_symbol(name) == name.replace('$', "$24");
    let is_hosts = |symbol: Op| is_exposed(ir, symbol) && is_legal(name_of(ir, symbol));
    let numbered = others.iter().copied().filter(|&it| !is_cudas(it) && !is_hosts(it)).enumerate();
    let names: Vec<_> =
        numbered.map(|(number, it)| (it, format!("{}$_{number}", stem(ir, it)))).collect();
    symbols.rename_all(ir, names);
    Ok(Preserved::Cfg)
}

fn stem(ir: &Ir, symbol: Op) -> String {
    let name = name_of(ir, symbol);
    // Front ends number their literals, and these numbers count literals that have gone since.
    let is_literal = ["__oxide_string", "alloc", "anon.", "const.", "vtable", "switch.table"]
        .iter()
        .any(|start| name.starts_with(start));
    if is_literal && symbol.attr(ir, "constant").is_some() {
        return "constant".into();
    }
    let plain = |c: char| if c.is_ascii_alphanumeric() { c } else { '_' };
    let mut stem: String = name.chars().map(plain).collect();
    // A variable keeps both ends, since the sanitiser's reports name it by the last part of its path.
    let kept = if symbol.is(ir, &oxide_dialects::llvm::GLOBAL) { MAX_STEM_LEN / 2 } else { 0 };
    if stem.len() > MAX_STEM_LEN {
        stem.drain(MAX_STEM_LEN - kept..stem.len() - kept);
    }
    if stem.starts_with(|c: char| !c.is_ascii_digit()) { stem } else { format!("_{stem}") }
}
