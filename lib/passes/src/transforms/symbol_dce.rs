//! Erases the private functions and globals that nothing public leads to, in each symbol table.

use super::inline::symbols::erase_unused;
use crate::{Context, Pass, PassResult, Preserved};
use oxide_ir::{Attr, Ir, Op, SymbolTable, Traits};

pub(crate) static PASS: Pass =
    Pass::module("symbol-dce", "Erases the private symbols that nothing public leads to.", &run);

fn run(ir: &mut Ir, module: Op, context: &mut Context) -> PassResult {
    let mut tables = module.descendants(ir);
    tables.retain(|op| op.has(ir, Traits::SYMBOL_TABLE));
    let mut erased = 0;
    // What goes from an inner table may have been the last to name a symbol of an outer one.
    for table in tables.into_iter().rev().chain([module]) {
        erased += erase_unused(ir, table, &SymbolTable::new(ir, table), is_private).0;
    }
    context.count("symbols erased", erased);
    Ok(Preserved::Nothing.if_changed(erased > 0))
}

fn is_private(ir: &Ir, op: Op) -> bool {
    op.attr(ir, "sym_visibility").and_then(Attr::as_str) == Some("private")
        && op.symbol_name(ir).is_some()
        && !op.is_used(ir)
        && !crate::lower::is_kernel(ir, op)
}
