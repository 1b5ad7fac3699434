//! The ops in which MLIR keeps what a module says besides its functions and globals.
//!
//! Oxide's importer writes these as attributes and plain globals, so only the exporter reads them.

use super::FUNC;
use super::attrs::{ARRAY, cases};
use oxide_ir::{Attr, Count, Ir, Op, OpDef, ParamDef, Prop, PropKind, Traits, ensure};

const NAME: Prop = Prop::required("sym_name", PropKind::SymbolName);

/// How a module flag is merged when modules are linked. LLVM numbers them from 1.
#[doc(hidden)]
pub const FLAG_BEHAVIOURS: &[&str] =
    &["error", "warning", "require", "override", "append", "append_unique", "max", "min"];
#[doc(hidden)]
pub const COMDAT_KINDS: &[&str] = &["any", "exactmatch", "largest", "nodeduplicate", "samesize"];

pub(super) const FLAG_ATTR: ParamDef = ParamDef::new(
    "llvm.mlir.module_flag",
    "`<max, \"PIC Level\", 2 : i32>`: a module's flag.",
    |params| {
        let is_flag = matches!(params[..], [behaviour, key, _]
            if behaviour.as_keyword().is_some_and(|it| FLAG_BEHAVIOURS.contains(&it)) && key.as_str().is_some());
        ensure!(is_flag, "expected one of {}, a string and a value", FLAG_BEHAVIOURS.join(", "));
        Ok(())
    },
);

pub static MODULE_FLAGS: OpDef =
    OpDef::new("llvm.module_flags", "The flags that a linker compares.")
        .props(&[Prop::required("flags", ARRAY)])
        .format("$flags {}");

pub static COMDAT: OpDef =
    OpDef::new("llvm.comdat", "Holds the groups that a symbol's `comdat` names.")
        .props(&[NAME])
        .regions(Count::Exactly(1))
        .traits(
            Traits::ISOLATED.and(Traits::SYMBOL_TABLE).and(Traits::GRAPH).and(Traits::SINGLE_BLOCK),
        )
        .format("$sym_name {...} {}");

pub static COMDAT_SELECTOR: OpDef =
    OpDef::new("llvm.comdat_selector", "A group of symbols, and which copy of it a linker keeps.")
        .props(&[NAME, Prop::required("comdat", cases(COMDAT_KINDS))])
        .format("$sym_name $comdat {}");

const PRIORITIES: Prop = Prop::required("priorities", ARRAY);
const DATA: Prop = Prop::required("data", ARRAY);

const fn structors(name: &'static str, summary: &'static str) -> OpDef {
    OpDef::new(name, summary).verify_symbols(|ir, op, symbols| {
        let [functions, priorities, data] = structor_lists(ir, op);
        ensure!(
            functions.len() == priorities.len() && functions.len() == data.len(),
            "needs three lists of one length"
        );
        for function in functions {
            let found = function.as_symbol().and_then(|name| symbols.get(name));
            ensure!(
                found.is_some_and(|it| it.is(ir, &FUNC)),
                "finds no 'llvm.func' for {function}"
            );
        }
        Ok(())
    })
}

pub static GLOBAL_CTORS: OpDef =
    structors("llvm.mlir.global_ctors", "The functions to run ahead of `main`.")
        .props(&[Prop::required("ctors", ARRAY), PRIORITIES, DATA])
        .format("ctors = $ctors, priorities = $priorities, data = $data {}");

pub static GLOBAL_DTORS: OpDef =
    structors("llvm.mlir.global_dtors", "The functions to run after `main`.")
        .props(&[Prop::required("dtors", ARRAY), PRIORITIES, DATA])
        .format("dtors = $dtors, priorities = $priorities, data = $data {}");

/// The functions, priorities and data of [`GLOBAL_CTORS`] or [`GLOBAL_DTORS`].
#[doc(hidden)]
pub fn structor_lists(ir: &Ir, op: Op) -> [&'static [Attr]; 3] {
    [0, 1, 2].map(|at| {
        op.attr(ir, op.def(ir).props[at].name).and_then(Attr::as_array).unwrap_or_default()
    })
}
