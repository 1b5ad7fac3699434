//! MLIR's ops for a module's flags, comdats, constructors and destructors.

use super::constants::number;
use super::{Exporter, Fallible, identifier, items, put};
use crate::vocabulary::DEBUG_FLAGS;
use oxide_dialects::llvm;
use oxide_ir::{Attr, AttrKind, Ir, Op, SymbolTable, Type};
use rustc_hash::FxHashMap;

/// The nodes of `!llvm.module.flags` that the module's ops stand for. Profiles are left out.
pub(super) fn flags(ir: &Ir, module: Op) -> Vec<Attr> {
    let node = |flag: &Attr| {
        let &[behaviour, key, value] = flag.params_of("llvm.mlir.module_flag")? else {
            return None;
        };
        let behaviour =
            llvm::FLAG_BEHAVIOURS.iter().position(|&it| Some(it) == behaviour.as_keyword())?;
        let is_plain = value.as_int().is_some() || value.as_bytes().is_some();
        (is_plain && !DEBUG_FLAGS.contains(&key.as_str()?))
            .then(|| Attr::array([Attr::i32(behaviour as i32 + 1), key, value]))
    };
    let ops = module.children(ir).into_iter().filter(|op| op.is(ir, &llvm::MODULE_FLAGS));
    ops.flat_map(|op| items(op.attr(ir, "flags"))).filter_map(node).collect()
}

/// The selectors in each `llvm.comdat`.
pub(super) type Selectors = FxHashMap<&'static str, SymbolTable>;

impl Exporter<'_> {
    /// The name and kind of the comdat that `@holder::@selector` names.
    pub(super) fn selected_comdat(
        &mut self,
        reference: Attr,
    ) -> Option<(&'static str, &'static str)> {
        let (ir, AttrKind::Symbol { root, nested }) = (self.ir, reference.kind()) else {
            return None;
        };
        let holder = self.symbols.get(root)?;
        let selectors = self.selectors.entry(root).or_insert_with(|| SymbolTable::new(ir, holder));
        let name = *nested.first()?;
        Some((name, selectors.get(name)?.case(ir, "comdat")?))
    }

    /// Writes `llvm.mlir.global_ctors` or `llvm.mlir.global_dtors` as LLVM's array.
    pub(super) fn structors(&mut self, out: &mut String, op: Op) -> Fallible {
        const ENTRY: &str = "{ i32, ptr, ptr }";
        let [functions, priorities, data] = llvm::structor_lists(self.ir, op);
        let pointer =
            |symbol: &Attr| symbol.as_symbol().map_or("null".into(), |name| identifier('@', name));
        let mut entries = Vec::new();
        for ((function, &priority), data) in functions.iter().zip(priorities).zip(data) {
            let priority = number(priority, Type::i32()).ok_or("a priority must be an integer")?;
            entries.push(format!(
                "{ENTRY} {{ i32 {priority}, ptr {}, ptr {} }}",
                pointer(function),
                pointer(data)
            ));
        }
        let name = op.name(self.ir).replace("mlir.", "");
        put!(
            out,
            "@{name} = appending global [{} x {ENTRY}] [{}]\n",
            entries.len(),
            entries.join(", ")
        );
        Ok(())
    }
}
