//! What the declarations of MLIR's dialects share.

use oxide_ir::{Attr, Block, Ir, Op, OpDef, Slot, Traits, Type, Types, ensure};

pub(crate) type Verdict = Result<(), String>;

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

pub(crate) const fn indices(name: &'static str) -> Slot {
    Slot::fixed(name, Type::index).many()
}

/// Checks that an attribute's one parameter is one of `words`.
pub(crate) fn one_word(params: &[Attr], words: &[&str]) -> Verdict {
    let is_known = |word: Attr| word.as_keyword().is_some_and(|word| words.contains(&word));
    ensure!(matches!(params[..], [word] if is_known(word)), "expected {}", words.join(" or "));
    Ok(())
}

/// The numbers in an `array<i64>` property.
pub(crate) fn numbers_of(ir: &Ir, op: Op, prop: &str) -> &'static [i64] {
    op.attr(ir, prop).and_then(Attr::as_ints).unwrap_or_default()
}

/// Checks a region's one block: the types of its arguments, its terminator, and the types that that passes on.
pub(crate) fn expect_body(
    ir: &Ir,
    (op, region): (Op, usize),
    arguments: &[Type],
    terminator: &OpDef,
    yielded: &[Type],
) -> Verdict {
    let (block, given) = body(ir, op, region, terminator)?;
    same_types("block arguments", &block.argument_types(ir), "expected ones", arguments)?;
    same_types("yielded values", &given, "expected ones", yielded)
}

/// The one block of a region, and the types that its terminator passes on.
pub(crate) fn body(
    ir: &Ir,
    op: Op,
    index: usize,
    terminator: &OpDef,
) -> Result<(Block, Types), String> {
    let block = op.region(ir, index).entry(ir);
    let block = block.ok_or_else(|| format!("region #{index} needs one block"))?;
    let last = block.last(ir).filter(|last| last.is(ir, terminator));
    let last =
        last.ok_or_else(|| format!("expects region #{index} to end with '{}'", terminator.name))?;
    Ok((block, last.operand_types(ir)))
}

pub(crate) fn same_types(what: &str, given: &[Type], other: &str, wanted: &[Type]) -> Verdict {
    ensure!(
        given.len() == wanted.len(),
        "has a different number of {what} and {other}: {} != {}",
        given.len(),
        wanted.len()
    );
    for (index, (given, wanted)) in given.iter().zip(wanted).enumerate() {
        ensure!(
            given == wanted,
            "{what} and {other} differ in type #{index}: '{given}' != '{wanted}'"
        );
    }
    Ok(())
}
