//! `internalize`: makes the kernels the module's only entry points, and erases what they do not reach.
//!
//! A variable that the host may set stays too. Every other definition gets internal linkage, so that LLVM may inline it and drop it.

use super::expose_variables::is_exposed;
use super::{source_name, static_cycles};
use crate::llvm_ir::{functions_of, is_declaration, name_of, names_in, set_linkage, symbols_of};
use crate::{Context, Pass, PassOption, PassResult, Preserved};
use oxide_dialects::nvvm;
use oxide_ir::{Diagnostic, Ir, Loc, Op, SymbolTable};
use rustc_hash::FxHashSet;

pub(super) static PASS: Pass = Pass::module(
    "internalize",
    "Makes all but the kernels internal, and erases what no kernel reaches.",
    &run,
)
.options(&[PassOption::text("keep", "", "The one function to keep, in place of the kernels.")]);

fn run(ir: &mut Ir, module: Op, context: &mut Context) -> PassResult {
    static_cycles::restore(ir, module);
    let mut entries = entry_points(ir, module, context.text("keep"))?;
    let (table, symbols) = (SymbolTable::new(ir, module), symbols_of(ir, module));
    entries.extend(symbols.iter().filter(|&&symbol| is_exposed(ir, symbol)));
    let is_symbol = FxHashSet::from_iter(symbols.iter().copied());
    // LLVM's own globals, such as `llvm.used`, keep what they name.
    let mut pending = module.children(ir);
    pending.retain(|op| entries.contains(op) || !is_symbol.contains(op));
    let mut reached = FxHashSet::from_iter(pending.iter().copied());
    while let Some(symbol) = pending.pop() {
        let named = names_in(ir, symbol).into_iter().filter_map(|name| table.get(name));
        pending.extend(named.filter(|&next| reached.insert(next)));
    }
    for symbol in symbols {
        if !reached.contains(&symbol) {
            context.count("symbols erased", 1);
            symbol.erase(ir);
        } else if entries.contains(&symbol) {
            set_linkage(ir, symbol, "external");
        } else if !is_declaration(ir, symbol) {
            set_linkage(ir, symbol, "internal");
            if nvvm::is_kernel(ir, symbol) {
                symbol.set_attrs(ir, symbol.attrs(ir).without(nvvm::KERNEL).without("CConv"));
            }
        }
    }
    Ok(Preserved::Cfg)
}

fn entry_points(ir: &Ir, module: Op, keep: &str) -> Result<FxHashSet<Op>, Diagnostic> {
    let is_entry = |&function: &Op| match keep {
        "" => nvvm::is_kernel(ir, function),
        name => [name_of(ir, function), source_name(ir, function)].contains(&name),
    };
    let entries = FxHashSet::from_iter(functions_of(ir, module).into_iter().filter(is_entry));
    let message = match keep {
        _ if !entries.is_empty() => return Ok(entries),
        "" => "there is no kernel: mark a function with `#[kernel]`, or in IR with `nvvm.kernel`"
            .into(),
        name => format!("there is no function `{}`", name.escape_debug()),
    };
    Err(Diagnostic::error(Loc::UNKNOWN, message))
}
