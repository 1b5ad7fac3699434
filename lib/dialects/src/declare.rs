//! What the declarations of MLIR's dialects share.

use oxide_ir::{Ir, Op, OpDef, Traits, ensure};

/// Declares a `static` for each op, `OPS` that lists them, and `DIALECT` from the first expression.
macro_rules! ops {
    ($dialect:expr; $($name:ident = $def:expr;)*) => {
        pub static DIALECT: oxide_ir::Dialect = $dialect;
        static OPS: &[&oxide_ir::OpDef] = &[$(&$name),*];
        $(pub static $name: oxide_ir::OpDef = $def;)*
    };
}

/// A dialect's `Rewrites`, from functions that give `Some` once they have rewritten one of their ops.
macro_rules! patterns {
    ($($rewrite:path => $($def:ident),+;)*) => {
        Rewrites(&[$($((&$def, |builder, op| $rewrite(builder, op).is_some()),)+)*])
    };
}

pub(crate) use {ops, patterns};

pub(crate) fn expect_parent(ir: &Ir, op: Op, parents: &[&OpDef]) -> Result<(), String> {
    if op.parent(ir).is_some_and(|parent| parents.contains(&parent.def(ir))) {
        return Ok(());
    }
    let names: Vec<&str> = parents.iter().map(|def| def.name).collect();
    Err(format!("expects parent op '{}'", names.join("' or '")))
}

/// Checks that a symbol lies where it can be looked up.
pub(crate) fn expect_symbol_table(ir: &Ir, op: Op) -> Result<(), String> {
    let may_hold_symbols = Traits::SYMBOL_TABLE.and(Traits::UNREGISTERED);
    ensure!(
        op.parent(ir).is_none_or(|parent| parent.has(ir, may_hold_symbols)),
        "symbol's parent must have the SymbolTable trait"
    );
    Ok(())
}
