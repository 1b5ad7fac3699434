//! A module's functions and globals, and the ops that name each.

use super::{enclosing_symbol, user_location};
use oxide_dialects::llvm::{self, build};
use oxide_ir::{Attr, Builder, Diagnostic, Ir, Loc, Op, Type};
use rustc_hash::{FxHashMap, FxHashSet};

/// The symbols and references of a module, as they were when this was made or as it changed them.
pub struct Symbols {
    module: Op,
    table: FxHashMap<&'static str, Op>,
    references: FxHashMap<&'static str, Vec<Op>>,
}

/// The attribute with which an op names a symbol, and that symbol.
pub fn reference(ir: &Ir, op: Op) -> Option<(&'static str, &'static str)> {
    let key = match op.def(ir) {
        def if def == &llvm::CALL || def == &llvm::INVOKE => "callee",
        def if def == &llvm::BLOCKADDRESS => {
            return Some(("block_addr", llvm::addressed_block(ir, op)?.0));
        }
        def if def == &llvm::ADDRESSOF => "global_name",
        def if def == &llvm::FUNC => "personality",
        _ => return None,
    };
    Some((key, op.attr(ir, key)?.as_symbol()?))
}

pub fn name_of(ir: &Ir, symbol: Op) -> &'static str {
    symbol.symbol_name(ir).unwrap_or_default()
}

/// Whether a function or global is defined outside the module.
pub fn is_declaration(ir: &Ir, symbol: Op) -> bool {
    symbol.region(ir, 0).entry(ir).is_none()
        && symbol.attr(ir, "value").is_none()
        && matches!(symbol.case(ir, "linkage"), Some("external" | "extern_weak"))
}

/// The functions and globals of a module, but for LLVM's own, such as `llvm.used`.
pub fn symbols_of(ir: &Ir, module: Op) -> Vec<Op> {
    let is_symbol = |op: &Op| [&llvm::FUNC, &llvm::GLOBAL, &llvm::ALIAS].contains(&op.def(ir));
    let symbols = module.children(ir).into_iter().filter(is_symbol);
    symbols.filter(|&symbol| !name_of(ir, symbol).starts_with("llvm.")).collect()
}

/// The module's functions that have bodies.
pub fn functions_of(ir: &Ir, module: Op) -> Vec<Op> {
    let is_defined = |&op: &Op| op.is(ir, &llvm::FUNC) && !is_declaration(ir, op);
    module.children(ir).into_iter().filter(is_defined).collect()
}

pub fn globals_of(ir: &Ir, module: Op) -> Vec<Op> {
    symbols_of(ir, module).into_iter().filter(|op| op.is(ir, &llvm::GLOBAL)).collect()
}

pub fn global_type(ir: &Ir, global: Op) -> Type {
    global.attr(ir, "global_type").and_then(Attr::as_type).expect("a global has a type")
}

/// The address space of a symbol.
pub fn space_of(ir: &Ir, symbol: Op) -> u32 {
    symbol.attr(ir, "addr_space").and_then(Attr::as_u64).unwrap_or(0) as u32
}

/// The symbols that a function or an initialiser names, in order and with repeats.
pub fn names_in(ir: &Ir, symbol: Op) -> Vec<&'static str> {
    if symbol.is(ir, &llvm::GLOBAL_CTORS) || symbol.is(ir, &llvm::GLOBAL_DTORS) {
        return llvm::structor_lists(ir, symbol)
            .concat()
            .into_iter()
            .filter_map(Attr::as_symbol)
            .collect();
    }
    let ops = std::iter::once(symbol).chain(symbol.descendants(ir));
    ops.filter_map(|op| Some(reference(ir, op)?.1)).collect()
}

pub fn set_linkage(ir: &mut Ir, symbol: Op, linkage: &str) {
    let attrs = symbol.attrs(ir).without("visibility_").without("llvm.comdat").without("comdat");
    symbol.set_attrs(
        ir,
        attrs.with("linkage", Attr::dialect("llvm.linkage", [Attr::keyword(linkage)])),
    );
}

/// A builder that adds symbols to a module.
pub fn at_end_of(ir: &mut Ir, module: Op) -> Builder<'_> {
    let body = module.region(ir, 0).entry(ir).expect("a module has a body");
    Builder::at_end(ir, body, Loc::UNKNOWN)
}

