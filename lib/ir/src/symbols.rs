//! Finding a module's functions and globals by name.

use crate::{Ir, Op, intern};
use rustc_hash::FxHashMap;

/// The symbols directly inside one op, as they were when it was made.
#[derive(Default)]
pub struct SymbolTable {
    symbols: FxHashMap<&'static str, Op>,
    next_suffix: usize,
}

impl SymbolTable {
    /// Of two symbols with one name, the first is kept.
    pub fn new(ir: &Ir, module: Op) -> Self {
        let mut table = Self::default();
        for op in module.children(ir) {
            if let Some(name) = op.symbol_name(ir) {
                table.symbols.entry(name).or_insert(op);
            }
        }
        table
    }

    pub fn get(&self, name: &str) -> Option<Op> {
        self.symbols.get(name).copied()
    }

    /// Records a symbol that was added since.
    pub fn insert(&mut self, ir: &Ir, op: Op) {
        self.symbols.extend(op.symbol_name(ir).map(|name| (name, op)));
    }

    /// `stem`, with a number if that is taken.
    pub fn fresh_name(&mut self, stem: &str) -> &'static str {
        let mut name = stem.to_owned();
        while self.symbols.contains_key(name.as_str()) {
            name = format!("{stem}_{}", self.next_suffix);
            self.next_suffix += 1;
        }
        intern(&name)
    }
}
