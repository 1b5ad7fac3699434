//! Copies ops from one module to another, each of which has its own arena.

use super::{Symbols, at_end_of, is_declaration, name_of, symbols_of};
use oxide_ir::{Block, Ir, Module, NewOp, Op, SymbolTable, Value};
use rustc_hash::FxHashMap;

pub fn copy_module(module: &Module) -> Module {
    let mut copy = copy_symbols(&module.ir, &module.root.children(&module.ir));
    copy.root.set_attrs(&mut copy.ir, module.root.attrs(&module.ir));
    copy.root.set_loc(&mut copy.ir, module.root.loc(&module.ir));
    copy
}

/// A new module that holds a copy of each of these.
pub fn copy_symbols(ir: &Ir, symbols: &[Op]) -> Module {
    let mut copy = Module::default();
    symbols.iter().for_each(|&symbol| append(ir, symbol, &mut copy.ir, copy.root));
    copy
}

/// Adds the symbols of `library` to `module`. A definition replaces a declaration of its name,
/// unless it is internal: then it gets a name that is free.
pub fn link(ir: &mut Ir, module: Op, mut library: Module) {
    let mut own = SymbolTable::new(ir, module);
    let mut theirs = Symbols::new(&library.ir, library.root);
    let from = &mut library.ir;
    let mut wanted = Vec::new();
    for symbol in symbols_of(from, library.root) {
        let name = name_of(from, symbol);
        let is_internal = matches!(symbol.case(from, "linkage"), Some("internal" | "private"));
        match own.get(name) {
            None => {}
            Some(_) if is_declaration(from, symbol) => continue,
            Some(taken) if is_declaration(ir, taken) && !is_internal => taken.erase(ir),
            Some(_) => {
                let mut names = std::iter::repeat_with(|| own.fresh_name(name));
                let free = names.find(|name| theirs.get(name).is_none()).expect("names never end");
                theirs.rename(from, symbol, free);
            }
        }
        wanted.push(symbol);
    }
    wanted.into_iter().for_each(|symbol| append(from, symbol, ir, module));
}

fn append(from: &Ir, op: Op, to: &mut Ir, module: Op) {
    let mut copier = Copier {
        from,
        values: FxHashMap::default(),
        blocks: FxHashMap::default(),
        unfinished: Vec::new(),
    };
    let copy = copier.copy(op, to);
    for (original, copy) in copier.unfinished {
        let operands: Vec<Value> =
            original.operands(from).iter().map(|old| copier.values[old]).collect();
        copy.set_operands(to, &operands);
    }
    at_end_of(to, module).insert(copy);
}

struct Copier<'a> {
    from: &'a Ir,
    values: FxHashMap<Value, Value>,
    blocks: FxHashMap<Block, Block>,
    /// The ops that use a value which is defined further down, each with its copy.
    unfinished: Vec<(Op, Op)>,
}

impl Copier<'_> {
    fn copy(&mut self, op: Op, to: &mut Ir) -> Op {
        let from = self.from;
        let operands: Option<Vec<Value>> =
            op.operands(from).iter().map(|old| self.values.get(old).copied()).collect();
        let copy = NewOp::new(op.def(from), operands.iter().flatten().copied())
            .results(op.result_types(from))
            .attrs(op.attrs(from))
            .successors(op.successors(from).iter().map(|old| self.blocks[old]))
            .regions(op.num_regions(from))
            .at(op.loc(from))
            .create(to);
        self.unfinished.extend(operands.is_none().then_some((op, copy)));
        self.values.extend(op.results(from).into_iter().zip(copy.results(to)));
        for (old, new) in op.regions(from).into_iter().zip(copy.regions(to)) {
            for block in old.blocks(from) {
                let copy = new.add_block(to, &block.argument_types(from));
                self.values.extend(block.arguments(from).into_iter().zip(copy.arguments(to)));
                self.blocks.insert(block, copy);
            }
            for block in old.blocks(from) {
                for inner in block.ops(from) {
                    self.copy(inner, to).move_to_end(to, self.blocks[&block]);
                }
            }
        }
        copy
    }
}