impl Symbols {
    pub fn new(ir: &Ir, module: Op) -> Self {
        let named = |op: Op| Some((op.symbol_name(ir)?, op));
        let table = module.children(ir).into_iter().filter_map(named).collect();
        let mut references = FxHashMap::<_, Vec<Op>>::default();
        module.walk(ir, &mut |op| {
            if let Some((_, name)) = reference(ir, op) {
                references.entry(name).or_default().push(op);
            }
        });
        Self { module, table, references }
    }

    pub fn get(&self, name: &str) -> Option<Op> {
        self.table.get(name).copied()
    }

    pub fn references(&self, name: &str) -> &[Op] {
        self.references.get(name).map_or(&[], Vec::as_slice)
    }

    /// The direct calls of a function.
    pub fn calls(&self, ir: &Ir, name: &str) -> Vec<Op> {
        let is_call = |op: &Op| op.is_live(ir) && op.is(ir, &llvm::CALL);
        self.references(name).iter().copied().filter(is_call).collect()
    }

    /// The declarations that are in use.
    pub fn imports(&self, ir: &Ir) -> Vec<Op> {
        let is_import =
            |&op: &Op| is_declaration(ir, op) && !self.references(name_of(ir, op)).is_empty();
        symbols_of(ir, self.module).into_iter().filter(is_import).collect()
    }

    /// The function of this name, which is declared with the type `ty` if there is none.
    pub fn declare(&mut self, ir: &mut Ir, name: &str, ty: Type) -> Op {
        self.get(name).unwrap_or_else(|| {
            let function = build::function(name, ty).build(&mut at_end_of(ir, self.module));
            self.table.insert(name_of(ir, function), function);
            function
        })
    }

    /// Gives a symbol a name that is free.
    pub fn rename(&mut self, ir: &mut Ir, symbol: Op, new: &str) {
        let old = name_of(ir, symbol);
        symbol.set_attr(ir, "sym_name", Attr::string(new));
        self.table.remove(old);
        self.table.insert(name_of(ir, symbol), symbol);
        self.redirect(ir, old, new);
    }

    /// Renames symbols all at once, so that one may take a name that another gives up.
    pub fn rename_all(self, ir: &mut Ir, names: impl IntoIterator<Item = (Op, String)>) {
        for (symbol, new) in names {
            self.references(name_of(ir, symbol)).iter().for_each(|&op| point_at(ir, op, &new));
            symbol.set_attr(ir, "sym_name", Attr::string(new));
        }
    }

    /// Makes every reference to one symbol name another.
    pub fn redirect(&mut self, ir: &mut Ir, old: &str, new: &str) {
        let moved = self.references.remove(old).unwrap_or_default();
        moved.iter().for_each(|&op| point_at(ir, op, new));
        self.references.entry(oxide_ir::intern(new)).or_default().extend(moved);
    }

    /// The symbols that name `symbol`, directly or through others, starting with itself.
    pub fn reaching(&self, ir: &Ir, symbol: Op) -> Vec<Op> {
        let (mut found, mut seen) = (vec![symbol], FxHashSet::from_iter([symbol]));
        for next in 0.. {
            let Some(&reached) = found.get(next) else { break };
            let holders =
                self.references(name_of(ir, reached)).iter().map(|&op| enclosing_symbol(ir, op));
            found.extend(holders.filter(|&holder| seen.insert(holder)));
        }
        found
    }

    /// An error at the first of the user's lines that uses `symbol`, or else at the symbol.
    pub fn error(&self, ir: &Ir, symbol: Op, message: impl Into<String>) -> Diagnostic {
        // An address that was imported from LLVM has no line, but what uses it has.
        let (mut pending, mut places) = (self.references(name_of(ir, symbol)).to_vec(), Vec::new());
        let mut seen = FxHashSet::default();
        while let Some(op) = pending.pop() {
            match user_location(op.loc(ir)).position() {
                Some(at) => places.push((at.file, at.line, at.column)),
                None => {
                    let users = op.results(ir).into_iter().flat_map(|result| result.users(ir));
                    pending.extend(users.filter(|&user| seen.insert(user)));
                }
            }
        }
        let first =
            places.into_iter().min().map(|(file, line, column)| Loc::file(file, line, column));
        Diagnostic::error(first.unwrap_or_else(|| user_location(symbol.loc(ir))), message)
    }
}

fn point_at(ir: &mut Ir, op: Op, symbol: &str) {
    if let Some((key, _)) = op.is_live(ir).then(|| reference(ir, op)).flatten() {
        let block = llvm::addressed_block(ir, op).map(|(_, tag)| llvm::block_address(symbol, tag));
        op.set_attr(ir, key, block.unwrap_or_else(|| Attr::symbol(symbol)));
    }
}
