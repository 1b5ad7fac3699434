//! `expose-variables`: gives the statics that the host sets and reads their names and spaces in PTX.
//!
//! ```text
//! llvm.mlir.global internal @__oxide.constant.SCALE.ORIGIN()
//!     ──▶    llvm.mlir.global external externally_initialized @SCALE() {addr_space = 4}
//! ```
//!
//! `#[constant]` leaves such a name, and `#[device]` one with `global`. The origin stays only where
//! another symbol has the name. Later passes keep an
//! `externally_initialized` variable, and assume nothing of its value.

use super::kernel_symbol;
use crate::llvm_ir::{Emit, Symbols, globals_of, is_declaration, name_of, set_linkage, space};
use crate::{Context, Pass, PassResult, Preserved};
use oxide_dialects::llvm::{self, build};
use oxide_ir::{Attr, Builder, Ir, Op, Type};
use rustc_hash::FxHashMap;

pub(super) static PASS: Pass = Pass::module(
    "expose-variables",
    "Gives the statics that the host sets and reads their names and spaces in PTX.",
    &run,
);

const EXTERNALLY_INITIALIZED: &str = "externally_initialized";

const PREFIXES: [(&str, u32); 2] =
    [("__oxide.constant.", space::CONSTANT), ("__oxide.global.", space::GLOBAL)];

/// Whether the host may look the symbol up by its name.
pub(super) fn is_exposed(ir: &Ir, symbol: Op) -> bool {
    symbol.attr(ir, EXTERNALLY_INITIALIZED).is_some()
        && !is_declaration(ir, symbol)
        && crate::llvm_ir::space_of(ir, symbol) != crate::llvm_ir::space::SHARED
}

fn run(ir: &mut Ir, module: Op, _: &mut Context) -> PassResult {
    let marked = |global: Op| {
        let name = name_of(ir, global);
        PREFIXES
            .iter()
            .find_map(|&(prefix, space)| Some((global, name.strip_prefix(prefix)?, space)))
    };
    let marked = Vec::from_iter(globals_of(ir, module).into_iter().filter_map(marked));
    if marked.is_empty() {
        return Ok(Preserved::All);
    }
    let mut symbols = Symbols::new(ir, module);
    let plain = |name: &'static str| name.split('.').next().unwrap_or(name);
    let mut counts = FxHashMap::<&str, usize>::default();
    marked.iter().for_each(|&(_, name, _)| *counts.entry(plain(name)).or_default() += 1);
    for (global, name, space) in marked {
        let is_free = counts[plain(name)] == 1 && symbols.get(plain(name)).is_none();
        let symbol = kernel_symbol(if is_free { plain(name) } else { name });
        if symbols.get(&symbol).is_some() {
            let message = format!("the static `{name}` has the name of another symbol: rename it");
            return Err(symbols.error(ir, global, message));
        }
        for &address in symbols.references(name_of(ir, global)) {
            let b = &mut Builder::before(ir, address);
            let specific = build::address_of(b, &symbol, space);
            let generic = b.cast(&llvm::ADDRSPACECAST, specific, Type::ptr());
            address.replace(ir, &[generic]);
        }
        symbols.rename(ir, global, &symbol);
        set_linkage(ir, global, "external");
        let attrs = global.attrs(ir).without("constant").without("unnamed_addr");
        let attrs = attrs.with(EXTERNALLY_INITIALIZED, Attr::unit());
        global.set_attrs(ir, attrs.with("addr_space", Attr::i32(space as i32)));
    }
    Ok(Preserved::Cfg)
}
